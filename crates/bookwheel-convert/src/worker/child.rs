//! The worker's side: answer requests, watch the memory in use, and end with the parent.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

use serde::Serialize;

use super::wire::{self, Job, Request};
use crate::{VERSION, convert, convert_page};

const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(10);

/// Serves a [`Workers`](super::Workers) pool on stdin and stdout, and returns when stdin closes.
///
/// The process should then exit, as a conversion that nobody awaits may still be running.
pub fn run_worker() -> io::Result<()> {
    writeln!(io::stdout(), "\n{}{VERSION}", wire::GREETING)?;
    io::stdout().flush()?;
    // This thread only reads, so it sees the parent go even while a parser hangs.
    loop {
        let (request, bytes) = match wire::receive::<Request>(&mut io::stdin().lock()) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            received => received?,
        };
        let (running, finished) = mpsc::channel();
        thread::Builder::new().spawn(move || guard_memory(request.memory_bytes, &finished))?;
        thread::Builder::new().spawn(move || match request.job {
            Job::Format(format) => {
                answer(bytes, running, |bytes| convert(bytes, format).map(|it| ((), it.markdown)))
            }
            Job::Page(origin) => answer(bytes, running, |bytes| {
                convert_page(bytes, &origin).map(|page| (page.title, page.markdown))
            }),
        })?;
    }
}

fn answer<Head: Serialize, Error: Serialize>(
    bytes: Vec<u8>,
    running: mpsc::Sender<()>,
    work: impl FnOnce(&[u8]) -> Result<(Head, String), Error>,
) -> io::Result<()> {
    let (reply, markdown) = match work(&bytes) {
        Ok((head, markdown)) => (Ok(head), markdown),
        Err(error) => (Err(error), String::new()),
    };
    drop((running, bytes));
    wire::send(&mut io::stdout().lock(), &reply, markdown.as_bytes())
}

/// Ends the process if it outgrows `limit` before `finished` hangs up.
///
/// An `rlimit` would count the address space that allocators reserve and never touch, and only
/// Linux enforces one.
fn guard_memory(limit: u64, finished: &mpsc::Receiver<()>) {
    while finished.recv_timeout(MEMORY_CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if memory_stats::memory_stats().is_some_and(|used| used.physical_mem as u64 > limit) {
            process::exit(wire::OUT_OF_MEMORY_STATUS);
        }
    }
}
