//! JSON-RPC as lines on a pair of byte streams. No input ends it but the end of the input.

use std::{io, sync::Arc};

use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer,
    model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    sync::Notify,
};
use tokio_util::{
    bytes::{Buf, Bytes},
    sync::CancellationToken,
};

use super::decode::{Decoded, decode};

/// The longest line that is read from standard input, in bytes.
pub const MAX_LINE_BYTES: usize = 16 * 1024 * 1024;

const READ_BUFFER_BYTES: usize = 64 * 1024;

type Reader = Box<dyn AsyncRead + Send + Unpin>;
type Writer = Box<dyn AsyncWrite + Send + Unpin>;

pub(super) struct Lines {
    input: BufReader<Reader>,
    /// Kept here because `receive` may be dropped in the middle of a line.
    line: Vec<u8>,
    is_oversized: bool,
    has_sent_request: bool,
    has_unsent_refusal: bool,
    output: Arc<Output>,
}

pub(super) struct Output {
    /// Lines gather here while a write is under way, and leave together in the next one.
    queued: Mutex<Vec<u8>>,
    /// With the rest of any write that was dropped halfway.
    stream: tokio::sync::Mutex<(Writer, Bytes)>,
    pub(super) wrote: Notify,
    /// Cancelled when the input ends or the output breaks.
    pub(super) closed: CancellationToken,
}

impl Output {
    fn queue(&self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        let mut queued = self.queued.lock();
        let start = queued.len();
        serde_json::to_writer(&mut *queued, message).inspect_err(|_| queued.truncate(start))?;
        queued.push(b'\n');
        Ok(())
    }

    async fn flush(&self) -> io::Result<()> {
        let (stream, unwritten) = &mut *self.stream.lock().await;
        let written = async {
            loop {
                if !unwritten.has_remaining() {
                    *unwritten = std::mem::take(&mut *self.queued.lock()).into();
                }
                if !unwritten.has_remaining() {
                    return stream.flush().await;
                }
                if stream.write_buf(unwritten).await? == 0 {
                    return Err(io::ErrorKind::WriteZero.into());
                }
                self.wrote.notify_one();
            }
        };
        written.await.inspect_err(|_| self.closed.cancel())
    }
}

impl Lines {
    pub(super) fn new(input: Reader, stream: Writer) -> (Self, Arc<Output>) {
        let output = Arc::new(Output {
            queued: Mutex::default(),
            stream: (stream, Bytes::new()).into(),
            wrote: Notify::new(),
            closed: CancellationToken::new(),
        });
        let lines = Self {
            input: BufReader::with_capacity(READ_BUFFER_BYTES, input),
            line: Vec::new(),
            is_oversized: false,
            has_sent_request: false,
            has_unsent_refusal: false,
            output: output.clone(),
        };
        (lines, output)
    }

    /// `None` at the end of the input. A last line needs no line break.
    async fn next_line(&mut self) -> Option<Decoded> {
        loop {
            let room = (MAX_LINE_BYTES + 1).saturating_sub(self.line.len()) as u64;
            (&mut self.input).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            if self.line.len() <= MAX_LINE_BYTES || self.line.ends_with(b"\n") {
                break;
            }
            self.is_oversized = true;
            self.line.clear();
        }
        let decoded = if std::mem::take(&mut self.is_oversized) {
            let message =
                format!("The line is longer than {MAX_LINE_BYTES} bytes. Send less at once.");
            Decoded::Refused(ErrorData::invalid_request(message, None), None)
        } else if self.line.is_empty() {
            return None;
        } else {
            decode(&self.line)
        };
        self.line.clear();
        self.line.shrink_to(READ_BUFFER_BYTES);
        Some(decoded)
    }

    async fn next_message(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if self.has_unsent_refusal {
                self.output.flush().await.ok()?;
                self.has_unsent_refusal = false;
            }
            match self.next_line().await? {
                Decoded::Message(message) => match *message {
                    // `rmcp` would give up on a client whose first message is a response.
                    JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)
                        if !self.has_sent_request => {}
                    message => return Some(message),
                },
                Decoded::Refused(error, id) => {
                    self.output.queue(&JsonRpcMessage::error(error, id)).ok()?;
                    self.has_unsent_refusal = true;
                }
                Decoded::Skipped => {}
            }
        }
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_sent_request |= matches!(message, JsonRpcMessage::Request(_));
        let queued = self.output.queue(&message);
        let output = self.output.clone();
        async move {
            queued?;
            output.flush().await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.next_message().await;
        if message.is_none() {
            self.output.closed.cancel();
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.flush().await
    }
}
