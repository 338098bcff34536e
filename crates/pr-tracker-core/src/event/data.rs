//! What an event says, as fields. Kinds that say the same sort of thing share a type.

use serde::{Deserialize, Serialize};

/// Some checks of one commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct ChecksData {
    /// The PR's head, or after its merge the merge commit.
    pub commit: String,
    /// The checks that the event is about.
    pub checks: Vec<CheckData>,
}

/// A check that failed or is blocked. Its text is from GitHub.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct CheckData {
    /// `WORKFLOW / JOB`, or the bare name outside Actions.
    pub name: String,
    /// Its page.
    pub url: Option<String>,
    /// Merging needs it.
    pub required: bool,
    /// Its workflow run on Actions, as `gh run rerun` takes it.
    pub run_id: Option<u64>,
    /// The row of the table of verdicts that decided it, as in `CheckVerdict`.
    pub verdict: Option<String>,
    /// A line for each failing test or error.
    pub causes: Vec<String>,
    /// Annotations, summary and log lines.
    pub evidence: Vec<String>,
}

/// The commit that an event is about.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct CommitData {
    /// The PR's head, the merge commit, or the commit that was stranded.
    pub commit: String,
}

/// A comment, review or inline comment. An outsider's has no text and no place.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct CommentData {
    /// Who wrote it.
    pub author: String,
    /// The file that it is about.
    pub path: Option<String>,
    /// The line that it is about.
    pub line: Option<u64>,
    /// Its text, which is from GitHub.
    pub body: Option<String>,
    /// Its name in the feedback queue.
    pub identity: String,
    /// The node id of its thread, with which that is resolved.
    pub thread_id: Option<String>,
    /// The id that a reply goes to.
    pub reply_to: u64,
    /// Its link.
    pub url: String,
}

/// An approval, or a request for changes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct ReviewData {
    /// The reviewer, unless only GitHub's decision is known.
    pub author: Option<String>,
    /// `approved` or `changes_requested`.
    pub state: String,
}

/// How a PR stands to its base.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct BaseData {
    /// The PR's head.
    pub commit: String,
    /// The branch that it would merge into.
    pub base_ref: String,
    /// `conflict`, `behind` or `ready`.
    pub state: String,
}

/// What happened to a stack parent, or to the PR that a deferral waited for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct OtherPrData {
    /// The other PR.
    pub url: String,
    /// `merged`, `closed` or `force_pushed`.
    pub state: String,
    /// A parent's last commit before that, for `git rebase --onto`.
    pub commit: Option<String>,
}

/// Why a PR cannot be read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct UnreachableData {
    /// `hidden`, `login` or `outage`.
    pub cause: String,
}

/// A request from `pr-tracker tell`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct RequestData {
    /// The request, as one line.
    pub text: String,
}

/// An event that this version cannot decode.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct UnknownData {
    /// The kind that it was stored with.
    pub name: String,
}
