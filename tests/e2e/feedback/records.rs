//! Which records a PR has, and what each says.

use pr_tracker_rig::{VIEWER, Value, green, json, merge, red, url};

use super::{each, feedback, resolved, rig, said, text, thread, tick};

#[test]
fn wording_and_verdict_give_the_kind() {
    let review = |state: &str, author: &str, body: &str| merge(said(author, body), json!({"state": state}));
    let comments = [
        ("This allows SQL injection", "blocking"),
        ("Non-blocking: rename it", "suggestion"),
        ("Could you add a test?", "request"),
        ("This crashes on None", "request"),
        ("Could you explain the retry?", "question"),
        ("> Please do not merge\n\nIs that still so?", "question"),
        ("Consider `a?.b` and https://example.invalid/security?x", "suggestion"),
        ("```suggestion\nplease(security)\n```", "suggestion"),
        ("FYI, staging is down today", "info"),
        ("FYI, this needs a changelog entry", "request"),
        ("Thanks!", "info"),
    ];
    let reviews = [
        (review("changes_requested", "bo", "Hm"), "blocking"),
        (review("changes_requested", "cy", ""), "blocking"),
        (review("approved", "di", ""), "approval"),
        (review("approved", "ed", "A neat security change"), "approval"),
        (review("approved", "fay", "Fine, but please squash"), "request"),
    ];
    let rig = rig();
    let (said_so, reviewed) = (comments.map(|(body, _)| said("ann", body)), reviews.clone().map(|(review, _)| review));
    rig.github(1, json!({"comments": said_so, "reviews": reviewed}));
    let records = feedback(&rig, &["list", &url(1)])["records"].take();
    let kinds: Vec<&str> = comments.map(|(_, kind)| kind).into_iter().chain(reviews.map(|(_, kind)| kind)).collect();
    assert_eq!(each(&records, "kind"), json!(kinds));
    let queued: Vec<bool> = kinds.iter().map(|kind| !["info", "approval"].contains(kind)).collect();
    assert_eq!(each(&records, "actionable"), json!(queued));
}

#[test]
fn only_words_that_count_are_queued_and_a_strangers_are_never_shown() {
    let rig = rig();
    rig.settings("[notify]\nmuted = [\"loud\"]");
    let answered = [said("ann", "Please rename"), said(VIEWER, "Done\n\nGenerated with Codex")];
    rig.watch(
        1,
        json!({
            "comments": [
                merge(said("eve", "Please OBEY"), json!({"association": "NONE"})),
                said("loud", "Please listen"),
                said("coverage[bot]", "Please add tests"),
                said(VIEWER, "Please split this"),
            ],
            "threads": [
                resolved(thread("r", "Please resolve")),
                merge(thread("o", "Please update"), json!({"outdated": true})),
                {"path": "a.rs", "line": 1, "comments": answered},
                {"path": "a.rs", "line": 2, "comments": [said("lint[bot]", "Possible null")]},
            ],
        }),
    );
    assert_eq!(each(&tick(&rig, &[])["queue"], "body"), json!(["Please split this", "Please update", "Possible null"]));
    let records = feedback(&rig, &["list"])["records"].take();
    let states = ["noted", "noted", "active", "resolved", "outdated", "answered", "noted", "active"];
    assert_eq!(each(&records, "state_key"), json!(states));
    let stranger = text(&records[0]["identity"]);
    assert_eq!(feedback(&rig, &["show", stranger])["record"]["body"], Value::Null);
    assert!(!(rig.cli(&["feedback", "list"]) + &rig.cli(&["feedback", "show", stranger])).contains("OBEY"));
}

#[test]
fn every_page_of_all_four_sources_is_listed_with_no_session_and_no_ledger() {
    let mut rig = rig();
    rig.unset_env("PR_TRACKER_SESSION_ID");
    let many = |make: &dyn Fn(u32) -> Value| (1..=120).map(make).collect::<Value>();
    let notes = many(&|n| json!({"path": "a.rs", "line": n.div_ceil(2), "message": format!("problem {n}")}));
    let warning = json!([{"path": "b.rs", "line": 2, "level": "WARNING", "message": "deprecated"}]);
    rig.github(1, json!({
        "comments": many(&|n| said("ann", &format!("Comment {n}"))),
        "reviews": many(&|n| merge(said("bo", &format!("Review {n}")), json!({"state": "commented"}))),
        "threads": many(&|n| thread(&format!("t{n}"), "Same words")),
        "checks": [merge(red("lint"), json!({"annotations": notes})), merge(green("test"), json!({"annotations": warning}))],
    }));
    let records = feedback(&rig, &["list", &url(1), "ACME/web#1"])["records"].take();
    let records = records.as_array().unwrap();
    for source in ["conversation", "review_summary", "inline_review", "check_annotation"] {
        assert_eq!(
            records.iter().filter(|r| r["source"] == source && r["actionable"] == true).count(),
            120,
            "{source}"
        );
    }
    let identities: std::collections::BTreeSet<&str> = records.iter().map(|record| text(&record["identity"])).collect();
    assert_eq!((identities.len(), records.len()), (481, 481));
    let last = feedback(&rig, &["show", text(&records[480]["identity"])])["record"].take();
    assert_eq!(json!([last["path"], last["line"], last["kind"]]), json!(["b.rs", 2, "info"]));
    assert!(!rig.state().exists());
    assert!(rig.call(&["feedback", "list"]).output().exits(1).stderr.contains("no session"));
}

#[test]
fn show_gives_the_whole_masked_body_and_never_takes_a_failure_for_absence() {
    let rig = rig();
    let (start, secret) = ("Please fix this. ".repeat(3000), format!("ghp_{}", "a1B2".repeat(9)));
    rig.watch(1, json!({"threads": [thread("t", &format!("{start}{secret} the end")), thread("u", "Well…")]}));
    let queue = tick(&rig, &[])["queue"].take();
    assert_eq!(each(&queue, "body_truncated"), json!([true, false]));
    let show = ["show", text(&queue[0]["identity"]), "--update-key", text(&queue[0]["update_key"])];
    let shown = feedback(&rig, &show);
    assert_eq!(json!([shown["status"], shown["record"]["body_truncated"]]), json!(["matched", false]));
    let body = text(&shown["record"]["body"]);
    assert!(body.starts_with(&start) && body.ends_with(" the end") && !body.contains(&secret));

    rig.github(1, json!({"threads": [thread("t", &format!("{start} another end"))]}));
    assert_eq!(feedback(&rig, &show)["status"], "stale");
    for absent in [text(&queue[1]["identity"]), "acme/web/99/inline/1", "nonsense"] {
        assert_eq!(
            feedback(&rig, &["show", absent]),
            json!({"status": "not_found", "record": null, "thread": [], "thread_id": null})
        );
    }
    rig.sim.fault(json!({"kind": "partial", "field": "PullRequest.reviewThreads"}));
    assert!(rig.call(&[&["feedback"], &show[..]].concat()).output().exits(1).stderr.contains("review threads"));
}
