//! What has been said, and how much of it fits into the next request.

use genai::chat::{ChatMessage, ContentPart, ToolCall, ToolResponse};

use crate::piece::{MAX_TEXT_BYTES, Piece};

/// A message's role and delimiters, in bytes of text.
const MESSAGE_COST: usize = 20;

pub enum Entry {
    User { pieces: Vec<Piece>, text: String },
    Model(ChatMessage),
    Results(Vec<(ToolCall, Vec<Piece>)>),
}

impl Entry {
    /// Leaves out a copy of what is pinned, as a request holds that once.
    fn pieces<'a>(&'a self, pinned: &[Piece]) -> Vec<&'a Piece> {
        match self {
            Self::User { pieces, .. } => {
                let is_pinned = |it: &Piece| pinned.iter().any(|pin| pin.uri == it.uri);
                pieces.iter().filter(|it| !is_pinned(it)).collect()
            }
            Self::Model(_) => Vec::new(),
            Self::Results(results) => results.iter().flat_map(|(_, pieces)| pieces).collect(),
        }
    }

    fn least_cost(&self, pinned: &[Piece]) -> usize {
        let own = match self {
            Self::User { text, .. } => text.len(),
            Self::Model(message) => message.size(),
            Self::Results(_) => 0,
        };
        MESSAGE_COST + own + self.pieces(pinned).into_iter().map(Piece::least_cost).sum::<usize>()
    }
}

/// A turn is a user's message with all that followed it. Turns are dropped whole, so a tool call
/// is never parted from its result.
#[derive(Default)]
pub struct Conversation {
    turns: Vec<Vec<Entry>>,
}

/// The messages of one request, and what had to give way.
pub struct Fitted {
    pub messages: Vec<ChatMessage>,
    /// The name, the bytes kept and the bytes in all, of each pin or piece of this turn that was cut.
    pub cuts: Vec<(String, usize, usize)>,
    pub has_cut_earlier: bool,
    pub dropped_turns: usize,
}

impl Conversation {
    pub fn begin_turn(&mut self, entries: Vec<Entry>) {
        self.turns.push(entries);
    }

    pub fn push(&mut self, entry: Entry) {
        if let Some(turn) = self.turns.last_mut() {
            turn.push(entry);
        }
    }

    /// Replaces one of the results that the last entry holds.
    pub fn set_result(&mut self, index: usize, pieces: Vec<Piece>) {
        if let Some(Entry::Results(results)) = self.turns.last_mut().and_then(|it| it.last_mut()) {
            results[index].1 = pieces;
        }
    }

    /// Takes the last turn back, unless the model has answered or called a tool in it.
    pub fn drop_unanswered(&mut self) {
        self.turns.pop_if(|turn| matches!(turn.last(), Some(Entry::User { .. })));
    }

    pub fn forget_oldest(&mut self, turns: usize) {
        self.turns.drain(..turns);
    }

    /// Fits the conversation into `room` bytes, or gives `None` if even the last turn's words do not
    /// fit. Words are kept before resources, and newer resources before older ones.
    pub fn fit(&self, pinned: &[Piece], room: usize) -> Option<Fitted> {
        let cost_of = |turn: &Vec<Entry>| turn.iter().map(|it| it.least_cost(pinned)).sum();
        let costs: Vec<usize> = self.turns.iter().map(cost_of).collect();
        let room = room.checked_sub(pinned.iter().map(Piece::least_cost).sum())?;
        let mut left = room.checked_sub(*costs.last()?)?;

        let newest: Vec<&Piece> =
            pinned.iter().chain(pieces_in(self.turns.last()?, pinned)).collect();
        let reserved = cost_at(&newest, MAX_TEXT_BYTES).min(left / 2);
        let mut first_kept = costs.len() - 1;
        while first_kept > 0 && costs[first_kept - 1] + reserved <= left {
            first_kept -= 1;
            left -= costs[first_kept];
        }

        let newest_limit = share(&newest, &mut left);
        let mut limits = vec![newest_limit];
        let mut has_cut_earlier = false;
        for turn in self.turns[first_kept..].iter().rev().skip(1) {
            let pieces = pieces_in(turn, pinned);
            let limit = share(&pieces, &mut left);
            has_cut_earlier |= cost_at(&pieces, limit) < cost_at(&pieces, MAX_TEXT_BYTES);
            limits.push(limit);
        }
        let cuts = (newest.iter().filter(|it| it.as_text().len() > newest_limit))
            .map(|it| (it.name().to_owned(), newest_limit, it.as_text().len()))
            .collect();

        let mut messages = Vec::new();
        if !pinned.is_empty() {
            let text = "The resources above are pinned, and are shown as they are now.\n\n";
            messages.push(user_message(pinned.iter().collect(), newest_limit, text));
        }
        for (turn, limit) in self.turns[first_kept..].iter().zip(limits.into_iter().rev()) {
            turn.iter().for_each(|entry| append(&mut messages, entry, pinned, limit));
        }
        Some(Fitted { messages, cuts, has_cut_earlier, dropped_turns: first_kept })
    }
}

