//! `pr-tracker wait`.

use crate::support::*;

fn wait(rig: &Rig, until: &str) -> Process {
    rig.call(&["wait", &url(1), "--until", until]).spawn()
}

fn is_awaited(rig: &Rig) -> bool {
    let count =
        rusqlite::Connection::open_with_flags(rig.state().join("prs.db"), rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY)
            .and_then(|db| db.query_row("SELECT count(*) FROM waits", [], |row| row.get::<_, u32>(0)));
    count.is_ok_and(|count| count > 0)
}

/// Starts a wait, and returns once it has read the PR and goes on.
fn waiting(rig: &Rig, until: &str) -> Process {
    let mut process = wait(rig, until);
    eventually("the wait has begun", || is_awaited(rig));
    linger();
    assert!(process.is_running(), "{}{}", process.stdout(), process.stderr());
    process
}

fn everything_tracked(rig: &Rig) -> Value {
    rig.call(&["pick", "--json"]).output().json()["prs"].clone()
}

#[test]
fn it_refreshes_by_itself_and_leaves_nothing_behind() {
    let rig = rig();
    rig.github(1, checks([running("test")]));
    let process = waiting(&rig, "green");
    assert_eq!((rig.tracked(), everything_tracked(&rig)), (vec![], json!([])));
    rig.github(1, checks([green("test")]));
    process.wait().exits(0).stdout.has("all checks passing");
    assert_eq!((rig.cli(&["events"]).as_str(), everything_tracked(&rig)), ("", json!([])));
}

#[test]
fn a_failure_a_conflict_and_a_close_exit_3() {
    for (fields, said) in [
        (checks([red("test"), running("e2e")]), "CI / test failing"),
        (json!({"mergeable": "conflicting"}), "conflicts with main"),
        (json!({"state": "closed"}), "closed without merging"),
    ] {
        let rig = rig();
        rig.github(1, fields);
        wait(&rig, "merged").wait().exits(3).stdout.has(said);
    }
}

#[test]
fn green_is_not_ready_and_ready_is_not_merged() {
    let rig = rig();
    rig.github(1, merge(json!({"draft": true}), checks([green("test")])));
    let (ready, mut merged) = (waiting(&rig, "ready"), wait(&rig, "merged"));
    rig.change(1, json!({"draft": false}));
    ready.wait().exits(0).stdout.has("ready to merge");
    assert!(merged.is_running());
    rig.change(1, json!({"state": "merged"}));
    merged.wait().exits(0);
}

#[test]
fn a_stored_read_decides_nothing_and_the_owner_keeps_its_wake() {
    let rig = failing();
    rig.told();
    rig.github(1, commit("fix", [running("test")]));
    let process = waiting(&rig, "green");
    rig.change(1, checks([red("test")]));
    process.wait().exits(3);
    rig.woken().has(FAILING);
}

#[test]
fn a_head_that_the_checkout_has_pushed_over_decides_nothing() {
    let rig = rig();
    let checkout = rig.checkout("web", "acme/web", "fix/cart");
    rig.git(rig.home(), &["init", "-q", "--bare", "remote"]);
    rig.git(&checkout, &["remote", "set-url", "--push", "origin", "../remote"]);
    let push = || {
        rig.git(&checkout, &["commit", "-q", "--allow-empty", "-m", "More"]);
        rig.git(&checkout, &["push", "-q", "origin", "HEAD"]);
        rig.git(&checkout, &["rev-parse", "HEAD"])
    };
    let (old, _, new) = (push(), push(), push());
    rig.github(1, merge(json!({"head": "fix/cart", "sha": old}), checks([red("test")])));
    let mut process = rig.call(&["wait"]).cwd(&checkout).spawn();
    eventually("the wait has begun", || is_awaited(&rig));
    linger();
    assert!(process.is_running(), "{}", process.stdout());
    rig.github(1, merge(json!({"sha": new}), checks([green("test")])));
    process.wait().exits(0).stdout.has(&new[..7]);
}

#[test]
fn a_pr_that_is_adopted_meanwhile_stays() {
    let rig = rig();
    rig.github(1, checks([running("test")]));
    let mut process = waiting(&rig, "green");
    rig.cli(&["adopt", &url(1), "--session", SESSION]);
    process.terminate();
    process.wait().exits(130);
    assert_eq!(rig.agent().tracked(), [url(1)]);
}

#[test]
fn it_outlasts_its_pr_being_forgotten() {
    let rig = watching();
    let process = waiting(&rig, "green");
    rig.cli(&["untrack", &url(1), "--all-sessions"]);
    rig.github(1, checks([red("test")]));
    process.wait().exits(3);
}

#[test]
fn it_waits_through_an_outage_without_trusting_what_is_stored() {
    let rig = failing();
    rig.sim.fault(json!({"kind": "http", "status": 502}));
    rig.call(&["wait", &url(1), "--timeout", "3s"]).output().exits(124).stdout.has("timed out");
}

#[test]
fn with_no_time_it_looks_once() {
    for (check, status, said) in
        [(running("test"), 124, "0 of 1 checks done"), (green("test"), 0, "all checks passing")]
    {
        let rig = rig();
        rig.github(1, checks([check]));
        rig.call(&["wait", &url(1), "--timeout", "0"]).output().exits(status).stdout.has(said);
    }
}
