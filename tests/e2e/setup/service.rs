//! `setup --service`, against stand-ins for the service managers.

use pr_tracker_rig::{Rig, TOKEN};

use super::{CLAUDE, installed, setup, tree, without_home};

const UNIT: &str = ".config/systemd/user/pr-tracker-watch.service";
const PLIST: &str = "Library/LaunchAgents/pr-tracker.watch.plist";

/// A service manager that logs what it is told to do, and remembers whether the service is loaded.
fn with_manager(name: &str) -> Rig {
    let rig = installed();
    let script = r#"cd ~/bin
        case " $* " in
          *" is-enabled "* | " print "*) test -e loaded; exit ;;
          *" enable "* | " bootstrap "*) touch loaded ;;
          *" disable "* | " bootout "*) rm loaded ;;
        esac
        echo "$*" >>calls"#;
    rig.program(name, script);
    rig
}

fn take_calls(rig: &Rig) -> String {
    let calls = without_home(rig, &rig.read("bin/calls"));
    rig.write("bin/calls", "");
    calls.replace(&format!("gui/{}", rustix::process::getuid().as_raw()), "gui/UID")
}

#[test]
fn a_systemd_unit_comes_and_goes() {
    let mut rig = with_manager("systemctl");
    rig.set_env("PR_TRACKER_LOG_FILE", rig.home().join("my log"));
    let before = tree(&rig);
    setup(&rig, &["--agent", "claude", "--service"]);
    let unit = without_home(&rig, &rig.read(UNIT));
    for line in [
        r#"ExecStart="/home/me/bin/pr-tracker" refresh --watch"#,
        r#"Environment="PR_TRACKER_LOG_FILE=/home/me/my log""#,
        "Restart=always",
        "RestartSec=60",
    ] {
        assert!(unit.lines().any(|found| found == line), "{unit}");
    }
    assert!(!unit.contains(TOKEN));
    let started =
        "--user daemon-reload\n--user enable pr-tracker-watch.service\n--user restart pr-tracker-watch.service\n";
    assert_eq!(take_calls(&rig), started);

    assert!(setup(&rig, &["--service"]).contains("Nothing to change"));
    setup(&rig, &["--remove"]);
    assert_eq!(take_calls(&rig), "--user disable --now pr-tracker-watch.service\n");
    assert_eq!(tree(&rig), before);
}

#[test]
fn a_relative_xdg_folder_is_ignored_as_the_hooks_ignore_it() {
    let mut rig = with_manager("systemctl");
    rig.set_env("XDG_CONFIG_HOME", "relative");
    rig.set_env("XDG_STATE_HOME", "relative");
    setup(&rig, &["--agent", "claude", "--service"]);
    let unit = rig.read(".config/systemd/user/pr-tracker-watch.service");
    assert!(unit.contains("ExecStart") && !unit.contains("XDG_"), "{unit}");
}

#[test]
fn a_launchd_agent_is_reloaded_when_it_changes() {
    let mut rig = with_manager("launchctl");
    setup(&rig, &["--agent", "claude", "--service"]);
    let plist = without_home(&rig, &rig.read(PLIST));
    assert!(plist.contains("<string>/home/me/bin/pr-tracker</string><string>refresh</string><string>--watch"));
    assert!(plist.contains("<key>StartInterval</key><integer>60</integer>") && !plist.contains(TOKEN), "{plist}");
    let (load, unload) = (format!("bootstrap gui/UID /home/me/{PLIST}\n"), "bootout gui/UID/pr-tracker.watch\n");
    assert_eq!(take_calls(&rig), load);

    rig.set_env("GH_CONFIG_DIR", "/R&D");
    setup(&rig, &[]);
    assert!(rig.read(PLIST).contains("<string>/R&amp;D</string>"));
    assert_eq!(take_calls(&rig), format!("{unload}{load}"));

    setup(&rig, &["--remove"]);
    assert_eq!(take_calls(&rig), unload);
    assert!(!rig.home().join("Library").exists());
}

#[test]
fn a_service_that_did_not_start_is_tried_again() {
    let rig = with_manager("systemctl");
    let working = rig.read("bin/systemctl");
    rig.program("systemctl", "echo 'Failed to connect to bus' >&2; exit 1");
    let failed = rig.call(&["setup", "--yes", "--agent", "claude", "--service"]).output().exits(1);
    assert!(failed.stderr.contains("Failed to connect to bus"), "{failed}");
    assert!(rig.read(CLAUDE).contains("asyncRewake"));

    rig.program("systemctl", &working);
    setup(&rig, &["--service"]);
    assert!(take_calls(&rig).contains("--user enable"));
}

#[test]
fn without_a_service_manager_it_offers_a_cron_line() {
    let rig = installed();
    let output = rig.call(&["setup", "--yes", "--agent", "claude", "--service"]).output().exits(1);
    assert!(without_home(&rig, &output.stderr).ends_with("* * * * * /home/me/bin/pr-tracker refresh\n"), "{output}");
    assert_eq!(rig.read(CLAUDE), "");
}

#[test]
fn launchd_is_asked_again_while_it_is_still_unloading() {
    let rig = with_manager("launchctl");
    let refuses_twice = r#"case $1 in bootstrap) echo >>~/tries; [ $(wc -l <~/tries) -gt 2 ] || exit 5 ;; esac"#;
    rig.program("launchctl", &format!("{refuses_twice}\n{}", rig.read("bin/launchctl")));
    setup(&rig, &["--agent", "claude", "--service"]);
    assert_eq!(take_calls(&rig), format!("bootstrap gui/UID /home/me/{PLIST}\n"));
}
