//! The rule list of each opcode, as `addRules` and as the cases of `legalizeByTemplate`.

use gisel_mir::{Opcode, Symbol};
use gisel_rules::view::{Declaration, Expression, Kind};
use gisel_rules::{Action, Rule};
use indexmap::{IndexMap, IndexSet};

use super::code::{self, Code, Sort, branch, comment, indent, uses};
use super::expression::Scope;
use super::rule::{changing_rule, selection};
use super::{ExportForm, Exporter, Result, refusal, template};

const EXPANDING: [Action; 2] = [Action::Lower, Action::Custom];

/// How many rules and `if`s an opcode's list may have, once each `inherited` is written out.
const LINES: usize = 1000;

#[derive(Clone)]
enum Line<'a> {
    Rule(&'a Rule, &'static str, &'a [(Kind, Expression<'a>)]),
    /// The target's own rules.
    Target,
    If(Code, Vec<Line<'a>>, Vec<Line<'a>>),
}

/// The C++ for some lines.
#[derive(Default, PartialEq, Eq, Hash)]
struct Piece {
    /// Statements on `Rules`.
    rules: String,
    /// Statements that find the template, once the answer was `Custom`.
    dispatch: String,
    has_template: bool,
}

impl<'a> Exporter<'a> {
    pub(super) fn rules(&mut self) -> Result<()> {
        let mut groups: IndexMap<Piece, Vec<String>> = IndexMap::new();
        for (opcode, lines) in self.lists()? {
            let piece = self.piece(opcode, &lines, &mut false)?;
            groups.entry(piece).or_default().push(self.opcode(opcode).text);
        }
        let (mut chains, mut cases) = (Vec::new(), String::new());
        for (piece, opcodes) in &groups {
            chains.push(chain(opcodes, &piece.rules));
            if piece.has_template {
                let tests: Vec<String> = opcodes.iter().map(|it| format!("MI.getOpcode() == {it}")).collect();
                cases += &format!("if ({}) {{\n{}}}\n", tests.join(" || "), indent(&piece.dispatch));
            }
        }
        let is_plugin = self.form == ExportForm::Plugin;
        let mut define = |purpose: &str, head, [first, second]: [&str; 2], body: &str| {
            let parameters = &[first, second, "const LegalizerInfo &Target"][..if is_plugin { 3 } else { 2 }];
            self.functions.push(comment("///", &[purpose]) + &code::function(head, parameters, body));
        };
        // A plugin must know which opcodes are left to the target.
        let overlaid: Vec<&str> = groups.values().flatten().map(String::as_str).collect();
        chains.extend(is_plugin.then(|| format!("return {{{}}};\n", overlaid.join(", "))));
        define(
            "Adds the rules. This belongs in the constructor of the target's LegalizerInfo.",
            if is_plugin { "SmallVector<unsigned> addRules" } else { "void addRules" },
            ["LegalizerInfo &LI", "const TargetSubtargetInfo &ST"],
            &self.names.declare_constants(&chains.join("\n")),
        );
        if is_plugin || !cases.is_empty() {
            define(
                "Runs the template that the rules chose, if any. This belongs at the start of legalizeCustom.",
                "std::optional<bool> legalizeByTemplate",
                template::CONTEXT,
                &template::declare_surroundings(
                    &self.names.declare_constants(&(cases + "return std::nullopt;\n")),
                ),
            );
        }
        Ok(())
    }

