//! Who is asking.

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer,
    handler::server::common::{AsRequestContext, FromContextPart},
    service::RequestContext,
};

/// The client behind a request. Add a parameter of this type to a resource, tool or prompt.
#[derive(Clone, Debug)]
pub struct Caller(Option<Arc<RequestContext<RoleServer>>>);

impl Caller {
    /// The program itself, reading with no MCP client.
    pub const fn local() -> Self {
        Self(None)
    }

    /// The name that the client gave itself, in whichever revision it speaks. It is not verified.
    pub fn client_name(&self) -> Option<String> {
        self.context()?.client_info().map(|client| client.name)
    }

    /// What the bearer hook of [`HttpOptions`](crate::HttpOptions) returned for this request.
    #[cfg(feature = "http")]
    pub fn identity<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.context()?.extensions.get::<hyper::http::request::Parts>()?.extensions.get()
    }

    /// `rmcp`'s view of the request, for its peer, progress token and cancellation.
    pub fn context(&self) -> Option<&RequestContext<RoleServer>> {
        self.0.as_deref()
    }
}

impl From<RequestContext<RoleServer>> for Caller {
    fn from(context: RequestContext<RoleServer>) -> Self {
        Self(Some(Arc::new(context)))
    }
}

impl<C: AsRequestContext> FromContextPart<C> for Caller {
    fn from_context_part(context: &mut C) -> Result<Self, ErrorData> {
        Ok(context.as_request_context().clone().into())
    }
}
