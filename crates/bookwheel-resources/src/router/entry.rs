//! A route that has been checked, and the things that can be asked of it.

use std::sync::Arc;

use bookwheel_uri_template::{Spans, UriTemplate};
use rmcp::model::{ResourceTemplate, Tool};

use super::twin;
use crate::{
    Caller, CompletionRequest, Completions, Content, ReadRequest, ResourceError, Route, RouteError,
    error::{excerpt, quoted_list},
    schema::choices,
};

pub(crate) struct Entry<S> {
    pub(crate) template: Arc<UriTemplate>,
    pub(crate) route: Route<S>,
    pub(crate) twin: Option<Tool>,
}

/// An entry, and where an address has the values for it.
pub(crate) struct Target<S> {
    pub(crate) entry: Arc<Entry<S>>,
    pub(super) spans: Spans,
}

impl<S> Entry<S> {
    pub(super) fn new(route: Route<S>) -> Result<Self, RouteError> {
        let address = || route.listed.uri.clone();
        let template: UriTemplate = (route.listed.uri.parse())
            .map_err(|cause| RouteError::Malformed { address: address(), cause })?;
        let mut mentioned = route.completers.keys().chain(route.param_schemas.keys());
        if let Some(name) = mentioned.find(|name| template.names().all(|known| known != *name)) {
            return Err(RouteError::UnknownPlaceholder { address: address(), name: name.clone() });
        }
        if template.is_fixed() && route.lister.is_some() {
            return Err(RouteError::FixedWithLister(address()));
        }
        let twin = twin::describe(&route, &template);
        Ok(Self { template: Arc::new(template), route, twin })
    }

    pub(super) fn listed_template(&self) -> ResourceTemplate {
        let listed = self.route.listed.clone();
        let mut template = ResourceTemplate::new(listed.uri, listed.name);
        template.title = listed.title;
        template.description = listed.description;
        template.mime_type = listed.mime_type;
        template.icons = listed.icons;
        template.annotations = listed.annotations;
        template
    }

    pub(super) async fn complete(
        &self,
        state: &S,
        name: &str,
        request: CompletionRequest,
    ) -> Result<Completions, ResourceError> {
        if let Some(complete) = self.route.completers.get(name) {
            return complete(state, request).await;
        }
        if self.template.names().all(|known| known != name) {
            let (name, known) = (excerpt(name), quoted_list(self.template.names()));
            return Err(ResourceError::invalid(format!(
                "{} has no placeholder `{name}`. Its placeholders: {known}.",
                self.template
            )));
        }
        let values = self.route.param_schemas.get(name).and_then(choices).unwrap_or_default();
        Ok(request.matching(values.into_iter().filter_map(twin::as_text)))
    }
}

impl<S> Target<S> {
    pub(crate) async fn read(
        self,
        state: &S,
        uri: &str,
        caller: Caller,
    ) -> Result<Vec<Content>, ResourceError> {
        let Entry { template, route, .. } = &*self.entry;
        let request = ReadRequest::new(uri.into(), template.clone(), self.spans, caller)?;
        let mut contents = (route.reader)(state, request).await?;
        if contents.is_empty() {
            let uri = excerpt(uri);
            return Err(ResourceError::not_found(format!("There is nothing at {uri}.")));
        }
        for content in &mut contents {
            content.fill_in(uri, route.mime_type.as_ref());
        }
        Ok(contents)
    }
}
