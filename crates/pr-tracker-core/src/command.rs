//! What a tool call did, read from its command and its output.
//!
//! The shell's trace gives every way through the command, the table in `tools` says what each call can do and print,
//! and `align` picks the way that explains the output best. `docs/concepts/recording.md` has the rules.

pub mod action;
mod actions;
mod output;
mod tools;

use self::action::{Action, Post};
use self::actions::{effects, post, script};
use self::output::{align, model};
use self::tools::find;
use crate::base::limits::{self, TooLarge};
use crate::shell::{self, Extent, Source, Trace};

pub use self::actions::mcp::{classify_mcp, mcp_may_matter};
pub use self::tools::gh_api::bodies_in_json;
pub(crate) use self::tools::jj;

/// A command as the host reports it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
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

    fn trace(&self) -> Result<Trace, TooLarge> {
        limits::COMMAND.check(self.texts().iter().map(String::len).sum())?;
        let source = match self {
            Self::Posix(script) => Source::Posix(script),
            Self::PowerShell(script) => Source::PowerShell(script),
            Self::Argv(argv) => Source::Argv(argv),
        };
        Ok(shell::trace(source, find::is_tool))
    }
}

/// What a call did, as far as it could be read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Findings {
    /// What the call did, in order and once each.
    pub actions: Vec<Action>,
    /// The folder that its creating commands ran in, as [`action::Place::dir`], if they all moved to the same one.
    pub created_in: Option<String>,
    /// Why `actions` may be incomplete.
    pub unread: Option<Unread>,
}

/// A limit kept a command from being read to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unread {
    /// The command was too large to parse at all.
    #[error("{0}; if it opened a pull request, run `pr-tracker adopt`")]
    TooLarge(#[from] TooLarge),
    /// The deepest or last part of the command was left out.
    #[error(
        "the command is too long or too deeply nested to read whole; if it opened a pull request, run `pr-tracker adopt`"
    )]
    TooComplex,
}

/// A search for the words of the known tools, cheap enough for every tool call.
///
/// `false` means that [`planned_posts`] would return nothing, and [`classify`] too unless [`output_may_matter`].
pub fn may_matter(command: &CommandLine) -> bool {
    match command {
        CommandLine::PowerShell(script) => find::is_mentioned(&[script.to_ascii_lowercase()]),
        _ => find::is_mentioned(command.texts()),
    }
}

/// A search for git's report of a push and for links to PRs, cheap enough for every tool call.
///
/// `output` may still be encoded as JSON.
pub fn output_may_matter(output: &str) -> bool {
    script::may_show_work(output)
}

/// What a shell call did, in order and once each. `failed` is `false` when the agent does not say.
///
/// ```
/// use pr_tracker_core::command::action::Action;
/// use pr_tracker_core::command::{CommandLine, classify};
///
/// let command = CommandLine::Posix("gh pr edit 41 --base main && gh pr create --fill".into());
/// let output = "https://github.com/acme/web/pull/41\nhttps://github.com/acme/web/pull/45\n";
/// let actions = classify(&command, output, false);
/// assert!(matches!(&actions[..], [Action::WorkedOn(..), Action::Created(pr)] if pr.number() == 45));
/// ```
pub fn classify(command: &CommandLine, output: &str, failed: bool) -> Vec<Action> {
    examine(command, output, failed).actions
}

/// As [`classify`], and also says whether a limit kept part of the command from being parsed.
pub fn examine(command: &CommandLine, output: &str, failed: bool) -> Findings {
    let (names_tool, shows_work) = (may_matter(command), output_may_matter(output));
    if !names_tool && !shows_work {
        return Findings::default();
    }
    let trace = match command.trace() {
        Ok(trace) => trace,
        Err(too_large) => return Findings { unread: names_tool.then(|| too_large.into()), ..Findings::default() },
    };
    let models = model::models(&trace.calls, output);
    let may_be_script = shows_work && models.iter().any(script::is_script);
    let (actions, created_in, is_all) = if !may_be_script && models.iter().all(|model| model.effects().is_empty()) {
        (Vec::new(), None, true)
    } else {
        let output = output::Output::read(output, command.texts(), &models);
        let runs = align::runs(&models, &output, failed);
        let (mut actions, is_all) = effects::all_actions(&runs, &models, &output);
        if may_be_script {
            actions.extend(script::actions(&runs, &models, &output));
        }
        (actions, effects::creating_folder(&runs, &models), is_all)
    };
    let is_cut = names_tool && (trace.extent == Extent::Cut || !is_all);
    Findings { actions, created_in, unread: is_cut.then_some(Unread::TooComplex) }
}

/// Every comment or review that a command may post, with only the bodies that can be read with confidence.
pub fn planned_posts(command: &CommandLine) -> Vec<Post> {
    let trace = may_matter(command).then(|| command.trace().ok()).flatten();
    trace.map(|trace| post::planned(&trace)).unwrap_or_default()
}
