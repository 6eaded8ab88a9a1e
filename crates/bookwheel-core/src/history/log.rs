//! Reading the history.

use jiff::Timestamp;
use serde::Serialize;

use super::ledger::{Ledger, Revision};
use super::{History, diff};
use crate::error::refuse;
use crate::{DocId, Result, Shelf};

/// What one change did to one document.
#[derive(Debug, Serialize)]
pub struct LoggedRevision {
    pub revision: i64,
    /// Shared by all the documents that were changed as one.
    pub change: i64,
    pub time: Timestamp,
    pub client: String,
    pub action: String,
    /// The document's id at the time.
    pub id: String,
    /// Reads the document as this revision left it or, for a deletion, as it found it.
    pub uri: String,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// How much of a history to give.
#[derive(Debug, Clone, Copy)]
pub struct Extent {
    pub revisions: usize,
    /// How many of the newest come with their diff.
    pub diffs: usize,
}

/// Each document that was ever at a place: the last to come may have displaced a deleted one.
const AT_PLACE: &str = "document IN (SELECT id FROM documents WHERE folder = ?1 AND path = ?2)";

impl Shelf {
    /// A document's revisions or, without one, those of all folders. The newest come first.
    pub fn history(&self, reference: Option<&str>, extent: Extent) -> Result<Vec<LoggedRevision>> {
        let id =
            reference.map(|it| self.resolve_with_deleted(it)).transpose()?.map(|target| target.id);
        if !self.0.history.exists() {
            return Ok(Vec::new());
        }
        self.0.history.read(|ledger| {
            let order = format!(
                "AND temporary IS NULL ORDER BY r.id DESC LIMIT {}",
                extent.revisions.min(1 << 30)
            );
            let revisions = match &id {
                Some(id) => {
                    let (folder, path) = ledger.key(id);
                    ledger.revisions(&format!("WHERE {AT_PLACE} {order}"), &[&folder, &path])?
                }
                None => ledger.revisions(
                    &format!(
                        "WHERE folder IN ({}) AND action != 'original' {order}",
                        ledger.served()
                    ),
                    &[],
                )?,
            };
            let logged =
                revisions.iter().enumerate().map(|(at, it)| ledger.logged(it, at < extent.diffs));
            logged.filter_map(Result::transpose).collect()
        })
    }
}

impl History {
    pub fn content(&self, id: &DocId, revision: i64) -> Result<Vec<u8>> {
        self.read(|ledger| ledger.content(&ledger.revision_of(id, revision)?))
    }
}

impl Ledger {
    pub fn revision_of(&self, id: &DocId, number: i64) -> Result<Revision> {
        let (folder, path) = self.key(id);
        let found =
            self.revisions(&format!("WHERE {AT_PLACE} AND r.id = ?3"), &[&folder, &path, &number])?;
        if let Some(revision) = found.into_iter().next() {
            return Ok(revision);
        }
        let all = self.revisions(
            &format!("WHERE {AT_PLACE} ORDER BY r.id DESC LIMIT 20"),
            &[&folder, &path],
        )?;
        match all.iter().map(|it| it.id.to_string()).collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => {
                refuse!("{id} has no revisions: Bookwheel has not changed it.")
            }
            some => refuse!("{id} has no revision {number}. Its latest are {some}."),
        }
    }

    pub fn content(&self, revision: &Revision) -> Result<Vec<u8>> {
        Ok(self.load_some(revision.after.or(revision.before))?.unwrap_or_default())
    }

    /// `None` for a document that is no longer within reach.
    fn logged(&self, revision: &Revision, with_diff: bool) -> Result<Option<LoggedRevision>> {
        let now = self.place_of(revision.document)?;
        let Some(now) = now.filter(|id| self.folder(id).1.store.admits(&id.path).is_ok()) else {
            return Ok(None);
        };
        let diff = || match (self.load_some(revision.before), self.load_some(revision.after)) {
            (Ok(before), Ok(after)) => diff::unified(before.as_deref(), after.as_deref()),
            (Err(error), _) | (_, Err(error)) => error.to_string(),
        };
        Ok(Some(LoggedRevision {
            revision: revision.id,
            change: revision.change,
            time: revision.at,
            client: revision.client.clone(),
            action: revision.action.clone(),
            id: revision.place.as_ref().unwrap_or(&now).to_string(),
            uri: now.uri_at(Some(&format!("revision={}", revision.id))),
            summary: match revision.from {
                Some(None) => "moved from another folder".into(),
                _ => revision.summary.clone(),
            },
            diff: (with_diff && revision.action != "original").then(diff),
        }))
    }
}
