//! Mail: its headers, its body, and the text of each attachment.

mod mime;
mod outlook;

use crate::limits::MAX_ATTACHMENT_DEPTH;
use crate::markdown::{code_block, escape, heading, join_blocks, nest};
use crate::{ConvertError, Format, compound, route, text};

/// A message of either format.
struct Mail {
    subject: String,
    /// Those with an empty value are not shown.
    headers: Vec<(&'static str, String)>,
    body_markdown: String,
    attachments: Vec<Attachment>,
}

struct Attachment {
    name: String,
    /// `None` for an image, or other data that holds no text.
    markdown: Option<Result<String, ConvertError>>,
}

/// `depth` counts the messages that this one is attached within.
pub(crate) fn convert(bytes: &[u8], depth: usize) -> Result<String, ConvertError> {
    if compound::is_compound(bytes) {
        outlook::convert(bytes, depth)
    } else {
        mime::convert(bytes, depth)
    }
}

fn check_depth(depth: usize) -> Result<(), ConvertError> {
    if depth > MAX_ATTACHMENT_DEPTH {
        let cause = format!("messages are attached more than {MAX_ATTACHMENT_DEPTH} deep");
        return Err(ConvertError::TooComplex(cause));
    }
    Ok(())
}

fn mailbox(name: &str, address: &str) -> String {
    match (name, address) {
        ("", only) | (only, "") => only.to_owned(),
        _ if name == address => address.to_owned(),
        _ => format!("{name} <{address}>"),
    }
}

impl Mail {
    fn into_markdown(self) -> String {
        let subject = if self.subject.trim().is_empty() { "No subject" } else { &self.subject };
        let headers = self.headers.iter().filter(|(_, value)| !value.is_empty());
        let headers: String = headers
            .map(|(name, value)| {
                format!("- {name}: {}\n", escape::inline(&value.replace(['\r', '\n'], " ")))
            })
            .collect();
        let attachments = self.attachments.into_iter().map(Attachment::into_markdown);
        join_blocks(
            [heading(1, subject), headers, self.body_markdown].into_iter().chain(attachments),
        )
    }
}

impl Attachment {
    /// Reads an attached file, whose format is told by its name or else its content.
    fn read(name: String, bytes: &[u8], depth: usize) -> Self {
        let markdown = match Format::of(&name).or_else(|| route::by_signature(bytes)) {
            Some(Format::Image) => None,
            Some(Format::Text) | None => {
                Some(text::read_lines(bytes).map(|text| code_block("text", &text)))
            }
            Some(format) => Some(route::convert(bytes, format, depth + 1)),
        };
        Self { name, markdown }
    }

    fn into_markdown(self) -> String {
        let name = if self.name.trim().is_empty() { "unnamed" } else { &self.name };
        let content = match self.markdown {
            None => String::new(),
            Some(Ok(markdown)) => nest(&markdown),
            Some(Err(cause)) => format!("*Not read: {cause}.*"),
        };
        join_blocks([heading(2, &format!("Attachment: {name}")), content])
    }
}
