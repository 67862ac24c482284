//! The flattened rules of one subtarget.

use std::fmt;
use std::sync::{Arc, OnceLock};

use gisel_mir::{Diagnostic, Dialect, Inst, Opcode, Operand, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::eval::{Arguments, Evaluator, Subject, Values};
use crate::expr::{Code, Kind, Let, NodeId, Summary};
use crate::intrinsic::Intrinsics;
use crate::load::{Deferred, RuleList};
use crate::rule::one_line;
use crate::source::Sources;
use crate::syntax::{Decision, Item};
use crate::{
    Action, Answer, CallingConvention, Expanded, Feature, Host, NameKind, Parameter, ParameterValue,
    Processor, Query, Result, Rule, RuleId, Template,
};

pub(crate) type Predicate = Arc<dyn Fn(&Query) -> bool + Send + Sync>;

/// The rules, templates and switches of one subtarget. A [`Loader`](crate::Loader) makes it.
#[derive(Default)]
pub struct Table {
    pub(crate) sources: Sources,
    pub(crate) code: Code,
    pub(crate) lets: Vec<Let>,
    /// What is known of each `let`; `None` while its own body is being checked.
    pub(crate) summaries: FxHashMap<u32, Option<Summary>>,
    /// Those that were read while loading.
    pub(crate) rules: Vec<Rule>,
    pub(crate) deferred: Vec<Deferred>,
    /// The declarations of all files, with both branches of each `if`.
    pub(crate) items: Vec<Item>,
    pub(crate) dialect: Dialect,
    pub(crate) convention: CallingConvention,
    pub(crate) processor: Option<Symbol>,
    pub(crate) release: Option<u32>,
    pub(crate) processors: Vec<Processor>,
    pub(crate) features: Vec<Feature>,
    pub(crate) enabled: FxHashSet<Symbol>,
    /// By [`Opcode::index`].
    pub(crate) lists: Vec<RuleList>,
    /// What the `lower` and `custom` lines name.
    pub(crate) expansions: FxHashMap<(Opcode, Action), Symbol>,
    /// What the `meaning` lines name.
    pub(crate) meanings: FxHashMap<Opcode, Symbol>,
    pub(crate) catalog: Arc<Intrinsics>,
    /// The patterns of the lines that have a rule, in order.
    pub(crate) intrinsics: OnceLock<Vec<(Symbol, RuleId)>>,
    pub(crate) disabled_combines: FxHashSet<&'static str>,
    pub(crate) templates: FxHashMap<Symbol, Template>,
    /// The last `let` of each name.
    pub(crate) definitions: FxHashMap<Symbol, u32>,
    pub(crate) predicates: Vec<(Symbol, Predicate)>,
    pub(crate) in_rust: FxHashSet<(NameKind, Symbol)>,
}

/// What one rule, taken alone, makes of a query.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The answer if the rule matches, or why it cannot be evaluated.
    pub outcome: std::result::Result<Option<Answer>, Diagnostic>,
    /// The type indices that the rule looked at, as a bit each.
    pub indices: u8,
}

impl Table {
    /// The pointer sizes and opcodes that the rule files declare.
    pub fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    /// The name by which the processor was chosen, or the one that is the default.
    pub fn processor(&self) -> Option<&str> {
        self.processor.map(Symbol::as_str)
    }

    /// The release of LLVM that these rules are of, if the files declare any.
    pub fn release(&self) -> Option<u32> {
        self.release
    }

    /// Whether this subtarget has the feature `name`.
    pub fn has_feature(&self, name: &str) -> bool {
        self.enabled.contains(&Symbol::new(name))
    }

    /// The answer of the first rule that matches. A rule that cannot be evaluated answers
    /// [`Action::Unsupported`].
    pub fn answer(&self, query: &Query) -> Answer {
        Evaluator::new(self, Subject::Query(query)).answer(query.opcode)
    }

