//! `panes`, with real tmux and a scripted classifier.

use std::fs;
use std::path::PathBuf;

use pr_tracker_rig::{Call, REPO, Rig, Value, eventually, json, red, url};

/// Stands in for a model: each `fixing N` on a screen is work on that PR of `acme/web`.
pub(crate) const FIXING: &str = r#"
entries=$(echo "$prompt" | sed -n 's/^fixing \([0-9]*\).*/{"repo": "acme\/web", "number": \1}/p' | tr '\n' ,)
echo "{\"working_prs\": [${entries%,}]}""#;

fn rig(settings: Option<&str>) -> (Rig, PathBuf) {
    let rig = Rig::new(env!("CARGO_BIN_EXE_pr-tracker"));
    rig.classifier(FIXING, settings);
    let web = rig.checkout("web", REPO, "main");
    (rig, web)
}

fn scan(rig: &Rig) -> Value {
    rig.call(&["panes", "--json"]).output().exits(0).json()
}

/// Each pane's PR numbers.
fn numbers(report: &Value) -> Vec<Vec<u64>> {
    let of_pane =
        |pane: &Value| pane["prs"].as_array().unwrap().iter().map(|pr| pr["number"].as_u64().unwrap()).collect();
    report["panes"].as_array().unwrap().iter().map(of_pane).collect()
}

fn who(rig: &Rig, query: &str) -> Vec<Value> {
    rig.call(&["who", query, "--json"]).output().json()["matches"].as_array().unwrap().clone()
}

#[test]
fn it_is_off_until_a_classifier_is_set() {
    let (rig, _) = rig(None);
    rig.settings("[panes]\nclassifier = 7\n");
    for args in [&["panes"][..], &["panes", "--watch"]] {
        let stderr = rig.call(args).output().exits(1).stderr;
        assert!(
            stderr.contains("[panes]\nclassifier = \"claude") && stderr.contains("expected a shell command"),
            "{stderr}"
        );
    }
    assert!(!rig.state().exists());
}

#[test]
fn a_missing_tmux_is_an_error_and_a_missing_server_is_not() {
    let (rig, _) = rig(None);
    assert!(rig.call(&["panes"]).output().exits(1).stderr.contains("cannot run tmux"));
    drop(rig.screens());
    assert!(rig.cli(&["panes"]).starts_with("No tmux panes"));
}

#[test]
fn work_is_found_by_who_and_resume_and_a_list_is_not() {
    let (rig, web) = rig(None);
    let tmux = rig.screens();
    let worker = tmux.pane(&web, "fixing 7");
    tmux.pane(&web, &format!("$ gh pr list\n#7 {}\n#8 {}", url(7), url(8)));
    tmux.run(&["select-pane", "-t", &worker, "-T", "aider ✳"]);
    let listing = rig.cli(&["panes"]);
    assert_eq!(listing.lines().next().unwrap().split("  ").filter(|cell| !cell.is_empty()).count(), 4, "{listing}");
    assert!(listing.starts_with(&format!("%0  {}  aider ✳", web.display())) && listing.contains("acme/web#7\n%1"));
    assert!(rig.prompts().iter().all(|prompt| prompt.contains("repository: acme/web\n")));

    let [found] = &who(&rig, "web PR 7")[..] else { panic!("not one match") };
    assert_eq!(
        json!([found["pane"], found["role"], found["session_id"], found["cwd"]]),
        json!([worker, "worked_on", null, web])
    );
    assert!(who(&rig, "8").is_empty());
    tmux.run(&["new-window", "-t", &worker.replace('%', "$"), "sleep", "3600"]);
    rig.cli(&["resume", "7"]);
    assert_eq!(tmux.run(&["display", "-p", "-t", &worker, "#{window_active}"]), "1");
}

#[test]
fn a_panes_pr_gets_a_title_and_no_events_and_retires() {
    let (rig, web) = rig(None);
    let tmux = rig.screens();
    let pane = tmux.pane(&web, "fixing 7\nfixing 8\nfixing 9\nfixing 404");
    assert_eq!(scan(&rig)["panes"][0]["prs"][0], json!({"url": url(7), "repo": REPO, "number": 7, "title": null}));
    rig.github(8, json!({}));
    rig.github(9, json!({}));
    rig.change(7, json!({"title": "Round after tax"}));
    rig.change(7, json!({"checks": [red("test")]}));
    assert_eq!(who(&rig, "7")[0]["title"], "Round after tax");
    assert_eq!(rig.call(&["log", "--json"]).output().json()["events"], json!([]));
    assert!(rig.tracked().is_empty());

    rig.github(8, json!({"state": "merged"}));
    rig.change(9, json!({"state": "closed"}));
    assert_eq!(numbers(&scan(&rig)), [[7]]);
    tmux.show(&pane, "fixing 8");
    assert_eq!(numbers(&scan(&rig)), [[7]]);

    rig.cli(&["adopt", &url(7), "--session", "s1"]);
    tmux.run(&["kill-pane", "-t", &pane]);
    rig.refresh();
    assert_eq!(rig.tracked(), [url(7)]);
}

