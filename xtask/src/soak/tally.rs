//! Records what happened in the soak, and counts the lost, stray and repeated events. It never calls the product.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use pr_tracker_rig::Pr;

/// The prefix of a check's or an author's name. The event's number follows it.
const LABEL: &str = "soak-";
/// A process that lives this long after printing has had time to acknowledge, so its kill excuses no repeat.
const ACKNOWLEDGED_WITHIN: Duration = Duration::from_secs(10);
const EVENTS_PER_PR: usize = 6;
/// With twenty sessions, enough for three batches of fingerprints.
const PRS_PER_SESSION: usize = 6;

pub(super) const NETWORK_FAULTS: [&str; 13] = [
    "http",
    "rate_limit",
    "secondary_rate_limit",
    "latency",
    "hang",
    "drop",
    "truncate",
    "partial",
    "no_access",
    "no_actions",
    "saml",
    "slow_log",
    "stalled_log",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Hook,
    Waiter,
    Server,
    Watcher,
    /// Of the event stream.
    Follower,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outage {
    FullDisk,
    LockedLedger,
}

#[derive(Clone)]
pub(super) struct Opened {
    repo: String,
    number: u32,
    pub(super) session: String,
    pub(super) events: Vec<u32>,
    pub(super) is_merged: bool,
}

/// One event in one message.
#[derive(Clone, Debug)]
pub(super) struct Sighting {
    event: u32,
    /// A failure that was told without its log is news again once the log shows its cause.
    has_log: bool,
    session: String,
    from: Source,
}

/// Where a message came from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub(super) process: u32,
    pub(super) at: Duration,
    /// The agent took the message. It drops what a hook printed if the hook is then killed.
    pub(super) was_taken: bool,
    /// The message came from the final look at the queue, so it never woke its session.
    pub(super) was_swept: bool,
}

pub(super) struct Kill {
    pub(super) role: Role,
    pub(super) process: u32,
    pub(super) at: Duration,
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) prs: Vec<Opened>,
    pub(super) sightings: Vec<Sighting>,
    pub(super) kills: Vec<Kill>,
    pub(super) outages: Vec<(Outage, Range<Duration>)>,
    /// How many faults of each kind met a request.
    pub(super) faults: BTreeMap<&'static str, usize>,
    /// The kills of a watcher that came while several requests were unanswered.
    pub(super) kills_amid_reads: usize,
    /// And the times that the disk filled so.
    pub(super) fills_amid_reads: usize,
    pub(super) calls: usize,
    pub(super) wakes: usize,
    /// PRs that were pushed to because their recording hook was killed.
    pub(super) pushed_again: usize,
    /// Hooks that wrote to stderr or failed, and servers that ended by themselves.
    pub(super) misbehaviour: Vec<String>,
    /// Processes that did not end with their session.
    pub(super) outlived: Vec<String>,
}

/// The repeats, by what came between the two messages.
#[derive(Debug, Default)]
pub(super) struct Repeats {
    pub(super) after_kill: usize,
    pub(super) after_outage: Vec<String>,
    pub(super) unexplained: Vec<String>,
}

pub(super) fn label(event: u32) -> String {
    format!("{LABEL}{event}")
}

/// The test that fails in an event's log. Each has its own, since a shared failure is rightly told more than once.
/// It spells the number in letters, so that it cannot pass for a line number or an id.
pub(super) fn cause(event: u32) -> String {
    let letters: String = event.to_string().bytes().map(|digit| char::from(digit - b'0' + b'g')).collect();
    format!("cart::{letters}_adds")
}

/// The events that a line names.
pub(super) fn labelled(line: &str) -> impl Iterator<Item = u32> {
    line.split(LABEL).skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
}

impl Opened {
    pub(super) fn new(repo: &str, number: u32, session: &str) -> Self {
        Self { repo: repo.to_owned(), number, session: session.to_owned(), events: Vec::new(), is_merged: false }
    }

    pub(super) fn id(&self) -> Pr<'_> {
        (self.repo.as_str(), self.number).into()
    }

    pub(super) fn branch(&self) -> String {
        format!("topic-{}", self.number)
    }

    pub(super) fn wants_news(&self) -> bool {
        self.events.len() < EVENTS_PER_PR
    }
}

impl Tally {
    /// Notes the events in a message. Only headlines count, since the quoted evidence repeats them and may be cut.
    pub(super) fn hear(&mut self, session: &str, message: &str, from: Source) {
        for item in format!("\n{message}").split("\n- ").skip(1) {
            for event in labelled(item.lines().next().unwrap_or_default()) {
                let has_log = item.contains(&cause(event));
                self.sightings.push(Sighting { event, has_log, session: session.to_owned(), from });
            }
        }
    }

