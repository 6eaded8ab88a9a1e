//! What a parent and its worker say to each other: a line of JSON, then the bytes that it counts.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Format, PageOrigin};

/// The status with which a worker ends itself at its memory limit.
pub(super) const OUT_OF_MEMORY_STATUS: i32 = 86;

/// Comes before a file's bytes.
#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    #[serde(flatten)]
    pub job: Job,
    pub memory_bytes: u64,
}

/// The reply is a `Result`, and then the Markdown, which is empty after an error.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Job {
    /// A whole file. The reply is `Result<(), ConvertError>`.
    Format(Format),
    /// A web page's main content. The reply is its title, as `Result<Option<String>, PageError>`.
    Page(PageOrigin),
}

/// Opens a worker's first line. The version follows, as an upgrade can replace the program under a
/// running parent.
pub(super) const GREETING: &str = "bookwheel-convert ";

pub(super) fn send(output: &mut impl Write, head: &impl Serialize, body: &[u8]) -> io::Result<()> {
    let mut line = serde_json::to_vec(&(head, body.len()))?;
    line.push(b'\n');
    output.write_all(&line)?;
    output.write_all(body)?;
    output.flush()
}

pub(super) fn receive<Head: DeserializeOwned>(
    input: &mut impl BufRead,
) -> io::Result<(Head, Vec<u8>)> {
    let mut line = String::new();
    input.read_line(&mut line)?;
    let (head, length): (Head, u64) = serde_json::from_str(&line)?;
    let mut body = Vec::new();
    if input.take(length).read_to_end(&mut body)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok((head, body))
}
