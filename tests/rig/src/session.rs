//! The calls that an agent host makes.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::github::sorted_urls;
use crate::{Call, Pr, Process, Rig, merge, running, sha, url};

/// The session behind the rig's own shortcuts.
pub const SESSION: &str = "s1";

/// The text that a hook's reply gives the agent; empty if there is none.
pub fn context(reply: &Value) -> String {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

/// One agent session, in the shape of Claude Code's hooks.
#[derive(Clone)]
pub struct Session<'a> {
    rig: &'a Rig,
    id: String,
    cwd: PathBuf,
}

impl Session<'_> {
    /// The same session, working in another folder than the home.
    pub fn within(self, folder: impl AsRef<Path>) -> Self {
        Self { cwd: folder.as_ref().to_owned(), ..self }
    }

    pub fn payload(&self, event: &str, more: Value) -> Value {
        merge(json!({"session_id": self.id, "cwd": self.cwd, "hook_event_name": event}), more)
    }

    /// Fires a hook event, and returns the reply or null.
    #[track_caller]
    pub fn event(&self, event: &str, more: Value) -> Value {
        self.rig.hook(&[], &self.payload(event, more))
    }

    #[track_caller]
    pub fn start(&self) -> String {
        context(&self.event("SessionStart", json!({"source": "startup"})))
    }

    #[track_caller]
    pub fn end(&self) {
        self.event("SessionEnd", json!({"reason": "other"}));
    }

    /// The user types something.
    #[track_caller]
    pub fn prompt(&self, text: &str) -> String {
        context(&self.event("UserPromptSubmit", json!({"prompt": text})))
    }

    pub fn shell_payload(&self, command: &str, output: &str) -> Value {
        let call = json!({
            "tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": output, "stderr": ""},
        });
        self.payload("PostToolUse", call)
    }

    /// The agent has run a shell command.
    #[track_caller]
    pub fn shell(&self, command: &str, output: &str) -> String {
        context(&self.rig.hook(&[], &self.shell_payload(command, output)))
    }

    /// The agent opens a pull request, by default with a check `test` running. Nothing has read it from GitHub yet.
    #[track_caller]
    pub fn create<'p>(&self, pr: impl Into<Pr<'p>>, fields: Value) {
        let pr = pr.into();
        let usual = json!({"sha": sha(&format!("{}#{}", pr.repo, pr.number)), "checks": [running("test")]});
        self.rig.github(pr, merge(usual, fields));
        self.shell("gh pr create --fill", &format!("{}\n", url(pr)));
    }

    /// [`create`](Self::create), then a first read.
    #[track_caller]
    pub fn watch<'p>(&self, pr: impl Into<Pr<'p>>, fields: Value) {
        self.create(pr, fields);
        self.rig.refresh();
    }

    /// What the agent's next tool call delivers.
    #[track_caller]
    pub fn told(&self) -> String {
        context(&self.event("PostToolUse", json!({"tool_name": "Read"})))
    }

    /// What makes the agent carry on at the end of its turn; empty if nothing does.
    #[track_caller]
    pub fn woken(&self) -> String {
        context(&self.rig.hook(&["stop"], &self.payload("Stop", json!({}))))
    }

    /// What is waiting, without taking it.
    #[track_caller]
    pub fn queued(&self) -> String {
        self.rig.cli(&["drain", "--peek", "--session", &self.id])
    }

    /// `hook wait ARGS` at the end of a turn, not yet started.
    pub fn wait_call(&self, args: &[&str]) -> Call {
        self.rig.call(&[&["hook", "wait"], args].concat()).stdin(self.payload("Stop", json!({})).to_string())
    }

    /// A waiter that outlasts any test.
    #[track_caller]
    pub fn waiter(&self) -> Process {
        self.wait_call(&["--for", "600"]).spawn()
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        self.rig.list(&["--scope", "session", "--session", &self.id])
    }

    /// The URLs of this session's pull requests, sorted.
    #[track_caller]
    pub fn tracked(&self) -> Vec<String> {
        sorted_urls(&self.rows())
    }
}

impl Rig {
    pub fn session(&self, id: &str) -> Session<'_> {
        Session { rig: self, id: id.to_owned(), cwd: self.home().to_owned() }
    }

    /// The session called [`SESSION`].
    pub fn agent(&self) -> Session<'_> {
        self.session(SESSION)
    }

    /// Runs `hook ARGS`, which must exit 0 with nothing on stderr. Returns its reply, or null.
    #[track_caller]
    pub fn hook(&self, args: &[&str], payload: &Value) -> Value {
        let output = self.call(&[&["hook"], args].concat()).stdin(payload.to_string()).output().exits(0);
        assert_eq!(output.stderr, "", "the hook wrote to stderr");
        if output.stdout.trim().is_empty() { Value::Null } else { output.json() }
    }

    #[track_caller]
    pub fn create<'p>(&self, pr: impl Into<Pr<'p>>, fields: Value) {
        self.agent().create(pr, fields);
    }

    #[track_caller]
    pub fn watch<'p>(&self, pr: impl Into<Pr<'p>>, fields: Value) {
        self.agent().watch(pr, fields);
    }

    #[track_caller]
    pub fn told(&self) -> String {
        self.agent().told()
    }

    #[track_caller]
    pub fn woken(&self) -> String {
        self.agent().woken()
    }

    #[track_caller]
    pub fn queued(&self) -> String {
        self.agent().queued()
    }
}
