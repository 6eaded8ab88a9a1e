//! Saved searches: those in the settings, and those in a text that all processes share.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::refuse;
use crate::search::check_text;
use crate::text::clipped;
use crate::{Country, Error, Kind, Query, Result, Settings, SharedText, Since};

const VERSION: u64 = 1;
const MAX_SEARCHES: usize = 500;
const MAX_NAME_CHARACTERS: usize = 100;
const ROWS: usize = 15;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedSearch {
    pub query: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Since>,
}

impl SavedSearch {
    pub fn into_query(self) -> Query {
        let Self { query: text, since } = self;
        Query { text, kind: Kind::Web, rows: ROWS, country: Country::US, since }
    }
}

type Searches = BTreeMap<String, SavedSearch>;

#[derive(Serialize, Deserialize)]
struct Stored<Body> {
    version: u64,
    #[serde(default)]
    searches: Body,
}

/// Names match in any letter case. The methods block.
pub struct SavedSearches {
    configured: Searches,
    text: Arc<dyn SharedText>,
}

impl SavedSearches {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        for (name, search) in &settings.saved_searches {
            check(name, search)
                .map_err(|error| Error::Invalid(format!("`saved_searches.{name}`: {error}")))?;
        }
        Ok(Self {
            configured: settings.saved_searches.clone(),
            text: settings.stored_searches.clone(),
        })
    }

    /// Those in the settings, which win over a stored search of the same name.
    pub fn configured(&self) -> &Searches {
        &self.configured
    }

    pub fn all(&self) -> Result<Searches> {
        let mut all = self.load()?;
        all.retain(|name, _| known_as(&self.configured, name).is_none());
        all.extend(self.configured.clone());
        Ok(all)
    }

    pub fn get(&self, name: &str) -> Result<SavedSearch> {
        if let Some(known) = known_as(&self.configured, name) {
            return Ok(self.configured[&known].clone());
        }
        let mut all = self.all()?;
        known_as(&all, name).and_then(|known| all.remove(&known)).ok_or_else(|| unknown(name, &all))
    }

    /// Gives the search that it replaces.
    pub fn save(&self, name: &str, search: SavedSearch) -> Result<Option<SavedSearch>> {
        check(name, &search)?;
        self.change(name, |stored, old| {
            if stored.len() >= MAX_SEARCHES {
                refuse!("there are {MAX_SEARCHES} saved searches already. Delete one first.");
            }
            stored.insert(name.trim().to_owned(), search);
            Ok(old)
        })
    }

    pub fn delete(&self, name: &str) -> Result<SavedSearch> {
        self.change(name, |_, old| match old {
            Some(old) => Ok(old),
            None => Err(unknown(name, &self.all()?)),
        })
    }

    /// Takes the named search out, and stores what `edit` then leaves.
    fn change<T>(
        &self,
        name: &str,
        edit: impl FnOnce(&mut Searches, Option<SavedSearch>) -> Result<T>,
    ) -> Result<T> {
        if let Some(known) = known_as(&self.configured, name) {
            refuse!("`{known}` is set under [saved_searches] in config.toml. Change it there.");
        }
        let (mut edit, mut outcome) = (Some(edit), None);
        let updated = self.text.update(&mut |text| {
            let edit = edit.take()?;
            let edited = self.parse(text).and_then(|mut searches| {
                let old = known_as(&searches, name).and_then(|known| searches.remove(&known));
                Ok((edit(&mut searches, old)?, Stored { version: VERSION, searches }))
            });
            let text = edited.as_ref().ok().and_then(|it| serde_json::to_string_pretty(&it.1).ok());
            outcome = Some(edited.map(|it| it.0));
            text
        });
        updated.map_err(|cause| Error::State { path: self.text.place(), cause })?;
        outcome.expect("an update that succeeds has called its change")
    }

    fn load(&self) -> Result<Searches> {
        self.parse(
            self.text.read().map_err(|cause| Error::State { path: self.text.place(), cause })?,
        )
    }

    fn parse(&self, text: Option<String>) -> Result<Searches> {
        let Some(text) = text else { return Ok(Searches::new()) };
        let damaged = |cause| Error::Damaged { path: self.text.place(), cause };
        let stored: Stored<serde_json::Value> = serde_json::from_str(&text).map_err(damaged)?;
        if stored.version > VERSION {
            return Err(Error::Newer { path: self.text.place(), found: stored.version });
        }
        serde_json::from_value(stored.searches).map_err(damaged)
    }
}

fn known_as(searches: &Searches, name: &str) -> Option<String> {
    let name = name.trim().to_lowercase();
    searches.keys().find(|known| known.to_lowercase() == name).cloned()
}

fn check(name: &str, search: &SavedSearch) -> Result<()> {
    // In an address, a name of dots alone would be a step up.
    if !name.contains(char::is_alphanumeric)
        || name.contains(char::is_control)
        || name.chars().count() > MAX_NAME_CHARACTERS
    {
        refuse!(
            "the name must be one line of up to {MAX_NAME_CHARACTERS} characters, with a letter \
             or a digit."
        );
    }
    check_text(&search.query)
}

fn unknown(name: &str, all: &Searches) -> Error {
    let names: Vec<_> = all.keys().map(String::as_str).collect();
    let available = match names.is_empty() {
        true => "There are none yet: use save_search, or [saved_searches] in config.toml.".into(),
        false => format!("The saved searches are: {}", clipped(&names.join(", "), 2000)),
    };
    Error::NotFound(format!("there is no saved search `{}`. {available}", clipped(name, 100)))
}
