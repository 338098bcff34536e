//! Whether Codex will run our hooks. It trusts each by a hash of its own making, so only Codex can say.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use pr_tracker_sdk::internal::Runner;
use serde_json::{Value, json};

use crate::setup::files::hook_command::HookCommand;
use crate::setup::finding::Finding;
use crate::setup::machine::{Machine, PROGRAM};
use crate::setup::process::TIME_LIMIT;

const SUBJECT: &str = "Codex trust";
const REVIEW: &str = "start `codex`, and trust the hooks when it asks for a review";
const TIME_TO_EXIT: Duration = Duration::from_secs(2);

pub(super) fn check(machine: &Machine) -> Finding {
    let Some(codex) = machine.find_program("codex") else {
        let detail = "`codex` is not on PATH, so trust cannot be read and an idle session cannot be woken";
        return Finding::warning(SUBJECT, detail, "put `codex` on PATH");
    };
    match list_hooks(&codex, &machine.home) {
        Ok(listing) => judge(&listing["data"][0], machine),
        Err(error) => Finding::warning(SUBJECT, format!("`codex app-server` did not list its hooks ({error})"), REVIEW),
    }
}

fn judge(listing: &Value, machine: &Machine) -> Finding {
    let is_ours = |hook: &&Value| {
        hook["command"].as_str().is_some_and(|command| HookCommand::recognise(command, &machine.executable).is_some())
    };
    let ours: Vec<_> = listing["hooks"].as_array().into_iter().flatten().filter(is_ours).collect();
    let total = ours.len();
    let is_trusted = |hook: &Value| matches!(hook["trustStatus"].as_str(), Some("trusted" | "managed"));
    let untrusted = ours.iter().filter(|hook| !is_trusted(hook)).count();
    let disabled = ours.iter().filter(|hook| hook["enabled"] == false).count();
    if total == 0 {
        let (detail, fix) = match listing["warnings"][0].as_str() {
            Some(warning) => (format!("Codex loads none of the hooks: {warning}"), "put that right"),
            None => ("Codex loads none of the hooks".into(), "codex features enable hooks"),
        };
        Finding::failure(SUBJECT, detail, fix)
    } else if untrusted > 0 {
        Finding::failure(SUBJECT, format!("{untrusted} of {total} hooks are not trusted, so Codex skips them"), REVIEW)
    } else if disabled > 0 {
        let fix = "remove `enabled = false` from their [hooks.state] entries in Codex's config.toml";
        Finding::failure(SUBJECT, format!("{disabled} of {total} hooks are turned off"), fix)
    } else {
        Finding::ok(SUBJECT, format!("all {total} hooks are trusted"))
    }
}

fn list_hooks(codex: &Path, folder: &Path) -> io::Result<Value> {
    let mut server = Command::new(codex)
        .arg("app-server")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let listing = converse(&mut server, folder);
    // The server's stdin is closed by now, which asks it to exit. Having to kill it does not spoil the answer.
    _ = Runner::within(TIME_TO_EXIT).wait(&mut server);
    listing
}

fn converse(server: &mut Child, folder: &Path) -> io::Result<Value> {
    let (mut stdin, stdout) = server.stdin.take().zip(server.stdout.take()).expect("both were piped");
    let (sender, replies) = mpsc::channel::<Value>();
    thread::spawn(move || {
        let lines = BufReader::new(stdout).lines().map_while(Result::ok);
        lines.filter_map(|line| serde_json::from_str(&line).ok()).try_for_each(|reply| sender.send(reply))
    });

    let client = json!({"name": PROGRAM, "version": env!("CARGO_PKG_VERSION")});
    let messages = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [folder.to_string_lossy()]}}),
    ];
    stdin.write_all(messages.map(|message| format!("{message}\n")).concat().as_bytes())?;

    let deadline = Instant::now() + TIME_LIMIT;
    while let Ok(mut reply) = replies.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        if let Some(message) = reply["error"]["message"].as_str() {
            return Err(io::Error::other(message));
        }
        if reply["id"] == 2 {
            return Ok(reply["result"].take());
        }
    }
    Err(io::Error::other("no answer"))
}
