//! Every row and error here is invented, in the shape that its provider documents.

use std::ops::Range;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::mock::{Mock, Request, Response};
use super::{home_at, serve, server};
use crate::support::{Session, assert_has, failed, succeeded};

const KEY: &str = "key-0123456789";
const AWKWARD: &str = "C++ & a=b #1 100%25 ?\nsecond \"line\" 한";
const PROVIDERS: [&str; 5] = ["Serply", "Brave", "Tavily", "SearXNG", "Keenable"];

fn set_up<'a>(command: &'a mut Command, provider: &str, mock: &Mock) -> &'a mut Command {
    match provider {
        "SearXNG" => command.env("SEARXNG_URL", mock.url("/searx/")),
        _ => command.env(format!("{}_API_KEY", provider.to_uppercase()), KEY),
    }
}

fn with_each_provider(test: impl Fn(&str, &Mock, &mut Session) + Sync) {
    std::thread::scope(|scope| {
        for provider in PROVIDERS {
            let test = &test;
            let thread = std::thread::Builder::new().name(provider.into());
            let run = move || {
                let mock = Mock::start(|request| by_contract(request, 500));
                let home = home_at(&mock, "timeout_seconds = 3");
                test(
                    provider,
                    &mock,
                    &mut Session::start(set_up(&mut server(&home), provider, &mock)),
                );
            };
            thread.spawn_scoped(scope, run).unwrap();
        }
    });
}

/// Any provider's answer, out of `total` results. Where there are pages, they overlap.
pub fn by_contract(request: &Request, total: usize) -> Response {
    let number = |name: &str| {
        let field = &request.fields[name];
        field.as_u64().or_else(|| field.as_str()?.parse().ok()).unwrap_or(0) as usize
    };
    let rows = |range: Range<usize>, [link, snippet, date]: [&str; 3]| -> Vec<Value> {
        let row = |at| {
            json!({
                "title": format!("Tides <b>{at}</b>"),
                link: format!("https://example.org/{at}"),
                snippet: "Why\nseas&nbsp;<strong>rise</strong> &amp; fall",
                date: "2026-12-07T08:00:00",
                "source": {"title": "Gazette", "href": "https://example.org"},
                "meta_url": {"hostname": "gazette.example"},
            })
        };
        (range.start.saturating_sub(1)..range.end.min(total)).map(row).collect()
    };
    let (start, count, offset) = (number("start"), number("count"), number("offset"));
    let brave = || rows(offset * count..(offset + 1) * count, ["url", "description", "page_age"]);
    let more = json!({"more_results_available": (offset + 1) * count < total});
    let body = match (&*request.method, &*request.path) {
        ("GET", "/v1/search") => {
            json!({"results": rows(start..start + number("num").min(10), ["link", "description", "x"])})
        }
        ("GET", "/v1/news") => {
            json!({"feed": {}, "entries": rows(0..99, ["link", "summary", "published"])})
        }
        ("GET", "/res/v1/web/search") if total == 0 => json!({"type": "search", "query": more}),
        ("GET", "/res/v1/web/search") if count <= 20 && offset <= 9 => {
            json!({"type": "search", "query": more, "web": {"results": brave()}})
        }
        ("GET", "/res/v1/news/search") => json!({"type": "news", "results": brave()}),
        ("POST", "/search") if number("max_results") <= 20 => {
            json!({"results": rows(0..number("max_results"), ["url", "content", "published_date"])})
        }
        ("GET", "/searx/search") if request.fields["format"] == "json" => {
            let page = (number("pageno") - 1) * 12..number("pageno") * 12;
            json!({"results": rows(page, ["url", "content", "publishedDate"]), "unresponsive_engines": []})
        }
        ("POST", "/v1/search" | "/v1/search/public") if number("max_results") <= 50 => {
            json!({"results": rows(0..number("max_results"), ["url", "snippet", "published_at"])})
        }
        _ => return Response::json(400, json!({"detail": "This is not in the contract"})),
    };
    Response::json(200, body)
}

