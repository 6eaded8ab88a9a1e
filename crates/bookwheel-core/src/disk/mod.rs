//! One folder's files. Every path is walked from the folder's own handle, one component at a
//! time and without following links, so that none leads outside it or to what the rules hide.

mod native;
mod rules;
mod scan;
mod stamp;
pub(crate) mod swap;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, MetadataExt, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, File, OpenOptions};

pub(crate) use native::is_remote;
pub use rules::Exclusion;
pub(crate) use rules::RULE_FILES;
use rules::{Rules, Scope};
pub(crate) use scan::{Omissions, OnDirectory, Scan};
pub(crate) use stamp::Stamp;

use crate::address::{file_name, parent};
use crate::store::{Kind, read_rest};
use crate::{DocId, Error, Result};

pub(crate) struct Disk {
    /// Canonical.
    pub root: PathBuf,
    device: u64,
    rules: Rules,
}

/// Why a path cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    /// The folder is missing, or its database is away.
    #[error("{0}")]
    Unreachable(Box<Error>),
    #[error("a path must stay inside its folder, with no `..` and no empty part")]
    Outside,
    #[error("{0}")]
    Excluded(Exclusion),
    #[error("{0}")]
    Io(#[from] io::Error),
}

/// A name in an open directory. The file need not exist.
pub(crate) struct Slot {
    pub directory: Dir,
    pub name: String,
}

impl Disk {
    /// `own_dirs` are Bookwheel's directories, which are left out if they lie inside the folder.
    pub fn open(path: &Path, own_dirs: &[&Path]) -> Result<Self> {
        let open = || {
            let root = path.canonicalize()?;
            let device = Dir::open_ambient_dir(&root, ambient_authority())?.dir_metadata()?.dev();
            let inside = |own: &&Path| relative_to(&root, &own.canonicalize().ok()?);
            let own = own_dirs.iter().filter_map(inside).collect();
            Ok(Self { rules: Rules::new(root.clone(), own), root, device })
        };
        open().map_err(|cause| Error::FolderMissing { path: path.to_owned(), cause })
    }

    /// Opened anew each time, as the folder may have gone and come back.
    pub fn open_root(&self) -> Result<Dir> {
        let open = || {
            let root = Dir::open_ambient_dir(&self.root, ambient_authority())?;
            if root.dir_metadata()?.dev() != self.device && root.entries()?.next().is_none() {
                return Err(io::Error::other("it is an empty mount point"));
            }
            Ok(root)
        };
        open().map_err(|cause| Error::FolderMissing { path: self.root.clone(), cause })
    }

    /// Tells this directory from any other, wherever it is moved on its disk.
    pub fn identity(&self) -> Option<u64> {
        Stamp::of(&self.open_root().ok()?.dir_metadata().ok()?).identity
    }

    /// Whether the rules let a file at `path` be a document, whether or not there is one.
    pub fn admits(&self, path: &str) -> Result<(), Fault> {
        let scope = self.scope_of(parent(checked(path)?))?;
        self.rules.judge(&scope, path, false).map_or(Ok(()), |rule| Err(Fault::Excluded(rule)))
    }

    fn scope_of(&self, directory: &str) -> Result<Scope, Fault> {
        let ends = directory.match_indices('/').map(|(at, _)| at).chain([directory.len()]);
        ends.filter(|&end| end > 0)
            .try_fold(self.rules.top(), |scope, end| self.rules.enter(&scope, &directory[..end]))
            .map_err(Fault::Excluded)
    }

    pub fn slot(&self, path: &str) -> Result<Slot, Fault> {
        self.admits(path)?;
        self.listed_slot(path)
    }

    /// For a path that a scan has just given, and so has passed the rules.
    pub fn listed_slot(&self, path: &str) -> Result<Slot, Fault> {
        let directory = self.open_directory(parent(checked(path)?), false)?;
        Ok(Slot { directory, name: file_name(path).to_owned() })
    }

    /// As [`Self::slot`], making the directories on the way.
    pub fn new_slot(&self, path: &str) -> Result<Slot, Fault> {
        self.admits(path)?;
        let directory = self.open_directory(parent(path), true)?;
        Ok(Slot { directory, name: file_name(path).to_owned() })
    }

