//! What a query asks for. Quotes are its only syntax, and no query is an error.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::respelling;
use super::weights::Weights;
use crate::index::language::Language;
use crate::index::words::{folded_words, is_unspaced, parts, stem, terms, words};

const QUOTES: [char; 6] = ['"', '“', '”', '„', '«', '»'];
/// A query of up to this many words also scores as a phrase.
const SHORT_QUERY: usize = 6;
/// A longer query has words enough in any spelling.
const RESPELLED_WORDS: usize = 12;
/// Quotes amid more words than this are the punctuation of pasted text, and demand nothing.
const WORDS_AROUND_A_PHRASE: usize = 16;

const STOP_WORDS: &str = "a about an and any are as at be been being but by can could did do does \
    for from had has have he her his how i if in into is it its me my no not of on or our s she \
    should so some such t than that the their them then there these they this those to us was we \
    were what when where which who whom why will with would you your";

#[derive(Debug, Default)]
pub(crate) struct Query {
    pub text: String,
    pub clauses: Vec<Clause>,
    /// The words that carry the query, as typed. Each has a clause of its own.
    pub keywords: Vec<Keyword>,
    /// The folded words of each quoted phrase.
    pub phrases: Vec<Vec<String>>,
    /// Those, beside English, in which its words are looked for.
    pub languages: Vec<Language>,
}

#[derive(Debug)]
pub(crate) struct Keyword {
    pub typed: String,
    pub term: String,
}

/// One term, or several in a row.
#[derive(Debug)]
pub(crate) struct Clause {
    pub terms: Vec<String>,
    pub weight: f32,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Matching it counts as this portion of the keyword with this index.
    Covers(usize, f32),
    /// As the whole keyword, in another spelling or by the stem of another language. It follows that
    /// keyword's clause.
    Respells(usize),
    Bonus,
    Required,
}

impl Query {
    pub fn parse(text: &str, languages: &[Language]) -> Self {
        let mut query =
            Self { text: text.to_owned(), languages: languages.to_vec(), ..Self::default() };
        let own = Language::of(text).filter(|own| languages.contains(own));
        let is_stop_word =
            |word: &str| is_stop_word(word) || own.is_some_and(|own| own.is_stop_word(word));
        let all: Vec<&str> = words(text).map(|word| &text[word]).collect();
        let only_stop_words = all.iter().all(|word| is_stop_word(word));
        let mut follows_pair = false;
        for word in &all {
            if only_stop_words || !is_stop_word(word) {
                query.add_word(word, follows_pair);
            }
            follows_pair = word.starts_with(is_unspaced) && terms(word).len() > 1;
        }
        if all.len() <= RESPELLED_WORDS {
            query.add_respellings(&all);
        }
        // Paths, `a::b` and `2027-01-31` are words in a row, or may be written as one.
        for chunk in text.split_whitespace().filter(|chunk| chunk.is_ascii()) {
            let row: Vec<&str> = words(chunk).map(|word| &chunk[word]).collect();
            if row.len() > 1 && !chunk.contains('\'') {
                // The numbers of a version or a date say nothing by themselves.
                let is_numbers =
                    row.iter().all(|word| word.ends_with(|it: char| it.is_ascii_digit()));
                query.add(first_terms(chunk), if is_numbers { 2.0 } else { 0.5 }, Role::Bonus);
                query.add(first_terms(&row.concat()), 0.5, Role::Bonus);
            }
        }
        if (2..=SHORT_QUERY).contains(&all.len()) {
            query.add(first_terms(text), 0.4, Role::Bonus);
        }
        // An odd quote is an inch mark or a slip, and opens no phrase.
        let pieces: Vec<&str> = text.split(QUOTES).collect();
        let unquoted: usize = pieces.iter().step_by(2).map(|piece| words(piece).count()).sum();
        for quoted in pieces[..pieces.len() - 1].iter().skip(1).step_by(2) {
            let phrase = folded_words(quoted);
            if phrase.is_empty() || query.phrases.contains(&phrase) {
                continue;
            }
            if unquoted > WORDS_AROUND_A_PHRASE {
                query.add(first_terms(quoted), 0.5, Role::Bonus);
            } else {
                query.clauses.push(Clause {
                    terms: first_terms(quoted),
                    weight: 0.5,
                    role: Role::Required,
                });
                query.phrases.push(phrase);
            }
        }
        query
    }

    pub(super) fn weights(&self) -> Weights {
        Weights::of(self.keywords.len())
    }

