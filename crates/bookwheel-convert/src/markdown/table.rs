//! Pipe tables, always with a header row.

use super::{escape, join_blocks, lines_with_code};

/// How far down a table its header is looked for.
const MAX_TITLE_ROWS: usize = 10;

/// Cells of inline Markdown, each on one line and with its pipes escaped.
pub(crate) type Row = Vec<String>;

/// Makes a cell of any Markdown.
pub(crate) fn cell(markdown: &str) -> String {
    let lines = markdown.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut cell = String::with_capacity(markdown.len());
    let mut is_escaped = false;
    for character in lines.collect::<Vec<_>>().join("<br>").chars() {
        if character == '|' && !is_escaped {
            cell.push('\\');
        }
        cell.push(character);
        is_escaped = character == '\\' && !is_escaped;
    }
    cell
}

/// Writes rows as a table, without empty rows and columns. Titles above the header become
/// paragraphs, so that the header row is the one that names the columns.
pub(crate) fn write(mut rows: Vec<Row>) -> String {
    rows.retain(|row| filled(row).next().is_some());
    let titles: Vec<Row> = rows.drain(..count_title_rows(&rows)).collect();
    let columns = used_columns(&rows);
    let mut blocks: Vec<String> = titles.iter().map(paragraph).collect();
    match rows.as_slice() {
        [] => {}
        [only] if columns.len() == 1 => blocks.push(paragraph(only)),
        [header, body @ ..] => {
            let mut table = String::new();
            let rule = vec!["---".to_owned(); columns.last().map_or(0, |last| last + 1)];
            for row in [header, &rule].into_iter().chain(body) {
                for &column in &columns {
                    table.extend(["| ", row.get(column).map_or("", String::as_str), " "]);
                }
                table.push_str("|\n");
            }
            blocks.push(table);
        }
    }
    join_blocks(blocks)
}

/// Passes each table in a library's Markdown through [`write`].
pub(crate) fn rewrite_all(markdown: &str) -> String {
    let mut rewritten = String::with_capacity(markdown.len());
    let is_row = |&(line, is_code): &(&str, bool)| !is_code && line.starts_with('|');
    let lines: Vec<_> = lines_with_code(markdown).collect();
    for run in lines.chunk_by(|above, below| is_row(above) && is_row(below)) {
        match run {
            [header, (rule, _), body @ ..] if rule.chars().all(|c| "|-: ".contains(c)) => {
                let rows = [header].into_iter().chain(body).map(|(line, _)| split_row(line));
                rewritten.extend([&write(rows.collect()), "\n"]);
            }
            _ => rewritten.extend(run.iter().flat_map(|&(line, _)| [line, "\n"])),
        }
    }
    rewritten
}

/// `page`, with the header row of the table that it continues from the end of `previous`.
pub(crate) fn continue_from(previous: &str, page: &str) -> String {
    let header = previous.lines().rev().take_while(|line| line.starts_with('|')).last();
    let (Some(header), [first, rule, rest]) =
        (header, &page.splitn(3, '\n').collect::<Vec<_>>()[..])
    else {
        return page.to_owned();
    };
    // A row of labels alone starts a table of its own, or repeats the header.
    let has_data =
        |row| split_row(row).iter().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
    let is_alike = first.starts_with('|') && split_row(first).len() == split_row(header).len();
    if is_alike && has_data(first) && !has_data(header) {
        [header, rule, first, rest].join("\n")
    } else {
        page.to_owned()
    }
}

fn split_row(line: &str) -> Row {
    let mut previous = ' ';
    let is_border = |c| std::mem::replace(&mut previous, c) != '\\' && c == '|';
    line.split(is_border).skip(1).map(|cell| cell.trim().to_owned()).collect()
}

fn filled(row: &Row) -> impl Iterator<Item = (usize, &str)> {
    row.iter().map(String::as_str).enumerate().filter(|(_, cell)| !cell.is_empty())
}

fn used_columns(rows: &[Row]) -> Vec<usize> {
    let mut is_used = vec![false; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, _) in rows.iter().flat_map(filled) {
        is_used[column] = true;
    }
    (0..is_used.len()).filter(|&column| is_used[column]).collect()
}

fn count_title_rows(rows: &[Row]) -> usize {
    let top = &rows[..rows.len().min(MAX_TITLE_ROWS + 1)];
    let width = top.iter().map(|row| filled(row).count()).max().unwrap_or(0);
    let last_column = top.iter().flat_map(filled).map(|(column, _)| column).max();
    let is_title = |row: &&Row| match filled(row).collect::<Vec<_>>()[..] {
        // Over two columns, a lone label on the right is a header with an unnamed index.
        [(column, _)] => width > 2 || (width == 2 && Some(column) != last_column),
        // Such as "Exported:" and a date.
        [(left, _), (right, _)] => width > 3 && left == 0 && right == 1,
        _ => false,
    };
    top.iter().take_while(is_title).count()
}

fn paragraph(row: &Row) -> String {
    let text = filled(row).map(|(_, cell)| cell).collect::<Vec<_>>().join(" ");
    text.split("<br>").map(escape::line_start).collect::<Vec<_>>().join("\n")
}
