//! Tells why a page has nothing to read.

use super::PageError;
use super::dom::Dom;

pub(super) fn find(dom: &Dom) -> Option<PageError> {
    let text: String =
        dom.items.iter().filter_map(|it| Some(it.node.text()?.to_lowercase())).collect();
    let says = |phrase| text.len() < 500 && text.contains(phrase);
    if says("you are human") || says("checking your browser") || says("and cookies to continue") {
        Some(PageError::BotCheck)
    } else if says("enable javascript") || (text.trim().is_empty() && dom.find("script").is_some())
    {
        Some(PageError::NeedsJavaScript)
    } else {
        text.trim().is_empty().then_some(PageError::Empty)
    }
}
