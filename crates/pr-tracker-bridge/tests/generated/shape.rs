//! The part of JSON Schema that the results use, reduced to what a type declaration needs.

use serde_json::{Map, Value};

pub(crate) enum Shape {
    /// A JSON Schema type name, such as `string`; or `any`.
    Scalar(String),
    Literal(Value),
    Named(String),
    List(Box<Shape>),
    Map(Box<Shape>),
    Union(Vec<Shape>),
}

pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) shape: Shape,
    pub(crate) is_required: bool,
}

pub(crate) enum Body {
    Record(Vec<Field>),
    Alias(Shape),
}

pub(crate) struct Definition {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) body: Body,
}

pub(crate) fn definitions(schemas: &Map<String, Value>) -> Vec<Definition> {
    let define = |(name, schema): (&String, &Value)| {
        let body = match schema["properties"].as_object() {
            Some(properties) => Body::Record(fields(properties, &schema["required"])),
            None => Body::Alias(shape(schema)),
        };
        Definition { name: name.clone(), doc: doc(schema), body }
    };
    let mut definitions: Vec<Definition> = schemas.iter().map(define).collect();
    definitions.sort_by(|a, b| a.name.cmp(&b.name));
    definitions
}

fn fields(properties: &Map<String, Value>, required: &Value) -> Vec<Field> {
    let field = |(name, schema): (&String, &Value)| Field {
        name: name.clone(),
        doc: doc(schema),
        shape: shape(schema),
        is_required: required.as_array().is_some_and(|names| names.iter().any(|required| required == name)),
    };
    let mut fields: Vec<Field> = properties.iter().map(field).collect();
    fields.sort_by(|a, b| a.name.cmp(&b.name));
    fields
}

/// The first paragraph, on one line.
fn doc(schema: &Value) -> String {
    let text = schema["description"].as_str().unwrap_or_default();
    text.split("\n\n").next().unwrap_or_default().replace('\n', " ")
}

fn shape(schema: &Value) -> Shape {
    if let Some(name) = schema["$ref"].as_str().and_then(|target| target.strip_prefix("#/$defs/")) {
        Shape::Named(name.to_owned())
    } else if let Some(value) = schema.get("const") {
        Shape::Literal(value.clone())
    } else if let Some(values) = schema["enum"].as_array() {
        union(values.iter().cloned().map(Shape::Literal))
    } else if let Some(choices) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        union(choices.iter().map(shape))
    } else if let Some(types) = schema["type"].as_array() {
        union(types.iter().map(|name| of_type(name, schema)))
    } else {
        of_type(&schema["type"], schema)
    }
}

fn of_type(name: &Value, schema: &Value) -> Shape {
    match name.as_str().unwrap_or("any") {
        "array" => Shape::List(Box::new(shape(&schema["items"]))),
        "object" => {
            assert!(schema.get("properties").is_none(), "give this object a struct of its own: {schema}");
            Shape::Map(Box::new(shape(&schema["additionalProperties"])))
        }
        scalar => Shape::Scalar(scalar.to_owned()),
    }
}

fn union(choices: impl Iterator<Item = Shape>) -> Shape {
    let flat = choices.flat_map(|choice| match choice {
        Shape::Union(inner) => inner,
        single => vec![single],
    });
    Shape::Union(flat.collect())
}
