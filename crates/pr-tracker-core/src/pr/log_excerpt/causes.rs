//! Decides which of a failed step's reports are its causes.

use super::line::{body, has_words, is_false_alarm, is_frame, quotes_source};
use super::reports::{Pile, Report, Reports};
use super::select::{cut, without_padding, without_workspace};
use super::signal::{Signal, listed_name};
use super::step::Line;
use crate::base::text::Text;
use crate::pr::cause::{Causes, MAX_LINE_CHARS, is_fixed_sentence, is_lost_runner, is_outage, is_vague};

/// How many of a step's last lines stand for a failure of no known form.
const LAST_LINES: usize = 8;

/// An error further than this from the step's end may not be why it failed.
const NEAR_THE_END: u64 = 25;

/// A tool spreads one failed download over several errors, within this many lines.
const ONE_MESSAGE: u64 = 12;

/// Adds the causes of one step, whose last lines are `tail`.
pub(super) fn gather(reports: &Reports, tail: &[&Line], causes: &mut Causes) {
    if causes.is_full() {
        let piles = [&reports.tests, &reports.diagnostics, &reports.errors, &reports.hints, &reports.warnings];
        piles.iter().for_each(|pile| causes.fold(&pile.overflow.to_le_bytes()));
        piles.iter().flat_map(|pile| &pile.kept).for_each(|report| causes.fold(&report.text));
        return tail.iter().for_each(|line| causes.fold(&line.bytes));
    }
    if is_bad_output(tail) {
        return;
    }
    add_tests(&reports.tests, causes);
    let diagnostics = read(&reports.diagnostics, causes);
    let end = tail.last().map_or(0, |line| line.number);
    let is_near_end = |number: u64| number + NEAR_THE_END >= end;
    let has_lost_runner = diagnostics.iter().any(|(_, lines)| is_lost_runner(&lines[0]));
    let errors = if has_lost_runner {
        Vec::new()
    } else if reports.has_sure_test {
        // Tests log errors. One that follows them all is a failure of its own, such as too little coverage.
        let last_test = reports.tests.last_number.max(reports.last_pass);
        let is_late = |report: &&Report| report.number > last_test && is_near_end(report.number);
        with_lines(reports.errors.kept.iter().filter(is_late))
    } else {
        read(&reports.errors, causes)
    };

    let may_be_outage = |report: &Report| !reports.has_sure_test && report.signal != Signal::Diagnostic;
    let outages: Vec<u64> = (diagnostics.iter().chain(&errors))
        .filter(|(report, lines)| may_be_outage(report) && is_outage(&lines.join(" ")))
        .map(|(report, _)| report.number)
        .collect();
    let is_ci_fault = |report: &Report, lines: &[String]| {
        let is_near_outage = outages.iter().any(|outage| outage.abs_diff(report.number) <= ONE_MESSAGE);
        is_lost_runner(&lines[0]) || (may_be_outage(report) && is_near_outage)
    };
    // A script's own `::error::` is one fixed message for whatever the commands above it found.
    let is_script = tail.last().is_some_and(|line| line.signal == Signal::Exit);
    let says_why = |(report, lines): &&(&Report, Vec<String>)| match report.signal {
        _ if is_ci_fault(report, lines) => true,
        Signal::Diagnostic | Signal::Finding => true,
        Signal::Reported if is_script => false,
        _ => !is_vague(&lines.join(" ")),
    };
    let (telling, vague): (Vec<_>, Vec<_>) = diagnostics.iter().chain(&errors).partition(says_why);
    let add = |found: &[&(&Report, Vec<String>)], causes: &mut Causes| {
        for (report, lines) in found {
            let counts_places = matches!(report.signal, Signal::Diagnostic | Signal::Finding);
            causes.add(lines, title(lines), is_ci_fault(report, lines), counts_places);
        }
    };
    add(&telling, causes);
    add(&vague, causes);

    let is_decisive = |(report, lines): &&(&Report, Vec<String>)| match report.signal {
        Signal::Finding | Signal::Reported => true,
        Signal::Diagnostic => {
            is_near_end(report.number) || lines[0].to_lowercase().contains("error") || lines[0].contains('❌')
        }
        _ => is_near_end(report.number) || (reports.errors.overflow != 0 && is_near_end(reports.errors.last_number)),
    };
    if !reports.has_sure_test && !telling.iter().any(is_decisive) {
        add_last_lines(reports, tail, causes);
    }
}

/// Whether the step's output is binary, or one endless line.
fn is_bad_output(tail: &[&Line]) -> bool {
    let printed = Vec::from_iter(tail.iter().filter(|line| line.signal != Signal::Exit).map(|line| &line.bytes[..]));
    matches!(printed[..], [line] if line.len() > super::MAX_LINE_BYTES / 2 && line.ends_with("…".as_bytes()))
        || printed.iter().filter(|line| is_binary(&String::from_utf8_lossy(line))).count() * 2 > printed.len()
}

