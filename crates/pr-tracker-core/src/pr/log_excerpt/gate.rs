//! Recognises a gate: a job that fails only to say that other jobs did.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use regex_lite::Regex;

/// A gate says little. These bound what the ledger stores of one.
pub(super) const MAX_LINES: usize = 300;
pub(super) const MAX_NAMES: usize = 40;
const MAX_NAME_BYTES: usize = 40;

/// Lines that give a job's result by its id, which need not be the name that GitHub shows. Each has an example.
#[rustfmt::skip]
const RESULT_LINES: &[(&str, &str)] = &[
    (r"\bneeds\.[\w*-]+\.result\b", "needs.unit.result is failure"),
    (r#"^"result": ?"(?:success|failure|cancelled|skipped)",?$"#, r#""result": "failure","#),
    (r#"^\W*\{.*"result": ?"(?:failure|cancelled)".*\}\W*$"#, r#"{"unit":{"result":"failure","outputs":{}}}"#),
    (r"→ .*(?:success|failure|cancelled|skipped) \[", "📝 unit → ❌ failure [required to succeed]"),
];

/// Words that show that other jobs are meant.
const OTHER_JOBS: &str = "job jobs needs needed required checks dependencies dependent upstream prerequisite";

/// What a gate may call other jobs in place of their names.
const KINDS_OF_JOB: &str = "build builds matrix pipeline shard shards stage stages suite test tests";

/// The other words that a gate uses.
const FILLER: &str = "a above all allowed an and any are as at be because been blocked but cancel canceled cancelled check ci complete \
    completed conclusion dependency details did didn do due ended error errors exit exiting expected fail failed failing failure failures \
    false finished following for gate got had has have in is least logs matrix merge more must no not of ok on one or other outcome pass \
    passed please preceding previous result results see skipped some status statuses succeed succeeded success \
    successful successfully summary t the these this to true unsuccessful was were with workflow";

/// What a script may run and still do no work of its own.
const INERT_COMMANDS: &str = "[ [[ break case continue do done echo elif else esac exit false fi for if jq printf set \
    test then true while read write-host write-output";

const RESULTS: [&str; 5] = ["success", "failure", "cancelled", "skipped", "needs."];

/// If a step may be a gate, the words of its output that must be jobs' names for it to be one.
///
/// `lines` are all of its output, less the exit code.
pub(super) fn names(script: &[String], lines: &[String]) -> Option<BTreeSet<String>> {
    let is_inert = !script.is_empty() && script.iter().all(|line| does_no_work(line));
    let compares_results = script.iter().any(|line| is_test(line) && RESULTS.iter().any(|word| line.contains(word)));
    // GitHub writes the value of `contains(needs.*.result, …)` into the script as a bare `true` or `false`.
    let is_constant = |line: &String| !is_test(line) || words(line).any(|word| word == "true" || word == "false");
    if is_inert && (compares_results || (lines.is_empty() && script.iter().all(is_constant))) {
        return Some(BTreeSet::new());
    }

    let has_results = lines.iter().any(|line| is_result_line(line));
    // A job that did not fail needs no explaining, whatever it is called.
    let is_fine = |line: &str| {
        let words = Vec::from_iter(words(line));
        line.split_whitespace().count() <= 6
            && matches!(words.last().map(String::as_str), Some("success" | "skipped"))
            && !words.iter().any(|word| word.starts_with("fail") || word.starts_with("cancel") || word == "not")
    };
    let is_json = |line: &str| has_results && line.starts_with(['"', '{', '}']);
    let prose = lines.iter().filter(|line| !is_result_line(line) && !is_json(line) && !is_fine(line));
    let (mut names, mut means_jobs, mut says_failure) = (BTreeSet::new(), has_results, has_results);
    for word in prose.flat_map(|line| words(line)) {
        says_failure |= ["fail", "cancel", "succe", "skipped", "pass"].iter().any(|start| word.starts_with(start));
        if is_in(OTHER_JOBS, &word) {
            means_jobs = true;
        } else if !is_in(FILLER, &word) {
            names.insert(word);
        }
    }
    // A script that does no work has no tests or build of its own to mean.
    if is_inert && names.iter().all(|word| is_in(KINDS_OF_JOB, word)) {
        names.clear();
        means_jobs = true;
    }
    if means_jobs {
        names.retain(|word| word.parse::<u8>().is_err());
    }
    let is_small = names.len() <= MAX_NAMES && names.iter().all(|word| word.len() <= MAX_NAME_BYTES);
    (says_failure && is_small && (means_jobs || !names.is_empty())).then_some(names)
}

/// In lower case.
pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_result_line(line: &str) -> bool {
    static COMPILED: OnceLock<Regex> = OnceLock::new();
    let compile = || Regex::new(&Vec::from_iter(RESULT_LINES.iter().map(|row| row.0)).join("|"));
    RESULTS.iter().any(|word| line.contains(word))
        && COMPILED.get_or_init(|| compile().expect("a test compiles every pattern")).is_match(line)
}

fn is_test(line: &str) -> bool {
    line.split_whitespace().any(|word| matches!(word, "[" | "[[" | "test" | "if" | "case" | "jq" | "for"))
        && !line.trim_start().starts_with("echo ")
}

fn does_no_work(line: &str) -> bool {
    let line = line.trim();
    if line.starts_with(['#', '"', '\'', '{', '}']) {
        return true;
    }
    let runs_other = line.split("$(").skip(1).any(|inner| !inner.starts_with("echo") && !inner.starts_with("jq"));
    let reads_file = [" -f ", " -d ", " -s ", " -x ", ".json", "`"].iter().any(|part| line.contains(part));
    // Quoted text is an argument, whatever it holds.
    let unquoted = line.split('\'').step_by(2).collect::<String>().split('"').step_by(2).collect::<String>();
    let greps_results =
        (line.contains("echo ") || line.contains("<<<")) && RESULTS.iter().any(|word| line.contains(word));
    let is_inert = |command: &str| {
        let mut words = command.split_whitespace().skip_while(|word| is_in("if elif then else do ! { }", word));
        words.next().is_none_or(|first| {
            is_in(INERT_COMMANDS, &first.to_lowercase())
                || (first == "grep" && greps_results)
                || first.ends_with(')')
                || first.starts_with(['$', '!', ']'])
                || first.parse::<u8>().is_ok()
                || (first.contains('=') && words.next().is_none_or(|next| !next.starts_with(char::is_alphabetic)))
                || RESULTS.contains(&first)
        })
    };
    !runs_other && !reads_file && unquoted.split([';', '&', '|']).all(is_inert)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_line_makes_a_gate() {
        for (pattern, example) in RESULT_LINES {
            assert!(Regex::new(pattern).unwrap().is_match(example), "{pattern}");
            assert_eq!(names(&[], &[(*example).to_owned()]), Some(BTreeSet::new()), "{example}");
        }
    }
}
