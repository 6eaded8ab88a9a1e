//! Chooses the blocks that are the main content: the model's choice, with its holes mended.

use std::collections::HashMap;

use super::Layout;
use super::block::{Block, Kind};
use super::context::Context;
use super::features::hash;
use super::hints::Hints;
use super::obstacle::{NOSCRIPT, demands_script};
use super::{language, records};

/// Both err towards keeping, since a line too many costs a reader less than a line too few.
const THRESHOLD: f32 = 0.44;
const LENIENCE: f32 = 0.85;
/// Below this, the model is sure enough that no rule overrides it.
const UNLIKELY: f32 = 0.1;
const LIKELY: f32 = 0.7;

const LANDMARKS: Hints = Hints::named(&["nav_tag", "footer_tag"]);
const CONSENT: Hints = Hints::named(&["consent"]);
const NOTE: Hints = Hints::named(&["note"]);
const LANDMARK_WEIGHT: f32 = 0.05;
const TEXT_HOLDERS: Hints = Hints::named(&["main_tag", "article_tag"]);
const ASIDE: Hints = Hints::named(&["aside_tag"]);
const HEADER: Hints = Hints::named(&["header_tag"]);
/// Parts of a page that have other matter than its text.
#[rustfmt::skip]
const ELSEWHERE: Hints = Hints::named(&[
    "nav_tag", "aside_tag", "footer_tag", "footer", "sidebar", "related", "comment", "advert",
    "overlay", "consent", "author",
]);
/// What stands amid a text without being of it.
#[rustfmt::skip]
const CONTROLS: Hints = Hints::named(&[
    "form_tag", "header_tag", "menu", "share", "signup", "meta", "trail", "contents", "button",
    "shop",
]);

pub(super) fn choose(page: &Layout, likelihood: &[f32]) -> Vec<bool> {
    let likelihood = &heed_landmarks(page, &even_out_lists(page, likelihood));
    let threshold = THRESHOLD.min(LENIENCE * best_threshold(&page.blocks, likelihood));
    let mut kept: Vec<bool> = likelihood.iter().map(|&it| it > threshold).collect();
    complete_text(page, likelihood, &mut kept);
    settle_headings(page, likelihood, &mut kept);
    for (i, kept) in kept.iter_mut().enumerate() {
        *kept = *kept && !is_never_content(page, i);
    }
    kept
}

/// The like parts of a list's items or of a grid's cards lift each other, so none goes missing.
fn even_out_lists(page: &Layout, likelihood: &[f32]) -> Vec<f32> {
    let Layout { dom, blocks, .. } = page;
    let records = records::find(page);
    let part = |block: &Block| {
        let record = records[block.holder].card();
        let item = record
            .or_else(|| dom.lineage(block.holder).find(|&it| dom.elements[it].tag() == "li"))?;
        let within =
            dom.lineage(block.holder).take_while(|&it| it != item).map(|it| &dom.elements[it]);
        let path = within.fold(0, |path, it| hash((path, it.tag(), it.first_class())));
        Some((dom.elements[item].parent, path))
    };
    let parts: Vec<_> = blocks.iter().map(part).collect();
    let mut sums: HashMap<_, (f32, f32)> = HashMap::new();
    for (i, part) in parts.iter().enumerate() {
        let (content, size) = sums.entry(part).or_default();
        *content += likelihood[i] * blocks[i].size;
        *size += blocks[i].size;
    }
    let even = |(part, &own): (&Option<_>, &f32)| {
        part.map_or(own, |_| own.max(sums[part].0 / sums[part].1))
    };
    parts.iter().zip(likelihood).map(even).collect()
}

/// What a page itself calls its navigation, footer or cookie notice is no content, however little
/// else there is. A landmark that was left unclosed holds the headline, or nearly all of the page.
fn heed_landmarks(page: &Layout, likelihood: &[f32]) -> Vec<f32> {
    let Layout { dom, blocks, headline, .. } = page;
    let size = page.totals(|i| blocks[i].size);
    let headline_holder = headline.map_or(0, |block| blocks[block].holder);
    let mut is_landmark = vec![false; dom.elements.len()];
    for (index, element) in dom.elements.iter().enumerate() {
        let is_in_text =
            || dom.lineage(index).any(|it| dom.elements[it].hints.has_any(TEXT_HOLDERS));
        let is_named =
            element.hints.has_any(LANDMARKS) || (element.hints.has_any(CONSENT) && !is_in_text());
        let is_wrapper = dom.holds(index, headline_holder) || size[index] > 0.5 * size[0];
        is_landmark[index] = is_landmark[element.parent] || (is_named && !is_wrapper);
    }
    let is_beside_text = |block: &Block| {
        let is_masthead_link =
            block.hints.has_any(HEADER) && block.linked == 1.0 && !block.is_heading();
        (is_masthead_link || block.hints.has_any(ASIDE)) && !block.hints.has_any(TEXT_HOLDERS)
    };
    let weight = |i: usize| match is_landmark[blocks[i].holder] {
        _ if *headline == Some(i) => 0.0,
        true => LANDMARK_WEIGHT,
        false if is_beside_text(&blocks[i]) => LANDMARK_WEIGHT,
        false => 1.0,
    };
    likelihood.iter().enumerate().map(|(i, likelihood)| likelihood * weight(i)).collect()
}

