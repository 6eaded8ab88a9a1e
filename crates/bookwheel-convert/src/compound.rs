//! Compound files, the container of Outlook's messages and of Office files before 2007.

use std::cell::RefCell;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use cfb::CompoundFile;

use crate::ConvertError;

pub(crate) fn is_compound(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")
}

pub(crate) struct Compound(RefCell<CompoundFile<Cursor<Vec<u8>>>>);

impl Compound {
    pub fn open(bytes: &[u8]) -> Result<Self, ConvertError> {
        let file =
            CompoundFile::open(Cursor::new(bytes.to_vec())).map_err(ConvertError::damaged)?;
        Ok(Self(RefCell::new(file)))
    }

    pub fn has(&self, path: impl AsRef<Path>) -> bool {
        self.0.borrow().exists(path)
    }

    /// A stream's bytes, unless it is missing or unreadable.
    pub fn read(&self, path: impl AsRef<Path>) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.borrow_mut().open_stream(path).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// The paths in a storage whose names begin with `prefix`, in order.
    pub fn children(&self, storage: &Path, prefix: &str) -> Vec<PathBuf> {
        let file = self.0.borrow();
        let entries = file.read_storage(storage).into_iter().flatten();
        entries
            .filter(|entry| entry.name().starts_with(prefix))
            .map(|e| e.path().to_owned())
            .collect()
    }
}

/// A new compound file of the given streams.
pub(crate) fn pack(streams: &[(&str, &[u8])]) -> Option<Vec<u8>> {
    let mut file = CompoundFile::create(Cursor::new(Vec::new())).ok()?;
    for (name, bytes) in streams {
        let mut stream = file.create_stream(name).ok()?;
        stream.write_all(bytes).and_then(|()| stream.flush()).ok()?;
    }
    Some(file.into_inner().into_inner())
}

pub(crate) fn u16_at(bytes: &[u8], offset: usize) -> Option<u16> {
    bytes.get(offset..)?.first_chunk().copied().map(u16::from_le_bytes)
}

pub(crate) fn u32_at(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().copied().map(u32::from_le_bytes)
}

pub(crate) fn set_u32(bytes: &mut [u8], offset: usize, value: u32) -> Option<()> {
    *bytes.get_mut(offset..)?.first_chunk_mut()? = value.to_le_bytes();
    Some(())
}
