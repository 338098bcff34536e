//! The large ledgers, each built once and shared by the groups that need it.

use std::cell::OnceCell;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use pr_tracker_rig::{Rig, Session, Value, green, json, merge, red, running, sha, url};

use super::measure::{Cost, timed};
use crate::programs;

const OPEN_PER_SESSION: u32 = 5;
/// The PRs that the product follows to their merge. The rest of the history is copies of them.
const ORIGINALS: u32 = 10;
/// The session that is measured. None of its PRs fails, so it has no events of its own.
pub(super) const SESSION: &str = "session-0";
pub(super) const REPO: &str = "acme/service-0";
/// A delay so long that no PR comes due while a group runs.
pub(super) const NEVER: Duration = Duration::from_hours(1);

pub(super) struct Scenes {
    executable: PathBuf,
    sizes: [OnceCell<Scene>; 2],
    crowds: [OnceCell<Scene>; 2],
}

impl Scenes {
    pub(super) fn new(executable: PathBuf) -> Self {
        Self { executable, sizes: Default::default(), crowds: Default::default() }
    }

    pub(super) fn executable(&self) -> &Path {
        &self.executable
    }

    /// An empty machine.
    pub(super) fn rig(&self) -> Rig {
        Rig::new(&self.executable)
    }

    /// 10,000 PRs in history, 100 open and 20 sessions.
    pub(super) fn base(&self) -> Result<&Scene> {
        shared(&self.sizes[0], || Scene::new(self.rig(), 10_000, 20))
    }

    /// The base, and ten times that.
    pub(super) fn sizes(&self) -> Result<[&Scene; 2]> {
        Ok([self.base()?, shared(&self.sizes[1], || Scene::new(self.rig(), 100_000, 200))?])
    }

    /// 1,000 open PRs, and 10,000. GitHub knows only the first hundred, so these must not be refreshed.
    pub(super) fn crowds(&self) -> Result<[&Scene; 2]> {
        let crowd = |hundreds: u32| {
            let mut scene = Scene::new(self.rig(), 0, 20)?;
            scene.multiply("open", hundreds - 1, hundreds)?;
            scene.open *= hundreds;
            scene.verify().map(|()| scene)
        };
        Ok([shared(&self.crowds[0], || crowd(10))?, shared(&self.crowds[1], || crowd(100))?])
    }
}

/// Builds the scene on first use, and resets it so that no PR is hot or due, whatever the last group did.
fn shared(cell: &OnceCell<Scene>, build: impl FnOnce() -> Result<Scene>) -> Result<&Scene> {
    let scene = match cell.get() {
        Some(scene) => scene,
        None => {
            let (started, scene) = (Instant::now(), build()?);
            eprintln!("a ledger of {} PRs: {} s", scene.history + scene.open, started.elapsed().as_secs());
            cell.get_or_init(|| scene)
        }
    };
    scene.calm(NEVER).map(|()| scene)
}

/// A machine whose sessions each have a repository with five open PRs, and a share of the history.
pub(super) struct Scene {
    pub(super) rig: Rig,
    pub(super) open: u32,
    history: u32,
    pub(super) first_read: Cost,
    checkout: PathBuf,
}

impl Scene {
    pub(super) fn new(rig: Rig, history: u32, sessions: u32) -> Result<Self> {
        rig.sim.post("config", json!({"rateLimit": 100_000_000}));
        let checkout = rig.checkout("service", REPO, "change-0");
        let mut scene = Self { rig, open: sessions * OPEN_PER_SESSION, history, first_read: Cost::default(), checkout };
        if history > 0 {
            scene.follow_to_merge();
        }
        scene.rig.sim.post("prs", (0..scene.open).map(open_pr).collect());
        for (session, places) in scene.places().chunks(OPEN_PER_SESSION as usize).enumerate() {
            let urls: String = places.iter().map(|(repo, number)| url((repo.as_str(), *number)) + "\n").collect();
            scene.rig.call(&["record", "--session", &format!("session-{session}"), "--text", "-"]).stdin(urls).ok();
        }
        scene.first_read = scene.refresh()?;
        // A commit is settled once a second refresh has seen it.
        scene.refresh()?;
        if history > 0 {
            scene.multiply("merged", history / ORIGINALS - 1, sessions)?;
            // Refresh once more, to check that retention removes none of the history.
            scene.rig.cli(&["refresh"]);
        }
        scene.verify().map(|()| scene)
    }

