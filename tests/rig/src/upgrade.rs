//! Stopping the upgrade of the Python tool's ledger at a chosen system call, with strace.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::Value as Cell;
use serde_json::Value;

use crate::{Call, Output, Rig};

/// The calls that change a file or a folder. strace skips one with `?` where the machine lacks it.
const CALLS: &str = "?open,openat,?mkdir,mkdirat,write,pwrite64,ftruncate,fallocate,fsync,fdatasync,\
    ?rename,?renameat,renameat2,?unlink,unlinkat,?chmod,fchmod,fchmodat";
const BACKUP: &str = "prs.db.python-v3.bak";
/// The fixture's sessions that have pending events.
const SESSIONS: [&str; 3] = [
    "3f6c1a52-8d4e-4b7a-9c21-5e0d7a4b6f18",
    "019b53c2-7e10-7a43-b6d8-2f91c04e7a55",
    "a7d20e94-51bc-4f06-8e3a-c94b17d5e260",
];

/// What happens at a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    Kill,
    NoSpaceOnce,
    /// That call fails, and so does every later one of its name.
    NoSpaceFromThen,
}

/// One system call of the upgrade: the `ordinal`th of its name.
#[derive(Clone, Debug)]
pub struct Step {
    pub call: String,
    ordinal: usize,
    traced: String,
}

/// The Python tool's ledger, and what an undisturbed upgrade makes of it.
pub struct Upgrade<'a> {
    rig: &'a Rig,
    files: Vec<(&'static str, Vec<u8>)>,
    rows: Vec<String>,
    steps: Vec<Step>,
    undisturbed: Outcome,
}

#[derive(Default, PartialEq)]
struct Outcome {
    told: Vec<String>,
    listed: Value,
    files: Vec<PathBuf>,
}

impl Mishap {
    pub const ALL: [Self; 3] = [Self::Kill, Self::NoSpaceOnce, Self::NoSpaceFromThen];
}

impl fmt::Display for Mishap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kill => "a kill",
            Self::NoSpaceOnce => "one ENOSPC",
            Self::NoSpaceFromThen => "lasting ENOSPC",
        })
    }
}

