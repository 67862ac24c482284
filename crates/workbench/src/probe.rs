//! The smallest function that asks a given query.

use gisel_legalizer::{Legalizer, Observer};
use gisel_mir::op::*;
use gisel_mir::{
    ApInt, Builder, Diagnostic, Dst, Float, FloatFormat, Function, Inst, MemFlags, MemOperand, Operand,
    Position, Predicate, Properties, Reg, StackObject, Symbol, Type, verify,
};
use gisel_rules::Query;
use gisel_simulator::Subtarget;

use crate::glue::{Frame, Glue};
use crate::{ProbeOutcome, Trace};

/// How many bytes a probed `G_MEMCPY` or `G_MEMSET` covers.
const BLOCK_BYTES: u32 = 16;
/// The most results and operands of an intrinsic that is probed.
const MOST_OPERANDS: [usize; 2] = [2, 5];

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
        let (opcode, wanted) = (query.opcode, query.opcode.signature().num_types());
        if !Probe::supports(query) {
            return Err(Diagnostic::new(format!("{opcode} cannot be built from types alone")));
        }
        if query.types.iter().enumerate().any(|(index, ty)| ty.is_valid() != (index < wanted)) {
            return Err(Diagnostic::new(format!("{opcode} takes {wanted} types, one for each type index")));
        }
        if let Some(refusal) =
            subtarget.dialect().vector_refusal().filter(|_| query.types.iter().any(|ty| ty.is_vector()))
        {
            return Err(Diagnostic::new(refusal));
        }
        let mut function = Function::new("probe");
        function.set_dialect(subtarget.dialect());
        let mut glue = Glue::new(Builder::in_new_block(&mut function), subtarget, frame);
        let (results, sources) = operands(&mut glue, query);
        let inst = place(&mut glue, query, &results, sources);
        let results: Vec<Reg> = glue.builder.function.defs(inst).collect();
        glue.exit(&results);
        function.set_memory(inst, &accesses(query));
        verify(&function, subtarget.dialect()).map_err(|fault| Diagnostic::new(fault.message))?;
        Ok(Probe { function, inst, frame })
    }

    /// Calls of each intrinsic that an overlay names, with their titles. The types are only guesses.
    pub(crate) fn of_overlaid_intrinsics(subtarget: &Subtarget) -> Vec<(String, Probe)> {
        let table = subtarget.table();
        let is_overlaid =
            |&name: &Symbol| table.intrinsic(name).rule.is_some_and(|it| !table.rule(it).is_built_in());
        let names = table.intrinsic_names().iter().map(|name| Symbol::new(name)).filter(is_overlaid);
        names.flat_map(|name| Probe::guesses_at(subtarget, name)).collect()
    }

    /// Calls of the intrinsic `name` on a few common types, with their titles.
    pub(crate) fn guesses_at(subtarget: &Subtarget, name: Symbol) -> impl Iterator<Item = (String, Probe)> {
        let counts = (0..=MOST_OPERANDS[0])
            .flat_map(|results| (0..=MOST_OPERANDS[1]).map(move |sources| [results, sources]));
        let types = [Type::S32, Type::S16, Type::S64, Type::vector(2, Type::S16)];
        counts.flat_map(move |counts| types.map(|ty| (counts, ty))).filter_map(move |(counts, ty)| {
            Some((format!("{name} on {ty}"), Probe::of_intrinsic(subtarget, name, counts, ty)?))
        })
    }

    /// The probe of a call of the intrinsic `name`, with so many results and operands, all of type `ty`.
    fn of_intrinsic(
        subtarget: &Subtarget,
        name: Symbol,
        [results, sources]: [usize; 2],
        ty: Type,
    ) -> Option<Probe> {
        let mut function = Function::new("probe");
        function.set_dialect(subtarget.dialect());
        let mut glue = Glue::new(Builder::in_new_block(&mut function), subtarget, Frame::Registers);
        let mut operands = vec![Operand::Intrinsic(name)];
        operands.extend((0..sources).map(|_| Operand::from(glue.input(ty))));
        let opcode = if results == 0 { G_INTRINSIC_W_SIDE_EFFECTS } else { G_INTRINSIC };
        let inst = glue.builder.inst(opcode, &vec![ty.into(); results], &operands);
        let results: Vec<Reg> = glue.builder.function.defs(inst).collect();
        glue.exit(&results);
        subtarget.table().intrinsic_call(&function, inst).is_ok().then_some(Probe {
            function,
            inst,
            frame: Frame::Registers,
        })
    }

    /// The function as a short `.mir` file.
    pub fn mir(&self) -> String {
        self.function.print(gisel_mir::Style::Brief)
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

    fn supports(query: &Query) -> bool {
        let names_something = matches!(
            query.opcode,
            G_GLOBAL_VALUE
                | G_CONSTANT_POOL
                | G_BLOCK_ADDR
                | G_JUMP_TABLE
                | G_PTRAUTH_GLOBAL_VALUE
                | G_READ_REGISTER
                | G_WRITE_REGISTER
        );
        let jumps = query.opcode.is(Properties::TERMINATOR) && query.opcode != G_BRCOND;
        query.opcode.is(Properties::GENERIC) && !(names_something || jumps || query.opcode.is_intrinsic())
    }
}

