//! Every PR with its sessions and what it needs, for a screen. It reads only the ledger.

use std::collections::BTreeSet;

use pr_tracker_core::FeedbackItem;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::delivery::concern::{Concern, ConcernKind, Condition, concerns, is_stale};
use pr_tracker_core::delivery::needs_you::Attention;
use pr_tracker_core::moves::{NextMove, Reason};
use pr_tracker_core::pr::comment::Recipient;
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::pr::stack::{Member, Placement, arrange};
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;
use serde::Serialize;

use super::list::{member, unlisted_parents};
use super::panes::describe_panes;
use super::pr_sessions::holders_of;
use super::show::describe;
use super::{Holder, LogEntry, LogOptions, PaneInfo, PrDetail, Role, SessionInfo};
use crate::Tracker;
use crate::delivery::moves::{Move, Moves, is_active, move_of, needs_among};
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::{LAST_TICK, Ledger, PAUSED_UNTIL, PrRow};
use crate::os::files::{Stamp, stamp};
use crate::polling::watcher::ensure_watcher;
use crate::store::open_ledger;

/// The events in a preview.
const TIMELINE_LENGTH: u32 = 50;
/// The merged and closed PRs in an overview, so that a screen is no slower for a long history.
const ENDED_PRS: u32 = 500;

/// The result of [`Tracker::overview`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Overview {
    /// Every PR that a session follows, has followed or has worked on, each child under its parent.
    pub prs: Vec<PrOverview>,
    /// Every session that has one of them, the most recently active first.
    pub sessions: Vec<SessionInfo>,
    /// Every open pane that has been scanned.
    pub panes: Vec<PaneInfo>,
    /// What needs a person and is about no one PR, such as a failing login or a broken base.
    pub notices: Vec<Concern>,
    /// Everything that needs the person, as [`Status::attention`](super::Status::attention) lists it.
    pub attention: Vec<Attention>,
    /// All news is held back.
    pub paused: bool,
    /// When a refresh last read something.
    pub last_tick_at: Option<i64>,
}

/// One PR in an [`Overview`]. What GitHub has not yet been asked for is `None`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PrOverview {
    /// Which PR it is.
    #[serde(rename = "url")]
    pub pr: PrRef,
    /// `OWNER/NAME`.
    pub repo: String,
    /// Its number.
    pub number: u32,
    /// Its title.
    pub title: Option<String>,
    /// Open, merged or closed.
    pub state: State,
    /// It is a draft.
    pub draft: bool,
    /// Its branch.
    pub head_ref: Option<String>,
    /// The branch that it would merge into.
    pub base_ref: Option<String>,
    /// How many of its ancestors are listed above it.
    pub depth: usize,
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
    /// `approved`, `changes_requested`, `review_required` or `none`.
    pub review_state: Option<String>,
    /// Its events that have been handed over.
    pub delivered_events: u32,
    /// Its events that are still queued.
    pub pending_events: u32,
    /// Why it needs attention, the most pressing first. A PR that was only worked on never does.
    pub attention: Vec<Concern>,
    /// What has to happen next, and who must do it.
    pub next_move: NextMove,
    /// If it is open, a line for each thing that its move does not mention: a read that failed, other work, a
    /// required check that has not started, being behind, or being queued.
    pub also: Vec<String>,
    /// Its move is in [`Overview::attention`]: it is the person's, and not paused, a draft or dismissed.
    pub needs_you: bool,
    /// If it has stalled, the start of its agent's last message.
    pub last_message: Option<String>,
    /// Its base is neither the default branch nor another known PR's head.
    pub orphan: bool,
    /// It is open, and its last good read is older than the settings allow.
    pub stale: bool,
    /// Its news is held back.
    pub paused: bool,
    /// When it was last read.
    pub last_refreshed_at: Option<i64>,
    /// Its sessions, followers first. The first follower is the one that its news wakes.
    pub sessions: Vec<Holder>,
}

/// The result of [`Tracker::preview`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "unstable-schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Preview {
    /// How it stood at its last read, with log lines and open feedback; `None` before the first.
    pub detail: Option<PrDetail>,
    /// Its description, unless a stranger wrote it.
    pub body: Option<String>,
    /// Why its last read failed, if it did.
    pub problem: Option<String>,
    /// Its latest events, oldest first.
    pub events: Vec<LogEntry>,
}

