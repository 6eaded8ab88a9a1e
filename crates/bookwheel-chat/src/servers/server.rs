//! The connection to one MCP server, in whichever revision it speaks.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResult, CompletionContext, GetPromptRequestParams, JsonObject,
    Prompt, PromptMessage, ReadResourceRequestParams, ResourceTemplate, ServerCapabilities,
    SubscriptionFilter, Tool,
};
use rmcp::service::ClientCacheConfig;
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::{RwLock, mpsc::UnboundedSender};
use tokio::time::timeout;

use super::launch::{Log, Running, launch};
use super::listener::{Listener, Question, Watch};
use super::listing::Listed;
use super::refusal;
use super::target::Link;
use crate::error::{Error, Result};
use crate::piece::Piece;

const REQUEST_TIME: Duration = Duration::from_secs(600);
const BRIEF_TIME: Duration = Duration::from_secs(10);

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
    running: RwLock<Running>,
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
        let running = launch(link, listener.clone(), &log).await.map_err(Error::Server)?;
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
        let old = self.offer();
        *self.offer.lock() = Arc::new(Offer {
            tools: tools.unwrap_or_else(|_| old.tools.clone()),
            prompts: prompts.unwrap_or_else(|_| old.prompts.clone()),
            // Many servers that have no templates do not know the request.
            templates: templates.unwrap_or_else(|_| old.templates.clone()),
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
