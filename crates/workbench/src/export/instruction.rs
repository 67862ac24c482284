//! The statements of a template.

use gisel_mir::{Flags, Opcode, Symbol, op};
use gisel_rules::view::{Expression, Operation, Statement};

use super::code::{Binding, Code, Sort, comment, uses};
use super::collection::Value;
use super::expression::{Scope, type_of};
use super::template::Instance;
use super::{Exporter, Result, locate, refusal};

/// The builder's methods that only call `buildInstr`, and whether each takes flags.
#[rustfmt::skip]
const BUILDERS: &[(Opcode, &str, bool)] = &[
    (op::G_ADD, "Add", true), (op::G_SUB, "Sub", true), (op::G_MUL, "Mul", true),
    (op::G_UMULH, "UMulH", true), (op::G_SMULH, "SMulH", true),
    (op::G_AND, "And", false), (op::G_OR, "Or", true), (op::G_XOR, "Xor", false),
    (op::G_SHL, "Shl", true), (op::G_LSHR, "LShr", true), (op::G_ASHR, "AShr", true),
    (op::G_SMIN, "SMin", false), (op::G_SMAX, "SMax", false), (op::G_UMIN, "UMin", false), (op::G_UMAX, "UMax", false),
    (op::G_ANYEXT, "AnyExt", false), (op::G_SEXT, "SExt", false), (op::G_ZEXT, "ZExt", true), (op::G_TRUNC, "Trunc", true),
    (op::G_BITCAST, "Bitcast", false), (op::COPY, "Copy", false), (op::G_SELECT, "Select", true),
    (op::G_FADD, "FAdd", true), (op::G_FSUB, "FSub", true), (op::G_FMUL, "FMul", true), (op::G_FMA, "FMA", true),
    (op::G_FNEG, "FNeg", true), (op::G_FABS, "FAbs", true), (op::G_FPEXT, "FPExt", true), (op::G_FPTRUNC, "FPTrunc", true),
];

/// Each flag by its keyword in MIR, and its name in C++.
#[rustfmt::skip]
const FLAGS: &[(&str, &str)] = &[
    ("frame-setup", "FrameSetup"), ("frame-destroy", "FrameDestroy"), ("nnan", "FmNoNans"), ("ninf", "FmNoInfs"),
    ("nsz", "FmNsz"), ("arcp", "FmArcp"), ("contract", "FmContract"), ("afn", "FmAfn"), ("reassoc", "FmReassoc"),
    ("nuw", "NoUWrap"), ("nsw", "NoSWrap"), ("exact", "IsExact"), ("nofpexcept", "NoFPExcept"), ("nomerge", "NoMerge"),
    ("unpredictable", "Unpredictable"), ("noconvergent", "NoConvergent"), ("nneg", "NonNeg"), ("disjoint", "Disjoint"),
    ("nusw", "NoUSWrap"), ("samesign", "SameSign"), ("inbounds", "InBounds"),
];

/// A statement as C++, before it is known which of its results are used.
enum Line {
    Text(String),
    /// A call that gives a `MachineInstrBuilder`, and what its results are assigned to.
    Build(String, Vec<Output>),
    /// A declaration that matters only if its name is used.
    Local(String, String),
}

enum Output {
    /// The register was given to the builder.
    Given,
    New(String),
    /// A `DstOp` of the caller's.
    Result(String),
}

pub fn flag_names(flags: Flags) -> impl Iterator<Item = String> {
    let is_set = move |it: &&(&str, &str)| flags.keywords().any(|keyword| keyword == it.0);
    FLAGS.iter().filter(is_set).map(|it| format!("MachineInstr::{}", it.1))
}

