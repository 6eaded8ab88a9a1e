//! Every file here is made by the tests themselves.

mod damage;
mod delimited;
mod html;
mod mail;
mod notebook;
mod office;
mod page;
mod pdf;
mod text;
mod workers;

use std::io::{Cursor, Write};

use bookwheel_convert::{ConvertError, Format};

fn try_convert(file_name: &str, bytes: impl AsRef<[u8]>) -> Result<String, ConvertError> {
    let format = Format::of(file_name).unwrap();
    bookwheel_convert::convert(bytes.as_ref(), format).map(|converted| converted.markdown)
}

#[track_caller]
fn convert(file_name: &str, bytes: impl AsRef<[u8]>) -> String {
    try_convert(file_name, bytes).unwrap()
}

#[track_caller]
fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "no {expected:?} in:\n{text}");
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn zip(parts: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(name.as_ref(), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn compound_file(streams: &[(impl AsRef<str>, Vec<u8>)]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    for (path, content) in streams {
        if let Some((storage, _)) = path.as_ref().rsplit_once('/') {
            file.create_storage_all(storage).unwrap();
        }
        file.create_stream(path.as_ref()).unwrap().write_all(content).unwrap();
    }
    file.into_inner().into_inner()
}
