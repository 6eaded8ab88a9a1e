//! The stream of events that answers a POST.

use std::{
    convert::Infallible,
    pin::Pin,
    task::{Context, Poll},
};

use http_body_util::{BodyExt, Full, combinators::BoxBody};
use hyper::body::{Body, Bytes, Frame};
use tokio_util::task::task_tracker::TaskTrackerToken;

pub(super) type AnyBody = BoxBody<Bytes, Infallible>;

/// Waits for the first event, so that it leaves in one write with the headers. The POST
/// stays counted as open until the stream ends.
pub(super) async fn start(mut events: AnyBody, open_post: TaskTrackerToken) -> AnyBody {
    match events.frame().await {
        Some(Ok(first)) => {
            Started { first: Some(first), rest: events, _open_post: open_post }.boxed()
        }
        None => Full::default().boxed(),
    }
}

struct Started {
    first: Option<Frame<Bytes>>,
    rest: AnyBody,
    _open_post: TaskTrackerToken,
}

impl Body for Started {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        match self.first.take() {
            Some(first) => Poll::Ready(Some(Ok(first))),
            None => Pin::new(&mut self.rest).poll_frame(context),
        }
    }
}