/// Differs from an earlier one once the ledger or the settings have been written to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Revision(Stamp, Stamp);

impl Tracker {
    /// Every open PR and the last 500 to merge or close, with their sessions and reasons for attention.
    pub fn overview(&self) -> Result<Overview> {
        let Some(ledger) = open_ledger(self)? else { return Ok(Overview::default()) };
        ledger.read(|| read_overview(self, &ledger, &self.settings()))
    }

    /// Costs two `stat` calls. Take it before an overview, and take a new overview when it changes.
    ///
    /// A PR goes stale and a process dies with no write, so take one every minute or so as well.
    pub fn revision(&self) -> Revision {
        Revision(stamp(&self.ledger_path()), self.settings_path().and_then(|path| stamp(&path)))
    }

    /// What the ledger holds about one PR. Unlike [`Tracker::show`], it never asks GitHub.
    pub fn preview(&self, pr: &PrRef) -> Result<Preview> {
        let unknown = || Error::new(ErrorKind::NotFound, format!("{pr} is not tracked"));
        let (ledger, settings) = (open_ledger(self)?.ok_or_else(unknown)?, self.settings());
        let (row, detail) = ledger.read(|| {
            let row = ledger.find_pr(pr)?.ok_or_else(unknown)?;
            let Some(snapshot) = ledger.snapshot(row.id)? else { return Ok((row, None)) };
            let followers: Vec<String> = ledger.followers(row.id)?.into_iter().map(|(session, _)| session).collect();
            let session = followers.first().map(String::as_str);
            let recipient = Recipient {
                session,
                followers: &followers,
                comments: &snapshot.comments,
                settings: &settings.for_repo(pr.repo()),
            };
            let feedback = FeedbackItem::all_for(pr, &recipient);
            Ok((row, Some(describe(&snapshot, Some(feedback), move_of(&ledger, pr, &settings, self.now())?))))
        })?;
        let latest = LogOptions { reference: Some(pr.url()), limit: Some(TIMELINE_LENGTH), ..LogOptions::default() };
        Ok(Preview {
            detail,
            body: row.body,
            problem: row.read_failure.map(|read_failure| read_failure.message.to_string()),
            events: self.log(&latest)?.events,
        })
    }

    /// Starts the watcher, if `refresh.autostart` is on, there is work and none runs.
    pub fn start_watcher(&self) -> Result<()> {
        if let Some(ledger) = open_ledger(self)? {
            ensure_watcher(self, &ledger, &self.settings());
        }
        Ok(())
    }
}

