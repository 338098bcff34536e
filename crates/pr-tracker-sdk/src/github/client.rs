//! One GraphQL request: its token, its cost, and the failure that its reply stands for.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::github::endpoints::{api_root, graphql_url};
use pr_tracker_core::github::reply::{Body, Outcome};
use pr_tracker_core::polling::budget::{ApiUsage, Denial, Priority, Quota, Receipt};
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::reference::GITHUB_COM;
use pr_tracker_core::settings::{Settings, check_api_url};
use serde_json::{Value, json};

use super::meter::{Bill, Meter};
use super::transport::{self, Answer, header, number};
use super::{Account, Failure, FailureScope};
use crate::Tracker;
use crate::error::{Error, ErrorKind};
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
    meter: Meter<'a>,
    stopwatch: Stopwatch,
    has_hung: Cell<bool>,
}

/// Shows another thread how long a client has been waiting for its reply.
#[derive(Clone, Default)]
pub(crate) struct Stopwatch(Arc<Mutex<Times>>);

#[derive(Clone, Copy, Default)]
struct Times {
    sent_at: Option<Instant>,
    longest: Duration,
}

impl Stopwatch {
    /// Zero between two requests.
    pub(crate) fn waiting_for(&self) -> Duration {
        self.times(|times| times.sent_at.map_or(Duration::ZERO, |sent_at| sent_at.elapsed()))
    }

    /// The time that the slowest request took.
    pub(crate) fn longest(&self) -> Duration {
        self.times(|times| times.longest)
    }

    fn time<T>(&self, request: impl FnOnce() -> T) -> (T, Duration) {
        let sent_at = Instant::now();
        self.times(|times| times.sent_at = Some(sent_at));
        let (result, took) = (request(), sent_at.elapsed());
        self.times(|times| *times = Times { sent_at: None, longest: times.longest.max(took) });
        (result, took)
    }

