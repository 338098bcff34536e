//! Going to a session's pane, or resuming it. Ids and folders are only ever passed as arguments, never to a shell.

use std::env;
use std::io::{self, IsTerminal};
use std::process::{Command, ExitCode, Stdio};

use pr_tracker_sdk::Multiplexer;
use pr_tracker_sdk::internal::{Route, printable};
use serde_json::Value;

use crate::failure::Failure;
use crate::os::process::exec;
use crate::output::say;

/// Follows a route. Where that takes the terminal, this process becomes the agent or tmux.
pub(crate) fn follow(route: Route) -> Result<ExitCode, Failure> {
    let (multiplexer, id, socket, mut place) = match route {
        Route::Resume(mut command) => return Err(cannot_run(&exec(&mut command), &command)),
        Route::Pane { multiplexer, id, socket, place } => (multiplexer, id, socket, place),
    };
    if multiplexer == Multiplexer::Herdr {
        let moved_to = focus_in_herdr(&id, socket.as_deref())?;
        place = format!("{}{}", place.strip_suffix(&printable(&id)).unwrap_or(&place), printable(&moved_to));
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
            // `switch-client` fails only if no client is attached, and the pane is already selected for the next one.
            let _ = run(&mut tmux("switch-client"));
        } else if io::stdin().is_terminal() && io::stdout().is_terminal() {
            let mut attach = tmux("attach-session");
            return Err(cannot_run(&exec(attach.env_remove("TMUX")), &attach));
        }
    }
    say(format_args!("went to {place}"))?;
    Ok(ExitCode::SUCCESS)
}

/// Returns the id that the pane has now. One that moves to another workspace gets a new id, while its process keeps
/// the old one, which herdr's `pane` commands still take and `agent focus` does not.
fn focus_in_herdr(id: &str, socket: Option<&str>) -> Result<String, Failure> {
    let herdr = |arguments: [&str; 3]| {
        let mut herdr = Command::new(env::var_os("HERDR_BIN_PATH").unwrap_or_else(|| "herdr".into()));
        run(herdr.args(arguments).envs(socket.map(|socket| ("HERDR_SOCKET_PATH", socket))))
    };
    let reply: Value = serde_json::from_slice(&herdr(["pane", "get", id]).unwrap_or_default()).unwrap_or_default();
    let current = |key: &str| reply["result"]["pane"][key].as_str().filter(|id| !id.starts_with('-'));
    let id = current("pane_id").unwrap_or(id);
    match (herdr(["agent", "focus", id]), current("tab_id")) {
        // It refuses a pane in which it has found no agent, and the nearest it offers is the pane's tab.
        (Err(refusal), Some(tab)) => herdr(["tab", "focus", tab]).map_err(|_| refusal),
        (focused, _) => focused,
    }?;
    Ok(id.to_owned())
}

/// Returns what the command printed.
fn run(command: &mut Command) -> Result<Vec<u8>, Failure> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| cannot_run(&error, command))?;
    let complaint = printable(String::from_utf8_lossy(&output.stderr).trim());
    let failure =
        || Failure::Message(format!("{} could not go to the pane: {complaint}", command.get_program().display()));
    output.status.success().then_some(output.stdout).ok_or_else(failure)
}

fn cannot_run(error: &io::Error, command: &Command) -> Failure {
    Failure::Message(format!("cannot run {}: {error}; check that it is on the PATH", command.get_program().display()))
}
