//! One tick of a session's queue.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::PathBuf;

use pr_tracker_core::feedback_queue::{self, Change, Inventory, Mode, Queued, Room, Streak, Tick, TickState};
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::PrRef;
use pr_tracker_core::settings::Settings;

use super::checkouts::Checkouts;
use super::fetch::{Runs, Survey, Surveyed};
use super::{
    FeedbackError, FeedbackRecord, FeedbackTick, FeedbackTickOptions, FeedbackTransition, NextTick, QueuedFeedback,
    TickedPr, open_prs_of, streaks,
};
use crate::Tracker;
use crate::account::repository_key;
use crate::delivery::recipient::{Recipients, live_follower};
use crate::error::Result;
use crate::ledger::{Ledger, SeenRow};
use crate::resolve::folder;
use crate::store::create_ledger;

/// What a tool result has room for.
const QUEUE_BYTES: usize = 11_000;
const TRANSITIONS: usize = 10;
/// The keys that a queued record has beyond those of any record.
const QUEUED_KEYS_BYTES: usize = 50;

/// What a tick read.
struct Reads {
    open: Vec<Surveyed>,
    /// Those that turned out to be merged or closed.
    closed: Vec<Surveyed>,
    paused: Vec<PrRef>,
    errors: Vec<FeedbackError>,
    /// They are all of the user's open PRs.
    are_all_mine: bool,
}

impl Tracker {
    /// Reads the session's open PRs, or all the user's, and queues the feedback that the session has not seen.
    /// It follows nothing and takes no event. GitHub failing is no error: the result is `partial`.
    pub fn feedback_tick(&self, options: &FeedbackTickOptions) -> Result<FeedbackTick> {
        self.tick(options, false).map(|(tick, _)| tick)
    }

    /// A tick, and how many transitions it leaves for the next. One `for_model` takes only what fits in a tool result.
    pub(crate) fn tick(&self, options: &FeedbackTickOptions, for_model: bool) -> Result<(FeedbackTick, usize)> {
        let (session, settings) = (self.session_or_current(options.session.as_deref())?, self.settings());
        let ledger = create_ledger(self)?;
        let mode = match options {
            FeedbackTickOptions { recheck: true, .. } => Mode::Recheck,
            FeedbackTickOptions { attended: true, .. } => Mode::Attended,
            _ => Mode::ReadOnly,
        };
        let reads = fetch_for_tick(self, &ledger, &settings, &session, options)?;
        let mut prs = Vec::new();
        for read in &reads.open {
            let row = ledger.find_pr(&read.pr)?;
            let follower = row.map(|row| live_follower(self, &ledger, row.id)).transpose()?.flatten();
            let head_sha = read.snapshot.as_ref().map(|snapshot| snapshot.pull.head_sha.clone());
            prs.push(TickedPr { pr: read.pr.clone(), head_sha, follower });
        }
        // Nothing may fail once the queue is acknowledged, or it would never be shown.
        let folders = folders(&ledger, &session, options)?;
        let longest_folder = folders.iter().map(|folder| folder.as_os_str().len()).max().unwrap_or_default();
        let size_of = |queued: &Queued| {
            let TickedPr { pr, follower, .. } = &prs[queued.inventory];
            let record = FeedbackRecord::brief(&queued.record, pr, None);
            serde_json::json!((record, follower)).to_string().len() + longest_folder + QUEUED_KEYS_BYTES
        };
        let (bytes, transitions) = if for_model { (QUEUE_BYTES, TRANSITIONS) } else { (usize::MAX, usize::MAX) };
        let room = Room { bytes, size_of: &size_of, transitions };
        let compare = || compare(self, &ledger, &settings, &session, &reads, mode, room);
        let (tick, inventories, tick_state) =
            if mode == Mode::Recheck { ledger.read(compare) } else { ledger.write(compare) }?;

        let checkouts = Checkouts::around(folders.into_iter().filter(|_| !tick.queue.is_empty()));
        let mut found: BTreeMap<usize, Option<String>> = BTreeMap::new();
        let queue = tick.queue.iter().map(|queued| {
            let (index, read) = (queued.inventory, &reads.open[queued.inventory]);
            let checkout = || checkouts.matching(read.snapshot.as_ref()?, self, &settings);
            QueuedFeedback {
                record: FeedbackRecord::brief(&queued.record, &read.pr, Some(&inventories[index].seen)),
                change: if queued.change == Change::New { "new" } else { "edited" }.to_owned(),
                checkout: found.entry(index).or_insert_with(checkout).clone(),
                follower: prs[index].follower.clone(),
            }
        });
        let transitions = tick.transitions.into_iter().map(|transition| FeedbackTransition {
            identity: transition.identity.to_string(),
            pr: reads.open[transition.inventory].pr.clone(),
            earlier_state_key: transition.from,
            state_key: transition.to,
        });
        let result = FeedbackTick {
            baseline: tick.baseline,
            quiet: tick.quiet,
            partial: !reads.errors.is_empty(),
            queue: queue.collect(),
            overflow: tick.overflow,
            transitions: transitions.collect(),
            stop: tick.stop,
            next_tick: NextTick {
                pace: tick.pace.name.to_owned(),
                seconds: tick.pace.seconds,
                reason: tick.pace.reason.to_owned(),
            },
            record_count: reads.open.iter().map(|read| read.records.len()).sum(),
            failures: streaks(&tick_state),
            prs,
            paused_prs: reads.paused,
            errors: reads.errors,
        };
        Ok((result, tick.transitions_left))
    }
}

