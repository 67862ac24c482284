//! A function with its names resolved, so that it can be run many times.

use std::ops::Range;
use std::sync::OnceLock;

use gisel_mir::{
    Block, Flags, Function, Inst, Opcode, Operand, OperandFlags, Predicate, Properties, Reg, Symbol, Type, op,
};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::semantics::{Body, Domain, WholeWave};
use crate::{Bits, FloatMode, HiddenInput, Operation, Semantics, Stop, Unit, Value, WAVE_LANES, generic};

/// A function that is ready to [run](Program::run).
pub struct Program<'f> {
    pub(crate) function: &'f Function,
    pub(crate) semantics: &'f dyn Semantics,
    pub(crate) mode: FloatMode,
    pub(crate) code: Vec<Instruction>,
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
}

pub(crate) struct Instruction {
    pub inst: Inst,
    pub opcode: Opcode,
    pub flags: Flags,
    pub predicate: Option<Predicate>,
    /// What it does, or why a run stops here.
    pub operation: Result<Operation, Stop>,
    /// Whether it has no model, and stands for an unknown function or effect.
    pub is_opaque: bool,
    /// Its name, types and symbolic operands, once it has run as an unknown function or effect.
    pub signature: OnceLock<Symbol>,
    pub results: SmallVec<[Slot; 2]>,
    pub args: SmallVec<[Slot; 3]>,
    /// The implicit uses, which are outputs of the function.
    pub observed: Vec<Slot>,
    pub whole_wave: bool,
}

/// Where an operand's value is during a run. A physical register passes through a slot too.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub index: u32,
    pub ty: Type,
    pub physical: Option<Reg>,
}

