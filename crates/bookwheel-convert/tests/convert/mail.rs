use bookwheel_convert::ConvertError;

use crate::{assert_has, compound_file, convert, pdf, try_convert, utf16};

fn with_attachments(attachments: &[(&str, &[u8])]) -> Vec<u8> {
    let mut message = b"From: Kim <kim@example.com>\r\nTo: a@example.com, b@example.com\r\n\
        Date: Mon, 6 May 2024 07:08:09 +0200\r\nSubject: =?utf-8?Q?Caf=C3=A9?= plan\r\n\
        Content-Type: multipart/mixed; boundary=cut\r\n\r\n--cut\r\n\
        Content-Type: text/plain; charset=iso-8859-1\r\n\r\n# 1 is the fa\xE7ade\r\n"
        .to_vec();
    for (name, content) in attachments {
        message.extend(b"--cut\r\nContent-Type: application/octet-stream\r\n");
        message.extend(format!("Content-Disposition: attachment; filename={name}\r\n\r\n").bytes());
        message.extend([content, &b"\r\n"[..]].concat());
    }
    [&message[..], b"--cut--\r\n"].concat()
}

pub fn internet_sample() -> Vec<u8> {
    with_attachments(&[
        ("a.csv", b"x,y\n1,2"),
        ("b.md", b"# Notes"),
        ("c.docx", b"PK"),
        ("d.png", b"?"),
    ])
}

#[test]
fn a_message_has_its_headers_body_and_attachments() {
    let markdown = convert("a.eml", internet_sample());
    assert_has(
        &markdown,
        "# Café plan\n\n- From: Kim <kim@example.com>\n- To: a@example.com, b@example.com\n\
         - Date: 2024-05-06T07:08:09+02:00\n\n\\# 1 is the façade\n\n\
         ## Attachment: a.csv\n\n| x | y |\n| --- | --- |\n| 1 | 2 |\n\n\
         ## Attachment: b.md\n\n### Notes\n\n## Attachment: c.docx\n\n*Not read: the file is damaged",
    );
    assert!(markdown.ends_with("## Attachment: d.png\n"));
}

#[test]
fn the_pages_of_an_attachment_are_not_the_messages() {
    let report = pdf::document(&[&pdf::text("First sheet"), &pdf::text("Second sheet")]);
    let markdown = convert("a.eml", with_attachments(&[("unnamed", &report)]));
    assert_has(&markdown, "Second sheet");
    assert!(!markdown.contains("<!-- page"));
}

#[test]
fn messages_within_messages_are_read_up_to_the_limit() {
    let forwarded = |times| {
        "Subject: Fwd\nContent-Type: message/rfc822\n\n".repeat(times) + "Subject: First\n\nOrigin"
    };
    assert_has(&convert("a.eml", forwarded(2)), "Origin");
    assert_has(&convert("a.eml", forwarded(50)), "attached more than 8 deep");
}

#[test]
fn a_message_reads_the_same_however_it_was_saved() {
    let clean = "Subject: Plan\nTo: a@example.com\n\nLa façade du café\n";
    for saved in [
        clean.replace('\n', "\r").into(),
        clean.replace("café", "\x1b[1mcafé\x1b[0m").into(),
        utf16(&format!("\u{feff}{clean}")),
        encoding_rs::WINDOWS_1252.encode(clean).0.into_owned(),
    ] {
        assert_eq!(convert("a.eml", saved), "# Plan\n\n- To: a@example.com\n\nLa façade du café\n");
    }
}

#[test]
fn an_encrypted_message_is_refused() {
    let message =
        "Subject: x\nContent-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIAG";
    assert_eq!(try_convert("a.eml", message), Err(ConvertError::Encrypted));
}

/// A stream of fixed-size properties, after a header of this length.
fn fixed(header_length: usize, properties: &[(u32, u64)]) -> Vec<u8> {
    let entries = properties.iter().flat_map(|(tag, value)| [u64::from(*tag), *value]);
    vec![0; header_length].into_iter().chain(entries.flat_map(u64::to_le_bytes)).collect()
}

pub fn outlook_sample() -> Vec<u8> {
    let rtf = compressed_rtf::compress_rtf(r"{\rtf1 Only \b rich\b0  text\par}").unwrap();
    let (to, file) = ("__recip_version1.0_#00000000", "__attach_version1.0_#00000000");
    let forward = "__attach_version1.0_#00000001";
    let inner = format!("{forward}/__substg1.0_3701000D");
    compound_file(&[
        (
            "__properties_version1.0".into(),
            fixed(32, &[(0x3FFD_0003, 1251), (0x0039_0040, 133_594_528_890_000_000)]),
        ),
        ("__substg1.0_0037001E".into(), b"\xCF\xEB\xE0\xED\0".to_vec()),
        ("__substg1.0_0C1A001F".into(), utf16("Kim")),
        ("__substg1.0_0C1F001F".into(), utf16("/O=ACME/CN=KIM")),
        ("__substg1.0_10090102".into(), rtf),
        (format!("{to}/__properties_version1.0"), fixed(8, &[(0x0C15_0003, 2)])),
        (format!("{to}/__substg1.0_39FE001F"), utf16("lee@example.com")),
        (format!("{file}/__properties_version1.0"), fixed(8, &[])),
        (format!("{file}/__substg1.0_3707001F"), utf16("a.txt")),
        (format!("{file}/__substg1.0_37010102"), b"attached words".to_vec()),
        (format!("{forward}/__properties_version1.0"), fixed(8, &[])),
        (format!("{inner}/__properties_version1.0"), fixed(24, &[])),
        (format!("{inner}/__substg1.0_0037001F"), utf16("Earlier")),
        (format!("{inner}/__substg1.0_1000001F"), utf16("Inner body")),
    ])
}

#[test]
fn an_outlook_message_has_its_headers_body_and_attachments() {
    assert_eq!(
        convert("a.msg", outlook_sample()),
        "# План\n\n- From: Kim\n- Cc: lee@example.com\n- Date: 2024-05-06T07:08:09Z\n\n\
         Only **rich** text\n\n## Attachment: a.txt\n\n```text\nattached words\n```\n\n\
         ## Attachment: unnamed\n\n### Earlier\n\nInner body\n"
    );
}

#[test]
fn an_attached_text_that_names_no_charset_is_read_as_a_file_is() {
    let message = "Subject: List\nContent-Type: multipart/mixed; boundary=cut\n\n--cut\n\
        Content-Type: text/plain; charset=utf-8\n\n- # of seats: 4\n--cut\n\
        Content-Type: text/csv\nContent-Disposition: attachment; filename=a.csv\n\
        Content-Transfer-Encoding: quoted-printable\n\nname,city\nZo=E9,Orl=E9ans\n--cut\n\
        Content-Type: text/plain\nContent-Disposition: attachment; filename=b.txt\n\
        Content-Transfer-Encoding: base64\n\n//5oAGkA\n--cut--\n";
    let markdown = convert("a.eml", message);
    for expected in ["- \\# of seats", "| Zoé | Orléans |", "```text\nhi\n```"] {
        assert_has(&markdown, expected);
    }
}
