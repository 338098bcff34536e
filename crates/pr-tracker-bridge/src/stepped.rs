//! `wait`, `wait_session` and `wait_until` in steps, for an event loop that cannot spare a thread for each.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;
use std::{process, thread};

use pr_tracker_sdk::Tracker;
use pr_tracker_sdk::internal::{PrWaiting, SessionWaiting, Waiting};

use crate::fault::{Fault, contain};
use crate::operations::{begin_wait, begin_wait_session, begin_wait_until};
use crate::table::{Call, to_json};

enum Begun {
    Payload(Waiting),
    Session(SessionWaiting),
    Pr(Box<PrWaiting>),
}

/// One wait. `begin`, `step` and `cancel` may block. The first two give the method's result as JSON once there is one.
#[derive(Default)]
pub struct SteppedWait {
    begun: Option<Begun>,
    refreshing: Option<Arc<RefreshThread>>,
}

impl SteppedWait {
    /// How often to call `is_due`.
    pub const PERIOD: Duration = Waiting::PERIOD;

    /// Begins the method with that name, and takes the first step.
    pub fn begin(
        &mut self,
        call: &Call<'_>,
        refresher: &Refresher,
        name: &str,
        arguments: &str,
    ) -> Option<Result<String, Fault>> {
        let begun = contain(|| match name {
            "wait" => Ok(begin_wait(call, arguments)?.map(Begun::Payload)),
            "wait_session" => Ok(Some(Begun::Session(begin_wait_session(call, arguments)?))),
            "wait_until" => Ok(Some(Begun::Pr(Box::new(begin_wait_until(call, arguments)?)))),
            _ => Err(Fault::internal(format!("{name} is not a wait"))),
        });
        match begun {
            Ok(begun) => self.begun = begun,
            Err(fault) => return Some(Err(fault)),
        }
        let result = self.step();
        if matches!(self.begun, Some(Begun::Session(_) | Begun::Pr(_))) {
            self.refreshing = Some(refresher.share(call.tracker));
        }
        result
    }

    /// Whether `step` has anything to do. It never blocks.
    pub fn is_due(&mut self) -> bool {
        match &mut self.begun {
            Some(Begun::Payload(wait)) => wait.is_due(),
            Some(Begun::Session(wait)) => wait.is_due(),
            Some(Begun::Pr(wait)) => wait.is_due(),
            None => true,
        }
    }

    /// Looks whether the wait has ended.
    pub fn step(&mut self) -> Option<Result<String, Fault>> {
        let result = contain(|| {
            match &mut self.begun {
                Some(Begun::Payload(wait)) => match wait.step() {
                    ControlFlow::Break(claim) => Some(to_json(&claim)),
                    ControlFlow::Continue(()) => None,
                },
                Some(Begun::Session(wait)) => wait.step()?.map(|waited| to_json(&waited)),
                Some(Begun::Pr(wait)) => wait.step()?.map(|waited| to_json(&waited)),
                None => Some(to_json(&())),
            }
            .transpose()
        });
        let result = result.transpose()?;
        match result {
            Ok(_) => *self = Self::default(),
            Err(_) => self.cancel(),
        }
        Some(result)
    }

    /// Takes the wait out of the ledger, unless it has ended.
    pub fn cancel(&mut self) {
        match std::mem::take(self).begun {
            Some(Begun::Payload(wait)) => wait.cancel(),
            Some(Begun::Session(wait)) => wait.cancel(),
            Some(Begun::Pr(_)) | None => {}
        }
    }
}

/// Lets all of one tracker's stepped waits share a thread that refreshes while no watcher runs.
#[derive(Default)]
pub struct Refresher(Mutex<Weak<RefreshThread>>);

impl Refresher {
    fn share(&self, tracker: &Tracker) -> Arc<RefreshThread> {
        let mut shared = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A thread does not survive a fork of the process.
        let running = shared.upgrade().filter(|thread| thread.pid == process::id());
        let thread = running.unwrap_or_else(|| Arc::new(RefreshThread::start(tracker.clone())));
        *shared = Arc::downgrade(&thread);
        thread
    }
}

/// Dropping it tells the thread to end.
struct RefreshThread {
    should_stop: Arc<AtomicBool>,
    pid: u32,
}

impl RefreshThread {
    fn start(tracker: Tracker) -> Self {
        let should_stop = Arc::<AtomicBool>::default();
        let flag = Arc::clone(&should_stop);
        thread::spawn(move || tracker.refresh_for_waits(&|| flag.load(Ordering::Relaxed)));
        Self { should_stop, pid: process::id() }
    }
}

impl Drop for RefreshThread {
    fn drop(&mut self) {
        self.should_stop.store(true, Ordering::Relaxed);
    }
}
