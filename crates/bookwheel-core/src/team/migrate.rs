//! Bringing a database's tables up to this version's.

use super::{Connection, Database};
use crate::{Error, Result};

/// A released migration never changes; a new version adds one.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/1.sql")];

/// Any number of processes may call it at once. Gives the database's identity.
pub(super) fn migrate(database: &Database) -> Result<String> {
    if version(&*database.reader()?)? < MIGRATIONS.len() {
        database.write(|db| {
            MIGRATIONS[version(db)?..].iter().try_for_each(|migration| db.run(migration))?;
            db.execute("UPDATE format SET version = $1", &[&(MIGRATIONS.len() as i64)])
        })?;
    }
    let rows = database.query("SELECT identity FROM format", &[])?;
    Ok(rows.first().map(|row| row.get(0)).unwrap_or_default())
}

fn version(db: &Connection) -> Result<usize> {
    let tables = "SELECT FROM pg_tables WHERE schemaname = 'bookwheel' AND tablename = 'format'";
    if db.query(tables, &[])?.is_empty() {
        return Ok(0);
    }
    let found: i64 = db.query("SELECT version FROM format", &[])?.first().map_or(0, |it| it.get(0));
    match usize::try_from(found) {
        Ok(version) if version <= MIGRATIONS.len() => Ok(version),
        _ => Err(Error::NewerFormat { place: "the database".into(), found }),
    }
}
