//! Why a request failed, and what to do about it.

use std::io;

use genai::Error;
use reqwest::StatusCode;
use serde_json::Value;

use super::Model;
use super::choose::Provider;
use crate::error::root_cause;
use crate::terminal::one_line;

/// How Anthropic, OpenAI, llama.cpp, vLLM and LM Studio say that a prompt does not fit.
const TOO_LONG: [&str; 5] =
    ["prompt is too long", "context length", "context_length", "context size", "context window"];
/// How Ollama, llama.cpp and vLLM say that they take no tools.
const NO_TOOLS: [&str; 3] =
    ["does not support tools", "tools param requires", "--enable-auto-tool-choice"];

pub enum Fault {
    /// The same request may succeed once it is shorter.
    TooLong {
        stated_context: Option<usize>,
    },
    /// The same request may succeed without tools.
    NoTools,
    Other(String),
    Terminal(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Terminal(error)
    }
}

impl Model {
    pub(super) fn explain(&self, error: &Error) -> Fault {
        let place = self.address.origin().ascii_serialization();
        let (status, body) = match error {
            Error::HttpError { status, body, .. } => (Some(*status), body.clone()),
            Error::ChatResponse { body, .. } => (None, body.to_string()),
            Error::WebStream { error, .. } => {
                return match error.downcast_ref() {
                    Some(inner) => self.explain(inner),
                    None => Fault::Other(format!(
                        "no answer came from {place}: {}. {}",
                        root_cause(error.as_ref()),
                        self.advice(None)
                    )),
                };
            }
            other => (None, other.to_string()),
        };
        let json: Value = serde_json::from_str(&body).unwrap_or_default();
        let says = |signs: &[&str]| signs.iter().any(|sign| body.to_lowercase().contains(sign));
        if says(&TOO_LONG) || status == Some(StatusCode::PAYLOAD_TOO_LARGE) {
            let stated = json["error"]["n_ctx"].as_u64();
            return Fault::TooLong { stated_context: stated.map(|tokens| tokens as usize) };
        }
        if says(&NO_TOOLS) {
            return Fault::NoTools;
        }
        let places = ["/error/message", "/error", "/message", "/detail"];
        let said = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(&body);
        let said =
            self.key.iter().fold(said.to_owned(), |said, key| said.replace(key, "[the key]"));
        let what = status.map_or("failed".into(), |status| format!("answered {status}"));
        let advice = status.map_or("Try again.".into(), |status| self.advice(Some(status)));
        Fault::Other(format!("{place} {what}: {}\n{advice}", one_line(&said, 400)))
    }

    fn advice(&self, status: Option<StatusCode>) -> String {
        let name = &self.name;
        match (status.map(|status| status.as_u16()), self.provider) {
            (None, Provider::Ollama) => format!(
                "{name} is taken to be Ollama's: start it with `ollama serve`, or give --base-url."
            ),
            (None, Provider::Compatible) => "Check --base-url, and that its server runs.".into(),
            (None, _) => "Check the network, and try again.".into(),
            (Some(401 | 403), provider) => {
                format!("Check {}.", provider.key_variable().unwrap_or("OLLAMA_HOST"))
            }
            (Some(404), Provider::Ollama) => format!("Get the model with `ollama pull {name}`."),
            (Some(300..=399 | 404 | 405), Provider::Compatible) => {
                "Check --model and --base-url, which for most servers ends in /v1.".into()
            }
            (Some(404), _) => "Check the name in --model.".into(),
            (Some(402 | 429), _) => "Wait and try again, or check the account's quota.".into(),
            (Some(500..), _) => "Try again in a moment.".into(),
            (Some(_), _) => "Change the message, or start afresh with /clear.".into(),
        }
    }
}