/// The threshold that gives the best expected F1 is half of that F1.
fn best_threshold(blocks: &[Block], likelihood: &[f32]) -> f32 {
    let mut ranked: Vec<(f32, f32)> =
        likelihood.iter().zip(blocks).map(|(&it, block)| (it, block.size)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let content: f32 = ranked.iter().map(|(likelihood, size)| likelihood * size).sum();
    let (mut found, mut taken, mut best) = (0.0, 0.0, 0.0_f32);
    for (likelihood, size) in ranked {
        found += likelihood * size;
        taken += size;
        best = best.max(found / (taken + content));
    }
    best
}

/// A short line, a note, a list of links or a piece of code amid a text is part of it.
fn complete_text(page: &Layout, likelihood: &[f32], kept: &mut [bool]) {
    let Layout { dom, blocks, .. } = page;
    let chosen: Vec<f32> = kept.iter().map(|&it| it.into()).collect();
    let core = Context::new(page, &chosen).core(0.8);
    // What the paragraphs that were chosen stand in directly.
    let mut prose = vec![0.0; dom.elements.len()];
    let is_note = |element: usize| dom.elements[element].hints.has_any(NOTE);
    let flow = |block: &Block| {
        let mut lineage = dom.lineage(block.holder);
        let note = dom.lineage(block.holder).take(4).filter(|&it| is_note(it)).last();
        let is_within = |it: usize| {
            note.is_some_and(|note| it >= note) || is_text_markup(dom.elements[it].tag())
        };
        lineage.find(|&it| !is_within(it)).unwrap_or_default()
    };
    for (i, block) in blocks.iter().enumerate() {
        prose[flow(block)] += block.size * (2.0 * chosen[i] - 1.0);
    }
    let is_near =
        |block: &Block| dom.holds(core, block.holder) || block.hints.has_any(TEXT_HOLDERS);
    for (i, block) in blocks.iter().enumerate() {
        let has_within = |top: usize, hints: Hints| {
            let between = dom.lineage(block.holder).take_while(|&it| !dom.holds(it, top));
            between.filter(|&it| !is_note(it)).any(|it| dom.elements[it].hints.has_any(hints))
        };
        kept[i] = kept[i]
            || match block.kind {
                Kind::Code => likelihood[i] > UNLIKELY || !has_within(core, ELSEWHERE),
                Kind::Table if block.linked < 0.5 && is_near(block) => !has_within(core, ELSEWHERE),
                _ => prose[flow(block)] > 0.0 && !has_within(flow(block), ELSEWHERE | CONTROLS),
            };
    }
}

#[rustfmt::skip]
fn is_text_markup(tag: &str) -> bool {
    matches!(tag,
        "p" | "ul" | "ol" | "li" | "dl" | "dt" | "dd" | "blockquote" | "table" | "h1" | "h2" | "h3"
        | "h4" | "h5" | "h6" | "a" | "span" | "strong" | "b" | "em" | "i" | "code" | "pre")
}

/// A heading goes with what it heads.
fn settle_headings(page: &Layout, likelihood: &[f32], kept: &mut [bool]) {
    let blocks = &page.blocks;
    let mut next_kept = None;
    for (i, block) in blocks.iter().enumerate().rev() {
        if block.is_heading() {
            let heads_content = next_kept == Some(i + 1);
            let is_last = next_kept.is_none() && block.linked == 0.0;
            kept[i] = (kept[i] || (heads_content && likelihood[i] > UNLIKELY))
                && !(is_last && likelihood[i] < LIKELY);
        }
        next_kept = kept[i].then_some(i).or(next_kept);
    }
}

/// The title, which is written apart, and what is said to a browser's user about code or scripts.
fn is_never_content(page: &Layout, i: usize) -> bool {
    let Layout { dom, blocks, .. } = page;
    let block = &blocks[i];
    let code_nearby =
        || blocks[i.saturating_sub(1)..].iter().take(4).filter(|it| it.kind == Kind::Code);
    let names_language =
        |code| language::of(dom, code).is_some_and(|it| it.eq_ignore_ascii_case(block.text));
    let is_button =
        || dom.lineage(block.holder).take(3).any(|it| dom.elements[it].tag() == "button");
    page.headline.is_some_and(|it| it == i || (block.is_heading() && blocks[it].text == block.text))
        || (block.hints.has_any(NOSCRIPT) && demands_script(block))
        || (block.kind == Kind::Text
            && code_nearby().any(|code| names_language(code) || is_button()))
}
