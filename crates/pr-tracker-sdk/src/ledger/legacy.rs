//! Taking over the Python tool's ledger.

use std::collections::BTreeMap;

use pr_tracker_core::agent::session::IDLE_LIMIT;
use pr_tracker_core::base::text::Text;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::diff::{Follower, legacy_facts, legacy_is_moot};
use pr_tracker_core::event::{EventKind, StoredEvent};
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::pr::checks::{Check, Outcome};
use pr_tracker_core::pr::snapshot::{Pull, Snapshot, State};
use pr_tracker_core::reference::{GITHUB_COM, PrRef, Repo};
use rusqlite::params;
use rusqlite::types::{Value, ValueRef};

use super::{Json, LAST_TICK, Ledger, PrId};
use crate::error::Result;

/// A row by column name. The Python tool's earlier versions lack some columns, which read as null.
pub(super) struct Record(BTreeMap<String, Value>);

pub(super) struct Tables(BTreeMap<String, Vec<Record>>);

impl Record {
    fn text(&self, column: &str) -> Option<&str> {
        if let Value::Text(text) = self.0.get(column)? { Some(text) } else { None }
    }

    fn int(&self, column: &str) -> Option<i64> {
        match self.0.get(column)? {
            Value::Integer(number) => Some(*number),
            Value::Real(number) => Some(*number as i64),
            Value::Text(text) => text.parse().ok(),
            _ => None,
        }
    }

    fn time(&self, column: &str) -> Option<Timestamp> {
        self.int(column).map(Timestamp::from_seconds)
    }

    fn millis(&self, column: &str) -> Option<i64> {
        self.time(column).map(Timestamp::millis)
    }

    fn line(&self, column: &str) -> Option<Text> {
        self.text(column).map(|text| Text::line(text, 300))
    }
}

impl Tables {
    fn rows(&self, table: &str) -> &[Record] {
        self.0.get(table).map_or(&[], Vec::as_slice)
    }
}

/// A PR's id here, and what the Python tool last read of it.
type Imported = BTreeMap<i64, (PrId, Option<Snapshot>)>;

impl Ledger {
    /// Reads the old tables and drops them.
    pub(super) fn take_python_tables(&self) -> Result<Tables> {
        let mut tables = BTreeMap::new();
        for name in self.table_names()? {
            let quoted = format!("\"{}\"", name.replace('"', "\"\""));
            let rows = self.all(&format!("SELECT * FROM {quoted}"), [], |row| {
                let columns = row.as_ref().column_names().enumerate();
                columns
                    .map(|(i, column)| Ok((column.to_owned(), cell(row.get_ref(i)?))))
                    .collect::<rusqlite::Result<_>>()
                    .map(Record)
            })?;
            self.db.execute_batch(&format!("DROP TABLE {quoted}"))?;
            tables.insert(name, rows);
        }
        Ok(Tables(tables))
    }

    pub(super) fn import(&self, tables: &Tables, now: Timestamp) -> Result<()> {
        let last_tick = tables.rows("meta").iter().find(|row| row.text("key") == Some("last_tick_at"));
        if let Some(time) = last_tick.and_then(|row| row.time("value")) {
            self.set_time(LAST_TICK, time)?;
        }
        self.import_sessions(tables, now)?;
        let prs = self.import_prs(tables, now)?;
        for link in tables.rows("session_prs") {
            let Some((pr, known)) = link.int("pr_id").and_then(|id| prs.get(&id)) else { continue };
            let created_at = link.millis("created_at").unwrap_or(now.millis());
            self.run(
                "INSERT OR IGNORE INTO links (pr_id, session_id, role, source, created_at, turn, follower)
                 VALUES (?1, ?2, 'follows', ?3, ?4, ?4, ?5)",
                (
                    pr,
                    link.text("session_id"),
                    link.text("source").unwrap_or("gh"),
                    created_at,
                    Json(Follower::upgraded(known.as_ref(), now)),
                ),
            )?;
        }
        for event in tables.rows("events") {
            self.import_event(event, &prs, now)?;
        }
        for scan in tables.rows("stack_scans").iter().filter(|scan| scan.int("done_at").is_none()) {
            if let Some((session, dir)) = scan.text("session_id").zip(scan.text("local_path")) {
                self.add_lookup(session, &Lookup::new(Purpose::Stack, dir.to_owned(), None), now)?;
            }
        }
        Ok(())
    }

    fn import_sessions(&self, tables: &Tables, now: Timestamp) -> Result<()> {
        // The Python tool saw no session end, so one that has long been silent is taken to end now, not before.
        let ends_now = (now - IDLE_LIMIT).millis();
        for row in ["sessions", "session_prs", "events", "stack_scans"].iter().flat_map(|table| tables.rows(table)) {
            let Some(id) = row.text("session_id") else { continue };
            let seen_at = ["first_seen_at", "consumed_at"].iter().find_map(|column| row.millis(column));
            let seen_at =
                seen_at.or(row.millis("created_at").filter(|_| row.text("source").is_some())).unwrap_or(ends_now);
            self.run(
                "INSERT INTO sessions (id, agent, cwd, first_seen_at, active_at) VALUES (?1, ?2, ?3, ?4, max(?4, ?5))
                 ON CONFLICT DO UPDATE SET active_at = max(active_at, ?4)",
                (
                    id,
                    row.text("agent").unwrap_or(pr_tracker_core::agent::table::DEFAULT),
                    row.text("cwd"),
                    seen_at,
                    ends_now,
                ),
            )?;
        }
        Ok(())
    }

