//! The graph of the calls that a script can make, joined by whether each one succeeds.

use super::syntax::Extent;

/// Every path through a script, as a graph that starts at the first call.
pub(crate) struct Trace {
    pub(crate) calls: Vec<Call>,
    pub(crate) extent: Extent,
}

/// One program that may start, or one point where the script may go either way. Its text may have holes.
#[derive(Debug, Default)]
pub(crate) struct Call {
    pub(crate) role: Role,
    /// The program and its arguments, without any wrapper.
    pub(crate) words: Vec<String>,
    pub(crate) wrapped: bool,
    /// The call's folder: empty where the script began, and relative to there unless it starts with `/`, `~` or a
    /// drive.
    pub(crate) dir: String,
    /// The variables whose names start with `GH_`.
    pub(crate) environment: Vec<(String, String)>,
    pub(crate) stdin: Input,
    /// The files among its arguments that the script wrote, with their text.
    pub(crate) written: Vec<(String, String)>,
    pub(crate) stdout_shown: bool,
    pub(crate) stderr_shown: bool,
    /// Whether the call is in a loop of unknown length.
    pub(crate) repeats: bool,
    pub(crate) in_background: bool,
    pub(crate) on_success: Next,
    pub(crate) on_failure: Next,
}

impl Call {
    /// The size in bytes of everything that the call is given.
    pub(crate) fn size(&self) -> usize {
        let texts = self.words.iter().chain(self.written.iter().map(|(_, text)| text));
        texts.map(String::len).sum::<usize>() + self.stdin.text().map_or(0, str::len)
    }
}

#[derive(Debug, Default, PartialEq)]
pub(crate) enum Role {
    /// A test whose answer is not known. It prints nothing.
    #[default]
    Fork,
    /// Prints this text: `echo`, or a filter passing on another call's output.
    Prints(String),
    /// Prints nothing but its errors.
    Quiet,
    Program,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Input {
    #[default]
    Unknown,
    /// A heredoc or here-string.
    Text(String),
    /// A pipe, or a file that the script wrote.
    Produced(String),
    /// A file that the script did not write.
    File(String),
}

impl Input {
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Produced(text) => Some(text),
            Self::Unknown | Self::File(_) => None,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Next {
    /// The call cannot end this way.
    #[default]
    Never,
    Call(usize),
    End {
        succeeded: bool,
    },
}

/// One way out of a call, not yet joined to what follows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Exit {
    pub(super) call: usize,
    pub(super) succeeded: bool,
}

pub(super) type Exits = Vec<Exit>;

/// The ways out of a piece of script, by the status that it then has.
#[derive(Debug, Default)]
pub(super) struct Flow {
    pub(super) ok: Exits,
    pub(super) failed: Exits,
}

impl Flow {
    pub(super) fn ok(exits: Exits) -> Self {
        Self { ok: exits, failed: Vec::new() }
    }

    pub(super) fn decided(exits: Exits, succeeds: bool) -> Self {
        if succeeds { Self::ok(exits) } else { Self::ok(exits).negated() }
    }

    /// Both ways out of one call.
    pub(super) fn after(call: usize) -> Self {
        Self { ok: vec![Exit { call, succeeded: true }], failed: vec![Exit { call, succeeded: false }] }
    }

    pub(super) fn negated(self) -> Self {
        Self { ok: self.failed, failed: self.ok }
    }

    pub(super) fn either(mut self) -> Exits {
        self.ok.append(&mut self.failed);
        self.ok
    }

    pub(super) fn add(&mut self, mut other: Self) {
        self.ok.append(&mut other.ok);
        self.failed.append(&mut other.failed);
    }
}

pub(super) fn join(calls: &mut [Call], exits: &[Exit], next: Next) {
    for exit in exits {
        let call = &mut calls[exit.call];
        *(if exit.succeeded { &mut call.on_success } else { &mut call.on_failure }) = next;
    }
}
