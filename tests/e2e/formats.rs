//! A ledger of each released format must open whole. `tests/fixtures/formats/N` holds one of format N, and never changes.

mod fixture;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use pr_tracker_core::agent::location;
use pr_tracker_core::agent::{mcp, session};
use pr_tracker_core::polling::read_failure;
use pr_tracker_core::polling::{branch_lookup, budget};
use pr_tracker_core::pr::{authorship, snapshot};
use pr_tracker_core::pr::{checks, comment, log_excerpt, sharing};
use pr_tracker_core::schema::MIGRATIONS;
use pr_tracker_core::{diff, event, feedback_queue, moves};
use pr_tracker_sdk::{EventsOptions, HookOptions, ListOptions, LogOptions, RefreshOptions, Scope, Tracker};
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::support::*;

/// The last format that a release has written. A later one may still be edited, and needs no fixture until then.
const RELEASED: usize = 2;
const WRITE_FIXTURE: &str = "cargo xtask test --test e2e formats -- --ignored";

/// A copy of a fixture, at the time when it was written.
struct Opened {
    rig: Rig,
    tracker: Tracker,
    folder: PathBuf,
}

impl Opened {
    fn new(folder: PathBuf, now: u64) -> Self {
        let rig = rig();
        rig.write(rig.state().join("prs.db"), fs::read(folder.join("prs.db")).unwrap());
        rig.settings("notify.desktop = false");
        let tracker = Tracker::builder()
            .state_dir(rig.state())
            .settings_path(rig.home().join(".config/pr-tracker/settings.toml"))
            .token(TOKEN)
            .api_url(rig.sim.url())
            .clock(move || UNIX_EPOCH + Duration::from_secs(now))
            .build()
            .unwrap();
        tracker.init().unwrap();
        Self { rig, tracker, folder }
    }

    fn db(&self) -> Connection {
        Connection::open(self.rig.state().join("prs.db")).unwrap()
    }

    fn reports(&self) -> Value {
        let mut all = ListOptions::default();
        all.scope = Some(Scope::All);
        let mut own = EventsOptions::default();
        own.session = Some(SESSION.to_owned());
        json!({
            "stream": self.tracker.events(&own, &|| false).unwrap().map(Result::unwrap).collect::<Vec<_>>(),
            "prs": self.tracker.list(&all).unwrap().prs,
            "log": self.tracker.log(&LogOptions::default()).unwrap(),
            "feedback": self.tracker.feedback_status(Some(SESSION)).unwrap(),
        })
    }
}

fn folder_of(format: usize) -> PathBuf {
    fixture(&format!("formats/{format}"))
}

fn expected(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap()
}

fn every_format() -> impl Iterator<Item = Opened> {
    assert!(MIGRATIONS.len() <= RELEASED + 1, "only the last format can be unreleased");
    (1..=MIGRATIONS.len()).filter(|&format| format <= RELEASED || folder_of(format).exists()).map(folder_of).map(
        |folder| {
            assert!(folder.exists(), "a released format needs a fixture: {WRITE_FIXTURE}");
            let now = expected(&folder)["now"].as_u64().unwrap();
            Opened::new(folder, now)
        },
    )
}

