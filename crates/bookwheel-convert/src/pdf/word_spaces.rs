//! Words that run together, as in files from XeTeX and LuaTeX.
//!
//! `pdf-inspector` judges the gaps between words by the width of glyph 32. In a font that numbers
//! its own glyphs that can be any wide letter, and real gaps then look like kerning.

use lopdf::{Document, Object};

use super::Repair;

const PRESUMED_SPACE_GLYPH: i64 = 32;
/// In thousandths of an em: narrow enough for the gaps of a tight line to count.
const SPACE_WIDTH: i64 = 450;
const LONGEST_WORD: usize = 24;

pub(super) const REPAIR: Repair = Repair { is_needed: has_joined_words, edit: narrow_spaces };

fn has_joined_words(text: &str) -> bool {
    let words = text.split(|c: char| !c.is_alphabetic() || c.is_uppercase());
    // Scripts without letter case are often written without spaces.
    let mut long_words =
        words.filter(|word| word.chars().filter(|c| c.is_lowercase()).count() > LONGEST_WORD);
    long_words.nth(1).is_some()
}

fn narrow_spaces(document: &mut Document, _: &[usize]) -> bool {
    let fonts = document.objects.iter().filter_map(|(&id, object)| {
        let font = object.as_dict().ok().filter(|font| font.has(b"CIDSystemInfo"))?;
        let mut widths = font.get_deref(b"W", document).ok()?.as_array().ok()?.clone();
        widths.extend([PRESUMED_SPACE_GLYPH, PRESUMED_SPACE_GLYPH, SPACE_WIDTH].map(Object::from));
        Some((id, widths))
    });
    let fonts: Vec<_> = fonts.collect();
    let has_changed = !fonts.is_empty();
    for (id, widths) in fonts {
        if let Ok(font) = document.get_dictionary_mut(id) {
            font.set("W", widths);
        }
    }
    has_changed
}
