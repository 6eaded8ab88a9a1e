//! Carrying out a change: record it durably, write each file, and mark each as written.

use foldhash::HashMap;
use jiff::Timestamp;

use super::blobs::hash;
use super::diff;
use super::draft::{Step, Undone};
use super::ledger::Ledger;
use super::{Action, OUTSIDE};
use crate::disk::Disk;
use crate::disk::swap::{self, TEMPORARY_PREFIX, fail_point};
use crate::team::{Connection, NewFile, now};
use crate::{DocId, Error, Result};

/// A step with its place in the database.
pub(crate) struct Recorded {
    pub step: Step,
    pub revision: i64,
    pub(super) document: i64,
    pub(super) temporary: String,
}

pub(crate) struct Committed {
    pub change: i64,
    pub steps: Vec<Recorded>,
    /// Contents that another program wrote, which this change replaced: each one's revision.
    pub kept: Vec<(DocId, i64)>,
}

impl Ledger {
    /// All the steps are applied, or none. [`Error::Contended`] means that a file was not as the
    /// plan had read it.
    pub fn commit(
        &self,
        client: &str,
        action: Action,
        steps: Vec<Step>,
        undoes: &[Undone],
    ) -> Result<Committed> {
        let committed = self.db.atomically(|| self.record(client, action, steps, undoes))?;
        if let Some(db) = self.db.postgres() {
            // The record and the files are one transaction, so nothing is ever half done.
            for recorded in &committed.steps {
                self.apply_to_rows(db, &recorded.step, action)?;
                self.mark_written(recorded)?;
            }
            return Ok(committed);
        }
        fail_point("recorded");
        for (at, recorded) in committed.steps.iter().enumerate() {
            let written = self.apply(&recorded.step, &recorded.temporary).and_then(|()| {
                fail_point("applied");
                match self.mark_written(recorded) {
                    // Every file is written and every revision durable; the mark can be made later.
                    Err(_) if at + 1 == committed.steps.len() => Ok(()),
                    marked => marked,
                }
            });
            if let Err(error) = written {
                // What cannot be tidied now stays open, for the next holder of the lock.
                let _ = self.settle_change(&committed.steps, at);
                return Err(error);
            }
            fail_point("marked");
        }
        Ok(committed)
    }

    fn record(
        &self,
        client: &str,
        action: Action,
        steps: Vec<Step>,
        undoes: &[Undone],
    ) -> Result<Committed> {
        let (mut documents, mut kept) = (Vec::new(), Vec::new());
        // `None` marks a place that a document has just left.
        let mut at_place = HashMap::<&DocId, Option<i64>>::default();
        for step in &steps {
            let source = step.from.as_ref().unwrap_or(&step.place);
            let document = match at_place.get(source) {
                Some(Some(document)) => *document,
                Some(None) => self.new_document(source)?,
                None => {
                    let document = self.document_for(source)?;
                    let revision = self.catch_up(document, source, step.before.as_deref())?;
                    kept.extend(revision.map(|revision| (source.clone(), revision)));
                    document
                }
            };
            at_place.extend([(source, None), (&step.place, Some(document))]);
            documents.push(document);
        }

        let change = self.new_change(client, action.name())?;
        for (undone, document) in undoes {
            self.db.execute("INSERT INTO undos VALUES (?, ?, ?)", &[&change, undone, document])?;
        }
        let steps = steps.into_iter().zip(documents).map(|(step, document)| {
            let temporary = format!("{TEMPORARY_PREFIX}{:016x}", fastrand::u64(..));
            let revision = self.new_revision(change, document, &step, Some(&temporary))?;
            Ok(Recorded { step, revision, document, temporary })
        });
        let steps = steps.collect::<Result<_>>()?;
        Ok(Committed { change, steps, kept })
    }