fn read_overview(tracker: &Tracker, ledger: &Ledger, settings: &Settings) -> Result<Overview> {
    let (now, mut rows) = (tracker.now(), ledger.open_prs()?);
    rows.extend(ledger.latest_ended_prs(ENDED_PRS)?);
    rows.sort_by_cached_key(|row| row.id);
    let moves = Moves::new(ledger, settings, now)?.of_all(&rows)?;
    let tracked = ledger.tracked_ids(&rows)?;
    let is_active = |row: &PrRow| tracked.contains(&row.id) && is_active(row);
    let needs = needs_among(ledger, rows.iter().zip(&moves).filter(|(row, _)| is_active(row)), now)?;
    let attention: Vec<Attention> = needs.into_iter().map(|need| need.attention).collect();
    let needs_you: Vec<bool> =
        rows.iter().zip(&moves).map(|(row, found)| is_active(row) && found.decided.needs_you()).collect();
    let notices = notices(&attention);
    let (mut holders, events, feedback) =
        (holders_of(tracker, ledger, &rows)?, ledger.event_counts(&rows)?, ledger.open_feedback_counts()?);
    let mut seen = BTreeSet::new();
    let all_sessions = holders.values().flatten().map(|holder| &holder.session);
    let mut sessions: Vec<SessionInfo> = all_sessions
        .filter(|&session| seen.insert((&session.session_id, &session.pane, &session.socket)))
        .cloned()
        .collect();
    sessions.sort_by_key(|session| std::cmp::Reverse(session.active_at));

    let paused = ledger.time(PAUSED_UNTIL)? > Some(now);
    let mut untracked = ledger.pane_only_prs()?;
    untracked.extend(ledger.prs_added_by_waits()?);
    let is_shown = |index| {
        rows.get(index).is_some_and(|row: &PrRow| !untracked.contains(&row.id) || holders.contains_key(&row.id))
    };
    let parents = unlisted_parents(ledger, &rows)?;
    let placements = arrange(&rows.iter().chain(&parents).map(member).collect::<Vec<Member<'_>>>(), is_shown);
    let mut rows: Vec<Option<PrRow>> = rows.into_iter().map(Some).collect();
    let entry = |Placement { index, depth, orphan, .. }| {
        let row = rows[index].take()?;
        let (is_open, sessions) = (row.state == State::Open, holders.remove(&row.id).unwrap_or_default());
        let (delivered_events, pending_events) = events.get(&row.id).copied().unwrap_or_default();
        let is_tracked = sessions.first().is_none_or(|holder| holder.role == Role::Follows);
        let read_failure = row.read_failure.as_ref();
        let Move { decided, situation, session, .. } = &moves[index];
        let session = session.as_ref();
        let condition = Condition {
            failing: row.checks_fail,
            conflicts: row.mergeable.as_deref() == Some("CONFLICTING"),
            changes_requested: row.review_state.as_deref() == Some("changes_requested"),
            feedback: feedback.get(&row.id).copied().unwrap_or(0),
            undelivered: pending_events,
            unreachable: read_failure
                .filter(|_| row.due_at.is_none())
                .map(|read_failure| read_failure.message.as_str()),
            login: read_failure
                .filter(|failure| failure.cause.is_about_login())
                .map(|failure| failure.message.as_str()),
            situation: session.and(Some(situation)).filter(|_| decided.next_move.reason != Reason::Paused),
            session,
        };
        let failed_read = read_failure
            .filter(|_| decided.next_move.reason != Reason::Unreadable)
            .map(|read_failure| format!("its last read failed: {}", read_failure.message));
        let also = failed_read.into_iter().chain(situation.besides(&decided.next_move));
        Some(PrOverview {
            also: if is_open { also.collect() } else { Vec::new() },
            attention: if is_open && is_tracked { concerns(&condition, now) } else { Vec::new() },
            next_move: decided.next_move.clone(),
            needs_you: needs_you[index],
            last_message: row.last_message.filter(|_| decided.next_move.reason == Reason::Stalled),
            repo: row.pr.repo().full_name().to_owned(),
            number: row.pr.number(),
            pr: row.pr,
            title: row.title,
            state: row.state,
            draft: row.is_draft,
            head_ref: row.head_ref,
            base_ref: row.base_ref,
            depth,
            checks_rollup: row.checks_rollup,
            checks_pass: row.checks_pass,
            checks_fail: row.checks_fail,
            checks_pending: row.checks_pending,
            checks_skip: row.checks_skip,
            review_state: row.review_state,
            delivered_events,
            pending_events,
            orphan: orphan && is_open,
            stale: is_open && is_stale(row.read_at.unwrap_or(row.created_at), settings, now),
            paused: is_open && (paused || row.paused_until > Some(now)),
            last_refreshed_at: row.read_at.map(Timestamp::seconds),
            sessions,
        })
    };
    let prs = placements.into_iter().filter_map(entry).collect();
    Ok(Overview {
        prs,
        sessions,
        panes: describe_panes(tracker, ledger)?,
        notices,
        attention,
        paused,
        last_tick_at: ledger.time(LAST_TICK)?.map(Timestamp::seconds),
    })
}

/// The entries that are about no one PR, and each failing login once.
fn notices(attention: &[Attention]) -> Vec<Concern> {
    let mut notices: Vec<Concern> = Vec::new();
    for Attention { concern, pr, next_move, .. } in attention {
        let mut notice = concern.clone();
        match next_move {
            Some(next_move) if concern.kind == ConcernKind::Login => {
                notice.text = format!("GitHub cannot be read: {}", next_move.detail)
            }
            _ if pr.is_some() => continue,
            _ => {}
        }
        notices.extend((!notices.contains(&notice)).then_some(notice));
    }
    notices
}
