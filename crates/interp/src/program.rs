//! A function with its names resolved, so that it can be run many times.

use std::ops::Range;

use gisel_mir::{
    Block, DenormalMode, Function, Inst, Opcode, Operand, OperandFlags, Properties, Reg, Symbol, Type, op,
};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::element::Domain;
use crate::generic::quad;
use crate::machine::{Frame, Instruction, Slot};
use crate::operation::WholeWave;
use crate::schedule;
use crate::{
    Aperture, Bits, FloatMode, HiddenInput, Meaning, Operation, Semantics, Stop, Unit, Unsupported, Value,
    WAVE_LANES, packing,
};

/// A function that is ready to [run](Program::run).
pub struct Program<'f> {
    pub(crate) function: &'f Function,
    pub(crate) semantics: &'f dyn Semantics,
    pub(crate) mode: FloatMode,
    /// Whether a scalar may hold [several lanes](crate::packing).
    pub(crate) packs_lanes: bool,
    pub(crate) dynamic_modes: u8,
    pub(crate) frame: Frame,
    pub(crate) apertures: Vec<Aperture>,
    pub(crate) code: Vec<Prepared>,
    pub(crate) blocks: FxHashMap<Block, BlockCode>,
    /// What each slot holds at the start: a constant operand, or nothing.
    pub(crate) slots: Vec<Value>,
    pub(crate) units: IndexMap<Symbol, Unit, FxBuildHasher>,
    /// The indices of each physical register's units.
    pub(crate) physical: FxHashMap<Reg, Vec<usize>>,
    hidden_inputs: Vec<(Vec<Unit>, Option<u64>)>,
    operations: FxHashMap<(Opcode, Option<Symbol>), Option<Operation>>,
    slot_of: FxHashMap<Reg, u32>,
}

pub(crate) struct BlockCode {
    pub phis: Range<usize>,
    pub body: Range<usize>,
    pub fallthrough: Option<Block>,
    /// Its place in the [order](schedule::block_order) of a wave.
    pub rank: usize,
}

pub(crate) struct Prepared {
    pub instruction: Instruction,
    /// What it does, or why a run stops here.
    pub operation: Result<Operation, Stop>,
    /// Whether it has no model, and stands for an uninterpreted function or an opaque effect.
    pub is_opaque: bool,
    /// Whether it runs with all lanes active.
    pub is_whole_wave: bool,
}

impl Prepared {
    fn is_cross_lane(&self) -> bool {
        self.operation.as_ref().is_ok_and(Operation::is_cross_lane)
    }
}

impl<'f> Program<'f> {
    /// Prepares `function`. An instruction that has no model stands for an uninterpreted function of its
    /// arguments, or for an [effect](Operation::effect). A branch cannot, so a run that reaches one stops.
    pub fn new(function: &'f Function, semantics: &'f dyn Semantics) -> Program<'f> {
        let mut program = Program {
            function,
            semantics,
            mode: semantics.float_mode(function).unwrap_or_default(),
            packs_lanes: packing::has_lanes(function),
            dynamic_modes: dynamic_modes(function),
            frame: Frame::new(function),
            apertures: Vec::new(),
            code: Vec::new(),
            blocks: FxHashMap::default(),
            slots: Vec::new(),
            units: IndexMap::default(),
            physical: FxHashMap::default(),
            hidden_inputs: Vec::new(),
            operations: FxHashMap::default(),
            slot_of: FxHashMap::default(),
        };
        let ranks: FxHashMap<Block, usize> = schedule::block_order(function).into_iter().zip(0..).collect();
        for (position, &block) in function.blocks().iter().enumerate() {
            let start = program.code.len();
            for inst in function.block_insts(block).filter(|&inst| !function.is(inst, Properties::DEBUG)) {
                let prepared = program.prepare(inst);
                program.code.push(prepared);
            }
            let is_phi = |it: &&Prepared| matches!(it.instruction.opcode, op::G_PHI | op::PHI);
            let body = start + program.code[start..].iter().take_while(is_phi).count();
            let follows = |next: &Block| function.block(block).successors.iter().any(|(s, _)| s == next);
            let fallthrough = function.blocks().get(position + 1).copied().filter(follows);
            let rank = ranks.get(&block).copied().unwrap_or(ranks.len() + position);
            let code = BlockCode { phis: start..body, body: body..program.code.len(), fallthrough, rank };
            program.blocks.insert(block, code);
        }
        program.mark_whole_wave_regions();
        program.open_apertures(&[function]);
        program
    }
}

