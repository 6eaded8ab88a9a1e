//! Turns text into tokens and tokens into one vector, with a model of the BERT family: BERT, RoBERTa
//! or XLM-RoBERTa.
//!
//! The kernels are `rten`'s. Calling them directly, instead of through a general runtime, starts
//! sooner, and takes weights in any precision from a safetensors or an ONNX file.

mod config;
mod layer;
mod linear;
mod tokenizer;
mod vectorised;
mod weights;
mod word_pieces;

use std::path::Path;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use self::config::Config;
use self::layer::{Layer, Norm};
pub use self::tokenizer::Tokenizer;
pub use self::vectorised::vectorised;
use self::weights::{Tensor, Weights};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("its files cannot be read: {0}")]
    Unreadable(String),
    #[error("it is not of the BERT family (BERT, RoBERTa, XLM-RoBERTa): {0}")]
    Unsupported(String),
}

pub type Result<T> = std::result::Result<T, Error>;

fn unreadable(cause: impl ToString) -> Error {
    Error::Unreadable(cause.to_string())
}

/// How the tokens' vectors become one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pooling {
    Mean,
    FirstToken,
}

pub struct Encoder {
    words: Tensor,
    positions: Tensor,
    token_type: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Encoder {
    /// `weights` is a `.safetensors` or `.onnx` file, and `config` the text of `config.json`.
    pub fn load(weights: &Path, config: &str) -> Result<Self> {
        let config = Config::parse(config)?;
        let mut weights = Weights::open(weights)?;
        let words = weights.take("embeddings.word_embeddings.weight")?;
        let width = words.columns();
        let mut table = |name| weights.take_with_columns(name, width);
        let positions = table("embeddings.position_embeddings.weight")?;
        let token_type = table("embeddings.token_type_embeddings.weight")?.row(0)?;
        let norm = Norm::take(&mut weights, "embeddings", width, &config)?;
        let mut layers = Vec::new();
        while let Some(layer) = Layer::take(&mut weights, layers.len(), width, &config)? {
            layers.push(layer);
        }
        Ok(Self { words, positions, token_type, norm, layers })
    }

    pub fn dimensions(&self) -> usize {
        self.token_type.len()
    }

    pub fn vocabulary_size(&self) -> usize {
        self.words.rows()
    }

    /// The unit vector of one or more tokens. It takes one core, at the calling thread's priority.
    pub fn encode(&self, tokens: &[u32], pooling: Pooling) -> Result<Vec<f32>> {
        thread_local! {
            // The kernels spread over the current pool, but texts side by side go faster.
            static ALONE: std::result::Result<ThreadPool, ThreadPoolBuildError> =
                ThreadPoolBuilder::new().num_threads(1).build();
        }
        ALONE.with(|pool| match pool {
            Ok(pool) => pool.install(|| self.run(tokens, pooling)),
            Err(error) => Err(std::io::Error::other(error.to_string()).into()),
        })
    }

    fn run(&self, tokens: &[u32], pooling: Pooling) -> Result<Vec<f32>> {
        let width = self.dimensions();
        // RoBERTa counts positions from 2, and has that many more of them than a round number.
        let first = self.positions.rows() % 8;
        let mut states = self.positions.values_of(first..first + tokens.len())?;
        for (state, token) in states.chunks_mut(width).zip(tokens) {
            add(state, &self.words.row(*token as usize)?);
            add(state, &self.token_type);
        }
        self.norm.apply(&mut states);
        let pooled = if pooling == Pooling::FirstToken { 1 } else { tokens.len() };
        for (layer, after) in self.layers.iter().zip((0..self.layers.len()).rev()) {
            states = layer.run(&states, if after == 0 { pooled } else { tokens.len() })?;
        }

        let mut vector = vec![0.0; width];
        states.chunks(width).take(pooled).for_each(|state| add(&mut vector, state));
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
        Ok(vector.into_iter().map(|value| value / length).collect())
    }
}

fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
