//! The name of a workbook's only sheet.

use encoding_rs::UTF_16LE;

use super::package::Package;
use super::xml::tags;
use crate::compound::{self, Compound, u16_at};

/// The record that describes a sheet in [MS-XLS].
const BOUND_SHEET: u16 = 0x0085;

pub(super) fn first_visible(bytes: &[u8]) -> Option<String> {
    if compound::is_compound(bytes) {
        return in_binary_workbook(&Compound::open(bytes).ok()?.read("Workbook")?);
    }
    let mut package = Package::open(bytes)?;
    if let Some(workbook) = package.read("xl/workbook.xml") {
        let mut sheets = tags(&workbook, "sheet");
        let visible = sheets.find(|tag| tag.attribute("state").is_none_or(|is| is == "visible"));
        return visible?.attribute("name");
    }
    tags(&package.read("content.xml")?, "table").next()?.attribute("name")
}

fn in_binary_workbook(mut records: &[u8]) -> Option<String> {
    loop {
        let (kind, length) = (u16_at(records, 0)?, u16_at(records, 2)?);
        let (body, rest) = records[4..].split_at_checked(length.into())?;
        // After the sheet's offset: how hidden it is, its type, and its name's length and width.
        if let (BOUND_SHEET, [_, _, _, _, 0, 0, _, is_wide, name @ ..]) = (kind, body) {
            return Some(match is_wide {
                0 => name.iter().copied().map(char::from).collect(),
                _ => UTF_16LE.decode(name).0.into_owned(),
            });
        }
        records = rest;
    }
}
