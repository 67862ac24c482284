//! The exported files: what stands around the translated table in each form.

mod class;
mod heading;
mod patch;
mod plugin;

use gisel_mir::Diagnostic;
use gisel_simulator::Subtarget;

pub use self::class::class;
pub use self::patch::patch;
pub use self::plugin::{pass, plugin};
use super::cpp::layout::lay_out;
use super::cpp::syntax::{comment, function, switch, uses, words};
use super::expression::Expressions;
use super::table::{Cases, Translation};
use super::template::Shape;

const CONTEXT: [&str; 2] = ["LegalizerHelper &Helper", "MachineInstr &MI"];
const SUBTARGET: &str = "const TargetSubtargetInfo &ST";
const OPCODE: &str = "MI.getOpcode()";
const NO_RESULT: &str = "return std::nullopt;\n";
const INTRINSIC: &str = "cast<GIntrinsic>(MI).getIntrinsicID()";

/// The headers that all exports need.
const HEADERS: [&str; 3] = ["LegalizerHelper.h", "LegalizerInfo.h", "MachineIRBuilder.h"];
/// The others, each with the names that ask for it.
const HEADERS_BY_NAME: [(&str, &str); 12] = [
    ("llvm/CodeGen/TargetLowering.h", "getTargetLowering"),
    ("llvm/Target/TargetMachine.h", "TargetMachine"),
    ("llvm/CodeGen/GlobalISel/LostDebugLocObserver.h", "Lost"),
    ("llvm/CodeGen/GlobalISel/GISelValueTracking.h", "getValueTracking"),
    ("llvm/CodeGen/GlobalISel/GenericMachineInstrs.h", "GIntrinsic"),
    (
        "llvm/CodeGen/GlobalISel/Utils.h",
        "getConstantValue isFloatConstant isKnownNeverNaN isKnownNeverSNaN mayBeFolded isNeverMultipleOf getOpcodeDef",
    ),
    ("llvm/CodeGen/LowLevelTypeUtils.h", "getFltSemanticForLLT"),
    ("llvm/CodeGen/TargetInstrInfo.h", "TargetInstrInfo"),
    ("llvm/CodeGen/TargetRegisterInfo.h", "TargetRegisterInfo"),
    ("llvm/CodeGen/TargetSubtargetInfo.h", "TargetSubtargetInfo"),
    ("llvm/IR/Constants.h", "ConstantInt ConstantFP getImmediate"),
    ("llvm/Support/KnownFPClass.h", "computeKnownFPClass"),
];

const NAMESPACES: &str = "using namespace llvm;
using namespace LegalityPredicates;
using namespace LegalizeMutations;
using namespace TargetOpcode;
";

/// All that a form is made from.
pub struct Parts<'p, 'a> {
    pub subtarget: &'p Subtarget,
    pub expressions: &'p Expressions<'a>,
    pub table: &'p Translation,
}

/// An export, apart from the processors that it is right for.
#[derive(PartialEq)]
pub struct File {
    /// The first comment.
    pub title: String,
    /// The comments after that.
    pub notes: String,
    /// The declaration of a class.
    pub header: Option<String>,
    pub includes: String,
    pub code: String,
    /// What the rules say and the code does not.
    pub omissions: Vec<Diagnostic>,
}

impl Parts<'_, '_> {
    /// The statements that run the one of `cases` that `subject` picks, or else `default`.
    fn switch(&self, subject: &str, cases: &Cases, default: &str, shape: Shape) -> String {
        let body = switch(subject, cases.iter(), default);
        shape.declare_surroundings(&self.expressions.unit.declare_constants(&body))
    }

    /// The body of `legalizeCustom`, whose other opcodes get `default`.
    fn custom_body(&self, default: &str) -> String {
        self.switch(OPCODE, &self.table.custom, default, Shape::Custom)
    }

    /// The body of `legalizeIntrinsic`.
    fn intrinsic_body(&self) -> String {
        self.switch(INTRINSIC, &self.table.intrinsics, &self.table.other_intrinsics, Shape::Custom)
    }

