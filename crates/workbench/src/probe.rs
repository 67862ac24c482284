//! The smallest function that asks a given query.

use gisel_legalizer::{Legalizer, Observer};
use gisel_mir::op::*;
use gisel_mir::{
    AtomicOrdering, Builder, Diagnostic, Dst, Function, Inst, MemFlags, MemOperand, Operand, Position,
    Properties, Reg, Type, parse_functions, verify,
};
use gisel_rules::Query;
use gisel_simulator::{FunctionMode, Subtarget};

use crate::glue::{Frame, Glue};
use crate::variant::has_probes;
use crate::{ProbeOutcome, Trace, Variant};

/// A function with one instruction of interest. Its inputs come from a [`Frame`], and its
/// results go back there. Printed, it is a file that llc accepts too.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// The function.
    pub function: Function,
    /// The instruction that the query is about.
    pub inst: Inst,
    frame: Frame,
}

impl Probe {
    /// Builds the probe of `query`. Fails if the verifier refuses those types, or if the opcode
    /// needs something from an IR module.
    pub fn new(subtarget: &Subtarget, query: &Query) -> Result<Probe, Diagnostic> {
        Probe::in_frame(subtarget, query, Frame::Registers)
    }

    /// The same, with the values in `frame`.
    pub fn in_frame(subtarget: &Subtarget, query: &Query, frame: Frame) -> Result<Probe, Diagnostic> {
        Probe::of(subtarget, &Variant::new(*query, frame))
    }

    /// Builds the probe of one form of a query.
    pub fn of(subtarget: &Subtarget, variant: &Variant) -> Result<Probe, Diagnostic> {
        let Variant { query, call, frame, .. } = *variant;
        if call.is_none() {
            check_types(subtarget, &query)?;
        }
        let mut function =
            variant.mode.map_or_else(|| Ok(Function::new("probe")), |it| in_mode(subtarget, it))?;
        function.set_dialect(subtarget.dialect());
        let mut glue = Glue::new(Builder::in_new_block(&mut function), subtarget, frame);
        let mut sources = Vec::from_iter(call.map(|call| Operand::Intrinsic(call.name)));
        for (place, (ty, typical)) in variant.slots().iter().enumerate() {
            sources.push(glue.source(variant.source(place).unwrap_or(typical), *ty, query.types[0]));
        }
        let inst = place(&mut glue, variant, sources);
        let results: Vec<Reg> = glue.builder.function.defs(inst).collect();
        match variant.keeps_results {
            true => _ = glue.builder.keep(glue.exit, &[], &results),
            false => glue.exit(&results),
        }
        function.set_flags(inst, variant.flags);
        function.set_memory(inst, &accesses(variant));
        match call {
            Some(_) => _ = subtarget.table().intrinsic_call(&function, inst).map_err(Diagnostic::new)?,
            None => verify(&function, subtarget.dialect()).map_err(|fault| Diagnostic::new(fault.message))?,
        }
        Ok(Probe { function, inst, frame })
    }

    /// A user's own function, in which no instruction is of more interest than the first. `None` if it is empty.
    pub(crate) fn around(function: &Function) -> Option<Probe> {
        Some(Probe { inst: function.insts().next()?, function: function.clone(), frame: Frame::Registers })
    }

    /// The function as a short `.mir` file.
    pub fn mir(&self) -> String {
        self.function.header.module().text().to_owned() + &self.function.print(gisel_mir::Style::Brief)
    }

    /// Legalizes the function, and records how.
    pub fn run(self, legalizer: &mut Legalizer) -> ProbeOutcome {
        self.observe(legalizer, &mut |_: &Function, _| {})
    }

    /// The same, telling `observer` of each step too.
    pub fn observe(mut self, legalizer: &mut Legalizer, observer: &mut dyn Observer) -> ProbeOutcome {
        let (inputs, mut trace) = (self.function.num_inst_indices(), Trace::default());
        let mut both = |function: &Function, event| {
            trace.event(function, event);
            observer.event(function, event);
        };
        let failure = legalizer.observe(&mut self.function, &mut both).err();
        ProbeOutcome { function: self.function, inst: self.inst, failure, trace, inputs, frame: self.frame }
    }

    /// The same as [`Probe::run`], in less time and with an empty trace.
    pub(crate) fn run_unrecorded(mut self, legalizer: &mut Legalizer) -> ProbeOutcome {
        let (inputs, trace) = (self.function.num_inst_indices(), Trace::default());
        let failure = legalizer.run(&mut self.function).err();
        ProbeOutcome { function: self.function, inst: self.inst, failure, trace, inputs, frame: self.frame }
    }
}

