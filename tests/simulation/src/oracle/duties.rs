//! What a follower must, may and must not be told of what has been read: `docs/events.md`, said a second time.

use std::collections::{BTreeMap, BTreeSet};

use super::heard::Matter;
use super::sight::{Blame, HOLD, Part, Sight};
use crate::world::{Author, MINUTE, Outcome, Place, Remark, Repo, Run, SECOND, State, Time, Words};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    #[default]
    Never,
    May,
    Must,
}
use Need::{May, Must, Never};

fn must_if(condition: bool, otherwise: Need) -> Need {
    if condition { Must } else { otherwise }
}

fn may_if(condition: bool) -> Need {
    if condition { May } else { Never }
}

/// Something that is true, as far as has been read.
#[derive(Debug, Clone, Copy)]
pub(super) struct Duty {
    pub(super) matter: Matter,
    /// Which run, edit or review it is.
    pub(super) version: u64,
    pub(super) part: Part,
    pub(super) tell: Need,
    /// For a remark this also says whether it is feedback.
    pub(super) wake: Need,
}

/// One session's dealings with one PR.
#[derive(Debug, Default)]
pub(super) struct Follow {
    pub(super) session: usize,
    pub(super) since: Time,
    /// With the version that was told.
    pub(super) told: BTreeMap<Matter, u64>,
    /// What was so before it could have been news, and need not be told.
    pub(super) excused: BTreeMap<Matter, u64>,
    /// What a read has shown, and the next message must have.
    pub(super) owed: BTreeSet<Matter>,
    pub(super) reads: u32,
    /// The first head that it saw open.
    pub(super) first_head: u64,
    /// It adopted the PR, and could not be shown it.
    pub(super) is_blind: bool,
    /// Its last push that a hook saw.
    pub(super) pushed: Option<(u64, Time)>,
    pub(super) is_push_unread: bool,
    /// The runs that it started again on this head.
    pub(super) reruns: Vec<Run>,
    pub(super) reran_at: Time,
    /// The checks whose re-run ended before its hook fired, so that it cannot be told from the next one.
    pub(super) blurred: Vec<usize>,
    pub(super) awaits_rerun: Need,
    pub(super) wants_green: bool,
    /// Since the last typed prompt: for feedback and for the rest, each at least and at most.
    pub(super) wakes: [[u32; 2]; 2],
    /// Since when something has been due that no read has made owed.
    pub(super) overdue: BTreeMap<Matter, Time>,
}

pub(super) struct Case<'a> {
    pub(super) sight: &'a Sight,
    pub(super) repo: &'a Repo,
    pub(super) follow: &'a Follow,
    pub(super) followers: &'a [Follow],
    /// The session that a hook saw post each remark.
    pub(super) posters: &'a BTreeMap<u64, usize>,
    pub(super) disowned: &'a BTreeSet<u64>,
    pub(super) is_parent_merged: bool,
    pub(super) now: Time,
}

