//! Log messages to the client, at the level that it asked for.

#![expect(deprecated, reason = "2026-07-28 deprecates logging, and the older revisions have it")]

use rmcp::{
    ErrorData, Peer, RoleServer,
    handler::server::{
        common::{Extension, FromContextPart},
        tool::ToolCallContext,
    },
    model::{LoggingLevel, LoggingMessageNotificationParam},
};
use serde_json::Value;

/// The level of a session's last `logging/setLevel`.
#[derive(Clone, Copy, Default)]
pub(super) struct SessionLevel(pub(super) Option<LoggingLevel>);

/// A tool's way to log to its client. It needs [`with_logging`](crate::ServerBuilder::with_logging).
///
/// A session gets every level until it sets one. From revision 2026-07-28 on, a request gets
/// nothing unless it names a level.
#[derive(Clone, Debug)]
pub struct ClientLog {
    peer: Peer<RoleServer>,
    lowest: Option<LoggingLevel>,
}

impl ClientLog {
    /// Sends the message, if the client wants this level and is still there.
    pub async fn send(&self, level: LoggingLevel, data: impl Into<Value>) {
        if self.lowest.is_some_and(|lowest| level as u8 >= lowest as u8) {
            let message = LoggingMessageNotificationParam::new(level, data.into());
            let _ = self.peer.notify_logging_message(message).await;
        }
    }
}

impl<S> FromContextPart<ToolCallContext<'_, S>> for ClientLog {
    fn from_context_part(context: &mut ToolCallContext<S>) -> Result<Self, ErrorData> {
        let Extension(SessionLevel(set)) = Extension::from_context_part(context).map_err(|_| {
            ErrorData::internal_error("This tool logs, so its server needs `with_logging()`.", None)
        })?;
        let request = &context.request_context;
        let has_session =
            request.protocol_version().is_some_and(|version| version.has_initialize());
        let lowest =
            if has_session { set.or(Some(LoggingLevel::Debug)) } else { request.meta.log_level() };
        Ok(Self { peer: request.peer.clone(), lowest })
    }
}
