use serde_json::json;

use crate::convert;

pub fn sample() -> String {
    let outputs = json!([
        {"output_type": "stream", "text": ["10%\r", "\u{1b}[32mdone\u{1b}[0m\n"]},
        {"output_type": "display_data", "data": {"image/png": "iVBORw0KGgo"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'x'", "traceback": []},
    ]);
    let cells = json!([
        {"cell_type": "markdown", "source": ["# Trial\n", "First run."]},
        {"cell_type": "code", "source": "# fit\nprint('```')", "outputs": outputs},
    ]);
    json!({"metadata": {"language_info": {"name": "python"}}, "cells": cells}).to_string()
}

#[test]
fn a_notebook_gives_prose_code_and_printed_text() {
    assert_eq!(
        convert("a.ipynb", sample()),
        "# Trial\nFirst run.\n\n````python\n# fit\nprint('```')\n````\n\n\
         ```text\ndone\n```\n\n```text\nKeyError: 'x'\n```\n"
    );
}

#[test]
fn a_fence_ends_with_its_cell() {
    let cell = |source| json!({"cell_type": "markdown", "source": source});
    let notebook = json!({"cells": [cell("```\nx = 1"), cell("# Results")]});
    assert_eq!(convert("a.ipynb", notebook.to_string()), "```\nx = 1\n```\n\n# Results\n");
}
