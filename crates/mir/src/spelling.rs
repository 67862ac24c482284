//! How one release of LLVM writes MIR.

use std::sync::{Arc, LazyLock};

use crate::{Opcode, Symbol, Type};

/// What differs in the text from one release to the next. The default is the oldest release's, and
/// rule files set the rest.
#[derive(Clone, Debug, Default)]
pub struct Spelling {
    /// Scalars have [kinds](crate::ScalarKind). Without this, each new register drops its kind.
    pub typed_scalars: bool,
    /// A float is written in its own format, as in `half 1.0` and `float f0x00800000`, and not as a double.
    pub own_float_formats: bool,
    /// How the user can choose a later release, if there is one. It is the advice for text that needs one.
    pub later_release_advice: Option<String>,
    renamed: Vec<(Opcode, Symbol)>,
    keys: Vec<(Symbol, KeyState)>,
}

/// What a release makes of a YAML key or an IR attribute that not all releases have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyState {
    /// It is read.
    Known,
    /// Only a later release has it, so it is refused.
    Unknown,
    /// Only an earlier release had it. It is left out, so that llc can read the output.
    Dropped,
}

impl Spelling {
    /// What the path of an IR function's attribute starts with, among the keys.
    pub(crate) const ATTRIBUTES: &str = "attributes.";

    pub(crate) fn shared_default() -> Arc<Spelling> {
        static DEFAULT: LazyLock<Arc<Spelling>> = LazyLock::new(Arc::default);
        DEFAULT.clone()
    }

    /// `ty` as this release has it: with its kind, or without.
    #[inline]
    pub fn ty(&self, ty: Type) -> Type {
        if self.typed_scalars { ty } else { ty.without_kind() }
    }

    /// What this release calls `opcode`.
    #[inline]
    pub fn name(&self, opcode: Opcode) -> &'static str {
        let renamed = self.renamed.iter().rfind(|&&(old, _)| old == opcode);
        renamed.map_or_else(|| opcode.name(), |(_, name)| name.as_str())
    }

    pub(crate) fn rename(&mut self, opcode: Opcode, name: Symbol) {
        self.renamed.push((opcode, name));
    }

    /// Says what becomes of the key at `path`, such as `frameInfo.framePointerPolicy`.
    pub fn set_key(&mut self, path: Symbol, state: KeyState) {
        self.keys.retain(|&(known, _)| known != path);
        self.keys.push((path, state));
    }

    /// The paths of the keys in `state`.
    pub(crate) fn keys(&self, state: KeyState) -> impl Iterator<Item = &'static str> {
        self.keys.iter().filter(move |key| key.1 == state).map(|(path, _)| path.as_str())
    }

    /// Whether the IR attribute `name` is one that this release added.
    pub(crate) fn adds_attribute(&self, name: &str) -> bool {
        self.keys(KeyState::Known).any(|path| path.strip_prefix(Spelling::ATTRIBUTES) == Some(name))
    }
}
