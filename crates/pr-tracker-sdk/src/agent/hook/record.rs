//! Writing down what a tool call did.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use pr_tracker_core::agent::hook::{Mode, Payload};
use pr_tracker_core::base::path::expand_home;
use pr_tracker_core::base::text::mask;
use pr_tracker_core::command::action::{Action, Body, Place, Post, Target};
use pr_tracker_core::command::{CommandLine, Findings, bodies_in_json, examine};
use pr_tracker_core::diff::{Push, Start};
use pr_tracker_core::polling::branch_lookup::{Lookup, Purpose};
use pr_tracker_core::pr::authorship::SeenPost;
use pr_tracker_core::pr::comment::body_digest;
use pr_tracker_core::pr::snapshot::State;
use pr_tracker_core::reference::{PrRef, Reference};
use pr_tracker_core::settings::Settings;

use super::lifecycle::ledger_knowing;
use super::pane::mark_session_seen;
use super::script::checked_against_checkout;
use super::work::{note_work, work_in};
use crate::Tracker;
use crate::agent::caller::caller_of;
use crate::agent::mcp::attribute::attribute_served_call;
use crate::error::{ErrorKind, Result};
use crate::handing::{DeferOptions, Handback};
use crate::ledger::{Caller, Ledger, PrRow};
use crate::os::files::read_tail;
use crate::os::git::Checkout;
use crate::polling::refresh::Applier;
use crate::polling::watcher::ensure_watcher;
use crate::resolve::{find_tracked, parse_reference};
use crate::store::attach::{attach_created, command_folder, defer_prs, lookup_at, lookup_of_printed, lookup_of_push};
use crate::store::backlog::write_or_defer;
use crate::store::create_ledger;
use crate::store::pushes::{mark_pushed, open_prs_in, record_push, record_refusal, record_rerun, report_stranded};
use crate::tracking::{attach_adopted, untrack_row, untrack_session};

/// Of a longer file, only the end is read.
const MAX_FILE_BYTES: u64 = 16 << 20;
/// How long after a call its hook may run.
const HOOK_DELAY: Duration = Duration::from_secs(3);

pub(super) fn record_call(tracker: &Tracker, payload: &Payload<'_>, mode: Mode, agent: &str) -> Result<()> {
    if let Some((took, printed)) = payload.subagent_drain(mode) {
        return_drained(tracker, payload, took, &printed)?;
    }
    if let Some(call) = payload.served_call() {
        attribute_served_call(tracker, &call, payload, agent)?;
    }
    let Some(call) = payload.tool_call(mode) else { return Ok(()) };
    let full_output = call.full_output_path.as_deref().and_then(|path| read_tail(Path::new(path), MAX_FILE_BYTES));
    let findings = call.findings(full_output.as_deref());
    if let Some(why) = findings.unread {
        tracker.note_hook_failure(Some(&payload.session_id), &why);
    }
    let source = if call.command().is_some() { "gh" } else { "mcp" };
    let task = match (&call.background_path, call.command()) {
        (Some(path), Some(CommandLine::Posix(script))) => Some((path.as_str(), script.as_str())),
        _ => None,
    };
    let output = full_output.as_deref().unwrap_or(call.output());
    record_actions(tracker, || caller_of(tracker, payload, agent), findings, output, source, task)
}

/// A command in the background has ended, so its output can be read at last.
pub(super) fn record_task(tracker: &Tracker, ledger: &Ledger, caller: &Caller, output_path: &str) -> Result<()> {
    let Some(script) = ledger.write(|| ledger.take_task(output_path, &caller.id))? else { return Ok(()) };
    let output = read_tail(Path::new(output_path), MAX_FILE_BYTES).unwrap_or_default();
    let mut findings = examine(&CommandLine::Posix(script), &output, false);
    findings.actions.retain(|action| {
        matches!(action, Action::Created(_) | Action::CreatedUnseen(_) | Action::SubmittedStack(_) | Action::Pushed(_))
            || matches!(action, Action::ScriptPushed(_) | Action::ScriptPrinted { .. })
    });
    record_actions(tracker, || caller.clone(), findings, &output, "gh", None)
}

