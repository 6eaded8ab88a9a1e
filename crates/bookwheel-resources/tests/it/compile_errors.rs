//! Each misuse of the macros, with the compiler's message. `TRYBUILD=overwrite` renews them.

#[test]
fn misuses_fail_to_compile_and_say_how_to_mend_them() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
