//! What holds for every input. `fuzz/run` looks for one that breaks it.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::address::{Reading, readings};
use crate::commit::web_url::WebUrl;
use crate::document::front_matter::{FrontMatter, scalar};
use crate::document::{Markup, Structure, lines, normal_tag, part, passages};
use crate::edit::section::written;
use crate::edit::tags::{checked_tags, retagged};
use crate::index::language::Language;
use crate::index::words::{is_unspaced, terms, words};
use crate::search::query::Query;
use crate::{DocId, SectionWrite, WriteMode, is_document_reference, parse_moment};

fn fields<const N: usize>(input: &str) -> [&str; N] {
    let mut fields = input.split('\0');
    [(); N].map(|()| fields.next().unwrap_or_default())
}

/// The fields are a path, a moment or a commit's URL; and a fragment.
pub fn addresses(input: &str) {
    let [text, fragment] = fields(input);
    let id = DocId::new("notes", text);
    let fragment = Some(fragment).filter(|it| !it.is_empty());
    let uri = id.uri_at(fragment);
    assert!(is_document_reference(&uri) && uri.bytes().all(|byte| byte.is_ascii_graphic()));
    let meant = Reading { name: id.to_string(), fragment: fragment.map(Into::into) };
    assert_eq!(readings(&uri)[0], meant);
    assert_eq!(readings(&meant.name)[0], Reading { fragment: None, ..meant });
    assert!(!readings(text).is_empty());

    if let Ok(moment) = parse_moment(text) {
        assert_eq!(parse_moment(&moment.to_string()).ok(), Some(moment));
    }
    let Some(url) = WebUrl::parse(text) else { return };
    if let Some(hash) = url.commit_hash() {
        assert!(hash.len() >= 4 && hash.chars().all(|it| it.is_ascii_hexdigit()));
    }
    let with_password = text.replacen("://", "://kim:secret@", 1);
    let shown = WebUrl::parse(&with_password).map(|it| it.to_string());
    assert_eq!(shown, Some(url.to_string()), "a password is shown");
}

/// The input is both a query and a document.
pub fn queries(text: &str) {
    assert!(words(text).is_sorted_by(|one, next| one.start < next.start && one.end <= next.end));
    let indexed: Vec<String> = words(text).flat_map(|word| terms(&text[word])).collect();
    assert!(indexed.iter().all(|term| !term.is_empty()), "an empty term");
    the_unicode_form_does_not_matter(text);

    let query = Query::parse(text, &Language::ALL);
    assert_eq!(query.keywords.is_empty(), indexed.is_empty());
    for clause in &query.clauses {
        assert!(!clause.terms.is_empty() && clause.weight.is_finite() && clause.weight > 0.0);
    }
    for (index, keyword) in query.keywords.iter().enumerate() {
        assert!(indexed.contains(&keyword.term), "a text lacks its own keyword");
        assert!(query.forms_of(index).any(|form| form == keyword.term));
    }
    assert!(query.has_its_phrases_in(&[text]), "a text lacks its own phrase");
}

fn the_unicode_form_does_not_matter(text: &str) {
    let [composed, decomposed]: [String; 2] = [text.nfc().collect(), text.nfd().collect()];
    // Loose Hangul letters and the marks of scripts without spaces may stand where they spell no
    // word, and a long word is cut by bytes.
    let is_loose = |it| {
        matches!(it, '\u{1100}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}')
            || is_unspaced(it) && is_combining_mark(it)
    };
    if composed.contains(is_loose) || words(&decomposed).any(|word| word.len() > 90) {
        return;
    }
    // An identifier is cut into parts at ASCII letters only, so only whole words are compared.
    let wholes = |text: &str| Vec::from_iter(words(text).map(|it| terms(&text[it]).swap_remove(0)));
    assert_eq!(wholes(&composed), wholes(&decomposed));
}

/// The fields are a Markdown document, text to write or a tag to add, and a fragment.
pub fn sections(input: &str) {
    let [text, content, fragment] = fields(input);
    let structure = Structure::of(text, Markup::Markdown);
    structure_points_into_the_text(text, &structure);
    passages_cover_the_text(text, Markup::Markdown);
    for markup in [Markup::UnderlinedHeadings, Markup::HeadingsAfter('*')] {
        structure_points_into_the_text(text, &Structure::of(text, markup));
        passages_cover_the_text(text, markup);
    }
    // Only a long text is cut between paragraphs.
    if fragment == "L2" {
        passages_cover_the_text(&text.repeat(3500 / text.len().max(1) + 1), Markup::Markdown);
    }
    let last = structure.sections.last().map(|section| section.slug.as_str());
    for fragment in [Some(fragment).filter(|it| !it.is_empty()), last] {
        writing_keeps_the_rest(text, &structure, fragment, content);
    }
    retagging_keeps_the_rest(text, &structure, content);
}

