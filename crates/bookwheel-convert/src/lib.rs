//! Turns documents into Markdown.

mod error;
mod format;
mod limits;
pub mod text;
mod worker;

pub use error::ConvertError;
pub use format::{Format, mime_type};
pub use limits::{Limits, MAX_FILE_BYTES};
pub use worker::{Workers, run_worker};

/// Rises whenever the same bytes may give other Markdown, so that a cache can key on it.
pub const VERSION: u32 = 1;

/// A document as Markdown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Converted {
    /// Lines end in LF. Each page or slide begins with the line `<!-- page N -->`.
    pub markdown: String,
}

/// Converts a file's bytes in this process, with no limit on time or memory.
pub fn convert(bytes: &[u8], format: Format) -> Result<Converted, ConvertError> {
    limits::check_file_size(bytes)?;
    match format {
        Format::Markdown | Format::Text => Ok(Converted { markdown: text::read(bytes)? }),
        _ => Err(ConvertError::Unsupported(format!("{format:?} files"))),
    }
}
