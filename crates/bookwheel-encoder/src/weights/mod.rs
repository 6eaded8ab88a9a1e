//! A model's tensors, under the names that the `transformers` library gives them.

mod onnx;
mod safetensors;
mod tensor;

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

pub(crate) use self::tensor::Tensor;
use crate::{Error, Result};

pub(crate) struct Weights(HashMap<String, Tensor>);

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let is_onnx = path.extension().is_some_and(|ending| ending == "onnx");
        let tensors = if is_onnx { onnx::read } else { safetensors::read }(File::open(path)?)?;
        // A model that was saved inside another has that one's name in front.
        let bare = |name: String| {
            let start = ["embeddings.", "encoder.layer."].iter().find_map(|part| name.find(part));
            name[start.unwrap_or(0)..].to_owned()
        };
        Ok(Self(tensors.into_iter().map(|(name, tensor)| (bare(name), tensor)).collect()))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn take(&mut self, name: &str) -> Result<Tensor> {
        self.0.remove(name).ok_or_else(|| Error::Unsupported(format!("it has no {name}")))
    }

    pub fn take_with_columns(&mut self, name: &str, columns: usize) -> Result<Tensor> {
        match self.take(name)? {
            tensor if tensor.columns() == columns => Ok(tensor),
            _ => Err(Error::Unsupported(format!("its {name} has another size"))),
        }
    }
}
