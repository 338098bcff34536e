//! Plays random pull request histories through the real tracker on a pretend clock, and counts the missed, false and
//! stale news. `docs/simulation.md` describes it, and `cargo xtask simulate` runs it.

mod github;
mod history;
mod oracle;
mod plant;
mod play;
mod server;
mod tally;
#[cfg(test)]
mod tests;
mod world;

use std::collections::BTreeSet;
use std::env;
use std::ops::Range;
use std::sync::Mutex;
use std::thread;

use crate::play::{Result, play};
use crate::tally::Tally;

/// Every world has this many events at least, so that its seed alone replays it.
const WORLD_EVENTS: u64 = 2500;

/// Plays a world for each seed, on every core.
fn simulate(seeds: Range<u64>) -> Result<Tally> {
    let (seeds, total) = (Mutex::new(seeds), Mutex::new(Tally::default()));
    let next = || seeds.lock().ok()?.next();
    let work = || -> Result<()> {
        while let Some(seed) = next() {
            let tally = play(seed, WORLD_EVENTS, None).map_err(|error| format!("seed {seed}: {error}"))?;
            total.lock().map_err(|_| "a world panicked")?.add(tally);
        }
        Ok(())
    };
    let cores = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| "a world panicked")?)
    })?;
    let mut total = total.into_inner()?;
    total.findings.sort_by_key(|finding| finding.seed);
    Ok(total)
}

/// Each PR's first fault, since the later ones may follow from it.
fn first_faults(tally: &Tally) -> String {
    let mut prs = BTreeSet::new();
    let firsts = tally.findings.iter().filter(|finding| prs.insert((finding.seed, finding.number)));
    firsts.take(100).map(|finding| format!("{finding}\n")).collect()
}

fn main() -> Result<()> {
    let numbers: Vec<u64> = env::args().skip(1).map(|word| word.parse()).collect::<std::result::Result<_, _>>()?;
    let [events, seed] = numbers[..] else { return Err("usage: pr-tracker-simulation EVENTS SEED".into()) };
    let tally = simulate(seed..seed.saturating_add(events.div_ceil(WORLD_EVENTS)))?;
    print!("{}{tally}", first_faults(&tally));
    if tally.findings.is_empty() { Ok(()) } else { Err("the oracle found faults".into()) }
}
