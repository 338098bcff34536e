//! Pull requests whose URL the hook never saw.

use crate::support::*;

fn on_topic(rig: &Rig) -> Session<'_> {
    rig.agent().within(rig.checkout("web", REPO, "topic"))
}

#[test]
fn a_redirected_url_is_found_by_the_refresh() {
    let rig = rig();
    rig.github(7, json!({"head": "topic"}));
    on_topic(&rig).shell("gh pr create --fill >/dev/null", "");
    assert_eq!(rig.sim.count("requests"), 0);
    rig.cli(&["refresh"]);
    assert_eq!(rig.agent().tracked(), [url(7)]);
}

#[test]
fn a_pr_found_this_way_reports_red_at_its_first_read() {
    let rig = rig();
    rig.github(1, json!({"head": "topic", "checks": [red("test")]}));
    on_topic(&rig).shell("gh pr create --fill | tail -0", "");
    rig.refresh();
    rig.woken().has(FAILING);
}

#[test]
fn the_branch_is_the_one_checked_out_at_the_time() {
    let rig = rig();
    rig.github(7, json!({"head": "topic"}));
    rig.github(8, json!({"head": "next"}));
    on_topic(&rig).shell("gh pr create --fill >/dev/null", "");
    rig.git(&rig.home().join("web"), &["switch", "-qc", "next"]);
    rig.refresh();
    assert_eq!(rig.agent().tracked(), [url(7)]);
}

#[test]
fn a_background_command_is_waited_for() {
    let rig = rig();
    let place = json!({"session_id": SESSION, "cwd": rig.checkout("web", REPO, "topic")});
    let mut payload = captured("claude-code/post-tool-use-shell-background", place);
    payload["tool_response"]["backgroundOutputPath"] = json!(rig.write("task.output", ""));
    rig.github(1, json!({}));
    rig.hook(&[], &payload);
    rig.refresh();
    assert_eq!(rig.tracked(), [""; 0]);

    rig.github(7, json!({"head": "topic"}));
    Clock::new(&rig).skip(2 * MINUTE).tick();
    assert_eq!(rig.agent().tracked(), [url(7)]);
}

#[test]
fn an_unresolved_note_lapses_after_ten_minutes() {
    let rig = rig();
    rig.github(1, json!({}));
    on_topic(&rig).shell("gh pr create --fill >/dev/null", "");
    let clock = Clock::new(&rig);
    assert!(clock.skip(9 * MINUTE).tick() > 0);
    rig.github(7, json!({"head": "topic"}));
    assert_eq!(clock.skip(2 * MINUTE).force(), 0);
    assert_eq!(rig.tracked(), [""; 0]);
}

#[test]
fn a_push_follows_the_branchs_pr() {
    let rig = rig();
    rig.github(1, json!({"head": "topic", "checks": [running("test")]}));
    on_topic(&rig).shell("git push origin topic", "To github.com:acme/web.git\n   1111111..2222222  topic -> topic\n");
    rig.refresh();
    rig.change(1, checks([red("test")]));
    rig.woken().has(FAILING);
}

#[test]
fn a_push_makes_its_session_the_one_that_is_woken() {
    let rig = rig();
    rig.session("author").watch(1, json!({"head": "topic"}));
    on_topic(&rig).shell("git push", "To github.com:acme/web.git\n   1111111..2222222  topic -> topic\n");
    rig.change(1, commit("b", [running("test")]));
    rig.change(1, checks([red("test")]));
    assert_eq!(rig.session("author").woken(), "");
    rig.woken().has(FAILING);
}

#[test]
fn a_strangers_fork_with_the_same_branch_name_is_not_ours() {
    let rig = rig();
    rig.github(7, json!({"head": "topic", "headOwner": "stranger", "author": "stranger"}));
    on_topic(&rig).shell("gh pr create --fill >/dev/null", "");
    rig.refresh();
    assert_eq!(rig.tracked(), [""; 0]);

    rig.github(6, json!({"head": "topic"}));
    rig.refresh();
    assert_eq!(rig.tracked(), [url(6)]);
}

