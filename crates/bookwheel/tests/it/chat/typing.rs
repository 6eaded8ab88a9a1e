//! The menu, the keys, and answers on a screen.

use std::os::unix::fs::PermissionsExt;

use super::Setting;
use super::mock::{Reply, say};
use super::screen::ROWS;
use crate::support::assert_has;

const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";

#[test]
fn the_menu_offers_documents_then_their_sections() {
    let setting = Setting::new([say("Read.")]);
    setting.home.write("AI security.md", "# AI\n\n## Keys\n\nRotate them.\n\n## Logs\n\nNone.\n");
    let screen = setting.screen(&[]);
    screen.press("See @");
    screen.wait_for("notes/leave.md");
    screen.wait_for("docs://status");
    screen.press("aisec");
    screen.wait_for_input("See @aisec");
    screen.wait_for("› notes/AI security.md");
    screen.press("\r");
    screen.wait_for_input("See @\"notes/AI security.md\"");
    screen.press("#");
    screen.wait_for("notes/AI security.md#logs");
    screen.press(DOWN);
    screen.wait_for("› notes/AI security.md#keys");
    screen.press("\t");
    screen.wait_for_input("See @\"notes/AI security.md#keys\"");
    screen.send(".", "Read.");
    let text = setting.model.last().text();
    assert!(text.contains("Rotate them.") && !text.contains("None."));
}

#[test]
fn the_menu_keeps_out_of_the_way() {
    let setting = Setting::new([say("One."), say("Two."), say("Three.")]);
    let screen = setting.screen(&[]);
    screen.press("Mail ann@l");
    screen.wait_for_input("Mail ann@l");
    screen.send("", "One.");

    screen.press("About @leave.md");
    screen.wait_for("› notes/leave.md");
    screen.send("", "Two.");

    // Keys that come faster than the menu is painted pick nothing from what it showed before.
    screen.press("@");
    screen.wait_for("› notes/");
    screen.press("AI sec\t or @lv\t");
    screen.wait_for_input("@\"notes/AI security.md\" or @notes/leave.md");
    screen.press(" @doc");
    screen.wait_for("› ");
    screen.press("\x1b");
    screen.wait_until_gone("› ");
    screen.send("s://tags", "Three.");
}

#[test]
fn the_menu_reaches_every_page_of_the_listing_and_follows_its_changes() {
    let setting = Setting::new([]);
    (0..1100).for_each(|number| setting.home.write(&format!("many/{number}.md"), "Text."));
    setting.home.run(&["index"]);
    let screen = setting.screen(&[]);
    screen.press("@leave");
    screen.wait_for("› notes/leave.md");
    setting.home.write("zebra\x1b[2J.md", "New.");
    crate::support::eventually(|| {
        screen.press("\x15@zebra");
        screen.text().contains("› notes/zebra\\u{1b}[2J.md")
    });
}

#[test]
fn a_slash_lists_prompts_and_commands_and_completes_arguments() {
    let setting = Setting::new([say("Summary.")]);
    setting.home.write("tagged.md", "---\ntags: [holidays]\n---\nText.\n");
    setting.home.run(&["index"]);
    let screen = setting.screen(&[]);
    screen.press("/");
    screen.wait_for("/summarize_topic TOPIC");
    screen.wait_for("/pin [NAME]");
    screen.press("sumarize_topic x\r");
    screen.wait_for("Did you mean /summarize_topic?");
    screen.wait_for_input("/sumarize_topic x");
    screen.press("\x15/summ\t\r");
    screen.wait_for("Usage: /summarize_topic TOPIC");
    screen.wait_for_input("/summarize_topic");
    screen.press("hol");
    screen.wait_for("› holidays");
    screen.send("\t", "Summary.");
    assert_has(&setting.model.last().text(), &["about this topic: holidays\n"]);
    screen.send("/tools", "Asks first. Delete a document");
    screen.send("/help", "Stop an answer");
}

#[test]
fn an_answer_streams_as_rendered_markdown_and_ctrl_c_stops_only_that() {
    let stalled = Reply::Stall("# Title\n\nSo **very** far\n\n- one \x1b[2J\n- and ");
    let list = super::mock::call("list_documents", serde_json::json!({}));
    let setting = Setting::new([stalled, list, say("Still here."), say("Afresh.")]);
    let screen = setting.screen(&[]);
    screen.press("Tell me\r");
    screen.wait_for("• and");
    assert_has(&screen.text(), &["> Tell me\nTitle\n\nSo very far\n\n• one \\u{1b}[2J"]);
    assert!(screen.is_bold("very") && !screen.is_bold("far"));
    screen.press("\x03");
    screen.wait_for("Stopped.");
    screen.wait_for_input("");

    screen.send("Go on", "Still here.");
    assert_has(&setting.model.last().text(), &["Tell me", "So **very** far", "notes/leave.md"]);
    screen.send("/clear", "forgotten");
    screen.send("New", "Afresh.");
    assert!(!setting.model.last().text().contains("Tell me"));
    screen.leave();
}

#[test]
fn an_answer_longer_than_the_screen_has_each_line_once() {
    let lines: Vec<String> = (0..ROWS * 3).map(|it| format!("Item {it} of the list")).collect();
    let markdown: String = lines.iter().map(|line| format!("- *{line}*\n\n")).collect();
    let setting = Setting::new([say(&(markdown + "Over."))]);
    let screen = setting.screen(&[]);
    screen.send("List", "Over.");
    let shown = screen.lines();
    assert_eq!(shown.iter().filter_map(|it| it.strip_prefix("• ")).collect::<Vec<_>>(), lines);
}

#[test]
fn what_was_typed_is_kept_in_private_and_a_paste_is_one_message() {
    let setting = Setting::new([say("One."), say("Two.")]);
    let screen = setting.screen(&[]);
    screen.send("\x1b[200~First line\rsecond line\x1b[201~", "One.");
    assert_has(&setting.model.last().text(), &["First line\nsecond line"]);
    screen.send("Remember me", "Two.");
    screen.leave();

    let screen = setting.screen(&[]);
    screen.press(UP);
    screen.wait_for_input("Remember me");
    let directory = setting.home.path("home/data/chat").metadata().unwrap();
    assert_eq!(directory.permissions().mode() & 0o077, 0);
}
