//! What the target-independent recipes ask of a target's rules.

/// Declares the [`Parameter`](gisel_rules::Parameter)s that Rust reads from rule files: a constant for
/// each, and a list of all for [`Hooks::parameters`](crate::Hooks::parameters).
///
/// ```
/// gisel_legalizer::parameters! {
///     pub ALL;
///     /// The number of lanes in a wave.
///     WAVE_SIZE: u32 = "WaveSize";
/// }
///
/// let mut hooks = gisel_legalizer::Hooks::default();
/// hooks.parameters(ALL);
/// assert!(hooks.declared_parameters().any(|declared| declared == WAVE_SIZE.declaration()));
/// ```
#[macro_export]
macro_rules! parameters {
    ($(#[$about:meta])* $visibility:vis $all:ident; $($(#[$doc:meta])* $constant:ident: $ty:ty = $name:literal;)+) => {
        $($(#[$doc])* $visibility const $constant: $crate::Parameter<$ty> = $crate::Parameter::new($name);)+
        $(#[$about])* $visibility const $all: &[(&str, $crate::ParameterKind)] = &[$($constant.declaration()),+];
    };
}

parameters! {
    /// Every parameter.
    pub(crate) ALL;
    /// Whether the hardware can make the misaligned store in the query.
    IS_ALLOWED_ACCESS: bool = "isAllowedAccess";
    /// Whether it makes that store at full speed.
    IS_FAST_ACCESS: bool = "isFastAccess";
    /// Whether `memset` should truncate its widest value to type 0, not compute it again.
    IS_FREE_TRUNCATION: bool = "isFreeTruncation";
    /// The greatest alignment, in bits, that the data layout gives to an integer.
    MAX_INTEGER_ALIGN: u32 = "MaxIntegerAlign";
    /// The stack's address space.
    STACK_SPACE: u32 = "StackSpace";
    /// The address space of a pointer to the constant pool.
    CONSTANT_POOL_POINTER_SPACE: u32 = "ConstantPoolPointerSpace";
    /// The address space in the memory operand of a load from the constant pool.
    CONSTANT_POOL_MEMORY_SPACE: u32 = "ConstantPoolMemorySpace";
    /// The stack's alignment in bits.
    STACK_ALIGN: u32 = "StackAlign";
    /// The size of a lane index in bits.
    VECTOR_INDEX_SIZE: u32 = "VectorIndexSize";
}
