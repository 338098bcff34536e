//! What the picker does at each key, click and message from a thread.

use std::sync::mpsc::Sender;
use std::thread;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use pr_tracker_sdk::internal::{Route, printable};
use pr_tracker_sdk::{
    FlushOptions, Holder, PauseOptions, PrRef, Preview, RefreshOptions, Tracker, UnpauseOptions, UntrackOptions,
};
use ratatui::layout::{Position, Rect};

use super::keys::{self, Action};
use super::list::{Item, List};
use super::row::{Columns, pull_requests};
use super::theme::Theme;
use super::{Message, desktop};
use crate::output::count;

/// The picker asks before it opens more tabs than this at once.
const MANY_TABS: usize = 20;
const MAX_SEARCH_BYTES: usize = 300;

/// What the loop does after a message.
pub(super) enum Next {
    Stay,
    Repaint,
    Suspend,
    Quit,
    Go(Route),
}

/// What takes the next key.
pub(super) enum Overlay {
    Help {
        scroll: u16,
    },
    /// Several sessions have the PR, and the picker never chooses for the person.
    Sessions(Vec<Holder>),
    Untrack(Vec<PrRef>),
    Open(Vec<String>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PreviewSize {
    Shared,
    Whole,
    Hidden,
}

/// Where the last draw put things.
#[derive(Default)]
pub(super) struct Geometry {
    pub(super) list: Rect,
    pub(super) preview: Rect,
    pub(super) first_row: usize,
    pub(super) preview_scroll: usize,
    /// The columns, and the width that they were fitted to. They are dropped when the view's PRs change.
    pub(super) columns: Option<(u16, Columns)>,
}

pub(super) struct App {
    tracker: Tracker,
    inbox: Sender<Message>,
    pub(super) list: List,
    pub(super) theme: Theme,
    pub(super) overlay: Option<Overlay>,
    pub(super) preview_size: PreviewSize,
    pub(super) preview: Option<(PrRef, Result<Preview, String>)>,
    pub(super) geometry: Geometry,
    /// What the last action has to say, until the next key.
    pub(super) status: Option<Result<String, String>>,
    /// Why the list may be out of date.
    pub(super) read_error: Option<String>,
    pub(super) is_refreshing: bool,
}

impl App {
    pub(super) fn new(tracker: Tracker, list: List, theme: Theme, inbox: Sender<Message>) -> Self {
        Self {
            tracker,
            inbox,
            list,
            theme,
            overlay: None,
            preview_size: PreviewSize::Shared,
            preview: None,
            geometry: Geometry::default(),
            status: None,
            read_error: None,
            is_refreshing: false,
        }
    }

    /// Reads the preview of the PR under the cursor, unless it is the one in hand.
    pub(super) fn load_preview(&mut self) {
        let wanted = self.list.current_pr().map(|pr| &pr.pr);
        if wanted != self.preview.as_ref().map(|(pr, _)| pr) {
            self.preview = wanted.map(|pr| (pr.clone(), self.tracker.preview(pr).map_err(|error| error.to_string())));
            self.geometry.preview_scroll = 0;
        }
    }

    pub(super) fn handle(&mut self, message: Message) -> Next {
        match message {
            Message::Input(Event::Key(key)) if key.kind != KeyEventKind::Release => return self.key(key),
            Message::Input(Event::Mouse(mouse)) if self.overlay.is_none() => self.mouse(mouse),
            Message::Input(Event::Paste(text)) if self.overlay.is_none() => {
                self.edit_search(|search| search.push_str(&printable(&text)));
            }
            Message::Input(Event::Resize(..)) => return Next::Repaint,
            Message::Input(_) => {}
            Message::Read(Ok(overview)) => {
                self.list.reload(overview);
                (self.geometry.columns, self.read_error) = (None, None);
                if let Some((pr, preview)) = &mut self.preview {
                    *preview = self.tracker.preview(pr).map_err(|error| error.to_string());
                }
            }
            Message::Read(Err(error)) => self.read_error = Some(error.to_string()),
            Message::Refreshed(outcome) => (self.status, self.is_refreshing) = (Some(outcome), false),
            Message::Failed(why) => self.status = Some(Err(why)),
            Message::Quit => return Next::Quit,
        }
        Next::Stay
    }

    fn key(&mut self, key: KeyEvent) -> Next {
        let (action, is_control) = (keys::action(key), key.modifiers.contains(KeyModifiers::CONTROL));
        self.status = None;
        if let Some(overlay) = self.overlay.take_if(|_| !is_control || action.is_none()) {
            return self.answer(overlay, key.code, action);
        }
        match key.code {
            _ if self.list.search.is_none() => return action.map_or(Next::Stay, |action| self.act(action)),
            KeyCode::Char('u') if is_control => self.edit_search(String::clear),
            KeyCode::Char('w') if is_control => self.edit_search(|search| {
                search.truncate(search.trim_end().trim_end_matches(|c| c != ' ').len());
            }),
            KeyCode::Char(letter) if !is_control => self.edit_search(|search| search.push(letter)),
            KeyCode::Backspace | KeyCode::Char('h') => self.edit_search(|search| _ = search.pop()),
            _ => return action.map_or(Next::Stay, |action| self.act(action)),
        }
        Next::Stay
    }

    fn edit_search(&mut self, edit: impl FnOnce(&mut String)) {
        self.list.change(|list| {
            let search = list.search.get_or_insert_default();
            edit(search);
            search.truncate(search.floor_char_boundary(MAX_SEARCH_BYTES));
        });
        self.list.move_to(0);
    }

    /// Handles a key while an overlay is open. A key that the overlay has no use for closes it.
    fn answer(&mut self, overlay: Overlay, key: KeyCode, action: Option<Action>) -> Next {
        match (overlay, key, action) {
            (Overlay::Help { scroll }, _, Some(Action::Move(step @ (-1 | 1)))) => {
                self.overlay = Some(Overlay::Help { scroll: scroll.saturating_add_signed(step as i16) });
            }
            (Overlay::Sessions(holders), KeyCode::Char(digit @ '1'..='9'), _) => {
                if let Some(holder) = holders.get(digit as usize - '1' as usize) {
                    return self.go_to(holder);
                }
            }
            (Overlay::Untrack(prs), KeyCode::Char('y'), _) => self.status = Some(self.untrack(&prs)),
            (Overlay::Open(urls), KeyCode::Char('y'), _) => self.open(urls),
            _ => {}
        }
        Next::Stay
    }

    fn mouse(&mut self, mouse: MouseEvent) {
        let (at, Geometry { list, preview, first_row, .. }) = (Position::new(mouse.column, mouse.row), &self.geometry);
        let step = match mouse.kind {
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::Down(MouseButton::Left) if list.contains(at) => {
                return self.list.move_to(first_row + usize::from(at.y - list.y));
            }
            _ => return,
        };
        self.act(if preview.contains(at) { Action::ScrollPreview(step) } else { Action::Move(step) });
    }

    fn act(&mut self, action: Action) -> Next {
        let has_marks = !self.list.marks.is_empty();
        match action {
            Action::Move(steps) => self.list.move_by(steps),
            Action::Page(pages) => self.list.move_by(pages * self.geometry.list.height.max(1) as isize),
            Action::NextAttention => {
                self.status = (!self.list.move_to_attention()).then(|| Ok("nothing here needs you".to_owned()));
            }
            Action::Fold(folded) => self.list.fold(folded),
            Action::ScrollPreview(lines) => {
                self.load_preview();
                self.geometry.preview_scroll = self.geometry.preview_scroll.saturating_add_signed(lines);
            }
            Action::CyclePreview => {
                self.preview_size = match self.preview_size {
                    PreviewSize::Shared => PreviewSize::Whole,
                    PreviewSize::Whole => PreviewSize::Hidden,
                    PreviewSize::Hidden => PreviewSize::Shared,
                }
            }
            Action::Mark => self.list.toggle_mark(),
            Action::Accept => match self.list.current().map(|row| &row.item) {
                Some(&Item::Stack { folded, .. }) if !has_marks => self.list.fold(!folded),
                _ => return self.act(Action::Open),
            },
            Action::Scope if self.list.session.is_none() => {
                self.status = Some(Err("there is no session to narrow to; run `prs --session ID`".to_owned()));
            }
            Action::Scope => self.change_view(|list| list.only_session = !list.only_session),
            Action::Filter => self.change_view(|list| list.filter = list.filter.next()),
            Action::Search => self.list.search = Some(String::new()),
            Action::Refresh { flush } => self.refresh(flush),
            Action::Help => self.overlay = Some(Overlay::Help { scroll: 0 }),
            Action::Back if self.list.search.is_some() => self.list.change(|list| list.search = None),
            Action::Back if has_marks => self.list.marks.clear(),
            Action::Back | Action::Quit => return Next::Quit,
            Action::Repaint => return Next::Repaint,
            Action::Suspend => return Next::Suspend,
            Action::GoToSession => match self.list.current_pr().map(|pr| pr.sessions.clone()).as_deref() {
                None => {}
                Some([]) => self.status = Some(Err("no session has this pull request".to_owned())),
                Some([holder]) => return self.go_to(holder),
                Some(holders) => self.overlay = Some(Overlay::Sessions(holders.to_vec())),
            },
            Action::Open | Action::Copy | Action::Pause | Action::Untrack => self.act_on_chosen(action),
        }
        Next::Stay
    }

    fn change_view(&mut self, change: impl FnOnce(&mut List)) {
        self.list.change(change);
        self.geometry.columns = None;
    }

    fn act_on_chosen(&mut self, action: Action) {
        let chosen = self.list.chosen();
        let all_paused = chosen.iter().all(|pr| pr.paused);
        let prs: Vec<PrRef> = chosen.into_iter().map(|pr| pr.pr.clone()).collect();
        let urls: Vec<String> = prs.iter().map(PrRef::url).collect();
        match action {
            _ if prs.is_empty() => {}
            Action::Untrack => self.overlay = Some(Overlay::Untrack(prs)),
            Action::Pause => {
                let outcome = urls.iter().try_for_each(|url| {
                    let (mut pause, mut unpause) = (PauseOptions::default(), UnpauseOptions::default());
                    (pause.reference, unpause.reference) = (Some(url.clone()), Some(url.clone()));
                    if all_paused { self.tracker.unpause(&unpause) } else { self.tracker.pause(&pause) }.map(drop)
                });
                self.status = Some(self.report(outcome, if all_paused { "unpaused" } else { "paused" }, &prs));
            }
            Action::Copy => {
                let what = count(urls.len(), "URL");
                self.status = Some(match desktop::copy(&urls.join("\n")) {
                    Ok(true) => Ok(format!("copied {what}")),
                    Ok(false) => Ok(format!("sent {what} to the terminal's clipboard")),
                    Err(error) => Err(format!("cannot copy: {error}")),
                });
            }
            _ if urls.len() > MANY_TABS => self.overlay = Some(Overlay::Open(urls)),
            _ => self.open(urls),
        }
    }

    fn open(&mut self, urls: Vec<String>) {
        self.status = Some(Ok(format!("opening {}", pull_requests(urls.len()))));
        let inbox = self.inbox.clone();
        thread::spawn(move || desktop::open(&urls).map_err(|why| inbox.send(Message::Failed(why)).is_ok()));
    }

    fn untrack(&mut self, prs: &[PrRef]) -> Result<String, String> {
        let mut options = UntrackOptions::default();
        (options.session, options.all_sessions) = (self.list.scope().map(str::to_owned), self.list.scope().is_none());
        let mut detached = Vec::new();
        let outcome = prs.iter().try_for_each(|pr| {
            self.tracker
                .untrack(&pr.url(), &options)
                .map(|result| detached.extend(result.was_tracked.then(|| pr.clone())))
        });
        self.list.marks.clear();
        match detached.is_empty() {
            true => self.report(outcome, "this session does not follow", prs),
            false => self.report(outcome, "untracked", &detached),
        }
    }

    /// Shows a write at once, so that the next key acts on its result.
    fn report(&mut self, outcome: pr_tracker_sdk::Result<()>, verb: &str, prs: &[PrRef]) -> Result<String, String> {
        self.handle(Message::Read(self.tracker.overview()));
        outcome.map(|()| format!("{verb} {}", name(prs))).map_err(|error| error.to_string())
    }

    fn refresh(&mut self, flush: bool) {
        if std::mem::replace(&mut self.is_refreshing, true) {
            self.status = Some(Err("a refresh is under way; try again when it ends".to_owned()));
            return;
        }
        let (tracker, inbox, session) =
            (self.tracker.clone(), self.inbox.clone(), self.list.scope().map(str::to_owned));
        thread::spawn(move || {
            let outcome = refresh(&tracker, flush, session.as_deref()).unwrap_or_else(|error| Err(error.to_string()));
            let _ = inbox.send(Message::Read(tracker.overview()));
            let _ = inbox.send(Message::Refreshed(outcome));
        });
    }

    fn go_to(&mut self, holder: &Holder) -> Next {
        Route::to(&holder.session).map(Next::Go).unwrap_or_else(|failure| {
            self.status = Some(Err(failure));
            Next::Stay
        })
    }
}

/// One PR by its name, and several by their number.
pub(super) fn name(prs: &[PrRef]) -> String {
    if let [pr] = prs { pr.to_string() } else { pull_requests(prs.len()) }
}

fn refresh(tracker: &Tracker, flush: bool, session: Option<&str>) -> pr_tracker_sdk::Result<Result<String, String>> {
    let mut options = RefreshOptions::default();
    options.force = true;
    let done = tracker.refresh(&options)?;
    let mut whose = FlushOptions::default();
    (whose.session, whose.all_sessions) = (session.map(str::to_owned), session.is_none());
    let flushed = flush.then(|| tracker.flush(&whose)).transpose()?;
    let flushed = flushed.map(|events| format!("; marked {} delivered", count(events, "event"))).unwrap_or_default();
    Ok(match done.failed {
        0 if !tracker.settings().refresh.enabled => Err(format!("refresh.enabled is off{flushed}")),
        0 => Ok(format!("refreshed {}{flushed}", pull_requests(done.read as usize))),
        failed => Err(format!("{failed} could not be read (`pr-tracker status` says why){flushed}")),
    })
}
