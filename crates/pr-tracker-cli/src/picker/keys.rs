//! The table of keys, which the help is made from too.

use crossterm::event::KeyCode::{self, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up};
use crossterm::event::{KeyEvent, KeyModifiers};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Move(isize),
    Page(isize),
    NextAttention,
    Fold(bool),
    ScrollPreview(isize),
    CyclePreview,
    Mark,
    Accept,
    Open,
    Copy,
    Scope,
    Filter,
    Search,
    Refresh { flush: bool },
    GoToSession,
    Pause,
    Untrack,
    Help,
    Back,
    Quit,
    Repaint,
    Suspend,
}

/// The keys as the help names them, what they do, and each one's action.
type Binding = (&'static str, &'static str, &'static [(KeyCode, Action)]);

#[rustfmt::skip]
pub(super) const KEYS: &[Binding] = &[
    ("j k ↓ ↑", "Move; so do the wheel and a click",
        &[(Char('j'), Action::Move(1)), (Down, Action::Move(1)), (Char('k'), Action::Move(-1)), (Up, Action::Move(-1))]),
    ("pgdn pgup", "Move by a page", &[(PageDown, Action::Page(1)), (PageUp, Action::Page(-1))]),
    ("g G home end", "Go to the first or the last",
        &[(Char('g'), FIRST), (Home, FIRST), (Char('G'), LAST), (End, LAST)]),
    ("n", "Go to the next that needs you", &[(Char('n'), Action::NextAttention)]),
    ("h l ← →", "Fold or unfold a stack", &[(Char('h'), FOLD), (Left, FOLD), (Char('l'), UNFOLD), (Right, UNFOLD)]),
    ("space tab", "Mark a pull request, or a whole stack", &[(Char(' '), Action::Mark), (Tab, Action::Mark)]),
    ("enter", "Open the marked; else fold this stack, or open this one", &[(Enter, Action::Accept)]),
    ("o y", "Open in the browser, or copy the URLs", &[(Char('o'), Action::Open), (Char('y'), Action::Copy)]),
    ("w", "Go to the session that has it", &[(Char('w'), Action::GoToSession)]),
    ("p u", "Pause or unpause its news, or untrack it", &[(Char('p'), Action::Pause), (Char('u'), Action::Untrack)]),
    ("s", "This session's pull requests, or every session's", &[(Char('s'), Action::Scope)]),
    ("a", "Open, needs you, merged or closed, all", &[(Char('a'), Action::Filter)]),
    ("/", "Search; keys type letters until esc", &[(Char('/'), Action::Search)]),
    ("r", "Refresh now", &[(Char('r'), Action::Refresh { flush: false })]),
    ("R", "Refresh now, and mark every pending event delivered", &[(Char('R'), Action::Refresh { flush: true })]),
    ("J K v", "Scroll the preview, or change its size",
        &[(Char('J'), Action::ScrollPreview(3)), (Char('K'), Action::ScrollPreview(-3)), (Char('v'), Action::CyclePreview)]),
    ("esc", "Leave search, else clear the marks, else quit", &[(Esc, Action::Back)]),
    ("? q", "Show this, or quit", &[(Char('?'), Action::Help), (Char('q'), Action::Quit)]),
];

const FIRST: Action = Action::Move(isize::MIN);
const LAST: Action = Action::Move(isize::MAX);
const FOLD: Action = Action::Fold(true);
const UNFOLD: Action = Action::Fold(false);

pub(super) fn action(key: KeyEvent) -> Option<Action> {
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        return match key.code {
            Char('c') => Some(Action::Quit),
            Char('n') => Some(Action::Move(1)),
            Char('p') => Some(Action::Move(-1)),
            Char('l') => Some(Action::Repaint),
            Char('z') => Some(Action::Suspend),
            _ => None,
        };
    }
    let mut all = KEYS.iter().flat_map(|(.., keys)| *keys).filter(|_| !key.modifiers.contains(KeyModifiers::ALT));
    all.find(|(code, _)| *code == key.code).map(|(_, action)| *action)
}