    fn import_prs(&self, tables: &Tables, now: Timestamp) -> Result<Imported> {
        let mut checks: BTreeMap<Option<i64>, Vec<&Record>> = BTreeMap::new();
        tables.rows("pr_checks").iter().for_each(|check| checks.entry(check.int("pr_id")).or_default().push(check));
        let mut imported = Imported::new();
        for row in tables.rows("prs") {
            let by_name = || Repo::new(GITHUB_COM, row.text("repo")?)?.pull(row.int("number")?.try_into().ok()?);
            let Some((id, pr)) = row.int("id").zip(by_name().or_else(|| PrRef::from_url(row.text("url")?))) else {
                continue;
            };
            // The Python tool took two spellings of a repository for two PRs.
            if let Some(twin) = self.find_pr(&pr)? {
                imported.insert(id, (twin.id, self.snapshot(twin.id)?));
                continue;
            }
            let repo = tables.rows("repos").iter().find(|repo| repo.text("repo") == row.text("repo"));
            let default_branch = repo.and_then(|repo| repo.line("default_branch"));
            let state = row.text("state").and_then(State::from_name).unwrap_or_default();
            let body = row.text("body").map(|body| Text::block(body, 65_536));
            let count = |column| row.int(column).unwrap_or(0);
            let terminal_at = row.millis("terminal_at").or((state != State::Open).then_some(now.millis()));
            self.run(
                "INSERT INTO prs (id, host, repo, number, created_at, local_path, stack_id, stack_pos, state, is_draft, title,
                   body, head_ref, head_sha, base_ref, default_branch, mergeable, review_state, checks_rollup, checks_pass,
                   checks_fail, checks_pending, checks_skip, read_at, due_at, terminal_at)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    id, pr.repo().host(), pr.repo().full_name(), pr.number(), row.millis("created_at").unwrap_or(now.millis()),
                    row.text("local_path"), row.text("stack_id"), row.int("stack_pos"), state.name(), count("is_draft"),
                    row.line("title").as_deref(), body.as_deref(), row.line("head_ref").as_deref(), row.line("head_sha").as_deref(),
                    row.line("base_ref").as_deref(), default_branch.as_deref(), row.text("mergeable"), row.text("review_state"),
                    row.text("checks_rollup"), count("checks_pass"), count("checks_fail"), count("checks_pending"),
                    count("checks_skip"), row.millis("last_refreshed_at"), (state == State::Open).then_some(now.millis()), terminal_at,
                ],
            )?;
            let known = snapshot(pr, row, state, checks.get(&Some(id)).map_or(&[], Vec::as_slice));
            if let Some(snapshot) = &known {
                self.run("INSERT INTO snapshots VALUES (?, ?)", (id, Json(snapshot)))?;
            }
            imported.insert(id, (id, known));
        }
        Ok(imported)
    }

    fn import_event(&self, row: &Record, prs: &Imported, now: Timestamp) -> Result<()> {
        let Some((pr, known)) = row.int("pr_id").and_then(|id| prs.get(&id)) else { return Ok(()) };
        let kind = row.text("kind").and_then(EventKind::from_name).unwrap_or(EventKind::Note);
        let detail = Text::line(row.text("detail").unwrap_or(kind.name()), 2000).to_string();
        let facts = known.as_ref().map(|known| legacy_facts(kind, row.text("signature").unwrap_or_default(), known));
        let event = StoredEvent { facts: facts.unwrap_or_default(), ..StoredEvent::new(kind, detail) };
        let (status, settled_at, reason) = match row.millis("consumed_at") {
            Some(at) => ("delivered", Some(at), None),
            None if self.pr(*pr)?.is_some_and(|row| legacy_is_moot(kind, row.state)) => {
                ("withdrawn", Some(now.millis()), Some("the PR had ended"))
            }
            None => ("queued", None, None),
        };
        self.run(
            "INSERT OR IGNORE INTO events (id, pr_id, session_id, event, created_at, status, settled_at, reason)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                row.int("id"),
                pr,
                row.text("session_id"),
                Json(event),
                row.millis("created_at").unwrap_or(now.millis()),
                status,
                settled_at,
                reason,
            ],
        )
        .map(drop)
    }
}

/// Text that is not UTF-8 is mended, since a query would otherwise skip its whole row.
fn cell(stored: ValueRef<'_>) -> Value {
    match stored {
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(bytes) => Value::Text(String::from_utf8_lossy(bytes).into_owned()),
        ValueRef::Null | ValueRef::Blob(_) => Value::Null,
    }
}

fn snapshot(pr: PrRef, row: &Record, state: State, checks: &[&Record]) -> Option<Snapshot> {
    let pull = Pull {
        state,
        head_sha: row.line("head_sha")?.to_string(),
        title: row.line("title").unwrap_or_default(),
        head_ref: row.line("head_ref").unwrap_or_default(),
        base_ref: row.line("base_ref").unwrap_or_default(),
        ..Pull::default()
    };
    let mut snapshot = Snapshot::new(pr, pull);
    snapshot.head_confirmed = true;
    snapshot.decision = row.text("review_state").map(str::to_ascii_uppercase);
    snapshot.conflicts = row.text("mergeable").filter(|&word| word != "UNKNOWN").map(|word| word == "CONFLICTING");
    snapshot.checks.runs = checks
        .iter()
        .map(|check| Check {
            name: check.line("name").unwrap_or_default(),
            outcome: Outcome::from_github(check.text("state").unwrap_or_default()),
            url: check.line("url"),
            ..Check::default()
        })
        .collect();
    Some(snapshot)
}
