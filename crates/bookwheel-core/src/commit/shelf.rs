//! The served folders as sources of commits.

use crate::commit::{self, Source};
use crate::{Error, Result, Shelf};

/// How many of a folder's newest commits are offered for completion.
const RECENT: usize = 50;

impl Shelf {
    /// Whether any folder lies in a git repository.
    pub fn has_commits(&self) -> bool {
        self.folders_on_disk().any(|folder| commit::is_repository(folder.root()))
    }

    /// A commit as Markdown, by `FOLDER/REV`, hash or web URL.
    pub fn read_commit(&self, commit: &str) -> Result<String> {
        self.with_sources(|sources| commit::read(sources, commit)).map_err(Error::Commit)
    }

    /// Each as `FOLDER/HASH`.
    pub fn recent_commits(&self) -> Vec<String> {
        self.with_sources(|sources| {
            sources.iter().flat_map(|it| commit::recent(it, RECENT)).collect()
        })
    }

    fn with_sources<T>(&self, work: impl FnOnce(&[Source<'_>]) -> T) -> T {
        let rules: Vec<_> =
            self.folders_on_disk().map(|it| |path: &str| it.store.admits(path).is_ok()).collect();
        let sources = self.folders_on_disk().zip(&rules);
        let sources =
            sources.map(|(it, is_visible)| Source { name: &it.name, root: it.root(), is_visible });
        work(&sources.collect::<Vec<_>>())
    }
}
