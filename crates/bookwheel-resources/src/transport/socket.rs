//! Standard streams that are sockets, as they are under every host written for Node.js.
//!
//! Tokio would send each read and write through its blocking pool. Asking for each call not to
//! wait saves those two thread switches, and leaves the descriptor's shared flags alone.

use std::{
    io,
    os::fd::{AsFd, OwnedFd},
    pin::Pin,
    task::{Context, Poll, ready},
};

use rustix::net::{RecvFlags, SendFlags, recv, send, sockopt::socket_type};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf, unix::AsyncFd};

pub(super) struct Socket(AsyncFd<OwnedFd>);

impl Socket {
    /// `None` if the stream is not a socket.
    pub(super) fn new(stream: impl AsFd) -> Option<Self> {
        socket_type(&stream).ok()?;
        #[allow(deprecated, reason = "sound here: the descriptor is owned, and never swapped")]
        AsyncFd::new(stream.as_fd().try_clone_to_owned().ok()?).ok().map(Self)
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        loop {
            let mut ready = ready!(self.0.poll_read_ready(context))?;
            let space = buffer.initialize_unfilled();
            if let Ok(read) = ready.try_io(|socket| Ok(recv(socket, space, RecvFlags::DONTWAIT)?.0))
            {
                return Poll::Ready(read.map(|count| buffer.advance(count)));
            }
        }
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        loop {
            let mut ready = ready!(self.0.poll_write_ready(context))?;
            if let Ok(written) =
                ready.try_io(|socket| Ok(send(socket, bytes, SendFlags::DONTWAIT)?))
            {
                return Poll::Ready(written);
            }
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