fn links(answer: &str) -> Vec<&str> {
    answer.lines().filter_map(|line| line.trim().strip_prefix("https://example.org/")).collect()
}

#[test]
fn a_query_arrives_as_typed_with_its_key_country_and_period() {
    with_each_provider(|provider, mock, session| {
        let arguments = json!({"query": AWKWARD, "num": 2, "country": "de", "since": "week"});
        let answer = session.tool("web_search", arguments);
        let row = "2. Tides 1\n   https://example.org/1\n";
        assert_has(
            &answer,
            &[&format!("Outside content from {provider}"), row, "Why seas rise & fall"],
        );
        assert_eq!(links(&answer), ["0", "1"]);

        let bearer = format!("Bearer {KEY}");
        let week_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(7 * 24);
        let week_ago = week_ago.strftime("%F").to_string();
        let (header, fields) = match provider {
            "Serply" => (("x-api-key", KEY), json!({"q": AWKWARD, "gl": "de", "tbs": "qdr:w"})),
            "Brave" => (
                ("x-subscription-token", KEY),
                json!({"q": AWKWARD, "country": "DE", "freshness": "pw"}),
            ),
            "Tavily" => (
                ("authorization", &*bearer),
                json!({"query": AWKWARD, "country": "germany", "time_range": "week"}),
            ),
            "SearXNG" => (
                ("accept", "application/json"),
                json!({"q": AWKWARD, "language": "de-DE", "time_range": "week"}),
            ),
            _ => (("x-api-key", KEY), json!({"query": AWKWARD, "published_after": week_ago})),
        };
        let [request] = &mock.requests()[..] else { panic!("{:?}", mock.requests()) };
        assert_eq!(request.headers[header.0], header.1);
        assert_has(&request.headers["user-agent"], &["Bookwheel"]);
        for (name, value) in fields.as_object().unwrap() {
            assert_eq!(request.fields[name], *value, "{name}");
        }
        assert_eq!(answer.contains("cannot favour the country DE"), provider == "Keenable");
    });
}

#[test]
fn a_hundred_results_come_by_paging_without_duplicates() {
    with_each_provider(|provider, mock, session| {
        let arguments = json!({"query": "tides", "num": 100});
        let answer = session.tool("web_search", arguments.clone());
        let most = match provider {
            "Tavily" => 20,
            "Keenable" => 50,
            _ => 100,
        };
        assert_eq!(links(&answer), (0..most).map(|at| at.to_string()).collect::<Vec<_>>());
        assert_eq!(answer.contains("gives at most"), most < 100);

        mock.answer_with(|request| by_contract(request, 14));
        assert_eq!(links(&session.tool("web_search", arguments)).len(), 14);
        assert!(mock.requests().len() <= 3);
    });
}

#[test]
fn news_has_source_and_date_by_tool_and_by_resource() {
    with_each_provider(|provider, mock, session| {
        let answer = session.tool("search_news", json!({"topic": "sea & tides"}));
        let source = match provider {
            "Serply" => "Gazette",
            "Brave" => "gazette.example",
            _ => "example.org",
        };
        assert_has(&answer, &[provider, &format!("   {source}, 2026-12-07\n")]);
        assert_eq!(links(&answer).len(), 10);
        assert_eq!(session.read("news://Sea%20%26%20TIDES"), answer);
        let [by_tool, by_resource] = &mock.requests()[..] else { panic!("{:?}", mock.requests()) };
        assert_eq!(by_tool.fields, by_resource.fields);
        let is_news = format!("{} {}", by_tool.path, by_tool.fields).contains("news");
        assert!(is_news || by_tool.fields["published_after"].is_string());
    });
}

