//! One step of a scan: capturing every pane, and asking the classifier about at most one. Screens are kept only in
//! memory.

use std::collections::BTreeMap;
use std::mem;
use std::path::Path;
use std::time::Duration;

use pr_tracker_core::agent::session::Process;
use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::panes::{Frames, Question, Screen, has_turn, is_our_own, rests_at, scrollback_lines};
use pr_tracker_core::reference::Repo;
use pr_tracker_core::settings::Settings;

use super::tmux::{self, Listed};
use super::{ScanPanesOptions, classifier};
use crate::PaneInfo;
use crate::Tracker;
use crate::error::{Error, Result};
use crate::ledger::{Ledger, PaneFacts, PaneRow};
use crate::os::files::create_private_dir;
use crate::os::tmux::Tmux;
use crate::os::{git, process};
use crate::polling::watcher::ensure_watcher;
use crate::report::panes::{all_panes, sessions_in};
use crate::store::{create_ledger, open_ledger};

/// How long a folder's origin, or its lack of one, is cached.
const ORIGIN_LIFETIME: Duration = Duration::from_mins(1);
/// How far behind a busy pane's row may fall. Some titles change many times a second.
const ROW_LAG: Duration = Duration::from_secs(30);

pub(super) struct Scanner<'a> {
    tracker: &'a Tracker,
    tmux: Tmux,
    force: bool,
    panes: BTreeMap<String, Watched>,
}

/// What one step found and did.
#[derive(Default)]
pub(super) struct Step {
    /// The pane that was asked about, and why that failed if it did.
    pub(super) asked: Option<(String, Option<String>)>,
    /// Panes with a new screen that has not yet rested.
    pub(super) restless: Vec<String>,
    /// Panes with a new screen that a limit holds back.
    pub(super) held: Vec<String>,
}

struct Watched {
    listed: Listed,
    root: Process,
    screen: Screen,
    captured_at: Option<Timestamp>,
    changed_at: Timestamp,
    earlier: Frames,
    origin: Option<CachedOrigin>,
}

struct CachedOrigin {
    cwd: String,
    read_at: Timestamp,
    repo: Option<Repo>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(tracker: &'a Tracker, options: &ScanPanesOptions) -> Self {
        Self { tracker, tmux: Tmux(options.socket.clone()), force: options.force, panes: BTreeMap::new() }
    }

    /// Asks about the pane that has waited longest, apart from those in `done`.
    pub(super) fn step(&mut self, settings: &Settings, done: &[String], cancelled: &dyn Fn() -> bool) -> Result<Step> {
        let (tracker, mut step) = (self.tracker, Step::default());
        self.look(settings)?;
        let ledger = if self.panes.is_empty() { open_ledger(tracker)? } else { Some(create_ledger(tracker)?) };
        let Some(ledger) = ledger else { return Ok(step) };
        let mut rows = self.store(&ledger, settings)?;
        let covered = if settings.panes.all { BTreeMap::new() } else { sessions_in(tracker, &ledger, &rows)? };
        rows.retain(|row| !covered.contains_key(&row.id) && !done.contains(&row.facts.name));
        rows.retain(|row| !is_our_own(&row.facts.command));
        rows.sort_by_key(|row| row.asked.map(|asked| asked.at));

        let (now, mut chosen) = (tracker.now(), None);
        let recent_calls = ledger.recent_classifier_calls(now)?;
        for row in rows {
            let Some(pane) = self.watched(&row).filter(|pane| pane.differs_from(&row)) else { continue };
            if !self.force && now < rests_at(pane.changed_at, &settings.panes) {
                step.restless.push(row.facts.name);
            } else if chosen.is_none() && (self.force || has_turn(row.asked, recent_calls, &settings.panes, now)) {
                chosen = Some(row);
            } else {
                step.held.push(row.facts.name);
            }
        }
        if let Some(row) = chosen {
            match self.claim(&ledger, &row, settings)? {
                true => step.asked = Some((row.facts.name.clone(), self.ask(&ledger, &row, settings, cancelled)?)),
                false => step.held.push(row.facts.name),
            }
        }
        Ok(step)
    }

