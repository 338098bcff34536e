//! The way back to a session. Ids and folders are only ever arguments.

use std::env;
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use pr_tracker_sdk::{Multiplexer, SessionInfo, printable};

use crate::failure::Failure;
use crate::output::say;
use crate::words::{name, whereabouts};

/// A way to a session that is known to be open.
pub(crate) enum Route {
    Pane { multiplexer: Multiplexer, id: String, socket: Option<String>, place: String },
    Resume(Command),
}

impl Route {
    /// Fails for a session that runs in no known pane, since a second copy would fight it.
    pub(crate) fn to(session: &SessionInfo) -> Result<Self, Failure> {
        let (name, place) = (name(session), whereabouts(session));
        if let Some((id, multiplexer)) = session.pane.clone().zip(session.multiplexer) {
            return Ok(Self::Pane { multiplexer, id, socket: session.socket.clone(), place });
        }
        let words = session.resume.as_deref().unwrap_or_default();
        let by_hand = words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
        let problem = match (words.split_first(), session.cwd.as_deref().filter(|cwd| Path::new(cwd).is_dir())) {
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
                // Ours would send the resumed agent's commands to another session.
                for (name, _) in pr_tracker_sdk::session_variables() {
                    command.env_remove(name);
                }
                return Ok(Self::Resume(command));
            }
        };
        Err(Failure::Message(problem))
    }

    /// Goes there. Where that takes the terminal, this process becomes the agent or tmux.
    pub(crate) fn follow(self) -> Result<ExitCode, Failure> {
        let (multiplexer, id, socket, place) = match self {
            Self::Resume(mut command) => return Err(cannot_run(&command.exec(), &command)),
            Self::Pane { multiplexer, id, socket, place } => (multiplexer, id, socket, place),
        };
        if multiplexer == Multiplexer::Herdr {
            let mut herdr = Command::new(env::var_os("HERDR_BIN_PATH").unwrap_or_else(|| "herdr".into()));
            run(herdr.args(["agent", "focus", &id]).envs(socket.map(|socket| ("HERDR_SOCKET_PATH", socket))))?;
        } else {
            let tmux = |action: &str| {
                let mut tmux = Command::new("tmux");
                tmux.args(socket.iter().flat_map(|socket| ["-S", socket])).args([action, "-t", &id]);
                tmux
            };
            run(&mut tmux("select-window"))?;
            run(&mut tmux("select-pane"))?;
            let ours = env::var("TMUX").unwrap_or_default();
            if ours.rsplitn(3, ',').nth(2) == socket.as_deref() {
                // This fails only where no client is attached, and the pane is already selected for the next.
                let _ = run(&mut tmux("switch-client"));
            } else if io::stdin().is_terminal() && io::stdout().is_terminal() {
                let mut attach = tmux("attach-session");
                return Err(cannot_run(&attach.env_remove("TMUX").exec(), &attach));
            }
        }
        say(format_args!("went to {place}"))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn run(command: &mut Command) -> Result<(), Failure> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| cannot_run(&error, command))?;
    let complaint = printable(String::from_utf8_lossy(&output.stderr).trim());
    let failure =
        || Failure::Message(format!("{} could not go to the pane: {complaint}", command.get_program().display()));
    output.status.success().then_some(()).ok_or_else(failure)
}

fn cannot_run(error: &io::Error, command: &Command) -> Failure {
    Failure::Message(format!("cannot run {}: {error}; check that it is on the PATH", command.get_program().display()))
}

/// A word as a person would type it into a shell.
fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=./:".contains(c);
    if word.chars().all(is_plain) { word.to_owned() } else { format!("'{}'", printable(word).replace('\'', r"'\''")) }
}
