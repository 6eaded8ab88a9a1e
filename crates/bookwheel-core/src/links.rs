//! Which document a Markdown or wiki link points at, and how to spell a link to one.

use foldhash::HashMap;
use percent_encoding::percent_encode_byte;
use rayon::prelude::*;

use crate::address::{decode, ends_with_path, file_name, loose, parent, strip_scheme};
use crate::content::Text;
use crate::document::{Link, Structure};
use crate::state::key_of;
use crate::upkeep::Catalog;
use crate::{DocId, Result, Shelf};

/// How a link's target names its document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// From the linking document's directory.
    Relative,
    /// From the top of its folder.
    Rooted,
    /// By the end of the path alone.
    Name,
    Address,
}

/// The document that a link points at, and how it names it.
pub(crate) type Meant = (DocId, Style);

/// A link's target without its escapes.
pub(crate) fn target_of(link: &Link, text: &str) -> String {
    let written = &text[link.target.clone()];
    if link.is_wiki { written.to_owned() } else { decode(&written.replace('\\', "")) }
}

/// The same for a document and for any link that may point at it.
pub(crate) fn name_key(path: &str) -> u64 {
    let name = loose(file_name(path));
    key_of(&[name.strip_suffix(".md").unwrap_or(&name).as_bytes()])
}

/// All files, by their names.
#[derive(Clone)]
pub(crate) struct Names<'a> {
    catalogs: &'a [Catalog<'a>],
    roots: HashMap<&'a str, String>,
    /// A file to be seen as if it had moved from the one place to the other.
    moved: Option<(&'a DocId, &'a DocId)>,
}

impl<'a> Names<'a> {
    pub fn of(catalogs: &'a [Catalog<'a>]) -> Self {
        let roots = catalogs.iter().map(|Catalog { folder, .. }| {
            (&*folder.name, folder.root().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
        });
        Self { catalogs, roots: roots.collect(), moved: None }
    }

    pub fn after_move(&self, from: &'a DocId, to: &'a DocId) -> Self {
        Self { moved: Some((from, to)), ..self.clone() }
    }

    fn with_name_of(&self, path: &str) -> Result<Vec<DocId>> {
        let (key, mut ids) = (name_key(path), Vec::new());
        for Catalog { folder, snapshot, .. } in self.catalogs {
            ids.extend(snapshot.named(key)?.into_iter().map(|record| folder.id(&record.path)));
        }
        if let Some((from, to)) = self.moved {
            ids.retain(|id| id != from);
            ids.extend((name_key(&to.path) == key).then(|| to.clone()));
        }
        Ok(ids)
    }

    /// On disk, since a relative link may lead from one folder into another.
    pub fn location(&self, id: &DocId) -> String {
        normalised(&format!(
            "{}/{}",
            self.roots.get(&*id.folder).map_or("", String::as_str),
            id.path
        ))
    }

    /// Where on disk a relative `target` in the document `from` leads.
    pub fn beside(&self, from: &DocId, target: &str) -> String {
        normalised(&format!("{}/{target}", parent(&self.location(from))))
    }

    pub fn resolve(&self, from: &DocId, is_wiki: bool, target: &str) -> Result<Option<Meant>> {
        Ok(self.choose(&self.with_name_of(target)?, from, is_wiki, target))
    }

    fn choose(
        &self,
        candidates: &[DocId],
        from: &DocId,
        is_wiki: bool,
        target: &str,
    ) -> Option<Meant> {
        let at = |location: String| {
            let wanted = loose(&location);
            let fits = |id: &&DocId| spellings(&self.location(id)).contains(&wanted);
            // Two files may differ in letter case alone.
            candidates.iter().filter(fits).max_by_key(|id| self.location(id) == location).cloned()
        };
        if let Some(address) = strip_scheme(target) {
            let (folder, path) = address.split_once('/')?;
            return Some((
                at(self.location(&DocId::new(&folder.to_lowercase(), path)))?,
                Style::Address,
            ));
        }
        let relative = || Some((at(self.beside(from, target))?, Style::Relative));
        let rooted =
            || Some((at(self.location(&DocId::new(&from.folder, target)))?, Style::Rooted));
        let by_name = || {
            let wanted = loose(target);
            let fits = |id: &&DocId| {
                spellings(&id.to_string()).iter().any(|it| ends_with_path(it, &wanted))
            };
            let fitting: Vec<_> = candidates.iter().filter(fits).collect();
            let is_clear = is_wiki || matches!(fitting[..], [only] if only.folder == from.folder);
            let nearest =
                fitting.into_iter().min_by_key(|id| (id.folder != from.folder, id.path.len(), *id));
            Some((nearest.filter(|_| is_clear)?.clone(), Style::Name))
        };
        match target.chars().next()? {
            '/' => rooted(),
            '.' => relative(),
            _ if is_wiki => rooted().or_else(relative).or_else(by_name),
            _ => relative().or_else(rooted).or_else(by_name),
        }
    }

    /// A target that leads from `from` to `to`, as like the `old` one as can be.
    pub fn spell(
        &self,
        from: &DocId,
        to: &DocId,
        link: &Link,
        old: &str,
        style: Style,
    ) -> Result<String> {
        if style == Style::Address {
            return Ok(to.uri());
        }
        let relative = relative_path(&self.location(from), &self.location(to));
        let dotted =
            if relative.starts_with('.') { relative.clone() } else { format!("./{relative}") };
        let mut choices = match old.chars().next() {
            Some('/') if from.folder == to.folder => vec![format!("/{}", to.path)],
            Some('.') if old.starts_with("./") || link.is_wiki => vec![],
            _ if !link.is_wiki => vec![relative],
            _ if old.contains('/') => vec![to.path.clone(), to.to_string()],
            _ => vec![file_name(&to.path).to_owned(), to.path.clone(), to.to_string()],
        };
        choices.push(dotted);
        let has_ending = loose(old).ends_with(".md");
        let mut choices =
            choices.iter().map(|it| it.strip_suffix(".md").filter(|_| !has_ending).unwrap_or(it));
        let alike = self.with_name_of(&to.path)?;
        let leads_there = |it: &&str| {
            self.choose(&alike, from, link.is_wiki, it).is_some_and(|(id, _)| id == *to)
        };
        let choice = choices.clone().find(leads_there).or(choices.next_back()).unwrap_or(old);
        Ok(if link.is_wiki { choice.to_owned() } else { escaped(choice) })
    }
}