impl<'f> Program<'f> {
    /// Prepares `function`. An instruction that has no model stands for an unknown function of its arguments, or
    /// for an [effect](Operation::effect). One that cannot stops only a run that reaches it.
    pub fn new(function: &'f Function, semantics: &'f dyn Semantics) -> Program<'f> {
        let mut program = Program {
            function,
            semantics,
            mode: semantics.float_mode(function).unwrap_or_default(),
            code: Vec::new(),
            blocks: FxHashMap::default(),
            slots: Vec::new(),
            units: IndexMap::default(),
            physical: FxHashMap::default(),
            hidden_inputs: Vec::new(),
            operations: FxHashMap::default(),
            slot_of: FxHashMap::default(),
        };
        for (position, &block) in function.blocks().iter().enumerate() {
            let start = program.code.len();
            for inst in
                function.block_insts(block).filter(|&inst| !function.opcode(inst).is(Properties::DEBUG))
            {
                let instruction = program.instruction(inst);
                program.code.push(instruction);
            }
            let is_phi = |instruction: &&Instruction| matches!(instruction.opcode, op::G_PHI | op::PHI);
            let body = start + program.code[start..].iter().take_while(is_phi).count();
            let follows = |next: &Block| function.block(block).successors.iter().any(|(s, _)| s == next);
            let fallthrough = function.blocks().get(position + 1).copied().filter(follows);
            program
                .blocks
                .insert(block, BlockCode { phis: start..body, body: body..program.code.len(), fallthrough });
        }
        program.mark_whole_wave_regions();
        program
    }

    /// The function.
    pub fn function(&self) -> &'f Function {
        self.function
    }

    /// The mode in which the function starts, for changing it.
    pub fn mode_mut(&mut self) -> &mut FloatMode {
        &mut self.mode
    }

    /// The units of all the physical registers that the function names.
    pub fn units(&self) -> impl Iterator<Item = Unit> {
        self.units.values().copied()
    }

    /// The units of one of those registers, lowest first.
    pub fn units_of(&self, reg: Reg) -> impl Iterator<Item = Unit> {
        self.physical.get(&reg).into_iter().flatten().map(|&index| self.units[index])
    }

    /// Whether any instruction works across lanes, so that one lane alone tells too little.
    pub fn is_cross_lane(&self) -> bool {
        self.operations.values().flatten().any(|operation| matches!(operation.body, Body::Wave(_)))
    }

    /// The number of lanes in a wave.
    pub fn wave_lanes(&self) -> usize {
        self.semantics.wave_lanes().map_or(WAVE_LANES, |lanes| lanes.clamp(1, WAVE_LANES))
    }

    /// The units of each [hidden input](Semantics::hidden_input), and its alignment if it is an address.
    pub fn hidden_inputs(&self) -> &[(Vec<Unit>, Option<u64>)] {
        &self.hidden_inputs
    }

    /// The instructions that have no model, each with what tells it from others.
    pub fn opaque_instructions(&self) -> impl Iterator<Item = (Inst, Symbol)> {
        self.code.iter().filter(|it| it.is_opaque).map(|it| (it.inst, self.signature(it)))
    }

    /// How many instructions depend on the [`Approximation`](crate::Approximation).
    pub fn num_approximations(&self) -> usize {
        self.code
            .iter()
            .filter(|it| it.operation.as_ref().is_ok_and(|operation| operation.is_hardware_dependent))
            .count()
    }

    pub(crate) fn name(&self, instruction: &Instruction) -> &'static str {
        self.function.intrinsic(instruction.inst).map_or(instruction.opcode.name(), Symbol::as_str)
    }

    pub(crate) fn signature(&self, instruction: &Instruction) -> Symbol {
        *instruction.signature.get_or_init(|| {
            let mut words = vec![self.name(instruction).to_owned()];
            let describe = |operand: &Operand| match *operand {
                Operand::Reg(reg) if self.function.is_physical(reg) => {
                    self.function.reg_name(reg).map(|name| format!("${name}"))
                }
                Operand::Reg(reg) => Some(self.function.ty(reg).without_kind().to_string()),
                Operand::Global(name, offset) => Some(format!("@{name}{offset:+}")),
                Operand::Verbatim(text) => Some(text.to_string()),
                Operand::Predicate(predicate) => Some(predicate.to_string()),
                // Its value is compared like a register's.
                Operand::Imm(_) => Some("imm".to_owned()),
                Operand::Stack(slot) => Some(format!("{slot:?}")),
                _ => None,
            };
            words.extend(self.function.operands(instruction.inst).iter().filter_map(describe));
            Symbol::new(&words.join(" "))
        })
    }

    /// Whether `inst` is a floating-point operation.
    pub fn is_float(&self, inst: Inst) -> bool {
        let operation = self.operations.get(&(self.function.opcode(inst), self.function.intrinsic(inst)));
        matches!(operation, Some(Some(Operation { body: Body::Elements(Domain::Float, _), .. })))
    }

    fn instruction(&mut self, inst: Inst) -> Instruction {
        let function = self.function;
        let (opcode, intrinsic) = (function.opcode(inst), function.intrinsic(inst));
        let (mut results, mut args, mut observed) = (SmallVec::new(), SmallVec::new(), Vec::new());
        let mut implicit_results = Vec::new();
        let mut only_observes = !opcode.is(Properties::GENERIC) && function.memory(inst).is_empty();
        for (index, &operand) in function.operands(inst).iter().enumerate() {
            let flags = function.operand_attrs(inst, index).flags;
            let is_unread = flags.contains(OperandFlags::UNDEF) && !function.is_def(inst, index);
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
        let lookup = || self.semantics.operation(name).or_else(|| generic::operation(opcode));
        let model = self.operations.entry((opcode, intrinsic)).or_insert_with(lookup).clone();
        let is_opaque = model.is_none() && !only_observes;
        if model.is_none() {
            results.extend(implicit_results.into_iter().filter_map(|operand| self.slot(operand)));
        }
        let operation = match (self.semantics.lacks(function, inst), model) {
            (Some(what), _) => Err(Stop::Unavailable(what)),
            (None, Some(model)) => Ok(model),
            (None, None) if only_observes && results.is_empty() && !observed.is_empty() => {
                Ok(Operation::lane(|_| Ok(())))
            }
            (None, None) => opaque(function, inst).ok_or_else(|| Stop::Unsupported(name.to_owned())),
        };
        if let Some(HiddenInput { register, alignment }) = self.semantics.hidden_input(function, inst) {
            let units = self.semantics.register(&register).unwrap_or_default();
            self.units.extend(units.iter().map(|&unit| (unit.name, unit)));
            self.hidden_inputs.push((units, alignment));
        }
        Instruction {
            inst,
            opcode,
            flags: function.flags(inst),
            predicate: function.predicate(inst),
            operation,
            is_opaque,
            signature: OnceLock::new(),
            results,
            args,
            observed,
            whole_wave: false,
        }
    }

    fn slot(&mut self, operand: Operand) -> Option<Slot> {
        let constant = match operand {
            Operand::Reg(reg) => return Some(self.register_slot(reg)),
            Operand::Imm(value) => Bits::new(64, value as u64),
            Operand::Int(value) => self.function.int(value).into(),
            Operand::Float(value) => Bits::new(value.format().bits(), value.to_bits()),
            Operand::WideFloat(..) => self.function.float_bits(operand)?.into(),
            _ => return None,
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
        let role = |i: &Instruction| i.operation.as_ref().map_or(WholeWave::Unmarked, |o| o.whole_wave);
        let ends = self.code.iter().filter(|instruction| role(instruction) == WholeWave::Ends);
        let mut wanted: Vec<Slot> = ends.flat_map(|instruction| instruction.args.clone()).collect();
        if wanted.is_empty() {
            return;
        }
        let results =
            self.code.iter().enumerate().flat_map(|(at, i)| i.results.iter().map(move |r| (r.index, at)));
        let definer: FxHashMap<u32, usize> = results.collect();
        while let Some(slot) = wanted.pop() {
            let Some(&at) = definer.get(&slot.index).filter(|_| slot.physical.is_none()) else { continue };
            let instruction = &mut self.code[at];
            if !instruction.whole_wave && role(instruction) != WholeWave::Starts {
                instruction.whole_wave = true;
                wanted.extend(&instruction.args);
            }
        }
    }
}

/// What stands for an instruction with no model, unless it branches.
fn opaque(function: &Function, inst: Inst) -> Option<Operation> {
    let opcode = function.opcode(inst);
    let jumps = opcode.is(Properties::BARRIER) && opcode.is(Properties::GENERIC);
    if jumps || function.operands(inst).iter().any(|operand| operand.as_block().is_some()) {
        return None;
    }
    let acts = Properties::SIDE_EFFECTS | Properties::LOAD | Properties::STORE | Properties::TERMINATOR;
    let is_effect = opcode.is(acts) || !function.memory(inst).is_empty();
    Some(Operation::lane(move |step| {
        if opcode.is(Properties::BARRIER) {
            step.finish();
        }
        step.run_opaque(is_effect)
    }))
}

fn widest_copy(function: &Function, reg: Reg) -> u32 {
    let copies = function.insts().filter(|&inst| function.opcode(inst) == op::COPY);
    let pairs = copies.map(|inst| function.operands(inst)).filter(|operands| operands.contains(&reg.into()));
    let widths = pairs.flatten().filter_map(|operand| operand.as_reg()).map(|reg| function.ty(reg).bits());
    widths.filter(|&width| width > 0).max().unwrap_or(32)
}
