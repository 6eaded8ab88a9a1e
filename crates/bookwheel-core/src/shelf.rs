//! The set of served folders. Every job is a method of [`Shelf`], in the module for that job.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bookwheel_convert::Workers;

use crate::error::refuse;
use crate::folder::Folder;
use crate::history::History;
use crate::meaning::Meaning;
use crate::upkeep::Background;
use crate::{Error, Result, Settings, state};

/// A cheap handle that any thread may use. All methods block.
#[derive(Clone)]
pub struct Shelf(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub folders: Vec<Arc<Folder>>,
    pub inbox: Option<String>,
    pub history: History,
    pub meaning: Meaning,
    pub background: OnceLock<Background>,
}

/// Asks a call on another thread to stop.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Shelf {
    /// Checks the folders and finishes any write that a crash cut short. Scans and loads nothing.
    pub fn open(settings: &Settings) -> Result<Self> {
        state::create_private_dir(&settings.data_dir)?;
        state::create_private_dir(&settings.cache_dir)?;
        let (program, arguments) = settings.converter.clone();
        let workers = Arc::new(Workers::new(program, arguments));
        let mut folders: Vec<Arc<Folder>> = Vec::new();
        for folder in &settings.folders {
            let folder = Folder::open(folder, settings, &workers)?;
            if let Some(twin) = folders.iter().find(|other| other.name == folder.name) {
                let (first, second) = (twin.root().to_owned(), folder.root().to_owned());
                return Err(Error::DuplicateFolderName { name: folder.name, first, second });
            }
            folders.push(Arc::new(folder));
        }
        let shelf = Self(Arc::new(Shared {
            history: History::new(&settings.data_dir, folders.clone()),
            meaning: Meaning::new(settings.model.clone()),
            inbox: settings.inbox.as_ref().map(|name| name.to_lowercase()),
            background: OnceLock::new(),
            folders,
        }));
        if let Some(inbox) = shelf.0.inbox.as_ref().filter(|name| shelf.folder(name).is_err()) {
            refuse!(
                "the inbox `{inbox}` is none of the folders: {}.",
                shelf.folder_names().join(", ")
            );
        }
        if let Err(error) = shelf.0.history.recover() {
            tracing::warn!("{error}");
        }
        Ok(shelf)
    }

    pub fn folder_names(&self) -> Vec<&str> {
        self.0.folders.iter().map(|folder| folder.name.as_str()).collect()
    }

    /// Whether any folder can be written to.
    pub fn is_writable(&self) -> bool {
        self.0.folders.iter().any(|folder| !folder.read_only)
    }

    pub(crate) fn folder(&self, name: &str) -> Result<&Arc<Folder>> {
        match self.0.folders.iter().find(|folder| folder.name.eq_ignore_ascii_case(name)) {
            Some(folder) => Ok(folder),
            None => refuse!(
                "there is no folder `{name}`. Use one of: {}.",
                self.folder_names().join(", ")
            ),
        }
    }
}

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
