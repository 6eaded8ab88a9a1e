//! Contents, each stored once, as a zstd delta against the content that it replaced.

use std::io::{self, Read, Write};

use rusqlite::params;

use super::ledger::Ledger;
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
    /// `base` is a content that is already stored.
    pub fn store(&self, bytes: &[u8], base: Option<&[u8]>) -> Result<Hash> {
        let key = hash(bytes);
        if self.depth(&key)?.is_none() {
            self.write_blob(&key, bytes, base)?;
        }
        Ok(key)
    }

    fn depth(&self, key: &Hash) -> Result<Option<u32>> {
        self.value("SELECT depth FROM blobs WHERE hash = ?", [key])
    }

    fn write_blob(&self, key: &Hash, bytes: &[u8], base: Option<&[u8]>) -> Result<()> {
        let base_key = base.map(hash);
        let depth = base_key.map(|base| self.depth(&base)).transpose()?.flatten().map(|it| it + 1);
        let fits =
            |depth: &u32| *depth as usize <= MAX_CHAIN.min(MAX_CHAIN_BYTES / (bytes.len() + 1));
        let depth = depth.filter(fits);
        let data = compress(bytes, depth.and(base).unwrap_or(&[])).map_err(compression_failed)?;
        let values = params![key, depth.and(base_key), depth.unwrap_or(0), data];
        self.db
            .prepare_cached("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?, ?)")?
            .execute(values)?;
        Ok(())
    }

    pub fn load(&self, key: &Hash) -> Result<Vec<u8>> {
        let (mut chain, mut next) = (Vec::<Vec<u8>>::new(), Some(*key));
        while let Some(key) = next.take().filter(|_| chain.len() <= MAX_CHAIN) {
            let sql = "SELECT base, data FROM blobs WHERE hash = ?";
            for (base, data) in self.rows(sql, [key], |row| Ok((row.get(0)?, row.get(1)?)))? {
                next = base;
                chain.push(data);
            }
        }
        match chain.iter().rev().try_fold(Vec::new(), |base, data| decompress(data, &base)) {
            Ok(bytes) if hash(&bytes) == *key => Ok(bytes),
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
            "SELECT hash FROM blobs WHERE hash IN {USED} AND base NOT NULL AND base NOT IN {USED}"
        );
        for key in self.rows(&sql, [], |row| row.get::<_, Hash>(0))? {
            self.write_blob(&key, &self.load(&key)?, None)?;
        }
        self.db.execute(&format!("DELETE FROM blobs WHERE hash NOT IN {USED}"), [])?;
        Ok(())
    }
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
