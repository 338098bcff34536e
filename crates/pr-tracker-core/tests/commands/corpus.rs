//! The labelled calls in `tests/corpus`.

use std::collections::BTreeSet;

use pr_tracker_core::command::action::Action;
use pr_tracker_core::command::{CommandLine, classify};
use pr_tracker_core::reference::GITHUB_COM;
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    id: String,
    tool_name: String,
    command: Command,
    output: String,
    failed: bool,
    records: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Command {
    Script(String),
    Argv(Vec<String>),
}

fn check(corpus: &str) {
    let mut misses = Vec::new();
    for line in corpus.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let command = match case.command {
            Command::Script(script) if case.tool_name == "powershell" => CommandLine::PowerShell(script),
            Command::Script(script) => CommandLine::Posix(script),
            Command::Argv(argv) => CommandLine::Argv(argv),
        };
        let recorded: BTreeSet<_> = classify(&command, &case.output, case.failed)
            .into_iter()
            .filter_map(|action| match action {
                Action::Created(pr) if pr.repo().host() == GITHUB_COM => Some(pr.url()),
                _ => None,
            })
            .collect();
        if recorded != case.records {
            misses.push(format!("{}: recorded {recorded:?}, labelled {:?}", case.id, case.records));
        }
    }
    assert!(misses.is_empty(), "{} missed:\n{}", misses.len(), misses.join("\n"));
}

#[test]
fn everyday_calls() {
    check(include_str!("../../../../tests/corpus/commands.jsonl"));
}

#[test]
fn variations_on_each_rule() {
    check(include_str!("../../../../tests/corpus/variations.jsonl"));
}
