//! From one line of input to a message, or to the error that answers it.

use std::borrow::Cow;

use rmcp::{
    ErrorData,
    model::{
        CallToolRequest, ClientJsonRpcMessage, ClientRequest, ConstString, JsonRpcVersion2_0,
        ReadResourceRequest, RequestId,
    },
};
use serde::{Deserialize, de::IgnoredAny};

pub(super) enum Decoded {
    Message(Box<ClientJsonRpcMessage>),
    Refused(ErrorData, Option<RequestId>),
    /// A blank line, or a malformed notification or response, which nothing may answer.
    Skipped,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    jsonrpc: Option<Cow<'a, str>>,
    id: Option<RequestId>,
    #[serde(borrow)]
    method: Option<Cow<'a, str>>,
    result: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

pub(super) fn decode(line: &[u8]) -> Decoded {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Decoded::Skipped;
    }
    let Ok(line) = str::from_utf8(line) else {
        return Decoded::Refused(ErrorData::parse_error("The line is not UTF-8.", None), None);
    };
    // serde would read an array as a struct, field by field.
    let envelope = serde_json::from_str::<Envelope>(line).ok().filter(|_| line.starts_with('{'));
    if let Some(message) = envelope.as_ref().and_then(|envelope| frequent_request(envelope, line)) {
        return Decoded::Message(Box::new(message));
    }
    let error = match serde_json::from_str(line) {
        Ok(message) => return Decoded::Message(message),
        Err(error) => error,
    };
    let refusal = if error.is_data() {
        let advice =
            "Send one JSON-RPC 2.0 message on each line, with `jsonrpc`, `id` and `method`.";
        ErrorData::invalid_request(format!("The line is not a valid request. {advice}"), None)
    } else {
        ErrorData::parse_error(format!("The line is not JSON: {error}."), None)
    };
    match envelope {
        Some(envelope) if envelope.is_response() => Decoded::Skipped,
        Some(Envelope { id: None, method: Some(_), .. }) => Decoded::Skipped,
        other => Decoded::Refused(refusal, other.and_then(|envelope| envelope.id)),
    }
}

impl Envelope<'_> {
    fn is_response(&self) -> bool {
        self.result.is_some() || self.error.is_some()
    }
}

/// `rmcp` finds a request's type by trying each in turn, which costs more than most reads do.
/// The two that clients send all day are parsed by their method's name instead.
fn frequent_request(envelope: &Envelope, line: &str) -> Option<ClientJsonRpcMessage> {
    if envelope.jsonrpc.as_deref()? != JsonRpcVersion2_0::VALUE || envelope.is_response() {
        return None;
    }
    let request: ClientRequest = match envelope.method.as_deref()? {
        "resources/read" => serde_json::from_str::<ReadResourceRequest>(line).ok()?.into(),
        "tools/call" => serde_json::from_str::<CallToolRequest>(line).ok()?.into(),
        _ => return None,
    };
    Some(ClientJsonRpcMessage::request(request, envelope.id.clone()?))
}
