use std::fs;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{Home, assert_has, eventually, succeeded};

const LIST_CHANGED: &str = "notifications/resources/list_changed";

#[test]
fn saves_are_found_however_an_editor_makes_them() {
    let home = Home::with(&[("a.md", "first")]);
    let mut session = home.serve();
    assert_eq!(session.find("first"), ["a.md"]);
    home.write("a.md", "other");
    eventually(|| session.find("other") == ["a.md"]);
    home.write(".a.md.swp", "third");
    fs::rename(home.note(".a.md.swp"), home.note("a.md")).unwrap();
    eventually(|| session.find("third") == ["a.md"]);
    assert!(session.find("first other").is_empty());
    fs::remove_file(home.note("a.md")).unwrap();
    eventually(|| session.find("third").is_empty());
}

#[test]
fn directories_that_come_move_and_come_again_are_followed() {
    let home = Home::new();
    let mut session = home.serve();
    assert!(session.find("gears").is_empty());
    home.write("a/b/c.md", "gears");
    eventually(|| session.find("gears") == ["a/b/c.md"]);
    fs::rename(home.note("a"), home.note("z")).unwrap();
    eventually(|| session.find("gears") == ["z/b/c.md"]);
    home.write("z/b/d.md", "levers");
    eventually(|| session.find("levers") == ["z/b/d.md"]);
    fs::remove_dir_all(home.note("z")).unwrap();
    home.write("z/b/e.md", "pulleys");
    eventually(|| session.find("pulleys") == ["z/b/e.md"] && session.find("levers").is_empty());
    home.write("z/b/e.md", "wedges");
    eventually(|| session.find("wedges") == ["z/b/e.md"]);
}

#[test]
fn a_changed_rule_takes_effect() {
    let home = Home::with(&[("drafts/a.md", "gears")]);
    let mut session = home.serve();
    assert_eq!(session.find("gears"), ["drafts/a.md"]);
    home.write(".gitignore", "drafts/\n");
    session.refusal("read_doc_contents", json!({"doc_id": "notes/drafts/a.md"}));
    eventually(|| session.find("gears").is_empty());
    fs::remove_file(home.note(".gitignore")).unwrap();
    eventually(|| session.find("gears") == ["drafts/a.md"]);
}

#[test]
fn subscribers_hear_of_their_own_resources_in_their_own_spelling() {
    let home = Home::with(&[("my plan.md", "# Goals\nold"), ("quiet.md", "x"), ("b.md", "y")]);
    let (mut session, mut other) = (home.serve(), home.serve());
    let uris = [
        "doc://notes/my%20plan.md",
        "doc://notes%2Fmy%20plan.md#goals",
        "docs://outline/my plan.md",
        "docs://status",
    ];
    session.find("old");
    uris.iter()
        .chain(&["doc://notes/quiet.md", "docs://tags", "docs://tags/other", "docs://documents"])
        .for_each(|uri| session.subscribe(uri));
    session.notifications.clear();
    other.edit("my plan.md", "old", "new");
    uris.iter().for_each(|uri| session.updated(uri));
    session.result("ping", json!({}));
    assert!(session.notifications.is_empty(), "{:?}", session.notifications);

    home.write("b.md", "#tagged [[my plan]]");
    ["docs://tags", uris[2]].iter().for_each(|uri| session.updated(uri));
    session.result("ping", json!({}));
    assert!(!format!("{:?}", session.notifications).contains("tags/other"));
    home.write("new.md", "#other/z");
    session.updated("docs://tags/other");
    session.updated("docs://documents");
    session.notified(LIST_CHANGED, None);
}

#[test]
fn commands_and_servers_share_one_index() {
    let home = Home::new();
    (0..300).for_each(|number| home.write(&format!("{number}.md"), format!("gears word{number}")));
    let mut session = home.serve();
    let runs: Vec<_> =
        (0..3).map(|_| home.command(&["index"]).stdout(Stdio::piped()).spawn().unwrap()).collect();
    for run in runs {
        assert_eq!(run.wait_with_output().unwrap().stdout, b"Indexed 300 documents.\n");
    }
    assert_eq!(session.found(json!({"query": "gears", "limit": 1000})).len(), 300);
}

