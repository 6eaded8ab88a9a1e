//! What the names in a page's markup, and the words of its labels, say about their parts.

use std::collections::HashMap;
use std::ops::{BitOr, BitOrAssign};
use std::sync::LazyLock;

use htmd::node::Node;

/// Each hint with the words that give it, in the singular. `<name` stands for a tag.
const VOCABULARY: [(&str, &str); 44] = [
    ("main_tag", "<main"),
    ("article_tag", "<article"),
    ("nav_tag", "<nav"),
    ("aside_tag", "<aside"),
    ("header_tag", "<header"),
    ("footer_tag", "<footer"),
    ("form_tag", "<form <fieldset"),
    ("section_tag", "<section"),
    ("list_tag", "<li <dl"),
    ("table_tag", "<table"),
    ("noscript_tag", "<noscript"),
    ("content", "content main body"),
    ("story", "article entry post story blog"),
    ("prose", "prose markdown rich richtext rte wysiwyg editor doc documentation articlebody"),
    ("description", "description desc overview summary intro excerpt lead abstract subtitle dek"),
    ("menu", "nav navigation navbar menu submenu dropdown toolbar topbar skip <menu"),
    ("header", "header masthead"),
    (
        "footer",
        "footer foot contentinfo copyright colophon legal disclaimer disclosure reserved \
                privacy",
    ),
    ("sidebar", "sidebar side aside rail complementary"),
    (
        "related",
        "related recommended recommendation similar popular trending recent latest upsell \
                 recirc suggested also more next prev previous",
    ),
    ("comment", "comment respond disqus"),
    (
        "message",
        "message msg reply replie thread discussion question topic forum answer bbwrapper cooked",
    ),
    ("share", "share sharing social follow facebook twitter linkedin print reaction vote like"),
    ("advert", "ad advert advertisement advertising sponsor sponsored promo banner affiliate"),
    ("consent", "cookie consent gdpr"),
    ("overlay", "modal popup dialog overlay drawer tooltip popover offcanvas toast <dialog"),
    (
        "signup",
        "newsletter subscribe subscription signup sign login register form contact search \
                feedback email helpful",
    ),
    ("author", "author bio byline profile avatar user username signature contributor <address"),
    ("meta", "meta metadata date time published updated posted tag category categorie stat <time"),
    ("trail", "breadcrumb crumb pagination pager"),
    ("contents", "toc tableofcontent outline jump"),
    ("caption", "caption credit figure image photo gallery video <figure <figcaption"),
    ("quote", "quote testimonial <blockquote"),
    ("product", "product pdp sku price"),
    ("shop", "cart checkout shipping filter facet sort refinement wishlist"),
    ("review", "review rating"),
    ("details", "faq accordion frequently tab tabpanel spec specification feature detail <details"),
    ("card", "card tile teaser listing result"),
    ("slides", "carousel slider slide swiper slick"),
    ("button", "btn button cta action <button <label"),
    ("note", "note admonition callout warning caution tip important"),
    ("hero", "hero"),
    ("references", "reference footnote citation bibliography source ref"),
    ("mobile", "mobile sticky hide hidden"),
];

/// Attributes whose values name an element's purpose.
const NAMING_ATTRIBUTES: [&str; 6] =
    ["class", "id", "role", "itemprop", "data-testid", "data-component"];
/// The shortest part by which a word such as `sitefooter` is known.
const MIN_PART: usize = 4;
const MAX_WORD: usize = 24;

static WORDS: LazyLock<HashMap<&str, Hints>> = LazyLock::new(|| {
    let words = |(bit, (_, words)): (usize, &(_, &'static str))| {
        words.split_whitespace().map(move |word| (word, Hints(1 << bit)))
    };
    VOCABULARY.iter().enumerate().flat_map(words).collect()
});

/// A set of hints.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Hints(u64);

impl Hints {
    /// Meant for constants, where an unknown name does not compile.
    pub const fn named(names: &[&str]) -> Self {
        let [name, rest @ ..] = names else { return Self(0) };
        let mut bit = 0;
        while !VOCABULARY[bit].0.eq_ignore_ascii_case(name) {
            bit += 1;
        }
        Self(1 << bit | Self::named(rest).0)
    }

    pub fn each() -> impl Iterator<Item = (&'static str, Self)> {
        VOCABULARY.iter().enumerate().map(|(bit, (name, _))| (*name, Self(1 << bit)))
    }

    pub fn has_any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }

    pub fn of_label(text: &str) -> Self {
        let text = text.to_ascii_lowercase();
        text.split(|c: char| !c.is_ascii_alphabetic()).map(of_word).fold(Self(0), Self::bitor)
    }
}

impl BitOr for Hints {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Hints {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Reads elements' hints, and remembers the names that a page repeats.
#[derive(Default)]
pub(super) struct HintReader(HashMap<String, Hints>);

impl HintReader {
    pub fn read(&mut self, element: &Node) -> Hints {
        let tag = ["<", element.tag_name().unwrap_or_default()].concat();
        let mut hints = WORDS.get(tag.as_str()).copied().unwrap_or_default();
        if tag.contains('-') {
            hints |= self.of_name(&tag);
        }
        // The id of a heading or a subsection is its subject, which may well be cookies.
        let is_anchor = match element.tag_name() {
            Some("section") => element.parent().is_some_and(|it| it.tag_name() == Some("section")),
            tag => matches!(tag, Some("h1" | "h2" | "h3" | "h4" | "h5" | "h6")),
        };
        for (attribute, value) in element.attrs().iter() {
            if NAMING_ATTRIBUTES.contains(&attribute) && !(is_anchor && attribute == "id") {
                value.split_ascii_whitespace().for_each(|name| hints |= self.of_name(name));
            }
        }
        hints
    }

    fn of_name(&mut self, name: &str) -> Hints {
        if let Some(&known) = self.0.get(name) {
            return known;
        }
        let hints = if is_about_something_else(name) { Hints(0) } else { of_words_in(name) };
        self.0.insert(name.to_owned(), hints);
        hints
    }
}

/// Classes that give a style, a state or a post's subject.
fn is_about_something_else(name: &str) -> bool {
    const OPENINGS: [&str; 8] =
        ["has-", "no-", "with-", "tag-", "category-", "justify-", "overflow-", "align-"];
    name.contains([':', '[']) || OPENINGS.iter().any(|opening| name.starts_with(opening))
}

fn of_words_in(name: &str) -> Hints {
    let is_one_word = |left: &u8, right: &u8| {
        left.is_ascii_alphabetic()
            && (right.is_ascii_lowercase()
                || (left.is_ascii_uppercase() && right.is_ascii_uppercase()))
    };
    let words =
        name.as_bytes().chunk_by(is_one_word).filter(|it| (2..=MAX_WORD).contains(&it.len()));
    let words = words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase());
    words.map(|word| of_compound(&word)).fold(Hints(0), Hints::bitor)
}

fn of_compound(word: &str) -> Hints {
    let whole = of_word(word);
    if whole != Hints(0) {
        return whole;
    }
    let cuts = (MIN_PART..=word.len().saturating_sub(MIN_PART)).map(|cut| word.split_at(cut));
    cuts.map(|(head, tail)| of_word(head) | of_word(tail)).fold(Hints(0), Hints::bitor)
}

fn of_word(word: &str) -> Hints {
    WORDS
        .get(word.strip_suffix('s').unwrap_or(word))
        .or(WORDS.get(word))
        .copied()
        .unwrap_or_default()
}
