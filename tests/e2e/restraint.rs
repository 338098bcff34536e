//! When a push or a waiter holds back, and who `status` says is refreshing.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use pr_tracker_sdk::WaitOptions;
use pr_tracker_sdk::internal::McpCall;

use crate::support::*;

/// Longer than a server takes to push.
fn outlast_a_push() {
    (0..3).for_each(|_| linger());
}

fn listening_server(rig: &Rig) -> Mcp {
    let mcp = rig.mcp();
    eventually("the server listens", || is_served(rig, SESSION));
    mcp
}

#[test]
fn pushes_count_toward_the_wake_cap_until_the_user_speaks() {
    let rig = watching();
    rig.settings("notify.max_wakes = 1\n");
    let mut mcp = listening_server(&rig);
    rig.change(1, checks([red("test")]));
    eventually("a push", || mcp.pushes().len() == 1);
    mcp.pending().has(FAILING);
    rig.change(1, commit("b", [red("test")]));
    outlast_a_push();
    assert_eq!(mcp.pushes().len(), 1);

    rig.agent().prompt("Carry on").has(FAILING);
    rig.woken();
    rig.change(1, commit("c", [red("test")]));
    eventually("a second push", || mcp.pushes().len() == 2);
}

#[test]
fn nothing_is_pushed_in_the_middle_of_a_turn() {
    let rig = watching();
    let mcp = listening_server(&rig);
    rig.agent().prompt("Carry on");
    rig.change(1, checks([red("test")]));
    outlast_a_push();
    assert_eq!(mcp.pushes().len(), 0);
    stop(&rig, &[], json!({"stop_hook_active": true}));
    eventually("a push once the turn is over", || mcp.pushes().len() == 1);
}

#[test]
fn pushes_to_a_session_without_hooks_are_capped_until_an_hour_has_passed() {
    let rig = rig();
    rig.settings("[notify]\nmax_wakes = 1\nbatch_seconds = 0\n");
    rig.github(1, checks([running("test")]));
    let (clock, pushes, is_over) = (Clock::new(&rig), AtomicUsize::new(0), AtomicBool::new(false));
    let client = clock.tracker().mcp_client("editor");
    client.subscribe(&McpCall::default(), &url(1), false).unwrap();
    let count_after = |news: Value, expected: usize| {
        rig.change(1, news);
        // Not `eventually`, whose panic would leave the scope waiting for the listener.
        (0..40).take_while(|_| pushes.load(Relaxed) < expected).for_each(|_| linger());
        pushes.load(Relaxed)
    };
    let counts = thread::scope(|scope| {
        scope.spawn(|| client.listen(&|_| _ = pushes.fetch_add(1, Relaxed), &|| is_over.load(Relaxed)));
        let first = count_after(checks([red("test")]), 1);
        rig.change(1, commit("b", [red("test")]));
        outlast_a_push();
        let capped = pushes.load(Relaxed);
        let feedback = count_after(comment("ann", "Please add a test"), 2);
        clock.skip(HOUR);
        let rested = count_after(json!({}), 3);
        is_over.store(true, Relaxed);
        [first, capped, feedback, rested]
    });
    assert_eq!(counts, [1, 1, 2, 3]);
}

#[test]
fn a_cancelled_wait_leaves_the_waiter_that_replaced_it() {
    let rig = watching();
    let replacement = waiter(&rig);
    let payload = rig.agent().payload("Stop", json!({})).to_string();
    assert_eq!(Clock::new(&rig).tracker().wait(&payload, &WaitOptions::default(), &|| true).unwrap(), None);
    rig.change(1, checks([red("test")]));
    replacement.wait().exits(2).stdout.has(FAILING);
}

fn codex_waiter(rig: &Rig) -> Call {
    rig.program("codex", r#"echo called >> "$HOME/calls""#);
    let payload = captured("codex/stop", json!({"session_id": SESSION}));
    rig.call(&["hook", "wait", "--queue", "--for", "600"]).stdin(payload.to_string())
}

#[test]
fn codexs_waiter_retires_when_the_stop_hook_beside_it_continues_the_turn() {
    let rig = watching();
    let waiter = armed(&rig, SESSION, codex_waiter(&rig));
    // Only the hook's clock is past the pause, so the waiter cannot get there first.
    rig.cli(&["pause", "--for", "10m"]);
    rig.change(1, checks([red("test")]));
    let stop = captured("codex/stop", json!({"session_id": SESSION})).to_string();
    let reply = Clock::new(&rig).skip(HOUR).tracker().hook(&stop, &Default::default()).unwrap();
    assert_eq!(reply.unwrap()["decision"], "block");
    assert_eq!(waiter.wait().to_string() + &rig.read("calls"), "");
}

#[test]
fn codexs_waiter_stays_when_the_wake_came_just_before_it_began() {
    let rig = failing();
    rig.settings("notify.batch_seconds = 0\n");
    let call = codex_waiter(&rig);
    assert_eq!(stop(&rig, &[], json!({"turn_id": "t1"}))["decision"], "block");
    let _waiter = armed(&rig, SESSION, call);
    rig.change(1, comment("ann", "Please add a test"));
    eventually("codex queue runs", || !rig.read("calls").is_empty());
}

#[test]
fn two_clears_in_a_row_hand_over_twice() {
    // A SessionEnd may come after the next SessionStart.
    for order in [["e1", "s2", "e2", "s3"], ["s2", "e1", "s3", "e2"], ["s2", "s3", "e1", "e2"]] {
        let mut rig = rig();
        rig.set_env("CLAUDE_PID", std::process::id().to_string());
        rig.watch(1, json!({}));
        for (moment, number) in order.map(|step| step.split_at(1)) {
            let event = if moment == "e" { "SessionEnd" } else { "SessionStart" };
            rig.session(&format!("s{number}")).event(event, json!({"source": "clear", "reason": "clear"}));
        }
        rig.change(1, checks([red("test")]));
        assert_eq!(rig.session("s2").tracked(), [""; 0], "{order:?}");
        rig.session("s3").woken().has(FAILING);
    }
}

#[test]
fn status_names_the_server_that_refreshes() {
    let rig = watching();
    let mut mcp = listening_server(&rig);
    status(&rig).has(&format!("the MCP server refreshes, pid {}", mcp.process.id()));
    rig.call(&["doctor"]).output().stdout.has("the MCP server refreshes");
    mcp.process.kill();
    status(&rig).lacks("MCP server");
}
