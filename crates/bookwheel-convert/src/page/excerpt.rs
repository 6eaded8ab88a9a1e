//! Writes the chosen blocks as plain HTML, which is then converted as any HTML file is.

use std::ops::Range;

use htmd::node::Node;
use url::Url;

use super::Layout;
use super::block::{Block, Kind};
use super::dom::{Dom, Style, descendants};
use super::language;
use crate::text;

/// Lists and quotes within more of their kind lose their indent.
const MAX_NESTING: usize = 20;

pub(super) fn write<'a>(page: &Layout, blocks: impl Iterator<Item = &'a Block<'a>>) -> String {
    let mut writer = Writer {
        dom: page.dom,
        base: page.head.base.as_ref(),
        html: String::new(),
        open: Vec::new(),
        card: None,
        spent_link: None,
    };
    blocks.for_each(|block| writer.block(block));
    writer.html
}

/// A block's text, without the sign that links to it.
pub(super) fn plain_text(dom: &Dom, block: &Block) -> String {
    let mut runs = block.runs.clone().filter(|&run| !is_anchor_sign(dom, run));
    let first = runs.next().unwrap_or(block.runs.start);
    dom.text_of(&(first..runs.next_back().unwrap_or(first) + 1)).to_owned()
}

/// A link from a heading to itself, or back from a footnote: a sign, or an icon font's glyph.
fn is_anchor_sign(dom: &Dom, run: usize) -> bool {
    let is_sign =
        |c| matches!(c, '#' | '¶' | '§' | '🔗' | '↩' | '\u{e000}'..='\u{f8ff}' | '\u{fe0e}');
    dom.style_of(run)
        .link
        .is_some_and(|link| dom.text_of(&dom.elements[link].runs).chars().all(is_sign))
}

struct Writer<'a> {
    dom: &'a Dom<'a>,
    base: Option<&'a Url>,
    html: String,
    /// The lists, items and quotes that the last block was in, outermost first.
    open: Vec<usize>,
    /// The link around the last block, if it holds several.
    card: Option<usize>,
    /// A link that has been written, and is not to be repeated in this block.
    spent_link: Option<usize>,
}

