//! How many operands an instruction has, and of which kinds.

use super::{Check, Subject};
use crate::op::*;
use crate::{Diagnostic, Operand, Properties, counted};

impl Subject<'_> {
    pub(super) fn check_operands(&self) -> Check {
        let signature = self.opcode.signature();
        let is_generic = self.opcode.is(Properties::GENERIC);
        if signature.is_variadic() && signature.num_operands() == 0 && !is_generic {
            return Ok(());
        }
        if (self.function.num_defs(self.inst), self.operands.len())
            != (signature.num_defs(), signature.num_operands())
            || signature.is_variadic()
        {
            self.check_counts()?;
        }
        let needs_types = is_generic && !self.opcode.is_intrinsic();
        let mut are_typed_registers = !signature.is_variadic();
        for (index, &operand) in self.operands.iter().enumerate() {
            let type_index = signature.type_index(index).filter(|_| self.opcode != G_UNMERGE_VALUES);
            are_typed_registers &= type_index.is_some();
            let Operand::Reg(reg) = operand else {
                match type_index {
                    Some(_) => return Err(self.needs_at(index, "a register")),
                    None => continue,
                }
            };
            let ty = self.function.ty(reg);
            if ty.element_bits() == 0 && needs_types {
                return Err(self.needs_at(index, "a virtual register with a type"));
            }
            let first = type_index
                .and_then(|shared| signature.first_operand(shared))
                .map_or(ty, |first| self.ty(first));
            // As in llc, the type indices of a target's pseudo-instructions only steer the printer.
            if !first.matches(ty)
                && first.is_valid()
                && ty.is_valid()
                && (is_generic || self.opcode.is_builtin())
            {
                return Err(self.needs_at(index, &format!("the type {first}, not {ty},")));
            }
        }
        if are_typed_registers {
            return Ok(());
        }
        self.check_kinds()
    }

    fn check_counts(&self) -> Check {
        let signature = self.opcode.signature();
        let defs = self.function.num_defs(self.inst);
        let Some(sources) = self.operands.len().checked_sub(defs) else {
            return Err(self.needs("explicit results"));
        };
        let (wanted_defs, wanted_sources) =
            (signature.num_defs(), signature.num_operands() - signature.num_defs());
        // A call lists the registers that it preserves after its operands.
        let takes_more =
            signature.is_variadic() || !(self.opcode.is_builtin() || self.opcode.is(Properties::GENERIC));
        match self.opcode {
            G_UNMERGE_VALUES => {
                // llc changes a scalar's kind with an unmerge of one result.
                let is_cast = defs == 1 && sources == 1 && !self.ty(0).matches(self.ty(1));
                let has_results = defs >= 2 || is_cast && self.function.spelling().typed_scalars;
                self.require(has_results && sources == 1, "at least 2 results and 1 source")
            }
            _ if defs != wanted_defs
                && signature.num_operands() + usize::from(!signature.is_variadic()) > 0 =>
            {
                Err(self.needs(format_args!("{}, not {defs}", counted(wanted_defs, "result"))))
            }
            _ if sources < wanted_sources || (sources > wanted_sources && !takes_more) => {
                Err(self.needs(format_args!("{}, not {sources}", counted(wanted_sources, "operand"))))
            }
            _ => Ok(()),
        }
    }

    /// The operands that a signature marks with `_` or `*`.
    fn check_kinds(&self) -> Check {
        use Operand::*;
        let sources = &self.operands[self.function.num_defs(self.inst)..];
        let all = |operands: &[Operand], is_kind: fn(&Operand) -> bool| operands.iter().all(is_kind);
        let (holds, what) = match self.opcode {
            G_CONSTANT | G_STEP_VECTOR | G_VSCALE => {
                (matches!(sources, [Int(_)]), "an integer such as `i32 1`")
            }
            G_FCONSTANT => (matches!(sources, [Float(_) | WideFloat(..)]), "a constant such as `float 1.0`"),
            G_ICMP => (matches!(sources[0], Predicate(p) if !p.is_float()), "an `intpred(...)`"),
            G_FCMP | G_STRICT_FCMP | G_STRICT_FCMPS => {
                (matches!(sources[0], Predicate(p) if p.is_float()), "a `floatpred(...)`")
            }
            G_SHUFFLE_VECTOR => (matches!(sources, [.., ShuffleMask(_)]), "a `shufflemask(...)`"),
            G_BR | G_BRCOND => (matches!(sources, [.., Block(_)]), "a block such as `%bb.1`"),
            G_GLOBAL_VALUE => (matches!(sources, [Global(..)]), "a global such as `@name`"),
            G_FRAME_INDEX => (matches!(sources, [Stack(_) | Verbatim(_)]), "an object such as `%stack.0`"),
            G_CONSTANT_POOL | G_BLOCK_ADDR | G_JUMP_TABLE | G_PTRAUTH_GLOBAL_VALUE => return Ok(()),
            G_BRJT | G_READ_REGISTER | G_WRITE_REGISTER | IMPLICIT_DEF | REG_SEQUENCE => return Ok(()),
            G_MERGE_VALUES | G_UNMERGE_VALUES | G_CONCAT_VECTORS | G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC
            | COPY => (all(sources, |operand| matches!(operand, Reg(_))), "registers"),
            G_PHI | PHI => {
                let (pairs, rest) = sources.as_chunks();
                let holds = rest.is_empty() && pairs.iter().all(|pair| matches!(pair, [Reg(_), Block(_)]));
                (holds, "pairs of a register and a block")
            }
            opcode if opcode.is_intrinsic() => {
                if let &[Intrinsic(name), ..] = sources {
                    self.dialect.intrinsic(name, Diagnostic::new).map_err(|error| error.in_one_line())?;
                }
                (matches!(sources, [Intrinsic(_), ..]), "an `intrinsic(@name)` first")
            }
            opcode if opcode.is_builtin() => {
                let is_misfit = |&index: &usize| {
                    opcode.signature().type_index(index).is_none() && !matches!(self.operands[index], Imm(_))
                };
                return (0..self.operands.len())
                    .find(is_misfit)
                    .map_or(Ok(()), |index| Err(self.needs_at(index, "a plain number")));
            }
            _ => return Ok(()),
        };
        self.require(holds, what)
    }

    #[cold]
    fn needs_at(&self, index: usize, what: &str) -> String {
        match index.checked_sub(self.function.num_defs(self.inst)) {
            Some(source) => self.needs(format_args!("{what} as operand {}", source + 1)),
            None => self.needs(format_args!("{what} as result {}", index + 1)),
        }
    }
}
