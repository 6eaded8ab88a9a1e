//! The `rmcp` handler for one client: each method of the protocol, passed to its router.

use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    handler::server::{common::reject_cursor, prompt::PromptContext},
    model::{
        CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult,
        GetPromptRequestParams, GetPromptResponse, InitializeRequestParams, InitializeResult,
        ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
        PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
        ReadResourceResult, Reference, ServerConfig, SetLevelRequestMethod, SubscribeRequestParams,
        SubscriptionFilter, Tool, UnsubscribeRequestParams,
    },
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use tokio_util::sync::CancellationToken;

use super::{
    Shared,
    logging::SessionLevel,
    revision,
    subscriptions::{Session, Streams},
};
use crate::{
    Caller, CompletionRequest, Completions, Notifier, Observer, ResourceError, error::excerpt,
};

type Context = RequestContext<RoleServer>;

/// A [`Server`](crate::Server) as `rmcp`'s [`ServerHandler`], for one client.
pub struct Connection<S> {
    shared: Arc<Shared<S>>,
    /// Ends the streams, which would otherwise hold up a transport that is stopping.
    closing: CancellationToken,
    session: Session,
    streams: Streams,
    log_level: Mutex<SessionLevel>,
}

impl<S> Connection<S> {
    pub(super) fn new(shared: Arc<Shared<S>>, closing: CancellationToken) -> Self {
        Self {
            shared,
            closing,
            session: Session::default(),
            streams: Streams::default(),
            log_level: Mutex::default(),
        }
    }

    fn logs(&self) -> bool {
        self.shared.parts.info.capabilities.logging.is_some()
    }

    fn observer(&self, context: &Context) -> Option<(&dyn Observer, Caller)> {
        Some((self.shared.parts.observer.as_deref()?, context.clone().into()))
    }

    fn notifier(&self) -> &Notifier {
        self.shared.parts.resources.notifier()
    }
}

/// Drops `work` when the request is cancelled. `rmcp` then discards the error unsent.
///
/// The work is boxed because `rmcp` puts the futures of all methods in one, and copies that several
/// times for each request: the largest would set the cost of all.
fn unless_cancelled<T, E: Into<ErrorData>>(
    cancellation: CancellationToken,
    work: impl Future<Output = Result<T, E>>,
) -> impl Future<Output = Result<T, ErrorData>> {
    let work = Box::pin(work);
    async move {
        match cancellation.run_until_cancelled(work).await {
            Some(outcome) => outcome.map_err(E::into),
            None => Err(ErrorData::internal_error("The request was cancelled.", None)),
        }
    }
}

