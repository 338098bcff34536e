//! `pr-tracker board`, which is also `pr-tracker` alone.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use anstyle::Style;
use pr_tracker_sdk::{Board, BoardEntry, Owner, PrRef, Reason};
use unicode_width::UnicodeWidthStr;

use super::tracker;
use crate::failure::Failure;
use crate::fit::{cut, cut_middle, pad, wrap};
use crate::output::{BAD, BOLD, DIM, GOOD, WARN, age, paint, say, say_json, width};

const EMPTY: &str = "\
No pull requests are being watched.

  pr-tracker setup          Watch each pull request that your agents open
  pr-tracker adopt --mine   Watch the pull requests that you have open now
  pr-tracker --help         List the commands";
/// The PRs that are over, beyond which they are only counted.
const MAX_ENDED: usize = 10;
/// A title gets this many columns before a session's name gets any.
const MIN_TITLE: usize = 16;

/// Show whose move each pull request is, yours first (also `pr-tracker` alone)
#[derive(clap::Args, Default)]
#[command(after_help = "\
Examples:
  pr-tracker
  pr-tracker board --json | jq '.prs[] | select(.needs_you)'")]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let tracker = tracker()?;
    let board = tracker.board()?;
    // After a restart no hook may have run yet, and the board would only go on saying that nothing is read.
    let _ = tracker.start_watcher();
    if args.json { say_json(&board) } else { say(render(&board, width())) }?;
    Ok(ExitCode::SUCCESS)
}

fn render(board: &Board, width: usize) -> String {
    if board.prs.is_empty() && board.notices.is_empty() {
        return EMPTY.to_owned();
    }
    let ended = board.prs.iter().filter(|entry| entry.next_move.owner == Owner::Nobody).count();
    let unlisted = ended.saturating_sub(MAX_ENDED);
    let listed = &board.prs[..board.prs.len() - unlisted];
    let table = Table::of(listed, width);
    let (yours, others) = listed.split_at(listed.partition_point(|entry| entry.needs_you));

    let mut lines = Vec::new();
    if board.paused {
        lines.extend([paint(WARN, "All news is paused; `pr-tracker unpause` ends that."), String::new()]);
    }
    lines.push(match yours.len() + board.notices.len() {
        0 => paint(GOOD.bold(), "Nothing needs you."),
        count => paint(BOLD, format_args!("Needs you ({count})")),
    });
    lines.extend(table.rows(yours));
    for notice in &board.notices {
        let text = wrap(&notice.text, width.saturating_sub(4)).into_iter().enumerate();
        lines.extend(text.map(|(index, line)| format!("  {} {line}", paint(BAD, if index == 0 { "!" } else { " " }))));
    }
    for group in others.chunk_by(|one, next| one.next_move.owner == next.next_move.owner) {
        let owner = group[0].next_move.owner;
        let count = if owner == Owner::Nobody { ended } else { group.len() };
        lines.extend([String::new(), paint(BOLD, format_args!("{} ({count})", heading(owner)))]);
        lines.extend(table.rows(group));
    }
    lines.extend((unlisted > 0).then(|| paint(DIM, format_args!("  and {unlisted} more"))));
    let example = table.name(yours.first().or(listed.first()).map(|entry| &entry.pr));
    let hint = format!("`pr-tracker why {example}` explains a move; `pr-tracker --help` has the rest.");
    lines.push(String::new());
    lines.extend(wrap(&hint, width).iter().map(|line| paint(DIM, line)));
    lines.join("\n")
}

fn heading(owner: Owner) -> &'static str {
    match owner {
        Owner::You => "Yours, set aside",
        Owner::Agent => "With an agent",
        Owner::OtherPr => "Waiting for another PR",
        Owner::Ci => "Waiting for checks",
        Owner::Reviewer => "Waiting for a reviewer",
        Owner::Merge => "Waiting to merge",
        _ => "Merged or closed in the last day",
    }
}

/// The widths of the columns.
struct Table {
    /// The names that repositories of several owners have.
    shared_names: BTreeSet<String>,
    name: usize,
    title: usize,
    reason: usize,
    session: usize,
    whole: usize,
}

