//! Reading what the user types: messages, with a menu and history, and short answers.

use std::borrow::Cow;
use std::fs::DirBuilder;
use std::io;
use std::path::Path;
use std::time::Duration;

use crossterm::{event, terminal};
use reedline::{
    EditCommand, EditMode, Emacs, FileBackedHistory, KeyCode, KeyModifiers, Prompt, PromptEditMode,
    PromptHistorySearch, Reedline, ReedlineEvent, ReedlineMenu, ReedlineRawEvent, Signal,
    SimpleMatchHighlighter, default_emacs_keybindings,
};

use super::menu::{self, ChoiceMenu};
use super::{has_colour, note, one_line, warn};
use crate::error::{Error, Result};
use crate::servers::Servers;

/// A line for each entry. Another format would take another name.
const HISTORY_FILE: &str = "history-1.txt";
const HISTORY_ENTRIES: usize = 1000;

pub struct Input(Reedline);

impl Input {
    pub fn new(servers: &Servers, history_directory: &Path) -> Self {
        let mut editor = editor()
            .with_edit_mode(Box::new(Keys::new()))
            .with_partial_completions(true)
            .with_poll_interval(Duration::from_millis(30));
        let menu = ChoiceMenu::new(servers.clone(), editor.repaint_signal());
        editor = editor.with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)));
        match history(history_directory) {
            Ok(history) => editor = editor.with_history(Box::new(history)),
            Err(cause) => warn(&format!(
                "What you type will not be kept: cannot use {}: {cause}.",
                history_directory.join(HISTORY_FILE).display()
            )),
        }
        Self(editor)
    }

    /// The next line, or `None` once the user leaves.
    pub fn read(&mut self) -> Result<Option<String>> {
        println!();
        loop {
            match self.0.read_line(&Label("> ".into()))? {
                Signal::Success(line) => {
                    // A full disk should not end the chat.
                    let _ = self.0.sync_history();
                    return Ok(Some(line));
                }
                Signal::CtrlC(line) if line.is_empty() => note("Ctrl-D leaves."),
                Signal::CtrlD => return Ok(None),
                _ => {}
            }
        }
    }

    /// The next read starts with this line.
    pub fn put_back(&mut self, line: &str) {
        self.0.run_edit_commands(&[EditCommand::InsertString(line.into())]);
    }
}

fn editor() -> Reedline {
    Reedline::create()
        .use_bracketed_paste(true)
        .with_ansi_colors(has_colour())
        .with_highlighter(Box::new(SimpleMatchHighlighter::default()))
}

fn history(directory: &Path) -> Result<FileBackedHistory, Box<dyn std::error::Error>> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory)?;
    Ok(FileBackedHistory::with_file(HISTORY_ENTRIES, directory.join(HISTORY_FILE))?)
}

/// Reads one answer. What was typed before the question appeared is no answer, and is dropped.
pub fn ask(question: &str) -> Result<String> {
    drop_typed_keys()?;
    match editor().read_line(&Label(one_line(question, 500) + " "))? {
        Signal::Success(answer) => Ok(answer.trim().into()),
        _ => Err(Error::Stopped),
    }
}

pub fn confirm(question: &str) -> Result<bool> {
    Ok(is_yes(&ask(&format!("{question} [y/N]"))?))
}

pub fn is_yes(answer: &str) -> bool {
    ["y", "yes"].contains(&answer.to_lowercase().as_str())
}

fn drop_typed_keys() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    while event::poll(Duration::ZERO).unwrap_or(false) && event::read().is_ok() {}
    terminal::disable_raw_mode()
}

/// Emacs's keys, where every edit gives the menu a chance to appear.
struct Keys(Emacs);

impl Keys {
    fn new() -> Self {
        let mut keys = default_emacs_keybindings();
        let tab = ReedlineEvent::UntilFound(vec![ReedlineEvent::MenuNext, open_menu()]);
        let new_line = ReedlineEvent::Edit(vec![EditCommand::InsertNewline]);
        keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, tab);
        let enter =
            ReedlineEvent::Multiple(vec![ReedlineEvent::MenuPageNext, ReedlineEvent::Enter]);
        keys.add_binding(KeyModifiers::NONE, KeyCode::Enter, enter);
        keys.add_binding(KeyModifiers::ALT, KeyCode::Enter, new_line);
        for (key, step) in
            [(KeyCode::Left, ReedlineEvent::Left), (KeyCode::Right, ReedlineEvent::Right)]
        {
            let leave_menu = ReedlineEvent::Multiple(vec![ReedlineEvent::Esc, step]);
            keys.add_binding(KeyModifiers::NONE, key, leave_menu);
        }
        Self(Emacs::new(keys))
    }
}

fn open_menu() -> ReedlineEvent {
    ReedlineEvent::Menu(menu::NAME.into())
}

impl EditMode for Keys {
    fn parse_event(&mut self, event: ReedlineRawEvent) -> ReedlineEvent {
        match self.0.parse_event(event) {
            edit @ ReedlineEvent::Edit(_) => ReedlineEvent::Multiple(vec![edit, open_menu()]),
            other => other,
        }
    }

    fn edit_mode(&self) -> PromptEditMode {
        self.0.edit_mode()
    }
}

struct Label(String);

impl Prompt for Label {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        self.0.as_str().into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "  ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        format!("(search: {}) ", search.term).into()
    }
}
