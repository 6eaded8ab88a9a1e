//! One HTTP request: its path and token, and then `rmcp`'s Streamable HTTP service.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use http_body_util::{BodyExt, Either, Full};
use hyper::{
    Method, Request, StatusCode,
    body::{Body, Bytes, Incoming},
    header::{HeaderValue, WWW_AUTHENTICATE},
};
use rmcp::transport::{
    StreamableHttpService, streamable_http_server::session::local::LocalSessionManager,
};
use tokio::time::timeout;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    HttpOptions, HttpRequest, HttpResponse as Response, PATH, REQUEST_GRACE, Site, events,
    options::BearerHook,
    shortcut::{Precedent, Shortcut, is_stateless_read, plain_read},
    whole_response,
};
use crate::{Connection, Server};

/// Still on the wire, or read already.
type RequestBody = Either<Incoming, Full<Bytes>>;

/// A server's `/mcp`, with sessions of its own.
pub struct HttpEndpoint<S> {
    mcp: StreamableHttpService<Connection<S>, LocalSessionManager>,
    shortcut: Shortcut<S>,
    bearer: Option<BearerHook>,
    /// The POSTs whose answers are not yet complete.
    open_posts: TaskTracker,
    subscriptions: CancellationToken,
}

impl<S: Send + Sync + 'static> Site for HttpEndpoint<S> {
    async fn answer(&self, mut request: HttpRequest) -> Response {
        if request.path() != PATH {
            return plain(StatusCode::NOT_FOUND, "Nothing is here. The MCP endpoint is /mcp.\n");
        }
        if let Some(identify) = &self.bearer {
            let identity = match request.bearer_token() {
                Some(token) => identify(token.to_owned()).await,
                None => None,
            };
            match identity {
                Some(identity) => request.request.extensions_mut().extend(identity),
                None => return self.refuse(request).await,
            }
        }
        self.admitted(request.request, &request.precedent).await
    }

    async fn finish(&self) {
        self.subscriptions.cancel();
        self.open_posts.close();
        let _ = timeout(REQUEST_GRACE, self.open_posts.wait()).await;
        self.close();
    }
}

impl<S: Send + Sync + 'static> HttpEndpoint<S> {
    /// For a listener that is bound to `address`. It needs a Tokio runtime.
    pub fn new(server: &Server<S>, address: SocketAddr, options: HttpOptions) -> Self {
        let subscriptions = CancellationToken::new();
        let (connecting, closing) = (server.clone(), subscriptions.clone());
        let connect = move || Ok(connecting.connection_until(closing.clone()));
        Self {
            mcp: StreamableHttpService::new(
                connect,
                Arc::new(sessions()),
                options.rmcp_config(address),
            ),
            shortcut: Shortcut::new(server),
            bearer: options.bearer,
            open_posts: TaskTracker::new(),
            subscriptions,
        }
    }

    /// Ends every session and stream at once.
    pub fn close(&self) {
        self.subscriptions.cancel();
        // This also ends the sessions' GET streams, which never end by themselves.
        self.mcp.config.cancellation_token.cancel();
    }

    /// The 403 for a request whose `Host` or `Origin` is foreign. It does nothing else with it.
    pub async fn forbids(&self, HttpRequest { mut request, .. }: HttpRequest) -> Option<Response> {
        // `rmcp` checks those two headers first, and does nothing else for this method.
        *request.method_mut() = Method::OPTIONS;
        let verdict = self.pass_to_rmcp(request.map(Either::Left)).await;
        Some(verdict).filter(|verdict| verdict.status() == StatusCode::FORBIDDEN)
    }

    async fn admitted(&self, request: Request<Incoming>, precedent: &Precedent) -> Response {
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
            Ok(json) => whole_response(StatusCode::OK, "application/json", json),
            Err(_) => plain(StatusCode::INTERNAL_SERVER_ERROR, "The answer is not JSON.\n"),
        }
    }

    /// 401, unless the `Host` or `Origin` is foreign, which no token would mend.
    async fn refuse(&self, request: HttpRequest) -> Response {
        let challenge =
            request.bearer_token().map_or("Bearer", |_| r#"Bearer error="invalid_token""#);
        if let Some(forbidden) = self.forbids(request).await {
            return forbidden;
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
    tokio::spawn(timeout(Duration::from_secs(2), discard));
    plain(
        StatusCode::PAYLOAD_TOO_LARGE,
        "The body is over this server's limit. Send less at once.\n",
    )
}

/// Sessions that keep no finished answer for a client to fetch again. `rmcp` would keep each for a
/// minute and look through them all on every message, so that a busy session slows to a crawl.
fn sessions() -> LocalSessionManager {
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.completed_cache_ttl = Duration::ZERO;
    sessions.session_config.sse_retry = None;
    sessions
}

fn plain(status: StatusCode, text: &'static str) -> Response {
    whole_response(status, "text/plain", text)
}
