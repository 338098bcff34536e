//! What a tool is. Its schemas and the checks on its arguments come from one description, so they cannot disagree.

use std::sync::Arc;

use pr_tracker_sdk::internal::{McpCall, McpClient, printable};
use pr_tracker_sdk::{Claim, FeedbackTick, Tracker};
use rmcp::model::{self, JsonObject, ToolAnnotations};
use serde::Serialize;
use serde_json::{Value, json};

/// An error can quote an argument of any length.
const ERROR_BYTES: usize = 4000;

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    pub(super) title: &'static str,
    pub(super) description: &'static str,
    pub(super) parameters: &'static [Parameter],
    /// Keys that every result has, each with its JSON types.
    pub(super) result: &'static [(&'static str, &'static str)],
    pub(super) effect: ToolAccess,
    pub(super) asks_github: bool,
    pub(super) run: fn(&McpClient, &McpCall, &Arguments) -> pr_tracker_sdk::Result<Answer>,
}

/// What a call does to the user's state. None writes to GitHub.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ToolAccess {
    Reads,
    /// Adds something, and a second call adds no more.
    Adds,
    /// Hands something over, so a second call gives another result.
    Advances,
    /// Throws something away.
    Removes,
}

pub(super) struct Parameter {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    pub(super) required: bool,
    pub(super) description: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// A string. A model may send a PR's number bare, so that is taken too.
    Text,
    /// A string from this list. The tracker checks it, not the argument parser.
    OneOf(&'static [&'static str]),
    Texts,
    Flag,
    /// A whole number from zero. A model may quote it, so that is taken too.
    Count,
}

/// Arguments that fit their tool's parameters.
pub(super) struct Arguments(JsonObject);

pub(super) struct Answer {
    pub(super) value: Value,
    /// The text for a client that shows no structured result; by default the value as JSON.
    pub(super) text: Option<String>,
    pub(super) claim: Option<Carried>,
}

/// What a reply carries that must come again if the reply is never written.
pub(super) enum Carried {
    Events(Claim),
    /// A tick, and the tracker for its session.
    Feedback(Tracker, FeedbackTick),
}

impl Answer {
    pub(super) fn new(value: impl Serialize) -> Self {
        Self { value: json!(value), text: None, claim: None }
    }
}

impl Tool {
    pub(super) fn describe(&self) -> model::Tool {
        let properties = self.parameters.iter().map(|parameter| {
            let mut schema = match parameter.shape {
                Shape::Text => json!({"type": "string"}),
                Shape::OneOf(choices) => json!({"type": "string", "enum": choices}),
                Shape::Texts => json!({"type": "array", "items": {"type": "string"}}),
                Shape::Flag => json!({"type": "boolean"}),
                Shape::Count => json!({"type": "integer"}),
            };
            schema["description"] = parameter.description.into();
            (parameter.name, schema)
        });
        let required = self.parameters.iter().filter(|parameter| parameter.required).map(|parameter| parameter.name);
        let mut input = object_schema(properties, required);
        input.insert("additionalProperties".into(), false.into());

        let keys = self.result.iter().map(|(key, types)| match types.split_once(" or ") {
            Some((one, other)) => (*key, json!({"anyOf": [{"type": one}, {"type": other}]})),
            None => (*key, json!({"type": types})),
        });
        let output = object_schema(keys, self.result.iter().map(|(key, _)| *key));
        let annotations = ToolAnnotations::with_title(self.title)
            .read_only(self.effect == ToolAccess::Reads)
            .destructive(self.effect == ToolAccess::Removes)
            .idempotent(self.effect != ToolAccess::Advances)
            .open_world(self.asks_github);
        model::Tool::new(self.name, self.description, input)
            .with_title(self.title)
            .with_raw_output_schema(Arc::new(output))
            .with_annotations(annotations)
    }

    /// Runs the tool. Its error is written for the model to read and act on.
    pub(super) fn call(&self, client: &McpClient, call: &McpCall, arguments: JsonObject) -> Result<Answer, String> {
        let bounded = |message: String| message[..message.floor_char_boundary(ERROR_BYTES)].to_owned();
        (self.run)(client, call, &self.check(arguments)?).map_err(|error| bounded(error.to_string()))
    }

    fn check(&self, mut arguments: JsonObject) -> Result<Arguments, String> {
        arguments.retain(|_, value| !value.is_null());
        if let Some(unknown) = arguments.keys().find(|key| self.parameters.iter().all(|known| known.name != *key)) {
            let known: Vec<_> = self.parameters.iter().map(|parameter| parameter.name).collect();
            let takes = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            let unknown = printable(&unknown[..unknown.floor_char_boundary(80)]);
            return Err(format!("{} has no argument `{unknown}`; it takes {takes}", self.name));
        }
        for Parameter { name, shape, required, description } in self.parameters {
            let fault = match (arguments.get(*name), shape) {
                (None, _) => required.then_some("is missing"),
                (Some(value), Shape::Text | Shape::OneOf(_)) => text(value).is_none().then_some("must be a string"),
                (Some(value), Shape::Texts) => texts(value).is_none().then_some("must be a list of strings"),
                (Some(value), Shape::Flag) => (!value.is_boolean()).then_some("must be true or false"),
                (Some(value), Shape::Count) => count(value).is_none().then_some("must be a whole number from 0"),
            };
            if let Some(fault) = fault {
                return Err(format!("the argument `{name}` {fault}: {description}"));
            }
        }
        Ok(Arguments(arguments))
    }
}

impl Arguments {
    pub(super) fn text(&self, name: &str) -> Option<String> {
        self.0.get(name).and_then(text)
    }

    pub(super) fn texts(&self, name: &str) -> Vec<String> {
        self.0.get(name).and_then(texts).unwrap_or_default()
    }

    pub(super) fn count(&self, name: &str) -> usize {
        self.0.get(name).and_then(count).unwrap_or_default()
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.0.get(name) == Some(&Value::Bool(true))
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_u64().map(|number| number.to_string()))
}

fn count(value: &Value) -> Option<usize> {
    text(value)?.parse().ok()
}

fn texts(value: &Value) -> Option<Vec<String>> {
    value.as_array()?.iter().map(text).collect()
}

fn object_schema<'a>(
    properties: impl Iterator<Item = (&'a str, Value)>,
    required: impl Iterator<Item = &'a str>,
) -> JsonObject {
    let schema = [("type", "object".into()), ("properties", properties.collect()), ("required", required.collect())];
    schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
