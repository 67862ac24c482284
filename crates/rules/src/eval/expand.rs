//! Expands templates into instructions.

use gisel_mir::{
    Diagnostic, Dst, Flags, Float, Function, Inst, MemOperand, Opcode, Operand, OperandAttrs, Reg, Symbol,
    WideFormat, counted, op,
};
use smallvec::{SmallVec, smallvec};

use super::Evaluator;
use super::audit::rehearse;
use super::operators::float;
use crate::expr::{List, Name, Pattern, Value};
use crate::syntax::{Body, Clause, Expand, Memory, Operation, Statement};
use crate::{Answer, Branch, BranchKind, Origin, Query, Remark, Result};

type Regs = SmallVec<[Reg; 2]>;
type Frame = SmallVec<[Value; 16]>;

/// A template's stack frame is that of several expressions, and counts as many levels.
const CALL_LEVELS: u32 = 4;

/// A straight-line expansion: the `expand` clauses of one name.
pub struct Template {
    pub(crate) clauses: Vec<Expand>,
    /// The template of an earlier file, for `= inherited`.
    pub(crate) previous: Option<Box<Template>>,
}

/// What became of the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expanded {
    /// New instructions define its results.
    Replaced,
    /// It is to stay as it is.
    Unchanged,
    /// No clause's guard holds.
    NoClause,
    /// The clause hands over to this Rust recipe.
    Recipe(Symbol),
}

/// What templates build with. The legalizer implements it. An error of its own that has no place is given
/// the template's.
pub trait Host {
    /// The function that is being legalized.
    fn function(&mut self) -> &mut Function;
    /// Those of the replaced instruction's `flags` that `inherit` copies in a built-in template.
    fn inheritable_flags(&mut self, flags: Flags) -> Flags {
        flags
    }
    /// Whether a user's rule chose the template, so that even a built-in one may meet types that do not suit it.
    fn is_chosen_by_user(&self) -> bool {
        false
    }
    /// Whether it wants to [hear](Host::hear) of the template's way through its branches.
    fn wants_remarks(&mut self) -> bool {
        false
    }
    /// Is told what an expansion did, once that is over.
    fn hear(&mut self, _remarks: &[Remark]) {}
    /// Builds an instruction, and gives the registers that hold its results.
    fn emit(
        &mut self,
        opcode: Opcode,
        results: &[Dst],
        sources: &[Operand],
        flags: Flags,
        memory: Option<MemOperand>,
    ) -> Regs;
    /// Puts an instruction that was made in the function where [`emit`](Self::emit) builds.
    fn insert(&mut self, inst: Inst);
    /// The answer that the template carries out, if a rule chose it.
    fn decision(&mut self) -> Option<Answer> {
        None
    }
    /// Builds a `G_CONSTANT` or a `G_FCONSTANT`, with `element` in each lane of a vector.
    fn constant(&mut self, opcode: Opcode, result: Dst, element: Operand) -> Reg;
    /// Asks the table.
    fn answer(&mut self, query: &Query) -> Answer;
    /// Computes a Rust fact. A condition is 0 or 1, and `None` is no value.
    fn fact(&mut self, name: Symbol, arguments: &[Operand]) -> Result<Option<i128>>;
    /// Runs a Rust step, and gives the registers that hold its results.
    fn call(&mut self, name: Symbol, results: &[Dst], arguments: &[Operand]) -> Result<Regs>;
}

/// What an instruction has besides its opcode and operands.
#[derive(Clone, Copy, Default)]
struct Decorations<'a> {
    flags: Flags,
    memory: Option<MemOperand>,
    /// Each with the place of its source.
    target_flags: &'a [(usize, Symbol)],
}

impl Template {
    /// The template's name.
    pub fn name(&self) -> Symbol {
        self.clauses[0].name.symbol
    }

    /// Whether a clause has this many parameters.
    pub(crate) fn takes(&self, count: usize) -> bool {
        self.clauses.iter().any(|expand| expand.parameters == count)
    }
}

impl Clause {
    /// The first of the `results` leading parameters that no statement defines.
    fn undefined_result(&self, results: usize) -> Option<usize> {
        let Body::Statements(statements) = &self.body else { return None };
        let defined = || statements.iter().rev().flat_map(|statement| &statement.results);
        (0..results).find(|&slot| !defined().any(|definition| definition.slot as usize == slot))
    }
}

