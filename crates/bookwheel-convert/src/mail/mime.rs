//! Internet mail (`.eml`).

use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Address, Encoding, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use super::{Attachment, Mail, check_depth, mailbox};
use crate::markdown::{escape, join_blocks};
use crate::{ConvertError, html, text};

pub(super) fn convert(bytes: &[u8], depth: usize) -> Result<String, ConvertError> {
    // A part that names no charset is read as UTF-8, so such a message is turned into that first.
    let names_charset = bytes.windows(8).any(|it| it.eq_ignore_ascii_case(b"charset="));
    let recoded = text::read(bytes).filter(|all| !names_charset || bytes.ends_with(all.as_bytes()));
    // The parser knows LF and CRLF as line ends, but not CR alone.
    let recoded =
        recoded.map(|all| if all.contains('\n') { all } else { text::with_lf(&all).into() });
    let bytes = recoded.as_deref().map_or(bytes, str::as_bytes);
    let message = MessageParser::default().parse(bytes.trim_ascii_start()).filter(has_mail_headers);
    convert_message(&message.ok_or_else(|| ConvertError::damaged("it has no mail headers"))?, depth)
}

fn has_mail_headers(message: &Message) -> bool {
    message.headers().iter().any(|header| !header.name.is_other())
}

fn convert_message(message: &Message, depth: usize) -> Result<String, ConvertError> {
    check_depth(depth)?;
    if is_encrypted(message.root_part()) {
        return Err(ConvertError::Encrypted);
    }
    // Of two alternatives, HTML has the tables and headings. Parts that are only text are here too.
    let mut body = convert_parts(message.html_bodies());
    if !body.as_ref().is_ok_and(|markdown| !markdown.is_empty())
        && message.text_body != message.html_body
    {
        body = convert_parts(message.text_bodies());
    }
    let mail = Mail {
        subject: message.subject().unwrap_or_default().to_owned(),
        headers: vec![
            ("From", mailboxes(message.from())),
            ("To", mailboxes(message.to())),
            ("Cc", mailboxes(message.cc())),
            ("Bcc", mailboxes(message.bcc())),
            ("Date", message.date().map(|date| date.to_rfc3339()).unwrap_or_default()),
        ],
        body_markdown: body?,
        attachments: message
            .attachments()
            .map(|part| read_attachment(message, part, depth))
            .collect(),
    };
    Ok(mail.into_markdown())
}

fn is_encrypted(part: &MessagePart) -> bool {
    let smime_type = part.content_type().and_then(|kind| kind.attribute("smime-type"));
    part.is_content_type("multipart", "encrypted")
        || smime_type.is_some_and(|kind| kind.to_ascii_lowercase().ends_with("enveloped-data"))
}

fn convert_parts<'a>(
    parts: impl Iterator<Item = &'a MessagePart<'a>>,
) -> Result<String, ConvertError> {
    let blocks = parts.map(|part| match &part.body {
        PartType::Html(html) => html::convert_text(html),
        PartType::Text(text) => Ok(escape::plain_text(&text::with_lf(text))),
        _ => Ok(String::new()),
    });
    Ok(join_blocks(blocks.collect::<Result<Vec<_>, _>>()?))
}

fn read_attachment(within: &Message, part: &MessagePart, depth: usize) -> Attachment {
    let name = part.attachment_name().unwrap_or_default().to_owned();
    match &part.body {
        PartType::Message(message) => {
            let name = if name.is_empty() { "message".to_owned() } else { name };
            Attachment { name, markdown: Some(convert_message(message, depth + 1)) }
        }
        PartType::Html(html) => Attachment { name, markdown: Some(html::convert_text(html)) },
        PartType::Text(_) if let Some(bytes) = undeclared_bytes(within, part) => {
            Attachment::read(name, &bytes, depth)
        }
        _ => Attachment::read(name, part.contents(), depth),
    }
}

/// The file as it was attached, if its part names no charset. The parser takes that for UTF-8.
fn undeclared_bytes(message: &Message, part: &MessagePart) -> Option<Vec<u8>> {
    let raw = message.raw_message.get(part.offset_body as usize..part.offset_end as usize)?;
    match part.encoding {
        _ if part.content_type().is_some_and(|it| it.has_attribute("charset")) => None,
        Encoding::Base64 => base64_decode(raw),
        Encoding::QuotedPrintable => quoted_printable_decode(raw),
        Encoding::None => Some(raw.to_vec()),
    }
}

fn mailboxes(addresses: Option<&Address>) -> String {
    let each = addresses.into_iter().flat_map(Address::iter).map(|entry| {
        mailbox(entry.name().unwrap_or_default(), entry.address().unwrap_or_default())
    });
    each.collect::<Vec<_>>().join(", ")
}
