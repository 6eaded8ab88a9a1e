//! What all providers share: an account, retries, and the usual meaning of a status.

mod brave;
mod keenable;
mod searxng;
pub(crate) mod serply;
mod tavily;

use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::row::{Layout, Row};
use super::{Country, Query};
use crate::network::{Call, Network, Reply, seconds};
use crate::{Fault, Provider, Settings, text};

/// The longest `Retry-After` that is waited out.
const SHORT_WAIT: Duration = Duration::from_secs(5);

/// One provider's wire format.
pub(super) trait Contract: Sync {
    /// Empty if there is none.
    fn usual_url(&self) -> &'static str;

    /// The request for a page of results, counted from 0.
    fn call(&self, account: &Account<'_>, query: &Query, page: usize) -> Result<Call, Fault>;

    /// Reads a successful reply. One that is not plainly a list of results is an outage.
    fn batch(&self, query: &Query, reply: &Value) -> Result<Batch, Fault>;

    /// A failed reply's meaning, where it is not the usual one.
    fn fault(&self, _reply: &Reply) -> Option<Fault> {
        None
    }

    /// What the provider cannot do of the query.
    fn caveats(&self, _query: &Query) -> Vec<String> {
        Vec::new()
    }
}

pub(super) struct Batch {
    pub rows: Vec<Row>,
    pub has_more: bool,
}

impl Batch {
    fn read(list: &Value, layout: &Layout, has_more: bool) -> Result<Self, Fault> {
        let list = list.as_array().ok_or_else(|| outage("its answer has no list of results"))?;
        let rows: Vec<_> = list.iter().filter_map(|row| Row::read(row, layout)).collect();
        if rows.is_empty() && !list.is_empty() {
            return Err(outage("none of its results has a link"));
        }
        Ok(Self { rows, has_more })
    }
}

fn outage(cause: &str) -> Fault {
    Fault::Outage(cause.to_owned())
}

/// `most` is the size of the provider's one page, if it has no others.
fn caveats(
    provider: Provider,
    query: &Query,
    has_country: bool,
    most: Option<usize>,
) -> Vec<String> {
    let country = (!has_country && query.country != Country::US)
        .then(|| format!("{provider} cannot favour the country {}.", query.country));
    let rows = (most.filter(|most| query.rows > *most))
        .map(|most| format!("{provider} gives at most {most} results."));
    country.into_iter().chain(rows).collect()
}

/// A provider, as the user has set it up.
pub(crate) struct Account<'a> {
    provider: Provider,
    base: Url,
    key: Option<&'a str>,
    timeout: Duration,
}

fn contract_of(provider: Provider) -> &'static dyn Contract {
    match provider {
        Provider::Serply => &serply::Serply,
        Provider::Brave => &brave::Brave,
        Provider::Tavily => &tavily::Tavily,
        Provider::Searxng => &searxng::Searxng,
        Provider::Keenable => &keenable::Keenable,
    }
}

impl<'a> Account<'a> {
    pub fn of(settings: &'a Settings, provider: Provider) -> Result<Self, Fault> {
        let usual = Url::parse(contract_of(provider).usual_url()).ok();
        let given = settings.base_urls.get(&provider).cloned();
        let mut base = given.or(usual.clone()).ok_or(Fault::NotSetUp)?;
        if let Some(usual) = usual.filter(|_| base.path() == "/") {
            base.set_path(usual.path());
        }
        let key = settings.keys.get(&provider).map(|key| key.trim());
        if key.is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Fault::BadKey);
        }
        Ok(Self { provider, base, key, timeout: settings.timeout })
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    pub(super) fn contract(&self) -> &'static dyn Contract {
        contract_of(self.provider)
    }

    fn required_key(&self) -> Result<&str, Fault> {
        self.key.ok_or(Fault::NotSetUp)
    }

    pub(super) async fn page(
        &self,
        network: &Network,
        query: &Query,
        page: usize,
    ) -> Result<Batch, Fault> {
        let call = self.contract().call(self, query, page)?;
        let reply = self.send(network, &call.with_header("accept", "application/json")).await?;
        match reply.json() {
            Value::Null => Err(outage("its answer is not JSON")),
            json => self.contract().batch(query, &json),
        }
    }

    /// A successful reply. It tries once more after a short wait or a bad gateway.
    async fn send(&self, network: &Network, call: &Call) -> Result<Reply, Fault> {
        let mut may_retry = true;
        loop {
            let reply = network.call(call, self.timeout).await;
            let reply = reply.map_err(|trouble| Fault::Outage(trouble.to_string()))?;
            if reply.status.is_success() {
                return Ok(reply);
            }
            let fault = self.contract().fault(&reply).unwrap_or_else(|| self.usual_fault(&reply));
            let wait = match (&fault, reply.status.as_u16()) {
                (Fault::RateLimited { wait }, _) => *wait,
                (_, 502) => Some(reply.retry_after().unwrap_or_default()),
                (_, 503) => reply.retry_after(),
                _ => None,
            };
            match wait.filter(|wait| may_retry && *wait <= SHORT_WAIT) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return Err(fault),
            }
            may_retry = false;
        }
    }

    fn usual_fault(&self, reply: &Reply) -> Fault {
        let json = reply.json();
        let keyless_wait = json["error"]["retry_after_seconds"].as_f64().and_then(seconds);
        let places =
            ["/detail/error", "/error/message", "/error/detail", "/message", "/error", "/detail"];
        let said = places.iter().find_map(|place| json.pointer(place)?.as_str());
        let said = said.map_or(String::new(), |said| {
            let said = self.key.map_or(said.to_owned(), |key| said.replace(key, "[key]"));
            format!(": {}", text::plain(&said, 200))
        });
        let cause = format!("HTTP {}{said}", reply.status.as_u16());
        match reply.status.as_u16() {
            402 | 432 | 433 => Fault::QuotaSpent,
            429 => Fault::RateLimited { wait: reply.retry_after().or(keyless_wait) },
            _ if keyless_wait.is_some() => Fault::RateLimited { wait: keyless_wait },
            401 if self.key.is_some() => Fault::BadKey,
            // A 403 in HTML comes from a firewall in front of the provider.
            403 if self.key.is_some() && !json.is_null() => Fault::BadKey,
            401 | 403 if !json.is_null() => Fault::NotSetUp,
            400 | 413 | 414 | 422 if !json.is_null() => Fault::Refused(cause),
            300..400 | 404 => Fault::Outage(format!("{cause}; check its base URL")),
            _ => Fault::Outage(cause),
        }
    }
}
