//! A web page's main content, without its menus, notices and advertisements.

mod block;
mod context;
mod dom;
mod excerpt;
mod features;
#[doc(hidden)]
pub mod fitting;
mod head;
mod hints;
mod language;
mod model;
mod obstacle;
mod records;
mod select;
mod unseen;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::error::catch_panic;
use crate::limits::{MAX_PAGE_BLOCKS, MAX_PAGE_BYTES, MIB};
use crate::markdown::{heading, join_blocks};
use crate::{ConvertError, html};
use block::Block;
use dom::Dom;
use head::Head;
use model::Model;

static MODEL: LazyLock<Model> =
    LazyLock::new(|| Model::parse(include_str!("trees.txt")).expect("the trees are well-formed"));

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
    #[error("the page is too large, at over {} MiB or {MAX_PAGE_BLOCKS} paragraphs; \
         look for a version in parts", MAX_PAGE_BYTES / MIB)]
    TooLarge,
    #[error(transparent)]
    Failed(#[from] ConvertError),
}

/// Finds the main content of a page's HTML in this process, with no limit on time or memory.
pub fn convert_page(bytes: &[u8], origin: &PageOrigin) -> Result<Page, PageError> {
    check_size(bytes)?;
    catch_panic(|| with_layout(bytes, origin, |layout| layout.extract(&MODEL)))
}

pub(crate) fn check_size(bytes: &[u8]) -> Result<(), PageError> {
    if bytes.len() as u64 > MAX_PAGE_BYTES { Err(PageError::TooLarge) } else { Ok(()) }
}

/// A parsed page.
struct Layout<'a> {
    dom: &'a Dom<'a>,
    head: Head,
    blocks: Vec<Block<'a>>,
    /// The block that is the page's title.
    headline: Option<usize>,
}

fn with_layout<T>(
    bytes: &[u8],
    origin: &PageOrigin,
    work: impl FnOnce(Layout) -> Result<T, PageError>,
) -> Result<T, PageError> {
    let tree = html::parse(&html::decode(bytes, origin.charset.as_deref())?)?;
    let dom = Dom::new(&tree);
    let head = Head::read(&dom.root, origin.url.as_deref());
    let blocks = block::split(&dom);
    if blocks.len() > MAX_PAGE_BLOCKS {
        return Err(PageError::TooLarge);
    }
    work(Layout { dom: &dom, headline: head.headline(&blocks), head, blocks })
}

impl Layout<'_> {
    fn extract(&self, model: &Model) -> Result<Page, PageError> {
        if let Some(obstacle) = obstacle::find(self) {
            return Err(obstacle);
        }
        let headline = self.headline.map(|it| excerpt::plain_text(self.dom, &self.blocks[it]));
        let title = self.head.page_title(headline.as_deref());
        let kept = select::choose(self, &model.predict(&features::measure(self)));
        let body = (0..kept.len()).filter(|&it| kept[it]);
        let body = html::convert_text(&excerpt::write(self, body.map(|it| &self.blocks[it])))?;
        let top = title.as_deref().map(|title| heading(1, title)).unwrap_or_default();
        match join_blocks([top, body]) {
            markdown if markdown.trim().is_empty() => Err(PageError::Empty),
            markdown => Ok(Page { title, markdown: markdown + "\n" }),
        }
    }

    /// For each element, the sum of a value over the blocks within it.
    fn totals(&self, value: impl Fn(usize) -> f32) -> Vec<f32> {
        let mut totals = vec![0.0; self.dom.elements.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            totals[block.holder] += value(index);
        }
        for (index, element) in self.dom.elements.iter().enumerate().skip(1).rev() {
            totals[element.parent] += totals[index];
        }
        totals
    }
}
