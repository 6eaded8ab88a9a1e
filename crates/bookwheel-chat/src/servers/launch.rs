//! Starting a server, or reaching it by its URL.

use std::collections::VecDeque;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::time::timeout;

use super::listener::Listener;
use super::refusal;
use super::target::Link;
use crate::model::KEY_VARIABLES;
use crate::terminal::one_line;

/// Long enough for a launcher such as `npx` to fetch its server first.
const CONNECT_TIME: Duration = Duration::from_secs(60);
const MAX_MESSAGE_BYTES: usize = 256 << 20;
const LOG_BYTES: usize = 2000;

pub(super) type Running = RunningService<RoleClient, Listener>;

/// The error names the cause and the next step.
pub(super) async fn launch(link: Link, listener: Listener, log: &Log) -> Result<Running, String> {
    match link {
        Link::Http { url, token } => {
            let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            config.auth_header = token;
            let transport = StreamableHttpClientTransport::from_config(config);
            open(listener, transport).await.map_err(|cause| {
                let cause = one_line(&refusal::without_secrets(&cause, &url), 300);
                let url = refusal::shown(&url);
                format!(
                    "cannot connect to {url}: {cause}. Check the URL, and that the server runs. \
                         If it needs a token, name its variable: --server '{url} MY_TOKEN'"
                )
            })
        }
        Link::Process(command) => start(command.into(), listener, log).await,
    }
}

/// The child gets a process group of its own, so Ctrl-C does not reach it.
async fn start(
    mut command: tokio::process::Command,
    listener: Listener,
    log: &Log,
) -> Result<Running, String> {
    let program = command.as_std().get_program().display().to_string();
    for variable in KEY_VARIABLES {
        command.env_remove(variable);
    }
    let child = TokioChildProcess::builder(command).stderr(Stdio::piped());
    let (transport, stderr) =
        child.max_line_length(MAX_MESSAGE_BYTES).spawn().map_err(|cause| {
            format!("cannot start `{program}`: {cause}. Check the command, or give its full path.")
        })?;
    let logging = tokio::spawn(log.clone().follow(stderr));
    match open(listener, transport).await {
        Ok(running) => Ok(running),
        Err(cause) => {
            // Its last words may still be in the pipe.
            let _ = timeout(Duration::from_secs(1), logging).await;
            Err(format!("`{program}` did not start as an MCP server ({cause}).{}", log.tail()))
        }
    }
}

async fn open<E: std::error::Error + Send + Sync + 'static, A>(
    listener: Listener,
    transport: impl IntoTransport<RoleClient, E, A>,
) -> Result<Running, String> {
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: Some(ProtocolVersion::V_2025_11_25),
    };
    let opened = timeout(CONNECT_TIME, listener.serve_with_lifecycle(transport, lifecycle)).await;
    let opened = opened.map_err(|_| format!("no answer in {} s", CONNECT_TIME.as_secs()))?;
    opened.map_err(|error| refusal::at_start(&error))
}

/// The end of a child's standard error, which would garble the chat if it were shown as it came.
#[derive(Clone, Default)]
pub(super) struct Log(Arc<Mutex<VecDeque<u8>>>);

impl Log {
    async fn follow(self, stderr: Option<ChildStderr>) {
        let Some(mut stderr) = stderr else { return };
        let mut chunk = [0; LOG_BYTES];
        while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
            let mut kept = self.0.lock();
            kept.extend(&chunk[..length]);
            let excess = kept.len().saturating_sub(LOG_BYTES);
            kept.drain(..excess);
        }
    }

    pub fn tail(&self) -> String {
        match String::from_utf8_lossy(self.0.lock().make_contiguous()).trim() {
            "" => String::new(),
            text => format!(" It said:\n{text}"),
        }
    }
}
