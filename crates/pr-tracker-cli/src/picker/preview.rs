//! All that the ledger has about the PR under the cursor, the most pressing first.

use std::env;

use pr_tracker_sdk::internal::{self, Merging};
use pr_tracker_sdk::{CheckDetail, FeedbackItem, Holder, LogEntry, Owner, PrDetail, PrOverview, Preview, Role};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::row::{concern_style, move_style, presence, state};
use super::text::{ago, cut, wrap};
use super::theme::Theme;
use crate::output::sentence;

/// How much of a comment is shown. The rest is on GitHub.
const MAX_COMMENT_LINES: usize = 12;

struct Page<'a> {
    theme: &'a Theme,
    width: usize,
    lines: Vec<Line<'static>>,
}

pub(super) fn lines(pr: &PrOverview, preview: &Preview, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let mut page = Page { theme, width, lines: Vec::new() };
    page.summary(pr, preview);
    pr.sessions.iter().for_each(|holder| page.session(holder));
    if let Some(detail) = &preview.detail {
        page.section("Checks", &detail.checks, Page::check);
        let mut feedback: Vec<&FeedbackItem> = detail.feedback.iter().flatten().collect();
        feedback.sort_by_key(|item| (!item.actionable, item.path.is_none()));
        page.section("Open threads and comments", feedback, Page::comment);
    }
    page.section("Events, newest first", preview.events.iter().rev(), |page, entry| page.event(entry, pr));
    let body = preview.body.as_deref().filter(|body| !body.trim().is_empty());
    page.section("Description", body, |page, body| page.quote(body, usize::MAX));
    page.lines
}

/// A session in one line, with the home folder as `~`.
pub(super) fn describe(holder: &Holder) -> String {
    let (session, mut place) = (&holder.session, holder.session.location());
    let home = env::home_dir().map(|home| home.to_string_lossy().into_owned()).filter(|home| home.len() > 1);
    let below_home = home.and_then(|home| place.strip_prefix(&home).map(str::to_owned));
    if let Some(rest) = below_home.filter(|rest| rest.is_empty() || rest.starts_with(['/', ','])) {
        place = format!("~{rest}");
    }
    let role = if holder.role == Role::Follows { "follows" } else { "worked on it" };
    format!(
        "{} ({}) {role}, {}, active {}, in {place}",
        session.name,
        session.full_name(),
        internal::presence(session.live, session.listening),
        ago(session.active_at)
    )
}