fn record_actions(
    tracker: &Tracker,
    caller: impl FnOnce() -> Caller,
    Findings { mut actions, created_in, .. }: Findings,
    output: &str,
    source: &str,
    task: Option<(&str, &str)>,
) -> Result<()> {
    if actions.is_empty() {
        return Ok(());
    }
    let settings = tracker.settings();
    actions.retain(
        |action| !matches!(action, Action::Created(pr) if !tracker.is_allowed_host(pr.repo().host(), &settings)),
    );
    let caller = caller();
    let actions = checked_against_checkout(tracker, actions, caller.cwd.as_deref(), &settings);
    let works = work_in(tracker, &actions, caller.cwd.as_deref(), &settings);
    let starts_a_ledger = |action: &Action| match action {
        Action::Reran { .. } | Action::RerunRefused { .. } | Action::WatchedRun { .. } | Action::Untracked { .. } => {
            false
        }
        Action::Deferred { .. } => false,
        Action::WorkedOn(_) => !works.is_empty(),
        Action::Pushed(place) => {
            place.repo.is_some() || Checkout::around(&command_folder(tracker, place, caller.cwd.as_deref())).is_some()
        }
        _ => true,
    };
    if actions.is_empty() || !actions.iter().any(starts_a_ledger) && !tracker.ledger_path().exists() {
        return Ok(());
    }
    let has_pushed = actions.iter().any(|action| matches!(action, Action::Pushed(_)));
    let pushes = if has_pushed { Push::all_in(output) } else { Vec::new() };
    let write = |ledger: &Ledger| {
        let recorder = Recorder {
            tracker,
            ledger,
            settings: &settings,
            caller: &caller,
            source,
            all: &actions,
            pushes: &pushes,
            created_in: created_in.as_deref(),
        };
        mark_session_seen(tracker, ledger, &caller)?;
        if let Some((path, script)) = task {
            ledger.add_task(path, &caller.id, &mask(script), tracker.now())?;
        }
        actions.iter().try_for_each(|action| recorder.record(action))?;
        ledger.announce_briefing(&caller.id, &settings)?;
        works.iter().try_for_each(|work| note_work(tracker, ledger, &caller, work))
    };
    let is_deferred = AtomicBool::new(false);
    let ledger = write_or_defer(
        || create_ledger(tracker).and_then(|ledger| ledger.write(|| write(&ledger)).map(|()| ledger)),
        || is_deferred.store(defer_prs(tracker, &actions, &pushes, &caller, source), Ordering::Relaxed),
    )
    .map_err(|error| {
        if is_deferred.into_inner() && task.is_none() && works.is_empty() { error.made_up_later() } else { error }
    })?;
    ensure_watcher(tracker, &ledger, &settings);
    Ok(())
}

/// What a subagent drained would vanish with its context.
fn return_drained(tracker: &Tracker, payload: &Payload<'_>, took: Duration, printed: &str) -> Result<()> {
    let Some(ledger) = ledger_knowing(tracker, payload)? else { return Ok(()) };
    ledger.write(|| {
        for (event, fate) in ledger.history(None, Some(&payload.session_id), 1000)? {
            let age = tracker.now().since(fate.at.unwrap_or_default());
            let was_printed = printed.contains(&event.event.detail) && age < Duration::from_mins(10);
            if fate.status == "drained" && (was_printed || age <= took + HOOK_DELAY) {
                ledger.requeue(&event)?;
            }
        }
        Ok(())
    })
}

/// The text of a post's bodies, or `None` if a file of theirs cannot be read.
pub(super) fn post_bodies(tracker: &Tracker, post: &Post, cwd: Option<&str>) -> Option<Vec<String>> {
    let read = |path: &str| {
        read_tail(
            &command_folder(tracker, &post.target.place, cwd)
                .join(expand_home(Path::new(path), tracker.env().home.as_deref())),
            MAX_FILE_BYTES,
        )
    };
    let texts = post.bodies.iter().map(|body| match body {
        Body::Text(text) => Some(vec![text.clone()]),
        Body::File(path) => read(path).map(|text| vec![text]),
        Body::JsonFile(path) => read(path).map(|json| bodies_in_json(&json)),
    });
    Some(texts.collect::<Option<Vec<_>>>()?.concat())
}