    /// How many failures were told both without their log and with it.
    pub(super) fn late_logs(&self) -> usize {
        let told = |has_log| -> BTreeSet<u32> {
            self.sightings.iter().filter(|seen| seen.has_log == has_log).map(|seen| seen.event).collect()
        };
        told(false).intersection(&told(true)).count()
    }

    pub(super) fn has_room_for_pr(&self, session: &str) -> bool {
        self.prs.iter().filter(|pr| pr.session == session && pr.wants_news()).count() < PRS_PER_SESSION
    }

    pub(super) fn has_played_everything(&self) -> bool {
        self.unplayed().is_empty()
    }

    /// The faults that were never played. A run with any has not tested what it claims to.
    pub(super) fn unplayed(&self) -> Vec<String> {
        let faults = NETWORK_FAULTS.into_iter().filter(|kind| !self.faults.contains_key(kind)).map(str::to_owned);
        let roles = [Role::Hook, Role::Waiter, Role::Server, Role::Watcher, Role::Follower].into_iter();
        let kills = roles.filter(|role| self.kills_of(*role) == 0).map(|role| format!("killing a {role:?}"));
        let outages = [Outage::FullDisk, Outage::LockedLedger].into_iter().filter(|kind| self.outages_of(*kind) == 0);
        let amid_reads = [(self.kills_amid_reads, "a kill"), (self.fills_amid_reads, "a full disk")].into_iter();
        let amid_reads = amid_reads.filter(|(count, _)| *count == 0).map(|(_, fault)| format!("{fault} amid reads"));
        faults.chain(kills).chain(outages.map(|kind| format!("{kind:?}"))).chain(amid_reads).collect()
    }

    pub(super) fn kills_of(&self, role: Role) -> usize {
        self.kills.iter().filter(|kill| kill.role == role).count()
    }

    pub(super) fn outages_of(&self, kind: Outage) -> usize {
        self.outages.iter().filter(|(other, _)| *other == kind).count()
    }

    /// Each event, with the session that it is for.
    pub(super) fn events(&self) -> impl Iterator<Item = (u32, &str)> {
        self.prs.iter().flat_map(|pr| pr.events.iter().map(|event| (*event, pr.session.as_str())))
    }

    /// The events whose own session had no message about them from a source that `is_such`.
    fn events_without(&self, is_such: impl Fn(Source) -> bool) -> Vec<u32> {
        let seen = self.sightings.iter().filter(|sighting| is_such(sighting.from));
        let seen: BTreeSet<_> = seen.map(|sighting| (sighting.event, sighting.session.as_str())).collect();
        self.events().filter(|event| !seen.contains(event)).map(|(event, _)| event).collect()
    }

    pub(super) fn unheard(&self) -> Vec<u32> {
        self.events_without(|_| true)
    }

    /// The unheard events, and those that only a process which was then killed has printed.
    pub(super) fn untaken(&self) -> Vec<u32> {
        self.events_without(|from| from.was_taken)
    }

    pub(super) fn unwoken(&self) -> Vec<u32> {
        self.sightings.iter().filter(|sighting| sighting.from.was_swept).map(|sighting| sighting.event).collect()
    }

    /// Events that reached a session which they are not for, or never happened.
    pub(super) fn strays(&self) -> Vec<u32> {
        let events: BTreeSet<_> = self.events().collect();
        let strays = self.sightings.iter().filter(|seen| !events.contains(&(seen.event, seen.session.as_str())));
        strays.map(|sighting| sighting.event).collect()
    }

