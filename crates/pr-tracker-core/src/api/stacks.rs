//! The public form of stack grouping: which pull request is stacked on which.

use serde::{Deserialize, Serialize};

use crate::pr::snapshot::State;
use crate::pr::stack::{Member, arrange};
use crate::reference::PrRef;

/// What stacking needs to know about a PR. A row of `pr-tracker list` deserialises as one.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct StackMember {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// Its branch.
    pub head_ref: Option<String>,
    /// That branch is in a fork, so no PR is stacked on it.
    #[serde(default)]
    pub from_fork: bool,
    /// The branch that it would merge into.
    pub base_ref: Option<String>,
    /// The repository's default branch. Without it the PR is never an orphan.
    pub default_branch: Option<String>,
    /// Of two PRs from one branch, the open one is the parent.
    #[serde(default)]
    pub state: State,
    /// Its place according to `gh stack`.
    pub stack_pos: Option<u32>,
}

impl StackMember {
    /// An open PR from `head_ref` into `base_ref`.
    pub fn new(pr: PrRef, head_ref: &str, base_ref: &str) -> Self {
        let (head_ref, base_ref) = (Some(head_ref.to_owned()), Some(base_ref.to_owned()));
        Self { pr, head_ref, from_fork: false, base_ref, default_branch: None, state: State::Open, stack_pos: None }
    }
}

/// Where a PR goes in a list of stacks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct StackPlace {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// Its position in the input.
    pub index: usize,
    /// How many of its ancestors are listed above it.
    pub depth: usize,
    /// It is the last child of its parent, or a root.
    pub is_last: bool,
    /// Its base is neither the default branch nor another PR's head.
    pub orphan: bool,
}

/// Orders PRs so that each comes under the one whose head is its base. Each appears once, even in a cycle.
///
/// A PR whose parent is not among `prs` is an orphan, so pass the merged and closed ones too.
///
/// ```
/// use pr_tracker_core::{PrRef, StackMember, group_stacks};
///
/// let pr = |number| PrRef::from_url(&format!("github.com/acme/web/pull/{number}")).unwrap();
/// let places = group_stacks(&[StackMember::new(pr(1), "ui", "api"), StackMember::new(pr(2), "api", "main")]);
/// assert_eq!(places.iter().map(|place| (place.pr.number(), place.depth)).collect::<Vec<_>>(), [(2, 0), (1, 1)]);
/// ```
pub fn group_stacks(prs: &[StackMember]) -> Vec<StackPlace> {
    let members = prs.iter().map(|member| Member {
        pr: &member.pr,
        open: member.state == State::Open,
        head: member.head_ref.as_deref().filter(|_| !member.from_fork),
        base: member.base_ref.as_deref(),
        default_branch: member.default_branch.as_deref(),
        position: member.stack_pos,
    });
    let placed = arrange(&members.collect::<Vec<_>>(), |_| true).into_iter().map(|place| StackPlace {
        pr: prs[place.index].pr.clone(),
        index: place.index,
        depth: place.depth,
        is_last: place.is_last,
        orphan: place.orphan,
    });
    placed.collect()
}
