//! Jupyter notebooks: prose, code, and the text that the code printed.

use serde_json::Value;

use crate::markdown::{closed, code_block, heading, join_blocks};
use crate::{ConvertError, text};

pub(crate) fn convert(bytes: &[u8]) -> Result<String, ConvertError> {
    let notebook: Value =
        serde_json::from_str(&text::read_lines(bytes)?).map_err(ConvertError::damaged)?;
    // Before version 4 of the format, cells lay in a worksheet.
    let cells = notebook["cells"].as_array().or(notebook["worksheets"][0]["cells"].as_array());
    let cells = cells.ok_or_else(|| ConvertError::damaged("it has no list of cells"))?;
    let metadata = &notebook["metadata"];
    let language = metadata["language_info"]["name"]
        .as_str()
        .or(metadata["kernelspec"]["language"].as_str())
        .and_then(|name| name.split_whitespace().next())
        .unwrap_or_default();
    Ok(join_blocks(cells.iter().map(|cell| convert_cell(cell, language))))
}

fn convert_cell(cell: &Value, language: &str) -> String {
    let source = joined(cell.get("source").unwrap_or(&cell["input"]));
    match cell["cell_type"].as_str() {
        Some("markdown") => closed(&source),
        Some("heading") => {
            heading(cell["level"].as_u64().unwrap_or(1).clamp(1, 6) as usize, &source)
        }
        Some("code") => {
            let outputs = cell["outputs"].as_array().into_iter().flatten().map(convert_output);
            join_blocks([code_block(language, &source)].into_iter().chain(outputs))
        }
        _ => code_block("", &source),
    }
}

fn convert_output(output: &Value) -> String {
    if let Some(markdown) = output["data"].get("text/markdown") {
        return closed(&joined(markdown));
    }
    let printed = match output["ename"].as_str() {
        Some(error) => format!("{error}: {}", joined(&output["evalue"])),
        None => joined(output.get("text").unwrap_or(&output["data"]["text/plain"])),
    };
    code_block("text", &as_a_terminal_shows(&printed))
}

/// The format stores text either whole or as a list of lines.
fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        _ => text.as_str().unwrap_or_default().to_owned(),
    }
}

/// Drops the earlier states of a progress bar.
fn as_a_terminal_shows(printed: &str) -> String {
    let last_states = printed.lines().filter_map(|line| line.trim_end().rsplit('\r').next());
    last_states.collect::<Vec<_>>().join("\n")
}
