//! Building a request to a provider or to GitHub.

use reqwest::{Client, RequestBuilder};
use serde_json::Value;
use url::Url;

/// A request to a service that the user has chosen, so that its address needs no guard.
pub(crate) struct Call {
    pub(super) url: Url,
    headers: Vec<(&'static str, String)>,
    json: Option<Value>,
}

impl Call {
    pub fn new(base: &Url, path: &[&str]) -> Self {
        let mut url = base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        Self { url, headers: Vec::new(), json: None }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.url.query_pairs_mut().append_pair(name, &value.to_string());
        self
    }

    pub fn with_some(self, name: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |call, value| call.with(name, value))
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Makes it a POST of these fields, but for those that are null.
    pub fn with_json(self, mut json: Value) -> Self {
        if let Some(fields) = json.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        Self { json: Some(json), ..self }
    }

    /// The same call to another URL, unless that would take its headers to another server.
    pub fn redirected(self, location: &str) -> Option<Self> {
        let url = self.url.join(location).ok().filter(|url| url.origin() == self.url.origin())?;
        Some(Self { url, ..self })
    }

    pub(super) fn request(&self, client: &Client) -> RequestBuilder {
        let request = match &self.json {
            Some(json) => (client.post(self.url.clone()).body(json.to_string()))
                .header("content-type", "application/json"),
            None => client.get(self.url.clone()),
        };
        self.headers.iter().fold(request, |it, (name, value)| it.header(*name, value))
    }
}