fn pieces_in<'a>(turn: &'a [Entry], pinned: &[Piece]) -> Vec<&'a Piece> {
    turn.iter().flat_map(|entry| entry.pieces(pinned)).collect()
}

fn cost_at(pieces: &[&Piece], limit: usize) -> usize {
    pieces.iter().map(|piece| piece.as_text().len().min(limit)).sum()
}

/// Takes room for the pieces, and gives the length past which each is cut: short ones stay whole.
fn share(pieces: &[&Piece], room: &mut usize) -> usize {
    let mut lengths: Vec<usize> = pieces.iter().map(|piece| piece.as_text().len()).collect();
    lengths.sort_unstable();
    let mut limit = MAX_TEXT_BYTES;
    for (index, length) in lengths.iter().enumerate() {
        let even_share = *room / (lengths.len() - index);
        if *length > even_share {
            limit = limit.min(even_share);
        }
        *room -= limit.min(*length);
    }
    limit
}

fn append(messages: &mut Vec<ChatMessage>, entry: &Entry, pinned: &[Piece], limit: usize) {
    let message = match entry {
        Entry::User { text, .. } => user_message(entry.pieces(pinned), limit, text),
        Entry::Model(message) => message.clone(),
        Entry::Results(results) => {
            let responses = results.iter().map(|(call, pieces)| {
                let texts: Vec<String> = pieces.iter().map(|piece| piece.marked(limit)).collect();
                ToolResponse::from_tool_call(call, texts.join("\n\n"))
            });
            messages.push(responses.collect::<Vec<_>>().into());
            // Only a user's message can carry an image to every provider.
            let images: Vec<_> =
                entry.pieces(pinned).into_iter().filter_map(Piece::image).collect();
            if images.is_empty() {
                return;
            }
            ChatMessage::user(images)
        }
    };
    // Some chat templates refuse two messages of one role in a row.
    match messages.last_mut().filter(|last| last.role == message.role) {
        Some(last) => last.content.extend(message.content),
        None => messages.push(message),
    }
}

fn user_message(pieces: Vec<&Piece>, limit: usize, text: &str) -> ChatMessage {
    let mut parts = Vec::new();
    let mut pending = String::new();
    for piece in pieces {
        pending += &piece.marked(limit);
        pending += "\n\n";
        if let Some(image) = piece.image() {
            parts.extend([ContentPart::Text(std::mem::take(&mut pending)), image]);
        }
    }
    pending += text;
    parts.extend((!pending.is_empty()).then_some(ContentPart::Text(pending)));
    ChatMessage::user(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turn(text: &str, lengths: &[usize]) -> Vec<Entry> {
        let pieces = lengths.iter().map(|length| Piece::text(&"é".repeat(length / 2))).collect();
        let answer = Entry::Model(ChatMessage::assistant("Yes."));
        vec![Entry::User { pieces, text: text.into() }, answer]
    }

    #[test]
    fn a_request_never_outgrows_its_room() {
        for room in (1000..30_000).step_by(997) {
            let mut conversation = Conversation::default();
            for round in 0..40 {
                conversation.begin_turn(turn(&"word ".repeat(round), &[round * 311, 40, 9000]));
                let messages = conversation.fit(&[], room).unwrap().messages;
                let sent: usize = messages.iter().map(ChatMessage::size).sum();
                assert!(sent <= room, "{sent} bytes in a room of {room}");
            }
        }
    }

    #[test]
    fn short_pieces_stay_whole_and_long_ones_share_the_rest() {
        let pieces = [10, 500, 900].map(|length| Piece::text(&"a".repeat(length)));
        let mut room = 610;
        assert_eq!(share(&pieces.each_ref(), &mut room), 300);
        assert_eq!(room, 0);
    }

    #[test]
    fn a_follow_up_keeps_most_of_a_document_that_filled_the_context() {
        let mut conversation = Conversation::default();
        conversation.begin_turn(turn("Read this.", &[50_000]));
        assert_eq!(conversation.fit(&[], 10_000).unwrap().cuts.len(), 1);
        conversation.begin_turn(turn("And then?", &[]));
        let fitted = conversation.fit(&[], 10_000).unwrap();
        assert!(fitted.has_cut_earlier && fitted.messages[0].size() > 9000);
    }
}
