//! Adding and removing tags, on many documents as one change.

use std::ops::Range;

use bookwheel_convert::Format;

use super::{rewrite, splice};
use crate::document::front_matter::{FrontMatter, scalar};
use crate::document::toml_front_matter::TomlFrontMatter;
use crate::document::{Markup, Structure, bare_tag, lines, normal_tag};
use crate::error::refuse;
use crate::history::Action;
use crate::{Cancel, DocId, Error, Result, Shelf};

pub struct Retag<'a> {
    pub documents: &'a [String],
    /// Picks the documents that have this tag; of `documents`, if those are given too.
    pub with_tag: Option<&'a str>,
    pub add: &'a [String],
    pub remove: &'a [String],
}

#[derive(Debug)]
pub struct Retagged {
    pub changed: Vec<DocId>,
    pub unchanged: usize,
    /// Documents with the tag that cannot be written to.
    pub left: Vec<DocId>,
    /// The tags in use under `with_tag`, which it does not take in.
    pub nested: Vec<String>,
}

impl Shelf {
    pub fn tag_documents(&self, client: &str, retag: &Retag<'_>) -> Result<Retagged> {
        let (add, remove) = (
            checked_tags(retag.add)?,
            retag.remove.iter().map(|it| normal_tag(it)).collect::<Vec<_>>(),
        );
        if add.is_empty() && remove.is_empty() {
            refuse!("give tags to `add`, to `remove`, or both.");
        }
        let ids = self.chosen(retag)?;
        let mut nested = Vec::new();
        if let Some(parent) = retag.with_tag.map(|tag| normal_tag(tag) + "/") {
            nested.extend(
                self.tags()?.into_iter().map(|it| it.tag).filter(|it| it.starts_with(&parent)),
            );
        }
        let (left, committed) = self.change(client, Action::Tag, |draft| {
            let mut left = Vec::new();
            for id in &ids {
                let is_markdown = Format::of(&id.path) == Some(Format::Markdown);
                if retag.documents.is_empty()
                    && !(is_markdown && draft.ledger.check_writable(id).is_ok())
                {
                    left.push(id.clone());
                    continue;
                }
                if !is_markdown {
                    refuse!("{id} is not Markdown, so it cannot hold tags. Nothing was changed.");
                }
                rewrite(draft, id, |text| {
                    retagged(text, &add, &remove)
                        .map_err(|it| Error::Invalid(format!("{id}: {it}")))
                })?;
            }
            Ok(left)
        })?;
        let changed: Vec<_> =
            committed.into_iter().flat_map(|it| it.steps).map(|it| it.step.place).collect();
        let unchanged = ids.len() - changed.len() - left.len();
        Ok(Retagged { unchanged, changed, left, nested })
    }

    fn chosen(&self, retag: &Retag<'_>) -> Result<Vec<DocId>> {
        let mut ids = retag
            .documents
            .iter()
            .map(|it| Ok(self.resolve(it)?.id))
            .collect::<Result<Vec<_>>>()?;
        if let Some(tag) = retag.with_tag.map(normal_tag) {
            self.look_again()?;
            let mut tagged = Vec::new();
            for catalog in self.catalogs(&Cancel::default())? {
                let records =
                    catalog.snapshot.documents().filter(|record| record.tags.contains(&tag));
                tagged.extend(records.map(|record| catalog.folder.id(&record.path)));
            }
            tagged.retain(|id| ids.is_empty() || ids.contains(id));
            if tagged.is_empty() {
                let known: Vec<_> = self.tags()?.into_iter().map(|it| it.tag).collect();
                refuse!(
                    "none of the documents has the tag `{tag}` itself. Tags in use: {}.",
                    crate::error::listed(&known)
                );
            }
            ids = tagged;
        }
        if ids.is_empty() {
            refuse!("say which documents to retag, with `doc_ids` or `with_tag`.");
        }
        ids.sort();
        ids.dedup();
        Ok(ids)
    }
}

/// The tags as they will be written.
pub(crate) fn checked_tags(tags: &[String]) -> Result<Vec<String>> {
    let check = |tag: &String| match bare_tag(tag) {
        bare if !bare.is_empty()
            && bare.len() <= 200
            && !bare.contains(char::is_control)
            && !bare.contains('#') =>
        {
            Ok(bare.to_owned())
        }
        _ => refuse!(
            "{tag:?} is not a tag. A tag is one line of up to 200 bytes, with no `#` inside."
        ),
    };
    tags.iter().map(check).collect()
}

