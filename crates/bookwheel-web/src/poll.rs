//! Noticing that something on the web has changed, for as long as someone wants to know.
//!
//! Only hashes are kept, in memory, so no provider's results are stored.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use url::Url;

use crate::recent::Recent;
use crate::{Error, Found, Page, Provider, Query, Result, SavedSearch, Web, page, unblocked};

/// More are not checked, since each check may cost the user a credit.
const MAX_SUBJECTS: usize = 100;
const MAX_KNOWN_LINKS: usize = 10_000;

/// Something that can be subscribed to.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Page(Url),
    /// In lower case.
    News(String),
    /// In lower case.
    Saved(String),
    SavedList,
}

/// What one look at a subject showed.
#[derive(Clone, PartialEq)]
enum Sight {
    Text(u64),
    Links(Provider, Vec<u64>),
    Gone,
}

/// Lets a subscription start from what its client has just read, at no further cost.
pub(crate) struct LastRead(Recent<Subject, (Sight, Instant)>);

impl Default for LastRead {
    fn default() -> Self {
        Self(Recent::new(usize::MAX))
    }
}

struct Watch {
    due: Instant,
    last: Option<Sight>,
    /// Every link seen so far, as rankings shuffle and links drop in and out.
    known: HashMap<Provider, HashSet<u64>>,
}

impl Web {
    /// [`Self::page`], for a reader who may go on to subscribe.
    pub async fn read_page(&self, url: &Url) -> Result<Arc<Page>> {
        let page = self.page(url).await?;
        self.remember(Subject::Page(url.clone()), Sight::of_text(&page.markdown));
        Ok(page)
    }

    /// Fresh coverage of a topic, in whichever letter case.
    pub async fn read_news(&self, topic: &str) -> Result<Found> {
        let topic = topic.to_lowercase();
        let found = self.search(&Query::news(topic.clone(), None)).await?;
        self.remember(Subject::News(topic), Sight::of_rows(&found));
        Ok(found)
    }

    /// Fresh results of a saved search.
    pub async fn read_saved(&self, name: &str) -> Result<Found> {
        let found = self.search(&self.saved_query(name).await?).await?;
        self.remember(Subject::Saved(name.to_lowercase()), Sight::of_rows(&found));
        Ok(found)
    }

    /// The saved searches, by name.
    pub async fn read_saved_list(&self) -> Result<Vec<(String, SavedSearch)>> {
        let saved = self.saved.clone();
        let all = Vec::from_iter(unblocked(move || saved.all()).await?);
        self.remember(Subject::SavedList, Sight::of_text(&format!("{all:?}")));
        Ok(all)
    }

    pub async fn saved_query(&self, name: &str) -> Result<Query> {
        let (saved, name) = (self.saved.clone(), name.to_owned());
        Ok(unblocked(move || saved.get(&name)).await?.into_query())
    }

    /// Checks what `subscribed` gives, one subject at a time, and never ends.
    ///
    /// `more` resolves when there may be a new subject. `changed` hears of a page whose main text
    /// differs, of results that hold a new link, and of what has gone or come back. A failed check
    /// is no change.
    pub async fn poll<More: Future<Output = ()>>(
        &self,
        subscribed: impl Fn() -> BTreeSet<Subject>,
        more: impl Fn() -> More,
        changed: impl Fn(&Subject),
    ) {
        let mut watches: HashMap<Subject, Watch> = HashMap::new();
        loop {
            let subjects = subscribed();
            watches.retain(|subject, _| subjects.contains(subject));
            for subject in subjects {
                if watches.len() < MAX_SUBJECTS {
                    watches.entry(subject).or_insert_with_key(|subject| self.watch(subject));
                }
            }
            let Some((subject, watch)) = watches.iter_mut().min_by_key(|(_, watch)| watch.due)
            else {
                more().await;
                continue;
            };
            if watch.due > Instant::now() {
                tokio::select! {
                    () = sleep_until(watch.due) => continue,
                    () = more() => continue,
                }
            }
            let sight = match self.look(subject).await {
                Err(Error::NotFound(_)) => Some(Sight::Gone),
                other => other.ok(),
            };
            watch.due = Instant::now() + self.interval(subject);
            if sight.is_some_and(|sight| watch.is_news(sight)) {
                changed(subject);
            }
        }
    }

    fn interval(&self, subject: &Subject) -> Duration {
        match subject {
            // It is only a small local file.
            Subject::SavedList => Duration::from_secs(1),
            _ => self.settings.poll_interval,
        }
    }

    fn remember(&self, subject: Subject, sight: Sight) {
        self.last_read.0.put(subject, (sight, Instant::now()), 0);
    }

    fn watch(&self, subject: &Subject) -> Watch {
        let mut watch = Watch { due: Instant::now(), last: None, known: HashMap::new() };
        if let Some((sight, read)) = self.last_read.0.get(subject) {
            watch.due = read + self.interval(subject);
            watch.is_news(sight);
        }
        watch
    }

    async fn look(&self, subject: &Subject) -> Result<Sight> {
        Ok(match subject {
            Subject::Page(url) => {
                let max_age = self.settings.poll_interval.min(page::MAX_AGE) / 2;
                let sight = Sight::of_text(&self.page_within(url, max_age).await?.markdown);
                self.remember(subject.clone(), sight.clone());
                sight
            }
            Subject::News(topic) => Sight::of_rows(&self.read_news(topic).await?),
            Subject::Saved(name) => Sight::of_rows(&self.read_saved(name).await?),
            Subject::SavedList => Sight::of_text(&format!("{:?}", self.read_saved_list().await?)),
        })
    }
}

impl Sight {
    fn of_text(text: &str) -> Self {
        Self::Text(hash(text))
    }

    fn of_rows(found: &Found) -> Self {
        Self::Links(found.provider, found.rows.iter().map(|row| hash(row.identity())).collect())
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

impl Watch {
    /// Takes the sight in, and says whether it is a change.
    fn is_news(&mut self, sight: Sight) -> bool {
        let last = self.last.replace(sight.clone());
        let Sight::Links(provider, links) = &sight else {
            return last.is_some_and(|last| last != sight);
        };
        // A provider that stands in for another has other links, though nothing has happened.
        let has_new = self.known.contains_key(provider)
            && links.iter().any(|link| self.known.values().all(|known| !known.contains(link)));
        let known = self.known.entry(*provider).or_default();
        if known.len() > MAX_KNOWN_LINKS {
            known.clear();
        }
        known.extend(links);
        has_new || last == Some(Sight::Gone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_link_that_was_never_seen_is_news() {
        use Provider::{Brave, Tavily};
        let mut watch = Watch { due: Instant::now(), last: None, known: HashMap::new() };
        for (provider, links, is_news) in [
            (Brave, &[1, 2][..], false),
            (Brave, &[2, 1], false),
            (Brave, &[2], false),
            (Brave, &[1, 2], false),
            (Tavily, &[7, 8], false),
            (Brave, &[1, 7], false),
            (Brave, &[1, 3], true),
            (Tavily, &[9], true),
        ] {
            assert_eq!(watch.is_news(Sight::Links(provider, links.to_vec())), is_news, "{links:?}");
        }
        assert!(watch.is_news(Sight::Gone));
        assert!(!watch.is_news(Sight::Gone));
        assert!(watch.is_news(Sight::Links(Brave, vec![1])));
    }
}
