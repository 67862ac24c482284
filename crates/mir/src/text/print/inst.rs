//! Instructions and their operands.

use cranelift_entity::EntityRef;

use super::Printer;
use crate::text::float::{self, Format};
use crate::text::parse::{NAME, is_word};
use crate::{Inst, IntConstant, Operand, OperandAttrs, OperandFlags, Reg, StackSlot, Symbol};

impl Printer<'_> {
    pub(super) fn inst(&mut self, inst: Inst) {
        let function = self.function;
        let (operands, num_defs) = (function.operands(inst), function.num_defs(inst));
        let signature = function.opcode(inst).signature();
        let (decorations, is_variadic) = (function.decorations(inst), signature.is_variadic());
        let mut shown_indices = 0u16;
        for (index, &operand) in operands.iter().enumerate() {
            if index == num_defs {
                self.opcode(inst);
                self.text(" ");
            } else if index > 0 {
                self.text(", ");
            }

            let Operand::Reg(reg) = operand else {
                self.other_operand(operand, decorations.get(index).and_then(|attrs| attrs.text));
                continue;
            };
            let (is_result, ty) = (index < num_defs, function.ty(reg));
            let shows_class =
                (is_result || self.verbose || !function.is_defined(reg)) && !function.is_physical(reg);
            match decorations.get(index) {
                None => self.register_and_class(reg, "", shows_class),
                Some(&attrs) => self.decorated_register(reg, attrs, is_result, shows_class),
            }
            // With a fixed operand list, only the first operand of each type index shows its type.
            let bit =
                signature.type_index(index).filter(|_| !is_variadic).map_or(0, |type_index| 1 << type_index);
            if (shown_indices & bit == 0 || is_result && self.types_each_result) && ty.is_valid() {
                shown_indices |= bit;
                self.ty(ty);
            }
        }
        if operands.len() == num_defs {
            self.opcode(inst);
        }
        if let Some(trailer) = function.trailer(inst) {
            self.text(if operands.len() > num_defs { ", " } else { " " });
            self.verbatim(trailer);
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
            self.keywords(flags.keywords());
        }
        self.text(self.function.spelling().name(self.function.opcode(inst)));
    }

    #[inline(always)]
    fn register_and_class(&mut self, reg: Reg, subregister: &str, shows_class: bool) {
        let class = self.function.reg_class(reg);
        self.reg(reg);
        if !subregister.is_empty() {
            self.text(subregister);
        }
        match class {
            _ if !shows_class => {}
            None => self.text(":_"),
            Some(class) => self.texts([":", class.as_str()]),
        }
    }

    #[inline(never)]
    fn decorated_register(&mut self, reg: Reg, attrs: OperandAttrs, is_result: bool, shows_class: bool) {
        if !attrs.flags.is_empty() {
            self.register_flags(attrs.flags, is_result);
        }
        let Some(text) = attrs.text.map(Symbol::as_str) else {
            return self.register_and_class(reg, "", shows_class);
        };
        let (subregister, tie) = text.split_at(text.find('(').unwrap_or(text.len()));
        self.register_and_class(reg, subregister, shows_class);
        self.text(tie);
    }

    fn register_flags(&mut self, flags: OperandFlags, is_result: bool) {
        self.text(match (flags.contains(OperandFlags::IMPLICIT), flags.contains(OperandFlags::DEF)) {
            (true, true) => "implicit-def ",
            (true, false) => "implicit ",
            (false, true) if !is_result => "def ",
            (false, _) => "",
        });
        self.keywords(
            (flags - OperandFlags::IMPLICIT - OperandFlags::DEF - OperandFlags::DEBUG_USE).keywords(),
        );
    }

    #[inline(never)]
    fn other_operand(&mut self, operand: Operand, target_flags: Option<Symbol>) {
        if let Some(flags) = target_flags {
            self.texts(["target-flags(", flags.as_str(), ") "]);
        }
        match operand {
            Operand::Reg(reg) => self.reg(reg),
            Operand::Imm(value) => self.signed(value),
            Operand::Int(constant) => self.integer(constant),
            Operand::Float(constant) => {
                self.float(Format::Narrow(constant.format()), constant.to_bits().into())
            }
            Operand::WideFloat(format, bits) => {
                self.float(Format::Wide(format), self.function.int(bits).low_u128())
            }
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
            Operand::Verbatim(text) => self.verbatim(text),
        }
    }

    fn float(&mut self, format: Format, bits: u128) {
        self.text(&float::print(format, bits, self.function.spelling().own_float_formats));
    }

    fn integer(&mut self, constant: IntConstant) {
        let value = self.function.int(constant);
        self.number_after("i", value.width().into());
        self.text(" ");
        match value.to_i64() {
            Some(small) if value.width() == 1 => self.text(if small == 0 { "false" } else { "true" }),
            Some(small) => self.signed(small),
            None => self.formatted(value),
        }
    }

    pub(super) fn stack_slot(&mut self, slot: StackSlot) {
        self.number_after("%stack.", slot.index() as u64);
        // A body cannot quote a name, and needs none.
        let name = self.function.stack.get(slot).and_then(|object| object.name);
        if let Some(name) = name.filter(|name| is_word(name.as_str(), NAME)) {
            self.texts([".", name.as_str()]);
        }
    }
}
