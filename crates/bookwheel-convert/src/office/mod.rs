//! Office, OpenDocument, RTF and EPUB. Only this module reads documents with `anydoc`; its
//! submodules supply what that library leaves out.

mod legacy_slides;
mod marks;
mod package;
mod sheet_name;
mod slides;
mod word;
mod xml;

use anydoc::Format as Kind;

use crate::compound::{self, Compound};
use crate::markdown::{heading, join_blocks, table};
use crate::{ConvertError, Format};

/// The format that the content itself declares.
pub(crate) fn identify(bytes: &[u8]) -> Option<Format> {
    Kind::from_bytes(bytes).map(|kind| match kind {
        Kind::Doc | Kind::Docx | Kind::Odt => Format::Word,
        Kind::Ppt | Kind::Pptx | Kind::Odp => Format::Slides,
        Kind::Excel | Kind::Ods => Format::Workbook,
        Kind::Rtf => Format::Rtf,
        Kind::Epub => Format::Epub,
        Kind::Pdf => Format::Pdf,
        Kind::Csv => Format::Csv,
    })
}

pub(crate) fn convert(bytes: &[u8]) -> Result<String, ConvertError> {
    let kind = Kind::from_bytes(bytes).ok_or_else(|| explain_unknown(bytes))?;
    match kind {
        Kind::Doc | Kind::Docx => word::convert(bytes, kind),
        Kind::Ppt | Kind::Pptx | Kind::Odp => slides::convert(bytes, kind),
        Kind::Excel | Kind::Ods => convert_workbook(bytes, kind),
        Kind::Epub if package::has_encrypted_chapters(bytes) => Err(ConvertError::Encrypted),
        _ => read(bytes, kind),
    }
}

fn read(bytes: &[u8], kind: Kind) -> Result<String, ConvertError> {
    let markdown = anydoc::to_markdown_bytes(bytes, kind).map_err(|error| match error {
        anydoc::ConvertError::Encrypted => ConvertError::Encrypted,
        anydoc::ConvertError::ResourceLimit { detail, .. } => ConvertError::TooComplex(detail),
        anydoc::ConvertError::Malformed { detail, .. } => ConvertError::Damaged(detail),
        other => ConvertError::damaged(other),
    })?;
    Ok(table::rewrite_all(&without_anchors(&markdown)))
}

/// Bookmarks come as empty HTML links, which would cut phrases in two.
fn without_anchors(markdown: &str) -> String {
    const OPENING: &str = "<a id=\"";
    let mut pieces = markdown.split(OPENING);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('"').and_then(|(_, rest)| rest.strip_prefix("></a>")) {
            Some(rest) => kept.push_str(rest),
            None => kept.extend([OPENING, piece]),
        }
    }
    kept
}

/// `anydoc` names sheets only where there are several.
fn convert_workbook(bytes: &[u8], kind: Kind) -> Result<String, ConvertError> {
    let markdown = read(marks::workbook_spelled_out(bytes).as_deref().unwrap_or(bytes), kind)?;
    if markdown.trim().is_empty() || markdown.starts_with("## ") {
        return Ok(markdown);
    }
    let name = sheet_name::first_visible(bytes).map(|name| heading(2, &name));
    Ok(join_blocks([name.unwrap_or_default(), markdown]))
}

fn explain_unknown(bytes: &[u8]) -> ConvertError {
    if compound::is_compound(bytes) {
        return match Compound::open(bytes) {
            Ok(file) if file.has("EncryptedPackage") => ConvertError::Encrypted,
            Ok(_) => ConvertError::damaged("it holds no document, slides or workbook"),
            Err(error) => error,
        };
    }
    if bytes.starts_with(b"PK") {
        return package::explain_unknown(bytes);
    }
    ConvertError::damaged("its content is not of the format that its name gives")
}
