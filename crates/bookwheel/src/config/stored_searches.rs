//! Where the searches that clients save are kept: in a file, or in a team's database.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bookwheel_core::{RecordFile, Shelf, Team};
use bookwheel_web::{Settings, SharedText};

const RECORD: &str = "saved-searches";

pub(super) fn in_file(data_dir: &Path) -> Arc<dyn SharedText> {
    Arc::new(InFile(RecordFile { path: data_dir.join(RECORD).with_extension("json") }))
}

/// The settings, with the searches in the shelf's database if it has one.
pub fn web_beside(shelf: &Shelf, settings: Settings) -> Settings {
    let Some(team) = shelf.team() else { return settings };
    Settings { stored_searches: Arc::new(InDatabase(team.clone())), ..settings }
}

struct InFile(RecordFile);

impl SharedText for InFile {
    fn place(&self) -> PathBuf {
        self.0.path.clone()
    }

    fn read(&self) -> io::Result<Option<String>> {
        self.0.read()
    }

    fn update(&self, change: &mut dyn FnMut(Option<String>) -> Option<String>) -> io::Result<()> {
        self.0.update(change)
    }
}

struct InDatabase(Arc<Team>);

impl SharedText for InDatabase {
    fn place(&self) -> PathBuf {
        "the team's saved searches".into()
    }

    fn read(&self) -> io::Result<Option<String>> {
        self.0.record(RECORD).map_err(io::Error::other)
    }

    fn update(&self, change: &mut dyn FnMut(Option<String>) -> Option<String>) -> io::Result<()> {
        self.0.update_record(RECORD, change).map_err(io::Error::other)
    }
}
