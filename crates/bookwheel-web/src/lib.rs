//! The live web: search, news, pages, GitHub's commits and saved searches.
//!
//! Make one [`Web`] and share it. Making it opens no file and no connection. Its methods need a
//! Tokio runtime, and dropping one of their futures ends its request. Nothing here knows of MCP or
//! the index, and of the environment it reads only the proxy settings.

mod address;
mod error;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod github;
mod network;
mod page;
mod poll;
mod recent;
mod saved;
mod search;
mod settings;
mod shared;
mod text;

use std::sync::Arc;

pub use address::parse_url;
pub use error::{Error, Fault, Result};
pub use github::GitHubCommit;
pub use page::Page;
pub use poll::Subject;
pub use saved::{SavedSearch, SavedSearches};
pub use search::{Country, Found, Kind, MAX_ROWS, Query, Row, Since};
pub use settings::{Choice, Provider, Reason, Settings};
pub use shared::SharedText;
pub use url::Url;

pub struct Web {
    settings: Settings,
    network: network::Network,
    pages: page::Pages,
    commits: github::Commits,
    saved: Arc<SavedSearches>,
    last_read: poll::LastRead,
}

impl Web {
    pub fn new(settings: Settings) -> Result<Self> {
        Ok(Self {
            network: network::Network::new(&settings)?,
            pages: page::Pages::new(&settings),
            commits: github::Commits::new(github::CACHE_BYTES),
            saved: Arc::new(SavedSearches::new(&settings)?),
            last_read: poll::LastRead::default(),
            settings,
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn saved_searches(&self) -> &Arc<SavedSearches> {
        &self.saved
    }
}

/// Runs blocking work off the runtime's thread.
async fn unblocked<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this future.
        Err(Err(_)) => std::future::pending().await,
    }
}
