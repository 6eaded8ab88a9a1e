//! What a local or compatible server says of its models.

use std::time::Duration;

use reqwest::Url;
use serde_json::Value;

use super::choose::{below, variable};

const LOOK_UP_TIME: Duration = Duration::from_secs(5);

/// Asks a server which models it has, and how much context each.
pub(super) struct Catalog<'a> {
    pub http: &'a reqwest::Client,
    pub address: &'a Url,
    pub key: Option<&'a str>,
}

impl Catalog<'_> {
    /// Empty if the server does not say; a request for an answer then reports what is wrong.
    async fn rows(&self, path: &str, field: &str) -> Vec<Value> {
        let request = self.http.get(below(self.address, path)).timeout(LOOK_UP_TIME);
        let request = self.key.into_iter().fold(request, reqwest::RequestBuilder::bearer_auth);
        let body = async { request.send().await.ok()?.json::<Value>().await.ok() }.await;
        body.and_then(|body| body[field].as_array().cloned()).unwrap_or_default()
    }

    pub async fn ollama(&self, name: Option<&str>) -> Option<(String, usize)> {
        let name = match name {
            Some(name) => name.to_owned(),
            None => first_chat_model(&self.rows("api/tags", "models").await, "name")?,
        };
        let loaded = self.rows("api/ps", "models").await;
        let tagged = format!("{name}:latest");
        let row = loaded.iter().find(|row| row["name"] == name || row["name"] == tagged);
        let configured = || variable("OLLAMA_CONTEXT_LENGTH")?.parse().ok();
        // Ollama cuts a longer prompt in silence, so its smallest default is the only safe guess.
        Some((name, row.and_then(stated_context).or_else(configured).unwrap_or(4096)))
    }

    pub async fn compatible(&self, name: Option<&str>) -> (String, usize) {
        let rows = self.rows("models", "data").await;
        let name = name.map(str::to_owned).or_else(|| first_chat_model(&rows, "id"));
        // A server that has one model takes any name.
        let name = name.unwrap_or("default".into());
        let row = rows.iter().find(|row| row["id"] == name || rows.len() == 1);
        (name, row.and_then(stated_context).unwrap_or(32_768))
    }
}

fn first_chat_model(rows: &[Value], field: &str) -> Option<String> {
    let embeds = |row: &Value| {
        let about = format!("{} {}", row[field], row["details"]["family"]).to_lowercase();
        about.contains("embed") || about.contains("bert")
    };
    rows.iter().filter(|row| !embeds(row)).find_map(|row| row[field].as_str().map(str::to_owned))
}

/// In the words of Ollama and OpenRouter, of vLLM, and of llama.cpp.
fn stated_context(row: &Value) -> Option<usize> {
    let places = ["/context_length", "/max_model_len", "/meta/n_ctx"];
    let tokens = places.iter().find_map(|place| row.pointer(place)?.as_u64())?;
    u32::try_from(tokens).ok().filter(|tokens| *tokens > 0).map(|tokens| tokens as usize)
}
