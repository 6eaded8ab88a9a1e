//! What holds for every input. `fuzz/run` looks for one that breaks it.

use percent_encoding::percent_decode_str;

use crate::{Matcher, UriTemplate, canonical};

/// The fields are a template, an address, another template, and values for the placeholders.
pub fn templates(input: &str) {
    let mut fields = input.split('\0');
    let [source, uri, other] = [(); 3].map(|()| fields.next().unwrap_or_default());
    let spelled = canonical(uri);
    assert_eq!(canonical(&spelled), spelled);

    let Ok(template) = source.parse::<UriTemplate>() else { return };
    let values: Vec<&str> = fields.filter(|value| !value.is_empty()).collect();
    matching_undoes_expansion(&template, &values);
    assert_eq!(fits(&template, uri), fits(&template, &spelled), "spelling matters");

    if let Ok(other) = other.parse() {
        let apart = fits(&template, uri) || fits(&other, uri);
        let mut both = Matcher::default();
        if both.insert(&template, ()).is_ok() && both.insert(&other, ()).is_ok() {
            assert_eq!(both.find(uri).is_some(), apart, "one template hides another");
        }
    }
}

fn matching_undoes_expansion(template: &UriTemplate, values: &[&str]) {
    let place = |name: &str| template.names().position(|it| it == name);
    let (uri, put) = template.expand_with_spans(|name| values.get(place(name)?).or(Some(&"v")));
    let matcher = matcher(template);
    let (_, found) = matcher.find(&uri).expect("a template matches its own expansion");
    // `{a}-{b}` may be cut at another dash, but what is found must spell the same address.
    let again = template.expand(|name| {
        let span = found.path_values.get(place(name)?)?;
        Some(percent_decode_str(&uri[span.clone()]).decode_utf8_lossy())
    });
    if template.path_names().count() < 2 {
        assert_eq!(found, put);
        assert!(uri.starts_with(&again), "{uri} was read as {again}");
    }
    assert_eq!(found.path_values.len(), put.path_values.len());
    assert!(found.path_values.iter().all(|span| !span.is_empty()));
}

fn matcher(template: &UriTemplate) -> Matcher<()> {
    let mut matcher = Matcher::default();
    matcher.insert(template, ()).expect("it is the first");
    matcher
}

fn fits(template: &UriTemplate, uri: &str) -> bool {
    matcher(template).find(uri).is_some()
}

#[test]
fn known_inputs_keep_the_properties() {
    for input in ["a://{x}-{+y}{?z}\0A://%41-é?z=\0a://{+x}\0b-c\0d/e", "\0%41:", "a:%{x}\0\0\0dd"]
    {
        templates(input);
    }
}
