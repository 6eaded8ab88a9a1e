//! Helpers shared by the tests.

use std::time::Duration;

use bookwheel_resources::{Change, Client, ClientError, Data, ResourceRouter, Server};
use rmcp::{
    ErrorData, ServiceError,
    model::{CallToolResult, ProtocolVersion},
};
use serde_json::Value;

pub const OLDEST: ProtocolVersion = ProtocolVersion::V_2024_11_05;
pub const WITH_SESSIONS: ProtocolVersion = ProtocolVersion::V_2025_11_25;
pub const STATELESS: ProtocolVersion = ProtocolVersion::V_2026_07_28;

pub fn serve<S: Send + Sync + 'static>(resources: ResourceRouter<S>, state: S) -> Server<S> {
    Server::builder("test", "1").with_resources(resources).build(state).unwrap()
}

pub async fn connect<S: Send + Sync + 'static>(server: &Server<S>) -> Client {
    Client::connect(server).await.unwrap()
}

/// Turns a hang into a failure.
pub async fn eventually<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), work).await.expect("it never happened")
}

pub async fn next_change(client: &mut Client) -> Change {
    eventually(client.next_change()).await.unwrap()
}

pub fn updated(uri: &str) -> Change {
    Change::Updated(uri.to_owned())
}

pub async fn read_json(client: &Client, uri: &str) -> Value {
    match client.read_resource(uri).await.unwrap() {
        Data::Json(value) => value,
        other => panic!("{uri} is not JSON: {other:?}"),
    }
}

pub async fn read_text(client: &Client, uri: &str) -> String {
    match client.read_resource(uri).await.unwrap() {
        Data::Text(text) => text,
        other => panic!("{uri} is not text: {other:?}"),
    }
}

pub fn protocol_error<T: std::fmt::Debug>(result: Result<T, impl Into<ClientError>>) -> ErrorData {
    match result.map_err(Into::into) {
        Err(ClientError::Request(ServiceError::McpError(error))) => error,
        other => panic!("expected a protocol error, got {other:?}"),
    }
}

pub async fn read_error(client: &Client, uri: &str) -> ErrorData {
    protocol_error(client.read_resource(uri).await)
}

pub fn text_of(result: &CallToolResult) -> String {
    let texts = result.content.iter().map(|block| block.as_text().unwrap().text.as_str());
    texts.collect::<Vec<_>>().join("\n")
}

pub async fn call(client: &Client, tool: &str, arguments: Value) -> CallToolResult {
    let result = client.call_tool(tool, arguments).await.unwrap();
    assert_ne!(result.is_error, Some(true), "{result:?}");
    result
}

/// The text of a call that must come back as a tool error.
pub async fn tool_error(client: &Client, tool: &str, arguments: Value) -> String {
    let result = client.call_tool(tool, arguments).await.unwrap();
    assert_eq!(result.is_error, Some(true), "{result:?}");
    text_of(&result)
}

/// A tool as `tools/list` shows it.
pub async fn listed_tool(client: &Client, name: &str) -> Value {
    let tools = client.list_all_tools().await.unwrap();
    serde_json::to_value(tools.iter().find(|tool| tool.name == name).expect(name)).unwrap()
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{text:?} lacks {part:?}");
}
