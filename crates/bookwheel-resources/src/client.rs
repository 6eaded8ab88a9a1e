//! A client for tests and small programs, in this process or over any transport of `rmcp`'s.

use std::ops::Deref;

use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::{
    ClientHandler, Peer, RoleClient, ServiceError,
    model::{
        CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, Implementation,
        ProtocolVersion, ReadResourceRequestParams, ResourceContents,
        ResourceUpdatedNotificationParam, ServerNotification, SubscribeRequestParams,
        SubscriptionFilter,
    },
    service::{
        ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
        RunningService,
    },
    transport::IntoTransport,
};
use serde_json::Value;
use tokio::{
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    task::JoinSet,
};

use crate::{Change, Server};

const PIPE_BYTES: usize = 64 * 1024;

/// A resource's content, decoded by its MIME type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Data {
    /// Text of any type but JSON.
    Text(String),
    /// `application/json`, or a type that ends in `+json`.
    Json(Value),
    /// A blob of any type but JSON.
    Bytes(Vec<u8>),
}

/// Why a client's call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The opening exchange failed.
    #[error("could not connect: {0}")]
    Connect(#[source] Box<ClientInitializeError>),
    /// The server answered with an error, or has gone.
    #[error(transparent)]
    Request(#[from] ServiceError),
    /// The answer is not what it says it is, or not what was asked for.
    #[error("{0}")]
    Answer(String),
}

impl TryFrom<ResourceContents> for Data {
    type Error = ClientError;

    fn try_from(contents: ResourceContents) -> Result<Self, ClientError> {
        let (uri, mime_type, data) = match contents {
            ResourceContents::TextResourceContents { uri, mime_type, text, .. } => {
                (uri, mime_type, Self::Text(text))
            }
            ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => {
                let bytes = (BASE64_STANDARD.decode(blob)).map_err(|error| {
                    ClientError::Answer(format!("{uri} is not base64: {error}"))
                })?;
                (uri, mime_type, Self::Bytes(bytes))
            }
            _ => return Err(ClientError::Answer("the content is neither text nor a blob".into())),
        };
        let json = match &data {
            _ if !mime_type.as_deref().is_some_and(is_json) => return Ok(data),
            Self::Text(text) => serde_json::from_str(text),
            Self::Bytes(bytes) => serde_json::from_slice(bytes),
            Self::Json(_) => return Ok(data),
        };
        json.map(Self::Json)
            .map_err(|error| ClientError::Answer(format!("{uri} is not JSON: {error}")))
    }
}

fn is_json(mime_type: &str) -> bool {
    let essence = mime_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    essence == "application/json" || essence.ends_with("+json")
}

/// A connected client. It dereferences to `rmcp`'s [`Peer`], which has the rest of the protocol.
///
/// ```
/// use bookwheel_resources::{Client, Content, Data, ResourceRouter, Route, Server};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let primes = Route::constant("primes", "math://primes", Content::json(&[2, 3, 5])?);
/// let resources = ResourceRouter::new().with_route(primes)?;
/// let server = Server::builder("math", "1.0").with_resources(resources).build(())?;
///
/// let client = Client::connect(&server).await?;
/// assert_eq!(client.read_resource("math://primes").await?, Data::Json([2, 3, 5].into()));
/// # Ok(()) }
/// ```
pub struct Client {
    running: RunningService<RoleClient, Listener>,
    revision: ProtocolVersion,
    changes: UnboundedReceiver<Change>,
    /// The streams of [`Self::watch`], which end with the client.
    streams: JoinSet<()>,
}

impl Client {
    /// Connects to a server in this process, in the newest revision. Messages are serialised and
    /// framed just as on standard streams.
    pub async fn connect<S: Send + Sync + 'static>(
        server: &Server<S>,
    ) -> Result<Self, ClientError> {
        Self::connect_as(server, ProtocolVersion::V_2026_07_28).await
    }

    /// [`Self::connect`], in the revision given.
    pub async fn connect_as<S: Send + Sync + 'static>(
        server: &Server<S>,
        revision: ProtocolVersion,
    ) -> Result<Self, ClientError> {
        let (client_end, server_end) = tokio::io::duplex(PIPE_BYTES);
        let (input, output) = tokio::io::split(server_end);
        let server = server.clone();
        tokio::spawn(async move { server.serve_streams(input, output).await });
        Self::connect_over(client_end, revision).await
    }

    /// Connects to any server, over a transport such as a child process or HTTP.
    pub async fn connect_over<E: std::error::Error + Send + Sync + 'static, A>(
        transport: impl IntoTransport<RoleClient, E, A>,
        revision: ProtocolVersion,
    ) -> Result<Self, ClientError> {
        let lifecycle = if revision.has_initialize() {
            ClientLifecycleMode::Initialize
        } else {
            ClientLifecycleMode::Discover { preferred_versions: vec![revision.clone()] }
        };
        let (sender, changes) = unbounded_channel();
        let listener = Listener { revision: revision.clone(), changes: sender };
        let running = (listener.serve_with_lifecycle(transport, lifecycle).await)
            .map_err(|error| ClientError::Connect(Box::new(error)))?;
        Ok(Self { running, revision, changes, streams: JoinSet::new() })
    }

    /// Reads a resource that has one content. For several, see [`Self::read_contents`].
    pub async fn read_resource(&self, uri: &str) -> Result<Data, ClientError> {
        match <[Data; 1]>::try_from(self.read_contents(uri).await?) {
            Ok([only]) => Ok(only),
            Err(all) => Err(ClientError::Answer(format!(
                "{uri} has {} contents; read it with `read_contents`",
                all.len()
            ))),
        }
    }

    /// Reads all the contents of a resource.
    pub async fn read_contents(&self, uri: &str) -> Result<Vec<Data>, ClientError> {
        let result = self.running.read_resource(ReadResourceRequestParams::new(uri)).await?;
        result.contents.into_iter().map(Data::try_from).collect()
    }

    /// Calls a tool with a JSON object of arguments. A tool error is an `Ok` with `is_error` set.
    pub async fn call_tool(
        &self,
        name: &str,
        arguments: Value,
    ) -> Result<CallToolResult, ClientError> {
        let mut call = CallToolRequestParams::new(name.to_owned());
        call.arguments = serde_json::from_value(arguments).map_err(|error| {
            ClientError::Answer(format!("arguments must be an object: {error}"))
        })?;
        Ok(self.running.call_tool(call).await?)
    }

    /// Asks for changes to these addresses and to the lists, in the way of the client's revision.
    /// They arrive through [`Self::next_change`].
    pub async fn watch(&mut self, uris: &[&str]) -> Result<(), ClientError> {
        if self.revision.has_initialize() {
            for uri in uris {
                #[expect(deprecated, reason = "the older revisions have no other way")]
                self.running.subscribe(SubscribeRequestParams::new(*uri)).await?;
            }
            return Ok(());
        }
        let mut filter = SubscriptionFilter::builder().resource_subscriptions(uris.iter().copied());
        if self.streams.is_empty() {
            filter = filter.resources_list_changed().tools_list_changed().prompts_list_changed();
        }
        let mut stream = self.running.listen(filter.build()).await?;
        let accepted = stream.acknowledged().resource_subscriptions.as_deref().unwrap_or_default();
        if let Some(uri) = uris.iter().find(|uri| accepted.iter().all(|taken| taken != *uri)) {
            return Err(ClientError::Answer(format!("the server will not watch {uri}")));
        }
        let listener = self.running.service().clone();
        self.streams.spawn(async move {
            while let Ok(Some(notification)) = stream.next().await {
                listener.heard(match notification {
                    ServerNotification::ResourceUpdatedNotification(update) => {
                        Change::Updated(update.params.uri)
                    }
                    ServerNotification::ResourceListChangedNotification(_) => Change::ResourceList,
                    ServerNotification::ToolListChangedNotification(_) => Change::ToolList,
                    ServerNotification::PromptListChangedNotification(_) => Change::PromptList,
                    _ => continue,
                });
            }
        });
        Ok(())
    }

    /// Waits for the next change. It waits for ever if none comes, so put a time-out around it.
    pub async fn next_change(&mut self) -> Option<Change> {
        self.changes.recv().await
    }
}

impl Deref for Client {
    type Target = Peer<RoleClient>;

    fn deref(&self) -> &Self::Target {
        self.running.peer()
    }
}

#[derive(Clone)]
struct Listener {
    revision: ProtocolVersion,
    changes: UnboundedSender<Change>,
}

impl Listener {
    fn heard(&self, change: Change) {
        // This fails only once the client has been dropped.
        let _ = self.changes.send(change);
    }
}

type Context = NotificationContext<RoleClient>;

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let identity = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), identity)
            .with_protocol_version(self.revision.clone())
    }

    async fn on_resource_updated(&self, update: ResourceUpdatedNotificationParam, _: Context) {
        self.heard(Change::Updated(update.uri));
    }

    async fn on_resource_list_changed(&self, _: Context) {
        self.heard(Change::ResourceList);
    }

    async fn on_tool_list_changed(&self, _: Context) {
        self.heard(Change::ToolList);
    }

    async fn on_prompt_list_changed(&self, _: Context) {
        self.heard(Change::PromptList);
    }
}
