//! Reduces a call's output to the lines that say something about what ran.

pub(super) mod align;
pub(super) mod cost;
pub(super) mod kind;
pub(super) mod line;
pub(super) mod links;
pub(super) mod model;
pub(super) mod template;

use std::collections::{BTreeMap, BTreeSet};

use self::line::{Line, Mention, Shape};
use self::model::{MAX_SEARCHED_BYTES, OutputModel};
use super::tools::errors::{ErrorLine, error_line};
use super::tools::jj;
use crate::reference::PrRef;

/// Beyond this many lines from either end, only those that link to a PR are read.
const EDGE_LINES: usize = 1_000;
/// Bounds the lines kept times the calls, which is the size of the search in `align`.
const MAX_CELLS: usize = 100_000;
const MAX_LINES: usize = 2_000;
/// A line no longer than this is read however many calls there are.
const SHORT_LINE_BYTES: usize = 512;

pub(crate) struct Output {
    pub(crate) lines: Vec<Line>,
    /// Lines may be missing: the agent cut the output, or returned before the command ended.
    pub(crate) is_partial: bool,
    /// The exit code in the header that some agents put before the output.
    pub(crate) exit_code: Option<i32>,
}

impl Output {
    /// Parses `output`. `command` is searched for PR URLs, to mark those that the output only repeats.
    pub(crate) fn read(output: &str, command: &[String], models: &[OutputModel<'_>]) -> Self {
        let cited: BTreeSet<_> = command.iter().flat_map(|text| links::prs(text)).map(|(pr, _)| key(&pr)).collect();
        let mut this = Self { lines: Vec::new(), is_partial: output.trim().is_empty(), exit_code: None };
        let (mut in_push, mut expects_existing) = (false, false);
        let mut lines: Vec<&str> = raw_lines(output).into_iter().flat_map(split_replies).collect();
        let searchable = MAX_SEARCHED_BYTES / models.iter().map(OutputModel::searches).sum::<usize>().max(1);
        if lines.iter().map(|line| line.len()).sum::<usize>() > searchable {
            let longest = (searchable / lines.len()).max(SHORT_LINE_BYTES);
            lines.retain(|line| line.len() <= longest);
            this.is_partial = true;
        }
        for (index, raw) in lines.into_iter().enumerate() {
            let (text, targets) = links::without_escapes(raw);
            let spelled_out = with_links_spelled_out(raw, trimmed(&text), &targets, models);
            let text = spelled_out.as_deref().unwrap_or(trimmed(&text));
            this.read_host_note(index, text);
            in_push = is_push_target(text) || (in_push && !text.starts_with("From "));
            let is_push = text.starts_with("remote:")
                || text == "Everything up-to-date"
                || is_push_target(text)
                || jj::is_in_report(text)
                || (in_push && is_ref_update(text));
            // Skip blank lines and the trace of `set -x`, which repeats arguments and is no command's output.
            if text.is_empty() || (!is_push && text.trim_start_matches('+').starts_with(' ')) {
                continue;
            }
            let mut line = Line::read(text, is_push, &cited, models);
            line.hyperlinks = targets.into_iter().filter_map(links::pr_at).collect();
            if line.shape == Shape::Number && this.lines.last().is_some_and(|last| last.shape == Shape::Number) {
                line.shape = Shape::Other;
            }
            let says_exists = text.contains("pull request for branch") && text.contains("already exists:");
            if (says_exists || expects_existing) && !line.mentions.is_empty() {
                line.shape = Shape::Existing;
            }
            let has_links = !line.mentions.is_empty() || !line.hyperlinks.is_empty();
            if has_links
                || line.shape != Shape::Other
                || line.is_echoed
                || models.iter().any(|model| model.has_format(text))
            {
                this.lines.push(line);
                expects_existing = false;
            }
            expects_existing |= says_exists && !has_links;
        }
        let room = (MAX_CELLS / models.len().max(1)).min(MAX_LINES);
        if this.lines.len() > room {
            this.lines.drain(room / 2..this.lines.len() - room / 2);
            this.is_partial = true;
        }
        this.rank_bare_urls();
        this
    }

    fn read_host_note(&mut self, index: usize, text: &str) {
        const EXIT_HEADERS: [&str; 4] = ["Exit code: ", "Exit code ", "Exit Code: ", "Process exited with code "];
        const CUTS: [&str; 5] =
            ["truncated", "omitted", "running in background", "running with session ID", "Output too large"];
        if index < 4 && self.exit_code.is_none() {
            self.exit_code = EXIT_HEADERS.iter().find_map(|header| text.strip_prefix(header)?.parse().ok());
        }
        self.is_partial |= text.len() < 300 && CUTS.iter().any(|cut| text.contains(cut));
    }

    fn rank_bare_urls(&mut self) {
        let mut highest = BTreeMap::new();
        let lists = |line: &&mut Line| matches!(line.shape, Shape::Bare | Shape::Row);
        let mut listed: Vec<_> = self.lines.iter_mut().filter(lists).flat_map(|line| &mut line.mentions).collect();
        for mention in &mut listed {
            let (repo, number) = key(&mention.pr);
            let seen = highest.entry(repo).or_insert(0);
            mention.is_old = *seen >= number;
            *seen = number.max(*seen);
        }
        for mention in listed {
            let (repo, number) = key(&mention.pr);
            mention.is_outranked = highest[&repo] > number;
        }
    }
}

impl Line {
    fn read(text: &str, is_push: bool, cited: &BTreeSet<(String, u32)>, models: &[OutputModel<'_>]) -> Self {
        let is_prose = ["\"body\":", "\"title\":", "title:\t"].iter().any(|label| text.starts_with(label));
        let mut prs = if is_prose { Vec::new() } else { links::prs(text) };
        let lead = prs.last().filter(|(_, span)| span.end == text.len()).map(|(_, span)| &text[..span.start]);
        let shape = if is_push {
            Shape::Push
        } else if text.bytes().all(|byte| byte.is_ascii_digit()) {
            Shape::Number
        } else if links::comment(text).is_some() {
            Shape::CommentLink
        } else if prs.iter().any(|(_, span)| links::is_json_value(text, span)) {
            prs.retain(|(_, span)| links::is_json_value(text, span));
            Shape::Json
        } else if lead
            .is_some_and(|lead| lead.is_empty() || models.iter().any(|model| model.leaves_line_open_with(lead)))
        {
            prs.drain(..prs.len() - 1);
            Shape::Bare
        } else if lead.is_some_and(|lead| ["url:", "View this pull request on GitHub:"].contains(&lead.trim_end())) {
            Shape::Row
        } else if text.contains("open in a browser") && text.contains("/compare/") {
            Shape::ErrorLine(ErrorLine::NotCreated)
        } else {
            error_line(text).filter(|_| !is_prose).map_or(Shape::Other, Shape::ErrorLine)
        };
        let mention =
            |(pr, span)| Mention { is_cited: cited.contains(&key(&pr)), pr, span, is_old: false, is_outranked: false };
        Self {
            text: text.to_owned(),
            shape,
            mentions: prs.into_iter().map(mention).collect(),
            hyperlinks: Vec::new(),
            is_echoed: models.iter().any(|model| model.echoes(text)),
        }
    }
}

fn trimmed(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}')
}

/// The line with a PR's URL in it, if that is only the target of a terminal link and no row expects it there.
fn with_links_spelled_out(raw: &str, shown: &str, targets: &[&str], models: &[OutputModel<'_>]) -> Option<String> {
    let target = targets.iter().rfind(|target| links::pr_at(target).is_some())?;
    let has_format = |text: &str| models.iter().any(|model| model.has_format(text));
    if !links::prs(shown).is_empty() || has_format(shown) {
        return None;
    }
    let in_place = links::with_targets(raw);
    let in_place = trimmed(&in_place);
    Some(if in_place == *target || has_format(in_place) { in_place.to_owned() } else { format!("{shown} {target}") })
}

fn key(pr: &PrRef) -> (String, u32) {
    (pr.repo().to_string().to_ascii_lowercase(), pr.number())
}

/// The lines at both ends of the output, and up to as many from the middle that link to a PR.
fn raw_lines(output: &str) -> Vec<&str> {
    let bytes = output.as_bytes();
    let head = memchr::memchr2_iter(b'\n', b'\r', bytes).nth(EDGE_LINES).unwrap_or(bytes.len());
    let tail = memchr::memchr2_iter(b'\n', b'\r', &bytes[head..]).nth_back(EDGE_LINES).map_or(head, |at| head + at);
    let mut lines: Vec<_> = output[..head].split(['\n', '\r']).collect();
    let mut middle = &output[head..tail];
    while let Some(at) = memchr::memmem::find(middle.as_bytes(), b"/pull/").filter(|_| lines.len() < 2 * EDGE_LINES) {
        let end = middle[at..].find('\n').map_or(middle.len(), |length| at + length);
        lines.push(&middle[middle[..at].rfind('\n').unwrap_or(0)..end]);
        middle = &middle[end..];
    }
    lines.extend(output[tail..].split(['\n', '\r']));
    lines
}

/// Splits a line after each JSON reply. `gh api` prints no final newline, so the next output continues its line.
fn split_replies(line: &str) -> Vec<&str> {
    const MAX_REPLIES: usize = 64;
    if !line.starts_with(['{', '[']) {
        return vec![line];
    }
    let mut replies = serde_json::Deserializer::from_str(line).into_iter::<serde::de::IgnoredAny>();
    let (mut pieces, mut start) = (Vec::new(), 0);
    // A line such as `[1] text` starts like a JSON reply, but is not one.
    while pieces.len() < MAX_REPLIES
        && matches!(replies.next(), Some(Ok(_)))
        && !line[replies.byte_offset()..].starts_with(' ')
    {
        pieces.push(&line[start..replies.byte_offset()]);
        start = replies.byte_offset();
    }
    pieces.push(&line[start..]);
    pieces
}

fn is_push_target(text: &str) -> bool {
    text.strip_prefix("To ").is_some_and(|remote| remote.contains([':', '/']) && !remote.contains(' '))
}

fn is_ref_update(text: &str) -> bool {
    text.contains(" -> ") || text.starts_with("- [deleted]") || text.contains(":refs/")
}
