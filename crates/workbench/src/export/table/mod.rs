//! A table: the statements that declare its rules, and the cases that run its templates.

mod dispatch;
mod groups;
mod intrinsics;
mod lists;
mod routines;
mod rule;

use gisel_mir::{Diagnostic, Opcode};
use gisel_rules::{Action, Rule};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use self::dispatch::{Dispatch, Expansion};
pub use self::groups::Groups;
use self::lists::{Line, List, flattened, rules_in};
use self::rule::Written;
use super::cpp::code::Code;
use super::cpp::syntax::{comment, enumeration, indent, uses};
use super::edits::Name;
use super::error::{Result, locate};
use super::template::{Exit, Shape, Templates};

/// Stands for the opcodes of a declaration, until it is known which share it.
const OPCODES: &str = "$opcodes";

/// The labels of each case of a `switch`, by its statements.
pub type Cases = IndexMap<String, Vec<String>>;
/// The opcodes and intrinsics whose expansions or rules lead to each new definition.
pub type Users = IndexMap<Name, IndexSet<String>>;

/// Where the code is to go.
pub enum Home<'a> {
    /// Into a back end of LLVM. `is_its_own` tells the names that LLVM's generic code must not use.
    BackEnd { groups: Groups, is_its_own: &'a dyn Fn(&str) -> bool },
    /// Beside a back end, whose table it can ask.
    Plugin,
    /// Into a class of its own.
    Class,
}

#[derive(Default)]
pub struct Translation {
    /// The statements that declare rules.
    pub declarations: String,
    /// The opcodes that those are for.
    pub opcodes: IndexSet<String>,
    /// Those of them that may be legal, and those that may become library calls.
    pub legal: Vec<String>,
    pub called: Vec<String>,
    /// The cases of `legalizeCustom`, of `LegalizerHelper::lower`, and of `legalizeIntrinsic`.
    pub custom: Cases,
    pub lower: Cases,
    pub intrinsics: Cases,
    /// The statements for the intrinsics that have no case.
    pub other_intrinsics: String,
    pub users: Users,
    /// The rules that LLVM has no place for.
    pub omissions: Vec<Diagnostic>,
}

/// What the rules of one opcode answer in C++, where that is not what they say.
struct Answers {
    /// The rules that become `custom`, since a template carries them out.
    custom: FxHashSet<*const Rule>,
    /// Whether the target's own `lower` rules do so too.
    converts_target: bool,
}

pub fn translate<'a>(templates: &mut Templates<'a>, home: &Home<'_>) -> Result<Translation> {
    let (catalog, mut translation) = (templates.expressions.catalog, Translation::default());
    let mut expansions = FxHashMap::<Opcode, Vec<&Expansion>>::default();
    for line in &catalog.expansions {
        let opcodes = lists::opcodes(&mut templates.expressions, line.it.1).map_err(locate(line.place))?;
        opcodes.into_iter().for_each(|opcode| expansions.entry(opcode).or_default().push(line));
    }
    // Opcodes share a declaration if they have the same rules, also where those are the target's own.
    let mut declarations = IndexMap::<(String, Vec<String>), Vec<String>>::new();
    for (opcode, list) in lists::lists(&mut templates.expressions, templates.edits)? {
        if Opcode::builtin(opcode.name()).is_none() {
            translation.omissions.extend(omission(opcode, &list));
            continue;
        }
        let (name, expansions) = (
            templates.expressions.opcode(opcode).text,
            expansions.get(&opcode).map_or(&[][..], Vec::as_slice),
        );
        let asks_target = matches!(home, Home::Plugin);
        let mut dispatch = Dispatch {
            templates,
            opcode,
            expansions,
            asks_target,
            edits: list.edits.iter().copied().collect(),
        };
        let lines = if asks_target { without_hidden_refusals(&list.lines) } else { list.lines };
        let answers = translation.add_cases(&mut dispatch, &lines, home, &name)?;
        dispatch
            .edits
            .iter()
            .for_each(|&edit| _ = translation.users.entry(edit).or_default().insert(name.clone()));
        if list.is_changed || answers.converts_target {
            let rules = statements(&mut dispatch, &lines, &answers)?;
            let groups = match home {
                Home::BackEnd { groups, .. } if rules.contains(OPCODES) => {
                    groups.of(&name).iter().map(|it| it.join(" ")).collect()
                }
                _ => Vec::new(),
            };
            declarations.entry((rules, groups)).or_default().push(name.clone());
            let has = |action| {
                rules_in(&lines).iter().any(|it| it.1.action() == Some(action)).then(|| name.clone())
            };
            translation.legal.extend(has(Action::Legal));
            translation.called.extend(has(Action::Libcall));
            translation.opcodes.insert(name);
        }
    }
    let declare = |((rules, _), opcodes): (&(String, _), &Vec<String>)| match home {
        Home::BackEnd { groups, .. } => {
            groups.instructions(opcodes, |it| translation.opcodes.contains(it))
                + &declaration("LI.", opcodes, rules)
        }
        Home::Plugin => declaration("LI.", opcodes, rules),
        Home::Class => declaration("", opcodes, rules),
    };
    translation.declarations = Vec::from_iter(declarations.iter().map(declare)).join("\n");
    intrinsics::add_cases(templates, &mut translation)?;
    Ok(translation)
}

