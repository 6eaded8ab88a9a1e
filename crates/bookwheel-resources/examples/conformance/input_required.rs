//! The suite's tools that need more input, in the way of 2026-07-28: answer with the questions,
//! and be called again with the responses.

use rmcp::{
    ErrorData, RoleServer,
    handler::server::tool::{InputResponses, RequestState},
    model::{CallToolResponse, CallToolResult, ContentBlock, InputRequiredResult},
    service::RequestContext,
    tool, tool_router,
};
use serde_json::{Map, Value, json};

use crate::{Fixture, questions};

type Reply = Result<CallToolResponse, ErrorData>;

pub fn ask(questions: Value, state: Option<String>) -> Result<InputRequiredResult, ErrorData> {
    let questions = serde_json::from_value(questions)
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
    Ok(InputRequiredResult::new(Some(questions), state))
}

/// The part of the response to the question `key` that is at `pointer`, as text.
pub fn answer(
    InputResponses(responses): &InputResponses,
    key: &str,
    pointer: &str,
) -> Option<String> {
    let part = responses.as_ref()?.get(key)?.pointer(pointer)?;
    Some(part.as_str().map_or_else(|| part.to_string(), str::to_owned))
}

fn done(text: String) -> Reply {
    Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into())
}

#[tool_router(router = input_required_tools, vis = "pub(crate)")]
impl Fixture {
    /// Asks the user's name.
    #[tool]
    fn test_input_required_result_elicitation(&self, responses: InputResponses) -> Reply {
        match answer(&responses, "user_name", "/content/name") {
            Some(name) => done(format!("Hello, {name}!")),
            None => Ok(ask(json!({"user_name": questions::name()}), None)?.into()),
        }
    }

    /// Asks the user's name, with no request of its own on the stream.
    #[tool]
    fn test_streaming_elicitation(&self, responses: InputResponses) -> Reply {
        self.test_input_required_result_elicitation(responses)
    }

    /// Asks the client's model.
    #[tool]
    fn test_input_required_result_sampling(&self, responses: InputResponses) -> Reply {
        let question = questions::sampling("What is the capital of France?");
        match answer(&responses, "capital_question", "/content/text") {
            Some(text) => done(text),
            None => Ok(ask(json!({"capital_question": question}), None)?.into()),
        }
    }

    /// Asks for the client's roots.
    #[tool]
    fn test_input_required_result_list_roots(&self, responses: InputResponses) -> Reply {
        match answer(&responses, "client_roots", "/roots") {
            Some(roots) => done(format!("Roots: {roots}")),
            None => Ok(ask(json!({"client_roots": questions::roots()}), None)?.into()),
        }
    }

    /// Asks for confirmation, and checks the state that comes back with it.
    #[tool]
    fn test_input_required_result_request_state(
        &self,
        responses: InputResponses,
        state: RequestState,
    ) -> Reply {
        match (self.open(state)?, answer(&responses, "confirm", "/content/ok")) {
            (Some(_), Some(confirmed)) => done(format!("state-ok, confirmed: {confirmed}")),
            _ => self.ask_with_state(
                json!({"confirm": questions::form("Please confirm", &[("ok", "boolean")])}),
                "",
            ),
        }
    }

    /// The same, for the scenario that alters the state.
    #[tool]
    fn test_input_required_result_tampered_state(
        &self,
        responses: InputResponses,
        state: RequestState,
    ) -> Reply {
        self.test_input_required_result_request_state(responses, state)
    }

    /// Asks three things at once.
    #[tool]
    fn test_input_required_result_multiple_inputs(
        &self,
        responses: InputResponses,
        state: RequestState,
    ) -> Reply {
        let wanted = [
            ("user_name", "/content/name"),
            ("greeting", "/content/text"),
            ("client_roots", "/roots"),
        ];
        let answers: Option<Vec<_>> =
            wanted.iter().map(|(key, pointer)| answer(&responses, key, pointer)).collect();
        if let (Some(_), Some(answers)) = (self.open(state)?, answers) {
            return done(answers.join("; "));
        }
        let greeting = questions::sampling("Generate a greeting");
        self.ask_with_state(json!({"user_name": questions::name(), "greeting": greeting, "client_roots": questions::roots()}), "")
    }

    /// Asks two things in turn, and keeps the first answer in the state.
    #[tool]
    fn test_input_required_result_multi_round(
        &self,
        responses: InputResponses,
        state: RequestState,
    ) -> Reply {
        let name = answer(&responses, "step1", "/content/name");
        let color = answer(&responses, "step2", "/content/color");
        match (self.open(state)?, name, color) {
            (Some(name), _, Some(color)) => done(format!("{name} likes {color}.")),
            (Some(_), Some(name), None) => {
                let question =
                    questions::form("Step 2: What is your favorite color?", &[("color", "string")]);
                self.ask_with_state(json!({"step2": question}), &name)
            }
            _ => self.ask_with_state(json!({"step1": questions::name()}), ""),
        }
    }

    /// Asks only what the client has said that it can answer.
    #[tool]
    fn test_input_required_result_capabilities(
        &self,
        InputResponses(responses): InputResponses,
        context: RequestContext<RoleServer>,
    ) -> Reply {
        let client = context.client_capabilities().unwrap_or_default();
        let mut possible = Map::new();
        possible.extend(client.elicitation.map(|_| ("user_name".into(), questions::name())));
        possible
            .extend(client.sampling.map(|_| ("greeting".into(), questions::sampling("Say hello"))));
        possible.extend(client.roots.map(|_| ("client_roots".into(), questions::roots())));
        if responses.is_some() || possible.is_empty() {
            return done("Nothing is left to ask.".into());
        }
        Ok(ask(possible.into(), None)?.into())
    }

    fn ask_with_state(&self, questions: Value, state: &str) -> Reply {
        Ok(ask(questions, Some(self.codec.seal(state.as_bytes())))?.into())
    }

    fn open(&self, RequestState(sealed): RequestState) -> Result<Option<String>, ErrorData> {
        let opened = sealed.map(|sealed| self.codec.open(&sealed)).transpose();
        let state = opened.map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        Ok(state.map(|state| String::from_utf8_lossy(&state).into_owned()))
    }
}
