//! Format 1's fixture, enlarged by copying its rows.

use std::fs;
use std::path::Path;

use anyhow::Result;
use rusqlite::{Connection, OpenFlags, params};

use crate::soak::tally::{Opened, label};

pub(super) const HISTORY_PRS: u32 = 300;
const FIXTURE: &[u8] = include_bytes!("../../../../tests/fixtures/formats/1/prs.db");
/// The space that format 1's versions take for the backlog.
const BACKLOG_BYTES: usize = 64 << 10;

/// Copies the fixture's first PR as merged ones, each with its snapshot, its log and its events.
const ENLARGE: &str = "
    UPDATE sessions SET host = NULL, waiter = NULL;
    CREATE TEMP TABLE copies AS WITH RECURSIVE n(id) AS (SELECT 1001 UNION ALL SELECT id + 1 FROM n LIMIT $COPIES) SELECT id FROM n;
    INSERT INTO prs (id, host, repo, number, created_at, state, title, head_ref, alert, read_at, terminal_at)
      SELECT copies.id, host, 'acme/history', copies.id, created_at, 'merged', title, head_ref, alert, read_at, read_at
      FROM copies, prs WHERE prs.id = 1;
    INSERT INTO snapshots SELECT id, snapshot FROM copies, snapshots WHERE pr_id = 1;
    INSERT INTO logs SELECT id, job, lines FROM copies, logs WHERE pr_id = 1;
    INSERT INTO links (pr_id, session_id, role, source, created_at, turn, follower)
      SELECT id, session_id, role, source, created_at, turn, follower FROM copies, links WHERE pr_id = 1;
    INSERT INTO events (pr_id, session_id, event, created_at, status, settled_at)
      SELECT copies.id, session_id, event, created_at, 'delivered', created_at FROM copies, events WHERE pr_id = 1;
    DELETE FROM prs WHERE repo != 'acme/history';
    DELETE FROM lookups";

/// Writes the ledger. Each PR has a session of its own, has not been read yet, and has its events queued.
pub(super) fn lay_out(state: &Path, prs: &[Opened]) -> Result<()> {
    fs::create_dir(state)?;
    fs::write(state.join("backlog"), vec![0; BACKLOG_BYTES])?;
    fs::write(state.join("prs.db"), FIXTURE)?;
    let ledger = Connection::open(state.join("prs.db"))?;
    ledger.execute_batch("PRAGMA foreign_keys = ON; BEGIN")?;
    let text = |sql: &str| ledger.query_row(sql, [], |row| row.get::<_, String>(0));
    let follower = text("SELECT follower FROM links WHERE session_id = 'in-a-pane'")?;
    let request = text("SELECT event FROM events WHERE event ->> 'kind' = 'request'")?;
    let now: i64 = ledger.query_row("SELECT unixepoch() * 1000", [], |row| row.get(0))?;
    ledger.execute_batch(&ENLARGE.replace("$COPIES", &HISTORY_PRS.to_string()))?;
    for pr in prs {
        let sql = "INSERT INTO sessions (id, agent, first_seen_at, active_at) VALUES (?1, 'claude', ?2, ?2)";
        ledger.execute(sql, params![pr.session, now])?;
        let sql = "INSERT INTO prs (host, repo, number, created_at, due_at) VALUES ('github.com', ?1, ?2, ?3, ?3)";
        ledger.execute(sql, params![pr.id().repo, pr.id().number, now])?;
        let id = ledger.last_insert_rowid();
        let sql = "INSERT INTO links (pr_id, session_id, role, source, created_at, turn, follower)
                   VALUES (?1, ?2, 'follows', 'gh', ?3, ?3, ?4)";
        ledger.execute(sql, params![id, pr.session, now, follower])?;
        for event in &pr.events {
            let sql = "INSERT INTO events (pr_id, session_id, event, created_at, status)
                       VALUES (?, ?, json_set(?, '$.detail', 'request ' || ?), ?, 'queued')";
            ledger.execute(sql, params![id, pr.session, request, label(*event), now])?;
        }
    }
    Ok(ledger.execute_batch("COMMIT")?)
}

/// The copied events with their PRs and their logs' lines, from a ledger of either format.
pub(super) fn history(database: &Path) -> Result<Vec<String>> {
    let ledger = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let log = match ledger.table_exists(None, "logs")? {
        true => "(SELECT json(lines) FROM logs WHERE logs.pr_id = prs.id AND job = event ->> '$.evidence[0].job')",
        false => "event -> '$.evidence[0].log'",
    };
    let sql = format!(
        "SELECT json_array(events.id, number, title, session_id, status, event ->> 'detail', '' || ({log}),
           (SELECT snapshot ->> '$.pull.head_sha' FROM snapshots WHERE pr_id = prs.id),
           (SELECT count(*) FROM links WHERE pr_id = prs.id))
         FROM events JOIN prs ON prs.id = events.pr_id WHERE repo = 'acme/history' ORDER BY events.id"
    );
    Ok(ledger.prepare(&sql)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}
