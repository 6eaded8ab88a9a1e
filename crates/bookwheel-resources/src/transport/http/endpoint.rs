//! One HTTP request: its path and token, and then `rmcp`'s Streamable HTTP service.

use http_body_util::{BodyExt, Empty, Full};
use hyper::{
    HeaderMap, Method, Request, StatusCode,
    body::{Body, Bytes, Incoming},
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE},
};
use rmcp::transport::{
    StreamableHttpService, streamable_http_server::session::local::LocalSessionManager,
};
use tokio_util::task::TaskTracker;

use super::{PATH, events, options::BearerHook};
use crate::Connection;

type Response = hyper::Response<events::AnyBody>;

pub(super) struct Endpoint<S> {
    pub(super) mcp: StreamableHttpService<Connection<S>, LocalSessionManager>,
    pub(super) bearer: Option<BearerHook>,
    /// The POSTs whose answers are not yet complete.
    pub(super) open_posts: TaskTracker,
}

impl<S: Send + Sync + 'static> Endpoint<S> {
    pub(super) async fn answer(&self, mut request: Request<Incoming>) -> Response {
        if request.uri().path() != PATH {
            return plain(StatusCode::NOT_FOUND, "Nothing is here. The MCP endpoint is /mcp.\n");
        }
        let open_post = (request.method() == Method::POST).then(|| self.open_posts.token());
        if let Some(identify) = &self.bearer {
            let identity = match bearer_token(request.headers()) {
                Some(token) => identify(token.to_owned()).await,
                None => None,
            };
            match identity {
                Some(identity) => request.extensions_mut().extend(identity),
                None => return self.refuse(request).await,
            }
        }
        let response = self.mcp.handle(request).await;
        match open_post {
            Some(open_post) if response.body().size_hint().exact().is_none() => {
                let (head, body) = response.into_parts();
                Response::from_parts(head, events::start(body, open_post).await)
            }
            _ => response,
        }
    }

    /// 401, unless the `Host` or `Origin` is foreign, which no token would mend.
    async fn refuse(&self, request: Request<Incoming>) -> Response {
        let challenge = match bearer_token(request.headers()) {
            Some(_) => r#"Bearer error="invalid_token""#,
            None => "Bearer",
        };
        // `rmcp` checks those two headers first, and does nothing else for this method.
        let mut probe = request.map(|_| Empty::<Bytes>::new());
        *probe.method_mut() = Method::OPTIONS;
        let verdict = self.mcp.handle(probe).await;
        if verdict.status() == StatusCode::FORBIDDEN {
            return verdict;
        }
        let advice = "Send a valid token in the header `Authorization: Bearer TOKEN`.\n";
        let mut response = plain(StatusCode::UNAUTHORIZED, advice);
        response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static(challenge));
        response
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    Some(token.trim()).filter(|token| scheme.eq_ignore_ascii_case("bearer") && !token.is_empty())
}

fn plain(status: StatusCode, text: &'static str) -> Response {
    let mut response = Response::new(Full::from(text).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
    response
}
