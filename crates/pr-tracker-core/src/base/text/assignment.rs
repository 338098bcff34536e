//! Finds secrets by the name they are given, as in `password=…`. Code that only passes a secret around is left alone.

use std::ops::Range;

/// Endings of names whose value is chosen by a person, and so can look like any word.
const PASSWORDS: &[&str] = &["password", "passwd", "passphrase", "_pass", "_pwd"];

/// Endings of names whose value is generated. `-` and `_` before `key` are ignored.
const TOKENS: &[&str] = &["secret", "token", "_auth", "secret_key_base"];
const KEYS: &[&str] = &["api", "access", "account", "secret", "private", "signing", "encryption"];

const NOT_VALUES: &[&str] = &["none", "null", "nil", "undefined", "true", "false"];

/// Where the secret values in `text` are.
pub(super) fn secret_values(text: &str) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    let mut examined = 0;
    for sign in memchr::memchr2_iter(b'=', b':', text.as_bytes()) {
        if sign >= examined
            && let Some(assignment) = Assignment::at(text, sign)
        {
            examined = assignment.start + assignment.value.len();
            if assignment.is_secret() {
                values.push(assignment.start..examined);
            }
        }
    }
    values
}

struct Assignment<'a> {
    name: &'a str,
    is_password: bool,
    /// `name=value` with no space, as in a shell, a URL or a keyword argument.
    is_tight: bool,
    is_quoted: bool,
    start: usize,
    value: &'a str,
    next: Option<char>,
}

impl<'a> Assignment<'a> {
    /// The assignment around the `=` or `:` at `sign`, if its name is a secret's.
    fn at(text: &'a str, sign: usize) -> Option<Self> {
        let before = text[..sign].trim_end_matches([' ', '"', '\'', '\\', ']']);
        let name = &before[before.trim_end_matches(|c| is_word(c) || c == '-').len()..];
        let lower = name.to_ascii_lowercase();
        let is_password = PASSWORDS.iter().any(|end| lower.ends_with(end));
        let is_key = |kind: &str| KEYS.iter().any(|end| kind.trim_end_matches(['-', '_']).ends_with(end));
        if !is_password
            && !TOKENS.iter().any(|end| lower.ends_with(end))
            && !lower.strip_suffix("key").is_some_and(is_key)
        {
            return None;
        }

        let after = &text[sign..];
        if after.starts_with("==") || after.starts_with("::") {
            return None;
        }
        let spaced = [":=", "=>"].iter().find_map(|sign| after.strip_prefix(sign)).unwrap_or(&after[1..]);
        let rest = spaced.trim_start_matches([' ', '\t']);
        let is_tight = after.starts_with('=') && before.len() == sign && rest.len() + 1 == after.len();
        let quote = ["\"", "'", "\\\""].into_iter().find(|quote| rest.starts_with(quote));
        let rest = &rest[quote.map_or(0, str::len)..];
        let length = match quote {
            Some(quote) => quoted_length(rest, quote),
            None => rest.find(|c: char| c.is_whitespace() || "\"'`&,;()[]{}<>\\".contains(c)).unwrap_or(rest.len()),
        };
        let (value, next) = (&rest[..length], rest[length..].chars().next());
        if after[1..].starts_with(value)
            && after.starts_with(':')
            && is_path(&before[..before.len() - name.len()], value)
        {
            return None;
        }
        Some(Self {
            name,
            is_password,
            is_tight,
            is_quoted: quote.is_some(),
            start: text.len() - rest.len(),
            value,
            next,
        })
    }

    fn is_secret(&self) -> bool {
        let value = self.value;
        let is_placeholder = value.starts_with(['$', '{', '<', '[', '%', '*'])
            || !value.contains(char::is_alphanumeric)
            || NOT_VALUES.iter().any(|word| value.eq_ignore_ascii_case(word));
        if is_placeholder || (!self.is_quoted && matches!(self.next, Some('(' | '[' | '<'))) {
            return false;
        }
        if self.is_package() {
            return false;
        }
        let has_digit = value.contains(|c: char| c.is_ascii_digit());
        let is_variable = self.is_tight && !self.name.contains(char::is_lowercase);
        if self.is_quoted {
            let is_generated = !value.contains(' ') && ((value.len() >= 8 && has_digit) || value.len() >= 32);
            return self.is_password || is_variable || is_generated || (self.is_tight && value.len() >= 8);
        }
        if is_variable {
            return true;
        }
        let is_long = value.len() >= if self.is_password { 6 } else { 8 };
        !self.is_expression(has_digit)
            && if self.is_tight { self.is_password || value.len() >= 6 } else { is_long && has_digit }
    }

    /// Whether the name is a package's and the value its version, or the rest of its Maven coordinate.
    fn is_package(&self) -> bool {
        let is_version = |part: &str| {
            let release =
                part.trim_start_matches(['^', '~', '>', '=', 'v']).split(['-', '+']).next().unwrap_or_default();
            let mut numbers = release.split('.').map(|number| number.len() <= 4 && number.parse::<u16>().is_ok());
            part.len() <= 40 && numbers.next() == Some(true) && numbers.next() == Some(true)
        };
        let is_artifact =
            |part: &str| part.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.".contains(c));
        let mut parts = self.value.split(':').skip_while(|part| !is_version(part) && is_artifact(part));
        !self.is_password && self.name.contains(char::is_lowercase) && parts.next().is_some_and(is_version)
    }

    /// Whether the unquoted value reads as a variable, a field or a type.
    fn is_expression(&self, has_digit: bool) -> bool {
        let path = self.value.trim_end_matches(['?', '!', '.']);
        let is_identifier = |part: &str| {
            !part.starts_with(|c: char| c.is_ascii_digit())
                && part.chars().all(is_word)
                && part.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).count() <= 1
        };
        let ends_an_argument = matches!(self.next, Some(',' | ')')) || (self.next == Some(';') && !self.is_tight);
        path.split(['.', ':']).all(is_identifier)
            && (path.contains(['.', ':']) || path == self.name || (ends_an_argument && !(self.is_tight && has_digit)))
    }
}

/// Whether `NAME:value`, after `before`, is a Gradle task as `:auth-token:compileJava17`, or an Erlang function.
fn is_path(before: &str, value: &str) -> bool {
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_words = |text: &str| text.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    match stem.strip_suffix('/') {
        Some(function) => is_words(function) && value.len() == stem.len() + 1,
        None => before.ends_with(':') && is_words(stem) && value.len() <= stem.len() + 2,
    }
}

/// The length of a string's contents, which end with the line if the closing quote was cut off.
fn quoted_length(rest: &str, quote: &str) -> usize {
    let mut is_escaped = false;
    for (at, c) in rest.char_indices() {
        if c == '\n' || (!is_escaped && rest[at..].starts_with(quote)) {
            return at;
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    rest.len()
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
