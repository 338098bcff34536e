//! Writing down what a tool call did.

mod pushes;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pr_tracker_core::agent::hook::{Mode, Payload};
use pr_tracker_core::base::path::expand_home;
use pr_tracker_core::base::text::mask;
use pr_tracker_core::command::action::{Action, Body, Place, Post, Target};
use pr_tracker_core::command::{CommandLine, Findings, bodies_in_json, classify};
use pr_tracker_core::diff::{Push, Start};
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::pr::authorship::Sighting;
use pr_tracker_core::pr::comment::body_digest;
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::{PrRef, Reference, Repo};
use pr_tracker_core::settings::Settings;

use crate::Tracker;
use crate::error::Result;
use crate::git::Checkout;
use crate::ledger::{Ledger, PrRow, Visitor};
use crate::refresh::Applier;
use crate::state::read_tail;

/// Of a longer file, only the end is read.
const MAX_FILE_BYTES: u64 = 16 << 20;
/// How long after a call its hook may run.
const HOOK_DELAY: Duration = Duration::from_secs(3);

impl Tracker {
    pub(super) fn record_call(&self, payload: &Payload<'_>, mode: Mode, agent: &str) -> Result<()> {
        if let Some((took, printed)) = payload.subagent_drain(mode) {
            self.return_drained(payload, took, &printed)?;
        }
        if let Some(call) = payload.served_call() {
            self.settle_served_call(&call, payload, agent)?;
        }
        let Some(call) = payload.tool_call(mode) else { return Ok(()) };
        let full_output = call.full_output_path.as_deref().and_then(|path| read_tail(Path::new(path), MAX_FILE_BYTES));
        let Findings { actions, unread } = call.findings(full_output.as_deref());
        if let Some(why) = unread {
            self.note_hook_failure(Some(&payload.session_id), &why);
        }
        let source = if call.command().is_some() { "gh" } else { "mcp" };
        let task = match (&call.background_path, call.command()) {
            (Some(path), Some(CommandLine::Posix(script))) => Some((path.as_str(), script.as_str())),
            _ => None,
        };
        let output = full_output.as_deref().unwrap_or(call.output());
        self.record_actions(|| self.visitor(payload, agent), actions, output, source, task)
    }

    /// A command in the background has ended, so its output can be read at last.
    pub(super) fn record_task(&self, ledger: &Ledger, visitor: &Visitor, output_path: &str) -> Result<()> {
        let Some(script) = ledger.write(|| ledger.take_task(output_path, &visitor.id))? else { return Ok(()) };
        let output = read_tail(Path::new(output_path), MAX_FILE_BYTES).unwrap_or_default();
        let mut actions = classify(&CommandLine::Posix(script), &output, false);
        actions.retain(|action| {
            matches!(
                action,
                Action::Created(_) | Action::CreatedUnseen(_) | Action::SubmittedStack(_) | Action::Pushed(_)
            )
        });
        self.record_actions(|| visitor.clone(), actions, &output, "gh", None)
    }

    fn record_actions(
        &self,
        visitor: impl FnOnce() -> Visitor,
        mut actions: Vec<Action>,
        output: &str,
        source: &str,
        task: Option<(&str, &str)>,
    ) -> Result<()> {
        if actions.is_empty() {
            return Ok(());
        }
        let settings = self.settings();
        actions.retain(
            |action| !matches!(action, Action::Created(pr) if !self.is_allowed_host(pr.repo().host(), &settings)),
        );
        let visitor = visitor();
        let works = self.work_in(&actions, visitor.cwd.as_deref(), &settings);
        let starts_a_ledger = |action: &Action| match action {
            Action::Reran { .. } | Action::WatchedRun { .. } | Action::Untracked { .. } => false,
            Action::WorkedOn(_) => !works.is_empty(),
            Action::Pushed(place) => {
                place.repo.is_some() || Checkout::around(&self.folder(place, visitor.cwd.as_deref())).is_some()
            }
            _ => true,
        };
        if actions.is_empty() || !actions.iter().any(starts_a_ledger) && !self.ledger_path().exists() {
            return Ok(());
        }
        let has_pushed = actions.iter().any(|action| matches!(action, Action::Pushed(_)));
        let pushes = if has_pushed { Push::all_in(output) } else { Vec::new() };
        let write = |ledger: &Ledger| {
            let recorder = Recorder {
                tracker: self,
                ledger,
                settings: &settings,
                visitor: &visitor,
                source,
                all: &actions,
                pushes: &pushes,
            };
            self.greet(ledger, &visitor)?;
            if let Some((path, script)) = task {
                ledger.add_task(path, &visitor.id, &mask(script), self.now())?;
            }
            actions.iter().try_for_each(|action| recorder.record(action))?;
            works.iter().try_for_each(|work| self.note_work(ledger, &visitor, work))
        };
        let written = self.create_ledger().and_then(|ledger| ledger.write(|| write(&ledger)).map(|()| ledger));
        let ledger = written.inspect_err(|_| self.put_off_prs(&actions, &pushes, &visitor, source))?;
        self.ensure_watcher(&ledger, &settings);
        Ok(())
    }

