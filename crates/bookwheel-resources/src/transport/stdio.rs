//! Serving one client on standard input and output, or on any pair of streams.

use std::{io, time::Duration};

use rmcp::{
    ErrorData, RoleServer, Service, ServiceExt,
    model::{ClientNotification, ClientRequest, ServerConfig, ServerResult},
    service::{NotificationContext, RequestContext, ServerInitializeError},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::timeout,
};

use super::lines::Lines;
use crate::Server;

/// After the input has ended, how long to wait for each further answer.
const PATIENCE: Duration = Duration::from_secs(1);

impl<S: Send + Sync + 'static> Server<S> {
    /// Serves one client on standard input and output, until it closes either.
    ///
    /// A line that is not JSON, not UTF-8, or longer than [`MAX_LINE_BYTES`](crate::MAX_LINE_BYTES)
    /// is answered with an error, and serving goes on. When the input ends, this returns as soon as
    /// no request is open; open requests are dropped once a second passes without an answer.
    ///
    /// The runtime needs its I/O and time drivers. A current-thread runtime answers soonest.
    pub async fn serve_stdio(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if let Some(input) = super::socket::Socket::new(io::stdin())
            && let Some(output) = super::socket::Socket::new(io::stdout())
        {
            return self.serve_streams(input, output).await;
        }
        let (input, output) = rmcp::transport::io::stdio_pipes();
        self.serve_streams(input, output).await
    }

    /// [`Self::serve_stdio`] on streams of your own.
    pub async fn serve_streams(
        &self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<()> {
        let (lines, output) = Lines::new(Box::new(input), Box::new(output));
        let running = match Boxed(self.connection_until(output.closed.clone())).serve(lines).await {
            Ok(running) => running,
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            Err(_) if output.closed.is_cancelled() => return Ok(()),
            Err(error) => return Err(io::Error::other(error)),
        };
        let answers_have_stopped = async {
            output.closed.cancelled().await;
            while timeout(PATIENCE, output.wrote.notified()).await.is_ok() {}
        };
        tokio::select! {
            ended = running.waiting() => ended.map(drop).map_err(io::Error::other),
            () = answers_have_stopped => Ok(()),
        }
    }
}

/// Puts each request's future on the heap at once. It has several kilobytes, and copying it on its
/// way into a task took almost half the time of a read.
struct Boxed<T>(T);

impl<T: Service<RoleServer>> Service<RoleServer> for Boxed<T> {
    fn handle_request(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> impl Future<Output = Result<ServerResult, ErrorData>> + Send + '_ {
        Box::pin(self.0.handle_request(request, context))
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.0.handle_notification(notification, context).await
    }

    fn get_info(&self) -> ServerConfig {
        self.0.get_info()
    }
}
