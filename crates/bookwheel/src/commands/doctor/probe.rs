//! Starting a server as a host would: with no shell, few variables and in another directory.

use std::error::Error;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs};

use bookwheel_hosts::Entry;
use bookwheel_resources::Client;
use rmcp::model::ProtocolVersion;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::commands::block_on;
use crate::commands::install::environment::is_setting;

/// The limit of Claude Code and Codex.
const PATIENCE: Duration = Duration::from_secs(30);
const TIME_TO_END: Duration = Duration::from_secs(2);
const LINES_SHOWN: usize = 8;
/// What MCP's own clients pass on, on Unix and on Windows.
const INHERITED: [&str; 12] = [
    "HOME",
    "LOGNAME",
    "PATH",
    "USER",
    "APPDATA",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERPROFILE",
];

/// The number of tools that the server lists, or else what went wrong, with no key in it.
pub fn probe(entry: &Entry, directory: &Path) -> Result<usize, String> {
    let forwarded = entry.forwarded.iter().filter_map(|it| Some((it.clone(), env::var(it).ok()?)));
    let keys: Vec<_> = forwarded.chain(entry.keys.clone()).collect();
    let mut command = Command::new(&entry.command);
    command.args(&entry.args).current_dir(directory).env_clear();
    command.envs(INHERITED.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
    // A check must not begin a download that it will cut short.
    command.envs(&entry.settings).envs(keys.clone()).env("HF_HUB_OFFLINE", "1");

    block_on(run(command)).map_err(|failure| failure.to_string())?.map_err(|error| {
        let keys = keys.iter().filter(|(name, key)| !is_setting(name) && !key.is_empty());
        keys.fold(error.to_string(), |text, (name, key)| text.replace(key, &format!("[{name}]")))
    })
}

async fn run(mut command: Command) -> Result<usize, Box<dyn Error>> {
    let log = tempfile::NamedTempFile::new()?;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen()?).kill_on_drop(true);
    let program = command.as_std().get_program().display().to_string();
    let mut child = command.spawn().map_err(|error| format!("cannot run {program}: {error}"))?;
    let answer = timeout(PATIENCE, count_tools(&mut child)).await;
    let ending = timeout(TIME_TO_END, child.wait()).await;
    let cause = match (answer, ending) {
        (Ok(Ok(tools)), _) => return Ok(tools),
        (Err(_), _) => format!("it gave no answer in {} s", PATIENCE.as_secs()),
        (_, Ok(Ok(status))) => format!("it ended at once ({status})"),
        (Ok(Err(error)), _) => error.to_string(),
    };
    let said = fs::read(log.path())?;
    let said = String::from_utf8_lossy(&said);
    let lines: Vec<_> = [&*cause].into_iter().chain(said.lines().take(LINES_SHOWN)).collect();
    Err(lines.join("\n").into())
}

async fn count_tools(child: &mut Child) -> Result<usize, Box<dyn Error>> {
    let pipes = child.stdout.take().zip(child.stdin.take()).ok_or("it has no pipes")?;
    let client = Client::connect_over(pipes, ProtocolVersion::V_2025_11_25).await?;
    Ok(client.list_all_tools().await?.len())
}
