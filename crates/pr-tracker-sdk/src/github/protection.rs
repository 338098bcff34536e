//! Whether a branch is protected.

use pr_tracker_core::github::protection::is_ref_protected;
use pr_tracker_core::polling::budget::Priority;
use pr_tracker_core::reference::Repo;
use serde_json::json;

use super::{Client, Failure};

// Only an admin may read `branchProtectionRule`, and an admin may be given no `refUpdateRule`.
const QUERY: &str = "query Protection($owner: String!, $name: String!, $branch: String!) { rateLimit { cost }
    repository(owner: $owner, name: $name) { defaultBranchRef { name }
      anyone: ref(qualifiedName: $branch) { refUpdateRule { pattern } }
      admin: ref(qualifiedName: $branch) { branchProtectionRule { pattern } }
      rulesets: ref(qualifiedName: $branch) { rules(first: 100) { nodes { type } } } } }";

impl Client<'_> {
    /// Whether the branch is the repository's default one, or is protected. A rule that may not be read counts as none.
    pub(crate) fn is_shared_branch(&self, repo: &Repo, branch: &str, priority: Priority) -> Result<bool, Failure> {
        let variables = json!({"owner": repo.owner(), "name": repo.name(), "branch": format!("refs/heads/{branch}")});
        let reply = self.with_login_for(repo, |client| client.post(QUERY, &variables, priority, 1))?;
        let found = reply.repository()?;
        let is_protected = is_ref_protected(["anyone", "admin", "rulesets"].map(|key| &found[key]));
        Ok(found["defaultBranchRef"]["name"] == branch || is_protected)
    }
}
