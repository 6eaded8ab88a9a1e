//! `install` and `uninstall` in a temporary home, and the help and completions around them.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Home, Session, assert_has, column, failed, succeeded};

const PROGRAM: &str = env!("CARGO_BIN_EXE_bookwheel");
const CURSOR: &str = ".cursor/mcp.json";

pub fn put(home: &Home, path: &str, text: &str) {
    fs::create_dir_all(home.path(path).parent().unwrap()).unwrap();
    fs::write(home.path(path), text).unwrap();
}

fn text(home: &Home, path: &str) -> String {
    fs::read_to_string(home.path(path)).unwrap()
}

/// The entry `bookwheel`, from a file in either format.
fn entry(home: &Home, path: &str) -> Value {
    let config: Value = match path.ends_with(".toml") {
        true => toml::from_str(&text(home, path)).unwrap(),
        false => serde_json::from_str(&text(home, path)).unwrap(),
    };
    let key = match path {
        _ if path.ends_with(".toml") => "mcp_servers",
        _ if path.contains("Code/") || path.contains(".vscode/") => "servers",
        _ => "mcpServers",
    };
    config[key]["bookwheel"].clone()
}

fn words(entry: &Value) -> Vec<String> {
    serde_json::from_value(entry["args"].clone()).unwrap()
}

/// Starts the entry with nothing but what it holds.
fn start(entry: &Value) -> Session {
    let variables = entry["env"].as_object().unwrap().iter();
    let mut command = Command::new(entry["command"].as_str().unwrap());
    command.args(words(entry)).current_dir("/").env_clear();
    Session::start(command.envs(variables.map(|(name, value)| (name, value.as_str().unwrap()))))
}

/// Both streams of a command that must succeed, in a shell that has a key.
fn with_key(command: &mut Command) -> String {
    let output = command.env("BRAVE_API_KEY", "s3cret").output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && !said.contains("s3cret"), "{said}");
    said
}

#[cfg(target_os = "linux")]
#[test]
fn each_host_gets_an_entry_that_starts_anywhere_and_loses_it_again() {
    let files = [
        ("claude-code", ".claude.json", Some(".mcp.json")),
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", None),
        ("vscode", ".config/Code/User/mcp.json", Some(".vscode/mcp.json")),
        ("cursor", CURSOR, Some(CURSOR)),
        ("codex", ".codex/config.toml", Some(".codex/config.toml")),
        ("gemini", ".gemini/settings.json", Some(".gemini/settings.json")),
    ];
    let home = Home::with(&[("a.md", "alpha")]);
    for (host, own, of_project) in files {
        let install = || home.run(&["install", host, "--read-only"]);
        assert_has(&install(), &["Installed `bookwheel`", own]);
        let written = entry(&home, own);
        assert_eq!(written["command"], PROGRAM);
        assert_eq!(
            written["args"],
            json!(["serve", "--folder", home.path("notes"), "--read-only"])
        );
        let tools = column(&start(&written).result("tools/list", json!({}))["tools"], "name");
        assert!(tools.contains(&"search_knowledge".into()));
        assert!(!tools.contains(&"edit_document".into()));
        assert_has(&install(), &["already as asked"]);

        let mut in_project = home.bare_command();
        in_project.current_dir(home.path("notes"));
        in_project.args(["install", host, "--project", "--read-only", "--folder", "."]);
        if let Some(file) = of_project {
            succeeded(&mut in_project);
            assert_eq!(entry(&home, &format!("notes/{file}")), written);
        } else {
            assert_has(&failed(&mut in_project, 1), &["Leave out --project"]);
        }

        assert_has(&home.run(&["uninstall", host]), &["Removed `bookwheel`"]);
        assert!(!text(&home, own).contains("bookwheel"));
        assert_has(&home.run(&["uninstall", host]), &["There is no `bookwheel`"]);
    }
}

#[test]
fn the_hosts_own_variables_move_their_configs() {
    let home = Home::new();
    for (host, variable, file) in [
        ("claude-code", "CLAUDE_CONFIG_DIR", "there/.claude.json"),
        ("codex", "CODEX_HOME", "there/config.toml"),
        ("gemini", "GEMINI_CLI_HOME", "there/.gemini/settings.json"),
    ] {
        succeeded(home.command(&["install", host]).env(variable, home.path("there")));
        assert_eq!(entry(&home, file)["command"], PROGRAM);
    }
}

#[test]
fn folders_keep_their_names_and_without_flags_follow_the_config() {
    let home = Home::new();
    put(&home, "a=b $c/x.md", "");
    put(&home, "home/config.toml", "[folders]\nnotes = '~/notes'");
    let install = |flags: &[&str]| {
        succeeded(home.bare_command().args(["install", "cursor"]).args(flags));
        entry(&home, CURSOR)["args"].take()
    };
    assert_eq!(install(&[]), json!(["serve"]));
    let (odd, named) = (home.path("a=b $c"), format!("work={}", home.path("notes").display()));
    assert_eq!(
        install(&["--folder", "a=b $c/", "--folder", "Work=~/notes"]),
        json!(["serve", "--folder", odd, "--folder", named])
    );
}

