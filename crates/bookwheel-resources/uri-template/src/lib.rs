//! The part of RFC 6570 that can be matched as well as expanded: `{x}`, `{+x}` and `{?a,b}`.
//!
//! This is a crate of its own so that the `#[resource]` macro and the router judge a template with
//! the same parser.

#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod matcher;
mod spelling;
mod template;

pub use matcher::Matcher;
pub use spelling::canonical;
pub use template::{IN_PATH, IN_VALUE, Spans, TemplateError, UriTemplate};
