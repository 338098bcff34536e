//! Which agent runs a hook. Several load Claude Code's hooks, and each inherits the variables of whatever started it.

use std::collections::BTreeMap;

use super::hook::Payload;
use super::table::{AGENTS, Agent, DEFAULT, Waking, named};

/// The variables that agents set for their hooks, as far as the table has a use for them.
#[derive(Clone, Default)]
pub struct Variables(BTreeMap<&'static str, String>);

impl Variables {
    /// Asks `variable` for each of [`Variables::names`].
    pub fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        Self(Self::names().filter_map(|name| Some((name, variable(name)?))).collect())
    }

    /// The variables that belong to one session or one agent's process.
    pub fn names() -> impl Iterator<Item = &'static str> {
        AGENTS.iter().flat_map(|agent| {
            let headless = agent.headless.iter().flat_map(|it| [it.attended, it.background, it.one_off.0]);
            let inbox = match agent.waking {
                Some(Waking::Inbox { socket, token }) => Some([socket, token]),
                _ => None,
            };
            let impostors = agent.signs.impostors.iter().copied().filter(|name| !name.contains(char::is_lowercase));
            let single = [agent.signs.session, agent.signs.variable, agent.process].into_iter().flatten();
            single.chain(headless).chain(inbox.into_iter().flatten()).chain(impostors)
        })
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The id of the agent's process. With a `session`, it is `None` if the variables are another session's.
    pub fn process_of(&self, agent: &str, session: Option<&str>) -> Option<u32> {
        let agent = named(agent)?;
        let is_inherited = self.session_of(agent).zip(session).is_some_and(|(theirs, ours)| theirs != ours);
        self.get(agent.process.filter(|_| !is_inherited)?)?.parse().ok()
    }

    /// Whether the agent runs one prompt and exits, and would wait for a waiter before it did.
    pub(super) fn is_headless(&self, agent: &str) -> bool {
        named(agent).and_then(|agent| agent.headless.as_ref()).is_some_and(|headless| {
            let is_off = |value: &str| ["0", "false", "no", "off"].contains(&value.to_ascii_lowercase().as_str());
            let (entry, one_off) = headless.one_off;
            let is_one_off = self.get(entry).is_some_and(|entry| entry.starts_with(one_off));
            self.get(headless.attended).is_some_and(is_off) && (self.get(headless.background).is_none() || is_one_off)
        })
    }

    /// Whether the variables show that `agent` itself runs the hook of `session`.
    pub(super) fn prove(&self, agent: &str, session: &str) -> bool {
        let names_it = named(agent).and_then(|agent| self.session_of(agent)) == Some(session);
        names_it || self.process_of(agent, Some(session)).is_some()
    }

    fn session_of(&self, agent: &Agent) -> Option<&str> {
        self.get(agent.signs.session?)
    }
}

/// The agent that a hook answers, given the one that it was `wired` for. `None` if another agent has loaded that
/// wiring: the hook would mislabel its sessions, and count as delivered a reply that it drops.
pub fn agent_of<'a>(payload: &Payload<'_>, wired: Option<&'a str>, variables: &Variables) -> Option<&'a str> {
    let shown = shown_agent(payload, variables);
    let Some(wired) = wired else { return Some(shown.unwrap_or(DEFAULT)) };
    let Some(row) = named(wired).filter(|row| !row.signs.impostors.is_empty()) else { return Some(wired) };
    let is_impostor = |sign: &&str| payload.has(sign) || variables.get(sign).is_some();
    // An adapter inside an agent knows what it is.
    let is_it = payload.host_pid().is_some()
        || shown.map_or_else(|| !row.signs.impostors.iter().any(is_impostor), |shown| shown == wired);
    is_it.then_some(wired)
}

/// The agent that the payload and the variables point to, by the surest sign that there is.
fn shown_agent(payload: &Payload<'_>, variables: &Variables) -> Option<&'static str> {
    let by_session = || AGENTS.iter().find(|agent| variables.session_of(agent) == Some(&payload.session_id));
    let by_variable =
        || AGENTS.iter().find(|agent| agent.signs.variable.and_then(|name| variables.get(name)).is_some());
    by_shape(payload).or_else(|| by_session().or_else(by_variable).map(|agent| agent.name))
}

/// The agent that alone sends a payload with these keys or this event.
pub(super) fn by_shape(payload: &Payload<'_>) -> Option<&'static str> {
    let fits = |agent: &&Agent| {
        agent.signs.keys.iter().any(|key| payload.has(key))
            || agent.events.iter().any(|(event, _)| payload.event() == Some(event))
    };
    AGENTS.iter().find(fits).map(|agent| agent.name)
}
