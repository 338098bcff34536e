//! Going to a session's pane, or resuming it. Ids and folders are only ever passed as arguments, never to a shell.

use std::env;
use std::io::{self, IsTerminal};
use std::process::{Command, ExitCode, Stdio};

use pr_tracker_sdk::Multiplexer;
use pr_tracker_sdk::internal::{Route, printable};

use crate::failure::Failure;
use crate::os::process::exec;
use crate::output::say;

/// Follows a route. Where that takes the terminal, this process becomes the agent or tmux.
pub(crate) fn follow(route: Route) -> Result<ExitCode, Failure> {
    let (multiplexer, id, socket, place) = match route {
        Route::Resume(mut command) => return Err(cannot_run(&exec(&mut command), &command)),
        Route::Pane { multiplexer, id, socket, place } => (multiplexer, id, socket, place),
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
