//! Snapshots of what people and agents read.

use insta::assert_snapshot;

use crate::support::*;

/// Replaces what differs between runs or releases of Rust: the commit ids.
fn steady(text: &str) -> String {
    ["acme/web#1", "acme/web#2", "b"]
        .iter()
        .fold(text.to_owned(), |text, label| text.replace(&sha(label)[..7], "[sha]"))
}

#[test]
fn version() {
    assert_eq!(rig().cli(&["-V"]), format!("pr-tracker {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn help_of_every_command() {
    let rig = rig();
    let overview = rig.cli(&["--help"]);
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let mut all = format!("$ pr-tracker --help\n{overview}");
    for name in names.filter(|name| !["", "help"].contains(name)) {
        all += &format!("\n$ pr-tracker {name} --help\n{}", rig.cli(&[name, "--help"]));
    }
    assert_snapshot!(all.has("$ pr-tracker adopt --help").has("Example"));
}

#[test]
fn a_failure() {
    let log = "##[group]Run cargo test\n##[endgroup]\ntest cart::empty ... ok\ntest cart::total ... FAILED\n\n\
        thread 'cart::total' panicked at src/cart.rs:88:5:\nassertion failed: total == 42\n\
        ##[error]Process completed with exit code 101.\nPost job cleanup.";
    let evidence = json!({
        "required": true, "log": log, "steps": [{"name": "Unit tests", "conclusion": "failure"}],
        "annotations": [{"path": "src/cart.rs", "line": 88, "message": "assertion failed"}],
    });
    let rig = watching();
    rig.change(1, checks([merge(red("test"), evidence), green("lint")]));
    assert_snapshot!(steady(&rig.woken()));
}

#[test]
fn a_review() {
    let rig = watching();
    rig.github(1, merge(review("ann", "changes_requested", "Two things."), inline("ann", "Handle the empty cart.")));
    rig.github(1, comment("coverage[bot]", "Coverage is 91%"));
    rig.change(1, json!({"append": true, "comments": [{"author": "passerby", "association": "none", "body": "Hi"}]}));
    assert_snapshot!(steady(&rig.woken()));
}

#[test]
fn the_life_of_a_stack() {
    let rig = rig();
    rig.watch(1, json!({"head": "a", "reviewDecision": "review_required"}));
    rig.watch(2, json!({"head": "b", "base": "a"}));
    let messages = [
        (1, json!({"checks": [red("audit")], "baseChecks": [red("audit")]})),
        (1, json!({"baseChecks": [green("audit")]})),
        (1, json!({"mergeable": "conflicting"})),
        (1, merge(commit("b", [running("audit")]), json!({"mergeable": "mergeable"}))),
        (1, checks([green("audit")])),
        (1, merge(review("ann", "approved", ""), json!({"reviewDecision": "approved", "mergeQueue": {}}))),
        (1, json!({"mergeQueue": null, "dequeueReason": "failed_checks"})),
        (1, json!({"state": "merged"})),
        (2, json!({"state": "closed"})),
    ]
    .map(|(pr, change)| {
        rig.change(pr, change);
        rig.told()
    });
    assert_snapshot!(steady(&messages.join("\n\n")));
}

#[test]
fn show() {
    let rig = rig();
    let jobs = [green("lint"), merge(red("test"), json!({"required": true})), running("build")];
    rig.github(1, merge(commit("b", jobs), json!({"title": "Total the cart"})));
    rig.github(1, inline("ann", "Handle the empty cart."));
    assert_snapshot!(steady(&rig.cli(&["show", &url(1), "--comments"])));
}
