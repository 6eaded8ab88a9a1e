//! Taking changes back. A restore is itself a change, so it loses nothing and can be undone.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::draft::{Bytes, Draft, Step};
use super::ledger::Revision;
use super::standing::{changes_since, last_change, standing, standing_revisions, undone};
use super::{Action, diff};
use crate::{DocId, Error, Result, Shelf};

pub enum Restore<'a> {
    /// Undoes the document's last change that still stands, in all the documents that it touched.
    Last { document: &'a str },
    /// Gives one document the content of one of its revisions.
    Revision { document: &'a str, revision: i64 },
    /// Undoes one change, which may itself be an undo.
    Change(i64),
    /// Undoes all changes from a moment on, or those of one client.
    Since { moment: Timestamp, client: Option<&'a str> },
}

#[derive(Debug, Default)]
pub struct Restored {
    /// The number of this change; `None` if nothing had to change, or for a dry run.
    pub change: Option<i64>,
    /// The changes that were taken back.
    pub undone: Vec<i64>,
    pub effects: Vec<Effect>,
    /// What another program had saved in a restored document: each one's revision.
    pub kept: Vec<(DocId, i64)>,
    /// The documents that had changed again, and go back without those later edits.
    pub overridden: Vec<DocId>,
    /// What could not be taken back, and why.
    pub left: Vec<String>,
}

#[derive(Debug)]
pub struct Effect {
    pub id: DocId,
    pub summary: String,
}

/// What to do about a document that has changed again since the change to undo.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Later {
    Replace,
    MergeOrReplace,
    MergeOrLeave,
}

impl Shelf {
    pub fn restore(&self, client: &str, restore: &Restore<'_>) -> Result<Restored> {
        let named = self.named(restore)?;
        let is_undo = matches!(restore, Restore::Last { .. } | Restore::Change(_));
        let action = if is_undo { Action::Undo } else { Action::Restore };
        let (mut restored, committed) =
            self.change(client, action, |draft| plan(draft, restore, named.as_ref()))?;
        if let Some(committed) = committed {
            restored.effects = committed.steps.iter().map(|it| effect(&it.step)).collect();
            restored.change = Some(committed.change);
            restored.kept = committed.kept;
        }
        Ok(restored)
    }

    /// What [`Self::restore`] would do.
    pub fn preview_restore(&self, restore: &Restore<'_>) -> Result<Restored> {
        let named = self.named(restore)?;
        self.0.history.read(|ledger| {
            let mut draft = Draft::new(ledger);
            let restored = plan(&mut draft, restore, named.as_ref())?;
            Ok(Restored { effects: draft.into_steps().iter().map(effect).collect(), ..restored })
        })
    }

    fn named(&self, restore: &Restore<'_>) -> Result<Option<DocId>> {
        // History must know of renames on disk before it looks for a document.
        self.look_again()?;
        match restore {
            Restore::Last { document } | Restore::Revision { document, .. } => {
                Ok(Some(self.resolve_with_deleted(document)?.id))
            }
            Restore::Change(_) | Restore::Since { .. } => Ok(None),
        }
    }
}

fn effect(step: &Step) -> Effect {
    let summary = match (&step.from, &step.before, &step.after) {
        (Some(from), ..) => format!("moved from {from}"),
        (None, None, _) => "brought back".into(),
        (None, before, after) => diff::summary(before.as_deref(), after.as_deref()),
    };
    Effect { id: step.place.clone(), summary }
}

fn plan(draft: &mut Draft<'_>, restore: &Restore<'_>, named: Option<&DocId>) -> Result<Restored> {
    let ledger = draft.ledger;
    let mut undoer = Undoer { draft, places: HashMap::default(), overridden: Vec::new() };
    let mut document = None;
    let (changes, later) = match (restore, named) {
        (Restore::Since { moment, client }, _) => {
            (changes_since(ledger, *moment, *client)?, Later::MergeOrReplace)
        }
        (Restore::Change(change), _) => (vec![standing(ledger, *change)?], Later::MergeOrLeave),
        (Restore::Revision { revision, .. }, Some(id)) => {
            return undoer.bring_back(id, &ledger.revision_of(id, *revision)?);
        }
        (_, Some(id)) => {
            ledger.check_writable(id)?;
            document = ledger.document_at(id)?;
            let last = document.map(|it| ledger.last_revision(it)).transpose()?.flatten();
            // Another program has deleted it, which is then its last change.
            if let Some(last) = last.filter(|it| it.after.is_some())
                && undoer.draft.read(id)?.is_none()
            {
                return undoer.bring_back(id, &last);
            }
            (vec![last_change(ledger, id, document)?], Later::MergeOrLeave)
        }
        (_, None) => (Vec::new(), Later::Replace),
    };
    let (undone, mut restored) = (undone(ledger)?, Restored::default());
    for change in changes {
        let mut revisions = standing_revisions(ledger, change, &undone)?;
        // Nobody who names one document means to redo a whole run that was taken back.
        revisions.retain(|it| {
            it.action != Action::Restore.name() || document.is_none_or(|own| own == it.document)
        });
        let mut failed = HashSet::default();
        for revision in &revisions {
            let later = if Some(revision.document) == document { Later::Replace } else { later };
            let obstacle = match undoer.undo(revision, later) {
                Err(
                    error @ (Error::Exists(_)
                    | Error::ReadOnly(_)
                    | Error::OutOfReach { .. }
                    | Error::NotFound { .. }),
                ) if later != Later::Replace => Some(format!("revision {}: {error}", revision.id)),
                outcome => outcome?,
            };
            failed.extend(obstacle.is_some().then_some(revision.document));
            restored.left.extend(obstacle);
        }
        // Where it could not be taken back, it still stands.
        let done = revisions.iter().map(|it| it.document).filter(|it| !failed.contains(it));
        let done: HashSet<i64> = done.collect();
        restored.undone.extend((!done.is_empty()).then_some(change));
        undoer.draft.undoes.extend(done.into_iter().map(|document| (change, document)));
    }
    undoer.overridden.sort();
    undoer.overridden.dedup();
    Ok(Restored { overridden: undoer.overridden, ..restored })
}

struct Undoer<'a, 'b> {
    draft: &'a mut Draft<'b>,
    /// Where each document that has been moved back is by now.
    places: HashMap<i64, DocId>,
    overridden: Vec<DocId>,
}

impl Undoer<'_, '_> {
    fn bring_back(&mut self, id: &DocId, revision: &Revision) -> Result<Restored> {
        let content = self.draft.ledger.content(revision)?;
        let mode = self.draft.ledger.last_revision(revision.document)?.and_then(|last| last.mode);
        self.draft.set(id, Some(content.into()), mode).map(|()| Restored::default())
    }

    /// Gives the reason if it leaves the document as it is.
    fn undo(&mut self, revision: &Revision, later: Later) -> Result<Option<String>> {
        let ledger = self.draft.ledger;
        let place =
            self.places.get(&revision.document).cloned().or(ledger.place_of(revision.document)?);
        let Some(place) = place.filter(|_| revision.from != Some(None)) else {
            return Ok(Some(format!("revision {}: its folder is not served.", revision.id)));
        };
        if let Some(Some(from)) = &revision.from {
            if *from != place {
                self.draft.rename(&place, from)?;
                self.places.insert(revision.document, from.clone());
            }
            return Ok(None);
        }
        let before: Option<Bytes> = ledger.load_some(revision.before)?.map(Into::into);
        let now = self.draft.read(&place)?;
        if now.as_deref().map(super::blobs::hash) == revision.after {
            return self.draft.set(&place, before, revision.mode).map(|()| None);
        }
        if later != Later::Replace
            && let (Some(after), Some(now), Some(before)) =
                (ledger.load_some(revision.after)?, &now, &before)
            && let Some(merged) = diff::merge(&after, now, before)
        {
            return self.draft.write(&place, merged).map(|()| None);
        }
        if later == Later::MergeOrLeave {
            return Ok(Some(format!(
                "{place} has changed again in the same lines, and was left as it is."
            )));
        }
        self.overridden.extend((now != before).then(|| place.clone()));
        self.draft.set(&place, before, revision.mode).map(|()| None)
    }
}