impl Shelf {
    /// The documents that hold a link to any file with the name of `id`, and may mean another.
    pub(crate) fn linking_to_name(
        &self,
        id: &DocId,
        catalogs: &[Catalog<'_>],
    ) -> Result<Vec<DocId>> {
        let mut linking = Vec::new();
        for Catalog { folder, snapshot, .. } in catalogs {
            linking.extend(
                snapshot.linking_to(name_key(&id.path))?.into_iter().map(|it| folder.id(it)),
            );
        }
        Ok(linking)
    }

    pub(crate) fn linking_to(
        &self,
        id: &DocId,
        catalogs: &[Catalog<'_>],
        names: &Names<'_>,
    ) -> Result<Vec<DocId>> {
        let alike = names.with_name_of(&id.path)?;
        let key = name_key(&id.path);
        let links_there = |from: &DocId| {
            let folder = self.folder(&from.folder).ok()?;
            let bytes = folder.store.read(&from.path).ok()?;
            let Text { text, markup } =
                Text::of(&from.path, &bytes, Some(&folder.converter)).ok()?;
            let links = Structure::of(&text, markup).links;
            let mut targets = links.iter().filter_map(|link| {
                let target = Some(target_of(link, &text)).filter(|it| name_key(it) == key)?;
                names.choose(&alike, from, link.is_wiki, &target)
            });
            Some(targets.any(|(target, _)| target == *id))
        };
        let candidates = self.linking_to_name(id, catalogs)?.into_par_iter();
        Ok(candidates.filter(|from| from != id && links_there(from) == Some(true)).collect())
    }
}

/// A path in its loose form, with and without `.md`.
fn spellings(path: &str) -> [String; 2] {
    let path = loose(path);
    [path.strip_suffix(".md").unwrap_or(&path).to_owned(), path]
}

fn normalised(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}

/// The way from the file at one location to another location.
pub(crate) fn relative_path(from: &str, to: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (parent(from).split('/').collect(), to.split('/').collect());
    let shared =
        from.iter().zip(&to[..to.len() - 1]).take_while(|(one, other)| one == other).count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
}

/// Escapes only what would end or change a Markdown link's target.
pub(crate) fn escaped(path: &str) -> String {
    let escape = |character: char| match character {
        _ if character.is_ascii_control() || " \"#%&()<>?\\:|".contains(character) => {
            percent_encode_byte(character as u8).to_owned()
        }
        _ => character.to_string(),
    };
    path.chars().map(escape).collect()
}
