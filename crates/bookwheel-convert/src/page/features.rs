//! Measures each block's text and markup. No measure knows a site.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::block::{Block, Kind, share};
use super::dom::Style;
use super::head::letters;
use super::hints::Hints;
use super::{Layout, context, records};

/// A longer block is no label, so its words are no hints.
const MAX_LABEL: f32 = 80.0;
#[rustfmt::skip]
const LABEL_HINTS: Hints = Hints::named(&[
    "related", "comment", "share", "signup", "author", "meta", "shop", "review", "details",
    "references", "footer", "advert",
]);
const NOTICE_HINTS: Hints = Hints::named(&["footer", "consent", "signup", "share", "advert"]);
const PAGE_HINTS: Hints =
    Hints::named(&["message", "comment", "product", "story", "main_tag", "article_tag"]);
const SENTENCE_ENDS: [char; 6] = ['.', '!', '?', '。', '।', '؟'];

/// Named columns, each with a value for every block.
pub struct Features {
    pub rows: usize,
    pub columns: Vec<(String, Vec<f32>)>,
}

impl Features {
    pub(super) fn add<Value: Into<f32>>(&mut self, name: &str, value: impl FnMut(usize) -> Value) {
        self.columns.push((name.to_owned(), (0..self.rows).map(value).map(Into::into).collect()));
    }
}

pub(super) fn measure(page: &Layout) -> Features {
    let mut features = Features { rows: page.blocks.len(), columns: Vec::new() };
    add_text(&mut features, page);
    add_markup(&mut features, page);
    add_hints(&mut features, page);
    add_labels(&mut features, page);
    records::add_to(&mut features, page);
    context::add_to(&mut features, page);
    features
}

fn add_text(features: &mut Features, Layout { blocks, head, .. }: &Layout) {
    let count =
        |i: usize, test: fn(&u8) -> bool| blocks[i].text.bytes().filter(test).count() as f32;
    features.add("size", |i| blocks[i].size);
    features.add("size_before", |i| blocks[i.saturating_sub(1)].size);
    features.add("size_after", |i| blocks.get(i + 1).map_or(0.0, |it| it.size));
    features.add("digits", |i| count(i, u8::is_ascii_digit) / blocks[i].size);
    features.add("capitals", |i| count(i, u8::is_ascii_uppercase) / blocks[i].size);
    features.add("punctuation", |i| count(i, u8::is_ascii_punctuation) / blocks[i].size);
    features.add("ends_sentence", |i| blocks[i].text.ends_with(SENTENCE_ENDS));
    features.add("ends_in_colon", |i| blocks[i].text.ends_with([':', '：']));
    features.add("is_cut", |i| ["...", "…", "…]"].iter().any(|it| blocks[i].text.ends_with(it)));
    features.add("has_copyright", |i| blocks[i].text.contains('©'));
    let prices = blocks.iter().filter(|it| is_price(it)).count() as f32;
    features.add("is_price", |i| is_price(&blocks[i]));
    features.add("page_prices", |_| prices);
    features.add("page_is_article", |_| head.kind == "article");

    let mut copies: HashMap<&str, f32> = HashMap::new();
    features.add("earlier_copies", |i| {
        let seen = copies.entry(blocks[i].text).or_default();
        std::mem::replace(seen, *seen + 1.0)
    });
    features.add("copies", |i| copies[blocks[i].text]);
    let summary: String = head.description.chars().take(40).collect();
    features.add("has_summary", |i| summary.len() > 20 && blocks[i].text.contains(&summary));
    let topic: Vec<String> =
        head.title.split(' ').map(letters).filter(|it| it.len() > 3).take(12).collect();
    features.add("title_words", |i| {
        let text = blocks[i].text.to_ascii_lowercase();
        topic.iter().filter(|word| text.contains(*word)).count() as f32 / topic.len().max(1) as f32
    });
}

