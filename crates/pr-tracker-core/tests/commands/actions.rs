//! What shell calls do besides showing a new PR or posting.

use pr_tracker_core::command::action::{Action, Target};
use pr_tracker_core::command::{classify, may_matter};
use pr_tracker_core::reference::Reference;

use crate::{URL, bash, place, pr, ran};

#[test]
fn everyday_commands_are_not_parsed() {
    for script in [
        "ls -la",
        "cargo test",
        "git status",
        "git commit -m 'Create it'",
        "gh pr view 7",
        "gh pr checks",
        "gh api user",
        "pushd x; git diff",
    ] {
        assert!(!may_matter(&bash(script)), "{script}");
    }
}

#[test]
fn a_url_that_is_not_shown_leaves_a_note() {
    for (script, output, expected) in [
        ("gh pr create -f >/dev/null", "", place("", "", "")),
        ("u=$(gh pr create -f -H me:fix -R acme/web)", "", place("", "fix", "acme/web")),
        ("cd app && cd sub && gh pr create -f &", "", place("app/sub", "", "")),
        ("(cd a); cd $HOME/b; nohup gh pr create -f >log 2>&1 &", "", place("~/b", "", "")),
        ("cd \"$(git rev-parse --show-toplevel)\" && gh pr create -f | wc -l", "1\n", place("", "", "")),
        ("make && GH_REPO=acme/web gh pr create -f", "cc a.c\n[9 lines truncated]", place("", "", "acme/web")),
        ("gh pr create -f", "Command running in background with ID: b1", place("", "", "")),
        ("if [ -f x ]; then gh pr create -f >u; fi", "", place("", "", "")),
        ("gh api repos/acme/web/pulls -f head=fix -q .number", "7\n", place("", "fix", "acme/web")),
        ("gt submit >/dev/null", "", place("", "", "")),
    ] {
        assert_eq!(ran(script, output), [Action::CreatedUnseen(expected)], "{script}");
    }
}

#[test]
fn a_command_that_did_nothing_leaves_nothing() {
    for (script, output, failed) in [
        ("gh pr create -f >/dev/null", "pull request create failed: GraphQL: no", false),
        ("gh pr create -f 2>&1 | tail -1", "HTTP 502: Bad Gateway", false),
        ("gh pr create -f >/dev/null 2>&1", "", true),
        ("gh pr create -f >/dev/null", "Exit code: 1\nOutput:\n", false),
        ("gh pr create --web", "", false),
        ("cargo test && gh pr create -f >u", "error: test failed", false),
        ("gh pr view --json state -q .state || gh pr create -f", "OPEN", false),
        ("cd \"$elsewhere\" && gh pr create -f >u", "", false),
        ("pip install ghstack", "", false),
        ("git town propose", "Please open in a browser: https://github.com/acme/web/compare/fix", false),
        ("gh stack submit", "✗ not in a stack", true),
        ("git push --dry-run", "To github.com:acme/web.git\n   a..b  fix -> fix", false),
        ("git push origin --delete fix", "", false),
        ("git push -q origin :fix refs/tags/v1 tag v2", "", false),
        ("git push --tags", "", false),
        ("git push origin v1", "To github.com:acme/web.git\n * [new tag]  v1 -> v1", false),
        ("git push | cat", "To github.com:acme/web.git\n ! [rejected]  fix -> fix (fetch first)", false),
        ("git push && gh pr create -f >u", "error: failed to push some refs", false),
        ("git commit -m x && git push", "nothing to commit, working tree clean", false),
        ("git stash push", "", false),
        ("gh run rerun 5", "HTTP 403: no", false),
        ("pr-tracker adopt 7", "tracking acme/web#7", false),
        ("pr-tracker adopt 7", "pr-tracker: no such pull request", true),
        ("pr-tracker untrack 7", "acme/web#7 was not tracked", false),
        ("pr-tracker untrack 7", "untracked acme/web#7", false),
        ("pr-tracker untrack --all", "untracked 2 pull request(s)", false),
    ] {
        assert_eq!(classify(&bash(script), output, failed), [], "{script}");
    }
}

#[test]
fn pushes_name_their_branch_and_repository() {
    let report = "To github.com:acme/web.git\n + a...b  HEAD -> fix (forced update)\n";
    let fetch = "From github.com:acme/web\n   a..b  main -> origin/main\n";
    for (script, output, expected) in [
        ("git push -f", report, place("", "fix", "acme/web")),
        ("git push 2>&1 | tail -2; git fetch", &format!("{report}{fetch}"), place("", "fix", "acme/web")),
        (
            "git push --porcelain",
            "To https://github.com/acme/web\n \tHEAD:refs/heads/fix\ta..b\nDone",
            place("", "fix", "acme/web"),
        ),
        ("git -C app push -q origin +HEAD:refs/heads/fix", "", place("app", "fix", "")),
        ("git push -u origin HEAD", "", place("", "", "")),
        ("git commit -am x && git push", "[fix 1a2b] x", place("", "", "")),
    ] {
        assert_eq!(ran(script, output), [Action::Pushed(expected)], "{script}");
    }
    let both = ran("git push && gh pr create -f", &format!("{report}{URL}"));
    assert_eq!(both, [Action::Pushed(place("", "fix", "acme/web")), Action::Created(pr())]);
}

#[test]
fn stacks_and_reruns() {
    for script in ["gh stack submit --auto", "gh stack link a b", "gh stack push"] {
        assert_eq!(ran(script, "✓ Created PR #7 for a"), [Action::SubmittedStack(place("", "", ""))], "{script}");
    }
    for (script, run) in [
        ("gh run rerun 5 --failed -R acme/web", Some(5)),
        ("gh run rerun -R acme/web --job 9", None),
        ("gh api -X POST repos/acme/web/actions/runs/5/rerun-failed-jobs", Some(5)),
        ("gh api -X POST repos/acme/web/actions/jobs/9/rerun", None),
    ] {
        assert_eq!(ran(script, ""), [Action::Reran { place: place("", "", "acme/web"), run }], "{script}");
    }
}

#[test]
fn our_own_commands_take_effect_through_the_hook() {
    let target = |reference, dir| Target { reference: Some(reference), place: place(dir, "", "") };
    assert_eq!(
        ran("pr-tracker adopt --session=s --cwd app '#7' --wake-on-green", "left for the hook"),
        [Action::Adopted {
            target: target(Reference::Number(7), "app"),
            session: Some("s".into()),
            wake_on_green: true
        }]
    );
    assert_eq!(
        ran("pr-tracker untrack --all-sessions", ""),
        [Action::Untracked { target: Some(target(Reference::Current, "")), session: None, all_sessions: true }]
    );
    assert_eq!(
        ran("pr-tracker untrack --all", ""),
        [Action::Untracked { target: None, session: None, all_sessions: false }]
    );
}
