use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::{fs, thread};

use serde_json::json;

use crate::search::LEAVE;
use crate::support::{Home, Session, assert_has, eventually, failed, succeeded};

const FILES: &[(&str, &str)] = &[
    ("leave.md", LEAVE),
    ("car.md", "# Garage\n\nThe mechanic replaced the brakes and tyres of our sedan.\n"),
    ("soup.md", "# Soup\n\nSimmer onions, carrots and lentils for an hour, then add salt.\n"),
];

/// The default model's folder. The first test to ask gets it from the hub, as a user would.
pub fn model() -> &'static PathBuf {
    static MODEL: OnceLock<PathBuf> = OnceLock::new();
    MODEL.get_or_init(|| {
        succeeded(with_real_hub(&Home::new(), &["index"]).env_remove("BOOKWHEEL_MODEL"));
        let repository = hub_cache().join("models--Xenova--all-MiniLM-L6-v2");
        repository.join("snapshots").join(fs::read_to_string(repository.join("refs/main")).unwrap())
    })
}

fn hub_cache() -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("hub")
}

/// With the environment that reaches the network.
fn with_real_hub(home: &Home, arguments: &[&str]) -> Command {
    let mut command = home.command(arguments);
    let ours = |name: &std::ffi::OsStr| name.to_string_lossy().starts_with("BOOKWHEEL_");
    command
        .envs(std::env::vars_os().filter(|(name, _)| !ours(name)))
        .env("HF_HUB_CACHE", hub_cache());
    command
}

pub fn with_model(home: &Home, arguments: &[&str]) -> Command {
    let mut command = home.command(arguments);
    command.env("BOOKWHEEL_MODEL", model());
    command
}

fn with_hub(home: &Home, arguments: &[&str], hub: &TcpListener) -> Command {
    let mut command = home.command(arguments);
    command
        .env("BOOKWHEEL_MODEL", "some/model")
        .env("HF_ENDPOINT", format!("http://{}", hub.local_addr().unwrap()));
    command
}

#[test]
fn meaning_finds_what_words_miss_and_noise_finds_nothing() {
    let home = Home::with(FILES);
    let mut session = Session::start(&mut with_model(&home, &["serve"]));
    assert_eq!(session.find("automobile repair"), ["car.md#garage"]);
    assert_eq!(session.find("maternity benefits")[0], "leave.md#parental-leave");
    for noise in
        ["quantum chromodynamics", "xqzzyv blorfk", "ERR_4012", "how do volcanoes erupt?", "消防"]
    {
        assert!(session.find(noise).is_empty(), "{noise}");
    }
    assert!(session.found(json!({"query": "automobile repair", "tags": ["hr"]})).is_empty());

    session.tool(
        "add_document",
        json!({"title": "Rex", "content": "The puppy barks at the postman."}),
    );
    let answer = session.search(json!({"query": "dog"}));
    assert_eq!((&answer["hits"][0]["title"], &answer["note"]), (&json!("Rex"), &json!(null)));
}

const FOREIGN: &[(&str, &str)] = &[
    ("de.md", "Der Mechaniker hat die Bremsen und die Reifen an dem Wagen gewechselt."),
    ("es.md", "Cuece las lentejas con cebolla y zanahorias durante una hora."),
    ("ru.md", "Врач выписал таблетки от кашля и велел лежать в постели."),
    ("zh.md", "明天早上七点的航班飞往上海，请提前到机场。"),
];
const INFLECTED: [&str; 4] = ["Bremse", "zanahoria", "таблетка", "航班"];

#[test]
fn the_english_model_takes_nothing_from_other_languages() {
    let home = Home::with(&[FILES, FOREIGN].concat());
    let mut session = Session::start(&mut with_model(&home, &["serve"]));
    for (query, (note, _)) in INFLECTED.into_iter().zip(FOREIGN) {
        assert_eq!(session.find(query)[0], *note, "{query}");
    }
}

