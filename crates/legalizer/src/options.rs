//! Switches of the legalizer.

use indexmap::IndexMap;

/// What llc's command line can change about the legalizer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LegalizerOptions {
    /// Off at `-O0`, where CSE applies only to constants and known bits look less far.
    pub optimize: bool,
    /// Whether new instructions go through CSE and constant folding at all: `-enable-cse-in-legalizer`.
    pub cse: bool,
    /// Whether `G_INSERT` counts as an artifact: `-allow-ginsert-as-artifact`.
    pub insert_is_artifact: bool,
    /// Options that only a target's recipes read, under llc's name for each.
    pub settings: IndexMap<String, String>,
}

impl Default for LegalizerOptions {
    fn default() -> LegalizerOptions {
        LegalizerOptions { optimize: true, cse: true, insert_is_artifact: true, settings: IndexMap::new() }
    }
}
