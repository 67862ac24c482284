//! The names of the artifact combines, as traces and rule files give them.

use std::fmt;

macro_rules! combines {
    ($($variant:ident $name:literal $effect:literal,)+) => {
        /// An artifact combine. A rule file can switch each off by its [name](Combine::name).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Combine {
            $(#[doc = $effect] $variant,)+
        }

        impl Combine {
            /// Every combine.
            pub const ALL: &[Combine] = &[$(Combine::$variant,)+];

            /// The name in rule files and traces.
            pub fn name(self) -> &'static str {
                match self { $(Combine::$variant => $name,)+ }
            }

            /// What it does, in a sentence.
            pub fn effect(self) -> &'static str {
                match self { $(Combine::$variant => $effect,)+ }
            }
        }
    };
}

combines! {
    AnyextOfTrunc "anyext-of-trunc" "Resizes the truncated value directly.",
    ZextOfTrunc "zext-of-trunc" "Masks the truncated value, unless those bits are known to be zero.",
    ZextOfSext "zext-of-sext" "Sign-extends all the way, then masks.",
    SextOfTrunc "sext-of-trunc" "Extends in place, unless the sign bits are known to be there.",
    ExtOfExt "ext-of-ext" "Lets the inner extension go all the way.",
    CastOfConstant "cast-of-constant" "Makes a constant of the new type.",
    ExtOfUndef "ext-of-undef" "Makes an undefined value, or zero.",
    TruncOfMerge "trunc-of-merge" "Takes the low parts of the merge.",
    TruncOfTrunc "trunc-of-trunc" "Truncates once.",
    TruncOfKnownValue "trunc-of-known-value" "Uses a register that already holds the low bits.",
    ExtractOfUndef "extract-of-undef" "Makes an undefined value.",
    ExtractOfMerge "extract-of-merge" "Extracts from the one part that holds the bits.",
    UnmergeOfKnownValues "unmerge-of-known-values" "Uses registers that already hold the parts.",
    UnmergeOfUndef "unmerge-of-undef" "Makes an undefined value for each part.",
    UnmergeOfUnmerge "unmerge-of-unmerge" "Unmerges the original value into the final type.",
    UnmergeOfMerge "unmerge-of-merge" "Takes the results from the parts of the merge.",
    UnmergeOfTrunc "unmerge-of-trunc" "Unmerges the value before its truncation.",
    MergeOfUnmerge "merge-of-unmerge" "Uses the value that was taken apart, or larger pieces of it.",
}

impl fmt::Display for Combine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
