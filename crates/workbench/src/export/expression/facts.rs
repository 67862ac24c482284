//! Facts and predicates, which gisel has in Rust.

use gisel_mir::{Diagnostic, Symbol};

use super::definition::function_name;
use super::{Expressions, Scope, Subject};
use crate::export::cpp::code::{Binding, Code, Parameter, Sort};
use crate::export::cpp::collection::Value;
use crate::export::cpp::integer;
use crate::export::cpp::names::camel_case;
use crate::export::cpp::range::Range;
use crate::export::cpp::syntax::comment;
use crate::export::cpp::unit::UNNAMED;
use crate::export::error::{Result, refusal};

const INSTRUCTION: (&str, &str) = ("const MachineInstr &MI", "MI");
const OPTIONAL: Parameter = Parameter { sort: Sort::Int64, is_small: false, is_optional: true };

impl Expressions<'_> {
    pub(super) fn fact(&mut self, name: &str, arguments: Vec<Value>, scope: &Scope) -> Result<Code> {
        let arguments: Vec<Code> = arguments.into_iter().map(Value::single).collect::<Result<_>>()?;
        let x = || arguments.first().map_or(Err(refusal(format!("`{name}` of nothing"))), Code::register);
        let number = || integer::narrowed(arguments[1].clone(), Range::INT64);
        let count = |text| Code::unsigned(text, Range::SIZE);
        let test = |text| Code::atom(Sort::Bool, text);
        let condition = format!("check{}", camel_case(name));
        // From LLVM 23 on, the analysis of known bits answers this.
        let never = |nans: &str| match self.has_kinds() {
            true => x().map(|x| test(format!("VT.isKnownNever{nans}({x})"))),
            false => x().map(|x| test(format!("isKnownNever{nans}({x}, MRI)"))),
        };
        Ok(match (name, &arguments[..]) {
            ("constantValue", [register]) => match &register.constant_value {
                Some(variable) => OPTIONAL.read(variable),
                None => OPTIONAL.read(&format!("getConstantValue({}, MRI)", x()?)),
            },
            ("knownLeadingZeros", [_]) => count(format!("VT.getKnownBits({}).countMinLeadingZeros()", x()?)),
            ("knownTrailingZeros", [_]) => {
                count(format!("VT.getKnownBits({}).countMinTrailingZeros()", x()?))
            }
            ("knownSignBits", [_]) => count(format!("VT.computeNumSignBits({})", x()?)),
            ("neverNaN", [_]) => never("NaN")?,
            ("neverSignalling", [_]) => never("SNaN")?,
            ("neverFloatZero", [_]) => {
                test(format!("VT.computeKnownFPClass({}, fcZero).isKnownNeverZero()", x()?))
            }
            ("isConstant", [_]) => Code::new(
                Sort::Bool,
                Binding::Comparison,
                format!("MRI.getVRegDef({})->getOpcode() == G_CONSTANT", x()?),
            ),
            ("mayBeFolded", [_]) => test(format!("mayBeFolded({}, MRI)", x()?)),
            ("isFloatConstant", [_, _]) => test(format!("isFloatConstant({}, {}, MRI)", x()?, number()?)),
            ("neverMultipleOf", [_, _]) => test(format!("isNeverMultipleOf({}, {}, MRI)", x()?, number()?)),
            ("optimizesForSize", []) => test("MI.getMF()->getFunction().hasOptSize()".to_owned()),
            _ if self.unit.supports(&condition) => {
                test(self.foreign(name, ("bool", condition), &[INSTRUCTION], &arguments)?)
            }
            _ if self.hooks.fact_names().any(|fact| fact == Symbol::new(name)) => {
                let head = ("std::optional<int64_t>", function_name(name, arguments.len(), Sort::Int64));
                OPTIONAL.read(&self.foreign(name, head, &[INSTRUCTION], &arguments)?)
            }
            (_, []) if scope.horizon.is_none() && scope.subject != Subject::Instruction => {
                let head = ("bool", function_name(name, 0, Sort::Bool));
                test(self.foreign(name, head, &[("const LegalityQuery &Query", "Query")], &[])?)
            }
            _ => return Err(refusal(format!("`{name}`, which is unknown"))),
        })
    }

    /// A call of a function that stands for what gisel has in Rust as `name`. Unless the support has it, it is declared with
    /// the result and the name in `head`, and its body is left to the user.
    /// `context` has its first parameters, and their arguments.
    pub fn foreign(
        &mut self,
        name: &str,
        head: (&str, String),
        context: &[(&str, &str)],
        arguments: &[Code],
    ) -> Result<String> {
        let (mut declared, mut passed): (Vec<String>, Vec<String>) =
            context.iter().map(|it| (it.0.to_owned(), it.1.to_owned())).unzip();
        for argument in arguments {
            if argument.sort == Sort::Indexed {
                return Err(refusal(format!("`{name}` of a type in place of its register")));
            }
            let (parameter, text) = argument.as_argument(false)?;
            declared.push(parameter.declare("").trim_end().to_owned());
            passed.push(text);
        }
        if self.unit.supports(&head.1) {
            return Ok(format!("{}({})", head.1, passed.join(", ")));
        }
        let purpose = comment("///", &format!("To be written: gisel has `{name}` in Rust."));
        let text = format!("{purpose}{} {UNNAMED}({});\n", head.0, declared.join(", "));
        let missing = Diagnostic::new(format!("`{name}`, which is written in Rust"));
        Ok(format!("{}({})", self.unit.define(&head.1, &text, Some(missing)), passed.join(", ")))
    }
}
