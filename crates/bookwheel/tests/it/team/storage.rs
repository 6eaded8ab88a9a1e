//! One suite, run on both kinds of storage.

use std::fs;
use std::process::Command;
use std::thread;

use fastrand::Rng;
use serde_json::json;

use super::Team;
use crate::durability::model::Model;
use crate::durability::{Call, Files, files_under, past_texts, search_agrees};
use crate::support::{Home, Session, assert_has, column, eventually, succeeded};

macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod on_disk {
            $(#[test]
            fn $test() {
                super::$test(&super::Storage::Disk(super::Home::new()));
            })*
        }
        mod in_postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL"]
            fn $test() {
                super::$test(&super::Storage::Database(super::Team::new()));
            })*
        }
    };
}

on_both!(
    random_changes_agree_with_the_model,
    bytes_are_kept_and_formats_converted,
    names_that_are_taken_or_unsafe_are_refused,
    a_move_forwards_and_a_run_is_undone,
    writers_in_several_processes_lose_nothing,
    outside_changes_reach_search_and_subscribers,
    a_purge_erases_the_past,
);

enum Storage {
    Disk(Home),
    Database(Team),
}

impl Storage {
    fn home(&self) -> &Home {
        match self {
            Self::Disk(home) | Self::Database(Team { home, .. }) => home,
        }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        match self {
            Self::Disk(home) => home.command(arguments),
            Self::Database(team) => team.command(arguments),
        }
    }

    /// Writes files past Bookwheel's tools.
    fn put(&self, files: &[(&str, &[u8])]) {
        files.iter().for_each(|(path, bytes)| self.home().write(path, bytes));
        if let Self::Database(team) = self {
            team.run(&["import", "notes"]);
        }
    }

    fn serve(&self) -> Session {
        Session::start(&mut self.command(&["serve"]))
    }

    fn directory(&self) -> std::path::PathBuf {
        let Self::Database(team) = self else { return self.home().note("") };
        let _ = fs::remove_dir_all(team.home.path("out"));
        team.run(&["export", "notes=out"]);
        team.home.path("out")
    }

    fn files(&self) -> Files {
        files_under(&self.directory())
    }
}

fn random_changes_agree_with_the_model(storage: &Storage) {
    storage.put(&[]);
    let (mut rng, mut model, mut session) = (Rng::with_seed(5), Model::default(), storage.serve());
    for step in 0..40 {
        let (call, _, next) = model.random_call(&mut rng, &mut session);
        call.make(&mut session);
        let words = [model.words(), next.words()].concat();
        model = next;
        assert_eq!(storage.files(), model.files(), "step {step}: {call:?}");
        assert!(search_agrees(&mut session, &model.files(), &words), "step {step}: {call:?}");
    }
    model.assert_whole_history(&mut storage.serve());
}

fn bytes_are_kept_and_formats_converted(storage: &Storage) {
    let pdf = crate::formats::pdf(&["The report is about flywheels on this page."]);
    storage.put(&[("a.txt", b"fa\xe7ade d\xe9j\xe0 old\r\n"), ("r.pdf", &pdf), ("empty.md", b"")]);
    let mut session = storage.serve();
    session.edit("a.txt", "old", "new");
    assert_eq!(
        fs::read(storage.directory().join("a.txt")).unwrap(),
        b"fa\xe7ade d\xe9j\xe0 new\r\n"
    );
    eventually(|| session.find("flywheels") == ["r.pdf#page=1"]);
    assert_eq!(session.read("doc://notes/empty.md"), "");
    assert_eq!(session.search(json!({"query": "déjà new", "exact": true}))["total"], 1);
}

fn names_that_are_taken_or_unsafe_are_refused(storage: &Storage) {
    storage.put(&[("a.md", b"a"), ("d.md/b.md", b"b")]);
    let (old, mut session) = (storage.files(), storage.serve());
    let long = format!("{}.md", "x".repeat(300));
    for path in ["a.md", "d.md", "a.md/c.md", ".git/c.md", ".c.md", "../c.md", "c\0.md", &long] {
        Call::add(path, "x").refusal(&mut session);
    }
    assert_has(&Call::rename("a.md", "d.md/b.md").refusal(&mut session), &["already exists"]);
    assert_eq!(storage.files(), old);
    Call::rename("a.md", "d.md").make(&mut session);
    assert!(storage.files().contains_key("d.md/a.md"));
}

fn a_move_forwards_and_a_run_is_undone(storage: &Storage) {
    storage.put(&[("a.md", b"# A\n[b](b.md) [dir](d)\n"), ("b.md", b"[[a]]\n"), ("d/c.md", b"c")]);
    let (old, mut session) = (storage.files(), storage.serve());
    Call::rename("a.md", "e/z.md").make(&mut session);
    assert_eq!(session.contents("doc://notes/a.md")["uri"], "doc://notes/e/z.md");
    assert_eq!(storage.files()["e/z.md"], "# A\n[b](../b.md) [dir](../d)\n");
    assert_eq!(
        session.read_json("docs://outline/notes/e/z.md")["links_in"],
        json!(["doc://notes/b.md"])
    );
    Call::delete("d/c.md").make(&mut session);
    succeeded(&mut storage.command(&["restore", "--since", "1h", "--client", "TESTER"]));
    assert_eq!(storage.files(), old);
}

fn writers_in_several_processes_lose_nothing(storage: &Storage) {
    storage.put(&[("a.md", b"END")]);
    let words: Vec<_> = (0..16).map(|number| format!("line{number:02}")).collect();
    thread::scope(|scope| {
        for words in words.chunks(4) {
            scope.spawn(move || {
                let mut session = storage.serve();
                words
                    .iter()
                    .for_each(|it| drop(session.edit("a.md", "END", &format!("{it}\nEND"))));
            });
        }
    });
    let mut lines: Vec<_> = storage.files()["a.md"].lines().map(String::from).collect();
    lines.sort();
    assert_eq!(lines[1..], words);
}

fn outside_changes_reach_search_and_subscribers(storage: &Storage) {
    storage.put(&[("a.md", b"gearbox"), ("b.md", b"lever")]);
    let mut session = storage.serve();
    assert_eq!(session.find("gearbox"), ["a.md"]);
    session.subscribe("doc://notes/a.md");
    fs::remove_file(storage.home().note("b.md")).unwrap();
    storage.put(&[("a.md", b"flywheel #parts")]);
    session.updated("doc://notes/a.md");
    session.notified("notifications/resources/list_changed", None);
    eventually(|| search_agrees(&mut session, &storage.files(), &["gearbox", "flywheel", "lever"]));
    assert_eq!(column(&session.read_json("docs://tags"), "tag"), ["parts"]);
}

fn a_purge_erases_the_past(storage: &Storage) {
    storage.put(&[("a.md", b"one"), ("b.md", b"one")]);
    let mut session = storage.serve();
    ["a.md", "b.md"].iter().for_each(|id| drop(session.edit(id, "one", "two")));
    succeeded(&mut storage.command(&["purge", "a.md"]));
    assert!(past_texts(&mut session, "a.md").is_empty());
    assert_eq!(past_texts(&mut session, "b.md"), ["two", "one"]);
}
