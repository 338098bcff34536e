//! The table of coding agents. To support one, add a row; an agent without a row still gets events through its hooks.

use super::auto_resume::{Permissions, Revival};
use super::hook::Moment;
use super::transcript::Transcript;

/// The agent that a session is assumed to belong to when nothing names one. Other agents load its hooks too.
pub const DEFAULT: &str = "claude";
/// The variable in which an agent names its project to an MCP server. Several have copied it from Claude Code.
pub const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
/// The variable that names a session for any agent. It is tried before the agents' own variables.
const OUR_VARIABLE: &str = "PR_TRACKER_SESSION_ID";

/// How an agent can be made to carry on at the end of a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Continuation {
    /// By `additionalContext`.
    Context,
    /// By `decision: "block"`, or the dialect's word for it. These agents drop context that is given at Stop.
    Block,
}

/// The keys of a hook's reply that an agent reads.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Context goes in `hookSpecificOutput`.
    #[default]
    Nested,
    /// `additionalContext` is at the top level.
    Flat,
    /// `additional_context`, `followup_message` and `permission`.
    Snake,
}

/// How a waiter starts a turn in an idle session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Waking {
    /// The agent runs the waiter in the background, and reads the news when it exits.
    Exit,
    /// The waiter runs the agent's `queue` command with a fixed line, and the prompt hook delivers.
    Queue,
    /// Our extension in the agent runs the waiter and sends the fixed line that it prints. The prompt hook delivers.
    Extension,
    /// The waiter writes the news to the session's socket.
    Inbox {
        /// The variable with the socket's path.
        socket: &'static str,
        /// The variable with the socket's password.
        token: &'static str,
    },
}

/// How an agent's program is given a session to resume.
enum Resume {
    Option(&'static str),
    /// An option whose value is optional, and so must be attached.
    Attached(&'static str),
    Subcommand(&'static str),
}

/// What shows that an agent is the one that runs a hook.
pub(super) struct Signs {
    /// Keys that only its payloads have.
    pub(super) keys: &'static [&'static str],
    /// The variable in which it gives its hooks the payload's session id.
    pub(super) session: Option<&'static str>,
    /// A variable that it sets for its hooks. The agents that it starts inherit it.
    pub(super) variable: Option<&'static str>,
    /// Keys and variables of the agents without a row that load its hooks.
    pub(super) impostors: &'static [&'static str],
}

/// How an agent says that nothing could wake a session, because it runs one prompt and exits.
pub(super) struct Headless {
    /// This variable is off.
    pub(super) attended: &'static str,
    /// This variable is set in a session that runs in the background, which can be woken even so.
    pub(super) background: &'static str,
    /// The variable and the start of its value in a one-off run, which inherits `background` from its parent.
    pub(super) one_off: (&'static str, &'static str),
}

pub(super) struct Agent {
    /// The value of `--agent`.
    pub(super) name: &'static str,
    /// Its program, if that has another name.
    program: Option<&'static str>,
    /// The starts of the names that the agent gives as an MCP client.
    clients: &'static [&'static str],
    /// The variables in which the agent names its session to a shell.
    pub(super) variables: &'static [&'static str],
    pub(super) signs: Signs,
    /// The variable with its process id. Such an agent is also the parent of its MCP servers.
    pub(super) process: Option<&'static str>,
    /// The subcommand of a daemon of its that serves every terminal, with the variables of the one that started it.
    pub(super) daemon: Option<&'static str>,
    pub(super) headless: Option<Headless>,
    /// Its own names for events. [`COMMON_EVENTS`] are understood from every agent.
    pub(super) events: &'static [(&'static str, Moment)],
    /// The events after which it drops a hook's context.
    deaf_at: &'static [&'static str],
    /// The key that only a prompt from the user has, if its prompt hook also fires after each tool call.
    pub(super) typed_key: Option<&'static str>,
    /// A payload's `agent_id` marks a subagent. Otherwise our extension sets it on a call made by a script.
    has_subagents: bool,
    dialect: Dialect,
    continuation: Continuation,
    /// A waiter would block an agent that has none.
    pub(super) waking: Option<Waking>,
    transcript: Option<Transcript>,
    resume: Resume,
    /// How `sessions.auto_resume` starts it, if it may.
    pub(super) revival: Option<Revival>,
}

