//! A team's documents in PostgreSQL, which any number of replicas follow into their own caches.

mod access;
mod connection;
mod export;
mod import;
mod migrate;
mod table;
mod tls;
mod tokens;
mod url;
mod vectors;

use std::sync::Arc;

use bookwheel_convert::Workers;
use parking_lot::Mutex;

pub use self::access::Access;
pub(crate) use self::connection::{Connection, Database};
pub use self::export::Exported;
pub use self::import::Imported;
pub(crate) use self::table::{NewFile, Table, now};
pub use self::tokens::{TOKEN_PREFIX, Token, TokenId, new_secret};
pub(crate) use self::vectors::shared_vectors;
use crate::folder::Folder;
use crate::store::Store;
use crate::{Result, Settings};

/// The database behind a shelf, for what belongs to no one folder. All methods block.
pub struct Team {
    pub(crate) database: Arc<Database>,
    identity: String,
    settings: Settings,
    workers: Arc<Workers>,
    /// As last seen, by name.
    folders: Mutex<Vec<Folder>>,
}

impl Team {
    pub(crate) fn open(url: &str, settings: &Settings, workers: Arc<Workers>) -> Result<Self> {
        let database = Arc::new(Database::new(url)?);
        let identity = migrate::migrate(&database)?;
        Ok(Self {
            database,
            identity,
            settings: settings.clone(),
            workers,
            folders: Mutex::default(),
        })
    }

    /// Every folder, each with its position at this moment.
    pub(crate) fn folders(&self) -> Result<Vec<Folder>> {
        let rows =
            self.database.query("SELECT id, name, position FROM folders ORDER BY name", &[])?;
        let mut known = self.folders.lock();
        let folders = rows.iter().map(|row| {
            let (id, name): (i64, &str) = (row.get(0), row.get(1));
            let is_same =
                |it: &&Folder| it.name == name && it.store.table().is_some_and(|it| it.id == id);
            let folder = known.iter().find(is_same).cloned().unwrap_or_else(|| {
                let table =
                    Table { database: self.database.clone(), id, root: format!("/{name}").into() };
                let key = format!("{}/{id}", self.identity);
                let folder = Folder::new(
                    name,
                    Store::Table(table),
                    key.as_bytes(),
                    &self.settings,
                    &self.workers,
                );
                // Only ever added to, since an answer that is a moment old may lack a new folder.
                known.push(folder.clone());
                folder
            });
            Folder { position: row.get(2), ..folder }
        });
        Ok(folders.collect())
    }

    /// Without asking the database.
    pub(crate) fn known_folders(&self) -> Vec<Folder> {
        self.folders.lock().clone()
    }

    /// A small text that the replicas share.
    pub fn record(&self, name: &str) -> Result<Option<String>> {
        read_record(&*self.database.reader()?, name)
    }

    /// Replaces a record by what `change` makes of it, while no other process does so.
    pub fn update_record(
        &self,
        name: &str,
        change: impl FnOnce(Option<String>) -> Option<String>,
    ) -> Result<()> {
        let sql =
            "INSERT INTO records VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET content = $2";
        self.database.write(|db| match change(read_record(db, name)?) {
            Some(content) => db.execute(sql, &[&name, &content]).map(drop),
            None => Ok(()),
        })
    }
}

fn read_record(db: &Connection, name: &str) -> Result<Option<String>> {
    Ok(db.query("SELECT content FROM records WHERE name = $1", &[&name])?.pop().map(|it| it.get(0)))
}
