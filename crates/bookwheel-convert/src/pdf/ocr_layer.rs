//! The text that OCR lays over a scan. It is drawn invisibly, so `pdf-inspector` passes over it.

use lopdf::{Document, Object, ObjectId, Stream};

/// The operation that makes text invisible.
const HIDE_TEXT: &[u8] = b"3 Tr";

/// A copy in which these pages, counted from 0, show their invisible text, if they have any.
pub(super) fn reveal(bytes: &[u8], page_indices: &[usize]) -> Option<Vec<u8>> {
    if page_indices.is_empty() {
        return None;
    }
    let mut document = Document::load_mem(bytes).ok()?;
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
    let mut revealed = Vec::new();
    (has_layer && document.save_to(&mut revealed).is_ok()).then_some(revealed)
}

fn is_form(object: &Object) -> bool {
    let subtype = object.as_stream().and_then(|stream| stream.dict.get(b"Subtype")?.as_name());
    subtype.is_ok_and(|name| name == b"Form")
}

fn show_text(stream: &mut Stream) -> bool {
    let Ok(mut content) = stream.get_plain_content() else { return false };
    let is_gap = |at: usize| content.get(at).is_none_or(u8::is_ascii_whitespace);
    let starts = content.windows(HIDE_TEXT.len()).enumerate().filter(|&(at, window)| {
        window == HIDE_TEXT
            && is_gap(at.wrapping_sub(1))
            && !content.get(at + HIDE_TEXT.len()).is_some_and(u8::is_ascii_alphabetic)
    });
    let starts: Vec<usize> = starts.map(|(at, _)| at).collect();
    if starts.is_empty() {
        return false;
    }
    for at in starts {
        content[at] = b'0';
    }
    stream.set_plain_content(content);
    true
}
