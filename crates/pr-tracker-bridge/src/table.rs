//! What an operation is, and how its arguments are read.

use std::time::Duration;

use pr_tracker_sdk::Tracker;
use pr_tracker_sdk::internal::limits;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::fault::Fault;

/// What a method is called with, besides its arguments.
pub struct Call<'a> {
    /// The tracker.
    pub tracker: &'a Tracker,
    /// A hook's payload. It is kept apart because it can be megabytes, and need not be valid JSON.
    pub payload: &'a str,
    /// Asked several times a second by the methods that wait.
    pub cancelled: &'a dyn Fn() -> bool,
}

/// One row of a table.
pub struct Operation<Run: ?Sized> {
    /// Its name in Python and in the contract cases. Node has it in camel case.
    pub name: &'static str,
    /// Describes its result.
    pub result: fn(&mut SchemaGenerator) -> Schema,
    pub(crate) run: Box<Run>,
}

pub(crate) type Method = Operation<dyn Fn(&Call<'_>, &str) -> Result<String, Fault> + Send + Sync>;
pub(crate) type Function = Operation<dyn Fn(&str) -> Result<String, Fault> + Send + Sync>;

pub(crate) fn method<A, R, E>(name: &'static str, run: fn(&Call<'_>, A) -> Result<R, E>) -> Method
where
    A: DeserializeOwned + 'static,
    R: Serialize + JsonSchema + 'static,
    E: Into<Fault> + 'static,
{
    let run = move |call: &Call<'_>, arguments: &str| to_json(&run(call, parse(arguments)?).map_err(E::into)?);
    Operation { name, result: SchemaGenerator::subschema_for::<R>, run: Box::new(run) }
}

pub(crate) fn function<A, R>(name: &'static str, run: fn(A) -> Result<R, Fault>) -> Function
where
    A: DeserializeOwned + 'static,
    R: Serialize + JsonSchema + 'static,
{
    let run = move |arguments: &str| to_json(&run(parse(arguments)?)?);
    Operation { name, result: SchemaGenerator::subschema_for::<R>, run: Box::new(run) }
}

pub(crate) fn find<'a, Run: ?Sized>(table: &'a [Operation<Run>], name: &str) -> Result<&'a Operation<Run>, Fault> {
    table.iter().find(|row| row.name == name).ok_or_else(|| Fault::internal(format!("no operation is called {name}")))
}

/// Reads arguments. An error names the one at fault.
pub(crate) fn parse<A: DeserializeOwned>(arguments: &str) -> Result<A, Fault> {
    limits::TEXT.check(arguments.len()).map_err(|too_large| Fault::invalid_input(too_large.to_string()))?;
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(arguments)).map_err(|error| {
        // The position is in JSON that the caller never saw.
        let full = error.inner().to_string();
        let cause = full.rsplit_once(" at line ").map_or(full.as_str(), |(cause, _)| cause);
        let message = match error.path().iter().next() {
            Some(_) => format!("{}: {cause}", error.path()),
            None => cause.to_owned(),
        };
        let is_about_type = ["invalid type", "unknown field", "missing field"];
        match is_about_type.iter().any(|start| cause.starts_with(start)) {
            true => Fault::invalid_type(message),
            false => Fault::invalid_input(message),
        }
    })
}

/// A length of time from seconds. One too long to hold is for ever.
pub(crate) fn span(name: &str, seconds: Option<f64>) -> Result<Option<Duration>, Fault> {
    match seconds {
        Some(seconds) if seconds < 0.0 => Err(Fault::invalid_input(format!("{name}: it cannot be negative"))),
        _ => Ok(seconds.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))),
    }
}

pub(crate) fn to_json(result: &impl Serialize) -> Result<String, Fault> {
    serde_json::to_string(result).map_err(Fault::internal)
}
