//! The servers' tools, and running the model's calls of them.

mod consent;
mod form;
mod preview;
mod urls;

use futures::{StreamExt, stream};
use genai::chat::ToolCall;
use rmcp::model::{CallToolResult, JsonObject, Tool};
use serde_json::Value;

pub use self::consent::Consent;
use crate::conversation::{Conversation, Entry};
use crate::error::Result;
use crate::piece::Piece;
use crate::servers::{Named, Servers};
use crate::terminal::{self, one_line};

const CALLS_AT_ONCE: usize = 8;

pub struct Toolbox(Vec<Named<Tool>>);

/// A call that names a real tool, with an object for its arguments.
struct Call<'a> {
    tool: &'a Named<Tool>,
    arguments: JsonObject,
}

/// A tool that gives no hint may change things, as the protocol says.
pub fn is_read_only(tool: &Tool) -> bool {
    tool.annotations.as_ref().and_then(|hints| hints.read_only_hint).unwrap_or(false)
}

fn is_open_world(tool: &Tool) -> bool {
    tool.annotations.as_ref().and_then(|hints| hints.open_world_hint).unwrap_or(true)
}

impl Toolbox {
    pub fn new(servers: &Servers, is_only_for_reading: bool) -> Self {
        let mut tools = servers.tools();
        tools.retain(|tool| !is_only_for_reading || is_read_only(&tool.item));
        Self(tools)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Named<Tool>> {
        self.0.iter()
    }

    pub fn definitions(&self, is_wanted: impl Fn(&Tool) -> bool) -> Vec<genai::chat::Tool> {
        let define = |tool: &Named<Tool>| {
            genai::chat::Tool::new(tool.name.as_str())
                .with_description(tool.item.description.as_deref().unwrap_or_default())
                .with_schema(Value::Object((*tool.item.input_schema).clone()))
        };
        self.iter().filter(|tool| is_wanted(&tool.item)).map(define).collect()
    }

    /// Calls that only read run side by side; one that writes runs alone, in its place in the
    /// order. Every call has a result in the conversation, however early this is dropped.
    pub async fn run(
        &self,
        calls: &[ToolCall],
        consent: &mut Consent,
        conversation: &mut Conversation,
    ) -> Result {
        let unfinished = Piece::text("The user stopped this call. It may or may not have run.");
        let results = calls.iter().map(|call| (call.clone(), vec![unfinished.clone()]));
        conversation.push(Entry::Results(results.collect()));

        let calls: Vec<_> = calls.iter().map(|call| self.check(call)).enumerate().collect();
        let reads =
            |call: &Result<Call, _>| call.as_ref().is_ok_and(|it| is_read_only(&it.tool.item));
        for batch in calls.chunk_by(|one, next| reads(&one.1) && reads(&next.1)) {
            let mut allowed = Vec::new();
            for (index, call) in batch {
                let refusal = match call {
                    Ok(call) => consent.refusal(call).await?,
                    Err(why) => Some(why.clone()),
                };
                match (call, refusal) {
                    (_, Some(why)) => conversation.set_result(*index, failure(&why)),
                    (call, None) => allowed.extend(call.iter().map(|call| (*index, call))),
                }
            }
            let running = allowed.into_iter().map(|(index, call)| async move {
                (
                    index,
                    call,
                    call.tool.server.call(&call.tool.item.name, call.arguments.clone()).await,
                )
            });
            let mut running = stream::iter(running).buffer_unordered(CALLS_AT_ONCE);
            while let Some((index, call, outcome)) = running.next().await {
                let pieces = outcome.and_then(pieces).inspect(|pieces| {
                    consent.urls.learn_from_result(call, pieces);
                    if !is_read_only(&call.tool.item) {
                        let first_line = pieces[0].as_text().lines().next().unwrap_or_default();
                        terminal::note(&format!("  {}", one_line(first_line, 200)));
                    }
                });
                conversation.set_result(index, pieces.unwrap_or_else(|why| failure(&why)));
            }
        }
        Ok(())
    }

    fn check(&self, call: &ToolCall) -> Result<Call<'_>, String> {
        let name = &call.fn_name;
        let tool = self.iter().find(|tool| tool.name == *name);
        let tool = tool.ok_or_else(|| format!("there is no tool `{name}`."))?;
        let arguments = match &call.fn_arguments {
            Value::Object(arguments) => arguments.clone(),
            Value::Null => JsonObject::new(),
            Value::String(text) if text.trim().is_empty() => JsonObject::new(),
            _ => return Err(format!("the arguments of `{name}` must be one whole JSON object.")),
        };
        Ok(Call { tool, arguments })
    }
}

/// At least one piece, or the text of a tool's error.
fn pieces(result: CallToolResult) -> Result<Vec<Piece>, String> {
    let mut pieces: Vec<Piece> = result.content.into_iter().map(Piece::from_block).collect();
    if pieces.is_empty() {
        let structure = result.structured_content.map(|value| value.to_string());
        pieces.push(Piece::text(structure.as_deref().unwrap_or("The tool gave no content.")));
    }
    if result.is_error == Some(true) {
        return Err(pieces.iter().map(Piece::as_text).collect::<Vec<_>>().join("\n"));
    }
    Ok(pieces)
}

fn failure(why: &str) -> Vec<Piece> {
    terminal::warn(&format!("  {}", one_line(why, 300)));
    vec![Piece::text(&format!("Error: {why}"))]
}
