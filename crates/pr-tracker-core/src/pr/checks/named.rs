//! Finding the check that someone names.

use super::{Check, Checks};

impl Checks {
    /// The check with this name, this bare name or, failing those, this in its name. A failure goes before a pass.
    /// If there is not just one, it gives the checks to choose from, failures first.
    pub fn named(&self, typed: &str) -> Result<&Check, Vec<&Check>> {
        let typed = typed.trim().to_lowercase();
        let has_failed = |run: &Check| run.outcome.ended_badly();
        let mut runs: Vec<&Check> = self.runs.iter().collect();
        runs.sort_by_key(|run| (!has_failed(run), std::cmp::Reverse(run.run)));
        let tests: [&dyn Fn(&Check) -> bool; 3] =
            [&|run| run.name.to_lowercase() == typed, &|run| run.job.to_lowercase() == typed, &|run| {
                run.name.to_lowercase().contains(&typed)
            }];
        for fits in tests {
            let found: Vec<&Check> = runs.iter().copied().filter(|run| fits(run)).collect();
            let Some(&first) = found.first() else { continue };
            let is_rival = |run: &&Check| run.name != first.name && has_failed(run) == has_failed(first);
            return if found.iter().any(is_rival) { Err(found) } else { Ok(first) };
        }
        Err(runs)
    }
}
