//! Reading the event stream. A reader claims nothing and is no waiter, so it takes nothing from any session.

use std::fmt;
use std::time::{Duration, Instant};

use pr_tracker_core::stream::{self, Cursor, NEXT_MOVE, StreamEvent, Unservable};

use crate::Tracker;
use crate::delivery::move_changes::stream_all_moves;
use crate::error::{Error, ErrorKind, Result};
use crate::ledger::Ledger;
use crate::os::poll::FilePoller;
use crate::store::open_ledger;

/// How often a follower looks at the ledger file. This is one `stat`.
const POLL: Duration = Duration::from_millis(50);
/// How often it reads a ledger that has not changed, since a move also changes with time and when an agent exits.
const QUIET_LOOK: Duration = Duration::from_secs(5);
/// After working out the moves, a follower rests from that for this many times as long as it took.
const REST: u32 = 4;

/// Which changes to read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventsOptions {
    /// Start after the change with this cursor, or with `now` after the latest; by default with the oldest.
    pub after: Option<String>,
    /// At the end, wait for more.
    pub follow: bool,
    /// Only this session's events, and so no next move.
    pub session: Option<String>,
    /// Only these kinds; by default all.
    pub kinds: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
enum Place {
    Oldest,
    Now,
    After(Cursor),
}

/// The changes that [`Tracker::events`] gives, oldest first. It ends after an error, and holds no file open.
#[must_use]
pub struct Events<'a> {
    tracker: Tracker,
    options: EventsOptions,
    cancelled: &'a dyn Fn() -> bool,
    place: Place,
    page: std::vec::IntoIter<StreamEvent>,
    poller: FilePoller,
    moves_due_at: Instant,
    has_ended: bool,
}

impl Tracker {
    /// Each change to an event or a next move, oldest first. With `follow`, it ends only once `cancelled` says so.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotFound`], here or from the iterator, if changes after the cursor are no longer in the ledger.
    pub fn events<'a>(&self, options: &EventsOptions, cancelled: &'a dyn Fn() -> bool) -> Result<Events<'a>> {
        let invalid = |why: String| Error::new(ErrorKind::InvalidInput, why);
        if let Some(kind) = options.kinds.iter().find(|kind| !stream::kinds().any(|known| known == *kind)) {
            let known = stream::kinds().collect::<Vec<_>>().join(", ");
            return Err(invalid(format!("{kind:?} is not a kind of event; choose from {known}")));
        }
        let place = match options.after.as_deref() {
            None => Place::Oldest,
            Some("now") => Place::Now,
            Some(text) => Place::After(
                Cursor::parse(text).ok_or_else(|| invalid(format!("{text:?} is not a cursor; pass it as it came")))?,
            ),
        };
        let mut events = Events {
            tracker: self.clone(),
            options: options.clone(),
            cancelled,
            place,
            page: Vec::new().into_iter(),
            poller: FilePoller::new([self.ledger_path()], POLL),
            moves_due_at: Instant::now(),
            has_ended: false,
        };
        match events.open() {
            // A follower outlasts a locked ledger, unless that would move its `now`.
            Err(error) if error.may_pass() && options.follow && !matches!(place, Place::Now) => Ok(events),
            opened => opened.map(|_| events),
        }
    }
}

impl Iterator for Events<'_> {
    type Item = Result<StreamEvent>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.page.len() == 0 && !self.has_ended {
            let page = self.next_page();
            self.has_ended = !page.as_ref().is_ok_and(|page| !page.is_empty());
            match page {
                Ok(page) => self.page = page.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
        self.page.next().map(Ok)
    }
}

impl fmt::Debug for Events<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").field("place", &self.place).finish_non_exhaustive()
    }
}

