//! Outlook's messages (`.msg`): MAPI properties in a compound file, as in [MS-OXMSG].

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16LE};
use mail_parser::DateTime;

use super::{Attachment, Mail, check_depth, mailbox};
use crate::compound::{Compound, u32_at};
use crate::markdown::escape;
use crate::{ConvertError, html, office, text};

const MESSAGE_CLASS: u16 = 0x001A;
const SUBJECT: u16 = 0x0037;
const SUBMIT_TIME: u16 = 0x0039;
const RECIPIENT_TYPE: u16 = 0x0C15;
const SENDER_NAME: u16 = 0x0C1A;
const SENDER_ADDRESS: u16 = 0x0C1F;
const DELIVERY_TIME: u16 = 0x0E06;
const PLAIN_BODY: u16 = 0x1000;
const RTF_BODY: u16 = 0x1009;
const HTML_BODY: u16 = 0x1013;
const DISPLAY_NAME: u16 = 0x3001;
const ADDRESS: u16 = 0x3003;
const ATTACHMENT_DATA: u16 = 0x3701;
const ATTACHMENT_SHORT_NAME: u16 = 0x3704;
const ATTACHMENT_NAME: u16 = 0x3707;
const SMTP_ADDRESS: u16 = 0x39FE;
const INTERNET_CODE_PAGE: u16 = 0x3FDE;
const MESSAGE_CODE_PAGE: u16 = 0x3FFD;
const SENDER_SMTP_ADDRESS: u16 = 0x5D01;

const OBJECT: u16 = 0x000D;
const NARROW_TEXT: u16 = 0x001E;
const WIDE_TEXT: u16 = 0x001F;
const BINARY: u16 = 0x0102;

const FIXED_PROPERTIES: &str = "__properties_version1.0";
const FIXED_PROPERTY_LENGTH: usize = 16;
const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;

pub(super) fn convert(bytes: &[u8], depth: usize) -> Result<String, ConvertError> {
    convert_message(&Compound::open(bytes)?, Path::new("/"), depth)
}

fn convert_message(file: &Compound, storage: &Path, depth: usize) -> Result<String, ConvertError> {
    check_depth(depth)?;
    let message = Object::message(file, storage)?;
    let attachments = message.children("__attach_version1.0_");
    if is_encrypted(&message, &attachments) {
        return Err(ConvertError::Encrypted);
    }
    let recipients = message.children("__recip_version1.0_");
    let recipients_of = |kind| {
        let chosen =
            recipients.iter().filter(|one| one.number(RECIPIENT_TYPE).unwrap_or(1) & 3 == kind);
        let each = chosen.map(|one| one.mailbox(DISPLAY_NAME, [SMTP_ADDRESS, ADDRESS]));
        each.collect::<Vec<_>>().join(", ")
    };
    let date = message.time(SUBMIT_TIME).or_else(|| message.time(DELIVERY_TIME));
    let mail = Mail {
        subject: message.text(SUBJECT).unwrap_or_default(),
        headers: vec![
            ("From", message.mailbox(SENDER_NAME, [SENDER_SMTP_ADDRESS, SENDER_ADDRESS])),
            ("To", recipients_of(1)),
            ("Cc", recipients_of(2)),
            ("Bcc", recipients_of(3)),
            ("Date", date.map(|date| date.to_rfc3339()).unwrap_or_default()),
        ],
        body_markdown: convert_body(&message)?,
        attachments: attachments.iter().map(|one| read_attachment(one, depth)).collect(),
    };
    Ok(mail.into_markdown())
}

fn is_encrypted(message: &Object, attachments: &[Object]) -> bool {
    message.text(MESSAGE_CLASS).is_some_and(|class| class.eq_ignore_ascii_case("IPM.Note.SMIME"))
        && message.text(PLAIN_BODY).is_none()
        || attachments
            .iter()
            .any(|one| one.text(ATTACHMENT_NAME).is_some_and(|name| name.ends_with(".rpmsg")))
}

/// Takes the richest body that can be read: a message often holds the same text in several forms.
fn convert_body(message: &Object) -> Result<String, ConvertError> {
    let from_html = || match message.value(HTML_BODY, BINARY) {
        Some(bytes) => Some(html::convert(&bytes)),
        None => message.text(HTML_BODY).map(|text| html::convert_text(&text)),
    };
    let from_plain =
        || message.text(PLAIN_BODY).map(|text| Ok(escape::plain_text(&text::with_lf(&text))));
    let from_rtf = || {
        let rtf = compressed_rtf::decompress_rtf(&message.value(RTF_BODY, BINARY)?);
        Some(rtf.map_err(ConvertError::damaged).and_then(|rtf| office::convert(rtf.as_bytes())))
    };
    let mut body = Ok(String::new());
    for read in [&from_html as &dyn Fn() -> _, &from_plain, &from_rtf] {
        match read() {
            Some(Ok(markdown)) if !markdown.is_empty() => return Ok(markdown),
            Some(Err(error)) => body = Err(error),
            _ => {}
        }
    }
    body
}

