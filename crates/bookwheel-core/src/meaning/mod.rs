//! Search by meaning: the model, and the vectors that it makes.

pub(crate) mod fill;
mod habits;
mod hub;
pub(crate) mod model;
pub(crate) mod table;
pub(crate) mod vectors;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use self::model::Model;
use crate::{Error, ModelSource, Result};

/// A laptop that started offline gets its model without a restart.
const RETRY_AFTER: Duration = Duration::from_secs(300);

/// The model, loaded when it is first needed.
pub(crate) struct Meaning {
    source: Option<ModelSource>,
    model: OnceLock<Arc<Model>>,
    /// Held while loading. Holds the last failure.
    loading: Mutex<Option<(Instant, String)>>,
}

impl Meaning {
    pub fn new(source: Option<ModelSource>) -> Self {
        Self { source, model: OnceLock::new(), loading: Mutex::default() }
    }

    pub fn name(&self) -> Option<String> {
        self.source.as_ref().map(ModelSource::name)
    }

    /// Whether getting the model needs no network.
    pub fn is_at_hand(&self) -> bool {
        self.model.get().is_some()
            || !matches!(&self.source, Some(hub @ ModelSource::Hub { .. }) if hub::find(hub).is_none())
    }

    /// Whether the model is wanted and nobody has begun to load it.
    pub fn is_worth_preloading(&self) -> bool {
        self.source.is_some()
            && self.model.get().is_none()
            && self.loading.try_lock().is_some_and(|failure| failure.is_none())
    }

    /// Why the last try to get the model failed, unless another is under way.
    pub fn failure(&self) -> Option<Error> {
        let (_, cause) = self.loading.try_lock()?.clone()?;
        Some(Error::Model { name: self.name()?, cause })
    }

    /// Loads the model, downloading it if need be. `None` if the settings name none.
    pub fn model(&self) -> Result<Option<Arc<Model>>> {
        let Some(source) = &self.source else { return Ok(None) };
        if self.model.get().is_none() {
            let mut failure = self.loading.lock();
            let is_due = failure.as_ref().is_none_or(|(at, _)| at.elapsed() > RETRY_AFTER);
            if self.model.get().is_none() && is_due {
                let loaded = load(source).map(|model| self.model.get_or_init(|| Arc::new(model)));
                *failure = loaded.err().map(|cause| (Instant::now(), cause));
            }
            if let Some((_, cause)) = failure.clone() {
                return Err(Error::Model { name: source.name(), cause });
            }
        }
        Ok(self.model.get().cloned())
    }
}

fn load(source: &ModelSource) -> Result<Model, String> {
    let files = hub::find(source).map_or_else(|| hub::fetch(source), Ok)?;
    Model::load(&source.name(), &files).map_err(|error| match error {
        bookwheel_encoder::Error::Unsupported(_) => format!("{error}; choose one that is"),
        _ => format!(
            "{error}; if they are damaged, delete {} and try again",
            files.weights.display()
        ),
    })
}