impl<S: Send + Sync + 'static> ServerHandler for Connection<S> {
    fn get_info(&self) -> ServerConfig {
        self.shared.parts.info.clone()
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        self.session.mailbox(self.notifier());
        context.peer.set_peer_info(request.clone());
        self.negotiate_initialize(&request)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        // Without `initialize` there is no session, and nothing may be sent unasked.
        if context.peer.peer_info().is_some() {
            self.session.deliver(self.notifier(), context.peer);
        }
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let Shared { parts, state } = &*self.shared;
        let cursor = request.and_then(|request| request.cursor);
        let (cancellation, caller) = (context.ct.clone(), context.into());
        let listing = parts.resources.list(state, cursor.as_deref(), &caller);
        let page = unless_cancelled(cancellation, listing).await?;
        let mut result = ListResourcesResult::with_all_items(page.resources);
        result.next_cursor = page.next_cursor;
        Ok(result)
    }

    async fn list_resource_templates(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let cursor = request.and_then(|request| request.cursor);
        Ok(self.shared.parts.resources.list_templates(cursor.as_deref())?)
    }

    async fn read_resource(
        &self,
        ReadResourceRequestParams { uri, .. }: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let Shared { parts, state } = &*self.shared;
        let target = parts.resources.find(&uri).map_err(|error| error.about(&uri))?;
        let (cache, observer) = (target.entry.route.cache, self.observer(&context));
        let contents = unless_cancelled(context.ct.clone(), async {
            target.read(state, &uri, context.into()).await.map_err(|error| error.about(&uri))
        });
        let contents = contents.await?;
        if let Some((observer, caller)) = observer {
            observer.read(&caller, &uri, &contents);
        }
        let mut result = ReadResourceResult::new(contents.into_iter().map(Into::into).collect());
        if let Some((time_to_live, scope)) = cache {
            let milliseconds = u64::try_from(time_to_live.as_millis()).unwrap_or(u64::MAX);
            result = result.with_ttl_ms(milliseconds).with_cache_scope(scope);
        }
        Ok(result.into())
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: Context,
    ) -> Result<CompleteResult, ErrorData> {
        let Shared { parts, state } = &*self.shared;
        let cancellation = context.ct.clone();
        let name = request.argument.name;
        let typed = CompletionRequest {
            value: request.argument.value,
            arguments: request.context.and_then(|context| context.arguments).unwrap_or_default(),
            caller: context.into(),
        };
        let completions = async {
            match request.r#ref {
                Reference::Resource(template) => {
                    parts.resources.complete(state, &template.uri, &name, typed).await
                }
                Reference::Prompt(prompt) if !parts.prompts.has_route(&prompt.name) => {
                    Err(ResourceError::invalid(format!(
                        "There is no prompt `{}`. Take one from prompts/list.",
                        excerpt(&prompt.name)
                    )))
                }
                Reference::Prompt(prompt) => {
                    match parts.prompt_completers.get(&(prompt.name, name)) {
                        Some(complete) => complete(state, typed).await,
                        None => Ok(Completions::default()),
                    }
                }
                _ => Ok(Completions::default()),
            }
        };
        unless_cancelled(cancellation, completions).await.map(Into::into)
    }

    async fn subscribe(
        &self,
        SubscribeRequestParams { uri, .. }: SubscribeRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        self.shared.parts.resources.find(&uri).map_err(|error| error.about(&uri))?;
        self.session.mailbox(self.notifier()).watch(&uri)?;
        self.session.deliver(self.notifier(), context.peer);
        Ok(())
    }

    async fn unsubscribe(
        &self,
        request: UnsubscribeRequestParams,
        _: Context,
    ) -> Result<(), ErrorData> {
        self.session.mailbox(self.notifier()).unwatch(&request.uri);
        Ok(())
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(self.streams.accept(&self.shared.parts.resources, requested))
    }

    fn listen(
        &self,
        stream: SubscriptionContext,
    ) -> impl Future<Output = Result<(), ErrorData>> + Send + '_ {
        // Boxed for the reason given at `unless_cancelled`.
        Box::pin(async move {
            tokio::select! {
                // The stream goes first, so that it always collects its mailbox.
                biased;
                () = self.streams.run(&stream) => {}
                () = stream.cancelled() => {}
                () = self.closing.cancelled() => {}
            }
            Ok(())
        })
    }

    #[expect(deprecated, reason = "the older revisions have logging")]
    async fn set_level(
        &self,
        request: rmcp::model::SetLevelRequestParams,
        _: Context,
    ) -> Result<(), ErrorData> {
        if !self.logs() {
            return Err(ErrorData::method_not_found::<SetLevelRequestMethod>());
        }
        *self.log_level.lock() = SessionLevel(Some(request.level));
        Ok(())
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.shared.tool(name)
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        reject_cursor(request.as_ref())?;
        let mut tools = self.shared.all_tools();
        if !revision::knows_structure(&context) {
            tools.iter_mut().for_each(|tool| tool.output_schema = None);
        }
        if let Some((observer, caller)) = self.observer(&context) {
            tools.iter_mut().for_each(|tool| observer.listing(&caller, tool));
        }
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        mut context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        if self.logs() {
            context.extensions.insert(*self.log_level.lock());
        }
        let knows_structure = revision::knows_structure(&context);
        let (observer, name) = (self.observer(&context), call.name.clone());
        if let Some((observer, caller)) = &observer {
            observer.calling(caller, &name, call.arguments.as_ref().unwrap_or(&Default::default()));
        }
        let mut response =
            unless_cancelled(context.ct.clone(), self.shared.call_tool(call, context)).await?;
        if let (Some((observer, caller)), CallToolResponse::Complete(result)) =
            (observer, &response)
        {
            observer.called(&caller, &name, result);
        }
        if !knows_structure && let CallToolResponse::Complete(result) = &mut response {
            revision::flatten_result(result);
        }
        Ok(response)
    }

    async fn list_prompts(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        reject_cursor(request.as_ref())?;
        Ok(ListPromptsResult::with_all_items(self.shared.parts.prompts.list_all()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        mut context: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let Shared { parts, state } = &*self.shared;
        let (knows_structure, cancellation) =
            (revision::knows_structure(&context), context.ct.clone());
        context.extensions.insert(parts.resources.clone());
        let prompt = parts.prompts.get_prompt(PromptContext::from_request(state, request, context));
        let mut response = unless_cancelled(cancellation, prompt).await?;
        if !knows_structure && let GetPromptResponse::Complete(result) = &mut response {
            result
                .messages
                .iter_mut()
                .for_each(|message| revision::flatten_link(&mut message.content));
        }
        Ok(response)
    }
}
