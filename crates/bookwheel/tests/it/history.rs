use std::fs;

use serde_json::json;

use crate::support::{Home, Session, assert_has, column, eventually, failed, succeeded};

fn undo(session: &mut Session, id: &str) -> String {
    session.tool("restore_document", json!({"doc_id": id}))
}

#[test]
fn each_revision_says_who_and_what_and_can_be_read_and_restored() {
    let home = Home::with(&[("a.md", "one\n")]);
    let mut session = home.serve();
    session.edit("a.md", "one", "two");
    session.edit("a.md", "two", "three");
    let history = session.read_json("docs://history/notes/a.md");
    assert_eq!(column(&history, "client"), ["tester", "tester", "(outside)"]);
    assert_eq!(history[0]["summary"], "+1 -1 lines: three");
    let contents: Vec<_> = column(&history, "uri").iter().map(|uri| session.read(uri)).collect();
    assert_eq!(contents, ["three\n", "two\n", "one\n"]);
    assert_has(&home.run(&["history", "a.md"]), &["edit by tester", "-two\n+three"]);

    session.tool("restore_document", json!({"doc_id": "a.md", "revision": history[2]["revision"]}));
    assert_eq!(home.text("a.md"), "one\n");
    undo(&mut session, "a.md");
    assert_eq!(home.text("a.md"), "three\n");
    assert_has(
        &session.refusal("restore_document", json!({"doc_id": "a.md", "revision": 99})),
        &["no revision 99"],
    );
}

#[test]
fn undo_walks_back_and_can_itself_be_undone() {
    let home = Home::with(&[("a.md", "one")]);
    let mut session = home.serve();
    session.edit("a.md", "one", "two");
    session.edit("a.md", "two", "three");
    undo(&mut session, "a.md");
    assert_eq!(home.text("a.md"), "two");
    let second = home.run(&["restore", "a.md"]);
    assert_eq!(home.text("a.md"), "one");
    assert_has(
        &session.refusal("restore_document", json!({"doc_id": "a.md"})),
        &["no change left"],
    );
    home.run(&["restore", "--change", second.split_whitespace().last().unwrap()]);
    assert_eq!(home.text("a.md"), "two");
    undo(&mut session, "a.md");
    assert_eq!(home.text("a.md"), "one");
}

#[test]
fn a_deleted_document_is_read_from_history_and_comes_back() {
    let home = Home::with(&[("dir/a.md", "gearbox")]);
    let mut session = home.serve();
    session.tool("delete_document", json!({"doc_id": "a.md"}));
    assert!(session.find("gearbox").is_empty() && !home.note("dir/a.md").exists());
    assert_has(&session.refusal("read_doc_contents", json!({"doc_id": "a.md"})), &["restored"]);
    let uri = column(&session.read_json("docs://history/notes/dir/a.md"), "uri").remove(0);
    assert_eq!(session.read(&uri), "gearbox");
    fs::remove_dir(home.note("dir")).unwrap();
    undo(&mut session, "a.md");
    assert_eq!(session.find("gearbox"), ["dir/a.md"]);

    fs::remove_file(home.note("dir/a.md")).unwrap();
    undo(&mut session, "a.md");
    assert_eq!(home.text("dir/a.md"), "gearbox");
}

#[test]
fn what_the_user_typed_since_becomes_a_revision_first() {
    let home = Home::with(&[("a.md", "one\n")]);
    let mut session = home.serve();
    session.edit("a.md", "one", "two");
    home.write("a.md", "two\ntyped by hand\n");
    let answer = undo(&mut session, "a.md");
    assert_eq!(home.text("a.md"), "one\n");
    let kept = &session.read_json("docs://history/notes/a.md")[1];
    assert_has(&answer, &[&format!("kept as revision {}", kept["revision"])]);
    assert_eq!(session.read(kept["uri"].as_str().unwrap()), "two\ntyped by hand\n");
}

#[test]
fn a_whole_run_is_undone_and_others_work_stays() {
    let home = Home::with(&[("a.md", "1\n2\n3\n4\n5\n"), ("b.md", "b"), ("c.md", "c")]);
    let mut model = Session::start_as(&mut home.command(&["serve"]), "model", "2025-11-25");
    model.edit("a.md", "1", "one");
    home.serve().edit("a.md", "5", "five");
    model.tool("move_document", json!({"doc_id": "b.md", "to": "moved.md"}));
    model.edit("moved.md", "b", "B");
    model.tool("add_document", json!({"title": "b", "content": "usurper"}));
    model.tool("delete_document", json!({"doc_id": "c.md"}));
    home.write("a.md", "one\n2\nby hand\n4\nfive\n");
    let state = || {
        ["a.md", "b.md", "c.md", "moved.md"]
            .map(|path| fs::read_to_string(home.note(path)).unwrap_or_default())
    };
    let after_run = state();

    assert_has(
        &failed(&mut home.command(&["restore", "--since", "1h", "--client", "nobody"]), 1),
        &["model"],
    );
    assert_has(
        &home.run(&["restore", "--since", "1h", "--client", "model", "--dry-run"]),
        &["Would restore", "c.md"],
    );
    assert_eq!(state(), after_run);
    let answer = home.run(&["restore", "--since", "1h", "--client", "model"]);
    assert_eq!(state(), ["1\n2\nby hand\n4\nfive\n", "b", "c", ""]);
    assert_has(
        &home.run(&["restore", "--since", "1h", "--client", "model"]),
        &["Nothing to restore"],
    );
    home.run(&["restore", "--change", answer.split_whitespace().last().unwrap()]);
    assert_eq!(state(), after_run);
}

