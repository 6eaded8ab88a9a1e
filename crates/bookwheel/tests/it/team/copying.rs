//! `import` and `export`.

use std::fs;

use serde_json::json;

use super::Team;
use crate::durability::Call;
use crate::support::{Home, assert_has, failed};

#[test]
fn the_commands_say_that_they_need_a_database() {
    let home = Home::new();
    for arguments in [&["import", "notes"][..], &["export", "out"], &["token", "list"]] {
        assert_has(&failed(home.bare_command().args(arguments), 1), &["BOOKWHEEL_DATABASE_URL"]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_export_gives_back_each_byte_and_overwrites_nothing() {
    let team = Team::with(&[("notes/.env", "hidden"), ("other/o.md", "o")]);
    let bytes: Vec<u8> = (0..=255).cycle().take(100_000).collect();
    let names = ["raw.bin", "d/100% 'é'; --.md", "back\\slash.txt"];
    names.iter().for_each(|name| team.home.write(name, &bytes));
    assert_has(&team.run(&["import", "notes"]), &["3 added"]);
    team.run(&["export", "all"]);
    team.run(&["export", "one/notes"]);
    for (name, root) in names.iter().flat_map(|it| [(it, "all/notes"), (it, "one/notes")]) {
        let (file, original) = (team.home.path(root).join(name), team.home.note(name));
        assert_eq!(fs::read(&file).unwrap(), bytes);
        let modified = |path: std::path::PathBuf| path.metadata().unwrap().modified().unwrap();
        assert_eq!(modified(file), modified(original));
    }
    assert!(!team.home.path("all/notes/.env").exists());
    fs::write(team.home.path("all/other/o.md"), "mine").unwrap();
    assert_has(&failed(&mut team.command(&["export", "all"]), 1), &["1 file", "left alone"]);
    assert_eq!(fs::read(team.home.path("all/other/o.md")).unwrap(), b"mine");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_import_sends_only_changes_and_leaves_conflicts_alone() {
    let names = ["same", "ours", "theirs", "both", "gone", "gone-but-edited", "dropped"];
    let team = Team::new();
    names.iter().for_each(|name| team.home.write(&format!("{name}.md"), "old"));
    team.run(&["import", "notes"]);
    let position = || team.cluster.sql("SELECT position FROM bookwheel.folders");
    let before = position();
    assert_has(&team.run(&["import", "notes"]), &["0 added, 0 changed, 0 deleted, 7 unchanged"]);
    assert_eq!(position(), before);

    let mut session = team.serve();
    for name in ["theirs", "both", "gone-but-edited"] {
        session.edit(name, "old", "theirs");
    }
    Call::delete("dropped.md").make(&mut session);
    Call::add("new.md", "theirs").make(&mut session);
    ["ours.md", "both.md", "new.md"].iter().for_each(|path| team.home.write(path, "ours"));
    ["gone.md", "gone-but-edited.md"]
        .iter()
        .for_each(|it| fs::remove_file(team.home.note(it)).unwrap());
    for counts in ["1 changed, 1 deleted", "0 changed, 0 deleted"] {
        let output = team.command(&["import", "notes"]).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        let conflicts =
            "Conflict: notes/both.md\nConflict: notes/gone-but-edited.md\nConflict: notes/new.md\n";
        assert_has(&String::from_utf8_lossy(&output.stdout), &[counts, conflicts]);
    }
    let texts =
        ["ours", "theirs", "both"].map(|name| session.read(&format!("doc://notes/{name}.md")));
    assert_eq!(texts, ["ours", "theirs", "theirs"]);
    assert_has(
        &session.refusal("read_doc_contents", json!({"doc_id": "dropped.md"})),
        &["no longer"],
    );

    team.run(&["import", "--overwrite", "notes"]);
    assert_eq!(session.read("doc://notes/both.md"), "ours");
    assert_eq!(session.read_json("docs://history/notes/both.md")[0]["client"], "import");
    Call::undo("both.md").make(&mut session);
    assert_eq!(session.read("doc://notes/both.md"), "theirs");

    fs::create_dir_all(team.home.path("empty")).unwrap();
    assert_has(&failed(&mut team.command(&["import", "notes=empty"]), 1), &["would delete all"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_file_and_a_directory_never_share_a_name_and_a_later_import_can_be_undone() {
    let team = Team::with(&[("notes/kept.md", "k"), ("notes/f.md", "f")]);
    let mut session = team.serve();
    ["g.md", "d.md/in.md"].iter().for_each(|path| Call::add(path, "x").make(&mut session));
    let before = session.read("docs://documents");
    fs::remove_file(team.home.note("f.md")).unwrap();
    ["g.md/x.md", "d.md", "f.md/x.md"].iter().for_each(|path| team.home.write(path, "y"));
    let output = team.command(&["import", "notes"]).output().unwrap().stdout;
    let expected = "1 added, 0 changed, 1 deleted, 1 unchanged\nConflict: notes/d.md\nConflict: notes/g.md/x.md\n";
    assert_has(&String::from_utf8_lossy(&output), &[expected]);
    team.run(&["restore", "--since", "1h", "--client", "import"]);
    assert_eq!(session.read("docs://documents"), before);
}
