//! A ledger that is locked or cannot grow, and an upgrade that is cut short. `cargo xtask soak` does more of each.

use std::collections::BTreeMap;

use pr_tracker_sdk::HookOptions;
use rusqlite::Connection;

use crate::support::*;

fn ledger(rig: &Rig) -> Connection {
    Connection::open(rig.state().join("prs.db")).unwrap()
}

/// `pr-tracker ARGS`, which can write only to the first `blocks` × 512 bytes of a file.
fn cramped(rig: &Rig, blocks: u32, args: &str) -> Call {
    let script = format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$0" {args}"#);
    Call::new(rig.command("sh", &["-c", &script, rig.executable().to_str().unwrap()]))
}

/// The hook for a shell command, with room for a line in the backlog and none for the ledger.
fn shell_on_a_full_disk(rig: &Rig, session: &Session<'_>, command: &str, output: &str) {
    let payload = session.shell_payload(command, output).to_string();
    assert_eq!(cramped(rig, 4, "hook").stdin(payload).output().to_string(), "");
}

/// Makes one kind of write fail until the trigger of that name is dropped, as one that needs a new page does.
fn refuse(rig: &Rig, name: &str, write: &str) {
    let trigger = format!("CREATE TRIGGER {name} BEFORE {write} BEGIN SELECT raise(ABORT, 'full'); END");
    ledger(rig).execute_batch(&trigger).unwrap();
}

#[test]
fn a_pr_that_met_a_full_disk_is_recorded_later_with_its_news() {
    let rig = watching();
    let other = rig.session("s2").within(rig.checkout("app", REPO, "topic"));
    shell_on_a_full_disk(&rig, &rig.agent(), "gh pr create", &url(2));
    shell_on_a_full_disk(&rig, &other, "gh pr create >/dev/null", "");
    rig.git(&rig.home().join("app"), &["checkout", "-qb", "another"]);
    assert_eq!(ledger(&rig).query_row("SELECT count(*) FROM prs", [], |row| row.get(0)), Ok(1));

    rig.github(2, comment("ann", "Please add a test"));
    rig.change(3, merge(json!({"head": "topic"}), checks([red("test")])));
    rig.woken().has("Please add a test");
    other.woken().has("checks failing on #3");
    rig.cli(&["untrack", &url(2), "--session", SESSION]);
    assert_eq!(rig.agent().tracked(), [url(1)], "it is recorded once");
}

#[test]
fn a_pr_that_met_a_lock_is_recorded_later() {
    let rig = watching();
    let holder = ledger(&rig);
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    rig.create(2, json!({}));
    drop(holder);
    assert_eq!(rig.agent().tracked(), [url(1), url(2)]);
}

#[test]
fn a_rerun_that_met_a_full_disk_still_gets_its_answer() {
    let rig = failing();
    rig.woken().has(FAILING);
    shell_on_a_full_disk(&rig, &rig.agent(), "gh run rerun --failed -R acme/web", "");
    rig.change(1, checks([merge(red("test"), json!({"attempt": 2}))]));
    rig.woken().has(FAILING);
}

#[test]
fn a_push_that_met_a_full_disk_is_still_the_sessions_own() {
    let rig = rig();
    rig.watch(1, json!({"head": "topic"}));
    shell_on_a_full_disk(&rig, &rig.agent(), "git push origin topic", "To github.com:acme/web.git\n");
    rig.change(1, commit("later", [red("test")]));
    rig.told().has(FAILING).lacks("did not push");
}

