//! Ending a change that was cut short, by a crash or an error: it stands if its last file was
//! written, and is otherwise taken back. Settling can itself be cut short and begun again.

use cap_fs_ext::MetadataExt;

use super::commit::Recorded;
use super::draft::Step;
use super::ledger::{Ledger, Revision};
use crate::disk::swap::{self, fail_point};
use crate::disk::{Fault, Slot, optional};
use crate::{DocId, Error, Result};

impl Ledger {
    /// A change stays open while its folder is out of reach or cannot be written.
    pub fn settle(&self) -> Result<()> {
        let open = "WHERE change IN (SELECT change FROM revisions WHERE temporary IS NOT NULL)";
        let open = self.revisions(&format!("{open} ORDER BY r.id"), &[])?;
        for revisions in open.chunk_by(|one, other| one.change == other.change) {
            let written = revisions.iter().take_while(|it| it.temporary.is_none()).count();
            let steps: Option<Vec<_>> = revisions.iter().map(|it| self.reopened(it)).collect();
            match steps.map(|steps| self.settle_change(&steps, written)) {
                Some(Err(error @ Error::History(_))) => return Err(error),
                Some(Err(error)) => tracing::warn!("a change is not yet taken back: {error}"),
                _ => {}
            }
        }
        Ok(())
    }

    /// The first `written` steps are marked as written, and the next was under way.
    pub(super) fn settle_change(&self, steps: &[Recorded], mut written: usize) -> Result<()> {
        let (under_way, last) = (&steps[written], &steps[steps.len() - 1]);
        self.clear_temporary(&under_way.step, under_way.document, &under_way.temporary)?;
        if self.shows(&under_way.step) {
            self.mark_written(under_way)?;
            written += 1;
        }
        if written == steps.len() {
            return Ok(());
        }
        for recorded in steps[..written].iter().rev() {
            self.take_back(recorded, &format!("{}-{}", last.temporary, recorded.revision))?;
        }
        // Until now, these have kept the change open.
        self.db
            .atomically(|| steps[written..].iter().try_for_each(|recorded| self.forget(recorded)))
    }

    /// A file that was saved since then stays as it is, and so does its revision.
    fn take_back(&self, recorded: &Recorded, temporary: &str) -> Result<()> {
        let reverse = recorded.step.reversed();
        self.clear_temporary(&reverse, recorded.document, temporary)?;
        if !self.shows(&reverse) {
            match self.apply(&reverse, temporary) {
                Err(Error::Contended(_)) => return Ok(()),
                applied => applied?,
            }
            fail_point("applied");
        }
        self.db.atomically(|| {
            self.arrive(recorded.document, &reverse.place, None)?;
            self.forget(recorded)
        })
    }

    fn forget(&self, recorded: &Recorded) -> Result<()> {
        let sql = "DELETE FROM revisions WHERE id = ? RETURNING change";
        let change: Option<i64> = self.db.value(sql, &[&recorded.revision])?;
        let sql = "DELETE FROM changes
            WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM revisions WHERE change = ?1)";
        self.db.execute(sql, &[&change]).map(drop)
    }

    /// Whether the disk is as the step leaves it.
    fn shows(&self, step: &Step) -> bool {
        self.holds(&step.place, step.after.as_deref())
            && step.from.as_ref().is_none_or(|from| self.holds(from, None))
    }

    fn holds(&self, id: &DocId, bytes: Option<&[u8]>) -> bool {
        optional(self.slot(id).and_then(|slot| slot.read())).is_ok_and(|it| it.as_deref() == bytes)
    }

    fn are_on_different_disks(&self, one: &DocId, other: &DocId) -> bool {
        let disk = |id| Some(self.slot(id).ok()?.directory.dir_metadata().ok()?.dev());
        disk(one) != disk(other)
    }

    fn slot(&self, id: &DocId) -> Result<Slot, Fault> {
        self.disk(id).listed_slot(&id.path)
    }

    fn reopened(&self, revision: &Revision) -> Option<Recorded> {
        let in_reach = |place: &Option<DocId>| {
            place.clone().filter(|id| {
                self.check_writable(id).is_ok() && self.folder(id).1.is_on_a_present_disk()
            })
        };
        let step = Step {
            place: in_reach(&revision.place)?,
            from: match &revision.from {
                Some(from) => Some(in_reach(from)?),
                None => None,
            },
            before: self.load_some(revision.before).ok()?.map(Into::into),
            after: self.load_some(revision.after).ok()?.map(Into::into),
            mode: revision.mode,
        };
        let temporary = revision.temporary.clone().unwrap_or_default();
        Some(Recorded { step, revision: revision.id, document: revision.document, temporary })
    }

    /// Leaves the step's files wholly as before it or wholly as after it.
    fn clear_temporary(&self, step: &Step, document: i64, temporary: &str) -> Result<()> {
        let (before, after) = (step.before.as_deref(), step.after.as_deref());
        let sides = match &step.from {
            Some(from) => vec![(from, before, None), (&step.place, None, after)],
            None => vec![(&step.place, before, after)],
        };
        for (id, old, new) in sides {
            let stranded = self.slot(id).and_then(|slot| swap::recover(&slot, temporary, old, new));
            if let Some(save) = optional(stranded).map_err(|fault| fault.writing(id))?.flatten() {
                self.catch_up(document, id, Some(&save))?;
            }
        }
        // A move between disks had made its copy, but not deleted the original.
        if let Some((from, bytes)) = step.from.as_ref().zip(after)
            && self.are_on_different_disks(from, &step.place)
            && self.holds(from, before)
            && self.holds(&step.place, after)
        {
            let copy = self.slot(&step.place);
            copy.and_then(|copy| swap::delete(&copy, temporary, bytes))
                .map_err(|fault| fault.writing(&step.place))?;
        }
        Ok(())
    }
}
