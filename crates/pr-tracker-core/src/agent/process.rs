//! Whether a process that was noted earlier still runs. One that cannot be looked up is not thereby dead.

use crate::agent::session::Process;

/// What the system says about a process id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Seen {
    /// A process has it, and started at this time, in the system's own form.
    Started(String),
    /// No process has it, or only one that has exited.
    Absent,
    /// The system would not say, as under a sandbox's rules.
    Hidden,
}

/// The Linux namespaces that give a process id its meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Namespaces {
    /// Of process ids. A sandbox has its own, and so has a container.
    pub pids: u64,
    /// Of the host's name. A sandbox shares it with what started it, and a container does not.
    pub system: u64,
}

/// The system's processes, as the caller sees them.
pub trait ProcessTable {
    /// The process with this id.
    fn look_up(&self, pid: u32) -> Seen;

    /// The caller's namespaces, where the system has them and shows them.
    fn namespaces(&self) -> Option<Namespaces> {
        None
    }

    /// Whether a process that started at this time runs in that namespace, which lies inside the caller's.
    fn has_nested(&self, _started: &str, _pids: u64) -> bool {
        false
    }
}

/// What has become of a process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It runs, under the id that was noted.
    Running,
    /// It runs in a sandbox or container, where its id means another process than it does here.
    RunningElsewhere,
    /// It is known to have ended.
    Ended,
    /// It cannot be looked up from here.
    Unknown,
}

/// The process with this id, in a form that [`fate`] can check later. `None` if there is none.
pub fn identify(pid: u32, table: &impl ProcessTable) -> Option<Process> {
    let time = match table.look_up(pid) {
        Seen::Started(time) => time,
        Seen::Hidden => String::new(),
        Seen::Absent => return None,
    };
    let place = table.namespaces().map(|Namespaces { pids, system }| format!("@{pids}/{system}"));
    Some(Process { pid, started: time + &place.unwrap_or_default() })
}

/// What has become of a process that [`identify`] gave.
pub fn fate(process: &Process, table: &impl ProcessTable) -> Fate {
    let (time, place) = process.started.split_once('@').unwrap_or((&process.started, ""));
    let theirs = place
        .split_once('/')
        .and_then(|(pids, system)| Some(Namespaces { pids: pids.parse().ok()?, system: system.parse().ok()? }));
    match (table.look_up(process.pid), theirs, table.namespaces()) {
        (Seen::Started(now), ..) if now == time => Fate::Running,
        (_, Some(_), None) => Fate::Unknown,
        (_, Some(theirs), Some(ours)) if theirs.pids != ours.pids => fate_elsewhere(time, theirs, ours, table),
        (Seen::Hidden, ..) => Fate::Unknown,
        (Seen::Started(_), ..) if time.is_empty() => Fate::Unknown,
        _ => Fate::Ended,
    }
}

fn fate_elsewhere(time: &str, theirs: Namespaces, ours: Namespaces, table: &impl ProcessTable) -> Fate {
    let ticks = |time: &str| time.parse::<u64>().ok();
    // Nothing in a namespace is older than its first process.
    let may_be_nested = matches!(table.look_up(1), Seen::Started(first) if ticks(&first) < ticks(time));
    match may_be_nested {
        true if table.has_nested(time, theirs.pids) => Fate::RunningElsewhere,
        false if theirs.system == ours.system => Fate::Unknown,
        // With another system's namespace, it is most likely from before this container was started again.
        _ => Fate::Ended,
    }
}

/// A start time as `ps -o lstart` gives it in UTC, which is how a ledger on macOS holds it.
pub fn start_as_ps_gives_it(seconds: u64) -> Option<String> {
    let time = jiff::Timestamp::from_second(seconds.try_into().ok()?).ok()?;
    Some(time.strftime("%a %b %e %H:%M:%S %Y").to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A system whose first process started at `first`, and that says `seen` of any other.
    struct Table {
        seen: Seen,
        first: &'static str,
        namespaces: Option<(u64, u64)>,
        has_nested: bool,
    }

    impl ProcessTable for Table {
        fn look_up(&self, pid: u32) -> Seen {
            if pid == 1 { started(self.first) } else { self.seen.clone() }
        }

        fn namespaces(&self) -> Option<Namespaces> {
            self.namespaces.map(|(pids, system)| Namespaces { pids, system })
        }

        fn has_nested(&self, _: &str, _: u64) -> bool {
            self.has_nested
        }
    }

    fn started(time: &str) -> Seen {
        Seen::Started(time.to_owned())
    }

    fn host(seen: Seen) -> Table {
        Table { seen, first: "1", namespaces: Some((10, 20)), has_nested: false }
    }

    #[test]
    fn only_an_answer_shows_that_a_process_has_ended() {
        for namespaces in [Some((10, 20)), None] {
            let table = |seen| Table { namespaces, ..host(seen) };
            let process = identify(7, &table(started("500"))).unwrap();
            let fates = [started("500"), started("900"), Seen::Absent, Seen::Hidden].map(|s| fate(&process, &table(s)));
            assert_eq!(fates, [Fate::Running, Fate::Ended, Fate::Ended, Fate::Unknown]);

            let unseen = identify(7, &table(Seen::Hidden)).unwrap();
            assert_eq!([started("500"), Seen::Absent].map(|s| fate(&unseen, &table(s))), [Fate::Unknown, Fate::Ended]);
        }
    }

    #[test]
    fn a_sandbox_cannot_tell_and_a_new_container_can() {
        let process = identify(7, &host(started("500"))).unwrap();
        let from = |namespaces| fate(&process, &Table { first: "800", namespaces, ..host(Seen::Absent) });
        assert_eq!([Some((11, 20)), None, Some((11, 21))].map(from), [Fate::Unknown, Fate::Unknown, Fate::Ended]);
    }

    #[test]
    fn a_process_in_a_sandbox_is_found_from_outside() {
        let process = identify(7, &Table { namespaces: Some((11, 20)), ..host(started("500")) }).unwrap();
        let fates = [true, false].map(|has_nested| fate(&process, &Table { has_nested, ..host(Seen::Absent) }));
        assert_eq!(fates, [Fate::RunningElsewhere, Fate::Ended]);
    }

    #[test]
    fn what_an_earlier_version_noted_still_matches() {
        assert_eq!(fate(&Process { pid: 7, started: "500".into() }, &host(started("500"))), Fate::Running);
        assert_eq!(start_as_ps_gives_it(1_798_778_494).unwrap(), "Fri Jan  1 04:41:34 2027");
    }
}
