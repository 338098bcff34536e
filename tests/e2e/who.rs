//! From a PR back to its sessions: work, `who`, `resume` and `tell`.

use pr_tracker_rig::{Rig, Value, eventually, json, red, url};

fn rig() -> Rig {
    Rig::new(env!("CARGO_BIN_EXE_pr-tracker"))
}

fn matches(rig: &Rig, query: &str) -> Vec<Value> {
    rig.call(&["who", query, "--json"]).output().json()["matches"].as_array().unwrap().clone()
}

fn sessions(rig: &Rig, query: &str) -> Vec<String> {
    matches(rig, query).iter().map(|found| found["session_id"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn refusal(rig: &Rig, args: &[&str]) -> String {
    rig.call(args).output().exits(1).stderr
}

#[test]
fn work_is_noted_offline_and_brings_no_events() {
    let rig = rig();
    rig.watch(1, json!({"head": "fix"}));
    let (checkout, requests) = (rig.checkout("web", "acme/web", "fix"), rig.sim.stats()["requests"].clone());
    for command in
        ["gh pr checkout 1", "gh pr ready", "gh pr checks fix --watch", "gh issue comment 1 -b Hi", "gh run watch"]
    {
        rig.session(command).within(&checkout).shell(command, "");
        assert_eq!(sessions(&rig, "web#1")[..2], ["s1", command]);
    }
    for command in ["gh pr view 1", "gh pr checks 1", "gh issue comment 2 -b 'See #1'", "gh run watch 404"] {
        rig.session("reader").within(&checkout).shell(command, "");
    }
    let input = json!({"owner": "acme", "repo": "web", "pullNumber": 1});
    rig.session("mcp")
        .event("PostToolUse", json!({"tool_name": "mcp__github__merge_pull_request", "tool_input": input}));
    assert_eq!((sessions(&rig, "1").len(), sessions(&rig, "2").len()), (7, 0));
    assert_eq!(rig.sim.stats()["requests"], requests);

    rig.change(1, json!({"checks": [red("test")]}));
    assert_eq!(rig.session("mcp").told(), "");
    assert!(rig.woken().contains("checks failing on #1"));
}

#[test]
fn a_run_leads_to_its_pr() {
    let rig = rig();
    rig.watch(1, json!({"checks": [red("test")]}));
    rig.watch(2, json!({"checks": [red("test")]}));
    let link = rig.call(&["show", &url(1), "--json"]).output().json()["checks"][0]["url"].to_string();
    let run = link.split('/').skip_while(|&part| part != "runs").nth(1).unwrap();
    rig.session("s2").shell(&format!("gh run rerun {run} --failed"), "");
    assert_eq!((sessions(&rig, "1"), sessions(&rig, "2")), (vec!["s1".into(), "s2".into()], vec!["s1".into()]));
}

#[test]
fn a_pr_that_was_only_worked_on_is_known_but_not_tracked() {
    let rig = rig();
    rig.settings("[refresh]\nactive_seconds = 1\n");
    rig.github(7, json!({"title": "Theirs", "author": "ann", "head": "theirs", "checks": [{"name": "test"}]}));
    rig.agent().within(rig.checkout("web", "acme/web", "main")).shell("gh pr checkout theirs", "");
    rig.refresh();
    assert_eq!(matches(&rig, "7")[0]["title"], "Theirs");
    assert!(rig.tracked().is_empty());

    // A hot PR that is recorded later comes due again, and this one with it if it were hot too.
    rig.session("s2").watch(8, json!({}));
    rig.github(7, json!({"title": "Changed"}));
    rig.github(8, json!({"title": "Changed"}));
    eventually("the hot one is read", || {
        rig.cli(&["refresh"]).is_ascii() && matches(&rig, "8")[0]["title"] == "Changed"
    });
    assert_eq!(matches(&rig, "7")[0]["title"], "Theirs");

    rig.cli(&["adopt", &url(7), "--session", "s1"]);
    rig.agent().shell(&format!("gh pr ready {}", url(7)), "");
    assert_eq!(matches(&rig, "7")[0]["role"], "follows");

    rig.agent().shell(&format!("gh pr ready {}", url(9)), "");
    rig.cli(&["untrack", &url(9), "--session", "s1"]);
    assert_eq!(rig.tracked(), [url(7), url(8)]);
}

#[test]
fn no_match_fails_and_says_what_to_do() {
    let rig = rig();
    let output = rig.call(&["who", "what", "ever", "--json"]).output().exits(1);
    assert_eq!(output.json(), json!({"ambiguous": false, "matches": []}));
    assert!(output.stderr.starts_with("pr-tracker: no session has") && !rig.state().exists());
    rig.watch(1, json!({}));
    rig.change(1, json!({"state": "merged"}));
    assert!(refusal(&rig, &["who", "1"]).contains("acme/web#1 is merged; add --all"));
    assert!(rig.cli(&["who", "Web", "pr", "1", "--all"]).contains("claude s1"));
}

#[test]
fn no_query_is_the_current_branchs_pr() {
    let rig = rig();
    rig.watch(1, json!({"head": "fix"}));
    assert!(rig.call(&["who"]).cwd(rig.checkout("web", "acme/web", "fix")).ok().contains("acme/web#1"));
}

#[test]
fn each_host_resumes_in_its_folder_with_the_id_as_one_argument() {
    let rig = rig();
    let folder = rig.write("my $(app)/file", "").with_file_name("");
    let hosts = [
        ("claude", "--resume"),
        ("codex", "resume"),
        ("gemini", "--resume"),
        ("pi", "--session"),
        ("opencode", "--session"),
    ];
    for ((agent, option), number) in hosts.into_iter().zip(1..) {
        rig.program(agent, r#"printf '[%s]' "$@" "${PWD##*/}""#);
        let id = format!("{agent}'s; $(touch owned)");
        let create =
            json!({"tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(number)});
        let session = rig.session(&id).within(folder.components().as_path());
        rig.hook(&["--agent", agent], &session.payload("PostToolUse", create));
        assert!(refusal(&rig, &["resume", &url(number)]).contains("is still running in"));
        session.end();
        assert_eq!(rig.cli(&["resume", &url(number)]), format!("[{option}][{id}][my $(app)]"));
    }
    std::fs::remove_dir_all(folder).unwrap();
    assert!(refusal(&rig, &["resume", "1"]).contains("is gone"));
}

#[test]
fn a_resumed_agent_inherits_no_session() {
    let rig = rig();
    let names = ["PR_TRACKER", "CODEX", "PI", "OPENCODE", "CLAUDE_CODE", "CLAUDE"].map(|of| format!("{of}_SESSION_ID"));
    rig.program("claude", &format!(r#"printf '%s' "$KEPT" ${}"#, names.join(" $")));
    rig.watch(7, json!({}));
    rig.agent().end();
    let resume = names.iter().fold(rig.call(&["resume", "7"]), |call, name| call.env(name, name));
    assert_eq!(resume.env("KEPT", "kept").ok(), "kept");
}

#[test]
fn nothing_picks_between_candidates() {
    let rig = rig();
    rig.program("claude", r#"echo "$@""#);
    rig.watch(7, json!({"title": "On the web"}));
    rig.session("-s2").watch(("acme/api", 7), json!({"title": "In the API"}));
    rig.session("-s2").end();
    let listed = refusal(&rig, &["resume", "7"]);
    assert!(listed.contains("On the web") && listed.contains("In the API") && listed.contains("--session"), "{listed}");
    assert_eq!(rig.cli(&["resume", "7", "--session", "-s"]), "--resume=-s2\n");
    assert!(refusal(&rig, &["tell", "7", "Hello"]).contains("acme/api#7, acme/web#7"));
    assert_eq!(rig.queued(), "");
}

#[test]
fn the_pane_is_kept_only_for_a_host_that_runs_in_it() {
    let rig = rig();
    let tmux = rig.tmux();
    let create = |id: &str, number: u32| {
        let call =
            json!({"tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(number)});
        rig.session(id).payload("PostToolUse", call).to_string()
    };
    let host = |id, number, name| {
        rig.write(id, create(id, number));
        let script = format!("'{}' hook <{id}; echo recorded; cat", rig.executable().display());
        let pane = tmux
            .open((80, 24), &["sh", &rig.write(name, script).to_string_lossy()[rig.home().as_os_str().len() + 1..]]);
        pane.sees("recorded");
        pane
    };
    let (pane, _daemon) = (host("inside", 1, "host"), host("shared", 2, "app-server"));
    let variable = format!("{},{},0", tmux.socket, pane.show("#{pid}"));
    rig.call(&["hook"]).env("TMUX", variable).env("TMUX_PANE", &pane.id).stdin(create("outside", 3)).ok();
    let pane_of = |query| matches(&rig, query)[0]["pane"].clone();
    assert_eq!([pane_of("1"), pane_of("2"), pane_of("3")], [json!(pane.id), Value::Null, Value::Null]);

    tmux.run(&["new-window", "-t", &pane.show("#{session_id}"), "cat"]);
    assert_eq!(pane.show("#{window_active}"), "0");
    assert!(rig.cli(&["resume", "1"]).contains(&format!("tmux pane {}", pane.id)));
    assert_eq!(pane.show("#{window_active}"), "1");

    rig.program("claude", r#"echo "$@""#);
    tmux.run(&["respawn-pane", "-k", "-t", &pane.id, "cat"]);
    eventually("the pane is forgotten", || pane_of("1").is_null());
    assert_eq!(rig.cli(&["resume", "1"]), "--resume inside\n");
}

#[test]
fn tell_wakes_the_follower_alone() {
    let rig = rig();
    rig.watch(1, json!({}));
    rig.session("reviewer").shell(&format!("gh pr checkout {}", url(1)), "");
    let waiter = rig.agent().waiter();
    eventually("it listens", || matches(&rig, "1")[0]["listening"] == true);
    assert_eq!(rig.cli(&["tell", "web", "PR", "1", "Rebase\n- \x1b[2Jplease"]), "told claude s1 about acme/web#1\n");
    let expected = format!("- request about #1, sent from this machine's command line: Rebase - please ({})", url(1));
    assert!(waiter.wait().exits(2).stdout.contains(&expected));
    assert_eq!(rig.session("reviewer").told(), "");
}

#[test]
fn tell_says_when_it_will_not_wake_and_loses_nothing() {
    let rig = rig();
    rig.watch(1, json!({}));
    rig.session("reviewer").shell(&format!("gh pr checkout {}", url(2)), "");
    assert!(refusal(&rig, &["tell", "2", "Hello", "--session", "s1"]).contains("has worked on acme/web#2"));
    assert!(rig.cli(&["tell", "2", "Hello"]).contains("is not listening"));
    assert!(rig.session("reviewer").prompt("go on").contains("Hello"));
    assert!(refusal(&rig, &["tell", "1", " "]).contains("nothing to tell"));
    assert!(refusal(&rig, &["tell", "1", &"word ".repeat(900)]).contains("put it in a file"));
    assert!(rig.call(&["tell", "1", "-"]).stdin("From a pipe").ok().contains("is not listening"));
    rig.change(1, json!({"sha": "a".repeat(40)}));
    assert!(rig.woken().contains("From a pipe"));
}

#[test]
fn tell_judges_by_the_settings_of_the_prs_repository() {
    let rig = rig();
    rig.watch(1, json!({}));
    rig.settings("[repos.'acme/api'.notify]\nwake = false\n");
    assert!(!rig.cli(&["tell", "1", "Hello"]).contains("switched off"));
    rig.settings("[repos.'acme/web'.notify]\nwake = false\n");
    assert!(rig.cli(&["tell", "1", "Hello"]).contains("waking is switched off"));
}
