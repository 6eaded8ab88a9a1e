//! Why a request is turned away, as HTTP and MCP's authorization spec want it said.

use std::time::Duration;

use bookwheel_resources::{HttpResponse, whole_response};
use http::StatusCode;
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};

pub(super) enum Refusal {
    NoToken,
    BadToken(&'static str),
    NoFolders,
    TooOften(Duration),
    /// Names what is away.
    Unavailable(&'static str),
}

impl Refusal {
    /// `metadata` is the URL at which a client learns where to sign in.
    pub fn response(&self, metadata: Option<&str>) -> HttpResponse {
        let challenge = |error: Option<&str>| {
            let fields = [("error", error), ("resource_metadata", metadata)].into_iter();
            let fields: Vec<_> =
                fields.filter_map(|(name, it)| Some(format!(r#" {name}="{}""#, it?))).collect();
            (WWW_AUTHENTICATE, format!("Bearer{}", fields.join(",")))
        };
        let (status, (header, value), advice) = match self {
            Self::NoToken => (
                StatusCode::UNAUTHORIZED,
                challenge(None),
                "Send a token in the header `Authorization: Bearer TOKEN`.".into(),
            ),
            Self::BadToken(cause) => (
                StatusCode::UNAUTHORIZED,
                challenge(Some("invalid_token")),
                format!("The token is not valid: {cause}. Get a new one."),
            ),
            Self::NoFolders => (
                StatusCode::FORBIDDEN,
                challenge(Some("insufficient_scope")),
                "None of your groups has a folder here. Ask the server's operator.".into(),
            ),
            Self::TooOften(wait) => {
                let seconds = wait.as_secs() + 1;
                (
                    StatusCode::TOO_MANY_REQUESTS,
                    (RETRY_AFTER, seconds.to_string()),
                    format!("This token has made too many requests. Wait {seconds} s."),
                )
            }
            Self::Unavailable(what) => (
                StatusCode::SERVICE_UNAVAILABLE,
                (RETRY_AFTER, "1".into()),
                format!("Nothing was done, as {what} cannot be reached. Try again."),
            ),
        };
        let mut response = whole_response(status, "text/plain", advice + "\n");
        response.headers_mut().extend(value.parse().ok().map(|value| (header, value)));
        response
    }
}
