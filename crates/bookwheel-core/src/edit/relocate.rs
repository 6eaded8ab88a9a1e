//! Moving a document, and mending the links that the move would break.

use std::collections::BTreeSet;
use std::path::Path;

use bookwheel_convert::{Format, text};

use super::{rewrite, splice, whole};
use crate::address::{file_name, join, loose, readings};
use crate::content::is_plain_text;
use crate::document::{Link, Markup, Structure};
use crate::error::refuse;
use crate::history::Action;
use crate::history::draft::Draft;
use crate::links::{Meant, Names, escaped, relative_path, target_of};
use crate::store::{Kind, Store};
use crate::{Cancel, DocId, Result, Shelf};

#[derive(Debug)]
pub struct Moved {
    pub from: DocId,
    pub to: DocId,
    /// The documents whose links were mended.
    pub mended: Vec<DocId>,
    /// Those whose links could not be, as they are read-only or hold stray bytes.
    pub left: Vec<DocId>,
}

struct Move<'a> {
    from: &'a DocId,
    to: &'a DocId,
    before: Names<'a>,
    after: Names<'a>,
    /// The location of the folder that the document leaves.
    old_root: String,
    old_folder: &'a Store,
}

impl Shelf {
    /// `to` is a new id, a path in the same folder, or a directory. Never overwrites.
    pub fn move_document(&self, client: &str, reference: &str, to: &str) -> Result<Moved> {
        let from = whole(self.resolve(reference)?)?;
        let to = self.destination(&from, to)?;
        if from == to {
            refuse!("{from} is already there.");
        }
        let (old, new) = (Format::of(&from.path), Format::of(&to.path));
        if old != new && old.is_some() && !(is_plain_text(&from.path) && is_plain_text(&to.path)) {
            refuse!(
                "moving does not convert, so {from} could not be read as {to}. Keep its ending."
            );
        }
        self.look_again()?;
        let catalogs = self.catalogs(&Cancel::default())?;
        let before = Names::of(&catalogs);
        let old_root = before.location(&DocId::new(&from.folder, ""));
        let plan = Move {
            after: before.after_move(&from, &to),
            before,
            from: &from,
            to: &to,
            old_root,
            old_folder: &self.folder(&from.folder)?.store,
        };
        // A link to another document with the new name might come to mean this one.
        let mut linking = BTreeSet::from([from.clone()]);
        for id in [&from, &to] {
            linking.extend(self.linking_to_name(id, &catalogs)?);
        }
        let ((mended, left), _) = self.change(client, Action::Move, |draft| {
            draft.rename(&from, &to)?;
            let (mut mended, mut left) = (Vec::new(), Vec::new());
            for id in &linking {
                match plan.mend(draft, id)? {
                    Some(true) => mended.push(plan.moved(id).clone()),
                    Some(false) => left.push(id.clone()),
                    None => {}
                }
            }
            Ok((mended, left))
        })?;
        Ok(Moved { from, to, mended, left })
    }

    fn destination(&self, from: &DocId, to: &str) -> Result<DocId> {
        let name = &readings(to)[0].name;
        let path = name.trim_end_matches('/');
        if name.is_empty() {
            refuse!(
                "`to` is empty. Give the new id, such as {}/archive/{}.",
                from.folder,
                file_name(&from.path)
            );
        }
        let mut id = match crate::address::strip_scheme(to) {
            Some(_) => self.new_id(path, to)?,
            None => self.full_id(path).unwrap_or_else(|| DocId::new(&from.folder, path)),
        };
        let ending = Path::new(&from.path).extension().and_then(|ending| ending.to_str());
        let kind = self.folder(&id.folder)?.store.kind(&id.path);
        if name.ends_with('/') || matches!(kind, Ok(Some(Kind::Directory))) {
            id.path = join(&id.path, file_name(&from.path));
        } else if let Some(ending) = ending
            .filter(|it| Format::of(&id.path).is_none() && !id.path.ends_with(&format!(".{it}")))
        {
            id.path = format!("{}.{ending}", id.path);
        }
        // A move may be meant to change the case of a directory's name.
        let is_respelling = loose(&id.path) == loose(&from.path);
        Ok(if is_respelling { id } else { self.in_known_directory(id) })
    }
}

impl Move<'_> {
    fn moved<'a>(&'a self, id: &'a DocId) -> &'a DocId {
        if id == self.from { self.to } else { id }
    }

    /// Whether the links of the document that was at `id` were mended; `None` if none needs it.
    fn mend(&self, draft: &mut Draft<'_>, id: &DocId) -> Result<Option<bool>> {
        let now = self.moved(id);
        let is_markdown = Format::of(&id.path) == Some(Format::Markdown);
        let bytes = if is_markdown { draft.read(now)? } else { None };
        let Some(text) = &bytes.as_deref().and_then(text::read) else { return Ok(None) };
        let mut new = Vec::new();
        for link in Structure::of(text, Markup::Markdown).links {
            new.extend(self.retarget(id, &link, text)?.map(|target| (link.target, target)));
        }
        if new.is_empty() {
            return Ok(None);
        }
        if draft.ledger.check_writable(now).is_err()
            || bytes.as_deref().and_then(text::decode).is_none()
        {
            return Ok(Some(false));
        }
        rewrite(draft, now, |text| {
            Ok(splice(text, new.iter().map(|(range, new)| (range.clone(), new.as_str()))))
        })?;
        Ok(Some(true))
    }

    /// The link's new target, if it needs one to mean what it meant.
    fn retarget(&self, id: &DocId, link: &Link, text: &str) -> Result<Option<String>> {
        let (target, now) = (target_of(link, text), self.moved(id));
        let Some((meant, style)) = self.before.resolve(id, link.is_wiki, &target)? else {
            let is_relative = !link.is_wiki && !target.starts_with('/');
            return Ok(is_relative.then(|| self.retarget_path(id, &target)).flatten());
        };
        let meant = self.moved(&meant);
        // Only Obsidian follows a Markdown link by name, so one that was a path must stay a path.
        let is_as_good = |found: &Meant| found.0 == *meant && (link.is_wiki || found.1 == style);
        match self.after.resolve(now, link.is_wiki, &target)?.filter(is_as_good) {
            Some(_) => Ok(None),
            None => match self.after.spell(now, meant, link, &target, style)? {
                new if link.is_wiki && new.contains(['#', '|', '[', ']', '^']) => refuse!(
                    "{id} has a wiki link to it, which cannot spell `{new}`. Choose a name without # | [ ] ^."
                ),
                new => Ok(Some(new)),
            },
        }
    }

    /// For a relative link to a directory, or to a file that is no document.
    fn retarget_path(&self, id: &DocId, target: &str) -> Option<String> {
        let (location, now) = (self.before.beside(id, target), self.moved(id));
        let inside = location.strip_prefix(&self.old_root)?.strip_prefix('/')?;
        let is_real = !matches!(self.old_folder.kind(inside), Ok(None));
        let has_shifted = location != self.after.beside(now, target);
        (is_real && has_shifted)
            .then(|| escaped(&relative_path(&self.after.location(now), &location)))
    }
}
