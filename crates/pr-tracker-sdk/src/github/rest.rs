//! Requests to one repository's REST API, within GitHub's limits.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

use pr_tracker_core::github::actions::REST_VERSION;
use pr_tracker_core::polling::load::Traffic;
use pr_tracker_core::reference::Repo;
use ureq::http::Response;

use super::transport::{self, header, number};
use super::{Account, Client, Failure};
use crate::Tracker;
use crate::account::Connections;

/// How long a download may take.
const LIMIT: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 3;
/// Requests to the API at once, over all repositories. Downloads from where it redirects to are not counted.
const CONCURRENCY: usize = 16;

/// All that a thread needs to ask.
pub(super) struct Rest {
    tracker: Tracker,
    account: Account,
    root: String,
    token: String,
}

/// Why a request gave nothing.
pub(super) enum Miss {
    /// For a log, this means that it is not written yet.
    NotFound,
    Expired,
    /// The token may not read it.
    Refused,
    Other,
}

impl Client<'_> {
    pub(super) fn rest(&self, repo: &Repo) -> Result<Rest, Failure> {
        let account = self.account.clone().reading(repo, self.tracker.connections());
        Ok(Rest {
            tracker: self.tracker.clone(),
            root: format!("{}/repos/{}", self.api_root()?, repo.full_name()),
            token: account.token(self.tracker, self.settings)?,
            account,
        })
    }
}

impl Rest {
    pub(super) fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.root)
    }

    pub(super) fn connections(&self) -> &Connections {
        self.tracker.connections()
    }

    /// The body at one of [`Rest::url`]'s URLs, or at where that redirects to.
    pub(super) fn get(&self, url: &str) -> Result<ureq::Body, Miss> {
        let mut response = self.ask_api(url)?;
        for _ in 0..MAX_REDIRECTS {
            let location = header(response.headers(), "location").filter(|_| response.status().is_redirection());
            let is_safe = |link: &&str| link.starts_with("https://") || url.starts_with("http://");
            let Some(link) = location.filter(is_safe) else { break };
            // The link is another host's, and must not get the token.
            response = transport::get(&self.tracker, link, &[], LIMIT).map_err(|_| Miss::Other)?;
        }
        match response.status().as_u16() {
            200 => Ok(response.into_body()),
            403 => Err(Miss::Refused),
            404 => Err(Miss::NotFound),
            410 => Err(Miss::Expired),
            _ => Err(Miss::Other),
        }
    }

    fn ask_api(&self, url: &str) -> Result<Response<ureq::Body>, Miss> {
        self.take_turn()?;
        let authorization = format!("Bearer {}", self.token);
        let mut headers = vec![("Authorization", authorization.as_str()), ("X-GitHub-Api-Version", REST_VERSION)];
        headers.push(("Accept", "application/vnd.github+json"));
        let ask = || transport::get(&self.tracker, url, &headers, LIMIT);
        let response = transport::charged(&self.tracker, &self.account, true, ask);
        self.connections().memory().rest_in_flight -= 1;
        self.connections().rest_ended.notify_all();

        let mut response = response.map_err(|_| Miss::Other)?;
        if !matches!(response.status().as_u16(), 403 | 429) {
            return Ok(response);
        }
        let is_spent = number(response.headers(), "x-ratelimit-remaining") == Some(0);
        let until_reset = number(response.headers(), "x-ratelimit-reset")
            .map(|reset| reset.saturating_sub(self.tracker.now().seconds().unsigned_abs()));
        let wait = number(response.headers(), "retry-after").or(is_spent.then(|| until_reset.unwrap_or(3600)));
        let words = response.body_mut().with_config().limit(4096).read_to_string().unwrap_or_default();
        if wait.is_none() && response.status() == 403 && !words.to_lowercase().contains("rate limit") {
            return Err(Miss::Refused);
        }
        let until = Instant::now() + Duration::from_secs(wait.unwrap_or(60).min(3600));
        self.connections().memory().rest_limited.insert(self.account.clone(), until);
        Err(Miss::Other)
    }

    /// Waits until few enough requests are on their way, and counts this one among them.
    fn take_turn(&self) -> Result<(), Miss> {
        let connections = self.connections();
        let memory = connections.rest_ended.wait_while(connections.memory(), |all| all.rest_in_flight >= CONCURRENCY);
        let (mut memory, now) = (memory.unwrap_or_else(PoisonError::into_inner), self.tracker.now());
        let is_limited = memory.rest_limited.get(&self.account).is_some_and(|until| *until > Instant::now());
        let has_room =
            memory.loads.get(&self.account).is_none_or(|load| load.admits(Traffic::Rest, Duration::ZERO, now));
        if is_limited || !has_room {
            return Err(Miss::Other);
        }
        memory.rest_in_flight += 1;
        Ok(())
    }
}