    /// What a subagent drained would vanish with its context.
    fn return_drained(&self, payload: &Payload<'_>, took: Duration, printed: &str) -> Result<()> {
        let Some(ledger) = self.ledger_knowing(payload)? else { return Ok(()) };
        ledger.write(|| {
            for (event, settled) in ledger.history(None, Some(&payload.session_id), 1000)? {
                let age = self.now().since(settled.at.unwrap_or_default());
                let was_printed = printed.contains(&event.event.detail) && age < Duration::from_mins(10);
                if settled.status == "drained" && (was_printed || age <= took + HOOK_DELAY) {
                    ledger.requeue(&event)?;
                }
            }
            Ok(())
        })
    }

    /// The text of a post's bodies, or `None` if a file of theirs cannot be read.
    pub(super) fn bodies(&self, post: &Post, cwd: Option<&str>) -> Option<Vec<String>> {
        let read =
            |path: &str| read_tail(&self.folder(&post.target.place, cwd).join(self.expand_home(path)), MAX_FILE_BYTES);
        let texts = post.bodies.iter().map(|body| match body {
            Body::Text(text) => Some(vec![text.clone()]),
            Body::File(path) => read(path).map(|text| vec![text]),
            Body::JsonFile(path) => read(path).map(|json| bodies_in_json(&json)),
        });
        Some(texts.collect::<Option<Vec<_>>>()?.concat())
    }

    /// Where a command ran. A host may give the folder that the command ended in, so a `cd` can be done already.
    pub(super) fn folder(&self, place: &Place, cwd: Option<&str>) -> PathBuf {
        let cwd = Path::new(cwd.unwrap_or("/"));
        let moved = place.dir.as_deref().map(|dir| cwd.join(self.expand_home(dir)));
        moved.and_then(|dir| fs::canonicalize(dir).ok()).unwrap_or_else(|| cwd.to_owned())
    }

    fn expand_home(&self, path: &str) -> PathBuf {
        expand_home(Path::new(path), self.env().home.as_deref())
    }
}

struct Recorder<'a> {
    tracker: &'a Tracker,
    ledger: &'a Ledger,
    settings: &'a Settings,
    visitor: &'a Visitor,
    source: &'a str,
    all: &'a [Action],
    pushes: &'a [Push],
}

