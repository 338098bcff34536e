//! Sends an event through an agent's own hook and waiter commands, on a ledger made for the purpose.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use pr_tracker_sdk::Tracker;
use pr_tracker_sdk::internal::agent_program;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::os::files::permissions;
use crate::os::inbox::Inbox;
use crate::setup::agents::Agent;
use crate::setup::files::hooks_file::{Hook, HooksFile, Role, WiredHook};
use crate::setup::finding::Finding;
use crate::setup::machine::Machine;
use crate::setup::process::{self, Finished};

const SESSION: &str = "pr-tracker-doctor";
const AFTER_TOOL_EVENTS: [&str; 3] = ["PostToolUse", "AfterTool", "postToolUse"];
/// Where each dialect of reply has its context.
const CONTEXT_KEYS: [&str; 3] = ["/hookSpecificOutput/additionalContext", "/additionalContext", "/additional_context"];
const SETTINGS: &str = "\
refresh.enabled = false
sessions.discover = false
notify.desktop = false
notify.batch_seconds = 0
";

pub(super) fn check(agent: &dyn Agent, file: &HooksFile, wired: &[WiredHook], machine: &Machine) -> Finding {
    let subject = format!("{} test event", agent.title());
    let scratch = match Scratch::new(agent, machine) {
        Ok(scratch) => scratch,
        Err(reason) => {
            let detail = format!("cannot make a scratch ledger: {reason}");
            return Finding::failure(subject, detail, "set TMPDIR to a folder that you can write to");
        }
    };
    match send(&scratch, file, wired) {
        Ok(detail) => Finding::ok(subject, detail),
        Err(detail) => {
            Finding::failure(subject, detail, format!("reinstall pr-tracker, then {}", agent.setup_command()))
        }
    }
}

fn send(scratch: &Scratch, file: &HooksFile, wired: &[WiredHook]) -> Result<&'static str, String> {
    let as_wired =
        |hook: &Hook| wired.iter().find(|found| found.event == hook.event && found.command.arguments == hook.arguments);
    let after_tool = file.hooks.iter().find(|hook| AFTER_TOOL_EVENTS.contains(&hook.event)).and_then(as_wired);
    let after_tool = after_tool.ok_or("no hook runs after a tool call")?;

    let event = scratch.queue_event()?;
    let hook = scratch.run(after_tool, "", json!({"tool_name": "Read"}))?;
    let reply: Value = serde_json::from_str(&hook.stdout).unwrap_or_default();
    let context = CONTEXT_KEYS.iter().find_map(|key| reply.pointer(key)?.as_str()).unwrap_or_default();
    if !hook.status.success() || !context.contains(&event) {
        return Err(format!("the hook did not deliver it ({})", hook.summary()));
    }

    let mut waiters =
        file.hooks.iter().filter(|hook| matches!(hook.role, Role::Waiter | Role::QueueWaiter | Role::InboxWaiter));
    let Some((role, waiter)) = waiters.next_back().and_then(|hook| Some((hook.role, as_wired(hook)?))) else {
        return Ok("delivered by the hook");
    };
    let event = scratch.queue_event()?;
    let inbox = (role == Role::InboxWaiter).then(|| Inbox::open(&scratch.path("inbox"))).transpose();
    let inbox = inbox.map_err(|error| format!("cannot make a socket for it: {error}"))?;
    // That waiter outlives its wake, so it is given a time limit of its own.
    let limit = if inbox.is_some() { " --for 0" } else { "" };
    let waiter = scratch.run(waiter, limit, json!({}))?;
    let woke = match role {
        Role::QueueWaiter => fs::read_to_string(scratch.path("calls")).is_ok_and(|call| call.contains(SESSION)),
        Role::InboxWaiter => inbox.and_then(|inbox| inbox.read().ok()).is_some_and(|sent| sent.contains(SESSION)),
        _ => waiter.status.code() == Some(2) && waiter.stderr.contains(&event),
    };
    if woke {
        Ok("delivered by the hook, and the waiter woke for another")
    } else {
        Err(format!("the waiter did not wake for it ({})", waiter.summary()))
    }
}

struct Scratch {
    folder: TempDir,
    home: PathBuf,
    variables: Vec<(&'static str, OsString)>,
}

impl Scratch {
    fn new(agent: &dyn Agent, machine: &Machine) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("pr-tracker-doctor-").tempdir()?;
        let variables = agent.hook_variables(SESSION, &folder.path().join("inbox"));
        let scratch = Self { folder, home: machine.home.clone(), variables };
        fs::write(scratch.path("settings.toml"), SETTINGS)?;
        // A stand-in for the agent's program, since the real one would refuse a session that it has never heard of.
        write_script(&scratch.path(agent_program(agent.name())), "#!/bin/sh\necho \"$@\" >\"${0%/*}/calls\"\n")?;
        Ok(scratch)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Queues the test event, and returns the line that the hook should print.
    fn queue_event(&self) -> Result<String, String> {
        let tracker = Tracker::builder().state_dir(self.path("state")).build();
        tracker
            .and_then(|tracker| tracker.queue_test_event(SESSION))
            .map_err(|error| format!("cannot queue it: {error}"))
    }

    /// Runs a hook through a shell, as an agent does, but with none of the variables of a session that doctor may be
    /// running in.
    fn run(&self, hook: &WiredHook, more_arguments: &str, mut payload: Value) -> Result<Finished, String> {
        payload["session_id"] = SESSION.into();
        payload["hook_event_name"] = hook.event.as_str().into();
        let mut search_path = self.folder.path().as_os_str().to_owned();
        search_path.push(":");
        search_path.push(env::var_os("PATH").unwrap_or_default());
        let mut command = Command::new("/bin/sh");
        // With `exec`, the process that is killed at the time limit is the waiter itself.
        command
            .arg("-c")
            .arg(format!("exec {}{more_arguments}", hook.command_line))
            .current_dir(self.folder.path())
            .env_clear();
        command.env("HOME", &self.home).env("PATH", search_path);
        command.env("PR_TRACKER_STATE_DIR", self.path("state")).env("PR_TRACKER_CONFIG", self.path("settings.toml"));
        command.envs(self.variables.iter().cloned());
        process::run(&mut command, &payload.to_string()).map_err(|error| format!("`{}`: {error}", hook.command_line))
    }
}

fn write_script(path: &Path, text: &str) -> io::Result<()> {
    fs::write(path, text)?;
    fs::set_permissions(path, permissions(0o700))
}
