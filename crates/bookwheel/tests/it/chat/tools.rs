//! The loop of tool calls, and what the user is asked before one.

use serde_json::{Value, json};

use super::mock::{Reply, call, say};
use super::{LEAVE, Setting, streams};
use crate::support::{assert_has, failed, succeeded};

fn edit(old: &str, new: &str) -> (&'static str, Value) {
    ("edit_document", json!({"doc_id": "leave.md", "old_str": old, "new_str": new}))
}

fn editing(old: &str, new: &str) -> Reply {
    Reply::Calls(vec![edit(old, new)])
}

#[test]
fn a_change_is_shown_and_made_only_if_the_user_allows_it() {
    let setting = Setting::new([editing("Ten.", "Two.\x1b[2J"), say("Left.")]);
    let screen = setting.screen(&[]);
    // Keys that were typed ahead answer nothing.
    screen.press("Change it\ry\r");
    screen.answer("Allow it?", "n");
    screen.wait_for("Left.");
    assert_has(&screen.text(), &["doc_id: \"leave.md\"", "- Ten.", "+ Two.\\u{1b}[2J"]);
    assert_has(setting.model.last().tool_results()[0], &["declined"]);
    assert_eq!(setting.home.text("leave.md"), LEAVE);

    let delete = call("delete_document", json!({"doc_id": "AI security.md"}));
    setting.model.add([editing("Ten.", "Six."), editing("Six.", "Nine."), delete, say("Made.")]);
    screen.wait_for_input("");
    screen.press("Again\r");
    screen.answer("[a]lways for edit_document", "a");
    screen.wait_for("- No secrets.");
    screen.answer("[a]lways for delete_document", "y");
    screen.wait_for("Made.");
    assert_has(&setting.home.text("leave.md"), &["Nine."]);
    assert!(!setting.home.note("AI security.md").exists());
    assert_has(&setting.home.run(&["history"]), &["bookwheel-chat"]);
}

#[test]
fn a_replacement_is_shown_against_what_is_there_and_ctrl_c_declines_it() {
    let content = "## Sick days\n\nTwelve.\n";
    let replace = json!({"doc_id": "leave.md#sick-days", "mode": "replace", "content": content});
    let setting = Setting::new([call("write_section", replace), say("Fine.")]);
    let screen = setting.screen(&[]);
    screen.press("Replace it\r");
    screen.wait_for("Allow it?");
    assert_has(&screen.text(), &["  ## Sick days", "- Ten.", "+ Twelve."]);
    screen.press("\x03");
    screen.wait_for("Stopped.");
    screen.wait_for_input("");
    screen.send("Never mind", "Fine.");
    assert_has(setting.model.last().tool_results()[0], &["The user stopped this call"]);
}

#[test]
fn with_p_changes_need_their_flag_and_then_run_in_order() {
    let read = ("read_doc_contents", json!({"doc_id": "leave.md"}));
    let calls = Reply::Calls(vec![read.clone(), edit("Ten.", "Six."), edit("Six.", "Two."), read]);
    let setting = Setting::new([calls.clone(), say("No."), calls.clone(), say("No.")]);
    let (_, notes) = streams(&mut setting.command(&["-p", "Edit", "--allow-fetches"]));
    assert_has(&notes, &["--allow-writes"]);
    succeeded(&mut setting.command(&["-p", "Edit", "--read-only"]));
    assert!(!setting.model.last().tool_names().contains(&"edit_document"));
    assert_eq!(setting.home.text("leave.md"), LEAVE);

    setting.model.add([calls, say("Yes.")]);
    succeeded(&mut setting.command(&["-p", "Edit", "--allow-writes"]));
    let request = setting.model.last();
    assert_has(request.tool_results()[0], &["Ten."]);
    assert_has(request.tool_results()[3], &["Two."]);
}

#[test]
fn bad_calls_go_back_to_the_model_as_errors() {
    let calls = vec![
        ("fly", json!({})),
        ("search_knowledge", json!("{\"query\": \"cut sh")),
        ("read_doc_contents", json!({"doc_id": "laeve.md"})),
        ("list_documents", json!("")),
    ];
    let setting = Setting::new([Reply::Calls(calls), say("Sorry.")]);
    succeeded(&mut setting.command(&["-p", "Go"]));
    let request = setting.model.last();
    let expected =
        ["no tool `fly`", "JSON object", "closest are: notes/leave.md", "notes/leave.md"];
    assert_eq!(request.tool_results().len(), expected.len());
    for (result, expected) in request.tool_results().into_iter().zip(expected) {
        assert_has(result, &[expected]);
    }
}

#[test]
fn the_loop_is_bounded() {
    let setting = Setting::new(vec![call("list_documents", json!({})); 30]);
    assert_has(&failed(&mut setting.command(&["-p", "Go"]), 1), &["after 20 rounds"]);
    assert_eq!(setting.model.requests().len(), 21);
}
