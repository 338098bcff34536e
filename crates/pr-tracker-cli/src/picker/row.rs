//! One line of the list: the PR, its next move, its session, what CI thinks and what people think.

use pr_tracker_sdk::{ConcernKind, Owner, PrOverview, Reason, Role, SessionInfo, State};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::list::{Item, List, Row};
use super::text::cut;
use super::theme::Theme;
use crate::fit::cut_middle;
use crate::output::{age, count};

const GAP: usize = 2;
const MAX_REPO: usize = 24;
const MAX_PRINTED: usize = 100;

type Cell = Vec<Span<'static>>;

/// How much the status groups say.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Full,
    /// No counts, and the move without its owner.
    Compact,
    Symbols,
}

/// The widths that a view's rows share.
pub(super) struct Columns {
    detail: Detail,
    /// The width for the tree lines, state, name and title.
    lead: usize,
    groups: [usize; 5],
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
        let mut roomy = [(Detail::Full, 44), (Detail::Compact, 22)].into_iter();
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
        let (mut groups, mut first, mut names_repo) = ([0; 5], None, false);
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
            let needy = members.iter().filter(|&&index| list.overview.prs[index].needs_you).count();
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
    format!("{number} need{} you", if number == 1 { "s" } else { "" })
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

fn cells(pr: &PrOverview, theme: &Theme, detail: Detail) -> [Cell; 5] {
    [next_move, session, checks, people, marks].map(|cell| cell(pr, theme, detail))
}

fn checks(pr: &PrOverview, theme: &Theme, detail: Detail) -> Cell {
    let icons = theme.icons;
    let (icon, style) = match pr.checks_rollup.as_deref() {
        Some("SUCCESS") => (icons.pass, theme.good),
        Some("FAILURE") => (icons.fail, theme.bad),
        Some(_) => (icons.pending, theme.warn),
        None => ("-", theme.faint),
    };
    let counts = [
        (pr.checks_pass, icons.pass, theme.good),
        (pr.checks_fail, icons.fail, theme.bad),
        (pr.checks_pending, icons.pending, theme.warn),
        (pr.checks_skip, icons.skip, theme.faint),
    ];
    let counts = counts.into_iter().filter(|&(count, ..)| count > 0 && detail == Detail::Full);
    let counts = spaced(counts.map(|(count, icon, style)| Span::styled(format!("{count}{icon}"), style)));
    if counts.is_empty() { vec![Span::styled(icon, style.bold())] } else { counts }
}

fn people(pr: &PrOverview, theme: &Theme, detail: Detail) -> Cell {
    let (icon, style) = match pr.review_state.as_deref() {
        Some("approved") => (theme.icons.pass, theme.good),
        Some("changes_requested") => (theme.icons.changes, theme.bad),
        Some("review_required") => (theme.icons.review, theme.warn),
        _ => ("-", theme.faint),
    };
    let verdict = Span::styled(icon, style);
    let total = pr.delivered_events + pr.pending_events;
    let style = if pr.pending_events > 0 { theme.warn } else { theme.faint };
    let delivered = (total > 0 && detail == Detail::Full).then(|| format!("{}/{total}", pr.delivered_events));
    spaced([verdict].into_iter().chain(delivered.map(|text| Span::styled(text, style))))
}

/// A `!` marks the moves that need the person.
fn next_move(pr: &PrOverview, theme: &Theme, detail: Detail) -> Cell {
    let (next_move, style) = (&pr.next_move, move_style(pr, theme));
    let mark = Span::styled(if pr.needs_you { "!" } else { " " }, style.bold());
    if detail == Detail::Symbols || next_move.owner == Owner::Nobody {
        return vec![mark];
    }
    let owner = (detail == Detail::Full).then(|| Span::styled(format!("{}:", next_move.owner.label()), style));
    let rest = [Span::styled(next_move.reason.label(), style), Span::styled(age(next_move.since), theme.faint)];
    spaced([mark].into_iter().chain(owner).chain(rest))
}

pub(super) fn move_style(pr: &PrOverview, theme: &Theme) -> Style {
    match (pr.next_move.owner, pr.next_move.reason) {
        (_, Reason::Ready) if pr.needs_you => theme.good,
        _ if pr.needs_you => theme.bad,
        (Owner::Agent, _) => theme.warn,
        (Owner::You | Owner::Nobody, _) => theme.faint,
        _ => Style::new(),
    }
}

fn session(pr: &PrOverview, theme: &Theme, detail: Detail) -> Cell {
    let Some(holder) = pr.sessions.first() else { return Vec::new() };
    let (icon, style) =
        if holder.role == Role::Follows { presence(&holder.session, theme) } else { ("~", theme.faint) };
    let text = match detail {
        Detail::Full => format!("{icon} {}", cut_middle(&holder.session.name, 20)),
        Detail::Compact => format!("{icon} {}", cut_middle(&holder.session.name, 12)),
        Detail::Symbols => icon.to_owned(),
    };
    vec![Span::styled(text, style)]
}

fn marks(pr: &PrOverview, theme: &Theme, detail: Detail) -> Cell {
    let marks = [(pr.orphan, "orphan"), (pr.stale, "stale")].into_iter();
    spaced(
        marks.filter(|&(applies, _)| applies && detail == Detail::Full).map(|(_, word)| Span::styled(word, theme.warn)),
    )
}
