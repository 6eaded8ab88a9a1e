//! A team's HTTP front: who is asking, how often they may, and what operators look at.

mod callers;
mod metrics;
mod oidc;
mod refusal;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bookwheel_core::{Access, Shelf, TOKEN_PREFIX, TokenId};
use bookwheel_resources::{HttpEndpoint, HttpRequest, HttpResponse, Site, whole_response};
use http::StatusCode;

use self::callers::{Caller, Credential};
pub use self::callers::{Callers, Recipe};
use self::metrics::Metrics;
use self::oidc::Issuer;
use self::refusal::Refusal;
use crate::config::TeamSettings;
use crate::failure::Outcome;
use crate::mcp::Bookwheel;

/// The longest that a revoked token still works.
const SWEEP: Duration = Duration::from_secs(1);
/// For a database that hangs; probes give up soon after.
const PATIENCE: Duration = Duration::from_secs(3);
const METADATA: &str = "/.well-known/oauth-protected-resource";

pub struct Gateway {
    shelf: Shelf,
    callers: Arc<Callers>,
    /// Serves nothing, but checks `Host` and `Origin` for those who are turned away.
    doorstep: HttpEndpoint<Bookwheel>,
    issuer: Option<Issuer>,
    /// `BOOKWHEEL_TOKEN`, which reaches every folder.
    operator: Option<TokenId>,
    metrics: Metrics,
    has_caught_up: AtomicBool,
}

impl Gateway {
    pub fn new(
        shelf: Shelf,
        callers: Arc<Callers>,
        team: TeamSettings,
        operator: Option<&str>,
    ) -> Outcome<Self> {
        Ok(Self {
            doorstep: callers.doorstep()?,
            issuer: team.oidc.map(Issuer::new).transpose()?,
            operator: operator.map(TokenId::of),
            metrics: Metrics::new(),
            has_caught_up: AtomicBool::new(false),
            shelf,
            callers,
        })
    }

    /// Shuts out revoked and expired callers, open streams and all, for as long as it runs.
    pub async fn sweep(self: Arc<Self>) {
        loop {
            tokio::time::sleep(SWEEP).await;
            let known = self.callers.all();
            if known.is_empty() {
                continue;
            }
            // While the database is away, no token can be revoked and no document read.
            let standing = self.ask(|shelf| shelf.team().map(|team| team.token_ids()).transpose());
            let standing = standing.await.ok().flatten();
            for caller in known {
                let has_lapsed = match &caller.credential {
                    Credential::Token(id) if Some(*id) == self.operator => false,
                    Credential::Token(id) => standing.as_ref().is_some_and(|ids| !ids.contains(id)),
                    Credential::Subject(..) => caller.has_expired(),
                };
                if has_lapsed {
                    self.callers.shut_out(&caller);
                }
            }
        }
    }

    async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Shelf) -> bookwheel_core::Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let shelf = self.shelf.clone();
        // Those who have not shown a token yet learn nothing of the cause.
        let answer = tokio::task::spawn_blocking(move || question(&shelf).ok());
        let answer = tokio::time::timeout(PATIENCE, answer).await;
        answer.ok().and_then(Result::ok).flatten().ok_or(Refusal::Unavailable("the database"))
    }

    async fn identify(&self, token: Option<&str>) -> Result<Arc<Caller>, Refusal> {
        let token = token.ok_or(Refusal::NoToken)?;
        let id = TokenId::of(token);
        if let Some(known) = self.callers.get(&Credential::Token(id)) {
            return Ok(known);
        }
        let access = match &self.issuer {
            _ if Some(id) == self.operator => {
                Some(Access { user: Some("operator".into()), ..Access::full() })
            }
            _ if token.starts_with(TOKEN_PREFIX) => {
                self.ask(move |shelf| shelf.team().map_or(Ok(None), |team| team.access_of(id)))
                    .await?
            }
            Some(issuer) => {
                let signed = issuer.verify(token).await?;
                let credential = Credential::Subject(signed.subject, signed.access.clone());
                return self.callers.admit(credential, signed.access, signed.expiry);
            }
            None => None,
        };
        let access = access.ok_or(Refusal::BadToken("it is unknown, or has been revoked"))?;
        self.callers.admit(Credential::Token(id), access, u64::MAX)
    }

    async fn mcp(&self, request: HttpRequest) -> HttpResponse {
        let began = Instant::now();
        let header = request.headers().get("mcp-method").and_then(|it| it.to_str().ok());
        let method =
            header.unwrap_or(request.method().as_str()).chars().take(40).collect::<String>();
        let caller = self.identify(request.bearer_token()).await;
        let user = caller.as_ref().map(|caller| caller.user.clone()).ok();
        let response = match caller.and_then(Caller::within_rate) {
            Ok(caller) => caller.endpoint.answer(request).await,
            Err(refusal) => match self.doorstep.forbids(request).await {
                Some(forbidden) => forbidden,
                None => refusal.response(self.issuer.as_ref().map(Issuer::metadata_url)),
            },
        };
        let (status, time) = (response.status().as_u16(), began.elapsed());
        self.metrics.count(status, time);
        tracing::info!(
            user,
            method,
            status,
            milliseconds = time.as_micros() as f64 / 1e3,
            "request"
        );
        response
    }

    /// Once ready, a replica stays so through a large import, which would otherwise stop them all.
    async fn readiness(&self) -> Result<usize, Refusal> {
        let backlog = self.ask(|shelf| Ok(shelf.current()?.backlog())).await?;
        self.has_caught_up.fetch_or(backlog == 0, Ordering::Relaxed);
        Ok(backlog)
    }
}

impl Site for Gateway {
    async fn answer(&self, request: HttpRequest) -> HttpResponse {
        let text = |status, text: &'static str| whole_response(status, "text/plain", text);
        match (request.path(), &self.issuer) {
            ("/mcp", _) => self.mcp(request).await,
            ("/healthz", _) => text(StatusCode::OK, "ok\n"),
            ("/readyz", _) => match self.readiness().await {
                Ok(_) if self.has_caught_up.load(Ordering::Relaxed) => {
                    text(StatusCode::OK, "ready\n")
                }
                Ok(_) => text(StatusCode::SERVICE_UNAVAILABLE, "The index is being built.\n"),
                Err(refusal) => refusal.response(None),
            },
            ("/metrics", _) => {
                self.metrics.response(self.readiness().await.ok(), self.callers.all().len())
            }
            (path, Some(issuer)) if path.starts_with(METADATA) => issuer.metadata(),
            _ => text(StatusCode::NOT_FOUND, "Nothing is here. The MCP endpoint is /mcp.\n"),
        }
    }

    async fn finish(&self) {
        let finishing =
            self.callers.all().into_iter().map(|it| async move { it.endpoint.finish().await });
        finishing.collect::<tokio::task::JoinSet<_>>().join_all().await;
    }
}
