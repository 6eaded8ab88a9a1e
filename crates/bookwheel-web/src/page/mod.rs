//! Reading a page: from the cache, from its site, or else through Serply.

mod cache;
mod content;
mod fetch;
mod refresh;

use std::sync::Arc;
use std::time::{Duration, Instant};

use bookwheel_convert::{Limits, Workers};
use jiff::Timestamp;
use url::Url;

use self::cache::Cache;
use self::fetch::Miss;
use crate::network::leads_to_private;
use crate::recent::Recent;
use crate::search::{Account, serply};
use crate::{Error, Provider, Result, Settings, Web, parse_url};

const HELD_BYTES: usize = 64 << 20;
const HELD_TIME: Duration = Duration::from_secs(3600);
const CONVERSION_TIME: Duration = Duration::from_secs(60);
/// By HTTP's heuristic, a page that is a year old would be taken as fresh for a month.
pub(crate) const MAX_AGE: Duration = Duration::from_secs(3600);

#[derive(Debug)]
pub struct Page {
    /// After any redirects.
    pub url: Url,
    pub title: String,
    /// The main content, under its title.
    pub markdown: String,
    pub fetched: Timestamp,
    /// Who fetched it for us, if the site would not give it.
    pub through: Option<Provider>,
}

pub(crate) struct Pages {
    cache: Cache,
    /// By reader. Like a browser's open tab, this is no cache: it serves only to read on.
    held: Recent<(String, Url), (Arc<Page>, Instant)>,
    workers: Arc<Workers>,
}

impl Pages {
    pub fn new(settings: &Settings) -> Self {
        let (program, arguments) = settings.converter.clone();
        let limits = Limits { time: CONVERSION_TIME, ..Limits::default() };
        Self {
            cache: Cache::new(),
            held: Recent::new(HELD_BYTES),
            workers: Arc::new(Workers::new(program, arguments).with_limits(limits)),
        }
    }
}

impl Web {
    /// The URL that would be requested, unless it is refused on its face. Nothing is sent, not
    /// even to look up its name.
    pub fn page_url(&self, text: &str) -> Result<Url> {
        let url = parse_url(text)?;
        self.network.allowed.check(&url).map(|()| url)
    }

    pub async fn page(&self, url: &Url) -> Result<Arc<Page>> {
        self.page_within(url, MAX_AGE).await
    }

    /// Keeps the copy that `reader` has a part of, so that its offsets stay true.
    pub fn hold(&self, reader: &str, url: &Url, page: &Arc<Page>) {
        let held = (page.clone(), Instant::now());
        self.pages.held.put((reader.into(), url.clone()), held, page.markdown.len());
    }

    pub fn held(&self, reader: &str, url: &Url) -> Option<Arc<Page>> {
        let (page, since) = self.pages.held.get(&(reader.into(), url.clone()))?;
        (since.elapsed() < HELD_TIME).then_some(page)
    }

    /// Takes nothing from the cache that the site has not vouched for within `max_age`.
    pub(crate) async fn page_within(&self, url: &Url, max_age: Duration) -> Result<Arc<Page>> {
        match self.fetch(url, max_age).await {
            Ok(page) => Ok(page),
            Err(Miss::Failed(error)) => Err(error),
            Err(Miss::Withheld { url: last, why }) => match self.through_serply(url, &last).await {
                Ok(page) => Ok(Arc::new(page)),
                Err(advice) => Err(unreadable(&last, format!("{why}. {advice}"))),
            },
        }
    }

    /// `url` is where `first` redirects to, and may spell it out, as a login page's does.
    async fn through_serply(&self, first: &Url, url: &Url) -> Result<Page, String> {
        let provider = Provider::Serply;
        if !self.settings.choices().iter().any(|it| it.provider == provider && it.is_set_up) {
            return Err("Try another source. With SERPLY_API_KEY set and Serply among the \
                        providers, such pages are read through it"
                .into());
        }
        let account = Account::of(&self.settings, provider).map_err(|it| it.explain(provider))?;
        // Only a gateway inside the private network may learn of its addresses.
        let is_private =
            leads_to_private(url).await || first != url && leads_to_private(first).await;
        if is_private && !leads_to_private(account.base()).await {
            return Err("A private host's URL is not handed to Serply; try another source".into());
        }
        let markdown = serply::markdown(&account, &self.network, url).await;
        let markdown = markdown.map_err(|fault| fault.explain(provider))?;
        Ok(Page { through: Some(provider), ..Page::new(url, None, &markdown) })
    }
}

fn unreadable(url: &Url, cause: impl ToString) -> Error {
    Error::Unreadable { url: url.to_string(), cause: cause.to_string() }
}
