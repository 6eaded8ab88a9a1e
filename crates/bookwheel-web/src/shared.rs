//! A small text that many processes read and change.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

/// `None` is a text that has never been written. The methods block.
pub trait SharedText: Send + Sync {
    /// Names it in errors.
    fn place(&self) -> PathBuf;

    fn read(&self) -> io::Result<Option<String>>;

    /// Calls `change` once, while nobody else changes the text, and stores what it gives, if any.
    fn update(&self, change: &mut dyn FnMut(Option<String>) -> Option<String>) -> io::Result<()>;
}

/// It is replaced whole, so readers need no lock.
pub(crate) struct SharedFile(pub PathBuf);

impl SharedText for SharedFile {
    fn place(&self) -> PathBuf {
        self.0.clone()
    }

    fn read(&self) -> io::Result<Option<String>> {
        let bytes = match fs::read(&self.0) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes?,
        };
        Ok(Some(
            bookwheel_convert::text::decode(&bytes).map(|it| it.text.into()).unwrap_or_default(),
        ))
    }

    fn update(&self, change: &mut dyn FnMut(Option<String>) -> Option<String>) -> io::Result<()> {
        let lock = File::options()
            .append(true)
            .read(true)
            .create(true)
            .open(self.0.with_extension("lock"))?;
        lock.lock()?;
        let _held = Held(lock);
        let Some(text) = change(self.read()?) else { return Ok(()) };
        let directory = self.0.parent().unwrap_or(&self.0);
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        writeln!(file, "{text}")?;
        file.as_file().sync_all()?;
        file.persist(&self.0)?;
        #[cfg(unix)]
        File::open(directory)?.sync_all()?;
        Ok(())
    }
}

struct Held(File);

impl Drop for Held {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being spawned shares the descriptor.
        let _ = self.0.unlock();
    }
}
