//! The core's promised functions.

use pr_tracker_core::{
    ClassifyOptions, CommandLine, PrReading, StackMember, classify, diff_events, extract_urls, group_stacks,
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
        function("diff_events", |Diff { before, after }| match before.pr.number() == after.pr.number() {
            true => Ok(diff_events(&before, &after)),
            false => Err(Fault::invalid_input(format!("{} and {} are not the same PR", before.pr, after.pr))),
        }),
        function("group_stacks", |Group { prs }| Ok(group_stacks(&prs))),
    ]
}
