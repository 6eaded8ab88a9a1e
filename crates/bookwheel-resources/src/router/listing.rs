//! `resources/list` and `resources/templates/list`, and their cursors.

use std::sync::Arc;

use rmcp::model::{ListResourceTemplatesResult, ResourceTemplate};

use super::{Entry, ResourceRouter};
use crate::{Caller, ListRequest, PAGE_SIZE, Page, ResourceError};

/// Where a list goes on. Each variant holds the number of the first route to look at.
enum Cursor {
    Fixed(u64),
    /// With the lister's own cursor, if it has been started.
    Instances(u64, Option<String>),
    Templates(u64),
}

impl Cursor {
    fn encode(&self) -> Option<String> {
        Some(match self {
            Self::Fixed(number) => format!("f.{number}"),
            Self::Instances(number, None) => format!("i.{number}"),
            Self::Instances(number, Some(own)) => format!("i.{number}.{own}"),
            Self::Templates(number) => format!("t.{number}"),
        })
    }

    fn decode(text: &str, next_number: u64) -> Option<Self> {
        let mut fields = text.splitn(3, '.');
        let kind = fields.next()?;
        let number = fields.next()?.parse().ok().filter(|number| *number < next_number)?;
        match (kind, fields.next()) {
            ("f", None) => Some(Self::Fixed(number)),
            ("i", own) => Some(Self::Instances(number, own.map(str::to_owned))),
            ("t", None) => Some(Self::Templates(number)),
            _ => None,
        }
    }
}

impl<S> ResourceRouter<S> {
    /// One page of `resources/list`: the fixed resources, then each template's instances.
    ///
    /// A page is filled from as many listers as it takes, since some hosts read only the first.
    pub async fn list(
        &self,
        state: &S,
        cursor: Option<&str>,
        caller: &Caller,
    ) -> Result<Page, ResourceError> {
        let (mut page, first, mut own_cursor) = match self.decode(cursor, Cursor::Fixed(0))? {
            Cursor::Fixed(first) => (self.fixed_page(first), 0, None),
            Cursor::Instances(first, own_cursor) => (Page::default(), first, own_cursor),
            Cursor::Templates(_) => return Err(ResourceError::invalid_cursor()),
        };
        if page.next_cursor.is_some() {
            return Ok(page);
        }
        for (number, entry) in self.templates_with_listers(first) {
            let Some(list) = &entry.route.lister else { continue };
            if page.resources.len() >= PAGE_SIZE {
                page.next_cursor = Cursor::Instances(number, None).encode();
                break;
            }
            // If the cursor's own route has been removed, the next one starts from its beginning.
            let cursor = own_cursor.take().filter(|_| number == first);
            let mut instances = list(state, ListRequest { cursor, caller: caller.clone() }).await?;
            for instance in instances.resources.iter_mut().filter(|one| one.mime_type.is_none()) {
                instance.mime_type.clone_from(&entry.route.listed.mime_type);
            }
            page.resources.append(&mut instances.resources);
            if instances.next_cursor.is_some() {
                page.next_cursor = Cursor::Instances(number, instances.next_cursor).encode();
                break;
            }
        }
        Ok(page)
    }

    /// One page of `resources/templates/list`.
    pub fn list_templates(
        &self,
        cursor: Option<&str>,
    ) -> Result<ListResourceTemplatesResult, ResourceError> {
        let Cursor::Templates(first) = self.decode(cursor, Cursor::Templates(0))? else {
            return Err(ResourceError::invalid_cursor());
        };
        let table = self.table.read();
        let mut rest = table.templates.range(first..);
        let templates: Vec<ResourceTemplate> =
            rest.by_ref().take(PAGE_SIZE).map(|(_, entry)| entry.listed_template()).collect();
        let mut result = ListResourceTemplatesResult::with_all_items(templates);
        result.next_cursor =
            rest.next().and_then(|(number, _)| Cursor::Templates(*number).encode());
        Ok(result)
    }

    fn decode(&self, cursor: Option<&str>, start: Cursor) -> Result<Cursor, ResourceError> {
        cursor.map_or(Ok(start), |text| {
            Cursor::decode(text, self.table.read().next_number)
                .ok_or_else(ResourceError::invalid_cursor)
        })
    }

    fn fixed_page(&self, first: u64) -> Page {
        let table = self.table.read();
        let mut rest = table.fixed.range(first..);
        let listed = rest.by_ref().take(PAGE_SIZE).map(|(_, entry)| entry.route.listed.clone());
        Page {
            resources: listed.collect(),
            next_cursor: rest.next().and_then(|(number, _)| Cursor::Fixed(*number).encode()),
        }
    }

    fn templates_with_listers(&self, first: u64) -> Vec<(u64, Arc<Entry<S>>)> {
        let table = self.table.read();
        let listed =
            table.templates.range(first..).filter(|(_, entry)| entry.route.lister.is_some());
        listed.map(|(number, entry)| (*number, entry.clone())).collect()
    }
}