/// New tags go in the front matter, unless they replace one in the text. `remove` is in normal form; a tag in both lists stays.
pub(crate) fn retagged(text: &str, add: &[String], remove: &[String]) -> Result<String> {
    let is_removed = |tag: &str| {
        remove.contains(&normal_tag(tag)) && !add.iter().any(|it| normal_tag(it) == normal_tag(tag))
    };
    let structure = Structure::of(text, Markup::Markdown);
    let mut have = structure.tags(text);
    let mut new = Vec::new();
    for tag in add {
        if !have.contains(&normal_tag(tag)) {
            have.push(normal_tag(tag));
            new.push(tag.as_str());
        }
    }
    have.retain(|tag| !is_removed(tag));
    have.sort();

    let plain = lines::without_lone_cr(text);
    let inline = structure.inline_tags.iter().filter(|tag| is_removed(&text[(*tag).clone()]));
    // One tag for another is a renaming, which leaves a task's tag with its task.
    let renamed = match (add, remove) {
        ([tag], [_]) if inline.clone().next().is_some() => Some(format!("#{tag}")),
        _ => None,
    };
    let renamed = renamed.filter(|tag| {
        Structure::of(tag, Markup::Markdown).inline_tags.first() == Some(&(0..tag.len()))
    });
    let is_listed = structure.front_matter_tags.iter().any(|tag| is_removed(tag));
    if renamed.is_some() && !is_listed {
        new.clear();
    }
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    if !new.is_empty() || is_listed {
        let kept =
            structure.front_matter_tags.iter().map(String::as_str).filter(|tag| !is_removed(tag));
        edits.push(listed(
            &plain,
            &kept.collect::<Vec<_>>(),
            &new,
            &is_removed,
            lines::usual_end(text),
        )?);
    }
    edits.extend(inline.map(|tag| match &renamed {
        Some(renamed) => (tag.clone(), renamed.clone()),
        None => (unmarked(&plain, tag.clone()), String::new()),
    }));
    let edited = splice(text, edits.iter().map(|(range, new)| (range.clone(), new.as_str())));
    if Structure::of(&edited, Markup::Markdown).tags(&edited) != have {
        refuse!(
            "its tags are written in a way that cannot be changed safely. Edit them as text instead."
        );
    }
    Ok(edited)
}

/// What to delete to remove an inline tag: all of it from a line of tags or after a sentence, but in
/// a sentence only its mark, as the word may carry the sense.
fn unmarked(text: &str, tag: Range<usize>) -> Range<usize> {
    let rest = &text[tag.end..lines::next(text, tag.end)];
    let before = &text[lines::start(text, tag.start)..tag.start];
    let is_tag = |word: &&str| word.starts_with('#');
    let last_word = before.split_whitespace().rfind(|word| !is_tag(word));
    let stands_apart = last_word.is_none_or(|word| word.ends_with(['.', '!', '?', '。']))
        && rest.split_whitespace().all(|word| is_tag(&word));
    match stands_apart {
        true if last_word.is_some() => tag.start - usize::from(before.ends_with(' '))..tag.end,
        true => tag.start..tag.end + usize::from(rest.starts_with(' ')),
        false => tag.start..tag.start + 1,
    }
}

/// The edit that makes the front matter list `kept` and `new`, in the style that it has.
fn listed(
    text: &str,
    kept: &[&str],
    new: &[&str],
    is_removed: &dyn Fn(&str) -> bool,
    end: &str,
) -> Result<(Range<usize>, String)> {
    if let Some(toml) = TomlFrontMatter::of(text) {
        let Some(edit) = toml.with_tags(&[kept, new].concat(), end) else {
            refuse!(
                "its front matter is not valid TOML with a plain list of `tags`. Edit its text instead."
            );
        };
        return Ok(edit);
    }
    let in_brackets = format!(
        " [{}]",
        kept.iter().chain(new).map(|tag| scalar(tag)).collect::<Vec<_>>().join(", ")
    );
    let Some(front_matter) = FrontMatter::of(text) else {
        return Ok((0..0, format!("---{end}tags:{in_brackets}{end}---{end}")));
    };
    let Some(entry) = front_matter.entry(&["tags", "tag"]) else {
        return Ok((
            front_matter.inner.end..front_matter.inner.end,
            format!("tags:{in_brackets}{end}"),
        ));
    };
    if entry.tags().is_none() {
        refuse!("`tags` in its front matter is not a list. Mend that first.");
    }
    let value = &text[entry.value.clone()];
    let item = |line: &'_ str| line.trim_start().strip_prefix("- ").map(str::len);
    let Some(first) = value.lines().skip(1).find(|line| item(line).is_some()) else {
        let comment =
            value.trim_end().rsplit_once(" # ").map_or(String::new(), |(_, it)| format!(" # {it}"));
        return Ok((entry.value, format!("{in_brackets}{comment}{end}")));
    };
    let indent = &first[..first.len() - first.trim_start().len()];
    let is_removed = |line: &&str| {
        let tags =
            FrontMatter::of(&format!("---\ntags:\n{}\n---", line.trim())).map(|it| it.tags());
        item(line).is_some() && tags.is_some_and(|tags| tags.iter().any(|tag| is_removed(tag)))
    };
    let kept = value.split_inclusive('\n').filter(|line| !is_removed(line));
    let kept = kept.map(|line| if end == "\r" { line.replace('\n', end) } else { line.to_owned() });
    Ok((
        entry.value,
        kept.chain(new.iter().map(|tag| format!("{indent}- {}{end}", scalar(tag)))).collect(),
    ))
}
