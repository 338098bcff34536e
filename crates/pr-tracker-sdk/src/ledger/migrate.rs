//! Bringing a ledger to the current format.

use std::fs;

use pr_tracker_core::agent::session::Process;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::schema::{LAST_PYTHON_VERSION, MIGRATIONS};

use super::{LOCK_WAIT, Ledger};
use crate::error::{Error, ErrorKind, Result};
use crate::os::files::{make_private, open_private, retry_for};
use crate::os::process;
use crate::os::state_dir::StateDir;

const MAX_BACKUPS: u32 = 5;

/// A change from one of our formats to the current one.
pub(crate) struct Upgrade {
    pub(crate) from: usize,
    /// The watcher that ran before the change, and so is of an earlier version.
    pub(crate) watcher: Option<Process>,
}

enum Format {
    Empty,
    Python(i64),
    Ours(usize),
}

impl Format {
    fn is_current(&self) -> bool {
        matches!(self, Self::Ours(version) if *version == MIGRATIONS.len())
    }
}

/// Takes the lock that lets one process upgrade at a time. SQLite's own cannot serve, since a backup cannot be made
/// inside a transaction.
pub(super) fn take_turn(state: &StateDir) -> Result<fs::File> {
    let lock = open_private(&state.0.join("upgrade.lock"))?;
    retry_for(LOCK_WAIT, || lock.try_lock()).map_err(|_| Error::locked("is being upgraded"))?;
    Ok(lock)
}

impl Ledger {
    pub(super) fn is_current(&self) -> Result<bool> {
        Ok(self.read(|| self.format())?.is_current())
    }

    /// Brings the ledger to the current format. Call it only with the lock from [`take_turn`].
    pub(super) fn migrate(&self, now: Timestamp) -> Result<Option<Upgrade>> {
        let format = self.format()?;
        if format.is_current() {
            return Ok(None);
        }
        self.leave_write_ahead_mode()?;
        match format {
            Format::Empty => {}
            Format::Python(version) => self.back_up(&format!("python-v{version}"))?,
            Format::Ours(version) => self.back_up(&format!("v{version}"))?,
        }
        let path = self.state.ledger();
        make_private(&path).map_err(Error::io(&path))?;
        self.db.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA secure_delete = ON")?;
        self.write(|| {
            self.remove_write_ahead_files()?;
            let inherited = matches!(format, Format::Python(_)).then(|| self.take_python_tables()).transpose()?;
            let done = if let Format::Ours(version) = format { version } else { 0 };
            for step in &MIGRATIONS[done..] {
                self.db.execute_batch(step)?;
            }
            if let Some(tables) = inherited {
                self.import(&tables, now)?;
            }
            self.db.execute_batch(&format!("PRAGMA user_version = {}", MIGRATIONS.len()))?;
            self.rebuild_markers()?;
            let Format::Ours(from) = format else { return Ok(None) };
            self.cut_off_listeners(now)?;
            Ok(Some(Upgrade { from, watcher: self.state.running_watcher().and_then(process::identify) }))
        })
    }

    fn format(&self) -> Result<Format> {
        let refuse =
            |why: String| Err(Error::new(ErrorKind::Ledger, format!("the ledger prs.db {why}. It was left as it is")));
        let newer = |found: i64, known: i64| {
            refuse(format!(
                "is from a newer version (format {found}; this one reads up to {known}); upgrade pr-tracker, \
                 and restart whatever still runs this version"
            ))
        };
        let version: i64 = self.db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        match usize::try_from(version) {
            Ok(0) => {}
            Ok(version) if version <= MIGRATIONS.len() => return Ok(Format::Ours(version)),
            _ => return newer(version, MIGRATIONS.len() as i64),
        }
        let tables = self.table_names()?;
        let has = |name: &str| tables.iter().any(|table| table == name);
        if tables.is_empty() {
            return Ok(Format::Empty);
        }
        let sql = "SELECT CAST(value AS INTEGER) FROM meta WHERE key = 'schema_version'";
        match has("meta").then(|| self.one(sql, [], |row| row.get(0))).transpose()?.flatten().unwrap_or(1) {
            version if version > LAST_PYTHON_VERSION => newer(version, LAST_PYTHON_VERSION),
            version if has("prs") && has("session_prs") => Ok(Format::Python(version)),
            _ => refuse("is a database of some other program; move it aside".to_owned()),
        }
    }

    pub(super) fn table_names(&self) -> Result<Vec<String>> {
        self.all("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'", [], |row| {
            row.get(0)
        })
    }

    /// Switches to a rollback journal, folding in any write-ahead log. It retries, because SQLite needs every other
    /// connection closed and does not wait for that.
    fn leave_write_ahead_mode(&self) -> Result<()> {
        Ok(retry_for(LOCK_WAIT, || self.db.execute_batch("PRAGMA journal_mode = DELETE"))?)
    }

    /// Removes leftover write-ahead files. SQLite ignores its own failure to remove them, and would take a stale log
    /// for this ledger's. Call this under the write lock.
    fn remove_write_ahead_files(&self) -> Result<()> {
        // If the Python tool has switched back to WAL since, the files are in use.
        if self.db.pragma_query_value(None, "journal_mode", |row| row.get::<_, String>(0))? == "wal" {
            return Ok(());
        }
        let paths = ["prs.db-wal", "prs.db-shm"].map(|name| self.state.0.join(name));
        paths.iter().filter(|path| path.exists()).try_for_each(|path| fs::remove_file(path).map_err(Error::io(path)))
    }

    /// Copies the ledger to `prs.db.LABEL.bak`. The copy gets its name only once it is whole, and the first few earlier
    /// copies that differ are kept.
    fn back_up(&self, label: &str) -> Result<()> {
        let partial = self.state.0.join("prs.db.partial");
        let _ = fs::remove_file(&partial);
        let file = open_private(&partial)?;
        if let Err(error) = self.db.execute("VACUUM INTO ?", [partial.to_string_lossy()]) {
            let _ = fs::remove_file(&partial);
            return Err(error.into());
        }
        file.sync_all().map_err(Error::io(&partial))?;
        let name = |copy: u32| match copy {
            1 => self.state.0.join(format!("prs.db.{label}.bak")),
            _ => self.state.0.join(format!("prs.db.{label}.{copy}.bak")),
        };
        // An upgrade that keeps failing must not leave a copy at every try.
        let bytes = fs::read(&partial).map_err(Error::io(&partial))?;
        let is_free = |copy: &u32| fs::read(name(*copy)).ok().is_none_or(|earlier| earlier == bytes);
        let backup = name((1..MAX_BACKUPS).find(is_free).unwrap_or(MAX_BACKUPS));
        fs::rename(&partial, &backup).map_err(Error::io(&backup))
    }
}
