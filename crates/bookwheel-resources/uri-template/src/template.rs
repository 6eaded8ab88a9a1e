//! Parsing a template, and expanding it to an address.

use std::{fmt, ops::Range, str::FromStr};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::spelling::{ends_in_open_escape, scheme_length};

/// Matching recurses up to once for each byte of a template.
const MAX_TEMPLATE_BYTES: usize = 512;

/// What is encoded in the value of a `{placeholder}`.
pub const IN_VALUE: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// What is encoded in the value of a `{+placeholder}`.
pub const IN_PATH: &AsciiSet = &IN_VALUE.remove(b'/');

/// Why a template was refused. Each message says how to mend it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum TemplateError {
    #[error("it has no scheme; start it with one, as in `notes://{{id}}`")]
    NoScheme,
    #[error("`{0}` is never closed; add a `}}`")]
    Unclosed(String),
    #[error("a `}}` closes nothing; add a `{{`, or write the brace as `%7D`")]
    Unopened,
    #[error(
        "`{{{0}}}` is not supported; use `{{x}}`, `{{+x}}` or `{{?a,b}}`, with names of letters, digits and `_`"
    )]
    Unsupported(String),
    #[error("the placeholder `{0}` appears twice; rename one")]
    Repeated(String),
    #[error("nothing separates `{0}` from the placeholder before it; put a `/` between them")]
    Adjacent(String),
    #[error("the `%` before `{0}` would take its value for an escape; write it as `%25`")]
    OpenEscape(String),
    #[error("`{{?…}}` must end the template and be its only query; list all the names in it")]
    MisplacedQuery,
    #[error("it is longer than {MAX_TEMPLATE_BYTES} bytes; shorten it")]
    TooLong,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Literal(String),
    /// `{x}`
    Segment(String),
    /// `{+x}`
    Path(String),
}

/// Where an address holds the values of a template's placeholders, in bytes. Nothing is decoded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spans {
    /// The value of each of [`UriTemplate::path_names`].
    pub path_values: Vec<Range<usize>>,
    /// The query, without its `?`; empty if there is none.
    pub query: Range<usize>,
}

impl Spans {
    pub(crate) fn query_after(path_end: usize, uri: &str) -> Range<usize> {
        uri.len().min(path_end + 1)..uri.len()
    }
}

/// A parsed template. One without placeholders is a fixed address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UriTemplate {
    source: String,
    pub(crate) parts: Vec<Part>,
    query: Vec<String>,
}

impl UriTemplate {
    /// The template as it was written.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Whether the template has no placeholders.
    pub fn is_fixed(&self) -> bool {
        self.names().next().is_none()
    }

    /// The names in `{x}` and `{+x}`, in order.
    pub fn path_names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Literal(_) => None,
            Part::Segment(name) | Part::Path(name) => Some(name.as_str()),
        })
    }

    /// The names in `{?a,b}`, in order.
    pub fn query_names(&self) -> impl Iterator<Item = &str> {
        self.query.iter().map(String::as_str)
    }

    /// The path's names, then the query's.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.path_names().chain(self.query_names())
    }

    /// Fills the template in. A name without a value is left out.
    ///
    /// `{+x}` keeps only `/` unescaped. RFC 6570 would keep `?`, `#` and `%41` too, and the value
    /// could then not be told from a query, a fragment or an `A`.
    ///
    /// ```
    /// let template: bookwheel_uri_template::UriTemplate = "doc://{+path}{?page}".parse()?;
    /// let address = template.expand(|name| (name == "path").then_some("notes/C# tips.md"));
    /// assert_eq!(address, "doc://notes/C%23%20tips.md");
    /// # Ok::<(), bookwheel_uri_template::TemplateError>(())
    /// ```
    pub fn expand<V: AsRef<str>>(&self, value_of: impl Fn(&str) -> Option<V>) -> String {
        self.expand_with_spans(value_of).0
    }

    /// [`Self::expand`], with where the values were put.
    pub fn expand_with_spans<V: AsRef<str>>(
        &self,
        value_of: impl Fn(&str) -> Option<V>,
    ) -> (String, Spans) {
        let escaped = |name: &str, set| {
            value_of(name).map(|value| utf8_percent_encode(value.as_ref(), set).to_string())
        };
        let mut uri = String::new();
        let mut spans = Spans::default();
        for part in &self.parts {
            let start = uri.len();
            match part {
                Part::Literal(text) => {
                    uri.push_str(text);
                    continue;
                }
                Part::Segment(name) => uri.extend(escaped(name, IN_VALUE)),
                Part::Path(name) => uri.extend(escaped(name, IN_PATH)),
            }
            spans.path_values.push(start..uri.len());
        }
        let path_end = uri.len();
        for name in &self.query {
            if let Some(value) = escaped(name, IN_VALUE) {
                uri.extend([if uri.len() == path_end { "?" } else { "&" }, name, "=", &value]);
            }
        }
        spans.query = Spans::query_after(path_end, &uri);
        (uri, spans)
    }

    fn push_expression(&mut self, expression: &str) -> Result<(), TemplateError> {
        if let Some(names) = expression.strip_prefix('?') {
            let has_own_query =
                |part: &Part| matches!(part, Part::Literal(text) if text.contains(['?', '#']));
            if self.parts.iter().any(has_own_query) {
                return Err(TemplateError::MisplacedQuery);
            }
            for name in names.split(',') {
                self.query.push(self.new_name(name, expression)?);
            }
            return Ok(());
        }
        let part = match expression.strip_prefix('+') {
            Some(name) => Part::Path(self.new_name(name, expression)?),
            None => Part::Segment(self.new_name(expression, expression)?),
        };
        let Some(Part::Literal(before)) = self.parts.last() else {
            return Err(TemplateError::Adjacent(format!("{{{expression}}}")));
        };
        if ends_in_open_escape(before) {
            return Err(TemplateError::OpenEscape(format!("{{{expression}}}")));
        }
        self.parts.push(part);
        Ok(())
    }

    fn new_name(&self, name: &str, expression: &str) -> Result<String, TemplateError> {
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        {
            return Err(TemplateError::Unsupported(expression.to_owned()));
        }
        if self.names().any(|known| known == name) {
            return Err(TemplateError::Repeated(name.to_owned()));
        }
        Ok(name.to_owned())
    }
}

impl FromStr for UriTemplate {
    type Err = TemplateError;

    fn from_str(source: &str) -> Result<Self, TemplateError> {
        scheme_length(source).ok_or(TemplateError::NoScheme)?;
        let mut template = Self { source: source.to_owned(), parts: Vec::new(), query: Vec::new() };
        let mut rest = source;
        while !rest.is_empty() {
            if !template.query.is_empty() {
                return Err(TemplateError::MisplacedQuery);
            }
            let next_brace = |text: &str| text.find(['{', '}']).unwrap_or(text.len());
            if let Some(inside) = rest.strip_prefix('{') {
                let (expression, after) = inside.split_at(next_brace(inside));
                rest = after
                    .strip_prefix('}')
                    .ok_or_else(|| TemplateError::Unclosed(format!("{{{expression}")))?;
                template.push_expression(expression)?;
            } else if rest.starts_with('}') {
                return Err(TemplateError::Unopened);
            } else {
                let (literal, after) = rest.split_at(next_brace(rest));
                template.parts.push(Part::Literal(literal.to_owned()));
                rest = after;
            }
        }
        if source.len() > MAX_TEMPLATE_BYTES && !template.is_fixed() {
            return Err(TemplateError::TooLong);
        }
        Ok(template)
    }
}

impl fmt::Display for UriTemplate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.source)
    }
}
