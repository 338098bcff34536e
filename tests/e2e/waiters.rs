//! `hook wait`: waking an idle session.

use std::time::Duration;

use pr_tracker_sdk::WaitOptions;

use crate::support::*;

#[track_caller]
fn assert_ends_quietly(waiter: Process) {
    assert_eq!(waiter.wait().to_string(), "");
}

#[test]
fn it_wakes_on_red_and_not_on_green_on_both_streams() {
    let rig = watching();
    rig.watch(2, json!({}));
    let mut waiter = waiter(&rig);
    rig.change(2, checks([green("test")]));
    linger();
    assert!(waiter.is_running());
    rig.change(1, checks([red("test")]));
    let output = waiter.wait().exits(2);
    output.stdout.has(FAILING).has("all checks passing on #2");
    assert_eq!(output.stdout, output.stderr);
    assert_eq!(rig.told(), "");
}

#[test]
fn it_returns_at_once_with_nothing_to_wait_for() {
    let rig = rig();
    assert_ends_quietly(rig.agent().waiter());
    rig.watch(1, json!({}));
    assert_ends_quietly(rig.session("bystander").waiter());
    rig.change(1, json!({"state": "closed"}));
    assert_ends_quietly(rig.agent().waiter());
}

#[test]
fn it_returns_at_once_where_it_would_block_the_host() {
    let rig = failing();
    let codex = captured("codex/stop", json!({"session_id": SESSION}));
    assert_ends_quietly(rig.call(&["hook", "wait"]).stdin(codex.to_string()).spawn());
    assert_ends_quietly(rig.agent().wait_call(&["--agent", "other"]).spawn());
    let headless = |args| rig.agent().wait_call(args).env("CLAUDE_CODE_SESSION_ATTENDED", "0");
    assert_ends_quietly(headless(&[]).spawn());
    headless(&["--unattended"]).output().exits(2).stdout.has(FAILING);
}

#[test]
fn the_turn_that_a_wake_started_may_wait_again() {
    let rig = watching();
    let payload = captured("claude-code/stop-continued", json!({"session_id": SESSION}));
    let waiter = armed(&rig, SESSION, rig.call(&["hook", "wait"]).stdin(payload.to_string()));
    rig.change(1, checks([red("test")]));
    waiter.wait().exits(2);
}

#[test]
fn waiters_give_way_to_the_newest() {
    let rig = watching();
    let first = waiter(&rig);
    let mut rest: Vec<_> = (0..6).map(|_| rig.agent().waiter()).collect();
    assert_ends_quietly(first);
    eventually("one waiter is left", || {
        rest.retain_mut(Process::is_running);
        rest.len() <= 1
    });
    rig.change(1, checks([red("test")]));
    rest.pop().expect("one waiter stays").wait().exits(2).stdout.has(FAILING);
}

#[test]
fn it_ends_with_its_session() {
    let rig = watching();
    let waiter = waiter(&rig);
    rig.agent().end();
    assert_ends_quietly(waiter);
    assert!(!is_listening(&rig, SESSION));
}

#[test]
fn it_ends_with_the_last_open_pr() {
    let rig = watching();
    let waiter = waiter(&rig);
    rig.change(1, json!({"state": "closed"}));
    assert_ends_quietly(waiter);
    rig.told().has("was closed");
}

#[test]
fn it_outlasts_a_merge_by_a_day() {
    let rig = watching();
    let mut waiter = waiter(&rig);
    rig.change(1, json!({"state": "merged"}));
    linger();
    assert!(waiter.is_running());
    Clock::new(&rig).skip(DAY + HOUR).tick();
    rig.agent().event("UserPromptSubmit", json!({"prompt": "Look again"}));
    assert_ends_quietly(waiter);
}

#[test]
fn it_survives_a_compaction_and_a_new_turn() {
    let rig = watching();
    let waiter = waiter(&rig);
    rig.hook(&[], &captured("claude-code/session-start-compact", json!({"session_id": SESSION})));
    rig.agent().prompt("something else");
    rig.change(1, checks([red("test")]));
    waiter.wait().exits(2);
}

#[test]
fn a_terminated_or_killed_waiter_stops_listening_and_loses_nothing() {
    for end in [Process::terminate, Process::kill] {
        let rig = watching();
        let mut waiter = waiter(&rig);
        end(&mut waiter);
        assert_eq!(waiter.wait().stdout, "");
        assert!(!is_listening(&rig, SESSION));
        rig.change(1, checks([red("test")]));
        rig.woken().has(FAILING);
    }
}

#[test]
fn it_claims_nothing_once_its_host_is_dead() {
    let mut rig = rig();
    let mut host = Call::new(rig.command("cat", &[])).interactive().spawn();
    rig.set_env("CLAUDE_PID", host.id().to_string());
    rig.watch(1, json!({}));
    let waiter = waiter(&rig);
    host.kill();
    rig.change(1, checks([red("test")]));
    assert_ends_quietly(waiter);
    rig.queued().has(FAILING);
}

