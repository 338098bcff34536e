//! Matching of phrases, in a form that survives changes of case, punctuation, emoji and numbers.

/// Something in a text that shows what it is.
#[derive(Debug, Clone, Copy)]
pub(super) enum Sign {
    /// A hidden comment holds exactly this text.
    Hidden(&'static str),
    /// One of the first few paragraphs starts with this phrase.
    Opens(&'static str),
    /// One of the first few paragraphs holds this phrase.
    Says(&'static str),
}

/// A text as lower-case words with one space around each.
///
/// An apostrophe is dropped, `0` is `no`, and any other number or commit id is `#`. So "Didn't run 3 checks" is
/// `didnt run # checks`.
#[derive(Debug, Clone)]
pub(super) struct Words(String);

impl Words {
    pub(super) fn of(text: &str) -> Self {
        const MIN_COMMIT_ID_CHARS: usize = 7;
        let text = text.to_lowercase().replace(['\'', '’'], "");
        let mut words = String::from(" ");
        for word in text.split(|c: char| !c.is_alphanumeric() || c == 'ℹ' || c == 'ⓘ').filter(|word| !word.is_empty())
        {
            let is_number = word.starts_with(|c: char| c.is_ascii_digit()) && word.is_ascii()
                || word.len() >= MIN_COMMIT_ID_CHARS && word.bytes().all(|b| b.is_ascii_hexdigit());
            words.push_str(match word {
                "0" => "no",
                _ if is_number => "#",
                _ => word,
            });
            words.push(' ');
        }
        Self(words)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }

    pub(super) fn count(&self) -> usize {
        self.iter().count()
    }

    /// Whether the words are exactly `phrase`.
    pub(super) fn is(&self, phrase: &str) -> bool {
        self.0.trim() == phrase
    }

    pub(super) fn starts(&self, phrase: &str) -> bool {
        self.0[1..].strip_prefix(phrase).is_some_and(|rest| rest.starts_with(' '))
    }

    pub(super) fn has(&self, phrase: &str) -> bool {
        self.places(phrase).next().is_some()
    }

    /// As `has`, but not where one of the few words before the phrase denies it, as in "no obvious bugs".
    pub(super) fn affirms(&self, phrase: &str) -> bool {
        const REACH: usize = 5;
        const DENIALS: &[&str] = &["no", "not", "nothing", "none", "without", "any", "didnt", "dont", "zero"];
        let is_denied = |at: usize| self.0[..at].rsplit(' ').skip(1).take(REACH).any(|word| DENIALS.contains(&word));
        self.places(phrase).any(|at| !is_denied(at))
    }

    pub(super) fn starts_any(&self, phrases: Phrases) -> bool {
        phrases.iter().any(|phrase| self.starts(phrase))
    }

    pub(super) fn has_any(&self, phrases: Phrases) -> bool {
        phrases.iter().any(|phrase| self.has(phrase))
    }

    pub(super) fn affirms_any(&self, phrases: Phrases) -> bool {
        phrases.iter().any(|phrase| self.affirms(phrase))
    }

    pub(super) fn without_numbers(&self) -> String {
        self.iter().filter(|word| *word != "#").collect::<Vec<_>>().join(" ")
    }

    fn places<'a>(&'a self, phrase: &'a str) -> impl Iterator<Item = usize> + 'a {
        let is_whole = move |at: &usize| self.0[..*at].ends_with(' ') && self.0[at + phrase.len()..].starts_with(' ');
        // Most lines are short, and the quick test saves setting up a search of each.
        let found = self.0.contains(phrase).then(|| self.0.match_indices(phrase));
        found.into_iter().flatten().map(|(at, _)| at).filter(is_whole)
    }
}

/// A long list of phrases, as one string with `, ` between them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Phrases(pub(super) &'static str);

impl Phrases {
    pub(super) fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split(',').map(str::trim_ascii_start)
    }
}
