//! A code block's language, as the common highlighters mark it.

use htmd::node::Node;

use super::block::Block;
use super::dom::Dom;

const ATTRIBUTES: [&str; 5] =
    ["data-language", "data-lang", "data-code-language", "language", "syntax"];
const CLASS_OPENINGS: [&str; 6] =
    ["language-", "lang-", "highlight-source-", "highlight-text-", "highlight-", "brush:"];
/// Names that need no such opening to be taken for a language.
const WELL_KNOWN: &str = "bash c cpp csharp css go haskell html java javascript js json jsx \
    kotlin mysql php powershell python r ruby rust scala sh shell sql swift toml ts tsx \
    typescript xml yaml";
const NO_LANGUAGE: [&str; 6] = ["none", "default", "undefined", "auto", "container", "wrapper"];
const MAX_NAME: usize = 24;

pub(super) fn of(dom: &Dom, code: &Block) -> Option<String> {
    let within = (code.holder..dom.elements[code.holder].end).take(6);
    let within = within.filter(|&it| matches!(dom.elements[it].tag(), "code" | "pre")).rev();
    let mut nearby = within.chain(dom.lineage(code.holder).skip(1).take(3));
    nearby.find_map(|element| named_by(&dom.elements[element].node)).or_else(|| {
        // A label may stand just before the code, or in a box of its own at the top of it.
        let first = code.runs.start;
        let is_boxed = dom.elements[dom.runs[first].parent].tag() == "div";
        let labels = (first.saturating_sub(1)..first + usize::from(is_boxed))
            .map(|run| dom.text_of(&(run..run + 1)));
        labels.map(str::to_ascii_lowercase).find(|label| is_well_known(label))
    })
}

fn is_well_known(name: &str) -> bool {
    WELL_KNOWN.split(' ').any(|known| known == name)
}

fn named_by(element: &Node) -> Option<String> {
    let attributes = element.attrs();
    let classes = attributes.get("class").unwrap_or_default().replace("brush: ", "brush:");
    let classes = || classes.split([' ', '\n', '\t', ';']);
    let marked =
        classes().filter_map(|class| CLASS_OPENINGS.iter().find_map(|it| class.strip_prefix(it)));
    let bare = classes().filter_map(|class| match class.rsplit_once('-') {
        Some((opening, name)) => {
            (opening.ends_with("code") || opening.ends_with("lang")).then_some(name)
        }
        None => Some(class).filter(|_| matches!(element.tag_name(), Some("pre" | "code"))),
    });
    let bare = bare.filter(|name| is_well_known(name));
    // Elsewhere `lang` is a human language.
    let lang = attributes.get("lang").filter(|it| element.tag_name() == Some("pre") && *it != "en");
    let mut names = ATTRIBUTES
        .iter()
        .filter_map(|name| attributes.get(name))
        .chain(marked)
        .chain(bare)
        .chain(lang);
    names.find(|name| is_name(name)).map(str::to_ascii_lowercase)
}

fn is_name(name: &str) -> bool {
    (1..=MAX_NAME).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "+#-_.".contains(c))
        && !NO_LANGUAGE.contains(&name)
}
