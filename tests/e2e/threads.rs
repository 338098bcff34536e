//! Changes to threads and reviews that move nothing on the PR itself.

use crate::support::*;

fn thread(id: &str, is_resolved: bool, body: &str) -> Value {
    let comments = json!([{"id": format!("{id}-1"), "author": "ann", "body": body}]);
    json!({"id": id, "path": "a.rs", "line": 1, "resolved": is_resolved, "comments": comments})
}

/// #1 is ready, with these threads or reviews.
fn ready(written: Value) -> Rig {
    let rig = watching();
    rig.change(1, merge(checks([green("test")]), written));
    rig.refresh();
    rig.told();
    assert_eq!(reason(&rig), "ready");
    rig
}

fn reason(rig: &Rig) -> Value {
    rig.rows()[0]["next_move"]["reason"].clone()
}

#[test]
fn the_next_tick_sees_a_thread_reopened_and_resolved() {
    let rig = ready(json!({"threads": [thread("t", true, "Please handle zero")]}));
    let clock = Clock::new(&rig);
    assert_eq!(clock.skip(11).tick(), 1);
    rig.github(1, json!({"threads": [thread("t", false, "Please handle zero")]}));
    assert_eq!((clock.skip(11).tick(), reason(&rig)), (2, json!("feedback")));
    rig.queued().has("Please handle zero");
    assert_eq!(clock.skip(11).tick(), 1);
    rig.github(1, json!({"threads": [thread("t", true, "Please handle zero")]}));
    assert_eq!((clock.skip(11).tick(), reason(&rig)), (2, json!("ready")));
}

#[test]
fn the_next_tick_sees_an_edit_to_an_older_review_or_an_inline_comment() {
    let reviews = |first: &str| {
        let review = |id, body| json!({"id": id, "author": "ann", "state": "commented", "body": body});
        json!({"reviews": [review("r1", first), review("r2", "Thanks!")]})
    };
    let threads = |first: &str| json!({"threads": [thread("t1", false, first), thread("t2", false, "Thanks!")]});
    for written in [&reviews as &dyn Fn(&str) -> Value, &threads] {
        let rig = ready(written("LGTM"));
        let clock = Clock::new(&rig);
        rig.github(1, written("Please handle zero"));
        assert_eq!([(); 2].map(|()| clock.skip(11).tick()), [2, 1]);
        assert_eq!(reason(&rig), "feedback");
    }
}

#[test]
fn a_forced_refresh_sees_a_reopened_thread_among_any_number() {
    for count in [1, 120] {
        let threads = Vec::from_iter((0..count).map(|n| thread(&format!("t{n}"), true, "Please handle zero")));
        let rig = ready(json!({"threads": threads}));
        rig.change(1, json!({"append": true, "threads": [{"id": "t0", "resolved": false}]}));
        assert_eq!(reason(&rig), "feedback", "{count} threads");
    }
}

#[test]
fn fifty_quiet_prs_with_threads_cost_one_request_and_two_points() {
    let rig = rig();
    let threads = Vec::from_iter((0..8).map(|n| thread(&format!("t{n}"), true, "Please handle zero")));
    let pr = |number| json!({"repo": REPO, "number": number, "checks": [green("test")], "threads": threads});
    rig.sim.post("prs", (1..=50).map(pr).collect());
    let urls: String = (1..=50).map(|number| url(number) + "\n").collect();
    rig.call(&["record", "--session", SESSION, "--text", "-"]).stdin(urls).ok();
    (0..2).for_each(|_| rig.refresh());
    rig.sim.reset_stats();
    assert_eq!((Clock::new(&rig).skip(6 * MINUTE).tick(), rig.sim.count("points")), (1, 2));
}

#[test]
fn a_deleted_thread_is_read_once() {
    let rig = ready(json!({"threads": [thread("t", true, "Please handle zero")]}));
    let clock = Clock::new(&rig);
    rig.github(1, json!({"threads": []}));
    assert_eq!([(); 3].map(|()| clock.skip(11).tick()), [2, 1, 1]);
    assert_eq!(reason(&rig), "ready");
}

#[test]
fn a_thread_that_cannot_be_read_starts_no_run_of_reads() {
    let rig = ready(json!({"threads": [thread("t", true, "Please handle zero")]}));
    let clock = Clock::new(&rig);
    rig.sim.fault(json!({"kind": "partial", "field": "PullRequest.reviewThreads"}));
    rig.github(1, json!({"threads": [thread("t", false, "Please handle zero")]}));
    let requests = [(); 5].map(|()| clock.skip(11).tick());
    assert_eq!(requests[3..], [1, 1], "{requests:?}");
}
