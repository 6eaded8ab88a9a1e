//! The HTTP clients, and which one a request takes. None follows a redirect by itself.

use std::error::Error as _;
use std::net::SocketAddr;
use std::sync::OnceLock;
use std::time::Duration;

use http::{HeaderMap, StatusCode};
use hyper_util::client::proxy::matcher::Matcher;
use jiff::Timestamp;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, Request, Response, redirect};
use serde_json::Value;
use tokio::sync::OnceCell;
use url::{Host, Url};

use crate::address::{self, AllowList};
use crate::error::spoken;
use crate::{Result, Settings, text, unblocked};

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

/// A request to a service that the user has chosen, so that its address needs no guard.
pub(crate) struct Call {
    url: Url,
    headers: Vec<(&'static str, String)>,
    json: Option<Value>,
}

pub(crate) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Network {
    pub fn new(settings: &Settings) -> Result<Self> {
        let allowed = AllowList::new(&settings.allow_hosts)?;
        Ok(Self { allowed, proxies: OnceLock::new(), clients: Default::default() })
    }

    pub async fn call(&self, call: &Call, timeout: Duration) -> Result<Reply, Trouble> {
        let client = self.client(self.route(&call.url, Route::Direct)).await?;
        let request = match &call.json {
            Some(json) => (client.post(call.url.clone()).body(json.to_string()))
                .header("content-type", "application/json"),
            None => client.get(call.url.clone()),
        };
        let request =
            call.headers.iter().fold(request, |it, (name, value)| it.header(*name, value));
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

impl Call {
    pub fn new(base: &Url, path: &[&str]) -> Self {
        let mut url = base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        Self { url, headers: Vec::new(), json: None }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.url.query_pairs_mut().append_pair(name, &value.to_string());
        self
    }

    pub fn with_some(self, name: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |call, value| call.with(name, value))
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Makes it a POST of these fields, but for those that are null.
    pub fn with_json(self, mut json: Value) -> Self {
        if let Some(fields) = json.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        Self { json: Some(json), ..self }
    }

    /// The same call to another URL, unless that would take its headers to another server.
    pub fn redirected(self, location: &str) -> Option<Self> {
        let url = self.url.join(location).ok().filter(|url| url.origin() == self.url.origin())?;
        Some(Self { url, ..self })
    }
}

impl Reply {
    /// Stops as soon as the unpacked body has more than `limit` bytes.
    pub async fn read(mut response: Response, limit: usize) -> Result<Self, Trouble> {
        if response.content_length().is_some_and(|length| length > limit as u64) {
            return Err(Trouble::TooLarge(limit));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > limit {
                return Err(Trouble::TooLarge(limit));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Self { status: response.status(), headers: response.headers().clone(), body })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok().map(str::trim)
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// `Retry-After` is a number of seconds or a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        let until = || Some(Timestamp::now().duration_until(text::moment(value)?).as_secs_f64());
        seconds(value.parse().ok().or_else(until)?)
    }
}

pub(crate) fn seconds(count: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(count.max(0.0)).ok()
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