    /// The rules of `opcode`, in the order in which they are tried.
    pub fn rules(&self, opcode: Opcode) -> &[RuleId] {
        self.lists.get(opcode.index()).map_or(&[], |list| self.flattened(opcode, list))
    }

    /// The opcodes that have rules, in the order of [`Dialect::opcodes`].
    pub fn opcodes(&self) -> Vec<Opcode> {
        self.dialect.opcodes().into_iter().filter(|&opcode| !self.rules(opcode).is_empty()).collect()
    }

    /// A rule of this table.
    #[inline]
    pub fn rule(&self, id: RuleId) -> &Rule {
        &id.owner.map_or(&self.rules[..], |block| self.rules_of_block(block))[id.index as usize]
    }

    pub(crate) fn knows(&self, kind: NameKind, name: Symbol) -> bool {
        self.in_rust.contains(&(kind, name))
    }

    pub(crate) fn known(&self, kind: NameKind) -> impl Iterator<Item = &'static str> {
        self.in_rust.iter().filter(move |known| known.0 == kind).map(|known| known.1.as_str())
    }

    /// Lazily, since only an error that is reported needs them.
    pub(crate) fn opcode_names(&self) -> impl Iterator<Item = &str> {
        std::iter::once_with(|| self.dialect.opcodes()).flatten().map(|opcode| opcode.name())
    }
}

#[doc(hidden)]
impl Table {
    /// The registers and instructions of calls.
    pub fn convention(&self) -> &CallingConvention {
        &self.convention
    }

    /// Every declared processor.
    pub fn processors(&self) -> &[Processor] {
        &self.processors
    }

    /// Every declared feature.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// What to do with a call of the intrinsic `name`. One that no line mentions is legal.
    pub fn intrinsic(&self, name: Symbol) -> Answer {
        let rule = self.catalog.describe(name).and_then(|description| description.rule);
        let answer = rule.and_then(|id| Evaluator::new(self, Subject::Subtarget).rule(id).ok()?);
        answer.unwrap_or(Answer::new(Action::Legal))
    }

    /// Each name or pattern on an `intrinsic` line that decides what happens, with that line. Later ones win.
    pub fn intrinsics(&self) -> &[(Symbol, RuleId)] {
        self.intrinsics.get_or_init(|| {
            let mut all = Vec::new();
            for line in &self.catalog.lines {
                let Some(Decision::Rule(rule)) = line.decision else { continue };
                let texts = line.patterns.iter().map(|pattern| one_line(pattern.source.text(pattern.span)));
                all.extend(texts.map(|text| (Symbol::new(&text), rule)));
            }
            all
        })
    }

    /// Tries one rule, whatever the rules before it say.
    pub fn try_rule(&self, id: RuleId, query: &Query) -> Trial {
        let mut evaluator = Evaluator::new(self, Subject::Query(query));
        Trial { outcome: evaluator.rule(id), indices: evaluator.indices }
    }

    /// The value of `parameter` for `query`; `None` if the rules do not define it. The error is a fault
    /// that loading could not see, such as a division by zero for this query.
    pub fn read<T: ParameterValue>(&self, parameter: Parameter<T>, query: &Query) -> Result<Option<T>> {
        let name = parameter.name();
        let Some(&id) = self.definitions.get(&Symbol::new(name)) else { return Ok(None) };
        let definition = &self.lets[id as usize];
        let value = Evaluator::new(self, Subject::Query(query)).eval(definition.body, &[])?;
        let number = value.as_parameter(T::KIND).filter(|_| definition.parameters == 0);
        number.and_then(|number| T::try_from(number).ok()).map(Some).ok_or_else(|| {
            let message = format!("`{name}` is read as {}, so it cannot be {value}", T::KIND);
            self.sources.error(definition.name.span, message)
        })
    }

    /// What the `lower` or the `custom` line of `opcode` names, as `action` says.
    pub fn expansion(&self, opcode: Opcode, action: Action) -> Option<Symbol> {
        self.expansions.get(&(opcode, action)).copied()
    }

