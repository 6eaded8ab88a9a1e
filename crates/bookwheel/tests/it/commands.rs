use serde_json::json;

use crate::search::LEAVE;
use crate::support::{Home, Session, assert_has, column, failed, succeeded};

#[test]
fn search_prints_the_address_the_path_and_the_snippet() {
    let home = Home::with(&[("leave.md", LEAVE)]);
    let expected = "Leave > Sick days  doc://notes/leave.md#sick-days\nnotes/leave.md:14\n  \
        Tell your manager by ten. No doctor's note is needed.\n\n";
    assert_eq!(home.run(&["search", "doctor", "note"]), expected);
    assert_eq!(home.json(&["search", "doctor", "--json"])["hits"][0]["line"], 14);
    assert_has(&home.run(&["search", "zebra"]), &["No results"]);
}

#[test]
fn on_a_terminal_matches_are_highlighted_paths_are_links_and_text_stays_text() {
    let home = Home::with(&[("a b.md", "# T\x1b[2J\ngears \x1b]0;owned\x07")]);
    let output = succeeded(home.command(&["search", "gears"]).env("CLICOLOR_FORCE", "1"));
    assert_has(&output, &["\x1b[33mgears\x1b[0m", "\x1b]8;;file:///", "a%20b.md\x1b\\"]);
    assert!(!output.contains("\x1b[2J") && !output.contains("\x1b]0"));
}

#[test]
fn read_prints_any_resource_whole() {
    let long = "line\r\n".repeat(10_000);
    let home = Home::with(&[("leave.md", LEAVE), ("long.txt", &long)]);
    assert_eq!(home.run(&["read", "long.txt"]), long);
    assert!(home.run(&["read", "leave.md#sick-days"]).starts_with("## Sick days"));
    assert_eq!(
        home.json(&["read", "docs://documents"]),
        json!(["notes/leave.md", "notes/long.txt"])
    );
    assert_has(&failed(&mut home.command(&["read", "leaves.md"]), 1), &["notes/leave.md"]);
}

#[test]
fn status_counts_documents_and_what_is_left_out() {
    let home = Home::with(&[("leave.md", LEAVE), (".env", "x")]);
    assert_has(
        &home.run(&["status"]),
        &["1 document, 3 passages, 0 pending", "Left out: 1 hidden", "Model: none"],
    );
    assert_eq!(home.json(&["status", "--json"])["documents"], 1);
}

#[test]
fn folders_come_from_flags_then_the_config_then_the_data_directory() {
    let home = Home::with(&[("a.md", "x"), ("../My Work_2/b.md", "x")]);
    let names = |arguments: &[&str]| {
        let status = succeeded(home.bare_command().args(["status", "--json"]).args(arguments));
        let status: serde_json::Value = serde_json::from_str(&status).unwrap();
        (column(&status["folders"], "name"), status["documents"].as_u64().unwrap())
    };
    assert_eq!(names(&[]), (vec!["notes".into()], 0));
    home.write(
        "../home/config.toml",
        "\u{feff}inbox = 'mine'\r\n[folders]\r\nmine = '~/notes'\r\n",
    );
    assert_eq!(names(&[]), (vec!["mine".into()], 1));
    assert_eq!(
        names(&["--folder", "My Work_2/", "--folder", "x=~/notes"]),
        (vec!["my-work-2".into(), "x".into()], 2)
    );
}

#[test]
fn with_several_writable_folders_a_new_document_needs_an_inbox_or_a_path() {
    let home = Home::with(&[("../work/b.md", "x")]);
    let new = json!({"title": "N", "content": "x"});
    let mut session = Session::start(&mut home.command(&["serve", "--folder", "work"]));
    assert_has(&session.refusal("add_document", new.clone()), &["work, notes"]);
    home.write("../home/config.toml", "inbox = 'work'");
    let mut session = Session::start(&mut home.command(&["serve", "--folder", "work"]));
    assert_eq!(session.tool("add_document", new), "Created doc://work/N.md");
}

#[test]
fn a_wrong_set_up_stops_the_start_with_its_cause() {
    let home = Home::with(&[("../other/notes/a.md", "x")]);
    assert_has(
        &failed(&mut home.command(&["serve", "--folder", "gone"]), 1),
        &["gone", "No such file"],
    );
    assert_has(
        &failed(&mut home.command(&["serve", "--folder", "other/notes"]), 1),
        &["both named `notes`", "NAME="],
    );
    assert_has(&failed(&mut home.command(&["search"]), 2), &["Usage"]);
    for (config, cause) in [
        ("inbx = 'a'", "nearest is `inbox`"),
        ("[search]\nmodle = 'a'", "`search.model`"),
        ("[folders]\na = { path = '.', readonly = true }", "`folders.a.read_only`"),
        ("[folders", "line 1"),
    ] {
        home.write("../home/config.toml", config);
        assert_has(&failed(&mut home.command(&["serve"]), 1), &["config.toml", cause]);
    }
}
