//! Bookwheel's own files: private directories, whole writes, and locks between processes.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Makes a directory, with any missing parents, that only the user can enter.
pub fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(Error::state(path))
}

/// Opens a file that only the user can read, making it and its directory if need be.
pub(crate) fn open_private(path: &Path) -> Result<File> {
    create_private_dir(directory_of(path))?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path).map_err(Error::state(path))
}

/// Puts a file in place once `fill` has written all of it.
pub(crate) fn write_whole(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    create_private_dir(directory_of(path))?;
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(directory_of(path))?;
        fill(file.as_file_mut())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(Error::state(path))
}

fn directory_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Removes a directory tree that may not be there.
pub(crate) fn remove_tree(path: &Path) -> Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::state(path)(error)),
        _ => Ok(()),
    }
}

/// A lock that threads and processes take in turn. The system frees it when its holder ends.
#[derive(Debug, Clone)]
pub(crate) struct FileLock(pub PathBuf);

/// Holds a [`FileLock`] until dropped.
pub(crate) struct Held(File);

impl FileLock {
    pub fn acquire(&self) -> Result<Held> {
        let file = open_private(&self.0)?;
        file.lock().map_err(Error::state(&self.0))?;
        Ok(Held(file))
    }

    pub fn try_acquire(&self) -> Result<Option<Held>> {
        let file = open_private(&self.0)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Held(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::state(&self.0)(error)),
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being spawned shares the descriptor.
        let _ = self.0.unlock();
    }
}

/// A 64-bit key for bytes, the same in every process and release.
pub(crate) fn key_of(parts: &[&[u8]]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part).update(&[0]);
    }
    let mut key = [0; 8];
    hasher.finalize_xof().fill(&mut key);
    u64::from_le_bytes(key)
}
