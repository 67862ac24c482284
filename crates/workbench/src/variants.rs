//! The forms of an instruction that its query does not tell apart, but a template may.

use std::fmt;

use gisel_mir::op::*;
use gisel_mir::{ApInt, Builder, Flags, Float, Function, MemFlags, Operand, Position, Predicate};
use gisel_rules::Query;

use crate::Probe;
use crate::shapes::has_floats;

impl Probe {
    /// This probe of `query` with each flag that its opcode can have, with each other predicate, with a few
    /// other immediates, and with its access volatile. Each comes with a title. Long vectors, which are split alike,
    /// get fewer.
    pub(crate) fn variants(&self, query: &Query) -> Vec<(String, Probe)> {
        let (is_short, mut variants) = (query.types.iter().all(|ty| ty.lanes() <= 2), Vec::new());
        let mut add = |title: String, change: &dyn Fn(&mut Probe)| {
            variants.push((title, self.clone()));
            variants.last_mut().into_iter().for_each(|(_, probe)| change(probe));
        };
        for &flags in flags(query, is_short) {
            let title = format!("{} {query}", flags.keywords().collect::<Vec<_>>().join(" "));
            add(title, &|probe| probe.function.set_flags(probe.inst, flags));
        }
        let own = self.function.predicate(self.inst).filter(|_| is_short);
        for &other in Predicate::ALL
            .iter()
            .filter(|&&it| own.is_some_and(|own| own != it && own.is_float() == it.is_float()))
        {
            add(format!("{query} {other}"), &|probe| probe.function.set_operand(probe.inst, 1, other));
        }
        for other in immediates(query).into_iter().filter(|_| is_short) {
            let last = self.function.explicit_operands(self.inst).len() - 1;
            add(format!("{query} with {other}"), &|probe| {
                let operand = other.operand(&mut probe.function);
                probe.function.set_operand(probe.inst, last, operand);
            });
        }
        if query.memory.is_some() && is_short {
            let mut accesses = self.function.memory(self.inst).to_vec();
            accesses.iter_mut().for_each(|access| access.flags |= MemFlags::VOLATILE);
            add(format!("volatile {query}"), &|probe| probe.function.set_memory(probe.inst, &accesses));
        }
        if query.opcode == G_BRCOND {
            add(format!("{query} and G_BR"), &|probe| {
                let &[_, side, join] = probe.function.blocks() else { return };
                Builder { function: &mut probe.function, position: Position::End(side) }.inst(
                    G_BR,
                    &[],
                    &[join.into()],
                );
            });
        }
        variants
    }
}

/// A value for the last operand of an instruction, where that is no register.
enum Immediate {
    Int(ApInt),
    Float(Float),
    Plain(i64),
}

impl Immediate {
    fn operand(&self, function: &mut Function) -> Operand {
        match *self {
            Immediate::Int(ref value) => function.make_int(value),
            Immediate::Float(value) => value.into(),
            Immediate::Plain(value) => Operand::Imm(value),
        }
    }
}

impl fmt::Display for Immediate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Immediate::Int(value) => write!(f, "{value}"),
            Immediate::Float(value) => write!(f, "{}", value.to_f64()),
            Immediate::Plain(value) => write!(f, "{value}"),
        }
    }
}

/// The ends of the immediate's range, and for a constant a value whose parts all differ.
fn immediates(query: &Query) -> Vec<Immediate> {
    const NOISE: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
    let [first, second, _] = query.types;
    let bits = first.element_bits();
    match (query.opcode, first.float_format()) {
        (G_CONSTANT, _) => [ApInt::zero(bits), ApInt::low_ones(bits, bits - 1), ApInt::new(bits, NOISE)]
            .map(Immediate::Int)
            .into(),
        (G_FCONSTANT, Some(format)) => {
            [-0.0, 0.1, f64::INFINITY].map(|value| Immediate::Float(Float::from_f64(format, value))).into()
        }
        (G_SEXT_INREG, _) if bits > 3 => [1, i64::from(bits) - 1].map(Immediate::Plain).into(),
        (G_EXTRACT | G_INSERT, _) if first.bits() != second.bits() => vec![Immediate::Plain(0)],
        (G_IS_FPCLASS, _) => (0..10).map(|class| Immediate::Plain(1 << class)).collect(),
        _ => Vec::new(),
    }
}

fn flags(query: &Query, is_short: bool) -> &'static [Flags] {
    const FINITE: Flags = Flags::NNAN.union(Flags::NINF);
    const FAST: Flags = gisel_interp::FAST_MATH.union(Flags::CONTRACT).union(Flags::REASSOC);
    const OF_FLOATS: &[Flags] = &[
        FAST,
        FINITE,
        Flags::AFN,
        Flags::NNAN,
        Flags::NINF,
        Flags::NSZ,
        Flags::ARCP,
        Flags::CONTRACT,
        Flags::REASSOC,
    ];
    let opcode = query.opcode;
    match opcode {
        G_ADD | G_SUB | G_MUL | G_SHL | G_TRUNC => &[Flags::NUW, Flags::NSW],
        G_UDIV | G_SDIV | G_LSHR | G_ASHR => &[Flags::EXACT],
        G_PTR_ADD => &[Flags::NUW, Flags::NUSW, Flags::INBOUNDS],
        G_OR => &[Flags::DISJOINT],
        G_ZEXT | G_UITOFP => &[Flags::NNEG],
        G_ICMP => &[Flags::SAMESIGN],
        G_SELECT if is_short && query.types[0].float_format().is_some() => &[FAST],
        _ if has_floats(opcode) && is_short => OF_FLOATS,
        _ if has_floats(opcode) => &[Flags::AFN, FINITE],
        _ => &[],
    }
}