fn fetch_for_tick(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
    options: &FeedbackTickOptions,
) -> Result<Reads> {
    let mut survey = Survey::new(tracker, Some(ledger), settings, Some(session));
    let (mut prs, mut errors) =
        if options.mine { survey.discover()? } else { (open_prs_of(ledger, session)?, Vec::new()) };
    let are_all_mine = options.mine && errors.is_empty();
    if !errors.is_empty() {
        // The PRs that were the user's last time can still be asked for by name.
        let known = ledger.feedback_seen(session)?.into_iter();
        prs.extend(known.filter(|row| row.is_mine && row.closed_at.is_none()).map(|row| row.pr));
    }
    let (recipients, mut paused) = (Recipients::new(ledger, None, tracker.now())?, Vec::new());
    for pr in prs.iter().filter(|_| !options.recheck) {
        if recipients.is_paused(ledger.find_pr(pr)?.and_then(|row| row.paused_until)) && !paused.contains(pr) {
            paused.push(pr.clone());
        }
    }
    prs.retain(|pr| !paused.contains(pr));
    let is_open = |read: &Surveyed| read.snapshot.as_ref().is_none_or(|read| read.pull.state == State::Open);
    let (open, closed): (Vec<_>, Vec<_>) = survey.read(&prs, Runs::Failed)?.into_iter().partition(is_open);
    errors.extend(open.iter().flat_map(Surveyed::errors));
    Ok(Reads { open, closed, paused, errors, are_all_mine })
}

/// Compares what was read with what was seen and, unless it is a recheck, stores the result.
fn compare(
    tracker: &Tracker,
    ledger: &Ledger,
    settings: &Settings,
    session: &str,
    reads: &Reads,
    mode: Mode,
    room: Room<'_>,
) -> Result<(Tick, Vec<Inventory>, TickState)> {
    let now = tracker.now();
    let mut tick_state = ledger.feedback_rhythm(session)?.unwrap_or_default().0;
    let mut others = ledger.feedback_seen(session)?;
    let (mut rows, mut inventories) = (Vec::new(), Vec::new());
    for read in &reads.open {
        let mut row = match &read.snapshot {
            Some(snapshot) => Some(SeenRow::take(&mut others, snapshot)),
            None => others.iter().position(|row| row.pr == read.pr).map(|index| others.swap_remove(index)),
        };
        let seen = row.as_mut().map(|row| mem::take(&mut row.seen)).unwrap_or_default();
        let unavailable = read.unavailable.keys().copied().collect();
        inventories.push(Inventory { records: read.records.clone(), unavailable, seen });
        rows.push(row);
    }
    let failed: BTreeSet<Streak> =
        reads.errors.iter().map(|error| (error.repo.to_ascii_lowercase(), error.source.clone())).collect();
    if mode != Mode::Recheck {
        let read: BTreeSet<String> =
            reads.open.iter().chain(&reads.closed).map(|r| repository_key(r.pr.repo())).collect();
        tick_state.count_failures(&failed, |(repo, _)| reads.are_all_mine || read.contains(repo));
    }
    let tick = feedback_queue::tick(&mut inventories, &failed, &mut tick_state, mode, room);
    if mode == Mode::Recheck {
        return Ok((tick, inventories, tick_state));
    }

    ledger.save_feedback_rhythm(session, &tick_state, now)?;
    for (row, inventory) in rows.into_iter().zip(&inventories) {
        if let Some(row) = row {
            ledger.save_feedback_seen(session, &SeenRow { seen: inventory.seen.clone(), ..row })?;
        }
    }
    for row in others.into_iter().filter(|row| row.closed_at.is_none()) {
        let has_left_the_list = reads.are_all_mine && row.is_mine && !reads.paused.contains(&row.pr);
        if has_left_the_list || reads.closed.iter().flat_map(|read| &read.snapshot).any(|read| row.is_of(read)) {
            ledger.save_feedback_seen(session, &SeenRow { closed_at: Some(now), ..row })?;
        }
    }
    // Someone who only ticks never runs a refresh.
    ledger.forget_old_feedback(settings, now)?;
    Ok((tick, inventories, tick_state))
}

/// Where checkouts are looked for: the session's own folder first.
fn folders(ledger: &Ledger, session: &str, options: &FeedbackTickOptions) -> Result<Vec<PathBuf>> {
    let sessions = ledger.sessions()?;
    let own = sessions.iter().find(|row| row.id == session).and_then(|row| row.cwd.as_ref());
    let own = own.map_or_else(|| folder(&options.cwd).to_owned(), PathBuf::from);
    let where_opened = ledger.open_prs()?.into_iter().filter_map(|row| row.local_path);
    let others = where_opened.chain(sessions.into_iter().filter_map(|row| row.cwd));
    Ok([own].into_iter().chain(others.map(PathBuf::from)).collect())
}
