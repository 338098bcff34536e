//! Which requests are answered, and the headers on every answer.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::api::failure;

const MAX_TARGET_BYTES: usize = 4096;
const LOOPBACK_NAMES: [&str; 2] = ["127.0.0.1", "localhost"];

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";
const HEADERS: [(HeaderName, &str); 6] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// The names that the server goes by, and the token that opens its API.
pub(crate) struct Gate {
    port: u16,
    allowed_hosts: Vec<String>,
    token: String,
}

impl Gate {
    pub(crate) fn new(port: u16, allowed_hosts: Vec<String>, token: String) -> Self {
        Self { port, allowed_hosts, token }
    }

    /// The local link, then one for each allowed host. A browser never sends a fragment, so no proxy logs the token.
    pub(crate) fn links(&self) -> impl Iterator<Item = String> {
        let local = format!("http://127.0.0.1:{}/", self.port);
        let tunnelled = self.allowed_hosts.iter().map(|host| format!("https://{host}/m"));
        [local].into_iter().chain(tunnelled).map(|page| format!("{page}#token={}", self.token))
    }

    fn check(&self, request: &Request) -> Result<(), (StatusCode, &'static str)> {
        let values = |name| request.headers().get_all(name).iter().map(|value| value.to_str().unwrap_or_default());
        let is_our_origin = |origin: &str| {
            origin.strip_prefix("http://").or(origin.strip_prefix("https://")).is_some_and(|rest| self.is_ours(rest))
        };
        let has_our_host = values(header::HOST).count() == 1
            && values(header::HOST).chain(request.uri().authority().map(Authority::as_str)).all(|at| self.is_ours(at));
        let has_body = values(header::CONTENT_LENGTH).any(|length| length != "0")
            || request.headers().contains_key(header::TRANSFER_ENCODING);

        if !has_our_host {
            Err((StatusCode::FORBIDDEN, "this host name is not allowed; for a tunnel, pass --allow-host NAME"))
        } else if !values(header::ORIGIN).all(is_our_origin) {
            Err((StatusCode::FORBIDDEN, "other sites may not call the dashboard"))
        } else if ![Method::GET, Method::HEAD].contains(request.method()) {
            Err((StatusCode::METHOD_NOT_ALLOWED, "the dashboard is read-only"))
        } else if has_body {
            Err((StatusCode::PAYLOAD_TOO_LARGE, "a request may not have a body"))
        } else if request.uri().path_and_query().is_some_and(|target| target.as_str().len() > MAX_TARGET_BYTES) {
            Err((StatusCode::URI_TOO_LONG, "the request is too long"))
        } else if request.uri().path().starts_with("/api/") && !values(header::AUTHORIZATION).any(|v| self.admits(v)) {
            Err((StatusCode::UNAUTHORIZED, "send the token from the link as `Authorization: Bearer TOKEN`"))
        } else {
            Ok(())
        }
    }

    /// Whether a request names this server. Any other name that resolves to loopback is somebody else's site.
    fn is_ours(&self, authority: &str) -> bool {
        let (name, port) = authority.rsplit_once(':').unwrap_or((authority, "80"));
        let is_name = |known: &str| known.eq_ignore_ascii_case(name);
        port.parse().is_ok_and(|port: u16| {
            port == self.port && LOOPBACK_NAMES.into_iter().any(is_name)
                || self.allowed_hosts.iter().any(|host| is_name(host))
        })
    }

    /// Whether a request has the token. The comparison takes constant time.
    fn admits(&self, authorization: &str) -> bool {
        let (scheme, token) = authorization.split_once(' ').unwrap_or_default();
        let difference = token.bytes().zip(self.token.bytes()).fold(0, |sum, (a, b)| std::hint::black_box(sum | a ^ b));
        scheme.eq_ignore_ascii_case("bearer") && token.len() == self.token.len() && difference == 0
    }
}

pub(super) async fn guard(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let mut response = match gate.check(&request) {
        Ok(()) => next.run(request).await,
        Err((status, why)) => failure(status, why),
    };
    let explanation = match response.status() {
        StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
        StatusCode::METHOD_NOT_ALLOWED => Some((header::ALLOW, "GET, HEAD")),
        _ => None,
    };
    let headers = HEADERS.into_iter().chain(explanation);
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// Reads the value of `--allow-host`, which may be pasted as a URL. It is allowed on any port.
pub(crate) fn host_name(typed: &str) -> Result<String, &'static str> {
    let authority = typed.split_once("://").map_or(typed, |(_, rest)| rest).trim_end_matches('/');
    let name = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(authority, |at| at.0);
    let is_label = |label: &str| !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
    let expected = "expected one host name with no wildcard, such as laptop.example.ts.net";
    name.split('.').all(is_label).then(|| name.to_ascii_lowercase()).ok_or(expected)
}
