//! The tracked PRs, each stack in order.

use std::collections::BTreeSet;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::pr::stack::{Member, Placement, arrange};
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::{NextMove, StackMember};
use serde::{Deserialize, Serialize, Serializer};

use crate::Tracker;
use crate::delivery::moves::Moves;
use crate::error::Result;
use crate::ledger::{LAST_TICK, Ledger, PrRow};
use crate::store::open_ledger;

/// How to list.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListOptions {
    /// Which PRs; by default those of `session` if that is given, and else every open one.
    pub scope: Option<Scope>,
    /// The session of [`Scope::Session`]; by default the environment's.
    pub session: Option<String>,
}

/// Which PRs to list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scope {
    /// Every open one.
    Open,
    /// Every one.
    All,
    /// Those that a session follows, in any state.
    Session,
}

/// The result of [`Tracker::list`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Listing {
    /// The PRs.
    pub prs: Vec<PullRequest>,
    /// When a refresh last read something.
    pub last_tick_at: Option<i64>,
    /// The settings that a display of them needs.
    pub config: ListingConfig,
}

/// Some of the settings, by their own names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ListingConfig {
    pub interval_seconds: u32,
    pub jitter_seconds: u32,
    pub stale_after_multiple: u32,
    pub terminal_ttl_days: u32,
    pub post_tool_use: bool,
    pub stop_surface: bool,
    pub wake: bool,
    pub theme: String,
}

/// A tracked PR. What GitHub has not yet been asked for is `None`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PullRequest {
    /// Its id in the ledger.
    pub id: i64,
    /// `OWNER/NAME`.
    pub repo: String,
    /// Its number.
    pub number: u32,
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// Its title.
    pub title: Option<String>,
    /// Its branch.
    pub head_ref: Option<String>,
    /// The branch that it would merge into.
    pub base_ref: Option<String>,
    /// Its head commit.
    pub head_sha: Option<String>,
    /// Its description, unless a stranger wrote it.
    pub body: Option<String>,
    /// Open, merged or closed.
    pub state: State,
    /// It is a draft. In JSON, 1 or 0.
    #[serde(serialize_with = "as_number")]
    #[cfg_attr(feature = "unstable-schemas", schemars(with = "u8"))]
    pub is_draft: bool,
    /// `MERGEABLE`, `CONFLICTING` or `UNKNOWN`.
    pub mergeable: Option<String>,
    /// `approved`, `changes_requested`, `review_required` or `none`.
    pub review_state: Option<String>,
    /// `SUCCESS`, `FAILURE` or `PENDING`.
    pub checks_rollup: Option<String>,
    /// Checks that passed.
    pub checks_pass: u32,
    /// Checks that failed or were cancelled.
    pub checks_fail: u32,
    /// Checks with no result yet.
    pub checks_pending: u32,
    /// Checks that were skipped.
    pub checks_skip: u32,
    /// The checkout in which `gh stack` listed it.
    pub stack_id: Option<String>,
    /// Its place in that stack, from the trunk.
    pub stack_pos: Option<u32>,
    /// The folder that it was recorded in.
    pub local_path: Option<String>,
    /// It has not been read from GitHub yet. In JSON, 1 or 0.
    #[serde(serialize_with = "as_number")]
    #[cfg_attr(feature = "unstable-schemas", schemars(with = "u8"))]
    pub needs_hydrate: bool,
    /// When it was recorded.
    pub created_at: i64,
    /// When it was last read.
    pub last_refreshed_at: Option<i64>,
    /// When it was seen to merge or close, or its watch ended.
    pub terminal_at: Option<i64>,
    /// Its base is neither the default branch nor another tracked PR's head.
    pub orphan: bool,
    /// How many of its ancestors are listed above it.
    pub depth: usize,
    /// It is the last child of its parent, or a root.
    pub is_last: bool,
    /// Its GitHub host.
    pub host: String,
    /// It is still being read from GitHub.
    pub watching: bool,
    /// Its branch is in a fork, so no PR is stacked on it.
    pub from_fork: bool,
    /// Its repository's default branch.
    pub default_branch: Option<String>,
    /// What has to happen next, and who must do it.
    pub next_move: NextMove,
}

/// The Python tool printed these flags as SQLite holds them.
#[allow(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn as_number<S: Serializer>(flag: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u8(u8::from(*flag))
}

impl From<&PullRequest> for StackMember {
    fn from(listed: &PullRequest) -> Self {
        let mut member = Self::new(listed.pr.clone(), "", "");
        (member.head_ref, member.base_ref) = (listed.head_ref.clone(), listed.base_ref.clone());
        (member.state, member.stack_pos) = (listed.state, listed.stack_pos);
        (member.from_fork, member.default_branch) = (listed.from_fork, listed.default_branch.clone());
        member
    }
}

