//! One GraphQL request: the token, the budget, the time-out and what the reply's status means.

use std::cell::Cell;
use std::io;
use std::time::{Duration, Instant};

use pr_tracker_core::base::limits;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::github::endpoints::{api_root, graphql_url};
use pr_tracker_core::polling::budget::{ApiUsage, Denial, Priority, Quota};
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::reference::GITHUB_COM;
use pr_tracker_core::settings::{Settings, check_api_url};
use serde_json::{Value, json};
use ureq::http::HeaderMap;
use ureq::tls::{RootCerts, TlsConfig};

use super::{Account, Failure, FailureScope};
use crate::Tracker;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::Ledger;

/// A request's time limit. GitHub itself gives up after ten seconds.
const TIMEOUT: Duration = Duration::from_secs(11);
/// The time limit once a request has hung, so that the search for the repository at fault does not take minutes.
const TIMEOUT_AFTER_A_HANG: Duration = Duration::from_secs(4);

/// Asks one host with one account, a request at a time.
pub(crate) struct Client<'a> {
    pub(super) tracker: &'a Tracker,
    pub(super) settings: &'a Settings,
    pub(super) account: Account,
    /// Where spending and rate limits are shared with other processes.
    ledger: Option<&'a Ledger>,
    has_hung: Cell<bool>,
}

/// A reply that GitHub executed, wholly or in part.
pub(super) struct Reply {
    pub(super) data: Value,
    pub(super) errors: Vec<Value>,
    /// The token's scopes, for a classic token.
    scopes: Option<String>,
    pub(super) bytes: usize,
}

impl<'a> Client<'a> {
    pub(crate) fn new(
        tracker: &'a Tracker,
        settings: &'a Settings,
        ledger: Option<&'a Ledger>,
        account: Account,
    ) -> Self {
        Self { tracker, settings, account, ledger, has_hung: Cell::new(false) }
    }

    /// Who the token belongs to, and its scopes if it has any.
    pub(crate) fn viewer(&self) -> Result<(String, Option<String>), Failure> {
        let reply = self.post("query Viewer { viewer { login } }", &json!({}), Priority::Asked, 1)?;
        let login = reply.data["viewer"]["login"].as_str().ok_or_else(|| reply.failure())?;
        Ok((login.to_owned(), reply.scopes))
    }

    pub(crate) fn has_fine_grained_token(&self) -> bool {
        self.account.token(self.tracker, self.settings).is_ok_and(|token| token.starts_with("github_pat_"))
    }

    pub(super) fn api_root(&self) -> Result<String, Failure> {
        let root = match self.tracker.env().api_url.as_deref().filter(|_| self.account.host == GITHUB_COM) {
            Some(url) => check_api_url(url).map_err(|why| format!("PR_TRACKER_GITHUB_API_URL is refused: {why}")),
            None => api_root(&self.account.host, self.settings),
        };
        root.map_err(|why| Failure::new(FailureCause::Outage, FailureScope::Account, &why))
    }

    pub(super) fn agent(&self, root: &str) -> ureq::Agent {
        let connections = self.tracker.connections();
        // Plain HTTP means loopback, and a proxy must not see a token in the clear.
        let is_loopback = root.starts_with("http://");
        let agent = if is_loopback { &connections.loopback_agent } else { &connections.agent };
        let build = || {
            ureq::Agent::config_builder()
                .user_agent(concat!("pr-tracker/", env!("CARGO_PKG_VERSION")))
                .http_status_as_error(false)
                .https_only(!is_loopback)
                .proxy(if is_loopback { None } else { self.tracker.env().proxy() })
                .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
                .build()
                .new_agent()
        };
        agent.get_or_init(build).clone()
    }

    /// Sends a query that costs about `points`.
    pub(super) fn post(
        &self,
        query: &str,
        variables: &Value,
        priority: Priority,
        points: u64,
    ) -> Result<Reply, Failure> {
        if !self.settings.refresh.enabled {
            return Err(Error::new(
                ErrorKind::Disabled,
                "refresh.enabled is off, so GitHub is not asked; turn it on in the settings",
            )
            .into());
        }
        let usage = self.ledger.map(|ledger| ledger.usage(&self.account)).transpose()?.unwrap_or_default();
        let (host, name) = (&self.account.host, operation_name(query));
        if let Some(denial) = usage.denial(priority, points, self.settings, self.tracker.now()) {
            log::debug!("request {name} to {host} is put off until {}", denial.until().iso());
            return Err(Failure::Denied(denial));
        }
        let root = self.api_root()?;
        let token = self.account.token(self.tracker, self.settings)?;
        let request = self.agent(&root).post(graphql_url(&root)).config().max_redirects(0);
        let sent_at = Instant::now();
        let exchange = request
            .timeout_global(Some(if self.has_hung.get() { TIMEOUT_AFTER_A_HANG } else { TIMEOUT }))
            .build()
            .header("Authorization", format!("Bearer {token}"))
            .header("X-Github-Next-Global-ID", "1")
            .send_json(json!({"query": query, "variables": variables}))
            .and_then(|mut response| {
                let body = response.body_mut().with_config().limit(limits::REPLY.bytes as u64).read_to_vec()?;
                Ok((response.status().as_u16(), response.headers().clone(), body))
            });
        log::debug!(
            "request {name} to {host}, {priority:?}, about {points} point(s): {} after {} ms",
            match &exchange {
                Ok((status, _, body)) => format!("HTTP {status}, {} bytes", body.len()),
                Err(error) => format!("no answer ({error})"),
            },
            sent_at.elapsed().as_millis()
        );
        match exchange {
            Ok((status, headers, body)) => self.interpret(status, &headers, &body, points),
            Err(error) => {
                let failure = self.transport_failure(&error);
                if matches!(failure, Failure::Failed { scope: FailureScope::Request, .. }) {
                    self.update_usage(None, |usage, now| usage.spend(points, now))?;
                }
                Err(failure)
            }
        }
    }

