//! herdr, played by a script that answers in the shapes of its source.

use std::os::unix::fs::symlink;

use pr_tracker_rig::{Call, Rig, Value, eventually, json, url};

fn rig() -> Rig {
    let rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
    let script = r#"case "$1 $2" in
          "agent list") cat ~/agents ;;
          "pane get") cat ~/pane ;;
          "agent focus") test ! -e ~/no-agent && echo "$@" >~/called ;;
          *) echo "$@" >~/called ;;
        esac"#;
    rig.program("herdr", script);
    rig
}

/// What the action adds to the command that opens the popup.
fn popup(rig: &Rig, context: &Value) -> String {
    rig.python(&["-m", "pr_tracker.herdr", "open"]).env("HERDR_PLUGIN_CONTEXT_JSON", context.to_string()).ok();
    rig.read("called")
        .strip_prefix("plugin pane open --plugin prs --entrypoint picker --focus")
        .unwrap()
        .trim()
        .to_owned()
}

#[test]
fn the_popup_gets_the_focused_panes_session() {
    let rig = rig();
    let agent = |pane, kind, value| json!({"pane_id": pane, "agent_status": "idle", "agent_session": {"kind": kind, "value": value}});
    let pi_file = "/home/ann/.pi/my_app/2026-01-02T03-04-05-678Z_019b-53c2.jsonl";
    let agents = [
        json!({"pane_id": "w1:p1", "agent_status": "idle"}),
        agent("w1:p2", "id", "abc_123"),
        agent("w1:p3", "path", pi_file),
    ];
    rig.write("agents", json!({"result": {"agents": agents}}).to_string());
    let focused = |pane| json!({"focused_pane_id": pane, "focused_pane_agent": "pi"});
    assert_eq!(popup(&rig, &focused("w1:p2")), "--env PR_TRACKER_SESSION_ID=abc_123");
    assert_eq!(popup(&rig, &focused("w1:p3")), format!("--env PR_TRACKER_SESSION_ID={pi_file}"));
    rig.session("019b-53c2").create(1, json!({}));
    rig.create(2, json!({}));
    let shown = rig.call(&["pick"]).env("PR_TRACKER_SESSION_ID", pi_file).ok();
    assert!(shown.contains("#1") && !shown.contains("#2"), "{shown}");
    assert_eq!([popup(&rig, &focused("w1:p1")), popup(&rig, &json!([]))], ["", ""]);
    rig.write("agents", "not JSON");
    assert_eq!(popup(&rig, &focused("w1:p2")), "");
}

#[test]
fn the_pane_that_the_hook_saw_serves_the_popup_and_resume() {
    let rig = rig();
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(1)});
    rig.write("payload", rig.agent().payload("PostToolUse", call).to_string());
    let server = rig.home().join("herdr");
    symlink("/bin/sh", &server).unwrap();
    let script = r#"sh -c '"$0" hook <payload; echo recorded; read -r line' "$0"; true"#;
    let server = rig.command(server, &["-c", script, rig.executable().to_str().unwrap()]);
    let server = Call::new(server).env("HERDR_PANE_ID", "w1:p4").interactive().spawn();
    eventually("the hook has run", || server.stdout().contains("recorded"));

    assert_eq!(popup(&rig, &json!({"focused_pane_id": "w1:p4"})), "--env PR_TRACKER_SESSION_ID=s1");
    rig.cli(&["resume", "1"]);
    assert_eq!(rig.read("called"), "agent focus w1:p4\n");

    rig.write("pane", json!({"result": {"pane": {"pane_id": "w2:p1", "tab_id": "w2:t1"}}}).to_string());
    assert_eq!(popup(&rig, &json!({"focused_pane_id": "w2:p1"})), "--env PR_TRACKER_SESSION_ID=s1");
    assert!(rig.cli(&["resume", "1"]).ends_with("herdr pane w2:p1\n"));
    assert_eq!(rig.read("called"), "agent focus w2:p1\n");
    rig.write("no-agent", "");
    rig.cli(&["resume", "1"]);
    assert_eq!(rig.read("called"), "tab focus w2:t1\n");
    server.wait();
}

#[test]
fn installing_links_a_manifest_whose_commands_run() {
    let rig = rig();
    rig.python(&["-m", "pr_tracker.herdr", "install", "my plugin"]).ok();
    assert_eq!(rig.read("called"), format!("plugin link {}/my plugin\n", rig.home().display()));
    let run_both = "import subprocess, tomllib\n\
        manifest = tomllib.load(open('my plugin/herdr-plugin.toml', 'rb'))\n\
        assert {'id', 'name', 'version', 'min_herdr_version'} <= set(manifest)\n\
        for part in manifest['panes'] + manifest['actions']: subprocess.run(part['command'], check=True)";
    assert!(rig.python(&["-c", run_both]).ok().contains("No pull requests are tracked yet"));
    assert!(rig.read("called").starts_with("plugin pane open"));
}
