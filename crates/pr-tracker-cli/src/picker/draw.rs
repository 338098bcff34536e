//! The screen: a heading, the list, the preview and a footer.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Padding, Paragraph};

use super::app::{App, Overlay, PreviewSize, name};
use super::keys::KEYS;
use super::list::{Filter, List};
use super::preview;
use super::row::{Columns, needs, pull_requests};
use super::text::{ago, cut, wrap};
use super::theme::Theme;

pub(super) const GETTING_STARTED: [&str; 5] = [
    "No pull requests are tracked yet. Those that your agents open will appear here.",
    "",
    "  pr-tracker setup          Wire pr-tracker into your agents",
    "  pr-tracker adopt --mine   Watch the pull requests that you have open now",
    "  pr-tracker doctor         Find out why one was missed",
];

/// From this width on, the preview is beside the list.
const SIDE_BY_SIDE: u16 = 170;
/// Below this height there is no room for both the list and the preview.
const MIN_SHARED_HEIGHT: u16 = 12;
/// The columns left of each row, for the cursor and the mark.
const GUTTER: u16 = 3;

pub(super) fn draw(frame: &mut Frame<'_>, app: &mut App) {
    let (theme, width) = (&app.theme, usize::from(frame.area().width));
    let mut heading = heading(&app.list, theme);
    let refreshed = app.list.overview.last_tick_at.map(|at| format!("refreshed {}", ago(at)));
    let corner = if app.is_refreshing { "refreshing…".to_owned() } else { refreshed.unwrap_or_default() };
    if let Some(room) = width.checked_sub(heading.width() + corner.len() + 2) {
        heading.push_span(Span::styled(format!("{} {corner}", " ".repeat(room)), theme.faint));
    }
    let error = app.read_error.iter().flat_map(|error| wrapped(error, theme.bad, width));
    let top: Vec<Line<'_>> = [heading].into_iter().chain(notices(&app.list, theme)).chain(error).take(4).collect();
    let bottom = footer(app, width);
    let heights = [Length(top.len() as u16), Fill(1), Length(bottom.len().min(4) as u16)];
    let [top_area, body, bottom_area] = Layout::vertical(heights).areas(frame.area());
    if app.list.search.is_some() && app.status.is_none() && !bottom_area.is_empty() {
        let typed = bottom.first().and_then(|line| line.spans.first()).map_or(0, Span::width);
        frame.set_cursor_position(((typed as u16).min(bottom_area.width - 1), bottom_area.y));
    }
    frame.render_widget(Paragraph::new(top), top_area);
    frame.render_widget(Paragraph::new(bottom), bottom_area);

    let inset = Block::new().padding(Padding::new(1, 0, u16::from(body.height > 2), 0));
    let page = match &mut app.overlay {
        Some(Overlay::Help { scroll }) => {
            let lines = help(theme);
            *scroll = (*scroll).min((lines.len() as u16).saturating_sub(inset.inner(body).height));
            Paragraph::new(lines).scroll((*scroll, 0))
        }
        Some(Overlay::Sessions(holders)) => {
            let choices =
                holders.iter().zip(1..=9).map(|(holder, key)| format!("{key}  {}", preview::describe(holder)));
            Paragraph::new(
                choices.flat_map(|choice| wrapped(&choice, Style::new(), width.saturating_sub(1))).collect::<Vec<_>>(),
            )
        }
        _ if app.list.rows().is_empty() => Paragraph::new(nothing_listed(&app.list)),
        _ => return draw_body(frame, app, body),
    };
    frame.render_widget(page.block(inset), body);
}

