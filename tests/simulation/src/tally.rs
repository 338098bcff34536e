//! The counts, and the faults that the oracle found.

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Display};

use crate::world::World;

/// The lines of a PR's history that go with a fault.
const HISTORY_LINES: usize = 70;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    Missed,
    False,
    FalseWake,
    FalseGreen,
    Stale,
    Repeated,
    Leak,
}

impl Fault {
    const ALL: [Self; 7] =
        [Self::Missed, Self::False, Self::FalseWake, Self::FalseGreen, Self::Stale, Self::Repeated, Self::Leak];
}

#[derive(Debug)]
pub(crate) struct Finding {
    pub(crate) fault: Fault,
    pub(crate) seed: u64,
    pub(crate) number: usize,
    what: String,
    history: String,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { fault, seed, number, what, history } = self;
        writeln!(
            f,
            "{fault:?} on #{number}: {what}\nReplay it with `cargo xtask simulate --seed {seed} --events 1`\n{history}"
        )
    }
}

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) counts: BTreeMap<&'static str, u64>,
    pub(crate) kinds: BTreeMap<String, u64>,
    pub(crate) findings: Vec<Finding>,
}

impl Tally {
    pub(crate) fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    pub(crate) fn count_kind(&mut self, matter: impl Debug) {
        let name = format!("{matter:?}").chars().take_while(char::is_ascii_alphabetic).collect();
        *self.kinds.entry(name).or_default() += 1;
    }

    pub(crate) fn blame(&mut self, world: &World, number: usize, fault: Fault, what: String) {
        let diary =
            world.diaries.get(number).map_or(&[][..], |diary| &diary[diary.len().saturating_sub(HISTORY_LINES)..]);
        let what = format!("at {}s, {what}", world.now / 1000);
        self.findings.push(Finding { fault, seed: world.seed, number, what, history: diary.join("\n") });
    }

    pub(crate) fn add(&mut self, other: Self) {
        other.counts.into_iter().for_each(|(what, count)| *self.counts.entry(what).or_default() += count);
        other.kinds.into_iter().for_each(|(what, count)| *self.kinds.entry(what).or_default() += count);
        self.findings.extend(other.findings);
    }

    pub(crate) fn faults(&self, fault: Fault) -> usize {
        self.findings.iter().filter(|finding| finding.fault == fault).count()
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Simulated:")?;
        self.counts.iter().try_for_each(|(what, count)| writeln!(f, "{count:>10}  {what}"))?;
        writeln!(f, "News, by kind:")?;
        self.kinds.iter().try_for_each(|(what, count)| writeln!(f, "{count:>10}  {what}"))?;
        writeln!(f, "Faults:")?;
        Fault::ALL.iter().try_for_each(|&fault| writeln!(f, "{:>10}  {fault:?}", self.faults(fault)))
    }
}
