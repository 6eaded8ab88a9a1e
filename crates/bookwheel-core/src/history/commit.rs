//! Carrying out a change: record it durably, write each file, and mark each as written.

use foldhash::HashMap;
use jiff::Timestamp;
use rusqlite::params;

use super::blobs::hash;
use super::diff;
use super::draft::Step;
use super::ledger::{Ledger, Revision};
use super::{Action, OUTSIDE};
use crate::disk::swap::{self, TEMPORARY_PREFIX, fail_point};
use crate::disk::{Fault, Slot, optional};
use crate::{DocId, Error, Result};

/// A step with its place in the database.
pub(crate) struct Recorded {
    pub step: Step,
    pub revision: i64,
    document: i64,
    temporary: String,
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
        undoes: &[i64],
    ) -> Result<Committed> {
        let committed = self.record(client, action, steps, undoes)?;
        fail_point("recorded");
        for (at, recorded) in committed.steps.iter().enumerate() {
            if let Err(error) = self.apply(&recorded.step, &recorded.temporary) {
                // What cannot be tidied now stays open, for the next holder of the lock.
                let _ = self.take_back(&committed.steps[..at], &committed.steps[at..]);
                return Err(error);
            }
            fail_point("applied");
            // The file is written and its revision durable, so this is no reason to fail.
            let _ = self.mark_written(recorded).inspect_err(|error| tracing::warn!("{error}"));
            fail_point("marked");
        }
        Ok(committed)
    }

    fn record(
        &self,
        client: &str,
        action: Action,
        steps: Vec<Step>,
        undoes: &[i64],
    ) -> Result<Committed> {
        let transaction = self.db.unchecked_transaction()?;
        let (mut documents, mut kept) = (Vec::new(), Vec::new());
        // `None` marks a place that a document has just left.
        let mut at_place = HashMap::<&DocId, Option<i64>>::default();
        for step in &steps {
            let source = step.from.as_ref().unwrap_or(&step.place);
            let document = match at_place.get(source) {
                Some(Some(document)) => *document,
                Some(None) => self.new_document(source)?,
                None => {
                    let document =
                        self.document_at(source)?.map_or_else(|| self.new_document(source), Ok)?;
                    let revision = self.catch_up(document, source, step.before.as_deref())?;
                    kept.extend(revision.map(|revision| (source.clone(), revision)));
                    document
                }
            };
            at_place.extend([(source, None), (&step.place, Some(document))]);
            documents.push(document);
        }

        let change = self.new_change(client, action.name())?;
        for undone in undoes {
            self.db.execute("INSERT INTO undos VALUES (?, ?)", [change, *undone])?;
        }
        let steps = steps.into_iter().zip(documents).map(|(step, document)| {
            let temporary = format!("{TEMPORARY_PREFIX}{:016x}", fastrand::u64(..));
            let revision = self.new_revision(change, document, &step, Some(&temporary))?;
            Ok(Recorded { step, revision, document, temporary })
        });
        let steps = steps.collect::<Result<_>>()?;
        transaction.commit()?;
        Ok(Committed { change, steps, kept })
    }

    /// Makes a revision of what another program did since the last one, if it did anything.
    fn catch_up(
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
        self.db.execute(sql, params![Timestamp::now().as_microsecond(), client, action])?;
        Ok(self.db.last_insert_rowid())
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
        let sql = "INSERT INTO revisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.db.prepare_cached(sql)?.execute(params![
            change,
            document,
            folder,
            path,
            from_folder,
            from_path,
            before_key,
            after_key,
            step.mode,
            summary,
            temporary
        ])?;
        Ok(self.db.last_insert_rowid())
    }

    fn apply(&self, step: &Step, temporary: &str) -> Result<()> {
        let disk = |id| &self.folder(id).1.disk;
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

    fn mark_written(&self, recorded: &Recorded) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        self.db
            .execute("UPDATE revisions SET temporary = NULL WHERE id = ?", [recorded.revision])?;
        self.arrive(recorded.document, &recorded.step.place, recorded.step.from.as_ref())?;
        Ok(transaction.commit()?)
    }

    fn take_back(&self, applied: &[Recorded], unapplied: &[Recorded]) -> Result<()> {
        // A step can fail after its file was swapped, as when syncing fails.
        let (has_landed, unapplied) = match unapplied.split_first() {
            Some((first, rest)) if self.shows(&first.step) && first.step.before.is_some() => {
                (Some(first), rest)
            }
            _ => (None, unapplied),
        };
        let dropped = self.forget(unapplied);
        for recorded in applied.iter().chain(has_landed).rev() {
            let reverse = recorded.step.reversed();
            if self.apply(&reverse, &recorded.temporary).is_ok() {
                let _ = self.arrive(recorded.document, &reverse.place, None);
                let _ = self.forget(std::slice::from_ref(recorded));
            }
        }
        dropped
    }

    fn forget(&self, steps: &[Recorded]) -> Result<()> {
        let transaction = self.db.unchecked_transaction()?;
        for recorded in steps {
            let sql = "DELETE FROM revisions WHERE id = ? RETURNING change";
            let change: Option<i64> = self.value(sql, [recorded.revision])?;
            let sql = "DELETE FROM changes WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM revisions WHERE change = ?1)";
            self.db.execute(sql, [change])?;
        }
        Ok(transaction.commit()?)
    }

    /// Whether the disk is as the step leaves it.
    fn shows(&self, step: &Step) -> bool {
        let holds = |id: &DocId, bytes: Option<&[u8]>| {
            optional(self.slot(id).and_then(|slot| slot.read()))
                .is_ok_and(|it| it.as_deref() == bytes)
        };
        holds(&step.place, step.after.as_deref())
            && step.from.as_ref().is_none_or(|from| holds(from, None))
    }

    fn slot(&self, id: &DocId) -> Result<Slot, Fault> {
        self.folder(id).1.disk.listed_slot(&id.path)
    }

    /// Settles the changes that a crash left open: one that had begun to show is finished, and
    /// one that had not is dropped. A change in a folder that is out of reach stays open.
    pub fn settle(&self) -> Result<()> {
        let open = self.revisions("WHERE temporary IS NOT NULL ORDER BY r.id", [])?;
        for revisions in open.chunk_by(|one, other| one.change == other.change) {
            let steps: Vec<_> = revisions
                .iter()
                .map_while(|it| self.reopened(it).transpose())
                .collect::<Result<_>>()?;
            if steps.len() < revisions.len() {
                continue;
            }
            let sql = "SELECT 1 FROM revisions WHERE change = ? AND temporary IS NULL";
            let mut has_begun = self.value::<i64>(sql, [revisions[0].change])?.is_some();
            for recorded in &steps {
                self.clear_temporary(recorded)?;
                if self.shows(&recorded.step)
                    || (has_begun && self.apply(&recorded.step, &recorded.temporary).is_ok())
                {
                    has_begun = true;
                    self.mark_written(recorded)?;
                } else {
                    self.forget(std::slice::from_ref(recorded))?;
                }
            }
        }
        Ok(())
    }

    fn reopened(&self, revision: &Revision) -> Result<Option<Recorded>> {
        let is_in_reach = |place: &Option<DocId>| {
            place.as_ref().is_some_and(|id| {
                self.check_writable(id).is_ok() && self.folder(id).1.disk.open_root().is_ok()
            })
        };
        let (Some(place), Some(temporary)) = (&revision.place, &revision.temporary) else {
            return Ok(None);
        };
        if !is_in_reach(&revision.place) || !revision.from.as_ref().is_none_or(is_in_reach) {
            return Ok(None);
        }
        let step = Step {
            place: place.clone(),
            from: revision.from.clone().flatten(),
            before: self.load_some(revision.before)?.map(Into::into),
            after: self.load_some(revision.after)?.map(Into::into),
            mode: revision.mode,
        };
        Ok(Some(Recorded {
            step,
            revision: revision.id,
            document: revision.document,
            temporary: temporary.clone(),
        }))
    }

    fn clear_temporary(&self, Recorded { step, document, temporary, .. }: &Recorded) -> Result<()> {
        let (before, after) = (step.before.as_deref(), step.after.as_deref());
        let sides = match &step.from {
            Some(from) => vec![(from, before, None), (&step.place, None, after)],
            None => vec![(&step.place, before, after)],
        };
        for (id, old, new) in sides {
            let stranded = self.slot(id).and_then(|slot| swap::recover(&slot, temporary, old, new));
            if let Some(save) = optional(stranded).map_err(|fault| fault.writing(id))?.flatten() {
                self.catch_up(*document, id, Some(&save))?;
            }
        }
        Ok(())
    }
}
