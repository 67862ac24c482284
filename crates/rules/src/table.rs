//! The flattened rules of one subtarget.

use std::fmt;
use std::sync::Arc;

use gisel_mir::{Diagnostic, Dialect, Opcode, Operand, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{Arguments, Evaluator, Kind, Subject, Value, Values};
use crate::rule::one_line;
use crate::syntax::{Binary, Expr, NodeId, Program, Target};
use crate::{Action, Answer, Expanded, Feature, Host, Processor, Query, Result, Rule, RuleId, Template};

pub(crate) type Predicate = Arc<dyn Fn(&Query) -> bool + Send + Sync>;

/// The rules, templates and switches of one subtarget. A [`Loader`](crate::Loader) makes it.
#[derive(Default)]
pub struct Table {
    pub(crate) program: Program,
    pub(crate) dialect: Dialect,
    pub(crate) processor: Option<Symbol>,
    pub(crate) processors: Vec<Processor>,
    pub(crate) features: Vec<Feature>,
    pub(crate) enabled: FxHashSet<Symbol>,
    /// By [`Opcode::index`].
    pub(crate) lists: Vec<Vec<RuleId>>,
    pub(crate) lowerings: FxHashMap<Opcode, Symbol>,
    /// Names, perhaps with a final `*`, in the order of their lines.
    pub(crate) intrinsics: Vec<(Symbol, RuleId)>,
    pub(crate) disabled_combines: FxHashSet<&'static str>,
    pub(crate) templates: FxHashMap<Symbol, Template>,
    /// The last `let` of each name.
    pub(crate) definitions: FxHashMap<Symbol, u32>,
    pub(crate) predicates: Vec<(Symbol, Predicate)>,
}

/// What one rule, taken alone, makes of a query.
#[derive(Clone, Debug)]
#[non_exhaustive]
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

    /// Every declared processor.
    pub fn processors(&self) -> &[Processor] {
        &self.processors
    }

    /// Every declared feature.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// Whether this subtarget has the feature `name`.
    pub fn has_feature(&self, name: &str) -> bool {
        self.enabled.contains(&Symbol::new(name))
    }

    /// The answer of the first rule that matches. A rule that cannot be evaluated answers
    /// [`Action::Unsupported`], and [`Table::try_rule`] tells why.
    pub fn answer(&self, query: &Query) -> Answer {
        let mut evaluator = Evaluator::new(self, Subject::Query(query));
        let matched = self.rules(query.opcode).iter().find_map(|&id| {
            evaluator.rule(id).unwrap_or(Some(Answer { rule: Some(id), ..Answer::new(Action::Unsupported) }))
        });
        matched.unwrap_or(Answer::new(Action::NotFound))
    }

    /// What to do with a call of the intrinsic `name`. One that no line mentions is legal.
    pub fn intrinsic(&self, name: Symbol) -> Answer {
        let covers = |pattern: Symbol| {
            pattern == name
                || pattern.as_str().strip_suffix('*').is_some_and(|stem| name.as_str().starts_with(stem))
        };
        let line = self.intrinsics.iter().rfind(|&&(pattern, _)| covers(pattern));
        let answer = line.and_then(|&(_, id)| Evaluator::new(self, Subject::Subtarget).rule(id).ok()?);
        answer.unwrap_or(Answer::new(Action::Legal))
    }

    /// Each name or pattern on an `intrinsic` line, with that line. Later ones win.
    pub fn intrinsics(&self) -> &[(Symbol, RuleId)] {
        &self.intrinsics
    }

    /// The rules of `opcode`, in the order in which they are tried.
    pub fn rules(&self, opcode: Opcode) -> &[RuleId] {
        self.lists.get(opcode.index()).map_or(&[], Vec::as_slice)
    }

    /// A rule of this table.
    pub fn rule(&self, id: RuleId) -> &Rule {
        &self.program.rules[id.0 as usize]
    }

    /// Tries one rule, whatever the rules before it say.
    pub fn try_rule(&self, id: RuleId, query: &Query) -> Trial {
        let mut evaluator = Evaluator::new(self, Subject::Query(query));
        Trial { outcome: evaluator.rule(id), indices: evaluator.indices }
    }

    /// Why a rule does not match `query`, in one line. `None` if it matches.
    pub fn why_not(&self, id: RuleId, query: &Query) -> Option<String> {
        match self.try_rule(id, query).outcome {
            Ok(Some(_)) => None,
            Ok(None) => Evaluator::new(self, Subject::Query(query)).why_not(self.rule(id)).ok(),
            Err(error) => Some(format!("cannot be evaluated: {}", error.message())),
        }
    }

    /// The number, or the truth as 1 or 0, that `let NAME = ...` gives for `query`. This is how a
    /// recipe learns a target's parameters. `None` if there is no such value.
    pub fn evaluate(&self, name: &str, query: &Query) -> Option<i128> {
        let definition = &self.program.lets[*self.definitions.get(&Symbol::new(name))? as usize];
        if definition.parameters > 0 {
            return None;
        }
        let value = Evaluator::new(self, Subject::Query(query)).eval(definition.body, &[]).ok()?;
        value.int().or_else(|_| value.bool().map(i128::from)).ok()
    }

    /// What a lower or custom rule of `opcode` runs if it has no `with`.
    pub fn lowering(&self, opcode: Opcode) -> Option<Symbol> {
        self.lowerings.get(&opcode).copied()
    }

    /// Whether the artifact combine called `name` is on.
    pub fn is_combine_enabled(&self, name: &str) -> bool {
        !self.disabled_combines.contains(name)
    }

    /// The template called `name`. It shadows a Rust recipe of that name.
    pub fn template(&self, name: Symbol) -> Option<&Template> {
        self.templates.get(&name)
    }

    /// Expands the first clause of `template` that accepts `arguments`: the operands of the
    /// instruction that `host` replaces, results first, without an intrinsic's name.
    pub fn expand(
        &self,
        template: &Template,
        arguments: &[Operand],
        host: &mut dyn Host,
    ) -> Result<Expanded> {
        Evaluator::new(self, Subject::Instruction(host, arguments)).expand(template, arguments)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("processor", &self.processor).finish_non_exhaustive()
    }
}

