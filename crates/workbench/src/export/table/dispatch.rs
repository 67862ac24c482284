//! Finds the template again, once LLVM knows only that the answer was `Custom`, or `Lower`.
//!
//! The rule that gave the answer is the first that matches among those that can give it. So only these are tested,
//! and the last of them needs no test.

use gisel_mir::{Diagnostic, Opcode, Symbol, op};
use gisel_rules::Action;
use indexmap::IndexSet;

use super::lists::{Line, flattened, rules_in};
use super::routines;
use super::rule::Written;
use crate::export::catalog::Declared;
use crate::export::cpp::code::Code;
use crate::export::cpp::syntax::{declare, uses};
use crate::export::edits::Name;
use crate::export::error::{Result, locate, refusal};
use crate::export::template::{Exit, Route, Shape, Templates};

/// A `lower` or `custom` line.
pub type Expansion<'a> = Declared<'a, (Action, &'a [Symbol], Symbol)>;

/// The ways in which one opcode is expanded.
pub struct Dispatch<'t, 'a> {
    pub templates: &'t mut Templates<'a>,
    pub opcode: Opcode,
    /// Its `lower` and `custom` lines, in order.
    pub expansions: &'t [&'a Expansion<'a>],
    /// Whether the code can ask the target's own table, as a plugin does.
    pub asks_target: bool,
    /// The new definitions that the expansions so far lead to.
    pub edits: IndexSet<Name>,
}

/// Some rules that run the same statements.
struct Case<'a> {
    when: Code,
    rules: Vec<(Code, Written<'a>)>,
    /// The answer, if these are all the target's own rules that give it.
    target: Option<Action>,
    run: String,
}

impl<'a> Dispatch<'_, 'a> {
    /// The statements that expand an instruction for `rule`, which has the action `action`. Without a rule, they are
    /// those for any of the target's that has no `with`.
    pub fn run(&mut self, rule: Option<Written<'a>>, action: Action, shape: Shape) -> Result<String> {
        let (with, is_llvms) = (rule.and_then(|it| it.rule.with()), rule.is_none_or(|it| it.is_llvms));
        if action == Action::Libcall && with.is_none() {
            return Ok(routines::call(&mut self.templates.expressions, self.opcode)?.unwrap_or_default());
        }
        let lines = match rule {
            Some(_) => self.lines_for(action, |_| true),
            None => effective(self.expansions.iter().rev().copied().filter(|line| line.it.0 == action)),
        };
        let mut own = match with.filter(|_| is_llvms) {
            Some(with) => vec![(with, action)],
            None if is_llvms => Vec::from_iter(
                self.lines_for(action, |it| it.is_llvms).iter().map(|line| (line.it.2, action)),
            ),
            None => self.llvms(action),
        };
        own.extend(
            self.llvms(Action::Lower)
                .into_iter()
                .chain(self.llvms(Action::Custom).into_iter().filter(|_| !is_llvms)),
        );
        own.retain(|own| shape == Shape::Custom || own.1 == Action::Lower);
        let route = Route { shape, own, is_literal: with.is_some() && !is_llvms };

        let is_left_to_llvm = action == Action::Lower || !self.templates.expressions.catalog.is_whole;
        let mut text = shape.statement(if is_left_to_llvm { Exit::Defer(action) } else { Exit::Fail });
        for line in lines.iter().rev().filter(|_| with.is_none()) {
            let holds = self.templates.expressions.all_hold(&line.conditions)?;
            let run = self.template(line.it.2, &route, locate(line.place))?;
            text = holds.guard(run, text);
        }
        match rule.zip(with) {
            Some((rule, with)) => self.template(with, &route, |error| rule.locate(error)),
            None => Ok(text),
        }
    }

    fn template(
        &mut self,
        name: Symbol,
        route: &Route,
        locate: impl Fn(Diagnostic) -> Diagnostic,
    ) -> Result<String> {
        self.edits.extend(self.templates.edits.behind([Name::Template(name)]));
        let run = self.templates.run(Some(self.opcode), name, route).map_err(&locate);
        self.templates.expressions.unit.locate(locate);
        run
    }

    /// The lines among those that `counts` that a rule of `action` may end up with, the latest first.
    fn lines_for(&self, action: Action, counts: fn(&Expansion<'_>) -> bool) -> Vec<&'a Expansion<'a>> {
        let serving = |action: Action| {
            let serves = move |line: &&Expansion| {
                line.it.0 == action || action == Action::Custom && !line.place.is_in_prelude()
            };
            self.expansions.iter().rev().copied().filter(serves).filter(move |line| counts(line))
        };
        effective([action, Action::Custom, Action::Lower].into_iter().flat_map(serving))
    }

    /// What LLVM's own code for `action` stands for.
    fn llvms(&self, action: Action) -> Vec<(Symbol, Action)> {
        let lines = self.expansions.iter().rev().copied().filter(|line| line.is_llvms && line.it.0 == action);
        effective(lines).iter().map(|line| (line.it.2, action)).collect()
    }

    /// Whether `LegalizerHelper::lower` is where `rule` finds its expansion.
    pub fn is_generic_lowering(&self, rule: Written<'_>) -> bool {
        let has_line = || self.expansions.iter().any(|line| line.it.0 == Action::Lower);
        rule.action() == Some(Action::Lower) && (rule.is_llvms || rule.rule.with().is_none() && has_line())
    }

    /// The statements for the rules of `lines` that `is_taken`, and for the target's rules of the actions `taken`.
    /// They are empty if all of those are left to LLVM.
    pub fn statements(
        &mut self,
        lines: &[Line<'a>],
        is_taken: impl Fn(Written<'a>) -> bool,
        taken: &[Action],
        shape: Shape,
    ) -> Result<String> {
        let mut cases = Vec::new();
        for (when, line) in flattened(lines, &Code::bool(true)) {
            match line {
                &Line::Rule(rule) if is_taken(rule) => {
                    let run = self.run(Some(rule), rule.action().unwrap_or(Action::Custom), shape)?;
                    cases.push(self.case(when, rule, run)?);
                }
                Line::Target(own) => {
                    for &action in taken {
                        cases.extend(self.target_cases(&when, own, action, shape)?);
                    }
                }
                _ => {}
            }
        }
        let Some(last) = cases.pop().map(|case| case.run) else { return Ok(String::new()) };
        cases.truncate(cases.iter().rposition(|case| case.run != last).map_or(0, |place| place + 1));
        let mut text = String::new();
        for run in cases.chunk_by(|a, b| a.run == b.run) {
            let holds = Code::any(run.iter().map(|case| self.condition(case)).collect::<Result<Vec<_>>>()?);
            text += &holds.branch(&run[0].run, "");
            if holds.truth() == Some(true) {
                return Ok(self.with_types(&text));
            }
        }
        text += &last;
        Ok(if text == shape.statement(Exit::Defer(Action::Custom)) {
            String::new()
        } else {
            self.with_types(&text)
        })
    }

    /// What the target's `own` rules of `action` run, as few cases as can be.
    fn target_cases(
        &mut self,
        when: &Code,
        own: &[Line<'a>],
        action: Action,
        shape: Shape,
    ) -> Result<Vec<Case<'a>>> {
        let rules = Vec::from_iter(rules_in(own).into_iter().filter(|it| it.1.action() == Some(action)));
        let mut cases = Vec::new();
        for (holds, rule) in &rules {
            let run = self.run(Some(*rule), action, shape)?;
            cases.push(self.case(when.clone().and(holds.clone()), *rule, run)?);
        }
        let run = match &cases[..] {
            [] => self.run(None, action, shape)?,
            [first, rest @ ..] if rest.iter().all(|case| case.run == first.run) => first.run.clone(),
            _ => return Ok(cases),
        };
        Ok(vec![Case { when: when.clone(), rules, target: Some(action), run }])
    }

    /// Whether the target's `own` lower rules all leave the instruction to LLVM.
    pub fn lowers_as_llvm(&mut self, own: &[Line<'a>]) -> Result<bool> {
        let cases = self.target_cases(&Code::bool(true), own, Action::Lower, Shape::Custom)?;
        Ok(cases.iter().all(|case| case.run == Shape::Custom.statement(Exit::Defer(Action::Lower))))
    }

    fn case(&mut self, when: Code, rule: Written<'a>, mut run: String) -> Result<Case<'a>> {
        if uses(&run, "NewTy") || uses(&run, "TypeIdx") {
            let mutation = rule.translate(self.opcode, &mut self.templates.expressions)?.mutation;
            let mutation =
                mutation.ok_or_else(|| rule.locate(refusal("`newType` for a rule that changes no type")))?;
            run = format!("const auto [TypeIdx, NewTy] = {mutation};\n{run}");
        }
        Ok(Case { when, rules: vec![(Code::bool(true), rule)], target: None, run })
    }

    fn condition(&mut self, case: &Case<'a>) -> Result<Code> {
        if let Some(action) = case.target.filter(|_| self.asks_target) {
            return Ok(case
                .when
                .clone()
                .and(Code::asked(&format!("answers(Target, LegalizeActions::{action:?})"))));
        }
        let mut matches = |(when, rule): &(Code, Written<'a>)| {
            Ok(when.clone().and(rule.translate(self.opcode, &mut self.templates.expressions)?.condition))
        };
        Ok(case.when.clone().and(Code::any(case.rules.iter().map(&mut matches).collect::<Result<Vec<_>>>()?)))
    }

    /// `text`, after the types of the instruction, or else after the whole query if it needs more of that.
    fn with_types(&self, text: &str) -> String {
        let (signature, mut by_types, mut types) =
            (self.opcode.signature(), text.replace("Query.Opcode", "MI.getOpcode()"), Vec::new());
        for index in 0..signature.num_types() {
            let operand = match (self.opcode, signature.first_operand(index)) {
                (op::G_UNMERGE_VALUES, _) if index == 1 => "MI.getNumOperands() - 1".to_owned(),
                (_, operand) => operand.unwrap_or_default().to_string(),
            };
            by_types = by_types.replace(&format!("Query.Types[{index}]"), &format!("Ty{index}"));
            types.push((
                format!("Ty{index}"),
                format!("const LLT Ty{index} = MRI.getType(MI.getOperand({operand}).getReg());\n"),
            ));
        }
        match uses(&by_types, "Query") {
            true => text.to_owned(),
            false => declare(types.iter().map(|(name, line)| (&**name, &**line)), &by_types),
        }
    }
}

/// Of `lines`, the latest first, those up to one that stands under no `if`.
fn effective<'a>(lines: impl Iterator<Item = &'a Expansion<'a>>) -> Vec<&'a Expansion<'a>> {
    let mut lines = Vec::from_iter(lines);
    lines.truncate(
        lines.iter().position(|line| line.conditions.is_empty()).map_or(lines.len(), |last| last + 1),
    );
    lines
}
