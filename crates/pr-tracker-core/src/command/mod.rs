//! What a tool call did, read from its command and its output.
//!
//! The shell's trace gives every way through the command, the table in `tools` says what each call can do and print,
//! and `align` picks the way that explains the output best. `docs/recording.md` has the rules.

mod align;
mod api;
mod complaint;
mod cost;
mod effects;
mod invocation;
mod line;
mod links;
mod manner;
mod mcp;
mod output;
mod pattern;
mod post;
mod push;
mod template;
mod tool;
mod tools;
mod usage;
mod voice;
mod work;

use crate::action::{Action, Post};
use crate::shell::{self, Source, Trace};

pub use api::bodies_in_json;
pub use mcp::{classify_mcp, mcp_may_matter};

/// A command as the host reports it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommandLine {
    /// A script for a POSIX shell.
    Posix(String),
    /// A script for PowerShell.
    PowerShell(String),
    /// A program and its arguments, run without a shell.
    Argv(Vec<String>),
}

impl CommandLine {
    fn texts(&self) -> &[String] {
        match self {
            Self::Posix(script) | Self::PowerShell(script) => std::slice::from_ref(script),
            Self::Argv(argv) => argv,
        }
    }

    fn trace(&self) -> Trace {
        let source = match self {
            Self::Posix(script) => Source::Posix(script),
            Self::PowerShell(script) => Source::PowerShell(script),
            Self::Argv(argv) => Source::Argv(argv),
        };
        shell::trace(source, usage::is_tool)
    }
}

/// A search for the words of the known tools, cheap enough for every tool call.
///
/// `false` means that [`classify`] and [`planned_posts`] would return nothing.
pub fn may_matter(command: &CommandLine) -> bool {
    match command {
        CommandLine::PowerShell(script) => usage::is_mentioned(&[script.to_ascii_lowercase()]),
        _ => usage::is_mentioned(command.texts()),
    }
}

/// What a shell call did, in order and once each. `failed` is `false` when the host does not say.
///
/// ```
/// use pr_tracker_core::action::Action;
/// use pr_tracker_core::command::{CommandLine, classify};
///
/// let command = CommandLine::Posix("gh pr edit 41 --base main && gh pr create --fill".into());
/// let output = "https://github.com/acme/web/pull/41\nhttps://github.com/acme/web/pull/45\n";
/// let actions = classify(&command, output, false);
/// assert!(matches!(&actions[..], [Action::WorkedOn(..), Action::Created(pr)] if pr.number() == 45));
/// ```
pub fn classify(command: &CommandLine, output: &str, failed: bool) -> Vec<Action> {
    if !may_matter(command) {
        return Vec::new();
    }
    let trace = command.trace();
    let voices = voice::voices(&trace.calls, output);
    if voices.iter().all(|voice| voice.effects().is_empty()) {
        return Vec::new();
    }
    let output = output::Output::read(output, command.texts(), &voices);
    let runs = align::runs(&voices, &output, failed);
    let mut actions = Vec::new();
    for action in runs.iter().flat_map(|run| effects::actions(run, &voices, &output)) {
        if !actions.contains(&action) {
            actions.push(action);
        }
    }
    actions
}

/// Every comment or review that a command may post, with only the bodies that can be read with confidence.
pub fn planned_posts(command: &CommandLine) -> Vec<Post> {
    if may_matter(command) { post::planned(&command.trace()) } else { Vec::new() }
}
