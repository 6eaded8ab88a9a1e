//! One served folder: its files, and the caches that follow them.

mod readers;
mod reconcile;
mod renames;
pub(crate) mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use bookwheel_convert::Workers;
use parking_lot::Mutex;

pub(crate) use self::renames::Arrivals;
use crate::content::Converter;
use crate::disk::Disk;
use crate::index::Index;
use crate::index::schema::State;
use crate::index::snapshot::Snapshot;
use crate::meaning::vectors::Vectors;
use crate::state::{FileLock, key_of};
use crate::{DocId, FolderSettings, Result, Settings};

/// Rises whenever the index, the passages or the vectors are laid out or computed differently.
const CACHE_VERSION: u32 = 1;

pub(crate) struct Folder {
    pub name: String,
    pub read_only: bool,
    pub read_only_inside: Vec<PathBuf>,
    pub disk: Disk,
    pub index: Index,
    pub converter: Converter,
    pub vectors: Vectors,
    /// Why the index could not follow the folder at the last try.
    pub trouble: Mutex<Option<String>>,
    convert_lock: FileLock,
    /// The epoch of the index that the last whole scan was compared with.
    scanned_epoch: Mutex<Option<u64>>,
    /// Files that are known to differ from the index.
    unindexed: AtomicUsize,
    /// When this process last found new work after having none.
    busy_since: Mutex<Instant>,
}

impl Folder {
    pub fn open(
        folder: &FolderSettings,
        settings: &Settings,
        workers: &Arc<Workers>,
    ) -> Result<Self> {
        let disk = Disk::open(&folder.path, &[&settings.data_dir, &settings.cache_dir])?;
        let key = format!("{:016x}", key_of(&[disk.root.as_os_str().as_encoded_bytes()]));
        let version = format!("v{CACHE_VERSION}.{}", bookwheel_convert::VERSION);
        let cache = settings.cache_dir.join(&version).join(&key);
        // Not in the cache, where deleting them would let two holders in.
        let locks = settings.data_dir.join("locks");
        let lock = |job: &str| FileLock(locks.join(format!("{key}.{version}.{job}")));
        Ok(Self {
            name: folder.address_name()?,
            read_only: folder.read_only,
            read_only_inside: folder.read_only_inside.clone(),
            disk,
            index: Index::new(cache.join("index"), lock("index")),
            converter: Converter { workers: workers.clone(), cache: cache.join("converted") },
            vectors: Vectors::new(cache.join("vectors"), lock("embed")),
            convert_lock: lock("convert"),
            trouble: Mutex::default(),
            scanned_epoch: Mutex::default(),
            unindexed: AtomicUsize::new(0),
            busy_since: Mutex::new(Instant::now()),
        })
    }

    pub fn root(&self) -> &Path {
        &self.disk.root
    }

    pub fn id(&self, path: &str) -> DocId {
        DocId::new(&self.name, path)
    }

    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        Ok(self.index.current()?.0)
    }

    pub fn scanned_epoch(&self) -> Option<u64> {
        *self.scanned_epoch.lock()
    }

    pub fn unindexed(&self) -> usize {
        self.unindexed.load(Ordering::SeqCst)
    }

    pub fn busy_for(&self) -> Duration {
        self.busy_since.lock().elapsed()
    }

    pub fn mark_busy(&self) {
        *self.busy_since.lock() = Instant::now();
    }
}

/// How many files wait for a converter.
pub(crate) fn unconverted(snapshot: &Snapshot) -> usize {
    let may_have_some = snapshot.segments.iter().any(|segment| segment.has_unconverted);
    match may_have_some {
        true => snapshot.records().filter(|record| record.state == State::Unconverted).count(),
        false => 0,
    }
}
