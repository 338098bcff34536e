//! Each count beside its limit, as a Markdown table.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, damage, url};

use super::SESSIONS;
use super::census::Census;
use super::tally::{Opened, Outage, Role, label};
use super::world::World;

/// The ledger keeps each event and its changes for a month, so the state folder's limit grows by this much for each.
const KILOBYTES_PER_EVENT: u64 = 8;

pub(super) struct Row {
    name: String,
    count: u64,
    limit: Option<u64>,
    /// The cases behind the count, if each is a fault.
    cases: Vec<String>,
}

impl Row {
    pub(super) fn count(name: impl Into<String>, count: usize) -> Self {
        Self { name: name.into(), count: count as u64, limit: None, cases: Vec::new() }
    }

    pub(super) fn at_most(name: impl Into<String>, count: u64, limit: u64) -> Self {
        Self { name: name.into(), count, limit: Some(limit), cases: Vec::new() }
    }

    /// A row that fails unless `cases` is empty.
    pub(super) fn none(name: impl Into<String>, cases: Vec<String>) -> Self {
        Self { name: name.into(), count: cases.len() as u64, limit: Some(0), cases }
    }

    pub(super) fn is_met(&self) -> bool {
        self.limit.is_none_or(|limit| self.count <= limit)
    }
}

pub(super) fn rows(world: &World, census: &Census, faulted_for: Duration) -> Result<Vec<Row>> {
    let (rig, tally) = (&world.rig, world.tally());
    let (events, repeats) = (tally.events().count(), tally.repeats());
    ensure!(events > 0, "no event was raised");
    let labels = |events: Vec<u32>| events.into_iter().map(label).collect();
    let put_off = |kind: &str| census.put_off.iter().filter(|line| line.starts_with(&format!("{{\"{kind}\""))).count();
    let megabytes = |role| census.kilobytes.get(&role).map_or(0, |kilobytes| kilobytes.div_ceil(1024));
    let sessions = u64::from(SESSIONS) + 1;
    Ok(vec![
        Row::count("Seconds of faults", faulted_for.as_secs() as usize),
        Row::count("PRs", tally.prs.len()),
        Row::count("Events", events),
        Row::count("Hooks and waiters run", tally.calls),
        Row::count("Wakes", tally.wakes),
        Row::count("Hooks killed", tally.kills_of(Role::Hook)),
        Row::count("Waiters killed", tally.kills_of(Role::Waiter)),
        Row::count("MCP servers killed", tally.kills_of(Role::Server)),
        Row::count("Watchers killed", tally.kills_of(Role::Watcher)),
        Row::count("Watchers killed with several requests in flight", tally.kills_amid_reads),
        Row::count("Followers of the stream killed", tally.kills_of(Role::Follower)),
        Row::count("Most requests in flight", rig.sim.count("maxConcurrent") as usize),
        Row::count("Network faults that met a request", tally.faults.values().sum()),
        Row::count("Times the disk filled", tally.outages_of(Outage::FullDisk)),
        Row::count("Times it filled with several requests in flight", tally.fills_amid_reads),
        Row::count("Times the ledger was locked", tally.outages_of(Outage::LockedLedger)),
        Row::none("Kinds of fault never played", tally.unplayed()),
        Row::count("Recordings that waited in the backlog", put_off("recording")),
        Row::count("Acknowledgements that waited in the backlog", put_off("acknowledgement")),
        Row::count("PRs pushed to because their recording hook was killed", tally.pushed_again),
        Row::none("PRs lost", lost_prs(rig, &tally.prs)),
        Row::none("Events lost", labels(tally.unheard())),
        Row::count(
            "Events acknowledged by a hook or waiter that was killed before it exited",
            tally.untaken().len() - tally.unheard().len(),
        ),
        Row::none("Events that woke nobody", labels(tally.unwoken())),
        Row::none("Events for another session", labels(tally.strays())),
        Row::count("Failures told again because their log came late", tally.late_logs()),
        Row::count("Repeats after a kill", repeats.after_kill),
        Row::none("Repeats after a full disk or a lock", repeats.after_outage),
        Row::none("Other repeats", repeats.unexplained),
        Row::count("Requests past the secondary limits within a minute of a watcher's kill", census.excused as usize),
        Row::at_most("Other requests past the secondary limits", census.excess - census.excused, 0),
        Row::none("Hooks or servers that failed", tally.misbehaviour.clone()),
        Row::none("Faults in the ledger's integrity", damage(&rig.state().join("prs.db"))),
        Row::at_most("Peak private memory of the watcher, MiB", megabytes(Role::Watcher), 48),
        Row::at_most("Peak private memory of the MCP server, MiB", megabytes(Role::Server), 24),
        Row::at_most("Peak private memory of a waiter, MiB", megabytes(Role::Waiter), 8),
        Row::at_most("Peak private memory of the stream's follower, MiB", megabytes(Role::Follower), 24),
        Row::at_most("Most open files in a process", census.descriptors, 64),
        Row::at_most("Most threads in a process", census.threads, 32),
        Row::at_most("Most processes at once", census.processes, sessions * 4),
        Row::at_most("Most files in the state folder", census.state_files, sessions * 4 + 12),
        Row::at_most(
            "Peak size of the state folder, KiB",
            census.state_kilobytes,
            2048 + KILOBYTES_PER_EVENT * events as u64,
        ),
    ])
}

/// The PRs that their sessions do not track.
pub(super) fn lost_prs(rig: &Rig, prs: &[Opened]) -> Vec<String> {
    let sessions: BTreeSet<&str> = prs.iter().map(|pr| pr.session.as_str()).collect();
    let tracked = sessions.into_iter().flat_map(|id| rig.session(id).tracked().into_iter().map(move |url| (id, url)));
    let tracked: BTreeSet<_> = tracked.collect();
    let opened = prs.iter().map(|pr| (pr.session.as_str(), url(pr.id())));
    opened.filter(|pr| !tracked.contains(pr)).map(|(session, url)| format!("{url} of {session}")).collect()
}

/// Prints the table, and fails if a count is past its limit.
pub(super) fn print(rows: &[Row]) -> Result<()> {
    println!("\n| Count | Figure | Limit |\n| --- | --- | --- |");
    for row in rows {
        let limit = row.limit.map(|limit| limit.to_string()).unwrap_or_default();
        println!("| {} | {} | {limit}{} |", row.name, row.count, if row.is_met() { "" } else { " **missed**" });
    }
    for row in rows {
        row.cases.iter().take(10).for_each(|case| eprintln!("{}: {case}", row.name));
    }
    let missed = rows.iter().filter(|row| !row.is_met()).count();
    ensure!(missed == 0, "{missed} counts are past their limit");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_count_past_its_limit_fails_the_run() {
        let fine = || [Row::count("Kills", 9), Row::at_most("Files", 5, 5), Row::none("Lost", Vec::new())];
        assert!(print(&fine()).is_ok());
        for bad in [Row::at_most("Files", 6, 5), Row::none("Lost", vec![label(1)])] {
            assert!(print(&fine().into_iter().chain([bad]).collect::<Vec<_>>()).is_err());
        }
    }
}
