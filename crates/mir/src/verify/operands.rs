//! How many operands an instruction has, and of which kinds.

use super::{Check, Subject};
use crate::op::*;
use crate::{Operand, Properties};

impl Subject<'_> {
    pub(super) fn check_operands(&self) -> Check {
        let signature = self.opcode.signature();
        let is_generic = self.opcode.is(Properties::GENERIC);
        if signature.is_variadic() && signature.num_operands() == 0 && !is_generic {
            return Ok(());
        }
        self.check_counts()?;
        for (index, &operand) in self.operands.iter().enumerate() {
            let type_index = signature.type_index(index).filter(|_| self.opcode != G_UNMERGE_VALUES);
            match operand {
                Operand::Reg(_) if is_generic || type_index.is_some() => {
                    self.check_register(index, type_index)?
                }
                Operand::Reg(_) => {}
                _ if type_index.is_some() && is_generic => return Err(self.needs_at(index, "a register")),
                _ => {}
            }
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
        let count =
            |number: usize, noun: &str| format!("{number} {noun}{}", if number == 1 { "" } else { "s" });
        match self.opcode {
            G_UNMERGE_VALUES => self.require(defs >= 2 && sources == 1, "at least 2 results and 1 source"),
            _ if defs != wanted_defs
                && signature.num_operands() + usize::from(!signature.is_variadic()) > 0 =>
            {
                Err(self.needs(format_args!("{}, not {defs}", count(wanted_defs, "result"))))
            }
            _ if sources < wanted_sources || (sources > wanted_sources && !takes_more) => {
                Err(self.needs(format_args!("{}, not {sources}", count(wanted_sources, "operand"))))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn check_register(&self, index: usize, type_index: Option<usize>) -> Check {
        let ty = self.ty(index);
        if ty.bits() == 0 && (self.opcode.is(Properties::GENERIC) && !self.opcode.is_intrinsic()) {
            return Err(self.needs_at(index, "a virtual register with a type"));
        }
        // As in llc, the type indices of a target's pseudo-instructions only steer the printer.
        let type_index =
            type_index.filter(|_| self.opcode.is(Properties::GENERIC) || self.opcode.is_builtin());
        let first = type_index.and_then(|type_index| self.opcode.signature().first_operand(type_index));
        let first = first.and_then(|first| self.operands[first].as_reg());
        match first.map(|first| self.function.ty(first)) {
            Some(first) if first != ty && first.is_valid() && ty.is_valid() => {
                Err(self.needs_at(index, &format!("the type {first}, not {ty},")))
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
            G_FCONSTANT => (matches!(sources, [Float(_)]), "a constant such as `float 1.0`"),
            G_ICMP => (matches!(sources[0], Predicate(p) if !p.is_float()), "an `intpred(...)`"),
            G_FCMP => (matches!(sources[0], Predicate(p) if p.is_float()), "a `floatpred(...)`"),
            G_SHUFFLE_VECTOR => (matches!(sources, [.., ShuffleMask(_)]), "a `shufflemask(...)`"),
            G_BR | G_BRCOND => (matches!(sources, [.., Block(_)]), "a block such as `%bb.1`"),
            G_GLOBAL_VALUE => (matches!(sources, [Global(..)]), "a global such as `@name`"),
            G_FRAME_INDEX => (matches!(sources, [Stack(_) | Verbatim(_)]), "an object such as `%stack.0`"),
            G_CONSTANT_POOL
            | G_BLOCK_ADDR
            | G_JUMP_TABLE
            | G_BRJT
            | G_PTRAUTH_GLOBAL_VALUE
            | G_READ_REGISTER
            | G_WRITE_REGISTER
            | IMPLICIT_DEF
            | REG_SEQUENCE => return Ok(()),
            G_MERGE_VALUES | G_UNMERGE_VALUES | G_CONCAT_VECTORS | G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC
            | COPY => (all(sources, |operand| matches!(operand, Reg(_))), "registers"),
            G_PHI | PHI => {
                let (pairs, rest) = sources.as_chunks();
                let holds = rest.is_empty() && pairs.iter().all(|pair| matches!(pair, [Reg(_), Block(_)]));
                (holds, "pairs of a register and a block")
            }
            opcode if opcode.is_intrinsic() => {
                (matches!(sources, [Intrinsic(_), ..]), "an `intrinsic(@name)` first")
            }
            opcode if opcode.is_builtin() => {
                let is_fit = |(index, operand): (usize, &Operand)| {
                    opcode.signature().type_index(index).is_some() == matches!(operand, Reg(_))
                        && matches!(operand, Reg(_) | Imm(_))
                };
                return match self.operands.iter().enumerate().position(|operand| !is_fit(operand)) {
                    Some(index) if opcode.signature().type_index(index).is_some() => {
                        Err(self.needs_at(index, "a register"))
                    }
                    Some(index) => Err(self.needs_at(index, "a plain number")),
                    None => Ok(()),
                };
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
