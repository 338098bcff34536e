//! The sizes past which an input is refused whole. `docs/reference/limits.md` has these, and each parser's bounds.

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The payload that an agent sends to the hook. Reading one takes a few times its size in memory.
pub const PAYLOAD: Limit = Limit { what: "the payload", bytes: 32 * MIB };
/// A shell command, or the input of an MCP tool.
pub const COMMAND: Limit = Limit { what: "the command", bytes: 16 * MIB };
/// A session's id.
pub const SESSION_ID: Limit = Limit { what: "the session id", bytes: 16 * KIB };
/// Text on stdin, in an argument, or as all the arguments of a binding's call.
pub const TEXT: Limit = Limit { what: "the input", bytes: 128 * MIB };
/// A reference or a search.
pub const REFERENCE: Limit = Limit { what: "the reference", bytes: 8 * KIB };
/// Our settings file.
pub const SETTINGS: Limit = Limit { what: "the file", bytes: 256 * KIB };
/// An agent's settings file, some of which hold its history too.
pub const AGENT_SETTINGS: Limit = Limit { what: "the file", bytes: 64 * MIB };
/// What a pane classifier prints.
pub const ANSWER: Limit = Limit { what: "its output", bytes: MIB };
/// One reply from GitHub.
pub const REPLY: Limit = Limit { what: "the reply", bytes: 64 * MIB };

/// The most PRs that one tool call can record. Recording holds the ledger's lock, so it must be bounded.
pub const RECORDED_PRS: usize = 10_000;
/// The most further pages that one fetch of a PR may ask for, over all its lists.
pub const PAGES_OF_A_READ: usize = 300;

/// The most bytes that one kind of input may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limit {
    what: &'static str,
    /// The largest size that is accepted.
    pub bytes: usize,
}

impl Limit {
    /// Refuses a `size` that is past the limit.
    pub fn check(self, size: usize) -> Result<(), TooLarge> {
        if size > self.bytes { Err(self.exceeded()) } else { Ok(()) }
    }

    /// The error for an input past this limit, for a caller that counts the bytes itself.
    pub fn exceeded(self) -> TooLarge {
        TooLarge(self)
    }

    /// How much to read from a stream: one byte more than fits, so that [`Limit::check`] sees any excess.
    pub fn bytes_to_read(self) -> u64 {
        self.bytes as u64 + 1
    }

    fn in_units(self) -> String {
        if self.bytes >= MIB { format!("{} MiB", self.bytes / MIB) } else { format!("{} KiB", self.bytes / KIB) }
    }
}

/// An input is past its limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{} is over the limit of {}", .0.what, .0.in_units())]
pub struct TooLarge(Limit);