impl Table {
    fn of(entries: &[BoardEntry], whole: usize) -> Self {
        let (mut repos, mut shared_names) = (BTreeMap::new(), BTreeSet::new());
        for repo in entries.iter().map(|entry| entry.pr.repo()) {
            let name = repo.name().to_ascii_lowercase();
            shared_names.extend((*repos.entry(name.clone()).or_insert(repo) != repo).then_some(name));
        }
        let table = Self { shared_names, name: 0, title: 0, reason: 0, session: 0, whole };
        let widest = |of: &dyn Fn(&BoardEntry) -> usize| entries.iter().map(of).max().unwrap_or(0);
        let name = widest(&|entry| table.name(Some(&entry.pr)).len()).min(whole * 3 / 10);
        let reason = widest(&|entry| reason(entry).0.len());
        // The indent, three gaps and the age take the rest.
        let free = whole.saturating_sub(name + reason + 13);
        let session = widest(&|entry| entry.session_name.as_deref().map_or(0, str::width));
        let session = session.min(whole / 5).min(free.saturating_sub(MIN_TITLE));
        let title = widest(&|entry| entry.title.as_deref().map_or(MIN_TITLE, str::width)).min(free - session);
        Self { name, title, reason, session, ..table }
    }

    /// `REPO#7`, with the owner only where it is needed.
    fn name(&self, pr: Option<&PrRef>) -> String {
        match pr {
            Some(pr) if self.shared_names.contains(&pr.repo().name().to_ascii_lowercase()) => pr.to_string(),
            Some(pr) => format!("{}#{}", pr.repo().name(), pr.number()),
            None => "REF".to_owned(),
        }
    }

    fn rows(&self, entries: &[BoardEntry]) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            lines.push(self.row(entry));
            // One outage is explained once, under the last of its PRs.
            let is_repeated = entry.next_move.reason == Reason::Unreadable
                && entries.get(index + 1).is_some_and(|next| next.next_move.detail == entry.next_move.detail);
            if needs_detail(entry) && !is_repeated {
                lines.extend(self.note("", &entry.next_move.detail, Style::new()));
                lines.extend(entry.last_message.iter().flat_map(|message| self.note("> ", message, DIM)));
            }
        }
        lines
    }

    fn row(&self, entry: &BoardEntry) -> String {
        let (reason, style) = reason(entry);
        let name = pad(&cut_middle(&self.name(Some(&entry.pr)), self.name), self.name);
        let title = pad(&cut(entry.title.as_deref().unwrap_or("(not read yet)"), self.title), self.title);
        let mut row = format!(
            "  {}  {title}  {} {}",
            paint(if entry.needs_you { BOLD } else { Style::new() }, name),
            paint(style, pad(reason, self.reason)),
            paint(DIM, format_args!("{:>4}", age(entry.next_move.since))),
        );
        let session = entry.session_name.as_ref().filter(|_| self.session > 0);
        row.extend(session.map(|session| format!("  {}", cut_middle(session, self.session))));
        row
    }

    /// At most three lines under a row's title.
    fn note(&self, mark: &str, text: &str, style: Style) -> Vec<String> {
        const LINES: usize = 3;
        let indent = (self.name + 4).min(self.whole / 4);
        let width = self.whole.saturating_sub(indent + mark.len());
        let mut lines = wrap(&text.split_whitespace().collect::<Vec<_>>().join(" "), width);
        if lines.len() > LINES {
            let rest = lines.split_off(LINES - 1).join(" ");
            lines.push(cut(&rest, width));
        }
        lines.iter().map(|line| format!("{:indent$}{}", "", paint(style, format_args!("{mark}{line}")))).collect()
    }
}

/// Whether the reason alone leaves the reader asking what to do, or what it waits for.
fn needs_detail(entry: &BoardEntry) -> bool {
    let next_move = &entry.next_move;
    entry.needs_you && next_move.reason != Reason::Ready || next_move.owner == Owner::OtherPr
}

fn reason(entry: &BoardEntry) -> (&'static str, Style) {
    let reason = entry.next_move.reason;
    match entry.next_move.owner {
        Owner::Nobody => (entry.state.name(), DIM),
        Owner::You if entry.dismissed => ("dismissed", DIM),
        Owner::You if reason == Reason::Ready => (reason.label(), GOOD),
        Owner::You if entry.needs_you => (reason.label(), BAD),
        Owner::Agent => (reason.label(), WARN),
        _ => (reason.label(), Style::new()),
    }
}
