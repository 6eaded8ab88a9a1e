//! HTML tables: a grid where they hold data, and plain blocks where they only lay out a page.

use htmd::Element;
use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;

use super::find_tag;
use crate::markdown::join_blocks;
use crate::markdown::table::{self, Row};

/// The HTML standard's own bound on a cell's width.
const MAX_COLUMN_SPAN: usize = 1000;
const LAYOUT_CONTENT: [&str; 4] = ["table", "h1", "h2", "h3"];

pub(super) fn convert(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let content = |node: &Node| handlers.walk_children_content(node, Context::BLOCK);
    let rows: Vec<Vec<Node>> = children(element.node, &["thead", "tbody", "tfoot"])
        .flat_map(|section| children(&section, &["tr"]).collect::<Vec<_>>())
        .map(|row| children(&row, &["td", "th"]).collect())
        .collect();
    let mut blocks: Vec<String> =
        children(element.node, &["caption"]).map(|c| content(&c)).collect();
    if is_layout(element.node, &rows) {
        blocks.extend(rows.iter().flatten().map(content));
    } else {
        blocks.push(table::write(grid(&rows, |cell| table::cell(&content(cell)))));
    }
    Some(format!("\n\n{}\n\n", join_blocks(blocks)).into())
}

fn children<'a>(parent: &Node<'a>, tags: &[&str]) -> impl Iterator<Item = Node<'a>> {
    std::iter::successors(parent.first_child(), Node::next_sibling)
        .filter(|child| child.tag_name().is_some_and(|tag| tags.contains(&tag)))
}

fn is_layout(table: &Node, rows: &[Vec<Node>]) -> bool {
    let cells = || rows.iter().flatten();
    let has_header = cells().any(|cell| cell.tag_name() == Some("th"));
    table.attr("role").is_some_and(|role| role == "presentation")
        || cells().any(|cell| find_tag(cell, &LAYOUT_CONTENT).is_some())
        || (!has_header && (rows.len() == 1 || rows.iter().all(|row| row.len() <= 1)))
        // A fenced block cannot live in a cell.
        || cells().any(|cell| find_tag(cell, &["pre"]).is_some())
}

/// Puts each cell in its column. What a merged cell covers stays blank.
fn grid(rows: &[Vec<Node>], convert_cell: impl Fn(&Node) -> String) -> Vec<Row> {
    // For each column, the first row that no cell from above reaches.
    let mut free_from: Vec<usize> = Vec::new();
    let mut grid = Vec::new();
    for (row_index, cells) in rows.iter().enumerate() {
        let mut row = Row::new();
        for cell in cells {
            while free_from.get(row.len()).is_some_and(|&free| free > row_index) {
                row.push(String::new());
            }
            let columns = row.len()..row.len() + span(cell, "colspan").min(MAX_COLUMN_SPAN);
            free_from.resize(free_from.len().max(columns.end), 0);
            free_from[columns.clone()].fill(row_index.saturating_add(span(cell, "rowspan")));
            row.push(convert_cell(cell));
            row.resize(columns.end, String::new());
        }
        grid.push(row);
    }
    grid
}

fn span(cell: &Node, attribute: &str) -> usize {
    cell.attr(attribute).and_then(|value| value.trim().parse().ok()).unwrap_or(1).max(1)
}
