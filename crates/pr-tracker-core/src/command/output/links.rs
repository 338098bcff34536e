//! Finds links to PRs and comments in a line of output.

use std::ops::Range;

use crate::reference::{GITHUB_COM, PrRef, Repo};

const MAX_LINKS: usize = 256;

/// A line as a terminal would show it, and the targets of its hyperlinks.
pub(crate) fn without_escapes(line: &str) -> (String, Vec<&str>) {
    render(line, false)
}

/// A line with the target of each hyperlink in place of its label.
pub(crate) fn with_targets(line: &str) -> String {
    render(line, true).0
}

fn render(mut line: &str, shows_targets: bool) -> (String, Vec<&str>) {
    let (mut text, mut targets) = (String::new(), Vec::new());
    let mut open_link = None;
    while let Some((before, sequence)) = line.split_once('\x1b') {
        text.push_str(before);
        line = if let Some(control) = sequence.strip_prefix('[') {
            let rest = control.trim_start_matches(|c| (' '..='?').contains(&c));
            rest.strip_prefix(|c: char| c.is_ascii()).unwrap_or(rest)
        } else if let Some(command) = sequence.strip_prefix(']') {
            let (command, rest) = command.split_at(command.find(['\x07', '\x1b']).unwrap_or(command.len()));
            let link = command.strip_prefix("8;").and_then(|link| link.split_once(';'));
            targets.extend(
                link.map(|(_, target)| target).filter(|target| !target.is_empty() && targets.len() < MAX_LINKS),
            );
            if let Some((_, target)) = link.filter(|_| shows_targets) {
                if let Some((label_start, target)) = open_link.take() {
                    text.replace_range(label_start.., target);
                }
                open_link = (!target.is_empty()).then_some((text.len(), target));
            }
            rest.strip_prefix('\x07').unwrap_or(rest)
        } else {
            let rest = sequence.trim_start_matches(|c| (' '..='/').contains(&c));
            rest.strip_prefix(|c: char| c.is_ascii_graphic()).unwrap_or(rest)
        };
    }
    text.push_str(line);
    (text, targets)
}

/// Where the URLs in a text are, without the punctuation after them.
pub(crate) fn urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let start =
            ["https", "http"].iter().find(|scheme| text[..at].ends_with(**scheme)).map(|scheme| at - scheme.len())?;
        let is_part = |byte: &u8| byte.is_ascii_graphic() && !b"\"'`<>()[]{}|,;*\\".contains(byte);
        let length = text.as_bytes()[start..].iter().take(1024).take_while(|byte| is_part(byte)).count();
        Some(start..start + text[start..start + length].trim_end_matches(['.', ':', '!', '?']).len())
    })
}

/// The links to PRs themselves, not to their files or comments.
pub(crate) fn prs(text: &str) -> Vec<(PrRef, Range<usize>)> {
    urls(text).take(MAX_LINKS).filter_map(|span| Some((pr_at(&text[span.clone()])?, span))).collect()
}

pub(crate) fn pr_at(url: &str) -> Option<PrRef> {
    let parts: Vec<_> = url.split_once("://")?.1.trim_end_matches('/').splitn(8, '/').collect();
    let (host, owner, name, number) = match parts[..] {
        ["app.graphite.dev" | "app.graphite.com", "github", "pr", owner, name, number, ..] => {
            (GITHUB_COM, owner, name, number.split('?').next()?)
        }
        ["api.github.com", "repos", owner, name, "pulls", number] => (GITHUB_COM, owner, name, number),
        [host, owner, name, "pull", number] => (host, owner, name, number),
        _ => return None,
    };
    Repo::new(host, &format!("{owner}/{name}"))?.pull(number.parse().ok()?)
}

/// Whether the span is a whole JSON string, other than a body, title or message that a person wrote.
pub(crate) fn is_json_value(text: &str, span: &Range<usize>) -> bool {
    let Some(before) = text[..span.start].strip_suffix('"') else { return false };
    let key = before.trim_end_matches([' ', ':']);
    text[span.end..].starts_with('"')
        && !["\"body\"", "\"title\"", "\"message\"", "\\"].iter().any(|prose| key.ends_with(prose))
}

/// The id of the comment that the line links to as its result, with its PR unless it is on an issue.
pub(crate) fn comment(line: &str) -> Option<(String, Option<PrRef>)> {
    urls(line).take(MAX_LINKS).filter(|span| span.end == line.len() || is_json_value(line, span)).find_map(|span| {
        let (page, fragment) = line[span].split_once('#')?;
        let id = ["issuecomment-", "discussion_r", "pullrequestreview-"]
            .iter()
            .find_map(|kind| fragment.strip_prefix(kind))?;
        Some((id.to_owned(), PrRef::from_url(page)))
    })
}
