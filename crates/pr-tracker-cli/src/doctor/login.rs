//! Whether GitHub accepts each login, and what it may read.

use pr_tracker_sdk::Tracker;
use pr_tracker_sdk::internal::LoginCheck;

use super::failure_from;
use crate::setup::finding::Finding;

const SUBJECT: &str = "Login";

pub(super) fn check(tracker: &Tracker) -> Vec<Finding> {
    // `refresh.enabled = false` stops these requests too, and is reported with the other settings.
    if !tracker.settings().refresh.enabled {
        return Vec::new();
    }
    tracker.check_logins().iter().map(judge).collect()
}

fn judge(check: &LoginCheck) -> Finding {
    match (&check.login, &check.problem) {
        (Some(login), None) if let Some(variable) = check.refused_variable => {
            let detail = format!("{} refuses the token in {variable}, so gh's login {login} is used", check.host);
            Finding::warning(
                SUBJECT,
                detail,
                format!("unset {variable} or renew it; your agents' own gh still uses it"),
            )
        }
        (Some(login), None) => rights(login, &check.host, check.scopes.as_deref(), check.fine_grained),
        (_, problem) => {
            let fix = format!("gh auth login --hostname {}", check.host);
            failure_from(SUBJECT, problem.as_deref().unwrap_or("GitHub named no user"), &fix)
        }
    }
}

/// A narrow token only warns: it is enough for public repositories, and one that fails shows under `Refresh`.
fn rights(login: &str, host: &str, scopes: Option<&[String]>, is_fine_grained: bool) -> Finding {
    if is_fine_grained {
        let detail = format!(
            "{login} on {host} has a fine-grained token, which in private repositories sees only statuses and, with Actions read, Actions' jobs"
        );
        Finding::warning(SUBJECT, detail, format!("use the token from `gh auth login --hostname {host}`"))
    } else if scopes.is_some_and(|scopes| !scopes.iter().any(|scope| scope == "repo")) {
        let detail = format!("{login} on {host} lacks the repo scope, so private repositories cannot be read");
        Finding::warning(SUBJECT, detail, format!("gh auth refresh --hostname {host} --scopes repo"))
    } else {
        Finding::ok(SUBJECT, format!("{login} on {host}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::setup::finding::Verdict;

    #[test]
    fn a_classic_token_needs_the_repo_scope() {
        let with = |scopes: [&str; 2]| rights("me", "github.com", Some(&scopes.map(String::from)), false);
        assert_eq!(with(["gist", "repo"]).verdict, Verdict::Ok);
        let narrow = with(["public_repo", "repo:status"]);
        assert_eq!(narrow.verdict, Verdict::Warning);
        assert!(narrow.to_string().ends_with("fix: gh auth refresh --hostname github.com --scopes repo"));
    }
}
