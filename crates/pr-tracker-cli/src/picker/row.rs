//! One line of the list: the PR, what CI thinks, what people think, what is wrong, and whose it is.

use pr_tracker_sdk::{ConcernKind, PrOverview, Role, SessionInfo, State};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::list::{Item, List, Row};
use super::text::cut;
use super::theme::Theme;
use crate::output::count;

const GAP: usize = 2;
const MAX_REPO: usize = 24;
const MAX_PRINTED: usize = 100;

type Cell = Vec<Span<'static>>;

/// How much the status groups say.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Full,
    Compact,
    Symbols,
}

/// The widths that a view's rows share.
pub(super) struct Columns {
    detail: Detail,
    /// The width for the tree lines, state, name and title.
    lead: usize,
    groups: [usize; 4],
    /// The view has more than one repository.
    names_repo: bool,
}

impl Columns {
    /// The most detail that leaves the titles readable in `width`.
    pub(super) fn fitting(list: &List, theme: &Theme, width: usize) -> Self {
        let within = |detail| {
            let columns = Self::measure(list, theme, detail);
            let used: usize = columns.groups.iter().filter(|&&group| group > 0).map(|group| group + GAP).sum();
            Self { lead: width.saturating_sub(used), ..columns }
        };
        let mut roomy = [(Detail::Full, 48), (Detail::Compact, 26)].into_iter();
        let found = roomy.find_map(|(detail, lead)| Some(within(detail)).filter(|columns| columns.lead >= lead));
        found.unwrap_or_else(|| within(Detail::Symbols))
    }

    /// As wide as the rows need.
    pub(super) fn unbounded(list: &List, theme: &Theme) -> Self {
        let columns = Self { lead: MAX_PRINTED, ..Self::measure(list, theme, Detail::Full) };
        let widths = list.rows().iter().map(|row| width(&columns.lead(list, row, theme)));
        Self { lead: widths.max().unwrap_or(0), ..columns }
    }

    fn measure(list: &List, theme: &Theme, detail: Detail) -> Self {
        let (mut groups, mut first, mut names_repo) = ([0; 4], None, false);
        for (_, pr) in list.in_view() {
            names_repo |= *first.get_or_insert(pr.pr.repo()) != pr.pr.repo();
            for (widest, cell) in groups.iter_mut().zip(cells(pr, theme, detail)) {
                *widest = width(&cell).max(*widest);
            }
        }
        Self { detail, lead: 0, groups, names_repo }
    }

    pub(super) fn line(&self, list: &List, row: &Row, theme: &Theme) -> Line<'static> {
        let mut spans = self.lead(list, row, theme);
        let Item::Pr(index) = row.item else { return spans.into() };
        spans.push(" ".repeat(self.lead.saturating_sub(width(&spans))).into());
        let groups = cells(&list.overview.prs[index], theme, self.detail).into_iter().zip(self.groups);
        for (cell, room) in groups.filter(|&(_, room)| room > 0) {
            let padding = " ".repeat(room.saturating_sub(width(&cell)));
            spans.extend([" ".repeat(GAP).into()].into_iter().chain(cell).chain([padding.into()]));
        }
        spans.into()
    }

    fn lead(&self, list: &List, row: &Row, theme: &Theme) -> Cell {
        let pr = &list.overview.prs[row.members()[0]];
        if let Item::Stack { members, folded } = &row.item {
            let base = pr.base_ref.as_deref().map(|base| format!(" on {}", cut(base, MAX_REPO))).unwrap_or_default();
            let needy = members.iter().filter(|&&index| !list.overview.prs[index].attention.is_empty()).count();
            let mut spans = vec![
                Span::styled(format!("{} stack", if *folded { "▸" } else { "▾" }), theme.accent.bold()),
                Span::styled(format!(" of {} in {}{base}", members.len(), pr.repo), theme.faint),
            ];
            spans.extend((*folded && needy > 0).then(|| Span::styled(format!("  {}", needs(needy)), theme.warn)));
            return spans;
        }
        let (icon, _, style) = state(pr, theme);
        let repo = cut(pr.pr.repo().name(), if self.names_repo { (self.lead / 4).min(MAX_REPO) } else { 0 });
        let mut spans = vec![
            Span::styled(row.branches.clone(), theme.faint),
            Span::styled(format!("{icon} "), style),
            Span::styled(repo, theme.faint),
            Span::styled(format!("#{} ", pr.number), theme.accent),
        ];
        let title = cut(pr.title.as_deref().unwrap_or("not read yet"), self.lead.saturating_sub(width(&spans)));
        let is_current = pr.title.is_some() && pr.state == State::Open;
        spans.push(Span::styled(title, if is_current { Style::new() } else { theme.faint }));
        spans
    }
}

pub(super) fn needs(number: usize) -> String {
    format!("{number} need{} attention", if number == 1 { "s" } else { "" })
}

pub(super) fn pull_requests(number: usize) -> String {
    count(number, "pull request")
}

/// A PR's symbol, its state in a word, and their colour.
pub(super) fn state(pr: &PrOverview, theme: &Theme) -> (&'static str, &'static str, Style) {
    match pr.state {
        State::Open if pr.draft => (theme.icons.draft, "draft", theme.faint),
        State::Open => (theme.icons.open, "open", theme.good),
        State::Merged => (theme.icons.merged, "merged", theme.merged),
        State::Closed => (theme.icons.closed, "closed", theme.bad),
    }
}

