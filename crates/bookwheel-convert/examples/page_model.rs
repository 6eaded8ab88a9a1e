//! Serves `bench/pages/fit.py`. Each line of input is `[FILE, BLOCKS_TO_LEAVE_OUT]`, in JSON.
//!
//! With a model's file as its argument, it answers with the page's Markdown, as a line of JSON.
//! Without, it answers with the blocks' texts and the features' names, as a line of JSON, and then
//! with the features, a column at a time, as little-endian `f32`.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::{env, fs};

use bookwheel_convert::fitting::{Model, convert_with, measure};
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let model = env::args().nth(1).map(fs::read_to_string).transpose()?;
    let model = model.map(|text| Model::parse(&text).ok_or("that is no model")).transpose()?;
    let mut output = BufWriter::new(io::stdout().lock());
    for line in io::stdin().lines() {
        let (path, left_out): (String, Vec<usize>) = serde_json::from_str(&line?)?;
        let bytes = fs::read(path)?;
        if let Some(model) = &model {
            let markdown = convert_with(model, &bytes).map(|page| page.markdown);
            writeln!(output, "{}", json!(markdown.unwrap_or_default()))?;
        } else {
            let (blocks, features) = measure(&bytes, &left_out)?;
            let (names, columns): (Vec<_>, Vec<_>) = features.columns.into_iter().unzip();
            writeln!(output, "{}", json!([blocks, names]))?;
            columns
                .iter()
                .flatten()
                .try_for_each(|value| output.write_all(&value.to_le_bytes()))?;
        }
    }
    Ok(output.flush()?)
}
