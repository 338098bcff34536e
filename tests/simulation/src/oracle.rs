//! Says what each session should have heard.
//!
//! It uses nothing of the product. It is given the world, which requests were answered, what the sessions did, and the
//! text that they were handed.

mod duties;
mod heard;
mod judge;
mod sight;

use std::collections::{BTreeMap, BTreeSet};

use self::duties::{Case, Duty, Follow, Need};
use self::heard::Matter;
pub(crate) use self::judge::{Delivery, Fate};
use self::sight::Sight;
use crate::tally::{Fault, Tally};
use crate::world::{Flaw, MINUTE, Pr, Run, Served, State, Time, World};

pub(crate) const SESSIONS: usize = 4;
pub(crate) const MAX_WAKES: u32 = 3;

/// How long a change may go unread while GitHub answers: the cadence of a cold PR, a closed one, and a full read.
const PLAIN_DEADLINE: Time = 6 * MINUTE;
const CLOSED_DEADLINE: Time = 36 * MINUTE;
const SUBTLE_DEADLINE: Time = 66 * MINUTE;

/// A session was woken, and this was among the reasons.
struct Wake {
    session: usize,
    matter: Matter,
    version: u64,
    at: Time,
    is_sure: bool,
}

#[derive(Default)]
struct File {
    sight: Sight,
    /// The latest is last.
    follows: Vec<Follow>,
    /// Everything that has been true of it, which tells stale from false.
    past: BTreeSet<Matter>,
    woken: Vec<Wake>,
    /// Since when a plain and a subtle change have gone unread.
    lags: [Option<Time>; 2],
}

#[derive(Default)]
pub(crate) struct Oracle {
    files: BTreeMap<usize, File>,
    posters: BTreeMap<u64, usize>,
    /// What a session posted on a PR that it did not follow, before a `/clear`. Its successor may or may not own it.
    disowned: BTreeSet<u64>,
    has_ended: [bool; SESSIONS],
    /// Until when a crashed hook may hold each session's events.
    leased_until: [Time; SESSIONS],
    refreshes: u64,
    pub(crate) tally: Tally,
}

impl Oracle {
    pub(crate) fn follows(&self, session: usize, number: usize) -> bool {
        self.files.get(&number).is_some_and(|file| file.follows.iter().any(|follow| follow.session == session))
    }

    /// Whether the PR was last read open, with this head and its checks.
    pub(crate) fn has_read(&self, number: usize, head: u64) -> bool {
        let seen = self.files.get(&number).map(|file| &file.sight.pr);
        seen.is_some_and(|pr| pr.state == State::Open && pr.head.id == head && !pr.head.runs.is_empty())
    }

    /// Makes the session the latest follower.
    fn follow(&mut self, session: usize, number: usize, since: Time) -> &mut Follow {
        let follows = &mut self.files.entry(number).or_default().follows;
        let known = follows.iter().position(|follow| follow.session == session).map(|index| follows.remove(index));
        follows.push(known.unwrap_or(Follow { session, since, ..Follow::default() }));
        follows.last_mut().expect("one was just added")
    }

    fn follow_mut(&mut self, session: usize, number: usize) -> Option<&mut Follow> {
        self.files.get_mut(&number)?.follows.iter_mut().find(|follow| follow.session == session)
    }

    /// The session created the PR with this head, or pushed it.
    pub(crate) fn pushed(&mut self, world: &World, session: usize, number: usize, head: u64) {
        let follow = self.follow(session, number, world.now);
        (follow.pushed, follow.is_push_unread) = (Some((head, world.now)), true);
    }

    /// `adopt` has just read the PR, or tried to.
    pub(crate) fn adopted(&mut self, world: &mut World, session: usize, number: usize, wants_green: bool) {
        let (is_new, was_read) = (!self.follows(session, number), world.served.contains(&Served::Detail(number)));
        self.follow(session, number, world.now).wants_green |= wants_green;
        self.take_reads(world);
        if !is_new {
            return;
        }
        let flaw = world.prs[number].flaw;
        let mut truth = Sight::default();
        let hidden = world.prs[number].flaw.take();
        truth.read(world, number, 0);
        world.prs[number].flaw = hidden;
        let unshown = self.duties_by(world, &truth, number, session);
        let mut shown = self.duties(world, number, session);
        shown.retain(|duty| {
            was_read && duty.part.survives(flaw) && duty.tell != Need::Never && duty.matter != Matter::Ready
        });
        let follow = self.follow_mut(session, number).expect("it follows");
        follow.excused.extend(unshown.iter().map(|duty| (duty.matter, duty.version)));
        follow.told.extend(shown.iter().map(|duty| (duty.matter, duty.version)));
        follow.owed.clear();
        follow.is_blind = !was_read;
    }

