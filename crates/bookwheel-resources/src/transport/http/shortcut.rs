//! A shorter way for the reads of revision 2026-07-28.
//!
//! `rmcp` starts a whole service for each stateless request, which costs more than most reads do.
//! The shortcut repeats none of its checks on headers. It serves a read only if `rmcp` has already
//! accepted the same headers on the same connection, and leaves it anything out of the ordinary.

use std::sync::Arc;

use hyper::{
    HeaderMap, Uri,
    header::{CONTENT_LENGTH, HeaderName, HeaderValue},
    http::request::Parts,
};
use parking_lot::Mutex;
use rmcp::{
    ErrorData, Peer, RoleServer, Service,
    model::{ClientRequest, GetMeta, ProtocolVersion, RequestId, ServerJsonRpcMessage},
    service::{RequestContext, serve_directly},
    transport::common::http_header::{
        HEADER_MCP_METHOD, HEADER_MCP_NAME, HEADER_MCP_PROTOCOL_VERSION,
    },
};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Connection, Server,
    transport::decode::{Decoded, decode},
};

const REVISION: ProtocolVersion = ProtocolVersion::V_2026_07_28;

/// Whether the headers announce a stateless read.
pub(super) fn is_stateless_read(headers: &HeaderMap) -> bool {
    let says =
        |name: &str, expected: &str| headers.get(name).is_some_and(|value| value == expected);
    says(HEADER_MCP_METHOD, "resources/read")
        && says(HEADER_MCP_PROTOCOL_VERSION, REVISION.as_str())
}

/// The head of the last read that `rmcp` accepted on one connection.
#[derive(Default)]
pub(super) struct Precedent(Mutex<Option<(Uri, HeaderMap)>>);

impl Precedent {
    pub(super) fn set(&self, uri: Uri, headers: HeaderMap) {
        *self.0.lock() = Some((uri, headers));
    }

    /// Whether `head` differs from it in nothing but the address that is read.
    pub(super) fn covers(&self, head: &Parts) -> bool {
        let varies = |name: &HeaderName| name == CONTENT_LENGTH || name == HEADER_MCP_NAME;
        let alike = |(old, new): ((&HeaderName, &HeaderValue), (&HeaderName, &HeaderValue))| {
            old.0 == new.0 && (old.1 == new.1 || varies(old.0))
        };
        self.0.lock().as_ref().is_some_and(|(uri, headers)| {
            *uri == head.uri
                && headers.len() == head.headers.len()
                && headers.iter().zip(&head.headers).all(alike)
        })
    }
}

/// The request in `body`, if it is a read that agrees with its headers and wants no progress.
pub(super) fn plain_read(head: &Parts, body: &[u8]) -> Option<(ClientRequest, RequestId)> {
    let Decoded::Message(message) = decode(body) else { return None };
    let (request, id) = message.into_request()?;
    let ClientRequest::ReadResourceRequest(read) = &request else { return None };
    let meta = request.get_meta();
    let is_plain = head.headers.get(HEADER_MCP_NAME)?.to_str().ok()? == read.params.uri
        && meta.protocol_version()? == REVISION
        && meta.missing_required_keys(&REVISION).is_empty()
        && meta.get_progress_token().is_none();
    is_plain.then_some((request, id))
}

pub(super) struct Shortcut<S> {
    connection: Arc<Connection<S>>,
    /// A context must have a peer. This one leads nowhere, as a plain read has only its answer.
    closed_peer: Peer<RoleServer>,
}

impl<S: Send + Sync + 'static> Shortcut<S> {
    pub(super) fn new(server: &Server<S>) -> Self {
        let ended =
            serve_directly(server.connection(), (tokio::io::empty(), tokio::io::sink()), None);
        Self { connection: Arc::new(server.connection()), closed_peer: ended.peer().clone() }
    }

    /// Dropping the future, as a client does by hanging up, cancels the read.
    pub(super) async fn read(
        &self,
        head: Parts,
        (mut request, id): (ClientRequest, RequestId),
    ) -> ServerJsonRpcMessage {
        let mut context = RequestContext::new(id.clone(), self.closed_peer.clone());
        context.meta = std::mem::take(request.get_meta_mut());
        context.extensions.insert(head);
        let _cancel_on_drop = context.ct.clone().drop_guard();
        let connection = self.connection.clone();
        // In a task, so that a handler's panic becomes an answer.
        let reading =
            tokio::spawn(Box::pin(
                async move { connection.handle_request(request, context).await },
            ));
        let panicked = |_| Err(ErrorData::internal_error("request handler panicked", None));
        match AbortOnDropHandle::new(reading).await.unwrap_or_else(panicked) {
            Ok(result) => ServerJsonRpcMessage::response(result, id),
            Err(error) => ServerJsonRpcMessage::error(error, Some(id)),
        }
    }
}
