//! Cleans untrusted text. Everything from GitHub passes through [`Text`] before it is stored or shown.

mod assignment;
pub(crate) mod secrets;
mod strip;

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

pub use self::secrets::mask;
use self::strip::{Layout, strip};

const ELLIPSIS: char = '…';

/// How far past the length limit the input is searched, so that a secret which straddles the limit is seen whole.
const LOOKAHEAD_CHARS: usize = 4096;

/// The longest start of a secret that cannot be recognised without its end, such as a URL's password before its `@`.
const UNRECOGNISED_CHARS: usize = 1024;

/// Untrusted text made safe to store and show: stripped of what cannot be seen, then masked, then bounded.
///
/// Deserialising does none of that, so it is only for reading back a `Text` that was stored.
///
/// ```
/// use pr_tracker_core::base::text::Text;
///
/// assert_eq!(Text::line("\x1b[31mred\x1b[0m\nalert", 80).as_str(), "red alert");
/// assert_eq!(Text::block("one\r\ntwo three", 8).as_str(), "one\ntwo…");
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Text(String);

impl Text {
    /// One line of at most `max_chars` characters. A tab, or a run of line breaks, becomes a space.
    pub fn line(raw: &str, max_chars: usize) -> Self {
        Self::new(raw, max_chars, Layout::Line)
    }

    /// At most `max_chars` characters, in which only `\n` starts a line.
    pub fn block(raw: &str, max_chars: usize) -> Self {
        Self::new(raw, max_chars, Layout::Block)
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it ends in `…`, as text that was cut does. An author's own closing `…` counts too.
    pub fn is_cut(&self) -> bool {
        self.0.ends_with(ELLIPSIS)
    }

    fn new(raw: &str, max_chars: usize, layout: Layout) -> Self {
        let (visible, has_more) = strip(raw, layout, max_chars.saturating_add(LOOKAHEAD_CHARS));
        let mut text = mask(&visible);
        if has_more {
            // Masking shortens the text, so a last word that was cut in half, perhaps a secret, can move inside the
            // limit.
            let last_word = text.chars().rev().take(UNRECOGNISED_CHARS).take_while(char::is_ascii_graphic).count();
            text.truncate(text.len() - last_word);
        }
        if has_more || text.chars().count() > max_chars {
            let kept = text.chars().take(max_chars.saturating_sub(1));
            text = kept.chain((max_chars > 0).then_some(ELLIPSIS)).collect();
        }
        Self(text)
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// `raw` as one line that cannot drive a terminal, neither masked nor bounded: for a session id or a path.
pub fn printable(raw: &str) -> String {
    strip(raw, Layout::Line, usize::MAX).0
}

/// A commit's id by its first seven characters, as git shows it.
pub fn short_commit(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}
