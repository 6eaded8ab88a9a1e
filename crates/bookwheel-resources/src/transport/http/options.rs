//! Who may use a server over HTTP.

use std::{net::SocketAddr, pin::Pin, sync::Arc};

use hyper::http::Extensions;
use rmcp::transport::StreamableHttpServerConfig;
use subtle::ConstantTimeEq;

/// From a token to the request's identity, held as an extension so that its type can be anything.
pub(super) type BearerHook =
    Arc<dyn Fn(String) -> Pin<Box<dyn Future<Output = Option<Extensions>> + Send>> + Send + Sync>;

/// The guards of [`Server::serve_http`](crate::Server::serve_http).
///
/// By default no token is needed, and a body may have 4 MiB (else 413). `Host` must be a loopback
/// name or the bound address, and so must `Origin`, if there is one, with the bound port (else 403).
#[derive(Clone, Default)]
#[must_use]
pub struct HttpOptions {
    pub(super) bearer: Option<BearerHook>,
    hosts: Vec<String>,
    origins: Vec<String>,
    max_body_bytes: Option<usize>,
}

impl HttpOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Needs `Authorization: Bearer` with this token on every request (else 401).
    pub fn with_token(self, token: impl Into<String>) -> Self {
        let token = token.into();
        self.with_bearer(move |given| {
            std::future::ready(bool::from(given.as_bytes().ct_eq(token.as_bytes())).then_some(()))
        })
    }

    /// Passes every request's bearer token to `identify`. No token, or `None`, is 401. Handlers get
    /// what it returned from [`Caller::identity`](crate::Caller::identity).
    pub fn with_bearer<T, Identified>(
        mut self,
        identify: impl Fn(String) -> Identified + Send + Sync + 'static,
    ) -> Self
    where
        T: Clone + Send + Sync + 'static,
        Identified: Future<Output = Option<T>> + Send + 'static,
    {
        self.bearer = Some(Arc::new(move |token| {
            let identified = identify(token);
            Box::pin(async move {
                let mut extensions = Extensions::new();
                extensions.insert(identified.await?);
                Some(extensions)
            })
        }));
        self
    }

    /// Also takes this `Host`: `docs.example.com` on any port, or `docs.example.com:8080`.
    pub fn with_allowed_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Also takes this `Origin`, such as `https://app.example.com:443`.
    pub fn with_allowed_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// The largest request body, in bytes.
    pub fn with_max_body_bytes(mut self, bytes: usize) -> Self {
        self.max_body_bytes = Some(bytes);
        self
    }

    pub(super) fn rmcp_config(&self, bound: SocketAddr) -> StreamableHttpServerConfig {
        let bound_host = match bound {
            SocketAddr::V4(address) => address.ip().to_string(),
            SocketAddr::V6(address) => format!("[{}]", address.ip()),
        };
        let own_hosts = [&bound_host, "localhost", "127.0.0.1", "[::1]"];
        let own_origins = own_hosts.map(|host| format!("http://{host}:{}", bound.port()));
        let mut config = StreamableHttpServerConfig::default()
            .with_json_response(true)
            .with_allowed_hosts(own_hosts.into_iter().chain(self.hosts.iter().map(String::as_str)))
            .with_allowed_origins(own_origins.iter().chain(&self.origins))
            .enforce_origin_validation();
        config.max_request_body_bytes =
            self.max_body_bytes.unwrap_or(config.max_request_body_bytes);
        config
    }
}
