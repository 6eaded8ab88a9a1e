//! Text to words and words to terms, alike for documents, queries and snippets.
//!
//! A word has one position. Its first term is the word itself, folded and stemmed. An identifier
//! adds its parts. In scripts without spaces each character is a word, and adds the pair that it
//! starts.

use std::ops::Range;

use foldhash::HashMap;
use frostem::{Algorithm, Stemmer};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::language::Language;

/// Longer words are hashes or encoded data; their start is enough to find them.
pub(super) const MAX_WORD_BYTES: usize = 96;
const MAX_REMEMBERED: usize = 100_000;

/// The ranges of a text's words. An unspaced character's range takes in the one after it.
pub(crate) struct Words<'a> {
    text: &'a str,
    at: usize,
}

pub(crate) fn words(text: &str) -> Words<'_> {
    Words { text, at: 0 }
}

impl Iterator for Words<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        let bytes = self.text.as_bytes();
        let start = loop {
            self.at +=
                bytes[self.at..].iter().position(|it| it.is_ascii_alphanumeric() || *it > 127)?;
            let start = self.at;
            if bytes[start].is_ascii() {
                break start;
            }
            if let Some(length) = unspaced_length(&self.text[start..]) {
                self.at += length;
                return Some(start..self.at + unspaced_length(&self.text[self.at..]).unwrap_or(0));
            }
            let character = self.text[start..].chars().next()?;
            // A vowel point without its letter would fold to nothing.
            if character.is_alphanumeric() && !is_combining_mark(character) {
                break start;
            }
            self.at += character.len_utf8();
        };
        loop {
            let is_inside = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
            self.at += bytes[self.at..].iter().take_while(is_inside).count();
            match self.text[self.at..].chars().next() {
                Some(next) if !next.is_ascii() && continues_word(next) => {
                    self.at += next.len_utf8()
                }
                _ => break,
            }
        }
        // C++, C# and F# are not the letters C and F.
        if self.at == start + 1 && bytes[start].is_ascii_alphabetic() {
            self.at += match bytes[self.at..] {
                [b'+', b'+', ..] => 2,
                [b'#', ..] => 1,
                _ => 0,
            };
        }
        Some(start..self.at)
    }
}

fn continues_word(character: char) -> bool {
    (character.is_alphanumeric() || is_combining_mark(character) || character == '\u{ad}')
        && !is_unspaced(character)
}

/// Thai, Lao, Myanmar, Khmer, kana and Han; and Hangul, whose words carry their particles.
pub(crate) fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0e00}'..='\u{0eff}' | '\u{1000}'..='\u{109f}' | '\u{1100}'..='\u{11ff}'
        | '\u{1780}'..='\u{17ff}' | '\u{3005}'..='\u{3007}' | '\u{3041}'..='\u{30fa}'
        | '\u{30fc}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

/// The length of the unspaced character that `text` starts with, be it composed or decomposed.
fn unspaced_length(text: &str) -> Option<usize> {
    let is_tail = |it: &char| {
        matches!(it, '\u{1160}'..='\u{11ff}' | '\u{3099}' | '\u{309a}' | '\u{ff9e}' | '\u{ff9f}')
    };
    let mut characters = text.chars();
    let first = characters.next().filter(|first| is_unspaced(*first))?;
    Some(
        first.len_utf8()
            + characters.take_while(is_tail).take(2).map(char::len_utf8).sum::<usize>(),
    )
}

/// A word without letter case and accents, but not stemmed: what a quoted phrase must match.
pub(crate) fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.trim_end_matches('_').to_ascii_lowercase();
    }
    if let Some(length) = unspaced_length(word) {
        return word[..length].nfkc().collect();
    }
    let mut folded = String::with_capacity(word.len());
    for character in word.trim_end_matches('_').nfkd().flat_map(char::to_lowercase) {
        match character {
            // The stemmer for Russian needs this letter whole.
            '\u{306}' if folded.ends_with('и') => {
                folded.pop();
                folded.push('й');
            }
            '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{5b0}'..='\u{5c7}' | '\u{64b}'..='\u{655}' => {}
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            other => folded.push(other),
        }
    }
    folded
}

pub(crate) fn folded_words(text: &str) -> Vec<String> {
    words(text).map(|word| fold(&text[word])).collect()
}

/// A word's first term.
pub(crate) fn stem(word: &str) -> String {
    let folded = fold(&word[..word.floor_char_boundary(MAX_WORD_BYTES)]);
    let algorithm = match folded.chars().next() {
        _ if folded.bytes().all(|byte| byte.is_ascii_lowercase()) => Algorithm::English,
        Some('а'..='я') => Algorithm::Russian,
        _ => return folded,
    };
    Stemmer::new(algorithm).stem(&folded).into_owned()
}

