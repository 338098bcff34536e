//! Which commits a session's push went between.

use serde::{Deserialize, Serialize};

/// A line of git's report, such as `4f2a91c..9b1d03e  topic -> topic`. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Push {
    /// The branch on GitHub.
    pub branch: String,
    from: String,
    to: String,
}

impl Push {
    /// The branches that a command's output shows to have moved, in order.
    pub fn all_in(output: &str) -> Vec<Self> {
        let is_commit = |word: &str| (7..=64).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_hexdigit());
        let parse = |line: &str| {
            let (left, right) = line.split_once(" -> ")?;
            let (from, to) = left.split_whitespace().find(|word| *word != "+")?.split_once("..")?;
            let (to, branch) = (to.trim_start_matches('.'), right.split_whitespace().next()?);
            (is_commit(from) && is_commit(to)).then(|| Self { branch: branch.into(), from: from.into(), to: to.into() })
        };
        // A fetch reports in the same form, under another heading.
        let mut is_fetch = false;
        let is_pushed = |line: &&str| {
            is_fetch = line.starts_with("From ") || is_fetch && !line.starts_with("To ");
            !is_fetch
        };
        output.lines().filter(is_pushed).filter_map(parse).collect()
    }

    pub(super) fn made(&self, branch: &str, commit: &str) -> bool {
        self.branch == branch && commit.starts_with(&self.to)
    }

    pub(super) fn replaced(&self, branch: &str, commit: &str) -> bool {
        self.branch == branch && commit.starts_with(&self.from)
    }
}
