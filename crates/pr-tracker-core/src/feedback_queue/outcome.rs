//! What an agent made of a record.

use serde::{Deserialize, Serialize};

/// One of [`Outcome::NAMES`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Outcome(String);

impl Outcome {
    /// Every outcome. The last is for a record whose claims came out differently.
    pub const NAMES: [&str; 9] = [
        "confirmed defect",
        "valid improvement",
        "question needing an answer",
        "subjective/trade-off decision",
        "false positive/already handled",
        "stale/outdated",
        "out of scope",
        "unable to validate",
        "mixed — see claim breakdown",
    ];

    /// Reads a name, either half of one or its first words, whatever the case and punctuation.
    pub fn parse(typed: &str) -> Result<Self, String> {
        let words = |text: &str| -> Vec<String> {
            text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(str::to_lowercase).collect()
        };
        let wanted = words(typed);
        let fits = |name: &&str| name.split('/').chain([*name]).any(|part| words(part).starts_with(&wanted));
        let name = Self::NAMES.into_iter().find(fits).filter(|_| !wanted.is_empty());
        name.map(|name| Self(name.to_owned()))
            .ok_or_else(|| format!("{typed:?} is not an outcome; use one of: {}", Self::NAMES.join(", ")))
    }

    /// Its full name.
    pub fn name(&self) -> &str {
        &self.0
    }
}
