//! `bookwheel chat`, against a mock of each provider on loopback, and in a pseudo-terminal.

#![cfg(unix)]

mod context;
mod mentions;
mod mock;
mod models;
mod screen;
mod servers;
mod tools;
mod typing;
mod web;

use std::process::Command;

use self::mock::{Mock, Reply};
use self::screen::Screen;
use crate::support::Home;

const LEAVE: &str =
    "# Leave\n\nIntro.\n\n## Parental leave\n\nNinety days.\n\n## Sick days\n\nTen.\n";

/// A folder of documents, and a model that gives these replies in turn.
struct Setting {
    home: Home,
    model: Mock,
}

impl Setting {
    fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let home = Home::with(&[("leave.md", LEAVE), ("AI security.md", "# AI\n\nNo secrets.\n")]);
        Self { home, model: Mock::start(replies) }
    }

    /// With no model chosen. Every provider's address is the mock's, so no other is ever tried.
    fn bare(&self, arguments: &[&str]) -> Command {
        let mut command = self.home.command(&[&["chat"], arguments].concat());
        let url = &self.model.url;
        command.env("ANTHROPIC_BASE_URL", url).env("OLLAMA_HOST", url);
        command.env("OPENAI_BASE_URL", format!("{url}/v1"));
        command
    }

    /// With the mock as an OpenAI-compatible server.
    fn command(&self, arguments: &[&str]) -> Command {
        self.bare(&[&["--base-url", &format!("{}/v1", self.model.url)], arguments].concat())
    }

    /// At its first prompt.
    fn screen(&self, arguments: &[&str]) -> Screen {
        let screen = Screen::start(&self.command(arguments));
        screen.wait_for_input("");
        screen
    }
}

/// The stdout and stderr of a command that must succeed.
fn streams(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [out, notes] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{notes}");
    (out, notes)
}
