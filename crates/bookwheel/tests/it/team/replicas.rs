//! Several replicas on one database.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use fastrand::Rng;
use serde_json::json;

use super::Team;
use super::replica::{Caller, await_update};
use crate::durability::Call;
use crate::meaning::model;
use crate::support::{assert_has, eventually};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_write_on_one_is_found_at_once_on_another_and_reaches_its_subscribers() {
    let team = Team::with(&[("notes/a.md", "gears")]);
    let token = team.token("ada", "--write *");
    let replicas = [team.replica(), team.replica()];
    let callers = replicas.each_ref().map(|replica| replica.caller(&token));
    assert_eq!(callers[1].find("gears"), ["doc://notes/a.md"]);
    let events = callers[1].listen(&["doc://notes/a.md"]);
    for turn in 0..10 {
        let (word, reader) = (format!("word{turn}x"), &callers[1 - turn % 2]);
        callers[turn % 2].append("a.md", &word).unwrap();
        assert_eq!(reader.find(&format!("\"{word}\"")), ["doc://notes/a.md"]);
        assert_has(&reader.read("doc://notes/a.md"), &[&word]);
        await_update(&events, "doc://notes/a.md");
    }
    assert_has(&callers[0].read("docs://history/notes/a.md"), &["ada (tester)"]);
    team.import(&[("later/b.md", "pulley")]);
    assert_eq!(callers[1].find("pulley"), ["doc://later/b.md"]);
    team.run(&["restore", "--since", "1h", "--client", "ada"]);
    assert_eq!(callers[0].read("doc://notes/a.md"), "gears");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_passage_is_embedded_once_and_a_new_replica_embeds_nothing() {
    let team = Team::with(&[
        ("notes/car.md", "The mechanic replaced the brakes of our sedan."),
        ("notes/soup.md", "Simmer onions and lentils for an hour."),
    ]);
    // A second insert of a vector would mean that it was made twice.
    team.cluster.sql(
        "CREATE TABLE made (passage bigint);
         CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN INSERT INTO public.made VALUES (NEW.passage); RETURN NEW; END';
         CREATE TRIGGER note BEFORE INSERT ON bookwheel.vectors FOR EACH ROW EXECUTE FUNCTION note()",
    );
    let token = team.token("ada", "--write notes");
    let start = || team.replica_with("", |it| _ = it.env("BOOKWHEEL_MODEL", model()));
    let replicas = [start(), start()];
    let new = json!({"title": "Trip", "content": "We flew to Lisbon and stayed by the sea."});
    replicas[0].caller(&token).try_tool("add_document", new).unwrap();
    for replica in replicas.iter().chain([&start()]) {
        let caller = replica.caller(&token);
        eventually(|| caller.find("automobile repair") == ["doc://notes/car.md"]);
        eventually(|| caller.find("holiday in Portugal") == ["doc://notes/Trip.md#trip"]);
    }
    assert_eq!(team.cluster.sql("SELECT count(*), count(DISTINCT passage) FROM made"), "3|3");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn saved_searches_are_shared() {
    let team = Team::with(&[("notes/a.md", "gears")]);
    let token = team.token("ada", "--write notes");
    let config = "[web]\nenabled = true\nproviders = [\"serply\"]\nbase_urls.serply = \"http://127.0.0.1:9\"";
    let [one, other] = [(); 2].map(|()| team.replica_with(config, |_| {}));
    one.caller(&token)
        .try_tool("save_search", json!({"name": "tides", "query": "tide tables"}))
        .unwrap();
    assert_has(&other.caller(&token).read("search://saved"), &["tide tables"]);
    other.caller(&token).try_tool("delete_search", json!({"name": "tides"})).unwrap();
    assert!(!one.caller(&token).read("search://saved").contains("tide"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn writes_fail_clearly_while_the_database_is_away_and_no_change_is_missed() {
    let team = Team::with(&[("notes/a.md", "gears")]);
    let replica = team.replica();
    let caller = replica.caller(&team.token("ada", "--write notes"));
    assert_eq!(caller.find("gears").len(), 1);
    let events = caller.listen(&["doc://notes/a.md"]);
    team.cluster.crash();
    assert_has(&caller.append("a.md", "lost").unwrap_err(), &["cannot use the database"]);
    assert_eq!((replica.get("/healthz").0, replica.get("/readyz").0), (200, 503));
    assert_eq!(replica.caller("bw_unknown").status(), 503);
    team.cluster.up();
    team.import(&[("notes/a.md", "pulley")]);
    await_update(&events, "doc://notes/a.md");
    assert_eq!(
        (caller.find("pulley").len(), caller.read("doc://notes/a.md")),
        (1, "pulley".into())
    );
    assert_eq!(replica.get("/readyz").0, 200);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn three_replicas_lose_no_acknowledged_write_to_kills_and_restarts() {
    const DOCUMENTS: [&str; 3] = ["notes/a.md", "notes/b.md", "notes/c.md"];
    let team = Team::with(&DOCUMENTS.map(|id| (id, "start")));
    let token = team.token("ada", "--write notes");
    let mut replicas = [(); 3].map(|()| team.replica());
    let callers = Mutex::new(replicas.each_ref().map(|replica| replica.caller(&token)));
    let (is_over, written) = (AtomicBool::new(false), AtomicUsize::new(0));
    let work = |seed: u64| {
        let (mut rng, mut acknowledged) = (Rng::with_seed(seed), Vec::new());
        let mut any =
            || (callers.lock().unwrap()[rng.usize(..3)].clone(), DOCUMENTS[rng.usize(..3)]);
        for word in (0..).map(|it| format!("w{seed}n{it}x")).take_while(|_| !is_over.load(SeqCst)) {
            let (writer, id) = any();
            if writer.append(id, &word).is_err() {
                thread::sleep(std::time::Duration::from_millis(20));
                continue;
            }
            let search = json!({"query": format!("\"{word}\"")});
            if let Ok(found) = any().0.try_tool("search_knowledge", search) {
                let found = &found["structuredContent"];
                assert!(
                    found["hits"][0]["uri"].is_string() || found["pending"] != 0,
                    "{word}: {found}"
                );
            }
            acknowledged.push((id, word));
            written.fetch_add(1, SeqCst);
        }
        acknowledged
    };
    let acknowledged: Vec<_> = thread::scope(|scope| {
        let workers = [1, 2, 3, 4].map(|seed| scope.spawn(move || work(seed)));
        for round in 0..9 {
            let so_far = written.load(SeqCst);
            eventually(|| {
                written.load(SeqCst) > so_far + 12 || workers.iter().any(|it| it.is_finished())
            });
            if round % 4 == 1 {
                team.cluster.crash();
                team.cluster.up();
            } else {
                replicas[round % 3].process.child.kill().unwrap();
                replicas[round % 3] = team.replica();
                callers.lock().unwrap()[round % 3] = replicas[round % 3].caller(&token);
            }
        }
        is_over.store(true, SeqCst);
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });

    let text_of = |caller: &Caller, id: &str| caller.read(&format!("doc://{id}"));
    let callers = callers.into_inner().unwrap();
    for (id, caller) in DOCUMENTS.iter().flat_map(|id| callers.iter().map(move |it| (*id, it))) {
        let text = text_of(caller, id);
        assert_eq!(text, text_of(&callers[0], id));
        let words: Vec<_> = text.split_whitespace().skip(1).collect();
        assert_eq!(
            words.iter().collect::<BTreeSet<_>>().len(),
            words.len(),
            "a write was made twice"
        );
        assert!(acknowledged.iter().all(|(to, word)| *to != id || words.contains(&word.as_str())));
        assert_eq!(
            caller.read(&format!("docs://history/{id}")).matches("ada (tester)").count(),
            words.len()
        );
        for word in words {
            assert!(caller.find(&format!("\"{word}\""))[0].starts_with(&format!("doc://{id}")));
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_replica_follows_a_database_that_has_gone_back_in_time() {
    let team = Team::with(&[("notes/a.md", "gears")]);
    let mut session = team.serve();
    (0..3).for_each(|it| Call::add(&format!("lost{it}.md"), "pulley").make(&mut session));
    assert_eq!(session.find("pulley").len(), 3);
    // As after a failover to a standby that lagged.
    team.cluster.sql(
        "DELETE FROM bookwheel.files WHERE path LIKE 'lost%'; DELETE FROM bookwheel.journal;
         UPDATE bookwheel.folders SET position = 1; COMMIT;
         SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'bookwheel'",
    );
    team.import(&[("notes/new.md", "pulley")]);
    assert_eq!(session.find("pulley"), ["new.md"]);
}