#[test]
fn what_cannot_work_is_refused_and_changes_nothing() {
    let home = Home::new();
    let config = r#"{"mcpServers": {"git": {"command": "git-mcp"}, "bookwheel": {"url": "x"}}}"#;
    put(&home, CURSOR, config);
    for (arguments, status, cause) in [
        (&["install", "emacs"][..], 2, "claude-code, claude-desktop"),
        (&["install", "cursor", "--name", "a b"], 2, "letters, digits"),
        (&["install", "cursor", "--project", "--with-keys"], 2, "cannot be used with"),
        (&["install", "cursor", "--folder", "gone"], 1, "cannot open the folder"),
        (&["install", "cursor", "--name", "git"], 1, "another server"),
        (&["uninstall", "cursor", "--name", "git"], 1, "another server"),
        (&["install", "cursor"], 1, "is a URL"),
    ] {
        assert_has(&failed(&mut home.command(arguments), status), &[cause]);
        assert_eq!(text(&home, CURSOR), config);
    }
    put(&home, CURSOR, "{\n\"a\": 1\n\"b\": 2}");
    assert_has(&failed(&mut home.command(&["install", "cursor"]), 1), &["line 2", "left alone"]);
    assert_eq!(text(&home, CURSOR), "{\n\"a\": 1\n\"b\": 2}");
}

#[test]
fn the_provider_is_pinned_and_its_key_is_copied_only_when_asked() {
    let home = Home::new();
    let install = |flags: &[&str]| home.command(&[&["install", "cursor", "--web"], flags].concat());
    let is_pinned = || words(&entry(&home, CURSOR)).join(" ").ends_with("--web --provider brave");

    assert_has(&with_key(&mut install(&["--with-keys", "--dry-run"])), &["BRAVE_API_KEY"]);
    assert!(!home.path(".cursor").exists());

    assert_has(&with_key(&mut install(&[])), &["only to Brave", "--with-keys"]);
    assert_eq!(entry(&home, CURSOR)["env"]["BRAVE_API_KEY"], "${env:BRAVE_API_KEY}");
    assert!(is_pinned());
    // Neither the pin nor the key is lost by installing again from a shell without the key.
    assert_has(&succeeded(&mut install(&[])), &["already as asked"]);
    with_key(install(&["--with-keys"]).env("ANTHROPIC_API_KEY", "s3cret"));
    assert_has(&succeeded(&mut install(&[])), &["already as asked"]);
    assert_eq!(entry(&home, CURSOR)["env"]["BRAVE_API_KEY"], "s3cret");
    assert!(is_pinned() && !text(&home, CURSOR).contains("ANTHROPIC"));

    assert_has(&with_key(&mut home.command(&["uninstall", "cursor", "--dry-run"])), &["BRAVE"]);
    assert!(is_pinned());
}

#[cfg(unix)]
#[test]
fn on_a_terminal_the_keys_are_offered() {
    use std::io::Write;

    let home = Home::new();
    for (answer, is_copied) in [("\n", false), ("y\n", true)] {
        let (mut terminal, its_end) = pty_process::blocking::open().unwrap();
        let install = pty_process::blocking::Command::new(PROGRAM).env_clear();
        let install = install.env("HOME", home.path("")).env("BRAVE_API_KEY", "s3cret");
        let mut child = install.args(["install", "cursor", "--web"]).spawn(its_end).unwrap();
        terminal.write_all(answer.as_bytes()).unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!(text(&home, CURSOR).contains("s3cret"), is_copied);
    }
}

#[test]
fn a_project_names_the_key_and_never_holds_it() {
    let home = Home::new();
    put(&home, "home/config.toml", "[web]\nenabled = true");
    with_key(&mut home.command(&["install", "claude-code", "--project"]));
    assert_eq!(entry(&home, ".mcp.json")["env"]["BRAVE_API_KEY"], "${BRAVE_API_KEY:-}");
    assert!(words(&entry(&home, ".mcp.json")).contains(&"brave".into()));
}

#[cfg(unix)]
#[test]
fn a_link_on_the_path_is_preferred_to_the_file_behind_it() {
    let home = Home::new();
    std::os::unix::fs::symlink(PROGRAM, home.path("bookwheel")).unwrap();
    succeeded(home.command(&["install", "cursor"]).env("PATH", home.path("")));
    assert_eq!(entry(&home, CURSOR)["command"], json!(home.path("bookwheel")));
}

