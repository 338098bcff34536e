//! `sessions.auto_resume`: starts a closed session's agent when its PR has work.

use std::io;
use std::path::{Path, PathBuf};

use pr_tracker_core::agent::auto_resume::{
    Resumable, foreign_variables, is_closed, is_within_limits, is_worth_resuming,
};
use pr_tracker_core::base::text::printable;
use pr_tracker_core::delivery::needs_you::Notification;
use pr_tracker_core::settings::Settings;

use super::alerts::notify;
use super::claim::{Ready, deliverable};
use super::recipient::live_follower;
use crate::Tracker;
use crate::error::Result;
use crate::ledger::{Ledger, PrRow, SessionRow};
use crate::os::child;
use crate::os::files::read_head;
use crate::os::git::Checkout;
use crate::store::situation::situation_of;
use crate::tracker::programs::program;

const MAX_SETTINGS_BYTES: u64 = 4 << 20;

/// A session to resume, and why.
struct Due {
    session: SessionRow,
    agent: Resumable,
    folder: PathBuf,
    checkout: Checkout,
    pr: PrRow,
    /// The event's line.
    news: String,
}

/// Resumes each closed session that has work which it was not resumed for, and tells the person.
pub(crate) fn resume_closed_sessions(tracker: &Tracker, ledger: &Ledger, settings: &Settings) -> Result<()> {
    if !settings.sessions.auto_resume || !tracker.env().is_inherited {
        return Ok(());
    }
    for (session, _) in ledger.queue_lengths()? {
        let find = || due(tracker, ledger, settings, &session);
        // git runs with no lock held. Another process may resume the session meanwhile, so ask again under the lock.
        if !ledger.read(find)?.is_some_and(|due| due.checkout.is_clean()) {
            continue;
        }
        let claim = |due: Due| ledger.note_resume(&session, &due.pr.pr, tracker.now()).map(|()| due);
        if let Some(due) = ledger.write(|| find()?.map(claim).transpose())? {
            tell_the_person(tracker, settings, &due, start(tracker, &due));
        }
    }
    Ok(())
}

/// Everything is checked but whether the folder is clean.
fn due(tracker: &Tracker, ledger: &Ledger, settings: &Settings, id: &str) -> Result<Option<Due>> {
    let now = tracker.now();
    let is_candidate = |row: &SessionRow| !row.hookless && !row.is_resuming(now) && is_closed(row.liveness(), now);
    let Some(session) = ledger.session(id)?.filter(is_candidate) else { return Ok(None) };
    let folder = session.cwd.as_ref().map(PathBuf::from).filter(|folder| folder.is_dir());
    let (Some(agent), Some(folder)) = (Resumable::of(&session.agent), folder) else { return Ok(None) };
    let Some(checkout) = Checkout::around(&folder) else { return Ok(None) };
    let (branch, earlier) = (checkout.branch(), ledger.resumes()?);
    for Ready { queued, no_wake_reason, .. } in deliverable(tracker, ledger, settings, id)? {
        let is_new = no_wake_reason.is_none() && session.resumed_at.is_none_or(|at| queued.created_at > at);
        let is_here = |row: &PrRow| is_new && branch.is_some() && row.head_ref == branch;
        if let Some(pr) = ledger.pr(queued.pr_id)?.filter(is_here)
            && is_within_limits(&pr.pr.url(), &earlier, now)
            && ledger.snapshot(pr.id)?.is_some_and(|snapshot| is_worth_resuming(&queued.event, &snapshot))
            && !situation_of(ledger, &pr, settings)?.work.is_empty()
            && live_follower(tracker, ledger, pr.id)?.is_none()
        {
            let due = Due { session, agent, folder, checkout, pr, news: queued.event.detail };
            return Ok((!is_in_use(tracker, ledger, &due.checkout)?).then_some(due));
        }
    }
    Ok(None)
}

fn is_in_use(tracker: &Tracker, ledger: &Ledger, checkout: &Checkout) -> Result<bool> {
    let (now, root) = (tracker.now(), checkout.root.canonicalize().ok());
    let is_here =
        |cwd: &str| Checkout::around(Path::new(cwd)).is_some_and(|other| other.root.canonicalize().ok() == root);
    let is_at_work = |row: &SessionRow| row.is_resuming(now) || row.liveness().is_live(now);
    let works_here = |row: &SessionRow| row.cwd.iter().chain(&row.last_folder).any(|folder| is_here(folder));
    Ok(ledger.sessions()?.iter().any(|row| is_at_work(row) && works_here(row)))
}

fn start(tracker: &Tracker, due: &Due) -> io::Result<()> {
    let environment = tracker.env();
    let home = environment.home.as_deref().ok_or_else(|| io::Error::other("there is no home folder"))?;
    let files = due.agent.settings_files(environment.folder(due.agent.folder_variable()), home, &due.checkout.root);
    let read =
        |path: &PathBuf| String::from_utf8_lossy(&read_head(path, MAX_SETTINGS_BYTES).unwrap_or_default()).into_owned();
    let words = due.agent.command(&due.session.id, &files.iter().map(read).collect::<Vec<_>>());
    let words = words.ok_or_else(|| io::Error::other("its id cannot be an argument"))?;
    let mut command = program(tracker, &words[0]);
    foreign_variables().for_each(|name| _ = command.env_remove(name));
    child::spawn_detached(command.args(&words[1..]).current_dir(&due.folder).env("PWD", &due.folder))
}

fn tell_the_person(tracker: &Tracker, settings: &Settings, due: &Due, started: io::Result<()>) {
    let (pr, agent) = (&due.pr.pr, printable(&due.session.agent));
    let (headline, reason) = match started {
        Ok(()) => {
            let attach = due.agent.attach_command(&due.session.id).map(|command| format!("; join it with `{command}`"));
            (format!("{pr}: its closed {agent} session was resumed{}", attach.unwrap_or_default()), due.news.clone())
        }
        Err(error) => (format!("{pr}: its closed {agent} session could not be resumed"), error.to_string()),
    };
    tracker.write_log(&format!("{headline} ({reason})"));
    let headline = format!("{headline} ({})", pr.url());
    let _ = notify(
        tracker,
        settings,
        &Notification { headline, reason, pr: Some(pr.clone()), title: due.pr.title.clone() },
    );
}
