//! Makes a PR's checks and feedback fit, for the tools that give them.

use serde_json::{Value, json};

use crate::mcp::page::{List, Page, Rank, cut, size};

/// What the evidence of all checks, and each comment, may take when the whole does not fit.
const EVIDENCE_BYTES: usize = 5000;
const BODY_BYTES: usize = 600;

pub(super) const OF_SHOW: [List; 2] = [("/checks", check_rank), ("/feedback", feedback_rank)];
pub(super) const OF_BASELINE: [List; 2] = [("/baseline/checks", check_rank), ("/baseline/feedback", feedback_rank)];

fn check_rank(check: &Value) -> Rank {
    match check["state"].as_str() {
        Some("passed" | "skipped") => Rank::Passed,
        Some("pending") => Rank::Pending,
        _ => Rank::NeedsAction,
    }
}

pub(super) fn feedback_rank(item: &Value) -> Rank {
    Rank::first_if(item["actionable"] == true)
}

/// Texts are shortened before items are left out, since knowing all that fails matters more than why.
pub(super) fn fit(mut page: Page, offset: usize, lists: &[List; 2], call: &str) -> Value {
    let [checks, feedback] = lists.map(|(pointer, _)| pointer);
    // Few of the other checks will be listed, so they are no reason to shorten anything.
    let mut pressing = Page::new(&page.value);
    pressing.items(checks).filter(|check| check_rank(check) != Rank::NeedsAction).for_each(|check| *check = json!(0));
    if pressing.is_too_large() {
        let (mut quoted, mut room, mut unquoted) = (Vec::new(), EVIDENCE_BYTES, 0);
        for evidence in page.items(checks).map(|check| &mut check["evidence"]).filter(|lines| **lines != json!([])) {
            if quoted.contains(evidence) || size(evidence) > room && !quoted.is_empty() {
                (*evidence, unquoted) = (json!([]), unquoted + 1);
            } else {
                room = room.saturating_sub(size(evidence));
                quoted.push(evidence.clone());
            }
        }
        page.omit("evidence", unquoted, "check_log gives the evidence of a check that has none here.");
        let bodies = page.items(feedback).filter_map(|item| cut(&mut item["body"], BODY_BYTES)).count();
        page.omit("bodies", bodies, "feedback_show, given a comment's url, has the rest of a body that ends in ….");
    }
    page.turn_to(offset, lists, call)
}
