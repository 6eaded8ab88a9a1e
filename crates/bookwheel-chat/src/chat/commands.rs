//! Carrying out the lines that start with `/`.

use genai::chat::ChatMessage;
use rmcp::model::Role;

use super::Chat;
use crate::command;
use crate::conversation::{Conversation, Entry};
use crate::error::{Error, Result};
use crate::mention::{Mention, mentions};
use crate::piece::Piece;
use crate::terminal;
use crate::tools::{Toolbox, is_read_only};

const KEYS: [(&str, &str); 6] = [
    ("@NAME", "Put a document, a #section or another resource into the message"),
    ("Tab, Esc", "Take the menu's choice, close the menu"),
    ("Alt-Enter", "Start a new line"),
    ("Up, Ctrl-R", "Go back through, or search, what you typed"),
    ("Ctrl-C", "Stop an answer"),
    ("Ctrl-D", "Leave"),
];

impl Chat {
    /// Gives a prompt's messages, for the model to answer; the chat's own commands give none.
    pub(super) async fn command(&mut self, name: &str, rest: &str) -> Result<Vec<Entry>> {
        match name {
            "pin" => self.pin(rest).await?,
            "unpin" => self.unpin(rest)?,
            "clear" => {
                self.conversation = Conversation::default();
                self.told.clear();
                terminal::note("The conversation is forgotten.");
            }
            "tools" => {
                let toolbox = Toolbox::new(&self.servers, self.is_read_only);
                terminal::print_table(toolbox.iter().map(|tool| {
                    let asks = if is_read_only(&tool.item) { "" } else { "Asks first. " };
                    let purpose = tool.item.description.as_deref().unwrap_or_default();
                    (tool.name.clone(), format!("{asks}{purpose}"))
                }))?;
            }
            "help" | "" => {
                let commands = command::all(&self.servers).into_iter();
                let commands =
                    commands.map(|it| (format!("/{} {}", it.name, it.usage), it.purpose));
                terminal::print_table(commands.chain(KEYS.map(|it| (it.0.into(), it.1.into()))))?;
            }
            "quit" | "exit" => self.has_quit = true,
            _ => return self.prompt(name, rest).await,
        }
        Ok(Vec::new())
    }

    async fn pin(&mut self, names: &str) -> Result {
        let (found, unread) = self.find_all(&named(names)).await;
        if !unread.is_empty() {
            return Err(Error::Mentions(unread));
        }
        for found in found {
            self.pins.add(found).await;
        }
        let pinned = self.pins.pieces();
        pinned.iter().for_each(|piece| terminal::note(&format!("Pinned: {}", piece.summary())));
        if pinned.is_empty() {
            terminal::note("Nothing is pinned. Pin a document with /pin @NAME.");
        }
        Ok(())
    }

    fn unpin(&mut self, names: &str) -> Result {
        let mut readings: Vec<String> =
            named(names).into_iter().flat_map(|it| it.readings).collect();
        if names.is_empty() {
            readings.push(String::new());
        }
        let removed: Vec<String> = readings.iter().flat_map(|it| self.pins.remove(it)).collect();
        removed.iter().for_each(|uri| terminal::note(&format!("Unpinned: {uri}")));
        if removed.is_empty() {
            return Err(Error::Usage("there is no such pin. /pin lists them.".into()));
        }
        Ok(())
    }

    async fn prompt(&self, name: &str, rest: &str) -> Result<Vec<Entry>> {
        let prompt = command::prompts(&self.servers).into_iter().find(|it| it.name == name);
        let prompt = prompt.ok_or_else(|| command::unknown(&self.servers, name))?;
        let arguments = command::complete_arguments(&prompt, rest)?;
        let messages = prompt.server.prompt(&prompt.item.name, arguments).await;
        let mut entries = Vec::new();
        for message in messages.map_err(Error::Server)? {
            let piece = Piece::from_block(message.content);
            let is_plain = piece.uri.is_none() && piece.image().is_none();
            entries.push(match message.role {
                Role::Assistant => Entry::Model(ChatMessage::assistant(piece.marked(usize::MAX))),
                _ if is_plain => Entry::User { pieces: Vec::new(), text: piece.as_text().into() },
                _ => Entry::User { pieces: vec![piece], text: String::new() },
            });
        }
        // Providers answer only a user.
        if !matches!(entries.last(), Some(Entry::User { .. })) {
            entries.push(Entry::User { pieces: Vec::new(), text: "Go on.".into() });
        }
        Ok(entries)
    }
}

/// A command takes mentions, or one name with no `@` and no need of quotes.
fn named(text: &str) -> Vec<Mention> {
    if text.is_empty() || text.starts_with('@') {
        return mentions(text);
    }
    vec![Mention::exactly(text.trim_matches('"'))]
}
