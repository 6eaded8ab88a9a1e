//! What `config.json` says that the weights do not.

use serde::Deserialize;

use crate::{Error, Result, unreadable};

#[derive(Deserialize)]
#[serde(default)]
pub(crate) struct Config {
    pub num_attention_heads: usize,
    pub layer_norm_eps: f32,
    model_type: String,
    hidden_act: String,
    position_embedding_type: String,
}

/// As in the `transformers` library.
impl Default for Config {
    fn default() -> Self {
        Self {
            num_attention_heads: 12,
            layer_norm_eps: 1e-12,
            model_type: "bert".into(),
            hidden_act: "gelu".into(),
            position_embedding_type: "absolute".into(),
        }
    }
}

impl Config {
    pub fn parse(json: &str) -> Result<Self> {
        let config: Self = serde_json::from_str(json).map_err(unreadable)?;
        for (key, value, known) in [
            ("model_type", &config.model_type, &["bert", "roberta", "xlm-roberta"][..]),
            ("hidden_act", &config.hidden_act, &["gelu"]),
            ("position_embedding_type", &config.position_embedding_type, &["absolute"]),
        ] {
            if !known.contains(&value.as_str()) {
                return Err(Error::Unsupported(format!("its {key} is `{value}`")));
            }
        }
        Ok(config)
    }
}
