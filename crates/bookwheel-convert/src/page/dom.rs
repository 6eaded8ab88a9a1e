//! What a reader sees of a page, as a flat list, so that no walk needs recursion.

use htmd::node::{Node, Tree};

const UNSEEN_TAGS: [&str; 7] = ["head", "title", "script", "style", "template", "svg", "iframe"];

pub(super) struct Item<'a> {
    pub node: Node<'a>,
    pub parent: usize,
}

pub(super) struct Dom<'a> {
    pub root: Node<'a>,
    /// In the page's order.
    pub items: Vec<Item<'a>>,
}

impl<'a> Dom<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let mut items = Vec::new();
        let mut pending = vec![(tree.root(), 0)];
        while let Some((node, parent)) = pending.pop() {
            if node.attr("hidden").is_none()
                && !UNSEEN_TAGS.contains(&node.tag_name().unwrap_or(""))
            {
                let children = std::iter::successors(node.last_child(), Node::prev_sibling);
                pending.extend(children.map(|child| (child, items.len())));
                items.push(Item { node, parent });
            }
        }
        Self { root: tree.root(), items }
    }

    pub fn find(&self, tag: &str) -> Option<Node<'a>> {
        self.root.find(|node| node.tag_name() == Some(tag))
    }
}
