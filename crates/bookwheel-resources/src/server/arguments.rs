//! Checking a tool's arguments against its schema, in words that a model can act on.
//!
//! This covers names, types, choices and numeric bounds. Whatever else a schema says is left to
//! the deserialiser, so nothing that the schema allows is refused, except an undeclared name.

use rmcp::model::JsonObject;
use serde_json::Value;

use crate::{
    ResourceError,
    error::{excerpt, quoted_list},
    schema::{alternatives, choices},
};

/// Bounds the walk through a schema that refers to itself.
const MAX_DEPTH: usize = 32;
const MAX_PROBLEMS_SHOWN: usize = 10;

/// Reports all that is wrong at once. A `null` for an optional argument that cannot be null is
/// removed, as models often send one to mean "the default".
pub(super) fn check(schema: &JsonObject, arguments: &mut JsonObject) -> Result<(), ResourceError> {
    let checker = Checker { root: schema, depth: 0 };
    arguments.retain(|name, value| {
        let declared = schema.get("properties").and_then(|properties| properties.get(name));
        !value.is_null() || declared.is_none_or(|own| checker.value(own, value, name).is_empty())
    });
    arguments.values_mut().for_each(make_whole);
    let mut problems = checker.object(schema, arguments, "");
    problems.truncate(MAX_PROBLEMS_SHOWN);
    if problems.is_empty() { Ok(()) } else { Err(ResourceError::Invalid(problems.join("\n"))) }
}

/// To a schema `3.0` is an integer, but not to the deserialiser.
fn make_whole(value: &mut Value) {
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        _ if let Some(number) =
            value.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < EXACT) =>
        {
            *value = (number as i64).into();
        }
        _ => {}
    }
}

#[derive(Clone, Copy)]
struct Checker<'a> {
    root: &'a JsonObject,
    depth: usize,
}

impl<'a> Checker<'a> {
    fn object(self, schema: &JsonObject, object: &JsonObject, prefix: &str) -> Vec<String> {
        let Some(properties) = schema.get("properties").and_then(Value::as_object) else {
            return Vec::new();
        };
        let takes_other_names = ["anyOf", "oneOf", "allOf", "$ref", "patternProperties"]
            .iter()
            .any(|keyword| schema.contains_key(*keyword))
            || schema.get("additionalProperties").is_some_and(|others| others != false);
        let required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
        let mut problems: Vec<_> = required
            .filter_map(Value::as_str)
            .filter(|name| !object.contains_key(*name))
            .map(|name| format!("`{prefix}{name}` is missing. It is required."))
            .collect();
        for (name, value) in object {
            match properties.get(name) {
                Some(own) => problems.extend(self.value(own, value, &format!("{prefix}{name}"))),
                None if takes_other_names => {}
                None => problems.push(format!(
                    "`{prefix}{}` is not a parameter. The parameters: {}.",
                    excerpt(name),
                    quoted_list(properties.keys())
                )),
            }
        }
        problems
    }

    fn value(self, schema: &'a Value, value: &Value, path: &str) -> Vec<String> {
        if self.depth == MAX_DEPTH {
            return Vec::new();
        }
        let deeper = Self { depth: self.depth + 1, ..self };
        if let Some(definition) = self.definition(schema) {
            return deeper.value(definition, value, path);
        }
        if let Some(expected) = expectation_missed(schema, value) {
            return vec![format!(
                "`{path}` must be {expected}, not {}.",
                excerpt(&value.to_string())
            )];
        }
        if let Some(options) = alternatives(schema) {
            let outcomes =
                options.iter().map(|it| (deeper.value(it, value, path), has_tag_of(it, value)));
            let nearest =
                outcomes.min_by_key(|(problems, is_meant)| (!problems.is_empty(), !is_meant));
            return nearest.unwrap_or_default().0;
        }
        match (value, schema) {
            (Value::Object(object), Value::Object(schema)) => {
                deeper.object(schema, object, &format!("{path}."))
            }
            (Value::Array(items), _) if schema.get("prefixItems").is_none() => (0..)
                .zip(items)
                .flat_map(|(at, item)| {
                    deeper.value(&schema["items"], item, &format!("{path}[{at}]"))
                })
                .take(MAX_PROBLEMS_SHOWN)
                .collect(),
            _ => Vec::new(),
        }
    }

    fn definition(self, schema: &Value) -> Option<&'a Value> {
        self.root.get("$defs")?.get(schema.get("$ref")?.as_str()?.strip_prefix("#/$defs/")?)
    }
}

/// Whether the value names this variant of a tagged enum.
fn has_tag_of(variant: &Value, value: &Value) -> bool {
    let mut properties = variant["properties"].as_object().into_iter().flatten();
    properties.any(|(name, own)| own.get("const").is_some_and(|tag| value[name] == *tag))
}

/// What the schema wanted, if the value itself is not that.
fn expectation_missed(schema: &Value, value: &Value) -> Option<String> {
    let types: Vec<_> = match &schema["type"] {
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        name => name.as_str().into_iter().collect(),
    };
    if let Some(allowed) = choices(schema).filter(|allowed| !allowed.contains(&value)) {
        let allowed: Vec<_> = allowed.into_iter().map(Value::to_string).collect();
        return Some(format!("one of {}", allowed.join(", ")));
    }
    if !types.is_empty() && !types.iter().any(|name| has_type(value, name)) {
        let wanted: Vec<_> = types.into_iter().map(type_in_words).collect();
        return Some(wanted.join(" or "));
    }
    let number = value.as_f64()?;
    let (minimum, maximum) = (&schema["minimum"], &schema["maximum"]);
    if minimum.as_f64().is_some_and(|minimum| number < minimum) {
        return Some(format!("at least {minimum}"));
    }
    maximum.as_f64().filter(|maximum| number > *maximum).map(|_| format!("at most {maximum}"))
}

fn has_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => {
            name == "number"
                || name == "integer" && number.as_f64().is_some_and(|n| n.fract() == 0.0)
        }
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

fn type_in_words(name: &str) -> &str {
    match name {
        "integer" => "an integer (digits, without quotes)",
        "number" => "a number (without quotes)",
        "string" => "a string",
        "array" => "an array",
        "object" => "an object",
        "boolean" => "true or false",
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use rmcp::object;

    use super::*;

    #[test]
    fn a_whole_number_may_have_a_point_and_a_variant_is_judged_by_its_tag() {
        let variant =
            |tag, field| object!({"properties": {"kind": {"const": tag}}, "required": [field]});
        let shape = object!({"oneOf": [variant("circle", "radius"), variant("square", "side")]});
        let schema = object!({"properties": {"count": {"type": "integer"}, "shape": shape}});
        let mut arguments = object!({"count": 3.0});
        check(&schema, &mut arguments).unwrap();
        assert_eq!(arguments["count"].as_u64(), Some(3));
        let error = check(&schema, &mut object!({"shape": {"kind": "square"}})).unwrap_err();
        assert!(error.to_string().contains("`shape.side` is missing"), "{error}");
    }
}
