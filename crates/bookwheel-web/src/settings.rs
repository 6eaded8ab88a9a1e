//! What the web needs to know, and which providers follow from it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use crate::{SavedSearch, SharedText};

/// The caller reads flags, files and the environment. There is no `Debug`, as it holds keys.
#[derive(Clone)]
pub struct Settings {
    /// The providers to try, in order. See [`Settings::choices`] for `None`.
    pub providers: Option<Vec<Provider>>,
    pub keys: BTreeMap<Provider, String>,
    /// Where a provider is, if not at its usual address. SearXNG has no usual one.
    pub base_urls: BTreeMap<Provider, Url>,
    pub github_url: Option<Url>,
    pub github_token: Option<String>,
    /// Private hosts that pages may be read from, each as `HOST` or `HOST:PORT`.
    pub allow_hosts: Vec<String>,
    /// Those that the user has configured, which cannot be changed from here.
    pub saved_searches: BTreeMap<String, SavedSearch>,
    /// For one request to a provider. A page, with its redirects, gets twice as long.
    pub timeout: Duration,
    /// Between two checks of something that is subscribed to.
    pub poll_interval: Duration,
    /// Holds the other saved searches.
    pub stored_searches: Arc<dyn SharedText>,
    /// The program and arguments that run [`bookwheel_convert::run_worker`].
    pub converter: (PathBuf, Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Provider {
    Serply,
    Brave,
    Tavily,
    Searxng,
    Keenable,
}

/// A provider in effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Choice {
    pub provider: Provider,
    pub reason: Reason,
    /// Whether its key, or SearXNG's address, is set.
    pub is_set_up: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Listed,
    /// There is no list, and its variable is set.
    SetUp,
    /// There is no list, and no provider's variable is set.
    Keyless,
}

impl Settings {
    pub const TIMEOUT: Duration = Duration::from_secs(15);
    pub const POLL_INTERVAL: Duration = Duration::from_secs(30 * 60);

    /// The providers that see queries, in the order in which they are tried: those listed, or else
    /// those that are set up, or else the keyless ones.
    pub fn choices(&self) -> Vec<Choice> {
        let set_up: Vec<_> = Provider::ALL.into_iter().filter(|it| self.is_set_up(*it)).collect();
        let (providers, reason) = match &self.providers {
            Some(listed) => (&listed[..], Reason::Listed),
            None if set_up.is_empty() => (&Provider::KEYLESS[..], Reason::Keyless),
            None => (&set_up[..], Reason::SetUp),
        };
        let once = providers.iter().enumerate().filter(|(at, it)| !providers[..*at].contains(it));
        once.map(|(_, &provider)| Choice { provider, reason, is_set_up: self.is_set_up(provider) })
            .collect()
    }

    fn is_set_up(&self, provider: Provider) -> bool {
        match provider {
            Provider::Searxng => self.base_urls.contains_key(&provider),
            _ => self.keys.contains_key(&provider),
        }
    }
}

impl Choice {
    /// Whether it has all that it needs.
    pub fn is_usable(self) -> bool {
        self.is_set_up || Provider::KEYLESS.contains(&self.provider)
    }
}

/// The provider, and why it is in effect.
impl fmt::Display for Choice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variable = self.provider.variable();
        let why = match self.reason {
            Reason::SetUp => format!("{variable} is set"),
            Reason::Keyless => "without a key, as no provider is listed or set up".into(),
            Reason::Listed if self.is_set_up => format!("listed, and {variable} is set"),
            Reason::Listed if self.is_usable() => "listed, and used without a key".into(),
            Reason::Listed => format!("listed, but {variable} is not set"),
        };
        write!(formatter, "{}: {why}", self.provider)
    }
}

impl Provider {
    pub const ALL: [Self; 5] =
        [Self::Serply, Self::Brave, Self::Tavily, Self::Searxng, Self::Keenable];
    const KEYLESS: [Self; 2] = [Self::Keenable, Self::Tavily];

    /// In settings and flags.
    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The environment variable for its key, or for SearXNG's address.
    pub fn variable(self) -> &'static str {
        self.names()[2]
    }

    fn names(self) -> [&'static str; 3] {
        match self {
            Self::Serply => ["serply", "Serply", "SERPLY_API_KEY"],
            Self::Brave => ["brave", "Brave", "BRAVE_API_KEY"],
            Self::Tavily => ["tavily", "Tavily", "TAVILY_API_KEY"],
            Self::Searxng => ["searxng", "SearXNG", "SEARXNG_URL"],
            Self::Keenable => ["keenable", "Keenable", "KEENABLE_API_KEY"],
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.names()[1])
    }
}

impl FromStr for Provider {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| {
            format!(
                "`{name}` is no provider. Choose from {}.",
                Self::ALL.map(Self::name).join(", ")
            )
        })
    }
}
