//! Bookwheel's documents, history, index and search.
//!
//! Open a [`Shelf`] on some folders, then search, read and change them. The files are the truth:
//! the index only follows them. Any number of processes may use the same folders and state at
//! once. Nothing here knows of MCP, the terminal or the environment.

mod address;
mod browse;
mod changes;
pub mod commit;
mod content;
mod disk;
mod document;
mod edit;
mod error;
mod filter;
mod folder;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod history;
mod index;
mod links;
mod meaning;
mod moment;
mod outside;
mod read;
mod record_file;
mod resolve;
mod search;
mod settings;
mod shelf;
mod state;
mod status;
mod store;
mod suggest;
mod team;
mod upkeep;
mod watch_trial;

pub use address::{DocId, file_url, is_document_reference, strip_scheme};
pub use browse::{Listed, Listing, Order, Outline, TagCount};
pub use changes::Changes;
pub use content::is_plain_text;
pub use disk::Exclusion;
pub use edit::{Edited, Moved, NewDocument, Retag, Retagged, SectionWrite, WriteMode};
pub use error::{Error, Result};
pub use filter::Filter;
pub use history::OUTSIDE;
pub use history::log::{Extent, LoggedRevision};
pub use history::restore::{Effect, Restore, Restored};
pub use history::strays::StrayHistory;
pub use moment::parse_moment;
pub use outside::{best_passages, with_front_matter};
pub use read::{Body, Document, Heading, Window};
pub use record_file::RecordFile;
pub use search::{Hit, MAX_HITS, Search, SearchResults};
pub use settings::{DEFAULT_MODEL, FolderSettings, ModelSource, Settings};
pub use shelf::{Cancel, Shelf};
pub use state::create_private_dir;
pub use status::{FolderStatus, ModelStatus, Skipped, Status};
pub use suggest::{Completed, fuzzy};
pub use team::{Access, Exported, Imported, TOKEN_PREFIX, Team, Token, TokenId, new_secret};
pub use upkeep::Progress;
pub use watch_trial::Watching;

fn cores() -> usize {
    static CORES: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// Keeps the first `count` items in that order, sorted, without sorting the rest.
fn keep_least<T>(items: &mut Vec<T>, count: usize, order: impl Fn(&T, &T) -> std::cmp::Ordering) {
    if items.len() > count {
        items.select_nth_unstable_by(count, &order);
        items.truncate(count);
    }
    items.sort_unstable_by(order);
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
