//! The list of rules that each opcode ends up with, on all subtargets at once.

use std::rc::Rc;

use gisel_mir::{Opcode, Symbol};
use gisel_rules::view::Declaration;
use indexmap::{IndexMap, IndexSet};

use super::rule::Written;
use crate::export::cpp::code::Code;
use crate::export::edits::{Edits, Name, in_lines};
use crate::export::error::{Result, locate, refusal};
use crate::export::expression::{Expressions, Scope};

/// How many rules and `if`s an opcode's list may have, once each `inherited` is written out.
const LINES: usize = 10_000;
/// How deeply its `if`s may nest.
const DEPTH: usize = 200;

#[derive(Clone)]
pub enum Line<'a> {
    Rule(Written<'a>),
    /// The rules that LLVM has, which stay as they are.
    Target(Rc<Vec<Line<'a>>>),
    If(Rc<Choice<'a>>),
}

pub struct Choice<'a> {
    pub condition: Code,
    pub then: Vec<Line<'a>>,
    pub otherwise: Vec<Line<'a>>,
    size: Size,
}

#[derive(Clone, Copy, Default)]
struct Size {
    lines: usize,
    depth: usize,
}

#[derive(Default)]
pub struct List<'a> {
    pub lines: Vec<Line<'a>>,
    /// Whether it is no longer LLVM's.
    pub is_changed: bool,
    /// The new definitions that LLVM's rules in it use.
    pub edits: Vec<Name>,
}

/// The list of each opcode: first those that the exported blocks name, in their order.
pub fn lists<'a>(expressions: &mut Expressions<'a>, edits: &Edits) -> Result<IndexMap<Opcode, List<'a>>> {
    let (catalog, mut lists) = (expressions.catalog, IndexMap::<Opcode, List>::new());
    let mut changed = IndexSet::new();
    for block in &catalog.blocks {
        let (names, written) = block.it;
        let holds = expressions.all_hold(&block.conditions)?;
        if block.is_llvms
            && let Some(edit) = edits.behind(names.iter().copied().map(Name::Let)).next()
        {
            return Err(block
                .place
                .error(format!("cannot export a new `{}`, which lists these opcodes", edit.symbol())));
        }
        let used = Vec::from_iter(edits.behind(if block.is_llvms { in_lines(written) } else { Vec::new() }));
        for opcode in opcodes(expressions, names).map_err(locate(block.place))? {
            let list = lists.entry(opcode).or_default();
            if !block.is_llvms && changed.insert(opcode) {
                list.close(catalog.is_whole);
                list.is_changed = true;
            }
            let (before, mut inherits) = (std::mem::take(&mut list.lines), holds.truth().is_none());
            let after = lines(expressions, (opcode, block.is_llvms), written, (&before, &mut inherits))?;
            list.lines = either(holds.clone(), after, before);
            list.edits.retain(|_| inherits);
            list.edits.extend(&used);
            if is_too_large(&list.lines) {
                return Err(block.place.error(format!(
                    "cannot export more than {LINES} rules for {opcode}, or `if`s {DEPTH} deep"
                )));
            }
        }
    }
    let others =
        Vec::from_iter(catalog.table.dialect().opcodes().into_iter().filter(|it| !changed.contains(it)));
    others.iter().for_each(|&opcode| lists.entry(opcode).or_default().close(catalog.is_whole));
    Ok(changed.into_iter().chain(others).filter_map(|opcode| lists.swap_remove_entry(&opcode)).collect())
}

impl List<'_> {
    /// Ends LLVM's part of the list. That is written out only if it uses an edited `let`.
    fn close(&mut self, is_whole: bool) {
        self.is_changed = !self.edits.is_empty();
        if !self.is_changed && !is_whole {
            self.lines = vec![Line::Target(std::mem::take(&mut self.lines).into())];
        }
    }
}

/// The opcodes that `names` stand for. A name is an opcode, or a `let` that lists some.
pub fn opcodes(expressions: &mut Expressions<'_>, names: &[Symbol]) -> Result<IndexSet<Opcode>> {
    let mut opcodes = IndexSet::new();
    for &name in names {
        for member in expressions.call(name, Vec::new(), &Scope::default())?.spliced() {
            let code = member.value.single().ok().filter(|_| member.when.truth() == Some(true));
            let varies = || refusal(format!("`{name}`, whose opcodes depend on the subtarget"));
            opcodes.insert(code.and_then(|code| code.opcode()).ok_or_else(varies)?);
        }
    }
    Ok(opcodes)
}

