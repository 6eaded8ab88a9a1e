//! Finding the document that a caller means.

use std::collections::BTreeSet;
use std::path::Path;

use crate::address::{Reading, ends_with_path, in_wiki_link, loose, readings};
use crate::disk::relative_to;
use crate::error::refuse;
use crate::index::schema::{State, title_key};
use crate::links::name_key;
use crate::{Cancel, DocId, Error, Result, Shelf};

const MAX_REFERENCE_BYTES: usize = 8192;

pub(crate) struct Target {
    pub id: DocId,
    pub fragment: Option<String>,
    /// The address that was asked for, if the document has since moved.
    pub moved_from: Option<DocId>,
}

impl Shelf {
    /// Takes an id, an address, an old address, or the end of a path that just one document has.
    pub(crate) fn resolve(&self, reference: &str) -> Result<Target> {
        if reference.is_empty() || reference.len() > MAX_REFERENCE_BYTES {
            refuse!("a document's id is FOLDER/PATH, of 1 to {MAX_REFERENCE_BYTES} bytes.");
        }
        let names = readings(reference);
        let refusal = match self.resolve_directly(&names) {
            Ok(Some(target)) => return Ok(target),
            Err(error) if !error.is_not_found() => return Err(error),
            other => other.err(),
        };
        let mut ids = self.ids_named(names.iter().map(|it| name_key(&it.name)))?;
        // A file that was saved a moment ago may not be in the index yet.
        for folder in &self.0.folders {
            for path in names.iter().filter_map(|name| folder.store.find(&name.name).ok()?) {
                if !ids.contains(&folder.id(&path)) {
                    ids.push(folder.id(&path));
                }
            }
        }
        let picked = pick(&names, &ids);
        let is_literal = |target: &Target| names.iter().any(|it| it.name == target.id.path);
        if !picked.as_ref().is_ok_and(|target| target.as_ref().is_some_and(is_literal))
            && let Some(former) = self.resolve_former(&names)
        {
            return former;
        }
        if let Some(target) = picked? {
            return Ok(target);
        }
        // That look at the folders may have shown a rename.
        if let Ok(Some(target)) = self.resolve_directly(&names) {
            return Ok(target);
        }
        let asked = &names[names.len() - 1].name;
        if self.is_directory(asked) {
            refuse!(
                "`{asked}` is a directory. Name one of its documents, which a list with that `path` gives."
            );
        }
        refusal.map_or(Ok(()), Err)?;
        let suggestions = self.closest_ids(asked, &self.ids_named(title_key(asked))?)?;
        Err(Error::NotFound { asked: asked.clone(), suggestions })
    }

    /// The one document whose title or alias a wiki link gives. That is too loose a name to change a
    /// document by.
    pub(crate) fn resolve_by_title(&self, reference: &str) -> Option<Target> {
        let Reading { name, fragment } = in_wiki_link(reference)?;
        let [id] = <[DocId; 1]>::try_from(self.ids_named(title_key(&name)).ok()?).ok()?;
        Some(Target { id, fragment, moved_from: None })
    }

    /// A name that a document had, to the letter, still means that one and no lookalike. Otherwise
    /// a repeated deletion would take a second document.
    fn resolve_former(&self, names: &[Reading]) -> Option<Result<Target>> {
        names.iter().find_map(|Reading { name, fragment }| {
            let in_any = self.0.folders.iter().map(|folder| folder.id(name));
            let places: Vec<_> = self.full_id(name).into_iter().chain(in_any).collect();
            if places.iter().any(|id| matches!(self.find(id), Ok(Some(_)))) {
                return None;
            }
            let old = places.into_iter().find(|id| self.0.history.knows(id))?;
            let moved = self.0.history.forward(&old).and_then(|new| self.find(&new).ok()?);
            let moved =
                moved.map(|id| Target { id, fragment: fragment.clone(), moved_from: Some(old) });
            Some(
                moved.ok_or_else(|| Error::NotFound {
                    asked: name.clone(),
                    suggestions: Vec::new(),
                }),
            )
        })
    }

