//! A server's listed resources, held here so that the menu never waits for them.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{PaginatedRequestParams, Resource};
use rmcp::{Peer, RoleClient};
use tokio::time::timeout;

use crate::mention::{DOCUMENT_SCHEME, decoded};

/// A listing may have no end.
const MAX_PAGES: usize = 10_000;
const MAX_RESOURCES: usize = 1_000_000;
const PAGE_TIME: Duration = Duration::from_secs(30);

pub struct Listed {
    /// What a mention says: a document's id, or any other resource's address.
    pub name: Box<str>,
    pub title: Box<str>,
    pub is_document: bool,
}

impl From<Resource> for Listed {
    fn from(resource: Resource) -> Self {
        let id = resource.uri.strip_prefix(DOCUMENT_SCHEME).map(decoded);
        let is_document = id.is_some();
        let title = resource.title.or((!is_document).then_some(resource.name)).unwrap_or_default();
        Self { name: id.unwrap_or(resource.uri).into(), title: title.into(), is_document }
    }
}

type Page = Arc<[Listed]>;

#[derive(Default)]
pub struct Listing(Mutex<State>);

#[derive(Default)]
struct State {
    pages: Vec<Page>,
    /// The last whole listing, which stands in while a new one loads.
    previous: Vec<Page>,
    is_loading: bool,
    is_current: bool,
}

impl Listing {
    pub fn mark_changed(&self) {
        self.0.lock().is_current = false;
    }

    /// The pages so far, and whether more are coming; until then a resource may be in two of them.
    /// A listing that is out of date is loaded again in the background.
    pub fn pages(self: &Arc<Self>, peer: &Peer<RoleClient>) -> (Vec<Page>, bool) {
        let mut state = self.0.lock();
        if !state.is_current && !state.is_loading {
            let previous = std::mem::take(&mut state.pages);
            *state = State { pages: Vec::new(), previous, is_loading: true, is_current: true };
            tokio::spawn(self.clone().load(peer.clone()));
        }
        ([&state.pages[..], &state.previous].concat(), state.is_loading)
    }

    async fn load(self: Arc<Self>, peer: Peer<RoleClient>) {
        let (mut cursor, mut count) = (None, 0);
        for _ in 0..MAX_PAGES {
            let request = PaginatedRequestParams::default().with_cursor(cursor);
            let Ok(Ok(page)) = timeout(PAGE_TIME, peer.list_resources(Some(request))).await else {
                let mut state = self.0.lock();
                if !state.previous.is_empty() {
                    state.pages = std::mem::take(&mut state.previous);
                }
                break;
            };
            count += page.resources.len();
            self.0.lock().pages.push(page.resources.into_iter().map(Listed::from).collect());
            cursor = page.next_cursor;
            if cursor.is_none() || count >= MAX_RESOURCES {
                break;
            }
        }
        let mut state = self.0.lock();
        state.previous.clear();
        state.is_loading = false;
    }
}
