//! The ways to reach a server: standard streams and Streamable HTTP.

mod decode;
#[cfg(feature = "http")]
pub(crate) mod http;
mod lines;
#[cfg(target_os = "linux")]
mod socket;
mod stdio;

pub use lines::MAX_LINE_BYTES;
