//! The rig's promises to the machine that it runs on, with a shell standing in for the executable.

use std::process::Command;

use pr_tracker_rig::{Call, REPO, Rig, eventually};

#[test]
fn nothing_of_the_real_environment_gets_in() {
    let rig = Rig::new("/bin/sh");
    let script = "echo $HOME $CARGO; for name in gh codex notify-send osascript node; do command -v $name; done; true";
    assert_eq!(rig.cli(&["-c", script]), format!("{}\n", rig.home().display()));
}

#[test]
fn programs_and_checkouts_work() {
    let rig = Rig::new("/bin/sh");
    rig.program("gh", "git branch --show-current");
    assert_eq!(rig.call(&["-c", "gh"]).cwd(rig.checkout("web", REPO, "topic")).ok(), "topic\n");
}

#[test]
fn its_own_watcher_ends_with_it() {
    let rig = Rig::new("/bin/sh");
    let watcher = rig.call(&["-c", "read -r line"]).interactive().spawn();
    rig.write(rig.state().join("watcher.pid"), format!("{}\n", watcher.id()));
    eventually("the watcher is seen", || rig.watcher().is_some());
    drop(rig);
    assert_eq!(watcher.wait().code, None);
}

#[test]
fn a_stranger_in_a_stale_pid_file_is_left_alone() {
    let rig = Rig::new("/bin/sh");
    let stranger = Call::new(Command::new("cat")).interactive().spawn();
    rig.write(rig.state().join("watcher.pid"), stranger.id().to_string());
    drop(rig);
    assert_eq!(stranger.wait().code, Some(0));
}
