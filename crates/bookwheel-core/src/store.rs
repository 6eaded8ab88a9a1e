//! Where a folder's files are kept. All else in the crate reaches them through this.

use std::io::{self, ErrorKind, Read};
use std::path::Path;

use bookwheel_convert::{ConvertError, MAX_FILE_BYTES};

use crate::Result;
use crate::address::{file_name, parent};
use crate::disk::{Disk, Fault, OnDirectory, Scan, Slot, Stamp, checked, optional, swap};
use crate::team::Table;

pub(crate) enum Store {
    Disk(Disk),
    Table(Table),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Directory,
    Other,
}

impl Store {
    pub fn disk(&self) -> Option<&Disk> {
        if let Self::Disk(disk) = self { Some(disk) } else { None }
    }

    pub fn table(&self) -> Option<&Table> {
        if let Self::Table(table) = self { Some(table) } else { None }
    }

    /// Where the folder lies among the others, for the links that lead from one into another.
    pub fn root(&self) -> &Path {
        match self {
            Self::Disk(disk) => &disk.root,
            Self::Table(table) => &table.root,
        }
    }

    /// Whether a file at `path` may be a document, whether or not there is one.
    pub fn admits(&self, path: &str) -> Result<(), Fault> {
        match self {
            Self::Disk(disk) => disk.admits(path),
            Self::Table(_) => checked(path).map(drop),
        }
    }

    /// The path of the document that `path` stands for.
    pub fn find(&self, path: &str) -> Result<Option<String>, Fault> {
        match self {
            Self::Disk(disk) => disk.find(path),
            Self::Table(table) => optional(table.stamp(checked(path)?).map(|_| path.to_owned())),
        }
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>, Fault> {
        self.admits(path)?;
        self.read_listed(path)
    }

    /// The documents at or under `path`.
    pub fn scan(&self, path: &str, on_directory: OnDirectory<'_>) -> Result<Scan> {
        match self {
            Self::Disk(disk) => disk.scan(path, on_directory),
            Self::Table(table) => Ok(Scan { files: table.list(path)?, ..Scan::default() }),
        }
    }

    /// What has that name, be it a document or not.
    pub fn kind(&self, path: &str) -> Result<Option<Kind>, Fault> {
        match self {
            _ if path.is_empty() => Ok(Some(Kind::Directory)),
            Self::Disk(disk) => optional(disk.listed_slot(path).and_then(|slot| slot.kind())),
            Self::Table(table) => table.kind(checked(path)?),
        }
    }

    /// The file's permission bits, where it has them.
    pub fn mode(&self, path: &str) -> Option<u32> {
        swap::mode(&self.disk()?.slot(path).ok()?)
    }

    /// Whether there is certainly no document at `path`.
    pub fn is_gone(&self, path: &str) -> bool {
        let is_there = match self {
            Self::Disk(disk) => disk.slot(path).and_then(|slot| slot.is_listed()),
            Self::Table(table) => table.stamp(path).map(|_| true),
        };
        !matches!(is_there, Ok(true) | Err(Fault::Unreachable(_)))
    }

    // The rest are for a path that a scan has given, and so has passed the rules.

    pub fn stamp_listed(&self, path: &str) -> Result<Stamp, Fault> {
        match self {
            Self::Disk(disk) => disk.listed_slot(path)?.stamp(),
            Self::Table(table) => table.stamp(path),
        }
    }

    pub fn open_listed(&self, path: &str) -> Result<(Box<dyn Read>, Stamp), Fault> {
        match self {
            Self::Disk(disk) => {
                let (file, stamp) = disk.listed_slot(path)?.open()?;
                Ok((Box::new(file), stamp))
            }
            Self::Table(table) => {
                let (bytes, stamp) = table.read(path)?;
                Ok((Box::new(io::Cursor::new(bytes)), stamp))
            }
        }
    }

    pub fn read_listed(&self, path: &str) -> Result<Vec<u8>, Fault> {
        let (file, stamp) = self.open_listed(path)?;
        Ok(read_rest(file, stamp, Vec::new())?)
    }
}

/// Reads listed files in the order of their paths, opening each directory once.
#[derive(Default)]
pub(crate) struct ManyFiles<'a>(Option<(&'a Disk, &'a str, Slot)>);

impl<'a> ManyFiles<'a> {
    pub fn read(&mut self, store: &'a Store, path: &'a str) -> Result<Vec<u8>, Fault> {
        let Store::Disk(disk) = store else { return store.read_listed(path) };
        let beside = self
            .0
            .take()
            .filter(|(last, directory, _)| std::ptr::eq(*last, disk) && *directory == parent(path));
        let slot = match beside {
            Some((.., slot)) => Slot { name: file_name(path).to_owned(), ..slot },
            None => disk.listed_slot(path)?,
        };
        self.0.insert((disk, parent(path), slot)).2.read()
    }
}

/// Appends the rest of a file to the `bytes` read so far, up to the limit on a file's size.
pub(crate) fn read_rest(file: impl Read, stamp: Stamp, mut bytes: Vec<u8>) -> io::Result<Vec<u8>> {
    if stamp.size <= MAX_FILE_BYTES {
        bytes.reserve_exact((stamp.size as usize + 1).saturating_sub(bytes.len()));
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if stamp.size.max(bytes.len() as u64) > MAX_FILE_BYTES {
        return Err(io::Error::new(ErrorKind::FileTooLarge, ConvertError::TooLarge));
    }
    Ok(bytes)
}
