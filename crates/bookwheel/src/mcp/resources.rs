//! The resources, their lists and completions, and who is told when one changes.

use bookwheel_core::{Body, Changes, Document, Extent, Filter, Order, Shelf, fuzzy};
use bookwheel_resources::prelude::*;
use bookwheel_resources::{Raw, WithLastModified};
use serde::Serialize;

use super::Bookwheel;

/// Some hosts fetch every page at each start, and others only the first.
const LIST_PAGE: usize = 500;
const HISTORY: Extent = Extent { revisions: 10_000, diffs: 0 };
/// Each is followed by a document's id.
const VIEWS: [&str; 5] =
    ["doc://", "docs://documents/", "docs://outline/", "docs://history/", "docs://original/"];

#[resource_router(vis = "pub(super)")]
impl Bookwheel {
    /// The id of every document.
    #[resource("docs://documents", title = "All documents", mime_type = "application/json")]
    async fn documents(&self) -> Answer<Content> {
        self.json(|shelf| Ok(shelf.all_ids()?.iter().map(ToString::to_string).collect::<Vec<_>>()))
            .await
    }

    /// Every tag, with the number of documents that have it.
    #[resource("docs://tags", title = "Tags", mime_type = "application/json")]
    async fn tags(&self) -> Answer<Content> {
        self.json(Shelf::tags).await
    }

    /// What is indexed, pending and skipped, with the reasons.
    #[resource("docs://status", title = "Index status", mime_type = "application/json")]
    async fn status(&self) -> Answer<Content> {
        self.json(Shelf::status).await
    }

    /// A text file as it is, or any other format as Markdown. Add #heading-slug, #L10-L20 or #page=3 for a part.
    #[resource("doc://{+doc_id}", title = "Document", list = Self::list, complete(doc_id = Self::complete_id))]
    async fn document(&self, doc_id: Raw) -> Answer<Content> {
        self.run(move |shelf, _| shelf.read(&address(&doc_id)).map(|it| content(&it))).await
    }

    /// The same as doc://.
    #[resource("docs://documents/{+doc_id}", title = "Document, by its id", complete(doc_id = Self::complete_id))]
    async fn document_by_id(&self, doc_id: Raw) -> Answer<Content> {
        self.document(doc_id).await
    }

    /// A document's headings with their addresses and sizes, its tags, and its links in and out.
    #[resource("docs://outline/{+doc_id}", title = "Outline", mime_type = "application/json", complete(doc_id = Self::complete_id))]
    async fn outline(&self, doc_id: Raw) -> Answer<Content> {
        self.json(move |shelf| shelf.outline(&address(&doc_id))).await
    }

    /// A document's revisions, the newest first: when, by whom, what changed, and an address to read each.
    #[resource("docs://history/{+doc_id}", title = "History", mime_type = "application/json", complete(doc_id = Self::complete_id))]
    async fn history(&self, doc_id: Raw) -> Answer<Content> {
        self.json(move |shelf| shelf.history(Some(&address(&doc_id)), HISTORY)).await
    }

    /// The file's own bytes.
    #[resource("docs://original/{+doc_id}", title = "Original file", complete(doc_id = Self::complete_id))]
    async fn original(&self, doc_id: Raw) -> Answer<Content> {
        self.run(move |shelf, _| shelf.read_original(&address(&doc_id)).map(|it| content(&it)))
            .await
    }

    /// The documents that have a tag, or one nested under it.
    #[resource("docs://tags/{tag}", title = "Documents with a tag", mime_type = "application/json", complete(tag = Self::complete_tag))]
    async fn tagged(&self, tag: String) -> Answer<Content> {
        let filter = Filter { tags: vec![tag], ..Filter::default() };
        self.json(move |shelf| Ok(shelf.list(&filter, Order::ById, None, usize::MAX)?.documents))
            .await
    }
}

impl Bookwheel {
    /// A commit's message, files and diff, by FOLDER/REV or by its hash.
    #[resource("commit://{+commit}", title = "Commit", mime_type = "text/markdown", complete(commit = Self::complete_commit))]
    pub(super) async fn commit(&self, commit: String) -> Answer<String> {
        self.commit_anywhere(commit).await
    }

    async fn json<T: Serialize>(
        &self,
        value: impl FnOnce(&Shelf) -> bookwheel_core::Result<T> + Send + 'static,
    ) -> Answer<Content> {
        self.run(|shelf, _| value(shelf).map(|value| Content::json(&value))).await?
    }

    async fn list(&self, request: ListRequest) -> Answer<Page> {
        let list = move |shelf: &Shelf, _: &_| {
            shelf.list(&Filter::default(), Order::NewestFirst, request.cursor.as_deref(), LIST_PAGE)
        };
        let listing = self.run(list).await?;
        let resources = listing.documents.into_iter().map(|it| {
            let resource =
                Resource::new(it.uri, it.id).with_title(it.title).with_mime_type(it.mime_type);
            resource.with_size(it.size).with_last_modified(it.modified)
        });
        Ok(Page { resources: resources.collect(), next_cursor: listing.next_cursor })
    }

    async fn complete_id(&self, request: CompletionRequest) -> Answer<Completions> {
        let completed = self.run(move |shelf, _| shelf.complete(&request.value)).await?;
        Ok(Completions::new(completed.values).with_total(completed.total))
    }

    pub(super) async fn complete_tag(&self, request: CompletionRequest) -> Answer<Completions> {
        let tags = self.run(|shelf, _| shelf.tags()).await?;
        Ok(Completions::new(fuzzy(
            request.value.trim_start_matches('#'),
            tags.into_iter().map(|it| it.tag),
        )))
    }

    pub(super) async fn complete_commit(&self, request: CompletionRequest) -> Answer<Completions> {
        Ok(request.matching(self.run(|shelf, _| Ok(shelf.recent_commits())).await?))
    }
}

fn address(Raw(doc_id): &Raw) -> String {
    let is_whole = bookwheel_core::strip_scheme(doc_id).is_some();
    if is_whole { doc_id.clone() } else { format!("doc://{doc_id}") }
}

pub fn content(document: &Document) -> Content {
    let content = match document.body() {
        Body::Text(text) => Content::text(
            [document.repeated_header(0).filter(|_| document.is_converted()).unwrap_or(""), text]
                .concat(),
        ),
        Body::Bytes(bytes) => Content::blob(bytes),
    };
    let content = content.with_mime_type(document.mime_type);
    // An old address names the new one.
    if document.moved_from.is_some() { content.with_uri(document.uri()) } else { content }
}

/// Tells each subscriber whose resource the changes touch.
pub fn announce(notifier: &Notifier, shelf: &Shelf, changes: &Changes) {
    let Some(shelf) = &changes.seen_from(shelf) else { return };
    notifier.updated_where(|uri| {
        let after = |prefix: &str| {
            uri.split_at_checked(prefix.len()).filter(|it| it.0.eq_ignore_ascii_case(prefix))
        };
        match VIEWS.iter().find_map(|view| after(view)) {
            Some((view, id)) => {
                let reference = address(&Raw(id.to_owned()));
                changes.touch(shelf, &reference)
                    || (view.ends_with("outline/") && changes.may_link_to(&reference))
            }
            None if let Some((_, tag)) = after("docs://tags/") => changes.touch_tag(tag),
            None if after("docs://tags").is_some() => changes.tags,
            None if after("docs://documents").is_some() => changes.list,
            None => after("docs://status").is_some(),
        }
    });
    if changes.list {
        notifier.list_changed();
    }
}
