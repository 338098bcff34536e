//! What the page says of each PR's next move, and of how current it is.

use pr_tracker_rig::{Browser, Rig, green, json, red, url};

use super::{card, expect_prs, rig};

#[track_caller]
fn expect_the_count_of_status(rig: &Rig, browser: &mut Browser, count: usize) {
    assert_eq!(rig.call(&["status", "--json"]).output().json()["attention"].as_array().unwrap().len(), count);
    browser.expect_texts("h2.needs_you", &[&format!("Needs you ({count})")]);
    browser.expect("document.title", json!(format!("({count}) pr-tracker")));
}

#[test]
fn prs_are_grouped_by_owner_and_counted_as_status_counts() {
    let rig = rig();
    let (fixer, quitter) = (rig.session("fixer").within("/src/cart"), rig.session("quitter"));
    fixer.create(1, json!({}));
    quitter.create(2, json!({}));
    rig.create(3, json!({"checks": [green("test")]}));
    rig.create(4, json!({"checks": [green("test")], "draft": true}));
    rig.create(5, json!({}));
    rig.create(6, json!({"checks": [green("test")], "reviewDecision": "review_required"}));
    rig.create(7, json!({"checks": [green("test")], "mergeQueue": {"state": "queued"}}));
    rig.create(("acme/api", 8), json!({}));
    rig.refresh();
    rig.github(1, json!({"checks": [red("test")]}));
    rig.github(2, json!({"checks": [red("lint")]}));
    let broken = json!([{"name": "test", "conclusion": "failure", "log": "error: no such table: quotas"}]);
    rig.change(("acme/api", 8), json!({"checks": broken, "baseChecks": broken}));
    rig.refresh();
    assert!(fixer.woken().contains("checks failing") && quitter.woken().contains("checks failing"));
    let stop = json!({"stop_hook_active": true, "last_assistant_message": "I need the staging password."});
    rig.hook(&["stop"], &quitter.payload("Stop", stop));
    let (server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.open(&server.link);

    expect_the_count_of_status(&rig, &mut browser, 3);
    let owners = ["needs_you", "you", "agent", "other_pr", "ci", "reviewer", "merge"];
    browser.expect("[...document.querySelectorAll('h2')].map((each) => each.className)", json!(owners));
    browser.expect_within("h2.needs_you + .need", "main of acme/api is broken");
    browser.expect_texts("h2.you ~ .card .move b", &["draft", "failing", "base red", "running", "review", "queued"]);
    browser.expect_texts(
        &format!("{} :is(.move b, .last-message)", card(2)),
        &["stalled", "I need the staging password."],
    );

    browser.expect_texts(&format!("{} .name", card(1)), &["cart"]);

    browser.press("/");
    for (query, found) in [("ready", &[3][..]), ("failing", &[2, 1, 8]), ("stalled", &[2]), ("cart", &[1])] {
        browser.fill(query);
        expect_prs(&mut browser, found);
    }
    browser.fill(" ");

    rig.cli(&["dismiss", &url(2)]);
    expect_the_count_of_status(&rig, &mut browser, 2);
    browser.expect_within(&format!("h2.you ~ {}", card(2)), "dismissed");
    // A merged PR that still needs the person is counted, so the default filter must show it.
    fixer.end();
    rig.change(1, json!({"state": "merged", "baseChecks": [green("smoke")], "mergeChecks": [red("smoke")]}));
    browser.expect_within(&card(1), "its merge broke");
    expect_the_count_of_status(&rig, &mut browser, 3);
    assert!(browser.faults.is_empty(), "{:?}", browser.faults);
}

#[test]
fn a_card_shows_what_stands_even_when_it_is_not_the_move() {
    let rig = rig();
    rig.create(1, json!({}));
    rig.create(2, json!({"checks": [green("lint")], "requiredChecks": ["e2e"], "base": "release"}));
    rig.create(3, json!({"head": "parent"}));
    rig.create(4, json!({"base": "parent"}));
    rig.create(5, json!({}));
    rig.create(6, json!({"mergeQueue": {"state": "queued"}}));
    rig.refresh();
    rig.sim.delete("prs/acme/web/1");
    rig.github(3, json!({"state": "merged"}));
    rig.github(4, json!({"checks": [red("test")], "base": "main"}));
    rig.github(
        5,
        json!({"checks": [green("test")], "reviewDecision": "review_required", "mergeStateStatus": "behind"}),
    );
    for _ in 0..2 {
        rig.call(&["refresh", "--force"]).output();
    }
    let (server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.open(&server.link);
    for (number, sign) in [
        (1, "its last read failed"),
        (2, "e2e is required and has not started"),
        (4, "its parent #3 merged"),
        (5, "behind main"),
        (6, "in the merge queue"),
    ] {
        browser.expect_within(&card(number), sign);
    }
    browser.expect_within("#notices", "acme/web#1 cannot be read");
}

#[test]
fn it_is_live_only_while_a_watcher_runs_and_reads_succeed() {
    let rig = rig();
    rig.watch(1, json!({}));
    let (server, mut browser) = (rig.serve(&[]), rig.browser());
    browser.open(&server.link);
    browser.expect_texts("#connection", &["No watcher"]);

    rig.sim.fault(json!({"kind": "http", "status": 502}));
    rig.call(&["refresh", "--force"]).output();
    browser.expect_texts("#connection", &["Reads failing"]);
    let status = rig.call(&["status", "--json"]).output().json();
    browser.expect_within("#notices", status["failures"][0]["message"].as_str().unwrap());
    rig.sim.clear_faults();
    rig.refresh();

    let mut watcher = rig.call(&["refresh", "--watch"]).spawn();
    browser.expect_texts("#connection, .notice", &["Live"]);
    rig.settings("refresh.stale_after_multiple = 0");
    browser.expect_texts("#connection", &["Stale"]);
    rig.settings("");
    browser.expect_texts("#connection", &["Live"]);
    watcher.kill();
    browser.expect_texts("#connection", &["No watcher"]);
}
