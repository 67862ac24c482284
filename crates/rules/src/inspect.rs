//! What tools ask about rules, beyond their answers.

use gisel_mir::{Location, Symbol, Type};

use crate::eval::{Evaluator, Subject, Values};
use crate::expr::{Binary, Expr, Kind, NodeId, Target, Value};
use crate::parts::Part;
use crate::rule::one_line;
use crate::{Query, Result, Rule, RuleId, Table};

#[doc(hidden)]
impl Table {
    /// Why a rule does not match `query`, in one line. `None` if it matches.
    pub fn why_not(&self, id: RuleId, query: &Query) -> Option<String> {
        match self.try_rule(id, query).outcome {
            Ok(Some(_)) => None,
            Ok(None) => Evaluator::new(self, Subject::Query(query)).why_not(self.rule(id)).ok(),
            Err(error) => Some(format!("cannot be evaluated: {}", error.message())),
        }
    }

    /// The rules that are tried on `query` and do not match, each with the reason.
    pub fn passed_over(&self, query: &Query) -> Vec<(&Rule, String)> {
        let winner = self.answer(query).rule;
        let earlier = self.rules(query.opcode).iter().copied().take_while(|&id| Some(id) != winner);
        earlier.filter_map(|id| Some((self.rule(id), self.why_not(id, query)?))).collect()
    }

    /// The name of each template, and where its first clause stands, in no order.
    pub fn templates(&self) -> impl Iterator<Item = (Symbol, Location)> {
        self.templates.values().filter_map(|template| {
            let name = template.clauses[0].name;
            Some((name.symbol, self.sources.error(name.span, "").location()?.clone()))
        })
    }

    /// The types that `rules` spell out, themselves or through the names that they use, in order.
    pub fn types_named(&self, rules: impl IntoIterator<Item = RuleId>) -> Vec<Type> {
        let spelled = |part| {
            let Part::Node(id) = part else { return None };
            matches!(self.code[id].expr, Expr::Constant(_) | Expr::Pointer(_) | Expr::Vector(..))
                .then_some(())?;
            let value = Evaluator::new(self, Subject::Subtarget).eval(id, &[]);
            if let Ok(Value::Type(ty)) = value { Some(ty) } else { None }
        };
        let mut types = Vec::from_iter(self.all_parts(rules.into_iter().map(Part::Rule)).filter_map(spelled));
        types.sort_unstable();
        types.dedup();
        types
    }
}

impl Evaluator<'_> {
    fn why_not(&mut self, rule: &Rule) -> Result<String> {
        let mut arguments = Values::new();
        if let Some(condition) = self.first_false_condition(rule, &mut arguments)? {
            return self.why_false(condition, &[]);
        }
        let shown = |value: &Value| match value {
            Value::Mutation(_, ty) => ty.to_string(),
            other => other.to_string(),
        };
        let listed = arguments.iter().filter(|value| value.kind() != Kind::Mutation);
        let listed: Vec<String> = listed.map(|value| value.to_string()).collect();
        let mut wanted = rule.form.get().matches.replace("$*", &listed.join(", "));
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
        let Table { code, lets, sources, .. } = self.table;
        let text = one_line(sources.text(code[id].span));
        let parts = match code[id].expr {
            Expr::Binary(Binary::And, left, right) => vec![left, right],
            Expr::Call(_, parts, Target::Builtin(builtin)) if builtin.get().stops_at == Some(false) => {
                code[parts].to_vec()
            }
            Expr::Call(_, arguments, Target::Let(definition)) => {
                let frame = self.eval_all(arguments, frame)?;
                let cause = self.why_false(lets[definition as usize].body, &frame)?;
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