#[test]
fn a_line_of_the_backlog_from_a_later_version_is_kept() {
    let (rig, later) = (watching(), r#"{"adoption":{"session":"s1"}}"#);
    let backlog = rig.write(rig.state().join("backlog"), format!("{later}\n{{\"recording\":{{\"sess"));
    shell_on_a_full_disk(&rig, &rig.agent(), "gh pr create", &url(2));
    assert_eq!(rig.agent().tracked(), [url(1), url(2)]);
    assert_eq!(rig.read(backlog).trim_matches(['\0', ' ', '\n']), later);
}

#[test]
fn an_acknowledgement_that_the_ledger_refused_still_counts() {
    let rig = failing();
    refuse(&rig, "no_pr", "INSERT ON prs");
    refuse(&rig, "no_settling", "UPDATE OF status ON events");
    rig.create(2, json!({}));
    let (clock, call) = (Clock::new(&rig), rig.agent().payload("PostToolUse", json!({})));
    let claim = clock.tracker().claim_hook(&call.to_string(), &HookOptions::default()).unwrap().unwrap();
    clock.tracker().acknowledge(&claim).unwrap();

    // The PR ahead of it in the backlog is still stuck.
    ledger(&rig).execute_batch("DROP TRIGGER no_settling").unwrap();
    assert_eq!(clock.skip(MINUTE).hook(&call), "");
    rig.cli(&["log"]).has(FAILING).has("delivered");
    status(&rig).has("acme/web#2 is not recorded yet");
    ledger(&rig).execute_batch("DROP TRIGGER no_pr").unwrap();
    status(&rig).has("2 open").lacks("not recorded yet");
}

#[test]
fn one_waiter_outlasts_a_locked_ledger() {
    let rig = failing();
    let holder = ledger(&rig);
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let mut waiters = vec![rig.agent().waiter(), rig.agent().waiter()];
    eventually("one gives way", || {
        waiters.retain_mut(Process::is_running);
        waiters.len() < 2
    });
    drop(holder);
    waiters.pop().expect("the other stays").wait().exits(2).stdout.has(FAILING);
}

#[test]
fn a_waiter_stays_for_a_pr_that_is_still_in_the_backlog() {
    let rig = rig();
    rig.cli(&["init"]);
    refuse(&rig, "no_pr", "INSERT ON prs");
    rig.create(1, json!({}));
    let waiter = waiter(&rig);
    linger();
    ledger(&rig).execute_batch("DROP TRIGGER no_pr").unwrap();
    rig.change(1, checks([red("test")]));
    waiter.wait().exits(2).stdout.has(FAILING);
}

#[test]
fn a_watcher_starts_on_a_full_disk() {
    let rig = watching();
    let mut watcher = cramped(&rig, 0, "refresh --watch").spawn();
    eventually("it is the watcher", || {
        assert!(watcher.is_running(), "{}", watcher.stderr());
        !status(&rig).contains("not running")
    });
    linger();
    assert!(watcher.is_running(), "{}", watcher.stderr());
}

#[test]
fn ringing_a_waiter_takes_no_space() {
    use std::os::unix::fs::MetadataExt;
    let rig = watching();
    let _waiter = waiter(&rig);
    let bell = walk(&rig.state().join("waiters")).remove(0);
    let before = bell.metadata().unwrap();
    rig.agent().prompt("Carry on");
    assert_ne!(bell.metadata().unwrap().len(), before.len());
    assert!(!cfg!(target_os = "linux") || bell.metadata().unwrap().blocks() == 0);
}

/// The first, middle and last call of each name, and every removal.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it needs strace")]
fn an_upgrade_that_is_cut_short_is_finished_by_the_next_use() {
    let rig = rig();
    let upgrade = Upgrade::new(&rig, true);
    let mut by_call: BTreeMap<&str, Vec<&Step>> = BTreeMap::new();
    upgrade.steps().iter().for_each(|step| by_call.entry(&step.call).or_default().push(step));
    assert!(by_call.len() >= 5, "{by_call:?}");
    for steps in by_call.values() {
        let (first, middle, last) = (steps[0], steps[steps.len() / 2], steps[steps.len() - 1]);
        for (step, mishap) in [(first, Mishap::NoSpaceFromThen), (middle, Mishap::Kill), (last, Mishap::Kill)] {
            assert_eq!(upgrade.survives(step, mishap), Ok(()));
        }
    }
    for step in upgrade.steps().iter().filter(|step| step.call.starts_with("unlink")) {
        assert_eq!(upgrade.survives(step, Mishap::NoSpaceOnce), Ok(()));
    }
}
