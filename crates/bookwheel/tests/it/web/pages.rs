use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::json;

use super::mock::{Mock, Response};
use super::{article, configure, home_at, page_uri, serve, server};
use crate::support::{Home, Session, assert_has, failed};

const SHELL: &str = "<!doctype html><html><head><title>App</title><script src=\"/app.js\"></script>\
    </head><body><noscript>You need to enable JavaScript to run this app.</noscript>\
    <div id=\"root\"></div></body></html>";
const BOT_CHECK: &str = "<html><head><title>Just a moment...</title></head><body>\
    <p>Checking your browser before accessing this site.</p></body></html>";

fn read(session: &mut Session, url: &str) -> Result<String, String> {
    session.try_tool("read_page", json!({"url": url}))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// One page that says `text`.
fn pdf(text: &str) -> String {
    let stream = format!("BT /F1 12 Tf 72 720 Td ({text}) Tj ET");
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        &format!("<</Length {}>>\nstream\n{stream}\nendstream", stream.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ];
    let (mut file, mut table) =
        ("%PDF-1.4\n".to_owned(), "xref\n0 6\n0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file.len())
}

#[test]
fn the_tool_both_resources_and_the_command_give_the_same_main_content() {
    let html = article(
        "Tides",
        "<p>See <a href=\"next?a=1\">the next table</a> for more.</p>\
         <pre><code class=\"language-rust\">let tide = 1;</code></pre>\
         <table><tr><th>Port</th><th>Height</th></tr><tr><td>Brest</td><td>7</td></tr></table>",
    );
    let packed = Response::html(gzip(html.as_bytes())).with("Content-Encoding", "gzip");
    let mock = Mock::start(move |request| match &*request.path {
        "/Old" => Response::redirect("/new/page"),
        _ => packed.clone(),
    });
    let (home, url) = (home_at(&mock, ""), mock.url("/Old?q=a%20b#top"));
    let mut session = serve(&home);
    let answer = read(&mut session, &url).unwrap();
    let (mark, text) = answer.split_once("\n\n").unwrap();
    assert_has(mark, &["Outside content", &mock.url("/new/page")]);
    let link = format!("[the next table]({})", mock.url("/new/next?a=1"));
    assert_has(text, &[&link, "```rust\nlet tide = 1;\n```", "| Brest | 7 |"]);
    assert!(text.starts_with("# Tides\n") && !text.contains("Sign in"), "{text}");
    assert_eq!(mock.requests()[0].target, "/Old?q=a%20b");

    assert_eq!(session.read(&page_uri(&url)), answer);
    assert_eq!(session.read(&page_uri(&url).replace("//web/", "//")), answer);
    assert_eq!(home.run(&["read", &url]), text);
    home.write("saved.html", html);
    let converted = home.run(&["convert", "--main-content", "notes/saved.html"]);
    assert_eq!(converted.lines().count(), text.lines().count());
    assert_has(&home.run(&["convert", "notes/saved.html"]), &["Sign in"]);
}

#[test]
fn a_stub_that_redirects_in_html_is_followed() {
    let mock = Mock::start(|request| {
        let refresh = "<META content=\"0; URL='../new?a=1&amp;b=2'\" http-equiv=Refresh>";
        Response::html(match &*request.path {
            "/old/stub" => format!("<html><head>{refresh}</head></html>"),
            "/old/inert" => article("Inert", &format!("<noscript>{refresh}</noscript>")),
            _ => article("New", refresh),
        })
    });
    let home = home_at(&mock, "");
    let mut session = serve(&home);
    let answer = read(&mut session, &mock.url("/old/stub")).unwrap();
    assert_has(&answer, &["# New", &mock.url("/new?a=1&b=2")]);
    assert_has(&read(&mut session, &mock.url("/old/inert")).unwrap(), &["# Inert"]);
}

#[test]
fn other_formats_and_encodings_are_read_by_their_type_or_content() {
    let mock = Mock::always(Response::status(404));
    let home = home_at(&mock, "");
    let mut session = serve(&home);
    let latin: Vec<u8> =
        article("Walls", "<p>The façade is new.</p>").chars().map(|it| it as u8).collect();
    let words = "The quarterly figures of the harbour office are in this report.";
    for (path, content_type, body, expected) in [
        ("/a", "text/html; charset=ISO-8859-1", latin, "façade"),
        ("/b", "text/plain; charset=\"koi8-r\"", vec![0xcd, 0xc9, 0xd2], "# b\n\nмир"),
        ("/c.pdf", "application/pdf", pdf(words).into(), words),
        ("/d", "text/html", pdf(words).into(), words),
        ("/e.csv", "application/octet-stream", b"a,b\r\n1,2\r\n".into(), "| 1 | 2 |"),
        ("/f.pdf", "", article("Login", "").into(), "# Login"),
        ("/g", "application/json", br#"{"a": 1}"#.into(), "```json\n{\"a\": 1}\n```"),
    ] {
        mock.answer(Response::new(200, content_type, body));
        assert_has(&read(&mut session, &mock.url(path)).unwrap(), &[expected]);
    }
    for (response, expected) in [
        (Response::new(200, "image/png", *b"\x89PNG"), "image/png holds no text"),
        (Response::new(200, "application/octet-stream", *b"\0\x01\x02\0\0\xff"), "holds no text"),
        (Response::new(200, "application/pdf", "%PDF-1.4 broken"), "damaged"),
        (Response::status(404), "not found (HTTP 404)"),
        (Response::status(503), "HTTP 503; try again"),
    ] {
        mock.answer(response);
        assert_has(&read(&mut session, &mock.url("/z")).unwrap_err(), &[expected]);
    }
}

#[test]
fn a_cut_answer_goes_on_in_the_same_copy_and_focus_picks_sections() {
    let sections =
        (0..300).map(|at| format!("## Part {at}\n\nThe 한 text of part number{at}, at length.\n"));
    let whole = format!("# Long\n\n{}", sections.collect::<Vec<_>>().join("\n"));
    let mock = Mock::always(Response::text(whole.clone()).with("Cache-Control", "no-store"));
    let (home, url) = (home_at(&mock, ""), mock.url("/long"));
    let mut session = serve(&home);
    assert!(session.read(&page_uri(&url)).ends_with(&whole));
    let focused = session.tool("read_page", json!({"url": url, "focus": "what about number257?"}));
    assert_has(&focused, &["# Long", "## Part 257"]);
    assert_eq!(focused.matches("## Part").count(), 1);
    assert_has(
        &session.tool("read_page", json!({"url": url, "focus": "zebra"})),
        &["No section matches"],
    );

    let (mut joined, mut offset) = (String::new(), 0);
    loop {
        let answer =
            session.tool("read_page", json!({"url": url, "offset": offset, "max_chars": 7000}));
        mock.answer(Response::text("# Another page by now"));
        session.tool("read_page", json!({"url": url, "focus": "page"}));
        let text = answer.split_once("\n\n").unwrap().1;
        let Some((text, note)) = text.rsplit_once("\n\n[Cut: ") else { break joined += text };
        assert_has(note, &[&format!("of {}.", whole.chars().count())]);
        offset = note.rsplit_once('=').unwrap().1.trim_end_matches(".]").parse().unwrap();
        joined += text;
    }
    assert_eq!(joined, whole);
    assert_has(&read(&mut session, &url).unwrap(), &["Another page"]);
    assert_has(&session.refusal("read_page", json!({"url": url, "offset": 999})), &["`offset`"]);
    let unread = json!({"url": mock.url("/unread"), "offset": 2});
    assert_has(&session.tool("read_page", unread), &["may have shifted"]);
}

#[test]
fn the_cache_does_as_the_site_says() {
    let mock = Mock::always(Response::status(404));
    let home = home_at(&mock, "");
    let mut session = serve(&home);
    let cases: [(&[_], _); 7] = [
        (&[("Cache-Control", "private, max-age=600")], 1),
        (&[("Last-Modified", "Mon, 07 Dec 2020 08:00:00 GMT")], 1),
        (&[], 2),
        (&[("Cache-Control", "No-Store, max-age=600")], 2),
        (&[("Cache-Control", "max-age=600"), ("Age", "18446744073709551615")], 2),
        (&[("Cache-Control", "max-age=600"), ("Vary", "*")], 2),
        (&[("Expires", "0")], 2),
    ];
    for (at, (headers, requests)) in cases.into_iter().enumerate() {
        mock.answer(
            headers.iter().fold(Response::text("one"), |it, (name, value)| it.with(name, value)),
        );
        let url = mock.url(&format!("/{at}"));
        assert_eq!(read(&mut session, &url).unwrap(), read(&mut session, &url).unwrap());
        assert_eq!(mock.requests().len(), requests, "{headers:?}");
    }

    let url = mock.url("/tagged");
    mock.answer(Response::text("one").with("ETag", "\"1\"").with("Cache-Control", "no-cache"));
    let first = read(&mut session, &url).unwrap();
    mock.answer(Response::new(304, "text/markdown", "").with("ETag", "\"1\""));
    assert_eq!(read(&mut session, &url).unwrap(), first);
    assert_eq!(mock.requests()[0].headers["if-none-match"], "\"1\"");
    mock.answer(Response::text("two"));
    assert_has(&read(&mut session, &url).unwrap(), &["two"]);
}

#[test]
fn a_private_host_is_refused_in_any_spelling_and_after_a_redirect() {
    let (inside, site) =
        (Mock::always(Response::text("private")), Mock::always(Response::status(404)));
    let home = home_at(&site, "");
    let mut session = Session::start(server(&home).env("SERPLY_API_KEY", "key"));
    let hosts =
        ["127.0.0.1", "localhost", "127.1", "2130706433", "0x7f.0.0.1", "[::ffff:127.0.0.1]"];
    for url in hosts.map(|host| format!("http://{host}:{}/", inside.host().port())) {
        site.answer(Response::redirect(&url));
        for url in [&url, &site.url("/away")] {
            assert_has(&read(&mut session, url).unwrap_err(), &["allow_hosts"]);
        }
        assert_has(&session.refusal("save_page", json!({"url": url})), &["allow_hosts"]);
        let answer = session.request("resources/read", json!({"uri": page_uri(&url)}));
        assert_has(answer["error"]["message"].as_str().unwrap(), &["allow_hosts"]);
        assert_eq!(site.paths(), ["/away"], "Serply is not asked");
    }
    assert_has(&failed(&mut home.command(&["read", &inside.url("/")]), 1), &["allow_hosts"]);
    let file = format!("file://{}", home.note("plan.md").display());
    site.answer(Response::redirect(&file));
    for url in
        [&file, &format!("ftp://{}/", inside.host()), "data:text/plain,a", &site.url("/away")]
    {
        assert_has(&read(&mut session, url).unwrap_err(), &["only http and https"]);
    }
    assert_has(&read(&mut session, "a page").unwrap_err(), &["not a URL"]);
    assert_eq!(inside.paths(), [""; 0]);
}

#[test]
fn a_proxy_carries_pages_but_opens_no_way_to_private_hosts() {
    let inside = Mock::always(Response::text("private"));
    let target = inside.url("/");
    let proxy = Mock::start(move |request| match &*request.path {
        "/away" => Response::redirect(&target),
        _ => Response::text("by proxy"),
    });
    let home = Home::new();
    configure(&home, "[web]\nproviders = []\nallow_hosts = [\"wiki.invalid\"]");
    let mut session = Session::start(server(&home).env("HTTP_PROXY", proxy.url("")));
    assert_has(&read(&mut session, "http://wiki.invalid/a").unwrap(), &["by proxy"]);
    for url in ["http://wiki.invalid/away", &inside.url("/"), &proxy.url("/")] {
        assert_has(&read(&mut session, url).unwrap_err(), &["allow_hosts"]);
    }
    let targets: Vec<_> = proxy.requests().into_iter().map(|request| request.target).collect();
    assert_eq!(targets, ["http://wiki.invalid/a", "http://wiki.invalid/away"]);
    assert_eq!(inside.paths(), [""; 0]);
}

#[test]
fn limits_of_redirects_size_time_and_nesting_leave_the_server_running() {
    let mock = Mock::always(Response::redirect("/again"));
    let home = home_at(&mock, "timeout_seconds = 3");
    let (mut session, url) = (serve(&home), mock.url("/"));
    assert_has(&read(&mut session, &url).unwrap_err(), &["redirects more than 10"]);
    assert_eq!(mock.requests().len(), 11);
    mock.answer(Response::html(gzip(&vec![b' '; 33 << 20])).with("Content-Encoding", "gzip"));
    assert_has(&read(&mut session, &url).unwrap_err(), &["32 MiB"]);
    mock.answer(Response::stall());
    let stalled =
        session.ask("tools/call", json!({"name": "read_page", "arguments": {"url": url}}));
    assert_eq!(session.find("tangerine"), ["plan.md#plan"]);
    assert_has(&session.answer(stalled).unwrap().to_string(), &["timed out after 6 seconds"]);
    mock.answer(Response::html(article("Deep", &"<span>".repeat(20_000))));
    let (Ok(answer) | Err(answer)) = read(&mut session, &url);
    assert!(answer.contains("# Deep") || answer.contains("nested"), "{answer}");
    mock.answer(Response::html(article("Fine", "")));
    assert_has(&read(&mut session, &url).unwrap(), &["# Fine"]);
}

#[test]
fn a_blocked_or_scripted_page_goes_through_serply_or_says_why_not() {
    let mock = Mock::start(|request| match (&*request.method, &*request.path) {
        ("POST", "/v1/request") => Response::text("# Prices\n\nNow 3\\.50, as in step 1\\. Pay."),
        (_, "/app") => Response::html(SHELL),
        (_, "/check") => Response::new(503, "text/html", BOT_CHECK),
        (_, "/gone") => Response::status(404),
        _ => Response::status(403),
    });
    let home = home_at(&mock, "");
    let (mut plain, mut keyed) =
        (serve(&home), Session::start(server(&home).env("SERPLY_API_KEY", "k")));
    for (path, why) in
        [("/blocked", "blocks us"), ("/check", "blocks us"), ("/app", "needs JavaScript")]
    {
        let url = mock.url(path);
        assert_has(&read(&mut plain, &url).unwrap_err(), &[why, "SERPLY_API_KEY"]);
        let answer = read(&mut keyed, &url).unwrap();
        assert_has(&answer, &["through Serply", "# Prices\n\nNow 3.50, as in step 1\\. Pay."]);
        let request = mock.requests().pop().unwrap();
        assert_eq!(request.fields, json!({"url": url, "response_type": "markdown"}));
        assert_eq!(request.headers["x-api-key"], "k");
    }
    read(&mut keyed, &mock.url("/gone")).unwrap_err();
    let mut unlisted =
        Session::start(server(&home).env("SERPLY_API_KEY", "k").arg("--provider=tavily"));
    read(&mut unlisted, &mock.url("/blocked")).unwrap_err();
    let with_key = mock.requests().into_iter().filter(|it| it.headers.contains_key("x-api-key"));
    assert_eq!(with_key.map(|it| it.path).collect::<Vec<_>>(), ["/v1/request"; 3]);
    mock.answer_with(|it| {
        if it.method == "POST" { Response::status(200) } else { Response::status(403) }
    });
    assert_has(
        &read(&mut keyed, &mock.url("/")).unwrap_err(),
        &["blocks us", "Serply has an outage"],
    );
}

#[test]
fn a_saved_page_is_a_document_with_its_source_and_date() {
    let mock = Mock::always(Response::html(article(
        "../Tides: &quot;a&quot;",
        "<p>Spring tides are highest.</p>",
    )));
    let (home, url) = (home_at(&mock, ""), mock.url("/t?a=b:%20c"));
    let mut session = serve(&home);
    let created = session.tool("save_page", json!({"url": url, "tags": ["sea"]}));
    assert_eq!(created, "Created doc://notes/Tides%20a.md");
    let year = jiff::Timestamp::now().strftime("retrieved: \"%Y-").to_string();
    assert_has(
        &home.text("Tides a.md"),
        &[&format!("source: \"{url}\"\n"), &year, "outside content"],
    );
    let hits = session.search(json!({"query": "highest spring tides", "tags": ["sea"]}));
    assert_eq!(hits["hits"][0]["title"], "../Tides: \"a\"");
}
