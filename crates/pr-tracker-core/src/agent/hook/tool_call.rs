//! Reads a tool call, and what it printed, from a hook's payload in any agent's form.

use std::time::Duration;

use super::json::{self, Object};
use super::payload::{Mode, Payload};
use crate::agent::mcp::{SeenCall, SessionTool};
use crate::base::limits;
use crate::command::action::Action;
use crate::command::{self, CommandLine, Findings};
use crate::reference::PrRef;

/// The most arguments that are taken from a command given as a list. The shell interpreter follows fewer.
const MAX_ARGUMENTS: usize = 10_000;
/// How Copilot CLI ends a command's output: `<shellId: 0 completed with exit code 3>`.
const EXIT_NOTE: &str = "exit code ";
const SHELL_TOOLS: [&str; 6] = ["bash", "shell", "local_shell", "exec_command", "run_shell_command", "powershell"];

/// A tool call that may have done something worth recording.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolCall {
    tool: Tool,
    output: String,
    failed: bool,
    reported: Option<PrRef>,
    /// A file with the whole output, if the agent cut the output in the payload.
    pub full_output_path: Option<String>,
    /// The file that a command in the background writes to.
    pub background_path: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Tool {
    Shell(CommandLine),
    Mcp { name: String, input: String },
}

impl ToolCall {
    /// The shell command, if the tool is a shell.
    pub fn command(&self) -> Option<&CommandLine> {
        match &self.tool {
            Tool::Shell(command) => Some(command),
            Tool::Mcp { .. } => None,
        }
    }

    /// What the call printed, as far as the payload has it.
    pub fn output(&self) -> &str {
        &self.output
    }

    /// What the call did. `full_output` replaces the payload's.
    pub fn findings(&self, full_output: Option<&str>) -> Findings {
        let output = full_output.unwrap_or(&self.output);
        let Findings { mut actions, created_in, unread } = match &self.tool {
            Tool::Shell(command) => command::examine(command, output, self.failed),
            Tool::Mcp { name, input } => Findings {
                actions: command::classify_mcp(name, input, output, self.failed),
                created_in: None,
                unread: limits::COMMAND.check(input.len()).err().map(Into::into),
            },
        };
        // The agent may report a created PR from the command's text alone, so its report only supplies the URL of a
        // creation that we found too.
        if let Some(pr) = self.reported.as_ref().filter(|pr| !actions.contains(&Action::Created((*pr).clone())))
            && let Some(unseen) = actions.iter_mut().find(|action| matches!(action, Action::CreatedUnseen(_)))
        {
            *unseen = Action::Created(pr.clone());
        }
        Findings { actions, created_in, unread }
    }
}

