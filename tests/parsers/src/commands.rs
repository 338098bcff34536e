//! A tool call and what it printed.
//!
//! The first byte is `p` for PowerShell, `a` for an argv with a word on each line, `m` for an MCP tool's name, a space
//! and its input, or anything else for bash. A capital says that the call failed. The output follows the divider.

use pr_tracker_core::command::action::{Action, Place};
use pr_tracker_core::command::{CommandLine, classify, classify_mcp, planned_posts};
use pr_tracker_core::reference::{Reference, Repo, is_branch};
use serde_json::Value;

use crate::support::{DIVIDER, assert_canonical, assert_distinct, halves, read};

pub fn check(input: &[u8]) {
    let Some((kind, rest)) = input.split_first() else { return };
    let (text, failed) = (String::from_utf8_lossy(rest), kind.is_ascii_uppercase());
    let (script, output) = halves(&text);
    let of_command = |command: CommandLine| {
        assert!(planned_posts(&command).iter().all(|post| post.id.is_none()), "a post has an id before it is made");
        classify(&command, output, failed)
    };
    let actions = match kind.to_ascii_lowercase() {
        b'm' => script.split_once(' ').map_or(Vec::new(), |(tool, input)| classify_mcp(tool, input, output, failed)),
        b'a' => of_command(CommandLine::Argv(script.lines().map(str::to_owned).collect())),
        b'p' => {
            assert_eq!(of_command(CommandLine::PowerShell(format!("echo 'x {}'", script.replace('\'', "''")))), []);
            of_command(CommandLine::PowerShell(script.to_owned()))
        }
        _ => {
            assert_eq!(of_command(CommandLine::Posix(format!("echo '{}'", script.replace('\'', "'\\''")))), []);
            of_command(CommandLine::Posix(script.to_owned()))
        }
    };
    assert_sound(&actions);
    for action in &actions {
        // Colours may split a URL.
        if let (Action::Created(pr), false) = (action, output.contains('\x1b')) {
            let is_printed = output.contains(pr.repo().full_name()) && output.contains(&pr.number().to_string());
            assert!(is_printed, "{pr} was recorded and never printed");
        }
    }
}

/// What will go to the ledger, git and GitHub is canonical, and cannot pass for an option.
pub(crate) fn assert_sound(actions: &[Action]) {
    let assert_place = |Place { dir, branch, repo }: &Place| {
        assert!(branch.as_deref().is_none_or(is_branch), "the branch {branch:?}");
        assert!(repo.as_deref().is_none_or(|repo| Repo::parse(repo).is_some()), "the repository {repo:?}");
        assert!(dir.as_ref().is_none_or(|dir| !dir.contains(|c| c >= '\u{100000}')), "a hole in {dir:?}");
    };
    assert_distinct(actions);
    for action in actions {
        let target = match action {
            Action::Created(pr) => {
                assert_canonical(pr);
                continue;
            }
            Action::CreatedUnseen(place)
            | Action::SubmittedStack(place)
            | Action::Pushed(place)
            | Action::Reran { place, .. }
            | Action::WatchedRun { place, .. } => {
                assert_place(place);
                continue;
            }
            Action::WorkedOn(target) | Action::Adopted { target, .. } => target,
            Action::Untracked { target: Some(target), .. } => target,
            Action::Posted(post) => &post.target,
            _ => continue,
        };
        assert_place(&target.place);
        match &target.reference {
            Some(Reference::Exact(pr)) => assert_canonical(pr),
            Some(Reference::Branch(branch)) => assert!(is_branch(branch), "the branch {branch:?}"),
            _ => {}
        }
    }
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seed = |line: &str| {
        let case: Value = serde_json::from_str(line).expect("the corpus is JSON lines");
        let (kind, command) = match &case["command"] {
            Value::Array(argv) => ('a', argv.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n")),
            script => (if case["tool_name"] == "powershell" { 'p' } else { 'b' }, script.as_str()?.to_owned()),
        };
        let kind = if case["failed"] == true { kind.to_ascii_uppercase() } else { kind };
        Some(format!("{kind}{command}{DIVIDER}{}", case["output"].as_str()?).into_bytes())
    };
    (read("tests/corpus/commands.jsonl") + &read("tests/corpus/variations.jsonl")).lines().filter_map(seed).collect()
}
