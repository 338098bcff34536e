//! Finding the open PRs from a branch.

use pr_tracker_core::github::parse::{nodes, pr_on_host};
use pr_tracker_core::polling::branch_lookup::Candidate;
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::reference::Repo;
use serde_json::{Value, json};

use super::{Client, Failure};

// Asks for a branch's newest hundred PRs, since a popular repository has many from forks' `main` or `patch-1`.
const QUERY: &str = "query Branch($owner: String!, $name: String!, $branch: String!) { rateLimit { cost }
    repository(owner: $owner, name: $name) { nameWithOwner defaultBranchRef { name } ...Open parent { ...Open } } }
  fragment Open on Repository {
    pullRequests(headRefName: $branch, states: OPEN, first: 100, orderBy: {field: CREATED_AT, direction: DESC}) {
      nodes { url viewerDidAuthor author { login } headRepository { nameWithOwner } } } }";

/// What a repository and the one it was forked from have for a branch name.
#[derive(Default)]
pub(crate) struct BranchPrs {
    pub(crate) candidates: Vec<Candidate>,
    /// The repository under its current name.
    pub(crate) repo: Option<Repo>,
    pub(crate) is_default_branch: bool,
}

impl Client<'_> {
    pub(crate) fn branch_prs(&self, repo: &Repo, branch: &str, priority: Priority) -> Result<BranchPrs, Failure> {
        let variables = json!({"owner": repo.owner(), "name": repo.name(), "branch": branch});
        let ask = |client: &Client<'_>| client.post(QUERY, &variables, priority, 1);
        let mut reply = self.with_login_for(repo, ask)?;
        if reply.repository()?.is_null() && self.stand_in(repo).is_none() {
            self.note_hidden(repo);
            reply = self.stand_in(repo).map_or(Ok(reply), |client| ask(&client))?;
        }
        let found = reply.repository()?;
        let on_host = |name: &Value| Repo::new(repo.host(), name.as_str()?);
        let candidate = |node: &Value| {
            Some(Candidate {
                pr: pr_on_host(node, repo.host())?,
                by_user: node["viewerDidAuthor"] == true,
                author: node["author"]["login"].as_str().unwrap_or_default().to_owned(),
                head_repo: on_host(&node["headRepository"]["nameWithOwner"]),
            })
        };
        Ok(BranchPrs {
            candidates: nodes(found, "/pullRequests")
                .chain(nodes(found, "/parent/pullRequests"))
                .filter_map(candidate)
                .collect(),
            repo: on_host(&found["nameWithOwner"]),
            is_default_branch: found["defaultBranchRef"]["name"] == branch,
        })
    }
}
