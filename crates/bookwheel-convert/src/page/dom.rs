//! What a reader sees of a page, in flat lists, so that no walk needs recursion.

use std::iter::successors;
use std::ops::Range;

use htmd::node::{Node, Tree};

use super::hints::{HintReader, Hints};
use super::unseen::is_unseen;
use crate::html;

/// Deeper elements give their text to the one at this depth, as in browsers.
const MAX_DEPTH: usize = 512;

pub(super) struct Dom<'a> {
    pub root: Node<'a>,
    /// In the page's order, so each comes after its parent. The first is the document.
    pub elements: Vec<Element<'a>>,
    pub runs: Vec<Run>,
    /// The runs, with the space or line end that parts each from the one before.
    pub text: String,
}

pub(super) struct Element<'a> {
    pub node: Node<'a>,
    pub parent: usize,
    /// The first element after those within this one.
    pub end: usize,
    pub runs: Range<usize>,
    pub hints: Hints,
    pub style: Style,
}

/// What an element's text takes from it and from those around it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Style {
    pub link: Option<usize>,
    pub heading: Option<usize>,
    pub preformatted: Option<usize>,
    pub is_strong: bool,
    pub is_emphasis: bool,
    pub is_code: bool,
    pub is_struck: bool,
}

/// A text node, without the white space around it unless it is preformatted.
pub(super) struct Run {
    pub text: Range<usize>,
    pub parent: usize,
    pub opens_block: bool,
}

/// What lies between two runs. The widest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    None,
    /// An inline element ended.
    Edge,
    Space,
    Line,
    Block,
}

impl Element<'_> {
    pub fn tag(&self) -> &str {
        self.node.tag_name().unwrap_or_default()
    }

    /// A hash of the first class, which tends to name the element's kind.
    pub fn first_class(&self) -> Option<u64> {
        self.node.attr("class")?.split_ascii_whitespace().next().map(super::features::hash)
    }
}

impl<'a> Dom<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let dom = Self { root: tree.root(), elements: vec![], runs: vec![], text: String::new() };
        Builder { dom, open: Vec::new(), gap: Gap::Block, hints: HintReader::default() }.build()
    }

    /// The element, then each that holds it, without the document.
    pub fn lineage(&self, element: usize) -> impl Iterator<Item = usize> {
        successors(Some(element), |&it| Some(self.elements[it].parent)).take_while(|&it| it != 0)
    }

    pub fn holds(&self, outer: usize, inner: usize) -> bool {
        (outer..self.elements[outer].end).contains(&inner)
    }

    pub fn text_of(&self, runs: &Range<usize>) -> &str {
        match &self.runs[runs.clone()] {
            [] => "",
            [first, ..] => &self.text[first.text.start..self.runs[runs.end - 1].text.end],
        }
    }

    pub fn style_of(&self, run: usize) -> Style {
        self.elements[self.runs[run].parent].style
    }
}

/// The node and all within it, seen or not, in the page's order.
pub(super) fn descendants<'a>(top: &Node<'a>) -> impl Iterator<Item = Node<'a>> {
    successors(Some(top.clone()), move |node| {
        node.first_child().or_else(|| {
            let lineage = successors(Some(node.clone()), Node::parent);
            lineage.take_while(|it| it != top).find_map(|it| it.next_sibling())
        })
    })
}

struct Builder<'a> {
    dom: Dom<'a>,
    open: Vec<usize>,
    gap: Gap,
    hints: HintReader,
}

