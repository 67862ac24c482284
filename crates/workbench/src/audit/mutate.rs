//! Variants of the inputs. A test that nearly fits a combine's pattern is a small edit away from its corner cases.
//!
//! Only arithmetic is edited, so calls, memory and control flow stay as the IR translator made them.

use std::sync::Arc;

use fastrand::Rng;
use gisel_interp::FAST_MATH;
use gisel_mir::op::*;
use gisel_mir::{
    ApInt, Builder, Flags, Float, Function, Inst, Opcode, Operand, Position, Predicate, Reg, Style, Type,
};
use gisel_simulator::{Subject, Subtarget, ir_text};
use indexmap::IndexMap;

use super::batch::{Batch, Origin};
use super::reduce::with_short_header;
use super::{BATCH, Name};
use crate::without_ir;

/// The most edits that one mutant gets.
const EDITS: usize = 3;
/// How often an edit is tried before a function is taken to have no place for any.
const ATTEMPTS: usize = 20;

/// Opcodes that can stand in for one another.
const INTEGER_FAMILIES: &[&[Opcode]] = &[
    &[G_ADD, G_SUB, G_MUL, G_AND, G_OR, G_XOR],
    &[G_SMIN, G_SMAX, G_UMIN, G_UMAX],
    &[G_SDIV, G_UDIV, G_SREM, G_UREM],
    &[G_UADDSAT, G_SADDSAT, G_USUBSAT, G_SSUBSAT],
    &[G_SHL, G_LSHR, G_ASHR],
    &[G_FSHL, G_FSHR],
    &[G_UADDO, G_SADDO, G_USUBO, G_SSUBO, G_UMULO, G_SMULO],
    &[G_CTLZ, G_CTTZ, G_CTPOP],
    &[G_ABS, G_BITREVERSE, G_FREEZE],
    &[G_ICMP],
    &[G_SELECT],
];
const OTHER_FAMILIES: &[&[Opcode]] = &[
    &[G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FCOPYSIGN],
    &[G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM, G_FMINIMUMNUM, G_FMAXIMUMNUM],
    &[G_FNEG, G_FABS, G_FCANONICALIZE, G_FFLOOR, G_FCEIL, G_INTRINSIC_TRUNC],
    &[G_FMA],
    &[G_FCMP],
    &[G_ZEXT, G_SEXT],
    &[G_TRUNC],
    &[G_SITOFP, G_UITOFP],
    &[G_FPTOSI, G_FPTOUI],
];

const WIDTHS: [u32; 7] = [8, 16, 32, 64, 7, 24, 128];
const FLOATS: [f64; 10] = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 4.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// `count` mutants of the functions of `origins`, unless those have no arithmetic.
pub(super) fn batches<'a>(origins: &[Arc<Origin<'a>>], count: usize, seed: u64) -> Vec<Batch<'a>> {
    let parents = Vec::from_iter(origins.iter().map(|origin| parents(origin)));
    let all = Vec::from_iter(
        parents.iter().enumerate().flat_map(|(origin, own)| own.iter().map(move |it| (origin, it))),
    );
    let (mut rng, mut mutants) = (Rng::with_seed(seed), vec![Vec::new(); origins.len()]);
    let mut make = || {
        let &(origin, (parent, subtarget)) = rng.choice(&all)?;
        let neighbour = &parents[origin][rng.usize(..parents[origin].len())].0;
        let mut mutator = Mutator { function: parent.clone(), neighbour, rng: &mut rng };
        for _ in 0..mutator.rng.usize(1..=EDITS) {
            (0..ATTEMPTS).find_map(|_| mutator.edit());
        }
        let mutant = mutator.function;
        let is_new = mutant.display_body() != parent.display_body();
        (is_new && gisel_mir::verify(&mutant, subtarget.dialect()).is_ok()).then_some((origin, mutant))
    };
    for (number, (origin, mutant)) in
        (0..count.saturating_mul(ATTEMPTS)).filter_map(|_| make()).take(count).enumerate()
    {
        mutants[origin].push((number + 1, mutant));
    }
    origins
        .iter()
        .zip(&mutants)
        .flat_map(|(origin, own)| own.chunks(BATCH).map(|chunk| batch(origin, chunk)))
        .collect()
}

