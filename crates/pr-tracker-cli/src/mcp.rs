//! The MCP server. Its runtime exists only inside [`serve`], so no other command pays for it.

mod handler;
mod page;
mod stdio;
mod tool;
pub(crate) mod tools;

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::{panic, process};

use pr_tracker_sdk::Tracker;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use self::handler::{Handler, Shared};
use self::stdio::Stdio;
use crate::os::signals;
use crate::output::warn;

/// The server's name, in the protocol and in each agent's settings.
pub(crate) const NAME: &str = "pr-tracker";

/// Returns once the client has gone. A server that `is_spare` has a twin in the same client, and does nothing.
pub(crate) fn serve(tracker: Tracker, is_spare: bool) -> io::Result<()> {
    if io::stdin().is_terminal() {
        warn("this speaks MCP on stdin, and is meant to be started by an MCP client; press Ctrl-D to leave");
    }
    let shared = Arc::new(Shared::new(tracker, is_spare));
    log_sudden_exits(&shared)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let reason = runtime.block_on(async {
        let failure = match Handler(Arc::clone(&shared)).serve(Stdio::start(Arc::clone(&shared))).await {
            Ok(running) => running.waiting().await.err().map(|error| error.to_string()),
            Err(ServerInitializeError::ConnectionClosed(_)) => None,
            Err(error) => Some(error.to_string()),
        };
        failure.unwrap_or_else(|| "the client closed the connection".to_owned())
    });
    shared.end(&reason);
    // A call may still be waiting for GitHub. The ledger is safe whenever the process ends.
    runtime.shutdown_background();
    Ok(())
}

fn log_sudden_exits(shared: &Arc<Shared>) -> io::Result<()> {
    let (on_signal, tracker) = (Arc::clone(shared), shared.tracker.clone());
    signals::on_stop(move |signal| {
        on_signal.end(&format!("it got the signal {signal}"));
        process::exit(0);
    })?;
    panic::set_hook(Box::new(move |panic| tracker.write_log(&format!("MCP server {panic}"))));
    Ok(())
}