#[test]
fn each_command_has_examples_that_parse_and_completes() {
    let home = Home::new();
    let help = home.run(&["--help"]);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|command| *command != "help").collect();
    assert!(commands.contains(&"doctor"));
    for command in &commands {
        let help = home.run(&[command, "--help"]);
        let (_, examples) = help.split_once("Examples:\n").expect(command);
        for example in examples.lines().filter_map(|line| line.strip_prefix("  bookwheel ")) {
            let words = shlex::split(example.split(" > ").next().unwrap()).unwrap();
            // The flags before `--help` are checked, and nothing is run.
            succeeded(home.bare_command().args(words).arg("--help"));
        }
    }
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = home.run(&["completions", shell]);
        assert_has(&script, &commands);
        assert!(!script.contains("convert-worker"));
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_a_host() {
    let script = Home::new().run(&["completions", "bash"])
        + "COMP_WORDS=(bookwheel install cl); COMP_CWORD=2; _bookwheel bookwheel cl install
           echo \"${COMPREPLY[@]}\"";
    let offered = succeeded(Command::new("bash").args(["-c", &script]));
    assert_eq!(offered, "claude-code claude-desktop\n");
}

#[test]
fn under_our_name_only_an_entry_of_ours_is_replaced_or_removed() {
    let home = Home::new();
    for (command, args, is_ours) in [
        ("node", &["other.js"][..], false),
        ("node", &["/opt/bookwheel/bookwheel.js"], false),
        ("npx", &["bookwheel-mcp"], false),
        ("/old/bin/bookwheel", &[], true),
        ("/old/bin/bw", &["serve"], true),
        ("uvx", &["bookwheel"], true),
        ("sh", &["-c", "exec ~/bin/bookwheel serve"], true),
    ] {
        let old = json!({"command": command, "args": args, "env": {"TOK": "s3"}});
        let config = json!({"mcpServers": {"bookwheel": old}}).to_string();
        for (verb, after) in [("install", json!(PROGRAM)), ("uninstall", Value::Null)] {
            put(&home, CURSOR, &config);
            if is_ours {
                home.run(&[verb, "cursor"]);
                assert_eq!(entry(&home, CURSOR)["command"], after);
            } else {
                assert_has(&failed(&mut home.command(&[verb, "cursor"]), 1), &["another server"]);
                assert_eq!(text(&home, CURSOR), config);
            }
        }
    }
}

#[test]
fn a_variable_is_added_to_those_that_codex_passes_on() {
    let (home, file) = (Home::new(), ".codex/config.toml");
    let b = json!({"name": "B", "source": "local"});
    for (old, expected) in [
        ("env_vars = ['A', {name='B', source='local'}]", json!(["A", b, "BRAVE_API_KEY"])),
        ("env_vars = [\n'A' # why\n]", json!(["A", "BRAVE_API_KEY"])),
        (
            "[[mcp_servers.bookwheel.env_vars]]\nname='B'\nsource='local'",
            json!([b, "BRAVE_API_KEY"]),
        ),
        ("env_vars = [{name='BRAVE_API_KEY'}]", json!([{"name": "BRAVE_API_KEY"}])),
    ] {
        put(&home, file, &format!("[mcp_servers.bookwheel]\ncommand = 'bookwheel'\n{old}\n"));
        with_key(&mut home.command(&["install", "codex", "--web", "--dry-run"]));
        with_key(&mut home.command(&["install", "codex", "--web"]));
        assert_eq!(entry(&home, file)["env_vars"], expected);
    }
}

#[test]
fn installing_again_widens_no_pin_and_tells_of_keys_that_stay() {
    let home = Home::new();
    with_key(&mut home.command(&["install", "cursor", "--web", "--with-keys"]));
    let mut again = home.command(&["install", "cursor", "--web", "--no-keys"]);
    let said = with_key(again.env("SERPLY_API_KEY", "s3cret"));
    assert_has(&said, &["only to Brave", "still holds BRAVE_API_KEY as plain text"]);
    assert!(words(&entry(&home, CURSOR)).join(" ").ends_with("--web --provider brave"));
}

#[test]
fn an_entry_that_cannot_search_is_called_so() {
    let home = Home::new();
    let install = |flag| with_key(&mut home.command(&["install", "claude-desktop", "--web", flag]));
    assert_has(&install("--no-keys"), &["cannot search the web", "--with-keys"]);
    assert!(!install("--with-keys").contains("cannot search"));
}

#[test]
fn an_odd_entry_neither_loses_its_key_nor_shows_it() {
    let home = Home::new();
    let written =
        |entry| put(&home, CURSOR, &json!({"mcpServers": {"bookwheel": entry}}).to_string());
    written(
        json!({"command": "bookwheel", "args": ["serve"], "disabled": "no", "env": {"BRAVE_API_KEY": "kept"}}),
    );
    with_key(&mut home.command(&["install", "cursor", "--web"]));
    assert_eq!(entry(&home, CURSOR)["env"]["BRAVE_API_KEY"], "kept");
    written(json!({"command": "sh", "args": ["-c", "BRAVE_API_KEY=s3cret bookwheel serve"]}));
    let said = with_key(&mut home.command(&["uninstall", "cursor", "--dry-run"]));
    assert_has(&said, &["BRAVE_API_KEY=(hidden) bookwheel"]);
}