    /// The target's own expansion of `opcode`, or else LLVM's.
    pub fn lowering(&self, opcode: Opcode) -> Option<Symbol> {
        self.expansion(opcode, Action::Custom).or_else(|| self.expansion(opcode, Action::Lower))
    }

    /// The template or recipe that `answer` runs on `opcode`: that of its `with`, of the line for its
    /// action, or else of the line for the other action.
    pub fn expansion_for(&self, opcode: Opcode, answer: Answer) -> Option<Symbol> {
        let expands = matches!(answer.action, Action::Lower | Action::Custom);
        let by_line = || self.expansion(opcode, answer.action).or_else(|| self.lowering(opcode));
        answer.with.or_else(|| by_line().filter(|_| expands))
    }

    /// Whether the artifact combine called `name` is on.
    pub fn is_combine_enabled(&self, name: &str) -> bool {
        !self.disabled_combines.contains(name)
    }

    /// The template called `name`. It shadows a Rust recipe of that name.
    pub fn template(&self, name: Symbol) -> Option<&Template> {
        self.templates.get(&name)
    }

    /// The template that says what `opcode` computes, as its `meaning` line names it.
    pub fn meaning(&self, opcode: Opcode) -> Option<&Template> {
        self.template(*self.meanings.get(&opcode)?)
    }

    /// Expands the first clause of `template` that accepts the operands of `inst`, an instruction of the
    /// host's function. They are its explicit ones, results first, without an intrinsic's name.
    pub fn expand(&self, template: &Template, inst: Inst, host: &mut dyn Host) -> Result<Expanded> {
        let function = host.function();
        let mut arguments = SmallVec::<[Operand; 8]>::from_slice(function.explicit_operands(inst));
        if function.opcode(inst).is_intrinsic() {
            arguments.retain(|operand| !matches!(operand, Operand::Intrinsic(_)));
        }
        let remarks = host.wants_remarks().then(Vec::new);
        let mut evaluator = Evaluator::new(self, Subject::Instruction(host, inst, &arguments));
        evaluator.remarks = remarks;
        let outcome = evaluator.expand(template, &arguments);
        if let Some(remarks) = evaluator.remarks.take() {
            evaluator.host()?.hear(&remarks);
        }
        outcome
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("processor", &self.processor).finish_non_exhaustive()
    }
}

impl Evaluator<'_> {
    #[inline]
    pub(crate) fn answer(&mut self, opcode: Opcode) -> Answer {
        let matched = self.table.rules(opcode).iter().find_map(|&id| {
            self.rule(id).unwrap_or(Some(Answer { rule: Some(id), ..Answer::new(Action::Unsupported) }))
        });
        matched.unwrap_or(Answer::new(Action::NotFound))
    }

    fn rule(&mut self, id: RuleId) -> Result<Option<Answer>> {
        let rule = self.table.rule(id);
        let mut arguments = Values::new();
        if self.first_false_condition(rule, &mut arguments)?.is_some() {
            return Ok(None);
        }
        let answer = (rule.form.get().run)(self, Arguments(&arguments));
        let answer = answer.map_err(|error| self.table.sources.locate(rule.span, error))?;
        Ok(answer.map(|answer| Answer { with: rule.with(), rule: Some(id), ..answer }))
    }

    /// Evaluates the arguments of `rule` up to a condition that is false, and adds the others to `values`.
    pub(crate) fn first_false_condition(
        &mut self,
        rule: &Rule,
        values: &mut Values,
    ) -> Result<Option<NodeId>> {
        for (index, &id) in self.table.code[rule.arguments].iter().enumerate() {
            match rule.form.get().parameters.kind(index) {
                Kind::Bool if self.condition(id, &[])? => {}
                Kind::Bool => return Ok(Some(id)),
                kind => values.push(self.argument(id, &[], kind)?),
            }
        }
        Ok(None)
    }
}
