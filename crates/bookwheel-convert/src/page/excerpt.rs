//! Writes the chosen part of a page as plain HTML, with absolute links.

use url::Url;

use super::dom::Dom;

pub(super) fn write(dom: &Dom, kept: &[bool], url: Option<&str>) -> String {
    let mut base = url.and_then(|url| Url::parse(url).ok());
    if let Some(declared) = dom.find("base").and_then(|it| Some(it.attr("href")?.to_string())) {
        base = Url::options().base_url(base.as_ref()).parse(&declared).ok().or(base);
    }
    let escape =
        |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    let mut html = String::new();
    let mut open: Vec<(usize, &str)> = Vec::new();
    for (index, item) in dom.items.iter().enumerate().filter(|(index, _)| kept[*index]) {
        while let Some((_, tag)) = open.pop_if(|(index, _)| *index != item.parent) {
            html.extend(["</", tag, ">"].into_iter().filter(|_| tag != "br"));
        }
        if let Some(tag) = item.node.tag_name() {
            html.extend(["<", tag]);
            for (name, value) in item.node.attrs().iter() {
                let target =
                    base.as_ref().filter(|_| name == "href").and_then(|it| it.join(value).ok());
                if matches!(name, "href" | "class" | "colspan" | "rowspan") {
                    let value = escape(target.as_ref().map_or(value, Url::as_str));
                    html.extend([" ", name, "=\"", &value, "\""]);
                }
            }
            html.push('>');
            open.push((index, tag));
        } else if let Some(text) = item.node.text() {
            html.push_str(&escape(&text));
        }
    }
    html
}
