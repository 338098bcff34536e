//! Listing the user's open PRs.

use std::collections::BTreeSet;

use pr_tracker_core::github::parse::{nodes, pr_on_host};
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::reference::{GITHUB_COM, PrRef};
use pr_tracker_core::settings::Settings;
use serde_json::{Value, json};

use super::pages::MAX_PAGES;
use super::{Account, Client, Failure};
use crate::Tracker;
use crate::error::Error;
use crate::ledger::Ledger;

// The viewer's open PRs. The search API is not used, since its index lags and stops at a thousand.
const MINE: &str = "query Mine($after: String) { rateLimit { cost } viewer { login
    pullRequests(states: OPEN, first: 100, after: $after, orderBy: {field: CREATED_AT, direction: ASC}) {
      pageInfo { hasNextPage endCursor } nodes { url } } } }";

/// A host, and why it could not be asked.
type HostError = (String, Error);

/// The open PRs of every login that is set up, and the hosts where some may be missing.
pub(crate) fn my_open_prs(
    tracker: &Tracker,
    settings: &Settings,
    ledger: Option<&Ledger>,
) -> Result<(Vec<PrRef>, Vec<HostError>), Error> {
    let client = |account| Client::new(tracker, settings, ledger, account);
    let hosts = settings.github.hosts.iter().cloned().chain(tracker.logged_in_hosts());
    let mut accounts: BTreeSet<Account> = hosts.map(|host| Account { host, name: String::new() }).collect();
    accounts.extend(settings.github.accounts.iter().map(|(owner, name)| Account {
        host: owner.rsplit_once('/').map_or(GITHUB_COM, |(host, _)| host).to_owned(),
        name: name.clone(),
    }));
    // Someone who only uses an Enterprise host has no login here, and that is no failure.
    let usual = Account { host: GITHUB_COM.to_owned(), name: String::new() };
    if accounts.is_empty() || client(usual.clone()).has_token() {
        accounts.insert(usual);
    }
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    for account in accounts {
        let host = account.host.clone();
        match client(account).my_open_prs(&mut found) {
            Ok(()) => {}
            Err(Failure::Local(error)) => return Err(error),
            Err(failure) => errors.push((host.clone(), failure.into_error("your open pull requests", &host))),
        }
    }
    Ok((found, errors))
}

impl Client<'_> {
    fn has_token(&self) -> bool {
        self.account.token(self.tracker, self.settings).is_ok()
    }

    /// Adds the login's open PRs to `found`. Those that came before a failure, or beside one, are kept.
    fn my_open_prs(&self, found: &mut Vec<PrRef>) -> Result<(), Failure> {
        let (mut after, mut result) = (Value::Null, Ok(()));
        for _ in 0..MAX_PAGES {
            let reply = self.post(MINE, &json!({"after": after}), Priority::Asked, 1)?;
            let page = &reply.data["viewer"]["pullRequests"];
            found.extend(nodes(page, "").filter_map(|node| pr_on_host(node, &self.account.host)));
            if !reply.errors.is_empty() || !page["nodes"].is_array() {
                result = Err(reply.failure());
            }
            if page["pageInfo"]["hasNextPage"] != true {
                return result;
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
        Err(Failure::outage("the list of open pull requests does not end"))
    }
}
