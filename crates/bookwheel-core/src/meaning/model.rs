//! Running a sentence-embedding model in this process.

use std::error::Error;
use std::sync::Arc;

use parking_lot::Mutex;
use rten::{ModelOptions, NodeId, RunOptions, ThreadPool};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use tokenizers::{EncodeOptions, Override, Tokenizer};

use super::hub::ModelFiles;
use crate::document::prose::without_symbols;
use crate::state::key_of;

/// What small sentence models are trained on; longer text is embedded in windows.
const MAX_TOKENS: usize = 256;
/// Of what every window repeats: the title and outer headings, and the section's own heading.
const MAX_OUTER_TOKENS: usize = 12;
const MAX_HEADING_TOKENS: usize = 52;
/// A last window with fewer new tokens than this says too little to be worth its cost.
const MIN_WINDOW_TOKENS: usize = 24;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub(crate) struct Model {
    pub name: String,
    /// Tells this model's vectors from another's.
    pub key: u64,
    pub dimensions: usize,
    pub habits: Habits,
    network: rten::Model,
    tokenizer: Tokenizer,
    /// The tokens that open and close every input.
    frame: (Vec<u32>, Vec<u32>),
    output: NodeId,
    /// The idle ones. They are apart from the embedding threads, so that a query never queues behind them.
    query_threads: Mutex<Vec<Arc<ThreadPool>>>,
}

/// How a family of models expects to be used.
#[derive(Clone, Copy)]
pub(crate) struct Habits {
    pools_first_token: bool,
    query_prefix: &'static str,
    passage_prefix: &'static str,
    /// The similarity of texts that have nothing to do with each other.
    pub unrelated: f32,
}

impl Habits {
    fn of(name: &str) -> Self {
        let plain =
            Self { pools_first_token: false, query_prefix: "", passage_prefix: "", unrelated: 0.0 };
        match name.to_lowercase() {
            name if name.contains("e5-") => Self {
                query_prefix: "query: ",
                passage_prefix: "passage: ",
                unrelated: 0.72,
                ..plain
            },
            name if name.contains("bge-") => {
                Self { pools_first_token: true, unrelated: 0.4, ..plain }
            }
            _ => plain,
        }
    }
}

impl Model {
    pub fn load(name: &str, files: &ModelFiles) -> Outcome<Self> {
        let (network, tokenizer) = std::thread::scope(|scope| {
            let tokenizer = scope.spawn(|| tokenizers::from_file(&files.tokenizer));
            let network =
                ModelOptions::with_all_ops().prepack_weights(true).load_file(&files.weights);
            (network, tokenizer.join().unwrap_or_else(|_| Err("its tokenizer is damaged".into())))
        });
        let network = network?;
        let mut model = Self {
            key: key_of(&[name.as_bytes(), &files.weights.metadata()?.len().to_le_bytes()]),
            name: name.to_owned(),
            dimensions: 0,
            habits: Habits::of(name),
            output: *network.output_ids().first().ok_or("it has no output")?,
            network,
            tokenizer: tokenizer?,
            frame: Default::default(),
            query_threads: Mutex::default(),
        };
        let (bare, framed) = (model.tokens("a", false)?, model.tokens("a", true)?);
        let at = framed.iter().position(|token| Some(token) == bare.first()).unwrap_or(0);
        model.frame =
            (framed[..at].to_vec(), framed.iter().skip(at + bare.len()).copied().collect());
        model.dimensions = model.embed_query("a")?.len();
        Ok(model)
    }

    fn tokens(&self, text: &str, add_special_tokens: bool) -> Outcome<Vec<u32>> {
        let mut options = EncodeOptions::default();
        (options.add_special_tokens, options.encode_special_tokens) = (add_special_tokens, true);
        (options.padding, options.truncation) = (Override::Off, Override::Off);
        Ok(self
            .tokenizer
            .encode(text, &options)
            .wait()?
            .first()
            .map_or(vec![], |it| it.ids().to_vec()))
    }

    fn first_tokens(&self, text: &str, most: usize) -> Outcome<Vec<u32>> {
        let mut tokens = self.tokens(&without_symbols(text), false)?;
        tokens.truncate(most);
        Ok(tokens)
    }

    /// How many pieces the model cuts a word into; many means that it does not know the word.
    pub fn pieces(&self, word: &str) -> usize {
        self.tokens(word, false).map_or(usize::MAX, |tokens| tokens.len())
    }

    pub fn is_multilingual(&self) -> bool {
        const LARGEST_ENGLISH_VOCABULARY: u32 = 60_000;
        self.tokenizer.id_to_token(LARGEST_ENGLISH_VOCABULARY).is_some()
    }

    pub fn embed_query(&self, query: &str) -> Outcome<Vec<f32>> {
        let prefix = self.tokens(self.habits.query_prefix, false)?;
        let tokens = self.first_tokens(query, self.room() - prefix.len())?;
        let idle = self.query_threads.lock().pop();
        let thread = idle.unwrap_or_else(|| Arc::new(ThreadPool::with_num_threads(1)));
        let vector = self.run(&[&prefix, &tokens], &thread);
        self.query_threads.lock().push(thread);
        vector
    }

    /// One vector for each window of `text`, each of which opens with `context`.
    pub fn embed_passage(
        &self,
        context: &str,
        text: &str,
        thread: &Arc<ThreadPool>,
    ) -> Outcome<Vec<Vec<f32>>> {
        let (outer, heading) = context.rsplit_once(" > ").unwrap_or(("", context));
        let context = [
            self.tokens(self.habits.passage_prefix, false)?,
            self.first_tokens(outer, MAX_OUTER_TOKENS)?,
            self.first_tokens(heading, MAX_HEADING_TOKENS)?,
        ];
        let (context, tokens) = (context.concat(), self.first_tokens(text, usize::MAX)?);
        let mut windows = tokens.chunks(self.room() - context.len());
        let first = windows.next().unwrap_or(&[]);
        let windows = [first].into_iter().chain(windows.filter(|it| it.len() >= MIN_WINDOW_TOKENS));
        windows.map(|window| self.run(&[&context, window], thread)).collect()
    }

    fn room(&self) -> usize {
        MAX_TOKENS - self.frame.0.len() - self.frame.1.len()
    }

    /// The unit vector for the joined `pieces`.
    fn run(&self, pieces: &[&[u32]], thread: &Arc<ThreadPool>) -> Outcome<Vec<f32>> {
        let tokens = [&self.frame.0[..], &pieces.concat(), &self.frame.1].concat();
        let shape = [1, tokens.len()];
        let ids: Vec<i32> = tokens.into_iter().map(u32::cast_signed).collect();
        let inputs = [
            ("input_ids", NdTensor::from_data(shape, ids)),
            ("attention_mask", NdTensor::full(shape, 1)),
            ("token_type_ids", NdTensor::zeros(shape)),
        ];
        let inputs = inputs
            .into_iter()
            .filter_map(|(name, tensor)| Some((self.network.find_node(name)?, tensor.into())));
        let options = RunOptions::default().with_thread_pool(Some(thread.clone()));
        let [states] = self.network.run_n(inputs.collect(), [self.output], Some(options))?;
        let states: NdTensor<f32, 3> = states.try_into()?;

        let width = states.size(2).max(1);
        let pooled = if self.habits.pools_first_token { 1 } else { usize::MAX };
        let mut vector = vec![0.0; width];
        for state in states.into_data().chunks(width).take(pooled) {
            vector.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
        }
        Ok(normalised(vector))
    }
}

pub(crate) fn normalised(mut vector: Vec<f32>) -> Vec<f32> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}
