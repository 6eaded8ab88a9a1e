//! Reading the JSON Schemas that `schemars` writes.

use serde_json::Value;

/// The alternatives of an `anyOf` or a `oneOf`.
pub(crate) fn alternatives(schema: &Value) -> Option<&Vec<Value>> {
    schema.get("anyOf").or_else(|| schema.get("oneOf"))?.as_array()
}

/// Every value that the schema allows, if it spells them out.
pub(crate) fn choices(schema: &Value) -> Option<Vec<&Value>> {
    if let Some(values) = schema.get("enum") {
        return Some(values.as_array()?.iter().collect());
    }
    if let Some(value) = schema.get("const") {
        return Some(vec![value]);
    }
    if schema["type"] == "boolean" {
        return Some(vec![&Value::Bool(true), &Value::Bool(false)]);
    }
    // An enum whose variants have doc comments is written as one alternative for each.
    let nested: Option<Vec<_>> = alternatives(schema)?.iter().map(choices).collect();
    Some(nested?.concat())
}
