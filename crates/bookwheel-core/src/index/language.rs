//! Languages that share English's letters but not its endings. A text in one of them is indexed by
//! that language's stems as well, and a query is tried in each language that a collection has.

use frostem::{Algorithm, Stemmer};

use super::words::{fold, words};

/// A text shows its language within this many words.
const SAMPLE: usize = 60;
/// In a text this short, one common word is evidence enough.
const SHORT: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    German,
    Spanish,
}

impl Language {
    pub const ALL: [Self; 2] = [Self::German, Self::Spanish];

    /// By its commonest words and its own letters. `None` stands for English, or any other.
    pub fn of(text: &str) -> Option<Self> {
        let (mut english, mut votes, mut count) = (0, [0; 2], 0);
        for word in words(text).take(SAMPLE).map(|word| &text[word]) {
            count += 1;
            english += usize::from(is_telling_of_english(word));
            if english == 3 && votes == [0; 2] {
                return None;
            }
            for (language, votes) in Self::ALL.iter().zip(&mut votes) {
                *votes += usize::from(language.is_told_by(word));
            }
        }
        let (language, votes) = Self::ALL.into_iter().zip(votes).max_by_key(|(_, votes)| *votes)?;
        (votes > english && (votes > 1 || count <= SHORT)).then_some(language)
    }

    fn is_told_by(self, word: &str) -> bool {
        let letters: &[char] = match self {
            Self::German => &['ä', 'ö', 'ü', 'ß', '\u{308}'],
            Self::Spanish => &['ñ', 'á', 'í', 'ó', 'ú'],
        };
        let is_also_english = matches!(word, "de" | "en" | "y" | "al" | "am" | "es");
        (!is_also_english && self.is_stop_word(word))
            || (!word.is_ascii() && word.contains(letters))
    }

    /// As written at the start of a sentence too, but not in capitals.
    #[rustfmt::skip]
    pub fn is_stop_word(self, word: &str) -> bool {
        match self {
            Self::German => matches!(word,
                "der" | "die" | "das" | "Der" | "Die" | "Das" | "den" | "dem" | "des" | "ein" | "Ein"
                | "eine" | "Eine" | "einen" | "einem" | "einer" | "und" | "oder" | "ist" | "sind" | "wird"
                | "werden" | "wurde" | "wurden" | "haben" | "nicht" | "mit" | "von" | "vom" | "zu" | "zum"
                | "zur" | "auf" | "aus" | "bei" | "im" | "Im" | "am" | "nach" | "für" | "ich" | "Ich"
                | "wir" | "Wir" | "sie" | "Sie" | "sich" | "auch" | "wie" | "Wie" | "wann" | "Wann"),
            Self::Spanish => matches!(word,
                "el" | "la" | "los" | "las" | "El" | "La" | "Los" | "Las" | "un" | "una" | "Un" | "Una"
                | "de" | "del" | "al" | "en" | "y" | "que" | "qué" | "Qué" | "por" | "para" | "con" | "es"
                | "se" | "su" | "sus" | "lo" | "como" | "cómo" | "Cómo" | "pero" | "hay" | "está"),
        }
    }

    /// Every text in the language has this term, and no word gives it.
    pub fn mark(self) -> &'static str {
        match self {
            Self::German => " de",
            Self::Spanish => " es",
        }
    }

    pub fn term(self, word: &str) -> String {
        let algorithm = match self {
            Self::German => Algorithm::German,
            Self::Spanish => Algorithm::Spanish,
        };
        let folded = fold(&word[..word.floor_char_boundary(super::words::MAX_WORD_BYTES)]);
        Stemmer::new(algorithm).stem(&folded).into_owned() + self.mark()
    }
}

pub(crate) fn is_telling_of_english(word: &str) -> bool {
    matches!(
        word,
        "the" | "The" | "of" | "and" | "to" | "is" | "for" | "with" | "that" | "how" | "what"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_borrowed_word_does_not_change_a_text_s_language() {
        assert_eq!(Language::of("Die Verträge laufen aus"), Some(Language::German));
        assert_eq!(Language::of("Canciones para la boda"), Some(Language::Spanish));
        for english in
            ["The die is cast in Los Angeles, and to great effect", "x = y * en", "A café"]
        {
            assert_eq!(Language::of(english), None, "{english}");
        }
    }
}
