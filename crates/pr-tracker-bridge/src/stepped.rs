//! The method `wait` in steps, for an event loop that cannot spare a thread for each session.

use std::ops::ControlFlow;
use std::time::Duration;

use pr_tracker_sdk::internal::Waiting;

use crate::fault::{Fault, contain};
use crate::operations::wait_options;
use crate::table::{Call, to_json};

/// One wait. `begin` and `step` may block, and give the result of `wait` as JSON once there is one.
#[derive(Default)]
pub struct SteppedWait(Option<Waiting>);

impl SteppedWait {
    /// How often to call `is_due`.
    pub const PERIOD: Duration = Waiting::PERIOD;

    /// Registers the waiter, and takes the first step.
    pub fn begin(&mut self, call: &Call<'_>, arguments: &str) -> Option<Result<String, Fault>> {
        match contain(|| Ok(call.tracker.begin_wait(call.payload, &wait_options(arguments)?, call.cancelled)?)) {
            Ok(waiting) => self.0 = waiting,
            Err(fault) => return Some(Err(fault)),
        }
        self.step()
    }

    /// Whether `step` has anything to do. It never blocks.
    pub fn is_due(&mut self) -> bool {
        self.0.as_mut().is_none_or(Waiting::is_due)
    }

    /// Looks for news.
    pub fn step(&mut self) -> Option<Result<String, Fault>> {
        match contain(|| Ok(self.0.as_mut().map_or(ControlFlow::Break(None), Waiting::step))) {
            Ok(ControlFlow::Continue(())) => None,
            Ok(ControlFlow::Break(claim)) => {
                self.0 = None;
                Some(to_json(&claim))
            }
            Err(fault) => Some(Err(fault)),
        }
    }

    /// Unregisters the waiter, unless the wait has ended.
    pub fn cancel(&mut self) {
        self.0.take().into_iter().for_each(Waiting::cancel);
    }
}
