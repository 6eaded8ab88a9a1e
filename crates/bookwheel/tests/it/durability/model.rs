//! What a folder and its history should hold, and random changes to them.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::json;

use super::{Call, Files, revisions};
use crate::support::Session;

const MOST_DOCUMENTS: usize = 6;

#[derive(Default, Clone)]
pub struct Model {
    documents: BTreeMap<String, Document>,
    /// What takes back each change by a tool since the last outside one, the newest last.
    undos: Vec<Effect>,
    pub changes: usize,
}

#[derive(Default, Clone)]
struct Document {
    /// `None` once deleted.
    text: Option<String>,
    /// Each text that a tool wrote or replaced, the newest last.
    past: Vec<String>,
}

/// First the move, then the texts. The first text is of the document that the change is about.
#[derive(Debug, Default, Clone)]
pub struct Effect {
    pub moved: Option<(String, String)>,
    pub texts: Vec<(String, Option<String>)>,
}

impl Effect {
    fn set(path: &str, text: Option<String>) -> Self {
        Self { moved: None, texts: vec![(path.into(), text)] }
    }

    pub fn subject(&self) -> &str {
        &self.texts[0].0
    }
}

impl Model {
    pub fn files(&self) -> Files {
        self.documents
            .iter()
            .filter_map(|(path, it)| Some((path.clone(), it.text.clone()?)))
            .collect()
    }

    /// The word that is in this text of a document and in no other.
    pub fn words(&self) -> Vec<String> {
        self.files().values().map(|text| word_of(text).to_owned()).collect()
    }

    /// A call, what it is about, and the model after it.
    pub fn random_call(&self, rng: &mut Rng, session: &mut Session) -> (Call, Effect, Self) {
        let mut next = self.clone();
        let is_undo = !self.undos.is_empty() && rng.u8(..5) == 0;
        let (call, effect) = match is_undo {
            true => {
                let effect = next.undos.pop().unwrap();
                let named = effect.moved.as_ref().map_or(effect.subject(), |(from, _)| from);
                (Call::undo(&format!("notes/{named}")), effect)
            }
            false => {
                std::iter::repeat_with(|| self.try_call(rng, session)).flatten().next().unwrap()
            }
        };
        let undo = next.apply(&effect);
        for (path, text) in undo.texts.iter().chain(&effect.texts) {
            let place = effect.moved.as_ref().filter(|it| it.0 == *path).map_or(path, |it| &it.1);
            next.documents.get_mut(place).unwrap().past.extend(text.clone());
        }
        next.undos.extend((!is_undo).then_some(undo));
        next.changes += 1;
        (call, effect, next)
    }

    fn try_call(&self, rng: &mut Rng, session: &mut Session) -> Option<(Call, Effect)> {
        let (files, path) = (self.files(), self.random_path(rng));
        let id = format!("notes/{path}");
        Some(match (files.get(&path), rng.u8(..8)) {
            (_, 0) => {
                let past = &self.documents.get(&path)?.past;
                let text = rng
                    .choice(past.iter().rev().take(5))
                    .filter(|it| Some(*it) != files.get(&path))?;
                let uri =
                    revisions(session, &path).into_iter().find(|uri| session.read(uri) == *text);
                let revision: i64 =
                    uri.expect("it is in history").rsplit('=').next()?.parse().ok()?;
                let call = Call("restore_document", json!({"doc_id": id, "revision": revision}));
                (call, Effect::set(&path, Some(text.clone())))
            }
            (None, 1..3) if files.len() < MOST_DOCUMENTS => {
                let text = self.random_text(rng);
                (Call::add(&id, &text), Effect::set(&path, Some(text)))
            }
            (None, _) => return None,
            (Some(_), 1) => (Call::delete(&id), Effect::set(&path, None)),
            (Some(_), 2..4) => {
                let to = self.unused_path(rng);
                let mended = |text: &String| text.replace(&link(&path), &link(&to));
                let others = files.iter().filter(|it| *it.0 != path && mended(it.1) != *it.1);
                let texts = [(&to, &files[&path])].into_iter().chain(others);
                let texts = texts.map(|(path, text)| (path.clone(), Some(mended(text)))).collect();
                (Call::rename(&id, &to), Effect { moved: Some((path, to)), texts })
            }
            (Some(_), 4) => {
                let tag = format!("t{}", self.changes);
                let chosen: Vec<_> = files.keys().filter(|it| **it == path || rng.bool()).collect();
                let tagged = |path: &String| files[path].replacen(']', &format!(", {tag}]"), 1);
                let texts = chosen.iter().map(|&path| (path.clone(), Some(tagged(path)))).collect();
                (Call::tag(&chosen, &tag), Effect { moved: None, texts })
            }
            (Some(text), _) => {
                let (old, new) = (word_of(text), random_word(rng));
                (Call::edit(&id, old, &new), Effect::set(&path, Some(text.replace(old, &new))))
            }
        })
    }

