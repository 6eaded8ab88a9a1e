//! Edits of real files, as people save them.

use std::collections::BTreeMap;
use std::fs;

use bookwheel_hosts::{Config, Entry, Error, Host, Places, Scope};
use tempfile::TempDir;

const JSON: &str = r#"// My servers
{
	"big": 12345678901234567890.10,
	"mcpServers": {
		/* the first */
		"other": {"command": "caf\u00e9", "env": {"TOKEN": "their-secret"}} // keep
	},
	"z": [1,
	      2]
}
"#;
const TOML: &str = r#"#:schema config.json
model   = 'o5' # keep
notes = """
two
lines"""

[mcp_servers.other]
command = "x"
env = { TOKEN = "their-secret" }

[[profiles]]
name = "a"
# name = "b"
"#;

struct Fixture {
    directory: TempDir,
    config: Config,
}

impl Fixture {
    fn new(host: Host, text: impl AsRef<[u8]>) -> Self {
        let directory = TempDir::new().unwrap();
        let config = Config { host, scope: Scope::User, path: directory.path().join("config") };
        fs::write(&config.path, text).unwrap();
        Self { directory, config }
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.config.path).unwrap()
    }

    /// Installs, and checks that the entry reads back and that doing so again changes nothing.
    #[track_caller]
    fn install(&self, entry: &Entry) -> String {
        assert!(self.config.install("bookwheel", entry).unwrap());
        let read = &self.config.entries().unwrap()["bookwheel"];
        assert_eq!((&read.command, &read.args), (&entry.command, &entry.args), "{}", self.text());
        assert!(entry.keys.iter().all(|(name, value)| read.keys[name] == *value));
        assert!(!self.config.install("bookwheel", entry).unwrap());
        self.text()
    }

    fn uninstall(&self) -> String {
        assert!(self.config.uninstall("bookwheel").unwrap());
        assert!(!self.config.uninstall("bookwheel").unwrap());
        self.text()
    }
}

fn variables(name: &str, value: &str) -> BTreeMap<String, String> {
    [(name.into(), value.into())].into()
}

fn entry() -> Entry {
    let args = vec!["serve".into(), "C:\\my \"notes\"\n\u{7f}é".into()];
    Entry {
        command: "/bin/bookwheel".into(),
        args,
        keys: variables("KEY", "our-secret"),
        ..Entry::default()
    }
}

#[test]
fn removing_an_entry_gives_back_every_byte_however_the_file_was_saved() {
    for (host, clean) in [(Host::Cursor, JSON), (Host::Codex, TOML)] {
        let crlf = clean.replace('\n', "\r\n");
        let mixed = clean.replacen('\n', "\r\n", 3);
        for text in
            [clean.to_owned(), format!("\u{feff}{crlf}"), mixed, crlf.trim_end().into(), crlf]
        {
            let fixture = Fixture::new(host, &text);
            let installed = fixture.install(&entry());
            if !text.replace("\r\n", "").contains('\n') {
                assert!(!installed.replace("\r\n", "").contains('\n'), "{installed:?}");
            }
            assert_eq!(fixture.uninstall(), text);
        }
    }
}

