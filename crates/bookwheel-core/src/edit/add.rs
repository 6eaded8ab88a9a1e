//! Adding a document under a safe name that nothing else has.

use bookwheel_convert::Format;

use super::tags::{checked_tags, retagged};
use super::{check_editable, encode};
use crate::address::{file_name, join, loose, parent, readings, strip_scheme};
use crate::document::front_matter::{FrontMatter, scalar};
use crate::document::toml_front_matter::TomlFrontMatter;
use crate::document::{Markup, Structure, lines};
use crate::error::refuse;
use crate::history::Action;
use crate::history::draft::Draft;
use crate::store::Kind;
use crate::{DocId, Error, Result, Shelf};

const MAX_NAME_BYTES: usize = 120;
const MAX_TITLE_BYTES: usize = 4000;

pub struct NewDocument<'a> {
    pub title: &'a str,
    pub content: &'a str,
    pub tags: &'a [String],
    /// A folder, a directory, or a file's name with its ending. By default, the inbox.
    pub path: Option<&'a str>,
}

impl Shelf {
    /// Never overwrites: a name made from the title gets a number, and a given name is refused.
    pub fn add_document(&self, client: &str, new: &NewDocument<'_>) -> Result<DocId> {
        let title = new.title.trim();
        if title.is_empty() || title.len() > MAX_TITLE_BYTES {
            refuse!("`title` must hold some text, of up to {MAX_TITLE_BYTES} bytes.");
        }
        let path = &new.path.unwrap_or("").replace('\\', "/");
        let place = self.new_id(readings(path)[0].name.trim_end_matches('/'), path)?;
        let format = self.format_of_new(&place).filter(|_| !path.ends_with('/'));
        let place = match format {
            Some(_) => self.in_known_directory(place),
            None => self.known_directory(&place).unwrap_or(place),
        };
        let text = match format {
            None | Some(Format::Markdown) => {
                retagged(&titled(new.content, title), &checked_tags(new.tags)?, &[])?
            }
            Some(_) if new.tags.is_empty() => {
                check_editable(&place).map(|()| new.content.to_owned())?
            }
            Some(_) => refuse!("only Markdown holds tags. Leave them out, or end `path` in .md."),
        };
        let bytes = encode(&text, Default::default())?;
        let plan = |draft: &mut Draft<'_>| {
            let id = match format {
                Some(_) if draft.is_taken(&place)? => return Err(Error::Exists(place.clone())),
                Some(_) => place.clone(),
                None => free_name(draft, &place, &file_stem(title))?,
            };
            draft.write(&id, bytes.clone()).map(|()| id)
        };
        Ok(self.change(client, Action::Add, plan)?.0)
    }

    /// `None` for a directory. `main.tf` names a file, but `v1.2` and `J. Smith` do not.
    fn format_of_new(&self, place: &DocId) -> Option<Format> {
        let (_, ending) = file_name(&place.path).rsplit_once('.')?;
        let is_ending = ending.starts_with(|it: char| it.is_ascii_lowercase())
            && ending.chars().all(|it| it.is_ascii_alphanumeric());
        let is_directory = || {
            matches!(
                self.folder(&place.folder).map(|it| it.store.kind(&place.path)),
                Ok(Ok(Some(Kind::Directory)))
            )
        };
        Format::of(&place.path).or_else(|| (is_ending && !is_directory()).then_some(Format::Text))
    }

    /// So that `people/a.md` makes no second directory beside `People`.
    pub(super) fn in_known_directory(&self, id: DocId) -> DocId {
        let known = self.known_directory(&DocId::new(&id.folder, parent(&id.path)));
        known.map_or(id.clone(), |it| DocId { path: join(&it.path, file_name(&id.path)), ..it })
    }

    /// The directory with documents that a missing one differs from in letter case alone.
    fn known_directory(&self, directory: &DocId) -> Option<DocId> {
        let folder = self.folder(&directory.folder).ok()?;
        matches!(folder.store.kind(&directory.path), Ok(None)).then_some(())?;
        let (snapshot, length) = (folder.snapshot().ok()?, directory.path.len());
        let starts = snapshot.records().filter(|it| it.path.as_bytes().get(length) == Some(&b'/'));
        let mut starts = starts.map(|it| &it.path[..length]);
        let wanted = loose(&directory.path);
        starts.find(|start| loose(start) == wanted).map(|path| folder.id(path))
    }

    /// The id for something that need not exist. Without a folder's name, it lies in the inbox.
    pub(super) fn new_id(&self, name: &str, reference: &str) -> Result<DocId> {
        if let Some(id) = self.full_id(name) {
            return Ok(id);
        }
        if strip_scheme(reference).is_some() && name.contains('/') {
            self.folder(name.split('/').next().unwrap_or(""))?;
        }
        let writable = self.0.folders.iter().filter(|folder| !folder.read_only);
        let writable: Vec<&str> = writable.map(|folder| folder.name.as_str()).collect();
        match (self.0.inbox.as_deref(), &writable[..]) {
            (Some(inbox), _) | (None, &[inbox]) => Ok(DocId::new(inbox, name)),
            (None, []) if self.0.folders.is_empty() => refuse!("{}", crate::shelf::NO_FOLDERS),
            (None, []) => Err(Error::ReadOnly(self.folder_names().join("`, `"))),
            (None, _) => refuse!(
                "say where the document goes: start its path with one of {}.",
                writable.join(", ")
            ),
        }
    }
}

