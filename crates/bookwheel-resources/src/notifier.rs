//! Telling clients what has changed, without ever waiting for them.
//!
//! Each subscriber has a mailbox that holds a set of changes. Notifying adds to the sets, and a
//! task for each subscriber empties its own as fast as that client reads.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Weak},
};

use bookwheel_uri_template::canonical;
use parking_lot::Mutex;
use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ResourceUpdatedNotification,
    ResourceUpdatedNotificationParam, ServerNotification, ToolListChangedNotification,
};
use tokio::sync::Notify;

use crate::ResourceError;

/// How many addresses one subscriber can watch.
const MAX_SUBSCRIPTIONS: usize = 10_000;

/// Something that a client can be told.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// The list of resources or of templates has changed.
    ResourceList,
    /// The list of tools has changed.
    ToolList,
    /// The list of prompts has changed.
    PromptList,
    /// The resource at this address, spelled as it was subscribed to, has changed.
    Updated(String),
}

impl From<Change> for ServerNotification {
    fn from(change: Change) -> Self {
        match change {
            Change::ResourceList => ResourceListChangedNotification::default().into(),
            Change::ToolList => ToolListChangedNotification::default().into(),
            Change::PromptList => PromptListChangedNotification::default().into(),
            Change::Updated(uri) => {
                ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri)).into()
            }
        }
    }
}

/// Tells every connected client of changes, in the way of the revision that it speaks.
///
/// The methods work on any thread, need no runtime and never wait for a client. A change that is
/// repeated before a client has been sent it is sent once. Get a notifier from the router or the
/// server, or add a parameter of this type to a tool.
#[derive(Clone, Debug, Default)]
pub struct Notifier {
    mailboxes: Arc<Mutex<Vec<Weak<Mailbox>>>>,
    subscribed: Arc<Notify>,
}

impl Notifier {
    /// Tells the subscribers of `uri`, however they cased its scheme or escaped its characters.
    pub fn updated(&self, uri: impl AsRef<str>) {
        let key = canonical(uri.as_ref());
        for mailbox in self.mailboxes() {
            let spellings = mailbox.watched.lock().get(key.as_ref()).cloned();
            mailbox.post(spellings.into_iter().flatten().map(Change::Updated));
        }
    }

    /// Tells the subscribers of every address that `has_changed` picks, for a thing that has many
    /// addresses. It is given each address as the client spelled it, and no lock is held meanwhile.
    pub fn updated_where(&self, mut has_changed: impl FnMut(&str) -> bool) {
        for mailbox in self.mailboxes() {
            let mut changed: Vec<_> = mailbox.watched.lock().values().flatten().cloned().collect();
            changed.retain(|uri| has_changed(uri));
            mailbox.post(changed.into_iter().map(Change::Updated));
        }
    }

    /// Every address that some client subscribes to now, as the client spelled it.
    pub fn subscriptions(&self) -> BTreeSet<String> {
        let mut all = BTreeSet::new();
        for mailbox in self.mailboxes() {
            all.extend(mailbox.watched.lock().values().flatten().cloned());
        }
        all
    }

    /// Resolves once there has been a new subscription since it last did. It serves one task, such
    /// as one that polls a source for as long as [`Self::subscriptions`] names it.
    pub async fn subscribed(&self) {
        self.subscribed.notified().await;
    }

    /// Tells clients that the list of resources has changed.
    pub fn list_changed(&self) {
        self.broadcast(&Change::ResourceList);
    }

    /// Tells clients that the list of tools has changed.
    pub fn tool_list_changed(&self) {
        self.broadcast(&Change::ToolList);
    }

    /// Tells clients that the list of prompts has changed.
    pub fn prompt_list_changed(&self) {
        self.broadcast(&Change::PromptList);
    }

    fn broadcast(&self, change: &Change) {
        for mailbox in self.mailboxes() {
            mailbox.post(mailbox.lists.contains(change).then(|| change.clone()));
        }
    }

    fn mailboxes(&self) -> Vec<Arc<Mailbox>> {
        self.mailboxes.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// A mailbox for changes to these `lists`. It is served until it is dropped.
    pub(crate) fn open_mailbox(&self, lists: Vec<Change>) -> Arc<Mailbox> {
        let subscribed = self.subscribed.clone();
        let mailbox = Arc::new(Mailbox { lists, subscribed, ..Mailbox::default() });
        let mut mailboxes = self.mailboxes.lock();
        mailboxes.retain(|mailbox| mailbox.strong_count() > 0);
        mailboxes.push(Arc::downgrade(&mailbox));
        mailbox
    }
}

/// What one subscriber watches, and what it has not been told yet.
#[derive(Debug, Default)]
pub(crate) struct Mailbox {
    lists: Vec<Change>,
    /// The client's own spellings, by canonical address.
    watched: Mutex<HashMap<String, Vec<String>>>,
    unsent: Mutex<BTreeSet<Change>>,
    posted: Notify,
    subscribed: Arc<Notify>,
}

impl Mailbox {
    pub(crate) fn watch(&self, uri: &str) -> Result<(), ResourceError> {
        const MAX_SPELLINGS: usize = 8;
        let key = canonical(uri);
        let mut watched = self.watched.lock();
        let is_full = match watched.get(key.as_ref()) {
            Some(spellings) if spellings.iter().any(|known| known == uri) => return Ok(()),
            Some(spellings) => spellings.len() >= MAX_SPELLINGS,
            None => watched.len() >= MAX_SUBSCRIPTIONS,
        };
        if is_full {
            return Err(ResourceError::invalid(format!(
                "A client can watch {MAX_SUBSCRIPTIONS} addresses, in {MAX_SPELLINGS} spellings \
                 each. Unsubscribe from some first."
            )));
        }
        watched.entry(key.into_owned()).or_default().push(uri.to_owned());
        self.subscribed.notify_one();
        Ok(())
    }

    pub(crate) fn unwatch(&self, uri: &str) {
        let spellings = self.watched.lock().remove(canonical(uri).as_ref());
        for spelling in spellings.into_iter().flatten() {
            self.unsent.lock().remove(&Change::Updated(spelling));
        }
    }

    fn post(&self, changes: impl IntoIterator<Item = Change>) {
        let mut unsent = self.unsent.lock();
        unsent.extend(changes);
        if !unsent.is_empty() {
            self.posted.notify_one();
        }
    }

    /// Hands changes to `send`, one at a time, until it reports that the client has gone.
    pub(crate) async fn deliver<Sent>(&self, send: impl Fn(ServerNotification) -> Sent)
    where
        Sent: Future<Output = bool>,
    {
        loop {
            self.posted.notified().await;
            // A whole round is taken at once, so that a busy address cannot starve the others.
            let round = std::mem::take(&mut *self.unsent.lock());
            for change in round {
                if !send(change.into()).await {
                    return;
                }
            }
        }
    }
}