impl Events<'_> {
    /// The cursor after all that has been read from the ledger, wanted or not. There is none without a ledger.
    #[doc(hidden)]
    pub fn read_up_to(&self) -> Option<String> {
        if let Place::After(cursor) = self.place { Some(cursor.to_string()) } else { None }
    }

    /// The next changes, which are none only at the end. Do not mix it with `next`.
    #[doc(hidden)]
    pub fn next_page(&mut self) -> Result<Vec<StreamEvent>> {
        if !self.options.follow {
            return self.read(true);
        }
        let tracker = self.tracker.clone();
        while let Some(poll) = self.poller.next(|| tracker.now(), self.cancelled) {
            if !poll.has_changed && !poll.is_due {
                continue;
            }
            let (now, rest) = (poll.now, self.moves_due_at.saturating_duration_since(Instant::now()));
            match self.read(rest.is_zero()) {
                Ok(page) if page.is_empty() => {
                    self.poller.handled(poll, now + if rest.is_zero() { QUIET_LOOK } else { rest });
                }
                Ok(page) => {
                    // A new poller's first poll neither sleeps nor waits for a change.
                    self.poller = FilePoller::new([tracker.ledger_path()], POLL);
                    return Ok(page);
                }
                Err(error) if error.may_pass() => self.poller.handled(poll, now + Duration::from_secs(1)),
                Err(error) => return Err(error),
            }
        }
        Ok(Vec::new())
    }

    /// Opens the ledger if there is one, and turns the place into a cursor that it can serve.
    fn open(&mut self) -> Result<Option<Ledger>> {
        let Some(ledger) = open_ledger(&self.tracker)? else {
            if let Place::After(_) = self.place {
                return Err(unservable(Unservable::OtherLedger));
            }
            // Whatever a later ledger holds is still to come.
            self.place = Place::Oldest;
            return Ok(None);
        };
        let extent = ledger.read(|| ledger.extent())?;
        self.place = Place::After(match self.place {
            Place::Oldest => extent.start,
            Place::Now => extent.end,
            Place::After(cursor) => extent.check(cursor).map(|()| cursor).map_err(unservable)?,
        });
        Ok(Some(ledger))
    }

    /// The next changes that are wanted. If the ledger has none, and `with_moves`, it is first given the new moves.
    fn read(&mut self, with_moves: bool) -> Result<Vec<StreamEvent>> {
        let Some(ledger) = self.open()? else { return Ok(Vec::new()) };
        let page = self.read_wanted(&ledger)?;
        if !page.is_empty() || !with_moves || self.options.session.is_some() || !self.wants(NEXT_MOVE) {
            return Ok(page);
        }
        let began_at = Instant::now();
        let streamed = stream_all_moves(&self.tracker, &ledger);
        self.moves_due_at = Instant::now() + (began_at.elapsed() * REST).min(QUIET_LOOK);
        match streamed {
            // A reader that cannot write gets the moves once a refresh has written them.
            Err(error) if error.kind() == ErrorKind::ReadOnly || error.may_pass() => Ok(page),
            streamed => streamed.and_then(|()| self.read_wanted(&ledger)),
        }
    }

    fn read_wanted(&mut self, ledger: &Ledger) -> Result<Vec<StreamEvent>> {
        while let Place::After(cursor) = self.place {
            let (rows, reached) = ledger.read(|| {
                let extent = ledger.extent()?;
                extent.check(cursor).map_err(unservable)?;
                ledger.changes_after(cursor, extent.end, self.options.session.as_deref())
            })?;
            self.place = Place::After(reached);
            let wanted = rows.into_iter().map(|row| row.decode()).filter(|event| self.wants(event.data.kind()));
            let page: Vec<StreamEvent> = wanted.collect();
            if !page.is_empty() || reached == cursor {
                return Ok(page);
            }
        }
        Ok(Vec::new())
    }

    fn wants(&self, kind: &str) -> bool {
        self.options.kinds.is_empty() || self.options.kinds.iter().any(|wanted| wanted == kind)
    }
}

fn unservable(why: Unservable) -> Error {
    let why = match why {
        Unservable::TooOld => "is too old: changes after it have been deleted (retention.terminal_ttl_days)",
        Unservable::OtherLedger => "is not from this ledger, which may have been replaced",
    };
    Error::new(ErrorKind::NotFound, format!("the cursor {why}; read the stream again without one"))
}
