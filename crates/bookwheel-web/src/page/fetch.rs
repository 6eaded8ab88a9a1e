//! Fetching a page from its site, with each redirect checked as the first URL was.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bookwheel_convert::MAX_PAGE_BYTES;
use http::{HeaderMap, StatusCode};
use url::Url;

use super::cache::{Hop, Lookup};
use super::{Page, content, unreadable};
use crate::error::spoken;
use crate::network::{Reply, Trouble, within};
use crate::{Error, Web, address, parse_url, unblocked};

const MAX_REDIRECTS: usize = 10;

pub(super) enum Miss {
    /// The site blocks us or needs JavaScript, so another's browser may do better.
    Withheld {
        url: Url,
        why: String,
    },
    Failed(Error),
}

impl From<Error> for Miss {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Web {
    pub(super) async fn fetch(&self, first: &Url, max_age: Duration) -> Result<Arc<Page>, Miss> {
        let (mut url, began) = (first.clone(), Instant::now());
        for _ in 0..=MAX_REDIRECTS {
            self.network.allowed.check(&url)?;
            match self.hop(&url, max_age, began).await? {
                Hop::Page(page) => return Ok(page),
                Hop::Redirect(next) => url = next,
            }
        }
        let cause = format!("it redirects more than {MAX_REDIRECTS} times; try another source");
        Err(unreadable(first, cause).into())
    }

    async fn hop(&self, url: &Url, max_age: Duration, began: Instant) -> Result<Hop, Miss> {
        let cache = &self.pages.cache;
        let stale = match cache.look_up(url, max_age) {
            Lookup::Fresh(hop) => return Ok(hop),
            Lookup::Ask(stale) => stale,
        };
        let reply = self.download(url, stale.headers(), began).await?;
        if let Some(hop) = cache.renew(url, &stale, &reply) {
            return Ok(hop);
        }
        let reply = Arc::new(reply);
        let hop = match reply.header("location").filter(|_| reply.status.is_redirection()) {
            Some(location) => {
                let next = url.join(location).map_or(location.to_owned(), String::from);
                let next = parse_url(&next).map_err(|error| {
                    let error = error.to_string();
                    unreadable(url, format!("it redirects, and {}", error.trim_end_matches('.')))
                })?;
                Hop::Redirect(next)
            }
            None => {
                check_status(url, &reply)?;
                let (url, reply, workers) =
                    (url.clone(), reply.clone(), self.pages.workers.clone());
                Hop::Page(Arc::new(unblocked(move || content::read(&workers, &url, &reply)).await?))
            }
        };
        cache.store(url, &stale, &reply, &hop);
        Ok(hop)
    }

    async fn download(
        &self,
        url: &Url,
        headers: HeaderMap,
        began: Instant,
    ) -> Result<Reply, Error> {
        let time = self.settings.timeout * 2;
        let reply = within(time.saturating_sub(began.elapsed()), async {
            let response = self.network.get(url, headers).await?;
            let (status, headers) = (response.status(), response.headers().clone());
            match status.is_success() {
                true => Reply::read(response, MAX_PAGE_BYTES as usize).await,
                false => Ok(Reply { status, headers, body: Vec::new() }),
            }
        });
        reply.await.map_err(|trouble| match trouble {
            Trouble::Private => address::private(url),
            Trouble::TooLarge(_) => unreadable(url, format!("{trouble}; try another source")),
            Trouble::TimedOut(_) => {
                unreadable(url, format!("{}; try again later", Trouble::TimedOut(time)))
            }
            Trouble::Other(cause) => {
                unreadable(url, format!("{cause}; check the URL and the network"))
            }
        })
    }
}

fn check_status(url: &Url, reply: &Reply) -> Result<(), Miss> {
    let code = reply.status.as_u16();
    // Cloudflare and AWS mark their challenges, whatever the status.
    let is_challenge = reply.header("cf-mitigated").or(reply.header("x-amzn-waf-action")).is_some();
    let wait = reply.retry_after().map(|wait| format!(" for {}", spoken(wait))).unwrap_or_default();
    let withheld = |why| Miss::Withheld { url: url.clone(), why };
    Err(match code {
        429 => withheld(format!("the site blocks us{wait} with a rate limit (HTTP 429)")),
        _ if is_challenge || matches!(code, 403 | 406 | 999) => {
            withheld(format!("the site blocks us (HTTP {code})"))
        }
        _ if reply.status.is_success() && reply.status != StatusCode::PARTIAL_CONTENT => {
            return Ok(());
        }
        404 | 410 => Miss::Failed(Error::NotFound(format!(
            "{url} was not found (HTTP {code}). Check the URL, or search for the page."
        ))),
        401 | 402 => {
            unreadable(url, format!("it needs a login (HTTP {code}); try another source")).into()
        }
        _ => unreadable(url, format!("the site answered HTTP {code}; try again later")).into(),
    })
}
