//! Templates: what parses, and that matching undoes expansion.

use bookwheel_resources::{
    Caller, ReadRequest, ResourceError, ResourceRouter, Route, TemplateError, UriTemplate,
};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

const TEMPLATE: &str = "demo://items/{item}.json/{+path}{?a,b}";

async fn echo(_: &(), request: ReadRequest) -> Result<Value, ResourceError> {
    let values: Result<Vec<Option<String>>, _> =
        ["item", "path", "a", "b"].iter().map(|name| request.param(name)).collect();
    Ok(json!(values?))
}

fn read(template: &str, uri: &str) -> Result<Value, ResourceError> {
    let router = ResourceRouter::new().with_route(Route::new("echo", template, echo)).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let contents = runtime.block_on(router.read(&(), uri, &Caller::local()))?;
    Ok(serde_json::from_slice(contents[0].as_bytes()).unwrap())
}

/// Any Unicode, with plenty of the characters that mean something in an address.
fn value() -> impl Strategy<Value = String> {
    "([%/?#&=+. 2Fa]|\\.json|(?s:.)){1,12}"
}

/// `{+x}` as RFC 6570 has it, and so as other clients send it: reserved characters pass through.
fn reserved_expansion(value: &str) -> String {
    let passes =
        |byte: u8| byte.is_ascii_alphanumeric() || b"-._~:/?#[]@!$&'()*+,;=".contains(&byte);
    value
        .bytes()
        .map(
            |byte| if passes(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") },
        )
        .collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6570), cases: 500, failure_persistence: None, ..Config::default() })]

    #[test]
    fn matching_undoes_expansion(
        item in value(),
        path in value(),
        a in proptest::option::of(value()),
        b in proptest::option::of(value()),
    ) {
        let values = json!({"item": item, "path": path, "a": a, "b": b});
        let uri = TEMPLATE.parse::<UriTemplate>().unwrap().expand(|name| values[name].as_str());
        prop_assert_eq!(read(TEMPLATE, &uri), Ok(json!([item, path, a, b])));
    }

    #[test]
    fn matching_undoes_the_standard_reserved_expansion(path in value()) {
        let uri = format!("demo://{}", reserved_expansion(&path));
        prop_assert_eq!(read("demo://{+path}", &uri), Ok(json!([null, path, null, null])));
    }

    #[test]
    fn any_text_is_read_or_refused(item in value(), rest in value()) {
        let outcome = read(TEMPLATE, &format!("demo://items/{item}.json/{rest}"));
        prop_assert!(!matches!(outcome, Err(ResourceError::Failed(_))));
    }

    #[test]
    fn a_template_that_parses_matches_its_own_expansion(rest in "([{}+?,/%é]|\\{[a-c]\\}|\\{\\+d\\}){0,8}") {
        let source = format!("demo://{rest}");
        if let Ok(template) = source.parse::<UriTemplate>() {
            let outcome = read(&source, &template.expand(|_| Some("x")));
            prop_assert!(outcome.is_ok(), "{outcome:?}");
        }
    }
}

#[test]
fn malformed_templates_are_refused_with_their_cause() {
    let long = format!("a://{}/{{x}}", "y".repeat(600));
    for (source, cause) in [
        ("", TemplateError::NoScheme),
        ("{scheme}://x", TemplateError::NoScheme),
        ("a://{x/{y}", TemplateError::Unclosed("{x/".into())),
        ("a://x}", TemplateError::Unopened),
        ("a://{}", TemplateError::Unsupported(String::new())),
        ("a://{x*}", TemplateError::Unsupported("x*".into())),
        ("a://{x}{?x}", TemplateError::Repeated("x".into())),
        ("a://{x}{+y}", TemplateError::Adjacent("{+y}".into())),
        ("a://%4{x}", TemplateError::OpenEscape("{x}".into())),
        ("a://x{?a}{?b}", TemplateError::MisplacedQuery),
        ("a://x?y=1{?b}", TemplateError::MisplacedQuery),
        (&long, TemplateError::TooLong),
    ] {
        assert_eq!(source.parse::<UriTemplate>(), Err(cause), "{source}");
    }
}

#[test]
fn a_query_takes_its_names_in_any_order_and_a_plus_is_no_space() {
    assert_eq!(
        read("demo://x{?a,b}", "demo://x?b=1+1&&a=%20"),
        Ok(json!([null, null, " ", "1+1"]))
    );
}

#[test]
fn a_wrong_query_or_escape_is_named() {
    for (uri, message) in [
        ("demo://x?c=1", "demo://x{?a,b} has no query parameter `c`. It takes `a`, `b`."),
        ("demo://x?a=1&a=2", "`a` is given twice. Give it once."),
        ("demo://x?b=%FF", "`%FF` is not a valid `b` in demo://x{?a,b}: its escapes are not UTF-8"),
    ] {
        assert_eq!(read("demo://x{?a,b}", uri), Err(ResourceError::invalid(message)));
    }
}

#[test]
fn an_address_built_for_backtracking_is_refused() {
    let uri = format!("demo://{}", "-".repeat(4000));
    let outcome = read("demo://{+a}-{+b}-{+item}-{+path}/end", &uri);
    assert!(matches!(outcome, Err(ResourceError::NotFound(_))));
}
