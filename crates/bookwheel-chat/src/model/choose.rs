//! Choosing the provider, the model and its context from the options and the environment.

use std::net::IpAddr;
use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::resolver::{AuthData, Endpoint};
use genai::{Headers, ModelIden, ServiceTarget};
use reqwest::Url;
use serde_json::Value;

use super::{MIN_CONTEXT, Model};
use crate::Args;
use crate::error::{Error, Result, root_cause};

/// Each goes to its own provider, and to no other program.
pub const KEY_VARIABLES: [&str; 3] =
    ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "BOOKWHEEL_CHAT_API_KEY"];
const OLLAMA_PORT: u16 = 11434;
const LOOK_UP_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
pub enum Provider {
    Anthropic,
    OpenAi,
    Ollama,
    /// The server of `--base-url`.
    Compatible,
}

impl Provider {
    pub fn key_variable(self) -> Option<&'static str> {
        let [anthropic, open_ai, compatible] = KEY_VARIABLES;
        match self {
            Self::Anthropic => Some(anthropic),
            Self::OpenAi => Some(open_ai),
            Self::Compatible => Some(compatible),
            Self::Ollama => None,
        }
    }

    fn key(self) -> Option<String> {
        variable(self.key_variable()?)
    }

    /// The provider that a model's name means, and the name without its prefix.
    fn of(name: &str) -> Result<(Self, &str)> {
        Ok(match name.split_once("::") {
            Some(("anthropic", name)) => (Self::Anthropic, name),
            Some(("openai", name)) => (Self::OpenAi, name),
            Some(("ollama", name)) => (Self::Ollama, name),
            Some((other, _)) => {
                return Err(Error::Model(format!(
                    "there is no provider `{other}`. Use anthropic::, openai:: or ollama::, or \
                     --base-url for any OpenAI-compatible server."
                )));
            }
            None => match AdapterKind::from_model(name) {
                Ok(AdapterKind::Anthropic) => (Self::Anthropic, name),
                Ok(AdapterKind::OpenAI | AdapterKind::OpenAIResp) => (Self::OpenAi, name),
                _ => (Self::Ollama, name),
            },
        })
    }

    /// Each variable is read as the provider's own client reads it.
    fn address(self) -> Result<Url> {
        let (name, default) = match self {
            Self::Anthropic => ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
            Self::OpenAi | Self::Compatible => ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
            Self::Ollama => ("OLLAMA_HOST", "127.0.0.1"),
        };
        let text = variable(name).unwrap_or(default.into());
        let text = match self {
            Self::Anthropic => format!("{}/v1", text.trim_end_matches('/').trim_end_matches("/v1")),
            Self::Ollama => ollama_url(&text),
            _ => text,
        };
        base_url(&text).map_err(|why| Error::Model(format!("{name} is wrong: {why}.")))
    }
}

impl Model {
    pub async fn choose(args: &Args) -> Result<Self> {
        let name = args.model.as_deref().filter(|name| !name.is_empty());
        let (provider, name) = match name {
            _ if args.base_url.is_some() => (Provider::Compatible, name),
            Some(name) => Provider::of(name).map(|(provider, name)| (provider, Some(name)))?,
            None if Provider::Anthropic.key().is_some() => {
                (Provider::Anthropic, Some("claude-sonnet-5"))
            }
            None if Provider::OpenAi.key().is_some() => (Provider::OpenAi, Some("gpt-5.4-mini")),
            None => (Provider::Ollama, None),
        };
        let address = args.base_url.clone().map_or_else(|| provider.address(), Ok)?;
        let key = provider.key();
        if let (Provider::Anthropic | Provider::OpenAi, None, Some(variable)) =
            (provider, &key, provider.key_variable())
        {
            let name = name.unwrap_or_default();
            return Err(Error::Model(format!("{name} needs a key. Set {variable}.")));
        }
        let http = http_client(&address).map_err(|error| Error::Model(root_cause(&error)))?;
        let catalog = Catalog { http: &http, address: &address, key: key.as_deref() };
        let (name, stated) = match (provider, name) {
            (Provider::Anthropic, Some(name)) => (name.into(), 200_000),
            (Provider::OpenAi, Some(name)) => (name.into(), 128_000),
            (Provider::Ollama, name) => catalog.ollama(name).await.ok_or(Error::NoModel)?,
            (_, name) => catalog.compatible(name).await,
        };
        let context = args.context.map_or(stated, |given| given as usize).max(MIN_CONTEXT);
        let target = target(provider, &name, &address, key.clone());
        let client = genai::Client::builder().with_reqwest(http).build();
        let client = client.map_err(|error| Error::Model(error.to_string()))?;
        Ok(Self { name, context, provider, address, key, target, client })
    }
}

