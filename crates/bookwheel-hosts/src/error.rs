//! What can go wrong. No message quotes a config, since any line of one may hold a key.

use std::io;
use std::path::PathBuf;

use crate::Host;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} has no config for a project. Leave out --project.")]
    NoProjectConfig(Host),
    #[error("cannot read {}: {cause}. It was left alone.", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("cannot parse {}: {cause}. It was left alone; mend that and try again.", path.display())]
    Malformed { path: PathBuf, cause: String },
    #[error("cannot write {}: {cause}. It is as it was; mend that and try again.", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("another program keeps changing {}, so it was left alone. Close the host and try again.", .0.display())]
    Contended(PathBuf),
    #[error("{} is shared with a project, so keys are never written to it.", .0.display())]
    KeyInProject(PathBuf),
    #[error(
        "{host} would take the `${{` in {place} for a variable. Use a path without it, such as a link."
    )]
    Inexpressible { host: Host, place: String },
}
