//! One MCP server, made of resources, `rmcp`'s tools and prompts, and the state that they share.

mod arguments;
mod connection;
mod extract;
mod logging;
mod observer;
mod revision;
mod subscriptions;
mod tools;

use std::{collections::HashMap, sync::Arc};

use rmcp::{
    handler::server::router::{prompt::PromptRouter, tool::ToolRouter},
    model::{Implementation, ServerCapabilities, ServerConfig},
};
use tokio_util::sync::CancellationToken;

pub use self::{
    connection::Connection, extract::Parameters, logging::ClientLog, observer::Observer,
};
use crate::{
    CompletionRequest, Completions, Handler, Notifier, Outcome, ResourceRouter, RouteError,
    handler::{BoxedHandler, boxed},
};

/// A server for any number of clients, in every revision of the protocol that `rmcp` speaks.
///
/// Beside routing, it does this for every tool:
///
/// - Arguments are checked against the schema first. One that is missing, unknown, out of range or
///   of the wrong type gets a tool error that names it.
/// - Clients older than 2025-06-18 get text in place of structured content and resource links.
/// - The future of a cancelled call is dropped, as is that of a read, listing or completion.
///
/// Clones are the same server.
pub struct Server<S> {
    shared: Arc<Shared<S>>,
}

struct Shared<S> {
    parts: ServerBuilder<S>,
    state: S,
}

impl<S> Clone for Server<S> {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone() }
    }
}

impl<S: Send + Sync + 'static> Server<S> {
    /// Starts a server that introduces itself with this name and version.
    pub fn builder(name: impl Into<String>, version: impl Into<String>) -> ServerBuilder<S> {
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_resources_subscribe()
            .enable_tools()
            .enable_tool_list_changed()
            .build();
        ServerBuilder {
            info: ServerConfig::new(capabilities)
                .with_server_info(Implementation::new(name, version)),
            resources: ResourceRouter::new(),
            tools: ToolRouter::new(),
            prompts: PromptRouter::new(),
            prompt_completers: HashMap::new(),
            has_read_resource_tool: false,
            duplicate: None,
            observer: None,
        }
    }

    /// The state that handlers are given.
    pub fn state(&self) -> &S {
        &self.shared.state
    }

    /// The router, to read through or to change.
    pub fn resources(&self) -> &ResourceRouter<S> {
        &self.shared.parts.resources
    }

    /// The way to tell this server's clients of changes.
    pub fn notifier(&self) -> &Notifier {
        self.resources().notifier()
    }

    /// A handler for one client, to serve on any transport of `rmcp`'s.
    pub fn connection(&self) -> Connection<S> {
        self.connection_until(CancellationToken::new())
    }

    pub(crate) fn connection_until(&self, closing: CancellationToken) -> Connection<S> {
        Connection::new(self.shared.clone(), closing)
    }
}

/// The parts of a [`Server`], before it has its state.
#[must_use]
pub struct ServerBuilder<S> {
    info: ServerConfig,
    resources: ResourceRouter<S>,
    tools: ToolRouter<S>,
    prompts: PromptRouter<S>,
    /// By the names of the prompt and of the argument.
    prompt_completers: HashMap<(String, String), BoxedHandler<S, CompletionRequest, Completions>>,
    has_read_resource_tool: bool,
    duplicate: Option<RouteError>,
    observer: Option<Arc<dyn Observer>>,
}

impl<S: Send + Sync + 'static> ServerBuilder<S> {
    /// The name that a host shows to people.
    pub fn with_title(mut self, title: impl Into<String>) -> Self {
        self.info.server_info.title = Some(title.into());
        self
    }

    /// What a model is told about using the server.
    pub fn with_instructions(mut self, instructions: impl Into<String>) -> Self {
        self.info.instructions = Some(instructions.into());
        self
    }

    /// Serves this router, in place of any given before. Join several with [`ResourceRouter::merge`].
    pub fn with_resources(mut self, resources: ResourceRouter<S>) -> Self {
        self.resources = resources;
        self
    }

    /// Adds tools to those given before. A name that is taken fails [`Self::build`].
    pub fn with_tools(mut self, tools: ToolRouter<S>) -> Self {
        for route in tools {
            if self.tools.has_route(route.name()) {
                self.duplicate = Some(RouteError::DuplicateTool(route.name().to_owned()));
            }
            self.tools.add_route(route);
        }
        self
    }

    /// Adds a tool `read_resource(uri)` that reaches every resource.
    pub fn with_read_resource_tool(mut self) -> Self {
        self.has_read_resource_tool = true;
        self
    }

    /// Adds prompts to those given before. A name that is taken fails [`Self::build`].
    pub fn with_prompts(mut self, prompts: PromptRouter<S>) -> Self {
        if let Some(name) = prompts.map.keys().find(|name| self.prompts.has_route(name)) {
            self.duplicate = Some(RouteError::DuplicatePrompt(name.to_string()));
        }
        self.prompts.merge(prompts);
        self
    }

    /// Completes one argument of one prompt.
    pub fn with_prompt_completer<R: Outcome<Completions> + 'static>(
        mut self,
        prompt: impl Into<String>,
        argument: impl Into<String>,
        complete: impl for<'s> Handler<'s, S, CompletionRequest, R>,
    ) -> Self {
        self.prompt_completers
            .insert((prompt.into(), argument.into()), boxed(complete, R::into_result));
        self
    }

    /// Declares the logging capability, so that tools can take a [`ClientLog`].
    pub fn with_logging(mut self) -> Self {
        self.info.capabilities.logging.get_or_insert_default();
        self
    }

    /// Shows every call and read to this observer, in place of any given before.
    pub fn with_observer(mut self, observer: Arc<dyn Observer>) -> Self {
        self.observer = Some(observer);
        self
    }

    /// Makes the server, unless two tools or two prompts have one name.
    pub fn build(self, state: S) -> Result<Server<S>, RouteError> {
        if let Some(duplicate) = self.duplicate {
            return Err(duplicate);
        }
        if self.has_read_resource_tool {
            if self.tools.has_route(tools::READ_RESOURCE) {
                return Err(RouteError::DuplicateTool(tools::READ_RESOURCE.to_owned()));
            }
            self.resources.reserve_tool_name(tools::READ_RESOURCE)?;
        }
        self.tools.map.keys().try_for_each(|name| self.resources.reserve_tool_name(name))?;
        Ok(Server { shared: Arc::new(Shared { parts: self, state }) })
    }
}
