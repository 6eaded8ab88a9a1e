//! A reply's body as Markdown, by its content type.

use bookwheel_convert::markdown::{code_block, escape, heading};
use bookwheel_convert::{Format, PageError, PageOrigin, Workers, text};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use url::Url;

use super::fetch::Miss;
use super::{Page, unreadable};
use crate::network::Reply;
use crate::text::clipped;

const TITLE_CHARACTERS: usize = 300;
/// Servers send these for anything.
const VAGUE: [&str; 6] = [
    "",
    "application/octet-stream",
    "binary/octet-stream",
    "application/download",
    "application/force-download",
    "application/zip",
];

/// Blocks while a child process converts.
pub(super) fn read(workers: &Workers, url: &Url, reply: &Reply) -> Result<Page, Miss> {
    if let Some(packing) = reply.header("content-encoding")
        && ["br", "zstd", "deflate", "compress"].contains(&&*packing.to_ascii_lowercase())
    {
        let cause = format!("it is packed with {packing}, unasked; try another source");
        return Err(unreadable(url, cause).into());
    }
    let content_type = reply.header("content-type").unwrap_or("").to_ascii_lowercase();
    let mut parts = content_type.split(';').map(str::trim);
    let mime_type = parts.next().unwrap_or("");
    let charset = parts.find_map(|it| it.strip_prefix("charset="));
    let decoded = || text::read_as(&reply.body, charset.and_then(text::charset));
    let no_text = || {
        let what = if mime_type.is_empty() { "it" } else { mime_type };
        unreadable(url, format!("{} holds no text to read; try another source", clipped(what, 100)))
    };

    let markdown = match format_of(mime_type, url, reply) {
        Format::Html => return main_content(workers, url, &reply.body, charset),
        Format::Image => return Err(no_text().into()),
        format @ (Format::Markdown | Format::Text) => {
            let text = Some(decoded()).filter(|it| !it.trim().is_empty() && !it.contains('\0'));
            let text = text::without_controls(&text.ok_or_else(no_text)?);
            let is_prose = format == Format::Markdown || mime_type == "text/plain";
            let language = mime_type.rsplit(['/', '+', '-']).next();
            let language = language.filter(|it| it.bytes().all(|byte| byte.is_ascii_lowercase()));
            match is_prose || VAGUE.contains(&mime_type) {
                true => text,
                false => code_block(language.unwrap_or(""), &text),
            }
        }
        format => {
            let text = (format == Format::Csv).then(decoded);
            let bytes = text.as_deref().map_or(&reply.body[..], str::as_bytes);
            workers.convert(bytes, format).map_err(|cause| unreadable(url, cause))?.markdown
        }
    };
    Ok(Page::new(url, None, &markdown))
}

fn format_of(mime_type: &str, url: &Url, reply: &Reply) -> Format {
    if reply.body.starts_with(b"%PDF-") {
        return Format::Pdf;
    }
    let attached = reply.header("content-disposition").and_then(|it| {
        Format::of(it.split(';').find(|it| it.contains("filename"))?.trim().trim_matches('"'))
    });
    let opening = reply.body.trim_ascii_start();
    let looks_like_html = [&b"<!doctype html"[..], b"<html"]
        .iter()
        .any(|mark| opening.get(..mark.len()).is_some_and(|it| it.eq_ignore_ascii_case(mark)));
    match Format::of_mime_type(mime_type) {
        declared @ Some(_) => declared,
        None if VAGUE.contains(&mime_type) && looks_like_html => Some(Format::Html),
        None if VAGUE.contains(&mime_type) => attached.or(Format::of(url.path())),
        None if mime_type == "text/rtf" => Some(Format::Rtf),
        None => ["image/", "audio/", "video/", "font/"]
            .iter()
            .any(|kind| mime_type.starts_with(kind))
            .then_some(Format::Image),
    }
    .unwrap_or(Format::Text)
}

fn main_content(
    workers: &Workers,
    url: &Url,
    html: &[u8],
    charset: Option<&str>,
) -> Result<Page, Miss> {
    let origin = PageOrigin { url: Some(url.to_string()), charset: charset.map(str::to_owned) };
    let withheld = |why: &str| Miss::Withheld { url: url.clone(), why: why.to_owned() };
    match workers.convert_page(html, &origin) {
        Ok(page) => Ok(Page::new(url, page.title, &page.markdown)),
        Err(PageError::NeedsJavaScript) => Err(withheld("it needs JavaScript to show any text")),
        Err(PageError::BotCheck) => Err(withheld("the site blocks us with a check for robots")),
        Err(cause) => Err(unreadable(url, cause).into()),
    }
}

impl Page {
    /// Text that opens with no title gets the file's name, or the host's.
    pub(super) fn new(url: &Url, title: Option<String>, text: &str) -> Self {
        let mut markdown = text::without_controls(text.trim_start_matches('\n').trim_end()) + "\n";
        let mut lines = markdown.lines().filter(|it| !it.is_empty() && !it.starts_with("<!-- "));
        let opening = lines.next().and_then(|line| line.strip_prefix("# ")).map(escape::undo);
        let name = url.path().rsplit('/').find(|part| !part.is_empty()).or(url.host_str());
        let name = percent_decode_str(name.unwrap_or("")).decode_utf8_lossy().into_owned();
        let has_heading = opening.is_some();
        let title = clipped(&title.or(opening).unwrap_or(name), TITLE_CHARACTERS);
        if !has_heading {
            markdown = format!("{}\n\n{markdown}", heading(1, &title));
        }
        Self { url: url.clone(), title, markdown, fetched: Timestamp::now(), through: None }
    }
}
