//! A change as it is planned: steps over files, which nothing has applied yet.

use std::sync::Arc;

use bookwheel_convert::{ConvertError, MAX_FILE_BYTES};
use foldhash::HashMap;

use super::ledger::Ledger;
use crate::disk::optional;
use crate::error::refuse;
use crate::{DocId, Error, Result};

pub(crate) type Bytes = Arc<[u8]>;
/// A change, and one of its documents: a change may be undone in only some.
pub(crate) type Undone = (i64, i64);

/// One atomic change to one file. A move keeps its content.
#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub place: DocId,
    pub from: Option<DocId>,
    /// `None` is no file.
    pub before: Option<Bytes>,
    pub after: Option<Bytes>,
    /// The permissions that the file has, or is to be made with.
    pub mode: Option<u32>,
}

impl Step {
    fn touches(&self, id: &DocId) -> bool {
        self.place == *id || self.from.as_ref() == Some(id)
    }

    pub fn reversed(&self) -> Self {
        Self {
            place: self.from.clone().unwrap_or_else(|| self.place.clone()),
            from: self.from.as_ref().map(|_| self.place.clone()),
            before: self.after.clone(),
            after: self.before.clone(),
            mode: self.mode,
        }
    }
}

/// Reads see the steps taken so far.
pub(crate) struct Draft<'a> {
    pub ledger: &'a Ledger,
    steps: Vec<Step>,
    /// What this change takes back.
    pub undoes: Vec<Undone>,
    files: HashMap<DocId, Option<Bytes>>,
    /// The index of the step that wrote a place last, which a further write can extend.
    last_write: HashMap<DocId, usize>,
}

impl<'a> Draft<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        let (files, last_write) = Default::default();
        Self { ledger, steps: Vec::new(), undoes: Vec::new(), files, last_write }
    }

    pub fn read(&mut self, id: &DocId) -> Result<Option<Bytes>> {
        if let Some(known) = self.files.get(id) {
            return Ok(known.clone());
        }
        let read = self.ledger.folder(id).1.store.read(&id.path);
        let bytes = optional(read).map_err(|fault| fault.reading(id))?.map(Bytes::from);
        self.files.insert(id.clone(), bytes.clone());
        Ok(bytes)
    }

    pub fn existing(&mut self, id: &DocId) -> Result<Bytes> {
        self.read(id)?.ok_or_else(|| Error::NotFound { asked: id.to_string(), suggestions: vec![] })
    }

    /// Whether anything at all has that name, be it a directory or a link.
    pub fn is_taken(&self, id: &DocId) -> Result<bool> {
        if let Some(known) =
            self.files.get(id).filter(|_| self.steps.iter().any(|it| it.touches(id)))
        {
            return Ok(known.is_some());
        }
        let store = &self.ledger.folder(id).1.store;
        let kind = store.admits(&id.path).and_then(|()| store.kind(&id.path));
        Ok(kind.map_err(|fault| fault.writing(id))?.is_some())
    }

    /// Makes, replaces or, with `None`, deletes the file. `mode` is for a file that is made.
    pub fn set(&mut self, id: &DocId, after: Option<Bytes>, mode: Option<u32>) -> Result<()> {
        self.ledger.check_writable(id)?;
        if after.as_ref().is_some_and(|bytes| bytes.len() as u64 > MAX_FILE_BYTES) {
            refuse!("{id} was left as it is, as with this change {}.", ConvertError::TooLarge);
        }
        let before = self.read(id)?;
        self.files.insert(id.clone(), after.clone());
        if let Some(&step) = self.last_write.get(id) {
            self.steps[step].after = after;
            return Ok(());
        }
        let mode =
            if before.is_some() { self.ledger.folder(id).1.store.mode(&id.path) } else { mode };
        self.last_write.insert(id.clone(), self.steps.len());
        self.steps.push(Step { place: id.clone(), from: None, before, after, mode });
        Ok(())
    }

    pub fn write(&mut self, id: &DocId, bytes: Vec<u8>) -> Result<()> {
        self.set(id, Some(bytes.into()), None)
    }

    pub fn rename(&mut self, from: &DocId, to: &DocId) -> Result<()> {
        self.ledger.check_writable(from).and(self.ledger.check_writable(to))?;
        let bytes = Some(self.existing(from)?);
        if self.is_taken(to)? {
            return Err(Error::Exists(to.clone()));
        }
        for (id, bytes) in [(from, None), (to, bytes.clone())] {
            self.files.insert(id.clone(), bytes);
            self.last_write.remove(id);
        }
        let (place, from) = (to.clone(), Some(from.clone()));
        self.steps.push(Step { place, from, before: bytes.clone(), after: bytes, mode: None });
        Ok(())
    }

    /// Without those that came to nothing.
    pub fn into_steps(self) -> Vec<Step> {
        self.steps
            .into_iter()
            .filter(|step| step.from.is_some() || step.before != step.after)
            .collect()
    }
}
