//! The prelude: LLVM's own lowerings, as rule files that every target gets.

pub mod embed;

/// The file that includes all others.
pub const PRELUDE: &str = "generic/prelude.rules";

/// The file that corrects the faults of the prelude.
pub const SOUND: &str = "generic/sound.rules";

/// Every file of the prelude, as its name and its text.
pub static RULE_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_files.rs"));

/// The faults of llc that an audit marks as known, a line each.
pub const KNOWN_FAULTS: &str = include_str!("../known-faults.txt");
