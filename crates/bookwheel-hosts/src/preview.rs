//! Showing an entry without showing a key.

use serde_json::Value;

use crate::Host;
use crate::entry::as_text;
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
    let field = |value: &Value| match value {
        Value::Array(items) => {
            Field::List(items.iter().map(|it| without_assignments(&as_text(it))).collect())
        }
        other => Field::Text(as_text(other)),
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

/// A launcher's arguments may set a key, as in `docker run -e NAME=VALUE`.
fn without_assignments(argument: &str) -> String {
    let is_variable = |name: &str| name.contains('_') && !name.contains(char::is_lowercase);
    let words =
        argument.split(' ').map(|word| match word.trim_start_matches("--env=").split_once('=') {
            Some((name, value)) if is_variable(name) => {
                format!("{}(hidden)", &word[..word.len() - value.len()])
            }
            _ => word.to_owned(),
        });
    words.collect::<Vec<_>>().join(" ")
}
