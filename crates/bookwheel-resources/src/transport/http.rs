//! Serving on Streamable HTTP: listening, and stopping gracefully.

mod endpoint;
mod events;
mod options;
mod shortcut;
mod site;

use std::{convert::Infallible, io, net::SocketAddr, sync::Arc, time::Duration};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use tokio::{
    net::{TcpListener, ToSocketAddrs},
    task::{JoinHandle, JoinSet},
    time::{sleep, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

pub use self::{
    endpoint::HttpEndpoint,
    options::HttpOptions,
    site::{HttpRequest, HttpResponse, Site, whole_response},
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
    /// Serves `site` in the background, on HTTP/1.1 without TLS.
    pub fn start(listener: TcpListener, site: Arc<impl Site>) -> io::Result<Self> {
        let (address, stopping) = (listener.local_addr()?, CancellationToken::new());
        let task = tokio::spawn(listen(listener, site, stopping.clone()));
        Ok(Self { address, stop_on_drop: stopping.drop_guard(), task })
    }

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
        let endpoint = HttpEndpoint::new(self, listener.local_addr()?, options);
        HttpServer::start(listener, Arc::new(endpoint))
    }
}

async fn listen(listener: TcpListener, site: Arc<impl Site>, stopping: CancellationToken) {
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
        let (site, precedent) = (site.clone(), Arc::default());
        let service = service_fn(move |request| {
            let (site, precedent) = (site.clone(), Arc::clone(&precedent));
            async move { Ok::<_, Infallible>(site.answer(HttpRequest { request, precedent }).await) }
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .serve_connection(TokioIo::new(stream), service);
        connections.spawn(graceful.watch(connection));
    }
    drop(listener);
    let _ =
        tokio::join!(site.finish(), timeout(REQUEST_GRACE + CONNECTION_GRACE, graceful.shutdown()));
}