fn free_name(draft: &Draft<'_>, directory: &DocId, stem: &str) -> Result<DocId> {
    // Names that differ in letter case alone collide on macOS and Windows.
    let snapshot = draft.ledger.folder(directory).1.snapshot().ok();
    let start = loose(&join(&directory.path, stem));
    let paths = snapshot.iter().flat_map(|it| it.under(&directory.path)).map(|it| &it.path);
    let alike: Vec<_> =
        paths.filter(|it| it.len() >= start.len() && loose(it).starts_with(&start)).collect();
    let mut number = 1;
    loop {
        let name = if number == 1 { format!("{stem}.md") } else { format!("{stem}-{number}.md") };
        let id = DocId::new(&directory.folder, &join(&directory.path, &name));
        if !draft.is_taken(&id)?
            && alike.iter().all(|it| **it == id.path || loose(it) != loose(&id.path))
        {
            return Ok(id);
        }
        number += 1;
    }
}

/// A name that every system allows, that is not hidden, and that a wiki link can spell.
fn file_stem(title: &str) -> String {
    let is_unsafe = |it: char| {
        it.is_control()
            || "/\\:*?\"<>|#^[]%".contains(it)
            || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let words = title.replace(is_unsafe, " ").split_whitespace().collect::<Vec<_>>().join(" ");
    let words = words.trim_start_matches(['.', ' ', '-', '~']);
    let stem = words[..words.floor_char_boundary(MAX_NAME_BYTES)].trim_end_matches(['.', ' ']);
    let stem = stem.strip_suffix(".md").unwrap_or(stem);
    let device = stem.split('.').next().unwrap_or("").trim_end().to_ascii_uppercase();
    let port = device.strip_prefix("COM").or(device.strip_prefix("LPT"));
    if ["CON", "PRN", "AUX", "NUL"].contains(&&*device)
        || port.is_some_and(|it| it.len() == 1 && it.parse::<u8>().is_ok())
    {
        return format!("_{stem}");
    }
    if stem.is_empty() { "Untitled".into() } else { stem.into() }
}

/// The content, such that `title` reads back from it: by a heading where one can say it.
fn titled(content: &str, title: &str) -> String {
    let end = lines::usual_end(content);
    let has_title =
        |text: &str| Structure::of(text, Markup::Markdown).title.as_deref() == Some(title);
    if let Some(toml) = TomlFrontMatter::of(content) {
        let edit = toml.with_title(title, end).filter(|_| !has_title(content));
        return super::splice(content, edit.iter().map(|(range, new)| (range.clone(), &**new)));
    }
    let structure = Structure::of(content, Markup::Markdown);
    let (head, body) = content.split_at(structure.body_start);
    let with_heading = format!("{head}# {title}{end}{end}{body}");
    let line = format!(" {}{end}", scalar(title));
    match FrontMatter::of(content) {
        _ if has_title(content) => content.to_owned(),
        _ if structure.title.is_none() && has_title(&with_heading) => with_heading,
        Some(found) => match found.entry(&["title"]) {
            Some(entry) => super::splice(content, [(entry.value, &*line)]),
            None => super::splice(
                content,
                [(found.inner.start..found.inner.start, &*format!("title:{line}"))],
            ),
        },
        None => format!("---{end}title:{line}---{end}{content}"),
    }
}
