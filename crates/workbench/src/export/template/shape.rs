//! The kinds of function that a template becomes: what they take, and how they return.

use gisel_rules::Action;

use super::Function;
use crate::export::cpp::collection::Value;
use crate::export::cpp::syntax::{declare, function, renamed, uses};
use crate::export::cpp::unit::UNNAMED;
use crate::export::error::{Result, refusal};

/// What a function may take before its operands.
const CONTEXT: [(&str, &str); 5] = [
    ("Helper", "LegalizerHelper &Helper"),
    ("B", "MachineIRBuilder &B"),
    ("MI", "MachineInstr &MI"),
    ("TypeIdx", "unsigned TypeIdx"),
    ("NewTy", "LLT NewTy"),
];

const BUILDER: (&str, &str) = ("B", "MachineIRBuilder &B = Helper.MIRBuilder;\n");
const REGISTERS: (&str, &str) = ("MRI", "MachineRegisterInfo &MRI = *B.getMRI();\n");
const SUBTARGET: (&str, &str) = ("ST", "const TargetSubtargetInfo &ST = B.getMF().getSubtarget();\n");
const TRACKING: (&str, &str) = ("VT", "GISelValueTracking &VT = *Helper.getValueTracking();\n");
const QUERY: (&str, &str) = ("Query", "const InstructionQuery Query(MI);\n");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    /// It replaces the instruction, as a case of `legalizeCustom` does.
    Custom,
    /// It replaces the instruction, as a method of `LegalizerHelper`.
    Method,
    /// Another template calls it. It returns the registers of its results, or none if it fails.
    Part { results: usize },
}

/// How a function ends without building anything.
#[derive(Clone, Copy)]
pub enum Exit {
    Fail,
    Unchanged,
    /// LLVM's own code for this action is to take the instruction.
    Defer(Action),
}

impl Shape {
    /// What the name of the function starts with.
    pub(super) fn verb(self, can_defer: bool) -> &'static str {
        match self {
            Shape::Custom if can_defer => "tryLegalize",
            Shape::Custom => "legalize",
            Shape::Method if can_defer => "tryLower",
            Shape::Method => "lower",
            Shape::Part { .. } => "build",
        }
    }

    pub fn statement(self, exit: Exit) -> String {
        let value = match (self, exit) {
            (Shape::Custom, Exit::Defer(Action::Lower)) => {
                "Helper.lower(MI, 0, LLT()) == LegalizerHelper::Legalized"
            }
            (_, Exit::Defer(_)) => "std::nullopt",
            (Shape::Custom, Exit::Unchanged) => "true",
            (Shape::Method, Exit::Unchanged) => "Legalized",
            (Shape::Custom | Shape::Part { results: 0 }, _) => "false",
            (Shape::Method, _) => "UnableToLegalize",
            (Shape::Part { results: 1 }, _) => "Register()",
            (Shape::Part { .. }, _) => "{}",
        };
        format!("return {value};\n")
    }

    pub(super) fn exit(self, exit: Exit, function: &mut Function) -> String {
        let statement = self.statement(exit);
        function.can_fail |= statement == self.failure();
        function.can_defer |= uses(&statement, "nullopt");
        statement
    }

    pub(super) fn failure(self) -> String {
        self.statement(Exit::Fail)
    }

    /// Returns success if the `bool` that `call` gives is true.
    pub(super) fn return_whether(self, call: &str) -> String {
        format!(
            "return {call}{};\n",
            if self == Shape::Method { " ? Legalized : UnableToLegalize" } else { "" }
        )
    }

    /// What follows the last statement of a clause, whose parameters are the first of `locals`.
    pub(super) fn finish(self, locals: &[Option<Value>]) -> Result<String> {
        let Shape::Part { results } = self else {
            return Ok(format!("MI.eraseFromParent();\n{}", self.statement(Exit::Unchanged)));
        };
        let register = |local: &Option<Value>| {
            local.clone().ok_or_else(|| refusal("an undefined result"))?.single()?.register()
        };
        Ok(match &locals[..results].iter().map(register).collect::<Result<Vec<_>>>()?[..] {
            [] => "return true;\n".to_owned(),
            [only] => format!("return {only};\n"),
            several => format!("return {{{}}};\n", several.join(", ")),
        })
    }

    /// `body`, after what it needs of its surroundings. It has `Helper` and `MI`, or is a method.
    pub fn declare_surroundings(self, body: &str) -> String {
        match self {
            Shape::Method => {
                let body = declare([SUBTARGET, TRACKING, QUERY].into_iter(), body).replace("Helper.", "");
                renamed(&renamed(&body, "Helper", "*this"), "B", "MIRBuilder")
            }
            _ => declare([BUILDER, REGISTERS, SUBTARGET, TRACKING, QUERY].into_iter(), body),
        }
    }

    /// The same, for `function`. What that cannot declare becomes its context.
    pub(super) fn complete(self, body: &str, function: &mut Function) -> String {
        let needs_helper = uses(body, "Helper") || uses(body, "VT") || function.context.contains(&"Helper");
        let body = match self {
            Shape::Part { .. } if !needs_helper => declare([REGISTERS, SUBTARGET, QUERY].into_iter(), body),
            _ => self.declare_surroundings(body),
        };
        let is_taken = |name: &&str| match (self, *name) {
            (Shape::Custom, "Helper") | (Shape::Custom | Shape::Method, "MI") => true,
            (Shape::Part { .. }, "B") => !needs_helper,
            (_, "B") => false,
            _ => uses(&body, name) || function.context.contains(name),
        };
        function.context = CONTEXT.iter().map(|it| it.0).filter(is_taken).collect();
        body
    }

    pub fn result(self, can_defer: bool) -> String {
        let result = match self {
            Shape::Custom | Shape::Part { results: 0 } => "bool",
            Shape::Method => "LegalizerHelper::LegalizeResult",
            Shape::Part { results: 1 } => "Register",
            Shape::Part { results } => &format!("std::array<Register, {results}>"),
        };
        if can_defer { format!("std::optional<{result}>") } else { result.to_owned() }
    }

    /// The declaration and the definition of `it`, which takes `operands` after its context.
    pub(super) fn define(self, it: &Function, operands: &[String], body: &str) -> (String, String) {
        let context = CONTEXT.iter().filter(|known| it.context.contains(&known.0)).map(|known| known.1);
        let parameters = Vec::from_iter(context.chain(operands.iter().map(String::as_str)));
        let head = match (self, self.result(it.can_defer)) {
            (Shape::Method, result) => format!("{result} LegalizerHelper::{UNNAMED}"),
            (_, result) => format!("static {result} {UNNAMED}"),
        };
        (format!("{head}({});\n", parameters.join(", ")), function(&head, &parameters, "", body))
    }
}
