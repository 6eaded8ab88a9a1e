//! The HTTP clients, and which one a request takes. None follows a redirect by itself.

mod call;
mod reply;

use std::error::Error as _;
use std::net::SocketAddr;
use std::sync::OnceLock;
use std::time::Duration;

use http::HeaderMap;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, Request, Response, redirect};
use tokio::sync::OnceCell;
use url::{Host, Url};

pub(crate) use self::call::Call;
pub(crate) use self::reply::{Reply, seconds};
use crate::address::{self, AllowList};
use crate::error::spoken;
use crate::{Result, Settings, unblocked};

const AGENT: &str = concat!("Mozilla/5.0 (compatible; Bookwheel/", env!("CARGO_PKG_VERSION"), ")");
const MAX_REPLY_BYTES: usize = 16 << 20;
/// Behind a proxy, the machine's own resolver may never answer for outside names.
const LOOK_UP_PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Network {
    pub allowed: AllowList,
    proxies: OnceLock<Matcher>,
    /// By [`Route`]. Each is made at its first use, as that reads the system's certificates.
    clients: [OnceCell<Client>; 3],
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    /// Connects only to public addresses.
    Guarded,
    Direct,
    Proxied,
}

/// Why there is no whole answer.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Trouble {
    #[error("its name leads to a private address")]
    Private,
    #[error("it unpacks to over {} MiB, which is too large", .0 >> 20)]
    TooLarge(usize),
    #[error("it timed out after {}", spoken(*.0))]
    TimedOut(Duration),
    #[error("{0}")]
    Other(String),
}

impl From<reqwest::Error> for Trouble {
    /// Leaves out the URL, which may hold a password.
    fn from(error: reqwest::Error) -> Self {
        let Some(cause) = std::iter::successors(error.source(), |&it| it.source()).last() else {
            return Self::Other(error.without_url().to_string());
        };
        match cause.downcast_ref() {
            Some(Self::Private) => Self::Private,
            _ if error.is_dns() => Self::Other(format!("its name cannot be looked up: {cause}")),
            _ => Self::Other(cause.to_string()),
        }
    }
}

impl Network {
    pub fn new(settings: &Settings) -> Result<Self> {
        let allowed = AllowList::new(&settings.allow_hosts)?;
        Ok(Self { allowed, proxies: OnceLock::new(), clients: Default::default() })
    }

    pub async fn call(&self, call: &Call, timeout: Duration) -> Result<Reply, Trouble> {
        let client = self.client(self.route(&call.url, Route::Direct)).await?;
        let request = call.request(client);
        within(timeout, async { Reply::read(request.send().await?, MAX_REPLY_BYTES).await }).await
    }

    /// Requests a page whose URL has passed [`AllowList::check`].
    pub async fn get(&self, url: &Url, headers: HeaderMap) -> Result<Response, Trouble> {
        let is_allowed = self.allowed.has(url);
        let route = self.route(url, if is_allowed { Route::Direct } else { Route::Guarded });
        // A proxy makes the connection itself, so the best that we can do is look first.
        if route == Route::Proxied && !is_allowed && leads_to_private(url).await {
            return Err(Trouble::Private);
        }
        let mut request = Request::new(http::Method::GET, url.clone());
        *request.headers_mut() = headers;
        Ok(self.client(route).await?.execute(request).await?)
    }

    fn route(&self, url: &Url, otherwise: Route) -> Route {
        let proxies = self.proxies.get_or_init(Matcher::from_system);
        let has_proxy = url.as_str().parse().is_ok_and(|uri| proxies.intercept(&uri).is_some());
        // To a proxy, loopback would be its own machine.
        if has_proxy && !address::is_loopback(url) { Route::Proxied } else { otherwise }
    }

    async fn client(&self, route: Route) -> reqwest::Result<&Client> {
        let build = move || {
            let builder = Client::builder().user_agent(AGENT).redirect(redirect::Policy::none());
            match route {
                Route::Guarded => builder.no_proxy().dns_resolver(PublicOnly).build(),
                Route::Direct => builder.no_proxy().build(),
                Route::Proxied => builder.build(),
            }
        };
        self.clients[route as usize].get_or_try_init(|| unblocked(build)).await
    }
}

/// Hands the client the very addresses that were checked, so a name cannot change in between.
struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if found.iter().any(is_private) {
                return Err(Trouble::Private.into());
            }
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

fn is_private(found: &SocketAddr) -> bool {
    !address::is_public(found.ip())
}

/// As far as this machine can tell.
pub(crate) async fn leads_to_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) if !address::looks_private(url) => {
            let found = tokio::time::timeout(LOOK_UP_PATIENCE, tokio::net::lookup_host((name, 0)));
            found.await.is_ok_and(|found| found.into_iter().flatten().any(|it| is_private(&it)))
        }
        _ => address::looks_private(url),
    }
}

pub(crate) async fn within<T>(
    time: Duration,
    work: impl Future<Output = Result<T, Trouble>>,
) -> Result<T, Trouble> {
    tokio::time::timeout(time, work).await.unwrap_or(Err(Trouble::TimedOut(time)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The URL check would refuse this name first; here it stands for any name that leads inward.
    #[tokio::test]
    async fn a_name_that_leads_to_loopback_is_never_connected_to() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://localhost:{}/", listener.local_addr().unwrap().port());
        let network = Network {
            allowed: AllowList::new(&[]).unwrap(),
            proxies: OnceLock::new(),
            clients: Default::default(),
        };
        let url = url.parse().unwrap();
        let outcome = within(Duration::from_secs(20), network.get(&url, HeaderMap::new())).await;
        assert!(matches!(outcome, Err(Trouble::Private)), "{outcome:?}");
        assert!(listener.accept().is_err());
    }
}