#[test]
fn every_shape_of_file_takes_an_entry_and_keeps_its_comments() {
    let json = ["", " \n", "\u{feff}", "// keep", "{}", "{ // keep\n}", "{\"a\":1,}"];
    let json = json.into_iter().chain([
        r#"{"mcpServers":null}"#,
        r#"{"mcpServers":{"a":{"url":"keep"}}}"#,
        "{\"mcpServers\":{\n// keep\n\"bookwheel\":{\"args\":3,\"env\":null},\n\"a\":{}}}",
        "{\"mcpServers\":{\n\"a\":{},\n// keep\n\"bookwheel\":{}\n// keep\n}}",
    ]);
    let toml = [
        "",
        "# keep",
        "a = 1 # keep",
        "[mcp_servers] # keep\n",
        "mcp_servers = { a = { command = 'keep' } }",
        "mcp_servers.a.command = 'keep'\n[b]\n",
        "mcp_servers.bookwheel.command = 'old'\nb = 'keep'",
        "[mcp_servers]\nbookwheel = { command = 'old' }\n# keep\na = {}",
        "[a]\n# keep\n[mcp_servers.bookwheel]\n[mcp_servers.bookwheel.env]\n# keep\n[b.c]\n",
    ];
    for (host, text) in json.map(|it| (Host::Cursor, it)).chain(toml.map(|it| (Host::Codex, it))) {
        let fixture = Fixture::new(host, text);
        for edited in [fixture.install(&entry()), fixture.uninstall()] {
            assert_eq!(edited.matches("keep").count(), text.matches("keep").count(), "{edited}");
        }
    }
}