impl Translation {
    /// Adds the cases of the opcode called `name`.
    fn add_cases<'a>(
        &mut self,
        dispatch: &mut Dispatch<'_, 'a>,
        lines: &[Line<'a>],
        home: &Home<'_>,
        name: &str,
    ) -> Result<Answers> {
        let rules = rules_in(lines);
        let generic = rules.iter().filter(|it| dispatch.is_generic_lowering(it.1));
        let mut generic = FxHashSet::from_iter(generic.map(|it| it.1.rule as *const Rule));
        // A lowering that needs nothing of the back end becomes a part of LLVM's generic code.
        let mut is_generic = false;
        if let Home::BackEnd { is_its_own, .. } = home {
            let is_taken = |it: Written| generic.contains(&(it.rule as *const Rule));
            let text = dispatch.statements(lines, is_taken, &[Action::Lower], Shape::Method)?;
            let unit = &dispatch.templates.expressions.unit;
            let is_complete = unit.needed_by(&text).values().all(|it| it.missing.is_none());
            is_generic = is_complete && !unit.reaches(&unit.declare_constants(&text), is_its_own);
            if is_generic && !text.is_empty() {
                self.lower.entry(text).or_default().push(name.to_owned());
            }
        }
        generic.retain(|_| is_generic);

        let mut answers = Answers { custom: FxHashSet::default(), converts_target: false };
        for (_, line) in flattened(lines, &Code::bool(true)) {
            match line {
                &Line::Rule(rule) if !generic.contains(&(rule.rule as *const Rule)) => {
                    let is_custom = match rule.action() {
                        Some(Action::Lower) => {
                            dispatch.run(Some(rule), Action::Lower, Shape::Custom)?
                                != Shape::Custom.statement(Exit::Defer(Action::Lower))
                        }
                        Some(Action::Libcall) if rule.rule.with().is_none() => {
                            routines::call(&mut dispatch.templates.expressions, dispatch.opcode)?.is_some()
                        }
                        action => action == Some(Action::Custom) || rule.rule.with().is_some(),
                    };
                    answers.custom.extend(is_custom.then_some(rule.rule as *const Rule));
                }
                Line::Target(own) if !is_generic => {
                    answers.converts_target = !dispatch.lowers_as_llvm(own)?
                }
                _ => {}
            }
        }
        let taken = &[Action::Lower, Action::Custom][usize::from(!answers.converts_target)..];
        let text = dispatch.statements(
            lines,
            |it| answers.custom.contains(&(it.rule as *const Rule)),
            taken,
            Shape::Custom,
        )?;
        if !text.is_empty() {
            self.custom.entry(text).or_default().push(name.to_owned());
        }
        Ok(answers)
    }
}

