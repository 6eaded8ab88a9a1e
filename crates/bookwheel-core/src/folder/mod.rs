//! One served folder: its files, and the caches that follow them.

pub(crate) mod cache;
pub(crate) mod follow;
mod readers;
mod reconcile;
mod renames;
pub(crate) mod watch;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bookwheel_convert::Workers;
use parking_lot::{Condvar, Mutex};

pub(crate) use self::renames::Arrivals;
use self::watch::Signal;
use crate::content::Converter;
use crate::disk::{Disk, Omissions};
use crate::index::Index;
use crate::index::schema::State;
use crate::index::snapshot::Snapshot;
use crate::meaning::vectors::Vectors;
use crate::state::{FileLock, key_of};
use crate::store::Store;
use crate::{DocId, FolderSettings, Result, Settings};

/// Copies share the files and the caches, and differ in what a caller may do and must see.
#[derive(Clone)]
pub(crate) struct Folder {
    pub name: String,
    pub read_only: bool,
    pub read_only_inside: Vec<PathBuf>,
    /// In a database, how far its journal had come when this copy was made.
    pub position: i64,
    pub store: Arc<Store>,
    pub index: Arc<Index>,
    pub converter: Converter,
    pub vectors: Arc<Vectors>,
    pub progress: Arc<Progress>,
    pub convert_lock: FileLock,
    /// The directory of its locks.
    pub locks: PathBuf,
    pub cache: PathBuf,
}

/// How far this process has come in following a folder.
#[derive(Default)]
pub(crate) struct Progress {
    /// Reaches the folder's follower, once it has one.
    pub follower: OnceLock<Sender<Signal>>,
    /// As of the last look at each path.
    pub omissions: Mutex<Omissions>,
    /// Why the index could not follow the folder at the last try.
    pub trouble: Mutex<Option<String>>,
    /// The database's count of incidents, and the position up to which the index has all changes.
    /// After an incident, the database may even have been put back to an earlier state.
    followed: Mutex<Option<(u64, i64)>>,
    /// The epoch of the index that the last whole scan was compared with.
    scanned_epoch: Mutex<Option<u64>>,
    /// Files that are known to differ from the index.
    unindexed: AtomicUsize,
    /// When this process last found new work after having none.
    busy_since: Mutex<Option<Instant>>,
    has_moved: Condvar,
    vanished: Mutex<renames::Vanished>,
}

impl Progress {
    /// Returns when more has been indexed, or after a moment.
    pub fn wait(&self) {
        self.has_moved.wait_for(&mut self.busy_since.lock(), Duration::from_millis(4));
    }

    fn notify(&self) {
        self.has_moved.notify_all();
    }
}

impl Folder {
    pub fn on_disk(
        folder: &FolderSettings,
        settings: &Settings,
        workers: &Arc<Workers>,
    ) -> Result<Self> {
        let disk = Disk::open(&folder.path, &[&settings.data_dir, &settings.cache_dir])?;
        let identity = disk.root.as_os_str().as_encoded_bytes().to_owned();
        Ok(Self {
            read_only: folder.read_only,
            read_only_inside: folder.read_only_inside.clone(),
            ..Self::new(&folder.address_name()?, Store::Disk(disk), &identity, settings, workers)
        })
    }

    /// `identity` tells its caches from those of any other folder.
    pub fn new(
        name: &str,
        store: Store,
        identity: &[u8],
        settings: &Settings,
        workers: &Arc<Workers>,
    ) -> Self {
        let key = format!("{:016x}", key_of(&[identity]));
        let cache = cache::directory(&settings.cache_dir, &key);
        // Vectors go by their text, and so outlast a new converter.
        let [index, converted] =
            ["index", "converted"].map(|it| format!("{it}.{}", bookwheel_convert::VERSION));
        // Not in the cache, where deleting them would let two holders in.
        let locks = settings.data_dir.join("locks");
        let lock = |job: &str| FileLock(locks.join(format!("{key}.v{}.{job}", cache::VERSION)));
        Self {
            name: name.to_owned(),
            read_only: false,
            read_only_inside: Vec::new(),
            position: 0,
            store: store.into(),
            index: Index::new(cache.join(&index), lock(&index)).into(),
            converter: Converter { workers: workers.clone(), cache: cache.join(&converted) },
            vectors: Vectors::new(cache.join("vectors"), lock("embed")).into(),
            progress: Arc::default(),
            convert_lock: lock(&converted),
            locks,
            cache,
        }
    }

    pub fn root(&self) -> &Path {
        self.store.root()
    }

    pub fn is_on_a_present_disk(&self) -> bool {
        self.store.disk().is_some_and(|disk| disk.open_root().is_ok())
    }

    pub fn trouble(&self) -> Option<String> {
        self.progress.trouble.lock().clone()
    }

    /// Whether its follower has yet to index a change that was made before this copy.
    pub fn is_behind(&self) -> bool {
        let Some(table) = self.progress.follower.get().and(self.store.table()) else {
            return false;
        };
        self.progress.followed.lock().is_none_or(|(incidents, position)| {
            position < self.position || incidents != table.database.incidents()
        })
    }

    /// Has the follower, if there is one, look at the folder.
    pub fn wake_follower(&self) {
        let _ = self.progress.follower.get().map(|it| it.send(Signal::Changed(String::new())));
    }

    pub fn id(&self, path: &str) -> DocId {
        DocId::new(&self.name, path)
    }

    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        Ok(self.index.current()?.0)
    }

    pub fn scanned_epoch(&self) -> Option<u64> {
        *self.progress.scanned_epoch.lock()
    }

    pub fn unindexed(&self) -> usize {
        self.progress.unindexed.load(Ordering::SeqCst)
    }

    pub fn busy_for(&self) -> Duration {
        self.progress.busy_since.lock().get_or_insert_with(Instant::now).elapsed()
    }

    pub fn mark_busy(&self) {
        *self.progress.busy_since.lock() = Some(Instant::now());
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
