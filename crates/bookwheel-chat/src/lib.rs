//! A terminal chat for MCP servers. The user names a resource with `@`, and its content goes into
//! the prompt; the model gets the servers' tools, and the user is asked before one does harm.
//!
//! It speaks only MCP, so Bookwheel is to it one server among others. Of Bookwheel it knows the
//! schemes of its addresses (`mention/find.rs`), the arguments of its tools that write
//! (`tools/preview.rs`), its name (`tools/form.rs`) and its secret variables (`servers/target.rs`).

#![warn(missing_docs)]

mod args;
mod chat;
mod command;
mod conversation;
mod error;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod links;
mod mention;
mod model;
mod piece;
mod pins;
mod servers;
mod suggest;
mod terminal;
mod tools;

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

pub use self::{args::Args, error::Error, links::urls_in, terminal::harmless};

/// Runs the chat until the user leaves, or until the one message of `-p` is answered.
///
/// `server` starts Bookwheel on standard streams; `--web` and `--read-only` are added to it. What
/// the user types is kept in `history_directory`, which is made readable by the user alone. Call
/// this outside any async runtime: it takes the terminal, and Ctrl-C.
pub fn run(args: &Args, mut server: Command, history_directory: &Path) -> Result<(), Error> {
    server.args(args.web.then_some("--web")).args(args.read_only.then_some("--read-only"));
    // The terminal blocks this thread, so the servers and the menu need others.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(chat::run(args, server, history_directory));
    // A read of standard input may never return.
    runtime.shutdown_background();
    match outcome {
        Err(Error::Terminal(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