/// The lines of a block for one opcode. `inherits` is set if they hold the `inherited` ones.
fn lines<'a>(
    expressions: &mut Expressions<'a>,
    subject @ (opcode, is_llvms): (Opcode, bool),
    written: &'a [Declaration<'a>],
    (inherited, inherits): (&[Line<'a>], &mut bool),
) -> Result<Vec<Line<'a>>> {
    let mut all = Vec::new();
    for line in written {
        match line {
            Declaration::Rule(rule, form, arguments) => {
                all.push(Line::Rule(Written { rule, form, arguments, is_llvms }))
            }
            Declaration::If(condition, then, otherwise) => {
                let holds =
                    expressions.condition(*condition, &Scope { opcode: Some(opcode), ..Scope::default() })?;
                let then = lines(expressions, subject, then, (inherited, inherits))?;
                all.extend(either(
                    holds,
                    then,
                    lines(expressions, subject, otherwise, (inherited, inherits))?,
                ));
            }
            _ if all.len() > LINES => break,
            _ => {
                *inherits = true;
                all.extend_from_slice(inherited);
            }
        }
    }
    Ok(all)
}

/// `then` if `condition` holds and `otherwise` if not, with the lines that both share at either end outside the `if`.
fn either<'a>(condition: Code, mut then: Vec<Line<'a>>, mut otherwise: Vec<Line<'a>>) -> Vec<Line<'a>> {
    if let Some(holds) = condition.truth() {
        return if holds { then } else { otherwise };
    }
    let shared = then.iter().rev().zip(otherwise.iter().rev()).take_while(|(a, b)| a == b).count();
    let rest = then.split_off(then.len() - shared);
    otherwise.truncate(otherwise.len() - shared);
    let shared = then.iter().zip(&otherwise).take_while(|(a, b)| a == b).count();
    let (first, otherwise) = (Vec::from_iter(then.drain(..shared)), otherwise.split_off(shared));
    let [a, b] = [size(&then), size(&otherwise)];
    let size = Size { lines: a.lines + b.lines + 1, depth: a.depth.max(b.depth) + 1 };
    let choice = (size.lines > 1).then(|| Line::If(Choice { condition, then, otherwise, size }.into()));
    first.into_iter().chain(choice).chain(rest).collect()
}

fn size(lines: &[Line<'_>]) -> Size {
    lines.iter().fold(Size::default(), |all, line| match line {
        Line::If(choice) => {
            Size { lines: all.lines + choice.size.lines, depth: all.depth.max(choice.size.depth) }
        }
        _ => Size { lines: all.lines + 1, ..all },
    })
}

fn is_too_large(lines: &[Line<'_>]) -> bool {
    let size = size(lines);
    size.lines > LINES || size.depth > DEPTH
}

/// `lines`, with the target's own rules in the place of what stands for them.
pub fn written_out<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let write_out = |line: &Line<'a>| match line {
        Line::Target(own) => own.to_vec(),
        Line::If(choice) => {
            either(choice.condition.clone(), written_out(&choice.then), written_out(&choice.otherwise))
        }
        Line::Rule(_) => vec![line.clone()],
    };
    lines.iter().flat_map(write_out).collect()
}

/// Each line that is no `if`, with the condition under which it is there.
pub fn flattened<'l, 'a>(lines: &'l [Line<'a>], when: &Code) -> Vec<(Code, &'l Line<'a>)> {
    let flatten = |line: &'l Line<'a>| match line {
        Line::If(choice) => {
            let then = flattened(&choice.then, &when.clone().and(choice.condition.clone()));
            [then, flattened(&choice.otherwise, &when.clone().and(choice.condition.clone().not()))].concat()
        }
        line => vec![(when.clone(), line)],
    };
    lines.iter().flat_map(flatten).collect()
}

/// The rules among `lines`, apart from the target's, with the condition under which each is there.
pub fn rules_in<'a>(lines: &[Line<'a>]) -> Vec<(Code, Written<'a>)> {
    let rule = |(when, line): (Code, &Line<'a>)| {
        if let Line::Rule(rule) = line { Some((when, *rule)) } else { None }
    };
    flattened(lines, &Code::bool(true)).into_iter().filter_map(rule).collect()
}

impl PartialEq for Line<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Line::Rule(a), Line::Rule(b)) => std::ptr::eq(a.rule, b.rule),
            (Line::Target(a), Line::Target(b)) => Rc::ptr_eq(a, b),
            (Line::If(a), Line::If(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}