impl Recorder<'_> {
    fn record(&self, action: &Action) -> Result<()> {
        let session = &self.visitor.id;
        match action {
            Action::Created(pr) => self.created(pr),
            Action::CreatedUnseen(place) => self.look_for(session, self.lookup(Purpose::Created, place)),
            Action::SubmittedStack(place) => {
                self.pushed_to(&self.open_prs(place.repo.as_deref())?, None)?;
                self.ledger.add_lookup(session, &self.lookup(Purpose::Stack, place), self.tracker.now())
            }
            Action::Pushed(place) => self.pushed(place),
            Action::Reran { place, run } => self.reran(place.repo.as_deref(), *run),
            Action::Posted(post) => self.posted(post),
            Action::Adopted { target, session, wake_on_green } => {
                self.adopted(target, session.as_deref(), *wake_on_green)
            }
            Action::Untracked { target, session, all_sessions } => {
                self.untracked(target.as_ref(), session.as_deref(), *all_sessions)
            }
            _ => Ok(()),
        }
    }

    fn created(&self, pr: &PrRef) -> Result<()> {
        let now = self.tracker.now();
        self.tracker.attach_created(self.ledger, pr, self.visitor, self.source, now)?;
        // In `git push && gh pr create`, a PR that "already exists" may still show the head that was replaced.
        let is_only_pr = self.all.iter().filter(|action| matches!(action, Action::Created(_))).count() == 1;
        let ([push], true) = (self.pushes, is_only_pr) else { return Ok(()) };
        self.pushed_to(self.ledger.find_pr(pr)?.as_slice(), Some(push))
    }

    fn lookup(&self, purpose: Purpose, place: &Place) -> Lookup {
        self.tracker.lookup_at(place, purpose, self.visitor)
    }

    fn look_for(&self, session: &str, lookup: Lookup) -> Result<()> {
        let can_be_found = lookup.branch.is_some() || lookup.number.is_some();
        if can_be_found { self.ledger.add_lookup(session, &lookup, self.tracker.now()) } else { Ok(()) }
    }

    /// The session's open PRs that a command could have been about. A push may name a fork, so the owner is ignored.
    fn open_prs(&self, repo: Option<&str>) -> Result<Vec<PrRow>> {
        let named = repo.and_then(Repo::parse);
        let mut rows = self.ledger.followed_prs(&self.visitor.id)?;
        rows.retain(|row| {
            row.state == State::Open
                && named.as_ref().is_none_or(|repo| repo.name().eq_ignore_ascii_case(row.pr.repo().name()))
        });
        Ok(rows)
    }

    fn posted(&self, post: &Post) -> Result<()> {
        let place = &post.target.place;
        let (repo, number, branch) = match &post.target.reference {
            Some(Reference::Exact(pr)) => (Some(pr.repo().to_string()), Some(pr.number()), None),
            Some(Reference::Number(number)) => (place.repo.clone(), Some(*number), None),
            Some(Reference::Branch(branch)) => (place.repo.clone(), None, Some(branch.clone())),
            Some(Reference::Current) => (place.repo.clone(), None, self.lookup(Purpose::Pushed, place).branch),
            None => (place.repo.clone(), None, None),
        };
        let bodies = self.tracker.bodies(post, self.visitor.cwd.as_deref()).unwrap_or_default();
        let bodies = bodies.iter().map(|body| body_digest(body)).collect();
        let (session, at) = (self.visitor.id.clone(), self.tracker.now());
        self.ledger.add_sighting(&Sighting {
            session,
            at,
            repo,
            number,
            branch,
            id: post.id.clone(),
            bodies,
            matched: Vec::new(),
        })?;

        // A read may have found the comment first, and queued it as feedback.
        let rows = match number {
            Some(number) => self.ledger.prs_numbered(number)?,
            None => self.open_prs(place.repo.as_deref())?,
        };
        let applier = Applier::offline(self.tracker, self.settings);
        rows.iter()
            .filter(|row| row.state == State::Open)
            .try_for_each(|row| applier.reconsider(self.ledger, row).map(drop))
    }

    /// The session that a command named with `--session`, or else this one.
    fn subject<'a>(&'a self, named: Option<&'a str>) -> &'a str {
        named.unwrap_or(&self.visitor.id)
    }

    fn adopted(&self, target: &Target, session: Option<&str>, wake_on_green: bool) -> Result<()> {
        let (session, now) = (self.subject(session), self.tracker.now());
        if session != self.visitor.id {
            self.ledger.touch_session(&Visitor { id: session.to_owned(), host: None, ..self.visitor.clone() }, now)?;
        }
        let lookup = Lookup { wake_on_green, ..self.lookup(Purpose::Adopted, &target.place) };
        match &target.reference {
            Some(Reference::Exact(pr)) if self.tracker.is_allowed_host(pr.repo().host(), self.settings) => self
                .tracker
                .attach_adopted(self.ledger, pr, session, Some(&lookup.dir), wake_on_green, Start::Unseen)
                .map(drop),
            Some(Reference::Number(number)) => self.look_for(session, Lookup { number: Some(*number), ..lookup }),
            Some(Reference::Branch(branch)) => {
                self.look_for(session, Lookup { branch: Some(branch.clone()), ..lookup })
            }
            Some(Reference::Current) => self.look_for(session, lookup),
            Some(Reference::Exact(_)) | None => Ok(()),
        }
    }

    fn untracked(&self, target: Option<&Target>, session: Option<&str>, all_sessions: bool) -> Result<()> {
        let session = self.subject(session);
        let Some(target) = target else { return self.tracker.untrack_session(self.ledger, session).map(drop) };
        let folder = self.tracker.folder(&target.place, self.visitor.cwd.as_deref());
        // A reference that could mean several PRs untracks none.
        let row = target
            .reference
            .as_ref()
            .and_then(|reference| self.tracker.find_tracked(self.ledger, reference, &folder, Some(session)).ok()?);
        row.map_or(Ok(()), |row| {
            self.tracker.untrack_row(self.ledger, &row, (!all_sessions).then_some(session)).map(drop)
        })
    }
}
