//! The read-only tool that stands beside a resource, for hosts that show no resources.

use std::sync::Arc;

use bookwheel_uri_template::UriTemplate;
use rmcp::model::{CallToolResult, JsonObject, Tool, ToolAnnotations, object};
use serde_json::{Value, json};

use super::{Entry, Target};
use crate::{Caller, Content, ResourceError, Route};

pub(crate) fn read_only_hints(open_world: bool) -> ToolAnnotations {
    ToolAnnotations::new()
        .read_only(true)
        .destructive(false)
        .idempotent(true)
        .open_world(open_world)
}

pub(super) fn describe<S>(route: &Route<S>, template: &UriTemplate) -> Option<Tool> {
    let name = route.tool_name.clone()?;
    let schema_of = |name| route.param_schemas.get(name).cloned();
    let properties: JsonObject = template
        .names()
        .map(|name| (name.to_owned(), schema_of(name).unwrap_or_else(|| json!({"type": "string"}))))
        .collect();
    let required: Vec<_> = template.path_names().collect();
    let input = object(json!({"type": "object", "properties": properties, "required": required}));
    let listed = &route.listed;
    let description = listed.description.clone().unwrap_or_else(|| format!("Reads {template}."));
    let mut tool = Tool::new(name, description, input).annotate(read_only_hints(route.open_world));
    tool.title.clone_from(&listed.title);
    tool.icons.clone_from(&listed.icons);
    tool.output_schema.clone_from(&route.output_schema);
    Some(tool)
}

/// A JSON scalar as it would be written in an address.
pub(super) fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

pub(crate) async fn call<S>(
    entry: Arc<Entry<S>>,
    state: &S,
    arguments: &JsonObject,
    caller: Caller,
) -> Result<CallToolResult, ResourceError> {
    let template = &entry.template;
    let value_of = |name: &str| arguments.get(name).and_then(as_text);
    if let Some(name) =
        template.path_names().find(|name| value_of(name).is_none_or(|text| text.is_empty()))
    {
        return Err(ResourceError::invalid(format!("`{name}` is empty. Give it a value.")));
    }
    let (uri, spans) = template.expand_with_spans(value_of);
    let structured = entry.route.output_schema.is_some();
    let contents = Target { entry, spans }.read(state, &uri, caller).await?;
    let structure = structured.then(|| serde_json::from_slice(contents.first()?.as_bytes()).ok());
    let mut result = tool_result(contents);
    result.structured_content = structure.flatten();
    Ok(result)
}

pub(crate) fn tool_result(contents: Vec<Content>) -> CallToolResult {
    CallToolResult::success(contents.into_iter().map(Into::into).collect())
}
