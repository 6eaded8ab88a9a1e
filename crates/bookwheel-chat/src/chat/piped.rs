//! Text that is piped in beside `-p`. It is data: its `@`s and URLs are not the user's own.

use std::io::{self, IsTerminal};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::time::timeout;

use crate::error::{Error, Result};
use crate::piece::{Piece, size};
use crate::{Args, terminal};

/// A script may leave standard input open, and never write to it.
const FIRST_BYTE_TIME: Duration = Duration::from_secs(3);
const MAX_BYTES: usize = 16_000_000;

pub async fn beside_message(args: &Args) -> Result<Option<Piece>> {
    if args.message.is_none() || io::stdin().is_terminal() {
        return Ok(None);
    }
    let mut input = BufReader::new(tokio::io::stdin());
    match timeout(FIRST_BYTE_TIME, input.fill_buf()).await {
        Ok(Ok(_)) => {}
        // `nohup` leaves one that cannot be read.
        Ok(Err(_)) => return Ok(None),
        Err(_) => {
            terminal::warn(&format!(
                "Standard input was silent for {} s, and is left out. Give slow input as a file \
                 (< FILE), or skip the wait with < /dev/null.",
                FIRST_BYTE_TIME.as_secs()
            ));
            return Ok(None);
        }
    }
    let mut bytes = Vec::new();
    if input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).await? > MAX_BYTES {
        let limit = size(MAX_BYTES);
        return Err(Error::Usage(format!("standard input has over {limit}. Pipe in less.")));
    }
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    let mut piece = Piece::text(text);
    piece.uri = Some("stdin".into());
    Ok((!text.trim().is_empty()).then_some(piece))
}
