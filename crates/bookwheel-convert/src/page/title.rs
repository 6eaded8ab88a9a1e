//! A page's title.

use super::dom::Dom;

pub(super) fn find(dom: &Dom) -> Option<String> {
    let title = dom.find("title").or_else(|| dom.find("h1"))?.first_child()?;
    Some(title.text()?.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty())
}
