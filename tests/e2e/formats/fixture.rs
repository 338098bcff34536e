//! Writing the fixture of the latest format, through the real commands.

use std::fs;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use pr_tracker_core::schema::MIGRATIONS;
use rusqlite::Connection;

use super::{Opened, RELEASED, column, folder_of, row_counts, stored_variants};
use crate::support::*;

pub(super) const LOG_LINE: &str = "error: expected 42, found 41";
pub(super) const MCP_SESSION: &str = "served";
pub(super) const PUT_OFF_PR: u32 = 9;
pub(super) const CALL: &str = "call-1";
/// The columns that the fixture leaves at their default. None holds JSON.
const UNUSED: &str = "events.leased_until feedback_seen.closed_at panes.failures prs.checks_skip prs.from_outsider \
    prs.stack_id prs.stack_pos prs.unread sessions.cleared sessions.dropped sessions.forked_at sessions.line_sent_at \
    sessions.rearmed sessions.waiter_queues stream.pruned";

#[test]
#[ignore = "it writes into the checkout"]
fn write_the_fixture_of_this_format() {
    let folder = folder_of(MIGRATIONS.len());
    assert!(
        MIGRATIONS.len() > RELEASED || !folder.exists(),
        "{} is a promise, and is not written again",
        folder.display()
    );
    let now = write_ledger(&folder);
    // Every process that the ledger names has ended, as it will have when the fixture is next read.
    let opened = Opened::new(folder.clone(), now);
    let mut expected = json!({"now": now, "rows": row_counts(&opened.db()), "variants": stored_variants()});
    expected["reports"] = opened.reports();
    // These are for people, and may be reworded.
    for event in expected["reports"]["log"]["events"].as_array_mut().unwrap() {
        event.as_object_mut().unwrap().remove("reason");
    }
    for pr in expected["reports"]["prs"].as_array_mut().unwrap() {
        pr["next_move"].as_object_mut().unwrap().remove("detail");
    }
    fs::write(folder.join("expected.json"), format!("{expected:#}\n")).unwrap();
}

/// Writes `prs.db` and `backlog`, and returns a time just after.
fn write_ledger(folder: &Path) -> u64 {
    let mut rig = rig();
    let [first_host, second_host] = [(); 2].map(|()| Call::new(rig.command("cat", &[])).interactive().spawn());
    rig.set_env("CLAUDE_PID", first_host.id().to_string());
    let web = rig.checkout("web", REPO, "topic");

    resume_a_closed_session(&rig);
    rig.classifier(crate::panes::FIXING, None);
    live_through_reviews(&rig);
    live_through_moves(&rig);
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

    rig.github(30, checks([running("test")]));
    let _wait = rig.call(&["wait", &url(30)]).spawn();
    let (db, copy) = (Connection::open(rig.state().join("prs.db")).unwrap(), rig.home().join("prs.db"));
    eventually("the wait has read its PR", || {
        !column(&db, "SELECT state FROM prs WHERE number = 30 AND read_at").is_empty()
    });
    rig.cli(&["events"]);
    let reopened = rig.session("mover").payload("SessionStart", json!({"source": "resume"}));
    rig.call(&["hook"]).env("CLAUDE_PID", second_host.id().to_string()).stdin(reopened.to_string()).ok();

    db.execute("VACUUM INTO ?", [copy.to_str()]).unwrap();
    assert_eq!(unused_columns(&Connection::open(&copy).unwrap()).join(" "), UNUSED, "give each new column a value");
    fs::create_dir_all(folder).unwrap();
    fs::copy(copy, folder.join("prs.db")).unwrap();
    fs::write(folder.join("backlog"), backlog_of_a_locked_ledger(&rig, &db)).unwrap();
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 1
}

/// The columns in which no row has more than the default.
fn unused_columns(db: &Connection) -> Vec<String> {
    let sql = "SELECT format('SELECT ''%s.%s'' WHERE NOT EXISTS (SELECT 1 FROM %s WHERE \"%s\" IS NOT %s)',
                 tbl_name, field.name, tbl_name, field.name, coalesce(dflt_value, 'NULL'))
               FROM sqlite_schema, pragma_table_info(tbl_name) AS field WHERE sqlite_schema.type = 'table' ORDER BY 1";
    column(db, sql).iter().flat_map(|query| column(db, query)).collect()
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

/// A failure that resumes its closed session, through a stand-in for the agent.
fn resume_a_closed_session(rig: &Rig) {
    rig.program("claude", "true");
    rig.settings("sessions.auto_resume = true\nnotify.briefing = true");
    let closed = rig.session("closed").within(rig.checkout("closed", REPO, "left"));
    closed.watch(20, json!({"head": "left"}));
    closed.end();
    crate::auto_resume::age(rig);
    rig.change(20, checks([red("test")]));
    rig.settings("");
}

/// A flake, a failure of the base and one that PRs share; moves that are stalled, deferred and dismissed; a kept PR.
fn live_through_moves(rig: &Rig) {
    let (mover, repo) = (rig.session("mover"), "acme/api");
    let failing = |log: &str| merge(red("test"), json!({"required": true, "log": log}));
    let flake = failing("test cart::rounds ... FAILED");
    mover.watch((repo, 1), checks([flake.clone()]));
    rig.change((repo, 1), checks([running("test")]));
    rig.change((repo, 1), json!({"checks": [green("test")], "autoMerge": true}));
    mover.watch((repo, 2), checks([flake]));
    let inherited = failing("test tax::adds ... FAILED");
    mover.watch((repo, 3), json!({"base": "next", "checks": [inherited], "baseChecks": [inherited]}));
    for number in 4..=6 {
        rig.session(&format!("sharer-{number}")).create((repo, number), checks([failing("test db::opens ... FAILED")]));
    }
    mover.watch((repo, 7), checks([failing("test ui::draws ... FAILED")]));
    mover.woken().has("checks failing on #7");
    mover.event("Stop", json!({"stop_hook_active": true, "last_assistant_message": "I need the password."}));
    rig.cli(&["dismiss", &url((repo, 7))]);
    rig.github((repo, 8), json!({}));
    rig.cli(&["defer", &url((repo, 2)), "--session", "mover", "--until", &url((repo, 8)), "Mended there"]);
    rig.github((repo, 9), json!({"draft": true, "headOwner": "ann"}));
    rig.cli(&["adopt", "--no-session", &url((repo, 9))]);
    rig.refresh();
}