    /// The measured session, in a checkout of its first PR's branch.
    pub(super) fn session(&self) -> Session<'_> {
        self.rig.session(SESSION).within(&self.checkout)
    }

    /// The repository and number of each open PR.
    pub(super) fn places(&self) -> Vec<(String, u32)> {
        (0..self.open).map(place).collect()
    }

    /// Runs a forced refresh, with no timeout, and returns its cost.
    pub(super) fn refresh(&self) -> Result<Cost> {
        Cost::of(&self.rig, || timed(self.rig.command(self.rig.executable(), &["refresh", "--force"]), "").map(drop))
    }

    /// Makes every open PR cold and just read, with the hour's budget unspent.
    /// A fifth of them come due after `wait`, and another each minute, as at the default interval.
    pub(super) fn calm(&self, wait: Duration) -> Result<()> {
        self.sql(&format!(
            "DELETE FROM accounts;
             UPDATE prs SET hot_until = 0, read_at = unixepoch() * 1000, detail_at = unixepoch() * 1000,
               due_at = (unixepoch() + {} + id % 5 * 60) * 1000 WHERE state = 'open'",
            wait.as_secs()
        ))
        .map(drop)
    }

    /// Removes a repository's PRs, and returns how many there were.
    pub(super) fn forget(&self, repo: &str) -> Result<u32> {
        Ok(self
            .sql(&format!("DELETE FROM prs WHERE state = 'open' AND repo = '{repo}'; SELECT changes()"))?
            .trim()
            .parse()?)
    }

    /// Each PR is reviewed, goes green and merges, and half of them fail first. The session hears all of it.
    fn follow_to_merge(&self) {
        let review = json!([{"author": "ann", "state": "approved", "body": "Looks right to me."}]);
        let stages = |number: u32| {
            let test = if number.is_multiple_of(2) { red("test") } else { running("test") };
            [
                merge(described(number), json!({"head": format!("done-{number}"), "checks": [green("build"), test]})),
                json!({"sha": sha(&number.to_string()), "checks": [green("build"), green("test")], "reviews": review}),
                json!({"state": "merged"}),
            ]
        };
        let urls: String = (1..=ORIGINALS).map(|number| url(("acme/done", number)) + "\n").collect();
        self.rig.call(&["record", "--session", SESSION, "--text", "-"]).stdin(urls).ok();
        for stage in 0..3 {
            for number in 1..=ORIGINALS {
                self.rig.github(("acme/done", number), stages(number)[stage].take());
            }
            self.rig.refresh();
            while !self.session().told().is_empty() {}
        }
    }

    fn multiply(&self, state: &str, copies: u32, sessions: u32) -> Result<()> {
        self.sql(&format!(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -200000;
             CREATE TEMP TABLE plan AS SELECT '{state}' AS state, {copies} AS copies, {sessions} AS sessions; {}",
            include_str!("../../../tests/fixtures/multiply.sql")
        ))
        .map(drop)
    }

    /// Checks that the product reads the copied rows as it does its own.
    fn verify(&self) -> Result<()> {
        let status = self.rig.call(&["status", "--json"]).output().exits(0).json();
        let (prs, open, failures) = (&status["prs"], &status["open_prs"], &status["failures"]);
        ensure!(
            *prs == self.history + self.open && *open == self.open,
            "the ledger has {prs} PRs, {open} of them open"
        );
        ensure!(*failures == json!([]), "some PRs could not be read: {failures}");
        let rows = self.session().rows();
        ensure!(rows.iter().all(|row| row["needs_hydrate"] == 0), "some PRs were not read");
        let last = rows.iter().max_by_key(|row| row["id"].as_u64()).and_then(|row| row["url"].as_str());
        self.rig.cli(&["log", last.unwrap_or_default()]);
        Ok(())
    }

    /// Runs SQL on the ledger, and returns what it prints.
    fn sql(&self, statements: &str) -> Result<String> {
        let ledger = self.rig.state().join("prs.db");
        let mut shell = self.rig.command(programs::require("sqlite3", "sqlite3")?, &["-bail", "-init", "/dev/null"]);
        shell.arg(&ledger);
        let (_, printed) = timed(shell, &format!(".timeout 3000\nPRAGMA foreign_keys = ON; {statements};"))?;
        // Flush now, or the first hook to be measured would wait for these writes too.
        File::open(ledger)?.sync_all()?;
        Ok(printed)
    }
}

fn place(index: u32) -> (String, u32) {
    (format!("acme/service-{}", index / OPEN_PER_SESSION), index % OPEN_PER_SESSION + 1)
}

fn described(part: u32) -> Value {
    let title = format!("Retry the requests that fail in part {part}");
    json!({"title": title, "body": "Some words about the change. ".repeat(20)})
}

/// One open PR. Most are in stacks of two, one in ten is failing, and none has changed recently.
fn open_pr(index: u32) -> Value {
    let (repo, number) = place(index);
    let base = if number.is_multiple_of(2) { format!("change-{}", index - 1) } else { "main".to_owned() };
    let test = if index % 10 == 9 { red("test") } else { green("test") };
    let fields = json!({
        "repo": repo, "number": number, "head": format!("change-{index}"), "base": base,
        "checks": [green("build"), test], "at": "2025-01-01T00:00:00Z",
    });
    merge(described(index), fields)
}