impl Payload<'_> {
    /// The shell command, if the tool is a shell or `mode` says so.
    pub fn command(&self, mode: Mode) -> Option<CommandLine> {
        let tool = self.fields.name("tool_name").unwrap_or_default().to_ascii_lowercase();
        if mode != Mode::PostBash && !SHELL_TOOLS.contains(&tool.as_str()) {
            return None;
        }
        let input = self.fields.object("tool_input");
        let command = input.raw("command").or_else(|| input.raw("cmd"))?;
        Some(match json::string(command) {
            Some(script) if tool == "powershell" => CommandLine::PowerShell(script),
            Some(script) => CommandLine::Posix(script),
            None => CommandLine::Argv(json::strings(command).take(MAX_ARGUMENTS).collect()),
        })
    }

    /// The tool call, unless a quick search of the input shows that it cannot concern a PR. That spares decoding the
    /// output.
    pub fn tool_call(&self, mode: Mode) -> Option<ToolCall> {
        let name = self.fields.name("tool_name").unwrap_or_default();
        let mcp = |name: String| Tool::Mcp { name, input: self.fields.raw("tool_input").unwrap_or("{}").to_owned() };
        let tool = match (mode, self.command(mode)) {
            (Mode::PostTool, _) => return None,
            (_, Some(command)) => {
                (command::may_matter(&command) || self.output_may_matter()).then_some(Tool::Shell(command))?
            }
            _ if command::mcp_may_matter(&name) => mcp(name),
            (Mode::PostMcp, _) => mcp("create_pull_request".to_owned()),
            _ => return None,
        };
        let response = self.fields.object("tool_response");
        let reported = response.object("gitOperation").object("pr");
        let (output, exit_failed) = self.output_and_failure(&response);
        let is_failure = self.event().is_some_and(|event| event.eq_ignore_ascii_case("PostToolUseFailure"));
        Some(ToolCall {
            tool,
            output,
            failed: is_failure || exit_failed || response.flag("isError"),
            reported: reported
                .name("url")
                .filter(|_| reported.raw("action") == Some("\"created\""))
                .and_then(|url| PrRef::from_url(&url)),
            full_output_path: response.name("persistedOutputPath"),
            background_path: response.name("backgroundOutputPath"),
        })
    }

    /// Searches the payload as it came, since decoding the output would cost more. One that was cut may matter too.
    fn output_may_matter(&self) -> bool {
        // The file of a cut output is named after the output, near the payload's end.
        let end = &self.json.as_bytes()[self.json.len().saturating_sub(1024)..];
        command::output_may_matter(self.json) || memchr::memmem::find(end, b"\"persistedOutputPath\"").is_some()
    }

    /// How long the call took and what it printed, if a subagent ran `drain` and so took its parent's events.
    pub fn subagent_drain(&self, mode: Mode) -> Option<(Duration, String)> {
        let words = match self.is_subagent().then(|| self.command(mode))?? {
            CommandLine::Posix(script) | CommandLine::PowerShell(script) => script,
            CommandLine::Argv(argv) => argv.join(" "),
        };
        (words.contains("pr-tracker") && words.contains(" drain") && !words.contains("--peek"))
            .then(|| (self.took(), self.output_and_failure(&self.fields.object("tool_response")).0))
    }

    /// The call, if its tool may be one of our MCP tools that act for a session.
    pub fn served_call(&self) -> Option<SeenCall> {
        let name = self.fields.raw("tool_name")?.trim_matches('"');
        let (tool, is_named_ours) = SessionTool::from_host_name(name)?;
        Some(SeenCall {
            tool,
            is_named_ours,
            id: self.fields.name("tool_use_id"),
            session: self.session_id.clone(),
            cwd: self.cwd(),
            took: self.took(),
        })
    }

    fn took(&self) -> Duration {
        Duration::from_millis(self.fields.raw("duration_ms").and_then(|millis| millis.parse().ok()).unwrap_or(0))
    }

    /// What the call printed, and whether an exit code that comes with that says it failed.
    fn output_and_failure(&self, response: &Object<'_>) -> (String, bool) {
        if let Some(mut text) = self.fields.object("tool_result").text("text_result_for_llm") {
            let start = text.trim_end().rfind('\n').map_or(0, |at| at + 1);
            let note = text[start..].trim_end().strip_prefix('<').and_then(|note| note.strip_suffix('>'));
            let failed = note.and_then(|note| note.rsplit_once(EXIT_NOTE)).map(|(_, code)| code != "0");
            text.truncate(failed.map_or(text.len(), |_| start));
            return (text, failed == Some(true));
        }
        let Some(raw) = self.fields.raw("tool_output") else { return (self.output(response), false) };
        // The result is JSON, usually inside a string, or else plain text.
        let text = json::string(raw).unwrap_or_else(|| raw.to_owned());
        let result = Some(&text).filter(|text| text.starts_with('{')).and_then(|text| Object::parse(text).ok());
        let read = result.and_then(|result| {
            let streams = ["output", "stdout", "stderr"].into_iter().filter_map(|key| result.raw(key));
            let code = result.raw("exitCode")?;
            Some((streams.flat_map(json::strings).collect::<Vec<_>>().join("\n"), code != "0"))
        });
        read.unwrap_or((text, false))
    }

    fn output(&self, response: &Object<'_>) -> String {
        let parts: Vec<&str> = match (response.raw("stdout"), response.raw("returnDisplay"), response.raw("llmContent"))
        {
            (Some(stdout), ..) => [stdout].into_iter().chain(response.raw("stderr")).collect(),
            // Gemini CLI gives the output twice, and `returnDisplay` has it with no wrapping text.
            (_, Some(display), _) if display.starts_with('"') && display.len() > 2 => vec![display],
            (_, _, Some(content)) => vec![content],
            _ => self.fields.raw("tool_response").into_iter().collect(),
        };
        let text = |parts: Vec<&str>| {
            let strings = parts.into_iter().flat_map(json::strings).filter(|text| !text.is_empty());
            strings.reduce(|joined, text| joined + "\n" + &text).unwrap_or_default()
        };
        Some(text(parts)).filter(|output| !output.is_empty()).unwrap_or_else(|| {
            text(self.fields.raw("error").or(self.fields.raw("error_message")).into_iter().collect())
        })
    }
}
