//! All the crate's tests, in one binary so that they link once.

mod compile_errors;
mod examples;
mod http;
mod listing;
mod macros;
#[cfg(unix)]
mod process;
mod routing;
mod stdio;
mod subscriptions;
mod support;
mod templates;
mod tools;
