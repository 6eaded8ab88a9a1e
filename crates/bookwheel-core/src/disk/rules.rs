//! Which files are documents. A scan and a single read ask the same functions.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use bookwheel_convert::text;
use cap_std::fs::Metadata;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use parking_lot::Mutex;
use serde::Serialize;

use super::Stamp;
use super::swap::TEMPORARY_PREFIX;
use crate::address::{file_name, is_under};

/// The strongest first.
pub(crate) const RULE_FILES: [&str; 3] = [".bookwheelignore", ".ignore", ".gitignore"];
const MAX_DEPTH: usize = 100;

/// The rule that keeps a file from being a document.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Exclusion {
    #[error("hidden files are not documents, unless a `!` line in .bookwheelignore names them")]
    Hidden,
    #[error("a .gitignore leaves it out; a `!` line in .bookwheelignore would bring it back")]
    Gitignore,
    #[error("an .ignore file leaves it out; a `!` line in .bookwheelignore would bring it back")]
    Ignore,
    #[error("a .bookwheelignore leaves it out")]
    Bookwheelignore,
    #[error("it is a symbolic link, or lies behind one; serve the link's target as a folder")]
    Link,
    #[error("it is a pipe, a socket or a device")]
    Special,
    #[error("it is an editor's backup or lock; a `!` line in .bookwheelignore would bring it back")]
    Backup,
    #[error("it is one of Bookwheel's own files")]
    Own,
    #[error("it lies over {MAX_DEPTH} directories deep")]
    TooDeep,
}

pub(super) struct Rules {
    root: PathBuf,
    own_dirs: Vec<String>,
    /// By directory. Compiling patterns costs more than a read does.
    compiled: Mutex<HashMap<String, Arc<Level>>>,
}

/// The rule files of one directory.
struct Level {
    /// Of the directory's path with its slash.
    prefix_length: usize,
    stamps: [Option<Stamp>; 3],
    matchers: [Gitignore; 3],
    /// The `!` patterns of `.bookwheelignore`, which may name a file in an excluded directory.
    exceptions: Vec<String>,
}

/// The rules in force inside one directory.
#[derive(Clone, Default)]
pub(super) struct Scope {
    levels: Vec<Arc<Level>>,
    /// Set inside an excluded directory that is entered only to reach an exception.
    inherited: Option<Exclusion>,
}

impl Rules {
    pub fn new(root: PathBuf, own_dirs: Vec<String>) -> Self {
        Self { root, own_dirs, compiled: Mutex::default() }
    }

    pub fn top(&self) -> Scope {
        Scope { levels: self.level("").into_iter().collect(), inherited: None }
    }

    /// The scope inside `directory`, a child of the directory that `outer` is for.
    pub fn enter(&self, outer: &Scope, directory: &str) -> Result<Scope, Exclusion> {
        if directory.split('/').count() > MAX_DEPTH {
            return Err(Exclusion::TooDeep);
        }
        let inherited = self.judge(outer, directory, true);
        let holds_exception = |level: &Arc<Level>| {
            level.exceptions.iter().any(|it| is_under(it, &directory[level.prefix_length..]))
        };
        if let Some(rule) = inherited.filter(|_| !outer.levels.iter().any(holds_exception)) {
            return Err(rule);
        }
        let levels = outer.levels.iter().cloned().chain(self.level(directory)).collect();
        Ok(Scope { levels, inherited })
    }

    /// What excludes `path`, a child of the directory that `scope` is for.
    pub fn judge(&self, scope: &Scope, path: &str, is_directory: bool) -> Option<Exclusion> {
        let name = file_name(path);
        if name.starts_with(TEMPORARY_PREFIX) || self.own_dirs.iter().any(|own| own == path) {
            return Some(Exclusion::Own);
        }
        // A broad exception such as `!*/` is not meant to open the repository's insides.
        if name.eq_ignore_ascii_case(".git") {
            return Some(Exclusion::Hidden);
        }
        // As Vim, Word and Emacs name them.
        let is_backup = !is_directory
            && (name.ends_with('~')
                || name.starts_with("~$")
                || (name.starts_with('#') && name.ends_with('#')));
        let verdict = |file: usize, rule| {
            scope.levels.iter().rev().find_map(|level| {
                match level.matchers[file].matched(&path[level.prefix_length..], is_directory) {
                    Match::None => None,
                    Match::Ignore(_) => Some(Some(rule)),
                    Match::Whitelist(_) => Some(None),
                }
            })
        };
        verdict(0, Exclusion::Bookwheelignore)
            .or(scope.inherited.or(name.starts_with('.').then_some(Exclusion::Hidden)).map(Some))
            .or(is_backup.then_some(Some(Exclusion::Backup)))
            .or_else(|| verdict(1, Exclusion::Ignore))
            .or_else(|| verdict(2, Exclusion::Gitignore))
            .flatten()
    }

    fn level(&self, directory: &str) -> Option<Arc<Level>> {
        // A rule file may be a link to a shared one elsewhere, so it is read by its full path.
        let files = RULE_FILES.map(|name| self.root.join(directory).join(name));
        let stamps = files.each_ref().map(|file| {
            let metadata = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
            // On Windows, only an open file tells its identity.
            let of_open = || Metadata::from_file(&fs::File::open(file).ok()?).ok();
            Some(match cfg!(windows) {
                true => of_open().as_ref().map(Stamp::of).unwrap_or_default(),
                false => Stamp::of(&Metadata::from_just_metadata(metadata)),
            })
        });
        if stamps.iter().all(Option::is_none) {
            return None;
        }
        if let Some(level) = self.compiled.lock().get(directory).filter(|it| it.stamps == stamps) {
            return Some(level.clone());
        }
        let is_settled = stamps.iter().flatten().all(Stamp::is_settled);
        let patterns = [0, 1, 2].map(|file| match stamps[file] {
            None => String::new(),
            // Rules that cannot be read may guard anything.
            Some(_) => fs::read(&files[file])
                .ok()
                .and_then(|bytes| Some(text::read(&bytes)?.replace('\r', "\n")))
                .unwrap_or_else(|| "*".into()),
        });
        let exceptions = patterns[0].lines().filter_map(|line| line.strip_prefix('!'));
        let level = Arc::new(Level {
            prefix_length: if directory.is_empty() { 0 } else { directory.len() + 1 },
            stamps,
            matchers: patterns.each_ref().map(|lines| compile(lines)),
            exceptions: exceptions.map(|line| line.trim_start_matches('/').to_owned()).collect(),
        });
        if is_settled {
            self.compiled.lock().insert(directory.to_owned(), level.clone());
        }
        Some(level)
    }
}

fn compile(lines: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    // Where the file system ignores case, `SECRET.md` opens `secret.md`.
    let _ = builder.case_insensitive(cfg!(any(windows, target_os = "macos")));
    for line in lines.lines() {
        // As in git, a malformed pattern matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| compile("*"))
}
