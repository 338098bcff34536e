//! What a tool call did, read from its command and its output.

use serde_json::Value;

use crate::action::{Action, Post};
use crate::reference::{PrRef, extract_urls};

/// A command as the host reports it.
#[derive(Debug, Clone, PartialEq)]
pub enum CommandLine {
    /// A script for a POSIX shell.
    Posix(String),
    /// A script for PowerShell.
    PowerShell(String),
    /// A program and its arguments, run without a shell.
    Argv(Vec<String>),
}

impl CommandLine {
    fn words(&self) -> Vec<&str> {
        match self {
            Self::Posix(script) | Self::PowerShell(script) => script.split_whitespace().collect(),
            Self::Argv(argv) => argv.iter().map(String::as_str).collect(),
        }
    }
}

/// A cheap test: `false` means that [`classify`] would return nothing.
pub fn may_matter(command: &CommandLine) -> bool {
    command.words().starts_with(&["gh", "pr", "create"])
}

/// What a shell call did. Only a plain `gh pr create` is understood.
pub fn classify(command: &CommandLine, output: &str, _failed: bool) -> Vec<Action> {
    if !may_matter(command) {
        return Vec::new();
    }
    output.lines().filter_map(|line| PrRef::from_url(line.trim())).take(1).map(Action::Created).collect()
}

/// A cheap test: `false` means that [`classify_mcp`] would return nothing.
pub fn mcp_may_matter(tool_name: &str) -> bool {
    tool_name.ends_with("create_pull_request")
}

/// What a call of a GitHub MCP tool did. Only `create_pull_request` is understood.
pub fn classify_mcp(tool_name: &str, _input_json: &str, output: &str, failed: bool) -> Vec<Action> {
    if failed || !mcp_may_matter(tool_name) {
        return Vec::new();
    }
    extract_urls(output).into_iter().take(1).map(Action::Created).collect()
}

/// The comments that a command would post. Only a plain `gh pr comment` is seen, and its body is not read.
pub fn planned_posts(command: &CommandLine) -> Vec<Post> {
    command.words().starts_with(&["gh", "pr", "comment"]).then(Post::default).into_iter().collect()
}

/// The top-level body of a JSON request.
pub fn bodies_in_json(json: &str) -> Vec<String> {
    let request: Value = serde_json::from_str(json).unwrap_or_default();
    request["body"].as_str().map(str::to_owned).into_iter().collect()
}