/// What the checker and `gisel run` need to know.
#[doc(hidden)]
impl<'f> Program<'f> {
    /// The function.
    pub fn function(&self) -> &'f Function {
        self.function
    }

    /// What its target's instructions mean.
    pub fn semantics(&self) -> &'f dyn Semantics {
        self.semantics
    }

    /// The mode in which the function starts, for changing it.
    pub fn mode_mut(&mut self) -> &mut FloatMode {
        &mut self.mode
    }

    /// Prepares an original and a function that was made from it, so that the two agree on where stack objects lie,
    /// on where flat pointers lead, and on whether scalars hold lanes.
    pub fn pair(functions: [&'f Function; 2], semantics: &'f dyn Semantics) -> [Program<'f>; 2] {
        let [mut original, mut candidate] = functions.map(|function| Program::new(function, semantics));
        [original.frame, candidate.frame] = Frame::shared(functions[0], functions[1]);
        candidate.packs_lanes = original.packs_lanes || packing::loads_padding(functions[0], functions[1]);
        original.open_apertures(&functions);
        candidate.apertures.clear();
        original.apertures.iter().for_each(|it| candidate.add_aperture(it.clone()));
        [original, candidate]
    }

    /// The apertures through which a flat pointer may lead into a segment.
    pub fn apertures(&self) -> &[Aperture] {
        &self.apertures
    }

    /// The bits of [`Settings::flushes`](crate::Settings::flushes) that matter to this function.
    pub fn dynamic_modes(&self) -> u8 {
        self.dynamic_modes
    }

    /// The units of all the physical registers that the function names.
    pub fn units(&self) -> impl Iterator<Item = Unit> {
        self.units.values().copied()
    }

    /// The units of one of those registers, lowest first.
    pub fn units_of(&self, reg: Reg) -> impl Iterator<Item = Unit> {
        self.physical.get(&reg).into_iter().flatten().map(|&index| self.units[index])
    }

    /// Whether any instruction works across lanes, so that the function must run as a wave.
    pub fn is_cross_lane(&self) -> bool {
        self.operations.values().flatten().any(Operation::is_cross_lane)
    }

    /// Each instruction that works across lanes, by the rank of its block and its signature.
    pub fn cross_lane_instructions(&self) -> Vec<(Option<usize>, Symbol)> {
        let rank = |inst| Some(self.blocks[&self.function.block_of(inst)?].rank);
        let found = self.code.iter().filter(|it| it.is_cross_lane());
        found.map(|it| (rank(it.instruction.inst), it.instruction.signature(self.function))).collect()
    }

    /// Whether all lanes that enter the function run each of those together, and once.
    pub fn crosses_lanes_converged(&self) -> bool {
        let converged = schedule::converged_blocks(self.function);
        let mut found = self.code.iter().filter(|it| it.is_cross_lane());
        found.all(|it| {
            self.function.block_of(it.instruction.inst).is_some_and(|block| converged.contains(&block))
        })
    }

    /// The function as one lane sees it, to which each of those is an [effect](Operation::effect).
    pub fn for_one_lane(mut self) -> Program<'f> {
        self.operations.retain(|_, it| !it.as_ref().is_some_and(Operation::is_cross_lane));
        for prepared in self.code.iter_mut().filter(|it| it.is_cross_lane()) {
            (prepared.operation, prepared.is_opaque) = (Ok(Operation::effect()), true);
        }
        self
    }

    /// The number of lanes in a wave.
    pub fn wave_lanes(&self) -> usize {
        self.semantics.wave_lanes().map_or(WAVE_LANES, |lanes| lanes.clamp(1, WAVE_LANES))
    }

    /// The units of each [hidden input](Semantics::hidden_input), and its alignment if it is an address.
    pub fn hidden_inputs(&self) -> &[(Vec<Unit>, Option<u64>)] {
        &self.hidden_inputs
    }

    /// The instructions that have no model, each with its name and a signature. Those with equal
    /// signatures stand for the same uninterpreted function.
    pub fn opaque_instructions(&self) -> impl Iterator<Item = (Inst, &'static str, Symbol)> {
        let opaque = self.code.iter().filter(|it| it.is_opaque).map(|it| &it.instruction);
        opaque.map(|it| (it.inst, it.name, it.signature(self.function)))
    }

    /// Whether the subtarget has every instruction.
    pub fn is_available(&self) -> bool {
        !self.code.iter().any(|it| matches!(it.operation, Err(Stop::Unavailable(_))))
    }

    /// How many instructions depend on the [`Approximation`](crate::Approximation).
    pub fn num_approximations(&self) -> usize {
        let elementwise = self.code.iter().filter_map(|it| it.operation.as_ref().ok()?.as_elementwise());
        elementwise.filter(|operation| operation.is_hardware_dependent).count()
    }

    /// Whether `inst` is a floating-point operation.
    pub fn is_float(&self, inst: Inst) -> bool {
        let operation = self.operations.get(&(self.function.opcode(inst), self.function.intrinsic(inst)));
        operation.and_then(|it| it.as_ref()?.as_elementwise()).is_some_and(|it| it.domain == Domain::Float)
    }

    /// Whether any instruction is one.
    pub fn has_floats(&self) -> bool {
        self.function.insts().any(|inst| self.is_float(inst))
    }

    fn prepare(&mut self, inst: Inst) -> Prepared {
        let function = self.function;
        let (opcode, intrinsic) = (function.opcode(inst), function.intrinsic(inst));
        let (mut results, mut args, mut observed) = (SmallVec::new(), SmallVec::new(), Vec::new());
        let mut implicit_results = Vec::new();
        let mut only_observes = !opcode.is(Properties::GENERIC) && function.memory(inst).is_empty();
        for (index, &operand) in function.operands(inst).iter().enumerate() {
            let flags = function.operand_attrs(inst, index).flags;
            // A convergence token is no value.
            let is_token = operand.as_reg().is_some_and(|reg| function.ty(reg) == Type::TOKEN);
            let is_unread =
                (flags.contains(OperandFlags::UNDEF) || is_token) && !function.is_def(inst, index);
            match (flags.contains(OperandFlags::IMPLICIT), function.is_def(inst, index)) {
                (true, false) if !is_unread => observed.extend(self.slot(operand)),
                (true, true) => implicit_results.push(operand),
                (true, false) => {}
                (false, true) => results.extend(self.slot(operand)),
                (false, false) => args.extend(self.slot(operand)),
            }
            only_observes &=
                flags.contains(OperandFlags::IMPLICIT) || is_unread || operand.as_imm().is_some();
        }
        let name = intrinsic.map_or(opcode.name(), Symbol::as_str);
        let model = match self.meaning(inst, name) {
            Meaning::Operation(operation) => Some(operation),
            Meaning::Nothing => {
                (results, args, observed) = Default::default();
                Some(Operation::lane(|_| Ok(())))
            }
            Meaning::Unknown => None,
        };
        let is_opaque = model.is_none() && !only_observes && !matches!(opcode, op::G_PHI | op::PHI);
        if model.is_none() {
            results.extend(implicit_results.into_iter().filter_map(|operand| self.slot(operand)));
        }
        let operation = match (self.semantics.lacks(function, inst), model) {
            (Some(what), _) => Err(Stop::Unavailable(what)),
            (None, Some(model)) => Ok(model),
            (None, None) if only_observes && results.is_empty() && !observed.is_empty() => {
                Ok(Operation::lane(|_| Ok(())))
            }
            (None, None) => opaque(function, inst).ok_or(Stop::Unsupported(Unsupported::Instruction(name))),
        };
        self.semantics.hidden_input(function, inst).inspect(|input| self.add_hidden_input(input));
        let (flags, predicate, signature) =
            (function.flags(inst), function.predicate(inst), Default::default());
        let has_mask = packing::has_mask(function, inst);
        let instruction = Instruction {
            inst,
            opcode,
            name,
            flags,
            predicate,
            has_mask,
            results,
            args,
            observed,
            signature,
        };
        Prepared { instruction, operation, is_opaque, is_whole_wave: false }
    }

    fn meaning(&mut self, inst: Inst, name: &str) -> Meaning {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        if let Some(meaning) = self.semantics.meaning(function, inst) {
            return meaning;
        }
        let lookup = || self.semantics.operation(name).or_else(|| Operation::generic(opcode));
        let model = self.operations.entry((opcode, function.intrinsic(inst))).or_insert_with(lookup).clone();
        let wide = self.is_float(inst).then(|| quad::meaning(function, inst)).flatten();
        wide.unwrap_or(model.map_or(Meaning::Unknown, Meaning::Operation))
    }

    fn add_hidden_input(&mut self, input: &HiddenInput) {
        let units = self.semantics.register(&input.register).unwrap_or_default();
        self.units.extend(units.iter().map(|&unit| (unit.name, unit)));
        self.hidden_inputs.push((units, input.alignment));
    }

    /// An aperture only renames memory, unless one of `functions` has flat accesses and another way to the same bytes.
    fn open_apertures(&mut self, functions: &[&Function]) {
        let insts =
            || functions.iter().flat_map(|&function| function.insts().map(move |inst| (function, inst)));
        let has_pointer = |(function, inst): (&Function, Inst), space: u32| {
            function
                .source_regs(inst)
                .any(|reg| function.ty(reg).has_pointers() && function.ty(reg).address_space() == space)
        };
        let accesses = |space| insts().any(|it| !it.0.memory(it.1).is_empty() && has_pointer(it, space));
        let casts = || insts().any(|(function, inst)| function.opcode(inst) == op::G_ADDRSPACE_CAST);
        let mut apertures = self.semantics.apertures(self.function).unwrap_or_default();
        apertures.retain(|it| accesses(it.flat) && (accesses(it.segment) || casts()));
        self.apertures.clear();
        apertures.into_iter().for_each(|it| self.add_aperture(it));
    }

    fn add_aperture(&mut self, aperture: Aperture) {
        self.add_hidden_input(&aperture.input);
        self.apertures.push(aperture);
    }

    fn slot(&mut self, operand: Operand) -> Option<Slot> {
        let constant = match operand {
            Operand::Reg(reg) => return Some(self.register_slot(reg)),
            Operand::Imm(value) => Bits::new(64, value as u64),
            Operand::Int(value) => self.function.int(value).into(),
            _ => self.function.float_bits(operand)?.into(),
        };
        let slot =
            Slot { index: self.slots.len() as u32, ty: Type::scalar(constant.width()), physical: None };
        self.slots.push(constant.into());
        Some(slot)
    }

    fn register_slot(&mut self, reg: Reg) -> Slot {
        let index = *self.slot_of.entry(reg).or_insert_with(|| {
            self.slots.push(Value::default());
            self.slots.len() as u32 - 1
        });
        let Some(name) = self.function.reg_name(reg).filter(|_| self.function.is_physical(reg)) else {
            return Slot { index, ty: self.function.ty(reg), physical: None };
        };
        if !self.physical.contains_key(&reg) {
            let whole = || vec![Unit { name, width: widest_copy(self.function, reg), uniform: false }];
            let units = self.semantics.register(name.as_str()).unwrap_or_else(whole);
            self.physical
                .insert(reg, units.iter().map(|&unit| self.units.insert_full(unit.name, unit).0).collect());
        }
        Slot { index, ty: Type::scalar(self.units_of(reg).map(|unit| unit.width).sum()), physical: Some(reg) }
    }

    fn mark_whole_wave_regions(&mut self) {
        let boundary = |it: &Prepared| it.operation.as_ref().ok()?.whole_wave;
        let ends = self.code.iter().filter(|it| boundary(it) == Some(WholeWave::Ends));
        let mut wanted: Vec<Slot> = ends.flat_map(|it| it.instruction.args.clone()).collect();
        if wanted.is_empty() {
            return;
        }
        let results = self.code.iter().map(|it| &it.instruction.results).enumerate();
        let definer: FxHashMap<u32, usize> =
            results.flat_map(|(at, slots)| slots.iter().map(move |slot| (slot.index, at))).collect();
        while let Some(slot) = wanted.pop() {
            let Some(&at) = definer.get(&slot.index).filter(|_| slot.physical.is_none()) else { continue };
            let prepared = &mut self.code[at];
            if !prepared.is_whole_wave && boundary(prepared) != Some(WholeWave::Starts) {
                prepared.is_whole_wave = true;
                wanted.extend(&prepared.instruction.args);
            }
        }
    }
}

