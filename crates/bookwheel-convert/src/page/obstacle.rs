//! Tells why a page has nothing to read.

use super::block::Block;
use super::hints::Hints;
use super::{Layout, PageError};

/// A page with more text than this is content, whatever it speaks of.
const MAX_NOTICE: f32 = 1200.0;
const MAX_FRAME: f32 = 3000.0;
const MAX_NOTICE_LINKS: usize = 10;
/// The size of a request to turn JavaScript on.
const MAX_DEMAND: f32 = 250.0;
/// A block of this size is something to read.
const MIN_SENTENCE: f32 = 30.0;

#[rustfmt::skip]
const BOT_CHECK_TITLES: [&str; 8] = [
    "just a moment", "attention required", "robot check", "are you a robot", "are you human",
    "human verification", "pardon our interruption", "security checkpoint",
];
#[rustfmt::skip]
const BOT_CHECK_PHRASES: [&str; 18] = [
    "you are human", "you are a human", "you're human", "you're a human", "you are not a robot",
    "you're not a robot", "you are not a bot", "you're not a bot", "checking your browser",
    "verifying your browser", "javascript and cookies to continue", "unusual traffic from your",
    "complete the security check", "you have been blocked", "site connection is secure",
    "enable js and disable any ad blocker", "request unsuccessful. incapsula",
    "errors.edgesuite.net",
];
#[rustfmt::skip]
const SCRIPT_DEMANDS: [&str; 12] = [
    "enable", "disabled", "requires javascript", "is required", "needs javascript",
    "without javascript", "turn on", "activer", "activa", "aktivier", "habilit", "not available",
];
/// The ids of the elements that frameworks draw a page into.
const MOUNT_POINTS: [&str; 6] = ["root", "app", "__next", "__nuxt", "___gatsby", "svelte"];
const FRAME: Hints = Hints::named(&["nav_tag", "header_tag", "footer_tag"]);
const OVERLAY: Hints = Hints::named(&["overlay", "consent"]);
pub(super) const NOSCRIPT: Hints = Hints::named(&["noscript_tag"]);

pub(super) fn find(page: &Layout) -> Option<PageError> {
    let (frame, rest): (Vec<_>, Vec<_>) =
        page.blocks.iter().partition(|it| it.hints.has_any(FRAME));
    if unlinked_size(rest.iter().copied()) > MAX_NOTICE || unlinked_size(frame) > MAX_FRAME {
        None
    } else if is_bot_check(page) {
        Some(PageError::BotCheck)
    } else if is_app_shell(page, &rest) {
        Some(PageError::NeedsJavaScript)
    } else {
        page.blocks.is_empty().then_some(PageError::Empty)
    }
}

fn unlinked_size<'a>(blocks: impl IntoIterator<Item = &'a Block<'a>>) -> f32 {
    blocks.into_iter().map(|block| block.size * (1.0 - block.linked)).sum()
}

fn is_bot_check(page: &Layout) -> bool {
    let title = page.head.title.to_lowercase();
    let title = title.split(['.', '…', '!', '?', '|']).next().unwrap_or_default().trim();
    let text = page.dom.text.to_lowercase().replace('’', "'");
    // A form with a captcha, or a note about one, stands amid a site's own markup.
    let is_own_page = page.dom.elements.iter().any(|element| element.tag() == "article")
        || page.blocks.iter().filter(|block| block.linked > 0.5).count() > MAX_NOTICE_LINKS;
    !is_own_page
        && (BOT_CHECK_TITLES.iter().any(|it| title.ends_with(it))
            || BOT_CHECK_PHRASES.iter().any(|it| text.contains(it)))
}

fn is_app_shell(page: &Layout, unframed: &[&Block]) -> bool {
    let Layout { dom, blocks, head, .. } = page;
    let mut own = unframed.iter().copied().filter(|block| {
        !block.hints.has_any(OVERLAY) && !demands_script(block) && !is_placeholder(block)
    });
    let has_empty_mount = dom.elements.iter().any(|element| {
        let is_mount = matches!(element.tag(), "app-root" | "main")
            || element.node.attr("id").is_some_and(|id| MOUNT_POINTS.contains(&&*id));
        is_mount && element.runs.is_empty()
    });
    if blocks.iter().any(demands_script) || (head.has_script && has_empty_mount) {
        // More than a notice there is a page for those who run no scripts.
        let (fallback, shown): (Vec<_>, Vec<_>) = own.partition(|it| it.hints.has_any(NOSCRIPT));
        let is_listing = shown.len() > MAX_NOTICE_LINKS;
        !is_listing
            && shown.iter().all(|it| it.size < MIN_SENTENCE)
            && unlinked_size(fallback) < MAX_DEMAND
    } else {
        head.has_script
            && own.next().is_none()
            && (blocks.is_empty() || blocks.iter().any(is_placeholder))
    }
}

pub(super) fn demands_script(block: &Block) -> bool {
    let text = block.text.to_lowercase();
    block.size < MAX_DEMAND
        && text.contains("javascript")
        && SCRIPT_DEMANDS.iter().any(|it| text.contains(it))
}

fn is_placeholder(block: &Block) -> bool {
    let text = block.text.to_lowercase();
    let words = text.trim_end_matches(['.', '…', ' ']);
    matches!(words, "loading" | "please wait")
        || (words.starts_with("loading") && words != text && block.size < MIN_SENTENCE)
}
