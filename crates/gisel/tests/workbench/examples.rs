//! Each example checks its own result.

macro_rules! examples {
    ($($name:ident $path:literal,)+) => {$(
        #[path = $path]
        mod $name;

        #[test]
        fn $name() {
            $name::main().unwrap();
        }
    )+};
}

examples! {
    build_function "../../examples/build_function.rs",
    legalize "../../examples/legalize.rs",
    overlay "../../examples/overlay.rs",
    recipe "../../examples/recipe.rs",
    tiny16 "../../examples/tiny16.rs",
    trace "../../examples/trace.rs",
}
