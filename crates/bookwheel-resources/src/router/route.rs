//! The declaration of one fixed resource or template.

use std::{borrow::Cow, collections::HashMap, sync::Arc, time::Duration};

use rmcp::{
    handler::server::tool::schema_for_output,
    model::{Annotations, CacheScope, Icon, JsonObject, Resource},
};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

use crate::{
    CompletionRequest, Completions, Content, Handler, IntoContents, ListRequest, Outcome, Page,
    ReadRequest,
    handler::{BoxedHandler, boxed},
};

/// An address or template, the function that reads it, and what clients are told about it.
///
/// Nothing is checked until the route is added to a [`ResourceRouter`](crate::ResourceRouter).
#[must_use]
pub struct Route<S> {
    /// A template's entry is made from this too.
    pub(crate) listed: Resource,
    /// Only a type that was asked for; `listed` may hold the return type's default.
    pub(crate) mime_type: Option<Cow<'static, str>>,
    pub(crate) cache: Option<(Duration, CacheScope)>,
    pub(crate) reader: BoxedHandler<S, ReadRequest, Vec<Content>>,
    pub(crate) lister: Option<BoxedHandler<S, ListRequest, Page>>,
    pub(crate) completers: HashMap<String, BoxedHandler<S, CompletionRequest, Completions>>,
    pub(crate) param_schemas: HashMap<String, Value>,
    pub(crate) output_schema: Option<Arc<JsonObject>>,
    pub(crate) tool_name: Option<String>,
    pub(crate) open_world: bool,
}

impl<S: Send + Sync + 'static> Route<S> {
    /// A route whose `address` is fixed, or a template with `{x}`, `{+x}` and `{?a,b}`.
    pub fn new<R: IntoContents + 'static>(
        name: impl Into<String>,
        address: impl Into<String>,
        read: impl for<'s> Handler<'s, S, ReadRequest, R>,
    ) -> Self {
        Self {
            listed: Resource::new(address, name),
            mime_type: None,
            cache: None,
            reader: boxed(read, R::into_contents),
            lister: None,
            completers: HashMap::new(),
            param_schemas: HashMap::new(),
            output_schema: None,
            tool_name: None,
            open_world: false,
        }
        .listed_as::<R>()
    }

    /// A route that always gives `content`, and is listed with its size and MIME type.
    pub fn constant(name: impl Into<String>, address: impl Into<String>, content: Content) -> Self {
        let size = content.as_bytes().len() as u64;
        let mime_type = content.mime_type().to_owned();
        let read = move |_: &S, _: ReadRequest| std::future::ready(content.clone());
        Self::new(name, address, read).with_size(size).with_mime_type(mime_type)
    }

    /// Lists the route with `R`'s MIME type, for a function that converts its own `R`.
    #[doc(hidden)]
    pub fn listed_as<R: IntoContents>(mut self) -> Self {
        self.listed.mime_type = R::MIME_TYPE.map(str::to_owned);
        self
    }

    /// The name that a host shows to people.
    pub fn with_title(mut self, title: impl Into<String>) -> Self {
        self.listed.title = Some(title.into());
        self
    }

    /// What the resource holds. The twin tool has the same description.
    pub fn with_description(mut self, description: impl Into<String>) -> Self {
        self.listed.description = Some(description.into());
        self
    }

    /// The MIME type, in place of the return type's. A [`Content`] can still name its own.
    pub fn with_mime_type(mut self, mime_type: impl Into<Cow<'static, str>>) -> Self {
        let mime_type = mime_type.into();
        self.listed.mime_type = Some(mime_type.to_string());
        self.mime_type = Some(mime_type);
        self
    }

    /// The size in bytes. Only a fixed resource shows it.
    pub fn with_size(mut self, bytes: u64) -> Self {
        self.listed.size = Some(bytes);
        self
    }

    /// Adds an icon.
    pub fn with_icon(mut self, icon: Icon) -> Self {
        self.listed.icons.get_or_insert_default().push(icon);
        self
    }

    /// The audience, priority and date.
    pub fn with_annotations(mut self, annotations: Annotations) -> Self {
        self.listed.annotations = Some(annotations);
        self
    }

    /// How long a read may be reused, and by whom. Revisions before 2026-07-28 are not told.
    pub fn with_cache(mut self, time_to_live: Duration, scope: CacheScope) -> Self {
        self.cache = Some((time_to_live, scope));
        self
    }

    /// Puts the template's instances in `resources/list`, after the fixed resources and the
    /// instances of templates that were added earlier.
    pub fn with_lister<R: Outcome<Page> + 'static>(
        mut self,
        list: impl for<'s> Handler<'s, S, ListRequest, R>,
    ) -> Self {
        self.lister = Some(boxed(list, R::into_result));
        self
    }

    /// Completes the placeholder `name`.
    pub fn with_completer<R: Outcome<Completions> + 'static>(
        mut self,
        name: impl Into<String>,
        complete: impl for<'s> Handler<'s, S, CompletionRequest, R>,
    ) -> Self {
        self.completers.insert(name.into(), boxed(complete, R::into_result));
        self
    }

    /// Declares a placeholder's type, which is otherwise text. The twin tool's schema shows it,
    /// with the `description` unless that is empty, and the values of an enum complete.
    pub fn with_param<T: JsonSchema>(mut self, name: impl Into<String>, description: &str) -> Self {
        let settings = SchemaSettings::draft2020_12().with(|flat| flat.inline_subschemas = true);
        let mut schema = settings.into_generator().subschema_for::<T>();
        if !description.is_empty() {
            schema.insert("description".to_owned(), description.into());
        }
        self.param_schemas.insert(name.into(), schema.to_value());
        self
    }

    /// Adds a read-only twin tool, whose arguments are the placeholders.
    pub fn with_tool(mut self, name: impl Into<String>) -> Self {
        self.tool_name = Some(name.into());
        self
    }

    /// Declares that reads give a `T` as JSON, so that the twin tool answers with structure too.
    pub fn with_output<T: JsonSchema + 'static>(mut self) -> Self {
        self.output_schema = Some(schema_for_output::<T>());
        self
    }

    /// Marks the twin tool as one that reaches outside the server, as a web search does.
    pub fn with_open_world(mut self) -> Self {
        self.open_world = true;
        self
    }
}
