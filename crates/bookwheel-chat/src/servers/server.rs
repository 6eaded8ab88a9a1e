//! The connection to one MCP server, in whichever revision it speaks.

use std::collections::VecDeque;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResult, CompletionContext, GetPromptRequestParams, JsonObject,
    Prompt, PromptMessage, ProtocolVersion, ReadResourceRequestParams, ResourceTemplate,
    ServerCapabilities, SubscriptionFilter, Tool,
};
use rmcp::service::{ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::sync::{RwLock, mpsc::UnboundedSender};
use tokio::time::timeout;

use super::listener::{Listener, Question, Watch};
use super::listing::Listed;
use super::refusal;
use super::target::Link;
use crate::error::{Error, Result};
use crate::model::KEY_VARIABLES;
use crate::piece::Piece;
use crate::terminal::one_line;

/// Long enough for a launcher such as `npx` to fetch its server first.
const CONNECT_TIME: Duration = Duration::from_secs(60);
const REQUEST_TIME: Duration = Duration::from_secs(600);
const BRIEF_TIME: Duration = Duration::from_secs(10);
const MAX_MESSAGE_BYTES: usize = 256 << 20;
const LOG_BYTES: usize = 2000;

/// What a server has besides its listed resources.
#[derive(Default)]
pub struct Offer {
    pub tools: Vec<Tool>,
    pub prompts: Vec<Prompt>,
    pub templates: Vec<ResourceTemplate>,
}

pub struct Server {
    pub name: String,
    pub instructions: Option<String>,
    capabilities: ServerCapabilities,
    peer: Peer<RoleClient>,
    /// Answers the questions in a stateless server's results. Only closing takes it for writing.
    running: RwLock<RunningService<RoleClient, Listener>>,
    listener: Listener,
    offer: Mutex<Arc<Offer>>,
    log: Log,
}

impl Server {
    pub(super) async fn connect(
        link: Link,
        questions: UnboundedSender<Question>,
    ) -> Result<Arc<Self>> {
        let (listener, log) = (Listener::new(questions), Log::default());
        let running = match link {
            Link::Http { url, token } => {
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                config.auth_header = token;
                let transport = StreamableHttpClientTransport::from_config(config);
                open(listener.clone(), transport).await.map_err(|cause| {
                    let cause = one_line(&refusal::without_secrets(&cause, &url), 300);
                    let url = refusal::shown(&url);
                    format!(
                        "cannot connect to {url}: {cause}. Check the URL, and that the server runs. \
                         If it needs a token, name its variable: --server '{url} MY_TOKEN'"
                    )
                })
            }
            Link::Process(command) => start(command.into(), listener.clone(), &log).await,
        };
        let running = running.map_err(Error::Server)?;
        let peer = running.peer().clone();
        // A pin or a mention must show what is there now.
        peer.set_response_cache_config(ClientCacheConfig::disabled()).await;
        let info = peer.peer_info();
        let info = info.as_deref();
        if info.is_some_and(|info| !info.protocol_version.has_initialize()) {
            let lists = SubscriptionFilter::builder().resources_list_changed().tools_list_changed();
            let listening = listener.listen(&peer, lists.prompts_list_changed().build());
            // Without it, the lists stay as they are now.
            let _ = timeout(BRIEF_TIME, listening).await;
        }
        let server = Self {
            name: info.and_then(|it| it.server_info.clone()).map_or("server".into(), |it| it.name),
            instructions: info.and_then(|it| it.instructions.clone()),
            capabilities: info.map(|it| it.capabilities.clone()).unwrap_or_default(),
            peer,
            running: RwLock::new(running),
            listener,
            offer: Mutex::default(),
            log,
        };
        server.refresh().await;
        Ok(Arc::new(server))
    }

    pub(super) async fn refresh(&self) {
        if !self.listener.has_offer_changed.swap(false, Ordering::Relaxed) {
            return;
        }
        let (has, peer) = (&self.capabilities, &self.peer);
        let (tools, prompts, templates) = tokio::join!(
            self.list(has.tools.is_some(), peer.list_all_tools()),
            self.list(has.prompts.is_some(), peer.list_all_prompts()),
            self.list(has.resources.is_some(), peer.list_all_resource_templates()),
        );
        for why in [tools.as_ref().err(), prompts.as_ref().err()].into_iter().flatten() {
            crate::terminal::warn(&format!("{} did not list all that it has: {why}", self.name));
        }
        *self.offer.lock() = Arc::new(Offer {
            tools: tools.unwrap_or_default(),
            prompts: prompts.unwrap_or_default(),
            // Many servers that have no templates do not know the request.
            templates: templates.unwrap_or_default(),
        });
    }

    async fn list<T>(
        &self,
        is_offered: bool,
        all: impl Future<Output = Result<Vec<T>, ServiceError>>,
    ) -> Result<Vec<T>, String> {
        if is_offered { self.within(BRIEF_TIME, all).await } else { Ok(Vec::new()) }
    }

    pub(super) async fn close(&self) {
        // A process that lingers is killed when its transport is dropped.
        let _ = self.running.write().await.close_with_timeout(Duration::from_secs(3)).await;
    }

    pub fn offer(&self) -> Arc<Offer> {
        self.offer.lock().clone()
    }

    /// The listed resources that have arrived, and whether more are on their way. It does not wait.
    pub fn listed(&self) -> (Vec<Arc<[Listed]>>, bool) {
        if self.capabilities.resources.is_none() {
            return (Vec::new(), false);
        }
        self.listener.listing.pages(&self.peer)
    }

    /// The addresses on the first page of the listing.
    pub async fn first_addresses(&self) -> Vec<String> {
        let page = async { Ok(self.peer.list_resources(None).await?.resources) };
        let resources = self.list(self.capabilities.resources.is_some(), page).await;
        resources.unwrap_or_default().into_iter().map(|resource| resource.uri).collect()
    }

    pub async fn read(&self, uri: &str) -> Result<Vec<Piece>, String> {
        let running = self.running.read().await;
        let request = running.read_resource(ReadResourceRequestParams::new(uri));
        let contents = self.within(REQUEST_TIME, request).await?.contents;
        contents.into_iter().map(Piece::from_resource).collect()
    }

    /// Gives `None` if the server does not tell of changes to this resource.
    pub async fn watch(&self, uri: &str) -> Option<Watch> {
        self.capabilities.resources.as_ref()?.subscribe.filter(|can| *can)?;
        timeout(BRIEF_TIME, self.listener.watch(&self.peer, uri)).await.ok()?
    }

    pub async fn call(&self, tool: &str, arguments: JsonObject) -> Result<CallToolResult, String> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        self.within(REQUEST_TIME, self.running.read().await.call_tool(request)).await
    }

    pub async fn prompt(
        &self,
        name: &str,
        arguments: JsonObject,
    ) -> Result<Vec<PromptMessage>, String> {
        let request = GetPromptRequestParams::new(name).with_arguments(arguments);
        Ok(self.within(REQUEST_TIME, self.running.read().await.get_prompt(request)).await?.messages)
    }

    /// Values for a placeholder of a template; none if the server has none, or fails.
    pub async fn complete_template(
        &self,
        template: &str,
        (name, value): (&str, &str),
        earlier: Option<CompletionContext>,
    ) -> Vec<String> {
        self.values(self.peer.complete_resource_argument(template, name, value, earlier)).await
    }

    /// As [`Self::complete_template`], for an argument of a prompt.
    pub async fn complete_prompt(
        &self,
        prompt: &str,
        (name, value): (&str, &str),
        earlier: Option<CompletionContext>,
    ) -> Vec<String> {
        self.values(self.peer.complete_prompt_argument(prompt, name, value, earlier)).await
    }

    async fn values(
        &self,
        completion: impl Future<Output = Result<rmcp::model::CompletionInfo, ServiceError>>,
    ) -> Vec<String> {
        let values = async { Ok(completion.await?.values) };
        self.list(self.capabilities.completions.is_some(), values).await.unwrap_or_default()
    }

    async fn within<T>(
        &self,
        limit: Duration,
        request: impl Future<Output = Result<T, ServiceError>>,
    ) -> Result<T, String> {
        let name = &self.name;
        match timeout(limit, request).await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(ServiceError::McpError(refusal))) => Err(refusal.message.into()),
            Ok(Err(ServiceError::TransportClosed)) => Err(format!(
                "the server {name} has stopped. Start the chat again.{}",
                self.log.tail()
            )),
            Ok(Err(ServiceError::TransportSend(error))) => {
                Err(format!("the server {name} failed: {}", refusal::in_transport(&error)))
            }
            Ok(Err(error)) => Err(format!("the server {name} failed: {error}")),
            Err(_) => Err(format!("the server {name} gave no answer in {} s.", limit.as_secs())),
        }
    }
}

type Running = RunningService<RoleClient, Listener>;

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
struct Log(Arc<Mutex<VecDeque<u8>>>);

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

    fn tail(&self) -> String {
        match String::from_utf8_lossy(self.0.lock().make_contiguous()).trim() {
            "" => String::new(),
            text => format!(" It said:\n{text}"),
        }
    }
}