impl<'a> Upgrade<'a> {
    /// With `has_log`, the ledger's last change is only in a write-ahead log that was left behind.
    pub fn new(rig: &'a Rig, has_log: bool) -> Self {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/legacy/prs.db");
        let source = rig.write("python/prs.db", fs::read(fixture).expect("the fixture is there"));
        let python = Connection::open(&source).expect("the fixture opens");
        if has_log {
            python.execute_batch("UPDATE prs SET title = 'Only in the log'").expect("the fixture is writable");
        }
        let read = |name| Some((name, fs::read(source.with_file_name(name)).ok()?));
        let files = ["prs.db", "prs.db-wal"].into_iter().filter_map(read).collect();
        drop(python);
        let rows = rows(&source).expect("the fixture can be read");

        let mut upgrade = Self { rig, files, rows, steps: Vec::new(), undisturbed: Outcome::default() };
        upgrade.traced(&[]).exits(0);
        let mut ordinals: BTreeMap<String, usize> = BTreeMap::new();
        for line in rig.read("trace").lines() {
            let Some((call, _)) = line.split_once('(') else { continue };
            let ordinal = *ordinals.entry(call.to_owned()).and_modify(|count| *count += 1).or_insert(1);
            if line.contains(&*rig.state().to_string_lossy()) && !line.starts_with("write(1") {
                upgrade.steps.push(Step { call: call.to_owned(), ordinal, traced: line.to_owned() });
            }
        }
        upgrade.undisturbed = upgrade.outcome();
        assert!(upgrade.undisturbed.told.iter().all(|told| told.contains("\n- ")), "the fixture has pending events");
        upgrade
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Whether the next use after a mishap gives what an undisturbed upgrade does, and a whole backup.
    pub fn survives(&self, step: &Step, mishap: Mishap) -> Result<(), String> {
        let Step { call, ordinal, traced } = step;
        let output = self.traced(&[&match mishap {
            Mishap::Kill => format!("--inject={call}:signal=KILL:when={ordinal}"),
            Mishap::NoSpaceOnce => format!("--inject={call}:error=ENOSPC:when={ordinal}"),
            Mishap::NoSpaceFromThen => format!("--inject={call}:error=ENOSPC:when={ordinal}+"),
        }]);
        let has_struck =
            if mishap == Mishap::Kill { output.code.is_none() } else { self.rig.read("trace").contains("(INJECTED)") };
        let (outcome, state) = (self.outcome(), self.rig.state());
        let harm = [
            (!has_struck, "it never struck".to_owned()),
            (outcome.told != self.undisturbed.told, format!("the sessions were told {:?}", outcome.told)),
            (outcome.listed != self.undisturbed.listed, format!("the list is {}", outcome.listed)),
            (outcome.files != self.undisturbed.files, format!("the folder has {:?}", outcome.files)),
            (rows(&state.join(BACKUP)).ok().as_ref() != Some(&self.rows), "the backup is not whole".to_owned()),
        ];
        let damaged = ["prs.db", BACKUP].into_iter().flat_map(|name| damage(&state.join(name)));
        let harm: Vec<_> = harm.into_iter().filter(|(is_so, _)| *is_so).map(|(_, what)| what).chain(damaged).collect();
        if harm.is_empty() {
            Ok(())
        } else {
            Err(format!("{mishap} at {call} {ordinal}, {traced}: {}", harm.join("; ")))
        }
    }

    /// Lays the old ledger out afresh, and runs `init` on it under strace.
    fn traced(&self, options: &[&str]) -> Output {
        let rig = self.rig;
        let _ = fs::remove_dir_all(rig.state());
        self.files.iter().for_each(|(name, bytes)| drop(rig.write(rig.state().join(name), bytes)));
        let strace = crate::machine::system_program("strace").expect("strace is on PATH");
        let mut command = rig.command(strace, &["-y", "-s0", "-o", "trace", &format!("--trace={CALLS}")]);
        command.args(options).arg(rig.executable()).arg("init");
        Call::new(command).output()
    }

    /// The idle hook comes first, since it trusts the markers.
    fn outcome(&self) -> Outcome {
        let (rig, state) = (self.rig, self.rig.state());
        let told = SESSIONS.iter().map(|id| rig.session(id).told()).collect();
        let listing = rig.call(&["list", "--scope", "all"]).output();
        let listed = serde_json::from_str::<Value>(&listing.stdout).map_or(listing.stderr.into(), |mut listing| {
            // The time of the upgrade is in no key that the Python tool printed.
            let prs = listing["prs"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
            prs.for_each(|pr| pr.retain(|key, _| !key.contains("due")));
            listing
        });
        let files = crate::walk(&state).into_iter().filter_map(|path| Some(path.strip_prefix(&state).ok()?.into()));
        Outcome { told, listed, files: files.collect() }
    }
}

/// What SQLite finds wrong with a database: its pages, its indexes and its foreign keys.
pub fn damage(database: &Path) -> Vec<String> {
    let sql = "SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
               UNION ALL SELECT 'a row of ' || \"table\" || ' has no parent' FROM pragma_foreign_key_check";
    let check = || -> rusqlite::Result<Vec<String>> {
        open(database)?.prepare(sql)?.query_map([], |row| row.get(0))?.collect()
    };
    check().unwrap_or_else(|error| vec![format!("{}: {error}", database.display())])
}

fn open(database: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(database, rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE)
}

/// Every row of every table, as text.
fn rows(database: &Path) -> rusqlite::Result<Vec<String>> {
    let database = open(database)?;
    let mut names = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    let mut rows = Vec::new();
    for name in names.query_map([], |row| row.get::<_, String>(0))? {
        let name = name?;
        let mut select = database.prepare(&format!("SELECT * FROM \"{name}\""))?;
        let width = select.column_count();
        for cells in select.query_map([], |row| (0..width).map(|i| row.get(i)).collect::<Result<Vec<Cell>, _>>())? {
            rows.push(format!("{name} {:?}", cells?));
        }
    }
    rows.sort();
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_is_found() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        let run = |sql| Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        assert_eq!(damage(&path).len(), 1, "a database that is missing");
        run("CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (a REFERENCES a)");
        assert_eq!(damage(&path), [""; 0]);
        run("PRAGMA foreign_keys = OFF; INSERT INTO b VALUES (1)");
        assert_eq!(damage(&path), ["a row of b has no parent"]);
        fs::write(&path, &fs::read(&path).unwrap()[..5000]).unwrap();
        assert!(damage(&path)[0].contains("malformed"));
    }
}