fn is_binary(text: &str) -> bool {
    let unreadable = text.chars().filter(|&c| c == '\u{FFFD}' || (c.is_control() && !"\t\r\x08\x1b".contains(c)));
    unreadable.count() * 4 > text.chars().count()
}

fn add_tests(pile: &Pile, causes: &mut Causes) {
    let tests = read(pile, causes);
    // Runners name a test while it runs, and again with its error.
    let has_error = |(report, lines): &&(&Report, Vec<String>)| report.signal == Signal::Test || lines.len() > 1;
    let (full, bare): (Vec<_>, Vec<_>) = tests.iter().partition(has_error);
    for (_, lines) in &full {
        causes.add(lines, title(lines), false, false);
    }
    for (report, lines) in bare {
        let name = if report.signal == Signal::Listed { listed_name(&lines[0]) } else { None };
        if !name.is_some_and(|name| full.iter().any(|(_, lines)| names(&lines[0], name))) {
            causes.add(lines, title(lines), false, false);
        }
    }
}

/// Whether `line` holds all of `name`, and no longer name that starts or ends with it.
fn names(line: &str, name: &str) -> bool {
    let is_joined = |c: char| c.is_alphanumeric() || matches!(c, '_' | '[' | '/');
    line.match_indices(name)
        .any(|(at, _)| !line[..at].ends_with(is_joined) && !line[at + name.len()..].starts_with(is_joined))
}

/// One cause for a failure of no known form. Its hints count too, since the last lines may be the same for any failure.
fn add_last_lines(reports: &Reports, tail: &[&Line], causes: &mut Causes) {
    let is_telling = |line: &&&Line| {
        let text = body(&line.bytes).text;
        let is_numbered_source = quotes_source(text) && matches!(text, [b'0'..=b'9' | b'>', ..]);
        !matches!(line.signal, Signal::Passing | Signal::Stock | Signal::Summary | Signal::Exit)
            && has_words(text)
            && !is_frame(text)
            && !is_numbered_source
    };
    let last = tail.iter().rev().filter(is_telling).filter_map(|line| readable(body(&line.bytes).text));
    let mut lines: Vec<String> = last.filter(|line| !is_fixed_sentence(line)).take(LAST_LINES).collect();
    if lines.is_empty() {
        return;
    }
    let hints = Vec::from_iter([&reports.hints, &reports.warnings].into_iter().flat_map(|pile| read(pile, causes)));
    let end = tail.last().map_or(0, |line| line.number);
    let names_it = |(report, hint): &&(&Report, Vec<String>)| {
        (report.number + NEAR_THE_END >= end || !lines[0].contains(' ')) && !is_false_alarm(&hint[0])
    };
    let last_hint = hints.iter().filter(names_it).max_by_key(|(report, _)| report.number);
    let named = last_hint.map_or(&lines[0], |(_, hint)| &hint[0]).clone();
    let is_ci_fault = is_outage(&named) || is_lost_runner(&named);
    lines.extend(hints.into_iter().flat_map(|(_, lines)| lines).filter(|line| !is_fixed_sentence(line)));
    causes.add_unordered(&lines, cut(&without_padding(&named), MAX_LINE_CHARS), is_ci_fault);
}

/// The reports that say something, each with its lines masked. Those that overflowed go to `causes` as a hash.
fn read<'a>(pile: &'a Pile, causes: &mut Causes) -> Vec<(&'a Report, Vec<String>)> {
    if pile.overflow != 0 {
        causes.fold(&pile.overflow.to_le_bytes());
    }
    with_lines(pile.kept.iter())
}

fn with_lines<'a>(reports: impl Iterator<Item = &'a Report>) -> Vec<(&'a Report, Vec<String>)> {
    let lines = |report: &Report| report.text.split(|&byte| byte == b'\n').filter_map(readable).collect::<Vec<_>>();
    let reports = reports.map(|report| (report, lines(report)));
    reports.filter(|(_, lines)| !lines.iter().all(|line| is_fixed_sentence(line))).collect()
}

/// `None` for a line that is empty or binary.
fn readable(line: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(line);
    (!text.is_empty() && !is_binary(&text)).then(|| without_workspace(&Text::line(&text, super::MAX_LINE_BYTES)))
}

/// A report on one line: its first, and as much of its details as fits.
fn title(lines: &[String]) -> Text {
    const FEWEST_CHARS_OF_ERROR: usize = 100;
    let tidy = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let first = tidy(lines[0].trim_matches(['_', '-', ' ']));
    let details: Vec<String> = lines[1..].iter().map(|line| tidy(line.strip_prefix("E  ").unwrap_or(line))).collect();
    if details.is_empty() {
        return cut(&first, MAX_LINE_CHARS);
    }
    let first = cut(&first, MAX_LINE_CHARS - FEWEST_CHARS_OF_ERROR);
    Text::line(&format!("{}: {}", first.trim_end_matches(':'), details.join(" ")), MAX_LINE_CHARS)
}