#[test]
fn a_pane_keeps_its_latest_64_prs() {
    let (rig, web) = rig(None);
    let tmux = rig.screens();
    let pane = tmux.pane(&web, &(1..=64).map(|number| format!("fixing {number}")).collect::<Vec<_>>().join("\n"));
    scan(&rig);
    tmux.show(&pane, "fixing 1\nfixing 65");
    assert_eq!(numbers(&scan(&rig)), [(3..=64).chain([1, 65]).collect::<Vec<_>>()]);
}

#[test]
fn a_failing_classifier_changes_nothing_and_is_tried_again() {
    let (rig, web) = rig(None);
    let tmux = rig.screens();
    let pane = tmux.pane(&web, "fixing 7");
    scan(&rig);
    tmux.show(&pane, "fixing 8");
    let crash = format!("{FIXING}\necho 'not logged in' >&2; exit 3");
    for (script, cause) in [(crash.as_str(), "not logged in"), ("echo sorry", "no JSON object")] {
        rig.classifier(script, None);
        let output = rig.call(&["panes", "--json"]).output().exits(0);
        assert!(output.stderr.contains(cause), "{output}");
        assert_eq!(numbers(&output.json()), [[7]]);
    }
    rig.classifier(FIXING, None);
    assert_eq!(numbers(&scan(&rig)), [[7, 8]]);
}

#[test]
fn a_classifier_ends_with_its_children_at_the_timeout_or_a_signal() {
    const HANG: &str = r#"sleep 3600 & echo $! >"$HOME/child"; wait"#;
    let (rig, web) = rig(None);
    let tmux = rig.screens();
    tmux.pane(&web, "fixing 7");
    rig.classifier(HANG, Some("timeout_seconds = 3600\nrest_seconds = 0"));
    let mut watch = rig.call(&["panes", "--watch"]).spawn();
    eventually("the classifier starts", || rig.read("child").ends_with('\n'));
    watch.terminate();
    watch.wait().exits(0);
    let child_state = || Call::new(rig.command("ps", &["-o", "stat=", "-p", rig.read("child").trim()])).output().stdout;
    eventually("its child ends", || !child_state().trim().starts_with(['S', 'R']));

    rig.classifier(HANG, Some("timeout_seconds = 1"));
    assert!(rig.call(&["panes", "--force"]).output().exits(0).stderr.contains("no answer within 1 s"));
}

#[test]
fn a_set_ends_with_its_pane_or_its_process_or_its_server() {
    let (rig, web) = rig(None);
    let tmux = rig.screens();
    let [_, closed, respawned] = [1, 2, 3].map(|number| tmux.pane(&web, &format!("fixing {number}")));
    assert_eq!(numbers(&scan(&rig)), [[1], [2], [3]]);
    tmux.run(&["kill-pane", "-t", &closed]);
    eventually("who forgets it without a scan", || who(&rig, "2").is_empty());
    tmux.run(&["respawn-pane", "-k", "-t", &respawned]);
    tmux.show(&respawned, "fixing 4");
    assert_eq!(numbers(&scan(&rig)), [[1], [4]]);

    drop(tmux);
    let tmux = rig.screens();
    assert_eq!(tmux.pane(&web, "fixing 5"), "%0");
    assert_eq!(numbers(&scan(&rig)), [[5]]);
    assert!(rig.tracked().is_empty());
}

#[test]
fn the_first_question_reads_800_lines_back() {
    let (rig, web) = rig(None);
    let tmux = rig.screens();
    let filler = |lines| "compiling\n".repeat(lines);
    let pane = tmux.pane(&web, &format!("fixing 1\n{}fixing 2\n{}done", filler(60), filler(790)));
    assert_eq!(numbers(&scan(&rig)), [[2]]);
    tmux.print(&pane, &format!("fixing 3\n{}done again", filler(50)));
    assert_eq!(numbers(&scan(&rig)), [[2, 3]]);
    assert!(!rig.prompts()[1].contains("fixing 2"));
}

