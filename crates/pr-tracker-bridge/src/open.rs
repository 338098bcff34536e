//! Making a tracker from a wrapper's options.

use std::path::PathBuf;

use pr_tracker_sdk::{Settings, Tracker, TrackerBuilder};
use serde::Deserialize;
use serde_json::Value;

use crate::fault::{Fault, contain};
use crate::table::parse;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    environment: Option<bool>,
    state_dir: Option<PathBuf>,
    settings_path: Option<PathBuf>,
    settings: Option<Value>,
    token: Option<String>,
    api_url: Option<String>,
    executable: Option<PathBuf>,
}

/// A wrapper's function from a host to its token, or to why there is none.
pub type TokenProvider = Box<dyn Fn(&str) -> Result<String, String> + Send + Sync>;

/// Makes a tracker from a JSON object of options. It touches no file.
pub fn open(options: &str, token_provider: Option<TokenProvider>) -> Result<Tracker, Fault> {
    contain(|| {
        let options: Options = parse(options)?;
        let mut builder = match (options.environment, &options.state_dir) {
            (None | Some(true), _) => TrackerBuilder::from_env(),
            (Some(false), Some(_)) => Tracker::builder(),
            (Some(false), None) => return Err(Fault::invalid_input("without the environment, give a state folder")),
        };
        builder = set(builder, options.state_dir, TrackerBuilder::state_dir);
        builder = set(builder, options.settings_path, TrackerBuilder::settings_path);
        builder = set(builder, options.settings.as_ref().map(settings).transpose()?, TrackerBuilder::settings);
        builder = set(builder, options.token, TrackerBuilder::token);
        builder = set(builder, token_provider, TrackerBuilder::token_provider);
        builder = set(builder, options.api_url, TrackerBuilder::api_url);
        builder = set(builder, options.executable, TrackerBuilder::executable);
        Ok(builder.build()?)
    })
}

fn set<T>(
    builder: TrackerBuilder,
    value: Option<T>,
    setter: fn(TrackerBuilder, T) -> TrackerBuilder,
) -> TrackerBuilder {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}

/// A mistake in a file is forgiven, so that the hook goes on working. One in a program is reported.
fn settings(json: &Value) -> Result<Settings, Fault> {
    match Settings::from_json(json) {
        (settings, problems) if problems.is_empty() => Ok(settings),
        (_, problems) => Err(Fault::invalid_input(format!("bad settings: {}", problems.join("; ")))),
    }
}