fn column(db: &Connection, sql: &str) -> Vec<String> {
    db.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn row_counts(db: &Connection) -> Value {
    let count = |table: &str| column(db, &format!("SELECT CAST(count(*) AS TEXT) FROM {table}"))[0].parse::<u32>();
    let tables = column(db, "SELECT name FROM sqlite_schema WHERE type = 'table'");
    tables.iter().map(|table| (table, count(table).unwrap())).collect()
}

#[test]
fn every_row_survives_and_is_reported_as_it_was() {
    for opened in every_format() {
        let (mut expected, db) = (expected(&opened.folder), opened.db());
        // Format 1 kept excerpts in a table. The reports show that they moved into their events.
        expected["rows"].as_object_mut().unwrap().remove("logs");
        // SQLite's own table has a row for each table with a counter, and a later format may add one.
        expected["rows"].as_object_mut().unwrap().remove("sqlite_sequence");
        assert!(is_part(&expected["rows"], &row_counts(&db)), "{}", row_counts(&db));
        assert!(is_part(&expected["reports"], &opened.reports()), "{:#}", opened.reports());
        assert_eq!(column(&db, "PRAGMA integrity_check"), ["ok"]);
        assert_eq!(column(&db, "PRAGMA foreign_key_check"), [""; 0]);
    }
}

/// A stored value, less the keys of format 1 that nothing needs any more.
fn without_unused_keys(text: &str) -> Value {
    let mut value: Value = serde_json::from_str(text).unwrap();
    let quotes = (0..value["evidence"].as_array().map_or(0, Vec::len)).map(|i| (format!("/evidence/{i}"), "job"));
    for (pointer, key) in quotes.chain([("/checks".into(), "red_on_base"), ("/parent_merged".into(), "about")]) {
        value.pointer_mut(&pointer).and_then(Value::as_object_mut).map(|object| object.remove(key));
    }
    value
}

#[test]
fn every_stored_value_is_read_without_loss() {
    // A renamed field with a default would read without complaint, so each value has to come back too.
    fn check<T: Serialize + DeserializeOwned>(db: &Connection, table: &str, name: &str) {
        let stored = column(db, &format!("SELECT {name} FROM {table} WHERE {name} IS NOT NULL"));
        assert!(!stored.is_empty(), "the fixture has no {table}.{name}");
        for text in stored {
            let read: T = serde_json::from_str(&text).unwrap_or_else(|error| panic!("{table}.{name}: {error}"));
            assert!(is_part(&without_unused_keys(&text), &json!(read)), "{table}.{name} loses from {text}");
        }
    }
    for opened in every_format() {
        let db = &opened.db();
        for (table, name) in [("sessions", "host"), ("sessions", "waiter"), ("servers", "process"), ("panes", "root")] {
            check::<session::Process>(db, table, name);
        }
        check::<read_failure::ReadFailure>(db, "prs", "trouble");
        check::<snapshot::Snapshot>(db, "snapshots", "snapshot");
        check::<diff::Follower>(db, "links", "follower");
        check::<event::StoredEvent>(db, "events", "event");
        check::<branch_lookup::Lookup>(db, "lookups", "lookup");
        check::<authorship::SeenPost>(db, "posts", "sighting");
        check::<budget::ApiUsage>(db, "accounts", "meter");
        check::<feedback_queue::TickState>(db, "feedback_queues", "rhythm");
        check::<feedback_queue::Seen>(db, "feedback_seen", "seen");
        check::<mcp::SessionTool>(db, "calls", "tool");
        check::<location::Pane>(db, "session_panes", "pane");
        if opened.folder == folder_of(1) {
            continue;
        }
        check::<session::Process>(db, "sessions", "second_host");
        check::<moves::Situation>(db, "prs", "situation");
        check::<moves::Dismissal>(db, "prs", "dismissal");
        check::<sharing::Outline>(db, "prs", "sharing");
        check::<moves::Deferral>(db, "deferrals", "deferral");
        check::<log_excerpt::Output>(db, "base_logs", "output");
        check::<moves::NextMove>(db, "streamed_moves", "next_move");
        check::<moves::NextMove>(db, "(SELECT * FROM changes WHERE event_id IS NULL)", "content");
        check::<event::StoredEvent>(db, "(SELECT * FROM changes WHERE event_id)", "content");
    }
}

#[test]
fn queued_news_is_delivered_once_and_work_goes_on() {
    for opened in every_format() {
        let (tracker, db) = (&opened.tracker, opened.db());
        let queued = column(&db, "SELECT event ->> 'detail' FROM events WHERE status = 'queued' AND session_id = 's1'");
        let told = tracker.drain(Some(SESSION)).unwrap().unwrap();
        assert!(queued.len() > 1 && queued.iter().all(|detail| told.contains(detail)), "{told}");
        told.has(fixture::LOG_LINE);
        assert_eq!(tracker.drain(Some(SESSION)).unwrap(), None);

        let mut served = ListOptions::default();
        served.session = Some(fixture::MCP_SESSION.to_owned());
        let tracked = || tracker.list(&served).unwrap().prs.len();
        let call = json!({"tool_name": "mcp__pr-tracker__subscribe", "tool_use_id": fixture::CALL, "agent_id": "a1"});
        let hook = opened.rig.session(fixture::MCP_SESSION).payload("PostToolUse", call);
        assert_eq!(tracked(), 1);
        tracker.hook(&hook.to_string(), &HookOptions::default()).unwrap();
        assert_eq!(tracked(), 0, "a subagent's call is still undone");

        // This simulator's ids are new, so only its time of opening shows that the PR is the same.
        let sql = format!(
            "SELECT strftime('%FT%TZ', (snapshot ->> '$.pull.opened_at') / 1000, 'unixepoch') FROM snapshots
             WHERE snapshot ->> 'pr' = '{}'",
            url(1)
        );
        opened.rig.github(1, merge(commit("later", [red("lint")]), json!({"createdAt": column(&db, &sql)[0]})));
        let mut forced = RefreshOptions::default();
        forced.force = true;
        tracker.refresh(&forced).unwrap();
        tracker.drain(Some(SESSION)).unwrap().unwrap().has("checks failing on #1: CI / lint");
    }
}

/// The keys of reported facts are made anew at each fetch, so a change in their wording would report them all again.
#[test]
fn what_was_told_is_not_news_again() {
    for opened in every_format() {
        let (db, settings) = (opened.db(), opened.tracker.settings());
        let sql = "SELECT json_array(session_id, json(follower), json(snapshot))
                   FROM links JOIN snapshots USING (pr_id) JOIN prs ON prs.id = pr_id WHERE role = 'follows'";
        let links = column(&db, sql);
        assert!(links.len() > 3, "{links:?}");
        for link in links {
            let (session, mut follower, snapshot): (String, diff::Follower, _) = serde_json::from_str(&link).unwrap();
            let followers = std::slice::from_ref(&session);
            let context = diff::Context::new(&session, followers, &settings);
            assert_eq!(diff::diff(&snapshot, &mut follower, &[], &context).raised, []);
        }
    }
}

#[test]
fn what_waited_in_the_backlog_is_made() {
    for opened in every_format() {
        let waiting = fs::read(opened.folder.join("backlog")).unwrap();
        let backlog = opened.rig.write(opened.rig.state().join("backlog"), waiting);
        opened.reports()["prs"].to_string().has(&url(fixture::PUT_OFF_PR));
        assert_eq!(opened.rig.read(backlog).trim_matches(['\0', ' ', '\n']), "");
    }
}

/// A fixture's rows hold only some variants, so it lists them all.
#[test]
fn every_variant_that_a_release_stored_is_still_known() {
    let known = stored_variants();
    for format in 1..=RELEASED {
        for (name, stored) in expected(&folder_of(format))["variants"].as_object().unwrap() {
            // Format 2 drops the column that held these, and works the next move out anew.
            if name == "need" {
                continue;
            }
            let known: Vec<&str> = known[name].as_str().unwrap().split(' ').collect();
            let lost: Vec<&str> = stored.as_str().unwrap().split(' ').filter(|one| !known.contains(one)).collect();
            assert_eq!(lost, [""; 0], "{name} of format {format}");
        }
    }
}

fn stored_variants() -> Value {
    // serde's error for an unknown variant lists the known ones.
    fn of<T: DeserializeOwned>() -> String {
        let refusal = serde_json::from_value::<T>(json!("?")).err().unwrap().to_string();
        refusal.split('`').skip(3).step_by(2).collect::<Vec<_>>().join(" ")
    }
    json!({
        "block": of::<checks::BlockedBy>(), "cause": of::<read_failure::FailureCause>(), "event": of::<event::EventKind>(),
        "lifecycle": of::<comment::Lifecycle>(), "outcome": of::<checks::Outcome>(),
        "part": of::<snapshot::Part>(), "purpose": of::<branch_lookup::Purpose>(), "source": of::<comment::Source>(),
        "start": of::<diff::Start>(), "state": of::<snapshot::State>(), "tool": of::<mcp::SessionTool>(),
        "urgency": of::<event::Urgency>(), "verdict": of::<comment::ReviewState>(), "voice": of::<comment::AuthorTrust>(),
        "feedback": of::<feedback_queue::FeedbackKind>(), "origin": of::<feedback_queue::Origin>(),
        "says": of::<comment::Says>(), "answer": of::<comment::SessionAnswer>(),
        "multiplexer": of::<location::Multiplexer>(), "owner": of::<moves::Owner>(), "reason": of::<moves::Reason>(),
        "progress": of::<checks::Progress>(), "release": of::<sharing::Release>(), "role": of::<sharing::Role>(),
    })
}

#[test]
fn a_released_migration_is_never_edited() {
    let shape = |db: &Connection| {
        let statements = column(db, "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name");
        let code = |sql: &String| sql.lines().filter_map(|line| line.split("--").next()).collect::<Vec<_>>().join(" ");
        statements.iter().map(|sql| code(sql).split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>()
    };
    let new = Connection::open_in_memory().unwrap();
    MIGRATIONS.iter().for_each(|step| new.execute_batch(step).unwrap());
    for opened in every_format() {
        assert_eq!(
            shape(&opened.db()),
            shape(&new),
            "add a migration, or if this format is unreleased: {WRITE_FIXTURE}"
        );
    }
}