impl<'a> Evaluator<'a> {
    pub(crate) fn expand(&mut self, template: &'a Template, arguments: &[Operand]) -> Result<Expanded> {
        let results = self.opcode()?.signature().num_defs();
        let defined = self.of_instruction(Function::num_defs)?;
        self.audit.open.extend(arguments.iter().take(defined).filter_map(|result| result.as_reg()));
        let mut frame = Frame::new();
        arguments.iter().for_each(|&operand| frame.push(operand.into()));
        let outcome = self.run(template, &mut frame, results)?;
        if outcome == Expanded::Replaced && self.audit.was_on && !self.audit.open.is_empty() {
            let message = "this leaves a result or a reserved register without a definition";
            return Err(self.table.sources.error(template.clauses[0].name.span, message));
        }
        Ok(outcome)
    }

    /// `frame` holds the arguments, of which the first `results` are destinations. Afterwards those
    /// are the registers that hold the results.
    fn run(&mut self, template: &'a Template, frame: &mut Frame, results: usize) -> Result<Expanded> {
        let Some((name, clause)) = self.choose(template, frame)? else { return Ok(Expanded::NoClause) };
        let sources = &self.table.sources;
        let (next, recipe) = match &clause.body {
            Body::Unchanged => return Ok(Expanded::Unchanged),
            Body::Inherited => (template.previous.as_deref(), name.symbol),
            Body::Forward(other) => (self.table.template(other.symbol), other.symbol),
            Body::Statements(statements) => {
                if let Some(index) = clause.undefined_result(results) {
                    return Err(sources.error(name.span, format!("this clause never defines result {index}")));
                }
                frame.resize(clause.slots, Value::Nothing);
                let is_audited = sources.source(name.span).origin == Origin::User;
                self.audit.was_on |= is_audited;
                for statement in statements {
                    self.audit.is_on = is_audited;
                    self.statement(statement, frame)
                        .map_err(|error| sources.locate(statement.span, error))?;
                }
                return Ok(Expanded::Replaced);
            }
        };
        let Some(next) = next else { return Ok(Expanded::Recipe(recipe)) };
        self.nested(CALL_LEVELS, |this| this.run(next, frame, results))
            .map_err(|error| sources.locate(name.span, error))
    }

    fn choose(&mut self, template: &'a Template, arguments: &[Value]) -> Result<Option<(Name, &'a Clause)>> {
        let given = arguments.len();
        for expand in template.clauses.iter().filter(|expand| expand.parameters == given) {
            let clause = self.table.clause(expand);
            let holds = |guard| self.condition(guard, arguments);
            if clause.guard.map_or(Ok(true), holds)? {
                self.remark(|| Remark::Took(Branch { span: expand.name.span, kind: BranchKind::Clause }));
                return Ok(Some((expand.name, clause)));
            }
        }
        if template.takes(given) {
            return Ok(None);
        }
        let first = &template.clauses[0];
        let (name, parameters) = (first.name, first.parameters);
        let message = format!("`{}` has {parameters} parameters, but is given {given} operands", name.symbol);
        Err(self.table.sources.error(name.span, message))
    }

    fn statement(&mut self, statement: &Statement, frame: &mut [Value]) -> Result<()> {
        self.spend(1)?;
        let regs = match statement.operation {
            Operation::Let(value) => {
                frame[statement.results[0].slot as usize] = self.eval(value, frame)?;
                return Ok(());
            }
            Operation::Reserve => {
                let results = self.destinations(statement, frame)?;
                let function = self.host()?.function();
                let regs: Regs = results.iter().map(|result| function.new_reg(result.ty(function))).collect();
                self.audit.open.extend_from_slice(&regs);
                regs
            }
            Operation::Call(name, arguments) => {
                let results = self.destinations(statement, frame)?;
                self.nested(CALL_LEVELS, |this| this.call_template(name.symbol, &results, arguments, frame))?
            }
            Operation::Emit { opcode, operands, flags, inherit, memory, ref target_flags } => match self
                .eval(opcode, frame)?
            {
                Value::Opcode(opcode) => {
                    let results = self.destinations(statement, frame)?;
                    let flags =
                        if inherit.is_empty() { flags } else { flags | self.inherited_flags()? & inherit };
                    let decorations =
                        Decorations { flags, memory: self.access(memory, frame)?, target_flags };
                    self.emit(opcode, &results, operands, frame, decorations)?
                }
                Value::Reg(reg) if operands.len == 0 && statement.results.len() == 1 => {
                    match frame[statement.results[0].slot as usize] {
                        Value::Reg(given) => self.build(
                            op::COPY,
                            &[given.into()],
                            &[reg.into()],
                            Decorations { flags, ..Decorations::default() },
                        )?,
                        Value::Type(ty)
                            if self.audit.is_on && !ty.matches(self.host()?.function().ty(reg)) =>
                        {
                            return Err(Diagnostic::new(format!("the result must have the type {ty}")));
                        }
                        _ => smallvec![reg],
                    }
                }
                other => return Err(other.mismatch("an opcode")),
            },
        };
        if regs.len() != statement.results.len() {
            let (given, wanted) = (regs.len(), statement.results.len());
            return Err(Diagnostic::new(format!("this gives {given} results, not {wanted}")));
        }
        for (definition, &reg) in statement.results.iter().zip(&regs) {
            frame[definition.slot as usize] = Value::Reg(reg);
        }
        Ok(())
    }

