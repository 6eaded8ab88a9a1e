//! Lists, their cursors, and completion.

use bookwheel_resources::{
    Caller, CompletionRequest, Completions, Content, ListRequest, PAGE_SIZE, Resource,
    ResourceRouter, Route, WithLastModified,
};
use rmcp::model::{CompletionContext, ErrorCode, PaginatedRequestParams};
use serde_json::json;

use crate::support::*;

fn route(address: &str) -> Route<()> {
    Route::constant("route", address, Content::text("").with_mime_type("text/markdown"))
}

fn with_instances(scheme: &'static str, count: usize) -> Route<()> {
    route(&format!("{scheme}://{{n}}")).with_lister(move |_: &(), request: ListRequest| {
        let instance = |n| {
            Resource::new(format!("{scheme}://{n}"), "one")
                .with_last_modified("2027-01-02T00:00:00Z")
        };
        std::future::ready(request.page((0..count).map(instance)))
    })
}

fn router(fixed: usize, first: usize, second: usize) -> ResourceRouter<()> {
    let router = ResourceRouter::new();
    router.add_route(with_instances("z", first)).unwrap();
    router.add_route(route("unlisted://{n}")).unwrap();
    router.add_route(with_instances("a", second)).unwrap();
    (0..fixed).for_each(|n| router.add_route(route(&format!("fixed://{n}"))).unwrap());
    router
}

#[tokio::test]
async fn fixed_resources_come_first_and_then_each_templates_instances_once() {
    for (fixed, first, second) in
        [(0, 0, 0), (2, 3, 250), (PAGE_SIZE, PAGE_SIZE, 1), (230, 0, PAGE_SIZE + 1)]
    {
        let client = connect(&serve(router(fixed, first, second), ())).await;
        let listed: Vec<_> =
            client.list_all_resources().await.unwrap().into_iter().map(|one| one.uri).collect();
        let run = |scheme, count| (0..count).map(move |n| format!("{scheme}://{n}"));
        let expected: Vec<_> =
            run("fixed", fixed).chain(run("z", first)).chain(run("a", second)).collect();
        assert_eq!(listed, expected);
    }
}

#[tokio::test]
async fn the_first_page_reaches_the_instances_and_gives_them_the_templates_type() {
    let page = router(1, 1, 500).list(&(), None, &Caller::local()).await.unwrap();
    assert_eq!(page.resources.len(), 2 + PAGE_SIZE);
    assert_eq!(
        json!(page.resources[2]),
        json!({"uri": "a://0", "name": "one", "mimeType": "text/markdown", "annotations": {"lastModified": "2027-01-02T00:00:00Z"}})
    );
}

#[tokio::test]
async fn a_cursor_outlives_the_route_that_it_points_into() {
    let router = router(0, 150, 2);
    let first = router.list(&(), None, &Caller::local()).await.unwrap();
    router.remove_route("z://{n}");
    let second = router.list(&(), first.next_cursor.as_deref(), &Caller::local()).await.unwrap();
    assert_eq!(second.resources.iter().map(|one| &one.uri).collect::<Vec<_>>(), ["a://0", "a://1"]);
}

#[tokio::test]
async fn a_strange_cursor_is_invalid_params() {
    let client = connect(&serve(router(1, 1, 1), ())).await;
    let at =
        |cursor: &str| Some(PaginatedRequestParams::default().with_cursor(Some(cursor.into())));
    for cursor in ["", "nonsense", "f.99", "f.0.x", "i.0.x", "t.-1"] {
        assert_eq!(
            protocol_error(client.list_resources(at(cursor)).await).code,
            ErrorCode::INVALID_PARAMS
        );
        assert_eq!(
            protocol_error(client.list_resource_templates(at(cursor)).await).code,
            ErrorCode::INVALID_PARAMS
        );
    }
}

#[tokio::test]
async fn templates_are_listed_in_pages() {
    let router = ResourceRouter::new();
    let templates: Vec<_> = (0..250).map(|n| format!("t://{{id}}/{n}")).collect();
    templates.iter().for_each(|template| router.add_route(route(template)).unwrap());
    let client = connect(&serve(router, ())).await;
    assert_eq!(
        client.list_resource_templates(None).await.unwrap().resource_templates.len(),
        PAGE_SIZE
    );
    let listed = client.list_all_resource_templates().await.unwrap();
    assert_eq!(listed.into_iter().map(|one| one.uri_template).collect::<Vec<_>>(), templates);
}

#[tokio::test]
async fn completion_is_cut_to_a_hundred_and_says_so() {
    const TEMPLATE: &str = "t://{shelf}/{n}/{word}";
    let numbers = async |_: &(), request: CompletionRequest| {
        Completions::new((0..150).map(|n| format!("{}{n}", request.arguments["shelf"])))
            .with_total(900)
    };
    let words =
        async |_: &(), request: CompletionRequest| request.matching(["Cart", "tree", "Arch"]);
    let route = route(TEMPLATE).with_completer("n", numbers).with_completer("word", words);
    let client = connect(&serve(ResourceRouter::new().with_route(route).unwrap(), ())).await;

    let shelf = CompletionContext::with_arguments([("shelf".into(), "B".into())].into());
    let cut = client.complete_resource_argument(TEMPLATE, "n", "", Some(shelf)).await.unwrap();
    assert_eq!(
        (cut.values.len(), &*cut.values[99], cut.total, cut.has_more),
        (100, "B99", Some(900), Some(true))
    );

    let whole = client.complete_resource_argument(TEMPLATE, "word", "aR", None).await.unwrap();
    assert_eq!(json!(whole), json!({"values": ["Arch", "Cart"], "total": 2, "hasMore": false}));
    assert!(client.complete_resource_simple(TEMPLATE, "shelf", "").await.unwrap().is_empty());

    for (template, name, message) in
        [(TEMPLATE, "m", "no placeholder `m`"), ("u://{n}", "n", "no template")]
    {
        assert_contains(
            &protocol_error(client.complete_resource_simple(template, name, "").await).message,
            message,
        );
    }
}
