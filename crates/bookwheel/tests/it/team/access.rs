//! What a token may not read shows nowhere.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Team;
use super::replica::{Caller, await_end, await_update, events};
use crate::support::{assert_has, column, failed};
use crate::web::mock::{Mock, Response};

const OPEN: [(&str, &str); 2] = [
    ("notes/plan.md", "# Plan\n\ngears #work [[budget]] [b](../vault/budget.md)\n"),
    ("guide/start.md", "# Start\n\ngears and levers [[plan]]\n"),
];
const HIDDEN: [(&str, &str); 2] = [
    (
        "vault/budget.md",
        "# Zanzibar\n\ngears gears #work #zanzibar [[plan]] [p](../notes/plan.md)\n",
    ),
    ("vault/plan.md", "gears levers zanzibar"),
];
/// Ways to name a hidden document, or to get one suggested.
const GUESSES: [&str; 7] = [
    "vault/budget.md",
    "budget.md",
    "budgets",
    "vault",
    "notes/../vault/plan.md",
    "/vault/plan.md",
    "plan.md",
];

/// For each tool, the calls to try with a guess.
fn calls(tool: &str, guess: &str) -> Vec<Value> {
    match tool {
        "search_knowledge" => vec![
            json!({"query": "gears levers zanzibar"}),
            json!({"query": "gears", "exact": true}),
            json!({"query": "gears", "path": guess}),
        ],
        "list_documents" => vec![json!({}), json!({"path": guess}), json!({"tag": "work"})],
        "read_doc_contents" => ["", "#revision=1", "#revision=2"]
            .map(|part| json!({"doc_id": format!("{guess}{part}")}))
            .to_vec(),
        "add_document" => vec![json!({"title": "T", "content": "c", "path": guess})],
        "edit_document" => vec![json!({"doc_id": guess, "old_str": "gears gears", "new_str": "x"})],
        "write_section" => vec![json!({"doc_id": guess, "content": "more"})],
        "tag_documents" => {
            vec![
                json!({"doc_ids": [guess], "add": ["a"]}),
                json!({"with_tag": "work", "add": ["b"]}),
            ]
        }
        "move_document" => vec![
            json!({"doc_id": guess, "to": "notes/moved.md"}),
            json!({"doc_id": "notes/moved.md", "to": "doc://vault/budget.md"}),
        ],
        "delete_document" => vec![json!({"doc_id": guess})],
        "restore_document" => {
            vec![json!({"doc_id": guess}), json!({"doc_id": guess, "revision": 9999})]
        }
        "read_commit" => vec![json!({"commit": format!("{guess}/HEAD")})],
        "save_page" => vec![json!({"url": format!("doc://{guess}"), "path": guess})],
        "read_page" => vec![json!({"url": format!("doc://{guess}")})],
        "web_search" => vec![json!({"saved": guess})],
        "search_news" => vec![json!({"topic": guess})],
        "save_search" => vec![json!({"name": "n", "query": guess})],
        "delete_search" => vec![json!({"name": guess})],
        _ => panic!("say here how the tool `{tool}` might show a hidden folder"),
    }
}

