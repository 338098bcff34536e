//! Which commits a session's push went between.

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;
use crate::command::jj;
use crate::pr::snapshot::Pull;
use crate::pr::stack::ForcePush;

/// A line of git's report, such as `4f2a91c..9b1d03e  topic -> topic`. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Push {
    /// The branch on GitHub.
    pub branch: String,
    from: String,
    pub(super) to: String,
    #[serde(default)]
    is_forced: bool,
}

impl Push {
    /// The branches that a command's output shows to have moved, in order.
    pub fn all_in(output: &str) -> Vec<Self> {
        let is_commit = |word: &str| (7..=64).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_hexdigit());
        let parse = |line: &str| {
            let (left, right) = line.split_once(" -> ")?;
            let (from, to) = left.split_whitespace().find(|word| *word != "+")?.split_once("..")?;
            let is_forced = to.starts_with('.');
            let (to, branch) = (to.trim_start_matches('.'), right.split_whitespace().next()?);
            (is_commit(from) && is_commit(to)).then(|| Self {
                branch: branch.into(),
                from: from.into(),
                to: to.into(),
                is_forced,
            })
        };
        let parse_jj = |line: &str| {
            let jj::Pushed { bookmark, moved, is_forced } = jj::pushed(line.trim())?;
            let (from, to) = moved.filter(|(from, to)| is_commit(from) && is_commit(to))?;
            Some(Self { branch: bookmark.into(), from: from.into(), to: to.into(), is_forced })
        };
        // A fetch reports in the same form, under another heading.
        let mut is_fetch = false;
        let is_pushed = |line: &&str| {
            is_fetch = line.starts_with("From ") || is_fetch && !line.starts_with("To ");
            !is_fetch
        };
        output.lines().filter(is_pushed).filter_map(|line| parse(line).or_else(|| parse_jj(line))).collect()
    }

    /// The commit that the branch moved to.
    pub fn commit(&self) -> &str {
        &self.to
    }

    /// This push as the forced push that made `pull`'s head, if it is that.
    pub(super) fn forced(&self, pull: &Pull, at: Timestamp) -> Option<ForcePush> {
        (self.is_forced && self.made(&pull.head_ref, &pull.head_sha)).then(|| ForcePush {
            from: self.from.clone(),
            to: self.to.clone(),
            at,
        })
    }

    pub(super) fn made(&self, branch: &str, commit: &str) -> bool {
        self.branch == branch && commit.starts_with(&self.to)
    }

    pub(super) fn replaced(&self, branch: &str, commit: &str) -> bool {
        self.branch == branch && commit.starts_with(&self.from)
    }
}
