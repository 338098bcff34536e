//! `pr-tracker serve`.

use std::net::{Ipv4Addr, TcpListener};
use std::process::ExitCode;

use super::tracker;
use crate::dashboard::{self, Gate, host_name, token};
use crate::failure::Failure;
use crate::output::{say, warn};

/// Serve a read-only dashboard of pull requests and their sessions, on this machine only
#[derive(clap::Args)]
#[command(after_help = "\
The first line printed is the link to open. It holds a token, which is kept across restarts for 30 days.

Examples:
  pr-tracker serve
  pr-tracker serve --port 7420 --allow-host laptop.example.ts.net    Behind a tunnel, for a phone")]
pub(crate) struct Args {
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Also answer to this host name, which a tunnel gives the dashboard. May be repeated
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    allow_host: Vec<String>,
    /// Make a new token, so that every earlier link stops working
    #[arg(long)]
    new_token: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Failure> {
    let (tracker, wanted) = (tracker()?, args.port.unwrap_or(0));
    let cannot_listen = |error| {
        Failure::Message(format!("cannot listen on port {wanted}: {error}; choose another, or leave --port out"))
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).map_err(cannot_listen)?;
    let token = token::obtain(tracker.state_dir(), args.new_token)?;
    let gate = Gate::new(listener.local_addr().map_err(cannot_listen)?.port(), args.allow_host, token);
    say(gate.links().collect::<Vec<_>>().join("\n"))?;
    if let Err(error) = tracker.start_watcher() {
        warn(error);
    }
    dashboard::serve(listener, gate, tracker).map_err(|error| Failure::Message(format!("cannot serve: {error}")))?;
    Ok(ExitCode::SUCCESS)
}