    /// Applies a save, a rename or a deletion by another program, for the caller to carry out.
    pub fn random_outside_change(&mut self, rng: &mut Rng) -> Effect {
        let path = self.random_path(rng);
        let effect = match (self.files().remove(&path), rng.u8(..4)) {
            (Some(_), 0) => Effect::set(&path, None),
            (Some(text), 1..3) => {
                let to = self.unused_path(rng);
                Effect { moved: Some((path, to.clone())), ..Effect::set(&to, Some(text)) }
            }
            _ => Effect::set(&path, Some(self.random_text(rng))),
        };
        self.apply(&effect);
        self.undos.clear();
        effect
    }

    /// Gives the effect that takes it back.
    fn apply(&mut self, effect: &Effect) -> Effect {
        if let Some((from, to)) = &effect.moved {
            let document = self.documents.remove(from).unwrap();
            self.documents.insert(to.clone(), document);
        }
        let texts = effect.texts.iter().map(|(path, text)| {
            let document = self.documents.entry(path.clone()).or_default();
            let origin = effect.moved.as_ref().filter(|it| it.1 == *path).map_or(path, |it| &it.0);
            (origin.clone(), std::mem::replace(&mut document.text, text.clone()))
        });
        Effect { texts: texts.collect(), moved: effect.moved.clone().map(|(from, to)| (to, from)) }
    }

    /// Checks that history gives back the `newest` past texts of a document.
    pub fn assert_history(&self, session: &mut Session, path: &str, newest: usize) {
        let mut missing: Vec<_> = self.documents[path].past.iter().rev().take(newest).collect();
        let mut uris =
            if missing.is_empty() { Vec::new() } else { revisions(session, path) }.into_iter();
        while !missing.is_empty() {
            let uri = uris.next().unwrap_or_else(|| panic!("{path} has lost {missing:?}"));
            let text = session.read(&uri);
            missing.retain(|it| **it != text);
        }
    }

    pub fn assert_whole_history(&self, session: &mut Session) {
        self.documents.keys().for_each(|path| self.assert_history(session, path, usize::MAX));
    }

    /// Of a small pool, so that names are used again.
    fn random_path(&self, rng: &mut Rng) -> String {
        let known = self.documents.keys().nth(rng.usize(..=self.documents.len()));
        known.cloned().unwrap_or_else(|| self.unused_path(rng))
    }

    fn unused_path(&self, rng: &mut Rng) -> String {
        let paths = (0..).map(|number| format!("n{number}.md"));
        paths.filter(|path| !self.documents.contains_key(path)).nth(rng.usize(..3)).unwrap()
    }

    fn random_text(&self, rng: &mut Rng) -> String {
        let linked = link(&self.random_path(rng));
        format!("---\ntags: [first]\n---\n# Note\n\n{linked}\n\n{}\n", random_word(rng))
    }
}

fn link(path: &str) -> String {
    format!("[[{}]]", path.trim_end_matches(".md"))
}

fn random_word(rng: &mut Rng) -> String {
    format!("w{:012}", rng.u64(..1_000_000_000_000))
}

fn word_of(text: &str) -> &str {
    text.lines().last().unwrap()
}