    /// Sorts the repeats by cause. A kill counts as the cause only if it hit the process that printed the earlier
    /// message.
    pub(super) fn repeats(&self) -> Repeats {
        let mut sightings: Vec<&Sighting> = self.sightings.iter().collect();
        sightings.sort_by_key(|sighting| (sighting.event, sighting.has_log, sighting.from.at));
        let mut repeats = Repeats::default();
        for pair in
            sightings.windows(2).filter(|pair| (pair[0].event, pair[0].has_log) == (pair[1].event, pair[1].has_log))
        {
            let (first, again) = (pair[0].from, pair[1].from);
            let deadline = (first.at + ACKNOWLEDGED_WITHIN).min(again.at);
            let story = format!("{} at {:.1?} and {:.1?}", label(pair[0].event), first.at, again.at);
            let was_killed = self.kills.iter().any(|kill| kill.process == first.process && kill.at <= deadline);
            if was_killed && first.process != again.process {
                repeats.after_kill += 1;
            } else if self.outages.iter().any(|(_, span)| span.start <= deadline && first.at <= span.end) {
                repeats.after_outage.push(story);
            } else {
                repeats.unexplained.push(story);
            }
        }
        repeats
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from(process: u32, seconds: u64) -> Source {
        Source { process, at: Duration::from_secs(seconds), was_taken: true, was_swept: false }
    }

    /// Events 7 and 70 are for `s1`, which process 1 told of the first at 100 s.
    fn tally() -> Tally {
        let pr = Opened { events: vec![7, 70], ..Opened::new("acme/web", 1, "s1") };
        let mut tally = Tally { prs: vec![pr], ..Tally::default() };
        tally.hear("s1", "Updates:\n- feedback on #1 from soak-7, comment 5\n  > see soak-70", from(1, 100));
        tally
    }

    fn repeats_after(kill: Option<(u32, u64)>, times: &[u64]) -> (usize, usize, usize) {
        let mut tally = tally();
        tally.outages.push((Outage::FullDisk, Duration::from_secs(200)..Duration::from_secs(210)));
        let kill = kill.map(|(process, at)| Kill { role: Role::Hook, process, at: Duration::from_secs(at) });
        tally.kills.extend(kill);
        for (process, at) in (2..).zip(times) {
            tally.hear("s1", "- soak-7", from(process, *at));
        }
        let repeats = tally.repeats();
        (repeats.after_kill, repeats.after_outage.len(), repeats.unexplained.len())
    }

    #[test]
    fn an_event_is_lost_unless_a_headline_names_it_to_its_own_session() {
        let mut tally = tally();
        assert_eq!((tally.unheard(), tally.strays()), (vec![70], vec![]));
        tally.hear("s2", "- checks failing on #1: CI / soak-70, CI / soak-8", from(2, 101));
        assert_eq!((tally.unheard(), tally.strays()), (vec![70], vec![70, 8]));
    }

    #[test]
    fn what_the_host_dropped_or_had_to_fetch_is_told_apart() {
        let mut tally = tally();
        tally.hear("s1", "- soak-70", Source { was_taken: false, ..from(2, 101) });
        assert_eq!((tally.unheard(), tally.untaken(), tally.unwoken()), (vec![], vec![70], vec![]));
        tally.hear("s1", "- soak-70", Source { was_swept: true, ..from(3, 200) });
        assert_eq!((tally.untaken(), tally.unwoken()), (vec![], vec![70]));
    }

    #[test]
    fn a_kill_excuses_one_repeat_of_what_its_own_process_had_just_printed() {
        assert_eq!(repeats_after(None, &[]), (0, 0, 0));
        assert_eq!(repeats_after(None, &[115]), (0, 0, 1));
        assert_eq!(repeats_after(Some((1, 100)), &[115]), (1, 0, 0));
        assert_eq!(repeats_after(Some((1, 100)), &[115, 130]), (1, 0, 1), "a second repeat");
        assert_eq!(repeats_after(Some((9, 100)), &[115]), (0, 0, 1), "another process");
        assert_eq!(repeats_after(Some((1, 114)), &[115]), (0, 0, 1), "long after it printed");
        assert_eq!(repeats_after(Some((1, 105)), &[102]), (0, 0, 1), "after the repeat");
        assert_eq!(repeats_after(Some((1, 100)), &[205, 220]), (1, 1, 0), "a full disk is counted apart");
    }

    #[test]
    fn a_late_log_excuses_one_more_message() {
        let (mut tally, with_log) = (tally(), format!("- soak-7\n  > {}", cause(7)));
        tally.hear("s1", &with_log, from(2, 110));
        assert_eq!((tally.late_logs(), tally.repeats().unexplained.len()), (1, 0));
        tally.hear("s1", &with_log, from(3, 120));
        assert_eq!((tally.late_logs(), tally.repeats().unexplained.len()), (1, 1));
    }

    #[test]
    fn a_run_without_faults_proves_nothing() {
        assert_eq!(tally().unplayed().len(), NETWORK_FAULTS.len() + 5 + 2 + 2);
    }

    #[test]
    fn every_fault_of_the_simulator_is_played() {
        let input = include_str!("../../../tests/github-sim/src/input.js");
        assert!(input.contains(&format!("kind: oneOf('{}')", NETWORK_FAULTS.join(" "))));
    }
}
