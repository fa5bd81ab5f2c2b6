//! The kinds of value that keys have.

use serde_json::{Map, Value, json};

use super::Described;
use crate::Named;

/// A map with no keys but these.
pub(super) fn object(
    keys: &[&[&str]],
    required: &[&str],
    describe: impl Fn(&str) -> Option<Described>,
) -> Value {
    let property = |key: &&str| {
        let (mut schema, meaning) =
            describe(key).unwrap_or_else(|| panic!("the schema does not describe `{key}`"));
        schema["description"] = meaning.into();
        ((*key).to_owned(), schema)
    };
    let properties: Map<String, Value> = keys.iter().copied().flatten().map(property).collect();
    let mut object = json!({
        "type": "object",
        "properties": properties,
        "patternProperties": {"^(x[-_]|<<$)": {}},
        "additionalProperties": false,
    });
    if !required.is_empty() {
        object["required"] = required.into();
    }
    object
}

/// Draft 7 ignores a description beside a bare `$ref`.
pub(super) fn reference(definition: &str) -> Value {
    json!({"allOf": [{"$ref": format!("#/definitions/{definition}")}]})
}

pub(super) fn any_of<const N: usize>(forms: [Value; N]) -> Value {
    json!({"anyOf": forms[..]})
}

pub(super) fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

pub(super) fn text() -> Value {
    json!({"type": ["string", "number"]})
}

pub(super) fn flag() -> Value {
    json!({"type": "boolean"})
}

pub(super) fn whole(least: u64, most: u64) -> Value {
    json!({"type": "integer", "minimum": least, "maximum": most})
}

pub(super) fn frames(most: u64) -> Value {
    any_of([whole(0, most), json!({"type": "string", "pattern": "^[0-9]"})])
}

pub(super) fn named<T: Named>() -> Value {
    json!({"enum": T::ALL.iter().map(|(name, _)| *name).collect::<Vec<_>>()})
}

pub(super) fn time() -> Value {
    reference("time")
}

pub(super) fn share() -> Value {
    reference("share")
}

fn with_unit(pattern: &str, examples: [&str; 2]) -> Value {
    any_of([
        json!({"type": "string", "pattern": pattern, "examples": examples}),
        json!({"const": 0}),
    ])
}

pub(super) fn time_definition() -> Value {
    with_unit(r"^(\+/?-|±)? *([0-9.,][0-9., ]*[A-Za-zµμ]+ *)+$", ["150ms", "2s"])
}

pub(super) fn share_definition() -> Value {
    with_unit(r"^((0|[0-9.,]+ *%) *\.\. *)?[0-9.,]+ *%$", ["2%", "0.5%"])
}

pub(super) fn rate() -> Value {
    with_unit(r"^((0|[0-9.,]+ *[A-Za-z/]+) *\.\. *)?[0-9.,]+ *[A-Za-z/]+$", ["256kbit", "1Mbit"])
}
