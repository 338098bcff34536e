//! The core's promised functions.

use pr_tracker_core::{
    ClassifyOptions, CommandLine, DiffState, PrReading, StackMember, classify, diff_events, diff_next, excerpt_log,
    extract_urls, group_stacks, ledger_schema,
};
use serde::Deserialize;

use crate::fault::Fault;
use crate::table::{Function, function};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Classify {
    command: Command,
    #[serde(default)]
    output: String,
    #[serde(default)]
    failed: bool,
    #[serde(default)]
    shell: Shell,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "invalid type: expected a script, or a list of a program and its arguments")]
enum Command {
    Script(String),
    Argv(Vec<String>),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Shell {
    #[default]
    Posix,
    PowerShell,
}

#[derive(Deserialize)]
struct Extract {
    text: String,
}

#[derive(Deserialize)]
struct Diff {
    before: PrReading,
    after: PrReading,
}

#[derive(Deserialize)]
struct DiffNext {
    state: Option<DiffState>,
    reading: PrReading,
}

#[derive(Deserialize)]
struct Log {
    log: String,
}

#[derive(Deserialize)]
struct Nothing {}

#[derive(Deserialize)]
struct Group {
    prs: Vec<StackMember>,
}

pub(super) fn functions() -> Vec<Function> {
    vec![
        function("classify", |Classify { command, output, failed, shell }| {
            let command = match (command, shell) {
                (Command::Argv(argv), _) => CommandLine::Argv(argv),
                (Command::Script(script), Shell::Posix) => CommandLine::Posix(script),
                (Command::Script(script), Shell::PowerShell) => CommandLine::PowerShell(script),
            };
            let mut options = ClassifyOptions::default();
            options.failed = failed;
            Ok(classify(&command, &output, &options))
        }),
        function("extract_urls", |Extract { text }| Ok(extract_urls(&text))),
        function("diff_events", |Diff { before, after }| match before.is_same_pr(&after) {
            true => Ok(diff_events(&before, &after)),
            false => Err(Fault::invalid_input(format!("{} and {} are not the same PR", before.pr, after.pr))),
        }),
        function("diff_next", |DiffNext { state, reading }| {
            diff_next(state.as_ref(), &reading).map_err(|different| Fault::invalid_input(different.to_string()))
        }),
        function("excerpt_log", |Log { log }| Ok(excerpt_log(log.as_bytes()))),
        function("ledger_schema", |Nothing {}| Ok(ledger_schema())),
        function("group_stacks", |Group { prs }| Ok(group_stacks(&prs))),
    ]
}
