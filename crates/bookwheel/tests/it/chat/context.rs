//! Staying within the model's context.

use std::fs::File;

use serde_json::json;

use super::mock::{Reply, call, say};
use super::{Setting, streams};
use crate::support::{assert_has, failed};

#[test]
fn a_long_chat_drops_whole_turns_and_keeps_its_pins() {
    let read = call("read_doc_contents", json!({"doc_id": "long.md"}));
    let setting = Setting::new((0..30).flat_map(|_| [read.clone(), say(&"word ".repeat(200))]));
    setting.home.write("long.md", "Text. ".repeat(2000));
    let questions: String = (0..30).map(|number| format!("Question {number}?\r\n")).collect();
    std::fs::write(setting.home.path("lines"), format!("\u{feff}/pin leave.md\n{questions}"))
        .unwrap();
    let mut command = setting.command(&["--context", "8000"]);
    let (_, notes) = streams(command.stdin(File::open(setting.home.path("lines")).unwrap()));

    assert_eq!(notes.matches("the oldest messages are left out").count(), 1);
    assert_eq!(setting.model.requests().len(), 60);
    for request in setting.model.requests() {
        let text = request.text();
        assert!(text.len() + request.body["tools"].to_string().len() < 8000 * 3);
        assert_eq!(text.matches("Ninety days.").count(), 1);
        assert_eq!(request.body["messages"][1]["role"], "user");
        assert_eq!(text.matches("long.md\"}").count(), request.tool_results().len());
    }
    let last = setting.model.last().text();
    assert!(last.contains("Question 28?") && !last.contains("Question 0?"));
}

#[test]
fn the_size_is_learnt_from_the_server_or_from_its_refusal() {
    let error = json!({"message": "request exceeds the available context size", "n_ctx": 2048});
    let setting = Setting::new([Reply::Status(400, json!({"error": error})), say("Fits.")]);
    let models = json!({"data": [{"id": "small", "max_model_len": 16_000}]});
    setting.model.put("/v1/models", "application/json", models);
    setting.home.write("long.md", "Text. ".repeat(20_000));
    let (answer, notes) = streams(&mut setting.command(&["-p", "@long.md"]));
    assert_eq!(answer, "Fits.\n");
    assert_has(&notes, &["within 2048 tokens", "no room for"]);
    let sizes: Vec<usize> = setting.model.requests().iter().map(|it| it.text().len()).collect();
    assert!((20_000..48_000).contains(&sizes[0]) && (1000..6144).contains(&sizes[1]), "{sizes:?}");
}

#[test]
fn a_message_that_cannot_fit_is_refused_whole() {
    let setting = Setting::new([]);
    let message = failed(&mut setting.command(&["--context", "1000", "-p", &"a ".repeat(2000)]), 1);
    assert_has(&message, &["does not fit", "--context"]);
    assert!(setting.model.requests().is_empty());
}

#[test]
fn a_refusal_that_cutting_does_not_cure_costs_nothing() {
    let setting = Setting::new([say(&"word ".repeat(1500))]);
    setting.model.add(vec![Reply::Status(413, json!("too large")); 4]);
    let screen = setting.screen(&[]);
    screen.send("First question", "word word");
    screen.press("Second\r");
    screen.wait_for("cutting it did not help");
    screen.wait_for_input("Second");
    assert!(!setting.model.last().text().contains("First question"));

    setting.model.add([say("Mended.")]);
    screen.send("", "Mended.");
    assert_has(&setting.model.last().text(), &["First question"]);
    assert_eq!(setting.model.last().tool_names(), setting.model.requests()[0].tool_names());
}
