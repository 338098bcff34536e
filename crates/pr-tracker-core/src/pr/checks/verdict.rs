//! The table of verdicts: what a failure is, to one session. The first row that fits decides.

use serde::{Deserialize, Serialize};

use super::{BlockedBy, Check, Checks};
use crate::base::text::{Text, short_commit};
use crate::pr::sharing::Role;

/// The row of the table that decided a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It matches `checks.ignore`.
    Ignored,
    /// It waits for a person.
    Person,
    /// It only reports other jobs' results.
    Gate,
    /// The base has the same causes.
    Base,
    /// The base fails the same check, and there are no causes to compare.
    ProbablyBase,
    /// It was the base's, which is green again.
    BaseRecovered,
    /// The session has been told these causes for this commit.
    Repeat,
    /// It is optional, and its causes have woken the session on two commits in a row.
    Advisory,
    /// It is CI's own fault.
    CiFault,
    /// Its causes have passed on a re-run elsewhere.
    Flaky,
    /// At least two other open PRs have its causes.
    Shared,
    /// None of the above.
    Own,
}

/// What one session has heard of a failure's causes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Heard {
    /// They were all told for this commit, and the session awaits no new result for them.
    pub on_this_commit: bool,
    /// They were all told on each of the last two commits.
    pub on_last_two_commits: bool,
}

/// What `run`, one of the judged `checks`, is to a session. `None` if it has not failed and is not blocked.
pub fn verdict(run: &Check, checks: &Checks, heard: Heard) -> Option<Verdict> {
    let rows = [
        (run.is_ignored, Verdict::Ignored),
        (run.needs_person() && run.gate_of.is_empty(), Verdict::Person),
        (!run.gate_of.is_empty(), Verdict::Gate),
        (run.blocked_by == Some(BlockedBy::Base) && run.presumed_at.is_none(), Verdict::Base),
        (run.blocked_by == Some(BlockedBy::Base), Verdict::ProbablyBase),
        (run.blocked_by == Some(BlockedBy::BaseRecovered), Verdict::BaseRecovered),
        (heard.on_this_commit, Verdict::Repeat),
        (checks.is_optional(run) && heard.on_last_two_commits, Verdict::Advisory),
        (run.is_first_ci_fault(), Verdict::CiFault),
        (run.flake.is_some() && !run.failed_alike_before, Verdict::Flaky),
        (run.sharing.as_ref().is_some_and(|sharing| sharing.role != Role::Mention), Verdict::Shared),
    ];
    let decided = rows.into_iter().find_map(|(fits, verdict)| fits.then_some(verdict));
    (run.has_failed() || run.blocked_by.is_some()).then(|| decided.unwrap_or(Verdict::Own))
}

impl Verdict {
    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ignored => "ignored",
            Self::Person => "person",
            Self::Gate => "gate",
            Self::Base => "base",
            Self::ProbablyBase => "probably_base",
            Self::BaseRecovered => "base_recovered",
            Self::Repeat => "repeat",
            Self::Advisory => "advisory",
            Self::CiFault => "ci_fault",
            Self::Flaky => "flaky",
            Self::Shared => "shared",
            Self::Own => "own",
        }
    }

    /// The evidence on which this verdict was given to `run`, in our own words apart from checks' names.
    pub fn basis(self, run: &Check) -> String {
        let listed = |names: &[_]| Check::list(names.iter());
        match self {
            Self::Ignored => "it, or each job that it reports on, matches checks.ignore".to_owned(),
            Self::Person | Self::BaseRecovered => run.blocked_by.map_or("", BlockedBy::reason).to_owned(),
            Self::Gate => format!("it only reports the result of {}", listed(&run.gate_of)),
            Self::Base => format!("the base's newest finished run of {} has the same causes", listed(&run.base_checks)),
            Self::ProbablyBase => "the base fails this check too, and there are no causes to compare".to_owned(),
            Self::Repeat => "the same causes were already told for this commit".to_owned(),
            Self::Advisory => "it is optional, and the same causes were told on the last two commits".to_owned(),
            Self::CiFault => "CI itself failed, as when a runner is lost or a download times out".to_owned(),
            Self::Flaky => run.flake.as_ref().map_or_else(String::new, |flake| {
                let (commit, passed_at) = (short_commit(&flake.commit), flake.passed_at.iso());
                let day = passed_at.split('T').next().unwrap_or_default();
                format!("the same causes failed and then passed on {commit} of #{} on {day}", flake.number)
            }),
            Self::Shared => run.sharing.as_ref().map(|sharing| sharing.describe()).unwrap_or_default(),
            Self::Own => run.doubt().unwrap_or_else(|| {
                let has_no_cause = run.causes().is_empty();
                if has_no_cause { "its output gives no cause" } else { "nothing else accounts for its causes" }
                    .to_owned()
            }),
        }
    }
}

impl Check {
    /// What is worth knowing about a failure that no row excused.
    pub fn doubt(&self) -> Option<String> {
        if self.presumed_at.is_some() {
            Some("this is a guess: the base has failed the same check for 30 minutes, with no causes to compare".into())
        } else if !self.base_checks.is_empty() {
            Some(
                "the base had the same causes and no longer does, so bringing the branch up to date may clear it"
                    .into(),
            )
        } else if self.failed_alike_before && (self.is_ci_fault() || self.flake.is_some()) {
            Some("it failed in the same way when it was run again".into())
        } else {
            self.sharing.as_ref().map(|sharing| sharing.describe())
        }
    }

    /// Names for one line. Past a length, the rest are counted.
    pub fn list<'a>(names: impl ExactSizeIterator<Item = &'a Text>) -> String {
        const MAX_CHARS: usize = 1200;
        let (mut listed, count) = (String::new(), names.len());
        for (position, name) in names.enumerate() {
            if listed.len() > MAX_CHARS {
                return format!("{listed} and {} more", count - position);
            }
            listed.extend([if position == 0 { "" } else { "," }, name]);
        }
        listed
    }
}
