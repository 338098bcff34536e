//! Which token a request gets.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use pr_tracker_core::github::endpoints::token_variables;
use pr_tracker_core::polling::read_failure::FailureCause;
use pr_tracker_core::settings::Settings;

use super::{Account, Failure, FailureScope};
use crate::Tracker;
use crate::os::child;

/// How long a token from gh is kept, so that `gh auth switch` reaches a running watcher.
const TOKEN_LIFE: Duration = Duration::from_mins(5);

impl Account {
    pub(super) fn token(&self, tracker: &Tracker, settings: &Settings) -> Result<String, Failure> {
        let refuse = |why: String| Failure::new(FailureCause::Login, FailureScope::Account, &why);
        if !tracker.is_allowed_host(&self.host, settings) {
            return Err(refuse(format!("{} is neither in github.hosts nor logged in with gh", self.host)));
        }
        let variables = token_variables(&self.host);
        let from_variable =
            variables.iter().find_map(|name| tracker.env().tokens.get(name)).filter(|_| self.name.is_empty());
        let token = match from_variable {
            Some(token) => token.trim().to_owned(),
            None => self.token_from_gh(tracker).map_err(|error| {
                if error.kind() == io::ErrorKind::TimedOut {
                    let why = "gh did not give its token in time, as when a keychain waits for an answer; \
                        run `gh auth status` and answer its prompt";
                    return Failure::new(FailureCause::Outage, FailureScope::Account, why);
                }
                let why =
                    if error.kind() == io::ErrorKind::NotFound { "gh is not installed" } else { "gh is not logged in" };
                match self.name.as_str() {
                    "" => refuse(format!("no token for {}: {} is not set and {why}", self.host, variables[0])),
                    name => refuse(format!("no token for the login {name} on {}: {why}", self.host)),
                }
            })?,
        };
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(refuse(format!("the token for {} is empty or malformed", self.host)));
        }
        Ok(token)
    }

    pub(super) fn forget_token(&self, tracker: &Tracker) {
        tracker.connections().memory().tokens.remove(self);
    }

    fn token_from_gh(&self, tracker: &Tracker) -> io::Result<String> {
        if let Some((token, _)) =
            tracker.connections().memory().tokens.get(self).filter(|(_, at)| at.elapsed() < TOKEN_LIFE)
        {
            return Ok(token.clone());
        }
        if !tracker.env().is_inherited {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let mut gh = Command::new("gh");
        gh.args(["auth", "token", "--hostname", &self.host]);
        if !self.name.is_empty() {
            gh.args(["--user", &self.name]);
            for variable in token_variables(&self.host) {
                gh.env_remove(variable);
            }
        }
        let token = child::stdout_of(&mut gh, Duration::from_secs(10))?.trim().to_owned();
        tracker.connections().memory().tokens.insert(self.clone(), (token.clone(), Instant::now()));
        Ok(token)
    }
}
