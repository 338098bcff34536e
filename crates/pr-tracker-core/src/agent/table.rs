//! The table of coding agents. To support one, add a row; an agent without a row still gets events through its hooks.

/// The agent that a session is assumed to belong to when nothing names one.
pub const DEFAULT: &str = "claude";
/// The variable that names a session for any agent. It is tried before the agents' own variables.
const OUR_VARIABLE: &str = "PR_TRACKER_SESSION_ID";

/// How an agent can be made to carry on at the end of a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Continuation {
    /// By `additionalContext`.
    Context,
    /// By `decision: "block"`. These agents drop context that is given at Stop.
    Block,
}

/// How an agent's program is given a session to resume.
enum Resume {
    Option(&'static str),
    Subcommand(&'static str),
}

struct Agent {
    /// The value of `--agent`, and the name of the agent's program.
    name: &'static str,
    /// The start of the name that the agent gives as an MCP client.
    client: &'static str,
    /// The variables in which the agent names its session.
    variables: &'static [&'static str],
    continuation: Continuation,
    /// The agent runs a waiter in the background, and wakes when it exits. A waiter would block any other agent.
    waits: bool,
    resume: Resume,
}

// The order matters: an agent inherits the variables of the agent that started it, so agents that are usually started
// by another come first.
static AGENTS: &[Agent] = &[
    Agent {
        name: "codex",
        client: "codex",
        variables: &["CODEX_SESSION_ID"],
        continuation: Continuation::Block,
        waits: false,
        resume: Resume::Subcommand("resume"),
    },
    Agent {
        name: "gemini",
        client: "gemini",
        variables: &[],
        continuation: Continuation::Block,
        waits: false,
        resume: Resume::Option("--resume"),
    },
    Agent {
        name: "pi",
        client: "pi",
        variables: &["PI_SESSION_ID"],
        continuation: Continuation::Context,
        waits: true,
        resume: Resume::Option("--session"),
    },
    Agent {
        name: "opencode",
        client: "opencode",
        // opencode has no such variable of its own; our plugin sets this one.
        variables: &["OPENCODE_SESSION_ID"],
        continuation: Continuation::Context,
        waits: true,
        resume: Resume::Option("--session"),
    },
    Agent {
        name: "claude",
        client: "claude-code",
        variables: &["CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID"],
        continuation: Continuation::Context,
        waits: true,
        resume: Resume::Option("--resume"),
    },
];

fn named(name: &str) -> Option<&'static Agent> {
    AGENTS.iter().find(|agent| agent.name == name)
}

/// The agent that an MCP client's name belongs to.
pub fn of_client(client: &str) -> Option<&'static str> {
    let client = client.to_ascii_lowercase();
    let fits =
        |agent: &&Agent| client.strip_prefix(agent.client).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
    AGENTS.iter().find(fits).map(|agent| agent.name)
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

/// How a waiter was started.
#[derive(Debug, Clone, Copy, Default)]
pub struct WaiterWiring<'a> {
    /// The agent that the waiter's caller names.
    pub named: Option<&'a str>,
    /// The waiter wakes the session through `codex queue`.
    pub queues: bool,
    /// The waiter runs inside the agent's process, and so blocks nothing.
    pub is_embedded: bool,
    /// Claude Code says that nobody attends the session, and the caller did not ask to wait even so.
    pub is_unattended: bool,
}

impl<'a> WaiterWiring<'a> {
    /// The agent to wait for, where `shown` is the one that the payload's shape suggests. `None` if a waiter would
    /// block it.
    pub fn agent_to_wait_for(self, shown: &'a str) -> Option<&'a str> {
        // A payload in Codex's shape overrides `--agent`, because Codex would be blocked for the whole wait.
        let agent = match self.named {
            _ if self.queues => "codex",
            Some(named) if shown == DEFAULT || self.is_embedded => named,
            _ => shown,
        };
        let is_in_background = self.queues || self.is_embedded && self.named == Some(agent);
        let can_wait = is_in_background || named(agent).is_some_and(|agent| agent.waits);
        (can_wait && !(agent == "claude" && self.is_unattended)).then_some(agent)
    }
}

/// The command that resumes a session, if the agent has one.
pub fn resume_command(agent: &str, session: &str) -> Option<Vec<String>> {
    let could_be_option = session.starts_with('-');
    let words: &[&str] = match named(agent).filter(|_| !session.contains('\0'))?.resume {
        Resume::Option(option) if could_be_option => &[agent, &format!("{option}={session}")],
        Resume::Subcommand(word) if could_be_option => &[agent, word, "--", session],
        Resume::Option(word) | Resume::Subcommand(word) => &[agent, word, session],
    };
    Some(words.iter().map(|&word| word.to_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_row_hides_another() {
        for agent in AGENTS {
            assert_eq!(of_client(agent.client), Some(agent.name));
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

    #[test]
    fn a_waiter_never_blocks_its_host() {
        let plain = WaiterWiring::default();
        let named = |name| WaiterWiring { named: Some(name), ..plain };
        for (wiring, shown, waits_for) in [
            (plain, "claude", Some("claude")),
            (named("pi"), "claude", Some("pi")),
            (named("claude"), "codex", None),
            (named("other"), "claude", None),
            (WaiterWiring { queues: true, ..plain }, "codex", Some("codex")),
            (WaiterWiring { is_embedded: true, ..named("other") }, "claude", Some("other")),
            (WaiterWiring { is_embedded: true, ..plain }, "gemini", None),
            (WaiterWiring { is_unattended: true, ..plain }, "claude", None),
            (WaiterWiring { is_unattended: true, ..named("pi") }, "claude", Some("pi")),
        ] {
            assert_eq!(wiring.agent_to_wait_for(shown), waits_for, "{wiring:?} for {shown}");
        }
    }
}
