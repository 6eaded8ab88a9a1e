//! Chooses what belongs to the main content.

use super::dom::Dom;

pub(super) fn main_content(dom: &Dom) -> Vec<bool> {
    let mut kept = vec![true; dom.items.len()];
    for (index, item) in dom.items.iter().enumerate() {
        let is_furniture = matches!(item.node.tag_name(), Some("nav" | "aside" | "footer"));
        kept[index] = kept[item.parent] && !is_furniture;
    }
    kept
}
