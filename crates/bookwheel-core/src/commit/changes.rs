//! Which of a folder's files a commit changed.

use gix::diff::tree::recorder::Change as Recorded;
use gix::objs::TreeRefIter;
use gix::objs::tree::EntryMode;
use gix::{Commit, ObjectId};

use super::clone::LocalClone;
use super::{GitError, renames};

pub(super) struct Changes {
    /// In order of path.
    pub visible: Vec<Change>,
    /// How many changed files are hidden, ignored or outside the folder.
    pub left_out: usize,
}

/// A file on one side of a commit.
#[derive(Clone)]
pub(super) struct Version {
    pub path: String,
    pub id: ObjectId,
    pub mode: EntryMode,
}

pub(super) enum Change {
    Added(Version),
    Deleted(Version),
    /// A rename, if the paths differ.
    Changed {
        old: Version,
        new: Version,
    },
}

impl Change {
    pub fn sides(&self) -> [Option<&Version>; 2] {
        match self {
            Self::Added(new) => [None, Some(new)],
            Self::Deleted(old) => [Some(old), None],
            Self::Changed { old, new } => [Some(old), Some(new)],
        }
    }

    pub fn path(&self) -> &str {
        let (Self::Added(version) | Self::Deleted(version) | Self::Changed { new: version, .. }) =
            self;
        &version.path
    }
}

/// The changes from the first parent, or `None` if a shallow clone lacks that parent.
pub(super) fn list(clone: &LocalClone, commit: &Commit) -> Result<Option<Changes>, GitError> {
    let repository = &clone.repository;
    let old_tree = match commit.parent_ids().next() {
        None => repository.empty_tree(),
        Some(parent) if repository.has_object(parent) => repository.find_commit(parent)?.tree()?,
        Some(_) => return Ok(None),
    };
    let new_tree = commit.tree()?;
    let [old, new] =
        [&old_tree, &new_tree].map(|tree| TreeRefIter::from_bytes(&tree.data, tree.id.kind()));
    let mut recorder = gix::diff::tree::Recorder::default();
    gix::diff::tree(
        old,
        new,
        gix::diff::tree::State::default(),
        &repository.objects,
        &mut recorder,
    )?;

    let (mut added, mut deleted, mut visible, mut left_out) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for record in recorder.records {
        let (Recorded::Addition { path, oid, entry_mode, .. }
        | Recorded::Deletion { path, oid, entry_mode, .. }
        | Recorded::Modification { path, oid, entry_mode, .. }) = &record;
        if entry_mode.is_tree() {
            continue;
        }
        let Some(path) = clone.visible_path(path.as_ref()) else {
            left_out += 1;
            continue;
        };
        let version = Version { path, id: *oid, mode: *entry_mode };
        match record {
            Recorded::Addition { .. } => added.push(version),
            Recorded::Deletion { .. } => deleted.push(version),
            Recorded::Modification { previous_oid: id, previous_entry_mode: mode, .. } => {
                let old = Version { id, mode, ..version.clone() };
                visible.push(Change::Changed { old, new: version });
            }
        }
    }
    // Pairing only what is visible keeps a hidden file's old content out of a rename's diff.
    visible.extend(renames::pair(clone, deleted, added));
    visible.sort_by(|a, b| a.path().cmp(b.path()));
    Ok(Some(Changes { visible, left_out }))
}
