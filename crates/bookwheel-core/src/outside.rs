//! Text that comes from outside the folders, such as a web page: picking from it, and keeping it.

use foldhash::HashMap;

use crate::document::front_matter::scalar;
use crate::document::passages::{self, Passage};
use crate::document::{Markup, Structure};
use crate::index::language::Language;
use crate::index::words::{terms, words};
use crate::search::query::is_stop_word;

const MAX_PASSAGES: usize = 5;
/// A passage is left out if it scores less than this share of the best.
const LEAST_SHARE: f32 = 0.5;
/// How many times a word in the headings above a passage counts.
const HEADING_WEIGHT: f32 = 2.0;
const STOP_WORD_WEIGHT: f32 = 0.05;

/// The passages of `markdown` that best match a question by its words, the best first. Each is
/// Markdown that stands by itself, under its headings. None means that no word matches.
pub fn best_passages(markdown: &str, question: &str) -> Vec<String> {
    let passages = passages::split(markdown, &Structure::of(markdown, Markup::Markdown));
    let scores = scores(&passages, question);
    let mut ranked: Vec<_> = passages.iter().zip(scores).filter(|it| it.1 > 0.0).collect();
    // A heading with nothing under it answers nothing, and its subsections carry its words.
    if ranked.iter().any(|(passage, _)| has_body(passage)) {
        ranked.retain(|(passage, _)| has_body(passage));
    }
    ranked.sort_by(|left, right| right.1.total_cmp(&left.1));
    let least = ranked.first().map_or(0.0, |best| best.1 * LEAST_SHARE);
    let best = ranked.iter().take(MAX_PASSAGES).take_while(|it| it.1 >= least);
    best.map(|(passage, _)| by_itself(passage)).collect()
}

/// BM25, with the page as the whole collection.
fn scores(passages: &[Passage<'_>], question: &str) -> Vec<f32> {
    let wanted = weighted_terms(question);
    let mut matches: HashMap<&str, Vec<usize>> = HashMap::default();
    let mut counts = vec![vec![0.0_f32; wanted.len()]; passages.len()];
    for (passage, counts) in passages.iter().zip(&mut counts) {
        for (text, weight) in [(passage.text, 1.0), (&passage.place.trail, HEADING_WEIGHT)] {
            for word in words(text).map(|word| &text[word]) {
                let found = matches.entry(word).or_insert_with(|| {
                    let position = |term: String| wanted.iter().position(|it| it.0 == term);
                    terms(word).into_iter().filter_map(position).collect()
                });
                found.iter().for_each(|at| counts[*at] += weight);
            }
        }
    }
    let total = passages.len() as f32;
    let usual_length = passages.iter().map(|it| it.text.len() as f32).sum::<f32>() / total;
    let weights = wanted.iter().enumerate().map(|(at, (_, weight))| {
        let holders = counts.iter().filter(|counts| counts[at] > 0.0).count() as f32;
        weight * (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln()
    });
    let weights: Vec<f32> = weights.collect();
    let score = |(passage, counts): (&Passage<'_>, &Vec<f32>)| {
        let damping = 1.2 * (0.5 + 0.5 * passage.text.len() as f32 / usual_length.max(1.0));
        counts.iter().zip(&weights).map(|(count, weight)| weight * count / (count + damping)).sum()
    };
    passages.iter().zip(&counts).map(score).collect()
}

/// One page is too little text to tell common words by their count.
fn weighted_terms(question: &str) -> Vec<(String, f32)> {
    let language = Language::of(question);
    let mut wanted: Vec<(String, f32)> = Vec::new();
    for word in words(question).take(100).map(|word| &question[word]) {
        let is_common = is_stop_word(word) || language.is_some_and(|it| it.is_stop_word(word));
        let weight = if is_common { STOP_WORD_WEIGHT } else { 1.0 };
        for term in terms(word) {
            if wanted.iter().all(|(known, _)| *known != term) {
                wanted.push((term, weight));
            }
        }
    }
    wanted
}

fn has_body(passage: &Passage<'_>) -> bool {
    let text = passage.text.trim();
    !text.starts_with('#') || text.contains('\n')
}

/// With the heading, table header or fence that it lies under, and with any open fence closed.
fn by_itself(Passage { text, place }: &Passage<'_>) -> String {
    let heading = match place.trail.rsplit(" > ").next().unwrap_or("") {
        "" => String::new(),
        last if text.trim_start().starts_with('#') && place.fence.is_empty() => {
            let above = place.trail.strip_suffix(last).and_then(|it| it.strip_suffix(" > "));
            above.map_or(String::new(), |above| format!("[Under: {above}]\n"))
        }
        _ => format!("[Under: {}]\n", place.trail),
    };
    let body = [&place.fence, &place.table_header, text.trim_end()].concat();
    let is_open = body.lines().filter(|line| line.starts_with("```")).count() % 2 == 1;
    format!("{heading}{body}{}", if is_open { "\n```" } else { "" })
}

/// Puts these fields before the Markdown, as front matter. Each value stays text.
pub fn with_front_matter(fields: &[(&str, &str)], markdown: &str) -> String {
    let lines = fields.iter().map(|(name, value)| format!("{name}: {}\n", scalar(value)));
    format!("---\n{}---\n{markdown}", lines.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    const GUIDE: &str = "# Guide\n\nWhat is in this guide, and how do I use it?\n\n\
        ## Installing\n\n### Linux\n\nRun the script.\n\n### Windows\n\nOpen the package.\n\n\
        ## Keys\n\nRotating a key takes a minute.\n\n## 消防\n\n明天下午检查消防设备\n";

    #[test]
    fn the_rare_words_of_a_question_decide() {
        let first = |question| best_passages(GUIDE, question).swap_remove(0);
        assert!(first("How do I rotate the keys?").contains("## Keys\n\nRotating"));
        assert!(
            first("install on windows").starts_with("[Under: Guide > Installing]\n### Windows")
        );
        assert!(first("检查消防").contains("消防设备"));
        assert_eq!(best_passages(GUIDE, "installation").len(), 2);
        assert_eq!(best_passages(GUIDE, "zebra"), [""; 0]);
    }

    #[test]
    fn a_piece_of_a_long_code_block_is_fenced() {
        let filler = "let x = 1;\n".repeat(600);
        let page = format!("# Code\n\n```rust\n{filler}needle();\n{filler}```\n");
        let [piece] = &best_passages(&page, "needle")[..] else { panic!("one piece matches") };
        assert!(
            piece.starts_with("[Under: Code]\n```rust\n") && piece.ends_with(";\n```"),
            "{piece}"
        );
    }
}
