//! The picker. It paints from the ledger alone; whatever can be slow reports back from a thread.

mod app;
mod desktop;
mod draw;
mod keys;
mod list;
mod preview;
mod row;
mod terminal;
mod text;
mod theme;

use std::process::ExitCode;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, MouseEventKind};
use pr_tracker_sdk::{Overview, Revision, Tracker};

use self::app::{App, Next};
use self::list::{Item, List};
use self::row::Columns;
use self::terminal::Screen;
use self::theme::Theme;
use crate::failure::Failure;
use crate::os::signals;
use crate::output::say;

/// How often the ledger's file is looked at.
const POLL: Duration = Duration::from_millis(400);
/// How often to read an unchanged ledger, since a PR goes stale and a process dies without a write.
const REREAD: Duration = Duration::from_mins(1);
/// Reading the ledger may take at most 1/DUTY of the time, however often it changes.
const DUTY: u32 = 10;

/// What wakes the picker.
enum Message {
    Input(Event),
    Read(pr_tracker_sdk::Result<Overview>),
    Refreshed(Result<String, String>),
    Failed(String),
    Quit,
}

pub(crate) fn run(tracker: &Tracker, session: Option<String>) -> Result<ExitCode, Failure> {
    let revision = tracker.revision();
    let list = List::new(tracker.overview()?, session);
    let (sender, inbox) = mpsc::channel();
    let mut app = App::new(tracker.clone(), list, Theme::detect(&tracker.settings()), sender.clone());
    let quit = sender.clone();
    signals::on_stop_or_quit(move |_| _ = quit.send(Message::Quit))?;
    let mut screen = Screen::enter()?;
    screen.draw(&mut app)?;

    let (keys, ledger, watched) = (sender.clone(), sender, tracker.clone());
    thread::spawn(move || read_input(&keys));
    thread::spawn(move || follow_ledger(&watched, revision, &ledger));
    while let Ok(first) = inbox.recv() {
        // A held key is drawn once, not once for each repeat.
        for message in std::iter::once(first).chain(inbox.try_iter()) {
            match app.handle(message) {
                Next::Stay => {}
                Next::Repaint => screen.forget()?,
                Next::Suspend => screen.suspend()?,
                Next::Quit => return Ok(ExitCode::SUCCESS),
                Next::Go(route) => {
                    drop(screen);
                    return crate::route::follow(route);
                }
            }
        }
        screen.draw(&mut app)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read_input(inbox: &Sender<Message>) {
    while let Ok(event) = event::read() {
        let is_motion = matches!(event, Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved);
        if !is_motion && inbox.send(Message::Input(event)).is_err() {
            return;
        }
    }
    let _ = inbox.send(Message::Quit);
}

fn follow_ledger(tracker: &Tracker, mut seen: Revision, inbox: &Sender<Message>) {
    // A ledger that cannot be opened is reported by the next read.
    let _ = tracker.start_watcher();
    let (mut read_at, mut pause, mut has_failed) = (Instant::now(), POLL, false);
    loop {
        thread::sleep(std::mem::replace(&mut pause, POLL));
        let revision = tracker.revision();
        if revision != seen || has_failed || read_at.elapsed() >= REREAD {
            (seen, read_at) = (revision, Instant::now());
            let overview = tracker.overview();
            (pause, has_failed) = ((read_at.elapsed() * DUTY).clamp(POLL, Duration::from_secs(5)), overview.is_err());
            if inbox.send(Message::Read(overview)).is_err() {
                return;
            }
        }
    }
}

/// Prints the opening view once, with each PR's URL.
pub(crate) fn print(tracker: &Tracker, session: Option<String>) -> Result<ExitCode, Failure> {
    let (list, theme) = (List::new(tracker.overview()?, session), Theme::for_printing(&tracker.settings()));
    let _ = tracker.start_watcher();
    if list.rows().is_empty() {
        say(draw::GETTING_STARTED.join("\n"))?;
        return Ok(ExitCode::SUCCESS);
    }
    let columns = Columns::unbounded(&list, &theme);
    let rows = list.rows().iter().map(|row| {
        let line = columns.line(&list, row, &theme);
        match row.item {
            Item::Pr(index) => format!("{}  {}", text::ansi(&line), list.overview.prs[index].pr.url()),
            Item::Stack { .. } => text::ansi(&line),
        }
    });
    let heading = [draw::heading(&list, &theme)].into_iter().chain(draw::notices(&list, &theme));
    let lines: Vec<String> = heading.map(|line| text::ansi(&line)).chain(rows).collect();
    say(lines.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}