impl Case<'_> {
    pub(super) fn duties(&self) -> Vec<Duty> {
        let (pr, mut duties) = (&self.sight.pr, Vec::new());
        let since_read = self.now - self.sight.read_at.max(pr.opened_at);
        if since_read >= 15 * MINUTE {
            duties.push(self.duty(Matter::Unreachable, self.sight.read_at, Part::Pull, [May, May, Never]));
        }
        match pr.state {
            _ if !self.sight.is_read => {}
            State::Merged => duties.push(self.duty(Matter::Merged, 0, Part::Pull, [Must, Never, Never])),
            State::Closed => duties.push(self.duty(Matter::Closed, pr.closings, Part::Pull, [Must, May, Never])),
            State::Open => {
                if !self.is_head_replaced() {
                    self.checks(&mut duties);
                }
                self.merging(&mut duties);
                self.verdicts(&mut duties);
                duties.extend(pr.remarks.iter().filter_map(|remark| self.remark(remark)));
            }
        }
        duties
    }

    /// Whether the session has pushed over the head that was read. GitHub has two minutes to show that.
    fn is_head_replaced(&self) -> bool {
        let is_newer = |(commit, at)| commit > self.sight.pr.head.id && self.sight.checks_read_at < at + 2 * MINUTE;
        self.follow.pushed.is_some_and(is_newer)
    }

    /// The needs are to tell it, to tell another version of it, and to wake.
    fn duty(&self, matter: Matter, version: u64, part: Part, [first, again, wake]: [Need; 3]) -> Duty {
        let tell = match self.follow.told.get(&matter) {
            Some(&told) if told == version => Never,
            _ if self.follow.excused.get(&matter) == Some(&version) => first.min(May),
            None if self.follow.excused.contains_key(&matter) => first.min(again.max(May)),
            None => first,
            Some(_) => first.min(again),
        };
        Duty { matter, version, part, tell, wake }
    }

    fn checks(&self, duties: &mut Vec<Duty>) {
        let head = &self.sight.pr.head;
        let is_base_red = self.sight.bad.values().any(|bad| matches!(bad.blame, Blame::Base | Blame::Undecided(_)));
        for bad in self.sight.bad.values() {
            let Run { id, check, outcome, .. } = bad.run;
            let mut add = |matter: fn(u64, usize) -> Matter, first, wake| {
                let matter = matter(head.id, check);
                let told = self.follow.told.get(&matter).copied().unwrap_or(0);
                let came_between = |run: &Run| run.check == check && told < run.id && run.id <= id;
                let has_passed = head.runs.iter().any(|run| came_between(run) && run.outcome.is_fine());
                let again = match matter {
                    Matter::Failing(..) if self.follow.reruns.iter().any(came_between) => {
                        must_if(!self.may_be_replaced(bad.run), May)
                    }
                    Matter::Failing(..) => may_if(has_passed || self.follow.blurred.contains(&check)),
                    _ => May,
                };
                duties.push(self.duty(matter, id, Part::Checks, [first, again, wake]));
            };
            match (outcome, bad.blame) {
                (Outcome::Unpaid, _) => add(Matter::Blocked, Must, Never),
                (Outcome::Cancelled, _) if self.now >= bad.run.changed_at / SECOND * SECOND + 2 * MINUTE => {
                    add(Matter::Failing, self.cancellation(), Must);
                }
                (Outcome::Cancelled, _) => {}
                (_, Blame::Own) => add(Matter::Failing, Must, Must),
                (_, Blame::Base) => add(Matter::Blocked, must_if(!bad.was_own, May), Never),
                (_, Blame::Recovered) if is_base_red => {}
                (_, Blame::Recovered) => add(Matter::BaseRecovered, must_if(!bad.was_own, May), Must),
                (_, Blame::Undecided(since)) if self.now >= since + HOLD => add(Matter::Failing, Must, Must),
                (_, Blame::Undecided(_)) => {}
            }
        }
        let has_passed = head.newest_runs().any(|run| run.outcome == Outcome::Passed);
        if head.is_clean(self.repo) && has_passed && self.is_green_possible() {
            let wake = must_if(self.follow.wants_green, self.follow.awaits_rerun);
            let last = head.runs.last().map_or(0, |run| run.id);
            duties.push(self.duty(
                Matter::Green(head.id),
                last,
                Part::Rules,
                [must_if(self.sight.reads > 1, May), May, wake],
            ));
        }
    }

    /// Whether a run ended before the hook saw a re-run, and GitHub has not yet had half a minute to list another.
    fn may_be_replaced(&self, run: Run) -> bool {
        run.changed_at <= self.follow.reran_at && self.sight.checks_read_at < self.follow.reran_at + MINUTE / 2
    }

    /// A head that only one refresh has seen may have checks still to come. For a first read it counts as told.
    fn is_green_possible(&self) -> bool {
        self.sight.glances > 1
            || self.follow.reads <= 1
            || self.follow.told.contains_key(&Matter::Green(self.sight.pr.head.id))
    }

    /// Every job is in one workflow run, so any failure explains a cancelled one.
    fn cancellation(&self) -> Need {
        must_if(self.sight.bad.values().all(|bad| bad.run.outcome == Outcome::Cancelled), Never)
    }

    fn merging(&self, duties: &mut Vec<Duty>) {
        let (pr, follow, is_fresh) = (&self.sight.pr, self.follow, self.sight.is_conflict_fresh);
        let head = pr.head.id;
        // Another head or another base.
        let against = head * 2 + u64::from(pr.parent.is_some());
        let mut add = |matter, version, part, needs| duties.push(self.duty(matter, version, part, needs));
        if pr.conflicts == Some(true) {
            add(Matter::Conflict, against, Part::Mergeability, [must_if(is_fresh, May), May, Must]);
        }
        if let Some((id, commit)) = pr.removal.filter(|_| !pr.is_queued) {
            add(Matter::Dequeued, id, Part::Queue, [must_if(commit == head, May), Must, Must]);
        }
        if self.is_parent_merged {
            add(
                Matter::ParentMerged,
                0,
                Part::Pull,
                [must_if(self.sight.orphaned_head == Some(head), May), Never, Must],
            );
        }
        if head != follow.first_head
            && follow.pushed.is_none_or(|(commit, _)| commit != head)
            && !self.is_head_replaced()
        {
            let is_later = follow.pushed.is_none_or(|(commit, _)| commit < head);
            add(Matter::Pushed(head), 0, Part::Pull, [must_if(is_later, May), Never, Never]);
        }
        if pr.is_behind {
            add(Matter::Behind, against, Part::Mergeability, [must_if(is_fresh, May), May, Never]);
        }
        if pr.head.is_clean(self.repo) && (pr.is_ready(self.repo) || !is_fresh) && !self.is_head_replaced() {
            add(Matter::Ready, pr.updated_at, Part::Mergeability, [May, May, Never]);
        }
        if pr.closings > 0 {
            let first = must_if(follow.told.contains_key(&Matter::Closed), May);
            add(Matter::Reopened, pr.closings, Part::Pull, [first, May, Never]);
        }
    }

    fn is_outsider(&self, author: Author) -> bool {
        author == Author::Stranger && !self.repo.is_private
    }

    /// GitHub's times are in whole seconds.
    fn since_following(&self, at: Time) -> Need {
        must_if(at / SECOND > self.follow.since / SECOND, may_if(at / SECOND == self.follow.since / SECOND))
    }

    fn verdicts(&self, duties: &mut Vec<Duty>) {
        for author in Author::ALL.into_iter().filter(|&author| author != Author::Muted && !self.is_outsider(author)) {
            let has_verdict =
                |remark: &&Remark| remark.author == author && matches!(remark.place, Place::Review(Some(_)));
            let latest = self.sight.pr.remarks.iter().rfind(has_verdict);
            if let Some(&Remark { id, place: Place::Review(Some(verdict)), is_settled: false, written_at, .. }) = latest
            {
                let first = self.since_following(written_at).max(May);
                duties.push(self.duty(Matter::Verdict(author, verdict), id, Part::Reviews, [first, May, Must]));
            }
        }
    }

    fn remark(&self, remark: &Remark) -> Option<Duty> {
        let Remark { id, author, place, words, .. } = *remark;
        let poster = self.posters.get(&id).copied();
        let is_bare = words == Words::Empty && !(self.is_outsider(author) && place != Place::Review(None));
        if remark.is_settled || is_bare || author == Author::Muted {
            return None;
        }
        let is_own_reply = |reply: &&Remark| {
            matches!(place, Place::Thread(_))
                && (reply.place, self.posters.get(&reply.id)) == (place, Some(&self.follow.session))
                && (reply.written_at / SECOND, reply.id) > (remark.changed_at / SECOND, id)
        };
        let replies: Vec<u64> = self.sight.pr.remarks.iter().filter(is_own_reply).map(|reply| reply.id).collect();
        let has_replied = !replies.is_empty();
        let posting_follower = self.followers.iter().find(|follow| Some(follow.session) == poster);
        let [first, again, wake] = match author {
            _ if self.disowned.contains(&id) => [May; 3],
            _ if poster == Some(self.follow.session) => [Never; 3],
            // It was a reviewer's at the last read, and its poster has followed the PR since.
            _ if posting_follower.is_some_and(|follow| follow.reads == 0) => [Must, May, May],
            _ if posting_follower.is_some() => [Must, May, Never],
            _ if poster.is_some() => [Must, Must, Must],
            _ if words == Words::Signed => [Never; 3],
            Author::Bot if place != Place::Thread(id) => [Must, Never, Never],
            _ if self.is_outsider(author) || words == Words::Thanks => [Must, May, Never],
            Author::Bot | Author::TrustedBot if has_replied => [May, May, May],
            _ if has_replied => [May, May, may_if(replies.iter().all(|reply| self.disowned.contains(reply)))],
            _ => [Must, Must, Must],
        };
        // An old remark that was edited since is news only where an edit is.
        let is_news = self.since_following(remark.written_at).max(self.since_following(remark.changed_at).min(again));
        Some(self.duty(Matter::Remark(id), remark.edits, Part::of(place), [first.min(is_news), again, wake]))
    }
}
