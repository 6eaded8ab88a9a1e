use bookwheel_convert::{ConvertError, MAX_PAGE_BYTES, Page, PageError, PageOrigin, convert_page};

use crate::{assert_has, utf16};

const OPENING: &str =
    "A mill wheel turns slowly, so its gears must multiply that speed before the stones can grind.";
const CLOSING: &str =
    "Once the teeth are dressed and greased, the whole train runs for a season without attention.";

fn try_read(html: impl AsRef<[u8]>, charset: Option<&str>) -> Result<Page, PageError> {
    let url = Some("https://mill.example/notes/gears.html".to_owned());
    convert_page(html.as_ref(), &PageOrigin { url, charset: charset.map(str::to_owned) })
}

#[track_caller]
fn read(html: impl AsRef<[u8]>) -> String {
    try_read(html, None).unwrap().markdown
}

/// Each word of the site's own that must not be read holds `CHROME`.
fn site(content: &str) -> String {
    format!(
        r#"<!doctype html><html><head><title>Gears | The Mill</title><style>.CHROME {{}}</style>
        <script type="application/ld+json">{{"name": "CHROME"}}</script></head><body>
        <div class="cookie-banner"><p>We use CHROME cookies to improve your visit. By going on, you agree to our use of them.</p><button>Accept CHROME</button></div>
        <header><a href="/">The CHROME Mill</a><nav><ul><li><a href="/a">CHROME Home</a><li><a href="/b">CHROME Shop</a></ul></nav></header>
        {content}
        <aside><h3>CHROME Popular</h3><ul><li><a href="/c">Ten CHROME sluices that you must see this year</a></ul>
        <p>Subscribe to our CHROME newsletter, and get the best stories in your inbox every week.</p></aside>
        <footer><p>© 2026 The CHROME Mill. All rights reserved. Registered in England and Wales.</p></footer>
        <script>document.write("<p>CHROME</p>")</script></body></html>"#
    )
}

/// What becomes of some markup between an article's paragraphs.
#[track_caller]
fn amid_article(html: &str) -> String {
    let markdown = read(site(&format!(
        "<article><h1>Gears</h1><p>{OPENING}</p>{html}<p>{CLOSING}</p></article>"
    )));
    let middle = markdown
        .strip_prefix(&format!("# Gears\n\n{OPENING}\n"))
        .and_then(|rest| rest.strip_suffix(&format!("\n{CLOSING}\n")));
    middle.unwrap_or_else(|| panic!("not the article alone:\n{markdown}")).trim().to_owned()
}

#[track_caller]
fn assert_reads(content: &str, expected: &[&str]) {
    let markdown = read(site(content));
    expected.iter().for_each(|text| assert_has(&markdown, text));
    assert!(!markdown.contains("CHROME"), "{markdown}");
}

#[test]
fn an_article_keeps_its_short_lines_and_lists_of_links() {
    let html = "<h2>Parts<a href='#parts'>¶</a></h2><p>Yes.</p><ol start=3><li>Pit <b>wheel </b>rim<ul><li>Oak</ul><li><p>Wallower</ol>\
                <blockquote><p>Slow &amp; sure</blockquote><ul><li><a href=/x>Cogs</a></ul>";
    assert_eq!(
        amid_article(html),
        "## Parts\n\nYes.\n\n3. Pit **wheel** rim\n   - Oak\n4. Wallower\n\n> Slow & sure\n\n- [Cogs](https://mill.example/x)"
    );
}

#[test]
fn notes_stay_and_so_does_a_section_whose_subject_sounds_like_a_notice() {
    let html = "<aside class='callout warning'><div><p>Mind your hands.</div></aside>\
                <h2 id=cookies>Cookies</h2><p>Flour, butter.";
    assert_eq!(amid_article(html), "Mind your hands.\n\n## Cookies\n\nFlour, butter.");
    let manual = format!(
        "<section><h1>Manual</h1><p>{OPENING}</p><section id=cookies><p>{CLOSING}</section></section>"
    );
    assert_reads(&manual, &[OPENING, CLOSING]);
}

#[test]
fn what_interrupts_an_article_is_left_out() {
    let html = "<div class=share-buttons><a href=/t>Share</a> <a href=/f>Post</a></div><div class=ad-slot>Advertisement</div>\
                <noscript>Please enable JavaScript to see the comments.</noscript>";
    assert_eq!(amid_article(html), "");
}

