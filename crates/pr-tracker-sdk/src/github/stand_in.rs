//! Reading a repository with gh's login when the token in a variable cannot see it.

use std::time::Instant;

use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::reference::Repo;
use serde_json::json;

use super::{Client, Failure};

const QUERY: &str = "query Visible($owner: String!, $name: String!) { rateLimit { cost }
    repository(owner: $owner, name: $name) { pullRequests(first: 1) { nodes { id } } } }";

impl Client<'_> {
    /// Notes that this client was not shown `repo`. Later requests use gh's login, if that is another and sees it.
    pub(super) fn note_hidden(&self, repo: &Repo) {
        let connections = self.tracker.connections();
        // The user may mend this with `gh auth switch` or `gh auth refresh`, so gh is asked afresh.
        self.account.forget_token(self.tracker);
        if self.account.is_stand_in() {
            connections.memory().seen_only_by_gh.remove(repo);
        } else if self.stand_in(repo).is_none() && self.is_seen_by_gh(repo) {
            connections.memory().seen_only_by_gh.insert(repo.clone(), Instant::now());
        }
    }

    /// Runs `ask` with the login that sees `repo`, and again if its failure showed that to be gh's.
    pub(super) fn with_login_for<T>(
        &self,
        repo: &Repo,
        ask: impl Fn(&Client<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        match self.stand_in(repo) {
            Some(client) => ask(&client),
            None => ask(self).or_else(|failure| self.stand_in(repo).map_or(Err(failure), |client| ask(&client))),
        }
    }

    /// The client that reads `repo` in this one's place, if there is one.
    pub(super) fn stand_in(&self, repo: &Repo) -> Option<Self> {
        let account = self.account.clone().reading(repo, self.tracker.connections());
        (account != self.account).then(|| self.with_account(account))
    }

    fn is_seen_by_gh(&self, repo: &Repo) -> bool {
        let Some((_, own)) = self.account.variable_in_use(self.tracker) else { return false };
        let gh = self.with_account(self.account.stand_in());
        let variables = json!({"owner": repo.owner(), "name": repo.name()});
        gh.account.token(self.tracker, self.settings).is_ok_and(|token| token != own.trim())
            && gh
                .post(QUERY, &variables, Priority::Asked, 1)
                .is_ok_and(|reply| reply.errors.is_empty() && reply.data["repository"].is_object())
    }
}
