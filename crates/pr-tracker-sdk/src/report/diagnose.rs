//! Checks that `doctor` is made of.

use std::collections::BTreeSet;

use pr_tracker_core::delivery::needs_you::Notification;
use pr_tracker_core::diff::{Follower, Start};
use pr_tracker_core::event::{EventKind, StoredEvent};
use pr_tracker_core::reference::{GITHUB_COM, PrRef};

use crate::Tracker;
use crate::delivery::alerts::notify;
use crate::error::{Error, ErrorKind, Result};
use crate::github::{Account, Client};
use crate::ledger::Caller;
use crate::store::{create_ledger, open_ledger};

/// Whether GitHub accepts one login.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoginCheck {
    /// The host.
    pub host: String,
    /// Who the token belongs to, if GitHub accepted it.
    pub login: Option<String>,
    /// A classic token's scopes. Other tokens do not say.
    pub scopes: Option<Vec<String>>,
    /// The token is a fine-grained one, which cannot read check runs in private repositories.
    pub fine_grained: bool,
    /// The variable whose token GitHub refused, if gh's login was used instead.
    pub refused_variable: Option<&'static str>,
    /// What went wrong, and what to do.
    pub problem: Option<String>,
}

#[doc(hidden)]
impl Tracker {
    /// Sends a notification as the settings say, and says why if that fails.
    pub fn send_test_notification(&self) -> Result<(), String> {
        let headline = "This is a test from `pr-tracker doctor`".to_owned();
        notify(self, &self.settings(), &Notification { headline, reason: String::new(), pr: None, title: None })
    }

    /// Asks GitHub who each login is: github.com's, each listed host's, and each in `github.accounts`.
    pub fn check_logins(&self) -> Vec<LoginCheck> {
        let settings = self.settings();
        let default = |host: &str| Account { host: host.to_owned(), name: String::new() };
        let mut accounts: BTreeSet<Account> =
            settings.github.hosts.iter().chain(&self.logged_in_hosts()).map(|host| default(host)).collect();
        // Someone who only has a company host need not log in to github.com.
        if accounts.is_empty() || self.env().tokens.keys().any(|name| !name.contains("ENTERPRISE")) {
            accounts.insert(default(GITHUB_COM));
        }
        accounts.extend(settings.github.accounts.iter().map(|(owner, name)| Account {
            host: owner.split_once('/').map_or(GITHUB_COM, |(host, _)| host).to_owned(),
            name: name.clone(),
        }));
        let ledger = open_ledger(self).ok().flatten();
        let check = |account: Account| {
            let host = account.host.clone();
            let client = Client::new(self, &settings, ledger.as_ref(), account.clone());
            match client.viewer() {
                Ok((login, scopes)) => {
                    let scopes = scopes.map(|list| {
                        list.split([',', ' ']).filter(|scope| !scope.is_empty()).map(str::to_owned).collect()
                    });
                    LoginCheck {
                        host,
                        login: Some(login),
                        scopes,
                        fine_grained: client.has_fine_grained_token(),
                        refused_variable: account.refused_variable(self),
                        problem: None,
                    }
                }
                Err(failure) => {
                    let problem = Some(failure.into_error(&host, &host).to_string());
                    LoginCheck { host, login: None, scopes: None, fine_grained: false, refused_variable: None, problem }
                }
            }
        };
        accounts.into_iter().map(check).collect()
    }

    /// Each setting that is bad or unknown. Unlike [`Tracker::status`], this does not need the ledger.
    pub fn settings_problems(&self) -> Vec<String> {
        self.load_settings().1
    }

    /// Whether `PR_TRACKER_DISABLE` makes every hook do nothing.
    pub fn hooks_disabled(&self) -> bool {
        self.env().hooks_disabled
    }

    /// Reads the whole ledger for damage. One that does not exist yet is sound.
    pub fn check_ledger(&self) -> Result<()> {
        let problems = open_ledger(self)?.map(|ledger| ledger.integrity_problems()).transpose()?.unwrap_or_default();
        let Some(first) = problems.first() else { return Ok(()) };
        let path = self.ledger_path();
        Err(Error::new(
            ErrorKind::Ledger,
            format!("the ledger {} is damaged ({first}); restore a backup, or move it aside", path.display()),
        ))
    }

    /// Has a session follow a made-up PR and queues a failure for it, to try an agent's wiring. Use a scratch state folder.
    /// Returns the event's line.
    pub fn queue_test_event(&self, session: &str) -> Result<String> {
        let pr = PrRef::try_from("https://github.com/pr-tracker/self-test/pull/1".to_owned())?;
        let event = StoredEvent::new(EventKind::ChecksFailed, "checks failing on #1: pr-tracker's own test".to_owned());
        let (ledger, now) = (create_ledger(self)?, self.now());
        ledger.write(|| {
            ledger.touch_session(
                &Caller {
                    id: session.to_owned(),
                    agent: pr_tracker_core::agent::table::DEFAULT.to_owned(),
                    cwd: None,
                    agent_process: None,
                },
                now,
            )?;
            let id = ledger.add_pr(&pr, None, now)?;
            ledger.follow(id, session, "test", &Follower::new(Start::Recorded, now), now)?;
            ledger.enqueue(id, session, std::slice::from_ref(&event), now)
        })?;
        Ok(event.detail)
    }
}