#[test]
fn no_hits_are_no_error_and_an_outage_is_never_no_hits() {
    with_each_provider(|provider, mock, session| {
        mock.answer_with(|request| by_contract(request, 0));
        let searches =
            [("web_search", json!({"query": "a"})), ("search_news", json!({"topic": "a"}))];
        for (tool, arguments) in &searches {
            assert_has(&session.tool(tool, arguments.clone()), &["No results", provider, "Try"]);
        }
        for outage in [
            Response::status(200),
            Response::status(403).with("Server", "firewall"),
            Response::status(500),
            Response::json(200, json!({})),
            Response::json(200, json!({"results": [{"title": "a", "link": "javascript:1"}]})),
            Response::redirect(&mock.url("/elsewhere")),
        ] {
            mock.answer(outage);
            for (tool, arguments) in &searches {
                let error = session.refusal(tool, arguments.clone());
                assert!(error.contains("outage") || error.contains("search.formats"), "{error}");
            }
            assert_eq!(
                mock.requests().len(),
                2,
                "nothing is tried again, and no key is redirected"
            );
        }
        mock.answer(Response::stall());
        assert_has(&session.refusal("web_search", json!({"query": "a"})), &["outage", "timed out"]);
    });
}

#[test]
fn each_refusal_says_which_case_it_is_and_never_shows_the_key() {
    with_each_provider(|provider, mock, session| {
        let json = Response::json;
        let brave =
            |status, code| json(status, json!({"type": "ErrorResponse", "error": {"code": code}}));
        let mut cases = vec![
            (
                json(429, json!({})).with("Retry-After", "90"),
                "rate limited; try again in 90 seconds",
            ),
            (Response::status(429), "did not say for how long"),
        ];
        cases.extend(match provider {
            "Serply" => vec![
                (json(401, json!({"detail": "Invalid API key"})), "check SERPLY_API_KEY"),
                (json(400, json!({"error": {"message": format!("{KEY} is odd")}})), "[key] is odd"),
            ],
            "Brave" => vec![
                (brave(422, "SUBSCRIPTION_TOKEN_INVALID"), "check BRAVE_API_KEY"),
                (
                    (brave(429, "RATE_LIMITED").with("X-RateLimit-Limit", "1, 2000"))
                        .with("X-RateLimit-Remaining", "1, 0"),
                    "quota is spent",
                ),
                (brave(422, "VALIDATION"), "refused the request"),
                (brave(429, "QUOTA_LIMITED").with("Retry-After", "1"), "quota is spent"),
                (brave(429, "RATE_LIMITED").with("X-RateLimit-Reset", "7, 99999"), "in 7 seconds"),
            ],
            "Tavily" => vec![
                (json(401, json!({"detail": {"error": "Unauthorized"}})), "check TAVILY_API_KEY"),
                (json(432, json!({"detail": {"error": "Plan limit"}})), "quota is spent"),
                (json(429, json!({"error": {"retry_after_seconds": 60}})), "in 60 seconds"),
            ],
            "SearXNG" => vec![
                (Response::status(403), "search.formats"),
                (
                    json(
                        200,
                        json!({"results": [], "unresponsive_engines": [["mojeek", "timeout"]]}),
                    ),
                    "mojeek",
                ),
            ],
            _ => vec![
                (json(403, json!({"message": "Bad key"})), "check KEENABLE_API_KEY"),
                (json(402, json!({"error": "No credits"})), "quota is spent"),
            ],
        });
        for (response, expected) in cases {
            mock.answer(response);
            let error = session.refusal("web_search", json!({"query": "tides"}));
            assert_has(&error, &[provider, expected]);
            assert!(!error.contains(KEY));
            assert_eq!(mock.requests().len(), 1, "{error}");
        }
    });
}

