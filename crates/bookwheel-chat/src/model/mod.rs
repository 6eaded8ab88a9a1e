//! The language model: which one, and its streamed replies.

mod catalog;
mod choose;
mod fault;
mod unended;

use std::time::Duration;

use futures::StreamExt;
use genai::ServiceTarget;
use genai::adapter::AdapterKind;
use genai::chat::{
    ChatMessage, ChatOptions, ChatRequest, ChatRole, ChatStreamEvent, MessageContent, StopReason,
};
use reqwest::Url;

pub use self::choose::{KEY_VARIABLES, base_url};
pub use self::fault::Fault;
use self::unended::Unended;
use crate::terminal::Answer;

pub const MIN_CONTEXT: usize = 512;
/// Few enough for code, JSON and Chinese; English prose has about four.
pub const BYTES_PER_TOKEN: usize = 3;
const MAX_ANSWER_TOKENS: usize = 16_384;
/// A local model may read a long prompt for minutes before its first word.
const MAX_SILENCE: Duration = Duration::from_secs(600);

pub struct Model {
    pub name: String,
    /// In tokens.
    pub context: usize,
    provider: choose::Provider,
    address: Url,
    key: Option<String>,
    target: ServiceTarget,
    client: genai::Client,
}

pub struct Reply {
    pub message: ChatMessage,
    /// Why the answer is not whole, if it is not.
    pub warning: Option<&'static str>,
}

impl Model {
    fn answer_tokens(&self) -> usize {
        (self.context / 4).min(MAX_ANSWER_TOKENS)
    }

    /// How many bytes a request may have, and still leave room for the answer.
    pub fn room(&self) -> usize {
        (self.context - self.answer_tokens()) * BYTES_PER_TOKEN
    }

    /// Sends the request, and writes the reply's text to `answer` as it comes.
    pub async fn reply(
        &self,
        mut request: ChatRequest,
        answer: &mut Answer,
    ) -> Result<Reply, Fault> {
        if self.target.model.adapter_kind == AdapterKind::Ollama {
            request.messages = request.messages.into_iter().flat_map(one_result_each).collect();
        }
        let mut unended = Unended::default();
        let options = unended.watching(self.options());
        let response = self.client.exec_chat_stream(self.target.clone(), request, Some(&options));
        let stream = response.await.map_err(|error| self.explain(&error))?.stream;
        // All that has arrived is painted at once, so that painting never falls behind.
        let mut batches = stream.ready_chunks(4096);
        loop {
            answer.paint()?;
            let Some(batch) = batches.next().await else { return self.closed(unended) };
            for event in batch {
                match event.map_err(|error| self.explain(&error))? {
                    ChatStreamEvent::Chunk(chunk) => {
                        answer.push(&chunk.content);
                        unended.text += &chunk.content;
                    }
                    ChatStreamEvent::ToolCallChunk(chunk) => unended.note_call(chunk.tool_call),
                    ChatStreamEvent::ReasoningChunk(_) => answer.set_status("thinking…"),
                    ChatStreamEvent::End(end) => {
                        let content = end.captured_content.unwrap_or_default();
                        return Ok(reply(content, end.captured_stop_reason));
                    }
                    _ => {}
                }
            }
        }
    }

    /// Some servers leave out `[DONE]`, and some ignore the wish for a stream.
    fn closed(&self, unended: Unended) -> Result<Reply, Fault> {
        let name = &self.name;
        if !unended.was_a_stream() {
            return Err(Fault::Other(format!(
                "the server of {name} answered in plain JSON, or with nothing, and not with a \
                 stream. Check its address, and turn streaming on there."
            )));
        }
        let broken = || Fault::Other(format!("the answer of {name} broke off. Try again."));
        let (parts, reason) = unended.finished().ok_or_else(broken)?;
        Ok(reply(parts.into(), Some(reason)))
    }

    fn options(&self) -> ChatOptions {
        let options = ChatOptions::default()
            .with_capture_content(true)
            .with_capture_tool_calls(true)
            .with_stream_header_timeout(MAX_SILENCE)
            .with_stream_read_timeout(MAX_SILENCE);
        match self.provider {
            // It wants its signed thoughts back with a tool's result.
            choose::Provider::Anthropic => options
                .with_capture_reasoning_content(true)
                .with_max_tokens(self.answer_tokens() as u32),
            // `genai` would take an ending such as `-high` off the name.
            choose::Provider::Compatible => {
                options.with_extra_body(serde_json::json!({"model": self.name}))
            }
            _ => options,
        }
    }
}

fn reply(content: MessageContent, reason: Option<StopReason>) -> Reply {
    let warning = match reason {
        Some(StopReason::MaxTokens(_)) => {
            Some("The answer was cut at the model's limit of length.")
        }
        Some(StopReason::ContentFilter(_)) => Some("The provider's filter stopped the answer."),
        _ => None,
    };
    Reply { message: ChatMessage::assistant(content), warning }
}

/// Of several results in one message, `genai` sends Ollama only the last.
fn one_result_each(message: ChatMessage) -> Vec<ChatMessage> {
    match message.role {
        ChatRole::Tool => message.content.into_iter().map(ChatMessage::tool).collect(),
        _ => vec![message],
    }
}
