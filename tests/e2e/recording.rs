//! Which tool calls record a pull request, and under which session.

use crate::support::*;

#[test]
fn a_created_pr_is_recorded_offline() {
    let rig = rig();
    for program in ["gh", "git"] {
        rig.program(program, r#"echo "$0" >> "$HOME/started""#);
    }
    rig.create(1, json!({}));
    assert_eq!(rig.agent().tracked(), [url(1)]);
    assert_eq!((rig.sim.count("requests"), rig.read("started").as_str()), (0, ""));
}

#[test]
fn a_pr_that_was_only_seen_is_not() {
    let rig = rig();
    let agent = rig.agent();
    agent.shell("gh pr view 1", &url(1));
    agent.shell("gh pr list", &url(2));
    agent.shell("grep -r 'gh pr create' .", &format!("notes: gh pr create gave {}", url(3)));
    agent.shell("cat <<EOF\ngh pr create\nEOF", &url(4));
    agent.shell("gh pr create --dry-run", &format!("Would have created a Pull Request with:\nbody:\n{}", url(5)));
    agent.event("PostToolUse", json!({"tool_name": "mcp__github__get_pull_request", "tool_response": url(6)}));
    assert_eq!(rig.tracked(), [""; 0]);
}

#[test]
fn wrappers_and_other_tools_record() {
    let rig = rig();
    let graphite = "topic: https://app.graphite.dev/github/pr/acme/web/1 (created)";
    for (command, output) in [
        ("rtk gh pr create --fill", format!("ok created #1 {}", url(1))),
        ("cd web && bash -c 'git push && gh -R acme/web pr new'", url(1)),
        ("gh api repos/acme/web/pulls -f head=topic -f base=main", json!({"html_url": url(1)}).to_string()),
        ("gt submit", graphite.to_owned()),
        ("hub pull-request -m Fix", format!("\x1b[32m{}\x1b[0m", url(1))),
    ] {
        let session = rig.session(command);
        session.shell(command, &output);
        assert_eq!(session.tracked(), [url(1)], "{command}");
    }
}

#[test]
fn every_shell_tool_name_and_an_argv_are_understood() {
    let rig = rig();
    for tool in ["Bash", "bash", "shell", "local_shell", "exec_command", "run_shell_command", "PowerShell"] {
        let call = json!({
            "tool_name": tool, "tool_input": {"command": ["gh", "pr", "create"]}, "tool_response": {"output": url(1)},
        });
        rig.session(tool).event("PostToolUse", call);
        assert_eq!(rig.session(tool).tracked(), [url(1)], "{tool}");
    }
}

#[test]
fn payloads_from_real_hosts_record() {
    let rig = rig();
    for (name, number) in [
        ("claude-code/post-tool-use-shell", 42),
        ("claude-code/post-tool-use-failure-shell", 41),
        ("claude-code/post-tool-use-mcp", 43),
        ("claude-code/post-tool-use-in-subagent", 42),
        ("codex/post-tool-use-shell", 42),
        ("codex/post-tool-use-shell-failed", 41),
        ("codex/post-tool-use-shell-background-polled", 42),
        ("codex/post-tool-use-mcp", 43),
        ("codex/post-tool-use-in-subagent", 42),
        ("gemini-cli/after-tool-shell", 42),
        ("gemini-cli/after-tool-shell-failed", 41),
        ("gemini-cli/after-tool-mcp", 43),
    ] {
        rig.hook(&[], &captured(name, json!({"session_id": name})));
        assert_eq!(rig.session(name).tracked(), [url(("acme/app", number))], "{name}");
    }
}

#[test]
fn other_payloads_from_real_hosts_record_nothing() {
    let rig = rig();
    for path in walk(&fixture("payloads")).iter().filter(|path| path.is_file()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if !name.starts_with("post-tool-use") && !name.starts_with("after-tool") {
            let output = rig.call(&["hook"]).stdin(std::fs::read(path).unwrap()).output();
            assert_eq!(output.to_string(), "", "{}", path.display());
        }
    }
    assert_eq!(rig.tracked(), [""; 0]);
}

#[test]
fn a_url_cut_from_stdout_is_taken_from_the_hosts_own_report() {
    let rig = rig();
    let mut payload = captured("claude-code/post-tool-use-shell", json!({}));
    payload["tool_response"]["stdout"] = "noise\n".repeat(5000).into();
    rig.hook(&[], &payload);
    assert_eq!(rig.tracked(), [url(("acme/app", 42))]);
}

#[test]
fn the_explicit_modes_need_no_event_name() {
    let rig = rig();
    let shell = json!({"session_id": SESSION, "tool_input": {"command": "gh pr create"}, "tool_response": url(1)});
    rig.hook(&["post-tool"], &shell);
    assert_eq!(rig.tracked(), [""; 0]);
    rig.hook(&["post-bash"], &shell);
    let mcp = |number| json!({"session_id": SESSION, "tool_name": "create_pull_request", "tool_response": {"url": url(number)}});
    rig.hook(&["post-mcp"], &mcp(2));
    rig.hook(&["auto"], &mcp(3));
    assert_eq!(rig.agent().tracked(), [url(1), url(2), url(3)]);
}

#[test]
fn letter_case_does_not_make_a_second_pr() {
    let rig = rig();
    rig.create(1, json!({}));
    rig.agent().shell("gh pr create", "https://GitHub.com/ACME/Web/pull/1");
    assert_eq!(rig.rows().len(), 1);
    rig.change(1, checks([red("test")]));
    rig.told().has_once(FAILING).has(&url(1));
}

#[test]
fn the_session_comes_from_the_environment_in_order() {
    let rig = rig();
    let names =
        ["PR_TRACKER_SESSION_ID", "CODEX_SESSION_ID", "PI_SESSION_ID", "CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID"];
    for (index, name) in names.iter().enumerate() {
        let pr = url(index as u32 + 1);
        let call = rig.call(&["record", "--url", &pr]);
        names[index..].iter().fold(call, |call, later| call.env(later, later)).ok();
        assert_eq!(rig.session(name).tracked(), [pr]);
    }
    rig.call(&["record", "--session=given", "--url", &url(9)]).env(names[0], "other").ok();
    assert_eq!(rig.session("given").tracked(), [url(9)]);
}

#[test]
fn commands_that_need_a_session_say_so() {
    let rig = rig();
    let pr = url(1);
    for args in
        [&["drain"][..], &["list", "--scope", "session"], &["adopt", &pr], &["untrack", &pr], &["record", "--url", &pr]]
    {
        let error = rig.call(args).output().exits(1).stderr;
        assert!(error.starts_with("pr-tracker: "), "{error}");
        error.has("--session");
    }
}

#[test]
fn record_takes_urls_and_text() {
    let rig = rig();
    let flags = ["record", "--session", SESSION, "--cwd", "/src/web", "--source", "manual", "--agent", "pi"];
    rig.cli(&[&flags[..], &["--url", &url(1), "--url", &url(2)]].concat());
    rig.cli(&[&flags[..], &["--text", &format!("Opened {}.", url(3))]].concat());
    rig.call(&[&flags[..], &["--text", "-"]].concat()).stdin(format!("{}\n{}", url(4), url(1))).ok();
    assert_eq!(rig.agent().tracked(), [url(1), url(2), url(3), url(4)]);
    assert_eq!(rig.rows()[0]["local_path"], "/src/web");
    assert_eq!(rig.sim.count("requests"), 0);
}

#[test]
fn a_session_keeps_its_first_label() {
    let rig = rig();
    rig.call(&["record", "--url", &url(1)]).env("CODEX_SESSION_ID", SESSION).ok();
    rig.cli(&["record", "--url", &url(2), "--session", SESSION, "--agent", "gemini"]);
    status(&rig).has("codex").lacks("gemini");
}

#[test]
fn untrack_detaches_one_session_or_all() {
    let rig = rig();
    rig.create(1, json!({}));
    rig.session("s2").create(1, json!({}));
    assert_eq!(rig.cli(&["untrack", "acme/web#1", "--session", SESSION]), "untracked acme/web#1\n");
    assert_eq!((rig.agent().tracked(), rig.session("s2").tracked()), (vec![], vec![url(1)]));
    assert_eq!(rig.cli(&["untrack", "acme/web#9", "--session", SESSION]), "acme/web#9 was not tracked\n");
    rig.cli(&["untrack", &url(1), "--all-sessions"]);
    assert_eq!(rig.tracked(), [""; 0]);
}

#[test]
fn untrack_all_ends_one_sessions_watches_and_their_news() {
    let rig = failing();
    rig.create(2, json!({}));
    rig.session("s2").create(3, json!({}));
    rig.cli(&["untrack", "--all", "--session", SESSION]);
    assert_eq!((rig.agent().tracked(), rig.session("s2").tracked()), (vec![], vec![url(3)]));
    assert_eq!(rig.told(), "");
}

#[test]
fn the_disable_switch_stops_every_hook() {
    let mut rig = failing();
    rig.set_env("PR_TRACKER_DISABLE", "1");
    rig.create(2, json!({}));
    assert_eq!((rig.told(), rig.woken()), (String::new(), String::new()));
    assert_eq!(rig.agent().waiter().wait().to_string(), "");
    rig.unset_env("PR_TRACKER_DISABLE");
    assert_eq!(rig.tracked(), [url(1)]);
    rig.told().has(FAILING);
}

#[test]
fn a_hook_that_is_killed_while_the_ledger_is_locked_keeps_its_pr() {
    let rig = rig();
    rig.create(1, json!({}));
    let ledger = rusqlite::Connection::open(rig.state().join("prs.db")).unwrap();
    ledger.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let backlog = std::fs::File::open(rig.state().join("backlog")).unwrap();
    backlog.lock().unwrap();
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(2)});
    let hook = rig.call(&["hook"]).stdin(rig.agent().payload("PostToolUse", call).to_string()).spawn();
    eventually("the PR is set aside", || {
        let files = std::fs::read_dir(rig.state().join("backlog.d")).into_iter().flatten().flatten();
        files.into_iter().any(|file| rig.read(file.path()).ends_with('\n'))
    });
    drop((hook, backlog, ledger));
    assert_eq!(rig.agent().tracked(), [url(1), url(2)]);
}
