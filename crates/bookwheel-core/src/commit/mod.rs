//! Commits of the git repositories that folders lie in, as Markdown.
//!
//! Only the local clone is read: no process is started and nothing is fetched. Neither the content
//! nor the name of a file that is not a document of the folder is shown.

mod changes;
mod clone;
mod renames;
mod render;
mod shelf;
pub(crate) mod web_url;

use std::path::Path;

use self::clone::LocalClone;
use self::web_url::WebUrl;

/// A served folder, which may be any directory of a repository's working tree.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub root: &'a Path,
    /// Takes a path relative to `root`, with `/` between its parts. The file may no longer exist.
    pub is_visible: &'a dyn Fn(&str) -> bool,
}

/// Why a commit could not be shown.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CommitError {
    #[error("no served folder is in a git repository; serve one with `--folder PATH`")]
    NoRepository,
    #[error("the folder `{folder}` is not in a git repository; name a folder that is")]
    NotARepository { folder: String },
    #[error(
        "`{revision}` names no single commit in {}; give a full hash or FOLDER/REV, such as \
         `{}/HEAD`, or run `git fetch` if the commit is new",
        folders.join(", "),
        folders.first().map_or("FOLDER", String::as_str)
    )]
    NotFound { revision: String, folders: Vec<String> },
    #[error("`{revision}` names a different commit in each folder; give one of {}", choices.join(", "))]
    Ambiguous { revision: String, choices: Vec<String> },
    #[error(
        "the URL does not name a commit; give one such as https://github.com/OWNER/REPO/commit/HASH"
    )]
    NotACommitUrl,
    #[error(
        "no served folder has the repository of {url} as a remote; clone it and serve it, or give \
         the bare hash if a served folder has the commit"
    )]
    NoClone { url: String },
    #[error("the repository of `{folder}` cannot be read ({cause}); check it with `git fsck`")]
    Unreadable { folder: String, cause: String },
}

/// Whether `root` lies in a git working tree. It costs one `stat` for each directory above it.
pub fn is_repository(root: &Path) -> bool {
    clone::locate(root).is_some()
}

/// A commit's message, author, date, changed files and diff.
///
/// `commit` is `FOLDER/REV`, a revision such as a hash that any folder has, or a commit's web URL.
pub fn read(sources: &[Source], commit: &str) -> Result<String, CommitError> {
    let commit = commit.trim();
    if let Some(url) = WebUrl::parse(commit) {
        let hash = url.commit_hash().ok_or(CommitError::NotACommitUrl)?;
        let mut clones = open_all(sources)?;
        clones.retain(|clone| clone.remotes().iter().any(|remote| url.is_within(remote)));
        if clones.is_empty() {
            return Err(CommitError::NoClone { url: url.to_string() });
        }
        return read_from(&clones, hash);
    }
    if let Some((folder, revision)) = commit.split_once('/')
        && let Some(&source) = sources.iter().find(|source| source.name == folder)
    {
        return read_from(&[LocalClone::open(source)?], revision);
    }
    match open_all(sources)? {
        clones if clones.is_empty() => Err(CommitError::NoRepository),
        clones => read_from(&clones, commit),
    }
}

/// The newest commits behind `HEAD`, each as `FOLDER/HASH`. Without a readable repository, none.
pub fn recent(source: &Source, limit: usize) -> Vec<String> {
    let hashes = LocalClone::open(*source).ok().and_then(|clone| clone.recent(limit));
    hashes.unwrap_or_default().iter().map(|hash| format!("{}/{hash}", source.name)).collect()
}

/// A broken repository fails the call only if there is no other.
fn open_all<'a>(sources: &[Source<'a>]) -> Result<Vec<LocalClone<'a>>, CommitError> {
    let (mut clones, mut failure) = (Vec::new(), None);
    for &source in sources {
        match LocalClone::open(source) {
            Ok(clone) => clones.push(clone),
            Err(CommitError::NotARepository { .. }) => {}
            Err(error) => failure = Some(error),
        }
    }
    failure.filter(|_| clones.is_empty()).map_or(Ok(clones), Err)
}

fn read_from(clones: &[LocalClone], revision: &str) -> Result<String, CommitError> {
    let found: Vec<_> =
        clones.iter().filter_map(|clone| Some((clone, clone.find_commit(revision)?))).collect();
    let Some((_, commit)) = found.first() else {
        let folders = clones.iter().map(|clone| clone.source.name.to_owned()).collect();
        return Err(CommitError::NotFound { revision: revision.to_owned(), folders });
    };
    if found.iter().any(|(_, other)| other.id != commit.id) {
        let choices = found.iter().map(|(clone, _)| format!("{}/{revision}", clone.source.name));
        return Err(CommitError::Ambiguous {
            revision: revision.to_owned(),
            choices: choices.collect(),
        });
    }
    // Of several folders in one repository, the one that the commit changes most is shown.
    let mut views = Vec::new();
    for (clone, commit) in &found {
        let changes = changes::list(clone, commit).map_err(|cause| clone.unreadable(cause))?;
        views.push((clone, commit, changes));
    }
    views.sort_by_key(|(.., changes)| {
        changes.as_ref().map_or(usize::MAX, |changes| changes.left_out)
    });
    let (clone, commit, changes) = &views[0];
    render::commit(clone, commit, changes.as_ref()).map_err(|cause| clone.unreadable(cause))
}

/// Any of `gix`'s many error types.
type GitError = Box<dyn std::error::Error + Send + Sync>;
