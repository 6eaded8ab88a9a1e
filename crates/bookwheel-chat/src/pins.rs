//! Resources that stay in context on every turn.

use std::sync::Arc;

use futures::future::join_all;

use crate::mention::{Found, names};
use crate::piece::Piece;
use crate::servers::{Server, Watch};
use crate::terminal;

struct Pin {
    server: Arc<Server>,
    uri: String,
    pieces: Vec<Piece>,
    /// Without one, the resource is read again for each message.
    watch: Option<Watch>,
    has_failed: bool,
}

#[derive(Default)]
pub struct Pins(Vec<Pin>);

impl Pins {
    pub async fn add(&mut self, Found { server, uri, pieces }: Found) {
        if self.0.iter().any(|pin| pin.uri == uri) {
            return;
        }
        let watch = server.watch(&uri).await;
        self.0.push(Pin { server, uri, pieces, watch, has_failed: false });
    }

    /// Removes the pins that answer to `name`, or all if it is empty, and gives their addresses.
    pub fn remove(&mut self, name: &str) -> Vec<String> {
        let is_meant = |pin: &mut Pin| name.is_empty() || names(name, &pin.uri);
        self.0.extract_if(.., is_meant).map(|pin| pin.uri).collect()
    }

    pub fn pieces(&self) -> Vec<Piece> {
        self.0.iter().flat_map(|pin| pin.pieces.clone()).collect()
    }

    /// Reads again those that have changed and, for a new message, those of which that is unknown.
    pub async fn refresh(&mut self, is_new_message: bool) {
        join_all(self.0.iter_mut().map(|pin| pin.refresh(is_new_message))).await;
    }
}

impl Pin {
    async fn refresh(&mut self, is_new_message: bool) {
        let has_changed = self.watch.as_ref().and_then(Watch::take_change);
        if !(has_changed.unwrap_or(is_new_message) || self.has_failed && is_new_message) {
            return;
        }
        // It stays set if Ctrl-C drops the read.
        self.has_failed = true;
        let pieces = match self.server.read(&self.uri).await {
            Ok(pieces) => {
                self.has_failed = false;
                if pieces != self.pieces {
                    terminal::note(&format!("{} has changed, and was read again.", self.uri));
                }
                pieces
            }
            Err(why) => {
                terminal::warn(&format!("The pinned {} cannot be read: {why}", self.uri));
                let mut notice = Piece::text(&format!("[It cannot be read now: {why}]"));
                notice.uri = Some(self.uri.clone());
                vec![notice]
            }
        };
        self.pieces = pieces;
    }
}
