//! Tells which elements a reader does not see. Style sheets are not read.

use std::iter::successors;

use htmd::node::Node;

use super::dom::descendants;

const UNSEEN_TAGS: [&str; 17] = [
    "head", "title", "script", "style", "template", "svg", "iframe", "select", "textarea",
    "datalist", "canvas", "video", "audio", "object", "noembed", "noframes", "rp",
];
/// What the common style frameworks call hidden text.
#[rustfmt::skip]
const HIDING_CLASSES: [&str; 11] = [
    "hidden", "d-none", "is-hidden", "u-hidden", "invisible", "sr-only", "visually-hidden",
    "visuallyhidden", "screen-reader-text", "screen-reader-only", "show-for-sr",
];
const HIDING_STYLES: [&str; 4] =
    ["display:none", "visibility:hidden", "visibility:collapse", "opacity:0"];
const NO_SIZE: [&str; 2] = ["font-size:0px", "font-size:0"];
const PANEL_NAMES: [&str; 6] =
    ["accordion", "collaps", "tabpanel", "tab-pane", "tab-content", "faq"];
const GUTTER_NAMES: [&str; 5] = ["lineno", "line-num", "linenum", "gutter", "ln-num"];

pub(super) fn is_unseen(element: &Node, tag: &str) -> bool {
    if UNSEEN_TAGS.contains(&tag) {
        return true;
    }
    let is_hidden = element.attrs().iter().any(|(attribute, value)| match attribute {
        "hidden" => value != "until-found",
        // An open dialog puts this on the whole page behind it.
        "aria-hidden" => value == "true" && !holds(element, "h1"),
        "style" => has_hiding_style(element, value),
        "class" => has_hiding_class(value) || is_line_numbers(element, value),
        _ => false,
    });
    is_hidden && !is_shown_later(element, tag)
}

fn holds(element: &Node, tag: &str) -> bool {
    descendants(element).any(|node| node.tag_name() == Some(tag))
}

fn has_hiding_style(element: &Node, style: &str) -> bool {
    // Layouts take the size from a box of columns, and give it back in each.
    let is_sized_inside = || {
        descendants(element)
            .skip(1)
            .any(|it| it.attr("style").is_some_and(|it| it.contains("font-size")))
    };
    let style = style.to_ascii_lowercase().replace(char::is_whitespace, "");
    // What is about to fade in starts out transparent.
    let is_animated = ["transform", "transition", "animation"].iter().any(|it| style.contains(it));
    style.split(';').map(|rule| rule.trim_end_matches("!important")).any(|rule| {
        let is_off_screen = ["left:-", "top:-", "text-indent:-"].iter().any(|side| {
            rule.strip_prefix(side)
                .is_some_and(|by| by.bytes().take_while(u8::is_ascii_digit).count() > 3)
        });
        is_off_screen
            || (NO_SIZE.contains(&rule) && !is_sized_inside())
            || (HIDING_STYLES.contains(&rule) && !(is_animated && rule == "opacity:0"))
    })
}

fn has_hiding_class(classes: &str) -> bool {
    // Such as `md:block` and `d-lg-flex`, which show it again on a wide screen.
    let shows = |class: &str| {
        (class.contains(':') || class.starts_with("d-"))
            && ["block", "flex", "grid", "inline", "table"].iter().any(|it| class.contains(it))
    };
    classes.split_ascii_whitespace().any(|class| HIDING_CLASSES.contains(&class))
        && !classes.split_ascii_whitespace().any(shows)
}

fn is_line_numbers(element: &Node, classes: &str) -> bool {
    GUTTER_NAMES.iter().any(|name| classes.contains(name))
        && descendants(element).all(|node| {
            node.text()
                .is_none_or(|text| text.chars().all(|c| c.is_ascii_digit() || c.is_whitespace()))
        })
}

/// A tab or fold that a click opens, or a page that waits for its scripts.
fn is_shown_later(element: &Node, tag: &str) -> bool {
    let is_panel = element.attrs().iter().any(|(attribute, value)| match attribute {
        "class" | "role" => {
            PANEL_NAMES.iter().any(|name| value.to_ascii_lowercase().contains(name))
        }
        // React streams parts of a page in these, and then moves them into place.
        "id" => value.starts_with("S:"),
        _ => false,
    });
    let is_region = element.attr("role").is_some_and(|role| role == "region");
    is_panel
        || is_region
        || is_one_of_listings(element)
        || matches!(tag, "html" | "body")
        || holds(element, "main")
}

/// Tabs of code, one for each language or platform, often have no name that says so.
fn is_one_of_listings(element: &Node) -> bool {
    let is_element = |node: &Node| node.tag_name().is_some();
    let neighbours = [Node::prev_sibling, Node::next_sibling]
        .map(|step| successors(step(element), step).find(is_element));
    let is_tab = |node: &Node| node.tag_name() == Some("div") && holds(node, "pre");
    is_tab(element) && neighbours.iter().flatten().any(is_tab)
}