    pub(crate) fn reran(&mut self, world: &World, session: usize, number: usize, runs: &[Run]) {
        let ended = runs.iter().filter(|run| !world.prs[number].head.runs.contains(run));
        let is_over = self.files[&number].sight.pr.head.runs.last().is_some_and(|run| run.id >= runs[0].id);
        let follow = self.follow_mut(session, number).expect("only a follower runs checks again");
        follow.reruns.extend(runs);
        follow.reran_at = world.now;
        follow.blurred.extend(ended.map(|run| run.check));
        // Green may have been read, and found not worth a wake, before the hook fired.
        follow.awaits_rerun = if is_over { Need::May } else { Need::Must };
    }

    pub(crate) fn posted(&mut self, session: usize, remark: u64) {
        self.posters.insert(remark, session);
    }

    pub(crate) fn cleared(&mut self, world: &World, session: usize) {
        let others = world.prs.iter().filter(|pr| !self.follows(session, pr.number));
        let remarks = others.flat_map(|pr| &pr.remarks).map(|remark| remark.id);
        let posted: Vec<u64> = remarks.filter(|id| self.posters.get(id) == Some(&session)).collect();
        self.disowned.extend(posted);
        self.renew_wakes(session);
    }

    /// The person typed, or cleared the session.
    pub(crate) fn renew_wakes(&mut self, session: usize) {
        let follows = self.files.values_mut().flat_map(|file| &mut file.follows);
        follows.filter(|follow| follow.session == session).for_each(|follow| follow.wakes = Default::default());
    }

    pub(crate) fn set_ended(&mut self, session: usize, has_ended: bool) {
        self.has_ended[session] = has_ended;
    }

    /// Takes in the requests that one refresh had answered.
    pub(crate) fn take_reads(&mut self, world: &mut World) {
        self.refreshes += 1;
        let mut served = std::mem::take(&mut world.served);
        // Within one refresh a parent's merge may come before its child's read or after it.
        served.sort_by_key(
            |served| !matches!(*served, Served::Detail(number) if world.prs[number].state == State::Merged),
        );
        for served in served {
            match served {
                Served::Fingerprint(number) => {
                    self.files.entry(number).or_default().sight.glance(world, number, self.refreshes);
                }
                Served::Detail(number) => self.take_read(world, number),
            }
        }
    }

    fn take_read(&mut self, world: &mut World, number: usize) {
        let flaw = world.prs[number].flaw;
        world.note(number, flaw.map_or("* read".to_owned(), |flaw| format!("* read, with a flaw: {flaw:?}")));
        self.tally.count(if flaw.is_some() { "reads with a flaw" } else { "reads" });
        let is_orphaned = |child: &&mut File| {
            let Sight { parent, orphaned_head, pr, .. } = &child.sight;
            *parent == Some(number)
                && orphaned_head.is_none()
                && [pr.state, world.prs[pr.number].state] == [State::Open; 2]
        };
        for child in self.files.values_mut().filter(|_| world.prs[number].state == State::Merged).filter(is_orphaned) {
            child.sight.orphaned_head = Some(child.sight.pr.head.id);
            for follow in child.follows.iter_mut().filter(|follow| follow.reads > 0) {
                follow.owed.insert(Matter::ParentMerged);
            }
        }
        let file = self.files.entry(number).or_default();
        let old_head = file.sight.pr.head.id;
        file.sight.read(world, number, self.refreshes);
        file.lags = [None; 2];
        let seen = file.sight.pr.clone();
        for follow in &mut file.follows {
            follow.reads += 1;
            if follow.first_head == 0 && seen.state == State::Open {
                follow.first_head = seen.head.id;
            } else if old_head != seen.head.id {
                (follow.reruns, follow.blurred, follow.awaits_rerun) = Default::default();
            }
        }
        for session in file.follows.iter().map(|follow| follow.session).collect::<Vec<_>>() {
            let duties = self.duties(world, number, session);
            self.files.entry(number).or_default().past.extend(duties.iter().map(|duty| duty.matter));
            let follow = self.follow_mut(session, number).expect("it follows");
            follow.forget(&seen, &duties);
            if follow.reads == 1 {
                follow.begin(&duties, flaw);
            }
            // A push takes a PR out of the merge queue, so a removal that shows with the session's own may be no news.
            if follow.is_push_unread {
                follow.is_push_unread =
                    seen.state != State::Open || follow.pushed.is_some_and(|(head, _)| head > seen.head.id);
                follow.excused.extend(seen.removal.map(|(id, _)| (Matter::Dequeued, id)));
            }
            let duties = self.duties(world, number, session);
            let follow = self.follow_mut(session, number).expect("it follows");
            let is_owed = |duty: &&Duty| {
                duty.tell == Need::Must && (duty.part.survives(flaw) || follow.owed.contains(&duty.matter))
            };
            follow.owed = duties.iter().filter(is_owed).map(|duty| duty.matter).collect();
        }
    }

