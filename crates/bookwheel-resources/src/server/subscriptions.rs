//! One connection's subscriptions, in both of the protocol's styles.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rmcp::{
    Peer, RoleServer,
    model::SubscriptionFilter,
    service::{SubscriptionContext, SubscriptionSendError},
};
use tokio_util::task::AbortOnDropHandle;

use crate::{Change, Notifier, ResourceRouter, notifier::Mailbox};

/// Through 2025-11-25: the session hears of every list, and of the addresses that it subscribes to.
#[derive(Default)]
pub(super) struct Session {
    mailbox: OnceLock<Arc<Mailbox>>,
    delivery: OnceLock<AbortOnDropHandle<()>>,
}

impl Session {
    /// Collects changes from the first call on.
    pub(super) fn mailbox(&self, notifier: &Notifier) -> &Arc<Mailbox> {
        let lists = || vec![Change::ResourceList, Change::ToolList, Change::PromptList];
        self.mailbox.get_or_init(|| notifier.open_mailbox(lists()))
    }

    /// Sends changes from the first call on, until the session is dropped.
    pub(super) fn deliver(&self, notifier: &Notifier, peer: Peer<RoleServer>) {
        self.delivery.get_or_init(|| {
            let mailbox = self.mailbox(notifier).clone();
            AbortOnDropHandle::new(tokio::spawn(async move {
                let peer = &peer;
                mailbox
                    .deliver(|notification| async move {
                        // An HTTP session outlives the stream that a failed send was meant for.
                        peer.send_notification(notification).await.is_ok()
                            || !peer.is_transport_closed()
                    })
                    .await;
            }))
        });
    }
}

/// From 2026-07-28: each `subscriptions/listen` request is a stream with a filter of its own.
#[derive(Default)]
pub(super) struct Streams {
    /// `rmcp` acknowledges a stream between accepting and running it. Its mailbox is opened on
    /// acceptance and waits here, so that no change after the acknowledgment is missed.
    accepted: Mutex<Vec<(SubscriptionFilter, Arc<Mailbox>)>>,
}

impl Streams {
    /// Accepts the lists, and those addresses that some route takes.
    pub(super) fn accept<S>(
        &self,
        resources: &ResourceRouter<S>,
        requested: &SubscriptionFilter,
    ) -> SubscriptionFilter {
        let lists = [
            (requested.resources_list_changed, Change::ResourceList),
            (requested.tools_list_changed, Change::ToolList),
            (requested.prompts_list_changed, Change::PromptList),
        ];
        let wanted = lists.into_iter().filter(|(asked, _)| *asked == Some(true));
        let mailbox = resources.notifier().open_mailbox(wanted.map(|(_, list)| list).collect());
        let mut accepted = requested.clone();
        if let Some(uris) = &mut accepted.resource_subscriptions {
            uris.retain(|uri| resources.matches(uri) && mailbox.watch(uri).is_ok());
        }
        self.accepted.lock().push((requested.clone(), mailbox));
        accepted
    }

    /// Feeds the stream until its client has gone.
    pub(super) async fn run(&self, stream: &SubscriptionContext) {
        let Some(mailbox) = self.take_mailbox(stream.requested()) else { return };
        mailbox
            .deliver(|notification| async move {
                let sent = stream.sink().send(notification).await;
                matches!(sent, Ok(()) | Err(SubscriptionSendError::NotificationNotAccepted(_)))
            })
            .await;
    }

    fn take_mailbox(&self, requested: &SubscriptionFilter) -> Option<Arc<Mailbox>> {
        let mut accepted = self.accepted.lock();
        let position = accepted.iter().position(|(filter, _)| filter == requested)?;
        Some(accepted.remove(position).1)
    }
}
