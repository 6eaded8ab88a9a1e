//! The program in a pseudo-terminal, and what a terminal would show of it.

use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use pty_process::blocking::Pty;

use crate::support::{PATIENCE, eventually};

pub const ROWS: u16 = 40;
const COLUMNS: u16 = 120;
const WHERE_IS_THE_CURSOR: &[u8] = b"\x1b[6n";

pub struct Screen {
    pty: Arc<Pty>,
    child: Child,
    emulator: Arc<Mutex<vt100::Parser>>,
}

impl Screen {
    pub fn start(command: &Command) -> Self {
        let (pty, its_end) = pty_process::blocking::open().unwrap();
        pty.resize(pty_process::Size::new(ROWS, COLUMNS)).unwrap();
        let child = (pty_process::blocking::Command::new(command.get_program()))
            .args(command.get_args())
            .env_clear()
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .env("TERM", "xterm-256color")
            .current_dir(command.get_current_dir().unwrap())
            .spawn(its_end)
            .unwrap();
        let emulator = Arc::new(Mutex::new(vt100::Parser::new(ROWS, COLUMNS, 1000)));
        let screen = Self { pty: Arc::new(pty), child, emulator: emulator.clone() };
        let pty = screen.pty.clone();
        std::thread::spawn(move || {
            let (mut chunk, mut recent) = ([0; 4096], Vec::<u8>::new());
            while let Ok(length @ 1..) = (&*pty).read(&mut chunk) {
                let mut emulator = emulator.lock().unwrap();
                emulator.process(&chunk[..length]);
                // The program waits for the answer, so its question is the last thing written.
                recent.extend(&chunk[..length]);
                recent.drain(..recent.len().saturating_sub(WHERE_IS_THE_CURSOR.len()));
                if recent == WHERE_IS_THE_CURSOR {
                    let (row, column) = emulator.screen().cursor_position();
                    let _ =
                        (&*pty).write_all(format!("\x1b[{};{}R", row + 1, column + 1).as_bytes());
                }
            }
        });
        screen
    }

    pub fn press(&self, keys: &str) {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
    }

    /// Sends a line, and waits for this text and then for an empty prompt.
    #[track_caller]
    pub fn send(&self, line: &str, expected: &str) {
        self.press(&format!("{line}\r"));
        self.wait_for(expected);
        self.wait_for_input("");
    }

    pub fn text(&self) -> String {
        self.emulator.lock().unwrap().screen().contents()
    }

    /// With the lines that have scrolled away.
    pub fn lines(&self) -> Vec<String> {
        let mut screen = self.emulator.lock().unwrap().screen().clone();
        screen.set_scrollback(usize::MAX);
        let mut lines = Vec::new();
        for back in (0..=screen.scrollback()).rev() {
            screen.set_scrollback(back);
            let count = if back == 0 { ROWS.into() } else { 1 };
            lines.extend(screen.rows(0, COLUMNS).take(count).map(|it| it.trim_end().to_owned()));
        }
        lines
    }

    pub fn is_bold(&self, word: &str) -> bool {
        let emulator = self.emulator.lock().unwrap();
        let mut rows = emulator.screen().rows(0, COLUMNS).zip(0..);
        let (row, column) = rows.find_map(|(text, row)| Some((row, text.find(word)?))).unwrap();
        emulator.screen().cell(row, column as u16).unwrap().bold()
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait(text, || self.text().contains(text));
    }

    #[track_caller]
    pub fn wait_until_gone(&self, text: &str) {
        self.wait(text, || !self.text().contains(text));
    }

    /// Until the prompt holds exactly this.
    #[track_caller]
    pub fn wait_for_input(&self, text: &str) {
        let wanted = format!("> {text}");
        self.wait(&wanted, || self.cursor_row() == wanted.trim_end());
    }

    /// Waits for a question, and answers it.
    #[track_caller]
    pub fn answer(&self, question: &str, answer: &str) {
        self.wait(question, || {
            let row = self.cursor_row();
            row.contains(question) && row.ends_with([':', ']'])
        });
        self.press(answer);
        self.wait(answer, || self.cursor_row().ends_with(answer));
        self.press("\r");
    }

    fn cursor_row(&self) -> String {
        let emulator = self.emulator.lock().unwrap();
        let row = emulator.screen().cursor_position().0;
        emulator.screen().rows(0, COLUMNS).nth(row.into()).unwrap().trim_end().to_owned()
    }

    #[track_caller]
    fn wait(&self, what: &str, is_so: impl Fn() -> bool) {
        let began = Instant::now();
        while !is_so() {
            assert!(began.elapsed() < PATIENCE, "waited for {what:?} on:\n{}", self.text());
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// With Ctrl-D, after which it must end well.
    pub fn leave(mut self) {
        self.press("\x04");
        eventually(|| self.child.try_wait().unwrap().is_some());
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
