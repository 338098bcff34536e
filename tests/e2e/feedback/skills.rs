//! The skills may only name what the executable has.

use std::collections::BTreeSet;
use std::fs;

use pr_tracker_sdk::FEEDBACK_OUTCOMES;

use super::rig;

fn skill(name: &str) -> String {
    fs::read_to_string(format!("{}/../../plugin/skills/{name}/SKILL.md", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn each_command_and_flag_that_a_skill_names_exists() {
    let rig = rig();
    for name in ["prs", "watch-pr-feedback", "review-comments"] {
        let text = skill(name);
        assert!(text.starts_with(&format!("---\nname: {name}\ndescription: ")));
        let in_code = text.split('`').skip(1).step_by(2);
        let allowed = text.split("Bash(").skip(1).filter_map(|rule| rule.split(':').next());
        let commands: BTreeSet<&str> = in_code.chain(allowed).filter_map(|c| c.strip_prefix("pr-tracker ")).collect();
        assert!(commands.len() >= 5, "{name}: {commands:?}");
        for command in commands {
            let is_subcommand = |word: &&str| word.starts_with(|c: char| c.is_ascii_lowercase());
            let words: Vec<&str> = command.split_whitespace().take_while(is_subcommand).collect();
            let help = rig.cli(&[&words[..], &["--help"]].concat());
            assert!(help.contains(&format!("Usage: pr-tracker {}", words.join(" "))), "{name}: {command}");
            for flag in command.split_whitespace().filter(|word| word.starts_with("--")) {
                let describes = |line: &str| line.split_whitespace().next() == Some(flag);
                assert!(help.lines().any(describes), "{name}: {command} has no {flag}");
            }
        }
    }
}

#[test]
fn the_watch_teaches_every_outcome() {
    let text = skill("watch-pr-feedback");
    for outcome in FEEDBACK_OUTCOMES {
        assert!(text.contains(&format!("`{outcome}`")), "{outcome}");
    }
}
