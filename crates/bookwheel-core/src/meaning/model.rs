//! What a model is given of a query and of a passage.

use std::fs;

use bookwheel_encoder::{Encoder, Result, Tokenizer};

use super::habits::Habits;
use super::hub::ModelFiles;
use crate::document::prose::without_symbols;
use crate::index::words::is_unspaced;
use crate::state::key_of;

/// Small sentence models are trained on 256, of which two mark the start and the end. Longer text is
/// embedded in windows.
const MAX_TOKENS: usize = 254;
/// Of what every window repeats: the title and outer headings, and the section's own heading.
const MAX_OUTER_TOKENS: usize = 12;
const MAX_HEADING_TOKENS: usize = 52;
/// A last window with fewer new tokens than this says too little to be worth its cost.
const MIN_WINDOW_TOKENS: usize = 24;

pub(crate) struct Model {
    pub name: String,
    /// Tells this model's vectors from another's.
    pub key: u64,
    pub dimensions: usize,
    pub habits: Habits,
    encoder: Encoder,
    tokenizer: Tokenizer,
}

impl Model {
    pub fn load(name: &str, files: &ModelFiles) -> Result<Self> {
        let config = files.config.as_ref().map_or(Ok("{}".into()), fs::read_to_string)?;
        let encoder = Encoder::load(&files.weights, &config)?;
        Ok(Self {
            key: key_of(&[name.as_bytes(), &files.weights.metadata()?.len().to_le_bytes()]),
            name: name.to_owned(),
            dimensions: encoder.dimensions(),
            habits: Habits::of(name),
            encoder,
            tokenizer: Tokenizer::load(&files.tokenizer)?,
        })
    }

    fn first_tokens(&self, text: &str, most: usize) -> Result<Vec<u32>> {
        let mut tokens = self.tokenizer.tokens(&without_symbols(text))?;
        tokens.truncate(most);
        Ok(tokens)
    }

    /// How many pieces the model cuts a word into.
    pub fn pieces(&self, word: &str) -> usize {
        self.tokenizer.tokens(word).map_or(usize::MAX, |tokens| tokens.len())
    }

    /// Whether it takes this for a word, rather than for a code or gibberish.
    pub fn knows(&self, word: &str) -> bool {
        match word {
            _ if word.contains(|it: char| it == '_' || it.is_ascii_digit()) => false,
            _ if word.starts_with(is_unspaced) => self.is_multilingual(),
            _ if !word.is_ascii() && !self.is_multilingual() => self.pieces(word) == 1,
            _ => self.pieces(word) <= (word.chars().count() / 3).max(2),
        }
    }

    pub fn is_multilingual(&self) -> bool {
        const LARGEST_ENGLISH_VOCABULARY: usize = 60_000;
        self.encoder.vocabulary_size() > LARGEST_ENGLISH_VOCABULARY
    }

    pub fn embed_query(&self, query: &str) -> Result<Vec<f32>> {
        let prefix = self.tokenizer.tokens(self.habits.query_prefix)?;
        self.embed(&[&prefix, &self.first_tokens(query, MAX_TOKENS - prefix.len())?])
    }

    /// One vector for each window of `text`, each of which opens with `context`.
    pub fn embed_passage(&self, context: &str, text: &str) -> Result<Vec<Vec<f32>>> {
        let (outer, heading) = context.rsplit_once(" > ").unwrap_or(("", context));
        let context = [
            self.tokenizer.tokens(self.habits.passage_prefix)?,
            self.first_tokens(outer, MAX_OUTER_TOKENS)?,
            self.first_tokens(heading, MAX_HEADING_TOKENS)?,
        ];
        let (context, tokens) = (context.concat(), self.first_tokens(text, usize::MAX)?);
        let mut windows = tokens.chunks(MAX_TOKENS - context.len());
        let first = windows.next().unwrap_or(&[]);
        let windows = [first].into_iter().chain(windows.filter(|it| it.len() >= MIN_WINDOW_TOKENS));
        windows.map(|window| self.embed(&[&context, window])).collect()
    }

    fn embed(&self, pieces: &[&[u32]]) -> Result<Vec<f32>> {
        self.encoder.encode(&self.tokenizer.framed(pieces), self.habits.pooling)
    }
}
