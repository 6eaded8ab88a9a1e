//! What the generator sends, and how it knows a right answer.

use resources_bench::Failure;
use serde_json::json;

pub const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;

#[derive(Clone)]
pub struct Messages {
    pub revision: String,
    /// What a request's parameters must end with in this revision.
    metadata: String,
}

impl Messages {
    pub fn new(revision: &str) -> Self {
        let mut messages = Self { revision: revision.to_owned(), metadata: String::new() };
        if !messages.has_sessions() {
            let metadata = json!({
                "io.modelcontextprotocol/protocolVersion": revision,
                "io.modelcontextprotocol/clientInfo": {"name": "load", "version": "1"},
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            messages.metadata = format!(r#","_meta":{metadata}"#);
        }
        messages
    }

    pub fn has_sessions(&self) -> bool {
        self.revision.as_str() < "2026-07-28"
    }

    pub fn initialize(&self) -> String {
        let client = json!({"name": "load", "version": "1"});
        let params =
            json!({"protocolVersion": self.revision, "capabilities": {}, "clientInfo": client});
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}).to_string()
    }

    pub fn read(&self, id: usize) -> String {
        let (uri, metadata) = (address(id), &self.metadata);
        format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"resources/read","params":{{"uri":"{uri}"{metadata}}}}}"#
        )
    }
}

/// No address is read twice, so no cache can help.
pub fn address(id: usize) -> String {
    format!("bench://shelf/top%20left/item/{id}")
}

/// Counts the answer if it holds the item with its shelf decoded, and fails the run if not.
pub fn check(answer: &str) -> Result<(), Failure> {
    if !(answer.contains("top left")
        && answer.contains("item_id")
        && answer.contains(r#""contents""#))
    {
        return Err(format!("a wrong answer: {answer:?}").into());
    }
    crate::count_read();
    Ok(())
}
