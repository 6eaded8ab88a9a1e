//! A web page's main content, without its menus, notices and advertisements.

mod dom;
mod excerpt;
mod obstacle;
mod select;
mod title;

use serde::{Deserialize, Serialize};

use crate::error::catch_panic;
use crate::limits::{self, MAX_PAGE_BYTES, MIB};
use crate::markdown::{heading, join_blocks};
use crate::{ConvertError, html, text};
use dom::Dom;

/// What is known of a page beside its bytes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageOrigin {
    /// Where the page came from, after redirects. Without it, links may stay relative.
    pub url: Option<String>,
    /// The `charset` of its `Content-Type` header.
    pub charset: Option<String>,
}

/// A web page's main content.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page {
    /// Plain text on one line.
    pub title: Option<String>,
    /// Opens with the title as a heading, if there is one. Never empty; lines end in LF.
    pub markdown: String,
}

/// Why a web page has no main content. Each message gives the cause, then the next step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum PageError {
    #[error("the page needs JavaScript to show its text; open it in a browser and save it there")]
    NeedsJavaScript,
    #[error("the site sent a check for bots, not the page; open it in a browser and save it there")]
    BotCheck,
    #[error("the page holds no text; check its address")]
    Empty,
    #[error("the page is too large, at over {} MiB; look for one in parts", MAX_PAGE_BYTES / MIB)]
    TooLarge,
    #[error(transparent)]
    Failed(#[from] ConvertError),
}

/// Finds the main content of a page's HTML in this process, with no limit on time or memory.
pub fn convert_page(bytes: &[u8], origin: &PageOrigin) -> Result<Page, PageError> {
    check_size(bytes)?;
    limits::with_roomy_stack(|| catch_panic(|| extract(bytes, origin)))?
}

pub(crate) fn check_size(bytes: &[u8]) -> Result<(), PageError> {
    if bytes.len() as u64 > MAX_PAGE_BYTES { Err(PageError::TooLarge) } else { Ok(()) }
}

fn extract(bytes: &[u8], origin: &PageOrigin) -> Result<Page, PageError> {
    let source = html::decode_served(bytes, origin.charset.as_deref());
    let tree = html::parse(&source.ok_or(ConvertError::NotText)?)?;
    let dom = Dom::new(&tree);
    if let Some(obstacle) = obstacle::find(&dom) {
        return Err(obstacle);
    }
    let title = title::find(&dom);
    let kept = select::main_content(&dom);
    let body = html::convert_text(&excerpt::write(&dom, &kept, origin.url.as_deref()))?;
    let top = title.as_deref().map(|title| heading(1, title)).unwrap_or_default();
    let body = body.strip_prefix(&format!("{top}\n")).unwrap_or(&body);
    Ok(Page { title, markdown: text::without_controls(&join_blocks([&top, body])) + "\n" })
}
