//! One HTTP exchange with a GitHub host: the proxy, the certificates, the time limit, and what its failure means.

use std::io;
use std::time::{Duration, Instant};

use pr_tracker_core::base::limits;
use pr_tracker_core::polling::read_failure::FailureCause;
use serde_json::Value;
use ureq::http::{HeaderMap, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Proxy, RequestBuilder};

use super::{Account, Failure, FailureScope};
use crate::Tracker;

/// How long a download may stand still.
const STALL: Duration = Duration::from_secs(8);

/// Why an exchange did not take place, or broke off.
pub(super) enum Broken {
    /// This variable does not hold a proxy's URL.
    Proxy(&'static str),
    /// With the variable that named the proxy, if there was one.
    Http(ureq::Error, Option<&'static str>),
}

/// A whole reply.
pub(super) struct Answer {
    pub(super) status: u16,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    header(headers, name)?.trim().parse().ok()
}

/// Sends a GraphQL request, and counts its time against the account.
pub(super) fn post(
    tracker: &Tracker,
    account: &Account,
    url: &str,
    token: &str,
    body: &Value,
    timeout: Duration,
) -> Result<Answer, Broken> {
    let (request, proxy) = configure(tracker, agent(tracker).post(url), url, timeout)?;
    let request = request.header("Authorization", format!("Bearer {token}")).header("X-Github-Next-Global-ID", "1");
    let exchange = || {
        let mut response = request.send_json(body)?;
        let body = response.body_mut().with_config().limit(limits::REPLY.bytes as u64).read_to_vec()?;
        Ok(Answer { status: response.status().as_u16(), headers: response.headers().clone(), body })
    };
    charged(tracker, account, false, exchange).map_err(|error| Broken::Http(error, proxy))
}

/// Starts a download. It follows no redirect.
pub(super) fn get(
    tracker: &Tracker,
    url: &str,
    headers: &[(&str, &str)],
    timeout: Duration,
) -> Result<Response<ureq::Body>, Broken> {
    let (request, proxy) = configure(tracker, agent(tracker).get(url), url, timeout)?;
    let request = request.config().timeout_per_read(Some(STALL)).build();
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    request.call().map_err(|error| Broken::Http(error, proxy))
}

/// Runs an exchange with GitHub's API, and counts its time against the secondary limits.
pub(super) fn charged<T>(tracker: &Tracker, account: &Account, is_rest: bool, exchange: impl FnOnce() -> T) -> T {
    let began = Instant::now();
    let result = exchange();
    let (took, now) = (began.elapsed(), tracker.now());
    tracker.connections().memory().loads.entry(account.clone()).or_default().charge(is_rest, took, now);
    result
}

fn agent(tracker: &Tracker) -> &ureq::Agent {
    tracker.connections().agent.get_or_init(|| {
        ureq::Agent::config_builder()
            .user_agent(concat!("pr-tracker/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections_per_host(8)
            .proxy(None)
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .build()
            .new_agent()
    })
}

fn configure<B>(
    tracker: &Tracker,
    request: RequestBuilder<B>,
    url: &str,
    timeout: Duration,
) -> Result<(RequestBuilder<B>, Option<&'static str>), Broken> {
    // Plain HTTP means loopback, and a proxy must not see a token in the clear.
    let uri = url.parse::<Uri>().ok().filter(|uri| uri.scheme_str() == Some("https"));
    let named = uri.and_then(|uri| tracker.env().proxy(uri.host()?, uri.port_u16().unwrap_or(443)));
    let proxy =
        named.as_ref().map(|(url, variable)| Proxy::new(url).map_err(|_| Broken::Proxy(variable))).transpose()?;
    Ok((request.config().proxy(proxy).timeout_global(Some(timeout)).build(), named.map(|(_, variable)| variable)))
}

impl Broken {
    pub(super) fn into_failure(self, host: &str) -> Failure {
        use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof};
        let whole_account = |message: String| Failure::new(FailureCause::Outage, FailureScope::Account, &message);
        let (error, proxy) = match self {
            Self::Proxy(variable) => return whole_account(format!("{variable} does not hold a proxy's URL")),
            Self::Http(error, proxy) => (error, proxy),
        };
        if let Some(why) = certificate_problem(&format!("{error:?}")) {
            return whole_account(format!("the certificate of {host} cannot be used: {why}"));
        }
        let scope = match &error {
            ureq::Error::Timeout(ureq::Timeout::Resolve | ureq::Timeout::Connect) => FailureScope::Account,
            ureq::Error::Timeout(_) => FailureScope::Hung,
            ureq::Error::Io(io)
                if matches!(io.kind(), ConnectionAborted | ConnectionReset | BrokenPipe | TimedOut | UnexpectedEof) =>
            {
                FailureScope::Request
            }
            ureq::Error::BodyExceedsLimit(_) => return Failure::outage(&limits::REPLY.exceeded().to_string()),
            ureq::Error::Protocol(_) | ureq::Error::BodyStalled | ureq::Error::Decompress(..) => FailureScope::Request,
            _ => FailureScope::Account,
        };
        let way = proxy.map(|variable| format!(" through the proxy in {variable}")).unwrap_or_default();
        Failure::new(FailureCause::Outage, scope, &format!("{host} did not answer{way} ({error})"))
    }
}

/// Says in plain words what rustls names. It is stricter than gh and curl, so that they work proves nothing.
fn certificate_problem(error: &str) -> Option<&'static str> {
    const PROBLEMS: [(&str, &str); 4] = [
        (
            "CaUsedAsEndEntity",
            "it is self-signed and marked as a certificate authority (CA:TRUE), which is not accepted from a server even \
             if it is trusted; reissue it with CA:FALSE, or sign it with a separate authority",
        ),
        (
            "UnknownIssuer",
            "its issuer is not trusted; add that to the system's certificates, or name it in SSL_CERT_FILE",
        ),
        (
            "NotValidForName",
            "it does not list this host among its subject alternative names; a common name is not enough",
        ),
        ("InvalidCertificate(Expired", "it has expired"),
    ];
    PROBLEMS.iter().find(|(name, _)| error.contains(name)).map(|(_, why)| *why)
}
