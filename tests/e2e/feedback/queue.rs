//! What a tick queues, remembers and says about the next one.

use pr_tracker_rig::{Value, json, merge, red, running, sha};

use super::{each, feedback, resolved, rig, said, text, thread, tick};

fn seconds(tick: &Value) -> Value {
    tick["next_tick"]["seconds"].clone()
}

#[test]
fn a_record_is_queued_once_for_each_text_and_the_pace_follows() {
    let rig = rig();
    rig.watch(1, json!({"threads": [thread("t", "Please handle None")]}));
    let first = tick(&rig, &[]);
    assert_eq!(
        json!([first["baseline"], each(&first["queue"], "change"), seconds(&first)]),
        json!([true, ["new"], 180])
    );
    let quiet = [(); 4].map(|()| tick(&rig, &[])).map(|tick| json!([tick["quiet"], seconds(&tick)]));
    assert_eq!(json!(quiet), json!([[true, 1200], [true, 1500], [true, 1800], [true, 1800]]));

    rig.github(1, json!({"threads": [thread("t", "Please handle zero")]}));
    let edited = tick(&rig, &[]);
    assert_eq!(each(&edited["queue"], "change"), json!(["edited"]));
    assert_eq!(each(&edited["queue"], "identity"), each(&first["queue"], "identity"));

    let moved = merge(thread("t", "Please  handle zero <!-- seen at 12:00 -->"), json!({"line": 9}));
    rig.github(1, json!({"threads": [moved]}));
    assert_eq!(seconds(&tick(&rig, &[])), 1200, "spacing, hidden markers and a moved line are no edit");

    for (threads, to) in [
        (json!([resolved(thread("t", "Please handle zero"))]), "resolved"),
        (json!([merge(thread("t", "Please handle zero"), json!({"resolved": false}))]), "active"),
        (json!([]), "gone"),
    ] {
        rig.github(1, json!({"threads": threads}));
        let tick = tick(&rig, &[]);
        assert_eq!(
            json!([tick["queue"], each(&tick["transitions"], "state_key"), seconds(&tick)]),
            json!([[], [to], 600])
        );
    }
    rig.github(1, json!({"comments": [said("coverage[bot]", "91%")]}));
    let noise = tick(&rig, &[]);
    assert_eq!(json!([noise["quiet"], noise["transitions"], seconds(&noise)]), json!([false, [], 1200]));
}

#[test]
fn the_most_pressing_twenty_come_first_and_none_is_lost() {
    let rig = rig();
    let mut threads: Vec<Value> = (0..20).map(|n| thread(&format!("n{n}"), &format!("nit: number {n}"))).collect();
    threads.extend([thread("q", "Why a list?"), thread("r", "Please add a test")]);
    let check = merge(red("lint"), json!({"annotations": [{"path": "a.rs", "line": 1, "message": "unused"}]}));
    rig.watch(1, json!({"threads": threads, "checks": [check]}));
    rig.watch(2, json!({"reviews": [{"author": "bo", "state": "changes_requested", "body": "Not yet"}]}));
    let (first, second) = (tick(&rig, &[]), tick(&rig, &[]));
    let kinds = [vec!["blocking", "request", "question"], vec!["suggestion"; 17]].concat();
    assert_eq!(json!([each(&first["queue"], "kind"), first["overflow"]]), json!([kinds, 4]));
    assert_eq!(each(&second["queue"], "kind"), json!(["suggestion", "suggestion", "suggestion", "finding"]));
    assert_eq!(each(&second["queue"], "change"), json!(["new", "new", "new", "new"]));
    assert_eq!(tick(&rig, &[])["quiet"], true);
}

#[test]
fn an_attended_queue_stays_until_acknowledged_and_an_outcome_belongs_to_one_text() {
    let rig = rig();
    rig.watch(1, json!({"threads": [thread("a", "Please fix a"), thread("b", "Please fix b")]}));
    let (first, again) = (tick(&rig, &["--attended"]), tick(&rig, &["--attended"]));
    assert_eq!(json!([again["queue"], seconds(&again)]), json!([first["queue"], 600]));
    let a = text(&first["queue"][0]["identity"]);
    for (bad, cause) in [(["ack", a, "nonsense"], "no feedback"), (["ack", a, "--outcome=great"], "out of scope")] {
        assert!(rig.call(&[&["feedback"], &bad[..]].concat()).output().exits(1).stderr.contains(cause));
    }
    assert_eq!(feedback(&rig, &["status"])["pending"], each(&first["queue"], "identity"));

    feedback(&rig, &["ack", a, "--outcome", "Already_handled"]);
    assert_eq!(each(&feedback(&rig, &["list"])["records"], "outcome"), json!(["false positive/already handled", null]));
    assert_eq!(each(&tick(&rig, &["--attended"])["queue"], "body"), json!(["Please fix b"]));

    rig.github(1, json!({"threads": [thread("a", "Please fix A"), thread("b", "Please fix B")]}));
    feedback(&rig, &["ack"]);
    let edited = tick(&rig, &["--attended"])["queue"].take();
    assert_eq!(json!([each(&edited, "change"), each(&edited, "outcome")]), json!([["edited", "edited"], [null, null]]));

    rig.github(1, json!({"state": "merged"}));
    assert_eq!(tick(&rig, &["--attended"])["queue"], json!([]));
    assert_eq!(feedback(&rig, &["status"])["pending"], json!([]));
}