fn parents(origin: &Origin) -> Vec<(Function, Arc<Subtarget>)> {
    let documents = origin
        .module
        .documents()
        .iter()
        .filter(|it| origin.names.contains_key(it.name()) && !it.has_failed());
    let functions = documents.filter_map(|it| origin.benches.oldest().read(&origin.module, it).ok());
    // After the legalizer, an edit would make code that no pass has to handle.
    let has_arithmetic = |it: &Function| it.insts().any(|inst| family(it.opcode(inst)).is_some());
    let usable = functions.filter(|it| it.0.header.flag("legalized") != Some(true) && has_arithmetic(&it.0));
    usable.map(|(function, subtarget)| (with_short_header(&without_ir(&function)), subtarget)).collect()
}

fn batch<'a>(origin: &Origin<'a>, mutants: &[(usize, Function)]) -> Batch<'a> {
    let (mut names, mut functions) = (IndexMap::new(), Vec::new());
    for (number, mutant) in mutants {
        let (Name { file, function }, mut renamed) = (origin.names[&mutant.name].clone(), mutant.clone());
        renamed.name = format!("mutant.{number}");
        functions.push((renamed.name.clone(), renamed.print(Style::Brief)));
        names.insert(renamed.name, Name { file, function: format!("mutant {number} of {function}") });
    }
    let copies = Vec::from_iter(mutants.iter().zip(&functions).map(|(mutant, it)| (&*mutant.1.name, &*it.0)));
    let ir = ir_text::with_copies(origin.module.ir().text(), &copies, false);
    let name = format!("the mutants of {}", origin.subject.name);
    let subject = Subject { name, ir, functions, first: origin.first(), is_small: false };
    Batch { benches: origin.benches.clone(), subject, names, is_generated: true }
}

fn family(opcode: Opcode) -> Option<&'static [Opcode]> {
    INTEGER_FAMILIES.iter().chain(OTHER_FAMILIES).copied().find(|family| family.contains(&opcode))
}

fn flags_of(opcode: Opcode) -> Flags {
    match opcode {
        G_ADD | G_SUB | G_MUL | G_SHL | G_TRUNC => Flags::NUW | Flags::NSW,
        G_UDIV | G_SDIV | G_LSHR | G_ASHR => Flags::EXACT,
        G_OR => Flags::DISJOINT,
        G_ZEXT | G_UITOFP => Flags::NNEG,
        G_ICMP => Flags::SAMESIGN,
        _ if takes_floats(opcode) => FAST_MATH | Flags::CONTRACT,
        _ => Flags::empty(),
    }
}

fn takes_floats(opcode: Opcode) -> bool {
    OTHER_FAMILIES[..5].iter().any(|family| family.contains(&opcode))
}

/// Each edit gives `None` if it does not suit the instruction that it has picked.
struct Mutator<'m> {
    function: Function,
    /// A function of the same file, which lends its constants and operations.
    neighbour: &'m Function,
    rng: &'m mut Rng,
}