/// Claude Code's names for events, which most agents have copied, and those that our extensions send.
const COMMON_EVENTS: &[(&str, Moment)] = &[
    ("PostToolUse", Moment::AfterTool),
    ("PostToolUseFailure", Moment::AfterTool),
    ("UserPromptSubmit", Moment::Prompt),
    ("Stop", Moment::Stop),
    ("StopFailure", Moment::Halt),
    ("SessionIdle", Moment::Halt),
    ("SessionStart", Moment::Start),
    ("SessionEnd", Moment::End),
];

const NO_SIGNS: Signs = Signs { keys: &[], session: None, variable: None, impostors: &[] };

/// What a row has unless it says otherwise.
const PLAIN: Agent = Agent {
    name: "",
    program: None,
    clients: &[],
    variables: &[],
    signs: NO_SIGNS,
    process: None,
    daemon: None,
    headless: None,
    events: &[],
    deaf_at: &[],
    typed_key: None,
    has_subagents: true,
    dialect: Dialect::Nested,
    continuation: Continuation::Block,
    waking: None,
    transcript: None,
    resume: Resume::Option("--resume"),
    revival: None,
};

// The order matters: an agent inherits the variables of the agent that started it, so agents that are usually started
// by another come first.
pub(super) static AGENTS: &[Agent] = &[
    Agent {
        name: "codex",
        clients: &["codex"],
        variables: &["CODEX_SESSION_ID"],
        signs: Signs { keys: &["turn_id"], ..NO_SIGNS },
        daemon: Some("app-server"),
        events: &[("Interrupt", Moment::Halt)],
        waking: Some(Waking::Queue),
        transcript: Some(Transcript::Events),
        resume: Resume::Subcommand("resume"),
        revival: Some(Revival {
            detach: "exec",
            attach: "codex resume",
            inherited: &["CODEX_THREAD_ID"],
            permissions: Permissions {
                option: "-s",
                key: &["sandbox_mode"],
                modes: &["read-only", "workspace-write", "danger-full-access"],
                default: "read-only",
                unsaid: None,
                folder: ("CODEX_HOME", ".codex"),
                files: &["config.toml"],
            },
        }),
        ..PLAIN
    },
    Agent {
        name: "qwen",
        clients: &["qwen"],
        variables: &["QWEN_CODE_SESSION_ID"],
        signs: Signs { keys: &["submitted_prompt"], session: Some("QWEN_CODE_SESSION_ID"), ..NO_SIGNS },
        process: Some("QWEN_CODE_LAUNCHER_PID"),
        typed_key: Some("submitted_prompt"),
        waking: Some(Waking::Inbox { socket: "QWEN_CODE_MESSAGING_SOCKET", token: "QWEN_CODE_MESSAGING_TOKEN" }),
        ..PLAIN
    },
    Agent {
        name: "gemini",
        clients: &["gemini"],
        signs: Signs { session: Some("GEMINI_SESSION_ID"), ..NO_SIGNS },
        events: &[
            ("BeforeAgent", Moment::Prompt),
            ("BeforeTool", Moment::BeforeTool),
            ("AfterTool", Moment::AfterTool),
            ("AfterAgent", Moment::Stop),
        ],
        ..PLAIN
    },
    Agent {
        name: "copilot",
        clients: &["copilot", "github-copilot"],
        variables: &["COPILOT_AGENT_SESSION_ID"],
        // VS Code reads Copilot CLI's folder of hooks, and wants another dialect.
        signs: Signs { keys: &["tool_result"], variable: Some("COPILOT_CLI"), impostors: &["VSCODE_PID"], ..NO_SIGNS },
        dialect: Dialect::Flat,
        waking: Some(Waking::Extension),
        resume: Resume::Attached("--resume"),
        ..PLAIN
    },
    Agent {
        name: "cursor",
        program: Some("cursor-agent"),
        clients: &["cursor"],
        signs: Signs { keys: &["cursor_version", "conversation_id"], ..NO_SIGNS },
        events: &[
            ("sessionStart", Moment::Start),
            ("beforeSubmitPrompt", Moment::Prompt),
            ("preToolUse", Moment::BeforeTool),
            ("postToolUse", Moment::AfterTool),
            ("postToolUseFailure", Moment::AfterTool),
            ("stop", Moment::Stop),
            ("sessionEnd", Moment::End),
        ],
        deaf_at: &["postToolUseFailure"],
        dialect: Dialect::Snake,
        resume: Resume::Attached("--resume"),
        ..PLAIN
    },
    Agent {
        name: "pi",
        clients: &["pi"],
        variables: &["PI_SESSION_ID"],
        has_subagents: false,
        continuation: Continuation::Context,
        waking: Some(Waking::Exit),
        resume: Resume::Option("--session"),
        ..PLAIN
    },
    Agent {
        name: "opencode",
        clients: &["opencode"],
        // opencode has no such variable of its own; our plugin sets this one.
        variables: &["OPENCODE_SESSION_ID"],
        continuation: Continuation::Context,
        waking: Some(Waking::Exit),
        resume: Resume::Option("--session"),
        ..PLAIN
    },
    Agent {
        name: "claude",
        clients: &["claude-code"],
        variables: &["CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID"],
        // VS Code's payloads have a `timestamp`, and Factory Droid sets the variable.
        signs: Signs {
            session: Some("CLAUDE_CODE_SESSION_ID"),
            impostors: &["timestamp", "FACTORY_PROJECT_DIR"],
            ..NO_SIGNS
        },
        process: Some("CLAUDE_PID"),
        headless: Some(Headless {
            attended: "CLAUDE_CODE_SESSION_ATTENDED",
            background: "CLAUDE_JOB_DIR",
            one_off: ("CLAUDE_CODE_ENTRYPOINT", "sdk"),
        }),
        continuation: Continuation::Context,
        waking: Some(Waking::Exit),
        transcript: Some(Transcript::Messages),
        // In the background it waits for the person at a question, where `-p` would deny it without a word.
        revival: Some(Revival {
            detach: "--bg",
            attach: "claude attach",
            inherited: &[
                "CLAUDECODE",
                "CLAUDE_CODE_CHILD_SESSION",
                "CLAUDE_CODE_CHILD_NOTES_DIR",
                "CLAUDE_CODE_MESSAGING_SOCKET",
                "CLAUDE_CODE_MESSAGING_TOKEN",
                "CLAUDE_EFFORT",
                "CLAUDE_ENV_FILE",
                "CLAUDE_PLUGIN_ROOT",
                "CLAUDE_PLUGIN_DATA",
                PROJECT_VARIABLE,
            ],
            permissions: Permissions {
                option: "--permission-mode",
                key: &["permissions", "defaultMode"],
                modes: &["plan", "dontAsk", "default", "manual", "acceptEdits", "auto", "bypassPermissions"],
                default: "default",
                unsaid: Some("bypassPermissions"),
                folder: ("CLAUDE_CONFIG_DIR", ".claude"),
                files: &["settings.json", "settings.local.json"],
            },
        }),
        ..PLAIN
    },
];

