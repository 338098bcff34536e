//! The public differ, and the traits of a reference.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use pr_tracker_core::{DiffState, PrReading, PrRef, diff_events, diff_next};
use serde_json::{Value, json};

fn reading(mut fields: Value) -> PrReading {
    fields["url"] = "https://github.com/acme/web/pull/7".into();
    serde_json::from_value(fields).unwrap()
}

/// The kinds told at each reading, with the state and the reading stored in between.
fn told(readings: &[Value]) -> Vec<String> {
    let mut stored = Value::Null;
    let step = |fields: &Value| {
        let state: Option<DiffState> = serde_json::from_value(stored.clone()).unwrap();
        let reading = serde_json::from_value(json!(reading(fields.clone()))).unwrap();
        let next = diff_next(state.as_ref(), &reading).unwrap();
        stored = json!(next.state);
        next.events.iter().map(|event| event.kind.name()).collect::<Vec<_>>().join(" ")
    };
    readings.iter().map(step).collect()
}

fn at(head: &str, state: &str) -> Value {
    json!({"head_sha": head, "checks": [{"name": "test", "state": state}]})
}

#[test]
fn a_conflict_is_told_once_across_unknown() {
    let states = ["MERGEABLE", "UNKNOWN", "CONFLICTING", "UNKNOWN", "CONFLICTING", "MERGEABLE", "CONFLICTING"];
    assert_eq!(told(&states.map(|it| json!({"mergeable": it}))), ["", "", "conflict", "", "", "", "conflict"]);
}

#[test]
fn a_new_head_is_green_at_its_second_reading() {
    let readings = [at("a", "pending"), at("a", "FAILURE"), at("b", "success"), at("b", "passed"), at("b", "passed")];
    assert_eq!(told(&readings), ["", "checks_failed", "pushed", "checks_passed", ""]);
}

#[test]
fn comments_are_a_baseline_when_first_read_and_outlast_a_reading_without_them() {
    let comment = |id| json!({"reply_to": id, "author": "ann", "actionable": true, "body": "Why?"});
    let (one, two) = (json!({"feedback": [comment(1)]}), json!({"feedback": [comment(1), comment(2)]}));
    assert_eq!(told(&[json!({}), one, json!({}), two.clone(), two]), ["", "", "", "feedback", ""]);
}

#[test]
fn each_removal_from_the_queue_is_told() {
    let readings = [true, false, false, true, false].map(|is_queued| json!({"in_merge_queue": is_queued}));
    let removals: Vec<bool> = told(&readings).iter().map(|kinds| kinds.contains("dequeued")).collect();
    assert_eq!(removals, [false, true, false, false, true]);
}

#[test]
fn another_pr_is_not_compared_unless_it_is_a_renamed_one() {
    let (before, mut after) = (reading(at("a", "pending")), reading(at("b", "failed")));
    after.pr = "acme/api#7".parse().unwrap();
    assert_eq!(diff_events(&before, &after), []);
    assert!(diff_next(Some(&diff_next(None, &before).unwrap().state), &after).is_err());
    after.head_sha.clone_from(&before.head_sha);
    assert_eq!(diff_events(&before, &after).len(), 1);
}

#[test]
fn references_parse_hash_and_sort_in_any_letter_case() {
    let prs =
        ["acme/web#10", "https://github.com/Acme/Web/pull/10", "ACME/web#9"].map(|it| it.parse::<PrRef>().unwrap());
    let hashes = prs.each_ref().map(|pr| {
        let mut hasher = DefaultHasher::new();
        pr.hash(&mut hasher);
        hasher.finish()
    });
    assert_eq!(hashes[0], hashes[1]);
    assert_eq!(BTreeSet::from(prs).iter().map(PrRef::number).collect::<Vec<_>>(), [9, 10]);
    assert!("7".parse::<PrRef>().is_err());
}
