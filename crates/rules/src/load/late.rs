//! Binds names, and reads the clauses that loading skipped.

use std::sync::Arc;

use gisel_mir::Symbol;

use crate::eval::Builtin;
use crate::syntax::{Clause, Expand, Expr, Target, parse_skipped_clause};
use crate::{Result, Table};

impl Table {
    /// What a global name stands for, unless it is a fact.
    pub(super) fn meaning(&self, name: Symbol) -> Option<Target> {
        let predicate = || self.predicates.iter().rposition(|predicate| predicate.0 == name);
        (self.definitions.get(&name).copied().map(Target::Let))
            .or_else(|| Builtin::named(name.as_str()).map(Target::Builtin))
            .or_else(|| self.dialect.opcode(name.as_str()).map(Target::Opcode))
            .or_else(|| predicate().map(|index| Target::Predicate(index as u32)))
    }

    /// The clause of `expand`, which is read now if it has not been.
    #[inline]
    pub(crate) fn clause<'e>(&self, expand: &'e Expand) -> Result<&'e Clause> {
        expand.clause.get().map_or_else(|| self.read_clause(expand), |clause| Ok(clause))
    }

    #[cold]
    fn read_clause<'e>(&self, expand: &'e Expand) -> Result<&'e Clause> {
        let mut clause = parse_skipped_clause(&self.program, expand.name)?;
        for node in clause.code.iter_mut().flat_map(|code| &mut code.nodes) {
            if let Expr::Call(name, arguments, _) = node.expr {
                node.expr = match self.meaning(name).unwrap_or(Target::Fact) {
                    Target::Opcode(opcode) => Expr::Constant(opcode.into()),
                    target => Expr::Call(name, arguments, target),
                };
            }
        }
        Ok(expand.clause.get_or_init(|| Arc::new(clause)))
    }
}