    /// `addRules`, and the two functions that run templates. Each has `more` parameters.
    fn entry_points(&self, class: &str, more: &[&str], is_needed: bool) -> Vec<String> {
        let (table, unit) = (self.table, &self.expressions.unit);
        let define = |purpose: String, head, parameters: [&str; 2], body: String| {
            comment("///", &purpose) + &function(head, &[&parameters, more].concat(), "", &body)
        };
        let rules = (is_needed || !table.declarations.is_empty()).then(|| {
            let purpose = format!("Declares the rules. This belongs in the constructor of {class}.");
            define(
                purpose,
                "static void addRules",
                ["LegalizerInfo &LI", SUBTARGET],
                unit.declare_constants(&table.declarations),
            )
        });
        let dispatch = |method, head, body: String| {
            let purpose = format!(
                "This belongs at the start of {class}::{method}, which goes on if there is no result."
            );
            (is_needed || body != NO_RESULT).then(|| define(purpose, head, CONTEXT, body))
        };
        let custom = dispatch(
            "legalizeCustom",
            "static std::optional<bool> legalizeByTemplate",
            self.custom_body(NO_RESULT),
        );
        let intrinsic = dispatch(
            "legalizeIntrinsic",
            "static std::optional<bool> legalizeIntrinsicByTemplate",
            self.intrinsic_body(),
        );
        [rules, custom, intrinsic].into_iter().flatten().collect()
    }

    /// `entries`, after the functions that they need, apart from those that `is_elsewhere`.
    fn with_functions(&self, entries: &[String], is_elsewhere: impl Fn(usize) -> bool) -> String {
        let needed = self.expressions.unit.needed_by(&entries.concat());
        let functions = needed.iter().filter(|it| !is_elsewhere(*it.0)).map(|it| it.1.text());
        Vec::from_iter(functions.chain(entries.iter().map(|entry| lay_out(entry)))).join("\n")
    }

    /// The functions that `code` needs, and that have no body.
    fn missing(&self, code: &str) -> Vec<Diagnostic> {
        self.expressions.unit.needed_by(code).values().filter_map(|it| it.missing.clone()).collect()
    }

    /// The `#include` lines for `code`, and the namespaces that it uses.
    fn includes(&self, code: &str) -> String {
        let (used, target) =
            (rustc_hash::FxHashSet::from_iter(words(code)), self.subtarget.simulator().target());
        let mut headers = Vec::from_iter(HEADERS.map(|name| format!("llvm/CodeGen/GlobalISel/{name}")));
        let wanted = HEADERS_BY_NAME.iter().filter(|it| words(it.1).any(|name| used.contains(name)));
        headers.extend(wanted.map(|it| it.0.to_owned()));
        let has_intrinsics = |it: &(String, String)| code.contains(&format!("Intrinsic::{}_", it.0));
        headers.extend(
            intrinsic_headers(target)
                .into_iter()
                .filter(has_intrinsics)
                .map(|it| format!("llvm/IR/Intrinsics{}.h", it.1)),
        );
        headers.sort_unstable();
        let standard = [("array", "array"), ("functional", "function"), ("limits", "numeric_limits")];
        let standard =
            standard.iter().filter(|it| uses(code, it.1)).map(|it| format!("#include <{}>\n", it.0));
        String::from_iter(headers.iter().map(|path| format!("#include \"{path}\"\n")).chain(standard))
            + "\n"
            + NAMESPACES
    }
}

/// The prefixes of the target's intrinsics, each with the `NAME` of its header `IntrinsicsNAME.h`.
pub fn intrinsic_headers(target: &gisel_simulator::Target) -> Vec<(String, String)> {
    let prefix = target.architecture().trim_end_matches(|it: char| it.is_ascii_digit());
    let listed =
        Vec::from_iter(target.info.intrinsic_headers.iter().map(|it| (it.0.to_owned(), it.1.to_owned())));
    if listed.is_empty() { vec![(prefix.to_owned(), prefix.to_uppercase())] } else { listed }
}