    fn inherited_flags(&mut self) -> Result<Flags> {
        let flags = self.of_instruction(Function::flags)?;
        Ok(if self.audit.is_on { flags } else { self.host()?.inheritable_flags(flags) })
    }

    #[inline]
    fn access(&mut self, memory: Memory, frame: &[Value]) -> Result<Option<MemOperand>> {
        let first = |function: &Function, inst| function.memory(inst).first().copied();
        let (offset, ty) = match memory {
            Memory::None => return Ok(None),
            Memory::Same => return self.of_instruction(first),
            Memory::Part { offset, ty } => (offset, ty),
        };
        let offset = self.eval_as(offset, frame, |_, value| {
            i32::try_from(value.int()?).map_err(|_| value.mismatch("an offset of at most 32 bits"))
        })?;
        let ty = self.eval_as(ty, frame, |this, value| this.ty(value))?;
        let whole = self.of_instruction(first)?;
        let whole = whole.ok_or_else(|| Diagnostic::new("the replaced instruction has no memory operand"))?;
        Ok(Some(whole.part(offset.into(), ty)))
    }

    #[inline]
    fn destinations(&mut self, statement: &Statement, frame: &[Value]) -> Result<SmallVec<[Dst; 2]>> {
        let mut results = SmallVec::new();
        for definition in &statement.results {
            results.push(match (definition.ty, &frame[definition.slot as usize]) {
                (Some(ty), _) => match self.eval_as(ty, frame, |this, value| this.ty(value))? {
                    ty if ty.is_valid() => Dst::Type(ty),
                    _ => return Err(Diagnostic::new("this result has no type")),
                },
                (None, &Value::Reg(reg)) => Dst::Reg(reg),
                (None, &Value::Type(ty)) => Dst::Type(ty),
                (None, _) => return Err(Diagnostic::new("this result needs a type, as in `%x:s32`")),
            });
        }
        Ok(results)
    }

    fn emit(
        &mut self,
        opcode: Opcode,
        results: &[Dst],
        operands: List,
        frame: &[Value],
        decorations: Decorations,
    ) -> Result<Regs> {
        check_counts(opcode, results.len(), operands.len as usize)?;
        if matches!(opcode, op::G_CONSTANT | op::G_FCONSTANT) {
            self.audit.define(results, &[])?;
            let value = self.code[operands][0];
            // LLVM's own expansions pick a constant's format by its size, and so give a bf16 a `half`.
            let heeds_kind = self.audit.is_on;
            let reg = self.eval_as(value, frame, |this, value| {
                constant(this.host()?, opcode, results[0], value, heeds_kind)
            })?;
            return Ok(smallvec![reg]);
        }
        let sources = self.operands(operands, frame)?;
        let signature = opcode.signature();
        let is_misfit = |&index: &usize| {
            sources[index].as_reg().is_none() && signature.type_index(signature.num_defs() + index).is_some()
        };
        if let Some(index) = (0..sources.len()).find(is_misfit) {
            return Err(Diagnostic::new(format!("source {index} of {opcode} must be a register")));
        }
        self.build(opcode, results, &sources, decorations)
    }

    #[inline]
    fn build(
        &mut self,
        opcode: Opcode,
        results: &[Dst],
        sources: &[Operand],
        decorations @ Decorations { flags, memory, target_flags }: Decorations,
    ) -> Result<Regs> {
        self.audit.define(results, sources)?;
        if self.audit.was_on || self.host()?.is_chosen_by_user() {
            let dialect = self.table.dialect();
            rehearse((self.host()?.function(), dialect), opcode, results, sources, memory)?;
        }
        if !target_flags.is_empty() {
            return with_target_flags(self.host()?, opcode, results, sources, decorations);
        }
        Ok(self.host()?.emit(opcode, results, sources, flags, memory))
    }

