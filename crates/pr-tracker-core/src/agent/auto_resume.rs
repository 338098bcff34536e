//! `sessions.auto_resume`: whether a closed session is resumed for its PR's work, and by which command.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::identity::Variables;
use super::session::{HANDOVER_GAP, Liveness};
use super::table::{AGENTS, named, resume_command, session_variables};
use crate::base::text::Text;
use crate::base::time::Timestamp;
use crate::delivery::message::RESUME_LINE;
use crate::event::{Closing, EventKind, StoredEvent};
use crate::pr::comment::AuthorTrust;
use crate::pr::snapshot::{Snapshot, State};

const DAY: Duration = Duration::from_hours(24);
const PER_PR_A_DAY: usize = 3;
const BURST: Duration = Duration::from_mins(30);
/// Of all PRs together.
const PER_BURST: usize = 2;
/// How long an agent may take from its start to its first hook.
pub const START_TIME: Duration = Duration::from_mins(1);
/// The terminal of whichever session started the watcher.
const PANE_VARIABLES: [&str; 3] = ["TMUX", "TMUX_PANE", "HERDR_PANE_ID"];

/// How an agent runs a closed session with no terminal.
pub(super) struct Revival {
    /// The first argument.
    pub(super) detach: &'static str,
    /// The command, less the session's id, with which the person joins it.
    pub(super) attach: &'static str,
    /// More variables that it sets for one session's children.
    pub(super) inherited: &'static [&'static str],
    pub(super) permissions: Permissions,
}

/// Where an agent's default permissions are. It would otherwise restore those that the session last had.
pub(super) struct Permissions {
    pub(super) option: &'static str,
    /// The path to the setting.
    pub(super) key: &'static [&'static str],
    /// Its values, the strictest first.
    pub(super) modes: &'static [&'static str],
    pub(super) default: &'static str,
    /// The mode that is never asked for by name. The agent takes it from its settings, or not at all.
    pub(super) unsaid: Option<&'static str>,
    /// The variable that moves the user's folder, and the folder's name in a home or a project.
    pub(super) folder: (&'static str, &'static str),
    /// The files in a project's folder. The user's has only the first.
    pub(super) files: &'static [&'static str],
}

/// Whether a session that was resumed at `resumed_at` is still to run its first hook.
pub fn is_starting(resumed_at: Option<Timestamp>, active_at: Timestamp, now: Timestamp) -> bool {
    resumed_at.is_some_and(|at| active_at <= at && now.since(at) < START_TIME)
}

/// Whether a session is known to be closed, for long enough that no fork or restart is under way. A day's silence
/// does not show that.
pub fn is_closed(liveness: Liveness, now: Timestamp) -> bool {
    let since = liveness.ended_at.or(liveness.agent_is_gone.then_some(liveness.active_at));
    since.is_some_and(|since| now.since(since) >= HANDOVER_GAP)
}

/// Whether `event`, which would have woken the session, is work for which to resume it.
pub fn is_worth_resuming(event: &StoredEvent, snapshot: &Snapshot) -> bool {
    let is_work =
        event.closing() != Closing::Nothing || matches!(event.kind, EventKind::ParentMerged | EventKind::BaseRecovered);
    let is_from_a_person = |login: &Text| {
        let mut theirs = snapshot.comments.iter().filter(|comment| comment.author.login == *login).peekable();
        theirs.peek().is_some()
            && theirs.all(|comment| {
                !comment.author.is_bot && !matches!(comment.trust, AuthorTrust::Bot | AuthorTrust::TrustedBot)
            })
    };
    let pull = &snapshot.pull;
    is_work && pull.state == State::Open && pull.author.is_viewer && event.author.as_ref().is_none_or(is_from_a_person)
}

/// Whether the limits allow another resume for the PR at `url`, after those `earlier`.
pub fn is_within_limits(url: &str, earlier: &[(String, Timestamp)], now: Timestamp) -> bool {
    let within = |span| earlier.iter().filter(move |(_, at)| now.since(*at) < span);
    within(BURST).count() < PER_BURST && within(DAY).filter(|(other, _)| other == url).count() < PER_PR_A_DAY
}

/// The variables that a resumed agent must not inherit from the watcher, which some other session started.
pub fn foreign_variables() -> impl Iterator<Item = &'static str> {
    let inherited = AGENTS.iter().flat_map(|agent| &agent.revival).flat_map(|revival| revival.inherited).copied();
    Variables::names().chain(session_variables().map(|(name, _)| name)).chain(inherited).chain(PANE_VARIABLES)
}

/// An agent whose closed sessions can be resumed.
pub struct Resumable {
    agent: &'static str,
    revival: &'static Revival,
}

impl Resumable {
    /// `None` for an agent that would run beside an open copy, or with every permission.
    pub fn of(agent: &str) -> Option<Self> {
        named(agent).and_then(|row| Some(Self { agent: row.name, revival: row.revival.as_ref()? }))
    }

    /// The variable that moves the user's folder of settings.
    pub fn folder_variable(&self) -> &'static str {
        self.revival.permissions.folder.0
    }

    /// The files with the default permissions: the user's, then the project's. `moved` is the variable's value.
    pub fn settings_files(&self, moved: Option<PathBuf>, home: &Path, project: &Path) -> Vec<PathBuf> {
        let Permissions { folder: (_, folder), files, .. } = self.revival.permissions;
        let users = moved.unwrap_or_else(|| home.join(folder)).join(files[0]);
        [users].into_iter().chain(files.iter().map(|file| project.join(folder).join(file))).collect()
    }

    /// The command that resumes `session`, given the text of each of the [`Resumable::settings_files`].
    pub fn command(&self, session: &str, settings: &[String]) -> Option<Vec<String>> {
        let permissions = &self.revival.permissions;
        let mode = Some(permissions.mode(settings)).filter(|mode| Some(*mode) != permissions.unsaid);
        let mut words = resume_command(self.agent, session)?;
        let before =
            [self.revival.detach].into_iter().chain(mode.into_iter().flat_map(|mode| [permissions.option, mode]));
        words.splice(1..1, before.map(str::to_owned));
        words.push(RESUME_LINE.to_owned());
        Some(words)
    }

    /// The command with which the person joins the session, if its id is safe to show in one.
    pub fn attach_command(&self, session: &str) -> Option<String> {
        let is_plain = session.starts_with(|c: char| c.is_ascii_alphanumeric())
            && session.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        is_plain.then(|| format!("{} {session}", self.revival.attach))
    }
}

impl Permissions {
    /// The user's default, or a project's if that is stricter. A project's file comes with the PR, so it grants nothing.
    fn mode(&self, settings: &[String]) -> &'static str {
        let rank = |mode: &str| self.modes.iter().position(|known| *known == mode);
        let configured = |text: &String| {
            let root: Value = serde_json::from_str(text).ok().or_else(|| toml::from_str(text).ok())?;
            let profile = root["profile"].as_str().map(|name| &root["profiles"][name]);
            let mode = |table| self.key.iter().fold(table, |table: &Value, key| &table[key]).as_str();
            rank(profile.and_then(mode).or_else(|| mode(&root))?)
        };
        let users = settings.first().and_then(configured).or(rank(self.default));
        let strictest = users.into_iter().chain(settings.iter().skip(1).filter_map(configured)).min();
        strictest.map_or(self.default, |rank| self.modes[rank])
    }
}
