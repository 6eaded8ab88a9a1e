//! Providers, their wire formats, keys and failures.

use serde_json::json;

use super::mock::{Reply, call, say};
use super::{Setting, streams};
use crate::support::{assert_has, failed, succeeded};

const KEYS: [(&str, &str); 2] = [("ANTHROPIC_API_KEY", "sk-ant"), ("OPENAI_API_KEY", "sk-open")];

#[test]
fn each_format_carries_a_mention_two_calls_and_their_results() {
    for (model, path, key) in [
        ("claude-sonnet-5", "/v1/messages", Some("sk-ant")),
        ("gpt-4.1", "/v1/chat/completions", Some("Bearer sk-open")),
        ("gpt-5.4-mini", "/v1/responses", Some("Bearer sk-open")),
        ("ollama::gpt-4-like", "/api/chat", None),
    ] {
        let reads = ["sick-days", "parental-leave"]
            .map(|part| ("read_doc_contents", json!({"doc_id": format!("leave.md#{part}")})));
        let setting = Setting::new([Reply::Calls(reads.into()), say("It is **ten** days.")]);
        let arguments = ["--model", model, "--context", "32000", "-p", "See @\"AI security.md\"."];
        assert_eq!(succeeded(setting.bare(&arguments).envs(KEYS)), "It is **ten** days.\n");

        let [first, second] = &setting.model.requests()[..] else { panic!("{model}") };
        assert_eq!(first.path, path);
        let sent = first.headers.get("x-api-key").or(first.headers.get("authorization"));
        assert_eq!(sent.map(String::as_str), key);
        assert_has(&first.text(), &["doc://notes/AI%20security.md", "No secrets."]);
        assert_has(&first.body["tools"].to_string(), &["search_knowledge"]);
        assert_has(&second.text(), &["No secrets.", "Ten.", "Ninety days."]);
    }
}

#[test]
fn a_base_url_needs_no_key_or_slash_and_gets_no_other_providers_key() {
    for ending in ["/v1", "/v1/", "/v1/chat/completions"] {
        let setting = Setting::new([say("Hello.")]);
        let url = format!("{}{ending}", setting.model.url);
        let arguments = ["--base-url", &url, "--model", "claude-or-gpt-high", "-p", "Hi"];
        assert_eq!(succeeded(setting.bare(&arguments).envs(KEYS)), "Hello.\n");
        assert_eq!(setting.model.last().body["model"], "claude-or-gpt-high");
        for request in setting.model.all_requests() {
            let headers = format!("{:?}", request.headers);
            assert!(!headers.contains("sk-") && !headers.contains("authorization"), "{headers}");
        }
    }
}

#[test]
fn a_base_url_gets_its_own_key_which_no_error_repeats() {
    let refusal = json!({"error": {"message": "Incorrect key: sk-mine"}});
    let setting = Setting::new([Reply::Status(401, refusal)]);
    let message =
        failed(setting.command(&["-p", "Hi"]).env("BOOKWHEEL_CHAT_API_KEY", "sk-mine"), 1);
    assert_eq!(setting.model.last().headers["authorization"], "Bearer sk-mine");
    assert_has(&message, &["401", "Incorrect key: [the key]", "Check BOOKWHEEL_CHAT_API_KEY"]);
}

#[test]
fn with_no_model_it_says_how_to_get_one() {
    let setting = Setting::new([]);
    let message = failed(&mut setting.bare(&["-p", "Hi"]), 1);
    assert_has(&message, &["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "ollama pull", "--base-url"]);
    let message = failed(&mut setting.bare(&["--model", "claude-sonnet-5", "-p", "Hi"]), 1);
    assert_has(&message, &["Set ANTHROPIC_API_KEY"]);
    assert_has(&failed(&mut setting.bare(&["--base-url", "box:80"]), 2), &["such as http://"]);
}

#[test]
fn the_model_defaults_to_a_keys_and_then_to_ollamas_first() {
    let setting = Setting::new([say("One."), say("Two.")]);
    let models = json!({"models": [{"name": "nomic-embed-text:latest"}, {"name": "qwen3:4b"}]});
    setting.model.put("/api/tags", "application/json", models);
    succeeded(&mut setting.bare(&["-p", "Hi"]));
    assert_eq!(setting.model.last().body["model"], "qwen3:4b");
    succeeded(setting.bare(&["-p", "Hi"]).envs(KEYS));
    assert_eq!(setting.model.last().path, "/v1/messages");
}

#[test]
fn a_broken_or_empty_answer_is_a_failure() {
    let setting = Setting::new([Reply::Break("Half of "), say("")]);
    assert_has(&failed(&mut setting.command(&["-p", "Hi"]), 1), &["broke off"]);
    assert_has(&failed(&mut setting.command(&["-p", "Hi"]), 1), &["empty answer"]);
}

#[test]
fn a_model_that_takes_no_tools_still_answers() {
    let refusal = Reply::Status(400, json!({"error": "tiny does not support tools"}));
    let setting = Setting::new([refusal, say("Ten.")]);
    let (answer, notes) = streams(&mut setting.command(&["-p", "@leave.md"]));
    assert_eq!(answer, "Ten.\n");
    assert_has(&notes, &["takes no tools"]);
    assert!(setting.model.last().tool_names().is_empty());
}

#[test]
fn a_failed_request_keeps_what_was_typed() {
    let busy = Reply::Status(429, json!({"error": {"message": "Slow down"}}));
    let setting = Setting::new([busy, call("list_documents", json!({})), say("At last.")]);
    let screen = setting.screen(&[]);
    screen.press("A long question\r");
    screen.wait_for("Slow down");
    screen.wait_for_input("A long question");
    screen.send("", "At last.");
    assert_eq!(setting.model.last().text().matches("A long question").count(), 1);
}

#[test]
fn a_finished_stream_needs_no_end_mark_and_plain_json_is_named() {
    let read = |id| ("read_doc_contents", json!({"doc_id": id}));
    let calls = Reply::Calls(vec![read("leave.md"), read("AI security.md")]);
    let setting = Setting::new([calls, say("All there.")].map(|it| Reply::Unended(it.into())));
    assert_eq!(succeeded(&mut setting.command(&["-p", "Hi"])), "All there.\n");
    assert_has(&setting.model.last().tool_results().concat(), &["Ninety days.", "No secrets."]);

    let choice =
        json!({"message": {"role": "assistant", "content": "Hi"}, "finish_reason": "stop"});
    setting.model.add([Reply::Status(200, json!({"choices": [choice]}))]);
    assert_has(&failed(&mut setting.command(&["-p", "Hi"]), 1), &["plain JSON"]);
}
