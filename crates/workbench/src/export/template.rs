//! Templates, as functions on a `MachineIRBuilder`.

use gisel_mir::{Opcode, Symbol, op};
use gisel_rules::view::Body;
use indexmap::IndexSet;

use super::catalog::Clause;
use super::code::{self, Code, Sort, branch, comment};
use super::collection::Value;
use super::expression::Scope;
use super::{Exporter, Result, locate, names, refusal};

/// The first parameters of a template's function.
pub const CONTEXT: [&str; 2] = ["LegalizerHelper &Helper", "MachineInstr &MI"];

/// What a template's function declares if it needs it.
const SURROUNDINGS: [(&str, &str); 4] = [
    ("B", "MachineIRBuilder &B = Helper.MIRBuilder;\n"),
    ("MRI", "MachineRegisterInfo &MRI = *Helper.MIRBuilder.getMRI();\n"),
    ("ST", "const TargetSubtargetInfo &ST = MI.getMF()->getSubtarget();\n"),
    ("Query", "const InstructionQuery Query(MI);\n"),
];

/// A template becomes a function for each way in which it is used.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    pub name: Symbol,
    /// How many of the files that define the name count, if not all.
    pub files: Option<usize>,
    pub parameters: Vec<Sort>,
    /// Whether it takes the instruction's operands and erases it, and is not called by another.
    pub replaces: bool,
}

pub struct Function {
    name: String,
    /// Its declaration, while its body is being written.
    pending: Option<String>,
}

/// `body`, after what it needs of its surroundings.
pub fn declare_surroundings(body: &str) -> String {
    names::declare(SURROUNDINGS.into_iter(), body)
}

impl<'a> Exporter<'a> {
    /// The statements that replace an instruction of `opcode` by the template `name`, and return.
    pub(super) fn run_template(&mut self, opcode: Opcode, name: Symbol) -> Result<String> {
        let signature = opcode.signature();
        let counts: IndexSet<usize> = match signature.is_variadic() {
            true => self.files_of(name)?.iter().flatten().map(|clause| clause.heading.parameters).collect(),
            false => [signature.num_operands()].into(),
        };
        let sort = |index| match signature.type_index(index) {
            Some(_) => Ok(Sort::Register),
            None if index >= signature.num_operands() => Ok(Sort::Register),
            None if matches!(opcode, op::G_ICMP | op::G_FCMP) => Ok(Sort::Predicate),
            None if has_plain_numbers(opcode) => Ok(Sort::Int),
            None => Err(refusal(format!(
                "a template for {opcode}, whose operand {index} is no register or number"
            ))),
        };
        let mut statements = String::new();
        for &count in &counts {
            let parameters = (0..count).map(sort).collect::<Result<_>>()?;
            let function = self.template(Instance { name, files: None, parameters, replaces: true })?;
            let fits = Code::atom(Sort::Bool, format!("MI.getNumExplicitOperands() == {count}"));
            let fits = if signature.is_variadic() { fits } else { Code::bool(true) };
            statements += &branch(&fits, &format!("return {function}(Helper, MI);\n"), "");
        }
        Ok(statements + if signature.is_variadic() { "return false;\n" } else { "" })
    }

    /// The name of the function for `instance`, which is written if it is new.
    pub(super) fn template(&mut self, instance: Instance) -> Result<String> {
        if let Some(function) = self.templates.get_mut(&instance) {
            self.functions.extend(function.pending.take());
            return Ok(function.name.clone());
        }
        let files = self.files_of(instance.name)?;
        let level = instance.files.unwrap_or(files.len());
        let clauses = level.checked_sub(1).map(|last| &files[last]).ok_or_else(|| in_rust(instance.name))?;
        let fitting: Vec<&Clause> =
            clauses.iter().filter(|it| it.heading.parameters == instance.parameters.len()).collect();
        let misfit = || refusal(format!("`{}` with this number of operands", instance.name));
        let heading = fitting.first().ok_or_else(misfit)?.heading;
        if level > 1 && clauses.iter().all(|clause| !clause.conditions.is_empty()) {
            let message =
                format!("cannot export `{}`, which replaces a template under an `if`", heading.name);
            return Err(heading.place.error(message));
        }
        let parameters = names::variables(&heading.locals[..heading.parameters], &[]);
        let name =
            self.names.function(if instance.replaces { "legalize" } else { "build" }, instance.name.as_str());
        let sorted = || instance.parameters.iter().copied().zip(&parameters);
        let typed = sorted().map(|(sort, name)| sort.declaration().to_owned() + name);
        let declared: Vec<String> =
            CONTEXT.map(String::from).into_iter().chain(typed.filter(|_| !instance.replaces)).collect();
        let pending = Some(format!("static bool {name}({});\n", declared.join(", ")));
        self.templates.insert(instance.clone(), Function { name: name.clone(), pending });

        self.depth += 1;
        let mut body =
            self.clauses(&fitting, &Instance { files: Some(level), ..instance.clone() }, &parameters)?;
        self.depth -= 1;
        if instance.replaces {
            let reads = sorted().enumerate().map(|(index, (sort, name))| read_operand(index, sort, name));
            let reads: Vec<String> = reads.collect();
            body =
                names::declare(parameters.iter().zip(&reads).map(|(name, read)| (&**name, &**read)), &body);
        }
        let body = declare_surroundings(&self.names.declare_constants(&body));
        self.templates.insert(instance, Function { name: name.clone(), pending: None });
        let definition = code::function(&format!("bool {name}"), &declared, &body);
        self.functions.push(comment("///", &heading.place.comment()) + &definition);
        Ok(name)
    }