impl Page<'_> {
    /// Adds text after a symbol, and indents its further lines.
    fn add(&mut self, (symbol, symbol_style): (&str, Style), text: &str, style: Style) {
        for (index, line) in wrap(text, self.width.saturating_sub(2)).into_iter().enumerate() {
            let symbol = Span::styled(format!("{} ", if index == 0 { symbol } else { " " }), symbol_style);
            self.lines.push(vec![symbol, Span::styled(line, style)].into());
        }
    }

    fn aside(&mut self, text: &str) {
        self.add((" ", Style::new()), text, self.theme.faint);
    }

    /// Adds text from GitHub with a bar before every line, so that it cannot pass for ours.
    fn quote(&mut self, text: &str, max_lines: usize) {
        let mut lines = wrap(text, self.width.saturating_sub(4));
        if lines.len() > max_lines {
            lines.truncate(max_lines);
            lines.push("…".to_owned());
        }
        self.lines
            .extend(lines.into_iter().map(|line| vec![Span::styled("  │ ", self.theme.faint), line.into()].into()));
    }

    fn section<T>(&mut self, title: &'static str, items: impl IntoIterator<Item = T>, add: impl Fn(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index == 0 {
                self.lines.extend([Line::default(), Line::styled(title, self.theme.accent.bold())]);
            }
            add(self, item);
        }
    }

    fn summary(&mut self, pr: &PrOverview, preview: &Preview) {
        let theme = self.theme;
        let (icon, word, style) = state(pr, theme);
        self.add((icon, style), pr.title.as_deref().unwrap_or("Not read from GitHub yet"), Style::new().bold());
        let branches = pr.head_ref.as_ref().zip(pr.base_ref.as_ref()).map(|(head, base)| format!("{head} → {base}"));
        let review = pr.review_state.as_deref().filter(|&state| state != "none").map(|state| state.replace('_', " "));
        let merging = preview.detail.as_ref().and_then(merging);
        let facts = [Some(word.to_owned()), branches, review, merging.map(str::to_owned)];
        self.aside(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "));

        let (next_move, style) = (&pr.next_move, move_style(pr, theme));
        if next_move.owner != Owner::Nobody {
            let symbol = (if pr.needs_you { "!" } else { "→" }, style.bold());
            self.add(symbol, &format!("The next move is {}", sentence(next_move)), style);
        }
        self.quote(pr.last_message.as_deref().unwrap_or_default(), MAX_COMMENT_LINES);
        for concern in pr.attention.iter().filter(|concern| concern.text != next_move.detail) {
            self.add(("·", concern_style(concern.kind, theme)), &concern.text, Style::new());
        }
        let last_read = pr.last_refreshed_at.map_or("never read".to_owned(), |at| format!("last read {}", ago(at)));
        let unavailable = preview.detail.as_ref().map(|detail| detail.unavailable.join(", ")).unwrap_or_default();
        let marks = [
            pr.orphan.then(|| "orphan: its base is neither the default branch nor a tracked pull request".to_owned()),
            pr.stale.then(|| format!("stale: {last_read}; r refreshes, and `pr-tracker status` says why")),
            pr.paused.then(|| "paused: its news is held back from every agent".to_owned()),
            preview.problem.as_ref().map(|read_failure| format!("the last read failed: {read_failure}")),
            (!unavailable.is_empty()).then(|| format!("this login could not read: {unavailable}")),
        ];
        marks.into_iter().flatten().for_each(|mark| self.add(("!", theme.warn), &mark, Style::new()));
    }

    fn session(&mut self, holder: &Holder) {
        self.add(presence(&holder.session, self.theme), &describe(holder), Style::new());
    }

    fn check(&mut self, check: &CheckDetail) {
        let (theme, icons) = (self.theme, self.theme.icons);
        let symbol = match check.state.as_str() {
            "passed" => (icons.pass, theme.good),
            "skipped" => (icons.skip, theme.faint),
            "pending" | "missing" => (icons.pending, theme.warn),
            _ => (icons.fail, theme.bad),
        };
        let notes = [
            ["blocked", "cancelled", "missing"].contains(&check.state.as_str()).then(|| check.state.clone()),
            check.reason.clone(),
            check.required.then(|| "required".to_owned()),
            check.step.as_ref().map(|step| format!("at {step}")),
        ];
        let words: Vec<String> = [check.name.clone()].into_iter().chain(notes.into_iter().flatten()).collect();
        self.add(symbol, &words.join(" · "), Style::new());
        self.quote(&check.evidence.join("\n"), usize::MAX);
    }

    fn comment(&mut self, item: &FeedbackItem) {
        let line = item.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = item.path.as_ref().map(|path| format!(" on {path}{line}")).unwrap_or_default();
        let symbol = if item.actionable { ("›", self.theme.warn) } else { ("·", self.theme.faint) };
        self.add(symbol, &format!("{}{place}", item.author), Style::new());
        match &item.body {
            Some(body) => self.quote(body, MAX_COMMENT_LINES),
            None => self.aside(&format!("A stranger's text is not kept: {}", item.url)),
        }
    }

    fn event(&mut self, entry: &LogEntry, pr: &PrOverview) {
        let (fate, why) = entry.fate();
        let symbol = match fate {
            _ if entry.woke => (self.theme.icons.listening, self.theme.good),
            "queued" => (self.theme.icons.pending, self.theme.warn),
            _ => ("·", self.theme.faint),
        };
        self.add(symbol, &entry.detail, Style::new());
        let holder = pr.sessions.iter().find(|holder| holder.session.session_id.as_ref() == Some(&entry.session_id));
        let session = holder.map_or_else(|| cut(&entry.session_id, 9), |holder| holder.session.name.clone());
        self.aside(&format!("{}, session {session}: {fate}{why}", ago(entry.created_at)));
    }
}

fn merging(detail: &PrDetail) -> Option<&'static str> {
    Some(match Merging::of(detail) {
        Merging::Conflicts => "conflicts",
        Merging::Queued => "in the merge queue",
        Merging::Behind => "behind its base",
        Merging::Held => "merging is blocked",
        Merging::Clear => "no conflicts",
        Merging::Over | Merging::Unknown => return None,
    })
}