impl Evaluator<'_> {
    fn rule(&mut self, id: RuleId) -> Result<Option<Answer>> {
        let rule = self.table.rule(id);
        let Ok(arguments) = self.rule_arguments(rule)? else { return Ok(None) };
        let answer = (rule.shorthand.run)(self, Arguments(&arguments));
        let answer = answer.map_err(|error| self.table.program.locate(rule.span, error))?;
        Ok(answer.map(|answer| Answer { with: rule.with(), rule: Some(id), ..answer }))
    }

    /// The arguments other than conditions, or the condition that is false.
    fn rule_arguments(&mut self, rule: &Rule) -> Result<std::result::Result<Values, NodeId>> {
        let mut values = Values::new();
        for (index, &id) in self.table.program[rule.arguments].iter().enumerate() {
            match rule.shorthand.parameters.kind(index) {
                Kind::Bool if self.condition(id, &[])? => {}
                Kind::Bool => return Ok(Err(id)),
                kind => values.push(self.argument(id, &[], kind)?),
            }
        }
        Ok(Ok(values))
    }

    fn why_not(&mut self, rule: &Rule) -> Result<String> {
        let arguments = match self.rule_arguments(rule)? {
            Ok(arguments) => arguments,
            Err(condition) => return self.why_false(condition, &[]),
        };
        let shown = |value: &Value| match value {
            Value::Mutation(_, ty) => ty.to_string(),
            other => other.to_string(),
        };
        let listed = arguments.iter().filter(|value| value.kind() != Kind::Mutation);
        let listed: Vec<String> = listed.map(|value| value.to_string()).collect();
        let mut wanted = rule.shorthand.matches.replace("$*", &listed.join(", "));
        for (index, value) in arguments.iter().enumerate().take(3) {
            wanted = wanted.replace(&format!("${index}"), &shown(value));
        }
        Ok(match arguments.first() {
            Some(Value::Mutation(index, ty)) => format!("type {index} is {ty}, not {wanted}"),
            _ => format!("matches only {wanted}"),
        })
    }

    /// Follows a false condition through `&&`, `all` and definitions to the part that decided it.
    fn why_false(&mut self, id: NodeId, frame: &[Value]) -> Result<String> {
        let program = &self.table.program;
        let text = one_line(program.source(program[id].span).text(program[id].span));
        let parts = match program[id].expr {
            Expr::Binary(Binary::And, left, right) => vec![left, right],
            Expr::Call(_, parts, Target::Builtin(builtin)) if builtin.stops_at == Some(false) => {
                program[parts].to_vec()
            }
            Expr::Call(_, arguments, Target::Let(definition)) => {
                let frame = self.eval_all(arguments, frame)?;
                let cause = self.why_false(program.lets[definition as usize].body, &frame)?;
                return Ok(format!("in `{text}`, {cause}"));
            }
            Expr::Binary(operator, left, _) if operator != Binary::Or => {
                return Ok(format!("`{text}` is false: the left side is {}", self.eval(left, frame)?));
            }
            _ => Vec::new(),
        };
        for part in parts {
            if !self.condition(part, frame)? {
                return self.why_false(part, frame);
            }
        }
        Ok(format!("`{text}` is false"))
    }
}
