//! Sharing vectors among replicas, such that each passage is embedded once.

use foldhash::HashSet;

use super::connection::each_of;
use super::{Connection, Database};
use crate::Result;
use crate::folder::cache;
use crate::meaning::model::Model;
use crate::meaning::table::Row;
use crate::state::key_of;

/// The vectors of the passages with these keys: from the database, or else made by `embed` and put
/// there. Passages that another replica is embedding at this moment are left out.
pub(crate) fn shared_vectors(
    database: &Database,
    model: &Model,
    keys: &[u64],
    embed: impl FnOnce(&HashSet<u64>) -> Result<Vec<Row>>,
) -> Result<Vec<Row>> {
    let db = database.reader()?;
    let shared = Shared { db: &db, model };
    let mut keys: Vec<i64> = keys.iter().map(|key| key.cast_signed()).collect();
    let mut rows = shared.fetch(&mut keys)?;
    if keys.is_empty() {
        return Ok(rows);
    }
    // The locks go with the connection, so a replica that dies holds up no passage.
    let sql = "SELECT key FROM unnest($1::bigint[]) key WHERE pg_try_advisory_lock(key)";
    let taken: Vec<i64> = db.query(sql, &[&keys])?.iter().map(|row| row.get(0)).collect();
    let made = (|| {
        // Another replica may have finished some between the look and the lock.
        let mut keys = taken.clone();
        rows.extend(shared.fetch(&mut keys)?);
        let made = embed(&keys.iter().map(|key| key.cast_unsigned()).collect())?;
        shared.store(&made).map(|()| made)
    })();
    db.query("SELECT pg_advisory_unlock(key) FROM unnest($1::bigint[]) key", &[&taken])?;
    rows.extend(made?);
    Ok(rows)
}

struct Shared<'a> {
    db: &'a Connection,
    model: &'a Model,
}

impl Shared<'_> {
    /// Versions that embed differently do not mix their vectors.
    fn model_key(&self) -> i64 {
        key_of(&[&self.model.key.to_le_bytes(), &cache::VERSION.to_le_bytes()]).cast_signed()
    }

    /// Leaves in `keys` those that have no vector.
    fn fetch(&self, keys: &mut Vec<i64>) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT passage, data FROM {}",
            each_of("vectors", ["model", "passage"], "bigint")
        );
        let mut rows = Vec::new();
        for found in self.db.query(&sql, &[&self.model_key(), keys])? {
            let (key, data): (i64, &[u8]) = (found.get(0), found.get(1));
            keys.retain(|other| *other != key);
            let values = |vector: &[u8]| vector.iter().map(|it| it.cast_signed()).collect();
            let vectors = data.chunks_exact(self.model.dimensions);
            rows.extend(vectors.map(|vector| (key.cast_unsigned(), values(vector))));
        }
        Ok(rows)
    }

    fn store(&self, rows: &[Row]) -> Result<()> {
        let passages = rows.chunk_by(|one, other| one.0 == other.0).map(|rows| {
            let data = rows.iter().flat_map(|(_, values)| values).map(|it| it.cast_unsigned());
            (rows[0].0.cast_signed(), data.collect())
        });
        let (keys, data): (Vec<i64>, Vec<Vec<u8>>) = passages.unzip();
        let sql = "INSERT INTO vectors SELECT $1, * FROM unnest($2::bigint[], $3::bytea[])
            ON CONFLICT DO NOTHING";
        self.db.execute(sql, &[&self.model_key(), &keys, &data]).map(drop)
    }
}
