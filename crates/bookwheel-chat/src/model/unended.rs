//! What has come of a stream, in case it closes without its end mark. `genai` then gives nothing.

use std::sync::Arc;

use genai::chat::{ChatOptions, ContentPart, StopReason, ToolCall};
use parking_lot::Mutex;

#[derive(Default)]
pub struct Unended {
    frames: Arc<Mutex<Frames>>,
    pub text: String,
    calls: Vec<ToolCall>,
}

#[derive(Default)]
struct Frames {
    has_data: bool,
    finish_reason: Option<String>,
}

impl Unended {
    pub fn watching(&self, options: ChatOptions) -> ChatOptions {
        let frames = self.frames.clone();
        options.with_raw_frame_fn(move |_, frame| {
            let mut frames = frames.lock();
            frames.has_data |= !frame.data.is_empty();
            let json = frame.json().unwrap_or_default();
            let reason = json["choices"][0]["finish_reason"].as_str();
            if let Some(reason) = reason.filter(|reason| !reason.is_empty()) {
                frames.finish_reason = Some(reason.into());
            }
        })
    }

    /// Each chunk holds all that has come of its call.
    pub fn note_call(&mut self, call: ToolCall) {
        match self.calls.iter_mut().find(|known| known.call_id == call.call_id) {
            Some(known) => *known = call,
            None => self.calls.push(call),
        }
    }

    pub fn was_a_stream(&self) -> bool {
        self.frames.lock().has_data
    }

    /// The whole answer, if the model has said why it stopped.
    pub fn finished(self) -> Option<(Vec<ContentPart>, StopReason)> {
        let reason = self.frames.lock().finish_reason.take()?;
        let calls = self.calls.into_iter().map(|call| {
            let parsed = call.fn_arguments.as_str().and_then(|it| serde_json::from_str(it).ok());
            let fn_arguments = parsed.unwrap_or(call.fn_arguments);
            ContentPart::ToolCall(ToolCall { fn_arguments, ..call })
        });
        Some(([ContentPart::Text(self.text)].into_iter().chain(calls).collect(), reason.into()))
    }
}
