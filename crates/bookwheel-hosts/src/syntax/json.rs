//! JSON, with comments and trailing commas.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::Value;

use super::{Field, Tree};

pub(super) struct Json {
    root: CstRootNode,
    top: CstObject,
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, String> {
        let root = tree(text, true, true).map_err(|error| error.to_string())?;
        let top = root.object_value_or_create().ok_or("it does not hold an object")?;
        Ok(Self { root, top })
    }

    fn object(&self, path: &[&str]) -> Result<CstObject, String> {
        path.iter().try_fold(self.top.clone(), |object, key| match property(&object, key)? {
            Some(it) if it.value().is_some_and(|value| value.as_null_keyword().is_none()) => {
                it.object_value().ok_or_else(|| format!("`{key}` is not an object"))
            }
            _ => Ok(object.object_value_or_set(key)),
        })
    }
}

impl Tree for Json {
    fn value(&self, key: &str) -> Value {
        let last = named(&self.top, key).last();
        last.and_then(|it| it.value()?.to_serde_value()).unwrap_or_default()
    }

    fn set(&mut self, tables: &[&str], key: &str, field: Field) -> Result<(), String> {
        let value = match field {
            Field::Text(text) => text.into(),
            Field::List(items) => CstInputValue::Array(items.into_iter().map(Into::into).collect()),
            Field::More(items) => {
                let list = self.object(tables)?.array_value_or_set(key);
                items.into_iter().for_each(|item| drop(list.append(item.into())));
                return Ok(());
            }
        };
        let object = self.object(tables)?;
        match property(&object, key)? {
            Some(property) => property.set_value(value),
            None => drop(object.append(key, value)),
        }
        Ok(())
    }

    fn remove(&mut self, table: &str, key: &str) -> Result<(), String> {
        property(&self.object(&[table])?, key)?.into_iter().for_each(CstObjectProp::remove);
        Ok(())
    }

    fn text(&self) -> String {
        self.root.to_string()
    }
}

fn named(object: &CstObject, key: &str) -> impl Iterator<Item = CstObjectProp> {
    object.properties().into_iter().filter(move |it| it.decoded_name().as_deref() == Some(key))
}

/// Parsers differ on which of two equal keys counts, so neither is edited.
fn property(object: &CstObject, key: &str) -> Result<Option<CstObjectProp>, String> {
    let mut found = named(object, key);
    match (found.next(), found.next()) {
        (only, None) => Ok(only),
        _ => Err(format!("`{key}` is there twice")),
    }
}

pub(super) fn parses(text: &str, allow_comments: bool, allow_trailing_commas: bool) -> bool {
    tree(text, allow_comments, allow_trailing_commas).is_ok()
}

/// The parser's defaults take much that no host does, such as a missing comma.
fn tree(
    text: &str,
    allow_comments: bool,
    allow_trailing_commas: bool,
) -> Result<CstRootNode, ParseError> {
    let options = ParseOptions {
        allow_comments,
        allow_trailing_commas,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options)
}
