//! Bookwheel's own files are damaged or deleted, before a start and under a running server.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::json;

use super::{Call, await_search, files, past_texts, paths_under, prose, revisions, search_agrees};
use crate::support::{Home, Session, assert_has};

const WORDS: [&str; 4] = ["gearbox", "flywheel", "pulley", "ratchet"];
const HISTORY: &str = "home/data/history.db";

#[derive(Debug, Clone, Copy)]
enum Damage {
    Garbage,
    Truncation,
    FlippedBytes,
}

impl Damage {
    const ALL: [Self; 3] = [Self::Garbage, Self::Truncation, Self::FlippedBytes];

    /// In place, so that a process that has the file open sees it.
    fn inflict(self, path: &Path) {
        // A commit may have removed it since it was listed.
        let (Ok(mut bytes), Ok(mut file)) =
            (fs::read(path), fs::File::options().write(true).open(path))
        else {
            return;
        };
        let length = bytes.len();
        match self {
            Self::Garbage => Rng::with_seed(1).fill(&mut bytes),
            Self::Truncation => return file.set_len(length as u64 / 100).unwrap(),
            Self::FlippedBytes => {
                bytes[length / 50..length / 2].iter_mut().step_by(7).for_each(|it| *it ^= 4)
            }
        }
        file.write_all(&bytes).unwrap();
    }
}

/// A server that has made one edit, so that the index has a deletion too.
fn edited_home() -> (Home, Session) {
    let home = Home::with(&[("a.md", "gearbox\n")]);
    (0..6).for_each(|it| {
        home.write(&format!("{it}.md"), prose(&mut Rng::with_seed(it), 20) + "pulley")
    });
    let mut session = home.serve();
    assert!(search_agrees(&mut session, &files(&home), &WORDS));
    session.edit("a.md", "gearbox", "flywheel");
    (home, session)
}

/// With `spares_commit`, the index still opens, and only its segments are wrong.
fn index_files(home: &Home, spares_commit: bool) -> Vec<PathBuf> {
    let mut paths = paths_under(&home.path("home/cache"));
    paths.retain(|path| !(spares_commit && path.extension().is_some_and(|it| it == "json")));
    assert!(paths.len() > 5);
    paths
}

#[track_caller]
fn assert_works(home: &Home, session: &mut Session) {
    assert!(search_agrees(session, &files(home), &WORDS));
    session.edit("a.md", "flywheel", "ratchet");
    await_search(session, &files(home), &WORDS);
    Call::undo("a.md").make(session);
    await_search(session, &files(home), &WORDS);
    assert_eq!(home.text("a.md"), "flywheel\n");
}

#[test]
fn an_index_that_is_damaged_at_the_start_is_rebuilt() {
    let (home, _) = edited_home();
    for (damage, spares_commit) in Damage::ALL.into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        println!("{damage:?}, {spares_commit}");
        index_files(&home, spares_commit).iter().for_each(|path| damage.inflict(path));
        assert!(search_agrees(&mut home.serve(), &files(&home), &WORDS));
        index_files(&home, spares_commit).iter().for_each(|path| damage.inflict(path));
        assert_has(&home.run(&["search", "flywheel"]), &["doc://notes/a.md"]);
    }
}

#[test]
fn an_index_that_is_damaged_under_a_server_is_rebuilt() {
    let (home, mut session) = edited_home();
    for (damage, spares_commit) in Damage::ALL.into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        println!("{damage:?}, {spares_commit}");
        await_rest(&home, &mut session);
        index_files(&home, spares_commit).iter().for_each(|path| damage.inflict(path));
        assert_works(&home, &mut session);
    }
}

/// Waits until the watcher has been through every change so far. Cutting a file short at the
/// moment when it is being read ends the process.
fn await_rest(home: &Home, session: &mut Session) {
    session.subscribe("doc://notes/rest.md");
    session.notifications.clear();
    home.write("rest.md", fastrand::u64(..).to_string());
    session.updated("doc://notes/rest.md");
}

#[test]
fn an_index_that_reads_but_cannot_be_written_is_rebuilt() {
    let (home, mut session) = edited_home();
    let list = index_files(&home, false).into_iter().find(|it| it.ends_with(".managed.json"));
    Damage::Garbage.inflict(&list.unwrap());
    assert_works(&home, &mut session);
}

#[test]
fn a_cache_that_is_deleted_under_a_server_is_rebuilt() {
    let (home, mut session) = edited_home();
    await_rest(&home, &mut session);
    fs::remove_dir_all(home.path("home/cache")).unwrap();
    assert_works(&home, &mut session);

    // This time a write is the first to notice.
    await_rest(&home, &mut session);
    fs::remove_dir_all(home.path("home/cache")).unwrap();
    session.edit("notes/a.md", "flywheel", "ratchet");
    assert!(search_agrees(&mut session, &files(&home), &WORDS));
    assert_eq!(past_texts(&mut session, "a.md").last().unwrap(), "gearbox\n");
}

#[track_caller]
fn assert_set_aside(home: &Home, session: &mut Session) {
    let damaged = fs::read(home.path(HISTORY)).unwrap();
    assert_works(home, session);
    let status = session.read_json("docs://status");
    let kept = status["damaged_history"].as_array().unwrap();
    assert!(kept.iter().any(|path| fs::read(path.as_str().unwrap()).unwrap() == damaged));
}

#[test]
fn a_damaged_history_is_set_aside_and_a_new_one_begins() {
    let (home, mut session) = edited_home();
    for damage in Damage::ALL {
        println!("{damage:?}");
        await_rest(&home, &mut session);
        damage.inflict(&home.path(HISTORY));
        assert_set_aside(&home, &mut session);
    }
    drop(session);
    // SQLite finds nothing wrong with a table whose column has another name.
    let mut bytes = fs::read(home.path(HISTORY)).unwrap();
    let at = bytes.windows(7).position(|it| it == b"summary").unwrap();
    bytes[at] = b'z';
    fs::write(home.path(HISTORY), &bytes).unwrap();
    let mut session = home.serve();
    assert_works(&home, &mut session);
    let kept = &session.read_json("docs://status")["damaged_history"];
    assert_eq!(kept.as_array().unwrap().len(), Damage::ALL.len() + 1);
}

#[test]
fn a_damaged_content_is_refused_and_no_later_revision_builds_on_it() {
    let text = prose(&mut Rng::with_seed(1), 20);
    let home = Home::with(&[("a.md", &format!("{text}gearbox"))]);
    home.serve().edit("a.md", "gearbox", "flywheel");
    // SQLite fills a page from its end, so the last zstd frame is the first that was stored.
    let mut bytes = fs::read(home.path(HISTORY)).unwrap();
    let frame = bytes.windows(4).rposition(|it| it == [0x28, 0xb5, 0x2f, 0xfd]).unwrap();
    bytes[frame + 200] ^= 1;
    fs::write(home.path(HISTORY), bytes).unwrap();

    let mut session = home.serve();
    let oldest = revisions(&mut session, "a.md").pop().unwrap();
    assert_has(&session.refusal("read_doc_contents", json!({"doc_id": oldest})), &["damaged"]);
    Call::delete("a.md").make(&mut session);
    Call::undo("a.md").make(&mut session);
    assert_eq!(home.text("a.md"), format!("{text}flywheel"));
}
