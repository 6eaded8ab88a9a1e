//! Serving on Streamable HTTP: listening, and stopping gracefully.

mod endpoint;
mod events;
mod options;
mod shortcut;

use std::{convert::Infallible, io, net::SocketAddr, sync::Arc, time::Duration};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use rmcp::transport::{
    StreamableHttpService, streamable_http_server::session::local::LocalSessionManager,
};
use tokio::{
    net::{TcpListener, ToSocketAddrs},
    task::{JoinHandle, JoinSet},
    time::{sleep, timeout},
};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

pub use self::options::HttpOptions;
use self::{
    endpoint::Endpoint,
    shortcut::{Precedent, Shortcut},
};
use crate::Server;

const PATH: &str = "/mcp";
/// How long a stopping server waits for open requests, and then for their connections.
const REQUEST_GRACE: Duration = Duration::from_secs(5);
const CONNECTION_GRACE: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(50);

/// A server that is listening. Dropping it starts the same stop as [`Self::stop`].
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct HttpServer {
    address: SocketAddr,
    stop_on_drop: DropGuard,
    task: JoinHandle<()>,
}

impl HttpServer {
    /// The address that was bound, with the port that the system chose for port 0.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// The endpoint, such as `http://127.0.0.1:8000/mcp`.
    pub fn url(&self) -> String {
        format!("http://{}{PATH}", self.address)
    }

    /// Takes no more connections, ends the subscriptions, and gives open requests five seconds.
    pub async fn stop(self) {
        drop(self.stop_on_drop);
        if let Err(error) = self.task.await {
            tracing::error!(%error, "the HTTP listener failed");
        }
    }
}

impl<S: Send + Sync + 'static> Server<S> {
    /// Binds `address` and serves `/mcp` in the background, on HTTP/1.1 without TLS.
    pub async fn serve_http(
        &self,
        address: impl ToSocketAddrs,
        options: HttpOptions,
    ) -> io::Result<HttpServer> {
        let listener = TcpListener::bind(address).await?;
        let address = listener.local_addr()?;
        let stopping = CancellationToken::new();
        let (server, closing) = (self.clone(), stopping.clone());
        let connect = move || Ok(server.connection_until(closing.clone()));
        let endpoint = Endpoint {
            mcp: StreamableHttpService::new(
                connect,
                Arc::new(sessions()),
                options.rmcp_config(address),
            ),
            shortcut: Shortcut::new(self),
            bearer: options.bearer,
            open_posts: TaskTracker::new(),
        };
        let task = tokio::spawn(listen(listener, Arc::new(endpoint), stopping.clone()));
        Ok(HttpServer { address, stop_on_drop: stopping.drop_guard(), task })
    }
}

/// Sessions that keep no finished answer for a client to fetch again. `rmcp` would keep each for a
/// minute and look through them all on every message, so that a busy session slows to a crawl.
fn sessions() -> LocalSessionManager {
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.completed_cache_ttl = Duration::ZERO;
    sessions.session_config.sse_retry = None;
    sessions
}

async fn listen<S: Send + Sync + 'static>(
    listener: TcpListener,
    endpoint: Arc<Endpoint<S>>,
    stopping: CancellationToken,
) {
    let graceful = GracefulShutdown::new();
    let mut connections = JoinSet::new();
    while let Some(accepted) = stopping.run_until_cancelled(listener.accept()).await {
        while connections.try_join_next().is_some() {}
        let stream = match accepted {
            Ok((stream, _)) => stream,
            Err(error) => {
                // Usually too many open files, which passes as connections close.
                tracing::warn!(%error, "could not accept a connection");
                sleep(PAUSE_AFTER_FAILED_ACCEPT).await;
                continue;
            }
        };
        // Without this, an event can wait 40 ms for the last one's acknowledgment.
        let _ = stream.set_nodelay(true);
        let (endpoint, precedent) = (endpoint.clone(), Arc::new(Precedent::default()));
        let service = service_fn(move |request| {
            let (endpoint, precedent) = (endpoint.clone(), precedent.clone());
            async move { Ok::<_, Infallible>(endpoint.answer(request, &precedent).await) }
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .serve_connection(TokioIo::new(stream), service);
        connections.spawn(graceful.watch(connection));
    }
    drop(listener);
    let end_sessions = async {
        endpoint.open_posts.close();
        let _ = timeout(REQUEST_GRACE, endpoint.open_posts.wait()).await;
        // This also ends the sessions' GET streams, which never end by themselves.
        endpoint.mcp.config.cancellation_token.cancel();
    };
    let _ =
        tokio::join!(end_sessions, timeout(REQUEST_GRACE + CONNECTION_GRACE, graceful.shutdown()));
}
