//! Recognises a check that waits for a person, by its wording.

use super::Diagnosis;

/// A lower-case phrase, and a status description or check title that holds it.
const WAITS: &[(&str, &str)] = &[
    ("authorization required", "Authorization required to deploy."),
    ("authorisation required", "Authorisation required"),
    ("requires authori", "This deployment requires authorization"),
    ("needs authori", "The preview needs authorisation from a team member"),
    ("waiting for authori", "Waiting for authorization"),
    ("awaiting authori", "Awaiting authorization"),
    ("must be a member of", "Git author must be a member of the team to deploy"),
    ("account is blocked", "Account is blocked."),
    (" on hold", "Your job is on hold"),
    ("waiting for approval", "Waiting for approval"),
    ("awaiting approval", "Build awaiting approval from a maintainer"),
    ("pending approval", "Deployment pending approval"),
    ("needs approval", "Deploy request needs approval"),
    ("requires approval", "This pipeline requires approval"),
    ("approval required", "Manual approval required"),
    ("manual approval", "Waiting for manual approval"),
    ("waiting for manual action", "Pipeline is waiting for manual action"),
    ("pending review from", "Deploy request pending review from a team owner"),
    ("passed and blocked", "Build #41 passed and blocked"),
    ("payment required", "Payment required"),
    ("spending limit", "Not built: the spending limit was reached"),
    ("out of credits", "The organisation is out of credits"),
    ("upgrade your plan", "Build minutes are used up: upgrade your plan"),
    ("agreement is not signed", "Contributor License Agreement is not signed yet."),
    ("sign the cla", "Please sign the CLA"),
];

/// A lower-case phrase, and the annotation of an Actions job that never started.
const BILLING: &[(&str, &str)] = &[
    ("payments have failed", "The job was not started because recent payments have failed"),
    ("account payment", "An account payment is overdue"),
    ("spending limit", "Your spending limit needs to be increased"),
    ("billing issue", "The account is locked due to a billing issue"),
    ("actions budget", "An Actions budget is preventing further use"),
];

/// Whether a commit status's description or a check run's title or one-line report says that it waits for a person.
pub fn waits_for_person(headline: &str) -> bool {
    // A failing test can quote any of the phrases.
    let text = headline.to_lowercase();
    let has = |start: &str| text.split(|c: char| !c.is_alphanumeric()).any(|word| word.starts_with(start));
    let is_test_result = has("assert") || has("expected") || has("test") && (has("fail") || has("error"));
    has_phrase(headline, WAITS) && !is_test_result
}

impl Diagnosis {
    pub(super) fn is_billing_stop(&self) -> bool {
        !self.has_steps && self.annotations.iter().any(|annotation| has_phrase(annotation, BILLING))
    }
}

fn has_phrase(text: &str, table: &[(&str, &str)]) -> bool {
    let text = text.to_lowercase();
    table.iter().any(|(phrase, _)| text.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_matches_its_example() {
        for row in WAITS.iter().chain(BILLING) {
            assert!(has_phrase(row.1, &[*row]), "{row:?}");
        }
        assert!(WAITS.iter().all(|(_, example)| waits_for_person(example)));
    }

    #[test]
    fn a_failing_test_waits_for_nobody() {
        assert!(!waits_for_person("1 test failed: expected 402 Payment Required"));
        assert!(!waits_for_person("Failing: test_order_is_held (order is on hold)"));
    }

    #[test]
    fn a_wait_may_mention_tests() {
        assert!(waits_for_person("Authorization required to deploy the latest commit."));
        assert!(waits_for_person("Tests are waiting for approval"));
    }

    #[test]
    fn a_report_counts_only_if_it_is_one_line() {
        let waits = |summary: &str| {
            crate::github::parse::diagnosis(&serde_json::json!({"summary": summary})).unwrap().waits_for_person
        };
        assert!(waits("Authorization required to deploy."));
        assert!(!waits("GET /cart\n\n402 Payment Required"));
    }
}