fn draw_body(frame: &mut Frame<'_>, app: &mut App, body: Rect) {
    let is_wide = body.width >= SIDE_BY_SIDE;
    let [list, preview] = match app.preview_size {
        PreviewSize::Whole => Layout::vertical([Length(1), Fill(1)]).areas(body),
        PreviewSize::Shared if is_wide => Layout::horizontal([Fill(1), Percentage(38)]).areas(body),
        PreviewSize::Shared if body.height >= MIN_SHARED_HEIGHT => {
            // Size the list by the PRs in view and not by its rows, so that folding and searching move nothing.
            let most = (app.list.in_view().count() * 3 / 2).min(usize::from(body.height) * 11 / 20);
            Layout::vertical([Length(most as u16), Fill(1)]).areas(body)
        }
        _ => [body, Rect::default()],
    };
    (app.geometry.list, app.geometry.preview) = (list, preview);
    draw_list(frame, app, list);
    if !preview.is_empty() {
        draw_preview(frame, app, preview);
    }
}

fn draw_list(frame: &mut Frame<'_>, app: &mut App, area: Rect) {
    let (list, theme, geometry) = (&app.list, &app.theme, &mut app.geometry);
    let (cursor, height) = (list.cursor(), usize::from(area.height).max(1));
    let last_start = list.rows().len().saturating_sub(height);
    geometry.first_row = geometry.first_row.clamp((cursor + 1).saturating_sub(height), cursor).min(last_start);
    geometry.columns.take_if(|(width, _)| *width != area.width);
    let room = usize::from(area.width.saturating_sub(GUTTER + 1));
    let (_, columns) = geometry.columns.get_or_insert_with(|| (area.width, Columns::fitting(list, theme, room)));
    for ((position, row), line_area) in list.rows().iter().enumerate().skip(geometry.first_row).zip(area.rows()) {
        let pointer = if position == cursor { "▌" } else { " " };
        let gutter =
            Span::styled(format!("{pointer}{} ", if list.is_marked(row) { "*" } else { " " }), theme.accent.bold());
        let mut line = columns.line(list, row, theme);
        line.spans.insert(0, gutter);
        frame.render_widget(if position == cursor { line.style(theme.selected) } else { line }, line_area);
    }
}

fn draw_preview(frame: &mut Frame<'_>, app: &mut App, area: Rect) {
    app.load_preview();
    let (Some(pr), Some((_, preview))) = (app.list.current_pr(), &app.preview) else { return };
    let borders = if area.x > 0 { Borders::TOP | Borders::LEFT } else { Borders::TOP };
    let block = Block::new().borders(borders).border_style(app.theme.faint).padding(Padding::horizontal(1));
    let block = block.title(format!("─ {} ", pr.pr.url()));
    let (width, height) = (usize::from(block.inner(area).width), usize::from(block.inner(area).height));
    let lines = match preview {
        Ok(preview) => preview::lines(pr, preview, &app.theme, width),
        Err(error) => wrapped(error, app.theme.bad, width),
    };
    let scroll = &mut app.geometry.preview_scroll;
    *scroll = (*scroll).min(lines.len().saturating_sub(height));
    let below = lines.len().saturating_sub(*scroll + height);
    let more = Line::from(if below > 0 && width >= 70 { format!(" {below} more: J K v ─") } else { String::new() });
    let shown: Vec<Line<'_>> = lines.into_iter().skip(*scroll).take(height).collect();
    frame.render_widget(Paragraph::new(shown).block(block.title(more.right_aligned())), area);
}

pub(super) fn heading(list: &List, theme: &Theme) -> Line<'static> {
    let name = |id: &str| {
        let session = list.overview.sessions.iter().find(|session| session.session_id.as_deref() == Some(id));
        format!("session {}", session.map_or_else(|| cut(id, 9), |session| cut(&session.name, 24)))
    };
    let scope = list.scope().map_or("all sessions".to_owned(), name);
    let needy = match list.scope() {
        Some(_) => list.in_scope().filter(|(_, pr)| pr.needs_you).count(),
        None => list.overview.attention.len(),
    };
    let parts = [
        Some(Span::styled(scope, Style::new().bold())),
        Some(format!("{}: {}", list.filter.label(), list.in_view().count()).into()),
        (needy > 0 && list.filter != Filter::Attention).then(|| Span::styled(needs(needy), theme.warn)),
        (!list.marks.is_empty()).then(|| Span::styled(format!("{} marked", list.marks.len()), theme.accent)),
    ];
    let parts = parts.into_iter().flatten().flat_map(|part| [Span::styled(" · ", theme.faint), part]);
    [Span::styled("prs", theme.accent.bold())].into_iter().chain(parts).collect()
}