fn target(provider: Provider, name: &str, address: &Url, key: Option<String>) -> ServiceTarget {
    let kind = match provider {
        Provider::Anthropic => AdapterKind::Anthropic,
        Provider::Ollama => AdapterKind::Ollama,
        // OpenAI's newer models take tools only through its Responses API.
        Provider::OpenAi
            if matches!(AdapterKind::from_model(name), Ok(AdapterKind::OpenAIResp)) =>
        {
            AdapterKind::OpenAIResp
        }
        _ => AdapterKind::OpenAI,
    };
    let auth = match key {
        Some(key) => AuthData::Key(key),
        // The one way to have `genai` send no `Authorization` at all.
        None if provider == Provider::Compatible => AuthData::RequestOverride {
            url: below(address, "chat/completions").into(),
            headers: Headers::default(),
        },
        None => AuthData::None,
    };
    let endpoint = Endpoint::from_owned(address.to_string());
    ServiceTarget { endpoint, auth, model: ModelIden::new(kind, name) }
}

fn http_client(address: &Url) -> reqwest::Result<reqwest::Client> {
    // A redirect would carry `x-api-key`, and the user's documents, to another host.
    let builder = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(20));
    let host = address.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback());
    if is_local { builder.no_proxy() } else { builder }.build()
}

/// Asks a server which models it has, and how much context each.
struct Catalog<'a> {
    http: &'a reqwest::Client,
    address: &'a Url,
    key: Option<&'a str>,
}

impl Catalog<'_> {
    /// Empty if the server does not say; a request for an answer then reports what is wrong.
    async fn rows(&self, path: &str, field: &str) -> Vec<Value> {
        let request = self.http.get(below(self.address, path)).timeout(LOOK_UP_TIME);
        let request = self.key.into_iter().fold(request, reqwest::RequestBuilder::bearer_auth);
        let body = async { request.send().await.ok()?.json::<Value>().await.ok() }.await;
        body.and_then(|body| body[field].as_array().cloned()).unwrap_or_default()
    }

    async fn ollama(&self, name: Option<&str>) -> Option<(String, usize)> {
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

    async fn compatible(&self, name: Option<&str>) -> (String, usize) {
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

fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

fn below(address: &Url, path: &str) -> Url {
    let mut url = address.clone();
    url.set_path(&format!("{}{path}", address.path()));
    url
}

/// Parses a base URL, and ends its path with the one slash that `genai` counts on.
pub fn base_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("give a URL such as http://localhost:8080/v1")?;
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
    url.set_path(&format!("{path}/"));
    Ok(url)
}

/// `OLLAMA_HOST` may lack its scheme, its host or its port.
fn ollama_url(text: &str) -> String {
    if text.contains("://") {
        return text.into();
    }
    let (authority, path) = text.split_once('/').unwrap_or((text, ""));
    let parts =
        authority.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    let (host, port) = parts.unwrap_or((authority, OLLAMA_PORT));
    let host = if matches!(host, "" | "0.0.0.0" | "[::]") { "127.0.0.1" } else { host };
    format!("http://{host}:{port}/{path}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ollamas_host_is_read_in_each_of_its_forms() {
        for (given, url) in [
            ("box", "http://box:11434/"),
            (":9", "http://127.0.0.1:9/"),
            ("0.0.0.0:9", "http://127.0.0.1:9/"),
            ("[::1]", "http://[::1]:11434/"),
            ("https://box/ollama", "https://box/ollama"),
        ] {
            assert_eq!(ollama_url(given), url);
        }
    }
}
