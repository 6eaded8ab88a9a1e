//! One place to see all that passes between a server and its clients.

use rmcp::model::{CallToolResult, JsonObject, Tool};

use crate::{Caller, Content};

/// For a rule that spans every tool and resource, such as an audit. The methods run within each
/// request, so they should be quick.
#[allow(unused_variables, reason = "the names document the methods")]
pub trait Observer: Send + Sync + 'static {
    /// Before a tool runs, or its arguments are checked.
    fn calling(&self, caller: &Caller, tool: &str, arguments: &JsonObject) {}

    /// Before a tool's result, which may be a tool error, is sent.
    fn called(&self, caller: &Caller, tool: &str, result: &CallToolResult) {}

    /// Before the contents of a resource are sent.
    fn read(&self, caller: &Caller, uri: &str, contents: &[Content]) {}

    /// May change how a tool is listed to this client.
    fn listing(&self, caller: &Caller, tool: &mut Tool) {}
}
