//! HTML files, and the HTML bodies of mail.

mod table;

use std::borrow::Cow;

use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::{Node, Tree};
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};

use crate::limits::MAX_HTML_DEPTH;
use crate::markdown::{escape, heading, join_blocks, lines_with_code};
use crate::{ConvertError, text};

const UNSEEN_TAGS: [&str; 9] =
    ["head", "title", "script", "style", "template", "svg", "iframe", "select", "xml"];
/// How far into a page its declaration of an encoding is looked for.
const DECLARATION_WINDOW: usize = 4096;
/// A page may hold a stray NUL, but binary formats open with several.
const MAX_NULS: usize = 2;

pub(crate) fn convert(bytes: &[u8]) -> Result<String, ConvertError> {
    convert_text(&decode(bytes, None)?)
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
        .add_handler(vec!["sup"], convert_superscript)
        .add_handler(vec!["del", "s", "strike"], convert_struck)
        .build();
    let tree = parse(html)?;
    let body = converter.convert(&tree).map_err(|_| {
        ConvertError::TooComplex(format!("elements nest more than {MAX_HTML_DEPTH} deep"))
    })?;
    Ok(join_blocks([
        missing_title(&tree.root(), &body).unwrap_or_default(),
        escape::drop_needless(&body),
    ]))
}

/// `charset` is the HTTP header's, which counts before the page's own.
pub(crate) fn decode<'a>(
    bytes: &'a [u8],
    charset: Option<&str>,
) -> Result<Cow<'a, str>, ConvertError> {
    let html = text::read_as(bytes, charset.and_then(text::charset).or_else(|| own_charset(bytes)));
    let nuls = html.chars().take(DECLARATION_WINDOW).filter(|it| *it == '\0').count();
    if nuls > MAX_NULS { Err(ConvertError::NotText) } else { Ok(html) }
}

fn own_charset(bytes: &[u8]) -> Option<text::Charset> {
    let top = String::from_utf8_lossy(&bytes[..bytes.len().min(DECLARATION_WINDOW)]).to_lowercase();
    let (_, rest) = top.split_once("charset=")?;
    let label =
        rest.trim_start_matches(['"', '\'']).split(['"', '\'', ';', '>', '/', ' ']).next()?;
    Some(text::charset(label)?.output_encoding())
}

/// The page's title as a heading, unless the body's first one names the page. A title tends to end
/// in the name of the site.
fn missing_title(root: &Node, body: &str) -> Option<String> {
    let title = find_tag(&find_tag(root, &["head"])?, &["title"])?.first_child()?;
    let title = title.text()?;
    let mut headings =
        lines_with_code(body).filter(|(line, is_code)| !is_code && line.starts_with('#'));
    let first = headings.next().and_then(|(line, _)| line.strip_prefix("# "));
    let is_site = |name: &str| !title.trim().starts_with(name) && title.trim().ends_with(name);
    (!title.trim().is_empty() && first.is_none_or(is_site)).then(|| heading(1, &title))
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

/// Without a mark, `10<sup>6</sup>` would read as 106.
fn convert_superscript(handlers: &dyn Handlers, raised: &Element) -> Option<HandlerResult> {
    let content = handlers.walk_children_content(raised.node, raised.context);
    Some([raised_mark(raised.node), &content].concat().into())
}

/// What parts a raised number from the one before it: a fraction's is a space.
pub(crate) fn raised_mark(raised: &Node) -> &'static str {
    let starts = |node: Option<Node>, test: fn(char) -> bool| {
        node.is_some_and(|it| {
            it.text().is_some_and(|it| it.trim_start_matches(['-', '−', '+']).starts_with(test))
        })
    };
    match starts(raised.first_child(), char::is_numeric) {
        true if starts(raised.next_sibling(), |it| matches!(it, '/' | '⁄')) => " ",
        true => "^",
        false => "",
    }
}

/// What is struck out no longer holds.
fn convert_struck(handlers: &dyn Handlers, struck: &Element) -> Option<HandlerResult> {
    let content = handlers.walk_children_content(struck.node, struck.context);
    let marked = lines_with_code(&content).map(|(line, is_code)| {
        let words = line.trim_start_matches(['#', '>', '-', ' ']).trim_end();
        match words.is_empty() || words.starts_with('|') || is_code || struck.context.literal {
            true => line.to_owned(),
            false => line.replacen(words, &format!("~~{words}~~"), 1),
        }
    });
    let end = if content.ends_with('\n') { "\n" } else { "" };
    Some((marked.collect::<Vec<_>>().join("\n") + end).into())
}

fn is_address(target: &str) -> bool {
    let scheme = target.trim().split(':').next().unwrap_or_default().to_ascii_lowercase();
    !matches!(scheme.as_str(), "" | "data" | "cid" | "javascript")
}
