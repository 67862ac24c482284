//! `meaning` lines, which say by a template what a new opcode computes.

use gisel_mir::{Opcode, Symbol};

use crate::syntax::Name;
use crate::{Result, Table, Template};

impl Table {
    /// The template that the `meaning` line of `opcode` names.
    pub fn meaning(&self, opcode: Opcode) -> Option<&Template> {
        self.template(*self.meanings.get(&opcode)?)
    }

    pub(crate) fn define_meaning(&mut self, name: Name, with: Name) -> Result<()> {
        let sources = &self.program.sources;
        let unknown =
            || sources.unknown(name.span, "opcode", self.dialect.opcodes().into_iter().map(Opcode::name));
        let opcode = self.dialect.opcode(name.symbol.as_str()).ok_or_else(unknown)?;
        if opcode.is_builtin() {
            return Err(sources.error(name.span, format!("{opcode} is built in, and has its meaning")));
        }
        if !self.templates.contains_key(&with.symbol) {
            return Err(sources.unknown(
                with.span,
                "template",
                self.templates.keys().copied().map(Symbol::as_str),
            ));
        }
        self.meanings.insert(opcode, with.symbol);
        Ok(())
    }
}
