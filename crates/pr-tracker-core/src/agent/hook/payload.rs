//! Parses the JSON payload that an agent sends to its hook.

use std::time::Duration;

use super::json::{self, Object};
use crate::agent::mcp::{SeenCall, SessionTool};
use crate::agent::session::Origin;
use crate::agent::table;
use crate::base::limits;
use crate::base::text::Text;
use crate::command::action::Action;
use crate::command::{self, CommandLine, Findings};
use crate::delivery::message::{HEADING, QUEUE_LINE, REARM_LINE, RESUME_LINE};
use crate::reference::PrRef;

/// The most arguments that are taken from a command given as a list. The shell interpreter follows fewer.
const MAX_ARGUMENTS: usize = 10_000;
/// How Copilot CLI ends a command's output: `<shellId: 0 completed with exit code 3>`.
const EXIT_NOTE: &str = "exit code ";
const SHELL_TOOLS: [&str; 6] = ["bash", "shell", "local_shell", "exec_command", "run_shell_command", "powershell"];

/// What the hook was wired to do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Whatever the payload's event and tool call for.
    #[default]
    Auto,
    /// Record from a shell call, then deliver.
    PostBash,
    /// Record from a GitHub MCP call, then deliver.
    PostMcp,
    /// Deliver after a tool call.
    PostTool,
    /// Deliver with a prompt.
    Prompt,
    /// Continue the turn, or show what is queued.
    Stop,
    /// Refuse an unsigned comment.
    Guard,
}

impl Mode {
    /// The mode with that name on the command line.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "auto" => Self::Auto,
            "post-bash" => Self::PostBash,
            "post-mcp" => Self::PostMcp,
            "post-tool" => Self::PostTool,
            "prompt" => Self::Prompt,
            "stop" => Self::Stop,
            "guard" => Self::Guard,
            _ => return None,
        })
    }
}

/// The point in a session at which a hook runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// The session starts, resumes or is cleared.
    Start,
    /// A prompt is submitted.
    Prompt,
    /// A tool is about to run, and the guard is wired.
    BeforeTool,
    /// A tool has run.
    AfterTool,
    /// A turn ends.
    Stop,
    /// A turn has ended in a way that no hook can continue: by an interruption or an error.
    Halt,
    /// The session ends.
    End,
}

/// Where a prompt came from. The prompt hook fires for more than the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Prompt {
    /// The user typed it.
    Typed,
    /// The prompt is the line that our waiter queued, or that resumed the session.
    Queued,
    /// The agent says that a background command has ended, with its output in this file.
    TaskEnded(String),
    /// Some other notice, such as a wake.
    Notice,
}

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

/// One hook input. Unknown keys and values of the wrong type are ignored.
#[derive(Debug)]
pub struct Payload<'a> {
    /// The session.
    pub session_id: String,
    event: Option<String>,
    fields: Object<'a>,
    json: &'a str,
}

/// Why a payload was refused.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// The session, if the payload starts by naming it.
    pub session: Option<String>,
    /// The reason. It quotes nothing from the payload.
    pub why: String,
}

impl Refusal {
    fn new(json: &str, why: impl ToString) -> Self {
        let head = &json[..json.floor_char_boundary(4096)];
        let session =
            || json::string(head.split_once("\"session_id\"")?.1.trim_start().strip_prefix(':')?.trim_start());
        Self { session: session().filter(|id| !id.is_empty()), why: why.to_string() }
    }
}

impl<'a> Payload<'a> {
    /// Parses a payload. It must be an object with a session id, and within the limits.
    pub fn parse(json: &'a str) -> Result<Self, Refusal> {
        limits::PAYLOAD.check(json.len()).map_err(|why| Refusal::new(json, why))?;
        let json = json.trim_start_matches('\u{feff}').trim_ascii_start();
        if !json.starts_with('{') {
            return Err(Refusal::new(json, "the payload is not a JSON object"));
        }
        let fields = Object::parse(json).map_err(|error| match error.is_data() {
            true => Refusal::new(json, format!("the payload has over {} keys", json::MAX_KEYS)),
            false => Refusal::new(json, "the payload is not valid JSON"),
        })?;
        let session_id = fields.text("session_id").or_else(|| fields.text("conversation_id"));
        let session_id = session_id.ok_or_else(|| Refusal::new("", "the payload has no session_id"))?;
        limits::SESSION_ID.check(session_id.len()).map_err(|why| Refusal::new("", why))?;
        Ok(Self { session_id, event: fields.name("hook_event_name"), fields, json })
    }

    /// The point in the session at which this hook runs, or `None` for an event that pr-tracker ignores.
    pub fn moment(&self, mode: Mode) -> Option<Moment> {
        let moment = match (mode, self.event()) {
            (Mode::PostBash | Mode::PostMcp | Mode::PostTool, _) | (Mode::Auto, None) => Moment::AfterTool,
            (Mode::Prompt, _) => Moment::Prompt,
            (Mode::Stop, _) => Moment::Stop,
            (Mode::Guard, _) => Moment::BeforeTool,
            (Mode::Auto, Some(event)) => table::moment_of(event).filter(|moment| *moment != Moment::BeforeTool)?,
        };
        let was_cut_short = || matches!(self.fields.raw("status"), Some("\"aborted\"" | "\"error\""));
        Some(if moment == Moment::Stop && was_cut_short() { Moment::Halt } else { moment })
    }

