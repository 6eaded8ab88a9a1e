//! A folder's keyword index, shared by every process that serves the folder.
//!
//! Whoever has a change takes the lock, opens a writer, commits and lets go. Readers take no lock;
//! each use first compares the commit on disk with the one in memory. An index that is missing or
//! damaged is started again, under a new epoch, which tells every process to scan its folder.

pub(crate) mod entry;
mod files;
pub(crate) mod language;
pub(crate) mod schema;
pub(crate) mod snapshot;
mod soundness;
pub(crate) mod words;

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tantivy::directory::{Directory, MmapDirectory};
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy, UserOperation};
use tantivy::{IndexSettings, IndexWriter, ReloadPolicy, SegmentMeta, TantivyError};

use self::entry::Entry;
use self::files::OpenFiles;
use self::schema::{ANALYZER, FIELDS, damaged, file_term};
use self::snapshot::Snapshot;
use self::soundness::Check;
use crate::state::{self, FileLock, Held};
use crate::{Error, Result};

const WRITER_MEMORY: usize = 96 << 20;
/// Fewer files than this are not worth a second indexing thread, and a second segment.
const FILES_A_THREAD: usize = 200;
/// In passages.
const LARGE_SEGMENT: u32 = 10_000;
const MANY_LARGE_SEGMENTS: usize = 24;
const DELETED_SHARE: f32 = 0.3;

pub(crate) struct Index {
    directory: PathBuf,
    lock: FileLock,
    loaded: Mutex<Option<Loaded>>,
    files: OpenFiles,
}

#[derive(Clone)]
struct Loaded {
    /// The bytes of tantivy's `meta.json`.
    commit: Vec<u8>,
    epoch: u64,
    snapshot: Arc<Snapshot>,
}

/// What one commit changes.
#[derive(Default)]
pub(crate) struct Update {
    pub put: Vec<Entry>,
    pub remove: Vec<String>,
}

impl Index {
    pub fn new(directory: PathBuf, lock: FileLock) -> Self {
        Self { directory, lock, loaded: Mutex::default(), files: OpenFiles::default() }
    }

    /// The newest commit, by whichever process, and the index's epoch.
    pub fn current(&self) -> Result<(Arc<Snapshot>, u64)> {
        let loaded = self.load().or_else(|_| self.load_or_start(&self.lock.acquire()?))?;
        Ok((loaded.snapshot, loaded.epoch))
    }

    /// As [`Self::current`], once any commit under way has landed.
    pub fn current_at_rest(&self) -> Result<(Arc<Snapshot>, u64)> {
        let loaded = self.load_or_start(&self.lock.acquire()?)?;
        Ok((loaded.snapshot, loaded.epoch))
    }

    /// Commits what `plan` makes of the newest commit.
    pub fn update(&self, plan: impl FnOnce(&Snapshot) -> Update) -> Result<()> {
        let held = self.lock.acquire()?;
        let loaded = self.load_or_start(&held)?;
        let update = plan(&loaded.snapshot);
        if update.put.is_empty() && update.remove.is_empty() {
            return Ok(());
        }
        match guarded(|| self.write(update, loaded.epoch)) {
            Err(_) if !self.is_sound() => self.start(&held),
            written => Ok(written?),
        }
    }

    /// Checks every byte, and starts again if any is wrong. Says whether all was well.
    pub fn verify(&self) -> Result<bool> {
        if self.is_sound() {
            return Ok(true);
        }
        // A commit may have removed a file under the first look.
        let held = self.lock.acquire()?;
        Ok(self.is_sound() || self.start(&held).map(|()| false)?)
    }

    /// As [`Self::verify`], trusting the files that have not been written to since they last passed.
    pub fn verify_changed(&self) -> Result<()> {
        match self.passes(Check::Changed) {
            true => Ok(()),
            false => self.verify().map(drop),
        }
    }

    fn is_sound(&self) -> bool {
        self.passes(Check::All)
    }

    fn passes(&self, check: Check) -> bool {
        guarded(|| soundness::check(&self.open()?, &self.directory, check)).is_ok()
    }

