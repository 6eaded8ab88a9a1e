//! One HTTP request: its path and token, and then `rmcp`'s Streamable HTTP service.

use http_body_util::{BodyExt, Either, Full};
use hyper::{
    HeaderMap, Method, Request, StatusCode,
    body::{Body, Bytes, Incoming},
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE},
};
use rmcp::transport::{
    StreamableHttpService, streamable_http_server::session::local::LocalSessionManager,
};
use tokio_util::task::TaskTracker;

use super::{
    PATH, events,
    options::BearerHook,
    shortcut::{Precedent, Shortcut, is_stateless_read, plain_read},
};
use crate::Connection;

type Response = hyper::Response<events::AnyBody>;
/// Still on the wire, or read already.
type RequestBody = Either<Incoming, Full<Bytes>>;

pub(super) struct Endpoint<S> {
    pub(super) mcp: StreamableHttpService<Connection<S>, LocalSessionManager>,
    pub(super) shortcut: Shortcut<S>,
    pub(super) bearer: Option<BearerHook>,
    /// The POSTs whose answers are not yet complete.
    pub(super) open_posts: TaskTracker,
}

impl<S: Send + Sync + 'static> Endpoint<S> {
    pub(super) async fn answer(
        &self,
        mut request: Request<Incoming>,
        precedent: &Precedent,
    ) -> Response {
        if request.uri().path() != PATH {
            return plain(StatusCode::NOT_FOUND, "Nothing is here. The MCP endpoint is /mcp.\n");
        }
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
        if request.method() != Method::POST {
            let mut response = self.pass_to_rmcp(request.map(Either::Left)).await;
            // The Python client takes `rmcp`'s 202 for a session that failed to end.
            if response.status() == StatusCode::ACCEPTED {
                *response.status_mut() = StatusCode::NO_CONTENT;
            }
            return response;
        }
        if request.body().size_hint().lower() > self.mcp.config.max_request_body_bytes as u64 {
            return too_large(request.into_body());
        }
        let open_post = self.open_posts.token();
        let response = if is_stateless_read(request.headers()) {
            self.read(request, precedent).await
        } else {
            self.pass_to_rmcp(request.map(Either::Left)).await
        };
        if response.body().size_hint().exact().is_some() {
            return response;
        }
        let (head, body) = response.into_parts();
        Response::from_parts(head, events::start(body, open_post).await)
    }

    async fn pass_to_rmcp(&self, request: Request<RequestBody>) -> Response {
        // Boxed, or its seven kilobytes would be copied with each future that holds it.
        Box::pin(self.mcp.handle(request)).await
    }

    async fn read(&self, request: Request<Incoming>, precedent: &Precedent) -> Response {
        let (head, body) = request.into_parts();
        if !precedent.covers(&head) || body.size_hint().exact().is_none() {
            let (uri, headers) = (head.uri.clone(), head.headers.clone());
            let response = self.pass_to_rmcp(Request::from_parts(head, Either::Left(body))).await;
            if response.status() == StatusCode::OK {
                precedent.set(uri, headers);
            }
            return response;
        }
        let Ok(body) = body.collect().await.map(|body| body.to_bytes()) else {
            return plain(StatusCode::BAD_REQUEST, "The body was cut short. Send it again.\n");
        };
        let Some(read) = plain_read(&head, &body) else {
            return self.pass_to_rmcp(Request::from_parts(head, Either::Right(body.into()))).await;
        };
        match serde_json::to_vec(&self.shortcut.read(head, read).await) {
            Ok(json) => whole(StatusCode::OK, "application/json", json.into()),
            Err(_) => plain(StatusCode::INTERNAL_SERVER_ERROR, "The answer is not JSON.\n"),
        }
    }

    /// 401, unless the `Host` or `Origin` is foreign, which no token would mend.
    async fn refuse(&self, mut request: Request<Incoming>) -> Response {
        let challenge = match bearer_token(request.headers()) {
            Some(_) => r#"Bearer error="invalid_token""#,
            None => "Bearer",
        };
        // `rmcp` checks those two headers first, and does nothing else for this method.
        *request.method_mut() = Method::OPTIONS;
        let verdict = self.pass_to_rmcp(request.map(Either::Left)).await;
        if verdict.status() == StatusCode::FORBIDDEN {
            return verdict;
        }
        let advice = "Send a valid token in the header `Authorization: Bearer TOKEN`.\n";
        let mut response = plain(StatusCode::UNAUTHORIZED, advice);
        response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static(challenge));
        response
    }
}

/// Answers from the declared length, without waiting for the body.
fn too_large(mut body: Incoming) -> Response {
    // A client that is cut off while it sends never sees the answer, so it gets a moment to finish.
    let discard = async move { while let Some(Ok(_)) = body.frame().await {} };
    tokio::spawn(tokio::time::timeout(std::time::Duration::from_secs(2), discard));
    plain(
        StatusCode::PAYLOAD_TOO_LARGE,
        "The body is over this server's limit. Send less at once.\n",
    )
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    Some(token.trim()).filter(|token| scheme.eq_ignore_ascii_case("bearer") && !token.is_empty())
}

fn plain(status: StatusCode, text: &'static str) -> Response {
    whole(status, "text/plain", text.into())
}

fn whole(status: StatusCode, content_type: &'static str, body: Bytes) -> Response {
    let mut response = Response::new(Full::new(body).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
