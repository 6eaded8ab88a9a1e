//! Gives libFuzzer's inputs to the target that `FUZZ_TARGET` names.
//!
//! This is an example because Cargo builds those with the tests' features, and so reuses the
//! dependencies that `cargo test` has compiled.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&str)> =
    LazyLock::new(|| match std::env::var("FUZZ_TARGET").unwrap_or_default().as_str() {
        "templates" => bookwheel_uri_template::fuzzing::templates,
        "addresses" => |text| {
            bookwheel_core::fuzzing::addresses(text);
            bookwheel_web::fuzzing::urls(text);
        },
        "queries" => bookwheel_core::fuzzing::queries,
        "sections" => bookwheel_core::fuzzing::sections,
        "mentions" => bookwheel_chat::fuzzing::mentions,
        other => panic!("there is no target `{other}`"),
    });

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Dropping what is not UTF-8 wastes no input.
    TARGET(&bytes.utf8_chunks().map(|chunk| chunk.valid()).collect::<String>());
});
