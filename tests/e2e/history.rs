//! A long history: what it costs everyday calls, and how it is forgotten.

use rusqlite::Connection;

use crate::support::*;

/// The session has #1 open and failing. Five others, `session-N`, have merged `count` PRs between them.
fn with_history(count: u32) -> Rig {
    let rig = failing();
    let earlier = rig.session("session-0");
    earlier.watch(2, json!({"head": "old"}));
    rig.change(2, json!({"state": "merged"}));
    earlier.told().has("PR #2 was merged");
    let plan = format!("CREATE TEMP TABLE plan AS SELECT 'merged' AS state, {count} AS copies, 5 AS sessions;");
    ledger(&rig).execute_batch(&(plan + include_str!("../fixtures/multiply.sql"))).unwrap();
    rig
}

fn ledger(rig: &Rig) -> Connection {
    Connection::open(rig.state().join("prs.db")).unwrap()
}

fn count(rig: &Rig, table: &str) -> u32 {
    ledger(rig).query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

/// Each call opens the ledger anew, so the bytes that it reads are the pages that it looks at.
#[cfg(target_os = "linux")]
#[test]
fn everyday_calls_read_no_more_for_ten_times_the_history() {
    use pr_tracker_sdk::{
        HookOptions, ListOptions, LogOptions, RefreshOptions, TellOptions, Tracker, WaitOptions, WhoOptions,
    };

    /// For trees that are a level deeper. The smallest index of the longer history has more than this.
    const SPARE_PAGES: u64 = 30;

    fn hook(rig: &Rig, tracker: &Tracker, event: &str, more: Value) {
        tracker.hook(&rig.agent().payload(event, more).to_string(), &HookOptions::default()).unwrap();
    }
    fn shell(rig: &Rig, tracker: &Tracker, command: &str, output: &str) {
        hook(rig, tracker, "PostToolUse", json!({"tool_input": {"command": command}, "tool_response": output}));
    }
    fn pages_read(work: impl FnOnce()) -> u64 {
        let bytes = || -> u64 {
            let counters = std::fs::read_to_string("/proc/thread-self/io").unwrap();
            counters.lines().find_map(|line| line.strip_prefix("rchar: ")?.parse().ok()).unwrap()
        };
        let before = bytes();
        work();
        (bytes() - before) / 4096
    }

    type Step = fn(&Rig, &Tracker);
    let steps: [(&str, Step); 17] = [
        ("a refresh", |_, tracker| assert_eq!(tracker.refresh(&RefreshOptions::default()).unwrap().failed, 0)),
        ("a forced refresh", |_, tracker| {
            let mut options = RefreshOptions::default();
            options.force = true;
            assert_eq!(tracker.refresh(&options).unwrap().read, 1);
        }),
        ("list", |_, tracker| assert_eq!(tracker.list(&ListOptions::default()).unwrap().prs.len(), 1)),
        ("statusline", |_, tracker| assert_eq!(tracker.summary(None).unwrap().open, 1)),
        ("a long session's statusline", |_, tracker| assert_eq!(tracker.summary(Some("session-0")).unwrap().open, 0)),
        ("who", |_, tracker| assert_eq!(tracker.who("web#1", &WhoOptions::default()).unwrap().matches.len(), 1)),
        ("log", |_, tracker| assert_eq!(tracker.log(&LogOptions::default()).unwrap().events.len(), 200)),
        ("a session's log", |_, tracker| {
            let mut options = LogOptions::default();
            options.session = Some(SESSION.to_owned());
            assert_eq!(tracker.log(&options).unwrap().events.len(), 1);
        }),
        ("the overview", |_, tracker| assert_eq!(tracker.overview().unwrap().prs.len(), 501)),
        ("a waiter", |rig, tracker| {
            let stop = rig.agent().payload("Stop", json!({})).to_string();
            assert!(tracker.wait(&stop, &WaitOptions::default(), &|| false).unwrap().is_some());
        }),
        ("tell", |_, tracker| {
            assert_eq!(tracker.tell("web#1", "Rebase", &TellOptions::default()).unwrap().recipient.pr.number(), 1)
        }),
        ("delivering", |rig, tracker| shell(rig, tracker, "ls", "")),
        ("recording", |rig, tracker| shell(rig, tracker, "gh pr create", &url(3))),
        ("a push", |rig, tracker| shell(rig, tracker, "git push", "")),
        ("Stop", |rig, tracker| hook(rig, tracker, "Stop", json!({}))),
        ("a prompt", |rig, tracker| hook(rig, tracker, "UserPromptSubmit", json!({"prompt": "Go on"}))),
        ("SessionStart", |rig, tracker| hook(rig, tracker, "SessionStart", json!({"source": "resume"}))),
    ];
    let rigs = [1000, 10_000].map(with_history);
    let pages = |step: Step| {
        rigs.each_ref().map(|rig| {
            let tracker = Clock::new(rig).tracker();
            pages_read(|| step(rig, &tracker))
        })
    };
    for (name, step) in steps {
        let [short, long] = pages(step);
        assert!(short > 0 && long <= short + SPARE_PAGES, "{name} read {short} pages, and then {long}");
    }
    // It counts every PR, for which an index will do.
    let [short, long] = pages(|_, tracker| assert!(tracker.status().unwrap().prs > 1000));
    assert!(long <= short + 3 * SPARE_PAGES, "status read {short} pages, and then {long}");
}

#[test]
fn a_pr_whose_parent_ended_too_long_ago_to_be_shown_is_no_orphan() {
    let rig = with_history(600);
    rig.change(1, json!({"base": "old-0"}));
    ledger(&rig).execute("UPDATE prs SET repo = 'acme/web' WHERE head_ref = 'old-0'", []).unwrap();
    let prs = Clock::new(&rig).tracker().overview().unwrap().prs;
    let has = |head: &str| prs.iter().any(|pr| pr.head_ref.as_deref() == Some(head));
    assert!(has("old") && has("old-599") && !has("old-0"));
    assert!(prs.iter().all(|pr| !pr.orphan));
}

#[test]
fn a_long_history_is_forgotten_a_batch_at_a_time() {
    let rig = with_history(5100);
    rig.settings("[retention]\nterminal_ttl_days = 0\n");
    rig.refresh();
    assert_eq!(count(&rig, "prs"), 102);
    rig.refresh();
    assert_eq!(rig.tracked(), [url(1)]);
    assert_eq!([count(&rig, "snapshots"), count(&rig, "links"), count(&rig, "events")], [1, 1, 1]);
}

#[test]
fn an_event_from_the_future_keeps_no_other_from_being_forgotten() {
    let rig = failing();
    rig.change(1, comment("ann", "Please rename this"));
    rig.told();
    let shift = "UPDATE events SET created_at = created_at + iif(id = 1, ?1, -?1), settled_at = settled_at + iif(id = 1, ?1, -?1)";
    assert_eq!(ledger(&rig).execute(shift, [40 * DAY as i64 * 1000]).unwrap(), 2);
    rig.refresh();
    assert_eq!(count(&rig, "events"), 1);
}
