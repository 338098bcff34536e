//! An MCP client, speaking to `pr-tracker mcp`.

use serde_json::{Value, json};

use crate::{Call, Output, Process, Rig, eventually};

/// A running server. Dropping it kills the server.
pub struct Mcp {
    pub process: Process,
    last_id: u64,
}

impl Mcp {
    /// Starts the server, and says nothing yet.
    #[track_caller]
    pub fn start(call: Call) -> Self {
        Self { process: call.interactive().spawn(), last_id: 0 }
    }

    /// Starts the server, and introduces itself as `client`.
    #[track_caller]
    pub fn connect(call: Call, client: &str) -> Self {
        let mut mcp = Self::start(call);
        mcp.initialize(client);
        mcp
    }

    #[track_caller]
    pub fn initialize(&mut self, client: &str) -> Value {
        let info = json!({"name": client, "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
        let reply = self.ask("initialize", hello);
        self.process.send_line(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        reply["result"].clone()
    }

    /// Sends a request, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let request = json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.process.send_line(&request.to_string());
        self.last_id
    }

    /// Sends a request, and returns the whole reply.
    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let (id, mut reply) = (self.send(method, params), None);
        eventually(&format!("a reply to {method}"), || {
            assert!(self.process.is_running(), "the server ended: {}", self.process.stderr());
            reply = self.received().into_iter().find(|message| message["id"] == id);
            reply.is_some()
        });
        reply.unwrap_or_default()
    }

    /// Calls a tool with that `_meta`, and returns the result, which may be a tool error.
    #[track_caller]
    pub fn try_call(&mut self, tool: &str, arguments: Value, meta: Value) -> Value {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments, "_meta": meta}));
        assert!(reply["result"].is_object(), "{tool} was refused: {reply}");
        reply["result"].clone()
    }

    /// Calls a tool with that `_meta`, insists on success, and returns the structured result.
    #[track_caller]
    pub fn call_with(&mut self, tool: &str, arguments: Value, meta: Value) -> Value {
        let result = self.try_call(tool, arguments, meta);
        assert_ne!(result["isError"], true, "{tool} failed: {result}");
        result["structuredContent"].clone()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.call_with(tool, arguments, json!({}))
    }

    /// The URLs that `subscriptions` lists.
    #[track_caller]
    pub fn subscriptions(&mut self) -> Vec<String> {
        crate::github::sorted_urls(self.call("subscriptions", json!({}))["prs"].as_array().expect("a list"))
    }

    /// The message of `pending_events`; empty if it has no event.
    #[track_caller]
    pub fn pending(&mut self) -> String {
        let result = self.call("pending_events", json!({}));
        result["message"].as_str().filter(|_| result["events"] != json!([])).unwrap_or_default().to_owned()
    }

    /// Every message so far. A line that is not one panics.
    #[track_caller]
    pub fn received(&self) -> Vec<Value> {
        let stdout = self.process.stdout();
        let whole_lines = stdout.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole_lines.map(|line| serde_json::from_str(line).expect("only the protocol is on stdout")).collect()
    }

    /// The parameters of every channel push so far.
    pub fn pushes(&self) -> Vec<Value> {
        let pushes = self.received().into_iter().filter(|message| message["method"] == "notifications/claude/channel");
        pushes.map(|push| push["params"].clone()).collect()
    }

    /// Closes the connection, and insists on a clean exit.
    #[track_caller]
    pub fn close(self) -> Output {
        self.process.wait().exits(0)
    }
}

impl Rig {
    /// `pr-tracker mcp` as Claude Code starts it for a session, not yet started.
    pub fn mcp_call(&self, session: &str) -> Call {
        self.call(&["mcp"]).env("CLAUDE_CODE_SESSION_ID", session)
    }

    /// A connected server for the session called [`SESSION`](crate::SESSION).
    #[track_caller]
    pub fn mcp(&self) -> Mcp {
        Mcp::connect(self.mcp_call(crate::SESSION), "test")
    }
}