    fn times<T>(&self, with: impl FnOnce(&mut Times) -> T) -> T {
        with(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A reply that GitHub executed, wholly or in part.
pub(super) struct Reply {
    body: Body,
    /// The token's scopes, for a classic token.
    scopes: Option<String>,
    pub(super) bytes: usize,
}

impl<'a> Client<'a> {
    /// With a ledger, spending and rate limits are shared with other processes at each request.
    pub(crate) fn new(
        tracker: &'a Tracker,
        settings: &'a Settings,
        ledger: Option<&'a Ledger>,
        account: Account,
    ) -> Self {
        let meter = Meter::new(ledger, ApiUsage::default());
        Self { tracker, settings, account, meter, stopwatch: Stopwatch::default(), has_hung: Cell::new(false) }
    }

    /// One for a thread that has no ledger. It starts from `usage`, and its owner stores [`Client::into_bill`].
    pub(crate) fn detached(self, usage: ApiUsage, stopwatch: Stopwatch, follows_hang: bool) -> Self {
        Self { meter: Meter::new(None, usage), stopwatch, has_hung: Cell::new(follows_hang), ..self }
    }

    pub(super) fn with_account(&self, account: Account) -> Self {
        Self::new(self.tracker, self.settings, self.meter.ledger, account)
    }

    pub(crate) fn into_bill(self) -> Bill {
        self.meter.into_bill()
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

    /// Sends a query that costs about `points`.
    pub(super) fn post(
        &self,
        query: &str,
        variables: &Value,
        priority: Priority,
        points: u64,
    ) -> Result<Reply, Failure> {
        if !self.settings.refresh.enabled {
            let why = "refresh.enabled is off, so GitHub is not asked; turn it on in the settings";
            return Err(Error::new(ErrorKind::Disabled, why).into());
        }
        let (host, name) = (&self.account.host, operation_name(query));
        if let Some(denial) = self.meter.usage(&self.account)?.denial(priority, self.tracker.now()) {
            log::debug!("request {name} to {host} is put off until {}", denial.until().iso());
            return Err(Failure::Denied(denial));
        }
        let (url, body) = (graphql_url(&self.api_root()?), json!({"query": query, "variables": variables}));
        let send = || {
            let token = self.account.token(self.tracker, self.settings)?;
            let timeout = if self.has_hung.get() { TIMEOUT_AFTER_A_HANG } else { TIMEOUT };
            let (answer, took) =
                self.stopwatch.time(|| transport::post(self.tracker, &self.account, &url, &token, &body, timeout));
            let answer = answer.map_err(|broken| broken.into_failure(host));
            log::debug!(
                "request {name} to {host}, {priority:?}, about {points} point(s): {} after {} ms",
                match &answer {
                    Ok(answer) => format!("HTTP {}, {} bytes", answer.status, answer.body.len()),
                    Err(_) => "no answer".to_owned(),
                },
                took.as_millis()
            );
            answer.map(|answer| (answer, token))
        };
        let mut sent = send();
        if matches!(&sent, Ok((answer, token)) if answer.status == 401 && self.account.replace_token(self.tracker, token))
        {
            sent = send();
        }
        match sent {
            Ok((answer, _)) => self.interpret(&answer, points),
            Err(failure @ Failure::Failed { scope: scope @ (FailureScope::Request | FailureScope::Hung), .. }) => {
                self.has_hung.set(self.has_hung.get() || scope == FailureScope::Hung);
                self.record(Receipt::Spent { points, quota: None }, None)?;
                Err(failure)
            }
            Err(failure) => Err(failure),
        }
    }

    fn interpret(&self, Answer { status, headers, body: bytes }: &Answer, points: u64) -> Result<Reply, Failure> {
        let quota = (|| {
            let [limit, remaining, reset] =
                ["x-ratelimit-limit", "x-ratelimit-remaining", "x-ratelimit-reset"].map(|name| number(headers, name));
            Some(Quota::reported(limit?, remaining?, reset?, self.tracker.now()))
        })();
        let says_to_wait = quota.is_some_and(|quota| quota.remaining == 0) || headers.contains_key("retry-after");
        let (body, host) = (Body::parse(bytes), &self.account.host);
        let outcome = body.outcome(*status, says_to_wait);
        let receipt = match outcome {
            Outcome::RateLimited => {
                Receipt::Limited { retry_after: number(headers, "retry-after").map(Duration::from_secs), quota }
            }
            Outcome::Unauthorized => Receipt::Spent { points: 0, quota },
            _ => {
                Receipt::Spent { points: body.data["rateLimit"]["cost"].as_u64().unwrap_or(points).min(10_000), quota }
            }
        };
        let limited_until = self.record(receipt, body.data["viewer"]["login"].as_str())?;
        let words = body.errors.first().map_or(&body.message, |error| &error.message);
        let answered = |scope| {
            Failure::new(FailureCause::Outage, scope, format!("{host} answered HTTP {status} {words}").trim_end())
        };
        match outcome {
            Outcome::Executed => {
                Ok(Reply { body, bytes: bytes.len(), scopes: header(headers, "x-oauth-scopes").map(str::to_owned) })
            }
            Outcome::RateLimited => {
                let until = limited_until.unwrap_or(self.tracker.now());
                self.tracker.write_log(&format!("{host} is rate limited until {}", until.iso()));
                Err(Failure::Denied(Denial::RateLimited(until)))
            }
            Outcome::Unauthorized => {
                self.account.forget_refusal(self.tracker);
                let source = self.account.variable(self.tracker).map(|(name, _)| format!(" in {name}"));
                let message = format!("{host} refused the token{} (HTTP 401 {words})", source.unwrap_or_default());
                Err(super::auth::login_failure(self.tracker, &message))
            }
            Outcome::NotGraphQl => Err(Failure::outage(&format!("{host} sent a reply that is not GraphQL"))),
            Outcome::TimedOut => Err(answered(FailureScope::TimedOut)),
            Outcome::Failed => Err(answered(FailureScope::Request)),
        }
    }

    fn record(&self, receipt: Receipt, login: Option<&str>) -> Result<Option<Timestamp>, Error> {
        self.meter.record(&self.account, receipt, login, self.settings, self.tracker.now())
    }
}

/// The word after `query`.
fn operation_name(query: &str) -> &str {
    query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).nth(1).unwrap_or_default()
}

impl Reply {
    /// The repository that was asked for. It is null if it is gone or hidden.
    pub(super) fn repository(&self) -> Result<&Value, Failure> {
        let found = &self.data["repository"];
        let is_explained = self.errors.iter().any(|error| error.path() == ["repository"]);
        if found.is_null() && !is_explained { Err(self.failure()) } else { Ok(found) }
    }

    /// The failure that a reply without the wanted data stands for.
    pub(super) fn failure(&self) -> Failure {
        let message = self.errors.first().map_or("the reply lacks what was asked for", |error| &error.message);
        Failure::outage(&format!("GitHub answered with an error: {message}"))
    }
}

impl Deref for Reply {
    type Target = Body;

    fn deref(&self) -> &Body {
        &self.body
    }
}

impl DerefMut for Reply {
    fn deref_mut(&mut self) -> &mut Body {
        &mut self.body
    }
}