#[test]
fn installing_again_keeps_what_the_user_added_to_the_entry() {
    let old = "[mcp_servers.bookwheel] # mine\ncommand = 'old' # why\nargs = []\n\
        startup_timeout_sec = 60\nenv = { KEY = 'kept' }\nenv_vars = ['PROXY']\n";
    let forwarded = ["KEY".into(), "NEW".into()].into();
    let new = Entry { command: "new".into(), forwarded, ..Entry::default() };
    let expected = old.replace("'old'", "\"new\"").replace("['PROXY']", r#"['PROXY', "NEW"]"#);
    assert_eq!(Fixture::new(Host::Codex, old).install(&new), expected);
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_not_quoted() {
    let deep = "[".repeat(100_000);
    let deep_toml = format!("a = {deep}");
    let cases: [(Host, &[u8], &str); 10] = [
        (Host::Cursor, b"{\n\"a\": \"secret\"\n\"b\": 1}", "line 2"),
        (Host::Cursor, b"{\"a\": secret}", "line 1"),
        (Host::Cursor, b"[]", "does not hold an object"),
        (Host::Cursor, b"{\"mcpServers\": []}", "`mcpServers` must hold"),
        (Host::Cursor, b"{\"mcpServers\": {}, \"mcpServers\": {}}", "twice"),
        (Host::Cursor, b"\xff\xfe{\0}\0", "not UTF-8"),
        (Host::Cursor, deep.as_bytes(), "nesting"),
        (Host::Codex, b"a = 1\nb = \"secret", "line 2"),
        (Host::Codex, b"[[mcp_servers]]", "`mcp_servers` must hold"),
        (Host::Codex, deep_toml.as_bytes(), "line 1"),
    ];
    for (host, bytes, cause) in cases {
        let fixture = Fixture::new(host, bytes);
        let error = fixture.config.install("bookwheel", &entry()).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("secret"), "{error}");
        assert_eq!(fs::read(&fixture.config.path).unwrap(), bytes);
    }
}

#[test]
fn what_the_host_itself_cannot_read_is_named() {
    let flaw = |host, text: &str| Fixture::new(host, text).config.flaw();
    assert_eq!(flaw(Host::ClaudeCode, "{} // why"), Some("comments"));
    assert_eq!(flaw(Host::Gemini, "{} // why"), None);
    assert_eq!(flaw(Host::Gemini, "\u{feff}{}"), Some("a byte-order mark"));
    assert_eq!(flaw(Host::Gemini, "{\"a\": 1,}"), Some("a trailing comma"));
    assert_eq!(flaw(Host::VsCode, "\u{feff}{\"a\": 1,} // why"), None);
}

#[test]
fn a_preview_shows_the_change_and_no_key() {
    for (host, text) in [(Host::Gemini, JSON), (Host::Codex, TOML)] {
        let fixture = Fixture::new(host, text);
        let preview = |entry| fixture.config.preview("bookwheel", entry).unwrap();
        let first = Entry { settings: variables("MODEL", "none"), ..entry() };
        let second = Entry { keys: variables("KEY", "next-secret"), ..first.clone() };
        let added = preview(Some(&first));
        assert!(added.contains("/bin/bookwheel") && added.contains("\"none\""), "{added}");
        assert_eq!(fixture.text(), text);
        fixture.install(&first);
        assert_eq!(preview(Some(&first)), "");
        let (changed, removed) = (preview(Some(&second)), preview(None));
        assert_eq!(changed.lines().filter(|line| line.starts_with(['+', '-'])).count(), 2);
        assert!(removed.lines().all(|line| line.starts_with('-')) && removed.contains("KEY"));
        assert!(![added, changed, removed].concat().contains("secret"));
    }
}

#[test]
fn a_project_gets_no_key() {
    let mut fixture = Fixture::new(Host::VsCode, "");
    fixture.config.scope = Scope::Project;
    assert!(matches!(fixture.config.install("bookwheel", &entry()), Err(Error::KeyInProject(_))));
    assert_eq!(fixture.text(), "");
}

#[test]
fn a_dollar_stays_text_or_is_refused() {
    let with =
        |text: &str| Entry { args: vec![text.into()], keys: variables("K", text), ..entry() };
    for host in Host::ALL {
        let fixture = Fixture::new(host, "");
        let written = fixture.install(&with("/a $HOME b"));
        assert_eq!(written.contains("$HOME"), host != Host::Gemini);
        if matches!(host, Host::VsCode | Host::Cursor) {
            let refused = fixture.config.install("bookwheel", &with("${HOME}"));
            assert!(matches!(refused, Err(Error::Inexpressible { .. })));
        } else {
            let written = fixture.install(&with("${HOME}"));
            assert_eq!(
                written.contains("${HOME}"),
                matches!(host, Host::Codex | Host::ClaudeDesktop)
            );
        }
    }
}

#[test]
fn the_packaged_claude_desktop_is_found_first() {
    let fixture = Fixture::new(Host::ClaudeDesktop, "");
    let root = fixture.directory.path();
    let places =
        Places { applications: root.into(), packages: Some(root.into()), ..Places::default() };
    let path = || Config::locate(Host::ClaudeDesktop, Scope::User, &places).unwrap().path;
    assert_eq!(path(), root.join("Claude/claude_desktop_config.json"));
    let packaged = root.join("Claude_abc/LocalCache/Roaming/Claude");
    fs::create_dir_all(&packaged).unwrap();
    assert_eq!(path(), packaged.join("claude_desktop_config.json"));
}

#[cfg(unix)]
#[test]
fn installs_at_one_time_all_land() {
    let fixture = Fixture::new(Host::Cursor, JSON);
    std::thread::scope(|scope| {
        for name in 0..16 {
            let config = &fixture.config;
            scope.spawn(move || config.install(&name.to_string(), &entry()).unwrap());
        }
    });
    assert_eq!(fixture.config.entries().unwrap().len(), 17);
    assert_eq!(fs::read_dir(fixture.directory.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let fixture = Fixture::new(Host::Cursor, "");
    let (link, real) = (&fixture.config.path, fixture.directory.path().join("dotfiles/real"));
    let mode = || fs::metadata(&real).unwrap().permissions().mode() & 0o777;
    fs::remove_file(link).unwrap();
    symlink("dotfiles/real", link).unwrap();
    fixture.install(&entry());
    assert_eq!(mode(), 0o600);

    fs::set_permissions(&real, PermissionsExt::from_mode(0o664)).unwrap();
    fixture.uninstall();
    assert!(link.is_symlink() && fixture.config.is_readable_by_others());
    assert_eq!(mode(), 0o664);

    fs::set_permissions(&real, PermissionsExt::from_mode(0o444)).unwrap();
    let error = fixture.config.install("bookwheel", &entry()).unwrap_err();
    assert!(error.to_string().contains("read-only"));
}
