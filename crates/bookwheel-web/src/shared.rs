//! A small text that many processes read and change.

use std::io;
use std::path::PathBuf;

/// `None` is a text that has never been written. The methods block.
pub trait SharedText: Send + Sync {
    /// Names it in errors.
    fn place(&self) -> PathBuf;

    fn read(&self) -> io::Result<Option<String>>;

    /// Calls `change` once, while nobody else changes the text, and stores what it gives, if any.
    fn update(&self, change: &mut dyn FnMut(Option<String>) -> Option<String>) -> io::Result<()>;
}
