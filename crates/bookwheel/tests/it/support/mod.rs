//! A private home for each test, and a client that speaks JSON-RPC to the binary.

mod session;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;
pub use session::Session;
use tempfile::TempDir;

/// Far longer than anything takes; it only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A `BOOKWHEEL_HOME`, beside a folder `notes`.
pub struct Home {
    root: TempDir,
}

impl Home {
    pub fn new() -> Self {
        let home = Self { root: TempDir::new().unwrap() };
        fs::create_dir(home.path("notes")).unwrap();
        home
    }

    /// With these files in `notes`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let home = Self::new();
        files.iter().for_each(|(path, text)| home.write(path, text));
        home
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.path().join(path)
    }

    pub fn note(&self, path: &str) -> PathBuf {
        self.path("notes").join(path)
    }

    /// `path` is relative to `notes`.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.note(path).parent().unwrap()).unwrap();
        fs::write(self.note(path), content).unwrap();
    }

    pub fn text(&self, path: &str) -> String {
        fs::read_to_string(self.note(path)).unwrap()
    }

    /// With no folder, no model and a clean environment. `bench/soak` names a release build.
    pub fn bare_command(&self) -> Command {
        let built = env!("CARGO_BIN_EXE_bookwheel").into();
        let mut command = Command::new(std::env::var_os("SOAK_BINARY").unwrap_or(built));
        command.env_clear().current_dir(self.path("")).env("TZ", "UTC").env("HOME", self.path(""));
        command.env("BOOKWHEEL_HOME", self.path("home")).env("BOOKWHEEL_MODEL", "none");
        command
    }

    /// On the folder `notes`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.bare_command();
        command.args(arguments).args(["--folder", "notes"]);
        command
    }

    /// The output of a command that must succeed.
    pub fn run(&self, arguments: &[&str]) -> String {
        succeeded(&mut self.command(arguments))
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(arguments)).unwrap()
    }

    pub fn serve(&self) -> Session {
        Session::start(&mut self.command(&["serve"]))
    }
}

fn output(command: &mut Command, status: i32) -> Output {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{command:?}: {stderr}");
    output
}

pub fn succeeded(command: &mut Command) -> String {
    String::from_utf8(output(command, 0).stdout).unwrap()
}

/// The message of a command that must end with `status`.
pub fn failed(command: &mut Command, status: i32) -> String {
    String::from_utf8(output(command, status).stderr).unwrap()
}

#[track_caller]
pub fn eventually(mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < PATIENCE, "it never came true");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}

/// One field of each object in a JSON array.
pub fn column(rows: &Value, field: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap().to_owned()).collect()
}
