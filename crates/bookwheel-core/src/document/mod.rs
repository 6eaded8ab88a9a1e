//! What a document's text is made of. All positions are byte offsets into the text as it is.

pub(crate) mod front_matter;
mod headings;
pub(crate) mod lines;
mod markdown;
pub(crate) mod part;
pub(crate) mod passages;
pub(crate) mod prose;
mod sections;
pub(crate) mod toml_front_matter;

use std::ops::Range;
use std::sync::Arc;

use bookwheel_convert::Format;
use parking_lot::Mutex;

pub(crate) use self::sections::{Section, slug};

/// How a text marks its structure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Markup {
    Markdown,
    UnderlinedHeadings,
    HeadingsAfter(char),
    None,
}

impl Markup {
    /// Of what reading the file gives.
    pub fn of(path: &str) -> Self {
        let ending = path.rsplit_once('.').map_or(String::new(), |it| it.1.to_ascii_lowercase());
        match (Format::of(path), &*ending) {
            (Some(format), _) if format.is_converted() || format == Format::Markdown => {
                Self::Markdown
            }
            (_, "rst" | "txt" | "text") => Self::UnderlinedHeadings,
            (_, "adoc" | "asciidoc") => Self::HeadingsAfter('='),
            (_, "org") => Self::HeadingsAfter('*'),
            _ => Self::None,
        }
    }
}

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

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Link {
    pub is_wiki: bool,
    /// Of the target as written, without any `#fragment`.
    pub target: Range<usize>,
}

impl Structure {
    /// Only Markdown has more than sections and a title.
    pub fn of(text: &str, markup: Markup) -> Self {
        let text = || lines::without_lone_cr(text);
        match markup {
            Markup::Markdown => markdown::parse(&text()),
            Markup::UnderlinedHeadings => headings::underlined(&text()),
            Markup::HeadingsAfter(mark) => headings::prefixed(&text(), mark),
            Markup::None => Self::default(),
        }
    }

    /// For a read. A huge document is read a part at a time, so the last one's structure is kept.
    pub fn remembered(text: &str, markup: Markup) -> Arc<Self> {
        const HUGE: usize = 1 << 20;
        type Key = (u64, Markup);
        static LAST: Mutex<Option<(Key, Arc<Structure>)>> = Mutex::new(None);
        if markup == Markup::None || text.len() < HUGE {
            return Self::of(text, markup).into();
        }
        let key = (crate::state::key_of(&[text.as_bytes()]), markup);
        let known = LAST.lock().clone().filter(|(last, _)| *last == key);
        let found = known.unwrap_or_else(|| (key, Self::of(text, markup).into()));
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
