//! Finds, reads and edits the configs of MCP hosts.
//!
//! An edit changes one server's entry, and keeps the rest of the file as it was. Nothing here
//! knows of the terminal or the environment: the caller gives the [`Places`] to look in.
//!
//! ```
//! use bookwheel_hosts::{Config, Entry, Host, Places, Scope};
//!
//! # let directory = tempfile::tempdir()?;
//! let places = Places { project: directory.path().into(), ..Places::default() };
//! let config = Config::locate(Host::Cursor, Scope::Project, &places)?;
//! let entry = Entry { command: "/usr/bin/bookwheel".into(), ..Entry::default() };
//! config.install("bookwheel", &entry)?;
//! assert_eq!(config.entries()?["bookwheel"], entry);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod config;
mod entry;
mod error;
mod file;
mod host;
mod preview;
mod syntax;
mod variables;

pub use config::{Config, Scope};
pub use entry::Entry;
pub use error::{Error, Result};
pub use host::{Host, Places};
