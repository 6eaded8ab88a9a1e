//! Puts a divider on each slide of a binary presentation (`.ppt`), as in [MS-PPT].
//!
//! Records point at each other by offset, so none may move. The change is appended the way that
//! PowerPoint saves one: a new document record, a directory that names it, and an edit record.

use super::slides::DIVIDER;
use crate::compound::{self, Compound, set_u32, u16_at, u32_at};

const DOCUMENT: u16 = 0x03E8;
const SLIDE_START: u16 = 0x03F3;
const TEXT_HEADER: u16 = 0x0F9F;
const TEXT_BYTES: u16 = 0x0FA8;
const SLIDE_LIST: u16 = 0x0FF0;
const EDIT: u16 = 0x0FF5;
const DIRECTORY: u16 = 0x1772;

/// A container of instance 0, which tells the list of slides from those of masters and notes.
const CONTAINER: u16 = 0x000F;
const ATOM: u16 = 0;
const HEADER_LENGTH: usize = 8;
const OTHER_TEXT: u32 = 4;
/// In a directory, the count of offsets that follow an id lies above the id's 20 bits.
const ONE_OFFSET: u32 = 1 << 20;

const CURRENT_EDIT_FIELD: usize = 16;
const PREVIOUS_EDIT_FIELD: usize = 8;
const DIRECTORY_FIELD: usize = 12;
const DOCUMENT_ID_FIELD: usize = 16;

pub(super) fn with_dividers(bytes: &[u8]) -> Option<Vec<u8>> {
    let file = Compound::open(bytes).ok()?;
    let mut stream = file.read("PowerPoint Document")?;
    let mut user = file.read("Current User")?;
    let last_edit = u32_at(&user, CURRENT_EDIT_FIELD)?;
    let edit = records(stream.get(last_edit as usize..)?).next().filter(|r| r.kind == EDIT)?;
    let mut edit = edit.body.to_vec();
    let document = divide(records(&stream).filter(|record| record.kind == DOCUMENT).last()?);

    let document_offset = append(&mut stream, CONTAINER, DOCUMENT, &document);
    let entry = [u32_at(&edit, DOCUMENT_ID_FIELD)? | ONE_OFFSET, document_offset];
    let directory =
        append(&mut stream, ATOM, DIRECTORY, entry.map(u32::to_le_bytes).as_flattened());
    set_u32(&mut edit, PREVIOUS_EDIT_FIELD, last_edit)?;
    set_u32(&mut edit, DIRECTORY_FIELD, directory)?;
    set_u32(&mut user, CURRENT_EDIT_FIELD, append(&mut stream, ATOM, EDIT, &edit))?;
    compound::pack(&[("PowerPoint Document", &stream), ("Current User", &user)])
}

fn divide(document: Record) -> Vec<u8> {
    let mut divided = Vec::new();
    for child in records(document.body) {
        let is_slide_list = (child.options, child.kind) == (CONTAINER, SLIDE_LIST);
        let body = if is_slide_list { &divide_slide_list(child) } else { child.body };
        append(&mut divided, child.options, child.kind, body);
    }
    divided
}

fn divide_slide_list(list: Record) -> Vec<u8> {
    let mut divided = Vec::new();
    for child in records(list.body) {
        append(&mut divided, child.options, child.kind, child.body);
        if child.kind == SLIDE_START {
            append(&mut divided, ATOM, TEXT_HEADER, &OTHER_TEXT.to_le_bytes());
            append(&mut divided, ATOM, TEXT_BYTES, DIVIDER.as_bytes());
        }
    }
    divided
}

#[derive(Clone, Copy)]
struct Record<'a> {
    options: u16,
    kind: u16,
    body: &'a [u8],
}

fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let (options, kind, length) = (u16_at(bytes, 0)?, u16_at(bytes, 2)?, u32_at(bytes, 4)?);
        let (body, rest) = bytes[HEADER_LENGTH..].split_at_checked(length as usize)?;
        bytes = rest;
        Some(Record { options, kind, body })
    })
}

/// Writes a record, and gives its offset.
fn append(stream: &mut Vec<u8>, options: u16, kind: u16, body: &[u8]) -> u32 {
    let offset = stream.len() as u32;
    stream.extend([options, kind].map(u16::to_le_bytes).as_flattened());
    stream.extend((body.len() as u32).to_le_bytes());
    stream.extend(body);
    offset
}