    /// Makes a revision of what another program did since the last one, if it did anything.
    pub(super) fn catch_up(
        &self,
        document: i64,
        place: &DocId,
        content: Option<&[u8]>,
    ) -> Result<Option<i64>> {
        let last = self.last_revision(document)?;
        let known = last.as_ref().and_then(|last| last.after);
        if known == content.map(hash) {
            return Ok(None);
        }
        let before = self.load_some(known).unwrap_or(None).map(Into::into);
        let step = Step {
            place: place.clone(),
            from: None,
            before,
            after: content.map(Into::into),
            mode: None,
        };
        let change = self.new_change(OUTSIDE, if last.is_some() { "save" } else { "original" })?;
        let revision = self.new_revision(change, document, &step, None)?;
        Ok(last.and(content).map(|_| revision))
    }

    fn new_change(&self, client: &str, action: &str) -> Result<i64> {
        let sql = "INSERT INTO changes (at, client, action) VALUES (?, ?, ?)";
        self.db.insert(sql, &[&Timestamp::now().as_microsecond(), &client, &action])
    }

    fn new_revision(
        &self,
        change: i64,
        document: i64,
        step: &Step,
        temporary: Option<&str>,
    ) -> Result<i64> {
        let (before, after) = (step.before.as_deref(), step.after.as_deref());
        let before_key = before.map(|bytes| self.store(bytes, None)).transpose()?;
        let after_key = after.map(|bytes| self.store(bytes, before)).transpose()?;
        let (folder, path) = self.key(&step.place);
        let (from_folder, from_path) = step.from.as_ref().map(|from| self.key(from)).unzip();
        let summary = match &step.from {
            Some(from) => format!("moved from {from}"),
            None => diff::summary(before, after),
        };
        let sql = "INSERT INTO revisions (change, document, folder, path, from_folder, from_path,
            before, after, mode, summary, temporary) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.db.insert(
            sql,
            &[
                &change,
                &document,
                &folder,
                &path,
                &from_folder,
                &from_path,
                &before_key,
                &after_key,
                &step.mode,
                &summary,
                &temporary,
            ],
        )
    }

    pub(super) fn apply(&self, step: &Step, temporary: &str) -> Result<()> {
        let disk = |id| self.disk(id);
        let there = || disk(&step.place).slot(&step.place.path);
        let made = || disk(&step.place).new_slot(&step.place.path);
        let apply = || match (&step.from, &step.before, &step.after) {
            (Some(from), Some(bytes), _) => {
                swap::relocate(&disk(from).slot(&from.path)?, &made()?, temporary, bytes)
            }
            (_, Some(old), Some(new)) => swap::replace(&there()?, temporary, old, new),
            (_, Some(old), None) => swap::delete(&there()?, temporary, old),
            (_, None, Some(new)) => swap::create(&made()?, temporary, new, step.mode),
            (_, None, None) => Ok(true),
        };
        match apply().map_err(|fault| fault.writing(&step.place))? {
            true => Ok(()),
            false => Err(Error::Contended(step.place.clone())),
        }
    }

    pub(super) fn disk(&self, id: &DocId) -> &Disk {
        self.folder(id).1.store.disk().expect("a history in a file has folders on disk")
    }

    fn apply_to_rows(&self, db: &Connection, step: &Step, action: Action) -> Result<()> {
        let table = |id| self.folder(id).1.store.table().expect("a team's folders are tables");
        let (place, path) = (table(&step.place), &step.place.path);
        let moved =
            step.from.as_ref().map(|from| table(from).remove(db, &from.path)).transpose()?;
        let Some(content) = &step.after else { return place.remove(db, path).map(drop) };
        // An import's names have passed the rules of their own folder.
        if (step.from.is_some() || step.before.is_none()) && action != Action::Import {
            place.check_new(db, &step.place)?;
        }
        place.put(db, &[NewFile { path, content, modified: moved.flatten().unwrap_or_else(now) }])
    }

    pub(super) fn mark_written(&self, recorded: &Recorded) -> Result<()> {
        self.db.atomically(|| {
            let sql = "UPDATE revisions SET temporary = NULL WHERE id = ?";
            self.db.execute(sql, &[&recorded.revision])?;
            self.arrive(recorded.document, &recorded.step.place, recorded.step.from.as_ref())
        })
    }
}