    fn load(&self) -> tantivy::Result<Loaded> {
        let mut loaded = self.loaded.lock();
        let commit = fs::read(self.directory.join("meta.json"))?;
        if let Some(same) = loaded.as_ref().filter(|loaded| loaded.commit == commit) {
            return Ok(same.clone());
        }
        let fresh = guarded(|| -> tantivy::Result<_> {
            let index = open_in(self.files.directory(&self.directory)?)?;
            let epoch = index.load_metas()?.payload.and_then(|epoch| epoch.parse().ok());
            let epoch = epoch.ok_or_else(|| damaged("no epoch"))?;
            let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual);
            let searcher = reader.doc_store_cache_num_blocks(4).try_into()?.searcher();
            let snapshot = Snapshot::new(searcher, loaded.as_ref().map(|it| &*it.snapshot))?;
            Ok(Loaded { commit, epoch, snapshot: Arc::new(snapshot) })
        })?;
        Ok(loaded.insert(fresh).clone())
    }

    fn load_or_start(&self, held: &Held) -> Result<Loaded> {
        self.load().or_else(|_| {
            self.start(held)?;
            Ok(self.load()?)
        })
    }

    fn start(&self, _: &Held) -> Result<()> {
        state::remove_tree(&self.directory)?;
        state::create_private_dir(&self.directory)?;
        let settings = IndexSettings {
            docstore_compress_dedicated_thread: false,
            docstore_blocksize: 8 << 10,
            ..Default::default()
        };
        let builder = tantivy::Index::builder().schema(FIELDS.schema.clone()).settings(settings);
        builder.create_in_dir(&self.directory)?;
        self.write(Update::default(), fastrand::u64(..)).map_err(Error::Index)
    }

    fn open(&self) -> tantivy::Result<tantivy::Index> {
        open_in(MmapDirectory::open(&self.directory)?)
    }

    fn write(&self, update: Update, epoch: u64) -> tantivy::Result<()> {
        let threads = (update.put.len() / FILES_A_THREAD).clamp(1, crate::cores().min(4));
        let options = IndexWriterOptions::builder()
            .num_worker_threads(threads)
            .num_merge_threads(1)
            .memory_budget_per_thread(WRITER_MEMORY);
        let mut writer: IndexWriter = self.open()?.writer_with_options(options.build())?;
        // What a killed writer left behind would collide with this commit's files.
        writer.garbage_collect_files().wait()?;
        let segments = writer.index().searchable_segment_metas()?;
        writer.set_merge_policy(Box::new(merge_policy(&segments, update.put.len())));

        for path in update.remove.iter().chain(update.put.iter().map(|it| &it.record.path)) {
            writer.delete_term(file_term(path));
        }
        for entry in update.put {
            // One batch goes to one segment, which keeps a file's passages with its record.
            writer.run(entry.into_documents().into_iter().map(UserOperation::Add))?;
        }
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&epoch.to_string());
        commit.commit()?;
        writer.wait_merging_threads()
    }
}

/// Merging large segments takes seconds. It waits until they slow searches down, and then for a commit
/// of many files, so that no edit pays for it.
fn merge_policy(segments: &[SegmentMeta], new_files: usize) -> LogMergePolicy {
    let mut policy = LogMergePolicy::default();
    policy.set_min_layer_size(200);
    policy.set_del_docs_ratio_before_merge(DELETED_SHARE);
    let mut large = segments.iter().filter(|it| it.num_docs() > LARGE_SEGMENT);
    let is_due = large.clone().count() >= MANY_LARGE_SEGMENTS
        || large.any(|it| it.num_deleted_docs() as f32 > DELETED_SHARE * it.max_doc() as f32);
    if !is_due || new_files < FILES_A_THREAD {
        policy.set_max_docs_before_merge(LARGE_SEGMENT as usize);
    }
    policy
}

fn open_in(directory: impl Directory) -> tantivy::Result<tantivy::Index> {
    let index = tantivy::Index::open(directory)?;
    if index.schema() != FIELDS.schema {
        return Err(damaged("other fields"));
    }
    index.tokenizers().register(ANALYZER, words::Analyzer::default());
    Ok(index)
}

/// Tantivy trusts its files, and may panic on damaged ones.
pub(crate) fn guarded<T, E: From<TantivyError>>(
    work: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged("unreadable").into()))
}
