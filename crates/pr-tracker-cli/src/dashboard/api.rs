//! The JSON behind the page. It reads only the ledger.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Query, State};
use axum::http::header::{CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use pr_tracker_sdk::{ErrorKind, PrRef, Revision, Tracker};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{health, search};

/// How long an ETag stays valid while the ledger is not written. It must expire, since a process can end without a
/// write.
const TAG_LIFETIME: Duration = Duration::from_secs(3);
const JSON: &str = "application/json";

struct Api {
    tracker: Tracker,
    latest: Mutex<Option<Tagged>>,
}

/// The ETag of the last reply, and the ledger's revision when it was made.
struct Tagged {
    tag: String,
    revision: Revision,
    at: Instant,
}

#[derive(Deserialize)]
struct Search {
    q: String,
}

#[derive(Deserialize)]
struct OnePr {
    url: PrRef,
}

pub(super) fn routes(tracker: Tracker) -> Router {
    Router::new()
        .route("/api/state", get(state))
        .route("/api/internal/health", get(health))
        .route("/api/internal/search", get(search))
        .route("/api/internal/preview", get(preview))
        .fallback(async || failure(StatusCode::NOT_FOUND, "there is nothing here; the page is at /"))
        .with_state(Arc::new(Api { tracker, latest: Mutex::default() }))
}

async fn state(State(api): State<Arc<Api>>, headers: HeaderMap) -> Response {
    // A proxy that compresses marks the tag as weak.
    let known = headers.get(IF_NONE_MATCH).and_then(|tag| Some(tag.to_str().ok()?.trim_start_matches("W/").to_owned()));
    off_thread(move || {
        let (revision, mut latest) =
            (api.tracker.revision(), api.latest.lock().unwrap_or_else(PoisonError::into_inner));
        let is_current = |tagged: &&Tagged| tagged.revision == revision && tagged.at.elapsed() < TAG_LIFETIME;
        if let Some(Tagged { tag, .. }) = latest.as_ref().filter(is_current)
            && Some(tag) == known.as_ref()
        {
            return Ok((StatusCode::NOT_MODIFIED, [(ETAG, tag)]).into_response());
        }
        let (body, mut hasher) = (encode(&api.tracker.overview()?), DefaultHasher::new());
        body.hash(&mut hasher);
        let tag = format!("\"{:016x}\"", hasher.finish());
        *latest = Some(Tagged { tag: tag.clone(), revision, at: Instant::now() });
        Ok(match Some(&tag) == known.as_ref() {
            true => (StatusCode::NOT_MODIFIED, [(ETAG, tag)]).into_response(),
            false => ([(CONTENT_TYPE, JSON), (ETAG, &tag)], body).into_response(),
        })
    })
    .await
}

async fn health(State(api): State<Arc<Api>>) -> Response {
    off_thread(move || Ok(reply(&health::problems(&api.tracker.status()?, &api.tracker.settings())))).await
}

async fn search(State(api): State<Arc<Api>>, Query(Search { q }): Query<Search>) -> Response {
    off_thread(move || {
        let prs = api.tracker.overview()?.prs;
        Ok(reply(&json!({"urls": search::find(&prs, &q).into_iter().map(|found| &found.pr).collect::<Vec<_>>()})))
    })
    .await
}

async fn preview(State(api): State<Arc<Api>>, Query(OnePr { url }): Query<OnePr>) -> Response {
    off_thread(move || Ok(reply(&api.tracker.preview(&url)?))).await
}

/// Runs `work` on another thread. The ledger may be locked for a while, and the page's files should not wait for it.
async fn off_thread(work: impl FnOnce() -> pr_tracker_sdk::Result<Response> + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(work).await {
        Ok(Ok(response)) => response,
        Ok(Err(error)) if error.kind() == ErrorKind::NotFound => failure(StatusCode::NOT_FOUND, &error.to_string()),
        Ok(Err(error)) => failure(StatusCode::SERVICE_UNAVAILABLE, &error.to_string()),
        Err(panic) => failure(StatusCode::INTERNAL_SERVER_ERROR, &format!("this is a bug in pr-tracker: {panic}")),
    }
}

pub(super) fn failure(status: StatusCode, why: &str) -> Response {
    (status, reply(&json!({"error": why}))).into_response()
}

fn reply(value: &impl Serialize) -> Response {
    ([(CONTENT_TYPE, JSON)], encode(value)).into_response()
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("reports have only strings as keys")
}
