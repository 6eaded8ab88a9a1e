//! Embedding the passages that have no vector yet.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use foldhash::HashSet;
use rten::ThreadPool;
use tantivy::DocAddress;

use super::model::Model;
use super::vectors::{Row, quantise};
use crate::content::reads_as_markdown;
use crate::document::prose;
use crate::folder::Folder;
use crate::index::entry::context;
use crate::index::snapshot::Snapshot;
use crate::team::shared_vectors;
use crate::{Error, Result};

/// Passages for each thread between two appends. No more than these are lost to a stop.
const BATCH: usize = 24;
/// The rest of a huge file waits until every other file has been embedded.
const OPENING_PASSAGES: u32 = 300;
const PAUSE_FOR_OTHER_REPLICAS: Duration = Duration::from_millis(20);

/// One inference thread a core: passages side by side go faster than one split among cores.
pub(crate) struct Embedders(Vec<Arc<ThreadPool>>);

impl Embedders {
    /// In the background they leave the cores to searches and to the user's own programs.
    pub fn start(in_background: bool) -> Self {
        let start = |_| {
            let pool = ThreadPool::with_num_threads(1);
            if in_background {
                pool.run(lower_priority);
            }
            Arc::new(pool)
        };
        Self((0..crate::cores()).map(start).collect())
    }
}

/// Only on Linux can one thread's priority be set apart from its process's.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 10);
}

/// The passages that wait for a vector.
pub(crate) fn waiting(folder: &Folder, model: &Model, snapshot: &Snapshot) -> Vec<DocAddress> {
    let table = folder.vectors.table(model, snapshot);
    let parts = snapshot.parts().zip(0..).flat_map(|((segment, reader), ordinal)| {
        let alive = table.missing(segment).iter().filter(|passage| !reader.is_deleted(**passage));
        alive.map(move |passage| DocAddress::new(ordinal, *passage))
    });
    parts.collect()
}

/// Embeds all that waits in `folder`, newest files first. After each batch, `on_batch` is told
/// how many passages still wait.
pub(crate) fn fill(
    folder: &Folder,
    model: &Model,
    embedders: &Embedders,
    on_batch: &mut dyn FnMut(usize),
) -> Result<()> {
    'snapshots: loop {
        let snapshot = folder.snapshot()?;
        let mut waiting = waiting(folder, model, &snapshot);
        if waiting.is_empty() {
            return Ok(());
        }
        waiting.sort_by_cached_key(|address| {
            let segment = &snapshot.segments[address.segment_ord as usize];
            let (record, first) = &segment.files[segment.file_of[address.doc_id as usize] as usize];
            (address.doc_id.abs_diff(*first) > OPENING_PASSAGES, Reverse(record.stamp.modified))
        });
        let mut left = waiting.len();
        for batch in waiting.chunks(BATCH * embedders.0.len()) {
            embed_batch(folder, model, embedders, &snapshot, batch)?;
            left -= batch.len();
            on_batch(left);
            if !Arc::ptr_eq(&snapshot, &folder.snapshot()?) {
                continue 'snapshots;
            }
        }
        folder.vectors.compact(&folder.vectors.lock.acquire()?, model, &snapshot)?;
    }
}

pub(crate) fn embed_batch(
    folder: &Folder,
    model: &Model,
    embedders: &Embedders,
    snapshot: &Snapshot,
    batch: &[DocAddress],
) -> Result<()> {
    let held = folder.vectors.lock.acquire()?;
    let table = folder.vectors.table(model, snapshot);
    let mut seen = HashSet::default();
    let keyed = batch.iter().filter_map(|address| {
        let key =
            snapshot.segments[address.segment_ord as usize].passage_keys.first(address.doc_id)?;
        (!table.has(key) && seen.insert(key)).then_some((key, *address))
    });
    let mut keyed: Vec<_> = keyed.collect();
    drop(table);
    if keyed.is_empty() {
        return Ok(());
    }

    let embed = |keyed: &[_]| embed_all(model, embedders, snapshot, keyed);
    let rows = match folder.store.table() {
        None => embed(&keyed)?,
        Some(table) => {
            let keys: Vec<u64> = keyed.iter().map(|(key, _)| *key).collect();
            shared_vectors(&table.database, model, &keys, |ours| {
                keyed.retain(|(key, _)| ours.contains(key));
                embed(&keyed)
            })?
        }
    };
    if rows.is_empty() {
        drop(held);
        thread::sleep(PAUSE_FOR_OTHER_REPLICAS);
        return Ok(());
    }
    folder.vectors.append(&held, model, snapshot, &rows)
}

fn embed_all(
    model: &Model,
    embedders: &Embedders,
    snapshot: &Snapshot,
    keyed: &[(u64, DocAddress)],
) -> Result<Vec<Row>> {
    let next = AtomicUsize::new(0);
    let work = |thread: &Arc<ThreadPool>| -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        while let Some((key, address)) = keyed.get(next.fetch_add(1, Ordering::Relaxed)) {
            let vectors = embed(model, snapshot, *address, thread)?;
            rows.extend(vectors.iter().map(|vector| (*key, quantise(vector))));
        }
        Ok(rows)
    };
    let rows: Result<Vec<Vec<Row>>> = thread::scope(|scope| {
        let threads = embedders.0.iter().take(keyed.len());
        let running: Vec<_> = threads.map(|pool| scope.spawn(|| pool.run(|| work(pool)))).collect();
        let joined = running.into_iter().map(|thread| thread.join());
        joined.map(|rows| rows.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    Ok(rows?.concat())
}

fn embed(
    model: &Model,
    snapshot: &Snapshot,
    address: DocAddress,
    thread: &Arc<ThreadPool>,
) -> Result<Vec<Vec<f32>>> {
    let record = snapshot.segments[address.segment_ord as usize].record_of(address.doc_id);
    let passage = snapshot.passage(address)?;
    let body = passage.text.get(passage.place.body_start..).unwrap_or("").trim();
    let text = match reads_as_markdown(&record.path) {
        false => body.to_owned(),
        true => {
            prose::of_markdown(&[&passage.place.fence, &passage.place.table_header, body].concat())
        }
    };
    // The context already ends in the section's heading.
    let heading = passage.place.trail.rsplit(" > ").next().unwrap_or("");
    let text = text.strip_prefix(heading).unwrap_or(&text);
    let vectors = model.embed_passage(&context(&record.title, &passage.place.trail), text, thread);
    vectors.map_err(|cause| Error::Model { name: model.name.clone(), cause: cause.to_string() })
}
