//! What later releases of LLVM changed in the code that is written in Rust.
//!
//! Each change has a switch, which the release's rule file turns on. Off is what llc 22 does.

crate::parameters! {
    /// Every switch.
    pub(crate) ALL;
    /// A column of a long multiplication sums the upper halves of the column before it first.
    SUMS_HIGH_PRODUCTS_FIRST: bool = "SumsHighProductsFirst";
    /// A widened `G_CTLZ` subtracts with `nuw`, and one of a nonzero value extends with any bits.
    TIGHTENS_WIDENED_COUNTS: bool = "TightensWidenedCounts";
    /// The casts around a widened floating-point operation get its flags.
    FLAGS_FLOAT_CASTS: bool = "FlagsFloatCasts";
    /// A lowered `G_EXTRACT` or `G_INSERT` casts a pointer to or from an integer as it needs.
    CASTS_POINTER_FIELDS: bool = "CastsPointerFields";
    /// Whether a value can be a NaN, or a signalling one, is traced through many more opcodes.
    TRACES_NANS: bool = "TracesNans";
    /// An operation on vectors of constants is folded even if they come through a `G_BITCAST`.
    FOLDS_THROUGH_BITCASTS: bool = "FoldsThroughBitcasts";
    /// Known bits cover trailing zeros, funnel shifts, saturating sums and `nuw` differences.
    KNOWS_MORE_BITS: bool = "KnowsMoreBits";
}
