//! BERT's uncased tokenizer, for plain ASCII only. The library takes longer to build its tables than
//! a command takes to search, and this needs none.

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Description {
    added_tokens: Vec<Value>,
    normalizer: Value,
    pre_tokenizer: Value,
    model: WordPieces,
}

#[derive(Deserialize)]
pub(crate) struct WordPieces {
    unk_token: Box<str>,
    continuing_subword_prefix: String,
    max_input_chars_per_word: usize,
    vocab: HashMap<Box<str>, u32>,
}

impl WordPieces {
    /// `None` for any other kind of tokenizer.
    pub fn parse(json: &str) -> Option<Self> {
        let it: Description = serde_json::from_str(json).ok()?;
        let is_usual = it.normalizer["type"] == "BertNormalizer"
            && it.normalizer["lowercase"] == true
            && it.pre_tokenizer["type"] == "BertPreTokenizer"
            && it.added_tokens.iter().all(|token| token["special"] == true);
        is_usual.then_some(it.model)
    }

    pub fn frame(&self) -> Option<[u32; 2]> {
        Some([*self.vocab.get("[CLS]")?, *self.vocab.get("[SEP]")?])
    }

    /// `None` for a text with other characters than printable ASCII, tabs and line ends.
    pub fn cut(&self, text: &str) -> Option<Vec<u32>> {
        if !text.bytes().all(|byte| byte.is_ascii_graphic() || b" \t\r\n".contains(&byte)) {
            return None;
        }
        let (unknown, text) = (*self.vocab.get(&self.unk_token)?, text.to_ascii_lowercase());
        let is_mark = |it: char| it.is_ascii_punctuation();
        let words =
            text.split_whitespace().flat_map(|it| it.split_inclusive(is_mark)).flat_map(|it| {
                <[&str; 2]>::from(it.split_at(it.strip_suffix(is_mark).unwrap_or(it).len()))
            });
        Some(words.flat_map(|word| self.pieces_of(word).unwrap_or_else(|| vec![unknown])).collect())
    }

    /// The longest known piece that the word starts with, and so on for the rest.
    fn pieces_of(&self, word: &str) -> Option<Vec<u32>> {
        let mut rest = Some(word).filter(|it| it.len() <= self.max_input_chars_per_word)?;
        let (mut pieces, mut prefix) = (Vec::new(), "");
        while !rest.is_empty() {
            let spelled = [prefix, rest].concat();
            let known =
                |length| Some((length, *self.vocab.get(&spelled[..prefix.len() + length])?));
            let (length, piece) = (1..=rest.len()).rev().find_map(known)?;
            pieces.push(piece);
            (rest, prefix) = (&rest[length..], &self.continuing_subword_prefix);
        }
        Some(pieces)
    }
}
