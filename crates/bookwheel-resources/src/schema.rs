//! Reading and tidying the JSON Schemas that `schemars` writes.

use rmcp::model::JsonObject;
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

/// Shows an optional argument as `"type": "string"`, not `["string", "null"]`, which some model
/// providers refuse. Leaving the argument out says the same.
pub(crate) fn hide_null_in_optional_arguments(schema: &mut JsonObject) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for (name, property) in properties.into_iter().flatten() {
        if let Some(property) = property.as_object_mut()
            && let Some(Value::Array(types)) = property.get("type")
            && let [single, null] = types.as_slice()
            && null == "null"
            && required.iter().all(|required| required != name)
        {
            property.insert("type".to_owned(), single.clone());
            property.retain(|keyword, value| keyword != "default" || !value.is_null());
            if let Some(Value::Array(values)) = property.get_mut("enum") {
                values.retain(|value| !value.is_null());
            }
        }
    }
}

/// Drops the formats that `schemars` makes up for Rust's integer types, such as `uint`, at which
/// clients' validators warn. The bounds stay.
pub(crate) fn drop_integer_formats(schema: &mut JsonObject) {
    let is_made_up = |format: &str| format.starts_with("uint") || format.starts_with("int");
    if schema.get("format").and_then(Value::as_str).is_some_and(is_made_up) {
        schema.remove("format");
    }
    for value in schema.values_mut() {
        let nested = match value {
            Value::Array(items) => items.as_mut_slice(),
            other => std::slice::from_mut(other),
        };
        nested.iter_mut().filter_map(Value::as_object_mut).for_each(drop_integer_formats);
    }
}