pub(super) fn presence(session: &SessionInfo, theme: &Theme) -> (&'static str, Style) {
    match (session.listening, session.live) {
        (true, _) => (theme.icons.listening, theme.good),
        (_, true) => ("○", Style::new()),
        _ => ("·", theme.faint),
    }
}

pub(super) fn concern_style(kind: ConcernKind, theme: &Theme) -> Style {
    match kind {
        ConcernKind::Ready => theme.good,
        ConcernKind::Feedback | ConcernKind::Unheard | ConcernKind::Undelivered | ConcernKind::Blocked => theme.warn,
        _ => theme.bad,
    }
}

fn width(cell: &[Span<'_>]) -> usize {
    cell.iter().map(|span| span.content.width()).sum()
}

fn spaced(spans: impl IntoIterator<Item = Span<'static>>) -> Cell {
    spans.into_iter().flat_map(|span| [" ".into(), span]).skip(1).collect()
}

fn cells(pr: &PrOverview, theme: &Theme, detail: Detail) -> [Cell; 4] {
    [checks(pr, theme, detail), people(pr, theme, detail), problems(pr, theme, detail), owner(pr, theme, detail)]
}

fn checks(pr: &PrOverview, theme: &Theme, detail: Detail) -> Cell {
    let icons = theme.icons;
    let (icon, word, style) = match pr.checks_rollup.as_deref() {
        Some("SUCCESS") => (icons.pass, "pass", theme.good),
        Some("FAILURE") => (icons.fail, "fail", theme.bad),
        Some(_) => (icons.pending, "wait", theme.warn),
        None => ("-", "none", theme.faint),
    };
    let counts = [
        (pr.checks_pass, icons.pass, theme.good),
        (pr.checks_fail, icons.fail, theme.bad),
        (pr.checks_pending, icons.pending, theme.warn),
        (pr.checks_skip, icons.skip, theme.faint),
    ];
    let counts = counts.into_iter().filter(|&(count, ..)| count > 0 && detail != Detail::Symbols);
    let counts = counts.map(|(count, icon, style)| Span::styled(format!("{count}{icon}"), style));
    let verdict = Span::styled(if detail == Detail::Full { word } else { icon }, style.bold());
    spaced([verdict].into_iter().chain(counts))
}

fn people(pr: &PrOverview, theme: &Theme, detail: Detail) -> Cell {
    let (icon, word, style) = match pr.review_state.as_deref() {
        Some("approved") => (theme.icons.pass, "approved", theme.good),
        Some("changes_requested") => (theme.icons.changes, "changes", theme.bad),
        Some("review_required") => (theme.icons.review, "awaited", theme.warn),
        _ => ("-", "", theme.faint),
    };
    let verdict =
        Span::styled(if detail == Detail::Full { format!("{icon} {word:8}") } else { icon.to_owned() }, style);
    let total = pr.delivered_events + pr.pending_events;
    let style = if pr.pending_events > 0 { theme.warn } else { theme.faint };
    let delivered = (total > 0 && detail != Detail::Symbols).then(|| format!("{}/{total}", pr.delivered_events));
    spaced([verdict].into_iter().chain(delivered.map(|text| Span::styled(text, style))))
}

/// The most pressing reasons, then the marks. A `+` says that the preview has more.
fn problems(pr: &PrOverview, theme: &Theme, detail: Detail) -> Cell {
    // The row's delivered count already shows undelivered events, so name them only if they are the first reason.
    let reasons = pr.attention.iter().enumerate().filter(|(at, one)| *at == 0 || one.kind != ConcernKind::Undelivered);
    let reasons = reasons.map(|(_, concern)| (concern.kind.label(), concern_style(concern.kind, theme)));
    let marks =
        [(pr.orphan, "orphan", theme.warn), (pr.stale, "stale", theme.warn), (pr.paused, "paused", theme.accent)];
    let marks = marks.into_iter().filter(|&(applies, ..)| applies).map(|(_, word, style)| (word, style));
    if detail == Detail::Symbols {
        return reasons.chain(marks).take(1).map(|(_, style)| Span::styled("!", style)).collect();
    }
    let mut reasons: Vec<Span<'static>> = reasons.map(|(word, style)| Span::styled(word, style)).collect();
    let room = if detail == Detail::Full { 2 } else { 1 };
    if reasons.len() > room {
        reasons.truncate(room);
        reasons[room - 1].content.to_mut().push('+');
    }
    spaced(reasons.into_iter().chain(marks.map(|(word, style)| Span::styled(word, style))))
}

fn owner(pr: &PrOverview, theme: &Theme, detail: Detail) -> Cell {
    let Some(holder) = pr.sessions.first() else { return Vec::new() };
    let name = holder.session.agent.as_deref().or(holder.session.pane.as_deref()).unwrap_or_default();
    let (icon, style) =
        if holder.role == Role::Follows { presence(&holder.session, theme) } else { ("~", theme.faint) };
    vec![Span::styled(
        if detail == Detail::Symbols { icon.to_owned() } else { format!("{icon} {}", cut(name, 8)) },
        style,
    )]
}
