//! The results as `TypedDict`s.

use crate::shape::{Body, Definition, Field, Shape};

pub(crate) fn module(notice: &str, definitions: &[Definition]) -> String {
    let body: String = definitions.iter().map(|definition| format!("\n\n{}", declare(definition))).collect();
    let imports = "Literal, NotRequired, TypedDict";
    format!("# {notice}\n\"\"\"The results. Times are Unix seconds.\"\"\"\n\nfrom typing import {imports}\n{body}")
}

fn declare(Definition { name, doc, body }: &Definition) -> String {
    match body {
        Body::Alias(shape) => format!("{name} = {}\n{}", annotation(shape), docstring("", doc)),
        Body::Record(fields) => {
            let fields: String = fields.iter().map(field).collect();
            format!("class {name}(TypedDict):\n{}\n{fields}", docstring("    ", doc))
        }
    }
}

fn field(Field { name, doc, shape, is_required }: &Field) -> String {
    // Quoted, since it may name a class further down. `NotRequired` only counts at run time outside the quotes.
    let quoted = format!("\"{}\"", annotation(shape).replace('"', "'"));
    let annotation = if *is_required { quoted } else { format!("NotRequired[{quoted}]") };
    format!("    {name}: {annotation}\n{}", docstring("    ", doc))
}

fn docstring(indent: &str, doc: &str) -> String {
    let text = doc.replace('\\', r"\\").replace('"', "\\\"");
    if text.is_empty() { text } else { format!("{indent}\"\"\"{text}\"\"\"\n") }
}

fn annotation(shape: &Shape) -> String {
    match shape {
        Shape::Scalar(name) => match name.as_str() {
            "string" => "str",
            "integer" => "int",
            "number" => "float",
            "boolean" => "bool",
            "null" => "None",
            _ => "object",
        }
        .to_owned(),
        Shape::Literal(value) => format!("Literal[{value}]"),
        Shape::Named(name) => name.clone(),
        Shape::List(item) => format!("list[{}]", annotation(item)),
        Shape::Map(value) => format!("dict[str, {}]", annotation(value)),
        Shape::Union(choices) => {
            choices.iter().map(annotation).collect::<Vec<_>>().join(" | ").replace("\"] | Literal[", "\", ")
        }
    }
}