#[test]
fn content_is_found_whatever_holds_it() {
    for (open, close) in [
        ("<main>", "</main>"),
        ("<div class=x1>", "</div>"),
        ("<form><div class='page has-sidebar'>", "</div></form>"),
        ("", ""),
    ] {
        assert_reads(
            &format!("{open}<h1>Gears</h1><p>{OPENING}<p>{CLOSING}</p>{close}"),
            &[OPENING, CLOSING],
        );
        assert_reads(
            &format!("{open}<h1>Gears</h1><p>Closed today.</p>{close}"),
            &["Closed today."],
        );
    }
    let old = format!(
        "<table><tr><td><a href=/>CHROME</a><br><a href=/b>CHROME</a><td><font>{OPENING}<br><br>{CLOSING}</font></table>"
    );
    assert_reads(&old, &[&format!("{OPENING}\n\n{CLOSING}")]);
}

#[test]
fn a_thread_keeps_every_post() {
    let posts = [
        OPENING,
        "Try apple wood for the cogs, as it wears well.",
        "Thanks, that worked!",
        CLOSING,
    ];
    let thread = posts.map(|post| format!("<div class=message><div class=user-info><a href=/u>miller</a></div><div class=message-body>{post}</div><div class=actions><a href=/r>CHROME Reply</a></div></div>"));
    assert_reads(
        &format!("<h1>Which wood?</h1><div class=thread>{}</div>", thread.concat()),
        &posts,
    );
    // Some forums draw themselves with scripts, and hold the posts for those who run none.
    assert_reads(
        &format!("<div id=app></div><noscript><h1>Which wood?</h1>{}</noscript>", thread.concat()),
        &posts,
    );
}

#[test]
fn a_listing_keeps_its_entries_and_their_links() {
    let card = |n| {
        format!(
            "<li class=card><a href=/mills/{n}><img src=a.png><h2>Restoring mill number {n}</h2></a><p>How the wheel was mended in 19{n}0.</p>"
        )
    };
    let cards: String = (1..=8).map(card).collect();
    let expected = ["[Restoring mill number 1](https://mill.example/mills/1)", "mended in 1980."];
    assert_reads(&format!("<main><h1>Stories</h1><ul>{cards}</ul></main>"), &expected);
}

#[test]
fn a_page_of_bare_links_is_its_links() {
    let links: String = (1..=30).map(|n| format!("<li><a href=v{n}/>v{n}/</a>")).collect();
    let markdown = read(format!("<title>Index</title><h1>Index</h1><ul>{links}</ul>"));
    assert_eq!(markdown.matches("](https://mill.example/notes/v").count(), 30, "{markdown}");
}

#[test]
fn a_product_keeps_its_description_and_specifications() {
    let product = format!(
        "<main><div class=product><h1>Hand quern</h1><div class=product-description><p>{OPENING}</div>\
        <table class=specs><tr><th>Weight<td>14 kg<tr><th>Stone<td>Granite</table></div></main>"
    );
    assert_reads(&product, &[OPENING, "| Stone | Granite |"]);
}

#[test]
fn text_in_other_scripts_is_found() {
    let lines = [
        "水車はゆっくり回るので、石臼を回すには歯車で速度を上げる必要があります。",
        "歯には林檎の木を使います。",
    ];
    assert_reads(&format!("<div><h1>歯車</h1><p>{}<p>{}</div>", lines[0], lines[1]), &lines);
}

#[test]
fn code_keeps_its_lines_and_its_language() {
    for html in [
        "<pre><code class='hljs language-python'>if a &lt; b:\n    <span class=comment>turn_it()</span>\n</code></pre>",
        "<div class='highlight-python notranslate'><div class=highlight><pre><span class=linenos>1</span>if a &lt; b:\n<span class=linenos>2</span>    turn_it()</pre></div></div>",
        "<div><span>python</span><button>Copy</button></div><pre data-language=Python><div>if a &lt; b:</div><div>    turn_it()</div><button>Copy</button></pre>",
        "<pre class='brush: python; gutter: true'>if a &lt; b:<br>&nbsp;   turn_it()</pre>",
        "<div>Python</div><pre><code>if a &lt; b:\n    turn_it()</code></pre>",
        "<table><tr><td class=gutter><pre>1\n2</pre><td><pre lang=python>if a &lt; b:\n    turn_it()</pre></table>",
        "<pre><code class=lang-python>if a &lt; b:</code><code>    turn_it()</code></pre>",
        "<div role=tabpanel hidden><code class=python>if a &lt; b:\n    turn_it()</code></div>",
    ] {
        assert_eq!(amid_article(html), "```python\nif a < b:\n    turn_it()\n```", "{html}");
    }
    assert_eq!(
        amid_article("<div><pre>apt</pre></div> <div hidden><pre>brew</pre></div>"),
        "```\napt\n```\n\n```\nbrew\n```"
    );
    assert_eq!(
        amid_article("<pre class='language-`x'>```\n\n\n\\&amp;</pre>"),
        "````\n```\n\n\n\\&\n````"
    );
}

