//! TOML.

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{Field, Tree};

pub(super) struct Toml {
    document: DocumentMut,
    is_blank: bool,
}

impl Toml {
    pub fn parse(text: &str) -> Result<Self, String> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            let before = &text.as_bytes()[..error.span().map_or(0, |it| it.start.min(text.len()))];
            let line = before.split(|byte| *byte == b'\n').count();
            format!("{} on line {line}", error.message().trim_end())
        })?;
        Ok(Self { document, is_blank: text.trim().is_empty() })
    }

    /// A server's table goes after all else, so that no comment ends up under another header.
    fn append_server(&mut self, servers: &str, name: &str) {
        let can_have_header = match self.document.get(servers) {
            Some(Item::Table(table)) => !table.contains_key(name),
            other => other.is_none(),
        };
        if !can_have_header {
            return;
        }
        let gap = if self.is_blank { "" } else { "\n" };
        let comments = self.document.trailing().as_str().unwrap_or_default();
        let end = if comments.is_empty() || comments.ends_with('\n') { "" } else { "\n" };
        let mut table = Table::new();
        table.decor_mut().set_prefix(format!("{comments}{end}{gap}"));
        table.set_position(Some(isize::MAX));
        self.document.set_trailing("");
        self.document.entry(servers).or_insert_with(implicit_table)[name] = Item::Table(table);
    }

    /// Gives `comments` to whatever came after the table that was at `position`.
    fn hand_on(&mut self, comments: &str, position: Option<isize>) {
        let mut next = None::<isize>;
        each_header(&mut self.document, &mut |table| {
            next = next.into_iter().chain(table.position().filter(|it| Some(*it) > position)).min();
        });
        if next.is_none() {
            let trailing = self.document.trailing().as_str().unwrap_or_default();
            return self.document.set_trailing(format!("{comments}{trailing}"));
        }
        each_header(&mut self.document, &mut |table| {
            if table.position() == next {
                let prefix = format!("{comments}{}", prefix(table));
                table.decor_mut().set_prefix(prefix);
            }
        });
    }
}

impl Tree for Toml {
    fn value(&self, key: &str) -> Value {
        let value = self.document.get(key).and_then(|item| item.clone().into_value().ok());
        value.as_ref().map(as_json).unwrap_or_default()
    }

    fn set(&mut self, tables: &[&str], key: &str, field: Field) -> Result<(), String> {
        if let [servers, name, ..] = tables {
            self.append_server(servers, name);
        }
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for key in tables {
            if !table.contains_key(key) {
                table.insert(key, implicit_table());
            }
            let inner = table.get_mut(key).and_then(Item::as_table_like_mut);
            table = inner.ok_or_else(|| format!("`{key}` is not a table"))?;
        }
        let mut value = match field {
            Field::Text(text) => on_one_line(text),
            Field::List(items) => items.into_iter().map(on_one_line).collect(),
            Field::More(items) => {
                let old = table.get(key).and_then(|old| old.clone().into_value().ok());
                let mut list = old.and_then(|old| old.as_array().cloned()).unwrap_or_default();
                items.into_iter().for_each(|item| list.push(on_one_line(item)));
                list.into()
            }
        };
        match table.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => drop(table.insert(key, value.into())),
        }
        Ok(())
    }

    fn remove(&mut self, table: &str, key: &str) -> Result<(), String> {
        let servers = self.document.get_mut(table).and_then(Item::as_table_like_mut);
        if let Some(Item::Table(removed)) = servers.and_then(|servers| servers.remove(key)) {
            // The comments above a header may well be the end of the table before it.
            let above = prefix(&removed);
            let gap = above.strip_suffix('\n').filter(|it| it.is_empty() || it.ends_with('\n'));
            self.hand_on(gap.unwrap_or(&above), removed.position());
        }
        Ok(())
    }

    fn text(&self) -> String {
        self.document.to_string()
    }
}

/// The library would write a line end as one, and so leave it to the file's habit which one it is.
fn on_one_line(text: String) -> toml_edit::Value {
    let as_in_json = || Value::from(&*text).to_string().replace('\u{7f}', "\\u007f").parse().ok();
    text.contains('\n').then(as_in_json).flatten().unwrap_or_else(|| text.into())
}

fn implicit_table() -> Item {
    let mut table = Table::new();
    table.set_implicit(true);
    Item::Table(table)
}

fn prefix(table: &Table) -> String {
    let prefix = table.decor().prefix().and_then(|it| it.as_str());
    prefix.unwrap_or_default().replace("\r\n", "\n")
}

fn each_header(table: &mut Table, visit: &mut impl FnMut(&mut Table)) {
    for (_, item) in table.iter_mut() {
        let tables = match item {
            Item::Table(table) => vec![table],
            Item::ArrayOfTables(tables) => tables.iter_mut().collect(),
            _ => continue,
        };
        for table in tables {
            if !table.is_implicit() && !table.is_dotted() {
                visit(table);
            }
            each_header(table, visit);
        }
    }
}

fn as_json(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::String(text) => text.value().as_str().into(),
        toml_edit::Value::Boolean(flag) => (*flag.value()).into(),
        toml_edit::Value::Array(items) => items.iter().map(as_json).collect(),
        toml_edit::Value::InlineTable(table) => {
            table.iter().map(|(key, value)| (key, as_json(value))).collect()
        }
        other => other.as_integer().into(),
    }
}