fn add_markup(features: &mut Features, Layout { dom, blocks, headline, .. }: &Layout) {
    let styled = |i: usize, test: &dyn Fn(Style) -> bool| {
        share(dom, &blocks[i].runs, |run| test(dom.style_of(run)))
    };
    let links_to = |style: Style, opening: &str| {
        let target = style.link.and_then(|link| dom.elements[link].node.attr("href"));
        target.is_some_and(|target| target.starts_with(opening))
    };
    features.add("linked", |i| blocks[i].linked);
    features.add("in_card", |i| blocks[i].is_in_card);
    features.add("linked_within_page", |i| styled(i, &|style| links_to(style, "#")));
    features.add("strong", |i| styled(i, &|style| style.is_strong));
    features.add("emphasis", |i| styled(i, &|style| style.is_emphasis));
    features.add("code", |i| styled(i, &|style| style.is_code || style.preformatted.is_some()));
    features.add("runs", |i| blocks[i].runs.len() as f32);
    features.add("is_table", |i| blocks[i].kind == Kind::Table);
    features.add("heading_level", |i| {
        if let Kind::Heading(level) = blocks[i].kind { level } else { 7 }
    });
    let nearest = |i: usize| dom.lineage(blocks[i].holder).take(3).map(|it| &dom.elements[it]);
    for tag in ["p", "li"] {
        features.add(&format!("in_{tag}"), |i| nearest(i).any(|it| it.tag() == tag));
    }
    features.add("classless", |i| {
        nearest(i).take_while(|it| it.node.attr("class").is_none()).count() as f32
    });
    features.add("place", |i| i as f32 / blocks.len() as f32);
    features.add("after_headline", |i| headline.map_or(0.5, |at| i as f32 - at as f32));
}

/// A hint counts for less the more of the page it covers, as a wrapper's name may be anything.
fn add_hints(features: &mut Features, page: &Layout) {
    let Layout { dom, blocks, head, .. } = page;
    let prose = page.totals(|i| blocks[i].size * (1.0 - blocks[i].linked));
    let mut nearest = vec![0; dom.elements.len()];
    for (name, hint) in Hints::each() {
        for (index, element) in dom.elements.iter().enumerate().skip(1) {
            nearest[index] =
                if element.hints.has_any(hint) { index } else { nearest[element.parent] };
        }
        features.add(name, |i| match nearest[blocks[i].holder] {
            0 => 2.0,
            element => prose[element] / prose[0].max(1.0),
        });
        if hint.has_any(PAGE_HINTS) {
            let hinted = blocks.iter().filter(|it| it.hints.has_any(hint));
            let share =
                hinted.map(|it| it.size * (1.0 - it.linked)).sum::<f32>() / prose[0].max(1.0);
            features.add(&format!("page_{name}"), |_| share);
            features.add(&format!("page_says_{name}"), |_| head.hints.has_any(hint));
        }
    }
}

fn add_labels(features: &mut Features, Layout { blocks, .. }: &Layout) {
    let is_read = |block: &Block| block.size < 5.0 * MAX_LABEL;
    let words = blocks
        .iter()
        .map(|it| if is_read(it) { Hints::of_label(it.text) } else { Hints::default() });
    let words: Vec<Hints> = words.collect();
    let mut heading = Hints::default();
    let headings = blocks.iter().zip(&words).map(|(block, &words)| {
        if block.is_heading() {
            heading = if block.size < MAX_LABEL / 2.0 { words } else { Hints::default() };
        }
        heading
    });
    let headings: Vec<Hints> = headings.collect();
    for (name, hint) in Hints::each() {
        if hint.has_any(LABEL_HINTS) {
            features.add(&format!("under_{name}"), |i| headings[i].has_any(hint));
        }
        if hint.has_any(NOTICE_HINTS) {
            features.add(&format!("says_{name}"), |i| words[i].has_any(hint));
        }
    }
    features.add("says_any", |i| words[i].has_any(LABEL_HINTS));
}

pub(super) fn is_price(block: &Block) -> bool {
    block.size < MAX_LABEL && block.text.contains(['$', '€', '£', '¥'])
}

pub(super) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
