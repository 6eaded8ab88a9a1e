//! The changes that a caller can make. Each keeps every byte outside its edit.

mod add;
mod relocate;
mod replace;
pub(crate) mod section;
pub(crate) mod tags;

use std::ops::Range;

use bookwheel_convert::text;

pub use self::add::NewDocument;
pub use self::relocate::Moved;
pub use self::section::{SectionWrite, WriteMode};
pub use self::tags::{Retag, Retagged};
use crate::content::is_plain_text;
use crate::error::refuse;
use crate::history::draft::Draft;
use crate::history::{Action, Committed, diff};
use crate::read::version_of;
use crate::resolve::Target;
use crate::{DocId, Error, Result, Shelf};

/// What a change to one document's text did.
#[derive(Debug)]
pub struct Edited {
    pub id: DocId,
    /// The address that was given, if the document has since moved.
    pub moved_from: Option<DocId>,
    pub is_new: bool,
    /// As a read would now show it.
    pub version: String,
    /// Unified; empty if nothing changed.
    pub diff: String,
}

impl Shelf {
    /// The document stays in history, from where it can be restored.
    pub fn delete_document(&self, client: &str, reference: &str) -> Result<DocId> {
        let target = self.resolve(reference)?;
        if let Some(old) = &target.moved_from {
            refuse!("{old} has moved to {}. To delete it, give that id.", target.id);
        }
        let id = whole(target)?;
        self.change(client, Action::Delete, |draft| {
            draft.existing(&id).and_then(|_| draft.set(&id, None, None))
        })?;
        Ok(id)
    }

    /// Runs a `plan` that writes one document and gives its bytes as they will be.
    fn edit_one(
        &self,
        client: &str,
        target: &Target,
        plan: impl FnMut(&mut Draft<'_>) -> Result<Vec<u8>>,
    ) -> Result<Edited> {
        let (bytes, committed) = self.change(client, Action::Edit, plan)?;
        let step =
            committed.as_ref().and_then(|it: &Committed| it.steps.first()).map(|it| &it.step);
        Ok(Edited {
            id: target.id.clone(),
            moved_from: target.moved_from.clone(),
            is_new: step.is_some_and(|step| step.before.is_none()),
            version: version_of(&bytes),
            diff: step.map_or(String::new(), |it| {
                diff::unified(it.before.as_deref(), it.after.as_deref())
            }),
        })
    }
}

/// The id, for a change that is to a whole document.
fn whole(target: Target) -> Result<DocId> {
    match target.fragment {
        Some(part) => {
            refuse!("this takes a whole document, not `#{part}`. Give {} alone.", target.id)
        }
        None => Ok(target.id),
    }
}

fn check_editable(id: &DocId) -> Result<()> {
    if !is_plain_text(&id.path) {
        refuse!(
            "{id} cannot be edited or written here, as its text is converted from the file. Use the program that made it, or add a Markdown note."
        );
    }
    Ok(())
}

/// Writes back what `edit` makes of the document's text, in the file's own encoding.
fn rewrite(
    draft: &mut Draft<'_>,
    id: &DocId,
    edit: impl FnOnce(&str) -> Result<String>,
) -> Result<Vec<u8>> {
    draft.ledger.check_writable(id).and(check_editable(id))?;
    let bytes = draft.existing(id)?;
    let Some(decoded) = text::decode(&bytes) else {
        refuse!("{id} is not text that can be written back byte for byte. Save it as UTF-8 first.");
    };
    let edited = encode(&edit(&decoded.text)?, decoded.encoding)?;
    draft.write(id, edited.clone()).map(|()| edited)
}

fn encode(text: &str, encoding: text::Encoding) -> Result<Vec<u8>> {
    if text.contains('\0') {
        refuse!("the text holds a NUL character, which would make the file binary. Leave it out.");
    }
    encoding.encode(text).map_err(|error| Error::Invalid(format!("{error}.")))
}

/// Applies replacements that are in order and do not overlap.
fn splice<'a>(
    text: &str,
    replacements: impl IntoIterator<Item = (Range<usize>, &'a str)>,
) -> String {
    let (mut spliced, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in replacements {
        spliced.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    spliced + &text[copied..]
}
