//! The one way in which a document is changed: planned, committed, and then indexed.

use std::thread;
use std::time::Duration;

use super::draft::Draft;
use super::{Action, Committed, OUTSIDE};
use crate::{DocId, Error, Result, Shelf};

/// How often a change is planned anew because an editor saved under it.
const TRIES: usize = 8;

impl Shelf {
    /// Makes one change, durably and to all its documents or none, and indexes it. `plan` runs
    /// under the write lock, and again if an editor saves under it. No change gives `None`.
    pub(crate) fn change<T>(
        &self,
        client: &str,
        action: Action,
        plan: impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<(T, Option<Committed>)> {
        let (outcome, committed) = self.record_change(client, action, plan)?;
        let steps = committed.iter().flat_map(|committed| &committed.steps).map(|it| &it.step);
        let touched: Vec<&DocId> =
            steps.flat_map(|step| step.from.iter().chain([&step.place])).collect();
        for folder in &self.0.folders {
            let paths =
                touched.iter().filter(|id| id.folder == folder.name).map(|id| id.path.clone());
            let paths: Vec<String> = paths.collect();
            // The change is safe; a watcher or the next start indexes it if this cannot.
            if !paths.is_empty()
                && let Err(error) = folder.reconcile(&paths, &|_| {}, &|_| {})
            {
                tracing::warn!("{error}");
            }
        }
        Ok((outcome, committed))
    }

    /// As [`Self::change`], leaving the index to follow.
    pub(crate) fn record_change<T>(
        &self,
        client: &str,
        action: Action,
        mut plan: impl FnMut(&mut Draft<'_>) -> Result<T>,
    ) -> Result<(T, Option<Committed>)> {
        let client = &client[..client.floor_char_boundary(200)];
        let client = &match &self.0.access.user {
            Some(user) => format!("{user} ({client})"),
            None if client == OUTSIDE => "outside".into(),
            None => client.to_owned(),
        };
        self.0.history.write(|ledger| {
            let mut attempt = || {
                let mut draft = Draft::new(ledger);
                let outcome = plan(&mut draft)?;
                let undoes = std::mem::take(&mut draft.undoes);
                let steps =
                    Some(draft.into_steps()).filter(|it| !it.is_empty() || !undoes.is_empty());
                Ok((
                    outcome,
                    steps.map(|steps| ledger.commit(client, action, steps, &undoes)).transpose()?,
                ))
            };
            for _ in 1..TRIES {
                match attempt() {
                    Err(Error::Contended(_)) => thread::sleep(Duration::from_millis(5)),
                    outcome => return outcome,
                }
            }
            attempt()
        })
    }
}
