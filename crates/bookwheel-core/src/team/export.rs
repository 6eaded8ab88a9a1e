//! Copying a folder out of the database, byte for byte.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::disk::{checked, optional};
use crate::{Error, Result, Shelf};

#[derive(Debug, Default)]
pub struct Exported {
    pub written: usize,
    pub unchanged: usize,
    /// Files that were there with other content, and were left alone.
    pub conflicts: Vec<PathBuf>,
}

impl Shelf {
    /// Writes the folder's files under `directory`, and overwrites nothing.
    pub fn export(&self, folder: &str, directory: &Path) -> Result<Exported> {
        let folder = self.folder(folder)?;
        let scan = folder.store.scan("", &|_| {})?;
        fs::create_dir_all(directory).map_err(Error::state(directory))?;
        let mut report = Exported::default();
        for (path, stamp) in scan.files {
            let read = checked(&path).and_then(|path| optional(folder.store.read_listed(path)));
            let Some(content) = read.map_err(|fault| fault.reading(&folder.id(&path)))? else {
                continue;
            };
            let file = directory.join(&path);
            match create(
                &file,
                &content,
                UNIX_EPOCH + Duration::from_nanos(stamp.modified.max(0).cast_unsigned()),
            ) {
                Ok(()) => report.written += 1,
                Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                    return Err(Error::state(&file)(error));
                }
                Err(_) if fs::read(&file).is_ok_and(|found| found == content) => {
                    report.unchanged += 1
                }
                Err(_) => report.conflicts.push(file),
            }
        }
        Ok(report)
    }
}

/// Whole or not at all, so that an export that was cut short can be run again.
fn create(file: &Path, content: &[u8], modified: SystemTime) -> io::Result<()> {
    let directory = file.parent().unwrap_or(file);
    fs::create_dir_all(directory)?;
    // Unlike the default, this gives the permissions that any new file would have.
    let mut new = tempfile::Builder::new().make_in(directory, |path| fs::File::create_new(path))?;
    new.write_all(content)?;
    new.as_file().set_modified(modified)?;
    Ok(new.persist_noclobber(file).map(drop)?)
}
