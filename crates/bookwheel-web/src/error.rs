//! What can go wrong, in words that name the cause and the next step.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::Provider;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request cannot be met as it stands; the text says how to mend it.
    #[error("{0}")]
    Invalid(String),
    #[error(
        "`{host}` is a private address, or leads to one, so nothing was fetched from it. To read \
         its pages, add it to `allow_hosts` under [web] in config.toml."
    )]
    Private { host: String },
    /// A page, commit or saved search does not exist.
    #[error("{0}")]
    NotFound(String),
    #[error("cannot read {url}: {cause}.")]
    Unreadable { url: String, cause: String },
    #[error("the search failed, which says nothing of whether there are results.{}", listed(.0))]
    Providers(Vec<(Provider, Fault)>),
    #[error("cannot use {}: {cause}. Check its permissions and the free space on its disk.", path.display())]
    State { path: PathBuf, cause: io::Error },
    #[error("{} is damaged ({cause}), and was left untouched. Mend it or delete it.", path.display())]
    Damaged { path: PathBuf, cause: serde_json::Error },
    #[error("{} was written by a newer Bookwheel (format {found}), and was left untouched. Upgrade to use it.", path.display())]
    Newer { path: PathBuf, found: u64 },
}

/// Why a provider gave no answer. Any text is free of keys.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fault {
    NotSetUp,
    BadKey,
    RateLimited {
        wait: Option<Duration>,
    },
    QuotaSpent,
    /// SearXNG's default setting.
    JsonIsOff,
    /// It does not take this request.
    Refused(String),
    Outage(String),
}

impl Fault {
    /// A clause or two, without a full stop.
    pub fn explain(&self, provider: Provider) -> String {
        let variable = provider.variable();
        match self {
            Self::NotSetUp => {
                format!("{provider} needs {variable}, which is not set in Bookwheel's environment")
            }
            Self::BadKey => format!("{provider} refused the key as invalid; check {variable}"),
            Self::RateLimited { wait: Some(wait) } => {
                format!("{provider} is rate limited; try again in {}", spoken(*wait))
            }
            Self::RateLimited { wait: None } => {
                format!("{provider} is rate limited, and did not say for how long; wait a minute")
            }
            Self::QuotaSpent => format!(
                "{provider}'s quota is spent; add credit, wait for it to renew, or set up another \
                 provider"
            ),
            Self::JsonIsOff => format!(
                "{provider} refused to answer in JSON (HTTP 403); add `json` to `search.formats` \
                 in its settings.yml"
            ),
            Self::Refused(cause) => format!("{provider} refused the request ({cause}); change it"),
            Self::Outage(cause) => {
                format!("{provider} has an outage or is out of reach ({cause}); try again later")
            }
        }
    }
}

fn listed(faults: &[(Provider, Fault)]) -> String {
    faults.iter().map(|(provider, fault)| format!("\n- {}.", fault.explain(*provider))).collect()
}

/// Rounded up, so that whoever waits this long has waited enough.
pub(crate) fn spoken(time: Duration) -> String {
    match time.as_secs_f64().ceil() as u64 {
        0 | 1 => "1 second".into(),
        seconds @ 2..=7200 => format!("{seconds} seconds"),
        seconds @ 7201..=172_800 => format!("{} hours", seconds.div_ceil(3600)),
        seconds => format!("{} days", seconds.div_ceil(86_400)),
    }
}

/// Returns early with [`Error::Invalid`].
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::Invalid(format!($($message)*))) };
}
pub(crate) use refuse;