#[test]
fn screens_are_masked_and_never_stored_and_the_hooks_are_off() {
    let (rig, _) = rig(None);
    rig.classifier(&format!("echo \"$PR_TRACKER_DISABLE $PR_TRACKER_SESSION_ID\" >\"$HOME/seen\"\n{FIXING}"), None);
    let (tmux, secret) = (rig.screens(), format!("ghp_{}", "a1B2".repeat(9)));
    let pane = tmux.pane(rig.home(), &format!("{} {secret}\nfixing 7\nzebra crossing", "-".repeat(70)));
    tmux.run(&["select-pane", "-t", &pane, "-T", &secret]);
    let report = rig.call(&["panes", "--json"]).env("PR_TRACKER_SESSION_ID", "s1").output().exits(0).json();
    assert!(numbers(&report)[0].is_empty(), "with no origin, the owner was a guess");
    assert!(rig.prompts()[0].contains("[masked]\nfixing 7\nzebra") && !rig.prompts()[0].contains("a1B2"));
    assert_eq!(rig.read("seen"), "1 \n");
    for file in fs::read_dir(rig.state()).unwrap().map(|entry| entry.unwrap().path()) {
        assert!(!["zebra", "a1B2"].iter().any(|word| rig.read(&file).contains(word)), "{file:?}");
    }
}

#[test]
fn the_limits_hold_across_runs_and_unchanged_panes_cost_nothing() {
    let (rig, web) = rig(Some("rest_seconds = 0\ninterval_seconds = 3600\ncalls_per_minute = 2"));
    let tmux = rig.screens();
    let panes = [1, 2, 3].map(|number| tmux.pane(&web, &format!("fixing {number}")));
    let first = scan(&rig);
    assert_eq!((&first["asked"], &first["waiting"]), (&json!(["%0", "%1"]), &json!(["%2"])));
    rig.classifier(FIXING, Some("rest_seconds = 0\ninterval_seconds = 3600"));
    tmux.show(&panes[0], "fixing 4");
    let second = scan(&rig);
    assert_eq!((&second["asked"], &second["waiting"]), (&json!(["%2"]), &json!(["%0"])));
    for _ in 0..2 {
        rig.cli(&["panes", "--force"]);
        assert_eq!(rig.prompts().len(), 4);
    }
}

#[test]
fn a_watch_waits_for_rest_and_sends_earlier_frames() {
    let (rig, web) = rig(Some("rest_seconds = 3600"));
    let tmux = rig.screens();
    let pane = tmux.pane(&web, "fixing 7");
    let watch = rig.call(&["panes", "--watch", "--json"]).spawn();
    eventually("it has looked", || watch.stdout().contains(r#""asked":[],"waiting":["%0"]"#));
    rig.settings("panes = {classifier = 'classify', rest_seconds = 0, interval_seconds = 0, calls_per_minute = 99}");
    eventually("it finds the work", || watch.stdout().contains(&url(7)));

    tmux.show(&pane, "fixing 8");
    eventually("it finds more", || watch.stdout().contains(&url(8)));
    assert!(rig.prompts().last().unwrap().contains("An earlier screen:\n```\nfixing 7\n```"));
}

#[test]
fn a_pane_that_the_hooks_cover_is_skipped_unless_all_are_wanted() {
    let (rig, web) = rig(None);
    let tmux = rig.screens();
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(7)});
    rig.write("payload", rig.agent().payload("PostToolUse", call).to_string());
    let agent = format!("'{}' hook <~/payload; echo fixing 7; echo fixing 8; sleep 3600", rig.executable().display());
    tmux.run(&["new-session", "-d", "-c", web.to_str().unwrap(), "sh", "-c", &agent]);
    eventually("the hook has run", || tmux.run(&["capture-pane", "-p"]).contains("fixing 8"));
    assert_eq!((scan(&rig)["panes"][0]["session_id"].clone(), rig.prompts().len()), (json!("s1"), 0));

    rig.classifier(FIXING, Some("all = true\nrest_seconds = 0"));
    assert_eq!(numbers(&scan(&rig)), [[7, 8]]);
    assert_eq!((who(&rig, "7").len(), who(&rig, "8").len()), (1, 1));
}

#[test]
fn a_pr_stays_its_panes_when_a_session_that_worked_on_it_lets_go() {
    let (rig, web) = rig(None);
    let tmux = rig.screens();
    let pane = tmux.pane(&web, "fixing 7");
    scan(&rig);
    rig.agent().shell(&format!("gh pr checkout {}", url(7)), "");
    assert_eq!(who(&rig, "7").len(), 2);

    rig.cli(&["untrack", &url(7), "--session", "s1"]);
    let [found] = &who(&rig, "7")[..] else { panic!("not one match") };
    assert_eq!(found["pane"], pane);
    assert!(rig.tracked().is_empty());
}

#[test]
fn a_pane_that_runs_our_own_command_is_not_asked_about() {
    let (rig, web) = rig(None);
    let tmux = rig.screens();
    let pane = tmux.pane(&web, "nothing yet");
    let waits_for_input = format!("echo fixing 7; exec '{}' hook", rig.executable().display());
    tmux.run(&["respawn-pane", "-k", "-t", &pane, "sh", "-c", &waits_for_input]);
    eventually("it runs", || tmux.run(&["display", "-p", "-t", &pane, "#{pane_current_command}"]) == "pr-tracker");
    scan(&rig);
    assert_eq!(rig.prompts(), [""; 0]);
}
