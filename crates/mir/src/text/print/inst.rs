//! Instructions and their operands.

use cranelift_entity::EntityRef;

use super::Printer;
use crate::text::words::REGISTER_FLAGS;
use crate::{Inst, IntConstant, Operand, OperandAttrs, OperandFlags, Reg, StackSlot};

impl Printer<'_> {
    pub(super) fn inst(&mut self, inst: Inst) {
        let function = self.function;
        let (operands, num_defs) = (function.operands(inst), function.num_defs(inst));
        let signature = function.opcode(inst).signature();
        let mut shown_indices = 0u16;
        for (index, (operand, attrs)) in function.decorated_operands(inst).enumerate() {
            if index == num_defs {
                self.opcode(inst);
                self.text(" ");
            } else if index > 0 {
                self.text(", ");
            }

            let Operand::Reg(reg) = operand else {
                self.other_operand(operand, attrs);
                continue;
            };
            self.register_operand(reg, attrs, index < num_defs);
            // With a fixed operand list, only the first operand of each type index shows its type.
            let type_index = signature.type_index(index).filter(|_| !signature.is_variadic());
            let bit = type_index.map_or(0, |type_index| 1 << type_index);
            let is_shown = shown_indices & bit == 0 || self.types_each_result && index < num_defs;
            if is_shown && function.ty(reg).is_valid() {
                shown_indices |= bit;
                self.ty(function.ty(reg));
            }
        }
        if operands.len() == num_defs {
            self.opcode(inst);
        }
        if let Some(trailer) = function.trailer(inst) {
            self.text(if operands.len() > num_defs { ", " } else { " " });
            self.text(trailer.as_str());
        }
        for (index, access) in function.memory(inst).iter().enumerate() {
            self.text(if index == 0 { " :: " } else { ", " });
            self.memory_operand(access);
        }
    }

    #[inline(always)]
    fn opcode(&mut self, inst: Inst) {
        if self.function.num_defs(inst) > 0 {
            self.text(" = ");
        }
        let flags = self.function.flags(inst);
        if !flags.is_empty() {
            flags.keywords().for_each(|keyword| self.texts([keyword, " "]));
        }
        self.text(self.function.opcode(inst).name());
    }

    #[inline(always)]
    fn register_operand(&mut self, reg: Reg, attrs: OperandAttrs, is_result: bool) {
        if !attrs.flags.is_empty() {
            self.register_flags(attrs.flags, is_result);
        }
        self.reg(reg);
        let Some(text) = attrs.text.map(|text| text.as_str()) else {
            return self.class_if_shown(reg, is_result);
        };
        let (subregister, tie) = text.split_at(text.find('(').unwrap_or(text.len()));
        self.text(subregister);
        self.class_if_shown(reg, is_result);
        self.text(tie);
    }

    #[inline(always)]
    fn class_if_shown(&mut self, reg: Reg, is_result: bool) {
        if (is_result || self.verbose || !self.function.is_defined(reg)) && !self.function.is_physical(reg) {
            self.text(":");
            self.class(reg);
        }
    }

    #[inline(never)]
    fn register_flags(&mut self, flags: OperandFlags, is_result: bool) {
        self.text(match (flags.contains(OperandFlags::IMPLICIT), flags.contains(OperandFlags::DEF)) {
            (true, true) => "implicit-def ",
            (true, false) => "implicit ",
            (false, true) if !is_result => "def ",
            (false, _) => "",
        });
        for (keyword, _) in REGISTER_FLAGS.iter().filter(|(_, flag)| flags.contains(*flag)) {
            self.texts([keyword, " "]);
        }
    }

    #[inline(never)]
    fn other_operand(&mut self, operand: Operand, attrs: OperandAttrs) {
        if let Some(flags) = attrs.text {
            self.texts(["target-flags(", flags.as_str(), ") "]);
        }
        match operand {
            Operand::Reg(reg) => self.reg(reg),
            Operand::Imm(value) => self.signed(value),
            Operand::Int(constant) => self.integer(constant),
            Operand::Float(constant) => self.formatted(constant),
            Operand::Block(block) => self.block_name(block),
            Operand::Predicate(predicate) => self.texts([predicate.kind(), "(", predicate.name(), ")"]),
            Operand::Intrinsic(name) => self.texts(["intrinsic(@", name.as_str(), ")"]),
            Operand::ShuffleMask(mask) => {
                self.text("shufflemask(");
                for (index, lane) in self.function.shuffle_mask(mask).iter().enumerate() {
                    self.text(if index == 0 { "" } else { ", " });
                    match *lane {
                        Some(lane) => self.unsigned(lane.into()),
                        None => self.text("undef"),
                    }
                }
                self.text(")");
            }
            Operand::Global(name, offset) => {
                self.texts(["@", name.as_str()]);
                self.offset(offset);
            }
            Operand::Stack(slot) => self.stack_slot(slot),
            Operand::Verbatim(text) => self.text(text.as_str()),
        }
    }

    fn integer(&mut self, constant: IntConstant) {
        let value = self.function.int(constant);
        self.text("i");
        self.unsigned(value.width().into());
        self.text(" ");
        match value.to_i64() {
            Some(small) if value.width() == 1 => self.text(if small == 0 { "false" } else { "true" }),
            Some(small) => self.signed(small),
            None => self.formatted(value),
        }
    }

    pub(super) fn stack_slot(&mut self, slot: StackSlot) {
        self.text("%stack.");
        self.unsigned(slot.index() as u64);
        if let Some(name) = self.function.stack.get(slot).and_then(|object| object.name) {
            self.texts([".", name.as_str()]);
        }
    }
}
