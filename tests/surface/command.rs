//! The command line as its help gives it, and the variables that the source names.

use pr_tracker_rig::Rig;

use crate::{Lines, in_repository, one_line, source};

/// Flags that the help leaves out, and that a file which we ship passes.
const UNLISTED: [[&str; 2]; 1] = [["mcp", "--from-plugin"]];
/// Named in the source and not promised: the tests' stand-in for `/`, and what is only withheld from a resumed agent.
const UNPROMISED_VARIABLES: &str = "PR_TRACKER_POLICY_ROOT CODEX_THREAD_ID CLAUDE_CODE_CHILD_NOTES_DIR \
    CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_MESSAGING_SOCKET CLAUDE_CODE_MESSAGING_TOKEN CLAUDE_EFFORT CLAUDE_ENV_FILE \
    CLAUDE_PLUGIN_DATA CLAUDE_PLUGIN_ROOT";
/// The starts of our own variables, and of those that we take from other programs.
const VARIABLES: [&str; 13] = [
    "PR_TRACKER_",
    "GH_",
    "GITHUB_",
    "XDG_",
    "CLAUDE_",
    "COPILOT_",
    "QWEN_",
    "CODEX_",
    "GEMINI_",
    "PI_",
    "OPENCODE_",
    "HERDR_",
    "TMUX",
];

pub(crate) fn commands(rig: &Rig) -> Lines {
    let mut lines = Lines::new();
    describe(rig, &[], &mut lines);
    for [command, flag] in UNLISTED {
        if rig.call(&[command, flag, "-h"]).output().code == Some(0) {
            lines.insert(format!("pr-tracker {command} {flag}"));
        }
    }
    let herdr = rig.python(&["-m", "pr_tracker.herdr", "-h"]).ok();
    let actions = herdr.split(['{', '}']).nth(1).unwrap().split(',');
    lines.extend(actions.map(|action| format!("python -m pr_tracker.herdr {action}")));
    let skills = std::fs::read_dir(in_repository("plugin/skills")).unwrap();
    lines.extend(skills.map(|skill| format!("the skill {}", skill.unwrap().file_name().display())));
    lines
}

pub(crate) fn variables() -> Lines {
    let is_variable = |text: &&str| {
        VARIABLES.iter().any(|start| text.starts_with(start))
            && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
            && !text.ends_with('_')
            && !UNPROMISED_VARIABLES.split(' ').any(|name| name == *text)
    };
    let files: Vec<_> = ["core", "sdk", "cli"].into_iter().flat_map(source::files_of).collect();
    files.iter().flat_map(|(_, text)| text.split('"')).filter(is_variable).map(str::to_owned).collect()
}

fn describe(rig: &Rig, words: &[&str], lines: &mut Lines) {
    let (help, name) = (rig.cli(&[words, &["-h"]].concat()), [&["pr-tracker"], words].concat().join(" "));
    // It has the order of the arguments, and any flag that is required.
    let usage = help.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
    lines.insert(usage.replace(" [OPTIONS]", ""));
    for (command, _) in entries(&help, "Commands:").iter().filter(|(command, _)| command != "help") {
        describe(rig, &[words, &[command]].concat(), lines);
    }
    for (form, about) in [entries(&help, "Arguments:"), entries(&help, "Options:")].concat() {
        let (short, long) = form.split_once(", ").map_or((None, form.as_str()), |(short, long)| (Some(short), long));
        if long == "--help" {
            continue;
        }
        lines.extend(long.starts_with('-').then(|| format!("{name} {long}")));
        lines.extend(short.map(|short| format!("{name} {long} is also {short}")));
        let noted = |label: &str| Some(about.split_once(label)?.1.split_once(']')?.0);
        let values = noted("[possible values: ").into_iter().flat_map(|values| values.split(", "));
        lines.extend(values.map(|value| format!("{name} {long} takes {value}")));
        let default = noted("[default: ").filter(|default| !default.contains(' '));
        lines.extend(default.map(|default| format!("{name} {long} defaults to {default}")));
    }
}

/// Each entry under a heading, as its form and its description.
fn entries(help: &str, heading: &str) -> Vec<(String, String)> {
    let section = help.lines().skip_while(|line| *line != heading).skip(1);
    let mut entries: Vec<(String, String)> = Vec::new();
    for line in section.take_while(|line| line.is_empty() || line.starts_with(' ')) {
        match entries.last_mut() {
            Some((_, about)) if line.is_empty() || line.starts_with("       ") => {
                *about = one_line(&format!("{about} {line}"));
            }
            _ => {
                let (form, about) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
                entries.push((form.to_owned(), one_line(about)));
            }
        }
    }
    entries
}