/// The parts of `snake_case`, `camelCase` or `HTTPServer`.
pub(crate) fn parts(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let bytes = piece.as_bytes();
        let mut start = 0;
        for at in (1..bytes.len()).filter(|&at| bytes[at].is_ascii_uppercase()) {
            // Two small letters, so that `URLs` stays whole.
            let follows =
                bytes.get(at + 1..at + 3).is_some_and(|it| it.iter().all(u8::is_ascii_lowercase));
            if bytes[at - 1].is_ascii_lowercase() || follows {
                parts.push(&piece[start..at]);
                start = at;
            }
        }
        parts.push(&piece[start..]);
    }
    parts
}

pub(crate) fn terms(word: &str) -> Vec<String> {
    if let Some(length) = unspaced_length(word) {
        let pair = (length < word.len()).then(|| word.nfkc().collect());
        return [fold(word)].into_iter().chain(pair).collect();
    }
    let is_whole = word.len() <= MAX_WORD_BYTES;
    let mut terms = vec![stem(word)];
    if is_whole && word.bytes().skip(1).any(|byte| byte == b'_' || byte.is_ascii_uppercase()) {
        // Joined, `get_user_id` is the same word as `getUserId`.
        for term in parts(word).into_iter().chain([&*word.replace('_', "")]).map(stem) {
            if !term.is_empty() && !terms.contains(&term) {
                terms.push(term);
            }
        }
    }
    terms
}

/// Remembers each word's terms, since stemming costs far more than a look-up.
#[derive(Default)]
pub(crate) struct Analyzer {
    remembered: HashMap<Box<str>, Range<usize>>,
    terms: Vec<Box<str>>,
    token: Token,
}

impl Clone for Analyzer {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Analyzer {
    /// Indexes into `self.terms`, good until the next call.
    #[inline]
    fn look_up(&mut self, word: &str) -> Range<usize> {
        if let Some(range) = self.remembered.get(word) {
            return range.clone();
        }
        if self.remembered.len() == MAX_REMEMBERED {
            self.remembered.clear();
            self.terms.clear();
        }
        let start = self.terms.len();
        self.terms.extend(terms(word).into_iter().map(String::into_boxed_str));
        self.remembered.insert(word.into(), start..self.terms.len());
        start..self.terms.len()
    }
}

pub(crate) struct Stream<'a> {
    analyzer: &'a mut Analyzer,
    words: Words<'a>,
    waiting: Range<usize>,
    language: Option<Language>,
    /// The word's term in that language, and with the first word the language's mark.
    foreign: Vec<String>,
}

impl Tokenizer for Analyzer {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.token.reset();
        let language = Language::of(text);
        Stream { analyzer: self, words: words(text), waiting: 0..0, language, foreign: Vec::new() }
    }
}

impl TokenStream for Stream<'_> {
    #[inline]
    fn advance(&mut self) -> bool {
        if self.waiting.is_empty() {
            if let Some(term) = self.foreign.pop() {
                self.analyzer.token.text = term;
                return true;
            }
            let Some(word) = self.words.next().map(|word| &self.words.text[word]) else {
                return false;
            };
            self.waiting = self.analyzer.look_up(word);
            self.analyzer.token.position = self.analyzer.token.position.wrapping_add(1);
            if let Some(language) = self.language {
                self.foreign
                    .extend((self.analyzer.token.position == 0).then(|| language.mark().into()));
                self.foreign.extend((!language.is_stop_word(word)).then(|| language.term(word)));
            }
        }
        self.analyzer.token.text.clear();
        self.analyzer.token.text.push_str(&self.analyzer.terms[self.waiting.start]);
        self.waiting.start += 1;
        true
    }

    fn token(&self) -> &Token {
        &self.analyzer.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.analyzer.token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_terms(text: &str) -> Vec<String> {
        words(text).flat_map(|word| terms(&text[word])).collect()
    }

    #[test]
    fn identifiers_give_themselves_and_their_parts() {
        assert_eq!(all_terms("_strcpy_s_"), ["strcpy_s", "strcpi", "s", "strcpys"]);
        assert_eq!(
            all_terms("HTTPServer URLs C++"),
            ["httpserver", "http", "server", "url", "c++"]
        );
    }

    #[test]
    fn spellings_of_one_word_give_the_same_terms() {
        for (one, other) in [
            ("Cafés", "cafe"),
            ("cafe\u{301}", "café"),
            ("Straße", "STRASSE"),
            ("ﬁnal", "final"),
            ("книгами", "книги"),
            ("\u{1112}\u{1161}\u{11ab}\u{1100}\u{1173}\u{11af}", "한글"),
            ("ｶﾞｽ", "ガス"),
        ] {
            assert_eq!(all_terms(one), all_terms(other));
        }
    }

    #[test]
    fn unspaced_text_gives_characters_and_pairs() {
        assert_eq!(all_terms("用Rust消防。"), ["用", "rust", "消", "消防", "防"]);
    }
}
