//! Requests to the client, in their wire form. Older revisions send them; newer ones return them.

use serde_json::{Map, Value, json};

/// A form in which every field is required.
pub fn form(message: &str, fields: &[(&str, &str)]) -> Value {
    let properties: Map<_, _> =
        fields.iter().map(|(name, kind)| (name.to_string(), json!({"type": kind}))).collect();
    let required: Vec<_> = properties.keys().collect();
    elicitation(message, json!({"type": "object", "properties": properties, "required": required}))
}

pub fn elicitation(message: &str, schema: Value) -> Value {
    json!({"method": "elicitation/create", "params": {"message": message, "requestedSchema": schema}})
}

pub fn sampling(prompt: &str) -> Value {
    let messages = json!([{"role": "user", "content": {"type": "text", "text": prompt}}]);
    json!({"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 100}})
}

pub fn roots() -> Value {
    json!({"method": "roots/list", "params": {}})
}

pub fn name() -> Value {
    form("What is your name?", &[("name", "string")])
}
