//! One folder's files as rows, and the journal of which have changed.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use tokio_postgres::Row;

use super::connection::each_of;
use super::{Connection, Database};
use crate::disk::{Exclusion, Fault, Stamp, checked};
use crate::error::refuse;
use crate::history::hash;
use crate::store::Kind;
use crate::{DocId, Result};

/// What an index of PostgreSQL's takes, and what any file system takes at an export.
const MAX_PATH_BYTES: usize = 2000;
const MAX_NAME_BYTES: usize = 255;
/// With `$2` a directory; `0` follows `/`.
const UNDER: &str = "path >= $2 || '/' AND path < $2 || '0'";

pub(crate) struct Table {
    pub database: Arc<Database>,
    pub id: i64,
    /// Made up, such that all the folders lie side by side.
    pub root: PathBuf,
}

/// A file to write, with its time of change in nanoseconds.
pub(crate) struct NewFile<'a> {
    pub path: &'a str,
    pub content: &'a [u8],
    pub modified: i64,
}

impl Table {
    pub fn stamp(&self, path: &str) -> Result<Stamp, Fault> {
        self.row("", path).map(|row| stamp(&row))
    }

    pub fn read(&self, path: &str) -> Result<(Vec<u8>, Stamp), Fault> {
        self.row(", content", path).map(|row| (row.get(3), stamp(&row)))
    }

    fn row(&self, more: &str, path: &str) -> Result<Row, Fault> {
        let sql =
            format!("SELECT hash, size, modified{more} FROM files WHERE folder = $1 AND path = $2");
        let row = self.database.query(&sql, &[&self.id, &path]).map_err(unreachable)?.pop();
        Ok(row.ok_or(io::Error::from(ErrorKind::NotFound))?)
    }

    /// The file at `path`, or with `""` all of them.
    pub fn list(&self, path: &str) -> Result<Vec<(String, Stamp)>> {
        let sql = "SELECT hash, size, modified, path FROM files WHERE folder = $1";
        let rows = match path {
            "" => self.database.query(sql, &[&self.id])?,
            _ => self.database.query(&format!("{sql} AND path = $2"), &[&self.id, &path])?,
        };
        Ok(rows.iter().map(|row| (row.get(3), stamp(row))).collect())
    }

    pub fn kind(&self, path: &str) -> Result<Option<Kind>, Fault> {
        let sql = format!(
            "SELECT false FROM files WHERE folder = $1 AND path = $2
            UNION ALL SELECT true FROM files WHERE folder = $1 AND {UNDER} LIMIT 1"
        );
        let row = self.database.query(&sql, &[&self.id, &path]).map_err(unreachable)?.pop();
        Ok(row.map(|row| if row.get(0) { Kind::Directory } else { Kind::Other }))
    }

    /// The folder's position now, and up to `most` of the paths that have changed after `seen`.
    pub fn changes(&self, seen: i64, most: usize) -> Result<(i64, Vec<String>)> {
        let sql = "SELECT position,
                ARRAY(SELECT path FROM journal WHERE folder = $1 AND position > $2 LIMIT $3)
            FROM folders WHERE id = $1";
        let row = self.database.query(sql, &[&self.id, &seen, &(most as i64)])?.pop();
        Ok(row.map(|row| (row.get(0), row.get(1))).unwrap_or_default())
    }

    /// Refuses a name that a folder on disk would hide or could not hold.
    pub fn check_new(&self, db: &Connection, id: &DocId) -> Result<()> {
        let path = checked(&id.path).map_err(|fault| fault.writing(id))?;
        if path.split('/').any(|name| name.starts_with('.')) {
            return Err(Fault::Excluded(Exclusion::Hidden).writing(id));
        }
        if path.len() > MAX_PATH_BYTES || path.split('/').any(|name| name.len() > MAX_NAME_BYTES) {
            refuse!(
                "that path is too long: it may have {MAX_PATH_BYTES} bytes, and each name in it \
                 {MAX_NAME_BYTES}."
            );
        }
        let above: Vec<&str> = path.match_indices('/').map(|(end, _)| &path[..end]).collect();
        let sql = format!("SELECT path FROM {}", each_of("files", ["folder", "path"], "text"));
        match db.query(&sql, &[&self.id, &above])?.first().map(|row| row.get::<_, &str>(0)) {
            Some(file) => {
                refuse!("{id} cannot be made, as `{file}` is a document. Choose another path.")
            }
            None => Ok(()),
        }
    }

    // These need the connection of `Database::write`.

    pub fn put(&self, db: &Connection, files: &[NewFile<'_>]) -> Result<()> {
        let paths: Vec<&str> = files.iter().map(|file| file.path).collect();
        let hashes: Vec<Vec<u8>> = files.iter().map(|file| hash(file.content).to_vec()).collect();
        let times: Vec<i64> = files.iter().map(|file| file.modified).collect();
        let contents: Vec<&[u8]> = files.iter().map(|file| file.content).collect();
        let sql = "INSERT INTO files SELECT $1, path, hash, length(content), modified, content
            FROM unnest($2::text[], $3::bytea[], $4::bigint[], $5::bytea[])
                AS new (path, hash, modified, content)
            ON CONFLICT (folder, path) DO UPDATE SET (hash, size, modified, content) =
                (excluded.hash, excluded.size, excluded.modified, excluded.content)";
        db.execute(sql, &[&self.id, &paths, &hashes, &times, &contents])?;
        db.execute(
            "DELETE FROM forwards WHERE folder = $1 AND path = ANY($2)",
            &[&self.id, &paths],
        )?;
        self.note_changed(db, &paths)
    }

    /// Gives the time at which the file had last changed.
    pub fn remove(&self, db: &Connection, path: &str) -> Result<Option<i64>> {
        let sql = "DELETE FROM files WHERE folder = $1 AND path = $2 RETURNING modified";
        let modified = db.query(sql, &[&self.id, &path])?.pop().map(|row| row.get(0));
        self.note_changed(db, &[path]).map(|()| modified)
    }

    fn note_changed(&self, db: &Connection, paths: &[&str]) -> Result<()> {
        let sql = "WITH next AS (
                UPDATE folders SET position = position + 1 WHERE id = $1 RETURNING position)
            INSERT INTO journal SELECT $1, unnest($2::text[]), position FROM next
            ON CONFLICT (folder, path) DO UPDATE SET position = excluded.position";
        db.execute(sql, &[&self.id, &paths]).map(drop)
    }
}

pub(crate) fn now() -> i64 {
    Timestamp::now().as_nanosecond() as i64
}

fn stamp(row: &Row) -> Stamp {
    Stamp::of_row(row.get(0), row.get::<_, i64>(1).cast_unsigned(), row.get(2))
}

fn unreachable(error: crate::Error) -> Fault {
    Fault::Unreachable(Box::new(error))
}
