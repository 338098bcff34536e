//! Writing the fixture of the latest format, through the real commands.

use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

use pr_tracker_core::schema::MIGRATIONS;
use rusqlite::Connection;

use super::{Opened, RELEASED, folder_of, row_counts, stored_variants};
use crate::support::*;

pub(super) const LOG_LINE: &str = "error: expected 42, found 41";
pub(super) const MCP_SESSION: &str = "served";
pub(super) const PUT_OFF_PR: u32 = 9;
pub(super) const CALL: &str = "call-1";

#[test]
#[ignore = "it writes into the checkout"]
fn write_the_fixture_of_this_format() {
    let folder = folder_of(MIGRATIONS.len());
    assert!(
        MIGRATIONS.len() > RELEASED || !folder.exists(),
        "{} is a promise, and is not written again",
        folder.display()
    );
    let mut rig = rig();
    rig.set_env("CLAUDE_PID", std::process::id().to_string());
    rig.classifier(crate::panes::FIXING, None);
    let web = rig.checkout("web", REPO, "topic");

    live_through_reviews(&rig);
    let screens = rig.screens();
    screens.pane(&web, "fixing 40");
    rig.cli(&["panes"]);
    rig.github(40, json!({}));
    rig.cli(&["feedback", "tick", "--session", SESSION]);
    rig.cli(&["feedback", "ack", "--session", SESSION]);
    rig.cli(&["pause", &url(2), "--for", "2h"]);

    let tmux = rig.tmux();
    let create = json!({"tool_name": "Bash", "tool_input": {"command": "gh pr create"}, "tool_response": url(6)});
    rig.github(6, json!({}));
    rig.write("payload", rig.session("in-a-pane").payload("PostToolUse", create).to_string());
    rig.write("host", format!("unset CLAUDE_PID; '{}' hook <payload; echo recorded; cat", rig.executable().display()));
    tmux.open((80, 24), &["sh", "host"]).sees("recorded");
    let _waiter = armed(&rig, "in-a-pane", rig.session("in-a-pane").wait_call(&[]));

    rig.github(7, json!({}));
    let mut mcp = Mcp::connect(rig.mcp_call(MCP_SESSION), "claude-code");
    mcp.call_with("subscribe", json!({"pr": url(7)}), json!({"claudecode/toolUseId": CALL}));
    rig.session("reviewer").within(&web).shell(&format!("gh pr comment {} --body 'Fixed it'", url(1)), "");
    let mut background = captured("claude-code/post-tool-use-shell-background", json!({"session_id": "reviewer"}));
    background["cwd"] = json!(web);
    background["tool_response"]["backgroundOutputPath"] = json!(rig.write("task.output", ""));
    rig.hook(&[], &background);

    let (db, copy) = (Connection::open(rig.state().join("prs.db")).unwrap(), rig.home().join("prs.db"));
    db.execute("VACUUM INTO ?", [copy.to_str()]).unwrap();
    let rows = row_counts(&Connection::open(&copy).unwrap());
    assert!(rows.as_object().unwrap().values().all(|count| count != 0), "a table is empty: {rows:#}");
    fs::create_dir_all(&folder).unwrap();
    fs::copy(copy, folder.join("prs.db")).unwrap();
    fs::write(folder.join("backlog"), backlog_of_a_locked_ledger(&rig, &db)).unwrap();

    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 1;
    let reports = Opened::new(folder.clone(), now).reports();
    let mut expected = json!({"now": now, "rows": rows, "reports": reports, "variants": stored_variants()});
    // Reasons are for people, and depend on which processes run.
    for event in expected["reports"]["log"]["events"].as_array_mut().unwrap() {
        event.as_object_mut().unwrap().remove("reason");
    }
    fs::write(folder.join("expected.json"), format!("{expected:#}\n")).unwrap();
}

/// An acknowledgement, and a call that pushes, runs checks again and opens a PR.
fn backlog_of_a_locked_ledger(rig: &Rig, db: &Connection) -> String {
    let clock = Clock::new(rig);
    let claim = clock.tracker().claim(Some(SESSION)).unwrap().unwrap();
    db.execute_batch("BEGIN EXCLUSIVE").unwrap();
    clock.tracker().acknowledge(&claim).unwrap();
    let pushed = format!("To github.com:acme/web.git\n   aaaaaaa..bbbbbbb  round -> round\n{}", url(PUT_OFF_PR));
    rig.agent().shell("git push origin round && gh run rerun 7 -R acme/web && gh pr create", &pushed);
    let backlog = rig.read(rig.state().join("backlog"));
    backlog.has("acknowledgement").has("bbbbbbb").has(r#""run":7"#);
    backlog.trim_end_matches('\0').to_owned()
}

/// A stack, a merge, a blocked check, a hidden repository and an untracked PR, with events of every fate.
fn live_through_reviews(rig: &Rig) {
    let hidden = ("acme/hidden", 5);
    rig.watch(1, json!({"title": "Round after tax", "head": "round"}));
    rig.watch(2, json!({"title": "Show the rounding", "head": "show", "base": "round"}));
    rig.watch(3, json!({}));
    rig.watch(4, json!({}));
    rig.watch(hidden, json!({}));
    rig.session("reviewer").shell(&format!("gh pr checkout {}", url(1)), "");
    rig.cli(&["untrack", &url(4), "--session", SESSION]);

    rig.change(3, json!({"mergeable": "conflicting"}));
    rig.change(3, json!({"state": "merged"}));
    rig.change(2, json!({"checks": [red("docs")], "baseChecks": [red("docs")]}));
    rig.change(1, comment("ann", "Could this have a test?"));
    rig.woken().has("feedback on #1");

    let annotations = json!([{"path": "src/cart.rs", "line": 88, "message": "off by one"}]);
    let failure = merge(red("test"), json!({"required": true, "log": LOG_LINE, "annotations": annotations}));
    rig.github(1, json!({"mergeable": "conflicting", "checks": [failure, green("lint"), running("deploy")]}));
    rig.github(1, review("bo", "changes_requested", "Not yet"));
    rig.github(1, inline("ann", "Why round here?"));
    rig.github(1, comment("coverage[bot]", "91%"));
    rig.sim.fault(json!({"kind": "no_access", "repo": hidden.0}));
    rig.refresh();
    rig.cli(&["tell", &url(1), "Please look at the tax"]);
    rig.session("rerunner").watch(8, json!({"head": "flaky", "checks": [red("test")]}));
    let pushed = "To github.com:acme/web.git\n   ccccccc..ddddddd  flaky -> flaky\n";
    rig.session("rerunner").shell("gh run rerun --failed -R acme/web && git push origin flaky", pushed);
}