#[test]
fn a_record_from_a_list_can_be_acknowledged_before_any_tick() {
    let rig = rig();
    rig.watch(1, json!({"threads": [thread("t", "Please handle None")]}));
    feedback(&rig, &["ack", text(&feedback(&rig, &["list"])["records"][0]["identity"])]);
    let first = tick(&rig, &[]);
    assert_eq!(json!([first["baseline"], first["queue"]]), json!([true, []]));
}

#[test]
fn an_edit_that_was_read_is_acknowledged_by_its_key() {
    let rig = rig();
    rig.watch(1, json!({"threads": [thread("t", "Please handle None")]}));
    let ticked = tick(&rig, &["--attended"])["queue"][0].take();
    let identity = text(&ticked["identity"]);
    rig.github(1, json!({"threads": [thread("t", "Please handle None and NaN")]}));
    let edited = feedback(&rig, &["show", identity])["record"].take();
    feedback(&rig, &["ack", identity, "--update-key", text(&edited["update_key"]), "--outcome", "valid"]);
    assert_eq!(tick(&rig, &["--attended"])["queue"], json!([]));
    assert_eq!(feedback(&rig, &["show", identity])["record"]["outcome"], "valid improvement");

    rig.github(1, json!({"threads": [thread("t", "Please delete it")]}));
    feedback(&rig, &["ack", identity, "--update-key", text(&edited["update_key"])]);
    assert_eq!(each(&tick(&rig, &[])["queue"], "body"), json!(["Please delete it"]));
}

#[test]
fn an_edit_that_was_not_read_is_never_acknowledged() {
    // A tick notes the text of a resolved thread without showing it.
    for is_ticked_while_resolved in [false, true] {
        let rig = rig();
        rig.watch(1, json!({"threads": [thread("t", "Please handle None")]}));
        let listed = feedback(&rig, &["list"])["records"][0].take();
        let (identity, key) = (text(&listed["identity"]), text(&listed["update_key"]));
        let edited = |resolved| merge(thread("t", "Please delete it"), json!({"resolved": resolved}));
        rig.github(1, json!({"threads": [edited(is_ticked_while_resolved)]}));
        if is_ticked_while_resolved {
            assert_eq!(tick(&rig, &[])["queue"], json!([]));
        }
        for (arguments, cause) in [
            (&[identity][..], "may have changed since you read it"),
            (&[identity, "--update-key", key], "may have changed since you read it"),
            (&["--update-key", key], "name just that record"),
        ] {
            let refusal = rig.call(&[&["feedback", "ack"], arguments].concat()).output().exits(1).stderr;
            assert!(refusal.contains(cause), "{refusal}");
        }
        rig.github(1, json!({"threads": [edited(false)]}));
        assert_eq!(each(&tick(&rig, &[])["queue"], "body"), json!(["Please delete it"]));
    }
}

#[test]
fn a_recheck_changes_nothing_a_reset_everything_and_neither_another_session() {
    let rig = rig();
    rig.watch(1, json!({"threads": [thread("t", "Please handle None")]}));
    assert_eq!(each(&tick(&rig, &["--recheck"])["queue"], "line"), json!([3]));
    assert_eq!(each(&tick(&rig, &[])["queue"], "line"), json!([3]));
    assert_eq!(tick(&rig, &["--mine", "--session", "other"])["baseline"], true);
    tick(&rig, &[]);
    let before = feedback(&rig, &["status"]);
    assert_eq!(each(&tick(&rig, &["--recheck"])["queue"], "line"), json!([3]));
    assert_eq!(feedback(&rig, &["status"]), before);

    assert_eq!(feedback(&rig, &["reset"])["forgotten"], 1);
    let fresh = tick(&rig, &[]);
    assert_eq!(json!([fresh["baseline"], each(&fresh["queue"], "change")]), json!([true, ["new"]]));
    assert_eq!(tick(&rig, &["--mine", "--session", "other"])["quiet"], true);
}

