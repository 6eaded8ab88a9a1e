//! What one file may cost.

use std::thread;
use std::time::Duration;

use crate::ConvertError;

pub(crate) const MIB: u64 = 1024 * 1024;

/// The largest file that is converted.
pub const MAX_FILE_BYTES: u64 = 256 * MIB;

/// The largest web page whose main content is looked for.
pub const MAX_PAGE_BYTES: u64 = 32 * MIB;

/// Each block of a page takes a kibibyte to judge.
pub(crate) const MAX_PAGE_BLOCKS: usize = 200_000;

/// Someone is waiting for a web page, so it gets less time than a file.
pub(crate) const MAX_PAGE_TIME: Duration = Duration::from_secs(20);

/// The most that one part of a zip package may unpack to. `anydoc` has the same limit.
pub(crate) const MAX_PART_BYTES: u64 = 128 * MIB;

/// Unclosed tags nest real pages some hundreds deep.
pub(crate) const MAX_HTML_DEPTH: usize = 1000;

/// How deep a message may lie within other messages.
pub(crate) const MAX_ATTACHMENT_DEPTH: usize = 8;

/// Room for the recursive parsers at the limits above, in a debug build too.
const STACK_BYTES: usize = 64 * MIB as usize;

/// What a worker may spend on one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Time on the clock, from sending the file to having its Markdown.
    pub time: Duration,
    /// The worker's resident memory.
    pub memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(120), memory_bytes: 2048 * MIB }
    }
}

pub(crate) fn check_file_size(bytes: &[u8]) -> Result<(), ConvertError> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(ConvertError::TooLarge);
    }
    Ok(())
}

pub(crate) fn with_roomy_stack<T: Send>(
    work: impl FnOnce() -> T + Send,
) -> Result<T, ConvertError> {
    thread::scope(|scope| {
        let running = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let running =
            running.map_err(|error| ConvertError::WorkerUnavailable(error.to_string()))?;
        Ok(running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
