//! What a document's text is made of. All positions are byte offsets into the text as it is.

pub(crate) mod front_matter;
pub(crate) mod lines;
mod markdown;
pub(crate) mod part;
pub(crate) mod passages;
pub(crate) mod prose;
pub(crate) mod toml_front_matter;

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

pub(crate) use markdown::slug;

#[derive(Debug, Default)]
pub(crate) struct Structure {
    /// From front matter, or else an opening top-level heading.
    pub title: Option<String>,
    pub aliases: Vec<String>,
    pub front_matter_tags: Vec<String>,
    /// Each `#tag` in the body, with its mark.
    pub inline_tags: Vec<Range<usize>>,
    /// Where front matter ends.
    pub body_start: usize,
    pub sections: Vec<Section>,
    /// Each page's number and where it starts.
    pub pages: Vec<(u32, usize)>,
    pub links: Vec<Link>,
}

#[derive(Debug)]
pub(crate) struct Section {
    pub level: u8,
    pub heading: String,
    /// Unique in the document.
    pub slug: String,
    /// Ids that the author gave the heading.
    pub anchors: Vec<String>,
    /// From the heading to the next of the same or a higher rank.
    pub range: Range<usize>,
    /// Where the heading's own lines end.
    pub content_start: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Link {
    pub is_wiki: bool,
    /// Of the target as written, without any `#fragment`.
    pub target: Range<usize>,
}

impl Structure {
    /// Text that is not Markdown has no structure.
    pub fn of(text: &str, is_markdown: bool) -> Self {
        if is_markdown { markdown::parse(&lines::without_lone_cr(text)) } else { Self::default() }
    }

    /// For a read. A huge document is read a part at a time, so the last one's structure is kept.
    pub fn remembered(text: &str, is_markdown: bool) -> Arc<Self> {
        const HUGE: usize = 1 << 20;
        static LAST: Mutex<Option<(u64, Arc<Structure>)>> = Mutex::new(None);
        if !is_markdown || text.len() < HUGE {
            return Self::of(text, is_markdown).into();
        }
        let key = crate::state::key_of(&[text.as_bytes()]);
        let known = LAST.lock().clone().filter(|(last, _)| *last == key);
        let found = known.unwrap_or_else(|| (key, Self::of(text, true).into()));
        LAST.lock().insert(found).1.clone()
    }

    /// Sorted, in lower case, each once.
    pub fn tags(&self, text: &str) -> Vec<String> {
        let inline = self.inline_tags.iter().map(|range| &text[range.clone()]);
        let all = self.front_matter_tags.iter().map(String::as_str).chain(inline);
        let mut tags: Vec<String> = all.map(normal_tag).collect();
        tags.sort();
        tags.dedup();
        tags
    }
}

/// The spelling in which tags are compared.
pub(crate) fn normal_tag(tag: &str) -> String {
    crate::address::loose(bare_tag(tag))
}

/// Without its mark, and the spaces around either.
pub(crate) fn bare_tag(tag: &str) -> &str {
    tag.trim_start_matches(|it: char| it == '#' || it.is_whitespace()).trim_end()
}