pub(super) fn notices(list: &List, theme: &Theme) -> Vec<Line<'static>> {
    let paused = list.overview.paused.then_some("All news is paused; `pr-tracker unpause` lets it through");
    let texts = list.overview.notices.iter().map(|notice| notice.text.as_str()).chain(paused);
    texts.map(|text| Span::styled(format!("! {}", cut(text, usize::MAX)), theme.warn).into()).collect()
}

fn wrapped(text: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    wrap(text, width).into_iter().map(|line| Line::styled(line, style)).collect()
}

fn footer(app: &App, width: usize) -> Vec<Line<'static>> {
    let (list, theme) = (&app.list, &app.theme);
    let ask = |question: &str| wrapped(question, theme.warn.bold(), width);
    match (&app.overlay, &app.status, &list.search) {
        (Some(Overlay::Help { .. }), ..) => wrapped("Any key goes back", theme.faint, width),
        (Some(Overlay::Sessions(_)), ..) => ask("Which session? Press its number, or esc"),
        (Some(Overlay::Untrack(prs)), ..) => {
            let whose = if list.scope().is_some() { "this session" } else { "every session" };
            ask(&format!("Untrack {} for {whose}? y/n", name(prs)))
        }
        (Some(Overlay::Open(urls)), ..) => ask(&format!("Open {}? y/n", pull_requests(urls.len()))),
        (_, Some(Ok(news)), _) => wrapped(news, theme.good, width),
        (_, Some(Err(problem)), _) => wrapped(problem, theme.bad, width),
        (_, _, Some(search)) => {
            let found = if search.is_empty() { String::new() } else { format!("{} found · ", list.rows().len()) };
            let hint = Span::styled(format!("   {found}tab marks · esc leaves"), theme.faint);
            vec![vec![format!("/{}", cut(search, width.saturating_sub(2))).into(), hint].into()]
        }
        _ => {
            let hints = [("?", "keys"), ("enter", "open"), ("w", "session"), ("/", "search"), ("a", "filter")];
            let hints = hints.into_iter().chain([("s", "scope"), ("y", "copy"), ("q", "quit")]);
            let spans = hints.flat_map(|(key, does)| {
                [Span::styled(key, theme.accent.bold()), Span::styled(format!(" {does}  "), theme.faint)]
            });
            vec![spans.collect()]
        }
    }
}

fn nothing_listed(list: &List) -> Vec<Line<'static>> {
    let line = match list.filter {
        _ if list.overview.prs.is_empty() => return GETTING_STARTED.map(Line::from).into(),
        _ if list.search.as_ref().is_some_and(|search| !search.is_empty()) => "Nothing here matches.",
        _ if list.in_scope().next().is_none() => "This session has no pull requests. s shows every session's.",
        Filter::Attention => "Nothing needs you.",
        _ => "Nothing in this state. a goes to the next filter.",
    };
    vec![line.into()]
}

fn help(theme: &Theme) -> Vec<Line<'static>> {
    let keys = KEYS
        .iter()
        .map(|(keys, does, _)| vec![Span::styled(format!("{keys:14}"), theme.accent.bold()), (*does).into()].into());
    let icons = theme.icons;
    let legend = [
        format!(
            "{} open  {} draft  {} merged  {} closed   2/3 events delivered",
            icons.open, icons.draft, icons.merged, icons.closed
        ),
        format!(
            "{} passed  {} failed  {} pending  {} skipped   {} changes  {} review awaited",
            icons.pass, icons.fail, icons.pending, icons.skip, icons.changes, icons.review
        ),
        format!("{} listening  ○ not listening  · ended  ~ only worked on it   ! needs you", icons.listening),
    ];
    keys.chain(legend.map(|line| Line::styled(line, theme.faint))).collect()
}
