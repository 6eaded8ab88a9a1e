//! What can go wrong, in words that name the cause and the next step.

use std::io;
use std::path::{Path, PathBuf};

use crate::DocId;
use crate::commit::CommitError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open the folder {}: {cause}. Check the path, and that its disk is mounted.", path.display())]
    FolderMissing { path: PathBuf, cause: io::Error },
    #[error("{} and {} are both named `{name}`.", first.display(), second.display())]
    DuplicateFolderName { name: String, first: PathBuf, second: PathBuf },
    #[error("there is no document `{asked}`. {}", closest(suggestions))]
    NotFound { asked: String, suggestions: Vec<String> },
    #[error(
        "{id} no longer exists. It is in history, from where it can be restored.{}",
        namesakes(others)
    )]
    Deleted { id: DocId, others: Vec<String> },
    #[error("`{asked}` matches several documents. Use one of: {}", listed(matches))]
    Ambiguous { asked: String, matches: Vec<String> },
    #[error("{id} has no `#{asked}`. {available}")]
    NoSuchPart { id: DocId, asked: String, available: String },
    #[error("`{id}` is out of reach: {cause}.")]
    OutOfReach { id: DocId, cause: String },
    #[error("cannot read {id}: {cause}.")]
    Unreadable { id: DocId, cause: String },
    #[error("the folder `{0}` is read-only, so nothing was changed.")]
    ReadOnly(String),
    #[error("{0} already exists, and is never overwritten. Choose another name.")]
    Exists(DocId),
    #[error("cannot write {id}: {cause}. The document is as it was; mend that and try again.")]
    Unwritable { id: DocId, cause: io::Error },
    #[error("another program keeps changing {0}, so it was left alone. Try again.")]
    Contended(DocId),
    /// The request cannot be met as it stands; the text says how to mend it.
    #[error("{0}")]
    Invalid(String),
    #[error("the request was cancelled.")]
    Cancelled,
    #[error("cannot use {}: {cause}. Check its permissions and the free space on its disk.", path.display())]
    State { path: PathBuf, cause: io::Error },
    #[error(
        "{place} was written by a newer Bookwheel (format {found}), and was left untouched. Upgrade to use it."
    )]
    NewerFormat { place: String, found: i64 },
    #[error("cannot use the database: {0}. Check that it is up, and try again.")]
    Database(String),
    #[error(
        "the database went away before it confirmed the change, which may or may not have been made. Look before you try again."
    )]
    Unconfirmed,
    #[error(
        "cannot use the history: {0}. Check the free space and permissions of the data directory."
    )]
    History(#[from] rusqlite::Error),
    #[error(
        "cannot use the search index: {0}. Check the free space and permissions of the cache directory."
    )]
    Index(#[from] tantivy::TantivyError),
    #[error("{0}.")]
    Commit(CommitError),
    #[error("cannot use the model `{name}`: {cause}")]
    Model { name: String, cause: String },
}

impl Error {
    /// Whether the address names nothing, as opposed to something that failed.
    pub fn is_not_found(&self) -> bool {
        matches!(
            self,
            Self::NotFound { .. }
                | Self::Deleted { .. }
                | Self::NoSuchPart { .. }
                | Self::OutOfReach { .. }
                | Self::Commit(CommitError::NotFound { .. } | CommitError::NoClone { .. })
        )
    }

    /// Whether the caller can mend it by asking for something else.
    pub fn is_invalid(&self) -> bool {
        matches!(self, Self::Invalid(_) | Self::Ambiguous { .. } | Self::Commit(_))
    }

    /// For `map_err` on one of Bookwheel's own files.
    pub(crate) fn state(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::State { path: path.to_owned(), cause }
    }
}

/// Returns early with [`Error::Invalid`].
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::Invalid(format!($($message)*))) };
}
pub(crate) use refuse;

fn closest(suggestions: &[String]) -> String {
    if suggestions.is_empty() {
        return "Search for it, or list the documents.".into();
    }
    format!("The closest are: {}", listed(suggestions))
}

/// Joins the first items of a list that may be long.
pub(crate) fn listed(items: &[String]) -> String {
    const SHOWN: usize = 30;
    let shown = items[..items.len().min(SHOWN)].join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn namesakes(ids: &[String]) -> String {
    if ids.is_empty() {
        String::new()
    } else {
        format!(" These have the same name: {}", listed(ids))
    }
}