#[test]
fn a_change_that_keeps_size_and_date_is_seen_at_the_next_start() {
    let home = Home::with(&[("a.md", "first")]);
    home.run(&["index"]);
    let modified = fs::metadata(home.note("a.md")).unwrap().modified().unwrap();
    home.write("a.md", "other");
    fs::File::open(home.note("a.md")).unwrap().set_modified(modified).unwrap();
    assert_eq!(home.serve().find("other"), ["a.md"]);
}

#[test]
fn a_move_mends_a_link_that_was_saved_an_instant_before() {
    let home = Home::with(&[("0.md", "x")]);
    let mut session = home.serve();
    for number in 0..20 {
        let (old, new) = (format!("{number}.md"), format!("{}.md", number + 1));
        let linking = format!("new-{number}/deep/linking.md");
        home.write(&linking, format!("[it](../../{old})"));
        session.tool("move_document", json!({"doc_id": format!("notes/{old}"), "to": new}));
        assert_eq!(home.text(&linking), format!("[it](../../{new})"));
    }
}

#[test]
fn the_status_follows_what_is_left_out() {
    let home = Home::with(&[("a.md", "x"), ("drafts/.b", "x"), ("drafts/c.md", "x")]);
    let mut session = home.serve();
    let mut comes_to = |left_out: serde_json::Value| {
        eventually(|| session.read_json("docs://status")["folders"][0]["left_out"] == left_out);
    };
    comes_to(json!({"hidden": 1}));
    home.write("a.md~", "x");
    home.write(".cache/deep/d.md", "x");
    comes_to(json!({"hidden": 2, "backup": 1}));
    home.write(".ignore", "drafts/");
    comes_to(json!({"hidden": 2, "backup": 1, "ignore": 1}));
    fs::remove_file(home.note("a.md~")).unwrap();
    fs::remove_dir_all(home.note(".cache")).unwrap();
    fs::remove_dir_all(home.note("drafts")).unwrap();
    comes_to(json!({"hidden": 1}));
}

#[cfg(target_os = "linux")]
#[test]
fn a_restart_opens_only_the_files_that_have_changed() {
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};

    let home = Home::with(&[("a.md", "gears"), ("b.csv", "gears,1"), ("c.bin", "\0")]);
    // A file that is read within a clock tick of its last change is read again.
    std::thread::sleep(Duration::from_millis(50));
    home.run(&["index"]);
    home.write("new.md", "gears");
    let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
    inotify::add_watch(&events, home.note(""), WatchFlags::OPEN).unwrap();

    assert_eq!(home.serve().find("gears").len(), 3);
    home.run(&["search", "gears"]);
    let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
    let (mut reader, mut opened) = (Reader::new(&events, &mut buffer), Vec::new());
    while let Ok(event) = reader.next() {
        let file = event.file_name().filter(|_| !event.events().contains(ReadFlags::ISDIR));
        opened.extend(file.map(|name| name.to_str().unwrap().to_owned()));
    }
    opened.dedup();
    assert_eq!(opened, ["new.md"]);
}

#[test]
fn the_cache_of_a_folder_that_has_long_been_unused_is_deleted() {
    let home = Home::with(&[("a.md", "gears"), ("../old/b.md", "x"), ("../recent/c.md", "x")]);
    let caches = || {
        let versions = fs::read_dir(home.path("home/cache")).unwrap();
        let caches = versions.flat_map(|it| fs::read_dir(it.unwrap().path()).unwrap());
        caches.map(|it| it.unwrap().path()).collect::<Vec<_>>()
    };
    let last_used = |folder: &str, days: u64| {
        let before = if home.path("home").exists() { caches() } else { Vec::new() };
        succeeded(home.bare_command().args(["index", "--folder", folder]));
        let cache = caches().into_iter().find(|it| !before.contains(it)).unwrap();
        (cache, SystemTime::now() - Duration::from_hours(days * 24))
    };
    let aged = [last_used("old", 91), last_used("recent", 89), last_used("notes", 200)];
    for (cache, time) in &aged {
        fs::File::options()
            .write(true)
            .open(cache.join("used"))
            .unwrap()
            .set_modified(*time)
            .unwrap();
    }
    assert_has(&home.run(&["search", "gears"]), &["a.md"]);
    assert_eq!(aged.map(|(cache, _)| cache.exists()), [false, true, true]);
}
