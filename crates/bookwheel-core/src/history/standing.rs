//! Which changes still stand, and so can be taken back.

use foldhash::HashSet;
use jiff::Timestamp;

use super::OUTSIDE;
use super::draft::Undone;
use super::ledger::{Ledger, Revision};
use crate::error::refuse;
use crate::{DocId, Result};

/// What has been taken back by an undo that itself still stands.
pub(super) fn undone(ledger: &Ledger) -> Result<HashSet<Undone>> {
    let sql = "SELECT change, undone, document FROM undos ORDER BY change DESC";
    let mut undone = HashSet::default();
    for (change, target, document) in
        ledger.db.rows(sql, &[], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?
    {
        if !undone.contains(&(change, document)) {
            undone.insert((target, document));
        }
    }
    Ok(undone)
}

/// The last step first.
pub(super) fn standing_revisions(
    ledger: &Ledger,
    change: i64,
    undone: &HashSet<Undone>,
) -> Result<Vec<Revision>> {
    let all = "WHERE change = ? AND temporary IS NULL AND action != 'original' ORDER BY r.id DESC";
    let mut revisions = ledger.revisions(all, &[&change])?;
    revisions.retain(|it| !undone.contains(&(change, it.document)));
    Ok(revisions)
}

pub(super) fn standing(ledger: &Ledger, change: i64) -> Result<i64> {
    if standing_revisions(ledger, change, &HashSet::default())?.is_empty() {
        refuse!("there is no change {change} to undo. The history lists each revision's change.");
    }
    if standing_revisions(ledger, change, &undone(ledger)?)?.is_empty() {
        refuse!("change {change} has already been undone.");
    }
    Ok(change)
}

pub(super) fn last_change(ledger: &Ledger, id: &DocId, document: Option<i64>) -> Result<i64> {
    let undone = undone(ledger)?;
    let made = "WHERE document = ? AND client != ? AND action != 'undo' ORDER BY change DESC";
    let revisions = ledger.revisions(made, &[&document, &OUTSIDE])?;
    match revisions.iter().find(|it| !undone.contains(&(it.change, it.document))) {
        Some(revision) => Ok(revision.change),
        None => refuse!(
            "{id} has no change left to undo. To go to a revision in its history, give its number."
        ),
    }
}

/// The newest first. A change and its undo cancel out, so neither is among them. A team's
/// `alice (cursor)` also answers to `alice`.
pub(super) fn changes_since(
    ledger: &Ledger,
    moment: Timestamp,
    client: Option<&str>,
) -> Result<Vec<i64>> {
    let run = format!(
        "SELECT id FROM changes WHERE at >= ?1 AND client != ?2
            AND (lower(?3) = lower(substr(client, 1, length(?3)))
                AND substr(client, length(?3) + 1, 2) IN ('', ' (') OR ?3 IS NULL)
            AND id IN (SELECT change FROM revisions WHERE folder IN ({}))",
        ledger.served()
    );
    let sql = format!(
        "{run} AND id NOT IN (SELECT change FROM undos WHERE undone IN ({run})) ORDER BY id DESC"
    );
    let changes: Vec<i64> =
        ledger.db.rows(&sql, &[&moment.as_microsecond(), &OUTSIDE, &client], |row| row.get(0))?;
    if let Some(client) = client.filter(|_| changes.is_empty()) {
        let sql = "SELECT DISTINCT client FROM changes WHERE client != ?";
        let clients: Vec<String> = ledger.db.rows(sql, &[&OUTSIDE], |row| row.get(0))?;
        let is_meant = |known: &str| {
            [known, known.split(" (").next().unwrap_or("")]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(client))
        };
        if !clients.is_empty() && !clients.iter().any(|known| is_meant(known)) {
            refuse!("no client `{client}` has made a change. These have: {}.", clients.join(", "));
        }
    }
    Ok(changes)
}
