//! Figures, their bars, and the table that shows them.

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
    /// The decimal places worth showing, and the suffix.
    fn form(self) -> (usize, &'static str) {
        match self {
            Self::Count => (0, ""),
            Self::Times => (2, "×"),
            Self::Megabytes => (1, " MB"),
            Self::Seconds => (2, " s"),
            Self::Milliseconds => (0, " ms"),
            Self::PercentOfCore => (3, "% of a core"),
        }
    }
}

pub(super) struct Figure {
    name: String,
    value: f64,
    /// The most that is acceptable.
    bar: f64,
    unit: Unit,
    detail: Option<String>,
}

impl Figure {
    pub(super) fn new(name: impl Into<String>, value: f64, bar: f64, unit: Unit) -> Self {
        Self { name: name.into(), value, bar, unit, detail: None }
    }

    pub(super) fn detail(self, detail: String) -> Self {
        Self { detail: Some(detail), ..self }
    }

    pub(super) fn is_within_bar(&self) -> bool {
        self.value <= self.bar
    }

    fn row(&self) -> String {
        let Self { name, value, bar, .. } = self;
        let (places, suffix) = self.unit.form();
        let detail = self.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
        let verdict = if self.is_within_bar() { "yes" } else { "**no**" };
        format!("| {name} | {value:.places$}{suffix}{detail} | {bar}{suffix} | {verdict} |\n")
    }
}

pub(super) fn table(figures: &[Figure]) -> String {
    let rows: String = figures.iter().map(Figure::row).collect();
    format!("| Measure | Figure | Bar | Met |\n| --- | --- | --- | --- |\n{rows}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_may_reach_its_bar_but_not_pass_it() {
        let at = Figure::new("Requests", 2.0, 2.0, Unit::Count);
        let past = Figure::new("Hook", 1.61, 1.5, Unit::Times).detail("3 ms".to_owned());
        assert_eq!(at.row(), "| Requests | 2 | 2 | yes |\n");
        assert_eq!(past.row(), "| Hook | 1.61× (3 ms) | 1.5× | **no** |\n");
    }
}
