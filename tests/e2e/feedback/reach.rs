//! Which PRs and checkouts a tick looks at, what that costs, and what it leaves alone.

use std::fs;

use pr_tracker_rig::{REPO, Rig, SESSION, Value, json, merge, red, url};

use super::{each, feedback, rig, text, thread, tick};
use crate::support::checks;

fn reviewed() -> Value {
    json!({"threads": [thread("t", "Please handle None")]})
}

#[test]
fn mine_covers_every_open_pr_of_the_users_and_takes_nothing_from_their_followers() {
    let rig = rig();
    let owner = rig.session("owner");
    owner.watch(1, json!({}));
    rig.github(1, reviewed());
    rig.github(("acme/api", 2), reviewed());
    for (number, fields) in [(3, json!({"author": "bo"})), (4, json!({"state": "closed"}))] {
        rig.github(number, reviewed());
        rig.github(number, fields);
    }
    assert_eq!(tick(&rig, &[])["prs"], json!([]));
    let queue = tick(&rig, &["--mine"])["queue"].take();
    let mut found: Vec<Value> = queue.as_array().unwrap().iter().map(|r| json!([r["pr_url"], r["follower"]])).collect();
    found.sort_by_key(Value::to_string);
    assert_eq!(json!(found), json!([[url(("acme/api", 2)), null], [url(1), "owner"]]));
    assert_eq!((rig.tracked(), rig.agent().tracked()), (vec![url(1)], vec![]));
    assert!(owner.woken().contains("feedback on #1"));
}

#[test]
fn an_outage_is_partial_and_is_not_asked_about_for_each_pr() {
    let rig = rig();
    (1..=6).for_each(|number| drop(rig.github(number, reviewed())));
    let first = tick(&rig, &["--mine", "--attended"]);
    rig.sim.fault(json!({"kind": "http", "status": 502}));
    rig.sim.reset_stats();
    let down = tick(&rig, &["--mine", "--attended"]);
    assert_eq!(json!([down["errors"][0]["source"], down["transitions"]]), json!(["discovery", []]));
    // One is for the list. Two PRs are tried, each whole and then in pieces, since a 502 may be a time-out.
    assert_eq!((&down["queue"], rig.sim.count("requests")), (&first["queue"], 5));
}

#[test]
fn a_rename_replays_nothing() {
    let rig = rig();
    rig.github(1, reviewed());
    let first = tick(&rig, &["--mine", "--attended"]);
    rig.sim.post("rename", json!({"from": REPO, "to": "acme/site"}));
    assert_eq!(each(&tick(&rig, &["--mine", "--attended"])["queue"], "identity"), each(&first["queue"], "identity"));
    assert_eq!(feedback(&rig, &["show", text(&first["queue"][0]["identity"])])["status"], "matched");
    feedback(&rig, &["ack"]);
    assert_eq!(tick(&rig, &["--mine"])["quiet"], true);
}

#[test]
fn a_paused_pr_waits() {
    let rig = rig();
    rig.watch(1, reviewed());
    rig.cli(&["pause", &url(1)]);
    let held = tick(&rig, &[]);
    assert_eq!(json!([held["queue"], held["paused_prs"]]), json!([[], [url(1)]]));
    rig.cli(&["unpause"]);
    assert_eq!(each(&tick(&rig, &[])["queue"], "change"), json!(["new"]));
}

#[test]
fn records_are_kept_as_long_as_their_pr() {
    let rig = rig();
    rig.settings("[retention]\nterminal_ttl_days = 1");
    [1, 2].into_iter().for_each(|number| drop(rig.github(number, reviewed())));
    tick(&rig, &["--mine"]);
    rig.github(1, json!({"state": "merged"}));
    tick(&rig, &["--mine"]);
    let age = |sql: &str| {
        rusqlite::Connection::open(rig.state().join("prs.db")).unwrap().execute(sql, []).unwrap();
        rig.refresh();
        feedback(&rig, &["status"])["identities"].take()
    };
    assert_eq!(feedback(&rig, &["status"])["identities"], 2);
    assert_eq!(age("UPDATE feedback_seen SET closed_at = closed_at - 2 * 86400000"), 1);
    assert_eq!(age("UPDATE feedback_queues SET used_at = used_at - 3 * 86400000"), 0);
}

