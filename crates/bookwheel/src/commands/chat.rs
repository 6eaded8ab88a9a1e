//! `chat`, which reaches the documents through a server of its own, as any host does.

use std::process::Command;

use crate::config;
use crate::failure::{Failure, Outcome};

pub fn run(folders: &[String], args: &bookwheel_chat::Args) -> Outcome {
    let mut server = Command::new(std::env::current_exe()?);
    server.arg("serve").args(folders.iter().map(|folder| format!("--folder={folder}")));
    bookwheel_chat::run(args, server, &config::data_dir()?.join("chat")).map_err(Failure::new)
}
