//! A folder's repository: its revisions, remotes and files.

use std::path::{Path, PathBuf};

use gix::bstr::{BStr, ByteSlice};
use gix::revision::walk::Sorting;
use gix::{Commit, ObjectId, Repository};

use super::{CommitError, Source};

pub(super) const SHORT_HASH_LENGTH: usize = 12;
/// A larger file is listed, but not compared.
const MAX_BLOB_BYTES: u64 = 4 * 1024 * 1024;

pub(super) struct LocalClone<'a> {
    pub source: Source<'a>,
    pub repository: Repository,
    /// The folder's path within the repository: empty, or ending in `/`.
    prefix: String,
}

pub(super) enum Content {
    Text(String),
    Binary,
    TooLarge,
    /// Not fetched, as in a partial clone.
    Absent,
}

/// The top of the working tree that `root` lies in, and the way down from there to `root`.
pub(super) fn locate(root: &Path) -> Option<(PathBuf, String)> {
    let root = root.canonicalize().ok()?;
    let top = root.ancestors().find(|directory| directory.join(".git").exists())?;
    let parts = root.strip_prefix(top).ok()?.iter();
    Some((top.to_owned(), parts.map(|part| format!("{}/", part.to_string_lossy())).collect()))
}

impl<'a> LocalClone<'a> {
    pub fn open(source: Source<'a>) -> Result<Self, CommitError> {
        let folder = source.name.to_owned();
        let Some((top, prefix)) = locate(source.root) else {
            return Err(CommitError::NotARepository { folder });
        };
        // Nothing that a repository configures is ever run, so it may belong to another user.
        let options = gix::open::Options::isolated().with_trust(gix::sec::Trust::Full);
        match gix::open_opts(top, options) {
            Ok(repository) => Ok(Self { source, repository, prefix }),
            Err(cause) => Err(CommitError::Unreadable { folder, cause: cause.to_string() }),
        }
    }

    pub fn unreadable(&self, cause: impl ToString) -> CommitError {
        CommitError::Unreadable { folder: self.source.name.to_owned(), cause: cause.to_string() }
    }

    pub fn remotes(&self) -> Vec<gix::Url> {
        let names = self.repository.remote_names();
        let remotes = names.iter().filter_map(|name| self.repository.find_remote(name).ok());
        remotes.filter_map(|remote| remote.url(gix::remote::Direction::Fetch).cloned()).collect()
    }

    /// A revision that names a file or a tree, such as `HEAD:.env`, is no commit.
    pub fn find_commit(&self, revision: &str) -> Option<Commit<'_>> {
        self.repository.rev_parse_single(revision).ok()?.object().ok()?.peel_to_commit().ok()
    }

    pub fn recent(&self, limit: usize) -> Option<Vec<String>> {
        let newest_first = Sorting::ByCommitTime(Default::default());
        let walk = self.repository.head_id().ok()?.ancestors().sorting(newest_first).all().ok()?;
        let commits = walk.map_while(Result::ok).take(limit);
        Some(
            commits
                .map(|commit| commit.id.to_hex_with_len(SHORT_HASH_LENGTH).to_string())
                .collect(),
        )
    }

    /// A repository path as the folder knows it, unless it is outside, hidden or ignored.
    pub fn visible_path(&self, path: &BStr) -> Option<String> {
        let path = path.to_str_lossy();
        let path = path.strip_prefix(&self.prefix)?;
        (self.source.is_visible)(path).then(|| path.to_owned())
    }

    pub fn content(&self, id: ObjectId) -> Content {
        if self.repository.find_header(id).is_ok_and(|header| header.size() > MAX_BLOB_BYTES) {
            return Content::TooLarge;
        }
        let Ok(blob) = self.repository.find_blob(id) else { return Content::Absent };
        // A PDF need not hold a single byte that marks it as binary.
        match bookwheel_convert::text::decode(&blob.data)
            .filter(|_| !blob.data.starts_with(b"%PDF-"))
        {
            Some(decoded) => Content::Text(decoded.text.into_owned()),
            None => Content::Binary,
        }
    }
}
