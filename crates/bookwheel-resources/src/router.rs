//! The router: from an address to the function that reads it.

mod entry;
mod listing;
mod route;
mod table;
pub(crate) mod twin;

use std::sync::Arc;

use parking_lot::RwLock;
use rmcp::model::Tool;

pub(crate) use self::entry::{Entry, Target};
pub use self::route::Route;
use self::table::Table;
use crate::{
    Caller, CompletionRequest, Completions, Content, Notifier, ResourceError, RouteError,
    error::{excerpt, quoted_list},
};

/// The longest address that is read or subscribed to, in bytes.
pub const MAX_URI_BYTES: usize = 8 * 1024;

/// The resources of a server whose state is `S`.
///
/// A fixed address wins over any template. Among templates, from left to right, literal text wins
/// over `{x}`, and `{x}` over `{+x}`. Schemes match in any letter case, and a space or a letter
/// outside ASCII matches whether it is escaped or not.
///
/// Clones share their routes, so a clone can add and remove routes while the server runs. A tool
/// gets one by taking a parameter of this type.
pub struct ResourceRouter<S> {
    table: Arc<RwLock<Table<S>>>,
    notifier: Notifier,
}

impl<S> Clone for ResourceRouter<S> {
    fn clone(&self) -> Self {
        Self { table: self.table.clone(), notifier: self.notifier.clone() }
    }
}

impl<S> Default for ResourceRouter<S> {
    fn default() -> Self {
        Self { table: Arc::default(), notifier: Notifier::default() }
    }
}

impl<S> std::fmt::Debug for ResourceRouter<S> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "ResourceRouter({})", self.address_summary())
    }
}

impl<S> ResourceRouter<S> {
    /// A router with no routes.
    pub fn new() -> Self {
        Self::default()
    }

    /// [`Self::add_route`], for chaining.
    pub fn with_route(self, route: Route<S>) -> Result<Self, RouteError> {
        self.add_route(route)?;
        Ok(self)
    }

    /// Adds a route, and tells any connected clients. It fails, and changes nothing, if the address
    /// is malformed, if another route takes the same addresses, or if the twin's name is taken.
    pub fn add_route(&self, route: Route<S>) -> Result<(), RouteError> {
        self.insert(&Arc::new(Entry::new(route)?))
    }

    /// Removes the route that was declared with this address or template, and tells any connected
    /// clients. Reads that are under way finish. Returns whether there was such a route.
    pub fn remove_route(&self, address: &str) -> bool {
        let removed = self.table.write().remove(address);
        removed.inspect(|entry| self.announce(entry)).is_some()
    }

    /// Adds the routes that `other` has now, after this router's own.
    pub fn merge(self, other: Self) -> Result<Self, RouteError> {
        let entries: Vec<_> = other.table.read().entries().cloned().collect();
        entries.iter().try_for_each(|entry| self.insert(entry))?;
        Ok(self)
    }

    /// The notifier of every server that serves this router.
    pub fn notifier(&self) -> &Notifier {
        &self.notifier
    }

    /// Reads an address as a client would, and gives at least one [`Content`].
    ///
    /// Outside a request, pass [`Caller::local`].
    pub async fn read(
        &self,
        state: &S,
        uri: &str,
        caller: &Caller,
    ) -> Result<Vec<Content>, ResourceError> {
        self.find(uri)?.read(state, uri, caller.clone()).await
    }

    /// Whether some route takes this address. Its function may still find nothing there.
    pub fn matches(&self, uri: &str) -> bool {
        self.find(uri).is_ok()
    }

    pub(crate) fn find(&self, uri: &str) -> Result<Target<S>, ResourceError> {
        if uri.len() > MAX_URI_BYTES {
            return Err(ResourceError::invalid(format!(
                "The address has {} bytes. Use one of at most {MAX_URI_BYTES}.",
                uri.len()
            )));
        }
        self.table.read().find(uri)
    }

    pub(crate) async fn complete(
        &self,
        state: &S,
        template: &str,
        placeholder: &str,
        request: CompletionRequest,
    ) -> Result<Completions, ResourceError> {
        let entry = self.table.read().declared(template).cloned().ok_or_else(|| {
            ResourceError::invalid(format!(
                "There is no template {}. Take one from resources/templates/list.",
                excerpt(template)
            ))
        })?;
        entry.complete(state, placeholder, request).await
    }

    pub(crate) fn twins(&self) -> Vec<Tool> {
        self.table.read().twins.values().filter_map(|entry| entry.twin.clone()).collect()
    }

    pub(crate) fn with_twin(&self, tool_name: &str) -> Option<Arc<Entry<S>>> {
        self.table.read().twins.get(tool_name).cloned()
    }

    pub(crate) fn reserve_tool_name(&self, name: &str) -> Result<(), RouteError> {
        self.table.write().reserve_tool_name(name)
    }

    /// The first addresses and templates, for a model to read.
    pub(crate) fn address_summary(&self) -> String {
        let table = self.table.read();
        // Templates first: they say more, and the summary may be cut short.
        quoted_list(
            table.templates.values().chain(table.fixed.values()).map(|entry| &entry.template),
        )
    }

    pub(crate) fn is_open_world(&self) -> bool {
        self.table.read().entries().any(|entry| entry.route.open_world)
    }

    fn insert(&self, entry: &Arc<Entry<S>>) -> Result<(), RouteError> {
        self.table.write().insert(entry.clone())?;
        self.announce(entry);
        Ok(())
    }

    fn announce(&self, entry: &Entry<S>) {
        self.notifier.list_changed();
        if entry.twin.is_some() {
            self.notifier.tool_list_changed();
        }
    }
}