#[test]
#[ignore = "downloads 480 MB"]
fn a_multilingual_model_is_one_setting_away() {
    let home = Home::with(FOREIGN);
    let command = |name| {
        let mut command = with_real_hub(&home, &[name]);
        command
            .env("BOOKWHEEL_MODEL", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2");
        command
    };
    succeeded(&mut command("index"));
    let mut session = Session::start(&mut command("serve"));
    let reworded = ["Auto reparieren", "receta de sopa", "лечение простуды", "坐飞机旅行"];
    let in_english = ["car repair", "soup recipe", "medicine for a cold", "air travel"];
    for queries in [INFLECTED, reworded, in_english] {
        for (query, (note, _)) in queries.into_iter().zip(FOREIGN) {
            assert_eq!(session.find(query).first().map(String::as_str), Some(*note), "{query}");
        }
    }
    assert_eq!(session.find("Quantenphysik"), [""; 0]);
}

#[test]
fn hits_that_are_like_the_best_ones_rise_above_a_chance_match() {
    let late = "Big cats of the rainforest are wild predators. Leopards, pumas and tigers hunt their \
                prey alone, as does the jaguar.";
    let home = Home::with(&[
        ("car.md", "My uncle sold his old Jaguar in May, and bought a van."),
        ("late.md", late),
    ]);
    for (habit, number) in
        ["hunts deer", "swims after caimans", "has a spotted coat"].iter().zip(1..)
    {
        let kind = "The jaguar is a wild predator, a big cat of the rainforest.";
        home.write(
            &format!("{number}.md"),
            format!("# Jaguar {number}\nThe jaguar {habit}. {kind}"),
        );
    }
    assert_eq!(home.serve().find("jaguar")[3..], ["car.md", "late.md"]);
    let mut session = Session::start(&mut with_model(&home, &["serve"]));
    assert_eq!(session.find("jaguar")[3..], ["late.md", "car.md"]);
}

#[test]
fn vectors_are_kept_and_damaged_ones_are_made_again() {
    let home = Home::with(FILES);
    let missing = || {
        let status = succeeded(&mut with_model(&home, &["status", "--json"]));
        serde_json::from_str::<serde_json::Value>(&status).unwrap()["folders"][0]["passages_without_vectors"].take()
    };
    assert_eq!(missing(), 5);
    succeeded(&mut with_model(&home, &["index"]));
    fs::write(home.note("car.md"), format!("{}\n## Cost\nToo much.\n", FILES[1].1)).unwrap();
    assert_eq!(missing(), 1);

    let only =
        |directory: PathBuf| fs::read_dir(directory).unwrap().next().unwrap().unwrap().path();
    let vectors = only(only(only(home.path("home/cache"))).join("vectors"));
    let length = fs::read(&vectors).unwrap().len();
    fs::write(&vectors, vec![7; length]).unwrap();
    assert_has(&succeeded(&mut with_model(&home, &["search", "automobile repair"])), &["car.md"]);
    assert_eq!(missing(), 0);
}

#[test]
fn keywords_answer_while_the_model_downloads_and_closing_stdin_ends_it() {
    let home = Home::with(FILES);
    let silent_hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut session = Session::start(&mut with_hub(&home, &["serve"], &silent_hub));
    let _download = silent_hub.accept().unwrap();
    assert_has(
        &session.tool("search_knowledge", json!({"query": "brakes"})),
        &["car.md", "still downloading"],
    );
    session.stdin = None;
    eventually(|| session.child.try_wait().unwrap().is_some());
}

#[test]
fn without_the_model_keywords_work_and_the_answer_says_why() {
    let home = Home::with(FILES);
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let (mut search, mut index) =
        (with_hub(&home, &["search", "brakes", "--json"], &hub), with_hub(&home, &["index"], &hub));
    thread::spawn(move || {
        for mut stream in hub.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .count();
            let _ = stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
        }
    });
    assert_has(&succeeded(&mut search), &["car.md", "Keyword search only", "404"]);
    assert_has(&failed(&mut index, 1), &["some/model", "Keywords are indexed"]);
}
