//! `pr-tracker mcp`.

use std::process::ExitCode;

use super::tracker;
use crate::failure::Failure;
use crate::setup::agents::plugins_server_is_spare;
use crate::setup::machine::Machine;

/// Serve the tracker's tools to an MCP client, over stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "\
The client starts it. It needs no hooks and no watcher, and logs to the watcher's log.
`pr-tracker setup` adds it to each agent that it wires. For any other client:

  {\"mcpServers\": {\"pr-tracker\": {\"command\": \"pr-tracker\", \"args\": [\"mcp\"]}}}")]
pub(crate) struct Args {
    /// Offer nothing if setup has given the plugin's agent the server too
    #[arg(long, hide = true)]
    from_plugin: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let is_spare = args.from_plugin && Machine::from_env().is_ok_and(|machine| plugins_server_is_spare(&machine));
    crate::mcp::serve(tracker()?, is_spare)
        .map_err(|error| Failure::Message(format!("cannot start the MCP server: {error}")))?;
    Ok(ExitCode::SUCCESS)
}