impl Tracker {
    /// The tracked PRs, each child under its parent. It reads only the ledger.
    pub fn list(&self, options: &ListOptions) -> Result<Listing> {
        let scope = options.scope.unwrap_or(if options.session.is_some() { Scope::Session } else { Scope::Open });
        let session =
            (scope == Scope::Session).then(|| self.session_or_current(options.session.as_deref())).transpose()?;
        let settings = self.settings();
        let (prs, last_tick_at) = match open_ledger(self)? {
            Some(ledger) => ledger.read(|| {
                let moves = Moves::new(&ledger, &settings, self.now())?;
                Ok((listed(&ledger, moves, scope, session.as_deref())?, ledger.time(LAST_TICK)?))
            })?,
            None => Default::default(),
        };
        let config = ListingConfig {
            interval_seconds: settings.refresh.interval_seconds,
            jitter_seconds: settings.refresh.jitter_seconds,
            stale_after_multiple: settings.refresh.stale_after_multiple,
            terminal_ttl_days: settings.retention.terminal_ttl_days,
            post_tool_use: settings.notify.post_tool_use,
            stop_surface: settings.notify.stop_surface,
            wake: settings.notify.wake,
            theme: settings.picker.theme,
        };
        Ok(Listing { prs, last_tick_at: last_tick_at.map(Timestamp::seconds), config })
    }
}

fn listed(ledger: &Ledger, moves: Moves<'_>, scope: Scope, session: Option<&str>) -> Result<Vec<PullRequest>> {
    let mut rows = match session {
        Some(session) => ledger.followed_prs(session)?,
        None if scope == Scope::Open => ledger.tracked_among(ledger.open_prs()?)?,
        None => ledger.tracked_among(ledger.all_prs()?)?,
    };
    let (count, moves) = (rows.len(), moves.of_all(&rows)?);
    if scope != Scope::All {
        rows.extend(unlisted_parents(ledger, &rows)?);
    }
    let members: Vec<Member<'_>> = rows.iter().map(member).collect();
    let listed =
        |place: Placement| describe(rows[place.index].clone(), place, moves[place.index].decided.next_move.clone());
    Ok(arrange(&members, |index| index < count).into_iter().map(listed).collect())
}

/// The known parents of `rows` that are not among them. Such a parent still keeps its child from being an orphan.
pub(super) fn unlisted_parents(ledger: &Ledger, rows: &[PrRow]) -> Result<Vec<PrRow>> {
    let mut heads: BTreeSet<_> = rows.iter().map(|row| (row.pr.repo().to_string(), member(row).head)).collect();
    let mut parents = Vec::new();
    for row in rows.iter().filter(|row| row.base_ref != row.default_branch) {
        if let Some(base) =
            row.base_ref.as_deref().filter(|&base| heads.insert((row.pr.repo().to_string(), Some(base))))
        {
            parents.extend(ledger.prs_from_branch(row.pr.repo(), base)?);
        }
    }
    Ok(parents)
}

pub(super) fn member(row: &PrRow) -> Member<'_> {
    Member {
        pr: &row.pr,
        open: row.state == State::Open,
        head: row.head_ref.as_deref().filter(|_| !row.from_fork),
        base: row.base_ref.as_deref(),
        default_branch: row.default_branch.as_deref(),
        position: row.stack_pos,
    }
}

fn describe(row: PrRow, place: Placement, next_move: NextMove) -> PullRequest {
    PullRequest {
        next_move,
        id: row.id,
        repo: row.pr.repo().full_name().to_owned(),
        number: row.pr.number(),
        pr: row.pr.clone(),
        title: row.title,
        head_ref: row.head_ref,
        base_ref: row.base_ref,
        head_sha: row.head_sha,
        body: row.body,
        state: row.state,
        is_draft: row.is_draft,
        mergeable: row.mergeable,
        review_state: row.review_state,
        checks_rollup: row.checks_rollup,
        checks_pass: row.checks_pass,
        checks_fail: row.checks_fail,
        checks_pending: row.checks_pending,
        checks_skip: row.checks_skip,
        stack_id: row.stack_id,
        stack_pos: row.stack_pos,
        local_path: row.local_path,
        needs_hydrate: row.read_at.is_none(),
        created_at: row.created_at.seconds(),
        last_refreshed_at: row.read_at.map(Timestamp::seconds),
        terminal_at: row.terminal_at.map(Timestamp::seconds),
        orphan: place.orphan,
        depth: place.depth,
        is_last: place.is_last,
        host: row.pr.repo().host().to_owned(),
        watching: row.due_at.is_some(),
        from_fork: row.from_fork,
        default_branch: row.default_branch,
    }
}