#[test]
fn it_starts_with_a_resumed_session() {
    let rig = watching();
    rig.agent().end();
    let payload = captured("claude-code/session-start-resume", json!({"session_id": SESSION}));
    let waiter = armed(&rig, SESSION, rig.call(&["hook", "wait"]).stdin(payload.to_string()));
    rig.hook(&[], &payload);
    rig.change(1, checks([red("test")]));
    waiter.wait().exits(2);
}

#[test]
fn at_session_start_it_does_not_race_discovery() {
    let rig = rig();
    rig.github(1, json!({"head": "topic", "checks": [running("test")]}));
    let agent = rig.agent().within(rig.checkout("web", REPO, "topic"));
    let payload = agent.payload("SessionStart", json!({"source": "startup"}));
    let waiter = rig.call(&["hook", "wait"]).stdin(payload.to_string()).spawn();
    linger();
    agent.start();
    rig.refresh();
    rig.change(1, checks([red("test")]));
    waiter.wait().exits(2).stdout.has(FAILING);
}

#[test]
fn it_waits_for_a_pr_whose_url_is_not_known_yet() {
    let rig = rig();
    rig.agent().within(rig.checkout("web", REPO, "topic")).shell("gh pr create --fill >/dev/null", "");
    let waiter = waiter(&rig);
    rig.change(1, json!({"head": "topic", "checks": [red("test")]}));
    waiter.wait().exits(2).stdout.has(FAILING);
}

#[test]
fn running_out_of_time_wakes_the_session_once_to_rearm() {
    let rig = watching();
    let expire = || rig.agent().wait_call(&["--for", "1"]).output();
    expire().exits(2).stdout.lacks("checks");
    rig.hook(&[], &captured("claude-code/user-prompt-submit-wake", json!({"session_id": SESSION})));
    assert_eq!(expire().to_string(), "");
    rig.agent().prompt("carry on");
    expire().exits(2);
}

/// Waits in this process, where twelve hours pass at each poll and `each_poll` runs.
fn wait_for_days(rig: &Rig, clock: &Clock, days: u64, each_poll: impl Fn()) -> String {
    let mut options = WaitOptions::default();
    options.timeout = Duration::from_secs(days * DAY);
    let cancelled = || {
        clock.skip(12 * HOUR);
        each_poll();
        false
    };
    let claim = clock.tracker().wait(&rig.agent().payload("Stop", json!({})).to_string(), &options, &cancelled);
    claim.unwrap().expect("the session is woken").text().to_owned()
}

#[test]
fn fridays_waiter_still_wakes_on_monday() {
    let rig = watching();
    let clock = Clock::new(&rig);
    let on_monday = || {
        if clock.seconds_ahead() == 3 * DAY {
            rig.github(1, checks([red("test")]));
            clock.tick();
        }
    };
    wait_for_days(&rig, &clock, 7, on_monday).has(FAILING);
}

#[test]
fn a_waiter_of_a_day_or_more_rearms_every_time() {
    let rig = watching();
    let clock = Clock::new(&rig);
    let first = wait_for_days(&rig, &clock, 1, || ());
    assert_eq!(wait_for_days(&rig, &clock, 1, || ()), first.lacks("checks"));
}

#[test]
fn after_a_wake_the_next_is_held_so_that_news_arrives_together() {
    let rig = failing();
    rig.settings("[notify]\nbatch_seconds = 3600\n");
    rig.agent().waiter().wait().exits(2);
    let mut held = waiter(&rig);
    rig.change(1, checks([red("test"), red("lint")]));
    rig.change(1, comment("ann", "Please add a test"));
    linger();
    assert!(held.is_running());
    held.kill();

    rig.settings("[notify]\nbatch_seconds = 1\n");
    rig.agent().waiter().wait().exits(2).stdout.has("CI / lint").has("Please add a test");
}

#[test]
fn only_the_latest_followers_waiter_wakes() {
    let rig = watching();
    let mut earlier = waiter(&rig);
    rig.cli(&["adopt", &url(1), "--session", "s2"]);
    let later = rig.session("s2").waiter();
    rig.change(1, checks([red("test")]));
    later.wait().exits(2);
    linger();
    assert!(earlier.is_running());
}

#[test]
fn stop_and_the_waiter_never_both_deliver() {
    let rig = watching();
    rig.settings("[notify]\nbatch_seconds = 0\n");
    for label in ["b", "c", "d", "e"] {
        rig.change(1, commit(label, [red("test")]));
        let waiter = rig.agent().waiter();
        let at_stop = rig.woken();
        let by_waiter = if at_stop.is_empty() { waiter.wait().stdout } else { waiter.stdout() };
        (at_stop + &by_waiter).has_once(FAILING);
    }
}

#[test]
fn an_idle_waiter_takes_no_write_lock() {
    let rig = watching();
    let _waiter = waiter(&rig);
    linger();
    let ledger = rusqlite::Connection::open(rig.state().join("prs.db")).unwrap();
    ledger.busy_timeout(Duration::ZERO).unwrap();
    let version = || ledger.query_row("PRAGMA data_version", [], |row| row.get::<_, i64>(0)).unwrap();
    let before = version();
    for _ in 0..150 {
        ledger.execute_batch("BEGIN IMMEDIATE; ROLLBACK").unwrap();
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_eq!(version(), before);
}
