//! How a family of models expects to be used, which its files do not say.

use bookwheel_encoder::Pooling;

#[derive(Clone, Copy)]
pub(crate) struct Habits {
    pub pooling: Pooling,
    pub query_prefix: &'static str,
    pub passage_prefix: &'static str,
    /// The similarity of texts that have nothing to do with each other.
    pub unrelated: f32,
}

impl Habits {
    pub fn of(name: &str) -> Self {
        let plain =
            Self { pooling: Pooling::Mean, query_prefix: "", passage_prefix: "", unrelated: 0.0 };
        let by_first_token = |unrelated| Self { pooling: Pooling::FirstToken, unrelated, ..plain };
        match name.to_lowercase() {
            name if name.contains("e5-") => Self {
                query_prefix: "query:",
                passage_prefix: "passage:",
                unrelated: 0.72,
                ..plain
            },
            name if name.contains("bge-") => by_first_token(0.4),
            name if name.contains("granite-") && name.contains("multilingual") => {
                by_first_token(0.42)
            }
            name if name.contains("granite-") => by_first_token(0.52),
            _ => plain,
        }
    }
}
