//! Embedding the passages that have no vector yet.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use foldhash::HashSet;
use tantivy::DocAddress;

use super::model::Model;
use super::table::{Row, quantise};
use crate::document::{Markup, prose};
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

/// In the background, embedding leaves the cores to searches and to the user's own programs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Urgency {
    Awaited,
    Background,
}

/// Only on Linux can one thread's priority be set apart from its process's. It is not the lowest,
/// since a search may wait for the batch that this thread holds.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 10);
}

/// The passages that wait for a vector.
pub(crate) fn waiting(folder: &Folder, model: &Model, snapshot: &Snapshot) -> Vec<DocAddress> {
    let table = folder.vectors.table(model, snapshot);
    let parts = snapshot.parts().zip(0..).flat_map(|((segment, reader), ordinal)| {
        let alive = table.missing(segment).filter(|passage| !reader.is_deleted(*passage));
        alive.map(move |passage| DocAddress::new(ordinal, passage))
    });
    parts.collect()
}

/// Each search asks this, so it does not go through the passages where it need not.
pub(crate) fn count_waiting(folder: &Folder, model: &Model, snapshot: &Snapshot) -> usize {
    let table = folder.vectors.table(model, snapshot);
    let counts = snapshot.parts().map(|(segment, reader)| match reader.alive_bitset() {
        Some(alive) => table.missing(segment).filter(|it| alive.is_alive(*it)).count(),
        None => table.missing(segment).len(),
    });
    counts.sum()
}

/// Embeds all that waits in `folder`, newest files first. After each batch, `on_batch` is told
/// how many passages still wait.
pub(crate) fn fill(
    folder: &Folder,
    model: &Model,
    urgency: Urgency,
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
            (
                address.doc_id.abs_diff(*first) > OPENING_PASSAGES,
                Reverse(record.stamp.modified),
                *address,
            )
        });
        let mut left = waiting.len();
        for batch in waiting.chunks(BATCH * crate::cores()) {
            embed_batch(folder, model, urgency, &snapshot, batch)?;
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
    urgency: Urgency,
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

    let embed = |keyed: &[_]| embed_all(model, urgency, snapshot, keyed);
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
    urgency: Urgency,
    snapshot: &Snapshot,
    keyed: &[(u64, DocAddress)],
) -> Result<Vec<Row>> {
    let next = AtomicUsize::new(0);
    let work = || -> Result<Vec<Row>> {
        if urgency == Urgency::Background {
            lower_priority();
        }
        let mut rows = Vec::new();
        while let Some((key, address)) = keyed.get(next.fetch_add(1, Ordering::Relaxed)) {
            let vectors = embed(model, snapshot, *address)?;
            rows.extend(vectors.iter().map(|vector| (*key, quantise(vector))));
        }
        Ok(rows)
    };
    let rows: Result<Vec<Vec<Row>>> = thread::scope(|scope| {
        let running: Vec<_> =
            (0..keyed.len().min(crate::cores())).map(|_| scope.spawn(work)).collect();
        let joined = running.into_iter().map(|thread| thread.join());
        joined.map(|rows| rows.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    Ok(rows?.concat())
}

fn embed(model: &Model, snapshot: &Snapshot, address: DocAddress) -> Result<Vec<Vec<f32>>> {
    let record = snapshot.segments[address.segment_ord as usize].record_of(address.doc_id);
    let passage = snapshot.passage(address)?;
    let body = passage.text.get(passage.place.body_start..).unwrap_or("").trim();
    let text = match Markup::of(&record.path) {
        Markup::Markdown => {
            prose::of_markdown(&[&passage.place.fence, &passage.place.table_header, body].concat())
        }
        _ => prose::without_rules(body),
    };
    // The context already ends in the section's heading.
    let heading = passage.place.trail.rsplit(" > ").next().unwrap_or("");
    let text = text.trim_start().strip_prefix(heading).unwrap_or(&text);
    let vectors = model.embed_passage(&context(&record.title, &passage.place.trail), text);
    vectors.map_err(|cause| Error::Model { name: model.name.clone(), cause: cause.to_string() })
}
