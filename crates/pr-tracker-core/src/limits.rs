//! The sizes past which an input is refused whole. `docs/limits.md` has these, and the bounds inside each parser.

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// What a host sends to the hook.
pub const PAYLOAD: Limit = Limit { what: "the payload", bytes: 128 * MIB };
/// A shell command, or the input of an MCP tool.
pub const COMMAND: Limit = Limit { what: "the command", bytes: 16 * MIB };
/// A session's id.
pub const SESSION_ID: Limit = Limit { what: "the session id", bytes: 16 * KIB };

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
        if size > self.bytes { Err(TooLarge(self)) } else { Ok(()) }
    }

    /// How much to read from a stream: one byte more than fits, so that [`Limit::check`] can tell.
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
