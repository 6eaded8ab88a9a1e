//! What a listener serves, for programs that put their own routes or guards before MCP.

use std::sync::Arc;

use http_body_util::{BodyExt, Full};
use hyper::{
    HeaderMap, Method, Request, StatusCode,
    body::{Bytes, Incoming},
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue},
};

use super::{events::AnyBody, shortcut::Precedent};

/// An answer, whose body may be a stream of events.
pub type HttpResponse = hyper::Response<AnyBody>;

/// Answers requests for an [`HttpServer`](super::HttpServer). An
/// [`HttpEndpoint`](super::HttpEndpoint) is one; a site of your own can pass requests on to
/// several, such as one for each user.
pub trait Site: Send + Sync + 'static {
    /// Answers one request.
    fn answer(&self, request: HttpRequest) -> impl Future<Output = HttpResponse> + Send;

    /// Called once no more connections are taken. It should end the streams that are open.
    fn finish(&self) -> impl Future<Output = ()> + Send;
}

/// A request whose body has not been read yet.
pub struct HttpRequest {
    pub(super) request: Request<Incoming>,
    pub(super) precedent: Arc<Precedent>,
}

impl HttpRequest {
    /// Such as `POST`.
    pub fn method(&self) -> &Method {
        self.request.method()
    }

    /// Without the query.
    pub fn path(&self) -> &str {
        self.request.uri().path()
    }

    /// All the headers.
    pub fn headers(&self) -> &HeaderMap {
        self.request.headers()
    }

    /// What follows `Authorization: Bearer`.
    pub fn bearer_token(&self) -> Option<&str> {
        let (scheme, token) = self.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        Some(token.trim())
            .filter(|token| scheme.eq_ignore_ascii_case("bearer") && !token.is_empty())
    }
}

/// An answer that is all there.
pub fn whole_response(
    status: StatusCode,
    content_type: &'static str,
    body: impl Into<Bytes>,
) -> HttpResponse {
    let mut response = HttpResponse::new(Full::new(body.into()).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
