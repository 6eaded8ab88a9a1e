//! A server's tools: its own, the twins of its resources, and `read_resource`.

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer,
    handler::server::tool::{IntoCallToolResult, ToolCallContext},
    model::{CallToolRequestParams, CallToolResponse, Tool, object},
    service::RequestContext,
};
use serde_json::{Value, json};

use super::{Shared, arguments};
use crate::{
    error::{excerpt, quoted_list},
    router::twin,
    schema::{drop_integer_formats, hide_null_in_optional_arguments},
};

pub(super) const READ_RESOURCE: &str = "read_resource";

impl<S: Send + Sync + 'static> Shared<S> {
    pub(super) fn all_tools(&self) -> Vec<Tool> {
        let mut tools = self.parts.tools.list_all();
        for tool in &mut tools {
            hide_null_in_optional_arguments(Arc::make_mut(&mut tool.input_schema));
        }
        tools.extend(self.parts.resources.twins());
        tools.extend(self.read_resource_tool());
        for tool in &mut tools {
            let schemas = tool.output_schema.iter_mut().chain([&mut tool.input_schema]);
            schemas.for_each(|schema| drop_integer_formats(Arc::make_mut(schema)));
        }
        tools.sort_by(|left, right| left.name.cmp(&right.name));
        tools
    }

    pub(super) fn tool(&self, name: &str) -> Option<Tool> {
        (self.parts.tools.get(name).cloned())
            .or_else(|| self.parts.resources.with_twin(name)?.twin.clone())
            .or_else(|| (name == READ_RESOURCE).then(|| self.read_resource_tool())?)
    }

    pub(super) async fn call_tool(
        &self,
        mut call: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.tool(&call.name).ok_or_else(|| self.unknown_tool(&call.name))?;
        let given = call.arguments.get_or_insert_default();
        if let Err(problems) = arguments::check(&tool.input_schema, given) {
            return problems.into_call_tool_result();
        }
        let resources = &self.parts.resources;
        if self.parts.tools.has_route(&call.name) {
            context.extensions.insert(resources.clone());
            return self.parts.tools.call(ToolCallContext::new(&self.state, call, context)).await;
        }
        let caller = context.into();
        if let Some(entry) = resources.with_twin(&call.name) {
            return twin::call(entry, &self.state, given, caller).await.into_call_tool_result();
        }
        match given.get("uri").and_then(Value::as_str) {
            Some(uri) if call.name == READ_RESOURCE => {
                let contents = resources.read(&self.state, uri, &caller).await;
                contents.map(twin::tool_result).into_call_tool_result()
            }
            // A twin whose route was removed a moment ago.
            _ => Err(self.unknown_tool(&call.name)),
        }
    }

    /// Made anew for each list, since its description names the routes of that moment.
    fn read_resource_tool(&self) -> Option<Tool> {
        let resources = &self.parts.resources;
        self.parts.has_read_resource_tool.then(|| {
            let description = format!(
                "Reads a resource by its address. Replace each {{placeholder}} with a \
                 percent-encoded value. Addresses: {}.",
                resources.address_summary()
            );
            let input = object(json!({
                "type": "object",
                "properties": {"uri": {"type": "string", "description": "The resource's address."}},
                "required": ["uri"],
            }));
            let hints = twin::read_only_hints(resources.is_open_world());
            Tool::new(READ_RESOURCE, description, input).annotate(hints)
        })
    }

    fn unknown_tool(&self, name: &str) -> ErrorData {
        let known = quoted_list(self.all_tools().into_iter().map(|tool| tool.name));
        let message = format!("There is no tool `{}`. The tools: {known}.", excerpt(name));
        ErrorData::invalid_params(message, None)
    }
}
