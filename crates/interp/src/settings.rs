//! How to run a program.

use gisel_mir::Flags;

use crate::Approximation;

/// The most lanes that a wave can have.
pub const WAVE_LANES: usize = 64;

/// What each bit of [`Settings::flushes`] flushes.
pub const FLUSHES: [&str; 4] = ["f32-operands", "f32-results", "other-operands", "other-results"];

/// How to run a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// What to do where MIR allows more than one result.
    #[doc(hidden)]
    pub nondeterminism: Nondeterminism,
    /// The active lanes of a wave. With `None` there is one lane.
    pub mask: Option<u64>,
    /// How many instructions a run may execute, beyond as many as the function has.
    pub step_limit: u64,
    /// Which way the hardware's approximate instructions err.
    #[doc(hidden)]
    pub approximation: Approximation,
    /// The fast-math flags that a run which resolves nondeterminism exploits, as a later pass might: a
    /// violated `nnan` gives poison, `nsz` flips the sign of a zero, and `afn` errs as far as it may.
    #[doc(hidden)]
    pub exploited_flags: Flags,
    /// Where the function's denormal mode is dynamic, which of [`FLUSHES`] it flushes, a bit each.
    #[doc(hidden)]
    pub flushes: u8,
    /// Whether to leave out what other threads do to memory.
    #[doc(hidden)]
    pub is_alone: bool,
    /// Whether a run that tracks nondeterminism allows what `contract`, `reassoc` and `arcp` let a pass make of
    /// several instructions. Otherwise it takes them as they are written.
    #[doc(hidden)]
    pub rearranges: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            nondeterminism: Nondeterminism::Tracked,
            mask: None,
            step_limit: 1_000_000,
            approximation: Approximation::Nearest,
            exploited_flags: Flags::empty(),
            flushes: 0,
            is_alone: false,
            rearranges: false,
        }
    }
}

/// What a run does where MIR allows more than one result: at undef bits, and for a float with a tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nondeterminism {
    /// It marks such bits as unknown. The outcome then describes every result that the function may give.
    Tracked,
    /// It takes undef bits from the environment and gives each float its nominal value, so that only
    /// poison, and undef that nothing has used, is unknown. The outcome is one of the results that the function may give.
    Resolved,
}
