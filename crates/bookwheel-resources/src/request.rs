//! A read as its handler sees it: the address, and the typed values of its placeholders.

use std::{borrow::Cow, ops::Range, sync::Arc};

use bookwheel_uri_template::{Spans, UriTemplate};
use percent_encoding::percent_decode_str;
use serde::de::{DeserializeOwned, value::UnitDeserializer};

use crate::{
    Caller, ResourceError,
    error::{excerpt, quoted_list},
};

/// One read of one address.
#[derive(Clone, Debug)]
pub struct ReadRequest {
    uri: String,
    template: Arc<UriTemplate>,
    /// Where each of the template's names has its value in `uri`.
    values: Vec<Option<Range<usize>>>,
    caller: Caller,
}

impl ReadRequest {
    pub(crate) fn new(
        uri: String,
        template: Arc<UriTemplate>,
        spans: Spans,
        caller: Caller,
    ) -> Result<Self, ResourceError> {
        let mut values: Vec<_> = spans.path_values.into_iter().map(Some).collect();
        values.extend(query_values(&uri, spans.query, &template)?);
        Ok(Self { uri, template, values, caller })
    }

    /// The address exactly as the client wrote it.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// Who is reading.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// A placeholder's value, still percent-encoded; `None` if the address gives none.
    pub fn raw(&self, name: &str) -> Option<&str> {
        let position = self.template.names().position(|known| known == name)?;
        self.uri.get(self.values.get(position)?.clone()?)
    }

    /// A placeholder's value, decoded once and parsed. The error names the placeholder.
    ///
    /// Ask for an `Option` where the value is in the query.
    pub fn param<T: FromParam>(&self, name: &str) -> Result<T, ResourceError> {
        let raw = self.raw(name);
        T::from_param(raw).map_err(|cause| {
            let template = &self.template;
            ResourceError::invalid(match raw {
                Some(raw) => {
                    let (raw, cause) = (excerpt(raw), excerpt(&cause));
                    format!("`{raw}` is not a valid `{name}` in {template}: {cause}")
                }
                None => format!("`{name}` is missing; the address has the form {template}"),
            })
        })
    }
}

fn query_values(
    uri: &str,
    query: Range<usize>,
    template: &UriTemplate,
) -> Result<Vec<Option<Range<usize>>>, ResourceError> {
    let mut values: Vec<_> = template.query_names().map(|_| None).collect();
    let mut start = query.start;
    for pair in uri[query].split('&') {
        let end = start + pair.len();
        start = end + 1;
        if pair.is_empty() {
            continue;
        }
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let Some(position) = template.query_names().position(|known| known == name) else {
            let (name, known) = (excerpt(name), quoted_list(template.query_names()));
            return Err(ResourceError::invalid(format!(
                "{template} has no query parameter `{name}`. It takes {known}."
            )));
        };
        if values[position].replace(end - value.len()..end).is_some() {
            return Err(ResourceError::invalid(format!("`{name}` is given twice. Give it once.")));
        }
    }
    Ok(values)
}

/// A type that a placeholder can have: [`Raw`], or anything that `serde` can read from a string,
/// such as text, numbers, booleans, plain enums, dates, and newtypes and `Option`s of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from an address",
    note = "derive `serde::Deserialize` for it; `#[serde(try_from = \"String\")]` adds a check of your own"
)]
pub trait FromParam: Sized {
    /// Parses the percent-encoded value, or says what is wrong with it.
    fn from_param(raw: Option<&str>) -> Result<Self, String>;
}

impl<T: DeserializeOwned> FromParam for T {
    fn from_param(raw: Option<&str>) -> Result<Self, String> {
        match raw {
            Some(raw) => serde_plain::from_str(&decode(raw)?),
            None => T::deserialize(UnitDeserializer::new()),
        }
        .map_err(|error| error.to_string())
    }
}

fn decode(raw: &str) -> Result<Cow<'_, str>, String> {
    percent_decode_str(raw).decode_utf8().map_err(|_| "its escapes are not UTF-8".to_owned())
}

/// A placeholder's value, still percent-encoded, so that `#` can be told from `%23`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Raw(pub String);

impl FromParam for Raw {
    fn from_param(raw: Option<&str>) -> Result<Self, String> {
        raw.map(|raw| Self(raw.to_owned())).ok_or_else(|| "it is missing".to_owned())
    }
}
