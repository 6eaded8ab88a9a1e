//! Tells a page of nonsense from a good page with a few odd glyphs.
//!
//! `pdf-inspector` suspects a whole page over one bad run, such as a formula or a row of icons.

/// Too few letters say nothing about a language.
const MIN_LETTERS: usize = 40;

pub(super) fn is_garbled(text: &str) -> bool {
    let count = |is_counted: fn(char) -> bool| text.chars().filter(|&c| is_counted(c)).count();
    let visible = count(|c| !c.is_whitespace() && !"|-*#".contains(c));
    let unmapped =
        count(|c| matches!(c, '\u{80}'..='\u{9f}' | '\u{e000}'..='\u{f8ff}' | '\u{fffd}'));
    let accented = count(|c| matches!(c, '\u{a1}'..='\u{ff}'));
    let letters = count(|c| c.is_ascii_alphabetic());
    let vowels = count(|c| "aeiouy".contains(c.to_ascii_lowercase()));

    let is_mostly_symbols = count(char::is_alphanumeric) * 2 < visible;
    // Another script read as Latin-1 is nearly all accented letters.
    let is_other_script = accented * 2 > visible;
    // Glyph numbers read as letters shift the alphabet, which leaves few vowels.
    let is_shifted = letters >= MIN_LETTERS && letters * 2 > visible && vowels * 4 < letters;
    unmapped * 5 > visible || is_mostly_symbols || is_other_script || is_shifted
}