fn structure_points_into_the_text(text: &str, structure: &Structure) {
    for section in &structure.sections {
        assert!(text.get(section.range.clone()).is_some_and(|it| !it.is_empty()));
        assert!((section.range.start..=section.range.end).contains(&section.content_start));
        let found = part::find(text, structure, &section.slug).expect("a slug is found");
        assert_eq!(found.range, section.range, "a slug names another section");
    }
    // Moving a document and retagging it replace these ranges, in one pass.
    let targets: Vec<_> = structure.links.iter().map(|link| link.target.clone()).collect();
    for ranges in [&targets, &structure.inline_tags] {
        assert!(ranges.iter().all(|range| text.get(range.clone()).is_some()));
        assert!(ranges.is_sorted_by(|one, next| one.end <= next.start), "ranges overlap");
    }
}

fn passages_cover_the_text(text: &str, markup: Markup) {
    let text = &*lines::without_lone_cr(text);
    let structure = Structure::of(text, markup);
    let mut start = 0;
    for passage in passages::split(text, &structure) {
        assert!(text[start..].starts_with(passage.text));
        assert_eq!(passage.place.line, lines::number_at(text, start));
        if let Some(fragment) = &passage.place.fragment {
            let read = part::find(text, &structure, fragment).expect("its address reads").range;
            // Front matter goes with the section after it, and a page's number may be repeated.
            let has_words = !passage.text[passage.place.body_start..].trim().is_empty();
            let is_elsewhere = read.end <= start || start + passage.text.len() <= read.start;
            assert!(!(has_words && is_elsewhere && structure.pages.is_empty()), "#{fragment}");
        }
        start += passage.text.len();
    }
    assert_eq!(start, text.len());
}

fn writing_keeps_the_rest(text: &str, structure: &Structure, fragment: Option<&str>, new: &str) {
    let part = fragment.and_then(|it| part::find(text, structure, it).ok());
    for mode in [WriteMode::Append, WriteMode::Replace] {
        let write = SectionWrite { reference: "", content: new, mode, create: true, version: None };
        let edited = written(text, &DocId::new("notes", "a.md"), fragment, &write)
            .expect("with `create`, any part can be written");
        let [edited_lines, new_lines] = [&edited, new].map(|it| lines::with_ends(it, "\n"));
        assert!(edited_lines.contains(new_lines.trim_matches('\n')), "the content is missing");
        if let Some(part) = &part {
            let (before, after) = (&text[..part.range.start], &text[part.range.end..]);
            assert!(edited.strip_prefix(before).is_some_and(|rest| rest.ends_with(after)));
        }
        if mode == WriteMode::Append {
            let kept = text.bytes().zip(edited.bytes()).take_while(|(old, new)| old == new).count();
            assert!(edited.as_bytes()[kept..].ends_with(&text.as_bytes()[kept..]), "text is lost");
        }
    }
}

fn retagging_keeps_the_rest(text: &str, structure: &Structure, tag: &str) {
    let tags = structure.tags(text);
    if let Some((removed, kept)) = tags.split_first()
        && let Ok(edited) = retagged(text, &[], std::slice::from_ref(removed))
    {
        let after = Structure::of(&edited, Markup::Markdown);
        assert_eq!(after.tags(&edited), kept);
        assert_eq!(after.aliases, structure.aliases);
    }
    let Ok(add) = checked_tags(&[tag.into()]) else { return };
    if !tag.trim().is_empty() {
        let titled = format!("---\ntitle: {}\n---\n", scalar(tag));
        assert_eq!(FrontMatter::of(&titled).and_then(|it| it.title()).as_deref(), Some(tag));
    }
    assert!(retagged("", &add, &[]).is_ok(), "a valid tag cannot be added");
    if let Ok(edited) = retagged(text, &add, &[]) {
        let after = Structure::of(&edited, Markup::Markdown);
        assert!(after.tags(&edited).contains(&normal_tag(tag)));
        assert!(edited.ends_with(&text[structure.body_start..]), "the body changed");
        assert_eq!(
            (after.title, after.aliases),
            (structure.title.clone(), structure.aliases.clone())
        );
    }
}

#[test]
fn known_inputs_keep_the_properties() {
    for input in ["C# 100%25.md\0a b", "3 days ago", "https://a.org/b/commit/abcd12.patch"] {
        addresses(input);
    }
    for input in ["the “Straße” of getUserId 消防", "5\" C++ a::b", "\u{5b0}", "t_\u{301}"] {
        queries(input);
    }
    for input in [
        "---\ntags: [a]\n---\n# A\n[[b]] #c\n## B\n\0d\0L2",
        "A\r=\r\0# B\0a",
        "\0# a",
        "\0\u{ffff}",
        "---\nup: [[a [[b]]\n---",
    ] {
        sections(input);
    }
}
