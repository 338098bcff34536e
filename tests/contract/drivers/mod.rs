//! Each frontend, as a function from a request to `{"ok": ...}` or `{"error": {"code", "message"}}`.

mod cli;

use std::path::{Path, PathBuf};

use pr_tracker_bridge::{FUNCTIONS, Fault, envelope};
use pr_tracker_rig::{Call, Rig, TOKEN, eventually};
use pr_tracker_sdk::{EventsOptions, Tracker};
use serde::Serialize;
use serde_json::{Map, Value, json};

#[derive(Serialize)]
pub(crate) struct Request<'a> {
    pub(crate) name: &'a str,
    pub(crate) arguments: Map<String, Value>,
    pub(crate) payload: Option<&'a Value>,
}

type Driver<'a> = Box<dyn FnMut(&Request<'_>) -> Value + 'a>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Frontend {
    Rust,
    Cli,
    Python,
    Node,
}

impl Frontend {
    /// The command has no pure functions. It releases a claim by failing to print it, and does the rest for its screens.
    pub(crate) fn offers(self, operation: &str) -> bool {
        self != Self::Cli
            || !(["extend", "release", "wait_session", "preview", "start_watcher"].contains(&operation)
                || is_function(operation))
    }

    pub(crate) fn start(self, rig: &Rig) -> Driver<'_> {
        let script = |name| folder().join("drivers").join(name).display().to_string();
        match self {
            Self::Rust => rust(rig),
            Self::Cli => Box::new(|request| cli::run(rig, request)),
            Self::Python => line_by_line(rig.python(&[&script("driver.py")])),
            Self::Node => line_by_line(rig.node(&[&script("driver.cjs")])),
        }
    }
}

pub(crate) fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/contract")
}

fn is_function(operation: &str) -> bool {
    FUNCTIONS.iter().any(|function| function.name == operation)
}

/// The bridge's table is itself a thin driver of the crates' public API. This tracker has nothing from the environment.
fn rust(rig: &Rig) -> Driver<'_> {
    let settings = rig.home().join(".config/pr-tracker/settings.toml");
    let builder = Tracker::builder().state_dir(rig.state()).settings_path(settings).token(TOKEN).api_url(rig.sim.url());
    let tracker = builder.build().unwrap();
    Box::new(move |request| {
        let (arguments, payload) = (json!(request.arguments).to_string(), json!(request.payload).to_string());
        let call = pr_tracker_bridge::Call { tracker: &tracker, payload: &payload, cancelled: &|| false };
        let result = match is_function(request.name) {
            true => pr_tracker_bridge::call_function(request.name, &arguments),
            false if request.name == "events" => all_events(&tracker, &request.arguments),
            false => pr_tracker_bridge::call(&call, request.name, &arguments),
        };
        serde_json::from_str(&envelope(result)).unwrap()
    })
}

/// The bridge gives the stream in pages, so this goes through Rust's own iterator.
fn all_events(tracker: &Tracker, arguments: &Map<String, Value>) -> Result<String, Fault> {
    let mut options = EventsOptions::default();
    let text = |name: &str| arguments.get(name).and_then(Value::as_str).map(str::to_owned);
    (options.after, options.session) = (text("after"), text("session"));
    options.kinds = arguments.get("kinds").map_or(Vec::new(), |kinds| serde_json::from_value(kinds.clone()).unwrap());
    Ok(json!(tracker.events(&options, &|| false)?.collect::<Result<Vec<_>, _>>()?).to_string())
}

/// A program that answers each line of JSON with one.
fn line_by_line<'a>(program: Call) -> Driver<'a> {
    let mut process = program.interactive().spawn();
    Box::new(move |request| {
        let answered = process.stdout().len();
        process.send_line(&json!(request).to_string());
        eventually("the driver answers", || {
            assert!(process.is_running(), "the driver failed on {}:\n{}", request.name, process.stderr());
            process.stdout()[answered..].ends_with('\n')
        });
        serde_json::from_str(&process.stdout()[answered..]).unwrap()
    })
}
