//! How searches read the index's files: by plain reads, never through a memory map. A map keeps
//! every page that any search touched resident, and a file that shrinks under it ends the process.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use positioned_io::ReadAt;
use tantivy::HasLen;
use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    Directory, DirectoryLock, FileHandle, Lock, MmapDirectory, OwnedBytes, WatchCallback,
    WatchHandle, WritePtr,
};

/// Postings, positions and text: most of the index, of which a search needs a little.
const READ_IN_PARTS: [&str; 3] = ["idx", "pos", "store"];

/// The open files, kept from one commit to the next. A segment's files never change.
#[derive(Debug, Clone, Default)]
pub(super) struct OpenFiles(Arc<Mutex<HashMap<PathBuf, Arc<dyn FileHandle>>>>);

#[derive(Debug, Clone)]
pub(super) struct Reading {
    path: PathBuf,
    /// Does everything but read segments.
    inner: MmapDirectory,
    files: OpenFiles,
}

#[derive(Debug)]
struct InParts(File, usize);

impl OpenFiles {
    pub fn directory(&self, path: &Path) -> tantivy::Result<Reading> {
        self.0.lock().retain(|file, _| file.exists());
        Ok(Reading {
            path: path.to_owned(),
            inner: MmapDirectory::open(path)?,
            files: self.clone(),
        })
    }
}

fn open(path: &Path) -> io::Result<Arc<dyn FileHandle>> {
    if !path.extension().is_some_and(|ending| READ_IN_PARTS.iter().any(|it| ending == *it)) {
        return Ok(Arc::new(OwnedBytes::new(fs::read(path)?)));
    }
    let file = File::open(path)?;
    let length = file.metadata()?.len() as usize;
    Ok(Arc::new(InParts(file, length)))
}

impl HasLen for InParts {
    fn len(&self) -> usize {
        self.1
    }
}

impl FileHandle for InParts {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        let mut bytes = vec![0; range.len()];
        self.0.read_exact_at(range.start as u64, &mut bytes)?;
        Ok(OwnedBytes::new(bytes))
    }
}

impl Directory for Reading {
    fn get_file_handle(&self, name: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        let (path, mut files) = (self.path.join(name), self.files.0.lock());
        if let Some(file) = files.get(&path) {
            return Ok(file.clone());
        }
        let file = open(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => OpenReadError::FileDoesNotExist(path.clone()),
            _ => OpenReadError::wrap_io_error(error, path.clone()),
        })?;
        Ok(files.entry(path).or_insert(file).clone())
    }

    fn delete(&self, name: &Path) -> Result<(), DeleteError> {
        self.inner.delete(name)
    }

    fn exists(&self, name: &Path) -> Result<bool, OpenReadError> {
        self.inner.exists(name)
    }

    fn open_write(&self, name: &Path) -> Result<WritePtr, OpenWriteError> {
        self.inner.open_write(name)
    }

    fn atomic_read(&self, name: &Path) -> Result<Vec<u8>, OpenReadError> {
        self.inner.atomic_read(name)
    }

    fn atomic_write(&self, name: &Path, data: &[u8]) -> io::Result<()> {
        self.inner.atomic_write(name, data)
    }

    fn sync_directory(&self) -> io::Result<()> {
        self.inner.sync_directory()
    }

    fn acquire_lock(&self, lock: &Lock) -> Result<DirectoryLock, LockError> {
        self.inner.acquire_lock(lock)
    }

    fn watch(&self, callback: WatchCallback) -> tantivy::Result<WatchHandle> {
        self.inner.watch(callback)
    }
}