    fn open_directory(&self, path: &str, create: bool) -> Result<Dir, Fault> {
        let mut directory = self.open_root().map_err(|it| Fault::Unreachable(Box::new(it)))?;
        for name in path.split('/').filter(|name| !name.is_empty()) {
            if create && directory.symlink_metadata(name).is_err() {
                directory.create_dir(name)?;
                swap::sync(&directory)?;
            }
            directory = directory.open_dir_nofollow(name).map_err(|error| {
                match directory.symlink_metadata(name) {
                    Ok(found) if found.is_symlink() => Fault::Excluded(Exclusion::Link),
                    _ => error.into(),
                }
            })?;
        }
        Ok(directory)
    }

    /// The path of the document at `path`. A link to a document in the folder stands for it.
    pub fn find(&self, path: &str) -> Result<Option<String>, Fault> {
        let found = match self.slot(path).and_then(|slot| slot.stamp()) {
            Err(Fault::Excluded(Exclusion::Link)) => {
                let target = self.root.join(path).canonicalize().ok();
                let target = target.and_then(|target| relative_to(&self.root, &target));
                let is_document = |it: &String| self.slot(it).and_then(|it| it.stamp()).is_ok();
                target.filter(is_document).ok_or(Fault::Excluded(Exclusion::Link))
            }
            other => other.map(|_| path.to_owned()),
        };
        optional(found)
    }
}

impl Slot {
    pub fn stamp(&self) -> Result<Stamp, Fault> {
        Stamp::of_document(&self.directory.symlink_metadata(&self.name)?)
    }

    pub fn kind(&self) -> Result<Kind, Fault> {
        let is_directory = self.directory.symlink_metadata(&self.name)?.is_dir();
        Ok(if is_directory { Kind::Directory } else { Kind::Other })
    }

    /// Where the file system ignores case, the old spelling of a renamed file still opens.
    pub fn is_listed(&self) -> Result<bool, Fault> {
        self.stamp()?;
        Ok(self.directory.entries()?.flatten().any(|entry| entry.file_name() == *self.name))
    }

    /// Does not block on a pipe or a device.
    pub fn open(&self) -> Result<(File, Stamp), Fault> {
        let mut options = OpenOptions::new();
        options.read(true).follow(FollowSymlinks::No).nonblock(true);
        let opened = self.directory.open_with(&self.name, &options);
        let file = opened.map_err(|error| self.stamp().err().unwrap_or(error.into()))?;
        let stamp = Stamp::of_document(&file.metadata()?)?;
        Ok((file, stamp))
    }

    pub fn read(&self) -> Result<Vec<u8>, Fault> {
        let (file, stamp) = self.open()?;
        Ok(read_rest(&file, stamp, Vec::new())?)
    }
}

impl Fault {
    pub fn is_absent(&self) -> bool {
        use ErrorKind::{InvalidFilename, IsADirectory, NotADirectory, NotFound};
        matches!(self, Self::Io(error)
            if matches!(error.kind(), NotFound | NotADirectory | IsADirectory | InvalidFilename))
    }

    pub fn reading(self, id: &DocId) -> Error {
        match self {
            Self::Unreachable(error) => *error,
            _ if self.is_absent() => Error::NotFound { asked: id.to_string(), suggestions: vec![] },
            Self::Io(error) => Error::Unreadable { id: id.clone(), cause: error.to_string() },
            other => Error::OutOfReach { id: id.clone(), cause: other.to_string() },
        }
    }

    pub fn writing(self, id: &DocId) -> Error {
        match self {
            Self::Io(cause) => Error::Unwritable { id: id.clone(), cause },
            other => other.reading(id),
        }
    }
}

/// Turns "there is no such file" into `None`.
pub(crate) fn optional<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(fault) if fault.is_absent() => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn checked(path: &str) -> Result<&str, Fault> {
    let is_foreign = |it| it == '\0' || (cfg!(windows) && matches!(it, '\\' | ':'));
    let is_plain = |name: &str| !matches!(name, "" | "." | "..") && !name.contains(is_foreign);
    if path.split('/').all(is_plain) { Ok(path) } else { Err(Fault::Outside) }
}

/// `path` from `root` on, separated by `/`.
pub(crate) fn relative_to(root: &Path, path: &Path) -> Option<String> {
    let names = path.strip_prefix(root).ok()?.iter().map(|name| name.to_str());
    Some(names.collect::<Option<Vec<_>>>()?.join("/"))
}