    /// As [`Payload::moment`], but `None` if the payload names no event.
    pub fn event_moment(&self) -> Option<Moment> {
        self.event().and(self.moment(Mode::Auto))
    }

    /// Whether this is a prompt hook that `agent` fires for a tool's result, with no prompt at all.
    pub fn is_empty_prompt(&self, agent: &str) -> bool {
        self.moment(Mode::Auto) == Some(Moment::Prompt)
            && self.lacks_typed_key(agent)
            && self.fields.text("prompt").is_none()
    }

    fn lacks_typed_key(&self, agent: &str) -> bool {
        table::named(agent).and_then(|agent| agent.typed_key).is_some_and(|key| !self.has(key))
    }

    pub(in crate::agent) fn event(&self) -> Option<&str> {
        self.event.as_deref()
    }

    pub(in crate::agent) fn has(&self, key: &str) -> bool {
        self.fields.raw(key).is_some()
    }

    /// The event to name in a reply. An agent drops a reply that names any other event.
    pub fn event_name(&self, moment: Moment) -> &str {
        self.event.as_deref().unwrap_or(match moment {
            Moment::Start => "SessionStart",
            Moment::Prompt => "UserPromptSubmit",
            Moment::BeforeTool => "PreToolUse",
            Moment::AfterTool => "PostToolUse",
            Moment::Stop => "Stop",
            Moment::Halt => "StopFailure",
            Moment::End => "SessionEnd",
        })
    }

    /// The session's folder.
    pub fn cwd(&self) -> Option<String> {
        let first_root = || json::string(self.fields.raw("workspace_roots")?.strip_prefix('[')?.trim_start());
        self.fields.name("cwd").or_else(|| first_root().filter(|root| (1..=json::MAX_NAME_BYTES).contains(&root.len())))
    }

    /// The file in which the agent keeps the conversation.
    pub fn transcript_path(&self) -> Option<String> {
        self.fields.name("transcript_path")
    }

    /// The id of the agent's process, if an adapter that runs inside it gave one.
    pub fn host_pid(&self) -> Option<u32> {
        self.fields.raw("host_pid")?.parse().ok()
    }

    /// Whether a subagent made the call. Events delivered to a subagent would be lost with its context.
    pub fn is_subagent(&self) -> bool {
        ["agent_id", "subagent_id"].iter().any(|key| self.fields.raw(key).is_some_and(|id| id != "\"\""))
    }

    /// The start of what the agent said as its turn ended, masked.
    pub fn last_message(&self) -> Option<Text> {
        let said = ["last_assistant_message", "prompt_response"].iter().find_map(|key| self.fields.text(key))?;
        Some(Text::line(said.trim(), 300)).filter(|said| !said.is_empty())
    }

    /// Whether this turn has already been continued once.
    pub fn already_continued(&self) -> bool {
        self.fields.flag("stop_hook_active") || self.fields.raw("loop_count").is_some_and(|count| count != "0")
    }

    /// Whether the session ends because of `/clear`.
    pub fn is_cleared(&self) -> bool {
        self.fields.name("reason").as_deref() == Some("clear")
    }

    /// Why the session starts.
    pub fn origin(&self) -> Origin {
        match self.fields.name("source").as_deref() {
            None | Some("startup" | "new") => Origin::Startup,
            Some("compact") => Origin::Compaction,
            Some("clear") => Origin::Clear,
            Some("fork" | "branch") => Origin::Fork,
            Some("switch") => Origin::Switch,
            Some(_) => Origin::Resume,
        }
    }

    /// Where the prompt came from.
    pub fn prompt(&self, agent: &str) -> Prompt {
        let prompt = self.fields.text("prompt").unwrap_or_default();
        let prompt = prompt.rsplit("</hook_context>").next().unwrap_or_default().trim_start();
        let output_file = || Some(prompt.split_once("<output-file>")?.1.split_once("</output-file>")?.0.to_owned());
        if prompt.starts_with(QUEUE_LINE) || prompt.starts_with(RESUME_LINE) {
            Prompt::Queued
        } else if prompt.starts_with("<task-notification>") {
            output_file().map_or(Prompt::Notice, Prompt::TaskEnded)
        } else if self.fields.flag("automated")
            || self.lacks_typed_key(agent)
            || [HEADING, REARM_LINE, "<system-reminder>", "<hook_prompt"].iter().any(|start| prompt.starts_with(start))
        {
            Prompt::Notice
        } else {
            Prompt::Typed
        }
    }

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
        let millis = self.fields.raw("duration_ms").and_then(|millis| millis.parse().ok()).unwrap_or(0);
        (words.contains("pr-tracker") && words.contains(" drain") && !words.contains("--peek"))
            .then(|| (Duration::from_millis(millis), self.output_and_failure(&self.fields.object("tool_response")).0))
    }

    /// The call, if its tool may be one of our MCP tools that act for a session.
    pub fn served_call(&self) -> Option<SeenCall> {
        let name = self.fields.raw("tool_name")?.trim_matches('"');
        let (tool, is_named_ours) = SessionTool::from_host_name(name)?;
        let millis = self.fields.raw("duration_ms").and_then(|millis| millis.parse().ok()).unwrap_or(0);
        Some(SeenCall {
            tool,
            is_named_ours,
            id: self.fields.name("tool_use_id"),
            session: self.session_id.clone(),
            cwd: self.cwd(),
            took: Duration::from_millis(millis),
        })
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