fn check_types(subtarget: &Subtarget, query: &Query) -> Result<(), Diagnostic> {
    let (opcode, wanted) = (query.opcode, query.opcode.signature().num_types());
    if !has_probes(opcode) {
        return Err(Diagnostic::new(format!("{opcode} cannot be built from types alone")));
    }
    if query.types.iter().enumerate().any(|(index, ty)| ty.is_valid() != (index < wanted)) {
        return Err(Diagnostic::new(format!("{opcode} takes {wanted} types, one for each type index")));
    }
    let refusal =
        subtarget.dialect().vector_refusal().filter(|_| query.types.iter().any(|ty| ty.is_vector()));
    refusal.map_or(Ok(()), |refusal| Err(Diagnostic::new(refusal)))
}

/// A function without a body that has the settings of `mode`.
fn in_mode(subtarget: &Subtarget, mode: &FunctionMode) -> Result<Function, Diagnostic> {
    let read = |attributes: &&str| {
        let words = ["define", mode.convention, "void @probe()", attributes, "{ ret void }"];
        let definition = Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(" ");
        let text = format!("--- |\n  {definition}\n...\n---\nname: probe\n...\n");
        parse_functions("probe", &text, subtarget.dialect()).ok()?.pop()
    };
    let unknown = || Diagnostic::new(format!("this release cannot spell {}", mode.title));
    let mut function = mode.attributes.iter().find_map(read).ok_or_else(unknown)?;
    mode.cleared_keys.iter().for_each(|key| function.header.set(key, "false"));
    Ok(function)
}

/// Inserts the instruction, with the blocks that it needs, and leaves the builder after it.
fn place(glue: &mut Glue, variant: &Variant, sources: Vec<Operand>) -> Inst {
    let (opcode, results) =
        (variant.query.opcode, Vec::from_iter(variant.results().into_iter().map(Dst::from)));
    if opcode != G_PHI && !opcode.is(Properties::TERMINATOR) {
        return glue.builder.inst(opcode, &results, &sources);
    }
    let condition =
        if opcode == G_PHI { Some(glue.input(Type::S1).into()) } else { sources.first().copied() };
    let builder = &mut glue.builder;
    let above = builder.function.block_at(builder.position);
    let Some(condition) = condition else {
        let below = builder.function.add_block();
        let inst = builder.inst(opcode, &[], Some(below.into()).filter(|_| opcode == G_BR).as_slice());
        builder.function.block_mut(above).successors = vec![(below, None)];
        builder.position = Position::End(below);
        return inst;
    };
    let [side, join] = [builder.function.add_block(), builder.function.add_block()];
    let branch = builder.inst(G_BRCOND, &[], &[condition, join.into()]);
    builder.function.block_mut(above).successors = vec![(join, None), (side, None)];
    builder.function.block_mut(side).successors = vec![(join, None)];
    if variant.has_jump {
        builder.position = Position::End(side);
        builder.inst(G_BR, &[], &[join.into()]);
    }
    builder.position = Position::End(join);
    match opcode {
        G_PHI => builder.inst(G_PHI, &results, &[sources[0], above.into(), sources[1], side.into()]),
        _ => branch,
    }
}

fn accesses(&Variant { query, is_volatile, .. }: &Variant) -> Vec<MemOperand> {
    let Some(memory) = query.memory else { return Vec::new() };
    let access = |flags, pointer: Type| {
        let mut access =
            MemOperand::new(flags, memory.ty, (memory.align_bits / 8).max(1), pointer.address_space());
        access.flags.set(MemFlags::VOLATILE, is_volatile);
        access.ordering = memory.ordering;
        if matches!(query.opcode, G_ATOMIC_CMPXCHG | G_ATOMIC_CMPXCHG_WITH_SUCCESS) {
            // An exchange that fails stores nothing, and so cannot release.
            access.failure_ordering = match memory.ordering {
                AtomicOrdering::Release => AtomicOrdering::Monotonic,
                AtomicOrdering::AcqRel => AtomicOrdering::Acquire,
                other => other,
            };
        }
        access
    };
    let [first, second, _] = query.types;
    let mut flags = MemFlags::empty();
    flags.set(MemFlags::LOAD, query.opcode.is(Properties::LOAD));
    flags.set(MemFlags::STORE, query.opcode.is(Properties::STORE));
    match query.opcode {
        G_MEMCPY | G_MEMMOVE | G_MEMCPY_INLINE => {
            vec![access(MemFlags::STORE, first), access(MemFlags::LOAD, second)]
        }
        G_MEMSET | G_BZERO => vec![access(flags, first)],
        _ => vec![access(flags, query.types.into_iter().rfind(|ty| ty.is_pointer()).unwrap_or(second))],
    }
}