impl Exporter<'_> {
    /// `names` has a C++ name for each local.
    pub(super) fn statements(
        &mut self,
        statements: &[Statement<'_>],
        names: &[String],
        scope: &mut Scope,
    ) -> Result<String> {
        scope.locals.resize(names.len(), None);
        let mut lines = Vec::new();
        for statement in statements {
            lines.push(Line::Text(comment("//", &statement.place.comment())));
            lines.push(self.statement(statement, names, scope).map_err(locate(statement.place))?);
        }
        Ok(lines.into_iter().rfold(String::new(), |later, line| line.finish(&later) + &later))
    }

    fn statement(&mut self, statement: &Statement<'_>, names: &[String], scope: &mut Scope) -> Result<Line> {
        let slots = || statement.results.iter().map(|result| result.0);
        let define = |scope: &mut Scope, slot: usize, sort| {
            scope.locals[slot] = Some(Value::One(Code::variable(sort, &names[slot])))
        };
        match statement.operation {
            Operation::Let(value) => {
                let (slot, value) = (statement.results[0].0, self.value(value, scope)?);
                let Value::One(code @ Code { constant: None, wide: None, known: None, .. }) = &value else {
                    scope.locals[slot] = Some(value);
                    return Ok(Line::Text(String::new()));
                };
                let (sort, text) = code.as_argument();
                let declaration = if sort == Sort::Pattern { "auto " } else { sort.declaration() };
                define(scope, slot, sort);
                let name = &names[slot];
                Ok(Line::Local(name.clone(), format!("const {declaration}{name} = {text};\n")))
            }
            Operation::Reserve => {
                let types = self.destinations(statement, scope)?;
                slots().for_each(|slot| define(scope, slot, Sort::Register));
                let line = |(slot, ty): (usize, Code)| {
                    format!("Register {} = MRI.createGenericVirtualRegister({ty});\n", names[slot])
                };
                Ok(Line::Text(slots().zip(types).map(line).collect()))
            }
            // That LLVM lacks this clause is what the export cures.
            Operation::Call(name, _) if name.as_str() == "llc_cannot" => Ok(Line::Text(String::new())),
            Operation::Call(name, ref arguments) => {
                self.call_template(name, arguments, statement, names, scope)
            }
            Operation::Emit { part: Some(_), .. } => Err(refusal("a part of a memory operand")),
            Operation::Emit { ref target_flags, .. } if !target_flags.is_empty() => {
                Err(refusal("target flags"))
            }
            Operation::Emit { opcode, ref operands, flags, inherit, memory, .. } => {
                let opcode = self.code(opcode, scope)?;
                if opcode.sort != Sort::Opcode {
                    let &[(slot, _)] = &statement.results[..] else {
                        return Err(refusal("this value as an opcode"));
                    };
                    let (name, source) = (&names[slot], register(opcode)?);
                    return Ok(match &scope.locals[slot] {
                        Some(Value::One(Code { sort: Sort::Result, .. })) => {
                            Line::Text(format!("defineAs(B, {name}, {source});\n"))
                        }
                        Some(_) => Line::Text(format!("B.buildCopy({name}, {source});\n")),
                        None => {
                            define(scope, slot, Sort::Register);
                            Line::Local(name.clone(), format!("Register {name} = {source};\n"))
                        }
                    });
                }
                let results = self.destinations(statement, scope)?;
                let operands = operands.iter().map(|&it| self.code(it, scope)).collect::<Result<_>>()?;
                let flags = flags_of(flags, inherit).filter(|_| !memory);
                let call = self.build(opcode, &results, operands, flags, statement.place.is_built_in())?;
                let output = |(slot, result): (usize, Code)| match result.sort {
                    Sort::Register => Output::Given,
                    Sort::Result => Output::Result(result.text),
                    _ => {
                        define(scope, slot, Sort::Register);
                        Output::New(names[slot].clone())
                    }
                };
                let outputs = slots().zip(results).map(output).collect();
                Ok(Line::Build(if memory { call + ".cloneMemRefs(MI)" } else { call }, outputs))
            }
            _ => Err(refusal("this statement")),
        }
    }

    /// For each result, its type if it is new, or else what stands for it already.
    fn destinations(&mut self, statement: &Statement<'_>, scope: &Scope) -> Result<Vec<Code>> {
        let destination = |&(slot, ty): &(usize, Option<Expression<'_>>)| match ty {
            Some(ty) => self.ty(ty, scope),
            None => scope.locals[slot].clone().ok_or_else(|| refusal("a result without a type"))?.single(),
        };
        statement.results.iter().map(destination).collect()
    }

    fn call_template(
        &mut self,
        name: Symbol,
        arguments: &[Expression<'_>],
        statement: &Statement<'_>,
        names: &[String],
        scope: &mut Scope,
    ) -> Result<Line> {
        let results = self.destinations(statement, scope)?;
        let given = arguments.iter().map(|&it| self.code(it, scope)).collect::<Result<Vec<_>>>()?;
        let (mut text, mut passed) = (String::new(), Vec::new());
        for (&(slot, _), result) in statement.results.iter().zip(results) {
            let variable =
                if result.sort == Sort::Register { format!("{result}_Op") } else { names[slot].clone() };
            if result.sort != Sort::Result {
                text += &format!("DstOp {variable} = {result};\n");
            }
            scope.locals[slot].get_or_insert_with(|| Value::One(Code::variable(Sort::Result, &variable)));
            passed.push((Sort::Result, variable));
        }
        let (parameters, passed): (Vec<Sort>, Vec<String>) =
            passed.into_iter().chain(given.iter().map(Code::as_argument)).unzip();
        let function = self.template(Instance { name, files: None, parameters, replaces: false })?;
        let passed: String = passed.iter().map(|it| format!(", {it}")).collect();
        Ok(Line::Text(format!("{text}if (!{function}(Helper, MI{passed}))\n  return false;\n")))
    }

    /// The call that builds one instruction.
    fn build(
        &self,
        opcode: Code,
        results: &[Code],
        operands: Vec<Code>,
        flags: Option<String>,
        is_built_in: bool,
    ) -> Result<String> {
        let known = self.settled_opcode(&opcode);
        let listed = results.iter().map(|it| &*it.text).collect::<Vec<_>>().join(", ");
        match (known, results, &operands[..]) {
            (Some(op::G_CONSTANT), [result], [value]) => {
                return Ok(format!("B.buildConstant({result}, {})", integer(result, value)?));
            }
            (Some(op::G_FCONSTANT), [result], [value]) => {
                let value = self.float(result, value, is_built_in)?;
                return Ok(format!("B.buildFConstant({result}, {value})"));
            }
            (Some(known), _, [name, rest @ ..]) if known.is_intrinsic() => {
                return intrinsic(known, name, &listed, rest, flags);
            }
            _ => {}
        }
        let sources = operands.into_iter().map(source).collect::<Result<Vec<_>>>()?;
        let named = BUILDERS.iter().find(|it| Some(it.0) == known && (it.2 || flags.is_none()));
        let flags = flags.map_or(String::new(), |flags| format!(", {flags}"));
        Ok(match (named, known, &sources[..]) {
            (Some((_, method, _)), ..) => format!("B.build{method}({listed}, {}{flags})", sources.join(", ")),
            (_, Some(compare @ (op::G_ICMP | op::G_FCMP)), [order, left, right]) => {
                let method = if compare == op::G_ICMP { "ICmp" } else { "FCmp" };
                format!("B.build{method}({order}, {listed}, {left}, {right}{flags})")
            }
            _ => format!("B.buildInstr({opcode}, {{{listed}}}, {{{}}}{flags})", sources.join(", ")),
        })
    }

    /// LLVM's own expansions pick a constant's format by its size alone. A user's heed its kind.
    fn float(&self, result: &Code, value: &Code, is_built_in: bool) -> Result<String> {
        let ty = type_of(result.clone())?.within(Binding::Atom);
        let heeds_kind = self.has_kinds() && !is_built_in;
        let mut format = format!("formatOf({ty})");
        if heeds_kind {
            format = format!("{ty}.getScalarType().isBFloat16() ? APFloat::BFloat() : {format}");
        }
        match value.sort {
            Sort::FloatBits => {
                Ok(format!("APFloat({format}, APInt(64, {value}).trunc({ty}.getScalarSizeInBits()))"))
            }
            Sort::Float | Sort::Int | Sort::Count if heeds_kind => Ok(format!("rounded({value}, {format})")),
            Sort::Float => Ok(value.text.clone()),
            Sort::Int | Sort::Count => Ok(format!("double({value})")),
            _ => Err(refusal("this value as a float")),
        }
    }
}

impl Line {
    fn finish(self, later: &str) -> String {
        match self {
            Line::Text(text) => text,
            Line::Local(name, text) if uses(later, &name) => text,
            Line::Local(..) => String::new(),
            Line::Build(call, outputs) => {
                let target = |(index, output): (usize, &Output)| match output {
                    Output::New(name) if uses(later, name) => {
                        Some((index, name.clone(), format!("Register {name}")))
                    }
                    Output::Result(name) => Some((index, name.clone(), name.clone())),
                    _ => None,
                };
                match &outputs.iter().enumerate().filter_map(target).collect::<Vec<_>>()[..] {
                    [] => format!("{call};\n"),
                    [(index, _, target)] => format!("{target} = {call}.getReg({index});\n"),
                    targets => {
                        let whole = format!("{}_Def", targets[0].1);
                        let parts = targets
                            .iter()
                            .map(|(index, _, target)| format!("{target} = {whole}.getReg({index});\n"));
                        format!("auto {whole} = {call};\n{}", parts.collect::<String>())
                    }
                }
            }
        }
    }
}

fn register(code: Code) -> Result<String> {
    match code.as_argument() {
        (Sort::Register, text) => Ok(text),
        _ => Err(refusal("this value as a register")),
    }
}

fn source(code: Code) -> Result<String> {
    match code.sort {
        Sort::Int | Sort::Count | Sort::Bool => Ok(format!("int64_t({code})")),
        Sort::Predicate => Ok(code.text),
        _ => register(code),
    }
}

fn integer(result: &Code, value: &Code) -> Result<String> {
    match value.sort {
        _ if value.is_wide() => Ok(value
            .at_width(&format!("{}.getScalarSizeInBits()", type_of(result.clone())?.within(Binding::Atom)))),
        Sort::Int | Sort::Count | Sort::Bool => Ok(value.text.clone()),
        _ => Err(refusal("this value as an integer")),
    }
}

fn intrinsic(
    opcode: Opcode,
    name: &Code,
    results: &str,
    operands: &[Code],
    flags: Option<String>,
) -> Result<String> {
    let (has_effects, is_convergent) =
        (opcode.name().contains("SIDE_EFFECTS"), opcode.name().contains("CONVERGENT"));
    let mut call = format!(
        "B.buildIntrinsic({name}, ArrayRef<DstOp>{{{results}}}, /*HasSideEffects=*/{has_effects}, /*isConvergent=*/{is_convergent})"
    );
    for operand in operands {
        call += &match operand.sort {
            Sort::Int | Sort::Count | Sort::Bool => format!(".addImm({operand})"),
            _ => format!(".addUse({})", register(operand.clone())?),
        };
    }
    Ok(call + &flags.map_or(String::new(), |flags| format!(".setMIFlags({flags})")))
}

/// The flags that are written out, and those of `inherit` that the replaced instruction has.
fn flags_of(written: Flags, inherit: Flags) -> Option<String> {
    let mask = |flags| flag_names(flags).collect::<Vec<_>>().join(" | ");
    let inherited = match inherit.bits().count_ones() as usize {
        0 => None,
        count if count == FLAGS.len() => Some("MI.getFlags()".to_owned()),
        count if 2 * count > FLAGS.len() => {
            Some(format!("(MI.getFlags() & ~({}))", mask(Flags::all() - inherit)))
        }
        _ => Some(format!("(MI.getFlags() & ({}))", mask(inherit))),
    };
    let all: Vec<String> = inherited.into_iter().chain(flag_names(written)).collect();
    (!all.is_empty()).then(|| all.join(" | "))
}
