//! Which token a request gets.

use std::io;
use std::time::{Duration, Instant};

use pr_tracker_core::github::endpoints::token_variables;
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::settings::Settings;

use super::{Account, Failure, FailureScope};
use crate::Tracker;
use crate::os::child;
use crate::tracker::programs::program;

/// How long a token from gh or a provider is kept, so that `gh auth switch` reaches a running watcher.
const TOKEN_LIFE: Duration = Duration::from_mins(5);

/// A token is missing or was refused. What mends that depends on where tokens come from.
pub(super) fn login_failure(tracker: &Tracker, why: &str) -> Failure {
    let cause = if tracker.token_provider().is_some() { FailureCause::Provider } else { FailureCause::Login };
    Failure::new(cause, FailureScope::Account, why)
}

impl Account {
    pub(super) fn token(&self, tracker: &Tracker, settings: &Settings) -> Result<String, Failure> {
        let refuse = |why: String| login_failure(tracker, &why);
        if !tracker.is_allowed_host(&self.host, settings) {
            return Err(refuse(format!("{} is neither in github.hosts nor logged in with gh", self.host)));
        }
        let variables = token_variables(&self.host);
        let token = match self.variable_in_use(tracker) {
            Some((_, token)) => token.trim().to_owned(),
            None => self.ask_for_token(tracker).map_err(|error| {
                if tracker.token_provider().is_some() {
                    return refuse(format!("the token provider gave no token for {}: {error}", self.host));
                }
                if error.kind() == io::ErrorKind::TimedOut {
                    let why = "gh did not give its token in time, as when a keychain waits for an answer; \
                        run `gh auth status` and answer its prompt";
                    return Failure::new(FailureCause::Outage, FailureScope::Account, why);
                }
                let why =
                    if error.kind() == io::ErrorKind::NotFound { "gh is not installed" } else { "gh is not logged in" };
                match self.login() {
                    Some(name) => refuse(format!("no token for the login {name} on {}: {why}", self.host)),
                    None if self.is_stand_in() => refuse(format!("no token for {}: {why}", self.host)),
                    None => refuse(format!("no token for {}: {} is not set and {why}", self.host, variables[0])),
                }
            })?,
        };
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(refuse(format!("the token for {} is empty or malformed", self.host)));
        }
        Ok(token)
    }

    /// The variable that holds this account's token, and that token.
    pub(super) fn variable<'a>(&self, tracker: &'a Tracker) -> Option<(&'static str, &'a String)> {
        let names = token_variables(&self.host)
            .into_iter()
            .filter(|_| self.name.is_empty() && tracker.token_provider().is_none());
        names.into_iter().find_map(|name| Some((name, tracker.env().tokens.get(name)?)))
    }

    /// As [`Account::variable`], unless GitHub has refused that token.
    pub(super) fn variable_in_use<'a>(&self, tracker: &'a Tracker) -> Option<(&'static str, &'a String)> {
        self.variable(tracker).filter(|_| self.refused_variable(tracker).is_none())
    }

    /// The variable whose token GitHub has refused, if gh's login stands in for it.
    pub(crate) fn refused_variable(&self, tracker: &Tracker) -> Option<&'static str> {
        let is_refused = tracker.connections().memory().refused_variables.contains(self);
        self.variable(tracker).map(|(name, _)| name).filter(|_| is_refused)
    }

    /// Asks the provider or gh again, since a process can outlive its token. Returns whether they gave another.
    pub(super) fn replace_token(&self, tracker: &Tracker, refused: &str) -> bool {
        tracker.connections().memory().tokens.retain(|account, (token, _)| account != self || token != refused);
        let is_another = self.ask_for_token(tracker).is_ok_and(|token| !token.is_empty() && token != refused);
        if is_another {
            tracker.connections().memory().refused_variables.insert(self.clone());
        }
        is_another
    }

    /// Has the next request ask gh again.
    pub(super) fn forget_token(&self, tracker: &Tracker) {
        tracker.connections().memory().tokens.retain(|account, _| account != self && *account != self.stand_in());
    }

    /// Has the next request start again from the variable, since no token was accepted.
    pub(super) fn forget_refusal(&self, tracker: &Tracker) {
        self.forget_token(tracker);
        tracker.connections().memory().refused_variables.remove(self);
    }

    fn ask_for_token(&self, tracker: &Tracker) -> io::Result<String> {
        let _turn = tracker.connections().asking_gh.lock();
        if let Some((token, _)) =
            tracker.connections().memory().tokens.get(self).filter(|(_, at)| at.elapsed() < TOKEN_LIFE)
        {
            return Ok(token.clone());
        }
        let token = match tracker.token_provider() {
            Some(provider) => provider(&self.host).map_err(io::Error::other)?,
            None => self.token_from_gh(tracker)?,
        };
        let token = token.trim().to_owned();
        tracker.connections().memory().tokens.insert(self.clone(), (token.clone(), Instant::now()));
        Ok(token)
    }

    fn token_from_gh(&self, tracker: &Tracker) -> io::Result<String> {
        if !tracker.env().is_inherited {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut gh = program(tracker, "gh");
        gh.args(["auth", "token", "--hostname", &self.host]);
        if let Some(login) = self.login() {
            gh.args(["--user", login]);
        }
        for variable in token_variables(&self.host) {
            gh.env_remove(variable);
        }
        child::stdout_of(&mut gh, Duration::from_secs(10))
    }
}
