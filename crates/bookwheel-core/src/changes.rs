//! Telling a listener what has changed between two commits of a folder's index.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use crate::address::{decode, is_under, loose, readings};
use crate::document::normal_tag;
use crate::folder::Folder;
use crate::index::schema::{Record, State};
use crate::index::snapshot::Snapshot;
use crate::links::name_key;
use crate::resolve::answers_to;
use crate::{DocId, Shelf};

#[derive(Default)]
pub struct Changes {
    folder: String,
    /// Those that were edited, added or removed.
    pub documents: HashSet<DocId>,
    /// Whether a document came, went or got another title.
    pub list: bool,
    /// Whether any document's tags are different.
    pub tags: bool,
    /// The tags that the changed documents have or had.
    touched_tags: HashSet<String>,
    /// The index before and after.
    snapshots: Vec<Arc<Snapshot>>,
}

impl Changes {
    /// The shelf with which to judge them, if they are in a folder that its user may read.
    pub fn seen_from(&self, shelf: &Shelf) -> Option<Shelf> {
        Some(shelf.as_last_seen()).filter(|shelf| shelf.folder(&self.folder).is_ok())
    }

    /// Whether reading `reference`, however it is spelled, may now give something else.
    pub fn touch(&self, shelf: &Shelf, reference: &str) -> bool {
        let names = readings(reference);
        let is_named = |id: &DocId| names.iter().any(|it| answers_to(id, &loose(&it.name)));
        self.documents.iter().any(is_named)
            || matches!(shelf.resolve_directly(&names), Ok(Some(it)) if self.documents.contains(&it.id))
    }

    /// Whether a changed document has or had the tag, as an address spells it, or one under it.
    pub fn touch_tag(&self, tag: &str) -> bool {
        let tag = normal_tag(&decode(tag));
        self.touched_tags.iter().any(|touched| is_under(touched, &tag))
    }

    /// Whether a changed document links, or linked, to one with that name.
    pub fn may_link_to(&self, reference: &str) -> bool {
        let is_changed = |path: &&str| self.documents.iter().any(|id| id.path == *path);
        let names = readings(reference);
        let mut linking = names.iter().flat_map(|name| {
            self.snapshots
                .iter()
                .filter_map(|snapshot| snapshot.linking_to(name_key(&name.name)).ok())
        });
        linking.any(|paths| paths.iter().any(is_changed))
    }
}

pub(crate) struct Announcer {
    folder: Arc<Folder>,
    listener: Arc<dyn Fn(&Changes) + Send + Sync>,
    last: Mutex<Option<Arc<Snapshot>>>,
}

impl Announcer {
    pub fn new(folder: Arc<Folder>, listener: Arc<dyn Fn(&Changes) + Send + Sync>) -> Self {
        Self { folder, listener, last: Mutex::default() }
    }

    /// Tells the listener what has changed since the last call.
    pub fn announce(&self) {
        let mut last = self.last.lock();
        let Ok(now) = self.folder.snapshot() else { return };
        let Some(before) = last.replace(now.clone()).filter(|it| !Arc::ptr_eq(it, &now)) else {
            return;
        };
        let mut unmatched: HashMap<&str, &Record> =
            before.documents_apart_from(&now).map(|it| (&*it.path, it)).collect();
        let mut changes = Changes {
            folder: self.folder.name.clone(),
            snapshots: vec![before.clone(), now.clone()],
            ..Changes::default()
        };
        let mut note = |record: &Record, earlier: Option<&Record>| {
            if earlier.is_none_or(|earlier| !reads_the_same(earlier, record)) {
                changes.documents.insert(self.folder.id(&record.path));
                changes
                    .touched_tags
                    .extend([record].into_iter().chain(earlier).flat_map(|it| it.tags.clone()));
            }
            changes.list |= earlier.is_none_or(|earlier| earlier.title != record.title);
            changes.tags |= earlier.map_or(&[][..], |earlier| &earlier.tags) != record.tags;
        };
        now.documents_apart_from(&before)
            .for_each(|record| note(record, unmatched.remove(&*record.path)));
        unmatched.into_values().for_each(|record| note(record, None));
        if changes.list || changes.tags || !changes.documents.is_empty() {
            (self.listener)(&changes);
        }
    }
}

fn reads_the_same(one: &Record, other: &Record) -> bool {
    let is_converted = one.state == State::Unconverted && one.stamp == other.stamp;
    is_converted
        || one.content == other.content && (one.content.is_some() || one.stamp == other.stamp)
}
