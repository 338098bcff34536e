//! Waking Codex through its queue, and working from inside its sandbox.

use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;

use crate::support::*;

/// A rig whose `codex` writes down each call on one line.
fn with_codex() -> Rig {
    let rig = rig();
    rig.program("codex", r#"printf '%s|' "$@" >> "$HOME/calls"; echo >> "$HOME/calls""#);
    rig.watch(1, json!({}));
    rig
}

fn queue_call(rig: &Rig) -> Call {
    let payload = captured("codex/stop", json!({"session_id": SESSION}));
    rig.call(&["hook", "wait", "--queue", "--for", "600"]).stdin(payload.to_string())
}

fn queued_line(rig: &Rig, count: usize) -> String {
    eventually("codex queue runs", || rig.read("calls").matches('\n').count() >= count);
    let calls = rig.read("calls");
    let line = calls.lines().last().unwrap().strip_prefix("queue|--thread|s1|--message|").expect(&calls);
    line.trim_end_matches('|').to_owned()
}

fn prompt(rig: &Rig, text: &str) -> String {
    context(
        &rig.hook(&[], &captured("codex/user-prompt-submit-queued", json!({"session_id": SESSION, "prompt": text}))),
    )
}

/// Longer than the pause in which the waiter lets the Stop hook go first.
fn outlast_the_grace() {
    (0..5).for_each(|_| linger());
}

#[test]
fn the_line_has_nothing_from_github_and_the_prompt_hook_delivers() {
    let rig = with_codex();
    let _waiter = armed(&rig, SESSION, queue_call(&rig));
    rig.change(1, checks([red("odd-job-name")]));
    let line = queued_line(&rig, 1);
    line.lacks("odd-job-name").lacks("acme");
    prompt(&rig, &line).has("odd-job-name");
}

#[test]
fn at_most_one_line_is_outstanding() {
    let rig = with_codex();
    rig.settings("[notify]\nbatch_seconds = 0\n");
    let _first = armed(&rig, SESSION, queue_call(&rig));
    rig.change(1, checks([red("test")]));
    let line = queued_line(&rig, 1);
    let _second = queue_call(&rig).spawn();
    rig.change(1, comment("ann", "Please add a test"));
    outlast_the_grace();
    assert_eq!(rig.read("calls").lines().count(), 1);

    prompt(&rig, &line).has(FAILING).has("Please add a test");
    let _third = queue_call(&rig).spawn();
    rig.change(1, comment("ann", "Please add two"));
    assert_eq!(queued_line(&rig, 2), line);
}

#[test]
fn stop_claims_first() {
    let rig = with_codex();
    rig.change(1, checks([red("test")]));
    let _waiter = queue_call(&rig).spawn();
    assert_eq!(stop(&rig, &[], json!({"turn_id": "t1"}))["decision"], "block");
    outlast_the_grace();
    assert_eq!(rig.read("calls"), "");
}

#[test]
fn a_prompt_retires_the_waiter() {
    let rig = with_codex();
    let waiter = armed(&rig, SESSION, queue_call(&rig));
    prompt(&rig, "something else");
    assert_eq!(waiter.wait().to_string(), "");
    assert_eq!(rig.read("calls"), "");
}

#[test]
fn the_queued_line_is_not_the_user_speaking() {
    let rig = with_codex();
    rig.settings("[notify]\nmax_wakes = 1\n");
    let _waiter = armed(&rig, SESSION, queue_call(&rig));
    rig.change(1, checks([red("test")]));
    prompt(&rig, &queued_line(&rig, 1)).has(FAILING);
    rig.change(1, commit("b", [red("test")]));
    assert_eq!(keys(&stop(&rig, &[], json!({"turn_id": "t2"}))), ["systemMessage"]);
}

#[test]
fn a_codex_that_fails_loses_nothing() {
    let rig = failing();
    rig.program("codex", r#"echo failed >> "$HOME/calls"; exit 1"#);
    let _waiter = queue_call(&rig).spawn();
    eventually("codex queue runs", || !rig.read("calls").is_empty());
    prompt(&rig, "anything new?").has(FAILING);
}

/// Runs a command as the sandbox does, with the state folder read-only.
fn sandboxed(rig: &Rig, args: &[&str]) -> Output {
    let paths = [walk(&rig.state()), vec![rig.state()]].concat();
    let set_modes = |mode: fn(u32) -> u32| {
        for path in &paths {
            let old = path.metadata().unwrap().permissions().mode();
            std::fs::set_permissions(path, PermissionsExt::from_mode(mode(old))).unwrap();
        }
    };
    set_modes(|mode| mode & !0o200);
    let mut command = rig.command(rig.executable(), args);
    // Modes do not bind root, so a root test runs a copy as nobody, who need not be able to reach the build folder.
    if rig.home().metadata().unwrap().uid() == 0 {
        const NOBODY: u32 = 65534;
        Call::new(rig.command("cp", &["-n", rig.executable().to_str().unwrap(), "bin/pr-tracker"])).output();
        let (state, top) = (rig.state(), rig.home().parent().unwrap());
        let above = state.ancestors().take_while(|folder| folder.starts_with(top));
        above.chain(paths.iter().map(|path| path.as_path())).for_each(|path| chown(path, Some(NOBODY), None).unwrap());
        command = rig.command("pr-tracker", args);
        command.uid(NOBODY);
    }
    let output = Call::new(command).env("CODEX_SESSION_ID", SESSION).output();
    assert_eq!(walk(&rig.state()).len() + 1, paths.len());
    set_modes(|mode| mode | 0o200);
    output
}

fn hook_sees(rig: &Rig, command: &str, output: &Output) {
    let call = json!({"session_id": SESSION, "tool_input": {"command": command}, "tool_response": output.to_string()});
    rig.hook(&[], &captured("codex/post-tool-use-shell", call));
}

#[test]
fn reading_commands_work_in_the_sandbox() {
    let rig = failing();
    sandboxed(&rig, &["list", "--scope", "session"]).exits(0).stdout.has(&url(1));
    sandboxed(&rig, &["drain", "--peek"]).exits(0).stdout.has(FAILING);
    sandboxed(&rig, &["log"]).exits(0).stdout.has(FAILING);
    sandboxed(&rig, &["status"]).exits(0).stdout.has(SESSION);
}

#[test]
fn defer_in_the_sandbox_takes_effect_through_the_hook() {
    let rig = failing();
    let detail = || rig.rows()[0]["next_move"]["detail"].to_string();
    for (until, code) in [("1", 1), ("2", 0)] {
        detail().lacks("Mended there");
        let output = sandboxed(&rig, &["defer", &url(1), "--until", until, "Mended there"]).exits(code);
        hook_sees(&rig, &format!("pr-tracker defer {} --until {until} 'Mended there'", url(1)), &output);
    }
    detail().has("until acme/web#2: Mended there");
}

#[test]
fn adopt_and_untrack_in_the_sandbox_take_effect_through_the_hook() {
    let rig = watching();
    rig.github(2, checks([red("test")]));
    let output = sandboxed(&rig, &["adopt", &url(2)]).exits(0);
    assert_eq!(rig.agent().tracked(), [url(1)]);
    hook_sees(&rig, &format!("pr-tracker adopt {}", url(2)), &output);
    rig.refresh();
    assert_eq!((rig.agent().tracked(), rig.told()), (vec![url(1), url(2)], String::new()));

    let output = sandboxed(&rig, &["untrack", "acme/web#1"]).exits(0);
    hook_sees(&rig, "pr-tracker untrack 'acme/web#1'", &output);
    assert_eq!(rig.agent().tracked(), [url(2)]);
}
