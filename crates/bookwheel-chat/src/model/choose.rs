//! Choosing the provider, the model and its context from the options and the environment.

use std::net::IpAddr;
use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::resolver::{AuthData, Endpoint};
use genai::{Headers, ModelIden, ServiceTarget};
use reqwest::Url;

use super::catalog::Catalog;
use super::{MIN_CONTEXT, Model};
use crate::Args;
use crate::error::{Error, Result, root_cause};

/// Each goes to its own provider, and to no other program.
pub const KEY_VARIABLES: [&str; 3] =
    ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "BOOKWHEEL_CHAT_API_KEY"];
const OLLAMA_PORT: u16 = 11434;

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

pub(super) fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn below(address: &Url, path: &str) -> Url {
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
