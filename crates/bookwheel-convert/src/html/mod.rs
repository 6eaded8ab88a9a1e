//! HTML files, and the HTML bodies of mail.

pub(crate) mod served;
mod table;

use std::borrow::Cow;

use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::{Node, Tree};
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};

use crate::limits::MAX_HTML_DEPTH;
use crate::markdown::{escape, heading, join_blocks};
use crate::{ConvertError, text};

const UNSEEN_TAGS: [&str; 9] =
    ["head", "title", "script", "style", "template", "svg", "iframe", "select", "xml"];
/// How far into a page its declaration of an encoding is looked for.
const DECLARATION_WINDOW: usize = 4096;

pub(crate) fn convert(bytes: &[u8]) -> Result<String, ConvertError> {
    convert_text(&decode(bytes).ok_or(ConvertError::NotText)?)
}

/// Parses as a browser without JavaScript does.
pub(crate) fn parse(html: &str) -> Result<Tree, ConvertError> {
    let parser = HtmlToMarkdown::builder().scripting_enabled(false).build();
    parser.html_to_tree(html).map_err(ConvertError::damaged)
}

pub(crate) fn convert_text(html: &str) -> Result<String, ConvertError> {
    let converter = HtmlToMarkdown::builder()
        .options(Options {
            bullet_list_marker: BulletListMarker::Dash,
            ul_bullet_spacing: 1,
            ol_number_spacing: 1,
            bare_pre_as_code_block: true,
            nesting_depth_limit: NestingDepthLimit::Error(MAX_HTML_DEPTH),
            ..Options::default()
        })
        .skip_tags(UNSEEN_TAGS.to_vec())
        .add_handler(vec!["table"], table::convert)
        .add_handler(vec!["img"], convert_image)
        .add_handler(vec!["a"], convert_link)
        .build();
    let tree = parse(html)?;
    let body = converter.convert(&tree).map_err(|_| {
        ConvertError::TooComplex(format!("elements nest more than {MAX_HTML_DEPTH} deep"))
    })?;
    Ok(join_blocks([missing_title(&tree.root()).unwrap_or_default(), escape::drop_needless(&body)]))
}

/// A declared encoding beats a guess, but not Unicode: editors re-save a page and leave the claim.
fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let decoded = text::decode(bytes)?;
    let declared = declared_encoding(bytes)
        .filter(|_| !decoded.encoding.is_unicode())
        .and_then(|encoding| encoding.decode_without_bom_handling_and_without_replacement(bytes));
    Some(declared.unwrap_or(decoded.text))
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let top = String::from_utf8_lossy(&bytes[..bytes.len().min(DECLARATION_WINDOW)]).to_lowercase();
    let (_, rest) = top.split_once("charset=")?;
    let label =
        rest.trim_start_matches(['"', '\'']).split(['"', '\'', ';', '>', '/', ' ']).next()?;
    encoding_rs::Encoding::for_label(label.as_bytes()).map(|encoding| encoding.output_encoding())
}

/// The page's title as a heading, if its body has no first-level one.
fn missing_title(root: &Node) -> Option<String> {
    if find_tag(root, &["h1"]).is_some() {
        return None;
    }
    let title = find_tag(&find_tag(root, &["head"])?, &["title"])?.first_child()?;
    let title = title.text()?;
    (!title.trim().is_empty()).then(|| heading(1, &title))
}

fn find_tag<'a>(within: &Node<'a>, tags: &[&str]) -> Option<Node<'a>> {
    within.find(|node| node.tag_name().is_some_and(|tag| tags.contains(&tag)))
}

/// An image that is embedded, or that nobody described, leaves only its description.
fn convert_image(handlers: &dyn Handlers, image: &Element) -> Option<HandlerResult> {
    let description = image.node.attr("alt").filter(|alt| !alt.trim().is_empty())?;
    match image.node.attr("src") {
        Some(source) if is_address(&source) => handlers.fallback(image),
        _ => Some(escape::inline(description.trim()).into()),
    }
}

/// Keeps a link only if it has text, leads somewhere, and fits on a line.
fn convert_link(handlers: &dyn Handlers, link: &Element) -> Option<HandlerResult> {
    let content = handlers.walk_children_content(link.node, link.context);
    let target = link.node.attr("href").filter(|target| is_address(target));
    let label = content.trim();
    let is_link = !label.is_empty() && !label.contains('\n') && !link.context.literal;
    let Some(target) = target.filter(|_| is_link) else { return Some(content.into()) };
    let target = target.trim().replace(' ', "%20").replace('(', "%28").replace(')', "%29");
    let target = target.replace(['\n', '\t'], "");
    Some(content.replacen(label, &format!("[{label}]({target})"), 1).into())
}

fn is_address(target: &str) -> bool {
    let scheme = target.trim().split(':').next().unwrap_or_default().to_ascii_lowercase();
    !matches!(scheme.as_str(), "" | "data" | "cid" | "javascript")
}
