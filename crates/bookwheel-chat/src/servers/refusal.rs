//! Why a server cannot be reached, without the library's type names or a URL's secrets.

use reqwest::Url;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use crate::error::root_cause;

/// Without a password or a query, where a token may be.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// For a text that may repeat the URL, such as the page of a 404.
pub fn without_secrets(text: &str, url: &Url) -> String {
    let secrets = [url.query(), url.password()].into_iter().flatten().filter(|it| !it.is_empty());
    secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "…"))
}

pub fn at_start(error: &ClientInitializeError) -> String {
    match error {
        _ if error.is_authorization_required() => "it wants a valid token".into(),
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => at_start(fallback),
        ClientInitializeError::TransportError { error, .. } => in_transport(error),
        ClientInitializeError::ExpectedInitResponse(_)
        | ClientInitializeError::ExpectedInitResult(_) => "its answer is not MCP's".into(),
        _ => root_cause(error),
    }
}

pub fn in_transport(error: &DynamicTransportError) -> String {
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(error)) => match error.url() {
            Some(url) => without_secrets(&root_cause(error), url),
            None => root_cause(error),
        },
        Some(StreamableHttpError::UnexpectedContentType(kind)) => {
            format!("it answers with {}, not MCP", kind.as_deref().unwrap_or("nothing"))
        }
        _ => root_cause(error),
    }
}
