//! Parses the JSON payload that an agent sends to its hook.

use super::json::{self, Object};
use crate::agent::session::Origin;
use crate::agent::table;
use crate::base::limits;
use crate::base::text::Text;
use crate::delivery::message::{HEADING, QUEUE_LINE, REARM_LINE, RESUME_LINE};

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

/// One hook input. Unknown keys and values of the wrong type are ignored.
#[derive(Debug)]
pub struct Payload<'a> {
    /// The session.
    pub session_id: String,
    event: Option<String>,
    pub(super) fields: Object<'a>,
    pub(super) json: &'a str,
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
}
