//! The chat: lines come in, and each is a command or a message to answer.

mod answer;
mod commands;
mod piped;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

use futures::{StreamExt, stream};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::signal::ctrl_c;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::conversation::{Conversation, Entry};
use crate::error::{Error, Result};
use crate::mention::{self, Found, Mention};
use crate::model::Model;
use crate::piece::Piece;
use crate::pins::Pins;
use crate::servers::{Question, Servers};
use crate::terminal::{self, Input};
use crate::tools::Consent;
use crate::{Args, command};

const READS_AT_ONCE: usize = 16;

struct Chat {
    model: Model,
    /// In tokens. The model's own may be smaller for a try, and counts once that is answered.
    context: usize,
    /// What was piped in beside `-p`.
    piped: Option<Piece>,
    servers: Servers,
    conversation: Conversation,
    pins: Pins,
    consent: Consent,
    is_read_only: bool,
    /// The model has said that it takes no tools.
    lacks_tools: bool,
    /// What has been said once about the context, and need not be said again.
    told: Vec<String>,
    /// The line that was held back for its mentions. Sent again unchanged, it goes without them.
    held_back: Option<String>,
    has_quit: bool,
}

pub async fn run(args: &Args, server: Command, history_directory: &Path) -> Result {
    let (asking, mut questions) = unbounded_channel();
    let starting = async {
        let servers = Servers::connect(server, &args.servers, &asking);
        tokio::try_join!(Model::choose(args), servers, piped::beside_message(args))
    };
    let (model, servers, piped) = stoppable(starting).await?;
    let is_interactive = args.message.is_none()
        && io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && io::stderr().is_terminal();
    let mut chat = Chat {
        context: model.context,
        piped,
        model,
        servers,
        conversation: Conversation::default(),
        pins: Pins::default(),
        consent: Consent::new(args, is_interactive),
        is_read_only: args.read_only,
        lacks_tools: false,
        told: Vec::new(),
        held_back: None,
        has_quit: false,
    };
    let outcome = match &args.message {
        Some(message) if message.trim().is_empty() => {
            Err(Error::Usage("the message is empty. Give it after -p, in quotes.".into()))
        }
        Some(message) => chat.take(message, &mut questions).await,
        None if is_interactive => chat.converse(history_directory, &mut questions).await,
        None => chat.take_piped_lines(&mut questions).await,
    };
    chat.servers.close().await;
    outcome
}

async fn stoppable<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        biased;
        Ok(()) = ctrl_c() => Err(Error::Stopped),
        outcome = work => outcome,
    }
}

type Questions = UnboundedReceiver<Question>;

impl Chat {
    async fn converse(&mut self, history_directory: &Path, questions: &mut Questions) -> Result {
        let mut input = Input::new(&self.servers, history_directory);
        let Model { name, context, .. } = &self.model;
        let servers: Vec<&str> = self.servers.iter().map(|it| it.name.as_str()).collect();
        terminal::note(&format!(
            "{name}, {context} tokens of context, with {}.\n@ names a document, / lists the \
             commands, Ctrl-D leaves.",
            servers.join(", ")
        ));
        while !self.has_quit {
            // The listings start to load before the first `@`.
            self.servers.iter().for_each(|server| drop(server.listed()));
            let Some(line) = input.read()? else { break };
            match self.take(&line, questions).await {
                Ok(()) => {}
                Err(Error::Stopped) => terminal::note("Stopped."),
                Err(error @ Error::Terminal(_)) => return Err(error),
                Err(error) => {
                    terminal::error(&error.to_string());
                    if self.held_back.is_some() {
                        terminal::note(
                            "Nothing was sent. Mend it, or press Enter to send it as it is.",
                        );
                    }
                    input.put_back(&line);
                }
            }
        }
        Ok(())
    }

    /// Each line is taken as if it were typed, and the first failure ends the chat.
    async fn take_piped_lines(&mut self, questions: &mut Questions) -> Result {
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while !self.has_quit {
            let Some(line) = stoppable(async { Ok(lines.next_segment().await?) }).await? else {
                break;
            };
            let line = String::from_utf8_lossy(&line);
            self.take(line.trim_start_matches('\u{feff}'), questions).await?;
        }
        Ok(())
    }

    /// Carries out one line, putting the servers' questions to the user meanwhile.
    async fn take(&mut self, line: &str, questions: &mut Questions) -> Result {
        let forms = self.consent.forms();
        let outcome = stoppable(async {
            tokio::select! {
                outcome = self.carry_out(line.trim()) => outcome,
                outcome = forms.answer_all(questions) => outcome,
            }
        });
        let outcome = outcome.await;
        self.conversation.drop_unanswered();
        outcome
    }

    async fn carry_out(&mut self, line: &str) -> Result {
        let is_insisted = self.held_back.take().is_some_and(|held| held == line);
        if line.is_empty() {
            return Ok(());
        }
        self.servers.refresh().await;
        let mut entries = match command::split(line) {
            Some((name, rest)) => self.command(name, rest).await?,
            None => vec![Entry::User { pieces: Vec::new(), text: line.into() }],
        };
        let Some(Entry::User { pieces, .. }) = entries.last_mut() else { return Ok(()) };
        let (found, mut unread) = self.find_all(&mention::mentions(line)).await;
        if !unread.is_empty() && !is_insisted {
            self.held_back = Some(line.into());
            unread.push(r"For an @ that names nothing, write \@.".into());
            return Err(Error::Mentions(unread));
        }
        let mentioned: Vec<Piece> = found.into_iter().flat_map(|found| found.pieces).collect();
        mentioned.iter().for_each(|piece| terminal::note(&format!("+ {}", piece.summary())));
        self.consent.urls.learn_from_user(line);
        self.consent.urls.learn_from_resources(&mentioned);
        pieces.extend(mentioned.into_iter().chain(self.piped.take()));
        self.conversation.begin_turn(entries);
        self.answer().await
    }

    /// Reads side by side. Gives each resource once, and why each of the others cannot be read.
    async fn find_all(&self, mentions: &[Mention]) -> (Vec<Found>, Vec<String>) {
        let reads = mentions.iter().map(|mention| mention::find(&self.servers, mention));
        let mut reads = stream::iter(reads).buffered(READS_AT_ONCE);
        let (mut found, mut unread) = (Vec::<Found>::new(), Vec::new());
        while let Some(read) = reads.next().await {
            match read {
                Ok(new) if found.iter().all(|it| it.uri != new.uri) => found.push(new),
                Err(why) if !unread.contains(&why) => unread.push(why),
                _ => {}
            }
        }
        (found, unread)
    }
}
