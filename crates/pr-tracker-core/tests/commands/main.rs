//! Classifying tool calls, through the public interface.

mod actions;
mod corpus;
mod hostile;
mod mcp;
mod posts;
mod scripts;
mod work;

use pr_tracker_core::command::action::{Action, Place};
use pr_tracker_core::command::{CommandLine, classify};
use pr_tracker_core::reference::PrRef;

const URL: &str = "https://github.com/acme/web/pull/7";

fn pr() -> PrRef {
    PrRef::from_url(URL).unwrap()
}

fn bash(script: &str) -> CommandLine {
    CommandLine::Posix(script.to_owned())
}

/// The actions of a script that the host does not say failed, apart from those that `work` tests.
fn ran(script: &str, output: &str) -> Vec<Action> {
    classify(&bash(script), output, false).into_iter().filter(|action| !matches!(action, Action::WorkedOn(_))).collect()
}

/// An empty string stands for `None`.
fn place(dir: &str, branch: &str, repo: &str) -> Place {
    let some = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Place { dir: some(dir), branch: some(branch), repo: some(repo) }
}
