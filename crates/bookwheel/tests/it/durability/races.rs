//! Other writers: more servers, and an editor that saves in the middle of a change.

use std::{fs, thread};

use serde_json::Value;

use super::{Call, Files, Save, changes, files, past_texts, search_agrees, serve_failing};
use crate::support::{Home, assert_has, eventually};

const OLD: &str = "gearbox\n";
const TYPED: &str = "gearbox\ntyped\n";

#[test]
fn ten_processes_edit_one_document_and_lose_nothing() {
    const EDITS: usize = 3;
    let home = Home::with(&[("a.md", "END")]);
    let mut sessions: Vec<_> = (0..10).map(|_| home.serve()).collect();
    let words: Vec<_> = (0..sessions.len() * EDITS).map(|it| format!("line{it:02}")).collect();
    thread::scope(|scope| {
        for (session, words) in sessions.iter_mut().zip(words.chunks(EDITS)) {
            scope.spawn(move || {
                for word in words {
                    session.edit("a.md", "END", &format!("{word}\nEND"));
                    assert_eq!(session.find(word), ["a.md"]);
                }
            });
        }
    });
    let mut lines: Vec<_> = home.text("a.md").lines().map(String::from).collect();
    lines.sort();
    assert_eq!(lines[1..], words);
    assert_eq!(changes(&home).len(), words.len());
    assert!(search_agrees(&mut sessions[0], &files(&home), &words));
}

/// Stalls `call` after its last look at the file, and runs `meanwhile`. Gives the call's result,
/// unless one of the further `points` ends the server.
fn interrupt(home: &Home, call: &Call, points: &str, meanwhile: impl FnOnce()) -> Option<Value> {
    let mut session = serve_failing(home, &format!("before-swap=1*return(gate);{points}"));
    let id = call.ask(&mut session);
    eventually(|| home.path("gate").exists());
    meanwhile();
    fs::remove_file(home.path("gate")).unwrap();
    session.answer(id).map(|mut answer| answer["result"].take())
}

fn only(text: &str) -> Files {
    Files::from([("a.md".into(), text.into())])
}

fn edit() -> Call {
    Call::edit("a.md", "gearbox", "flywheel")
}

#[test]
fn an_edit_is_made_on_top_of_a_save_that_lands_under_it() {
    for save in Save::BOTH {
        let home = Home::with(&[("a.md", OLD)]);
        interrupt(&home, &edit(), "", || save.write(&home, "a.md", TYPED)).unwrap();
        assert_eq!(files(&home), only("flywheel\ntyped\n"), "{save:?}");
        assert_eq!(past_texts(&mut home.serve(), "a.md"), ["flywheel\ntyped\n", TYPED, OLD]);
    }
}

#[test]
fn a_save_that_lands_under_a_deletion_is_what_comes_back() {
    for save in Save::BOTH {
        let home = Home::with(&[("a.md", OLD)]);
        interrupt(&home, &Call::delete("a.md"), "", || save.write(&home, "a.md", TYPED)).unwrap();
        assert_eq!(files(&home), Files::new());
        home.run(&["restore", "a.md"]);
        assert_eq!(files(&home), only(TYPED), "{save:?}");
    }
}

#[test]
fn a_save_that_a_crash_leaves_displaced_is_put_back() {
    for (save, call) in
        Save::BOTH.into_iter().flat_map(|it| [(it, edit()), (it, Call::delete("a.md"))])
    {
        let home = Home::with(&[("a.md", OLD)]);
        let typing = || save.write(&home, "a.md", TYPED);
        assert_eq!(interrupt(&home, &call, "after-exchange=return", typing), None);
        assert!(changes(&home).is_empty());
        assert_eq!(files(&home), only(TYPED), "{save:?} {call:?}");
    }
}

#[test]
fn a_displaced_save_whose_place_has_moved_on_goes_into_history() {
    let home = Home::with(&[("a.md", OLD)]);
    assert_eq!(
        interrupt(&home, &edit(), "after-exchange=return", || home.write("a.md", TYPED)),
        None
    );
    home.write("a.md", "newer");
    assert_eq!(past_texts(&mut home.serve(), "a.md"), [TYPED, OLD]);
    assert_eq!(files(&home), only("newer"));
}

#[test]
fn a_file_that_takes_the_new_name_first_is_not_overwritten() {
    for call in [Call::add("b.md", "flywheel"), Call::rename("a.md", "b.md")] {
        let home = Home::with(&[("a.md", OLD)]);
        let result = interrupt(&home, &call, "", || home.write("b.md", TYPED)).unwrap();
        assert_has(&result.to_string(), &["already exists"]);
        assert_eq!(files(&home).into_values().collect::<Vec<_>>(), [OLD, TYPED]);
        assert!(changes(&home).is_empty());
    }
}

#[test]
fn a_change_to_several_starts_again_when_a_later_one_is_saved() {
    let home = Home::with(&[("a.md", OLD), ("b.md", "[[a]]\n")]);
    interrupt(&home, &Call::rename("a.md", "z.md"), "", || home.write("b.md", "[[a]] typed\n"));
    assert_eq!(files(&home).into_values().collect::<Vec<_>>(), ["[[z]] typed\n", OLD]);
    assert_eq!(changes(&home).len(), 1);
    home.run(&["restore", "z.md"]);
    assert_eq!(files(&home).into_values().collect::<Vec<_>>(), [OLD, "[[a]] typed\n"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_save_in_place_is_waited_for_until_its_file_is_closed() {
    use std::io::Write;

    let home = Home::with(&[("a.md", OLD)]);
    let open = || fs::File::options().append(true).open(home.note("a.md")).unwrap();
    let mut editor = None;
    // It opens the file after our last look, and is still not done when we give up.
    let result = interrupt(&home, &edit(), "", || editor = Some(open())).unwrap();
    assert_has(&result.to_string(), &["open for writing"]);

    let mut session = home.serve();
    let id = edit().ask(&mut session);
    thread::sleep(std::time::Duration::from_millis(200));
    editor.take().unwrap().write_all(b"typed\n").unwrap();
    session.answer(id).unwrap();
    assert_eq!(files(&home), only("flywheel\ntyped\n"));
}