    fn call_template(
        &mut self,
        name: Symbol,
        results: &[Dst],
        arguments: List,
        frame: &[Value],
    ) -> Result<Regs> {
        let as_value = |&result: &Dst| match result {
            Dst::Type(ty) => Value::Type(ty),
            Dst::Reg(reg) => Value::Reg(reg),
        };
        let mut callee: Frame = results.iter().map(as_value).collect();
        for &argument in &self.code[arguments] {
            callee.push(self.eval(argument, frame)?);
        }
        let outcome = match self.table.template(name) {
            Some(template) => self.run(template, &mut callee, results.len())?,
            None => Expanded::Recipe(name),
        };
        let (defined, arguments) = callee.split_at(results.len());
        match outcome {
            Expanded::Replaced => {
                Ok(defined.iter().filter_map(|value| value.operand().ok()?.as_reg()).collect())
            }
            Expanded::Recipe(step) => {
                let operands: SmallVec<[Operand; 4]> =
                    arguments.iter().map(Value::operand).collect::<Result<_>>()?;
                self.audit.define(results, &operands)?;
                self.host()?.call(step, results, &operands)
            }
            Expanded::Unchanged => {
                Err(Diagnostic::new(format!("`{name}` says `unchanged`, which a call cannot use")))
            }
            Expanded::NoClause => {
                Err(Diagnostic::new(format!("no clause of `{name}` accepts these operands")))
            }
        }
    }
}

/// Checks how many results and sources an instruction is written with.
#[inline]
pub(crate) fn check_counts(opcode: Opcode, results: usize, sources: usize) -> Result<()> {
    let signature = opcode.signature();
    let wanted = (signature.num_defs(), signature.num_operands() - signature.num_defs());
    if (results, sources) == wanted || signature.is_variadic() && results >= wanted.0 && sources >= wanted.1 {
        return Ok(());
    }
    Err(wrong_counts(opcode, wanted, results, sources))
}

#[cold]
fn wrong_counts(opcode: Opcode, wanted: (usize, usize), results: usize, sources: usize) -> Diagnostic {
    let at_least = if opcode.signature().is_variadic() { "at least " } else { "" };
    let (defs, uses) = (counted(wanted.0, "result"), counted(wanted.1, "source"));
    Diagnostic::new(format!("{opcode} takes {at_least}{defs} and {uses}, not {results} and {sources}"))
}

/// Builds exactly this instruction, since CSE does not tell operands apart by their target flags.
fn with_target_flags(
    host: &mut dyn Host,
    opcode: Opcode,
    results: &[Dst],
    sources: &[Operand],
    Decorations { flags, memory, target_flags }: Decorations,
) -> Result<Regs> {
    if target_flags.iter().any(|&(place, _)| sources[place].as_reg().is_some()) {
        return Err(Diagnostic::new("a register cannot have target flags"));
    }
    let function = host.function();
    let register = |&result: &Dst| match result {
        Dst::Reg(reg) => reg,
        Dst::Type(ty) => function.new_reg(ty),
    };
    let regs: Regs = results.iter().map(register).collect();
    let operands = regs.iter().map(|&reg| reg.into()).chain(sources.iter().copied());
    let inst = function.create_inst(opcode, regs.len(), operands);
    function.set_flags(inst, flags);
    function.set_memory(inst, memory.as_slice());
    for &(place, text) in target_flags {
        function.set_operand_attrs(
            inst,
            regs.len() + place,
            OperandAttrs::new(Default::default(), Some(text)),
        );
    }
    host.insert(inst);
    Ok(regs)
}

fn constant(
    host: &mut dyn Host,
    opcode: Opcode,
    result: Dst,
    value: &Value,
    heeds_kind: bool,
) -> Result<Reg> {
    let ty = result.ty(host.function());
    let bits = ty.element_bits();
    if bits == 0 {
        return Err(Diagnostic::new("a constant needs a result with a type"));
    }
    if opcode == op::G_CONSTANT {
        let element = host.function().make_int(&Pattern::at_width(value, bits)?);
        return Ok(host.constant(opcode, result, element));
    }
    if bits == 128 {
        let encoding = match *value {
            Value::FloatBits(bits) => bits,
            Value::Int(value) => WideFormat::quad_of_integer(value),
            _ => WideFormat::quad_of_f64(float(value)?),
        };
        let element = host.function().make_wide_float(WideFormat::Quad, encoding);
        return Ok(host.constant(opcode, result, element));
    }
    let format = if heeds_kind { ty } else { ty.without_kind() }.float_format();
    let format = format.ok_or_else(|| Diagnostic::new(format!("no float has {bits} bits")))?;
    let element = match *value {
        Value::FloatBits(bits) => {
            Float::from_bits(format, bits.try_into().map_err(|_| value.mismatch("at most 64 bits"))?)
        }
        _ => Float::from_f64(format, float(value)?),
    };
    Ok(host.constant(opcode, result, element.into()))
}