    fn interpret(&self, status: u16, headers: &HeaderMap, body: &[u8], points: u64) -> Result<Reply, Failure> {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let number = |name: &str| header(name)?.trim().parse::<u64>().ok();
        let quota = (|| {
            let (limit, remaining) = (number("x-ratelimit-limit")?, number("x-ratelimit-remaining")?);
            Some(Quota::reported(limit, remaining, number("x-ratelimit-reset")?, self.tracker.now()))
        })();
        let bytes = body.len();
        let mut body: Value = serde_json::from_slice(body).unwrap_or_default();
        let errors = body["errors"].as_array().cloned().unwrap_or_default();
        let message = body["message"].as_str().unwrap_or_default().to_owned();

        let says_limited = |text: &str| text.to_lowercase().contains("rate limit");
        let is_limit = |error: &Value| {
            matches!(error["type"].as_str(), Some("RATE_LIMITED" | "RATE_LIMIT"))
                || error["path"].is_null() && error["message"].as_str().is_some_and(says_limited)
        };
        let is_spent = quota.is_some_and(|quota| quota.remaining == 0) || header("retry-after").is_some();
        if status == 429 || status == 403 && (is_spent || says_limited(&message)) || errors.iter().any(is_limit) {
            let wait = number("retry-after").map(Duration::from_secs);
            let until = self.update_usage(None, |usage, now| usage.limited(wait, quota, now))?;
            self.tracker.write_log(&format!("{} is rate limited until {}", self.account.host, until.iso()));
            return Err(Failure::Denied(Denial::RateLimited(until)));
        }

        let data = body.get_mut("data").map(Value::take).unwrap_or_default();
        let cost = data["rateLimit"]["cost"].as_u64().unwrap_or(points).min(10_000);
        self.update_usage(data["viewer"]["login"].as_str(), |usage, now| {
            usage.quota = quota.or(usage.quota);
            usage.answered();
            usage.spend(if status == 401 { 0 } else { cost }, now);
        })?;
        let host = &self.account.host;
        match status {
            200 if !data.is_null() || !errors.is_empty() => {
                Ok(Reply { data, errors, bytes, scopes: header("x-oauth-scopes").map(str::to_owned) })
            }
            200 => Err(Failure::outage(&format!("{host} sent a reply that is not GraphQL"))),
            401 => {
                self.account.forget_token(self.tracker);
                Err(Failure::new(
                    FailureCause::Login,
                    FailureScope::Account,
                    &format!("{host} refused the token (HTTP 401 {message})"),
                ))
            }
            _ => Err(Failure::outage(format!("{host} answered HTTP {status} {message}").trim_end())),
        }
    }

    fn transport_failure(&self, error: &ureq::Error) -> Failure {
        use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof};
        let scope = match error {
            ureq::Error::Timeout(ureq::Timeout::Resolve | ureq::Timeout::Connect) => FailureScope::Account,
            ureq::Error::Timeout(_) => {
                self.has_hung.set(true);
                FailureScope::Request
            }
            ureq::Error::Io(io)
                if matches!(io.kind(), ConnectionAborted | ConnectionReset | BrokenPipe | TimedOut | UnexpectedEof) =>
            {
                FailureScope::Request
            }
            ureq::Error::BodyExceedsLimit(_) => return Failure::outage(&limits::REPLY.exceeded().to_string()),
            ureq::Error::Protocol(_) | ureq::Error::BodyStalled | ureq::Error::Decompress(..) => FailureScope::Request,
            _ => FailureScope::Account,
        };
        Failure::new(FailureCause::Outage, scope, &format!("{} did not answer ({error})", self.account.host))
    }

    fn update_usage<T>(&self, login: Option<&str>, change: impl Fn(&mut ApiUsage, Timestamp) -> T) -> Result<T> {
        let now = self.tracker.now();
        let stored = self.ledger.map(|ledger| {
            ledger.write(|| {
                let mut usage = ledger.usage(&self.account)?;
                let value = change(&mut usage, now);
                ledger.save_usage(&self.account, &usage, login)?;
                Ok(value)
            })
        });
        match stored {
            Some(Err(error)) if error.kind() == ErrorKind::ReadOnly => Ok(change(&mut ApiUsage::default(), now)),
            Some(result) => result,
            None => Ok(change(&mut ApiUsage::default(), now)),
        }
    }
}

/// The word after `query`.
fn operation_name(query: &str) -> &str {
    query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).nth(1).unwrap_or_default()
}

impl Reply {
    /// The errors at or below `path`.
    pub(super) fn errors_under<'a>(&'a self, path: &'a [Value]) -> impl Iterator<Item = &'a Value> {
        self.errors.iter().filter(|error| error["path"].as_array().is_some_and(|found| found.starts_with(path)))
    }

    /// Whether an error has no path, so that it may be the cause of any null in the data.
    pub(super) fn has_stray_error(&self) -> bool {
        self.errors.iter().any(|error| error["path"].as_array().is_none_or(Vec::is_empty))
    }

    /// The failure that a reply without the wanted data stands for.
    pub(super) fn failure(&self) -> Failure {
        let message = self.errors.first().and_then(|error| error["message"].as_str());
        Failure::outage(&format!(
            "GitHub answered with an error: {}",
            message.unwrap_or("the reply lacks what was asked for")
        ))
    }
}
