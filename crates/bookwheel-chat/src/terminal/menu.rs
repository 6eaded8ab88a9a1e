//! The menu below the input. It looks for choices off the terminal's thread, shows itself only
//! while it has some, and lets Enter take one only once the line as typed has been painted.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anstyle::Style;
use reedline::menu_functions::{replace_in_buffer, resolve_completer_input};
use reedline::{
    Completer, Editor, Menu, MenuEvent, MenuSettings, Painter, RepaintSignal, Span, Suggestion,
};
use tokio::task::AbortHandle;
use unicode_width::UnicodeWidthStr;

use super::{FAINT, one_line};
use crate::servers::Servers;
use crate::suggest::{Choice, Choices, suggest};

pub const NAME: &str = "choices";
const ROWS: usize = 8;
/// Choices that take longer are painted when they come, after the key itself.
const KEY_PATIENCE: Duration = Duration::from_millis(30);
const CHOICE_PATIENCE: Duration = Duration::from_secs(5);
/// How often the choices are renewed while a listing loads.
const RENEWAL: Duration = Duration::from_millis(200);

pub struct ChoiceMenu {
    settings: MenuSettings,
    servers: Servers,
    repaint: RepaintSignal,
    search: Option<Search>,
    shown: Choices,
    /// The same choices, as `reedline` takes them.
    values: Vec<Suggestion>,
    selected: usize,
    columns: usize,
    is_active: bool,
    /// The line has changed since `shown` was found.
    is_stale: bool,
    has_moved: bool,
    has_just_opened: bool,
}

struct Search {
    /// The text before the cursor.
    text: String,
    found: Receiver<Choices>,
    task: AbortHandle,
}

impl Drop for Search {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl ChoiceMenu {
    pub fn new(servers: Servers, repaint: RepaintSignal) -> Self {
        Self {
            settings: MenuSettings::default().with_name(NAME).with_marker("> "),
            servers,
            repaint,
            search: None,
            shown: Choices::default(),
            values: Vec::new(),
            selected: 0,
            columns: 80,
            is_active: false,
            is_stale: true,
            has_moved: false,
            has_just_opened: false,
        }
    }

    fn start_search(&mut self, text: &str) {
        let (sender, found) = mpsc::channel();
        let (servers, repaint, typed) =
            (self.servers.clone(), self.repaint.clone(), text.to_owned());
        let task = tokio::spawn(async move {
            let mut is_partial = true;
            while is_partial {
                let choices = suggest(&servers, &typed).await;
                is_partial = choices.is_partial;
                let _ = sender.send(choices);
                repaint.request_repaint();
                tokio::time::sleep(RENEWAL).await;
            }
        });
        self.search = Some(Search { text: text.into(), found, task: task.abort_handle() });
        (self.is_stale, self.has_moved, self.selected) = (true, false, 0);
    }

    /// Brings the choices up to date with the line, if that takes no longer than `patience`.
    fn follow(&mut self, editor: &mut Editor, patience: Duration) {
        let (mut text, cursor) = resolve_completer_input(editor, &mut None, &self.settings);
        text.truncate(cursor);
        if self.search.as_ref().is_none_or(|search| search.text != text) {
            self.start_search(&text);
        }
        self.receive(patience);
    }

    fn receive(&mut self, patience: Duration) {
        let Some(Search { text, found, .. }) = &self.search else { return };
        let patience = if self.is_stale { patience } else { Duration::ZERO };
        let newest = found.recv_timeout(patience).into_iter().chain(found.try_iter()).last();
        // The list must hold still while the user moves in it.
        let Some(mut choices) = newest.filter(|_| self.is_stale || !self.has_moved) else { return };
        let typed = text.get(choices.start..).unwrap_or_default();
        if matches!(&choices.items[..], [only] if only.replacement == typed) {
            choices.items.clear();
        }
        let span = Span::new(choices.start, text.len());
        let value = |text: &String| Suggestion { value: text.clone(), span, ..Default::default() };
        self.values = choices.items.iter().map(|it| value(&it.replacement)).collect();
        self.is_active = !choices.items.is_empty() || choices.is_partial;
        (self.shown, self.is_stale, self.selected) = (choices, false, 0);
    }

