//! The process ends at each step of each kind of write.

use serde_json::json;

use super::{Call, Files, changes, files, search_agrees, serve_failing};
use crate::support::Home;

const POINTS: [&str; 6] =
    ["recorded", "temporary-created", "before-swap", "after-exchange", "applied", "marked"];
const WORDS: [&str; 4] = ["gearbox", "flywheel", "pulley", "shifted"];

fn home() -> Home {
    Home::with(&[("a.md", "gearbox [b](b.md)\n"), ("b.md", "pulley [[a]]\n"), ("c.md", "lever\n")])
}

/// Gives `run` a setting that ends the process at each passage of each point in turn, for as long
/// as it says that the process did end. Gives the number of ends.
fn at_every_step(mut run: impl FnMut(&str) -> bool) -> usize {
    let passages =
        |point: &&str| (0..).take_while(|skip| run(&format!("{point}={skip}*off->return"))).count();
    POINTS.iter().map(passages).sum()
}

fn is_cut_short(home: &Home, points: &str, call: &Call) -> bool {
    let mut session = serve_failing(home, points);
    let id = call.ask(&mut session);
    session.answer(id).is_none()
}

/// Starts a server, which must leave one of these states and find what is in it.
#[track_caller]
fn assert_recovers(home: &Home, states: &[&Files], points: &str) {
    let mut session = home.serve();
    let now = files(home);
    assert!(states.contains(&&now), "{points} left {now:#?}");
    assert!(search_agrees(&mut session, &now, &WORDS), "{points}");
}

/// Gives the number of steps. Each time that the change stands, it is undone from history.
fn crash_at_every_step(home: &Home, call: &Call) -> usize {
    let undo_newest =
        || home.run(&["restore", "--change", &changes(home).last().unwrap().to_string()]);
    let old = files(home);
    call.make(&mut home.serve());
    let new = files(home);
    assert_ne!(old, new);
    undo_newest();
    let mut recorded = changes(home).len();
    at_every_step(|points| {
        let has_crashed = is_cut_short(home, points, call);
        // Even before the next start, no document is torn.
        for (path, text) in files(home).iter().filter(|(path, _)| !path.contains(".bookwheel-tmp"))
        {
            assert!(old.values().chain(new.values()).any(|it| it == text), "{points}: {path}");
        }
        assert_recovers(home, &[&new, if has_crashed { &old } else { &new }], points);
        if files(home) == new {
            undo_newest();
            recorded += 2;
        }
        assert_eq!((&files(home), changes(home).len()), (&old, recorded), "{points}");
        has_crashed
    })
}

#[test]
fn an_addition_is_whole_or_absent() {
    assert_eq!(crash_at_every_step(&home(), &Call::add("new.md", "flywheel")), 5);
}

#[test]
fn an_edit_is_whole_or_absent() {
    assert_eq!(crash_at_every_step(&home(), &Call::edit("a.md", "gearbox", "flywheel")), 6);
}

#[test]
fn a_deletion_is_whole_or_absent() {
    assert_eq!(crash_at_every_step(&home(), &Call::delete("a.md")), 5);
}

#[test]
fn a_move_with_its_mended_links_is_whole_or_absent() {
    assert_eq!(crash_at_every_step(&home(), &Call::rename("a.md", "inner/z.md")), 14);
}

#[test]
fn a_retagging_of_several_is_whole_or_absent() {
    assert_eq!(crash_at_every_step(&home(), &Call::tag(&["a.md", "b.md"], "shifted")), 11);
}

#[test]
fn a_restore_is_whole_or_absent() {
    let home = home();
    Call::rename("a.md", "z.md").make(&mut home.serve());
    assert_eq!(crash_at_every_step(&home, &Call::undo("z.md")), 9);
}

#[test]
fn a_crash_while_a_failed_change_is_taken_back_leaves_none_of_it() {
    let home = home();
    super::storage::make_read_only(&home, "c.md");
    let (old, call) = (files(&home), Call::tag(&["a.md", "b.md", "c.md"], "shifted"));
    let steps = at_every_step(|points| {
        let has_crashed = is_cut_short(&home, points, &call);
        assert_recovers(&home, &[&old], points);
        assert!(changes(&home).is_empty(), "{points}");
        has_crashed
    });
    assert_eq!(steps, 19);
}

#[test]
fn a_crash_during_recovery_is_recovered_from() {
    let home = home();
    let old = files(&home);
    let steps = at_every_step(|points| {
        assert!(is_cut_short(&home, "marked=1*off->return", &Call::rename("a.md", "inner/z.md")));
        let start = home.command(&["history"]).env("FAILPOINTS", points).output().unwrap();
        assert_recovers(&home, &[&old], points);
        assert!(changes(&home).is_empty(), "{points}");
        !start.status.success()
    });
    assert_eq!(steps, 6);
}

#[test]
fn what_is_typed_between_a_crash_and_the_next_start_stays() {
    let home = home();
    let mut expected = files(&home);
    let call = Call::tag(&["a.md", "b.md", "c.md"], "shifted");
    assert!(is_cut_short(&home, "marked=1*off->return", &call));
    expected.insert("a.md".into(), home.text("a.md") + "flywheel\n");
    home.write("a.md", &expected["a.md"]);
    assert_recovers(&home, &[&expected], "typing");
    // History says that the tag reached this document, and only this one.
    let history = home.json(&["history", "--json"]);
    assert_eq!((&history[0]["id"], &history[1]), (&json!("notes/a.md"), &json!(null)));
}

#[cfg(target_os = "linux")]
#[test]
fn a_move_to_another_disk_leaves_just_one_copy() {
    let home = Home::with(&[("a.md", "gearbox")]);
    let steps = at_every_step(|points| {
        let far = tempfile::tempdir_in("/dev/shm").unwrap();
        let folder = format!("far={}", far.path().display());
        let serve = |points| {
            let mut command = home.command(&["serve", "--folder", &folder]);
            crate::support::Session::start(command.env("FAILPOINTS", points))
        };
        home.write("a.md", "gearbox");
        let mut session = serve(points);
        let id = Call::rename("notes/a.md", "far/a.md").ask(&mut session);
        let has_crashed = session.answer(id).is_none();
        let mut session = serve("");
        let copies = files(&home).into_values().chain(super::files_under(far.path()).into_values());
        assert_eq!(copies.collect::<Vec<_>>(), ["gearbox"], "{points}");
        assert_eq!(session.read("doc://notes/a.md"), "gearbox", "{points}");
        has_crashed
    });
    assert_eq!(steps, 8);
}
