//! Figures, their bars, and the tables that show them.

use std::fmt;
use std::time::Duration;

use super::measure::{Cost, milliseconds};

/// The most that a figure may grow at ten times the size, unless it is a hook's.
pub(super) const TENFOLD: f64 = 10.0;

#[derive(Clone, Copy)]
pub(super) enum Unit {
    Count,
    Times,
    Megabytes,
    Seconds,
    Milliseconds,
    PercentOfCore,
}

impl Unit {
    fn suffix(self) -> &'static str {
        match self {
            Self::Count => "",
            Self::Times => "×",
            Self::Megabytes => " MB",
            Self::Seconds => " s",
            Self::Milliseconds => " ms",
            Self::PercentOfCore => "% of a core",
        }
    }

    /// Formats `value` with as many decimal places as its unit deserves.
    fn show(self, value: f64) -> String {
        let places = match self {
            Self::Count => return grouped(value as u64),
            Self::Milliseconds if value >= 10.0 => 0,
            Self::Megabytes => 1,
            Self::Times | Self::Seconds | Self::Milliseconds => 2,
            Self::PercentOfCore => 3,
        };
        format!("{value:.places$}{}", self.suffix())
    }
}

/// Formats a count as `12,345`.
pub(super) fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

pub(super) struct Figure {
    name: String,
    value: f64,
    unit: Unit,
    /// The most that is acceptable. A figure that is only there to compare with has none.
    bar: Option<f64>,
    goal: Option<f64>,
    detail: Option<String>,
}

impl Figure {
    pub(super) fn bar(&mut self, bar: f64) -> &mut Self {
        self.bar = Some(bar);
        self
    }

    /// What is aimed at beyond the bar. Missing it fails nothing.
    pub(super) fn goal(&mut self, goal: f64) -> &mut Self {
        self.goal = Some(goal);
        self
    }

    pub(super) fn detail(&mut self, detail: impl Into<String>) -> &mut Self {
        self.detail = Some(detail.into());
        self
    }

    fn is_met(&self) -> Option<bool> {
        self.bar.map(|bar| self.value <= bar)
    }

    fn cells(&self) -> Vec<String> {
        let limit = |limit: f64| format!("{limit}{}", self.unit.suffix());
        let aside = |text: Option<String>| text.map(|text| format!(" ({text})")).unwrap_or_default();
        vec![
            self.name.clone(),
            self.unit.show(self.value) + &aside(self.detail.clone()),
            self.bar.map(limit).unwrap_or_default() + &aside(self.goal.map(|goal| format!("goal {}", limit(goal)))),
            self.is_met().map(verdict).unwrap_or_default(),
        ]
    }
}

/// One measure at the base size and at ten times that.
pub(super) struct Growth {
    name: String,
    values: [f64; 2],
    unit: Unit,
    /// The most that the second may be, as a multiple of the first.
    pub(super) bar: f64,
    pub(super) instructions: Option<[u64; 2]>,
}

impl Growth {
    fn ratio(&self) -> f64 {
        self.values[1] / self.values[0]
    }

    fn is_met(&self) -> bool {
        self.ratio() <= self.bar
    }

    fn cells(&self) -> Vec<String> {
        let instructions = self.instructions.map(|[base, large]| Unit::Times.show(large as f64 / base as f64));
        let [base, large] = self.values.map(|value| self.unit.show(value));
        let (ratio, bar) = (Unit::Times.show(self.ratio()), format!("{}×", self.bar));
        vec![self.name.clone(), base, large, ratio, instructions.unwrap_or_default(), bar, verdict(self.is_met())]
    }
}

/// The API cost of checking some PRs.
pub(super) struct Comparison {
    pub(super) prs: u32,
    pub(super) first_read: Cost,
    pub(super) quiet_refresh: Cost,
    pub(super) gh: Cost,
}

