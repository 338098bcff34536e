//! Writing a hook's command line, and knowing one when it is read back.

use std::path::Path;

use crate::setup::machine::PROGRAM;
use crate::setup::process::quote;

const MODES: [&str; 8] = ["auto", "post-bash", "post-mcp", "post-tool", "prompt", "stop", "wait", "guard"];
const SWITCHES: [&str; 3] = ["--queue", "--unattended", "--strict"];
const OPTIONS: [&str; 2] = ["--agent", "--for"];
/// What people add by hand to keep a hook quiet.
const SILENCERS: [&str; 2] = ["|| true", "2>/dev/null"];

/// A command that runs `pr-tracker hook` and nothing else: ours from any path, or the Python tool's.
#[derive(Debug, PartialEq)]
pub(crate) struct HookCommand {
    pub(crate) program: String,
    /// The arguments, from `hook` on.
    pub(crate) arguments: String,
}

impl HookCommand {
    /// Parses a command line, if it runs the hook. `executable` is this program, which may have been installed under
    /// another name.
    pub(crate) fn recognise(command: &str, executable: &str) -> Option<Self> {
        let command = SILENCERS.iter().fold(command.trim(), |rest, end| rest.trim_end_matches(end).trim_end());
        let words = shlex::split(command)?;
        let (program, arguments) = words.split_first()?;
        let name = Path::new(program).file_name()?;
        let is_ours = name == PROGRAM || Some(name) == Path::new(executable).file_name();
        (is_ours && is_hook_call(arguments)).then(|| Self { program: program.clone(), arguments: arguments.join(" ") })
    }

    pub(crate) fn to_shell(&self) -> String {
        // Gemini CLI expands `$NAME` in its settings before a shell sees the quotes. A `$` is always inside single
        // quotes here, so closing and reopening them after it changes nothing else.
        format!("{} {}", quote(&self.program).replace('$', "$''"), self.arguments)
    }
}

fn is_hook_call(arguments: &[String]) -> bool {
    let mut words = arguments.iter().map(String::as_str);
    if words.next() != Some("hook") {
        return false;
    }
    while let Some(word) = words.next() {
        let is_known = match word.split_once('=') {
            Some((option, value)) => OPTIONS.contains(&option) && is_plain(value),
            None if OPTIONS.contains(&word) => words.next().is_some_and(is_plain),
            None => MODES.contains(&word) || SWITCHES.contains(&word),
        };
        if !is_known {
            return false;
        }
    }
    true
}

fn is_plain(value: &str) -> bool {
    value.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_ours(command: &str) -> bool {
        HookCommand::recognise(command, "/opt/bin/tracker-dev").is_some()
    }

    #[test]
    fn knows_the_hook_under_any_path() {
        for command in [
            "pr-tracker hook",
            "pr-tracker hook wait --for 3540",
            "pr-tracker hook stop --agent=codex 2>/dev/null || true",
            "$HOME/.local/bin/pr-tracker hook prompt",
            "'/old place/pr-tracker' hook wait --queue --agent codex --for 604500",
            "/elsewhere/tracker-dev hook guard",
        ] {
            assert!(is_ours(command), "{command}");
        }
    }

    #[test]
    fn leaves_commands_that_only_look_like_it() {
        for command in [
            "",
            "my-pr-tracker hook",
            "pr-tracker-notify hook",
            "/opt/pr-tracker/notify hook",
            "pr-tracker status",
            "pr-tracker hooks",
            "echo pr-tracker hook",
            "pr-tracker hook && say done",
            "pr-tracker hook | tee log",
            "pr-tracker hook\nsay done",
            "pr-tracker hook --agent claude;reboot",
            "pr-tracker hook 'unclosed",
        ] {
            assert!(!is_ours(command), "{command}");
        }
    }

    #[test]
    fn reads_back_what_it_writes() {
        for folder in ["plain", "a b", "it's", "$HOME", "'$x", "`id`;\"q\"\\", "naïve"] {
            let command = HookCommand { program: format!("/{folder}/pr-tracker"), arguments: "hook stop".into() };
            assert_eq!(HookCommand::recognise(&command.to_shell(), PROGRAM), Some(command));
        }
    }
}
