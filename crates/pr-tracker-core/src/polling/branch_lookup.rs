//! Finds a PR by its branch, when no command printed its URL.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::time::Timestamp;
use crate::diff::Push;
use crate::polling::schedule::PUSH_DELAY;
use crate::reference::{PrRef, Repo};

/// An unresolved lookup lapses after this long.
pub const LIFETIME: Duration = Duration::from_mins(10);

/// Why a PR is looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// A creating command showed no URL.
    Created,
    /// The session pushed the branch.
    Pushed,
    /// A script of the user's own printed links to PRs.
    Printed,
    /// `gh stack` ran.
    Stack,
    /// The session started on the branch.
    Discovery,
    /// As `Discovery`, after `/clear`: the old session may not have ended yet.
    Handover,
    /// `adopt` ran in a sandbox.
    Adopted,
    /// The session worked on the branch's PR, and is not to follow it.
    Worked,
}

impl Purpose {
    /// Whether a PR that is not there yet may still appear.
    pub fn is_worth_retrying(self) -> bool {
        matches!(self, Self::Created | Self::Pushed | Self::Stack)
    }

    /// How long to wait before the first try. Just after a push GitHub still shows the old head, with its failures.
    pub fn head_start(self) -> Duration {
        if matches!(self, Self::Pushed | Self::Printed) { PUSH_DELAY } else { Duration::ZERO }
    }

    /// How the PR came to the session, as the ledger names it.
    pub fn source(self) -> &'static str {
        match self {
            Self::Created => "gh",
            Self::Pushed => "push",
            Self::Printed => "script",
            Self::Stack => "stack",
            Self::Discovery | Self::Handover => "discovery",
            Self::Adopted => "adopt",
            Self::Worked => "work",
        }
    }
}

/// A request that the next refresh find a session's PR. This is the form that the ledger stores.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lookup {
    /// Why the PR is looked for.
    pub purpose: Purpose,
    /// The folder that the command ran in.
    pub dir: String,
    /// The branch, if it was known without asking GitHub.
    pub branch: Option<String>,
    /// The repository that the command named.
    pub repo: Option<String>,
    /// The number that the command named.
    pub number: Option<u32>,
    /// The session asked to be woken when the checks pass.
    #[serde(default)]
    pub wake_on_green: bool,
    /// What the push moved, if git said.
    pub push: Option<Push>,
    /// The PRs that a script printed. The branch's PR is taken only if it is one of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub printed: Vec<PrRef>,
}

impl Lookup {
    /// A lookup by folder and branch alone.
    pub fn new(purpose: Purpose, dir: String, branch: Option<String>) -> Self {
        Self { purpose, dir, branch, repo: None, number: None, wake_on_green: false, push: None, printed: Vec::new() }
    }
}

/// When to try again a lookup made at `made_at`: the wait grows with its age.
pub fn retry_at(made_at: Timestamp, now: Timestamp) -> Timestamp {
    now + now.since(made_at).clamp(Duration::from_secs(5), Duration::from_mins(2))
}

/// An open PR from a branch of the wanted name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Candidate {
    /// Which PR it is.
    pub pr: PrRef,
    /// The logged-in user opened the PR.
    pub by_user: bool,
    /// The login of the PR's author.
    pub author: String,
    /// The repository that the PR's branch is in, unless that was deleted.
    pub head_repo: Option<Repo>,
}

/// The newest PR whose branch is the checkout's own: in one of `remotes`, or in the user's fork.
/// Someone else's PR from such a branch is taken only if `anyones`, and the user has none.
pub fn choose<'a>(candidates: &'a [Candidate], remotes: &[Repo], anyones: bool) -> Option<&'a Candidate> {
    let is_our_branch = |candidate: &Candidate| {
        let is_users_fork = |repo: &Repo| candidate.by_user && repo.owner().eq_ignore_ascii_case(&candidate.author);
        candidate.head_repo.as_ref().is_some_and(|repo| remotes.contains(repo) || is_users_fork(repo))
    };
    let eligible = candidates.iter().filter(|candidate| is_our_branch(candidate) && (anyones || candidate.by_user));
    eligible.max_by_key(|candidate| (candidate.by_user, candidate.pr.number()))
}

/// The PR that a push went to, whoever opened it. `pushed_to` has the names of the repository that took the push.
pub fn choose_pushed<'a>(candidates: &'a [Candidate], pushed_to: &[Repo]) -> Option<&'a Candidate> {
    let is_from_there =
        |candidate: &&Candidate| candidate.head_repo.as_ref().is_some_and(|repo| pushed_to.contains(repo));
    candidates.iter().filter(is_from_there).max_by_key(|candidate| (candidate.by_user, candidate.pr.number()))
}

impl Candidate {
    /// Whether the PR is the user's and from a fork, where even the default branch is one person's.
    pub fn is_from_users_fork(&self) -> bool {
        self.by_user && self.head_repo.as_ref().is_some_and(|repo| repo != self.pr.repo())
    }
}

/// The branch of another name that a local branch tracks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Upstream {
    /// Its name on the remote.
    pub name: String,
    /// The local branch was started from it.
    pub is_start: bool,
    /// A plain `git push` goes to it.
    pub takes_pushes: bool,
}

impl Upstream {
    /// Whether it may be the local branch under another name, and not only what that was cut from.
    pub fn may_be_same_branch(&self) -> bool {
        const TRUNKS: [&str; 12] = [
            "dev",
            "devel",
            "develop",
            "development",
            "main",
            "master",
            "next",
            "production",
            "release",
            "stable",
            "staging",
            "trunk",
        ];
        let is_trunk = self.name.split('/').next().is_some_and(|first| TRUNKS.contains(&first));
        !is_trunk && (self.takes_pushes || !self.is_start)
    }
}

/// The PRs in the output of `gh stack view --json` that are not merged, from the trunk up. `None` for another shape.
///
/// A PR without a URL is taken to be in `repo`.
pub fn stack_prs(json: &str, repo: Option<&Repo>) -> Option<Vec<PrRef>> {
    let view: serde_json::Value = serde_json::from_str(json).ok()?;
    let prs = view.get("branches")?.as_array()?.iter().map(|branch| &branch["pr"]).filter(|pr| pr["state"] != "MERGED");
    let identify = |pr: &serde_json::Value| {
        pr["url"].as_str().and_then(PrRef::from_url).or_else(|| repo?.pull(pr["number"].as_u64()?.try_into().ok()?))
    };
    Some(prs.filter_map(identify).collect())
}
