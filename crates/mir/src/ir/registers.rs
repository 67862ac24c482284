//! Registers: their types, names and classes.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::mentions::Mentions;
use crate::{Function, Reg, Symbol, Type};

/// Stands for the number of a physical register.
const PHYSICAL: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct Registers {
    pub data: PrimaryMap<Reg, RegData>,
    physical: FxHashMap<Symbol, Reg>,
    next_number: u32,
    /// Whether a debug instruction was ever made. If not, every use counts.
    pub has_debug_uses: bool,
}

#[derive(Clone, Default)]
pub(super) struct RegData {
    ty: Type,
    number: u32,
    name: Option<Symbol>,
    class: Option<Symbol>,
    pub mentions: Mentions,
}

impl Registers {
    /// Forgets all registers, and makes room for `count`.
    pub fn reset(&mut self, count: usize) {
        self.data.clear();
        self.data.reserve(count);
        self.physical.clear();
        (self.next_number, self.has_debug_uses) = (0, false);
    }
}

impl Function {
    /// The type of `reg`; [`Type::NONE`] for a physical register or one with only a class.
    #[inline]
    pub fn ty(&self, reg: Reg) -> Type {
        self.registers.data[reg].ty
    }

    /// Whether `reg` is physical.
    #[inline]
    pub fn is_physical(&self, reg: Reg) -> bool {
        self.registers.data[reg].number == PHYSICAL
    }

    /// The name of a physical or named virtual register, without its `$` or `%`.
    #[inline]
    pub fn reg_name(&self, reg: Reg) -> Option<Symbol> {
        self.registers.data[reg].name
    }
}

#[doc(hidden)]
impl Function {
    /// Makes a virtual register.
    #[inline]
    pub fn new_reg(&mut self, ty: Type) -> Reg {
        self.add_reg(ty, Mentions::default())
    }

    #[inline]
    pub(super) fn add_reg(&mut self, ty: Type, mentions: Mentions) -> Reg {
        let (ty, number) = (self.spelling().ty(ty), self.registers.next_number);
        self.registers.next_number += 1;
        self.registers.data.push(RegData { ty, number, mentions, ..RegData::default() })
    }

    #[inline]
    pub(crate) fn new_numbered_reg(&mut self, number: u32) -> Reg {
        self.registers.next_number = self.registers.next_number.max(number + 1);
        self.registers.data.push(RegData { number, ..RegData::default() })
    }

    pub(crate) fn new_unnumbered_reg(&mut self, name: Symbol) -> Reg {
        self.registers.data.push(RegData { name: Some(name), ..RegData::default() })
    }

    pub(crate) fn give_next_number(&mut self, reg: Reg) {
        self.registers.data[reg].number = self.registers.next_number;
        self.registers.next_number += 1;
    }

    /// The number of a virtual register in text: the input's, or a higher one for a new register.
    #[inline]
    pub fn reg_number(&self, reg: Reg) -> u32 {
        self.registers.data[reg].number
    }

    /// The physical register called `name`, without its `$`.
    pub fn physical_reg(&mut self, name: impl Into<Symbol>) -> Reg {
        let (name, Registers { data, physical, .. }) = (name.into(), &mut self.registers);
        let describe = || RegData { name: Some(name), number: PHYSICAL, ..RegData::default() };
        *physical.entry(name).or_insert_with(|| data.push(describe()))
    }

    /// All registers ever made, oldest first.
    pub fn regs(&self) -> impl ExactSizeIterator<Item = Reg> + use<> {
        self.registers.data.keys()
    }

    /// Changes the type of `reg`.
    #[inline]
    pub fn set_type(&mut self, reg: Reg, ty: Type) {
        self.registers.data[reg].ty = self.spelling().ty(ty);
    }

    /// The register class or bank; `None` is written `_`.
    #[inline]
    pub fn reg_class(&self, reg: Reg) -> Option<Symbol> {
        self.registers.data[reg].class
    }

    /// Changes the register class or bank.
    pub fn set_reg_class(&mut self, reg: Reg, class: Option<Symbol>) {
        self.registers.data[reg].class = class;
    }
}
