//! Light reading of a package's XML, without building a tree.

use quick_xml::events::{BytesStart, Event};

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
        unescaped(&found.value)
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

/// The bare text of each paragraph in a part of a Word package.
pub(super) fn paragraphs(xml: &[u8]) -> Vec<String> {
    let mut reader = quick_xml::Reader::from_reader(xml);
    let (mut paragraphs, mut current) = (Vec::new(), String::new());
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) if tag.local_name().as_ref() == b"t" => {
                let raw = reader.read_text(tag.name()).ok();
                current.extend(raw.and_then(|raw| unescaped(&raw)));
            }
            Ok(Event::Empty(tag))
                if matches!(tag.local_name().as_ref(), b"tab" | b"ptab" | b"br") =>
            {
                current.push(' ')
            }
            Ok(Event::Empty(tag)) if tag.local_name().as_ref() == b"noBreakHyphen" => {
                current.push('-')
            }
            Ok(Event::End(tag)) if tag.local_name().as_ref() == b"p" => {
                paragraphs.push(std::mem::take(&mut current));
            }
            Ok(Event::Eof) | Err(_) => return paragraphs,
            Ok(_) => {}
        }
    }
}

fn unescaped(raw: &[u8]) -> Option<String> {
    Some(quick_xml::escape::unescape(str::from_utf8(raw).ok()?).ok()?.into_owned())
}