    fn look(&mut self, settings: &Settings) -> Result<()> {
        let listing = tmux::list(&self.tmux)?;
        let mut before = mem::take(&mut self.panes);
        for listed in listing {
            let known = before.remove(&listed.id).filter(|pane| pane.root.pid == listed.pid);
            let Some(mut pane) = known.or_else(|| Watched::new(&listed)) else { continue };
            let (now, quiet_from) = (self.tracker.now(), listed.quiet_from);
            pane.listed = listed;
            // Skip the capture if the window has printed nothing since the last one.
            if pane.captured_at.is_none_or(|at| at < quiet_from)
                && let Some(screen) = tmux::capture(&self.tmux, &pane.listed, 0)
            {
                if screen != pane.screen {
                    let replaced = mem::replace(&mut pane.screen, screen);
                    if now >= rests_at(pane.changed_at, &settings.panes) {
                        pane.earlier.push(replaced);
                    }
                    pane.changed_at = now.min(quiet_from);
                }
                pane.captured_at = Some(now);
            }
            self.panes.insert(pane.listed.id.clone(), pane);
        }
        Ok(())
    }

    /// Brings the ledger's panes up to date, and returns them. It writes only if something has changed.
    fn store(&self, ledger: &Ledger, settings: &Settings) -> Result<Vec<PaneRow>> {
        let (rows, now) = (ledger.panes()?, self.tracker.now());
        let is_behind = |pane: &&Watched| {
            let facts = pane.facts();
            let Some(row) = rows.iter().find(|row| pane.is(row)) else { return true };
            let has_rested = now >= rests_at(pane.changed_at, &settings.panes);
            pane.changed_at.since(row.active_at) >= ROW_LAG || has_rested && row.facts != facts
        };
        let behind: Vec<&Watched> = self.panes.values().filter(is_behind).collect();
        // A pane's process can outlive it, as under nohup.
        let is_unlisted = |row: &&PaneRow| {
            self.watched(row).is_none() && self.panes.values().any(|pane| pane.listed.socket == row.facts.socket)
        };
        let has_ended = |row: &&PaneRow| self.watched(row).is_none() && !process::is_running(&row.facts.root);
        let closed: Vec<&PaneRow> = rows.iter().filter(|row| is_unlisted(row) || has_ended(row)).collect();
        if behind.is_empty() && closed.is_empty() {
            return Ok(rows);
        }
        ledger.write(|| {
            closed.iter().try_for_each(|row| ledger.delete_pane(row.id))?;
            behind.iter().try_for_each(|pane| ledger.save_pane(&pane.facts(), pane.changed_at))?;
            ledger.forget_closed_panes()?;
            ledger.panes()
        })
    }

    /// Reserves a call of the classifier for a pane, under the write lock so that the limits hold across scanners.
    fn claim(&self, ledger: &Ledger, row: &PaneRow, settings: &Settings) -> Result<bool> {
        ledger.write(|| {
            let now = self.tracker.now();
            let is_untaken = ledger.panes()?.iter().any(|fresh| (fresh.id, fresh.asked) == (row.id, row.asked));
            let is_ours = is_untaken
                && (self.force || has_turn(row.asked, ledger.recent_classifier_calls(now)?, &settings.panes, now));
            if is_ours {
                ledger.note_classifier_call(row.id, now)?;
            }
            Ok(is_ours)
        })
    }

