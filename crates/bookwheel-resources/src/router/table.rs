//! The routes of a router, indexed by address, by tool name and by the order they came in.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use bookwheel_uri_template::{Matcher, Spans, canonical};

use super::{Entry, Target};
use crate::{
    ResourceError, RouteError,
    error::{excerpt, quoted_list},
};

/// Routes by the number they were given on arrival. Numbers are never reused, so a cursor that
/// holds one stays good while routes come and go.
pub(super) type Numbered<S> = BTreeMap<u64, Arc<Entry<S>>>;

pub(super) struct Table<S> {
    pub(super) fixed: Numbered<S>,
    pub(super) templates: Numbered<S>,
    pub(super) twins: BTreeMap<String, Arc<Entry<S>>>,
    pub(super) next_number: u64,
    /// The number of every route, by its canonical address or template.
    numbers: HashMap<String, u64>,
    matcher: Matcher<Arc<Entry<S>>>,
    other_tools: HashSet<String>,
}

impl<S> Default for Table<S> {
    fn default() -> Self {
        Self {
            fixed: BTreeMap::new(),
            templates: BTreeMap::new(),
            twins: BTreeMap::new(),
            next_number: 0,
            numbers: HashMap::new(),
            matcher: Matcher::default(),
            other_tools: HashSet::new(),
        }
    }
}

impl<S> Table<S> {
    /// Adds the entry, or changes nothing.
    pub(super) fn insert(&mut self, entry: Arc<Entry<S>>) -> Result<(), RouteError> {
        let address = entry.template.as_str();
        let collision = |existing: &Entry<S>| RouteError::Collision {
            added: address.to_owned(),
            existing: existing.template.to_string(),
        };
        if let Some(existing) = self.declared(address) {
            return Err(collision(existing));
        }
        let tool_name = entry.route.tool_name.clone();
        if let Some(name) = &tool_name
            && (self.twins.contains_key(name) || self.other_tools.contains(name))
        {
            return Err(RouteError::DuplicateTool(name.clone()));
        }
        let kind = if entry.template.is_fixed() {
            &mut self.fixed
        } else {
            self.matcher
                .insert(&entry.template, entry.clone())
                .map_err(|taken| collision(taken))?;
            &mut self.templates
        };
        kind.insert(self.next_number, entry.clone());
        self.numbers.insert(canonical(address).into_owned(), self.next_number);
        self.twins.extend(tool_name.map(|name| (name, entry.clone())));
        self.next_number += 1;
        Ok(())
    }

    pub(super) fn remove(&mut self, address: &str) -> Option<Arc<Entry<S>>> {
        let number = self.numbers.remove(canonical(address).as_ref())?;
        let entry = self.fixed.remove(&number).or_else(|| self.templates.remove(&number))?;
        if let Some(name) = &entry.route.tool_name {
            self.twins.remove(name);
        }
        if !entry.template.is_fixed() {
            self.matcher = Matcher::default();
            for kept in self.templates.values() {
                // These did not collide before, so they cannot now.
                let _ = self.matcher.insert(&kept.template, kept.clone());
            }
        }
        Some(entry)
    }

    /// Keeps twins, present and future, from taking the name of one of the server's own tools.
    pub(super) fn reserve_tool_name(&mut self, name: &str) -> Result<(), RouteError> {
        if self.twins.contains_key(name) {
            return Err(RouteError::DuplicateTool(name.to_owned()));
        }
        self.other_tools.insert(name.to_owned());
        Ok(())
    }

    /// The route that was declared with this address or template.
    pub(super) fn declared(&self, address: &str) -> Option<&Arc<Entry<S>>> {
        let number = self.numbers.get(canonical(address).as_ref())?;
        self.fixed.get(number).or_else(|| self.templates.get(number))
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Arc<Entry<S>>> {
        self.fixed.values().chain(self.templates.values())
    }

    pub(super) fn find(&self, uri: &str) -> Result<Target<S>, ResourceError> {
        let fixed = self.declared(uri).filter(|entry| entry.template.is_fixed());
        fixed
            .map(|entry| (entry, Spans::default()))
            .or_else(|| self.matcher.find(uri))
            .map(|(entry, spans)| Target { entry: entry.clone(), spans })
            .ok_or_else(|| self.unknown_address(uri))
    }

    /// Offers the routes with the same scheme, or all of them if there are none.
    fn unknown_address(&self, uri: &str) -> ResourceError {
        let scheme = |address: &str| address.split(':').next().map(str::to_ascii_lowercase);
        let wanted = scheme(uri);
        let addresses = || self.entries().map(|entry| entry.template.as_str());
        let mut alike = addresses().filter(|address| scheme(address) == wanted).peekable();
        let known =
            if alike.peek().is_some() { quoted_list(alike) } else { quoted_list(addresses()) };
        let uri = excerpt(uri);
        ResourceError::not_found(format!("No resource has the address {uri}. Addresses: {known}."))
    }
}