    /// Finds what should have been read by now. `is_calm` says that GitHub failed no request as a whole.
    pub(crate) fn check_deadlines(&mut self, world: &mut World, is_calm: bool) {
        for number in self.files.keys().copied().collect::<Vec<_>>() {
            let (truth, now) = (&world.prs[number], world.now);
            let is_calm = is_calm && truth.flaw.is_none();
            let file = self.files.get_mut(&number).expect("it was listed");
            if file.sight.pr.state == State::Merged {
                continue;
            }
            let plain = if file.sight.pr.state == State::Closed { CLOSED_DEADLINE } else { PLAIN_DEADLINE };
            let lagging = [!file.sight.is_read || file.sight.lags_plainly(truth), file.sight.lags_subtly(world, truth)];
            let mut late = Vec::new();
            for ((since, lags), deadline) in file.lags.iter_mut().zip(lagging).zip([plain, SUBTLE_DEADLINE]) {
                *since = (lags && is_calm).then(|| since.unwrap_or(now));
                late.extend(since.take_if(|since| now > *since + deadline).map(|_| "a change went unread".to_owned()));
            }
            for session in file.follows.iter().map(|follow| follow.session).collect::<Vec<_>>() {
                let mut due = self.duties(world, number, session);
                let follow = self.follow_mut(session, number).expect("it follows");
                due.retain(|duty| is_calm && duty.tell == Need::Must && !follow.owed.contains(&duty.matter));
                let since = |duty: &Duty| (duty.matter, follow.overdue.get(&duty.matter).copied().unwrap_or(now));
                follow.overdue = due.iter().map(since).collect();
                for (matter, _) in follow.overdue.extract_if(.., |_, since| now > *since + plain) {
                    late.push(format!("no read came to tell session {session} of {matter:?}"));
                }
            }
            late.into_iter().for_each(|what| self.tally.blame(world, number, Fault::Missed, what));
        }
    }

    fn duties(&self, world: &World, number: usize, session: usize) -> Vec<Duty> {
        self.duties_by(world, &self.files[&number].sight, number, session)
    }

    fn duties_by(&self, world: &World, sight: &Sight, number: usize, session: usize) -> Vec<Duty> {
        let followers = &self.files[&number].follows;
        let Some(follow) = followers.iter().find(|follow| follow.session == session) else { return Vec::new() };
        let parent = sight.parent.and_then(|parent| self.files.get(&parent));
        let is_parent_merged = parent.is_some_and(|parent| parent.sight.pr.state == State::Merged);
        let (repo, posters, disowned) = (world.repo_of(number), &self.posters, &self.disowned);
        Case { sight, repo, follow, followers, posters, disowned, is_parent_merged, now: world.now }.duties()
    }
}

impl Follow {
    /// At the first read red checks, a conflict and feedback are news, green is not, and the rest may be.
    fn begin(&mut self, duties: &[Duty], flaw: Option<Flaw>) {
        for duty in duties {
            match duty.matter {
                Matter::Green(_) if duty.part.survives(flaw) => drop(self.told.insert(duty.matter, duty.version)),
                Matter::Failing(..) | Matter::Remark(_) | Matter::Verdict(..) => {}
                Matter::Blocked(..) | Matter::Conflict if !self.is_blind => {}
                _ => drop(self.excused.insert(duty.matter, duty.version)),
            }
        }
    }

    /// What is no longer so is news again if it comes back.
    fn forget(&mut self, seen: &Pr, duties: &[Duty]) {
        let stays = |matter: &Matter, _: &mut u64| match *matter {
            _ if seen.state != State::Open && *matter != Matter::Unreachable => true,
            Matter::Remark(_) | Matter::Dequeued | Matter::ParentMerged => true,
            Matter::Failing(commit, check) | Matter::Blocked(commit, check) | Matter::BaseRecovered(commit, check) => {
                commit == seen.head.id && !seen.head.newest(check).is_some_and(|run| run.outcome.is_fine())
            }
            _ => duties.iter().any(|duty| duty.matter == *matter),
        };
        self.told.retain(stays);
        self.excused.retain(stays);
        // Its re-run has had its answer.
        if duties.iter().any(|duty| matches!(duty.matter, Matter::Failing(..))) {
            self.awaits_rerun = self.awaits_rerun.min(Need::May);
        }
    }
}
