//! What is left of the Python tool.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use pr_tracker_rig::{Call, Rig};

use super::{CLAUDE, installed, installed_path, setup};

fn fixes(rig: &Rig) -> Vec<String> {
    setup(rig, &["--agent", "gemini"]).lines().filter_map(|line| Some(line.split_once("fix: ")?.1.into())).collect()
}

#[test]
fn names_the_command_for_each_plugin_and_service() {
    let rig = installed();
    rig.write(CLAUDE, r#"{"enabledPlugins": {"pr-tracker@ai-toolkit": true}}"#);
    rig.write(".codex/config.toml", "[plugins.\"pr-tracker@ai-toolkit\"]\nenabled = true\n");
    rig.write("Library/LaunchAgents/homebrew.mxcl.pr-tracker.plist", "<string>refresh</string>");
    let plist = rig.write("Library/LaunchAgents/io.github.wmxscott.pr-tracker.plist", "<string>refresh</string>");
    let uid = rustix::process::getuid().as_raw();
    let expected = [
        "claude plugin uninstall pr-tracker@ai-toolkit",
        "codex plugin remove pr-tracker@ai-toolkit",
        "brew services stop pr-tracker",
        &format!("launchctl bootout gui/{uid}/io.github.wmxscott.pr-tracker; rm {}", plist.display()),
    ];
    assert_eq!(fixes(&rig), expected);
    assert!(plist.exists());
}

#[test]
fn passes_over_what_is_off_or_ours() {
    let rig = installed();
    rig.write(CLAUDE, r#"{"enabledPlugins": {"pr-tracker@ai-toolkit": false}}"#);
    rig.write(".claude/plugins/installed_plugins.json", r#"{"plugins": {"pr-tracker@ai-toolkit": [{}]}}"#);
    rig.write(".codex/config.toml", "[plugins.\"pr-tracker@ai-toolkit\"]\nenabled = false\n");
    rig.write(".config/systemd/user/homebrew.pr-tracker.service", "ExecStart=pr-tracker refresh --watch");
    rig.program("crontab", "echo '* * * * * $HOME/bin/pr-tracker refresh'; echo '# * * * * * /x/pr-tracker refresh'");
    assert_eq!(fixes(&rig), [""; 0]);
}

#[test]
fn the_command_for_a_cron_job_takes_out_that_line_alone() {
    let rig = installed();
    rig.write("table", "0 3 * * * backup\n* * * * * $HOME/.local/bin/pr-tracker refresh\n");
    rig.program("crontab", r#"if [ "$1" = -l ]; then cat ~/table; else cat >~/new && mv ~/new ~/table; fi"#);
    Call::new(rig.command("sh", &["-c", &fixes(&rig)[0]])).ok();
    assert_eq!(rig.read("table"), "0 3 * * * backup\n");
}

#[test]
fn finds_the_python_executable_ahead_on_path() {
    let rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
    let script = rig.write(".local/share/uv/tools/pr-tracker/bin/pr-tracker", "#!/venv/bin/python\n");
    fs::set_permissions(&script, Permissions::from_mode(0o755)).unwrap();
    symlink(script, installed_path(&rig)).unwrap();
    assert_eq!(fixes(&rig), ["uv tool uninstall pr-tracker"]);
}