fn read_attachment(attachment: &Object, depth: usize) -> Attachment {
    let names = [ATTACHMENT_NAME, ATTACHMENT_SHORT_NAME, DISPLAY_NAME];
    let name = names.into_iter().find_map(|id| attachment.text(id)).unwrap_or_default();
    if let Some(bytes) = attachment.value(ATTACHMENT_DATA, BINARY) {
        return Attachment::read(name, &bytes, depth);
    }
    let inner = attachment.path(ATTACHMENT_DATA, OBJECT);
    let is_message = attachment.file.has(inner.join(FIXED_PROPERTIES));
    let markdown = is_message.then(|| convert_message(attachment.file, &inner, depth + 1));
    Attachment { name, markdown }
}

/// A message, recipient or attachment: a storage that holds properties.
struct Object<'a> {
    file: &'a Compound,
    storage: PathBuf,
    fixed_properties: Vec<u8>,
    narrow_encoding: Option<&'static Encoding>,
}

impl<'a> Object<'a> {
    fn message(file: &'a Compound, storage: &Path) -> Result<Self, ConvertError> {
        let mut message = Self::open(file, storage.to_owned(), None)
            .ok_or_else(|| ConvertError::damaged("it is not an Outlook message"))?;
        let code_page = message.number(MESSAGE_CODE_PAGE).or(message.number(INTERNET_CODE_PAGE));
        message.narrow_encoding = code_page
            .and_then(|number| codepage::to_encoding_no_replacement(number.try_into().ok()?))
            .filter(|encoding| encoding.is_ascii_compatible());
        Ok(message)
    }

    fn open(
        file: &'a Compound,
        storage: PathBuf,
        narrow_encoding: Option<&'static Encoding>,
    ) -> Option<Self> {
        let fixed_properties = file.read(storage.join(FIXED_PROPERTIES))?;
        Some(Self { file, storage, fixed_properties, narrow_encoding })
    }

    fn children(&self, prefix: &str) -> Vec<Self> {
        let paths = self.file.children(&self.storage, prefix).into_iter();
        paths.filter_map(|path| Self::open(self.file, path, self.narrow_encoding)).collect()
    }

    fn path(&self, id: u16, kind: u16) -> PathBuf {
        self.storage.join(format!("__substg1.0_{id:04X}{kind:04X}"))
    }

    fn value(&self, id: u16, kind: u16) -> Option<Vec<u8>> {
        self.file.read(self.path(id, kind))
    }

    /// A text property, unless it is missing or blank.
    fn text(&self, id: u16) -> Option<String> {
        let text = match self.value(id, WIDE_TEXT) {
            Some(bytes) => UTF_16LE.decode(&bytes).0.into_owned(),
            None => text::read_as(&self.value(id, NARROW_TEXT)?, self.narrow_encoding).into_owned(),
        };
        Some(text.trim_end_matches('\0').trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// The eight bytes of a property of fixed size.
    fn fixed(&self, id: u16) -> Option<&[u8]> {
        // Counting from the end skips the header, whose length depends on the kind of object.
        let mut entries = self.fixed_properties.rchunks_exact(FIXED_PROPERTY_LENGTH);
        entries.find(|entry| entry[2..4] == id.to_le_bytes()).map(|entry| &entry[8..])
    }

    fn number(&self, id: u16) -> Option<u32> {
        u32_at(self.fixed(id)?, 0)
    }

    fn time(&self, id: u16) -> Option<DateTime> {
        let tenths_of_microseconds = i64::from_le_bytes(self.fixed(id)?.try_into().ok()?);
        let seconds = tenths_of_microseconds / 10_000_000 - SECONDS_FROM_1601_TO_1970;
        (seconds > 0).then(|| DateTime::from_timestamp(seconds))
    }

    fn mailbox(&self, name: u16, addresses: [u16; 2]) -> String {
        // Exchange's own addresses, as in `/O=ACME/CN=KIM`, mean nothing to a reader.
        let address =
            addresses.into_iter().filter_map(|id| self.text(id)).find(|a| a.contains('@'));
        mailbox(&self.text(name).unwrap_or_default(), &address.unwrap_or_default())
    }
}
