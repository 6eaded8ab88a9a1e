//! Each caller gets an MCP server of their own, on a shelf that has only their folders. So they
//! share no session, subscription or list with another, and one can be shut out alone.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bookwheel_core::{Access, Changes, Shelf, TokenId};
use bookwheel_resources::{HttpEndpoint, HttpOptions, Notifier, Server};
use bookwheel_web::Web;
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use parking_lot::RwLock;
use tokio::task::AbortHandle;

use super::refusal::Refusal;
use crate::failure::{Failure, Outcome};
use crate::mcp::{self, Bookwheel};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Credential {
    Token(TokenId),
    /// Of JWTs, so that a session outlasts each one.
    Subject(String, Access),
}

pub(super) struct Caller {
    pub credential: Credential,
    pub user: String,
    pub endpoint: HttpEndpoint<Bookwheel>,
    shelf: Shelf,
    notifier: Notifier,
    rate: DefaultDirectRateLimiter,
    /// Of the latest JWT, in seconds since 1970.
    expiry: AtomicU64,
    polling: AbortHandle,
}

/// What all the callers' servers have in common.
pub struct Recipe {
    pub shelf: Shelf,
    pub web: Option<bookwheel_web::Settings>,
    pub is_read_only: bool,
    pub bound: SocketAddr,
    pub options: HttpOptions,
    pub requests_per_minute: NonZeroU32,
}

pub struct Callers {
    recipe: Recipe,
    known: RwLock<HashMap<Credential, Arc<Caller>>>,
}

impl Callers {
    pub fn new(recipe: Recipe) -> Self {
        Self { recipe, known: RwLock::default() }
    }

    /// Tells each caller's subscribers of the changes that they may see.
    pub fn announce(&self, changes: &Changes) {
        self.all().iter().for_each(|it| mcp::announce(&it.notifier, &it.shelf, changes));
    }

    pub(super) fn all(&self) -> Vec<Arc<Caller>> {
        self.known.read().values().cloned().collect()
    }

    pub(super) fn get(&self, credential: &Credential) -> Option<Arc<Caller>> {
        self.known.read().get(credential).cloned()
    }

    pub(super) fn admit(
        &self,
        credential: Credential,
        access: Access,
        expiry: u64,
    ) -> Result<Arc<Caller>, Refusal> {
        let caller = match self.get(&credential) {
            Some(known) => known,
            None => {
                let new = self.caller(credential.clone(), access, expiry);
                let new = Arc::new(new.map_err(|_| Refusal::Unavailable("the server"))?);
                self.known.write().entry(credential).or_insert(new).clone()
            }
        };
        caller.expiry.fetch_max(expiry, Ordering::Relaxed);
        Ok(caller)
    }

    pub(super) fn shut_out(&self, caller: &Caller) {
        self.known.write().remove(&caller.credential);
        caller.endpoint.close();
    }

    pub(super) fn doorstep(&self) -> Outcome<HttpEndpoint<Bookwheel>> {
        Ok(self.endpoint(&self.server(self.recipe.shelf.with_access(Access::default())?)?))
    }

    fn caller(&self, credential: Credential, access: Access, expiry: u64) -> Outcome<Caller> {
        let access = if self.recipe.is_read_only { access.without_writing() } else { access };
        let user = access.user.clone().unwrap_or_default();
        let shelf = self.recipe.shelf.with_access(access)?;
        let server = self.server(shelf.clone())?;
        Ok(Caller {
            endpoint: self.endpoint(&server),
            notifier: server.notifier().clone(),
            rate: RateLimiter::direct(Quota::per_minute(self.recipe.requests_per_minute)),
            expiry: expiry.into(),
            polling: tokio::spawn(mcp::poll(server)).abort_handle(),
            credential,
            user,
            shelf,
        })
    }

    fn server(&self, shelf: Shelf) -> Outcome<Server<Bookwheel>> {
        let (web, is_read_only) = (self.recipe.web.clone().map(Web::new), !shelf.is_writable());
        mcp::server(shelf, web.transpose()?, is_read_only).map_err(Failure::new)
    }

    fn endpoint(&self, server: &Server<Bookwheel>) -> HttpEndpoint<Bookwheel> {
        HttpEndpoint::new(server, self.recipe.bound, self.recipe.options.clone())
    }
}

impl Caller {
    pub fn within_rate(self: Arc<Self>) -> Result<Arc<Self>, Refusal> {
        match self.rate.check() {
            Ok(()) => Ok(self),
            Err(until) => Err(Refusal::TooOften(until.wait_time_from(self.rate.clock().now()))),
        }
    }

    pub fn has_expired(&self) -> bool {
        self.expiry.load(Ordering::Relaxed) < jiff::Timestamp::now().as_second().cast_unsigned()
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        self.polling.abort();
    }
}
