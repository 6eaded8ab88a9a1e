//! Presentations, slide by slide.
//!
//! `anydoc` runs all slides together. So it is given a copy in which each slide opens with a text
//! box holding [`DIVIDER`], and its Markdown is cut there.

use super::package::Package;
use super::xml::tags;
use super::{Kind, legacy_slides, read};
use crate::ConvertError;
use crate::markdown::{join_blocks, page_marker};

pub(super) const DIVIDER: &str = "BookwheelSlideDivider5f1c9e";

pub(super) fn convert(bytes: &[u8], kind: Kind) -> Result<String, ConvertError> {
    // A file too broken to copy is left to `anydoc`, which recovers its text or names the fault.
    let Some(divided) = with_dividers(bytes, kind) else { return read(bytes, kind) };
    let markdown = read(&divided, kind)?;
    let lines: Vec<&str> = markdown.lines().collect();
    let mut slides = lines.split(|line| line.contains(DIVIDER));
    let before_first = slides.next().unwrap_or_default().join("\n");
    let slides: Vec<&[&str]> = slides.collect();
    if slides.iter().copied().flatten().all(|line| line.is_empty()) {
        return Ok(before_first);
    }
    let slides = (1..).zip(slides).map(|(number, lines)| write_slide(number, lines));
    Ok(join_blocks([before_first].into_iter().chain(slides)))
}

fn write_slide(number: usize, lines: &[&str]) -> String {
    let text = lines.join("\n");
    let mut blocks: Vec<String> = text.split("\n\n").map(|b| b.trim_matches('\n').into()).collect();
    // Only speaker notes are quoted.
    if let Some(notes) = blocks.iter_mut().rev().find(|block| block.starts_with('>')) {
        notes.insert_str(0, "Speaker notes:\n\n");
    }
    let title =
        blocks.iter().position(|block| block.starts_with("## ")).map(|at| blocks.remove(at));
    let heading = match title {
        Some(title) => title.replacen("## ", &format!("## Slide {number}: "), 1),
        None => format!("## Slide {number}"),
    };
    join_blocks([page_marker(number), heading].into_iter().chain(blocks))
}

fn with_dividers(bytes: &[u8], kind: Kind) -> Option<Vec<u8>> {
    match kind {
        Kind::Ppt => legacy_slides::with_dividers(bytes),
        Kind::Odp => Package::open(bytes)?.copy_with(
            |name| name == "content.xml",
            |xml| insert_into(xml, "page", &open_document_divider()),
        ),
        _ => Package::open(bytes)?.copy_with(
            |name| name.contains("/slides/") && name.ends_with(".xml"),
            |xml| insert_into(xml, "spTree", &power_point_divider()),
        ),
    }
}

/// Makes `child` the first child of each element of this name.
fn insert_into(xml: &[u8], local_name: &str, child: &str) -> Vec<u8> {
    let mut edited = Vec::with_capacity(xml.len() + child.len());
    let mut copied = 0;
    for tag in tags(xml, local_name) {
        if tag.is_self_closing {
            let opening = &xml[copied..tag.end - "/>".len()];
            edited.extend([opening, b">", child.as_bytes(), b"</", tag.name(), b">"].concat());
        } else {
            edited.extend([&xml[copied..tag.end], child.as_bytes()].concat());
        }
        copied = tag.end;
    }
    edited.extend(&xml[copied..]);
    edited
}

fn power_point_divider() -> String {
    format!(
        r#"<p:sp xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main"
            xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><p:txBody><a:p>
            <a:pPr><a:buNone/></a:pPr><a:r><a:t>{DIVIDER}</a:t></a:r></a:p></p:txBody></p:sp>"#
    )
}

/// It is a title, because `anydoc` puts a slide's titles first.
fn open_document_divider() -> String {
    format!(
        r#"<d:frame xmlns:d="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
            xmlns:p="urn:oasis:names:tc:opendocument:xmlns:presentation:1.0"
            xmlns:t="urn:oasis:names:tc:opendocument:xmlns:text:1.0" p:class="title">
            <d:text-box><t:p>{DIVIDER}</t:p></d:text-box></d:frame>"#
    )
}
