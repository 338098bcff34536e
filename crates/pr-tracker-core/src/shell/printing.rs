//! The text that `echo` and `printf` print.

use super::cursor::Cursor;
use super::value::{UNKNOWN, derived, is_known};

pub(super) fn echo(arguments: &[String]) -> String {
    let is_option =
        |word: &&String| word.strip_prefix('-').is_some_and(|o| !o.is_empty() && o.chars().all(|c| "neE".contains(c)));
    let (options, words) = arguments.split_at(arguments.iter().take_while(is_option).count());
    let (options, text) = (options.concat(), words.join(" "));
    (if options.contains('e') { unescape(&text) } else { text }) + if options.contains('n') { "" } else { "\n" }
}

pub(super) fn printf(arguments: &[String]) -> String {
    const MAX_REPEATED: usize = 1 << 20;
    let Some((format, values)) = arguments.strip_prefix(&["--".to_owned()]).unwrap_or(arguments).split_first() else {
        return String::new();
    };
    let format = unescape(format);
    let mut values = values.iter();
    let mut text = String::new();
    loop {
        let unused = values.len();
        let mut input = Cursor { rest: &format };
        while !input.rest.is_empty() {
            text.push_str(input.take_until(|c| c == '%'));
            if input.eat("%%") {
                text.push('%');
            } else if input.eat("%") {
                let width = input.take_until(|c| !c.is_ascii_digit() && !"-+ #.".contains(c));
                let value = values.next().map_or("", String::as_str);
                match (width, input.next_char()) {
                    ("", Some('s' | 'd')) => text.push_str(value),
                    ("", Some('b')) => text.push_str(&unescape(value)),
                    _ => text.push_str(&derived(value)),
                }
            }
        }
        if values.len() == 0 || values.len() == unused {
            return text;
        }
        if text.len() > MAX_REPEATED || !is_known(&format) {
            return derived(&arguments.concat());
        }
    }
}

/// Replaces C escapes, as in `$'...'`.
pub(super) fn unescape(escaped: &str) -> String {
    let mut input = Cursor { rest: escaped };
    let mut text = String::new();
    loop {
        text.push_str(input.take_until(|c| c == '\\'));
        if !input.eat("\\") {
            return text;
        }
        if input.peek().is_some_and(|c| c.is_digit(8)) {
            text.push(code_point(&mut input, 8, 3));
            continue;
        }
        match input.next_char() {
            Some('n') => text.push('\n'),
            Some('t') => text.push('\t'),
            Some('r') => text.push('\r'),
            Some('e' | 'E') => text.push('\x1b'),
            Some('x') => text.push(code_point(&mut input, 16, 2)),
            Some('u') => text.push(code_point(&mut input, 16, 4)),
            Some('U') => text.push(code_point(&mut input, 16, 8)),
            Some(c @ ('\\' | '\'' | '"')) => text.push(c),
            other => text.extend(['\\'].into_iter().chain(other)),
        }
    }
}

/// Parses a numeric escape. A short one beyond ASCII is one byte of a longer character, so it becomes a hole.
fn code_point(input: &mut Cursor<'_>, radix: u32, max_digits: usize) -> char {
    let digits = input.take(input.rest.chars().take(max_digits).take_while(|c| c.is_digit(radix)).count());
    let c = u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
    c.filter(|c| c.is_ascii() || max_digits > 3).unwrap_or(UNKNOWN)
}
