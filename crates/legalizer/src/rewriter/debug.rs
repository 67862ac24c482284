//! Keeps debug values alive where llc does.

use gisel_mir::op::*;
use gisel_mir::{Inst, Operand, Symbol};

use super::Rewriter;

impl Rewriter<'_> {
    /// Before a dead scalar `G_TRUNC` goes, describes its debug values in terms of its source.
    pub(crate) fn rescue_debug_values(&mut self, inst: Inst) {
        if self.opcode(inst) != G_TRUNC || !self.operand_type(inst, 1).is_scalar() {
            return;
        }
        let (narrow, wide) = (self.reg(inst, 0), self.reg(inst, 1));
        let convert = |reg| format!("DW_OP_LLVM_convert, {}, DW_ATE_unsigned", self.ty(reg).bits());
        let is_value = |&user: &Inst| {
            self.opcode(user) == DBG_VALUE && matches!(self.operands(user), [_, Operand::Reg(_), ..])
        };
        let values: Vec<Inst> = self.readers(narrow).filter(is_value).collect();
        if values.is_empty() {
            return;
        }
        let conversion = format!("{}, {}", convert(wide), convert(narrow));
        for value in values {
            if let Some(&Operand::Verbatim(expression)) = self.operands(value).get(3)
                && let Some(expression) = prepend(&conversion, expression.as_str())
            {
                self.function.set_operand(value, 0, wide);
                self.function.set_operand(value, 3, Operand::Verbatim(Symbol::new(&expression)));
            }
        }
    }
}

/// Puts `operations` first in a `!DIExpression`, and marks it as a computed value.
fn prepend(operations: &str, expression: &str) -> Option<String> {
    let old = expression.strip_prefix("!DIExpression(")?.strip_suffix(')')?;
    // A fragment must stay last.
    let (body, fragment) = old.split_at(old.find("DW_OP_LLVM_fragment").unwrap_or(old.len()));
    let mark = if body.contains("DW_OP_stack_value") { "" } else { "DW_OP_stack_value" };
    let parts = [operations, body.trim_end_matches([',', ' ']), mark, fragment];
    let parts: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    Some(format!("!DIExpression({})", parts.join(", ")))
}
