//! One message a line. Unlike rmcp's own transport, this tells when a reply has been written, and answers a line
//! that makes no sense.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::{process, thread};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::handler::Shared;

const MAX_LINE_BYTES: usize = 4 << 20;

pub(super) struct Stdio {
    shared: Arc<Shared>,
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
}

impl Stdio {
    pub(super) fn start(shared: Arc<Shared>) -> Self {
        let (sender, incoming) = mpsc::channel(16);
        thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            while let Some(line) = read_line(&mut stdin) {
                let is_connected = match understand(&line) {
                    Ok(message) => message.is_none_or(|message| sender.blocking_send(message).is_ok()),
                    Err(refusal) => write_line(&refusal).is_ok(),
                };
                if !is_connected {
                    break;
                }
            }
        });
        Self { shared, incoming }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let shared = Arc::clone(&self.shared);
        let sent = tokio::task::spawn_blocking(move || {
            if let Err(error) = write_line(&message) {
                // Nothing more can reach the client. Ending releases the events that the reply held.
                shared.end(&format!("the client stopped reading ({error})"));
                process::exit(0);
            }
            if let JsonRpcMessage::Response(response) = &message {
                shared.finish_request(&response.id, true);
            }
        });
        async { Ok(sent.await?) }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The next line, cut just past the limit. `None` at the end.
fn read_line(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line).ok().filter(|&length| length > 0)?;
    if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
    }
    Some(line)
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line).and_then(|()| stdout.flush())
}

/// Parses a line: a request or notification, `None` for what must not be answered, or else the error to reply with.
fn understand(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, Value> {
    let refusal = |id: &Value, code: ErrorCode, message: String| {
        let id = if id.is_string() || id.is_number() { id } else { &Value::Null };
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
    };
    if line.len() > MAX_LINE_BYTES {
        let message = format!("a message may have at most {MAX_LINE_BYTES} bytes");
        return Err(refusal(&Value::Null, ErrorCode::INVALID_REQUEST, message));
    }
    let text = String::from_utf8_lossy(line);
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Ok(None);
    }
    let value: Value = serde_json::from_str(text)
        .map_err(|error| refusal(&Value::Null, ErrorCode::PARSE_ERROR, format!("that is not JSON: {error}")))?;
    let has = |key: &str| value.get(key).is_some();
    match serde_json::from_str(text) {
        Ok(request @ JsonRpcMessage::Request(_)) => Ok(Some(request)),
        Ok(notification @ JsonRpcMessage::Notification(_)) if !has("id") => Ok(Some(notification)),
        // Ignore a response, since the server sends no requests.
        _ if !has("method") && (has("result") || has("error")) => Ok(None),
        _ if value["method"].is_string() && !has("id") => Ok(None),
        _ => {
            let message = "that is not a JSON-RPC 2.0 request; send one object a line, with jsonrpc, id and method";
            Err(refusal(&value["id"], ErrorCode::INVALID_REQUEST, message.to_owned()))
        }
    }
}
