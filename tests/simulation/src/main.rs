//! Plays random days of pull requests through the real tracker on a pretend clock, and judges them by what a user
//! wants. `docs/contributing/simulation.md` describes it, and `cargo xtask simulate` runs it.

mod judge;
mod play;
mod tally;
mod world;

use std::env;
use std::ops::Range;
use std::sync::Mutex;
use std::thread;

use crate::play::{Result, play};
use crate::tally::Tally;

/// Plays a world for each seed, on every core.
fn simulate(seeds: Range<u64>, minutes: u64) -> Result<Tally> {
    let (seeds, total) = (Mutex::new(seeds), Mutex::new(Tally::default()));
    let next = || seeds.lock().ok()?.next();
    let work = || -> Result<()> {
        while let Some(seed) = next() {
            let tally = play(seed, minutes).map_err(|error| format!("seed {seed}: {error}"))?;
            total.lock().map_err(|_| "a world panicked")?.add(tally);
        }
        Ok(())
    };
    // A world spends part of its time waiting, for the GitHub simulator and for waiters.
    let at_once = 3 * thread::available_parallelism()?.get();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..at_once).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| "a world panicked")?)
    })?;
    Ok(total.into_inner()?)
}

fn main() -> Result<()> {
    let numbers: Vec<u64> = env::args().skip(1).map(|word| word.parse()).collect::<std::result::Result<_, _>>()?;
    let [worlds, seed, minutes] = numbers[..] else {
        return Err("usage: pr-tracker-simulation WORLDS SEED MINUTES".into());
    };
    let tally = simulate(seed..seed.saturating_add(worlds), minutes)?;
    print!("{tally}");
    if tally.findings.is_empty() { Ok(()) } else { Err("the judge found faults".into()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tally::Fault;

    #[test]
    fn nothing_is_stuck_falsely_ready_or_woken_for_nothing() {
        let tally = simulate(1..3, 75).unwrap();
        // Nothing shows what a push was for, so the product cannot help what is forgotten.
        assert!(tally.findings.iter().all(|finding| finding.fault == Fault::Forgotten), "{tally}");
        for label in ["wakes for work", "notifications", "calls of ready", "pull requests merged"] {
            assert!(tally.counts.get(label).is_some_and(|&count| count > 0), "no {label} in\n{tally}");
        }
    }
}
