//! Recognizes most legal instructions without a lookup of their query.

use gisel_mir::Type;
use gisel_rules::Query;

/// By the index of each built-in opcode, the types at which it was last found legal in this function.
#[derive(Default)]
pub(crate) struct LegalForms(Vec<Option<[Type; 3]>>);

impl LegalForms {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn contains(&self, query: &Query) -> bool {
        query.memory.is_none() && self.0.get(query.opcode.index()).is_some_and(|it| *it == Some(query.types))
    }

    /// Takes note of a legal `query`, unless more than its types may have decided that.
    #[inline]
    pub fn insert(&mut self, query: &Query) {
        if query.memory.is_none() && query.opcode.is_builtin() && !query.opcode.is_intrinsic() {
            let index = query.opcode.index();
            if index >= self.0.len() {
                self.0.resize(index + 1, None);
            }
            self.0[index] = Some(query.types);
        }
    }
}
