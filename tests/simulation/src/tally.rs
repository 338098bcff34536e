//! What a run counted and found.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use crate::world::{SECOND, Time};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    /// A need had no owner for longer than its limit.
    Stuck,
    FalseReady,
    /// Either of those, because a push was taken for an answer to something that its agent had left undone.
    Forgotten,
    /// A wake was for nothing that the PR needed.
    NoCause,
    /// One need woke its agent again and again.
    Nagging,
    /// The person was notified of a trouble that the PR did not have.
    FalseAlarm,
    Leak,
}

pub(crate) struct Finding {
    pub(crate) seed: u64,
    pub(crate) number: usize,
    pub(crate) minute: u64,
    pub(crate) fault: Fault,
    pub(crate) what: String,
    pub(crate) diary: Vec<String>,
}

/// The figures for one kind of need.
#[derive(Default)]
pub(crate) struct Kind {
    pub(crate) causes: u64,
    pub(crate) wakes: u64,
    /// Each time without an owner that ended with one.
    pub(crate) waits: Vec<Time>,
    pub(crate) late: u64,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) counts: BTreeMap<&'static str, u64>,
    pub(crate) kinds: BTreeMap<&'static str, Kind>,
    pub(crate) findings: Vec<Finding>,
}

impl Tally {
    pub(crate) fn count(&mut self, label: &'static str, more: u64) {
        *self.counts.entry(label).or_default() += more;
    }

    pub(crate) fn kind(&mut self, name: &'static str) -> &mut Kind {
        self.kinds.entry(name).or_default()
    }

    pub(crate) fn add(&mut self, other: Self) {
        other.counts.into_iter().for_each(|(label, count)| self.count(label, count));
        for (name, more) in other.kinds {
            let kind = self.kind(name);
            kind.causes += more.causes;
            kind.wakes += more.wakes;
            kind.late += more.late;
            kind.waits.extend(more.waits);
        }
        self.findings.extend(other.findings);
        self.findings.sort_by_key(|finding| finding.seed);
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const LINES: usize = 60;
        writeln!(
            f,
            "{:?} in seed {}, #{}: at minute {}, {}",
            self.fault, self.seed, self.number, self.minute, self.what
        )?;
        self.diary[self.diary.len().saturating_sub(LINES)..].iter().try_for_each(|line| writeln!(f, "  {line}"))
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        writeln!(
            f,
            "{:<28}{:>7}{:>7}{:>10}{:>7}{:>9}{:>6}",
            "need", "causes", "wakes", "median s", "95% s", "worst s", "late"
        )?;
        for (name, Kind { causes, wakes, waits, late }) in &self.kinds {
            let mut waits = waits.clone();
            waits.sort_unstable();
            let at =
                |percent: usize| waits.get(waits.len().saturating_sub(1) * percent / 100).map(|wait| wait / SECOND);
            let [median, most, worst] =
                [50, 95, 100].map(|percent| at(percent).map_or("-".to_owned(), |wait| wait.to_string()));
            writeln!(f, "{name:<28}{causes:>7}{wakes:>7}{median:>10}{most:>7}{worst:>9}{late:>6}")?;
        }
        writeln!(f)?;
        self.counts.iter().try_for_each(|(label, count)| writeln!(f, "{count:>8}  {label}"))?;
        for fault in [
            Fault::Stuck,
            Fault::FalseReady,
            Fault::Forgotten,
            Fault::NoCause,
            Fault::Nagging,
            Fault::FalseAlarm,
            Fault::Leak,
        ] {
            writeln!(
                f,
                "{:>8}  PRs with the fault {fault:?}",
                self.findings.iter().filter(|finding| finding.fault == fault).count()
            )?;
        }
        Ok(())
    }
}
