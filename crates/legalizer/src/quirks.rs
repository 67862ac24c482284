//! llc's oddities and slips, which the engine copies on purpose.
//!
//! Each has a switch that is off unless the rules say `let NAME = true`, and off is what llc 22 does.
//! A switch may depend on the query of the instruction at hand, as in `opcode == G_SMULO`.

crate::parameters! {
    /// Every switch.
    pub(crate) ALL;
    /// llc keeps `nuw`, `nsw`, `exact` and the like on pieces and padding. On, the engine drops them.
    DROPS_POISON_FLAGS: bool = "DropsPoisonFlags";
    /// llc copies fast-math flags to padding and to the steps of an expansion, where they need not hold.
    /// On, the engine and the built-in templates drop all but `arcp`.
    DROPS_FAST_MATH_FLAGS: bool = "DropsFastMathFlags";
    /// llc widens a class test with `G_FPEXT`, which makes a subnormal normal and a signalling NaN quiet.
    KEEPS_FLOAT_CLASSES: bool = "KeepsFloatClasses";
    /// llc narrows a saturating conversion as if no f16 were negative or infinite.
    SATURATES_AT_FULL_WIDTH: bool = "SaturatesAtFullWidth";
    /// llc leaves out the mask of a `G_ZEXT` over bits that it takes to be zero, even those of poison. On,
    /// the engine always masks.
    MASKS_KNOWN_ZEROS: bool = "MasksKnownZeros";
    /// llc asserts that the undefined bits above a padded `G_LOAD` are zero. On, the engine loads with
    /// `G_ZEXTLOAD`.
    EXTENDS_PADDED_LOADS: bool = "ExtendsPaddedLoads";
    /// llc refuses to lower an access that is an aligned power of two. On, the engine cuts it like any
    /// other.
    LOWERS_NATURAL_ACCESSES: bool = "LowersNaturalAccesses";
    /// llc lets the chunks of a block copy overlap although one side is volatile. On, the engine looks at
    /// both sides.
    HEEDS_BOTH_VOLATILE_SIDES: bool = "HeedsBothVolatileSides";
    /// llc expands `memcpy`, `memmove` and `memset` with no CSE and no constant folding. On, the engine does
    /// both.
    SHARES_IN_BLOCK_OPERATIONS: bool = "SharesInBlockOperations";
    /// llc copies an equal constant for the shift of a widened `G_BSWAP`. On, the engine uses it directly.
    SHARES_SWAP_AMOUNT: bool = "SharesSwapAmount";
    /// llc builds a value that it may not use, so that CSE can move an equal one up: in a shift of many words,
    /// `G_SMULO`, a narrowed `G_SEXT_INREG`, a widened merge and `memset`. On, the engine does not.
    SKIPS_UNUSED_VALUES: bool = "SkipsUnusedValues";
    /// llc pads the amount of a funnel shift to the type of the values. On, the engine keeps its element.
    KEEPS_FUNNEL_AMOUNT_TYPE: bool = "KeepsFunnelAmountType";
    /// llc takes the size of the whole vector for that of a lane, in a widened `G_CTLZ` and a lowered
    /// `G_SMULO`. On, the engine measures one lane.
    MEASURES_ONE_LANE: bool = "MeasuresOneLane";
    /// llc drops the flags of a reduction that it splits. On, the engine gives them to the pieces.
    KEEPS_REDUCTION_FLAGS: bool = "KeepsReductionFlags";
    /// llc makes wrong lanes for a `G_BITCAST` whose lane counts do not divide. On, the engine fails.
    REFUSES_UNEVEN_BITCASTS: bool = "RefusesUnevenBitcasts";
    /// llc moves lanes into or out of a field of another element with no cast, in `G_EXTRACT` and
    /// `G_INSERT`. On, the engine takes only lanes of the same type.
    REFUSES_MIXED_LANES: bool = "RefusesMixedLanes";
    /// llc takes a negative constant index, and the first past the end, for a lane. On, the engine treats
    /// them like any index that is out of range.
    CHECKS_LANE_INDEX: bool = "ChecksLaneIndex";
    /// llc describes a vector that it reloads from the stack by one lane's address. On, the engine names
    /// the whole slot.
    DESCRIBES_RELOADED_VECTOR: bool = "DescribesReloadedVector";
    /// llc claims that a lane on the stack is aligned to its size, rounded up. On, the engine claims what
    /// the stride gives.
    ALIGNS_LANES_BY_STRIDE: bool = "AlignsLanesByStride";
    /// llc scales the offset of a `G_EXTRACT` from widened lanes by a ratio that it rounds down. On, the
    /// engine takes the same lane.
    SCALES_EXTRACT_OFFSETS: bool = "ScalesExtractOffsets";
    /// llc makes a truncating store of a vector write all of the old register when it widens the lanes. On,
    /// the engine keeps the size in memory.
    KEEPS_TRUNCATING_STORES: bool = "KeepsTruncatingStores";
    /// llc gives a whole vector of exponents to each piece of a split `G_FPOWI`. On, the engine splits the
    /// exponents too.
    SPLITS_VECTOR_EXPONENTS: bool = "SplitsVectorExponents";
    /// llc picks the format of a folded `G_SITOFP` or `G_UITOFP` by the size of the whole vector. On, the
    /// engine goes by one lane.
    FOLDS_CONVERSIONS_BY_LANE: bool = "FoldsConversionsByLane";
    /// llc 23 copies an integer to a float or back, which its verifier forbids. On, the engine casts it.
    CASTS_BETWEEN_KINDS: bool = "CastsBetweenKinds";
}