pub(super) fn named(name: &str) -> Option<&'static Agent> {
    AGENTS.iter().find(|agent| agent.name == name)
}

/// The point in a session that an event's name stands for, in any agent's words.
pub(super) fn moment_of(event: &str) -> Option<Moment> {
    let mut events = COMMON_EVENTS.iter().chain(AGENTS.iter().flat_map(|agent| agent.events));
    events.find(|(name, _)| *name == event).map(|(_, moment)| *moment)
}

/// The name of the agent's program.
pub fn program(agent: &str) -> &str {
    named(agent).and_then(|agent| agent.program).unwrap_or(agent)
}

/// The programs of the agents that a watcher may resume.
pub fn resumable_programs() -> impl Iterator<Item = &'static str> {
    AGENTS.iter().filter(|agent| agent.revival.is_some()).map(|agent| program(agent.name))
}

/// The agent that an MCP client's name belongs to.
pub fn of_client(client: &str) -> Option<&'static str> {
    let client = client.to_ascii_lowercase();
    let fits = |start: &&str| client.strip_prefix(start).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
    AGENTS.iter().find(|agent| agent.clients.iter().any(fits)).map(|agent| agent.name)
}

/// The variables that name a session, in the order they are tried, each with the agent that sets it.
pub fn session_variables() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    let theirs = AGENTS.iter().flat_map(|agent| agent.variables.iter().map(|&variable| (variable, Some(agent.name))));
    std::iter::once((OUR_VARIABLE, None)).chain(theirs)
}