/// Everything that the server lists, asked about with each guess.
fn walk(caller: &Caller) -> Vec<(String, String)> {
    let mut answers = Vec::new();
    let mut ask = |method: &str, params: Value| {
        let answer = caller.request(method, params.clone()).unwrap();
        // Times, ports and the numbers of changes differ between any two servers.
        let text = answer.to_string().replace(|it: char| it.is_ascii_digit(), "");
        answers.push((format!("{method} {params}"), text));
        answer["result"].clone()
    };
    ask("server/discover", json!({}));
    for uri in column(&ask("resources/list", json!({}))["resources"], "uri") {
        ask("resources/read", json!({"uri": uri}));
    }
    let typed = || GUESSES.into_iter().chain(["", "z", "work", "zanzibar", "budget.md#"]);
    for template in
        column(&ask("resources/templates/list", json!({}))["resourceTemplates"], "uriTemplate")
    {
        let (start, name) = template.trim_end_matches('}').split_once('{').unwrap();
        for value in typed() {
            ask("resources/read", json!({"uri": format!("{start}{value}")}));
            let argument = json!({"name": name.trim_start_matches('+'), "value": value});
            ask(
                "completion/complete",
                json!({"ref": {"type": "ref/resource", "uri": template}, "argument": argument}),
            );
        }
    }
    for prompt in ask("prompts/list", json!({}))["prompts"].as_array().unwrap() {
        for (name, value) in column(&prompt["arguments"], "name")
            .iter()
            .flat_map(|it| typed().map(move |value| (it, value)))
        {
            ask("prompts/get", json!({"name": prompt["name"], "arguments": {name: value}}));
            let argument = json!({"name": name, "value": value});
            ask(
                "completion/complete",
                json!({"ref": {"type": "ref/prompt", "name": prompt["name"]}, "argument": argument}),
            );
        }
    }
    let tools = column(&ask("tools/list", json!({}))["tools"], "name");
    for (tool, guess) in tools.iter().flat_map(|tool| GUESSES.map(|guess| (tool, guess))) {
        for arguments in calls(tool, guess) {
            ask("tools/call", json!({"name": tool, "arguments": arguments}));
            ask(
                "tools/call",
                json!({"name": "restore_document", "arguments": {"doc_id": "notes/plan.md"}}),
            );
        }
    }
    answers
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_answer_is_as_if_the_hidden_folder_were_not_there() {
    let provider = Mock::always(Response::json(200, json!({"results": [], "entries": []})));
    let urls = format!("base_urls = {{ serply = \"{0}\", github = \"{0}\" }}", provider.url("/"));
    let config = format!("[web]\nenabled = true\n{urls}");
    let [with, without] = [&HIDDEN[..], &[]].map(|hidden| {
        let team = Team::with(&[&OPEN[..], hidden].concat());
        let hidden_texts =
            || hidden.iter().map(|(id, _)| team.run(&["read", id])).collect::<Vec<_>>();
        hidden.iter().for_each(|(id, _)| {
            drop(team.serve().tool("write_section", json!({"doc_id": id, "content": "zanzibar"})))
        });
        // Revisions are numbered through all folders.
        team.cluster.sql("ALTER TABLE bookwheel.revisions ALTER id RESTART 100");
        let before = hidden_texts();
        let replica = team.replica_with(&config, |it| _ = it.env("SERPLY_API_KEY", "key"));
        let answers = walk(&replica.caller(&team.token("ada", "--write notes --read guide")));
        assert_eq!(hidden_texts(), before);
        answers
    });
    assert!(with.iter().any(|(_, answer)| answer.contains("doc://guide/start.md")));
    for (with, without) in with.iter().zip(&without) {
        assert_eq!(with, without);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_move_between_folders_carries_no_past_and_no_name_across() {
    let team = Team::with(&[&OPEN[..], &HIDDEN].concat());
    let mut owner = team.serve();
    owner.edit("vault/plan.md", "zanzibar", "public");
    owner.tool("move_document", json!({"doc_id": "vault/plan.md", "to": "notes/out.md"}));
    owner.tool("move_document", json!({"doc_id": "notes/plan.md", "to": "vault/zanzibar.md"}));
    let replica = team.replica();
    let caller = replica.caller(&team.token("ada", "--write notes"));
    let mut answers = vec![caller.read("docs://history/notes/out.md")];
    let mut call =
        |tool, arguments| answers.push(format!("{:?}", caller.try_tool(tool, arguments)));
    call("read_doc_contents", json!({"doc_id": "notes/plan.md"}));
    for number in 1..8 {
        call("read_doc_contents", json!({"doc_id": format!("notes/out.md#revision={number}")}));
        call("restore_document", json!({"doc_id": "out.md", "revision": number}));
        call("restore_document", json!({"doc_id": "out.md", "change": number}));
        call("restore_document", json!({"doc_id": "out.md"}));
    }
    assert!(
        !answers.iter().any(|it| it.contains("zanzibar") || it.contains("vault")),
        "{answers:#?}"
    );
    assert_eq!(caller.read("doc://notes/out.md"), "gears levers public");
    // Those tries have not used up the owner's undo.
    owner.tool("restore_document", json!({"doc_id": "notes/out.md"}));
    assert_eq!(owner.read("doc://vault/plan.md"), "gears levers public");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_hidden_change_sends_no_notification_and_a_reader_cannot_write() {
    let team = Team::with(&[&OPEN[..], &HIDDEN].concat());
    let replica = team.replica();
    let (owner, reader) = (team.token("owner", "--write *"), team.token("ada", "--read notes"));
    let (owner, reader) = (replica.caller(&owner), replica.caller(&reader));
    assert_eq!(owner.find("gears").len(), 4);
    let watched = [
        "doc://vault/budget.md",
        "doc://budget.md",
        "docs://tags",
        "docs://documents",
        "doc://notes/plan.md",
    ];
    let (seen, all) = (reader.listen(&watched), owner.listen(&watched));
    owner.try_tool("delete_document", json!({"doc_id": "vault/budget.md"})).unwrap();
    await_update(&all, "docs://tags");
    owner.append("notes/plan.md", "more").unwrap();
    assert_eq!(await_update(&seen, "doc://notes/plan.md"), [] as [Value; 0]);

    let tools = reader.request("tools/list", json!({})).unwrap();
    let tools: BTreeSet<_> = column(&tools["result"]["tools"], "name").into_iter().collect();
    assert_eq!(Vec::from_iter(tools), ["list_documents", "read_doc_contents", "search_knowledge"]);
    let partly = replica.caller(&team.token("bo", "--read notes --write guide"));
    assert_has(&partly.append("notes/plan.md", "x").unwrap_err(), &["read-only"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_revoked_token_loses_its_streams_on_every_replica_and_no_other_can_take_its_session() {
    let team = Team::with(&OPEN);
    let (token, other) = (team.token("ada", "--read notes"), team.token("bo", "--read guide"));
    assert!(!team.cluster.sql("SELECT t::text FROM bookwheel.tokens t").contains(&token[3..]));
    assert_has(
        &failed(&mut team.command(&["token", "create", "ada", "--read", "x"]), 1),
        &["already"],
    );
    assert_has(&team.run(&["token", "list"]), &["ada", "--read notes", "bo"]);

    let replicas = [team.replica(), team.replica()];
    let callers = replicas.each_ref().map(|replica| replica.caller(&token));
    let client = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let opened = callers[1]
        .post(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}))
        .send()
        .unwrap();
    let session = opened.headers()["mcp-session-id"].clone();
    let stream_of =
        |caller: &Caller| caller.get().header("mcp-session-id", &session).send().unwrap();
    assert_eq!(stream_of(&replicas[1].caller(&other)).status(), 404);
    let stream = stream_of(&callers[1]);
    assert_eq!(stream.status(), 200);
    let streams = [callers[0].listen(&["docs://status"]), events(stream)];

    team.run(&["token", "revoke", "ada"]);
    streams.iter().for_each(await_end);
    assert_eq!(callers.map(|caller| caller.status()), [401, 401]);
    assert_eq!(replicas[0].caller(&other).status(), 200);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_change_that_is_undone_in_one_folder_still_stands_in_the_others() {
    let team = Team::with(&[&OPEN[..], &HIDDEN].concat());
    let (mut owner, ids) = (team.serve(), [OPEN[0].0, OPEN[1].0, HIDDEN[1].0]);
    owner.tool("tag_documents", json!({"doc_ids": ids, "add": ["marked"]}));
    let replica = team.replica();
    let caller = replica.caller(&team.token("ada", "--write notes --read guide"));
    caller.try_tool("restore_document", json!({"doc_id": ids[0]})).unwrap();
    let marked = || ids.map(|id| team.run(&["read", id]).contains("marked"));
    assert_eq!(marked(), [false, true, true]);
    owner.tool("restore_document", json!({"doc_id": ids[2]}));
    assert_eq!(marked(), [false; 3]);
}