    fn files_of(&self, name: Symbol) -> Result<&'a [Vec<Clause<'a>>]> {
        self.catalog.templates.get(&name).map(Vec::as_slice).ok_or_else(|| in_rust(name))
    }

    fn clauses(
        &mut self,
        clauses: &[&Clause<'_>],
        instance: &Instance,
        parameters: &[String],
    ) -> Result<String> {
        let local = |(&sort, name): (&Sort, &String)| Some(Value::One(Code::variable(sort, name)));
        let handed: String =
            parameters.iter().filter(|_| !instance.replaces).map(|name| format!(", {name}")).collect();
        let mut text = String::new();
        for (index, clause) in clauses.iter().enumerate() {
            let locals = instance.parameters.iter().zip(parameters).map(local).collect();
            let mut scope = Scope { locals, is_template: true, ..Scope::default() };
            let guard = clause.guard.map_or(Ok(Code::bool(true)), |guard| self.condition(guard, &scope))?;
            let holds = self.all_hold(&clause.conditions)?.and(guard);
            if holds.constant == Some(0) {
                continue;
            }
            let mut forward = |name, files| {
                let function = self.template(Instance { name, files, ..instance.clone() });
                let function = function.map_err(locate(clause.heading.place))?;
                Ok(format!("return {function}(Helper, MI{handed});\n"))
            };
            let body = match clause.body {
                Body::Statements(lines) => {
                    let names = names::variables(&clause.heading.locals, parameters);
                    let erase = if instance.replaces { "MI.eraseFromParent();\n" } else { "" };
                    self.statements(lines, &names, &mut scope)
                        .map(|lines| format!("{lines}{erase}return true;\n"))
                }
                Body::Inherited => forward(instance.name, instance.files.map(|level| level - 1)),
                Body::Forward(other) => forward(*other, None),
                _ => Ok(format!("return {};\n", instance.replaces)),
            }?;
            if index > 0 {
                text += &comment("//", &clause.heading.place.comment());
            }
            text += &branch(&holds, &body, "");
            if holds.constant.is_some() {
                return Ok(text);
            }
        }
        Ok(text + "return false;\n")
    }
}

/// Whether the operands that are no registers are plain numbers.
fn has_plain_numbers(opcode: Opcode) -> bool {
    use op::*;
    matches!(opcode, G_SEXT_INREG | G_EXTRACT | G_INSERT | G_IS_FPCLASS)
        || matches!(opcode, G_SMULFIX | G_UMULFIX | G_SMULFIXSAT | G_UMULFIXSAT)
        || matches!(opcode, G_SDIVFIX | G_UDIVFIX | G_SDIVFIXSAT | G_UDIVFIXSAT)
}

fn in_rust(name: Symbol) -> gisel_mir::Diagnostic {
    refusal(format!("`{name}`, which is written in Rust"))
}

fn read_operand(index: usize, sort: Sort, name: &str) -> String {
    let operand = format!("MI.getOperand({index})");
    let value = match sort {
        Sort::Predicate => format!("CmpInst::Predicate({operand}.getPredicate())"),
        Sort::Int => format!("{operand}.getImm()"),
        _ => format!("{operand}.getReg()"),
    };
    format!("{}{name} = {value};\n", sort.declaration())
}