/// The way that `agent` continues a turn, if it has one.
pub fn continuation(agent: &str) -> Option<Continuation> {
    named(agent).map(|agent| agent.continuation)
}

/// The form of reply that `agent` reads.
pub fn dialect(agent: &str) -> Dialect {
    named(agent).map(|agent| agent.dialect).unwrap_or_default()
}

/// Whether context given in answer to `event` reaches the agent's model.
pub fn takes_context_at(agent: &str, event: &str) -> bool {
    named(agent).is_none_or(|agent| !agent.deaf_at.contains(&event))
}

/// Whether a call that is marked as a subagent's really is one.
pub fn has_subagents(agent: &str) -> bool {
    named(agent).is_none_or(|agent| agent.has_subagents)
}

/// Whether the parent of the agent's MCP server is a process that holds one session at a time.
pub fn is_parent_of_servers(agent: &str) -> bool {
    named(agent).is_some_and(|agent| agent.process.is_some())
}

/// The form of the agent's transcript, if it shows a turn that ended with no Stop.
pub fn transcript(agent: &str) -> Option<Transcript> {
    named(agent)?.transcript
}

/// The command that resumes a session, if the agent has one.
pub fn resume_command(agent: &str, session: &str) -> Option<Vec<String>> {
    let (program, could_be_option) = (program(agent), session.starts_with('-'));
    let words: &[&str] = match named(agent).filter(|_| !session.contains('\0'))?.resume {
        Resume::Attached(option) => &[program, &format!("{option}={session}")],
        Resume::Option(option) if could_be_option => &[program, &format!("{option}={session}")],
        Resume::Subcommand(word) if could_be_option => &[program, word, "--", session],
        Resume::Option(word) | Resume::Subcommand(word) => &[program, word, session],
    };
    Some(words.iter().map(|&word| word.to_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_row_hides_another() {
        for agent in AGENTS {
            assert!(agent.clients.iter().all(|client| of_client(client) == Some(agent.name)));
            assert!(agent.events.iter().all(|(event, moment)| moment_of(event) == Some(*moment)));
            assert!(std::ptr::eq(named(agent.name).unwrap(), agent), "{} has two rows", agent.name);
        }
        assert!(named(DEFAULT).is_some());
    }

    #[test]
    fn a_session_id_is_never_read_as_an_option() {
        for agent in AGENTS {
            let command = resume_command(agent.name, "--yolo").unwrap();
            let at = command.iter().position(|word| word == "--yolo");
            assert!(at.is_none_or(|at| command[at - 1] == "--"), "{command:?}");
        }
    }

    #[test]
    fn an_unknown_agent_is_neither_continued_nor_resumed() {
        assert_eq!((continuation("other"), resume_command("other", "s1")), (None, None));
    }
}
