//! Physical registers that overlap, as the rules' `overlap` lines describe them.
//!
//! To the interpreter, each name is a register of its own. That is right, and makes for plain witnesses, as long as a
//! value is read under the name that it was given. Where it is not, all names of the family become the widest.
//!
//! A register's size is that of the widest copy from or to it. So where one function copies the result of a call
//! and the other does not, the other gets a copy too.

use std::borrow::Cow;
use std::collections::BTreeSet;

use gisel_mir::op::COPY;
use gisel_mir::{Builder, Function, Position, Reg, Symbol, Type};
use gisel_rules::CallingConvention;
use rustc_hash::{FxHashMap, FxHashSet};

/// The registers that must be known by their widest name.
pub struct Overlaps<'c> {
    convention: &'c CallingConvention,
    /// For each such family, by its widest member, the widest that is named, with its size.
    widest: FxHashMap<Symbol, (u32, Symbol)>,
    /// The size of the widest copy of each register, in any of the functions.
    sizes: FxHashMap<Symbol, u32>,
}

/// How the functions use one family.
#[derive(Default)]
struct Uses {
    named: Vec<(u32, Symbol)>,
    on_entry: BTreeSet<&'static str>,
    /// The names that each function writes.
    written: Vec<BTreeSet<&'static str>>,
    is_read_as_another: bool,
}

impl<'c> Overlaps<'c> {
    /// Those of `functions`, which get the same inputs, and of the registers that are `given` a value.
    pub fn new(convention: &'c CallingConvention, functions: &[&Function], given: &[&str]) -> Overlaps<'c> {
        let mut families = FxHashMap::<Symbol, Uses>::default();
        for (side, function) in functions.iter().enumerate().filter(|_| !convention.overlaps.is_empty()) {
            let mut latest = FxHashMap::default();
            for (name, is_written) in accesses(function) {
                let Some((family, bits)) = convention.family(name.as_str()) else { continue };
                let uses = families.entry(family).or_default();
                uses.named.push((bits, name));
                uses.written.resize(functions.len(), BTreeSet::new());
                match latest.get(&family) {
                    _ if is_written => {
                        _ = (uses.written[side].insert(name.as_str()), latest.insert(family, name))
                    }
                    Some(&last) => uses.is_read_as_another |= last != name,
                    None => _ = uses.on_entry.insert(name.as_str()),
                }
            }
        }
        for name in given.iter().map(|name| Symbol::new(name)) {
            let Some((family, bits)) = convention.family(name.as_str()) else { continue };
            let uses = families.entry(family).or_default();
            uses.named.push((bits, name));
            uses.on_entry.insert(name.as_str());
        }
        families.retain(|_, it| {
            it.is_read_as_another || it.on_entry.len() > 1 || it.written.windows(2).any(|it| it[0] != it[1])
        });
        let widest = families
            .into_iter()
            .filter_map(|(family, it)| Some((family, it.named.into_iter().max_by_key(|it| it.0)?)));
        let mut sizes = FxHashMap::<Symbol, u32>::default();
        for (name, bits) in functions.iter().flat_map(|function| copies(function)) {
            sizes.entry(name).and_modify(|size| *size = bits.max(*size)).or_insert(bits);
        }
        Overlaps { convention, widest: widest.collect(), sizes }
    }

    /// What the register `name` is called in a function that has been [renamed](Self::rename).
    pub fn name<'n>(&self, name: &'n str) -> &'n str {
        self.whole(name).map_or(name, |it| it.1.as_str())
    }

    /// `function` with one name for each of these families. A copy from or to a part of it truncates or extends.
    pub fn rename<'f>(&self, original: &'f Function) -> Cow<'f, Function> {
        let (mut function, own) = (Cow::Borrowed(original), FxHashSet::from_iter(copies(original)));
        for inst in original.insts() {
            for (index, operand) in original.operands(inst).iter().enumerate() {
                let Some(name) = operand.as_reg().and_then(|reg| physical_name(original, reg)) else {
                    continue;
                };
                let is_copy = original.opcode(inst) == COPY && index < 2;
                let is_result = !is_copy && original.is_def(inst, index);
                let wider = self.sizes.get(&name).filter(|&&bits| is_result && !own.contains(&(name, bits)));
                let Some((bits, name)) = self.whole(name.as_str()).or(wider.map(|&bits| (bits, name))) else {
                    continue;
                };
                let function = function.to_mut();
                let whole = function.physical_reg(name);
                function.set_operand(inst, index, whole);
                if is_copy {
                    let (source, position) = (function.reg(inst, 1), Position::Before(inst));
                    let wide = Builder { function, position }.value(COPY, Type::scalar(bits), &[source]);
                    function.set_operand(inst, 1, wide);
                } else if is_result {
                    let position = function.after(inst);
                    Builder { function, position }.value(COPY, Type::scalar(bits), &[whole]);
                }
            }
        }
        function
    }

    fn whole(&self, name: &str) -> Option<(u32, Symbol)> {
        self.widest.get(&self.convention.family(name)?.0).copied()
    }
}

/// Each physical register that `function` reads or writes, in order, and whether it is written.
fn accesses(function: &Function) -> impl Iterator<Item = (Symbol, bool)> {
    let sides = function.insts().flat_map(|inst| [(inst, false), (inst, true)]);
    sides.flat_map(move |(inst, is_def)| {
        let operands = function
            .operands(inst)
            .iter()
            .enumerate()
            .filter(move |it| function.is_def(inst, it.0) == is_def);
        operands.filter_map(move |it| Some((physical_name(function, it.1.as_reg()?)?, is_def)))
    })
}

/// Each physical register that `function` copies from or to, with the size of the value.
fn copies(function: &Function) -> impl Iterator<Item = (Symbol, u32)> {
    let pairs = function
        .insts()
        .filter(|&inst| function.opcode(inst) == COPY)
        .flat_map(|inst| [(inst, 0), (inst, 1)]);
    let sized = pairs.filter_map(|(inst, side)| {
        let [own, other] =
            [side, 1 - side].map(|index| function.operands(inst).get(index).and_then(|it| it.as_reg()));
        Some((physical_name(function, own?)?, function.ty(other?).bits()))
    });
    sized.filter(|it| it.1 > 0)
}

fn physical_name(function: &Function, reg: Reg) -> Option<Symbol> {
    function.reg_name(reg).filter(|_| function.is_physical(reg))
}
