//! What can go wrong in declaring resources, and in reading them.

use bookwheel_uri_template::TemplateError;
use rmcp::{
    ErrorData,
    handler::server::tool::IntoCallToolResult,
    model::{CallToolResponse, CallToolResult, ContentBlock},
};

use crate::MAX_URI_BYTES;

/// What a resource or a tool returns when it can fail.
pub type Answer<T> = Result<T, ResourceError>;

/// Why a read, a listing or a completion failed. The client is shown the message as it is.
///
/// A tool can return one too, and it then arrives as a tool error that the model can read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResourceError {
    /// Nothing is at the address: -32002, or -32602 from revision 2026-07-28 on.
    #[error("{0}")]
    NotFound(String),
    /// A parameter or a cursor is wrong: -32602.
    #[error("{0}")]
    Invalid(String),
    /// The request was sound, and the server could not answer it: -32603.
    #[error("{0}")]
    Failed(String),
}

impl ResourceError {
    /// See [`Self::NotFound`].
    pub fn not_found(message: impl ToString) -> Self {
        Self::NotFound(message.to_string())
    }

    /// See [`Self::Invalid`].
    pub fn invalid(message: impl ToString) -> Self {
        Self::Invalid(message.to_string())
    }

    /// See [`Self::Failed`].
    pub fn failed(message: impl ToString) -> Self {
        Self::Failed(message.to_string())
    }

    /// The error for a cursor that this server did not issue.
    pub fn invalid_cursor() -> Self {
        Self::invalid("The cursor is not one that this list gave out. List again without a cursor.")
    }

    /// The protocol error for a request about `uri`.
    pub(crate) fn about(self, uri: &str) -> ErrorData {
        let mut error = ErrorData::from(self);
        error.data = (uri.len() <= MAX_URI_BYTES).then(|| serde_json::json!({ "uri": uri }));
        error
    }
}

impl From<ResourceError> for ErrorData {
    fn from(error: ResourceError) -> Self {
        match error {
            ResourceError::NotFound(message) => Self::resource_not_found(message, None),
            ResourceError::Invalid(message) => Self::invalid_params(message, None),
            ResourceError::Failed(message) => Self::internal_error(message, None),
        }
    }
}

impl IntoCallToolResult for ResourceError {
    fn into_call_tool_result(self) -> Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::error(vec![ContentBlock::text(self.to_string())]).into())
    }
}

/// Why a route or a tool could not be added.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum RouteError {
    #[error("the address `{address}` is malformed: {cause}")]
    Malformed { address: String, cause: TemplateError },
    #[error("`{added}` takes the same addresses as `{existing}`; change or remove one of them")]
    Collision { added: String, existing: String },
    #[error("`{address}` has no placeholder `{name}`; use a name from the template")]
    UnknownPlaceholder { address: String, name: String },
    #[error("`{0}` is a fixed address and is listed already; remove its lister")]
    FixedWithLister(String),
    #[error("two tools are named `{0}`; rename one of them")]
    DuplicateTool(String),
    #[error("two prompts are named `{0}`; rename one of them")]
    DuplicatePrompt(String),
}

// These errors usually leave through `main`, which prints them with `Debug`.
impl std::fmt::Debug for RouteError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, formatter)
    }
}

/// Names for a message, as in "`a`, `b`", cut short when there are many.
pub(crate) fn quoted_list(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    const SHOWN: usize = 30;
    let mut quoted: Vec<_> =
        names.into_iter().take(SHOWN + 1).map(|name| format!("`{name}`")).collect();
    if let Some(first_hidden) = quoted.get_mut(SHOWN) {
        *first_hidden = "and more".to_owned();
    }
    if quoted.is_empty() { "none".to_owned() } else { quoted.join(", ") }
}

/// The start of a client's text, so that an error never echoes megabytes.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(200) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}
