//! What a sweep covers.

use gisel_mir::Opcode;

/// Which probes `lint` and `Verifier::sweep` try. A list of opcodes converts into one.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scope<'a> {
    /// The opcodes, or with none all that have rules, and the intrinsics too.
    pub opcodes: &'a [Opcode],
    /// Whether to leave out the probes that the last overlay does not change.
    pub only_changed: bool,
}

impl<'a, T: AsRef<[Opcode]> + ?Sized> From<&'a T> for Scope<'a> {
    fn from(opcodes: &'a T) -> Scope<'a> {
        Scope { opcodes: opcodes.as_ref(), only_changed: false }
    }
}
