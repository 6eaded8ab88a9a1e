//! Turns documents into Markdown.
//!
//! ```
//! use bookwheel_convert::{Format, convert};
//!
//! let format = Format::of("Stock.CSV").unwrap();
//! let converted = convert(b"part;count\r\nbolt;40\r\n", format)?;
//! assert_eq!(converted.markdown, "| part | count |\n| --- | --- |\n| bolt | 40 |\n");
//! # Ok::<(), bookwheel_convert::ConvertError>(())
//! ```
//!
//! [`convert_page`] gives a web page's main content. [`Workers`] does either in child processes,
//! under limits of time and memory.

mod compound;
mod delimited;
mod error;
mod format;
mod html;
mod limits;
mod mail;
pub mod markdown;
mod notebook;
mod office;
mod page;
mod pdf;
mod route;
pub mod text;
mod worker;

pub use error::ConvertError;
pub use format::{Format, mime_type};
pub use limits::{Limits, MAX_FILE_BYTES, MAX_PAGE_BYTES};
#[doc(hidden)]
pub use page::fitting;
pub use page::{Page, PageError, PageOrigin, convert_page};
pub use worker::{Workers, run_worker};

/// Rises whenever the same bytes may give other Markdown, so that a cache can key on it.
pub const VERSION: u32 = 3;

/// A document as Markdown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Converted {
    /// Lines end in LF. Each page or slide begins with the line `<!-- page N -->`.
    pub markdown: String,
}

/// Converts a file's bytes in this process, with no limit on time or memory.
///
/// `format` is what the file's name says; content that is plainly of another format is read as
/// what it is. A converted format never gives empty Markdown, but [`ConvertError::Empty`].
pub fn convert(bytes: &[u8], format: Format) -> Result<Converted, ConvertError> {
    limits::check_file_size(bytes)?;
    let markdown = limits::with_roomy_stack(|| route::convert(bytes, format, 0))??;
    Ok(Converted { markdown })
}