    /// The rows of terms that stand for a keyword as a whole.
    pub fn spellings_of(&self, keyword: usize) -> impl Iterator<Item = &[String]> {
        let roles = [Role::Covers(keyword, 1.0), Role::Respells(keyword)];
        self.clauses.iter().filter(move |it| roles.contains(&it.role)).map(|it| &*it.terms)
    }

    /// Those that are one term.
    pub fn forms_of(&self, keyword: usize) -> impl Iterator<Item = &str> {
        self.spellings_of(keyword).filter(|row| row.len() == 1).map(|row| &*row[0])
    }

    /// Lets these terms in a row stand for a keyword.
    pub(super) fn respell(&mut self, keyword: usize, terms: Vec<String>, weight: f32) {
        if let Some(own) = self.clauses.iter().position(|it| it.role == Role::Covers(keyword, 1.0))
        {
            self.clauses.insert(own + 1, Clause { terms, weight, role: Role::Respells(keyword) });
        }
    }

    fn add_respellings(&mut self, words: &[&str]) {
        let keyword_of =
            |query: &Self, word: &str| query.keywords.iter().position(|it| it.typed == word);
        for row in words.chunk_by(|first, second| respelling::may_join(first, second)) {
            let ways = match row {
                [word] => respelling::apart(word),
                _ => vec![vec![row.concat()]],
            };
            for way in ways.iter().map(|way| first_terms(&way.join(" "))) {
                for word in row {
                    if let Some(keyword) = keyword_of(self, word) {
                        self.respell(keyword, way.clone(), 1.0 / way.len() as f32);
                    }
                }
            }
        }
    }

    fn add_word(&mut self, word: &str, follows_pair: bool) {
        let mut terms = terms(word);
        if word.starts_with(is_unspaced) && (terms.len() > 1 || follows_pair) {
            // Pairs of characters carry the sense; single ones only break ties.
            self.add(vec![terms.remove(0)], 0.2, Role::Bonus);
        }
        let Some((whole, pieces)) = terms.split_first() else { return };
        let known = self.keywords.iter().position(|keyword| keyword.term == *whole);
        let index = known.unwrap_or(self.keywords.len());
        if known.is_none() {
            self.keywords.push(Keyword { typed: word.to_owned(), term: whole.clone() });
        }
        self.add(vec![whole.clone()], 1.0, Role::Covers(index, 1.0));
        for language in self.languages.clone() {
            self.add(vec![language.term(word)], 1.0, Role::Respells(index));
        }
        let portion = 0.6 / parts(word).len().max(1) as f32;
        for piece in pieces {
            self.add(vec![piece.clone()], portion, Role::Covers(index, portion));
        }
    }

    fn add(&mut self, terms: Vec<String>, weight: f32, role: Role) {
        match self.clauses.iter_mut().find(|clause| clause.terms == terms && clause.role == role) {
            Some(clause) => clause.weight += weight,
            None => self.clauses.push(Clause { terms, weight, role }),
        }
    }

    /// The index holds stems, so a phrase is checked again against the text's own words.
    pub fn has_its_phrases_in(&self, texts: &[&str]) -> bool {
        if self.phrases.is_empty() {
            return true;
        }
        let texts: Vec<_> = texts.iter().copied().map(folded_words).collect();
        (self.phrases.iter()).all(|phrase| {
            texts.iter().any(|text| text.windows(phrase.len()).any(|row| row == phrase))
        })
    }
}

fn first_terms(text: &str) -> Vec<String> {
    words(text).map(|word| stem(&text[word])).collect()
}

/// In capitals, `IT`, `US` and `WHO` are names.
pub(crate) fn is_stop_word(word: &str) -> bool {
    let is_name = word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    !is_name && word.len() < 7 && ALL.contains(&*word.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_text_is_a_query_whose_clauses_have_terms(text in "(\\PC|[\"_ :+#消가\u{301}]){0,30}") {
            prop_assert!(Query::parse(&text, &Language::ALL).clauses.iter().all(|clause| !clause.terms.is_empty()));
        }
    }

    #[test]
    fn quotes_in_pasted_text_demand_nothing() {
        assert!(
            Query::parse(&format!("{} the \"so-called\" end", "word ".repeat(20)), &[])
                .phrases
                .is_empty()
        );
    }

    #[test]
    fn only_closed_quotes_make_phrases() {
        assert_eq!(
            Query::parse("“Running shoes” for a 5\" heel", &[]).phrases,
            [["running", "shoes"]]
        );
    }
}