impl Comparison {
    fn cells(&self) -> Vec<String> {
        let show = |cost: Cost| format!("{} ({})", grouped(cost.requests), grouped(cost.points));
        vec![grouped(self.prs.into()), show(self.first_read), show(self.quiet_refresh), show(self.gh)]
    }
}

/// All the figures. The `Display` form is Markdown.
#[derive(Default)]
pub(super) struct Report {
    figures: Vec<Figure>,
    growths: Vec<Growth>,
    pub(super) comparisons: Vec<Comparison>,
    pub(super) gh_version: String,
}

impl Report {
    pub(super) fn figure(&mut self, name: impl Into<String>, value: f64, unit: Unit) -> &mut Figure {
        self.figures.push_mut(Figure { name: name.into(), value, unit, bar: None, goal: None, detail: None })
    }

    pub(super) fn growth(&mut self, name: impl Into<String>, values: [f64; 2], unit: Unit) -> &mut Growth {
        self.growths.push_mut(Growth { name: name.into(), values, unit, bar: TENFOLD, instructions: None })
    }

    pub(super) fn growth_in_time(&mut self, name: impl Into<String>, times: [Duration; 2]) -> &mut Growth {
        self.growth(name, times.map(milliseconds), Unit::Milliseconds)
    }

    pub(super) fn missed(&self) -> usize {
        let verdicts = self.figures.iter().filter_map(Figure::is_met).chain(self.growths.iter().map(Growth::is_met));
        verdicts.filter(|is_met| !is_met).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        table(f, "Bars", &["Measure", "Figure", "Bar", "Met"], self.figures.iter().map(Figure::cells))?;
        let gh = format!("`gh pr checks` on each (gh {})", self.gh_version);
        let columns = ["PRs", "Our first read", "Our quiet refresh", &gh];
        table(f, "Requests (and points) beside gh", &columns, self.comparisons.iter().map(Comparison::cells))?;
        let columns = ["Measure", "Base", "Ten times", "Ratio", "Ratio of instructions", "Bar", "Met"];
        table(f, "At ten times the size", &columns, self.growths.iter().map(Growth::cells))
    }
}

fn verdict(is_met: bool) -> String {
    if is_met { "yes" } else { "**no**" }.to_owned()
}

/// Writes one Markdown table, or nothing if there are no rows.
fn table(
    f: &mut fmt::Formatter<'_>,
    heading: &str,
    columns: &[&str],
    mut rows: impl ExactSizeIterator<Item = Vec<String>>,
) -> fmt::Result {
    if rows.len() > 0 {
        writeln!(f, "### {heading}\n\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()))?;
        rows.try_for_each(|cells| writeln!(f, "| {} |", cells.join(" | ")))?;
        writeln!(f)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_may_reach_its_bar_but_not_pass_it() {
        let mut report = Report::default();
        report.figure("Requests", 2.0, Unit::Count).bar(2.0);
        report.figure("Hook", 1.61, Unit::Times).bar(1.5).goal(1.1).detail("3 ms");
        report.figure("Instructions", 1_002_003.0, Unit::Count);
        let rows = "| Requests | 2 | 2 | yes |\n| Hook | 1.61× (3 ms) | 1.5× (goal 1.1×) | **no** |\n\
                    | Instructions | 1,002,003 |  |  |\n\n";
        assert!(report.to_string().ends_with(rows), "{report}");
        assert_eq!(report.missed(), 1);
    }

    #[test]
    fn growth_is_held_to_its_ratio() {
        let mut report = Report::default();
        report.growth("list", [2.0, 20.0], Unit::Milliseconds).instructions = Some([100, 900]);
        report.growth("Hook", [2.0, 2.4], Unit::Milliseconds).bar = 1.1;
        let rows = "| list | 2.00 ms | 20 ms | 10.00× | 9.00× | 10× | yes |\n\
                    | Hook | 2.00 ms | 2.40 ms | 1.20× |  | 1.1× | **no** |\n\n";
        assert!(report.to_string().ends_with(rows), "{report}");
        assert_eq!(report.missed(), 1);
    }
}