/// Whether `inst` does more than to compute its results from its operands.
#[doc(hidden)]
pub fn has_effect(function: &Function, inst: Inst) -> bool {
    let acts = Properties::SIDE_EFFECTS | Properties::LOAD | Properties::STORE | Properties::TERMINATOR;
    function.is(inst, acts) || !function.memory(inst).is_empty()
}

/// What stands for an instruction with no model, unless it branches.
fn opaque(function: &Function, inst: Inst) -> Option<Operation> {
    let opcode = function.opcode(inst);
    let jumps = opcode.is(Properties::BARRIER) && opcode.is(Properties::GENERIC);
    if jumps || function.operands(inst).iter().any(|operand| operand.as_block().is_some()) {
        return None;
    }
    let is_effect = has_effect(function, inst);
    Some(Operation::lane(move |step| {
        if opcode.is(Properties::BARRIER) {
            step.finish();
        }
        step.run_opaque(is_effect)
    }))
}

fn dynamic_modes(function: &Function) -> u8 {
    let modes = [32, 64].map(|bits| function.denormals(bits)).map(|it| [it.inputs, it.outputs]);
    modes.as_flattened().iter().rfold(0, |all, &mode| all << 1 | u8::from(mode == DenormalMode::Dynamic))
}

fn widest_copy(function: &Function, reg: Reg) -> u32 {
    let copies = function.insts().filter(|&inst| function.opcode(inst) == op::COPY);
    let pairs = copies.map(|inst| function.operands(inst)).filter(|operands| operands.contains(&reg.into()));
    let widths = pairs.flatten().filter_map(|operand| operand.as_reg()).map(|reg| function.ty(reg).bits());
    widths.filter(|&width| width > 0).max().unwrap_or(32)
}