#[test]
fn an_old_pr_from_a_reused_branch_name_is_not_ours() {
    let rig = rig();
    rig.github(5, json!({"head": "topic", "state": "merged"}));
    rig.github(6, json!({"head": "topic", "state": "closed"}));
    on_topic(&rig).shell("git push -u origin topic", "");
    rig.refresh();
    assert_eq!(rig.tracked(), [""; 0]);
}

#[test]
fn a_pr_from_the_users_fork_is_found_upstream() {
    let rig = rig();
    rig.sim.post("repos", json!({"repo": "octocat/web", "parent": REPO}));
    rig.github(7, json!({"head": "topic", "headOwner": VIEWER}));
    rig.agent().within(rig.checkout("web", "octocat/web", "topic")).shell("gh pr create --fill >/dev/null", "");
    rig.refresh();
    assert_eq!(rig.agent().tracked(), [url(7)]);
}

#[test]
fn gh_stack_is_asked_by_the_refresh_and_gives_the_order() {
    let rig = rig();
    let branch = |name, number| json!({"name": name, "pr": {"number": number, "url": url(number), "state": "OPEN"}});
    let stack = json!({"trunk": "main", "branches": [branch("first", 9), branch("topic", 3), {"name": "unsent"}]});
    rig.program("gh", &format!(r#"echo "$PWD $*" >> "$HOME/calls"; echo '{stack}'"#));
    rig.github(9, json!({"head": "first"}));
    rig.github(3, json!({"head": "topic"}));

    on_topic(&rig).shell("gh stack submit", "✓ Created PR #9 for first\n✓ Created PR #3 for topic\n");
    assert_eq!(rig.read("calls"), "");
    rig.refresh();
    rig.read("calls").has("/web stack view --json");
    let numbers: Vec<_> = rig.agent().rows().iter().map(|row| row["number"].clone()).collect();
    assert_eq!(numbers, [9, 3]);
}

#[test]
fn a_broken_gh_stack_holds_up_nothing_else() {
    let rig = watching();
    rig.program("gh", "echo 'not json'; exit 2");
    on_topic(&rig).shell("gh stack submit", "✓ Created PR #9 for first\n");
    rig.change(1, checks([red("test")]));
    rig.woken().has(FAILING);
}

fn report(repo: &str, branch: &str) -> String {
    format!("To github.com:{repo}.git\n   1111111..2222222  {branch} -> {branch}\n")
}

#[test]
fn a_push_follows_anyones_pr_from_that_repository() {
    let rig = rig();
    rig.github(1, json!({"head": "topic", "author": "ann"}));
    rig.github(2, json!({"head": "bump", "author": "dependabot[bot]"}));
    rig.github(3, json!({"head": "patch", "author": "bob", "headOwner": "bob"}));
    rig.github(4, json!({"head": "other", "author": "bob", "headOwner": "bob"}));
    let agent = on_topic(&rig);
    for (repo, branch) in [(REPO, "topic"), (REPO, "bump"), ("bob/web", "patch"), (REPO, "other")] {
        agent.shell("git push", &report(repo, branch));
    }
    rig.refresh();
    assert_eq!(agent.tracked(), [url(1), url(2), url(3)]);
}

#[test]
fn a_push_to_a_shared_branch_or_a_mirror_follows_nothing() {
    for admin in [false, true] {
        let rig = rig();
        rig.sim.post("repos", json!({"repo": REPO, "protectedBranches": ["dev"], "admin": admin}));
        rig.github(1, json!({"head": "dev"}));
        rig.github(2, json!({"head": "main", "base": "live", "author": "ann"}));
        rig.github(3, json!({"head": "topic"}));
        let agent = on_topic(&rig);
        agent.shell("git push origin dev", &report(REPO, "dev"));
        agent.shell("git push origin main", &report(REPO, "main"));
        agent.shell("git push mirror", &report(REPO, "topic").replace("github.com", "git.example.invalid"));
        rig.refresh();
        assert_eq!(rig.tracked(), [""; 0]);
    }
}

#[test]
fn a_push_to_a_protected_branch_does_not_follow_a_pr_that_is_tracked_already() {
    for admin in [false, true] {
        let rig = rig();
        rig.sim.post("repos", json!({"repo": REPO, "protectedBranches": ["dev"], "admin": admin}));
        rig.session("releaser").watch(1, json!({"head": "dev"}));
        let agent = on_topic(&rig);
        agent.shell("git push origin dev", &report(REPO, "dev"));
        assert_eq!(agent.tracked(), [""; 0]);
        rig.refresh();
        assert_eq!(agent.tracked(), [""; 0]);
    }
}

#[test]
fn a_script_is_believed_only_about_its_own_checkout() {
    let rig = rig();
    rig.github(7, json!({"head": "topic"}));
    rig.github(8, json!({"head": "other"}));
    rig.github(("acme/site", 9), json!({"head": "topic"}));
    let folder = rig.checkout("web", REPO, "topic");
    let outputs = [
        ("pushed", report(REPO, "topic")),
        ("linked", url(7)),
        ("other", url(8)),
        ("site", report("acme/site", "topic")),
    ];
    for (session, output) in &outputs {
        rig.session(session).within(&folder).shell("make pr", output);
    }
    rig.session("outside").shell("make pr", &(report(REPO, "topic") + &url(7)));
    assert_eq!(rig.sim.count("requests"), 0);
    rig.refresh();
    let counts = ["pushed", "linked", "other", "site", "outside"].map(|session| rig.session(session).tracked().len());
    assert_eq!((counts, rig.tracked()), ([1, 1, 0, 0, 0], vec![url(7)]));
}

#[test]
fn a_script_that_prints_a_url_does_not_take_the_wakes() {
    let rig = rig();
    rig.session("author").watch(1, json!({"head": "topic"}));
    on_topic(&rig).shell("./check-ci", &url(1));
    rig.refresh();
    rig.change(1, checks([red("test")]));
    assert_eq!(rig.woken(), "");
    rig.session("author").woken().has(FAILING);
}

#[test]
fn adopt_does_not_take_the_pr_of_the_branch_that_this_one_tracks() {
    let rig = rig();
    let folder = rig.checkout("web", REPO, "topic");
    rig.sim.post("repos", json!({"repo": REPO, "protectedBranches": ["integration"]}));
    let adopt = |number, upstream: &str, is_cut_from_it| {
        rig.github(number, json!({"head": upstream}));
        let (local, remote) = (format!("local-{number}"), format!("refs/remotes/origin/{upstream}"));
        rig.git(&folder, &["update-ref", &remote, "HEAD"]);
        rig.git(&folder, &["switch", "-qc", &local, if is_cut_from_it { &remote } else { "HEAD" }]);
        rig.git(&folder, &["branch", "-qu", &remote]);
        let _ = rig.call(&["adopt", "--session", SESSION, "--cwd", folder.to_str().unwrap()]).output();
    };
    adopt(1, "dev", false);
    adopt(2, "integration", false);
    adopt(3, "parent", true);
    adopt(4, "pushed-under-this-name", false);
    assert_eq!(rig.tracked(), [url(4)]);
}

#[test]
fn a_script_whose_output_was_cut_is_read_from_its_file() {
    let rig = rig();
    rig.github(7, json!({"head": "topic"}));
    let file = rig.write("output", report(REPO, "topic"));
    let response = format!(r#"{{"stdout": "{}", "persistedOutputPath": {}}}"#, "test ok ".repeat(999), json!(file));
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "make pr"}, "tool_response": "@"});
    let payload = on_topic(&rig).payload("PostToolUse", call).to_string().replace("\"@\"", &response);
    rig.call(&["hook"]).stdin(payload).ok();
    rig.refresh();
    assert_eq!(rig.agent().tracked(), [url(7)]);
}
