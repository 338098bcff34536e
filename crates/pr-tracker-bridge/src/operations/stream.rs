//! The event stream, and waiting for a PR.

use std::path::PathBuf;

use pr_tracker_sdk::internal::PrWaiting;
use pr_tracker_sdk::{EventsOptions, StreamEvent, Until, WaitUntilOptions};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;

use crate::fault::Fault;
use crate::table::{Call, Method, method, parse, span};

arguments! {
    Events { after: Option<String>, follow: bool, session: Option<String>, kinds: Vec<String> }
    WaitUntil { reference: String, until: Until, timeout: Option<f64>, cwd: Option<PathBuf> }
}

/// The next changes, which are none only at the end. A wrapper makes an iterator of the pages.
#[derive(Serialize, JsonSchema)]
struct Page {
    events: Vec<StreamEvent>,
    /// Where the next page starts.
    after: Option<String>,
    /// The file that changes when there may be more.
    ledger: String,
}

pub(super) fn methods() -> Vec<Method> {
    vec![
        // A caller sees only the events.
        Method { result: SchemaGenerator::subschema_for::<StreamEvent>, ..method("events", page) },
        method("wait_until", |call, given: WaitUntil| {
            call.tracker.wait_until(&given.reference, &given.options()?, call.cancelled).map_err(Fault::from)
        }),
    ]
}

impl WaitUntil {
    fn options(&self) -> Result<WaitUntilOptions, Fault> {
        let mut options = WaitUntilOptions::default();
        (options.until, options.timeout, options.cwd) = (self.until, span("timeout", self.timeout)?, self.cwd.clone());
        Ok(options)
    }
}

pub(crate) fn begin_wait_until(call: &Call<'_>, arguments: &str) -> Result<PrWaiting, Fault> {
    let given: WaitUntil = parse(arguments)?;
    Ok(call.tracker.begin_wait_until(&given.reference, &given.options()?)?)
}

fn page(call: &Call<'_>, given: Events) -> Result<Page, Fault> {
    let mut options = EventsOptions::default();
    (options.after, options.follow) = (given.after, given.follow);
    (options.session, options.kinds) = (given.session, given.kinds);
    let mut stream = call.tracker.events(&options, call.cancelled)?;
    let events = stream.next_page()?;
    Ok(Page { events, after: stream.read_up_to(), ledger: call.tracker.ledger_path().to_string_lossy().into_owned() })
}