    /// Asks the classifier about a pane and stores its PRs. Returns why that failed, if it did; the pane's PRs are then
    /// unchanged.
    fn ask(
        &mut self,
        ledger: &Ledger,
        row: &PaneRow,
        settings: &Settings,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<String>> {
        let tracker = self.tracker;
        let is_allowed = |host: &str| tracker.is_allowed_host(host, settings);
        let Some(pane) = self.panes.get_mut(&row.facts.name) else { return Ok(None) };
        let former_origin = pane.origin.as_ref().map(|cached| cached.repo.clone());
        let origin = pane.origin(tracker.now(), is_allowed);
        let mut scrollback = scrollback_lines(row.history, pane.listed.history, pane.listed.history_limit);
        // A bare number from before the pane moved belongs to the repository that it left.
        if former_origin.is_some_and(|former| former != origin) {
            (pane.earlier, scrollback) = (Frames::default(), 0);
        }
        let Some(current) = tmux::capture(&self.tmux, &pane.listed, scrollback) else { return Ok(None) };
        let question = Question { origin: origin.as_ref(), earlier: &pane.earlier, current: &current };

        // Run the classifier in a folder of its own: in a project's, an agent would load that project's instructions
        // and settings.
        let folder = tracker.state().0.join("classifier");
        create_private_dir(&folder).map_err(Error::io(&folder))?;
        let answer = classifier::run(&settings.panes, &folder, question.prompt(), cancelled)
            .and_then(|output| question.read_answer(&output, is_allowed).map_err(|bad| bad.to_string()));
        let prs = match answer {
            Ok(prs) => prs,
            Err(problem) => return Ok(Some(problem)),
        };
        ledger
            .write(|| ledger.store_answer(row.id, (&pane.screen.digest(), pane.listed.history), &prs, tracker.now()))?;
        ensure_watcher(tracker, ledger, settings);
        Ok(None)
    }

    /// The ledger's panes that belong to this tmux server.
    pub(super) fn own_panes(&self) -> Result<Vec<PaneInfo>> {
        let mut panes = all_panes(self.tracker)?;
        panes.retain(|info| self.panes.get(&info.id).is_some_and(|pane| pane.listed.socket == info.socket));
        Ok(panes)
    }

    fn watched(&self, row: &PaneRow) -> Option<&Watched> {
        self.panes.get(&row.facts.name).filter(|pane| pane.is(row))
    }
}

impl Watched {
    /// `None` for a pane whose process has ended.
    fn new(listed: &Listed) -> Option<Self> {
        Some(Self {
            root: process::identify(listed.pid)?,
            changed_at: listed.quiet_from - Duration::from_secs(1),
            listed: listed.clone(),
            screen: Screen::default(),
            captured_at: None,
            earlier: Frames::default(),
            origin: None,
        })
    }

    fn is(&self, row: &PaneRow) -> bool {
        (&self.listed.socket, &self.listed.id, &self.root) == (&row.facts.socket, &row.facts.name, &row.facts.root)
    }

    /// Whether the screen is worth a new call. A blank one is not, unless there is scrollback that has never been read.
    fn differs_from(&self, row: &PaneRow) -> bool {
        let has_text = !self.screen.is_blank() || row.answered.is_none() && self.listed.history > 0;
        has_text && row.answered.as_ref() != Some(&self.screen.digest())
    }

    fn facts(&self) -> PaneFacts {
        let Listed { socket, id, cwd, title, command, .. } = self.listed.clone();
        PaneFacts { socket, name: id, root: self.root.clone(), cwd, title, command }
    }

    fn origin(&mut self, now: Timestamp, is_allowed: impl Fn(&str) -> bool) -> Option<Repo> {
        let cwd = &self.listed.cwd;
        self.origin.take_if(|cached| cached.cwd != *cwd || now.since(cached.read_at) >= ORIGIN_LIFETIME);
        let read = || CachedOrigin { cwd: cwd.clone(), read_at: now, repo: git::origin(Path::new(cwd), is_allowed) };
        self.origin.get_or_insert_with(read).repo.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn an_origin_or_its_lack_is_kept_for_a_minute_or_until_the_folder_changes() {
        let folder = tempfile::tempdir().unwrap();
        let git =
            |args: &[&str]| assert!(Command::new("git").args(args).current_dir(&folder).status().unwrap().success());
        let mut pane = Watched::new(&Listed { pid: std::process::id(), ..Listed::default() }).unwrap();
        let mut origin = |cwd: &str, second| {
            pane.listed.cwd = folder.path().join(cwd).display().to_string();
            pane.origin(Timestamp::from_seconds(second), |_| true).map(|repo| repo.to_string())
        };
        git(&["init", "-q"]);
        assert_eq!(origin("", 0), None);
        git(&["remote", "add", "origin", "git@github.com:acme/web.git"]);
        assert_eq!([origin("", 59), origin("", 60)], [None, Some("acme/web".to_owned())]);
        git(&["remote", "set-url", "origin", "https://github.com/acme/api"]);
        assert_eq!([origin("", 61).unwrap(), origin("src", 62).unwrap()], ["acme/web", "acme/api"]);
    }
}
