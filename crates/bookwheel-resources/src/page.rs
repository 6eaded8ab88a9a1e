//! Listing a template's instances, a page at a time.

use rmcp::model::Resource;

use crate::{Caller, ResourceError};

/// How many entries the router puts on a page before it gives out a cursor.
pub const PAGE_SIZE: usize = 100;

/// A request for one page of a template's instances.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListRequest {
    /// `None` for the first page; then the [`Page::next_cursor`] of the page before. It has been
    /// through the client, so answer a strange one with [`ResourceError::invalid_cursor`].
    pub cursor: Option<String>,
    /// Who is asking.
    pub caller: Caller,
}

impl ListRequest {
    /// Cuts the requested page out of all the instances, with their offset as the cursor.
    pub fn page(&self, all: impl IntoIterator<Item = Resource>) -> Result<Page, ResourceError> {
        let offset: usize = match &self.cursor {
            Some(cursor) => cursor.parse().map_err(|_| ResourceError::invalid_cursor())?,
            None => 0,
        };
        let mut rest = all.into_iter().skip(offset);
        let resources = rest.by_ref().take(PAGE_SIZE).collect();
        Ok(Page { resources, next_cursor: rest.next().map(|_| (offset + PAGE_SIZE).to_string()) })
    }
}

/// Some resources, and the way to the next ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    /// An instance without a MIME type takes its template's.
    pub resources: Vec<Resource>,
    /// Any text that the lister can go on from; `None` on the last page.
    pub next_cursor: Option<String>,
}

/// Adds a date to `rmcp`'s [`Resource`] builder.
pub trait WithLastModified {
    /// Sets `annotations.lastModified`. The time must print as ISO 8601.
    fn with_last_modified(self, time: impl ToString) -> Self;
}

impl WithLastModified for Resource {
    fn with_last_modified(mut self, time: impl ToString) -> Self {
        self.annotations.get_or_insert_default().last_modified = Some(time.to_string());
        self
    }
}
