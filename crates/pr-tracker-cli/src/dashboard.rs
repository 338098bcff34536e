//! The dashboard's server: a page that is part of the executable, and a read-only API for it.

mod api;
mod gate;
mod health;
mod search;
pub(crate) mod token;

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use axum::{Router, middleware};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use pr_tracker_sdk::Tracker;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

pub(crate) use self::gate::{Gate, host_name};

const MAX_CONNECTIONS: usize = 64;
/// Room for the cookies that a tunnel adds.
const MAX_HEAD_BYTES: usize = 32 << 10;
/// How long a connection may take over a request's head, or sit idle.
const HEAD_LIMIT: Duration = Duration::from_secs(10);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 17] = [
    ("/", HTML, include_str!("dashboard/page/index.html")),
    ("/m", HTML, include_str!("dashboard/page/index.html")),
    ("/icon.svg", "image/svg+xml", include_str!("dashboard/page/icon.svg")),
    ("/style.css", "text/css; charset=utf-8", include_str!("dashboard/page/style.css")),
    ("/api.js", SCRIPT, include_str!("dashboard/page/api.js")),
    ("/app.js", SCRIPT, include_str!("dashboard/page/app.js")),
    ("/cards.js", SCRIPT, include_str!("dashboard/page/cards.js")),
    ("/details.js", SCRIPT, include_str!("dashboard/page/details.js")),
    ("/dom.js", SCRIPT, include_str!("dashboard/page/dom.js")),
    ("/filters.js", SCRIPT, include_str!("dashboard/page/filters.js")),
    ("/keys.js", SCRIPT, include_str!("dashboard/page/keys.js")),
    ("/list.js", SCRIPT, include_str!("dashboard/page/list.js")),
    ("/patch.js", SCRIPT, include_str!("dashboard/page/patch.js")),
    ("/resume.js", SCRIPT, include_str!("dashboard/page/resume.js")),
    ("/select.js", SCRIPT, include_str!("dashboard/page/select.js")),
    ("/status.js", SCRIPT, include_str!("dashboard/page/status.js")),
    ("/storage.js", SCRIPT, include_str!("dashboard/page/storage.js")),
];

/// Serves until the process ends. Nothing is written, so a signal may end it at any moment.
pub(crate) fn serve(listener: std::net::TcpListener, gate: Gate, tracker: Tracker) -> io::Result<()> {
    let add_file = |router: Router, (path, kind, text): (_, &'static str, &'static str)| {
        router.route(path, get(async move || ([(CONTENT_TYPE, kind)], text)))
    };
    let router = FILES.into_iter().fold(api::routes(tracker), add_file);
    let router = router.layer(middleware::from_fn_with_state(Arc::new(gate), gate::guard));
    listener.set_nonblocking(true)?;
    // One thread reads the ledger, so that many requests at once take no more memory than one.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(1).build()?;
    runtime.block_on(async { accept(TcpListener::from_std(listener)?, router).await })
}

async fn accept(listener: TcpListener, router: Router) -> io::Result<()> {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_LIMIT).max_buf_size(MAX_HEAD_BYTES).half_close(true);
    let mut open: VecDeque<JoinHandle<_>> = VecDeque::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        open.retain(|connection| !connection.is_finished());
        // Close the oldest connection. Refusing the newest would let idle sockets lock the user out.
        if open.len() >= MAX_CONNECTIONS {
            open.pop_front().inspect(JoinHandle::abort);
        }
        let _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone());
        open.push_back(tokio::spawn(http.serve_connection(TokioIo::new(stream), service)));
        tokio::task::yield_now().await;
    }
}
