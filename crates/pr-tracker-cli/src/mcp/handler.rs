//! Answering the client's requests.

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use pr_tracker_sdk::Tracker;
use pr_tracker_sdk::internal::{McpCall, McpClient, Notification, printable};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CancelledNotificationParam, ContentBlock,
    CustomNotification, Implementation, InitializeRequestParams, InitializeResult, JsonObject, ListToolsResult,
    PaginatedRequestParams, RequestId, ServerCapabilities, ServerConfig, ServerNotification,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use serde_json::json;
use tokio::runtime::Handle;

use super::tool::Carried;
use super::tool::Tool;
use super::{NAME, tools};

const CHANNEL: &str = "claude/channel";
const CHANNEL_PUSH: &str = "notifications/claude/channel";
/// How long background work that has panicked is left before it starts again.
const RESTART_DELAY: Duration = Duration::from_mins(1);

/// What the handler, the transport and the background threads share.
pub(super) struct Shared {
    pub(super) tracker: Tracker,
    is_spare: bool,
    client: OnceLock<Arc<McpClient>>,
    /// The events in each reply that has not been written yet.
    claims: Mutex<HashMap<RequestId, Carried>>,
}

impl Shared {
    pub(super) fn new(tracker: Tracker, is_spare: bool) -> Self {
        Self { tracker, is_spare, client: OnceLock::new(), claims: Mutex::default() }
    }

    /// Acknowledges the events of a reply that was written, or else releases them. If that fails their lease lapses,
    /// and they come again.
    pub(super) fn finish_request(&self, request: &RequestId, was_written: bool) {
        let Some(claim) = self.claims().remove(request) else { return };
        let _ = match (claim, was_written) {
            (Carried::Events(claim), true) => self.tracker.acknowledge(&claim),
            (Carried::Events(claim), false) => self.tracker.release(&claim),
            (Carried::Feedback(..), true) => Ok(()),
            (Carried::Feedback(tracker, tick), false) => tracker.feedback_release(None, &tick),
        };
    }

    pub(super) fn end(&self, reason: &str) {
        let unwritten: Vec<_> = self.claims().keys().cloned().collect();
        unwritten.iter().for_each(|request| self.finish_request(request, false));
        let Some(client) = self.client.get().filter(|_| !self.is_spare) else { return };
        // Writing the log would create a removed state folder again.
        if self.tracker.log_path().exists() {
            self.tracker.write_log(&format!("MCP server exits: {reason}"));
        }
        let _ = client.close();
    }

    /// The client. The first call creates it, and starts the work that goes on between calls.
    fn client(&self, info: Option<&Implementation>, peer: &Peer<RoleServer>) -> Arc<McpClient> {
        let start = || {
            let name = info.map_or("unknown", |info| &info.name);
            let client = Arc::new(self.tracker.mcp_client(name));
            if self.is_spare {
                return client;
            }
            let (peer, runtime) = (peer.clone(), Handle::current());
            keep_running(&client, move |client| {
                // A notification is best effort: the events stay queued even if it is lost.
                client.listen(
                    &|notification| drop(runtime.block_on(peer.send_notification(push(notification)))),
                    &|| false,
                );
            });
            keep_running(&client, |client| client.keep_fresh(&|| false));
            self.tracker.write_log(&format!("MCP server started for {name}, version {}", env!("CARGO_PKG_VERSION")));
            client
        };
        Arc::clone(self.client.get_or_init(start))
    }

    fn claims(&self) -> MutexGuard<'_, HashMap<RequestId, Carried>> {
        self.claims.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn keep_running(client: &Arc<McpClient>, work: impl Fn(&McpClient) + Send + 'static) {
    let client = Arc::clone(client);
    thread::spawn(move || {
        while panic::catch_unwind(AssertUnwindSafe(|| work(&client))).is_err() {
            thread::sleep(RESTART_DELAY);
        }
    });
}

fn push(notification: Notification) -> ServerNotification {
    let prs: Vec<String> = notification.prs.iter().map(ToString::to_string).collect();
    let params = json!({"content": notification.text, "meta": {"prs": prs.join(" ")}});
    ServerNotification::CustomNotification(CustomNotification::new(CHANNEL_PUSH, Some(params)))
}

pub(super) struct Handler(pub(super) Arc<Shared>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        capabilities.experimental = Some([(CHANNEL.to_owned(), JsonObject::new())].into());
        let info =
            ServerConfig::new(capabilities).with_server_info(Implementation::new(NAME, env!("CARGO_PKG_VERSION")));
        if self.0.is_spare { info } else { info.with_instructions(self.0.tracker.mcp_instructions()) }
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        context.peer.set_peer_info(request.clone());
        self.0.client(Some(&request.client_info), &context.peer);
        self.negotiate_initialize(&request)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // The newest protocol has no `initialize`, so this may be the first sight of the client.
        self.0.client(context.client_info().as_ref(), &context.peer);
        Ok(ListToolsResult::with_all_items(tools::all().filter(|_| !self.0.is_spare).map(Tool::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = tools::all().find(|tool| tool.name == request.name) else {
            let names: Vec<_> = tools::all().map(|tool| tool.name).collect();
            let message = format!("there is no tool {}; choose from {}", printable(&request.name), names.join(", "));
            return Err(ErrorData::invalid_params(message, None));
        };
        let (client, call) =
            (self.0.client(context.client_info().as_ref(), &context.peer), McpCall::from_meta(&context.meta));
        let answer =
            tokio::task::spawn_blocking(move || tool.call(&client, &call, request.arguments.unwrap_or_default()));
        let crashed = || format!("pr-tracker failed; {} says how", self.0.tracker.log_path().display());
        let result = match answer.await.unwrap_or_else(|_| Err(crashed())) {
            Ok(answer) => {
                self.0.claims().extend(answer.claim.map(|claim| (context.id.clone(), claim)));
                if context.ct.is_cancelled() {
                    self.0.finish_request(&context.id, false);
                }
                let mut result = CallToolResult::structured(answer.value);
                if let Some(text) = answer.text {
                    result.content = vec![ContentBlock::text(text)];
                }
                result
            }
            Err(message) => CallToolResult::error(vec![ContentBlock::text(message)]),
        };
        Ok(result.into())
    }

    /// Releases the events of a cancelled request, since the client ignores its reply.
    async fn on_cancelled(&self, notice: CancelledNotificationParam, _: NotificationContext<RoleServer>) {
        if let Some(request) = notice.request_id {
            self.0.finish_request(&request, false);
        }
    }
}