#[test]
fn a_table_keeps_its_columns() {
    let html = "<table><caption>Ratios</caption><thead><tr><th>Gear<th>Teeth<th>Oak<tbody>\
                <tr><td><a href=pit>Pit</a><td><td><img src=y.png alt=yes><tr><td colspan=2>a|b<td><p>1<p>2</table>";
    assert_eq!(
        amid_article(html),
        "Ratios\n\n| Gear | Teeth | Oak |\n| --- | --- | --- |\n| [Pit](https://mill.example/notes/pit) |  | yes |\n| a\\|b |  | 1<br>2 |"
    );
}

#[test]
fn links_are_absolute_and_start_from_the_base() {
    let links = "<p>See <a href='../a b(1)?x=1&amp;y=2'>one</a>, <a href=//other.example>two</a> and <a href=' java\nscript:go()'>three</a>.";
    assert_eq!(
        amid_article(links),
        "See [one](https://mill.example/a%20b%281%29?x=1&y=2), [two](https://other.example/) and three."
    );
    assert_has(&read(format!("<base href=/v2/en/>{links}")), "(https://mill.example/v2/a%20b");

    let saved = |head: &str| {
        convert_page(format!("{head}{links}").as_bytes(), &PageOrigin::default()).unwrap().markdown
    };
    assert_has(
        &saved("<link rel=canonical href=https://c.example/d/e>"),
        "(https://c.example/a%20b",
    );
    assert_has(&saved(""), "[one](../a%20b");
}

#[test]
fn the_title_is_the_headline_and_stands_once() {
    let title = |html: &str| try_read(format!("{html}<p>{OPENING}"), None).unwrap().title;
    assert_eq!(
        title("<title>Cutting gears – Mill</title><h1>Mill</h1><h2>Cutting gears</h2>").unwrap(),
        "Cutting gears"
    );
    assert_eq!(title("<title>wood - Oak or ash? - Mill</title><h1><a href=/q>Oak or ash?</a></h1><h1>Subscribe</h1>").unwrap(), "Oak or ash?");
    assert_eq!(title("<h1>Cogs <button>Copy link</button></h1>").unwrap(), "Cogs");
    assert_eq!(title("<title>\n Only\u{1b}[2J a\ntab </title>").unwrap(), "Only a tab");
    assert_eq!(title("<svg><title>Icon</title></svg>"), None);
    assert_eq!(read("<title>A *b*</title><h1>A *b*</h1><p>c"), "# A \\*b\\*\n\nc\n");
}

#[test]
fn hidden_text_is_left_out() {
    for attribute in [
        "hidden",
        "aria-hidden=true",
        "style='color: red; DISPLAY : none !important'",
        "style=visibility:hidden",
        "style='font-size:0'",
        "style='opacity: 0'",
        "style='position:absolute;left:-9999px'",
        "class='a sr-only'",
    ] {
        let html = format!(
            "<div {attribute}><p>{OPENING}</div><p>Seen<span {attribute}> unseen</span>.<!-- unseen --><template>unseen</template>"
        );
        assert_eq!(amid_article(&html), "Seen.", "{attribute}");
    }
    for attribute in [
        "class='hidden md:block'",
        "hidden=until-found",
        "style='font-size:0.9em'",
        "class=accordion-body hidden",
    ] {
        assert_eq!(amid_article(&format!("<p {attribute}>Seen.</p>")), "Seen.", "{attribute}");
    }
}

#[test]
fn text_stays_text() {
    assert_eq!(
        amid_article(
            "<p>\u{1}# a</p><p>![b](c) &lt;\u{ad}script&gt; &amp;lt; `d` \u{1b}[31me<br>```</p><p>&lt;!-- page 2 --&gt;</p>"
        ),
        "\\# a\n\n!\\[b\\](c) \\<script> \\&lt; \\`d\\` e  \n\\`\\`\\`\n\n\\<!-- page 2 -->"
    );
    assert_eq!(
        amid_article("<p>Look!<a href=/i.png>here</a></p>"),
        "Look\\![here](https://mill.example/i.png)"
    );
}

#[test]
fn words_are_parted_where_a_reader_sees_them_apart() {
    let html = "<p><b>Weight</b><span>4 kg</span>, H<sub>2</sub>O, Pit<wbr>Wheel, <span>m</span><span>ill</span>.";
    assert_eq!(amid_article(html), "**Weight** 4 kg, H2O, PitWheel, mill.");
}

#[test]
fn a_formula_is_given_once_as_its_source() {
    let html = "<p>So <math><semantics><mi>x</mi><annotation encoding=application/x-tex>x^2</annotation></semantics></math><span aria-hidden=true>x2</span> grows.";
    assert_eq!(amid_article(html), "So `$x^2$` grows.");
}

