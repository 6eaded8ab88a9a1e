//! What a shelf needs to know. The caller reads flags, files and the environment.

use std::path::PathBuf;

use crate::Result;
use crate::error::refuse;

/// The embedding model that search uses unless told otherwise.
pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";

#[derive(Clone)]
pub struct Settings {
    pub folders: Vec<FolderSettings>,
    /// The URL of a team's PostgreSQL database, whose folders are then served in place of those.
    pub database: Option<String>,
    /// The folder that new documents go to.
    pub inbox: Option<String>,
    /// Holds history, which cannot be rebuilt, and lock files.
    pub data_dir: PathBuf,
    /// Holds what can be rebuilt.
    pub cache_dir: PathBuf,
    /// `None` searches by keywords alone.
    pub model: Option<ModelSource>,
    /// The program and arguments that run [`bookwheel_convert::run_worker`].
    pub converter: (PathBuf, Vec<String>),
}

#[derive(Debug, Clone, Default)]
pub struct FolderSettings {
    /// By default, made from the last component of the path.
    pub name: Option<String>,
    pub path: PathBuf,
    pub read_only: bool,
    /// Directories inside it that must not be written to, by their canonical paths.
    pub read_only_inside: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
pub enum ModelSource {
    /// A repository on the Hugging Face hub at `endpoint`, kept in that hub's `cache`.
    Hub {
        name: String,
        endpoint: String,
        cache: PathBuf,
        offline: bool,
    },
    Folder(PathBuf),
}

impl FolderSettings {
    /// The name in addresses.
    pub fn address_name(&self) -> Result<String> {
        match &self.name {
            Some(name) => checked_name(name),
            None => {
                // A path such as `.` ends in no name.
                let root = self.path.canonicalize().unwrap_or_default();
                let last = self.path.file_name().or(root.file_name()).unwrap_or("root".as_ref());
                Ok(last.to_string_lossy().to_lowercase().replace(|it| !is_allowed(it), "-"))
            }
        }
    }
}

pub(crate) fn checked_name(name: &str) -> Result<String> {
    if name.is_empty() || !name.to_lowercase().chars().all(is_allowed) {
        refuse!("`{name}` cannot name a folder. Use only a-z, 0-9 and `-`.");
    }
    Ok(name.to_lowercase())
}

fn is_allowed(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9' | '-')
}

impl ModelSource {
    pub fn name(&self) -> String {
        match self {
            Self::Hub { name, .. } => name.clone(),
            Self::Folder(path) => path.display().to_string(),
        }
    }
}
