//! A model's `tokenizer.json`, without the padding and truncation that it may ask for.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tokenizers::{EncodeOptions, Override};

use crate::word_pieces::WordPieces;
use crate::{Result, unreadable};

pub struct Tokenizer {
    file: PathBuf,
    word_pieces: Option<WordPieces>,
    /// Built when it is first needed.
    general: OnceLock<std::result::Result<tokenizers::Tokenizer, String>>,
    /// The tokens that open and close every input.
    frame: [u32; 2],
}

impl Tokenizer {
    pub fn load(file: &Path) -> Result<Self> {
        let word_pieces = WordPieces::parse(&std::fs::read_to_string(file)?);
        let mut tokenizer =
            Self { file: file.to_owned(), word_pieces, general: OnceLock::new(), frame: [0; 2] };
        tokenizer.frame = match tokenizer.word_pieces.as_ref().and_then(WordPieces::frame) {
            Some(frame) => frame,
            None => match tokenizer.by_library("a", true)?[..] {
                [first, _, .., last] => [first, last],
                _ => return Err(unreadable("its tokenizer does not mark a text's start and end")),
            },
        };
        Ok(tokenizer)
    }

    /// The tokens of text that may follow other text. A `[SEP]` in it is text like any other.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        match self.word_pieces.as_ref().and_then(|pieces| pieces.cut(text)) {
            Some(tokens) => Ok(tokens),
            // To some models a space belongs to the word after it, and each further one is a token.
            None => {
                let spaced: String = text.split_whitespace().flat_map(|word| [" ", word]).collect();
                self.by_library(&spaced, false)
            }
        }
    }

    /// A whole input for the encoder: two tokens more than the joined `pieces`.
    pub fn framed(&self, pieces: &[&[u32]]) -> Vec<u32> {
        [&self.frame[..1], &pieces.concat(), &self.frame[1..]].concat()
    }

    fn by_library(&self, text: &str, is_framed: bool) -> Result<Vec<u32>> {
        let load = || tokenizers::from_file(&self.file).map_err(|error| error.to_string());
        let general = self.general.get_or_init(load).as_ref().map_err(unreadable)?;
        let mut options = EncodeOptions::default();
        (options.add_special_tokens, options.encode_special_tokens) = (is_framed, true);
        (options.padding, options.truncation) = (Override::Off, Override::Off);
        let encodings = general.encode(text, &options).wait().map_err(unreadable)?;
        Ok(encodings.first().map_or(Vec::new(), |it| it.ids().to_vec()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_shortcut_cuts_as_the_library_does() {
        let pieces = "[UNK] [CLS] [SEP] a b ab abb ##a ##b ##ba ##1 1 - [ # ~".split(' ');
        let vocab: serde_json::Map<_, _> =
            pieces.zip(0..).map(|(it, id)| (it.into(), id.into())).collect();
        let description = json!({
            "version": "1.0",
            "added_tokens": [],
            "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                           "strip_accents": null, "lowercase": true},
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
            "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                      "max_input_chars_per_word": 6, "vocab": vocab},
        });
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, description.to_string()).unwrap();
        let tokenizer = Tokenizer::load(file.path()).unwrap();
        assert_eq!(tokenizer.framed(&[&tokenizer.tokens("Abba-c").unwrap()]), [1, 6, 7, 12, 0, 2]);
        assert!(tokenizer.general.get().is_none());

        let letters: Vec<char> = "aaabbbAB1c -[#~_\t\n\r\x0b\x0c\x01\x7fá".chars().collect();
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..3000 {
            let text: String =
                (0..random.usize(..14)).filter_map(|_| random.choice(&letters)).collect();
            if let Some(tokens) = tokenizer.word_pieces.as_ref().unwrap().cut(&text) {
                assert_eq!(tokens, tokenizer.by_library(&text, false).unwrap(), "{text:?}");
            }
        }
    }
}
