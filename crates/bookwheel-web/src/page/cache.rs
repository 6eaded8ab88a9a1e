//! A private HTTP cache in memory. It keeps what a reply became, so a hit needs no conversion.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use http::header::{ACCEPT, AGE, CACHE_CONTROL};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode};
use http_cache_semantics::{AfterResponse, BeforeRequest, CacheOptions, CachePolicy};
use url::Url;

use super::Page;
use crate::network::Reply;
use crate::recent::Recent;

const MAX_BYTES: usize = 64 << 20;
const ACCEPTED: &str = "text/html, application/xhtml+xml, text/markdown;q=0.9, */*;q=0.8";

/// What one request gave.
#[derive(Clone)]
pub(super) enum Hop {
    Page(Arc<Page>),
    Redirect(Url),
}

struct Entry {
    policy: CachePolicy,
    hop: Hop,
    vouched: Instant,
}

pub(super) struct Cache(Recent<Url, Arc<Entry>>);

pub(super) enum Lookup {
    Fresh(Hop),
    Ask(Box<Question>),
}

/// A request, which is conditional if there is a stale entry.
pub(super) struct Question {
    request: Parts,
    stale: Option<Arc<Entry>>,
}

impl Question {
    pub fn headers(&self) -> HeaderMap {
        let mut headers = self.request.headers.clone();
        headers.remove(CACHE_CONTROL);
        headers
    }
}

impl Cache {
    pub fn new() -> Self {
        Self(Recent::new(MAX_BYTES))
    }

    pub fn look_up(&self, url: &Url, max_age: Duration) -> Lookup {
        // The key is the URL, so the policy needs none.
        let (mut request, ()) = Request::new(()).into_parts();
        request.headers.insert(ACCEPT, HeaderValue::from_static(ACCEPTED));
        let Some(entry) = self.0.get(url) else {
            return Lookup::Ask(Box::new(Question { request, stale: None }));
        };
        if entry.vouched.elapsed() >= max_age {
            request.headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        }
        match entry.policy.before_request(&request, SystemTime::now()) {
            BeforeRequest::Fresh(_) => Lookup::Fresh(entry.hop.clone()),
            BeforeRequest::Stale { request, .. } => {
                Lookup::Ask(Box::new(Question { request, stale: Some(entry) }))
            }
        }
    }

    /// The stale entry, if the reply says that it is still good. Otherwise it is dropped.
    pub fn renew(&self, url: &Url, question: &Question, reply: &Reply) -> Option<Hop> {
        let stale = question.stale.as_ref()?;
        if reply.status != StatusCode::NOT_MODIFIED {
            self.0.remove(url);
            return None;
        }
        let outcome =
            stale.policy.after_response(&question.request, &head(reply), SystemTime::now());
        // Many sites leave the validators out of a 304. The entry is then good, but stays stale.
        if let AfterResponse::NotModified(policy, _) = outcome {
            self.keep(url, policy, &stale.hop);
        }
        Some(stale.hop.clone())
    }

    pub fn store(&self, url: &Url, question: &Question, reply: &Reply, hop: &Hop) {
        let options = CacheOptions { shared: false, ..CacheOptions::default() };
        let now = SystemTime::now();
        self.keep(
            url,
            CachePolicy::new_options(&question.request, &head(reply), now, options),
            hop,
        );
    }

    fn keep(&self, url: &Url, policy: CachePolicy, hop: &Hop) {
        if !policy.is_storable() {
            return self.0.remove(url);
        }
        let bytes = match hop {
            Hop::Page(page) => page.markdown.len(),
            Hop::Redirect(url) => url.as_str().len(),
        };
        let entry = Entry { policy, hop: hop.clone(), vouched: Instant::now() };
        self.0.put(url.clone(), Arc::new(entry), bytes);
    }
}

/// Mends two things that the library assumes: directives in lower case, and an age that leaves
/// room to add to it.
fn head(reply: &Reply) -> Response<()> {
    let mut head = Response::new(());
    *head.status_mut() = reply.status;
    for (name, value) in &reply.headers {
        let mended = match *name {
            CACHE_CONTROL => HeaderValue::from_bytes(&value.as_bytes().to_ascii_lowercase()).ok(),
            AGE if value.len() > 10 => Some(u32::MAX.into()),
            _ => None,
        };
        head.headers_mut().append(name, mended.unwrap_or_else(|| value.clone()));
    }
    head
}
