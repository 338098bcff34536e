//! A place in the stream, and whether a ledger can serve it.

use std::fmt;

/// The place after one change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cursor {
    /// Tells one ledger's stream from that of a ledger which has replaced it.
    pub stream: u32,
    /// The change's number.
    pub change: i64,
}

impl Cursor {
    /// Reads what `to_string` wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let (stream, change) = text.split_once('-')?;
        let change = change.parse().ok().filter(|&change| change >= 0)?;
        Some(Self { stream: u32::from_str_radix(stream, 16).ok().filter(|_| stream.len() == 8)?, change })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}-{}", self.stream, self.change)
    }
}

/// The changes that a ledger holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    /// The place before the oldest.
    pub start: Cursor,
    /// The place after the latest.
    pub end: Cursor,
}

/// Why reading from a cursor would skip changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unservable {
    /// Changes after it have been deleted.
    TooOld,
    /// The ledger has been replaced, or restored from a backup.
    OtherLedger,
}

impl Extent {
    /// Whether every change after `cursor` is here.
    pub fn check(&self, cursor: Cursor) -> Result<(), Unservable> {
        if cursor.stream != self.end.stream || cursor.change > self.end.change {
            Err(Unservable::OtherLedger)
        } else if cursor.change < self.start.change {
            Err(Unservable::TooOld)
        } else {
            Ok(())
        }
    }
}
