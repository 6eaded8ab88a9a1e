//! What is indexed, pending and left out, and why.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::folder::Folder;
use crate::index::schema::State;
use crate::meaning::fill;
use crate::{Cancel, Exclusion, Result, Shelf};

#[derive(Debug, Serialize)]
pub struct Status {
    /// Documents that a search can find, in all folders.
    pub documents: usize,
    /// Documents whose text no search can find yet.
    pub pending: usize,
    pub folders: Vec<FolderStatus>,
    pub model: ModelStatus,
    /// Damaged history files that were set aside.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub damaged_history: Vec<PathBuf>,
}

#[derive(Debug, Default, Serialize)]
pub struct FolderStatus {
    pub name: String,
    pub path: String,
    pub read_only: bool,
    /// Why the index cannot follow the folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    pub documents: usize,
    pub pending: usize,
    pub passages: usize,
    /// `None` while there is no model to make them.
    pub passages_without_vectors: Option<usize>,
    /// By rule. An excluded directory counts as one.
    pub left_out: BTreeMap<Exclusion, usize>,
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Serialize)]
pub struct Skipped {
    pub id: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct ModelStatus {
    pub name: Option<String>,
    /// `ready`, `off`, `not downloaded yet` or `failed`.
    pub state: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

impl Shelf {
    /// Downloads nothing. Like a search, it first indexes what has changed.
    pub fn status(&self) -> Result<Status> {
        let meaning = &self.0.shared.meaning;
        let model = if meaning.is_at_hand() {
            meaning.model()
        } else {
            meaning.failure().map_or(Ok(None), Err)
        };
        let state = match &model {
            Ok(Some(_)) => "ready",
            Ok(None) if meaning.name().is_none() => "off",
            Ok(None) => "not downloaded yet",
            Err(_) => "failed",
        };
        let mut folders = Vec::new();
        for catalog in self.catalogs(&Cancel::default())? {
            let (folder, snapshot) = (catalog.folder, &catalog.snapshot);
            let mut status = as_last_seen(folder);
            status.pending = catalog.pending;
            status.documents = snapshot.documents().count();
            status.passages = snapshot.searcher.num_docs() as usize;
            let model = model.as_ref().ok().and_then(Option::as_ref);
            status.passages_without_vectors =
                model.map(|it| fill::count_waiting(folder, it, snapshot));
            status.skipped.extend(snapshot.records().filter_map(|record| {
                let reason = match &record.state {
                    State::Skipped(cause) => cause.clone(),
                    State::Binary => "it is neither text nor a known format".into(),
                    State::Indexed | State::Unconverted => return None,
                };
                Some(Skipped { id: folder.id(&record.path).to_string(), reason })
            }));
            status.skipped.sort_by(|one, other| one.id.cmp(&other.id));
            folders.push(status);
        }
        Ok(Status {
            documents: folders.iter().map(|folder| folder.documents).sum(),
            pending: folders.iter().map(|folder| folder.pending).sum(),
            folders,
            model: ModelStatus {
                name: meaning.name(),
                state,
                problem: model.err().map(|it| it.to_string()),
            },
            damaged_history: self.0.history.set_aside_files(),
        })
    }
}

/// What the index does not know.
fn as_last_seen(folder: &Folder) -> FolderStatus {
    let disk = folder.store.disk();
    let missing = disk.and_then(|disk| disk.open_root().err());
    let mut status = FolderStatus {
        name: folder.name.clone(),
        path: disk.map_or("in the database".into(), |disk| disk.root.display().to_string()),
        read_only: folder.read_only,
        problem: missing.map(|error| error.to_string()).or_else(|| folder.trouble()),
        ..FolderStatus::default()
    };
    let omissions = folder.progress.omissions.lock();
    for (_, rule) in &omissions.left_out {
        *status.left_out.entry(*rule).or_default() += 1;
    }
    for (path, reason) in &omissions.faults {
        status.skipped.push(Skipped { id: folder.id(path).to_string(), reason: reason.clone() });
    }
    status
}