    /// Without the index: by the full id, or by the id that the document had before a move.
    pub(crate) fn resolve_directly(&self, names: &[Reading]) -> Result<Option<Target>> {
        let named =
            || names.iter().filter_map(|it| Some((self.full_id(&it.name)?, it.fragment.clone())));
        let mut refusal = None;
        for (id, fragment) in named() {
            match self.find(&id) {
                Ok(Some(id)) => return Ok(Some(Target { id, fragment, moved_from: None })),
                Ok(None) => {}
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        refusal.map_or(Ok(()), Err)?;
        for (old, fragment) in named() {
            if let Some(new) = self.0.history.forward(&old)
                && let Some(id) = self.find(&new)?
            {
                return Ok(Some(Target { id, fragment, moved_from: Some(old) }));
            }
        }
        Ok(None)
    }

    /// As [`Self::resolve`], also finding documents that now exist only in history.
    pub(crate) fn resolve_with_deleted(&self, reference: &str) -> Result<Target> {
        let live = self.resolve(reference);
        if matches!(&live, Ok(_) | Err(Error::Invalid(_) | Error::OutOfReach { .. })) {
            return live;
        }
        let names = readings(reference);
        let mut known = self.0.history.documents()?;
        let is_literal =
            |id: &DocId| names.iter().any(|it| it.name == id.path || it.name == id.to_string());
        if known.iter().any(is_literal) {
            known.retain(is_literal);
        }
        known
            .retain(|id| self.folder(&id.folder).is_ok_and(|it| it.store.admits(&id.path).is_ok()));
        let moved_then_deleted = || {
            names.iter().find_map(|name| {
                let old = self.full_id(&name.name)?;
                let id = self.0.history.forward(&old).filter(|id| known.contains(id))?;
                Some(Target { id, fragment: name.fragment.clone(), moved_from: Some(old) })
            })
        };
        pick(&names, &known)?.or_else(moved_then_deleted).map_or(live, Ok)
    }

    /// The id, if `name` starts with a folder's name or is a full path into a folder.
    pub(crate) fn full_id(&self, name: &str) -> Option<DocId> {
        if Path::new(name).is_absolute() {
            let mut folders = self.0.folders.iter();
            return folders.find_map(|it| Some(it.id(&relative_to(it.root(), Path::new(name))?)));
        }
        let (folder, path) = name.split_once('/').unwrap_or((name, ""));
        Some(self.folder(folder).ok()?.id(path))
    }

    fn find(&self, id: &DocId) -> Result<Option<DocId>> {
        let folder = self.folder(&id.folder)?;
        if id.path.is_empty() {
            return Ok(None);
        }
        Ok(folder.store.find(&id.path).map_err(|fault| fault.reading(id))?.map(|it| folder.id(&it)))
    }

    fn is_directory(&self, name: &str) -> bool {
        let id = self.full_id(name.trim_end_matches('/')).filter(|id| !id.path.is_empty());
        id.is_some_and(|id| {
            let snapshot = self.folder(&id.folder).and_then(|folder| folder.snapshot());
            snapshot.is_ok_and(|it| it.under(&id.path).any(|record| record.path != id.path))
        })
    }

    /// The documents whose name, title or alias has one of the keys, sorted.
    pub(crate) fn ids_named(&self, keys: impl IntoIterator<Item = u64>) -> Result<Vec<DocId>> {
        let (catalogs, mut ids) = (self.catalogs(&Cancel::default())?, BTreeSet::new());
        for key in keys {
            for catalog in &catalogs {
                let documents =
                    catalog.snapshot.named(key)?.into_iter().filter(|it| it.state != State::Binary);
                ids.extend(documents.map(|record| catalog.folder.id(&record.path)));
            }
        }
        Ok(ids.into_iter().collect())
    }
}

/// Whether `name`, in its loose form, is the end of the id, with or without `.md`.
pub(crate) fn answers_to(id: &DocId, name: &str) -> bool {
    let id = loose(&id.to_string());
    ends_with_path(&id, name) || id.strip_suffix(".md").is_some_and(|id| ends_with_path(id, name))
}

/// The one document that a name fits.
fn pick(names: &[Reading], ids: &[DocId]) -> Result<Option<Target>> {
    for Reading { name, fragment } in names {
        let wanted = loose(name);
        let mut matches: Vec<&DocId> = ids.iter().filter(|id| answers_to(id, &wanted)).collect();
        let narrowings: [&dyn Fn(&&DocId) -> bool; 3] = [
            &|id| loose(&id.to_string()) == wanted,
            &|id| ends_with_path(&loose(&id.to_string()), &wanted),
            &|id| ends_with_path(&id.to_string(), name),
        ];
        for fits in narrowings {
            if matches.iter().any(fits) {
                matches.retain(fits);
            }
        }
        match matches[..] {
            [] => {}
            [id] => {
                return Ok(Some(Target {
                    id: id.clone(),
                    fragment: fragment.clone(),
                    moved_from: None,
                }));
            }
            _ => {
                let matches = matches.iter().map(ToString::to_string).collect();
                return Err(Error::Ambiguous { asked: name.clone(), matches });
            }
        }
    }
    Ok(None)
}
