//! Content on its way to the model: a resource, or a part of a tool's result or of a prompt.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use genai::chat::ContentPart;
use rmcp::model::{ContentBlock, ResourceContents};

/// However large the context, one text takes no more than this.
pub const MAX_TEXT_BYTES: usize = 200_000;
/// Anthropic's limit, which is the lowest.
const MAX_IMAGE_BASE64_BYTES: usize = 5_000_000;
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// Providers scale an image to about 1,600 tokens.
const IMAGE_COST: usize = 4800;
/// The marks around a piece, and the notice of a cut.
const FRAME_COST: usize = 150;

#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub uri: Option<String>,
    mime_type: String,
    body: Body,
}

#[derive(Clone, Debug, PartialEq)]
enum Body {
    Text(Arc<str>),
    Base64Image(Arc<str>),
}

impl Piece {
    pub fn text(text: &str) -> Self {
        Self { uri: None, mime_type: "text/plain".into(), body: Body::Text(text.into()) }
    }

    /// The error says why no model can take the content.
    pub fn from_resource(contents: ResourceContents) -> Result<Self, String> {
        let (uri, piece) = match contents {
            ResourceContents::TextResourceContents { uri, mime_type, text, .. } => {
                let plain = Self::text(&text);
                (uri, Self { mime_type: mime_type.unwrap_or(plain.mime_type), ..plain })
            }
            ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => {
                (uri, Self::from_blob(mime_type.as_deref().unwrap_or("of no stated type"), &blob)?)
            }
            _ => return Err("it is neither text nor a blob.".into()),
        };
        Ok(Self { uri: Some(uri), ..piece })
    }

    /// What no model can take becomes a line that says so.
    pub fn from_block(block: ContentBlock) -> Self {
        let piece = match block {
            ContentBlock::Text(text) => Ok(Self::text(&text.text)),
            ContentBlock::Image(image) => Self::from_blob(&image.mime_type, &image.data),
            ContentBlock::Resource(embedded) => Self::from_resource(embedded.resource),
            ContentBlock::ResourceLink(link) => {
                Ok(Self::text(&format!("{}: {}", link.name, link.uri)))
            }
            _ => Err("it is neither text nor an image.".into()),
        };
        piece.unwrap_or_else(|why| Self::text(&format!("[Something was left out: {why}]")))
    }

    fn from_blob(mime_type: &str, base64: &str) -> Result<Self, String> {
        let mime_type = mime_type.split(';').next().unwrap_or_default().trim().to_lowercase();
        let is_text = mime_type.starts_with("text/")
            || ["/json", "+json", "/xml", "+xml"].iter().any(|end| mime_type.ends_with(end));
        let body = if is_text {
            let bytes = BASE64_STANDARD.decode(base64).map_err(|_| "it is not valid base64.")?;
            Body::Text(String::from_utf8_lossy(&bytes).into())
        } else if !IMAGE_TYPES.contains(&mime_type.as_str()) {
            return Err(format!("it is {mime_type}; a model takes text, PNG, JPEG, GIF and WebP."));
        } else if base64.len() > MAX_IMAGE_BASE64_BYTES {
            return Err("the image is larger than 3.75 MB. Make a smaller copy.".into());
        } else {
            Body::Base64Image(base64.into())
        };
        Ok(Self { uri: None, mime_type, body })
    }

    /// Empty for an image.
    pub fn as_text(&self) -> &str {
        match &self.body {
            Body::Text(text) => text,
            Body::Base64Image(_) => "",
        }
    }

    pub fn image(&self) -> Option<ContentPart> {
        let Body::Base64Image(data) = &self.body else { return None };
        Some(ContentPart::from_binary_base64(&self.mime_type, data.clone(), None))
    }

    /// The room that it takes, in bytes of text, however short it is cut.
    pub fn least_cost(&self) -> usize {
        let image = if matches!(self.body, Body::Base64Image(_)) { IMAGE_COST } else { 0 };
        FRAME_COST + self.uri.as_ref().map_or(0, String::len) + image
    }

    /// The text for the model, marked with its address, with at most `limit` bytes of content.
    pub fn marked(&self, limit: usize) -> String {
        let content = match &self.body {
            Body::Base64Image(_) => "[The image follows.]".into(),
            Body::Text(text) if text.len() <= limit => text.to_string(),
            Body::Text(text) => {
                let kept = &text[..text.floor_char_boundary(limit)];
                format!(
                    "{kept}\n[Cut here to fit: the first {} of {} bytes.]",
                    kept.len(),
                    text.len()
                )
            }
        };
        let Some(uri) = &self.uri else { return content };
        let [uri, mime_type] = [uri, &self.mime_type].map(|it| it.replace('"', "%22"));
        // Content must not be able to end its own mark, and go on in the user's voice.
        let lower = content.to_lowercase();
        let ends = lower.split("</resource").skip(1);
        let dashes = ends.map(|rest| rest.len() - rest.trim_start_matches('-').len() + 1).max();
        let tag = format!("resource{}", "-".repeat(dashes.unwrap_or(0)));
        format!("<{tag} uri=\"{uri}\" mime_type=\"{mime_type}\">\n{content}\n</{tag}>")
    }

    /// Its address, type and size, for the user.
    pub fn summary(&self) -> String {
        let bytes = match &self.body {
            Body::Text(text) => text.len(),
            Body::Base64Image(data) => data.len() / 4 * 3,
        };
        format!("{} ({}, {})", self.name(), self.mime_type, size(bytes))
    }

    pub fn name(&self) -> &str {
        self.uri.as_deref().unwrap_or("A tool's result")
    }
}

pub fn size(bytes: usize) -> String {
    if bytes < 1000 { format!("{bytes} B") } else { format!("{:.1} kB", bytes as f64 / 1000.0) }
}
