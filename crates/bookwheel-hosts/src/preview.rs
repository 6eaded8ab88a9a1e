//! Showing an entry without showing a key.

use serde_json::Value;

use crate::Host;
use crate::syntax::{self, Field};

/// Hides each variable but the settings, and says which differ from those in `old`.
pub(crate) fn hide_keys(
    host: Host,
    entry: &mut Value,
    old: Option<&Value>,
    is_setting: impl Fn(&str) -> bool,
) {
    for (name, value) in entry.get_mut("env").and_then(Value::as_object_mut).into_iter().flatten() {
        if !is_setting(name) && host.reference(name).is_none_or(|it| *value != it) {
            let was = old.and_then(|old| old["env"].get(name));
            let is_replaced = was.is_some_and(|was| was != value);
            *value = if is_replaced { "(hidden, new)" } else { "(hidden)" }.into();
        }
    }
}

/// A config that holds only this entry, and of that only the fields that we write.
pub(crate) fn render(host: Host, name: &str, entry: &Value) -> Result<String, String> {
    let mut tree = syntax::parse(host, "")?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let field = |value: &Value| match value {
        Value::Array(items) => Field::List(items.iter().map(text).collect()),
        other => Field::Text(text(other)),
    };
    let tables = [host.servers_key(), name, "env"];
    for key in ["type", "command", "args", "env_vars"] {
        entry.get(key).map(|value| tree.set(&tables[..2], key, field(value))).transpose()?;
    }
    if entry.get("url").is_some() {
        tree.set(&tables[..2], "url", Field::Text("(hidden)".into()))?;
    }
    for (name, value) in entry["env"].as_object().into_iter().flatten() {
        tree.set(&tables, name, field(value))?;
    }
    Ok(tree.text())
}