#[test]
fn a_checkout_must_be_clean_at_the_head_and_of_that_repository() {
    let rig = rig();
    let main = rig.checkout("main", REPO, "main");
    rig.git(&main, &["worktree", "add", "-q", "-b", "fix", "../work tree"]);
    let worktree = rig.home().join("work tree");
    let file = rig.write("work tree/a.rs", "fn main() {}");
    rig.git(&worktree, &["add", "."]);
    rig.git(&worktree, &["commit", "-q", "-m", "Fix"]);
    rig.session("elsewhere").within(&main).create(2, json!({}));
    rig.watch(1, reviewed());
    let checkout = || tick(&rig, &["--recheck"])["queue"][0]["checkout"].take();
    assert_eq!(checkout(), Value::Null);

    rig.github(1, json!({"sha": rig.git(&worktree, &["rev-parse", "HEAD"])}));
    // The same content in a new file is what makes `git status` rewrite the index.
    fs::rename(rig.write("copy.rs", "fn main() {}"), &file).unwrap();
    let index = || fs::read(worktree.join(rig.git(&worktree, &["rev-parse", "--git-path", "index"]))).unwrap();
    let before = index();
    assert_eq!((checkout(), index()), (json!(worktree), before));

    let stray = rig.write("work tree/stray.rs", "");
    assert_eq!(checkout(), Value::Null);
    fs::remove_file(stray).unwrap();
    rig.git(&main, &["remote", "set-url", "origin", "git@github.com:other/web.git"]);
    assert_eq!(checkout(), Value::Null);
}

#[test]
fn a_tick_costs_one_request_a_pr_and_one_to_find_them() {
    let rig = rig();
    let threads: Value = (0..100).map(|n| thread(&format!("t{n}"), "Please fix")).collect();
    (1..=3).for_each(|number| drop(rig.github(number, json!({"threads": threads}))));
    assert_eq!(tick(&rig, &["--mine"])["record_count"], 300);
    assert_eq!(rig.sim.count("requests"), 4);
}

/// `acme/service-N#1` fails with one annotation. The first is red on its base too, and billing stopped the second.
fn red_prs(rig: &Rig, count: usize) {
    let annotated = |message: &str| merge(red("test"), json!({"annotations": [{"path": "a.rs", "message": message}]}));
    let unpaid =
        merge(annotated("Recent account payments have failed or your spending limit is too low"), json!({"steps": []}));
    for n in 0..count {
        let fields = match n {
            0 => json!({"checks": [annotated("Inherited")], "baseChecks": [red("test")]}),
            1 => checks([unpaid.clone()]),
            _ => checks([annotated("Unused import")]),
        };
        rig.github((format!("acme/service-{n}").as_str(), 1), fields);
    }
}

fn queued_urls(tick: &Value) -> Vec<String> {
    let mut urls: Vec<_> =
        tick["queue"].as_array().unwrap().iter().map(|r| r["pr_url"].as_str().unwrap().into()).collect();
    urls.sort();
    urls
}

#[test]
fn red_prs_share_the_requests_for_their_failures() {
    let rig = rig();
    red_prs(&rig, 4);
    let own_failures = [url(("acme/service-2", 1)), url(("acme/service-3", 1))];
    assert_eq!(queued_urls(&tick(&rig, &["--mine", "--attended"])), own_failures);
    assert_eq!(rig.sim.count("requests"), 1 + 4 + 2);

    // The failures of tracked PRs have been explained already.
    (0..4).for_each(|n| drop(rig.cli(&["adopt", &format!("acme/service-{n}#1"), "--session", SESSION])));
    rig.sim.reset_stats();
    assert_eq!(queued_urls(&tick(&rig, &["--attended"])), own_failures);
    assert_eq!(rig.sim.count("requests"), 4 + 1);
}

#[test]
fn a_shared_request_that_fails_hides_only_the_repository_at_fault() {
    // After its detail the repository fails the diagnoses; after those, the annotations.
    for skip in [1, 2] {
        let rig = rig();
        red_prs(&rig, 4);
        rig.sim.fault(json!({"kind": "http", "status": 502, "repo": "acme/service-2", "skip": skip}));
        let result = tick(&rig, &["--mine", "--attended"]);
        assert_eq!(queued_urls(&result), [url(("acme/service-3", 1))]);
        let errors = result["errors"].as_array().unwrap();
        assert!(!errors.is_empty() && errors.iter().all(|error| error["repo"] == "acme/service-2"), "{errors:?}");
    }
}
