//! The ways to name a pull request on the command line.

use crate::support::*;

const LEFT_TO_HOOK: &str = "The ledger is read-only here, so the pr-tracker hook will do this once the command ends.";

#[test]
fn every_form_of_a_url_names_the_same_pr() {
    let rig = rig();
    rig.github(7, json!({}));
    for reference in [
        "https://github.com/acme/web/pull/7",
        "https://github.com/acme/web/pull/7/files#diff-1",
        "https://github.com/acme/web/pull/7?w=1",
        "https://www.github.com/acme/web/pull/7/",
        "github.com/acme/web/pull/7",
        "<https://github.com/acme/web/pull/7>",
        "  https://github.com/acme/web/pull/7. ",
        "acme/web#7",
    ] {
        rig.cli(&["adopt", reference, "--session", SESSION]).has("tracking acme/web#7");
        assert_eq!(rig.tracked(), [url(7)], "{reference}");
        rig.cli(&["untrack", reference, "--all-sessions"]).has("untracked acme/web#7");
    }
}

#[test]
fn a_number_a_branch_or_nothing_is_read_in_the_checkout() {
    let rig = rig();
    rig.github(7, json!({"head": "topic"}));
    rig.github(8, json!({"head": "fix/other"}));
    let checkout = rig.checkout("web", REPO, "topic");
    for (reference, number) in [(&[][..], 7), (&["8"], 8), (&["#8"], 8), (&["fix/other"], 8)] {
        let session = format!("by {reference:?}");
        rig.call(&[&["adopt", "--session", &session], reference].concat()).cwd(&checkout).ok();
        assert_eq!(rig.session(&session).tracked(), [url(number)], "{session}");
    }
    rig.cli(&["adopt", "--session", SESSION, "--cwd", checkout.to_str().unwrap()]).has("tracking acme/web#7");
}

#[test]
fn what_names_no_pr_is_refused_with_the_cause() {
    let rig = rig();
    rig.github(1, json!({}));
    let checkout = rig.checkout("web", REPO, "no-pr-here");
    let refused = |args: &[&str], folder| {
        let output = rig.call(&[&["adopt", "--session", SESSION], args].concat()).cwd(folder).output().exits(1);
        assert!(output.stderr.starts_with("pr-tracker: ") && output.stdout.is_empty(), "{output}");
        output.stderr
    };
    refused(&[], checkout.as_path()).has("no-pr-here");
    refused(&["acme/web#99"], &checkout).has("acme/web#99");
    refused(&["7"], rig.home());
    refused(&["https://github.com/acme/web/issues/1"], &checkout);
    refused(&["acme/web#99999999999999999999"], &checkout);
    assert_eq!(rig.tracked(), [""; 0]);
}

#[test]
fn a_reference_is_never_passed_on_as_an_option() {
    let rig = rig();
    let checkout = rig.checkout("web", REPO, "topic");
    for program in ["gh", "git"] {
        rig.program(program, r#"echo "$@" >> "$HOME/calls"; exit 1"#);
    }
    rig.call(&["adopt", "--session", SESSION, "--", "--web"]).cwd(checkout).output().exits(1);
    rig.read("calls").lacks("--web");
}

#[test]
fn a_renamed_repository_is_followed() {
    let rig = watching();
    rig.sim.post("rename", json!({"from": REPO, "to": "corp/site"}));
    rig.change(("corp/site", 1), checks([merge(red("test"), json!({"log": "error: the cause"}))]));
    rig.woken().has(FAILING).has(&url(("corp/site", 1))).has("the cause");
    assert_eq!(rig.tracked(), [url(("corp/site", 1))]);
}

#[test]
fn a_pr_recorded_under_both_names_becomes_one() {
    let rig = watching();
    rig.sim.post("rename", json!({"from": REPO, "to": "corp/site"}));
    rig.session("s2").shell("gh pr create", &url(("corp/site", 1)));
    rig.refresh();
    rig.change(("corp/site", 1), checks([red("test")]));
    assert_eq!(rig.tracked(), [url(("corp/site", 1))]);
    rig.told().has_once(FAILING);
    rig.session("s2").told().has_once(FAILING);
}

#[test]
fn a_url_from_github_on_another_host_is_not_believed() {
    let rig = rig();
    rig.sim.post("config", json!({"webUrl": "https://elsewhere.invalid"}));
    rig.watch(1, checks([red("test")]));
    assert_eq!(rig.tracked(), [url(1)]);
    rig.told().lacks("elsewhere.invalid/acme/web/pull");
}

#[test]
fn the_boards_short_name_works_wherever_a_pr_is_named() {
    let rig = rig();
    rig.watch(7, checks([red("test")]));
    // A PR that was only worked on is not on the board, so it does not make the name ambiguous.
    rig.session("visitor").shell("gh pr checkout https://github.com/other/web/pull/7", "");
    rig.cli(&[]).has("  web#7 ");
    rig.cli(&["show", "Web#7"]).has(&url(7));
    rig.cli(&["show", "web#7", "--check", "test"]).has("acme/web#7");
    rig.cli(&["feedback", "list", "web#7"]);
    rig.call(&["wait", "web#7"]).output().exits(3);
    rig.cli(&["adopt", "web#7", "--session", "s2"]).has("tracking acme/web#7");
    rig.cli(&["untrack", "web#7", "--session", "s2"]).has("untracked acme/web#7");
    rig.cli(&["record", "--url", "web#7", "--session", "s2"]).has("tracking acme/web#7");
    rig.call(&["defer", "web#7"]).output().exits(1).stderr.has("give the reason");

    // In a sandbox, the hook carries the command out.
    rig.session("s3").shell("pr-tracker adopt 'web#7'", LEFT_TO_HOOK);
    assert_eq!(rig.session("s3").tracked(), [url(7)]);
    rig.session("s3").shell("pr-tracker untrack 'web#7'", LEFT_TO_HOOK);
    assert_eq!(rig.session("s3").tracked(), [""; 0]);

    rig.cli(&["record", "--url", "other/web#7", "--session", "s2"]);
    rig.call(&["show", "web#7"]).output().exits(1).stderr.has("could be any of");
}
