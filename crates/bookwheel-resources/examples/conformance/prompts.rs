//! The suite's prompts.

use bookwheel_resources::Parameters;
use rmcp::{
    ErrorData,
    handler::server::tool::InputResponses,
    model::{ContentBlock, GetPromptResponse, GetPromptResult, PromptMessage, Role},
    prompt, prompt_router,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    Fixture, PIXEL,
    input_required::{answer, ask},
    questions,
};

#[derive(Deserialize, JsonSchema)]
struct Pair {
    arg1: String,
    arg2: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Embedding {
    resource_uri: String,
}

fn user(text: impl Into<String>) -> PromptMessage {
    PromptMessage::new_text(Role::User, text)
}

#[prompt_router(vis = "pub(crate)")]
impl Fixture {
    /// One message.
    #[prompt]
    fn test_simple_prompt(&self) -> Vec<PromptMessage> {
        vec![user("This is a simple prompt for testing.")]
    }

    /// A message that holds both arguments.
    #[prompt]
    fn test_prompt_with_arguments(
        &self,
        Parameters(Pair { arg1, arg2 }): Parameters<Pair>,
    ) -> Vec<PromptMessage> {
        vec![user(format!("Prompt with arguments: arg1='{arg1}', arg2='{arg2}'"))]
    }

    /// A resource, and a message about it.
    #[prompt]
    fn test_prompt_with_embedded_resource(
        &self,
        Parameters(embedding): Parameters<Embedding>,
    ) -> Vec<PromptMessage> {
        let text = "Embedded resource content for testing.";
        let resource = ContentBlock::embedded_text(embedding.resource_uri, text);
        vec![
            PromptMessage::new(Role::User, resource),
            user("Please process the embedded resource above."),
        ]
    }

    /// An image, and a message about it.
    #[prompt]
    fn test_prompt_with_image(&self) -> Vec<PromptMessage> {
        let image = PromptMessage::new_image(Role::User, PIXEL, "image/png", None, None);
        vec![image, user("Please analyze the image above.")]
    }

    /// Asks the user for its context first.
    #[prompt]
    fn test_input_required_result_prompt(
        &self,
        responses: InputResponses,
    ) -> Result<GetPromptResponse, ErrorData> {
        let question =
            questions::form("What context should the prompt use?", &[("context", "string")]);
        Ok(match answer(&responses, "user_context", "/content/context") {
            Some(context) => GetPromptResult::new(vec![user(format!("Context: {context}"))]).into(),
            None => ask(json!({"user_context": question}), None)?.into(),
        })
    }
}
