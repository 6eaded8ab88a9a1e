//! Nothing is lost to crashes, races, damage or long use. A test marked `#[ignore]` is the long
//! form of the one above it; `bench/soak` runs those and they print their figures.

mod branches;
mod compactness;
mod crashes;
mod damage;
#[cfg(target_os = "linux")]
mod endurance;
pub mod model;
mod races;
mod random;
mod storage;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Home, Session, column, eventually};

/// Texts by their paths in the folder.
pub type Files = BTreeMap<String, String>;

/// A tool and its arguments.
#[derive(Debug, Clone)]
pub struct Call(&'static str, Value);

impl Call {
    pub fn edit(id: &str, old: &str, new: &str) -> Self {
        Self("edit_document", json!({"doc_id": id, "old_str": old, "new_str": new}))
    }

    pub fn add(path: &str, content: &str) -> Self {
        Self("add_document", json!({"title": "Note", "content": content, "path": path}))
    }

    pub fn delete(id: &str) -> Self {
        Self("delete_document", json!({"doc_id": id}))
    }

    pub fn rename(id: &str, to: &str) -> Self {
        Self("move_document", json!({"doc_id": id, "to": to}))
    }

    fn tag(ids: &[impl serde::Serialize], tag: &str) -> Self {
        Self("tag_documents", json!({"doc_ids": ids, "add": [tag]}))
    }

    pub fn undo(id: &str) -> Self {
        Self("restore_document", json!({"doc_id": id}))
    }

    /// Sends it without waiting, and gives the request's id.
    fn ask(&self, session: &mut Session) -> u64 {
        session.ask("tools/call", json!({"name": self.0, "arguments": self.1}))
    }

    #[track_caller]
    pub fn make(&self, session: &mut Session) {
        if let Err(error) = session.try_tool(self.0, self.1.clone()) {
            panic!("{self:?}: {error}");
        }
    }

    #[track_caller]
    pub fn refusal(&self, session: &mut Session) -> String {
        session.refusal(self.0, self.1.clone())
    }
}

/// `points` is as the `fail` crate reads it; `disk/swap.rs` says what `return` does.
fn serve_failing(home: &Home, points: &str) -> Session {
    Session::start(home.command(&["serve"]).env("FAILPOINTS", points))
}

/// Every file at any depth, hidden ones too, but not git's own.
fn paths_under(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| !path.ends_with(".git"));
    paths.flat_map(|path| if path.is_dir() { paths_under(&path) } else { vec![path] }).collect()
}

pub fn files_under(directory: &Path) -> Files {
    let read = |path: PathBuf| {
        let name = path.strip_prefix(directory).unwrap().to_str().unwrap().replace('\\', "/");
        (name, fs::read_to_string(path).unwrap())
    };
    paths_under(directory).into_iter().map(read).collect()
}

/// Comparing these with what is expected also finds a temporary file that was left.
fn files(home: &Home) -> Files {
    files_under(&home.note(""))
}

#[derive(Debug, Clone, Copy)]
enum Save {
    InPlace,
    ByRename,
}

impl Save {
    const BOTH: [Self; 2] = [Self::InPlace, Self::ByRename];

    /// As an editor would.
    fn write(self, home: &Home, path: &str, content: impl AsRef<[u8]>) {
        match self {
            Self::InPlace => home.write(path, content),
            Self::ByRename => {
                home.write(".editor.swp", content);
                fs::rename(home.note(".editor.swp"), home.note(path)).unwrap();
            }
        }
    }
}

/// The files in which a search finds the word. `within` is a folder or a directory.
fn found(session: &mut Session, word: &str, within: &str) -> BTreeSet<String> {
    let hits =
        session.found(json!({"query": format!("\"{word}\""), "path": within, "limit": 1000}));
    hits.iter().map(|hit| hit.split('#').next().unwrap().to_owned()).collect()
}

fn holding(files: &Files, word: &str) -> BTreeSet<String> {
    files.iter().filter(|(_, text)| text.contains(word)).map(|(path, _)| path.clone()).collect()
}

fn lists(session: &mut Session, files: &Files) -> bool {
    let ids: BTreeSet<String> = serde_json::from_str(&session.read("docs://documents")).unwrap();
    ids == files.keys().map(|path| format!("notes/{path}")).collect()
}

/// Whether the index has just these files, and each word in just those that hold it.
pub fn search_agrees(session: &mut Session, files: &Files, words: &[impl AsRef<str>]) -> bool {
    let mut words = words.iter().map(AsRef::as_ref);
    lists(session, files) && words.all(|it| found(session, it, "notes") == holding(files, it))
}

#[track_caller]
fn await_search(session: &mut Session, files: &Files, words: &[impl AsRef<str>]) {
    eventually(|| search_agrees(session, files, words));
}

/// The addresses of a document's revisions, the newest first.
fn revisions(session: &mut Session, path: &str) -> Vec<String> {
    column(&session.read_json(&format!("docs://history/notes/{path}")), "uri")
}

pub fn past_texts(session: &mut Session, path: &str) -> Vec<String> {
    revisions(session, path).iter().map(|uri| session.read(uri)).collect()
}

/// The numbers of the changes that clients have made.
fn changes(home: &Home) -> BTreeSet<i64> {
    let history = home.json(&["history", "--json", "--limit", "1000000"]);
    let made = history.as_array().unwrap().iter().filter(|it| it["client"] != "(outside)");
    made.map(|it| it["change"].as_i64().unwrap()).collect()
}

/// Lines of made-up words, from a vocabulary of 3,375.
fn prose(rng: &mut Rng, lines: usize) -> String {
    const SYLLABLES: [&str; 15] = [
        "ka", "lo", "mir", "en", "tu", "sa", "vel", "or", "pi", "dra", "ne", "qua", "bi", "zo",
        "ul",
    ];
    let mut word = || [(); 3].map(|()| SYLLABLES[rng.usize(..SYLLABLES.len())]).concat();
    (0..lines).map(|_| [(); 10].map(|()| word()).join(" ") + ".\n").collect()
}
