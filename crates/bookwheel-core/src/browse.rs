//! Lists of documents and tags, and a document's outline.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::address::{decode, encode_path};
use crate::content::mime_type_as_read;
use crate::document::Structure;
use crate::error::refuse;
use crate::index::entry::default_title;
use crate::index::schema::Record;
use crate::links::{Names, target_of};
use crate::read::{Content, Heading, headings};
use crate::{Cancel, DocId, Filter, Result, Shelf};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    ById,
    NewestFirst,
}

#[derive(Debug, Clone, Serialize)]
pub struct Listed {
    pub id: String,
    pub uri: String,
    pub title: String,
    /// Of the file, in bytes.
    pub size: u64,
    pub modified: Timestamp,
    /// Of what a read gives.
    pub mime_type: &'static str,
    pub tags: Vec<String>,
}

#[derive(Debug)]
pub struct Listing {
    pub documents: Vec<Listed>,
    /// On all pages together.
    pub total: usize,
    pub next_cursor: Option<String>,
    /// Documents that are not indexed yet, and so may be missing.
    pub pending: usize,
}

#[derive(Debug, Serialize)]
pub struct TagCount {
    pub tag: String,
    pub count: usize,
}

#[derive(Debug, Serialize)]
pub struct Outline {
    pub uri: String,
    pub title: String,
    pub version: String,
    pub headings: Vec<Heading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pages: Option<u32>,
    pub tags: Vec<String>,
    pub links_out: Vec<String>,
    pub links_in: Vec<String>,
    /// Targets, as written, that are no document.
    pub unresolved_links: Vec<String>,
}

impl Shelf {
    /// One page. A cursor names the last document given, so changes between pages shift nothing.
    pub fn list(
        &self,
        filter: &Filter,
        order: Order,
        cursor: Option<&str>,
        most: usize,
    ) -> Result<Listing> {
        let catalogs = self.catalogs(&Cancel::default())?;
        let selection = self.select(filter, &catalogs)?;
        let mut rows = Vec::new();
        for catalog in &catalogs {
            let folder = catalog.folder.name.as_str();
            let time =
                |record: &Record| if order == Order::ById { 0 } else { record.stamp.modified };
            let records =
                catalog.snapshot.documents().filter(|record| selection.has(folder, record));
            rows.extend(records.map(|it| ((Reverse(time(it)), folder, it.path.as_str()), it)));
        }
        let total = rows.len();
        if let Some(cursor) = cursor {
            let (time, last) = parse_cursor(cursor)?;
            rows.retain(|(key, _)| *key > (Reverse(time), &last.folder, &last.path));
        }
        let has_more = rows.len() > most;
        crate::keep_least(&mut rows, most, |one, other| one.0.cmp(&other.0));
        let last = rows.last().filter(|_| has_more);
        let next_cursor = last
            .map(|((time, folder, path), _)| format!("{}/{folder}/{}", time.0, encode_path(path)));
        let documents = rows.iter().map(|((_, folder, path), record)| {
            let id = DocId::new(folder, path);
            Listed {
                id: id.to_string(),
                uri: id.uri(),
                title: record.title.clone(),
                size: record.stamp.size,
                modified: record.stamp.modified_at(),
                mime_type: mime_type_as_read(path),
                tags: record.tags.clone(),
            }
        });
        let pending = catalogs.iter().map(|catalog| catalog.pending).sum();
        Ok(Listing { documents: documents.collect(), total, next_cursor, pending })
    }

    /// The id of every document, sorted.
    pub fn all_ids(&self) -> Result<Vec<DocId>> {
        let catalogs = self.catalogs(&Cancel::default())?;
        let ids = catalogs
            .iter()
            .flat_map(|it| it.snapshot.documents().map(|record| it.folder.id(&record.path)));
        let mut ids: Vec<_> = ids.collect();
        // This sort makes use of each segment's own order.
        ids.sort();
        Ok(ids)
    }

    /// The most used first.
    pub fn tags(&self) -> Result<Vec<TagCount>> {
        let catalogs = self.catalogs(&Cancel::default())?;
        let mut counts = BTreeMap::<&str, usize>::new();
        for tag in catalogs.iter().flat_map(|it| it.snapshot.documents()).flat_map(|it| &it.tags) {
            *counts.entry(tag).or_default() += 1;
        }
        let mut tags: Vec<_> =
            counts.into_iter().map(|(tag, count)| TagCount { tag: tag.into(), count }).collect();
        tags.sort_by_key(|tag| Reverse(tag.count));
        Ok(tags)
    }

    pub fn outline(&self, reference: &str) -> Result<Outline> {
        let document = self.read(reference)?;
        let (id, content) = (&document.id, &document.content);
        let (text, structure) = match content {
            Content::Text { whole, markup, .. } => {
                (whole.as_str(), Structure::remembered(whole, *markup))
            }
            Content::Bytes(_) => ("", Default::default()),
        };
        let catalogs = self.catalogs(&Cancel::default())?;
        let names = Names::of(&catalogs);
        let (mut links_out, mut unresolved_links) = (Vec::new(), Vec::new());
        for link in &structure.links {
            let target = target_of(link, text);
            let (list, item) = match names.resolve(id, link.is_wiki, &target)? {
                Some((linked, _)) => (&mut links_out, linked.uri()),
                None => (&mut unresolved_links, target),
            };
            list.push(item);
        }
        for list in [&mut links_out, &mut unresolved_links] {
            list.sort();
            list.dedup();
        }
        Ok(Outline {
            uri: id.uri(),
            title: structure.title.clone().unwrap_or_else(|| default_title(&id.path).into()),
            version: document.version.clone(),
            headings: headings(id, text, &structure.sections),
            pages: structure.pages.last().map(|(number, _)| *number),
            tags: structure.tags(text),
            links_in: self.linking_to(id, &catalogs, &names)?.iter().map(DocId::uri).collect(),
            links_out,
            unresolved_links,
        })
    }
}

fn parse_cursor(cursor: &str) -> Result<(i64, DocId)> {
    if let [time, folder, path] = cursor.splitn(3, '/').collect::<Vec<_>>()[..]
        && let Ok(time) = time.parse()
    {
        return Ok((time, DocId::new(folder, &decode(path))));
    }
    refuse!("`cursor` is not one that a list gave. Leave it out to start from the first page.")
}
