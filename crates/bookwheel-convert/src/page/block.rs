//! Cuts a page into the pieces that are kept or left out whole.

use std::ops::Range;

use super::dom::{Dom, Element};
use super::hints::Hints;

/// Without header cells, a table with a longer cell lays out a page.
const MAX_DATA_CELL: usize = 500;

/// A paragraph, heading, list item, code block or table of data.
pub(super) struct Block<'a> {
    pub kind: Kind,
    pub runs: Range<usize>,
    /// The innermost element that holds all of it.
    pub holder: usize,
    pub text: &'a str,
    pub size: f32,
    /// The share of it that is in links.
    pub linked: f32,
    /// Whether its link holds other blocks too.
    pub is_in_card: bool,
    /// Those of all the elements that hold it.
    pub hints: Hints,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Heading(u8),
    Code,
    Table,
}

impl Block<'_> {
    pub fn is_heading(&self) -> bool {
        matches!(self.kind, Kind::Heading(_))
    }
}

pub(super) fn split<'a>(dom: &'a Dom) -> Vec<Block<'a>> {
    // For each element, the table of data that it is in, and its hints with those above it.
    let mut inherited = vec![(None, Hints::default()); dom.elements.len()];
    for (index, element) in dom.elements.iter().enumerate() {
        let (table, hints) = inherited[element.parent];
        let table = table.or_else(|| is_data_table(dom, index).then_some(index));
        inherited[index] = (table, hints | element.hints);
    }
    let mut blocks = Vec::new();
    let mut start = 0;
    while let Some(first) = dom.runs.get(start) {
        let style = dom.style_of(start);
        let whole = |kind, element: usize| (kind, element, dom.elements[element].runs.end);
        let (kind, holder, end) = match (inherited[first.parent].0, style.preformatted) {
            (Some(table), _) => whole(Kind::Table, table),
            (_, Some(listing)) => whole(Kind::Code, listing),
            _ => {
                let rest = dom.runs[start + 1..].iter().take_while(|run| !run.opens_block);
                let end = start + 1 + rest.count();
                let holder = dom.lineage(first.parent).find(|&it| dom.elements[it].runs.end >= end);
                let level = style.heading.map(|it| dom.elements[it].tag().as_bytes()[1] - b'0');
                (level.map_or(Kind::Text, Kind::Heading), holder.unwrap_or_default(), end)
            }
        };
        let runs = start..end;
        let text = dom.text_of(&runs);
        start = end;
        if !text.trim().is_empty() {
            let linked = share(dom, &runs, |run| dom.style_of(run).link.is_some());
            let link = style.link.map(|link| &dom.elements[link].runs);
            let is_in_card = link.is_some_and(|link| link.len() > runs.len() && linked == 1.0);
            let (size, hints) = (size(text), inherited[holder].1);
            blocks.push(Block { kind, runs, holder, text, size, linked, is_in_card, hints });
        }
    }
    blocks
}

/// The share of some runs' text that is in those which pass a test.
pub(super) fn share(dom: &Dom, runs: &Range<usize>, test: impl Fn(usize) -> bool) -> f32 {
    let length = |run: usize| dom.runs[run].text.len();
    let part: usize = runs.clone().filter(|&run| test(run)).map(length).sum();
    part as f32 / runs.clone().map(length).sum::<usize>() as f32
}

/// A length in Latin letters. A character of East Asia's scripts says as much as three.
fn size(text: &str) -> f32 {
    if text.is_ascii() {
        return text.len() as f32;
    }
    text.chars().map(|c| if c >= '\u{2e80}' { 3.0 } else { 1.0 }).sum()
}

fn is_data_table(dom: &Dom, index: usize) -> bool {
    let table = &dom.elements[index];
    if table.tag() != "table" || table.node.attr("role").is_some_and(|role| role == "presentation")
    {
        return false;
    }
    let within = &dom.elements[index + 1..table.end];
    let count = |tag| within.iter().filter(|it| it.tag() == tag).count();
    let lays_out = |it: &Element| {
        matches!(it.tag(), "table" | "h1" | "h2" | "form") || it.style.preformatted.is_some()
    };
    let is_long = |it: &Element| it.tag() == "td" && dom.text_of(&it.runs).len() > MAX_DATA_CELL;
    !within.iter().any(lays_out)
        && count("tr") > 1
        && (count("th") > 0 || (count("td") > count("tr") && !within.iter().any(is_long)))
}
