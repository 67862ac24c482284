//! The parameters of a template, and how its function comes by them.

use gisel_mir::{Opcode, Symbol, op};
use gisel_rules::view::{Body, Heading};
use rustc_hash::FxHashSet;

use crate::export::catalog::Catalog;
use crate::export::cpp::code::{Code, Parameter, Sort};
use crate::export::cpp::names::Names;
use crate::export::cpp::syntax::declare;

/// The most registers that `MachineInstr` gives in one call.
const FIRST_REGISTERS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    /// They are passed to the function.
    Arguments,
    /// They are the instruction's operands.
    Instruction,
    /// The same, without the name of the intrinsic. That follows the results, which a clause may tell the number of.
    Intrinsic { results: Option<usize> },
}

/// What the template `name` gets as `count` operands of an instruction of `opcode`, or else of an intrinsic.
pub fn of(
    catalog: &Catalog<'_>,
    opcode: Option<Opcode>,
    name: Symbol,
    count: usize,
) -> (Source, Vec<Parameter>) {
    use op::*;
    let Some(opcode) = opcode else {
        let results = defined_parameters(catalog, name, count);
        let sort = |index| if Some(index) < results { Sort::Register } else { Sort::Operand };
        return (Source::Intrinsic { results }, (0..count).map(sort).map(Parameter::of).collect());
    };
    let signature = opcode.signature();
    let parameter = |index| match opcode {
        _ if signature.type_index(index).is_some() => Parameter::of(Sort::Register),
        _ if index >= signature.num_operands() && opcode.is_builtin() && opcode != G_PHI => {
            Parameter::of(Sort::Register)
        }
        G_ICMP | G_FCMP => Parameter::of(Sort::Predicate),
        // Each has a number of bits, or a mask of classes.
        G_SEXT_INREG | G_EXTRACT | G_INSERT | G_IS_FPCLASS => {
            Parameter { is_small: true, ..Parameter::of(Sort::Int64) }
        }
        _ => Parameter::of(Sort::Operand),
    };
    (Source::Instruction, (0..count).map(parameter).collect())
}

/// How many of its first parameters a clause of `name` defines, or one that it hands over to.
fn defined_parameters(catalog: &Catalog<'_>, name: Symbol, count: usize) -> Option<usize> {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![name]);
    while let Some(name) = pending.pop() {
        for clause in catalog.levels(name).iter().flatten().filter(|it| it.it.0.parameters == count) {
            match clause.it.2 {
                Body::Statements(statements) => {
                    let slots = statements.iter().flat_map(|it| &it.results).map(|result| result.0);
                    return Some(slots.filter(|&slot| slot < count).max().map_or(0, |last| last + 1));
                }
                &Body::Forward(other) if seen.insert(other) => pending.push(other),
                _ => {}
            }
        }
    }
    None
}

/// The parameters of one function.
pub struct Inputs {
    pub values: Vec<Code>,
    /// Their declarations, if they are passed.
    pub parameters: Vec<String>,
    /// The names that they and the variables about them take up.
    pub names: Names,
    /// The variables at the start of the function: their names, and their declaration.
    variables: Vec<(String, String)>,
}

impl Inputs {
    pub fn new(parameters: &[Parameter], source: Source, heading: &Heading<'_>) -> Inputs {
        let mut inputs = Inputs {
            values: Vec::new(),
            parameters: Vec::new(),
            names: Names::default(),
            variables: Vec::new(),
        };
        let names =
            Vec::from_iter(heading.locals[..parameters.len()].iter().map(|it| inputs.names.variable(it)));
        let registers =
            parameters.iter().take_while(|it| it.sort == Sort::Register).count().min(FIRST_REGISTERS);
        let together = if source == Source::Instruction && registers > 1 { registers } else { 0 };
        if together > 0 {
            let listed = names[..together].join(", ");
            inputs
                .variables
                .push((listed.clone(), format!("auto [{listed}] = MI.getFirst{together}Regs();\n")));
        }
        for (index, (parameter, name)) in parameters.iter().zip(&names).enumerate().skip(together) {
            let operand = match source {
                Source::Arguments => {
                    inputs.parameters.push(parameter.declare(name));
                    continue;
                }
                Source::Intrinsic { results: None } => format!("getCallOperand(MI, {index})"),
                Source::Intrinsic { results: Some(results) } if index >= results => {
                    format!("MI.getOperand({})", index + 1)
                }
                _ => format!("MI.getOperand({index})"),
            };
            let value = match parameter.sort {
                Sort::Register => format!("{operand}.getReg()"),
                Sort::Predicate => format!("CmpInst::Predicate({operand}.getPredicate())"),
                Sort::Int64 => format!("{operand}.getImm()"),
                _ => operand,
            };
            inputs.variables.push((name.clone(), format!("{} = {value};\n", parameter.declare(name))));
        }
        for (parameter, name) in parameters.iter().zip(&names) {
            let mut code = parameter.read(name);
            if let (Sort::Register | Sort::Destination, Ok(ty)) = (code.sort, code.ty()) {
                code.ty = Some(
                    Code::atom(Sort::Type, inputs.variable("const LLT", format!("{name}Ty"), &ty.text))
                        .into(),
                );
            }
            if code.sort == Sort::Register {
                let value = format!("getConstantValue({name}, MRI)");
                code.constant_value = Some(inputs.variable("const auto", format!("{name}Cst"), &value));
            }
            inputs.values.push(code);
        }
        inputs
    }

    fn variable(&mut self, ty: &str, name: String, value: &str) -> String {
        let name = self.names.variable(&name);
        self.variables.push((name.clone(), format!("{ty} {name} = {value};\n")));
        name
    }

    /// `body`, after the variables that it uses.
    pub fn declare(&self, body: &str) -> String {
        declare(self.variables.iter().map(|(names, line)| (&**names, &**line)), body)
    }
}