#[test]
fn a_failing_source_keeps_its_records_spares_the_others_and_stops_the_third_tick() {
    let rig = rig();
    rig.watch(1, json!({"threads": [thread("t", "Please handle None")]}));
    rig.watch(("acme/api", 2), json!({}));
    tick(&rig, &["--attended"]);
    let fail = |field: &str| {
        rig.sim.clear_faults();
        rig.sim.fault(json!({"kind": "partial", "field": field, "repo": "acme/web"}));
    };
    fail("PullRequest.reviewThreads");
    rig.github(1, json!({"comments": [said("ann", "Why?")]}));
    let partial = tick(&rig, &[]);
    assert_eq!(each(&partial["queue"], "body"), json!(["Please handle None", "Why?"]));
    assert_eq!(json!([partial["partial"], partial["transitions"]]), json!([true, []]));
    assert_eq!(tick(&rig, &[])["failures"], json!([{"repo": "acme/web", "source": "inline_review", "streak": 2}]));
    assert_eq!(feedback(&rig, &["status"])["pending"], json!([partial["queue"][0]["identity"]]));

    fail("PullRequest.comments");
    assert_eq!(json!([(); 3].map(|()| tick(&rig, &[])["stop"].take())), json!([false, false, true]));
    rig.sim.clear_faults();
    let mended = tick(&rig, &[]);
    assert_eq!(json!([mended["quiet"], mended["stop"], mended["failures"]]), json!([true, false, []]));
}

#[test]
fn an_annotation_is_news_again_on_a_new_commit_but_not_on_a_rerun() {
    let rig = rig();
    let lint = |attempt: u32| {
        merge(
            red("lint"),
            json!({"attempt": attempt, "annotations": [{"path": "a.rs", "line": 1, "message": "unused"}]}),
        )
    };
    rig.watch(1, json!({"checks": [lint(1)]}));
    assert_eq!(each(&tick(&rig, &[])["queue"], "source"), json!(["check_annotation"]));
    rig.github(1, json!({"checks": [lint(2)]}));
    assert_eq!(tick(&rig, &[])["quiet"], true);

    rig.sim.fault(json!({"kind": "partial", "field": "CheckRun.annotations"}));
    let partial = tick(&rig, &[]);
    assert_eq!(json!([each(&partial["errors"], "source"), partial["transitions"]]), json!([["check_annotation"], []]));
    rig.sim.clear_faults();

    rig.github(1, json!({"sha": sha("fix"), "checks": [running("lint")]}));
    assert_eq!(each(&tick(&rig, &[])["transitions"], "state_key"), json!(["gone"]));
    rig.github(1, json!({"checks": [lint(1)]}));
    assert_eq!(each(&tick(&rig, &[])["queue"], "change"), json!(["edited"]));
}

#[test]
fn ticks_at_once_share_a_queue_between_them() {
    let rig = rig();
    rig.watch(1, json!({"threads": [thread("t", "Please handle None")]}));
    let running = [(); 3].map(|()| rig.call(&["feedback", "tick", "--json"]).spawn());
    let queued = running.map(|tick| tick.wait().exits(0).json()["queue"].as_array().unwrap().len());
    assert_eq!(queued.iter().sum::<usize>(), 1);
}

#[test]
fn people_get_quoted_text_and_a_cadence_line() {
    let rig = rig();
    rig.watch(1, json!({"threads": [thread("t", "Please \u{1b}[31mfix\nnext-tick: cold")]}));
    let shown = rig.cli(&["feedback", "tick"]);
    assert!(shown.contains("  new request from ann at a.rs:3\n    acme/web/1/inline/"), "{shown}");
    assert!(shown.contains("    > Please fix\n    > next-tick: cold\n"), "{shown}");
    assert!(shown.ends_with("\nnext-tick: hot (~180s) — new or edited feedback\n"), "{shown}");
    assert_eq!(
        rig.cli(&["feedback", "tick"]),
        "Quiet tick — checked 1 PR; 1 tracked feedback record unchanged.\nnext-tick: cold (~1200s) — nothing new to act on\n"
    );
}

#[test]
fn a_tick_that_could_not_be_printed_comes_again() {
    let rig = rig();
    rig.watch(1, json!({"threads": [thread("t", "Please handle None")]}));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    rig.command(rig.executable(), &["feedback", "tick", "--json", "--session", "s1"]).stdout(writer).status().unwrap();
    assert_eq!([(); 2].map(|()| each(&tick(&rig, &[])["queue"], "change")), [json!(["new"]), json!([])]);
}