impl Mutator<'_> {
    fn edit(&mut self) -> Option<()> {
        let inst = arithmetic(&self.function, self.rng)?;
        match self.rng.usize(..12) {
            0..3 => self.change_constant(inst),
            3..5 => self.toggle_flag(inst),
            5 => self.change_predicate(inst),
            6 => self.change_opcode(inst),
            7 => self.swap_operands(inst),
            8 => self.reuse_value(inst),
            9 => self.change_width(inst),
            _ => self.splice(inst),
        }
    }

    /// The index and the register of one of the sources of `inst`.
    fn source(&mut self, inst: Inst) -> Option<(usize, Reg)> {
        let index = self.rng.usize(self.function.num_defs(inst)..self.function.operands(inst).len());
        Some((index, self.function.operands(inst)[index].as_reg()?))
    }

    fn builder(&mut self, before: Inst) -> Builder<'_> {
        Builder { function: &mut self.function, position: Position::Before(before) }
    }

    fn change_constant(&mut self, inst: Inst) -> Option<()> {
        let (index, old) = self.source(inst)?;
        let is_constant = self.function.def(old).is_some_and(|def| {
            matches!(self.function.opcode(def), G_CONSTANT | G_FCONSTANT | G_BUILD_VECTOR)
        });
        (is_constant || self.rng.usize(..4) == 0).then_some(())?;
        let new = self.constant(inst, self.function.opcode(inst), old)?;
        self.function.set_operand(inst, index, new);
        Some(())
    }

    /// A constant that can take the place of `like` in an instruction with this `opcode`. It is built before `inst`.
    fn constant(&mut self, inst: Inst, opcode: Opcode, like: Reg) -> Option<Reg> {
        let ty = Some(self.function.ty(like)).filter(|ty| !ty.has_pointers())?;
        let (bits, donor) =
            (ty.element_bits(), if self.rng.bool() { self.neighbour } else { &self.function });
        let defined = || donor.insts().flat_map(|it| donor.defs(it));
        let (opcode, value) =
            if takes_floats(opcode) || ty.has_float_kind() || self.function.float_constant(like).is_some() {
                let lent = defined().filter_map(|reg| donor.float_constant(reg)).map(Float::to_f64);
                let value = self.rng.choice(Vec::from_iter(lent.chain(FLOATS)))?;
                (G_FCONSTANT, Float::from_f64(ty.element().float_format()?, value).into())
            } else {
                let lent = Vec::from_iter(defined().filter_map(|reg| donor.constant(reg)));
                let some = self.rng.u32(..bits);
                let base = match self.rng.usize(..7) {
                    0 | 1 => self.function.constant(like).or_else(|| self.rng.choice(lent))?.sext(bits),
                    2 => self.rng.choice(lent)?.sext(bits),
                    3 => ApInt::new(bits, 1).shl(if self.rng.bool() { some } else { bits - 1 }),
                    4 => ApInt::high_ones(bits, some),
                    5 => ApInt::new(bits, some.into()),
                    _ => ApInt::new(bits, self.rng.choice([0, bits])?.into()),
                };
                let nudge = self.rng.choice([-1, 0, 0, 1])?;
                let nudged = base.to_i64().map(|it| ApInt::from_signed(bits, i128::from(it) + nudge));
                (G_CONSTANT, self.function.make_int(&nudged.unwrap_or(base)))
            };
        let mut builder = self.builder(inst);
        let scalar = builder.inst(opcode, &[ty.element().into()], &[value]);
        let scalar = builder.function.reg(scalar, 0);
        Some(if ty.is_vector() {
            builder.value(G_BUILD_VECTOR, ty, &vec![scalar; ty.lanes() as usize])
        } else {
            scalar
        })
    }

    fn toggle_flag(&mut self, inst: Inst) -> Option<()> {
        let flag = self.rng.choice(Vec::from_iter(flags_of(self.function.opcode(inst)).iter()))?;
        self.function.set_flags(inst, self.function.flags(inst) ^ flag);
        Some(())
    }

    fn change_predicate(&mut self, inst: Inst) -> Option<()> {
        let old = self.function.predicate(inst)?;
        let new = self.rng.choice(Predicate::ALL).filter(|new| new.is_float() == old.is_float())?;
        self.function.set_operand(inst, 1, *new);
        Some(())
    }

    fn change_opcode(&mut self, inst: Inst) -> Option<()> {
        let old = self.function.opcode(inst);
        let new = *self.rng.choice(family(old)?).filter(|&&new| new != old)?;
        self.function.set_opcode(inst, new);
        self.function.set_flags(inst, self.function.flags(inst) & flags_of(new));
        Some(())
    }

    fn swap_operands(&mut self, inst: Inst) -> Option<()> {
        let [(i, a), (j, b)] = [self.source(inst)?, self.source(inst)?];
        (a != b && self.function.ty(a) == self.function.ty(b)).then(|| {
            self.function.set_operand(inst, i, b);
            self.function.set_operand(inst, j, a);
        })
    }

    /// A value of type `ty` that is defined above `inst` in its block.
    fn earlier_value(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let function = &self.function;
        let above = std::iter::successors(function.prev_inst(inst), |&it| function.prev_inst(it));
        let values = above.flat_map(|it| function.defs(it)).filter(|&reg| function.ty(reg) == ty);
        self.rng.choice(Vec::from_iter(values))
    }

    fn reuse_value(&mut self, inst: Inst) -> Option<()> {
        let (index, old) = self.source(inst)?;
        let new = self.earlier_value(inst, self.function.ty(old)).filter(|&new| new != old)?;
        self.function.set_operand(inst, index, new);
        Some(())
    }

    /// Passes a source of `inst` through an operation of the neighbour.
    fn splice(&mut self, inst: Inst) -> Option<()> {
        let (donor, lent) = (self.neighbour, arithmetic(self.neighbour, self.rng)?);
        let ((index, old), opcode) = (self.source(inst)?, donor.opcode(lent));
        let ty = self.function.ty(old);
        let is_uniform = donor
            .operands(lent)
            .iter()
            .all(|it| it.as_reg().is_some_and(|reg| donor.ty(reg) == donor.operand_type(lent, 0)));
        let is_float = takes_floats(self.function.opcode(inst)) || ty.has_float_kind();
        let is_cast = OTHER_FAMILIES[5..].iter().any(|family| family.contains(&opcode));
        (is_uniform
            && !is_cast
            && donor.num_defs(lent) == 1
            && takes_floats(opcode) == is_float
            && !ty.has_pointers())
        .then_some(())?;
        let mut sources = vec![old];
        for _ in 1..donor.sources(lent).len() {
            sources.push(if self.rng.bool() {
                self.earlier_value(inst, ty)
            } else {
                self.constant(inst, opcode, old)
            }?);
        }
        let new = self.builder(inst).value(opcode, ty, &sources);
        self.function.set_flags(self.function.def(new)?, donor.flags(lent));
        self.function.set_operand(inst, index, new);
        Some(())
    }

    /// Does all integer arithmetic on one type in another, with casts at its borders.
    fn change_width(&mut self, inst: Inst) -> Option<()> {
        let old = self.source(inst).map(|it| self.function.ty(it.1))?;
        let new = old.with_element_bits(self.rng.choice(WIDTHS)?);
        (old.element_bits() > 1 && new != old && !old.has_pointers() && !old.has_float_kind())
            .then_some(())?;
        let cast = |to: Type, from: Type| if to.bits() < from.bits() { G_TRUNC } else { G_SEXT };
        let is_integer = |function: &Function, it| {
            INTEGER_FAMILIES.iter().any(|family| family.contains(&function.opcode(it)))
        };
        let mut twins = IndexMap::<Reg, Reg>::new();
        for inst in Vec::from_iter(self.function.insts().filter(|&it| is_integer(&self.function, it))) {
            for (index, operand) in self.function.operands(inst).to_vec().into_iter().enumerate() {
                let Operand::Reg(reg) = operand else { continue };
                let twin = match (twins.get(&reg), self.function.constant(reg)) {
                    _ if self.function.ty(reg) != old => continue,
                    _ if index < self.function.num_defs(inst) => {
                        let (twin, position) = (self.function.new_reg(new), self.function.after(inst));
                        self.function.set_operand(inst, index, twin);
                        Builder { function: &mut self.function, position }.value(
                            cast(old, new),
                            reg,
                            &[twin],
                        );
                        twins.insert(reg, twin);
                        continue;
                    }
                    (Some(&twin), _) => twin,
                    (_, Some(value)) => {
                        self.builder(inst).constant(new, value.sext(128).low_u128().cast_signed())
                    }
                    _ => self.builder(inst).value(cast(new, old), new, &[reg]),
                };
                self.function.set_operand(inst, index, twin);
            }
        }
        Some(())
    }
}

/// One of the instructions of `function` that may be edited.
fn arithmetic(function: &Function, rng: &mut Rng) -> Option<Inst> {
    rng.choice(Vec::from_iter(function.insts().filter(|&inst| family(function.opcode(inst)).is_some())))
}