impl<'a> Builder<'a> {
    fn build(mut self) -> Dom<'a> {
        let mut node = self.dom.root.clone();
        self.open(&node, "");
        loop {
            let is_entered = node == self.dom.root || self.enter(&node);
            if let Some(child) = node.first_child().filter(|_| is_entered) {
                node = child;
                continue;
            }
            if is_entered {
                self.leave(&node);
            }
            node = loop {
                if let Some(next) = node.next_sibling() {
                    break next;
                }
                let Some(parent) = node.parent() else { return self.dom };
                self.leave(&parent);
                node = parent;
            };
        }
    }

    fn innermost(&self) -> (usize, Style) {
        self.open.last().map(|&it| (it, self.dom.elements[it].style)).unwrap_or_default()
    }

    /// Says whether the node's children are to be read.
    fn enter(&mut self, node: &Node<'a>) -> bool {
        if let Some(text) = node.text() {
            self.add_text(&text);
        }
        let Some(tag) = node.tag_name() else { return false };
        let style = self.innermost().1;
        let is_preformatted = style.preformatted.is_some();
        // A button that is a heading's whole text opens a fold. One after the text is a tool.
        let follows_title =
            style.heading.is_some_and(|it| self.dom.elements[it].runs.start < self.dom.runs.len());
        if is_unseen(node, tag) || (tag == "button" && (is_preformatted || follows_title)) {
            // Such a cell still takes its column.
            if matches!(tag, "td" | "th") && node.attr("aria-hidden").is_some() {
                self.open(node, tag);
                self.leave(node);
            }
            return false;
        }
        if let Some(formula) = formula(node, tag) {
            // As code, its backslashes need no escapes.
            self.open(node, "samp");
            self.add_text(&formula);
            self.leave(node);
            return false;
        }
        match tag {
            "br" if is_preformatted => self.add_text("\n"),
            "br" if self.gap >= Gap::Line => self.gap = Gap::Block,
            "br" => self.gap = Gap::Line,
            "sup" if self.gap <= Gap::Edge && self.dom.text.ends_with(char::is_numeric) => {
                self.add_text(html::raised_mark(node));
                self.open(node, tag);
            }
            _ => self.open(node, tag),
        }
        tag != "br"
    }

    fn open(&mut self, node: &Node<'a>, tag: &str) {
        let (parent, mut style) = self.innermost();
        let index = self.dom.elements.len();
        let is_listing = tag == "pre" || (tag == "code" && stands_alone_in_lines(node));
        let follows_code = || node.prev_sibling().is_some_and(|it| it.tag_name() == Some("code"));
        let is_next_listing = tag == "code" && style.preformatted.is_some() && follows_code();
        self.part(is_listing || is_next_listing || is_block(tag), style);
        if self.open.len() == MAX_DEPTH {
            return;
        }
        match tag {
            _ if is_listing => style.preformatted = style.preformatted.or(Some(index)),
            "a" if node.attr("href").is_some() => style.link = Some(index),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => style.heading = Some(index),
            "strong" | "b" => style.is_strong = true,
            "em" | "i" => style.is_emphasis = true,
            "del" | "s" | "strike" => style.is_struck = true,
            "code" | "kbd" | "samp" | "tt" => style.is_code = true,
            _ => {}
        }
        let (node, runs) = (node.clone(), self.dom.runs.len()..self.dom.runs.len());
        let hints = Hints::default();
        self.dom.elements.push(Element { node, parent, end: index, runs, hints, style });
        self.open.push(index);
    }

    fn leave(&mut self, node: &Node<'a>) {
        let mut is_block = node.tag_name().is_some_and(is_block);
        if let Some(index) = self.open.pop_if(|it| self.dom.elements[*it].node == *node) {
            let end = self.dom.elements.len();
            let element = &mut self.dom.elements[index];
            (element.end, element.runs.end) = (end, self.dom.runs.len());
            is_block |= element.style.preformatted == Some(index);
            self.gap = self.gap.max(if element.runs.is_empty() { Gap::None } else { Gap::Edge });
            // Names within code are a highlighter's, and the body's are of the whole page.
            let is_named = element.style.preformatted.is_none() && self.open.len() > 2;
            if is_named && !element.runs.is_empty() {
                element.hints = self.hints.read(node);
            }
        }
        self.part(is_block, self.innermost().1);
    }

    fn part(&mut self, is_block: bool, within: Style) {
        if is_block {
            let is_whole = within.preformatted.or(within.heading).is_some();
            self.gap = self.gap.max(if is_whole { Gap::Line } else { Gap::Block });
        }
    }

    fn add_text(&mut self, text: &str) {
        let (parent, style) = self.innermost();
        let is_preformatted = style.preformatted.is_some();
        let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
        let words = if is_preformatted { text } else { text.trim_matches(is_blank) };
        if !is_preformatted && text.starts_with(is_blank) {
            self.gap = self.gap.max(Gap::Space);
        }
        if words.is_empty() {
            return;
        }
        let opens_element = self.dom.elements[parent].runs.start == self.dom.runs.len();
        let may_be_apart = opens_element && !is_preformatted && !style.is_code;
        let all = &mut self.dom.text;
        match self.gap {
            Gap::Line if is_preformatted && (all.ends_with('\n') || words.starts_with('\n')) => {}
            Gap::Line | Gap::Block => all.push('\n'),
            Gap::Space => all.push(' '),
            Gap::Edge if may_be_apart && are_apart(all, words) => all.push(' '),
            Gap::Edge | Gap::None => {}
        }
        let start = all.len();
        if is_preformatted {
            all.push_str(words);
        } else {
            all.extend(words.split_whitespace().flat_map(|word| [" ", word]).skip(1));
        }
        self.dom.runs.push(Run {
            text: start..all.len(),
            parent,
            opens_block: self.gap == Gap::Block,
        });
        self.gap =
            if !is_preformatted && text.ends_with(is_blank) { Gap::Space } else { Gap::None };
    }
}

/// Style sheets often set inline elements apart, as in `<b>Weight</b><span>4 kg</span>`.
fn are_apart(before: &str, after: &str) -> bool {
    before.ends_with(|c: char| c.is_lowercase() || c.is_ascii_digit() || ":!?".contains(c))
        && after.starts_with(|c: char| c.is_uppercase() || "$€£".contains(c))
        || before.ends_with(char::is_lowercase) && after.starts_with(|c: char| c.is_ascii_digit())
}

/// A `<code>` that a style sheet makes a block of.
fn stands_alone_in_lines(code: &Node) -> bool {
    let is_blank =
        |node: Option<Node>| node.is_none_or(|it| it.text().is_some_and(|it| it.trim().is_empty()));
    let breaks = |node: Node| {
        node.tag_name() == Some("br") || node.text().is_some_and(|it| it.trim().contains('\n'))
    };
    is_blank(code.prev_sibling())
        && is_blank(code.next_sibling())
        && code.parent().is_some_and(|parent| matches!(parent.tag_name(), Some("div" | "figure")))
        && descendants(code).any(breaks)
}

/// The TeX source of MathML, whose own text loses the formula's structure.
fn formula(element: &Node, tag: &str) -> Option<String> {
    if tag != "math" {
        return None;
    }
    let is_tex = |node: &Node| node.attr("encoding").is_some_and(|it| it == "application/x-tex");
    let annotation =
        element.find(is_tex).and_then(|it| Some(it.first_child()?.text()?.to_string()));
    let source = annotation.or_else(|| Some(element.attr("alttext")?.to_string()))?;
    Some(format!("${}$", source.trim()))
}

#[rustfmt::skip]
fn is_block(tag: &str) -> bool {
    matches!(tag,
        "address" | "article" | "aside" | "blockquote" | "body" | "button" | "caption" | "center"
        | "dd" | "details" | "dialog" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure"
        | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header" | "hgroup" | "hr"
        | "legend" | "li" | "main" | "menu" | "nav" | "noscript" | "ol" | "p" | "pre" | "section"
        | "summary" | "table" | "td" | "th" | "tr" | "ul")
}
