//! What a server says unasked: that something has changed, or a question for the user.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rmcp::model::{
    ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction,
    Implementation, ResourceUpdatedNotificationParam, ServerNotification, SubscribeRequestParams,
    SubscriptionFilter, UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, Peer, RoleClient};
use serde_json::Value;
use tokio::sync::{mpsc::UnboundedSender, oneshot};
use tokio::task::JoinHandle;

use super::listing::Listing;

/// A form that a server wants the user to fill in.
pub struct Question {
    pub server: String,
    pub message: String,
    pub schema: Value,
    /// Takes the fields' values, or `None` to decline.
    pub answer: oneshot::Sender<Option<Value>>,
}

#[derive(Clone)]
pub struct Listener {
    questions: UnboundedSender<Question>,
    pub listing: Arc<Listing>,
    pub has_offer_changed: Arc<AtomicBool>,
    updated: Arc<Mutex<HashSet<String>>>,
}

impl Listener {
    pub fn new(questions: UnboundedSender<Question>) -> Self {
        let has_offer_changed = Arc::new(true.into());
        Self { questions, listing: Arc::default(), has_offer_changed, updated: Arc::default() }
    }

    fn resource_list_changed(&self) {
        self.listing.mark_changed();
    }

    fn offer_changed(&self) {
        self.has_offer_changed.store(true, Ordering::Relaxed);
    }

    /// Opens a stream of the stateless revision; older ones send the same to the handler below.
    pub async fn listen(
        &self,
        peer: &Peer<RoleClient>,
        filter: SubscriptionFilter,
    ) -> Option<JoinHandle<()>> {
        let wanted = filter.resource_subscriptions.clone();
        let mut stream = peer.listen(filter).await.ok()?;
        if wanted.is_some() && stream.acknowledged().resource_subscriptions != wanted {
            return None;
        }
        let listener = self.clone();
        Some(tokio::spawn(async move {
            while let Ok(Some(notification)) = stream.next().await {
                match notification {
                    ServerNotification::ResourceUpdatedNotification(update) => {
                        listener.updated.lock().insert(update.params.uri);
                    }
                    ServerNotification::ResourceListChangedNotification(_) => {
                        listener.resource_list_changed();
                    }
                    _ => listener.offer_changed(),
                }
            }
        }))
    }

    pub async fn watch(&self, peer: &Peer<RoleClient>, uri: &str) -> Option<Watch> {
        let stream = if peer.peer_info()?.protocol_version.has_initialize() {
            #[expect(deprecated, reason = "the older revisions have no other way")]
            peer.subscribe(SubscribeRequestParams::new(uri)).await.ok()?;
            None
        } else {
            let filter = SubscriptionFilter::builder().resource_subscriptions([uri]).build();
            Some(self.listen(peer, filter).await?)
        };
        Some(Watch { uri: uri.into(), peer: peer.clone(), updated: self.updated.clone(), stream })
    }
}

/// A subscription to one resource, which ends when this is dropped.
pub struct Watch {
    uri: String,
    peer: Peer<RoleClient>,
    updated: Arc<Mutex<HashSet<String>>>,
    stream: Option<JoinHandle<()>>,
}

impl Watch {
    /// Whether the resource has changed since the last call, or `None` if the server has stopped telling.
    pub fn take_change(&self) -> Option<bool> {
        let has_ended = self.stream.as_ref().is_some_and(JoinHandle::is_finished);
        (!has_ended).then(|| self.updated.lock().remove(&self.uri))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some(stream) = &self.stream {
            return stream.abort();
        }
        let (peer, request) = (self.peer.clone(), UnsubscribeRequestParams::new(&self.uri));
        #[expect(deprecated, reason = "the older revisions have no other way")]
        tokio::spawn(async move { peer.unsubscribe(request).await });
    }
}

type Context = NotificationContext<RoleClient>;

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let identity = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        let mut capabilities = ClientCapabilities::default();
        capabilities.elicitation = serde_json::from_value(serde_json::json!({"form": {}})).ok();
        ClientConfig::new(capabilities, identity)
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let (answer, answered) = oneshot::channel();
        if let ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } =
            request
        {
            let identity = context.peer.peer_info().and_then(|info| info.server_info.clone());
            let server = identity.map(|it| it.name).unwrap_or_default();
            let schema = serde_json::to_value(requested_schema).unwrap_or_default();
            // A question that nobody takes is declined below.
            let _ = self.questions.send(Question { server, message, schema, answer });
        } else {
            drop(answer);
        }
        Ok(match answered.await {
            Ok(Some(fields)) => ElicitResult::new(ElicitationAction::Accept).with_content(fields),
            _ => ElicitResult::new(ElicitationAction::Decline),
        })
    }

    async fn on_resource_updated(&self, update: ResourceUpdatedNotificationParam, _: Context) {
        self.updated.lock().insert(update.uri);
    }

    async fn on_resource_list_changed(&self, _: Context) {
        self.resource_list_changed();
    }

    async fn on_tool_list_changed(&self, _: Context) {
        self.offer_changed();
    }

    async fn on_prompt_list_changed(&self, _: Context) {
        self.offer_changed();
    }
}
