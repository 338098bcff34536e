//! `refresh --watch`, and how it starts by itself.

use pr_tracker_sdk::WatchEnd;

use crate::support::*;

const FAST: &str = "[refresh]\nactive_seconds = 1\n";
const AUTOSTART: &str = "[refresh]\nactive_seconds = 1\nautostart = true\n";

fn wait_for_first_read(rig: &Rig) {
    eventually("the first read", || rig.rows().iter().all(|row| row["title"].is_string()));
}

fn start_watcher(rig: &Rig) -> Process {
    let watcher = rig.call(&["refresh", "--watch"]).spawn();
    eventually("the watcher runs", || rig.watcher().is_some());
    wait_for_first_read(rig);
    watcher
}

fn log(rig: &Rig) -> String {
    rig.read(rig.state().join("pr-tracker.log"))
}

#[test]
fn red_reaches_an_idle_session_with_no_manual_refresh() {
    let rig = rig();
    rig.settings(AUTOSTART);
    rig.create(1, json!({}));
    wait_for_first_read(&rig);
    let waiter = waiter(&rig);
    rig.github(1, checks([red("test")]));
    waiter.wait().exits(2).stdout.has(FAILING);
}

#[test]
fn a_sleeping_watcher_notices_a_new_pr() {
    let rig = rig();
    rig.settings("[refresh]\nactive_seconds = 300\n");
    rig.create(1, json!({}));
    let _watcher = start_watcher(&rig);
    rig.create(2, checks([red("test")]));
    eventually("the new PR's failure", || rig.queued().contains("checks failing on #2"));
}

#[test]
fn a_second_watcher_leaves_and_other_commands_work_beside_the_first() {
    let rig = rig();
    rig.settings("[refresh]\nactive_seconds = 300\n");
    rig.create(1, json!({}));
    let watcher = start_watcher(&rig);
    rig.cli(&["refresh", "--watch"]);
    rig.cli(&["refresh"]);
    assert_eq!(rig.watcher(), Some(watcher.id() as i32));
    status(&rig).has(&watcher.id().to_string());

    rig.change(1, checks([red("test")]));
    rig.woken().has_once(FAILING);
    rig.github(2, json!({"title": "Second thoughts"}));
    rig.cli(&["show", &url(2)]).has("Second thoughts");
    rig.cli(&["adopt", &url(2), "--session", SESSION]).has("tracking");
}

#[test]
fn nothing_starts_unless_asked_and_there_is_work() {
    let rig = watching();
    assert_eq!(rig.woken(), "");
    rig.change(1, json!({"state": "closed"}));
    rig.settings(AUTOSTART);
    rig.agent().start();
    rig.woken();
    rig.settings(format!("{AUTOSTART}enabled = false\n"));
    rig.create(2, json!({}));
    linger();
    assert_eq!(rig.watcher(), None);
}

#[test]
fn a_killed_watcher_comes_back_at_stop_session_start_or_a_waiter() {
    let rig = watching();
    rig.settings(AUTOSTART);
    let comes_back = |after: &str| {
        eventually(after, || rig.watcher().is_some());
        rig.kill_watcher();
    };
    rig.woken();
    comes_back("Stop starts it");
    rig.agent().start();
    comes_back("SessionStart starts it");
    let _waiter = waiter(&rig);
    comes_back("the waiter starts it");
}

#[test]
fn it_logs_its_pid_and_why_it_ended() {
    let mut rig = watching();
    let mut watcher = start_watcher(&rig);
    let pid = watcher.id().to_string();
    watcher.terminate();
    watcher.wait().exits(0);
    log(&rig).has(&pid).has("SIGTERM");

    rig.set_env("PR_TRACKER_LOG_FILE", rig.home().join("elsewhere.log"));
    let watcher = start_watcher(&rig);
    eventually("the other log is written", || rig.read("elsewhere.log").contains(&watcher.id().to_string()));
}

#[test]
fn it_exits_ten_minutes_after_the_last_open_pr() {
    let rig = watching();
    let clock = Clock::new(&rig);
    // The watcher asks at each poll whether to stop, and each time two minutes pass.
    let watch_until = |seconds| clock.tracker().watch(&|| clock.skip(2 * MINUTE).seconds_ahead() > seconds).unwrap();
    assert_eq!(watch_until(20 * MINUTE), WatchEnd::Cancelled);
    rig.github(1, json!({"state": "closed"}));
    clock.force();
    assert_eq!(watch_until(HOUR), WatchEnd::Idle);
    assert!((32 * MINUTE..40 * MINUTE).contains(&clock.seconds_ahead()));
    log(&rig).has("no open pull request");
}

#[test]
fn a_mistake_in_the_settings_does_not_turn_it_off() {
    let rig = watching();
    rig.settings(AUTOSTART);
    let mut watcher = start_watcher(&rig);
    rig.settings(AUTOSTART.replace("true", "ture"));
    rig.sim.reset_stats();
    eventually("it has gone on reading", || rig.sim.count("requests") > 3);
    assert!(watcher.is_running());
    rig.settings(FAST);
    watcher.wait().exits(0);
}

#[test]
fn its_log_is_bounded() {
    let rig = watching();
    let path = rig.write(rig.state().join("pr-tracker.log"), "an old line\n".repeat(1_000_000));
    let _watcher = start_watcher(&rig);
    eventually("the log is cut", || path.metadata().is_ok_and(|log| log.len() < 2_000_000));
}

#[test]
fn it_logs_when_failing_starts_and_ends_and_not_between() {
    let rig = watching();
    let lines = || log(&rig).lines().count();
    let before = lines();
    rig.sim.fault(json!({"kind": "http", "status": 500}));
    (0..3).for_each(|_| rig.refresh());
    assert_eq!(lines(), before + 1, "{}", log(&rig));
    rig.sim.clear_faults();
    (0..3).for_each(|_| rig.refresh());
    assert_eq!(lines(), before + 2, "{}", log(&rig));
}

#[test]
fn it_outlives_an_outage() {
    let rig = rig();
    rig.settings(FAST);
    rig.create(1, json!({}));
    let mut watcher = start_watcher(&rig);
    rig.sim.fault(json!({"kind": "drop"}));
    eventually("it meets the outage", || status(&rig).contains("github.com") && rig.sim.count("faulted") > 0);
    rig.sim.clear_faults();
    rig.change(1, checks([red("test")]));
    rig.woken().has(FAILING);
    assert!(watcher.is_running());
}

#[test]
fn it_makes_way_for_an_upgraded_executable() {
    let rig = watching();
    rig.settings(FAST);
    let source = rig.executable().to_str().unwrap();
    let install = || Call::new(rig.command("sh", &["-c", r#"cp "$0" new && mv new bin/pr-tracker"#, source])).ok();
    install();
    let _old = Call::new(rig.command(rig.home().join("bin/pr-tracker"), &["refresh", "--watch"])).spawn();
    eventually("the watcher runs", || rig.watcher().is_some());
    rig.program("upgraded", r#"echo "$@" > "$HOME/successor""#);
    std::fs::rename(rig.home().join("bin/upgraded"), rig.home().join("bin/pr-tracker")).unwrap();
    eventually("the new executable takes over", || rig.read("successor").contains("refresh --watch"));
}
