//! A disk that is full, a file that is read-only, a folder that is gone.

use std::fs;
use std::io::{self, Read, Seek, SeekFrom};

use super::{Call, await_search, changes, files, holding, search_agrees, serve_failing};
use crate::support::{Home, assert_has, eventually};

const WORDS: [&str; 3] = ["gearbox", "flywheel", "shifted"];

fn home() -> Home {
    Home::with(&[("a.md", "gearbox\n"), ("b.md", "[[a]]\n")])
}

fn edit() -> Call {
    Call::edit("notes/a.md", "gearbox", "flywheel")
}

fn tag_both() -> Call {
    Call::tag(&["a.md", "b.md"], "shifted")
}

pub fn make_read_only(home: &Home, path: &str) {
    let mut permissions = fs::metadata(home.note(path)).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(home.note(path), permissions).unwrap();
}

#[test]
fn a_full_disk_refuses_each_write_and_changes_nothing() {
    let home = home();
    let old = files(&home);
    let calls = [edit(), Call::add("c.md", "flywheel"), Call::rename("a.md", "z.md"), tag_both()];
    let mut session = serve_failing(&home, &format!("disk-full={}*return", calls.len()));
    for call in calls {
        assert_has(&call.refusal(&mut session), &["cannot write", "space"]);
        assert_eq!(files(&home), old, "{call:?}");
    }
    assert!(changes(&home).is_empty());
    await_search(&mut session, &old, &WORDS);
    edit().make(&mut session);
    assert_eq!(home.text("a.md"), "flywheel\n");
}

/// The folder, the history and the cache share the disk, which gains a page of room at a time.
#[test]
#[ignore = "bench/soak runs it, on a small disk of its own"]
fn long_run_on_a_full_disk() {
    const SMALL_DISK: u64 = 32 << 20;
    let home = home();
    let mut session = home.serve();
    tag_both().make(&mut session);
    let mut ballast = fs::File::create(home.path("ballast")).unwrap();
    let mut fill = |room: u64| {
        ballast.seek(SeekFrom::End(0)).unwrap();
        io::copy(&mut io::repeat(1).take(SMALL_DISK), &mut ballast).expect_err("TMPDIR is large");
        ballast.set_len(ballast.metadata().unwrap().len().saturating_sub(room)).unwrap();
    };
    let (mut refused, mut made) = (0, 0);
    for pages in 0..60 {
        let (old, tag) = (files(&home), format!("tag{pages}x"));
        let Call(tool, arguments) = Call::tag(&["notes/a.md", "notes/b.md"], &tag);
        fill(pages * 4096);
        let answer = session.try_tool(tool, arguments);
        fill(SMALL_DISK);
        assert_eq!(changes(&home).len(), 1 + made + usize::from(answer.is_ok()), "{answer:?}");
        match answer {
            Ok(_) => {
                assert_eq!(holding(&files(&home), &tag).len(), 2);
                made += 1;
            }
            Err(error) => {
                assert!(error.contains("full") || error.contains("space"), "{error}");
                assert_eq!(files(&home), old);
                refused += 1;
            }
        }
        await_search(&mut session, &files(&home), &[tag]);
    }
    println!("full disk: {refused} changes refused whole, {made} made whole");
    assert!(refused > 0 && made > 0);
}

#[test]
fn a_change_that_a_full_disk_keeps_half_made_is_taken_back_once_there_is_room() {
    let home = home();
    let old = files(&home);
    let mut session = serve_failing(&home, "disk-full=1*off->return");
    assert_has(&tag_both().refusal(&mut session), &["cannot write notes/b.md"]);
    // History can be read meanwhile.
    assert_eq!(session.read_json("docs://history/notes/a.md")[0]["action"], "tag");
    drop(session);
    assert!(search_agrees(&mut home.serve(), &old, &WORDS));
    assert_eq!(files(&home), old);
    assert!(changes(&home).is_empty());
}

#[test]
fn a_read_only_file_is_left_alone_and_so_is_the_rest_of_its_change() {
    let home = home();
    make_read_only(&home, "b.md");
    let old = files(&home);
    let mut session = home.serve();
    let calls = [Call::edit("b.md", "a", "z"), Call::delete("b.md"), Call::rename("a.md", "z.md")];
    for call in calls.iter().chain([&tag_both()]) {
        assert_has(&call.refusal(&mut session), &["notes/b.md", "read-only"]);
        assert_eq!(files(&home), old, "{call:?}");
    }
    assert!(changes(&home).is_empty());
}

#[test]
fn a_folder_that_vanishes_is_reported_and_followed_when_it_returns() {
    let home = home();
    let mut session = home.serve();
    edit().make(&mut session);
    await_search(&mut session, &files(&home), &WORDS);
    fs::rename(home.path("notes"), home.path("away")).unwrap();
    assert_has(&Call::add("c.md", "x").refusal(&mut session), &["cannot open the folder"]);
    assert_has(&Call::undo("notes/a.md").refusal(&mut session), &["cannot open the folder"]);
    assert!(!home.path("notes").exists());
    eventually(|| {
        session.search(serde_json::json!({"query": "flywheel"})).to_string().contains("out of date")
    });
    assert_eq!(session.find("flywheel"), ["a.md"]);

    home.write("../away/c.md", "shifted");
    fs::rename(home.path("away"), home.path("notes")).unwrap();
    await_search(&mut session, &files(&home), &WORDS);
    home.write("c.md", "flywheel");
    await_search(&mut session, &files(&home), &WORDS);
    Call::undo("notes/a.md").make(&mut session);
    assert_eq!(home.text("a.md"), "gearbox\n");
}
