//! The forms of an instruction that its query does not tell apart, but a template may.

use gisel_mir::op::*;
use gisel_mir::{Builder, Flags, MemFlags, Position, Predicate};
use gisel_rules::Query;

use crate::Probe;
use crate::shapes::has_floats;

impl Probe {
    /// This probe of `query` with each flag that its opcode can have, with each other predicate, and with
    /// its access volatile. Each comes with a title. Long vectors, which are split alike, get fewer.
    pub fn variants(&self, query: &Query) -> Vec<(String, Probe)> {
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
