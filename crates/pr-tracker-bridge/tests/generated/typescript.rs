//! The results as TypeScript declarations.

use crate::shape::{Body, Definition, Field, Shape};

pub(crate) fn module(notice: &str, definitions: &[Definition]) -> String {
    let body: String = definitions.iter().map(|definition| format!("\n{}", declare(definition))).collect();
    format!("// {notice}\n// The results, with the keys that the command prints. Times are Unix seconds.\n{body}")
}

fn declare(Definition { name, doc, body }: &Definition) -> String {
    let doc = comment("", doc);
    match body {
        Body::Alias(shape) => format!("{doc}export type {name} = {};\n", annotation(shape)),
        Body::Record(fields) => {
            format!("{doc}export interface {name} {{\n{}}}\n", fields.iter().map(field).collect::<String>())
        }
    }
}

fn field(Field { name, doc, shape, is_required }: &Field) -> String {
    format!("{}  {name}{}: {};\n", comment("  ", doc), if *is_required { "" } else { "?" }, annotation(shape))
}

fn comment(indent: &str, doc: &str) -> String {
    if doc.is_empty() { String::new() } else { format!("{indent}/** {} */\n", doc.replace("*/", "* /")) }
}

fn annotation(shape: &Shape) -> String {
    match shape {
        Shape::Scalar(name) => name.replace("integer", "number").replace("any", "unknown"),
        Shape::Literal(value) => value.to_string(),
        Shape::Named(name) => name.clone(),
        Shape::List(item) if matches!(**item, Shape::Union(_)) => format!("({})[]", annotation(item)),
        Shape::List(item) => format!("{}[]", annotation(item)),
        Shape::Map(value) => format!("Record<string, {}>", annotation(value)),
        // A bare `string` would swallow the literals, and an editor could not offer them.
        Shape::Union(choices) if matches!(choices[0], Shape::Literal(_)) => {
            choices.iter().map(annotation).collect::<Vec<_>>().join(" | ").replace("| string", "| (string & {})")
        }
        Shape::Union(choices) => choices.iter().map(annotation).collect::<Vec<_>>().join(" | "),
    }
}
