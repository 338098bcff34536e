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
    let (unions, plain): (Vec<_>, Vec<_>) = schemas.iter().partition(|(_, schema)| is_tagged(schema));
    let mut definitions: Vec<Definition> = plain.into_iter().map(define).collect();
    definitions.sort_by(|a, b| a.name.cmp(&b.name));
    // Last, since Python evaluates an alias at once.
    definitions.extend(unions.into_iter().flat_map(|(name, schema)| tagged_union(name, schema)));
    definitions
}

/// Whether it is a struct with a flattened enum.
fn is_tagged(schema: &Value) -> bool {
    schema["properties"].is_object() && schema["oneOf"].is_array()
}

/// A record for each `kind`, the union of those, and the list of the kinds. Both are closed, so that a type checker
/// refuses a misspelt kind; the enum has a member for the kinds that it does not know.
fn tagged_union(name: &str, schema: &Value) -> Vec<Definition> {
    let variants = schema["oneOf"].as_array().unwrap();
    let kind = |variant: &Value| variant["properties"]["kind"]["const"].clone();
    let member = |variant: &Value| {
        let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
        let name = kind(variant).as_str().unwrap().split('_').map(capitalised).collect::<String>() + "Event";
        let own = |part: &Value| fields(part["properties"].as_object().unwrap(), &part["required"]);
        Definition {
            name,
            doc: doc(variant),
            body: Body::Record([variant, schema].into_iter().flat_map(own).collect()),
        }
    };
    let mut definitions: Vec<Definition> = variants.iter().map(member).collect();
    let members = Shape::Union(definitions.iter().map(|member| Shape::Named(member.name.clone())).collect());
    definitions.push(Definition { name: name.to_owned(), doc: doc(schema), body: Body::Alias(members) });
    definitions.push(Definition {
        name: format!("{name}Kind"),
        doc: format!("The `kind` of a `{name}`."),
        body: Body::Alias(Shape::Union(variants.iter().map(kind).map(Shape::Literal).collect())),
    });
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
