//! Reads a message as an agent would: from its text alone.

use crate::world::{Author, CHECKS, Verdict};

/// One thing that a session can be told about a PR. A check is told of for a commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Matter {
    Failing(u64, usize),
    Blocked(u64, usize),
    BaseRecovered(u64, usize),
    Green(u64),
    Verdict(Author, Verdict),
    Remark(u64),
    Conflict,
    Dequeued,
    ParentMerged,
    Pushed(u64),
    Behind,
    Ready,
    Merged,
    Closed,
    Reopened,
    Unreachable,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Said {
    Matter(Matter),
    /// A line may name neither the remark nor its version.
    Remark {
        author: Author,
        is_feedback: bool,
        id: Option<u64>,
        edits: Option<u64>,
        is_thanks: bool,
    },
    Nonsense,
}

#[derive(Debug)]
pub(crate) struct Heard<'a> {
    pub(crate) number: usize,
    pub(crate) said: Said,
    pub(crate) line: &'a str,
}

/// Whether the message says that it had no room for everything.
pub(crate) fn is_cut(message: &str) -> bool {
    message.contains("more event(s) are still queued")
}

pub(crate) fn parse(message: &str) -> Vec<Heard<'_>> {
    let mut heard = Vec::new();
    for event in message.split("\n- ").skip(1) {
        let (line, evidence) = event.split_once('\n').unwrap_or((event, ""));
        let (detail, url) = line.rsplit_once(" (").unwrap_or_default();
        let number = number_after(url, "/pull/").unwrap_or(0) as usize;
        let said = statements(&detail.replacen(&format!("#{number}"), "#", 1), evidence);
        let said = said.filter(|said| !said.is_empty()).unwrap_or(vec![Said::Nonsense]);
        heard.extend(said.into_iter().map(|said| Heard { number, said, line }));
    }
    heard
}

fn statements(detail: &str, evidence: &str) -> Option<Vec<Said>> {
    let begins = |start: &str| detail.starts_with(start);
    let of_checks = |matter: fn(u64, usize) -> Matter| {
        let commit = number_after(detail, " at ")?;
        let named = (0..CHECKS.len()).filter(|&check| detail.contains(CHECKS[check]));
        Some(named.map(|check| Said::Matter(matter(commit, check))).collect())
    };
    let author =
        |after: &str| Author::ALL.into_iter().find(|author| detail.contains(&format!("{after} {}", author.login())));
    let matter = match () {
        () if begins("checks failing on #") => return of_checks(Matter::Failing),
        () if begins("checks blocked on #") => return of_checks(Matter::Blocked),
        () if begins("base is green again for #") => return of_checks(Matter::BaseRecovered),
        () if begins("feedback on #") || begins("comment on #") => {
            let point = evidence.split_once("see point ").map(|(_, point)| point);
            let linked =
                detail.split_once("withheld: ").and_then(|(_, link)| link.rsplit(['-', 'r']).next()?.parse().ok());
            return Some(vec![Said::Remark {
                author: author("from")?,
                is_feedback: begins("feedback"),
                id: point.and_then(|point| number_after(point, "")).or(linked),
                edits: point.and_then(|point| number_after(point, ".")),
                is_thanks: evidence.contains("Thanks!"),
            }]);
        }
        () if begins("all checks passing on #") => Matter::Green(number_after(detail, " at ")?),
        () if begins("# review: approved") => Matter::Verdict(author("by")?, Verdict::Approved),
        () if begins("# review: changes requested") => Matter::Verdict(author("by")?, Verdict::ChangesRequested),
        () if begins("# conflicts with") => Matter::Conflict,
        () if begins("# left the merge queue") => Matter::Dequeued,
        () if begins("parent of # was merged") => Matter::ParentMerged,
        () if begins("# has a new head") => Matter::Pushed(number_after(detail, ", ")?),
        () if begins("# is behind") => Matter::Behind,
        () if begins("# is ready to merge") => Matter::Ready,
        () if begins("PR # was merged") => Matter::Merged,
        () if begins("PR # was closed") => Matter::Closed,
        () if begins("PR # was reopened") => Matter::Reopened,
        () if begins("# is unreachable") => Matter::Unreachable,
        () => return None,
    };
    Some(vec![Said::Matter(matter)])
}

fn number_after(text: &str, mark: &str) -> Option<u64> {
    text.split_once(mark)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