    fn step(&mut self, is_down: bool) {
        let count = self.values.len().max(1);
        self.selected = (self.selected + if is_down { 1 } else { count - 1 }) % count;
        self.has_moved = true;
    }
}

impl Menu for ChoiceMenu {
    fn settings(&self) -> &MenuSettings {
        &self.settings
    }

    fn is_active(&self) -> bool {
        self.is_active
    }

    fn set_active(&mut self, is_active: bool) {
        self.is_active = is_active;
    }

    fn clear_input(&mut self) {
        self.search = None;
        self.shown = Choices::default();
        self.values.clear();
    }

    fn menu_event(&mut self, event: MenuEvent) {
        self.handle_menu_event(&event);
        match event {
            MenuEvent::Activate(_) | MenuEvent::Edit(_) => {
                self.has_just_opened = matches!(event, MenuEvent::Activate(_));
                (self.search, self.is_stale) = (None, true);
            }
            MenuEvent::MoveDown => self.step(true),
            MenuEvent::MoveUp => self.step(false),
            // Sent before Enter, whose meaning must not depend on how fast the choices come.
            MenuEvent::NextPage if !self.values.is_empty() => self.receive(CHOICE_PATIENCE),
            _ => {}
        }
    }

    fn can_quick_complete(&self) -> bool {
        false
    }

    /// This is called as the menu opens, and for each Tab, which takes the choice.
    fn can_partially_complete(
        &mut self,
        _: bool,
        editor: &mut Editor,
        _: &mut dyn Completer,
    ) -> bool {
        if !std::mem::take(&mut self.has_just_opened) {
            self.follow(editor, CHOICE_PATIENCE);
            if !self.is_stale {
                self.replace_in_buffer(editor);
                self.is_stale = true;
                self.search = None;
            }
        }
        false
    }

    fn update_values(&mut self, editor: &mut Editor, _: &mut dyn Completer) {
        self.follow(editor, KEY_PATIENCE);
    }

    fn reset_position(&mut self) {
        self.selected = 0;
    }

    fn update_working_details(
        &mut self,
        editor: &mut Editor,
        _: &mut dyn Completer,
        painter: &Painter,
    ) {
        self.columns = painter.screen_width().into();
        self.follow(editor, KEY_PATIENCE);
    }

    fn replace_in_buffer(&self, editor: &mut Editor) {
        replace_in_buffer(self.values.get(self.selected).cloned(), editor, None);
    }

    fn menu_required_lines(&self, _: u16) -> u16 {
        self.values.len().min(ROWS) as u16
    }

    fn menu_string(&self, available_lines: u16, has_colour: bool) -> String {
        let rows = ROWS.min(available_lines.into()).max(1);
        let first = (self.selected + 1).saturating_sub(rows);
        let room = self.columns.saturating_sub(3);
        let items = self.shown.items.iter().enumerate().skip(first).take(rows);
        let items: Vec<_> =
            items.map(|(index, it)| (index, one_line(&it.label, room), it)).collect();
        let widest = items.iter().map(|(_, label, _)| label.width()).max().unwrap_or(0);
        let row = |(index, label, item): &(usize, String, &Choice)| {
            let is_selected = *index == self.selected;
            let style =
                if is_selected && has_colour { Style::new().invert() } else { Style::new() };
            let faint = if has_colour { FAINT } else { Style::new() };
            let mark = if is_selected { '›' } else { ' ' };
            let note = format!("{}  {}", " ".repeat(widest - label.width()), item.note);
            let left = room.saturating_sub(label.width());
            let note = if left > 3 { one_line(note.trim_end(), left) } else { String::new() };
            format!("{mark} {style}{label}{style:#}{faint}{note}{faint:#}")
        };
        items.iter().map(row).collect::<Vec<_>>().join("\r\n")
    }

    fn min_rows(&self) -> u16 {
        self.values.len().min(3) as u16
    }

    fn get_values(&self) -> &[Suggestion] {
        &self.values
    }

    /// While this holds, Enter sends the line and takes no choice.
    fn results_are_provisional(&self) -> bool {
        self.is_stale || self.shown.is_whole && !self.has_moved
    }

    fn is_awaiting_first_answer(&self) -> bool {
        self.values.is_empty()
    }
}
