//! What `anydoc` passes over although it changes the sense. It is given a copy that spells it out.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::package::Package;
use super::xml::{Tag, tags};

const WORD_BODY: &str = "word/document.xml";
const SHEET_STYLES: &str = "xl/styles.xml";

/// With its hyphens that do not break, its ticks, and the answers in its form's fields.
pub(super) fn word_spelled_out(bytes: &[u8]) -> Option<Vec<u8>> {
    edited(bytes, WORD_BODY, |xml| {
        let mut texts = Vec::new();
        let kinds: [(&str, &str, Reader); 3] = [
            ("noBreakHyphen", "noBreakHyphen", |_, _| Some("-".into())),
            ("sym", "Wingdings", |tag, _| tick(tag).map(Into::into)),
            ("fldChar", "ffData", answer),
        ];
        for (name, _, read) in kinds.into_iter().filter(|(_, sign, _)| xml.contains(sign)) {
            for tag in tags(xml.as_bytes(), name) {
                let prefix = String::from_utf8_lossy(tag.name()).replace(name, "");
                let Some(text) = read(&tag, &xml[tag.end..]) else { continue };
                let text = quick_xml::escape::escape(text);
                texts.push((xml[..tag.end].rfind('<')?, format!("<{prefix}t>{text}</{prefix}t>")));
            }
        }
        texts.sort();
        let (mut spelled, mut copied) = (String::new(), 0);
        for (at, text) in &texts {
            spelled.extend([&xml[copied..*at], text]);
            copied = *at;
        }
        (!texts.is_empty()).then(|| spelled + &xml[copied..])
    })
}

/// Gives the text for an element, from its opening tag and all that follows.
type Reader = fn(&Tag, &str) -> Option<String>;

fn tick(symbol: &Tag) -> Option<&'static str> {
    let code = symbol.attribute("char")?.to_ascii_uppercase();
    Some(
        match (&*symbol.attribute("font")?, code.trim_start_matches("F0").trim_start_matches("00"))
        {
            ("Wingdings", "FE") | ("Wingdings 2", "52") => "☑",
            ("Wingdings", "FD" | "78") | ("Wingdings 2", "53" | "54") => "☒",
            ("Wingdings", "A8" | "6F" | "71") | ("Wingdings 2", "A3") => "☐",
            ("Wingdings", "FC") | ("Wingdings 2", "50") => "✓",
            ("Wingdings", "FB") | ("Wingdings 2", "4F") => "✗",
            _ => return None,
        },
    )
}

fn answer(field: &Tag, rest: &str) -> Option<String> {
    let data = (!field.is_self_closing).then(|| rest.split("fldChar").next())??.as_bytes();
    let first =
        |names: [&'static str; 2]| names.into_iter().find_map(|name| tags(data, name).next());
    if tags(data, "checkBox").next().is_some() {
        let is_on =
            |tag: Tag| !matches!(tag.attribute("val").as_deref(), Some("0" | "false" | "off"));
        return Some(
            if first(["checked", "default"]).is_some_and(is_on) { "☒" } else { "☐" }.into(),
        );
    }
    let chosen = first(["result", "default"]).and_then(|tag| tag.attribute("val")?.parse().ok());
    tags(data, "listEntry").nth(chosen.unwrap_or(0))?.attribute("val")
}

/// With a minus where only a colour shows that a number is negative.
pub(super) fn workbook_spelled_out(bytes: &[u8]) -> Option<Vec<u8>> {
    static COLOURED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?i)(formatCode="(?:[^";<&]|&quot;|&amp;)*;\[(?:red|color\s*\d+)\])((?:[^";&]|&\w+;)*)"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    edited(bytes, SHEET_STYLES, |xml| {
        let signed = COLOURED.replace_all(xml, |found: &Captures<'_>| {
            // A currency's code and a padding have dashes and brackets too.
            let shown = found[2].split('[').map(|it| it.split_once(']').map_or(it, |it| it.1));
            let has_sign =
                shown.collect::<String>().replace("_-", "").contains(['-', '(', '−', '▲', '△']);
            [&found[1], if has_sign { "" } else { "-" }, &found[2]].concat()
        });
        (signed != xml).then(|| signed.into_owned())
    })
}

/// `None` if there is nothing to change, or the file is left to `anydoc` to recover or refuse.
fn edited(bytes: &[u8], part: &str, edit: impl Fn(&str) -> Option<String>) -> Option<Vec<u8>> {
    let mut package = Package::open(bytes)?;
    let new = edit(str::from_utf8(&package.read(part)?).ok()?)?;
    package.copy_with(|name| name == part, |_| new.clone().into_bytes())
}