    /// The lines of each opcode that the overlays change.
    fn lists(&mut self) -> Result<IndexMap<Opcode, Vec<Line<'a>>>> {
        let mut lists: IndexMap<Opcode, Vec<Line>> = IndexMap::new();
        for block in self.catalog.blocks.iter().filter(|block| !block.is_built_in) {
            let holds = self.all_hold(&block.conditions)?;
            for opcode in self.opcodes(block.opcodes)? {
                let before = lists.entry(opcode).or_insert_with(|| vec![Line::Target]);
                let after = self.lines(opcode, block.lines, before)?;
                *before = either(holds.clone(), after, std::mem::take(before));
                if count(before) > LINES {
                    return Err(refusal(format!("more than {LINES} rules for {opcode}")));
                }
            }
        }
        for opcode in self.table.opcodes() {
            if !self.redirections(opcode)?.is_empty() {
                lists.entry(opcode).or_insert_with(|| vec![Line::Target]);
            }
        }
        Ok(lists)
    }

    /// The opcodes that `names` stand for. A name is an opcode, or a `let` that lists some.
    fn opcodes(&mut self, names: &[Symbol]) -> Result<IndexSet<Opcode>> {
        let mut opcodes = IndexSet::new();
        for &name in names {
            for member in self.call(name, &[], &Scope::default())?.spliced() {
                let code = member.value.single().ok().filter(|_| member.when.constant == Some(1));
                let varies = || refusal(format!("`{name}`, whose opcodes depend on the subtarget"));
                opcodes.insert(code.and_then(|code| self.settled_opcode(&code)).ok_or_else(varies)?);
            }
        }
        Ok(opcodes)
    }

    fn lines(
        &mut self,
        opcode: Opcode,
        written: &'a [Declaration<'a>],
        inherited: &[Line<'a>],
    ) -> Result<Vec<Line<'a>>> {
        let mut lines = Vec::new();
        for line in written {
            match line {
                Declaration::Rule(rule, form, arguments) => lines.push(Line::Rule(rule, form, arguments)),
                Declaration::If(condition, then, otherwise) => {
                    let holds =
                        self.condition(*condition, &Scope { opcode: Some(opcode), ..Scope::default() })?;
                    let then = self.lines(opcode, then, inherited)?;
                    lines.extend(either(holds, then, self.lines(opcode, otherwise, inherited)?));
                }
                _ if count(&lines) > LINES => break,
                _ => lines.extend_from_slice(inherited),
            }
        }
        Ok(lines)
    }

    /// The overlays' template that `action` runs on `opcode` where no rule names one.
    fn overlaid_expansion(&mut self, opcode: Opcode, action: Action) -> Result<Option<Symbol>> {
        let Some(name) = self.table.expansion(opcode, action) else { return Ok(None) };
        for &(written, names) in &self.catalog.expansions {
            if (written == Action::Lower || written == action) && self.opcodes(names)?.contains(&opcode) {
                return Ok(Some(name));
            }
        }
        Ok(Some(name).filter(|&name| self.catalog.is_overlaid(name)))
    }

    /// The answers of the target's own rules that now lead to a template of the overlays.
    fn redirections(&mut self, opcode: Opcode) -> Result<Vec<(Action, Symbol)>> {
        let mut found = Vec::new();
        for action in EXPANDING {
            let Some(name) = self.overlaid_expansion(opcode, action)? else { continue };
            if let Some(rule) = self.target_rules(opcode).find(|rule| rule.with().is_some()) {
                let message = format!(
                    "cannot export `{name}` as the expansion of {opcode}: in LLVM, nothing tells this rule from the others"
                );
                return Err(rule.diagnostic(message).with_help("name the template in a rule, after `with`"));
            }
            found.push((action, name));
        }
        Ok(found)
    }

    fn target_rules(&self, opcode: Opcode) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let table = self.table;
        table.rules(opcode).iter().map(|&id| table.rule(id)).filter(|rule| rule.is_built_in())
    }

    /// `follows_target` says whether the target's rules have had their turn.
    fn piece(&mut self, opcode: Opcode, lines: &[Line<'a>], follows_target: &mut bool) -> Result<Piece> {
        let mut piece = Piece::default();
        for run in lines.chunk_by(|a, b| matches!((a, b), (Line::Rule(..), Line::Rule(..)))) {
            match &run[0] {
                Line::Target => {
                    *follows_target = true;
                    self.add_target(opcode, &mut piece)?;
                }
                Line::If(condition, then, otherwise) => {
                    let mut other = *follows_target;
                    let then = self.piece(opcode, then, follows_target)?;
                    let otherwise = self.piece(opcode, otherwise, &mut other)?;
                    *follows_target |= other;
                    piece.rules += &branch(condition, &then.rules, &otherwise.rules);
                    piece.dispatch += &branch(condition, &then.dispatch, &otherwise.dispatch);
                    piece.has_template |= then.has_template || otherwise.has_template;
                }
                Line::Rule(..) => {
                    let mut calls = String::new();
                    for line in run {
                        let &Line::Rule(rule, form, arguments) = line else { continue };
                        let place = |error: gisel_mir::Diagnostic| {
                            if error.location().is_some() { error } else { rule.diagnostic(error.message()) }
                        };
                        if *follows_target {
                            self.check_after_target(opcode).map_err(place)?;
                        }
                        let own =
                            self.add_rule(opcode, (rule, form, arguments), &mut piece).map_err(place)?;
                        calls += &format!("{}{}\n", comment("//", &rule.comment()), own.join("\n"));
                    }
                    piece.rules += &format!("Rules\n{};\n", indent(&indent(&calls)).trim_end());
                }
            }
        }
        Ok(piece)
    }

    /// LLVM answers `Unsupported` when no rule matches, so a plugin cannot tell that from a rule that says so.
    fn check_after_target(&self, opcode: Opcode) -> Result<()> {
        let refuses =
            self.target_rules(opcode).any(|rule| rule.text().starts_with(Action::Unsupported.name()));
        match self.form == ExportForm::Plugin && refuses {
            true => Err(refusal(format!(
                "a rule after `inherited` in a plugin, since {opcode} has an `unsupported` rule"
            ))),
            false => Ok(()),
        }
    }

    fn add_target(&mut self, opcode: Opcode, piece: &mut Piece) -> Result<()> {
        let is_plugin = self.form == ExportForm::Plugin;
        let mut note = String::new();
        for (action, name) in self.redirections(opcode)? {
            let (answer, run) =
                (format!("answers(Target, LegalizeActions::{action:?})"), self.run_template(opcode, name)?);
            piece.has_template = true;
            if is_plugin {
                piece.rules += &format!("Rules.customIf({answer});\n");
                piece.dispatch += &branch(&Code::atom(Sort::Bool, format!("{answer}(Query)")), &run, "");
            } else if !piece.dispatch.ends_with(&run) {
                note += if action == Action::Lower { ", with custom in the place of lower" } else { "" };
                piece.dispatch += &run;
            }
        }
        if is_plugin {
            piece.rules += "inherit(Rules, Target);\n";
            piece.dispatch +=
                "if (answers(Target, LegalizeActions::Custom)(Query))\n  return std::nullopt;\n";
        } else {
            piece.rules += &format!("// The target's own rules go here{note}.\n");
            if self.target_rules(opcode).any(|rule| rule.text().starts_with(Action::Custom.name())) {
                piece.dispatch += "// The target's own custom cases go here.\n";
            }
        }
        Ok(())
    }

    /// Gives the rule's calls, and adds its case to `piece`.
    fn add_rule(
        &mut self,
        opcode: Opcode,
        (rule, form, arguments): (&Rule, &str, &[(Kind, Expression<'_>)]),
        piece: &mut Piece,
    ) -> Result<Vec<String>> {
        let (kinds, written): (Vec<Kind>, Vec<Expression>) = arguments.iter().copied().unzip();
        let values = self.values(&written, &Scope::default())?;
        let selection = selection(form, &values)?;
        if rule.with().is_some() && selection.as_ref().is_none_or(|it| !EXPANDING.contains(&it.action)) {
            return Err(refusal(format!("`with` after `{form}`")));
        }
        let Some(selection) = selection else {
            return Ok(vec![changing_rule(form, &kinds, &values)?]);
        };
        let action = selection.action;
        if !EXPANDING.contains(&action) {
            return Ok(selection.calls(action));
        }
        let Some(name) = rule.with().or(self.overlaid_expansion(opcode, action)?) else {
            if self.table.expansion(opcode, action).is_none() && self.table.lowering(opcode).is_some() {
                return Err(refusal(format!(
                    "`{action}` of {opcode}: llc cannot do that; name the template after `with`"
                )));
            }
            if action == Action::Custom {
                piece.dispatch += &branch(&selection.condition, "return std::nullopt;\n", "");
            }
            return Ok(selection.calls(action));
        };
        piece.has_template = true;
        piece.dispatch += &branch(&selection.condition, &self.run_template(opcode, name)?, "");
        Ok(selection.calls(Action::Custom))
    }
}

/// The statements that give `opcodes` their `rules`.
fn chain(opcodes: &[String], rules: &str) -> String {
    let listed = if let [only] = opcodes { only.clone() } else { format!("{{{}}}", opcodes.join(", ")) };
    let builder = format!("LI.getActionDefinitionsBuilder({listed})");
    let mut statements = rules.lines().filter(|line| !line.starts_with([' ', '/']));
    match (rules.strip_prefix("Rules\n"), statements.nth(1)) {
        (Some(calls), None) => format!("{builder}\n{calls}"),
        _ if !uses(rules, "Rules") => format!("{builder};\n{rules}"),
        _ => format!("{{\n  LegalizeRuleSet &Rules = {builder};\n{}}}\n", indent(rules)),
    }
}

/// `then` if `condition` holds and `otherwise` if not, with the lines that both end in outside the `if`.
fn either<'a>(condition: Code, mut then: Vec<Line<'a>>, mut otherwise: Vec<Line<'a>>) -> Vec<Line<'a>> {
    if let Some(value) = condition.constant {
        return if value != 0 { then } else { otherwise };
    }
    let shared = then.iter().rev().zip(otherwise.iter().rev()).take_while(|(a, b)| a == b).count();
    let rest = then.split_off(then.len() - shared);
    otherwise.truncate(otherwise.len() - shared);
    [vec![Line::If(condition, then, otherwise)], rest].concat()
}

fn count(lines: &[Line<'_>]) -> usize {
    let nested = |line: &Line| {
        if let Line::If(_, then, otherwise) = line { count(then) + count(otherwise) } else { 0 }
    };
    lines.len() + lines.iter().map(nested).sum::<usize>()
}

impl PartialEq for Line<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Line::Rule(a, ..), Line::Rule(b, ..)) => std::ptr::eq(*a, *b),
            (Line::If(a, then, otherwise), Line::If(b, c, d)) => {
                a.text == b.text && then == c && otherwise == d
            }
            _ => matches!((self, other), (Line::Target, Line::Target)),
        }
    }
}