fn operands(glue: &mut Glue, query: &Query) -> (Vec<Dst>, Vec<Operand>) {
    let ([first, second, third], signature) = (query.types, query.opcode.signature());
    let mut inputs =
        |ty: Type, count: u32| (0..count).map(|_| glue.input(ty).into()).collect::<Vec<Operand>>();
    match query.opcode {
        G_UNMERGE_VALUES => (vec![first.into(); (second.bits() / first.bits()) as usize], inputs(second, 1)),
        G_MERGE_VALUES | G_CONCAT_VECTORS => {
            (vec![first.into()], inputs(second, first.bits() / second.bits()))
        }
        G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC => (vec![first.into()], inputs(second, first.lanes())),
        G_PHI => (vec![first.into()], inputs(first, 2)),
        G_BRCOND => (Vec::new(), inputs(first, 1)),
        G_MEMCPY | G_MEMMOVE | G_MEMCPY_INLINE | G_MEMSET => {
            let mut sources = [inputs(first, 1), inputs(second, 1)].concat();
            sources.push(glue.builder.constant(third, BLOCK_BYTES.into()).into());
            sources.resize(signature.num_operands(), Operand::Imm(0));
            (Vec::new(), sources)
        }
        _ => {
            let ty = |operand| signature.type_index(operand).map(|index| query.types[index]);
            let results = (0..signature.num_defs()).map(|operand| ty(operand).unwrap_or(Type::S32).into());
            let sources = (signature.num_defs()..signature.num_operands()).map(|operand| match ty(operand) {
                Some(ty) => glue.input(ty).into(),
                None => non_register(glue.builder.function, query),
            });
            (results.collect(), sources.collect())
        }
    }
}

/// A typical value for the operand that has no type index.
fn non_register(function: &mut Function, query: &Query) -> Operand {
    let [first, second, _] = query.types;
    match query.opcode {
        G_CONSTANT | G_STEP_VECTOR | G_VSCALE => {
            function.make_int(&ApInt::from_signed(first.element_bits(), -3))
        }
        G_FCONSTANT => Float::from_f64(first.float_format().unwrap_or(FloatFormat::Double), 1.5).into(),
        G_ICMP => Predicate::Slt.into(),
        G_FCMP => Predicate::FOlt.into(),
        G_FRAME_INDEX => function.stack.push(StackObject::new(4, 4)).into(),
        G_SHUFFLE_VECTOR => {
            let mask: Vec<_> =
                (0..first.lanes()).map(|lane| Some((3 * lane + 1) % (2 * second.lanes()))).collect();
            function.make_shuffle_mask(&mask)
        }
        G_SEXT_INREG => Operand::Imm((first.element_bits() / 2).into()),
        // The topmost field.
        G_EXTRACT | G_INSERT => Operand::Imm(first.bits().abs_diff(second.bits()).into()),
        // Infinite or NaN.
        G_IS_FPCLASS => Operand::Imm(0x207),
        G_DYN_STACKALLOC | G_FENCE | G_VAARG => Operand::Imm(4),
        _ => Operand::Imm(0),
    }
}

/// Inserts the instruction, with the blocks that it needs, and leaves the builder after it.
fn place(glue: &mut Glue, query: &Query, results: &[Dst], mut sources: Vec<Operand>) -> Inst {
    if !matches!(query.opcode, G_PHI | G_BRCOND) {
        return glue.builder.inst(query.opcode, results, &sources);
    }
    let condition = if query.opcode == G_PHI { glue.input(Type::S1).into() } else { sources[0] };
    let builder = &mut glue.builder;
    let [entry, side, join] =
        [builder.function.blocks()[0], builder.function.add_block(), builder.function.add_block()];
    let branch = builder.inst(G_BRCOND, &[], &[condition, join.into()]);
    builder.function.block_mut(entry).successors = vec![(join, None), (side, None)];
    builder.function.block_mut(side).successors = vec![(join, None)];
    builder.position = Position::End(join);
    if query.opcode == G_BRCOND {
        return branch;
    }
    sources.insert(1, entry.into());
    sources.push(side.into());
    builder.inst(G_PHI, results, &sources)
}

fn accesses(query: &Query) -> Vec<MemOperand> {
    let Some(memory) = query.memory else { return Vec::new() };
    let access = |flags, pointer: Type| {
        let mut access =
            MemOperand::new(flags, memory.ty, (memory.align_bits / 8).max(1), pointer.address_space());
        access.ordering = memory.ordering;
        if matches!(query.opcode, G_ATOMIC_CMPXCHG | G_ATOMIC_CMPXCHG_WITH_SUCCESS) {
            access.failure_ordering = memory.ordering;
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
