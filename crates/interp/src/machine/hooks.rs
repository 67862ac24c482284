//! The ways in which a checker watches a run, and steers it.

use gisel_mir::Inst;

use crate::{Bits, Value};

/// Gets an instruction, the number of one of its results, and that result, which it may change.
pub type Tap<'a> = &'a dyn Fn(Inst, usize, &mut Value);
/// Gets an instruction that is about to take inputs: the bytes from an address on, or else opaque results.
pub type Announce<'a> = &'a dyn Fn(Inst, Option<&Bits>);
/// Gets the number of a [`Choice`](crate::Choice) and its mask, and gives its bits.
pub type Choose<'a> = &'a dyn Fn(usize, &Bits) -> Bits;

/// What a run calls as it goes.
#[derive(Clone, Copy, Default)]
pub struct Hooks<'a> {
    /// Sees each result.
    pub tap: Option<Tap<'a>>,
    /// Learns who reads the environment next.
    pub announce: Option<Announce<'a>>,
    /// Makes the choices, even if nondeterminism is otherwise tracked.
    pub choose: Option<Choose<'a>>,
}