impl Writer<'_> {
    fn block(&mut self, block: &Block) {
        let card = self.dom.style_of(block.runs.start).link.filter(|_| block.is_in_card);
        self.spent_link = std::mem::replace(&mut self.card, card).filter(|_| !block.is_heading());
        let opens_item = self.nest(block.holder);
        match block.kind {
            Kind::Code => {
                self.html.push_str("<pre><code");
                if let Some(language) = language::of(self.dom, block) {
                    self.attribute("class", &format!("language-{language}"));
                }
                self.html.push('>');
                self.text(&block.text.trim_start_matches('\n').trim_end().replace('\u{a0}', " "));
                self.html.push_str("</code></pre>");
            }
            Kind::Table => self.table(block.holder),
            Kind::Heading(level) => {
                // The title is the only heading of the first level.
                self.html.push_str(&format!("<h{}>", level.max(2)));
                self.inline(block.runs.clone(), " ");
                self.html.push_str(&format!("</h{}>", level.max(2)));
            }
            // A paragraph would put blank lines between the items.
            Kind::Text if opens_item => self.inline(block.runs.clone(), "<br>"),
            Kind::Text => {
                self.html.push_str("<p>");
                self.inline(block.runs.clone(), "<br>");
                self.html.push_str("</p>");
            }
        }
    }

    /// Closes and opens lists and quotes. Says whether an item has just begun.
    fn nest(&mut self, holder: usize) -> bool {
        let dom = self.dom;
        let tag = |element: usize| dom.elements[element].tag();
        let nests = |&element: &usize| match tag(element) {
            "li" => matches!(tag(dom.elements[element].parent), "ul" | "ol"),
            other => matches!(other, "ul" | "ol" | "blockquote"),
        };
        let mut wanted: Vec<usize> = dom.lineage(holder).filter(nests).collect();
        wanted.reverse();
        wanted.truncate(MAX_NESTING);
        // Text that stands in a list, but in no item, would be lost.
        while wanted.pop_if(|it| matches!(tag(*it), "ul" | "ol")).is_some() {}
        let shared =
            self.open.iter().zip(&wanted).take_while(|(open, wanted)| open == wanted).count();
        for element in self.open.drain(shared..).rev() {
            self.html.extend(["</", tag(element), ">"]);
        }
        for &element in &wanted[shared..] {
            self.start_tag(element, &["start"]);
        }
        self.open = wanted;
        self.open[shared..].last().is_some_and(|&element| tag(element) == "li")
    }

    fn table(&mut self, table: usize) {
        let elements = &self.dom.elements;
        for (index, element) in elements.iter().enumerate().take(elements[table].end).skip(table) {
            match element.tag() {
                "table" | "tr" => self.start_tag(index, &[]),
                "caption" | "th" | "td" => {
                    self.start_tag(index, &["colspan", "rowspan"]);
                    self.inline(element.runs.clone(), "<br>");
                    // A tick or a flag may be all that a cell says.
                    let label =
                        |it: Node| Some(it.attr("alt").or(it.attr("aria-label"))?.to_string());
                    if element.runs.is_empty() {
                        self.text(&descendants(&element.node).find_map(label).unwrap_or_default());
                    }
                }
                _ => {}
            }
        }
        self.html.push_str("</table>");
    }

    fn inline(&mut self, runs: Range<usize>, line_end: &str) {
        let dom = self.dom;
        let mut open: Vec<Mark> = Vec::new();
        let mut written_to = None;
        for run in runs.filter(|&run| !is_anchor_sign(dom, run)) {
            let text = dom.runs[run].text.clone();
            let gap = &dom.text[written_to.unwrap_or(text.start)..text.start];
            let wanted = self.marks(dom.style_of(run));
            let is_same_line = !gap.contains('\n');
            let shared =
                open.iter().zip(&wanted).take_while(|(a, b)| is_same_line && a == b).count();
            self.close(&open[shared..]);
            if !gap.is_empty() {
                self.html.push_str(if is_same_line { " " } else { line_end });
            }
            wanted[shared..].iter().for_each(|mark| self.start_mark(mark));
            self.text(&dom.text[text.clone()]);
            (open, written_to) = (wanted, Some(text.end));
        }
        self.close(&open);
    }

    fn marks(&self, style: Style) -> Vec<Mark> {
        let is_plain = style.heading.is_none();
        let link = style.link.filter(|_| style.link != self.spent_link);
        let link = link.and_then(|link| self.dom.elements[link].node.attr("href"));
        let link = link.filter(|target| is_plain || !target.starts_with('#'));
        let marks = [
            link.and_then(|target| self.resolve(&target)).map(Mark::Link),
            (style.is_strong && is_plain).then_some(Mark::Tag("strong")),
            style.is_struck.then_some(Mark::Tag("del")),
            style.is_emphasis.then_some(Mark::Tag("em")),
            style.is_code.then_some(Mark::Tag("code")),
        ];
        marks.into_iter().flatten().collect()
    }

    /// Gives no target for a link that runs a script or opens something on the reader's machine.
    fn resolve(&self, target: &str) -> Option<String> {
        match Url::options().base_url(self.base).parse(target) {
            Ok(url) => matches!(url.scheme(), "http" | "https" | "ftp" | "mailto" | "tel")
                .then(|| url.into()),
            Err(url::ParseError::RelativeUrlWithoutBase) => Some(target.to_owned()),
            Err(_) => None,
        }
    }

    fn start_mark(&mut self, mark: &Mark) {
        self.html.extend(["<", mark.tag()]);
        if let Mark::Link(target) = mark {
            self.attribute("href", target);
        }
        self.html.push('>');
    }

    fn close(&mut self, marks: &[Mark]) {
        self.html.extend(marks.iter().rev().flat_map(|mark| ["</", mark.tag(), ">"]));
    }

    fn start_tag(&mut self, element: usize, attributes: &[&str]) {
        let element = &self.dom.elements[element];
        self.html.extend(["<", element.tag()]);
        for (name, value) in
            element.node.attrs().iter().filter(|(name, _)| attributes.contains(name))
        {
            self.attribute(name, value);
        }
        self.html.push('>');
    }

    fn attribute(&mut self, name: &str, value: &str) {
        self.html.extend([" ", name, "=\""]);
        self.text(value);
        self.html.push('"');
    }

    fn text(&mut self, text: &str) {
        // Dropped any later, a control character could hide markup from being escaped.
        self.html.push_str(&quick_xml::escape::escape(text::without_controls(text)));
    }
}

#[derive(PartialEq)]
enum Mark {
    Link(String),
    Tag(&'static str),
}

impl Mark {
    fn tag(&self) -> &str {
        match self {
            Self::Link(_) => "a",
            Self::Tag(tag) => tag,
        }
    }
}
