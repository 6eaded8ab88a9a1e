//! What a read gives, and which return types can be turned into it.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::{
    Json,
    model::{ContentBlock, ResourceContents},
};
use serde::Serialize;

use crate::ResourceError;

const PLAIN_TEXT: &str = "text/plain";
const JSON: &str = "application/json";
const OCTET_STREAM: &str = "application/octet-stream";

/// One piece of a resource. Return it to choose the MIME type, or text or blob, for each read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    uri: String,
    mime_type: Option<Cow<'static, str>>,
    body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Body {
    Text(String),
    Json(String),
    Blob(Vec<u8>),
}

impl Content {
    fn new(body: Body) -> Self {
        Self { uri: String::new(), mime_type: None, body }
    }

    /// Text; `text/plain` unless this content or its route says otherwise.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Body::Text(text.into()))
    }

    /// Compact JSON; `application/json` unless this content or its route says otherwise.
    pub fn json(value: &impl Serialize) -> Result<Self, ResourceError> {
        serde_json::to_string(value).map(|json| Self::new(Body::Json(json))).map_err(|error| {
            ResourceError::failed(format!("The resource cannot be written as JSON: {error}"))
        })
    }

    /// Bytes; `application/octet-stream` unless this content or its route says otherwise.
    pub fn blob(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(Body::Blob(bytes.into()))
    }

    /// Sets the MIME type, over the route's.
    pub fn with_mime_type(mut self, mime_type: impl Into<Cow<'static, str>>) -> Self {
        self.mime_type = Some(mime_type.into());
        self
    }

    /// Gives this piece an address of its own, in place of the one that was read.
    pub fn with_uri(mut self, uri: impl Into<String>) -> Self {
        self.uri = uri.into();
        self
    }

    /// The address; empty until the router or [`Self::with_uri`] has set it.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// The MIME type that a client is told.
    pub fn mime_type(&self) -> &str {
        self.mime_type.as_deref().unwrap_or(match self.body {
            Body::Text(_) => PLAIN_TEXT,
            Body::Json(_) => JSON,
            Body::Blob(_) => OCTET_STREAM,
        })
    }

    /// The text or JSON; `None` for a blob.
    pub fn as_text(&self) -> Option<&str> {
        match &self.body {
            Body::Text(text) | Body::Json(text) => Some(text),
            Body::Blob(_) => None,
        }
    }

    /// The bytes of a blob, or the UTF-8 of a text.
    pub fn as_bytes(&self) -> &[u8] {
        match &self.body {
            Body::Text(text) | Body::Json(text) => text.as_bytes(),
            Body::Blob(bytes) => bytes,
        }
    }

    /// Takes from the request and the route whatever the handler left unsaid.
    pub(crate) fn fill_in(&mut self, uri: &str, mime_type: Option<&Cow<'static, str>>) {
        if self.uri.is_empty() {
            uri.clone_into(&mut self.uri);
        }
        if self.mime_type.is_none() {
            self.mime_type = mime_type.cloned();
        }
    }
}

impl From<Content> for ResourceContents {
    fn from(content: Content) -> Self {
        let mime_type = Some(content.mime_type().to_owned());
        let uri = content.uri;
        match content.body {
            Body::Text(text) | Body::Json(text) => {
                Self::TextResourceContents { uri, mime_type, text, meta: None }
            }
            Body::Blob(bytes) => {
                let blob = BASE64_STANDARD.encode(bytes);
                Self::BlobResourceContents { uri, mime_type, blob, meta: None }
            }
        }
    }
}

/// The form for a tool's answer: text, an image, or else an embedded blob.
impl From<Content> for ContentBlock {
    fn from(content: Content) -> Self {
        match content.body {
            Body::Text(text) | Body::Json(text) => Self::text(text),
            Body::Blob(ref bytes) if content.mime_type().starts_with("image/") => {
                Self::image(BASE64_STANDARD.encode(bytes), content.mime_type())
            }
            Body::Blob(_) => Self::resource(content.into()),
        }
    }
}

/// A type that a resource's function can return.
///
/// | Type | Is sent as |
/// | --- | --- |
/// | `String`, `&str`, `Cow<str>` | text, `text/plain` |
/// | [`Json<T>`], `serde_json::Value` | text, `application/json` |
/// | `Vec<u8>`, `&[u8]` | a blob, `application/octet-stream` |
/// | [`Content`], `Vec<Content>` | what each says |
/// | `Option<T>` | `T`, or "not found" |
/// | `Result<T, E>` | `T`, or `E` as a [`ResourceError`] |
#[diagnostic::on_unimplemented(
    message = "a resource cannot return `{Self}`",
    note = "wrap a serialisable value in `Json(…)`, or return `String`, `Vec<u8>` or `Content`"
)]
pub trait IntoContents {
    /// The MIME type that lists show, if the type alone settles it.
    const MIME_TYPE: Option<&'static str> = None;

    /// The pieces to send. None at all means that the resource was not found.
    fn into_contents(self) -> Result<Vec<Content>, ResourceError>;
}

macro_rules! single_content {
    ($mime_type:expr, $make:path, $($type:ty),+) => {$(
        impl IntoContents for $type {
            const MIME_TYPE: Option<&'static str> = $mime_type;

            fn into_contents(self) -> Result<Vec<Content>, ResourceError> {
                Ok(vec![$make(self)])
            }
        }
    )+};
}

single_content!(Some(PLAIN_TEXT), Content::text, String, &str, Cow<'_, str>);
single_content!(Some(OCTET_STREAM), Content::blob, Vec<u8>, &[u8]);
single_content!(None, std::convert::identity, Content);

impl IntoContents for Vec<Content> {
    fn into_contents(self) -> Result<Vec<Content>, ResourceError> {
        Ok(self)
    }
}

impl<T: Serialize> IntoContents for Json<T> {
    const MIME_TYPE: Option<&'static str> = Some(JSON);

    fn into_contents(self) -> Result<Vec<Content>, ResourceError> {
        Content::json(&self.0).into_contents()
    }
}

impl IntoContents for serde_json::Value {
    const MIME_TYPE: Option<&'static str> = Some(JSON);

    fn into_contents(self) -> Result<Vec<Content>, ResourceError> {
        Json(self).into_contents()
    }
}

impl<T: IntoContents> IntoContents for Option<T> {
    const MIME_TYPE: Option<&'static str> = T::MIME_TYPE;

    fn into_contents(self) -> Result<Vec<Content>, ResourceError> {
        self.map_or(Ok(Vec::new()), T::into_contents)
    }
}

impl<T: IntoContents, E: Into<ResourceError>> IntoContents for Result<T, E> {
    const MIME_TYPE: Option<&'static str> = T::MIME_TYPE;

    fn into_contents(self) -> Result<Vec<Content>, ResourceError> {
        self.map_err(E::into)?.into_contents()
    }
}
