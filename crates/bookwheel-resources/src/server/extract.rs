//! Parameters that a tool can take, beside those that `rmcp` offers.

use std::borrow::Cow;

use rmcp::{
    ErrorData,
    handler::server::{
        common::{Extension, FromContextPart},
        prompt::PromptContext,
        tool::ToolCallContext,
    },
    model::JsonObject,
};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;

use crate::{Notifier, ResourceRouter, error::excerpt};

/// The arguments of a `#[tool]` or `#[prompt]`. It stands in for `rmcp`'s type of the same name,
/// and also names the argument when its own type refuses it, as a date does `2027-02-30`.
#[derive(Clone, Debug)]
pub struct Parameters<P>(pub P);

impl<P: DeserializeOwned> Parameters<P> {
    fn parse(arguments: Option<JsonObject>) -> Result<Self, ErrorData> {
        let arguments = serde_json::Value::Object(arguments.unwrap_or_default());
        serde_path_to_error::deserialize(arguments).map(Self).map_err(|error| {
            let cause = excerpt(&error.inner().to_string());
            // By this opening, `rmcp` knows to turn the error into a tool error.
            let message = match error.path().iter().next() {
                Some(_) => format!("failed to deserialize parameters: `{}`: {cause}", error.path()),
                None => format!("failed to deserialize parameters: {cause}"),
            };
            ErrorData::invalid_params(message, None)
        })
    }
}

impl<P: JsonSchema> JsonSchema for Parameters<P> {
    fn schema_name() -> Cow<'static, str> {
        P::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        P::json_schema(generator)
    }
}

impl<S, P: DeserializeOwned> FromContextPart<ToolCallContext<'_, S>> for Parameters<P> {
    fn from_context_part(context: &mut ToolCallContext<S>) -> Result<Self, ErrorData> {
        Self::parse(context.arguments.take())
    }
}

impl<S, P: DeserializeOwned> FromContextPart<PromptContext<'_, S>> for Parameters<P> {
    fn from_context_part(context: &mut PromptContext<S>) -> Result<Self, ErrorData> {
        Self::parse(context.arguments.take())
    }
}

impl<S: 'static> FromContextPart<ToolCallContext<'_, S>> for ResourceRouter<S> {
    fn from_context_part(context: &mut ToolCallContext<S>) -> Result<Self, ErrorData> {
        Extension::from_context_part(context).map(|Extension(router)| router)
    }
}

impl<S: 'static> FromContextPart<PromptContext<'_, S>> for ResourceRouter<S> {
    fn from_context_part(context: &mut PromptContext<S>) -> Result<Self, ErrorData> {
        Extension::from_context_part(context).map(|Extension(router)| router)
    }
}

impl<S: 'static> FromContextPart<ToolCallContext<'_, S>> for Notifier {
    fn from_context_part(context: &mut ToolCallContext<S>) -> Result<Self, ErrorData> {
        ResourceRouter::<S>::from_context_part(context).map(|router| router.notifier().clone())
    }
}
