//! For `examples/page_model.rs`, which fits and tries other models. No part of the stable API.

pub use super::features::Features;
pub use super::model::Model;
use super::{Page, PageError, PageOrigin, features, with_layout};

/// Each block's text, and what a model is given, as if the blocks at some places were not there.
pub fn measure(bytes: &[u8], left_out: &[usize]) -> Result<(Vec<String>, Features), PageError> {
    with_layout(bytes, &PageOrigin::default(), |mut layout| {
        let mut places = 0..;
        layout.blocks.retain(|_| places.next().is_some_and(|place| !left_out.contains(&place)));
        layout.headline = layout.head.headline(&layout.blocks);
        let blocks = layout.blocks.iter().map(|block| block.text.to_owned()).collect();
        Ok((blocks, features::measure(&layout)))
    })
}

pub fn convert_with(model: &Model, bytes: &[u8]) -> Result<Page, PageError> {
    with_layout(bytes, &PageOrigin::default(), |layout| layout.extract(model))
}
