//! Cutting a document into the passages that search ranks: its sections and pages, with long
//! ones cut again between paragraphs.

use serde::{Deserialize, Serialize};

use super::{Section, Structure, lines};

const MAX_BYTES: usize = 3000;
/// A read of its section would be cut before a passage that starts later, so that goes by its lines.
const WITHIN_ONE_READ: usize = 12_000;

pub(crate) struct Passage<'a> {
    pub text: &'a str,
    pub place: Place,
}

/// Where a passage stands in its document.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Place {
    pub line: usize,
    /// The headings above it, as `Leave > Parental leave`.
    pub trail: String,
    /// What to read for it; `None` is the whole document.
    pub fragment: Option<String>,
    /// Of the table that it starts in the middle of.
    pub table_header: String,
    /// The opening line of the code block that it starts in the middle of.
    pub fence: String,
    /// The length of the front matter that it opens with.
    pub body_start: usize,
}

/// The passages cover the whole text, in order. There is always one.
pub(crate) fn split<'a>(text: &'a str, structure: &Structure) -> Vec<Passage<'a>> {
    let mut starts: Vec<usize> = structure.sections.iter().map(|it| it.range.start).collect();
    starts.extend(structure.pages.iter().map(|(_, start)| *start));
    starts.push(text.len());
    starts.sort_unstable();
    starts.dedup();

    let mut sections = structure.sections.iter().peekable();
    let mut above: Vec<&Section> = Vec::new();
    let mut passages: Vec<Passage<'a>> = Vec::new();
    let (mut start, mut line) = (0, 1);
    for end in starts {
        // Front matter and page marks go with the heading that follows them.
        if end < text.len() && is_preface(&text[structure.body_start.clamp(start, end)..end]) {
            continue;
        }
        while let Some(section) = sections.next_if(|section| section.range.start < end) {
            above.retain(|outer| outer.level < section.level);
            above.push(section);
        }
        let trail = above.iter().map(|it| clipped(&it.heading)).collect::<Vec<_>>().join(" > ");
        let page = structure.pages[..structure.pages.partition_point(|it| it.1 < end)].last();
        let fragment = (page.map(|(number, _)| format!("page={number}")))
            .or(above.last().map(|section| section.slug.clone()));
        let (mut fence, opening) = ("", start);
        while start < end {
            let piece = &text[start..start + cut(&text[start..end])];
            let next_line = line + lines::count(piece);
            let last_line = next_line - usize::from(piece.ends_with('\n'));
            let by_lines = || (text.len() > MAX_BYTES).then(|| format!("L{line}-L{last_line}"));
            let place = Place {
                line,
                trail: trail.clone(),
                fragment: fragment
                    .clone()
                    .filter(|_| start - opening < WITHIN_ONE_READ)
                    .or_else(by_lines),
                table_header: continued_table(passages.last(), piece),
                fence: fence.to_owned(),
                body_start: structure.body_start.saturating_sub(start).min(piece.len()),
            };
            passages.push(Passage { text: piece, place });
            (start, line) = (start + piece.len(), next_line);
            if start < end {
                let fences = piece.split_inclusive('\n').filter(|line| line.starts_with("```"));
                fence = fences
                    .fold(fence, |open, line| if open.is_empty() { clipped(line) } else { "" });
            }
        }
    }
    if passages.is_empty() {
        passages.push(Passage { text, place: Place { line: 1, ..Place::default() } });
    }
    passages
}

/// Whether the text says nothing by itself.
fn is_preface(text: &str) -> bool {
    let text = text.trim();
    text.is_empty() || (text.starts_with("<!-- page ") && !text.contains('\n'))
}

/// Every passage of a section repeats its headings, so a huge one must not be kept whole.
pub(crate) fn clipped(heading: &str) -> &str {
    &heading[..heading.floor_char_boundary(400)]
}

/// The length of the first passage of `text`.
fn cut(text: &str) -> usize {
    if text.len() <= MAX_BYTES {
        return text.len();
    }
    // Two halves rank better than a full passage and a scrap.
    let most = text.floor_char_boundary(MAX_BYTES.min(text.len() * 2 / 3));
    let least = text.floor_char_boundary(most / 2);
    let breaks = ["\n\n", "\n\r\n", "\n", ". ", "。", " "];
    let after = |mark: &&str| Some(least + text[least..most].rfind(mark)? + mark.len());
    breaks.iter().find_map(after).unwrap_or(most)
}

fn continued_table(before: Option<&Passage<'_>>, piece: &str) -> String {
    let Some(before) = before.filter(|_| piece.starts_with('|')) else { return String::new() };
    let rows = [&before.place.table_header, before.text].concat();
    lines::table_header(&rows, rows.len()).filter(|it| it.len() < MAX_BYTES).unwrap_or("").into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::document::Markup;
    use crate::document::part;

    const PIECES: &[&str] = &[
        "# ",
        "## é",
        "\n",
        "\r\n",
        "\r",
        "---\n",
        "tags: ",
        "title: ",
        "[[",
        "]]",
        "](",
        "[",
        ")",
        "#",
        "한",
        "| a |\n",
        "|-|\n",
        "```",
        "<!-- page 2 -->\n",
        " ",
        "\\",
        "===\n",
        "> ",
        "]: x",
    ];

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn passages_hold_every_byte_and_their_addresses_read(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..60),
            repeats in 1_usize..30,
        ) {
            let text = lines::without_lone_cr(&pieces.concat().repeat(repeats)).into_owned();
            let structure = Structure::of(&text, Markup::Markdown);
            let passages = split(&text, &structure);
            prop_assert_eq!(&passages.iter().map(|it| it.text).collect::<String>(), &text);
            for fragment in passages.iter().filter_map(|it| it.place.fragment.as_ref()) {
                prop_assert!(part::find(&text, &structure, fragment).is_ok());
            }
        }
    }

    #[test]
    fn every_piece_of_a_long_table_knows_its_header() {
        let text = format!("| name | age |\n| --- | --- |\n{}", "| Kim | 41 |\n".repeat(1000));
        let passages = split(&text, &Structure::of(&text, Markup::Markdown));
        assert!(passages.len() > 3);
        for passage in &passages[1..] {
            assert_eq!(passage.place.table_header, "| name | age |\n| --- | --- |\n");
        }
    }
}
