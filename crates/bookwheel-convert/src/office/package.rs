//! Zip packages, the container of today's Office files, OpenDocument and EPUB.

use std::io::{Cursor, Read, Write};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::xml::tags;
use crate::ConvertError;
use crate::limits::MAX_PART_BYTES;

pub(super) struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Option<Self> {
        ZipArchive::new(Cursor::new(bytes)).ok().map(Self)
    }

    /// A part's bytes, unless it is missing, unreadable or over the limit.
    pub fn read(&mut self, name: &str) -> Option<Vec<u8>> {
        let part = self.0.by_name(name).ok().filter(|part| part.size() <= MAX_PART_BYTES)?;
        let mut bytes = Vec::new();
        part.take(MAX_PART_BYTES).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// The parts whose names begin with any of `prefixes`, as far as they fit within the limit.
    pub fn read_all(&mut self, prefixes: &[&str]) -> Vec<Vec<u8>> {
        let is_chosen = |name: &&str| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let names: Vec<String> = self.0.file_names().filter(is_chosen).map(String::from).collect();
        let mut unpacked = 0;
        let parts = names.iter().filter_map(|name| self.read(name)).take_while(|part| {
            unpacked += part.len() as u64;
            unpacked <= MAX_PART_BYTES
        });
        parts.collect()
    }

    /// A copy with the chosen parts edited, and without pictures, sound and video.
    pub fn copy_with(
        mut self,
        is_chosen: impl Fn(&str) -> bool,
        edit: impl Fn(&[u8]) -> Vec<u8>,
    ) -> Option<Vec<u8>> {
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
        let mut unpacked = 0;
        for index in 0..self.0.len() {
            let name = self.0.name_for_index(index)?.to_owned();
            if is_chosen(&name) {
                let part = edit(&self.read(&name)?);
                unpacked += part.len() as u64;
                if unpacked > MAX_PART_BYTES {
                    return None;
                }
                copy.start_file(name, stored).ok()?;
                copy.write_all(&part).ok()?;
            } else if !name.contains("/media/") && !name.starts_with("Pictures/") {
                copy.raw_copy_file(self.0.by_index_raw(index).ok()?).ok()?;
            }
        }
        Some(copy.finish().ok()?.into_inner())
    }
}

/// Whether a book is under DRM. Books that are not may still list their fonts as encrypted.
pub(super) fn has_encrypted_chapters(bytes: &[u8]) -> bool {
    let list = Package::open(bytes).and_then(|mut book| book.read("META-INF/encryption.xml"));
    tags(&list.unwrap_or_default(), "CipherReference")
        .filter_map(|tag| tag.attribute("URI"))
        .any(|part| part.to_ascii_lowercase().trim_end_matches('l').ends_with("htm"))
}

pub(super) fn explain_unknown(bytes: &[u8]) -> ConvertError {
    match ZipArchive::new(Cursor::new(bytes)).as_mut().map(|archive| archive.by_index(0).err()) {
        Ok(Some(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED))) => {
            ConvertError::Encrypted
        }
        Ok(_) => ConvertError::damaged("its archive holds no document, slides or workbook"),
        Err(_) => ConvertError::damaged("its archive is cut short or corrupt"),
    }
}
