//! Fetching a page from its site, with each redirect checked as the first URL was.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bookwheel_convert::{MAX_PAGE_BYTES, PageError, PageOrigin, Workers};
use http::{HeaderMap, StatusCode};
use url::Url;

use super::cache::{Hop, Lookup};
use super::{Page, content, refresh, unreadable};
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
        let question = match cache.look_up(url, max_age) {
            Lookup::Fresh(hop) => return Ok(hop),
            Lookup::Ask(question) => question,
        };
        let reply = self.download(url, question.headers(), began).await?;
        if let Some(hop) = cache.renew(url, &question, &reply) {
            return Ok(hop);
        }
        let reply = Arc::new(reply);
        let hop = match redirect(url, &reply)? {
            Some(next) => Hop::Redirect(next),
            None => {
                let (url, reply) = (url.clone(), reply.clone());
                let workers = self.pages.workers.clone();
                let page = unblocked(move || {
                    check_status(&workers, &url, &reply)?;
                    content::read(&workers, &url, &reply)
                });
                Hop::Page(Arc::new(page.await?))
            }
        };
        cache.store(url, &question, &reply, &hop);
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
            match status.is_success() || status == StatusCode::SERVICE_UNAVAILABLE {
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

fn redirect(url: &Url, reply: &Reply) -> Result<Option<Url>, Error> {
    let target = match reply.status {
        StatusCode::OK => refresh::target(reply),
        status if status.is_redirection() => reply.header("location").map(str::to_owned),
        _ => None,
    };
    let Some(target) = target else { return Ok(None) };
    let next = parse_url(&url.join(&target).map_or(target, String::from)).map_err(|error| {
        unreadable(url, format!("it redirects, and {}", error.to_string().trim_end_matches('.')))
    })?;
    // A page may only be reloading itself.
    Ok(Some(next).filter(|next| next != url || reply.status.is_redirection()))
}

/// Blocks while a child process tells a check for robots from an outage.
fn check_status(workers: &Workers, url: &Url, reply: &Reply) -> Result<(), Miss> {
    let code = reply.status.as_u16();
    // Cloudflare and AWS mark their challenges, whatever the status.
    let is_challenge = reply.header("cf-mitigated").or(reply.header("x-amzn-waf-action")).is_some();
    let is_bot_check = || {
        matches!(
            workers.convert_page(&reply.body, &PageOrigin::default()),
            Err(PageError::BotCheck)
        )
    };
    let wait = reply.retry_after().map(|wait| format!(" for {}", spoken(wait))).unwrap_or_default();
    let withheld = |why| Miss::Withheld { url: url.clone(), why };
    Err(match code {
        429 => withheld(format!("the site blocks us{wait} with a rate limit (HTTP 429)")),
        _ if is_challenge || matches!(code, 403 | 406 | 999) || code == 503 && is_bot_check() => {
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
