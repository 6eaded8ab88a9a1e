//! The text that OCR lays over a scan. It is drawn invisibly, so `pdf-inspector` passes over it.

use lopdf::{Document, Object, ObjectId, Stream};

use super::{Repair, STAMP_BYTES};

/// The operation that makes text invisible.
const HIDE_TEXT: &[u8] = b"3 Tr";

pub(super) const REPAIR: Repair =
    Repair { is_needed: |text| text.len() < STAMP_BYTES, edit: reveal };

fn reveal(document: &mut Document, page_indices: &[usize]) -> bool {
    let pages: Vec<ObjectId> = document.page_iter().collect();
    let chosen = page_indices.iter().filter_map(|&index| pages.get(index));
    let mut streams: Vec<ObjectId> =
        chosen.flat_map(|&id| document.get_page_contents(id)).collect();
    // `ocrmypdf` puts the layer in a form that the page draws.
    streams.extend(document.objects.iter().filter(|(_, it)| is_form(it)).map(|(&id, _)| id));

    let mut has_layer = false;
    for id in streams {
        if let Ok(stream) = document.get_object_mut(id).and_then(Object::as_stream_mut) {
            has_layer |= show_text(stream);
        }
    }
    has_layer
}

fn is_form(object: &Object) -> bool {
    let subtype = object.as_stream().and_then(|stream| stream.dict.get(b"Subtype")?.as_name());
    subtype.is_ok_and(|name| name == b"Form")
}

fn show_text(stream: &mut Stream) -> bool {
    let Ok(mut content) = stream.get_plain_content() else { return false };
    let is_in_word = |at: usize| content.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let starts: Vec<usize> = (0..content.len())
        .filter(|&at| content[at..].starts_with(HIDE_TEXT))
        .filter(|&at| !is_in_word(at.wrapping_sub(1)) && !is_in_word(at + HIDE_TEXT.len()))
        .collect();
    if starts.is_empty() {
        return false;
    }
    for at in starts {
        content[at] = b'0';
    }
    stream.set_plain_content(content);
    true
}