/// LLVM asks only about its own generic opcodes, and keeps a target's as they are.
fn omission(opcode: Opcode, list: &List<'_>) -> Option<Diagnostic> {
    let (_, rule) = rules_in(&list.lines).into_iter().find(|it| it.1.action() != Some(Action::Legal))?;
    Some(rule.rule.diagnostic(format!("the rules of {opcode}, which is none of LLVM's generic opcodes")))
}

/// LLVM answers `Unsupported` when no rule matches, so a plugin cannot tell that from a rule that says so. Where that
/// matters, the target's rules are written out.
fn without_hidden_refusals<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let refuses = |line: &Line| matches!(line, Line::Target(own) if rules_in(own).iter().any(|it| it.1.action() == Some(Action::Unsupported)));
    let all = flattened(lines, &Code::bool(true));
    if all.iter().rev().skip(1).any(|it| refuses(it.1)) { lists::written_out(lines) } else { lines.to_vec() }
}

/// The statements that add `lines` to `Rules`.
fn statements<'a>(dispatch: &mut Dispatch<'_, 'a>, lines: &[Line<'a>], answers: &Answers) -> Result<String> {
    let mut text = String::new();
    for run in lines.chunk_by(|a, b| matches!((a, b), (Line::Rule(_), Line::Rule(_)))) {
        text += &match &run[0] {
            Line::If(choice) => {
                let then = statements(dispatch, &choice.then, answers)?;
                choice.condition.branch(&then, &statements(dispatch, &choice.otherwise, answers)?)
            }
            Line::Target(_) if dispatch.asks_target => {
                let converted = "Rules.customIf(answers(Target, LegalizeActions::Lower));\n";
                format!("{}inherit(Rules, Target);\n", if answers.converts_target { converted } else { "" })
            }
            Line::Target(_) => {
                let change = if answers.converts_target { ", with custom in the place of lower" } else { "" };
                format!("// The rules that {OPCODES} had go here{change}.\n")
            }
            Line::Rule(_) => {
                let mut calls = Vec::new();
                for (_, rule) in rules_in(run) {
                    let is_custom = answers.custom.contains(&(rule.rule as *const Rule));
                    let answer = if is_custom { Some(Action::Custom) } else { rule.action() };
                    calls.extend(comment("//", &rule.rule.comment().join(" ")).lines().map(str::to_owned));
                    calls.extend(
                        rule.translate(dispatch.opcode, &mut dispatch.templates.expressions)?
                            .calls(rule.action(), answer),
                    );
                }
                match calls.iter().any(|it| it.starts_with("//")) {
                    true => format!("Rules\n{};\n", indent(&indent(&calls.join("\n"))).trim_end()),
                    false => format!("Rules{};\n", calls.concat()),
                }
            }
        };
    }
    Ok(text)
}

/// The statements that give `opcodes` their `rules`, in the `LegalizerInfo` that `owner` names.
fn declaration(owner: &str, opcodes: &[String], rules: &str) -> String {
    let listed = if let [only] = opcodes { only.clone() } else { format!("{{{}}}", opcodes.join(", ")) };
    let (builder, rules) = (
        format!("{owner}getActionDefinitionsBuilder({listed})"),
        rules.replace(OPCODES, &enumeration(opcodes)),
    );
    let mut statements = rules.lines().filter(|line| !line.starts_with([' ', '/']));
    match (rules.strip_prefix("Rules"), statements.nth(1)) {
        (Some(calls), None) => format!("{builder}{calls}"),
        _ if rules.is_empty() => format!("{builder}.unsupported();\n"),
        (_, None) if !uses(&rules, "Rules") => format!("{builder};\n{rules}"),
        _ => format!("{{\n  LegalizeRuleSet &Rules = {builder};\n{}}}\n", indent(&rules)),
    }
}
