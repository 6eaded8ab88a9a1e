//! Contents, each stored once, as a zstd delta against the content that it replaced.

use std::io::{self, Read, Write};

use super::ledger::Ledger;
use super::sql::Row;
use crate::error::refuse;
use crate::{Error, Result};

/// BLAKE3.
pub(crate) type Hash = [u8; 32];

/// Reading a content rebuilds its whole chain, so chains are cut at these sizes.
const MAX_CHAIN: usize = 250;
const MAX_CHAIN_BYTES: usize = 300 << 20;

pub(crate) fn hash(bytes: &[u8]) -> Hash {
    *blake3::hash(bytes).as_bytes()
}

impl Ledger {
    /// `base` is a content that is already stored. A content that is found damaged is mended.
    pub fn store(&self, bytes: &[u8], base: Option<&[u8]>) -> Result<Hash> {
        let key = hash(bytes);
        if self.chain(&key)?.is_none() {
            // Others may build on a damaged one, so it cannot build on them.
            let is_new = self
                .db
                .value::<i64>("SELECT checksum FROM blobs WHERE hash = ?", &[&key])?
                .is_none();
            self.write_blob(&key, bytes, base.filter(|_| is_new))?;
        }
        Ok(key)
    }

    fn write_blob(&self, key: &Hash, bytes: &[u8], base: Option<&[u8]>) -> Result<()> {
        let base_key = base.map(hash);
        let longest = MAX_CHAIN.min(MAX_CHAIN_BYTES / (bytes.len() + 1));
        let chain = base_key.map(|base| self.chain(&base)).transpose()?.flatten();
        let base_key = base_key.filter(|_| chain.is_some_and(|chain| chain.len() <= longest));
        let data =
            compress(bytes, base_key.and(base).unwrap_or(&[])).map_err(compression_failed)?;
        let sql = "INSERT INTO blobs VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT (hash) DO UPDATE SET base = ?2, checksum = ?3, data = ?4";
        self.db.execute(sql, &[&key, &base_key, &checksum(base_key, &data), &&data[..]]).map(drop)
    }

    /// The content's delta, then those that it builds on. `None` if any is missing or damaged.
    fn chain(&self, key: &Hash) -> Result<Option<Vec<Vec<u8>>>> {
        let (mut chain, mut next) = (Vec::new(), Some(*key));
        while let Some(key) = next {
            let sql = "SELECT base, checksum, data FROM blobs WHERE hash = ?";
            let read =
                |row: &Row<'_>| Ok((row.get(0)?, row.get::<i64>(1)?, row.get::<Vec<u8>>(2)?));
            match self.db.rows(sql, &[&key], read)?.pop() {
                Some((base, sum, data))
                    if sum == checksum(base, &data) && chain.len() <= MAX_CHAIN =>
                {
                    next = base;
                    chain.push(data);
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(chain))
    }

    pub fn load(&self, key: &Hash) -> Result<Vec<u8>> {
        let rebuild = |chain: Vec<Vec<u8>>| {
            chain.iter().rev().try_fold(Vec::new(), |base, data| decompress(data, &base)).ok()
        };
        match self.chain(key)?.and_then(rebuild) {
            Some(bytes) if hash(&bytes) == *key => Ok(bytes),
            _ => refuse!(
                "that revision's content is damaged in the history file. Try another revision."
            ),
        }
    }

    pub fn load_some(&self, key: Option<Hash>) -> Result<Option<Vec<u8>>> {
        key.map(|key| self.load(&key)).transpose()
    }

    /// Deletes the contents that no revision has, first storing whole those that build on one.
    pub fn sweep_blobs(&self) -> Result<()> {
        const USED: &str = "(SELECT before FROM revisions WHERE before IS NOT NULL
            UNION SELECT after FROM revisions WHERE after IS NOT NULL)";
        let sql = format!(
            "SELECT hash FROM blobs WHERE hash IN {USED} AND base IS NOT NULL AND base NOT IN {USED}"
        );
        for key in self.db.rows(&sql, &[], |row| row.get::<Hash>(0))? {
            if self.chain(&key)?.is_some() {
                self.write_blob(&key, &self.load(&key)?, None)?;
            }
        }
        self.db.execute(&format!("DELETE FROM blobs WHERE hash NOT IN {USED}"), &[])?;
        Ok(())
    }
}

/// Shows damage without the cost of rebuilding the content.
fn checksum(base: Option<Hash>, data: &[u8]) -> i64 {
    let sum = blake3::Hasher::new().update(&base.unwrap_or_default()).update(data).finalize();
    i64::from_le_bytes(sum.as_bytes().as_chunks().0[0])
}

fn compress(bytes: &[u8], base: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::with_ref_prefix(Vec::new(), 3, base)?;
    encoder.set_pledged_src_size(Some(bytes.len() as u64))?;
    // The window must reach from any byte back to its twin in the base.
    encoder.window_log((bytes.len() + base.len()).next_power_of_two().ilog2().max(10))?;
    encoder.long_distance_matching(base.len() > 64 << 10)?;
    encoder.write_all(bytes)?;
    encoder.finish()
}

fn decompress(data: &[u8], base: &[u8]) -> io::Result<Vec<u8>> {
    let mut decoder = zstd::Decoder::with_ref_prefix(data, base)?;
    decoder.window_log_max(30)?;
    let mut bytes = Vec::with_capacity(base.len() + 4096);
    decoder.read_to_end(&mut bytes).map(|_| bytes)
}

fn compression_failed(cause: io::Error) -> Error {
    rusqlite::Error::ToSqlConversionFailure(Box::new(cause)).into()
}
