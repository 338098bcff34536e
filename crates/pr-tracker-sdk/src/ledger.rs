//! The ledger: one SQLite file with a rollback journal. All SQL is in this module's children.

mod accounts;
mod causes;
mod changes;
mod cut_off;
mod events;
mod feedback;
mod legacy;
mod links;
mod mcp_calls;
mod migrate;
mod moves;
mod panes;
mod pending;
mod pr_sessions;
mod prs;
mod retention;
mod servers;
mod sessions;
mod unreadable;
mod waits;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pr_tracker_core::base::time::Timestamp;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, Type, ValueRef};
use rusqlite::{Connection, OpenFlags, Params, Row, ToSql, Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::events::Queued;
pub(crate) use self::feedback::SeenRow;
pub(crate) use self::links::Link;
pub(crate) use self::mcp_calls::Undo;
pub(crate) use self::migrate::Upgrade;
pub(crate) use self::moves::Deferred;
pub(crate) use self::panes::{PaneFacts, PaneRow};
pub(crate) use self::pending::PendingLookup;
pub(crate) use self::prs::{PrId, PrRow, Schedule};
pub(crate) use self::servers::Server;
pub(crate) use self::sessions::{Caller, SessionRow};
use self::unreadable::Skipped;
use crate::error::{Error, Result};
use crate::os::files::{open_private, private_options};
use crate::os::state_dir::StateDir;

const LOCK_WAIT: Duration = Duration::from_secs(3);

pub(crate) struct Ledger {
    db: Connection,
    state: StateDir,
    /// The sessions whose queues the transaction under way may have emptied.
    emptied: RefCell<BTreeSet<String>>,
    skipped: Skipped,
}

impl Ledger {
    /// Opens the ledger, creating or upgrading it if need be. The [`Upgrade`] goes to the one call that made it.
    pub(crate) fn open(state: &StateDir, now: Timestamp) -> Result<(Self, Option<Upgrade>)> {
        let connected = || {
            connect(state).map(|db| Self {
                db,
                state: state.clone(),
                emptied: RefCell::default(),
                skipped: Skipped::default(),
            })
        };
        let open = || {
            let (mut ledger, mut upgrade) = (connected()?, None);
            if !ledger.is_current()? {
                // An open connection would block the upgrader whose turn it is.
                drop(ledger);
                let _turn = migrate::take_turn(state)?;
                ledger = connected()?;
                upgrade = ledger.migrate(now)?;
            }
            // Keeping the journal file saves allocating its blocks at every write, and hinders no reader.
            ledger.db.execute_batch(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA journal_mode = PERSIST;
                 PRAGMA journal_size_limit = 262144",
            )?;
            if !state.has_markers() {
                // A sandbox cannot write the markers, and can still read the ledger.
                let _ = ledger.write(|| ledger.rebuild_markers());
            }
            Ok((ledger, upgrade))
        };
        open().map_err(|error: Error| error.in_ledger(&state.ledger()))
    }

    /// Runs `work` under the write lock, and commits all of it or none.
    pub(crate) fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let value = self.transact(TransactionBehavior::Immediate, work)?;
        if !self.emptied.borrow().is_empty() {
            // A marker that stays behind only costs the next hook a look at the ledger.
            let _ = self.transact(TransactionBehavior::Immediate, || self.remove_spent_markers());
        }
        Ok(value)
    }

    /// Runs `work` on one state of the ledger.
    pub(crate) fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    fn transact<T>(&self, behavior: TransactionBehavior, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let run = || {
            let transaction = Transaction::new_unchecked(&self.db, behavior)?;
            let value = work()?;
            transaction.commit()?;
            Ok(value)
        };
        run().map_err(|error: Error| error.in_ledger(&self.state.ledger()))
    }

    /// What SQLite finds wrong with the file.
    pub(crate) fn integrity_problems(&self) -> Result<Vec<String>> {
        let mut rows: Vec<String> = self.all("PRAGMA integrity_check(5)", [], |row| row.get(0))?;
        rows.retain(|row| row != "ok");
        Ok(rows)
    }

    pub(crate) fn time(&self, key: &str) -> Result<Option<Timestamp>> {
        self.one("SELECT CAST(value AS INTEGER) FROM meta WHERE key = ?", [key], |row| time(row, 0))
    }

    pub(crate) fn set_time(&self, key: &str, time: Timestamp) -> Result<()> {
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, time.millis())).map(drop)
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    /// The first row, unless there is none or it cannot be decoded.
    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let mut statement = self.db.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        Ok(rows.next()?.map(|row| self.skipped.or_none(read(row))).transpose()?.flatten())
    }

    /// Every row that can be decoded.
    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.db.prepare_cached(sql)?;
        let rows = statement.query_map(params, |row| self.skipped.or_none(read(row)))?;
        Ok(rows.filter_map(Result::transpose).collect::<rusqlite::Result<_>>()?)
    }

    /// A JSON column that its row can do without: a value that cannot be decoded counts as null.
    fn optional_json<T: DeserializeOwned>(
        &self,
        row: &Row<'_>,
        column: impl rusqlite::RowIndex,
    ) -> rusqlite::Result<Option<T>> {
        Ok(self.skipped.or_none(row.get::<_, Option<Json<T>>>(column))?.flatten().map(|json| json.0))
    }

    fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.db.prepare_cached(sql)?.exists(params)?)
    }
}

/// The key in `meta` of when a refresh last fetched something.
pub(crate) const LAST_TICK: &str = "last_tick_at";
/// The key in `meta` of when the pause of all events ends.
pub(crate) const PAUSED_UNTIL: &str = "paused_until";

fn connect(state: &StateDir) -> Result<Connection> {
    // Closing any descriptor of a file drops the process's locks on it, so no other thread may connect while this one
    // creates the file.
    static CREATING: Mutex<()> = Mutex::new(());
    let path = state.ledger();
    let creating = CREATING.lock().unwrap_or_else(PoisonError::into_inner);
    if !path.exists() {
        open_private(&state.refresh_lock())?;
        let _ = private_options().write(true).create_new(true).open(&path);
    }
    drop(creating);
    let db = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(LOCK_WAIT)?;
    db.set_prepared_statement_cache_capacity(64);
    Ok(db)
}

/// A column that holds a value as JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text =
            serde_json::to_string(&self.0).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        Ok(text.into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(|error| FromSqlError::Other(error.into()))
    }
}

fn json<T: DeserializeOwned>(row: &Row<'_>, column: impl rusqlite::RowIndex) -> rusqlite::Result<T> {
    row.get::<_, Json<T>>(column).map(|json| json.0)
}

/// Decodes JSON that SQL has wrapped in another value.
fn from_json<T: DeserializeOwned>(text: &str) -> rusqlite::Result<T> {
    serde_json::from_str(text).map_err(|error| rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into()))
}

fn time(row: &Row<'_>, column: impl rusqlite::RowIndex) -> rusqlite::Result<Timestamp> {
    row.get(column).map(Timestamp::from_millis)
}

fn maybe_time(row: &Row<'_>, column: impl rusqlite::RowIndex) -> rusqlite::Result<Option<Timestamp>> {
    Ok(row.get::<_, Option<i64>>(column)?.map(Timestamp::from_millis))
}
