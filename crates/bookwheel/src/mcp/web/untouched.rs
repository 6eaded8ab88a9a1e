//! Finding a URL in a document that no model has written to.

use bookwheel_core::{Body, Extent, Filter, MAX_HITS, OUTSIDE, Search, Shelf};
use bookwheel_web::Url;

use super::Bookwheel;
use super::leaks::urls_in;

/// The authors in a history that are no host.
const PEOPLE: [&str; 2] = [OUTSIDE, "import"];

impl Bookwheel {
    /// A failure counts as no, which costs only a question.
    pub(super) async fn is_in_untouched_document(&self, url: &Url) -> bool {
        let url = url.clone();
        let found = self.run(move |shelf, cancel| {
            let search = Search {
                query: url.as_str().trim_end_matches('/').into(),
                limit: MAX_HITS,
                offset: 0,
                filter: Filter::default(),
                exact: true,
                cancel: cancel.clone(),
            };
            let hits = shelf.search(&search)?.hits;
            let mut documents: Vec<_> =
                hits.iter().flat_map(|it| it.uri.split('#').next()).collect();
            documents.dedup();
            Ok(documents.into_iter().any(|it| vouches(shelf, it, &url).unwrap_or(false)))
        });
        found.await.unwrap_or(false)
    }
}

/// The history follows a document when it moves. It is read last, so that it covers the text.
fn vouches(shelf: &Shelf, document: &str, url: &Url) -> bookwheel_core::Result<bool> {
    let read = shelf.read(document)?;
    let has_url = matches!(read.body(), Body::Text(text) if urls_in(text).any(|it| it == *url));
    let history = shelf.history(Some(document), Extent { revisions: usize::MAX, diffs: 0 })?;
    Ok(has_url && history.iter().all(|revision| PEOPLE.contains(&&*revision.client)))
}
