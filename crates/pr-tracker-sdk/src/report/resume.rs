//! How to reach or resume a session, and how to name it to a person. Ids and folders are only ever passed as arguments,
//! never to a shell.

use std::path::Path;
use std::process::Command;

use pr_tracker_core::agent::location::Multiplexer;
use pr_tracker_core::agent::table::session_variables;
use pr_tracker_core::base::text::printable;

use crate::report::SessionInfo;
use crate::report::who::Match;

/// A way to a session that is known to be open.
#[derive(Debug)]
pub enum Route {
    /// It runs in this pane.
    #[allow(missing_docs)]
    Pane { multiplexer: Multiplexer, id: String, socket: Option<String>, place: String },
    /// It has ended, and this resumes it in its folder.
    Resume(Command),
}

impl Route {
    /// The route to a session. It fails for a live session in no known pane, since resuming would start a second copy.
    pub fn to(session: &SessionInfo) -> Result<Self, String> {
        let (name, place) = (session.full_name(), session.location());
        if let Some((id, multiplexer)) = session.pane.clone().zip(session.multiplexer) {
            return Ok(Self::Pane { multiplexer, id, socket: session.socket.clone(), place });
        }
        let words = session.resume.as_deref().unwrap_or_default();
        let shown: Vec<String> = words.iter().map(|word| printable(word)).collect();
        // Quoting fails only on a NUL, which is not printable.
        let by_hand = shlex::try_join(shown.iter().map(String::as_str)).unwrap_or_default();
        Err(match (words.split_first(), session.cwd.as_deref().filter(|cwd| Path::new(cwd).is_dir())) {
            _ if let Some(pid) = session.pid => {
                format!("{name} is running as process {pid} in {place}; go to its terminal")
            }
            (None, _) if session.live => format!("{name} is running in {place}; go to its terminal"),
            (None, _) => format!("{name} ran in {place}, and pr-tracker does not know how that agent resumes"),
            _ if session.live => {
                format!("{name} is still running in {place}; go to its terminal. If it has crashed, run: {by_hand}")
            }
            (_, None) => format!("the folder of {name} is gone ({place}); to resume it elsewhere, run: {by_hand}"),
            (Some((program, arguments)), Some(cwd)) => {
                let mut command = Command::new(program);
                command.args(arguments).current_dir(cwd).env("PWD", cwd);
                // This process's session variables would send the resumed agent's commands to another session.
                for (name, _) in session_variables() {
                    command.env_remove(name);
                }
                return Ok(Self::Resume(command));
            }
        })
    }
}

/// The one session among the matches, narrowed by an id, the start of one or a pane's id. It never picks between two.
pub fn choose_session<'a>(matches: &'a [Match], wanted: Option<&str>) -> Result<&'a SessionInfo, &'static str> {
    let mut sessions: Vec<_> = matches.iter().map(|found| &found.holder.session).collect();
    if let Some(wanted) = wanted {
        let is_exact = |session: &&SessionInfo| {
            [&session.session_id, &session.pane].iter().any(|id| id.as_deref() == Some(wanted))
        };
        if sessions.iter().any(is_exact) {
            sessions.retain(is_exact);
        } else {
            sessions.retain(|session| session.session_id.as_ref().is_some_and(|id| id.starts_with(wanted)));
        }
    }
    match sessions.split_first() {
        Some((first, rest)) if rest.iter().all(|other| other == first) => Ok(first),
        Some(_) => Err("several sessions match; name the pull request in full, or choose one with --session ID"),
        None => Err("none of the sessions that match has that id"),
    }
}

/// Whether events would reach a session, in words.
pub fn presence(live: bool, listening: bool) -> &'static str {
    match (listening, live) {
        (true, _) => "listening",
        (_, true) => "not listening",
        _ => "ended",
    }
}

#[doc(hidden)]
impl SessionInfo {
    /// Such as `claude abc123`.
    pub fn full_name(&self) -> String {
        let words: Vec<&str> = [&self.agent, &self.session_id].into_iter().flatten().map(String::as_str).collect();
        match self.pane_title.as_deref().filter(|title| !title.is_empty()) {
            _ if !words.is_empty() => printable(&words.join(" ")),
            Some(title) => format!("the pane \"{title}\""),
            None => "a pane".to_owned(),
        }
    }

    /// Its folder, and its pane if it has one.
    pub fn location(&self) -> String {
        let folder = printable(self.cwd.as_deref().unwrap_or("an unknown folder"));
        match self.pane.as_ref().zip(self.multiplexer) {
            Some((pane, multiplexer)) => format!("{folder}, {} pane {}", multiplexer.name(), printable(pane)),
            None => folder,
        }
    }
}