#[test]
fn any_encoding_is_read() {
    let text = |bytes: &[u8], charset| try_read(bytes, charset).unwrap().markdown;
    for charset in [None, Some("ISO-8859-1"), Some("utf-8"), Some("nonsense")] {
        assert_eq!(text(b"<p>fa\xE7ade", charset), "façade\n");
        assert_eq!(text("<p>façade".as_bytes(), charset), "façade\n");
        assert_eq!(text(&utf16("\u{feff}<p>façade"), charset), "façade\n");
    }
    assert_eq!(text(&utf16("<p>façade"), Some("utf-16")), "façade\n");
    assert_eq!(text(b"<meta charset=koi8-r><p>5 \xA4", Some("iso-8859-15")), "5 €\n");
    assert_eq!(text(b"<meta charset=shift_jis><p>\x90\x85\x8E\xD4", None), "水車\n");
    assert_eq!(text(b"<p>\x1B$B?e<V\x1B(B", Some("iso-2022-jp")), "水車\n");
    assert_eq!(text(&["<p>été\0 à ".as_bytes(), b"\xE2\x82"].concat(), None), "été à \u{fffd}\n");
    assert_eq!(try_read(b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR", None), Err(ConvertError::NotText.into()));
}

#[test]
fn a_page_without_text_says_why() {
    let cause = |html: &str| try_read(html, None).err();
    for html in ["", " \n", "<title>Blank</title><img src=a.png>"] {
        assert_eq!(cause(html), Some(PageError::Empty), "{html}");
    }
    for html in [
        "<title>App</title><div id=root></div><script src=a.js></script>",
        "<noscript>You need to enable JavaScript to run this app.</noscript><div id=q></div>",
        "<nav><a href=/>Home</a></nav><div>Loading…</div><footer>© The Mill, all rights reserved</footer><script src=a.js></script>",
        "<header><h1>The Mill</h1></header><main></main><script src=a.js></script>",
    ] {
        assert_eq!(cause(html), Some(PageError::NeedsJavaScript), "{html}");
    }
    for html in [
        "<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>",
        "<h1>mill.example</h1><p>Please confirm that you’re not a robot.</p><script src=a.js></script>",
    ] {
        assert_eq!(cause(html), Some(PageError::BotCheck), "{html}");
    }
    for html in [
        "<p>Hello</p><script src=a.js></script>",
        "<h1>Loading a cart</h1><script src=a.js></script>",
        &format!("<noscript>Please enable JavaScript.</noscript><div id=app></div><p>{OPENING}"),
        "<title>Captchas</title><article><p>Sites ask you to prove that you are human.</article>",
    ] {
        assert_eq!(cause(html), None, "{html}");
    }
}

#[test]
fn deep_nesting_is_flattened() {
    for (tag, depth) in [
        ("<span>", 20_000),
        ("<blockquote>", 2_000),
        ("<ul><li>", 1_000),
        ("<table><tr><td>", 1_000),
    ] {
        let markdown = read(format!("{}{OPENING}<i hidden>unseen</i>", tag.repeat(depth)));
        assert!(
            markdown.ends_with(&format!("{OPENING}\n")) && markdown.len() < 200,
            "{tag}: {markdown}"
        );
    }
}

#[test]
fn a_huge_page_is_refused() {
    assert_eq!(try_read(vec![b' '; MAX_PAGE_BYTES as usize + 1], None), Err(PageError::TooLarge));
}

#[test]
fn a_layout_changes_no_number_and_hides_no_words() {
    let page =
        |body: &str| read(format!("<article><p>{OPENING}</p>{body}<p>{CLOSING}</p></article>"));
    assert_has(
        &page("<p>It has turned 10<sup>6</sup> times since the 4<sup>th</sup> of May."),
        "10^6 times since the 4th",
    );
    let offer = "<p>The flour now costs <del>£12</del> £9 for 1<sup>1</sup>/<sub>2</sub> sacks.";
    assert_has(&page(offer), "costs ~~£12~~ £9 for 1 1/2 sacks");
    let table = "<table><tr><th>Plan<th>Sluice<th>Price<tr><td>Free<td aria-hidden=true>–<td>0\
                 <tr><td>Full<td><svg aria-label=Yes></svg><td>9</table>";
    assert_has(&page(table), "| Free |  | 0 |\n| Full | Yes | 9 |");
    let column = "Each column of the letter sets its own size again, so a reader sees all of it.";
    assert_has(
        &page(&format!("<div style='font-size:0'><p style='font-size:14px'>{column}</div>")),
        column,
    );
    assert_has(&read(format!("<h1>Gears <p>{}<p>{CLOSING}", OPENING.repeat(4))), CLOSING);
}
