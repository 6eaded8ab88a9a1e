//! Narrowing a search or a list to some documents.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};
use jiff::Timestamp;

use crate::address::{is_under, loose, readings};
use crate::document::normal_tag;
use crate::error::refuse;
use crate::index::schema::Record;
use crate::upkeep::Catalog;
use crate::{DocId, Error, Result, Shelf};

#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// A folder, a directory, one document, or a pattern such as `*.pdf`.
    pub path: Option<String>,
    /// All must be there. A tag takes in those nested under it.
    pub tags: Vec<String>,
    pub changed_after: Option<Timestamp>,
}

pub(crate) struct Selection {
    scope: Scope,
    tags: Vec<String>,
    changed_after: Option<Timestamp>,
}

enum Scope {
    All,
    /// With paths in their loose form.
    Directories(Vec<DocId>),
    Document(DocId),
    Pattern(GlobMatcher),
}

impl Shelf {
    pub(crate) fn select(&self, filter: &Filter, catalogs: &[Catalog<'_>]) -> Result<Selection> {
        let scope = match filter.path.as_deref().map(|path| path.trim_end_matches('/')) {
            None | Some("" | "." | "doc:") => Scope::All,
            Some(path) => self.scope(path, catalogs)?,
        };
        let tags = filter.tags.iter().map(|tag| normal_tag(tag)).filter(|tag| !tag.is_empty());
        Ok(Selection { scope, tags: tags.collect(), changed_after: filter.changed_after })
    }

    fn scope(&self, path: &str, catalogs: &[Catalog<'_>]) -> Result<Scope> {
        let has_documents = |directory: &DocId| {
            let catalogs =
                catalogs.iter().filter(|catalog| catalog.folder.name == directory.folder);
            let mut paths =
                catalogs.flat_map(|it| it.snapshot.documents()).map(|it| loose(&it.path));
            directory.path.is_empty()
                || paths.any(|it| it != directory.path && is_under(&it, &directory.path))
        };
        for name in readings(path).iter().filter(|it| it.fragment.is_none()).map(|it| &it.name) {
            let in_full = self.full_id(name).map(|id| DocId { path: loose(&id.path), ..id });
            let in_any = catalogs.iter().map(|catalog| catalog.folder.id(&loose(name)));
            let directories: Vec<_> = match in_full.filter(has_documents) {
                Some(directory) => vec![directory],
                None => in_any.filter(has_documents).collect(),
            };
            if !directories.is_empty() {
                return Ok(Scope::Directories(directories));
            }
        }
        match self.resolve(path) {
            Err(Error::NotFound { .. }) if path.contains('*') => {
                let pattern = format!("**/{}", crate::address::strip_scheme(path).unwrap_or(path));
                match GlobBuilder::new(&pattern).case_insensitive(true).build() {
                    Ok(glob) => Ok(Scope::Pattern(glob.compile_matcher())),
                    Err(error) => refuse!("`path` is not a valid pattern: {}.", error.kind()),
                }
            }
            Err(Error::NotFound { .. }) if let found @ [_, ..] = &ending_in(path, catalogs)[..] => {
                Ok(Scope::Directories(found.to_vec()))
            }
            Err(missing @ Error::NotFound { .. }) => refuse!(
                "`path` is no folder ({}) and no directory with documents, and {missing}",
                self.folder_names().join(", ")
            ),
            target => Ok(Scope::Document(target?.id)),
        }
    }
}

/// The directories whose paths end so, as `Finance/Invoices` does in `invoices`.
fn ending_in(name: &str, catalogs: &[Catalog<'_>]) -> Vec<DocId> {
    let wanted = format!("/{}/", loose(name));
    let directories = catalogs.iter().flat_map(|Catalog { folder, snapshot, .. }| {
        snapshot.documents().filter_map(|record| {
            let path = loose(&record.path);
            Some(folder.id(&path[..path.find(&wanted)? + wanted.len() - 1]))
        })
    });
    directories.collect::<BTreeSet<_>>().into_iter().collect()
}

impl Selection {
    pub fn is_everything(&self) -> bool {
        matches!(self.scope, Scope::All) && self.tags.is_empty() && self.changed_after.is_none()
    }

    pub fn is_one_document(&self) -> bool {
        matches!(self.scope, Scope::Document(_))
    }

    pub fn has(&self, folder: &str, record: &Record) -> bool {
        self.changed_after.is_none_or(|moment| record.stamp.modified_at() > moment)
            && self.tags.iter().all(|wanted| record.tags.iter().any(|tag| is_under(tag, wanted)))
            && match &self.scope {
                Scope::All => true,
                Scope::Directories(directories) => (directories.iter())
                    .any(|it| it.folder == folder && is_under(&loose(&record.path), &it.path)),
                Scope::Document(id) => id.folder == folder && id.path == record.path,
                Scope::Pattern(glob) => glob.is_match([folder, "/", &record.path].concat()),
            }
    }
}
