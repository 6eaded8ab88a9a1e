//! `doctor`: each fault is found, and its fix works.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::install::put;
use crate::support::{Home, assert_has, succeeded};

const PROGRAM: &str = env!("CARGO_BIN_EXE_bookwheel");

/// The findings of a run that must have this many faults, each with a fix.
#[track_caller]
fn findings(command: &mut Command, faults: usize) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let count = |mark: &str| text.lines().filter(|line| line.starts_with(mark)).count();
    assert_eq!(count("fault "), faults, "{text}");
    assert_eq!(text.matches("Fix: ").count(), faults + count("note "), "{text}");
    assert_eq!(output.status.code(), Some((faults > 0).into()), "{text}");
    text
}

/// Runs the command that a fix ends in.
#[track_caller]
fn apply(command: &mut Command, findings: &str, name: &str) {
    let at = findings.find(&format!("bookwheel {name}")).expect(findings);
    let words = shlex::split(findings[at..].lines().next().unwrap()).unwrap();
    succeeded(command.args(&words[1..]));
}

fn give_cursor(home: &Home, entry: &Value) {
    put(home, ".cursor/mcp.json", &json!({"mcpServers": {"bookwheel": entry}}).to_string());
}

#[test]
fn a_sound_setup_has_no_faults() {
    let home = Home::with(&[("a.md", "alpha")]);
    assert_has(&findings(&mut home.command(&["doctor"]), 0), &["bookwheel install HOST"]);
    home.run(&["install", "codex"]);
    // With no folder in a flag or the config, the host's is meant.
    let found = findings(home.bare_command().arg("doctor"), 0);
    assert_has(&found, &["1 document", "gives events", "starts, and lists", "answers with"]);
    assert!(found.ends_with("No faults.\n"));
    let advice =
        |command: &mut Command| String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert_has(&advice(home.bare_command().arg("history")), &["default folder", "add --folder"]);
    assert_eq!(advice(&mut home.command(&["history"])), "");
}

#[test]
fn a_broken_config_is_named_and_the_hosts_are_still_checked() {
    let home = Home::new();
    home.run(&["install", "codex"]);
    put(&home, "home/config.toml", "[serch]");
    put(&home, ".gemini/settings.json", "{");
    let found = findings(&mut home.command(&["doctor"]), 3);
    assert_has(&found, &["The nearest is `search`", "Codex's `bookwheel`", "does not start"]);
    assert_has(&found, &["cannot parse", "settings.json"]);
}

#[test]
fn a_missing_folder_or_model_hides_nothing_else() {
    let home = Home::with(&[("a.md", "alpha"), ("bad.pdf", "%PDF-1.4")]);
    let mut doctor = home.command(&["doctor", "--folder", "gone"]);
    let found = findings(doctor.env("BOOKWHEEL_MODEL", home.path("no-model")), 2);
    assert_has(&found, &["cannot open gone", "relink", "no-model", "notes/bad.pdf"]);

    let mut offline = home.command(&["doctor"]);
    let found =
        findings(offline.env("BOOKWHEEL_MODEL", "some/model").env("HF_HUB_OFFLINE", "1"), 0);
    assert_has(&found, &["not downloaded yet", "bookwheel index --folder notes"]);
}

#[test]
fn a_folder_that_moved_to_another_disk_is_offered_its_history() {
    let home = Home::new();
    put(&home, "old notes/a.md", "alpha");
    let mut serve = home.bare_command();
    let mut session =
        crate::support::Session::start(serve.args(["serve", "--folder", "old notes"]));
    let edit = json!({"doc_id": "a.md", "old_str": "alpha", "new_str": "beta"});
    session.result("tools/call", json!({"name": "edit_document", "arguments": edit}));
    drop(session);
    fs::remove_dir_all(home.path("old notes")).unwrap();
    let doctor = || findings(&mut home.command(&["doctor"]), 0);
    assert!(!doctor().contains("relink"));

    home.write("a.md", "beta");
    apply(&mut home.bare_command(), &doctor(), "relink");
    assert_has(&home.run(&["history"]), &["+beta"]);
    assert!(!doctor().contains("relink"));
}

#[test]
fn an_entry_whose_program_has_gone_is_mended_by_its_fix() {
    let home = Home::with(&[("a.md", "alpha")]);
    let args = json!(["serve", "--folder", home.path("notes"), "--read-only"]);
    give_cursor(&home, &json!({"command": home.path("gone/bookwheel"), "args": args}));
    let found = findings(&mut home.command(&["doctor"]), 1);
    assert_has(&found, &["which is not there", "--read-only"]);
    apply(&mut home.bare_command(), &found, "install");
    assert_has(&findings(&mut home.command(&["doctor"]), 0), &["answers with"]);
}

#[test]
fn an_entry_that_would_go_to_a_keyless_provider_is_a_fault() {
    let home = Home::new();
    let env = json!({"BOOKWHEEL_MODEL": "none"});
    give_cursor(&home, &json!({"command": PROGRAM, "args": ["serve", "--web"], "env": env}));
    let with_key = |mut command: Command| {
        command.env("SERPLY_API_KEY", "s3cret");
        command
    };
    let found = findings(&mut with_key(home.command(&["doctor", "--web"])), 1);
    assert_has(&found, &["Serply: SERPLY_API_KEY is set", "may use keyless providers"]);
    apply(&mut with_key(home.bare_command()), &found, "install");
    assert!(!findings(&mut with_key(home.command(&["doctor"])), 0).contains("s3cret"));

    put(&home, "home/config.toml", "[web]\nenabled = true\nproviders = ['brave']");
    assert_has(&findings(&mut home.command(&["doctor"]), 1), &["set BRAVE_API_KEY"]);
}

#[cfg(unix)]
#[test]
fn a_project_is_started_only_when_trusted_and_its_key_is_not_shown() {
    let home = Home::new();
    let args = ["-c", "touch started; echo \"$BRAVE_API_KEY\" >&2", "bookwheel"];
    let entry = json!({"command": "/bin/sh", "args": args, "env": {"BRAVE_API_KEY": "s3cret"}});
    put(&home, ".mcp.json", &json!({"mcpServers": {"bookwheel": entry}}).to_string());
    let found = findings(&mut home.command(&["doctor"]), 1);
    assert_has(&found, &["holds BRAVE_API_KEY", "was not started"]);
    assert!(!home.path("started").exists());

    let found = findings(&mut home.command(&["doctor", "--project"]), 2);
    assert!(home.path("started").exists());
    assert!(found.contains("[BRAVE_API_KEY]") && !found.contains("s3cret"), "{found}");
}
