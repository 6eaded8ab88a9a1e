//! The text boxes of a binary Word file (`.doc`), as in [MS-DOC].
//!
//! Such a file stores its body, notes, headers and text boxes one after another, and `anydoc` stops
//! before the text boxes. They are what it adds when told that the body runs on through them.

use super::Kind;
use crate::compound::{self, Compound, set_u32, u32_at};

const BODY_LENGTH_FIELD: usize = 0x4C;
const TEXT_BOX_LENGTH_FIELD: usize = 0x64;
/// The sizes of the tables of references to footnotes and endnotes.
const NOTE_TABLE_FIELDS: [usize; 2] = [0xAE, 0x20E];

pub(super) fn read(bytes: &[u8]) -> Option<String> {
    let file = Compound::open(bytes).ok()?;
    let mut main = file.read("WordDocument")?;
    let length = u32_at(&main, TEXT_BOX_LENGTH_FIELD).filter(|&length| length > 0)?;
    let mut earlier_fields = (BODY_LENGTH_FIELD..TEXT_BOX_LENGTH_FIELD).step_by(size_of::<u32>());
    let start = earlier_fields.try_fold(0, |sum, field| u32_at(&main, field)?.checked_add(sum))?;
    for field in NOTE_TABLE_FIELDS {
        set_u32(&mut main, field, 0)?;
    }
    let [table_0, table_1] = ["0Table", "1Table"].map(|name| file.read(name).unwrap_or_default());
    let mut read_up_to = |end| {
        set_u32(&mut main, BODY_LENGTH_FIELD, end)?;
        let streams = [("WordDocument", &main[..]), ("0Table", &table_0), ("1Table", &table_1)];
        super::read(&compound::pack(&streams)?, Kind::Doc).ok()
    };
    let (without, with) = (read_up_to(start)?, read_up_to(start.checked_add(length)?)?);
    let shared_lines = without.lines().zip(with.lines()).take_while(|(a, b)| a == b).count();
    Some(with.lines().skip(shared_lines).collect::<Vec<_>>().join("\n"))
}