#[test]
fn an_old_address_reads_and_names_the_new_until_another_takes_it() {
    let home = Home::with(&[("a.md", "# T\nfirst")]);
    let mut session = home.serve();
    session.subscribe("doc://notes/a.md");
    session.tool("move_document", json!({"doc_id": "a.md", "to": "b.md"}));
    session.updated("doc://notes/a.md");
    fs::rename(home.note("b.md"), home.note("c.md")).unwrap();
    eventually(|| session.find("first") == ["c.md#t"]);
    assert_eq!(session.contents("doc://notes/a.md#t")["uri"], "doc://notes/c.md#t");
    assert_has(
        &session.tool("read_doc_contents", json!({"doc_id": "notes/b.md"})),
        &["first", "moved to doc://notes/c.md"],
    );
    assert_eq!(
        column(&session.read_json("docs://history/notes/c.md"), "action"),
        ["move", "original"]
    );
    home.write("a.md", "second");
    assert_eq!(session.read("doc://notes/a.md"), "second");
}

#[test]
fn a_rename_while_nothing_runs_is_followed_too() {
    let home = Home::with(&[("a.md", "words")]);
    home.run(&["index"]);
    fs::rename(home.note("a.md"), home.note("b.md")).unwrap();
    assert_eq!(home.run(&["read", "doc://notes/a.md"]), "words");
}

#[test]
fn history_outlives_the_cache_and_the_folder_s_name_and_place() {
    let home = Home::with(&[("a.md", "one")]);
    home.serve().edit("a.md", "one", "two");
    let old_path = home.note("").canonicalize().unwrap();
    fs::remove_dir_all(home.path("home/cache")).unwrap();
    let history =
        |folder: &str| succeeded(home.bare_command().args(["history", "a.md", "--folder", folder]));
    assert_has(&history("renamed=notes"), &["renamed/a.md", "+two"]);

    // A copy, as on another disk, is a new folder until it is linked.
    home.write("../copy/a.md", "two");
    assert_has(&history("copy"), &["No changes"]);
    succeeded(home.bare_command().args(["relink", old_path.to_str().unwrap(), "--folder", "copy"]));
    fs::rename(home.path("copy"), home.path("moved")).unwrap();
    assert_has(&history("moved"), &["+two"]);
}

#[test]
fn a_purge_erases_just_what_was_asked() {
    let home = Home::with(&[("secret.md", "hunter2\n"), ("a.md", "one\n")]);
    let mut session = home.serve();
    session.edit("secret.md", "hunter2", "hunter3");
    session.edit("a.md", "one", "two");
    let cut =
        session.read_json("docs://history/notes/a.md")[0]["time"].as_str().unwrap().to_owned();
    session.edit("a.md", "two", "three");
    assert_eq!(home.run(&["purge", "secret.md"]), "Erased 2 revisions.\n");
    assert!(
        !String::from_utf8_lossy(&fs::read(home.path("home/data/history.db")).unwrap())
            .contains("hunter")
    );
    assert_eq!(home.run(&["purge", "--before", &cut]), "Erased 1 revision.\n");
    undo(&mut session, "a.md");
    undo(&mut session, "a.md");
    assert_eq!((home.text("a.md"), home.text("secret.md")), ("one\n".into(), "hunter3\n".into()));
    assert_has(&failed(&mut home.command(&["purge"]), 2), &["--before"]);
}

#[test]
fn a_newer_history_is_refused_untouched() {
    let home = Home::with(&[("a.md", "one")]);
    home.serve().edit("a.md", "one", "two");
    let file = home.path("home/data/history.db");
    let mut bytes = fs::read(&file).unwrap();
    // SQLite's header keeps `user_version` here.
    bytes[60..64].copy_from_slice(&99_u32.to_be_bytes());
    fs::write(&file, &bytes).unwrap();
    let mut session = home.serve();
    assert_has(
        &session
            .refusal("edit_document", json!({"doc_id": "a.md", "old_str": "two", "new_str": "3"})),
        &["newer Bookwheel"],
    );
    assert_eq!(session.read("doc://notes/a.md"), "two");
    assert_eq!(fs::read(&file).unwrap(), bytes);
}

#[cfg(unix)]
#[test]
fn history_and_cache_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::with(&[("a.md", "one")]);
    home.serve().edit("a.md", "one", "two");
    for path in ["home/data", "home/data/history.db", "home/cache"] {
        assert_eq!(
            fs::metadata(home.path(path)).unwrap().permissions().mode() & 0o077,
            0,
            "{path}"
        );
    }
}

#[test]
fn an_undone_run_names_the_edits_that_it_overrides_and_is_not_redone_by_one_document() {
    let home = Home::with(&[("a.md", "- milk\n"), ("b.md", "one\n"), ("c.md", "c")]);
    let mut session = home.serve();
    session.tool("write_section", json!({"doc_id": "a.md", "content": "- eggs"}));
    session.edit("b.md", "one", "two");
    session.tool("delete_document", json!({"doc_id": "c.md"}));
    home.write("a.md", "- milk\n- eggs\n- mine\n");
    home.write("b.md", "two, mine\n");
    let overridden = "in their history:\n- doc://notes/b.md\n";
    assert_has(&home.run(&["restore", "--since", "1h", "--dry-run"]), &[overridden]);
    assert_has(&home.run(&["restore", "--since", "1h"]), &[overridden]);
    let state = || ["a.md", "b.md", "c.md"].map(|path| home.text(path));
    assert_eq!(state(), ["- milk\n- mine\n", "one\n", "c"]);
    undo(&mut session, "b.md");
    assert_eq!(state(), ["- milk\n- mine\n", "two, mine\n", "c"]);
}