struct Recorder<'a> {
    tracker: &'a Tracker,
    ledger: &'a Ledger,
    settings: &'a Settings,
    caller: &'a Caller,
    source: &'a str,
    all: &'a [Action],
    pushes: &'a [Push],
    created_in: Option<&'a str>,
}

impl Recorder<'_> {
    fn record(&self, action: &Action) -> Result<()> {
        let session = &self.caller.id;
        match action {
            Action::Created(pr) => self.created(pr),
            Action::CreatedUnseen(place) => self.look_for(session, self.lookup(Purpose::Created, place)),
            Action::SubmittedStack(place) => {
                self.mark_pushed(&open_prs_in(self.ledger, session, place.repo.as_deref())?, None)?;
                self.ledger.add_lookup(session, &self.lookup(Purpose::Stack, place), self.tracker.now())
            }
            Action::Pushed(place) => self.pushed(place),
            Action::ScriptPrinted { place, prs } => self.printed(place, prs),
            Action::Reran { place, run } => {
                record_rerun(self.tracker, self.ledger, session, place.repo.as_deref(), *run)
            }
            Action::RerunRefused { place, run } => {
                record_refusal(self.tracker, self.ledger, session, place.repo.as_deref(), *run)
            }
            Action::Posted(post) => self.posted(post),
            Action::Adopted { target, session, wake_on_green } => {
                self.adopted(target, session.as_deref(), *wake_on_green)
            }
            Action::Untracked { target, session, all_sessions } => {
                self.untracked(target.as_ref(), session.as_deref(), *all_sessions)
            }
            Action::Deferred { target, session, until, text } => {
                self.deferred(target, session.as_deref(), until.clone(), text.as_deref())
            }
            _ => Ok(()),
        }
    }

    fn created(&self, pr: &PrRef) -> Result<()> {
        let now = self.tracker.now();
        let place = self.created_in.map(|dir| Place { dir: Some(dir.to_owned()), ..Place::default() });
        let folder = place.map(|place| command_folder(self.tracker, &place, self.caller.cwd.as_deref()));
        let checkout = folder.and_then(|folder| Checkout::around(&folder));
        let cwd = checkout.map(|checkout| checkout.root.to_string_lossy().into_owned()).or(self.caller.cwd.clone());
        attach_created(self.ledger, pr, &Caller { cwd, ..self.caller.clone() }, self.source, now)?;
        // In `git push && gh pr create`, a PR that "already exists" may still show the head that was replaced.
        let is_only_pr = self.all.iter().filter(|action| matches!(action, Action::Created(_))).count() == 1;
        let ([push], true) = (self.pushes, is_only_pr) else { return Ok(()) };
        self.mark_pushed(self.ledger.find_pr(pr)?.as_slice(), Some(push))
    }

    fn pushed(&self, place: &Place) -> Result<()> {
        let lookup = lookup_of_push(self.tracker, place, self.pushes, self.caller);
        let is_known = record_push(self.tracker, self.ledger, self.settings, &self.caller.id, &lookup)?;
        // In `git push && gh pr create`, the PR is found by the second command.
        let creates_too = self.all.iter().any(|action| matches!(action, Action::Created(_) | Action::CreatedUnseen(_)))
            && self.all.iter().filter(|action| matches!(action, Action::Pushed(_))).count() == 1;
        if is_known || creates_too {
            return Ok(());
        }
        report_stranded(self.tracker, self.ledger, &self.caller.id, &lookup)?;
        self.look_for(&self.caller.id, lookup)
    }

    fn printed(&self, place: &Place, prs: &[PrRef]) -> Result<()> {
        let followed = self.ledger.followed_prs(&self.caller.id)?;
        if prs.iter().all(|pr| followed.iter().any(|row| row.pr == *pr)) {
            return Ok(());
        }
        self.look_for(&self.caller.id, lookup_of_printed(self.tracker, place, prs, self.caller))
    }

    fn mark_pushed(&self, rows: &[PrRow], push: Option<&Push>) -> Result<()> {
        mark_pushed(self.tracker, self.ledger, self.settings, &self.caller.id, rows, push)
    }

    fn lookup(&self, purpose: Purpose, place: &Place) -> Lookup {
        lookup_at(self.tracker, place, purpose, self.caller)
    }

    fn look_for(&self, session: &str, lookup: Lookup) -> Result<()> {
        let can_be_found = lookup.branch.is_some() || lookup.number.is_some();
        if can_be_found { self.ledger.add_lookup(session, &lookup, self.tracker.now()) } else { Ok(()) }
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
        let bodies = post_bodies(self.tracker, post, self.caller.cwd.as_deref()).unwrap_or_default();
        let bodies = bodies.iter().map(|body| body_digest(body)).collect();
        let (session, at) = (self.caller.id.clone(), self.tracker.now());
        self.ledger.add_seen_post(&SeenPost {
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
            None => open_prs_in(self.ledger, &self.caller.id, place.repo.as_deref())?,
        };
        let applier = Applier::offline(self.tracker, self.settings);
        rows.iter()
            .filter(|row| row.state == State::Open || row.due_at.is_some())
            .try_for_each(|row| applier.reconsider(self.ledger, row).map(drop))
    }

    /// The session that a command named with `--session`, or else this one.
    fn subject<'a>(&'a self, named: Option<&'a str>) -> &'a str {
        named.unwrap_or(&self.caller.id)
    }

    /// The PR that one of our own commands named. `None` if that could be several.
    fn reference_of(&self, target: &Target) -> Option<Reference> {
        match &target.reference {
            Some(Reference::Branch(typed)) => parse_reference(Some(self.ledger), typed).ok(),
            reference => reference.clone(),
        }
    }

    /// The tracked PR that one of our own commands named. `None` if that could be several.
    fn tracked(&self, target: &Target, session: &str) -> Option<PrRow> {
        let folder = command_folder(self.tracker, &target.place, self.caller.cwd.as_deref());
        find_tracked(self.tracker, self.ledger, &self.reference_of(target)?, &folder, Some(session)).ok()?
    }

    fn adopted(&self, target: &Target, session: Option<&str>, wake_on_green: bool) -> Result<()> {
        let (session, now) = (self.subject(session), self.tracker.now());
        if session != self.caller.id {
            self.ledger
                .touch_session(&Caller { id: session.to_owned(), agent_process: None, ..self.caller.clone() }, now)?;
        }
        let lookup = Lookup { wake_on_green, ..self.lookup(Purpose::Adopted, &target.place) };
        match &self.reference_of(target) {
            Some(Reference::Exact(pr)) if self.tracker.is_allowed_host(pr.repo().host(), self.settings) => {
                attach_adopted(self.tracker, self.ledger, pr, session, Some(&lookup.dir), wake_on_green, Start::Unseen)
                    .map(drop)
            }
            Some(Reference::Number(number)) => self.look_for(session, Lookup { number: Some(*number), ..lookup }),
            Some(Reference::Branch(branch)) => {
                self.look_for(session, Lookup { branch: Some(branch.clone()), ..lookup })
            }
            Some(Reference::Current) => self.look_for(session, lookup),
            Some(Reference::Exact(_)) | None => Ok(()),
        }
    }

    fn deferred(
        &self,
        target: &Target,
        session: Option<&str>,
        until: Option<String>,
        text: Option<&str>,
    ) -> Result<()> {
        let session = self.subject(session);
        let folder = command_folder(self.tracker, &target.place, self.caller.cwd.as_deref());
        let Some(row) = self.tracked(target, session) else { return Ok(()) };
        let options = DeferOptions { until, session: Some(session.to_owned()), cwd: Some(folder) };
        let text = text.unwrap_or("its agent's reason could not be read");
        let deferred = Handback::check(self.tracker, self.ledger, self.settings, row, text, &options)
            .and_then(|handback| handback.store(self.tracker, self.ledger, self.settings));
        // The call's other effects are kept even if this one is refused.
        deferred.map(drop).or_else(|error| match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::NotFound => Ok(()),
            _ => Err(error),
        })
    }

    fn untracked(&self, target: Option<&Target>, session: Option<&str>, all_sessions: bool) -> Result<()> {
        let session = self.subject(session);
        let Some(target) = target else { return untrack_session(self.tracker, self.ledger, session).map(drop) };
        self.tracked(target, session).map_or(Ok(()), |row| {
            untrack_row(self.tracker, self.ledger, &row, (!all_sessions).then_some(session)).map(drop)
        })
    }
}