#[test]
fn a_short_wait_is_waited_out_and_then_the_next_keyless_provider_is_tried() {
    let busy = || Response::json(429, json!({})).with("Retry-After", "1");
    let mut first = Some(busy());
    let mock = Mock::start(move |request| first.take().unwrap_or_else(|| by_contract(request, 1)));
    let home = home_at(&mock, "");
    let mut session = serve(&home);
    let began = Instant::now();
    assert_has(&session.tool("web_search", json!({"query": "a"})), &["from Keenable"]);
    assert!(began.elapsed() >= Duration::from_secs(1));
    assert_eq!(mock.requests()[1].headers["x-keenable-title"], "Bookwheel");

    mock.answer_with(move |it| if it.path == "/search" { by_contract(it, 1) } else { busy() });
    let answer = session.tool("web_search", json!({"query": "a"}));
    assert_has(&answer, &["from Tavily", "Keenable is rate limited"]);
    assert_eq!(mock.paths(), ["/v1/search/public", "/v1/search/public", "/search"]);
    let headers = &mock.requests()[2].headers;
    assert_eq!(
        (&*headers["x-tavily-access-mode"], headers.get("authorization")),
        ("keyless", None)
    );
}

#[test]
fn a_key_or_a_list_keeps_queries_from_every_other_provider() {
    let mock = Mock::always(Response::status(502));
    let home = home_at(&mock, "");
    failed(home.command(&["web", "a"]).env("SERPLY_API_KEY", KEY), 1);
    assert_eq!(mock.paths(), ["/v1/search", "/v1/search"], "a bad gateway is tried once more");

    mock.answer(Response::status(500));
    let home = home_at(&mock, "providers = [\"tavily\"]");
    failed(home.command(&["web", "a"]).env("BRAVE_API_KEY", KEY), 1);
    let mut pinned = Session::start(server(&home).args(["--provider", "brave"]));
    assert_has(&pinned.refusal("web_search", json!({"query": "a"})), &["needs BRAVE_API_KEY"]);
    assert_eq!(mock.paths(), ["/search"]);
}

#[test]
fn a_page_that_fails_keeps_the_rows_before_it() {
    let mock = Mock::start(|request| match request.fields["start"].is_null() {
        true => by_contract(request, 50),
        false => Response::status(500),
    });
    let home = home_at(&mock, "");
    let mut session = Session::start(server(&home).env("SERPLY_API_KEY", KEY));
    let answer = session.tool("web_search", json!({"query": "a", "num": 30}));
    assert_eq!(links(&answer).len(), 10);
    assert_has(&answer, &["cut short", "outage"]);
}

#[test]
fn serplys_news_is_filtered_by_date_here_and_may_lie_in_its_feed() {
    let entry = |name, published: String| json!({"title": name, "link": format!("https://example.org/{name}"), "published": published});
    let now = jiff::Timestamp::now().strftime("%a, %d %b %Y %T GMT").to_string();
    let entries = [entry("old", "Mon, 07 Dec 2020 08:00:00 GMT".into()), entry("new", now)];
    let mock = Mock::always(Response::json(200, json!({"feed": {"entries": entries}})));
    let home = home_at(&mock, "");
    let printed =
        succeeded(home.command(&["news", "port", "--since", "day"]).env("SERPLY_API_KEY", KEY));
    assert_eq!(links(&printed), ["new"]);
    assert_eq!(
        mock.requests()[0].fields,
        json!({"q": "port", "ceid": "US:en", "resolve_links": "true"})
    );
}

#[test]
fn the_commands_print_plain_rows_or_json() {
    let row = json!({"title": "A\u{1b}]0;x\u{7}B", "url": "https://example.org/a", "snippet": "b"});
    let mock = Mock::always(Response::json(200, json!({"results": [row]})));
    let home = home_at(&mock, "");
    let expected = "1. A ]0;x B\n   https://example.org/a\n   b\n\nResults from Keenable.\n";
    assert_eq!(home.run(&["web", "two", "words"]), expected);
    assert_eq!(mock.requests()[0].fields["query"], "two words");
    let answer = home.json(&["news", "a", "--json"]);
    assert_eq!(
        (&answer["provider"], &answer["results"][0]["source"]),
        (&json!("keenable"), &json!("example.org"))
    );
    assert_has(&home.run(&["read", "news://a"]), &["https://example.org/a"]);
    for wrong in [["--num", "101"], ["--since", "hour"], ["--country", "1"], ["--provider", "bing"]]
    {
        assert_has(&failed(home.command(&["web", "a"]).args(wrong), 2), &[wrong[0]]);
    }
}
