//! Every line that holds a text. It reads the files, since the index knows only whole words.

use rayon::prelude::*;
use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

use super::snippet::{LENGTH, excerpt, opening};
use super::{Hit, Search, SearchResults};
use crate::Result;
use crate::content::{Text, is_converted};
use crate::disk::Fault;
use crate::document::passages;
use crate::document::{Markup, Structure, lines};
use crate::error::refuse;
use crate::filter::Selection;
use crate::folder::Folder;
use crate::index::schema::{Record, State};
use crate::store::ManyFiles;
use crate::upkeep::Catalog;

pub(super) fn search(
    search: &Search,
    catalogs: &[Catalog<'_>],
    selection: &Selection,
) -> Result<SearchResults> {
    let mut files: Vec<(&Folder, &Record)> = Vec::new();
    for catalog in catalogs {
        let has_text = |it: &&Record| it.state == State::Indexed && it.content.is_some();
        let records = catalog.snapshot.records().filter(has_text);
        files.extend(
            records
                .filter(|it| selection.has(&catalog.folder.name, it))
                .map(|it| (catalog.folder, it)),
        );
    }
    files.sort_by_key(|(folder, record)| (&folder.name, &record.path));

    let unquoted = search.query.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    let text = unquoted.filter(|it| !search.exact && !it.is_empty()).unwrap_or(&search.query);
    let results = find(search, &files, &Patterns::new(text, false)?)?;
    if results.total != Some(0) {
        return Ok(results);
    }
    let mut results = find(search, &files, &Patterns::new(text, true)?)?;
    if results.total != Some(0) {
        results
            .notes
            .push("No line has the text in that letter case; these have it in another.".into());
    }
    Ok(results)
}

struct Patterns {
    plain: Regex,
    /// For converted text, in which a backslash may stand before a sign.
    escaped: Regex,
}

impl Patterns {
    fn new(text: &str, ignores_case: bool) -> Result<Self> {
        let text = lines::with_ends(text, "\n");
        let forms: [String; 3] = [text.nfc().collect(), text.nfd().collect(), text];
        let build = |before_sign: &str| {
            let spelled = |character: char| match regex::escape(character.encode_utf8(&mut [0; 4]))
            {
                _ if character == '\n' => "\r?\n".into(),
                sign if character.is_ascii_punctuation() => [before_sign, &sign].concat(),
                other => other,
            };
            let forms = forms.each_ref().map(|form| form.chars().map(spelled).collect::<String>());
            RegexBuilder::new(&forms.join("|")).case_insensitive(ignores_case).build()
        };
        match (build(""), build(r"\\?")) {
            (Ok(plain), Ok(escaped)) => Ok(Self { plain, escaped }),
            _ => refuse!("the query is too long for an exact search. Search for a part of it."),
        }
    }

    fn of(&self, record: &Record) -> &Regex {
        if is_converted(&record.path) { &self.escaped } else { &self.plain }
    }
}

fn find(
    search: &Search,
    files: &[(&Folder, &Record)],
    patterns: &Patterns,
) -> Result<SearchResults> {
    let counts = files.par_iter().map_init(ManyFiles::default, |reader, (folder, record)| {
        search.cancel.check()?;
        let pattern = patterns.of(record);
        Ok(with_text(reader, folder, record, |text, _| matching_lines(pattern, text).count())?
            .unwrap_or(0))
    });
    let counts: Vec<usize> = counts.collect::<Result<_>>()?;
    let (mut skip, mut hits) = (search.offset, Vec::new());
    for ((folder, record), count) in files.iter().zip(&counts) {
        let wanted = count.saturating_sub(skip).min(search.limit - hits.len());
        if wanted > 0 {
            let pattern = patterns.of(record);
            let found = with_text(&mut ManyFiles::default(), folder, record, |text, markup| {
                let offsets = matching_lines(pattern, text).skip(skip).take(wanted);
                hits_at(folder, record, text, markup, pattern, offsets)
            })?;
            hits.extend(found.into_iter().flatten());
        }
        skip = skip.saturating_sub(*count);
    }
    let total: usize = counts.iter().sum();
    let has_more = total > search.offset + hits.len();
    Ok(SearchResults { hits, total: Some(total), has_more, ..SearchResults::default() })
}

/// `None` for a file that has gone or cannot be read.
fn with_text<'a, T>(
    reader: &mut ManyFiles<'a>,
    folder: &'a Folder,
    record: &'a Record,
    work: impl FnOnce(&str, Markup) -> T,
) -> Result<Option<T>> {
    let bytes = match reader.read(&folder.store, &record.path) {
        Ok(bytes) => bytes,
        // The answer's notes tell of a missing folder, but not of an outage that passes.
        Err(Fault::Unreachable(error)) if folder.trouble().is_none() => return Err(*error),
        Err(_) => return Ok(None),
    };
    let text = Text::of(&record.path, &bytes, Some(&folder.converter)).ok();
    Ok(text.map(|text| work(&lines::without_lone_cr(&text.text), text.markup)))
}

/// The offset of the first match on each line that has one.
fn matching_lines(pattern: &Regex, text: &str) -> impl Iterator<Item = usize> {
    let after = move |offset: usize| pattern.find_at(text, offset).map(|found| found.start());
    std::iter::successors(after(0), move |last| after(lines::next(text, *last)))
}

fn hits_at(
    folder: &Folder,
    record: &Record,
    text: &str,
    markup: Markup,
    pattern: &Regex,
    offsets: impl Iterator<Item = usize>,
) -> Vec<Hit> {
    let passages = passages::split(text, &Structure::remembered(text, markup));
    let hits = offsets.map(|offset| {
        let number = lines::number_at(text, offset);
        let place = &passages[passages.partition_point(|it| it.place.line <= number) - 1].place;
        let start = lines::start(text, offset);
        let line = &text[start..lines::next(text, offset)];
        let header = lines::table_header(text, start)
            .filter(|_| markup == Markup::Markdown && line.starts_with('|'));
        let mut snippet = header
            .and_then(|it| it.lines().next())
            .map_or(String::new(), |row| excerpt(row, 0) + "\n");
        match line.len() > LENGTH {
            true => snippet += &excerpt(line, opening(line, offset - start)),
            false => snippet += line.trim(),
        }
        let highlights = pattern.find_iter(&snippet).map(|found| found.range()).collect();
        Hit::new(
            folder,
            record,
            place,
            super::snippet::Snippet { text: snippet, highlights, line: number },
        )
    });
    hits.collect()
}
