//! Zip packages, the container of today's Office files, OpenDocument and EPUB.

use std::io::{Cursor, Read, Write};

use quick_xml::events::{BytesStart, Event};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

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

/// An element's opening tag.
pub(super) struct Tag<'a> {
    start: BytesStart<'a>,
    /// The offset just past the tag.
    pub end: usize,
    pub is_self_closing: bool,
}

impl Tag<'_> {
    pub fn name(&self) -> &[u8] {
        self.start.name().0
    }

    pub fn attribute(&self, local_name: &str) -> Option<String> {
        let mut attributes = self.start.attributes().flatten();
        let found =
            attributes.find(|one| one.key.local_name().as_ref() == local_name.as_bytes())?;
        Some(quick_xml::escape::unescape(str::from_utf8(&found.value).ok()?).ok()?.into_owned())
    }
}

/// The opening tags that have this name, under any prefix.
pub(super) fn tags<'a>(xml: &'a [u8], local_name: &'a str) -> impl Iterator<Item = Tag<'a>> {
    // The reader's positions do not count a byte-order mark.
    let content = xml.strip_prefix("\u{feff}".as_bytes()).unwrap_or(xml);
    let mut reader = quick_xml::Reader::from_reader(content);
    std::iter::from_fn(move || {
        loop {
            let (start, is_self_closing) = match reader.read_event().ok()? {
                Event::Start(start) => (start, false),
                Event::Empty(start) => (start, true),
                Event::Eof => return None,
                _ => continue,
            };
            if start.local_name().as_ref() == local_name.as_bytes() {
                let end = reader.buffer_position() as usize + xml.len() - content.len();
                return Some(Tag { start, end, is_self_closing });
            }
        }
    })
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
