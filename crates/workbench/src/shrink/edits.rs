//! The edits that may make a function smaller.

use std::collections::{BTreeMap, VecDeque};
use std::iter::successors;
use std::ops::Range;
use std::rc::Rc;

use gisel_mir::{Builder, Flags, Function, Inst, Operand, Properties, Reg, Type, op};
use gisel_simulator::Subtarget;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::glue::{Frame, Glue};

/// The places of the instructions that a slice keeps, each with whether an input takes its place.
type Slice = BTreeMap<usize, bool>;

/// The results of one edit each, the boldest first. They are made on demand.
pub(super) fn of<'a>(
    function: &'a Function,
    subtarget: &'a Subtarget,
) -> impl Iterator<Item = Function> + 'a {
    let insts: Vec<Inst> = function.insts().collect();
    let editor =
        Rc::new(Editor { function, subtarget, places: insts.iter().copied().zip(0..).collect(), insts });
    let roots = || {
        function
            .insts()
            .filter(|&inst| function.is(inst, Properties::GENERIC) && !names_block(function, inst))
    };
    let mut near: Vec<_> =
        roots().flat_map(|root| [0, 1].map(|depth| editor.slice(root, depth))).flatten().collect();
    near.sort_by_key(|(_, slice)| (slice.values().filter(|&&is_replaced| !is_replaced).count(), slice.len()));
    let [slicer, builder] = [editor.clone(), editor.clone()];
    let whole = roots().filter_map(move |root| slicer.slice(root, usize::MAX));
    let slices = near.into_iter().chain(whole).map(move |(root, slice)| builder.only(root, &slice));
    let cuts = chunks(editor.insts.len()).map(move |chunk| editor.without(chunk));
    let flags =
        function.insts().flat_map(move |inst| function.flags(inst).iter().map(move |flag| (inst, flag)));
    let plain = flags
        .map(|(inst, flag): (Inst, Flags)| edited(function, |it| it.set_flags(inst, it.flags(inst) - flag)));
    let paths = function.header.paths().into_iter().filter(|path| path != "tracksRegLiveness");
    let headers = paths.map(|path| edited(function, |it| it.header.remove(&path)));
    slices.chain(cuts).chain([edited(function, |it| it.stack.clear())]).chain(plain).chain(headers)
}

pub(super) fn is_input(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) == op::COPY && function.source_regs(inst).all(|reg| function.is_physical(reg))
}

fn names_block(function: &Function, inst: Inst) -> bool {
    function.operands(inst).iter().any(|operand| matches!(operand, Operand::Block(_)))
}

fn edited(function: &Function, edit: impl FnOnce(&mut Function)) -> Function {
    let mut function = function.clone();
    edit(&mut function);
    function
}

/// The halves of `0..count`, then its quarters, and so on down to single places.
fn chunks(count: usize) -> impl Iterator<Item = Range<usize>> {
    let sizes = successors(Some(count.div_ceil(2).max(1)), |&size| (size > 1).then(|| size.div_ceil(2)));
    sizes.flat_map(move |size| (0..count).step_by(size).map(move |start| start..count.min(start + size)))
}

struct Editor<'a> {
    function: &'a Function,
    subtarget: &'a Subtarget,
    insts: Vec<Inst>,
    places: FxHashMap<Inst, usize>,
}

impl Editor<'_> {
    /// `root`, and what feeds it. Where possible, instructions that are more than `depth` steps away become inputs.
    fn slice(&self, root: Inst, depth: usize) -> Option<(Inst, Slice)> {
        let function = self.function;
        let definers = |inst| {
            function
                .source_regs(inst)
                .filter(|&reg| !function.is_physical(reg))
                .filter_map(|reg| function.def(reg))
        };
        let (mut slice, mut pending) =
            (Slice::new(), VecDeque::from_iter(definers(root).map(|inst| (inst, 1))));
        while let Some((inst, distance)) = pending.pop_front() {
            // Old inputs are renewed too, so that they get the first registers, unless that takes a cast. A constant is
            // as small as an input.
            let is_far = distance > depth && definers(inst).next().is_some();
            let is_replaced = (is_far || self.is_plain_input(inst) || names_block(function, inst))
                && self.can_replace(inst);
            if !is_replaced && names_block(function, inst) {
                return None;
            }
            if let std::collections::btree_map::Entry::Vacant(entry) = slice.entry(self.places[&inst]) {
                entry.insert(is_replaced);
                pending.extend(definers(inst).filter(|_| !is_replaced).map(|inst| (inst, distance + 1)));
            }
        }
        slice.remove(&self.places[&root]).is_none().then_some((root, slice))
    }

    /// One block with `slice`, then `root`, whose results are kept.
    fn only(&self, root: Inst, slice: &Slice) -> Function {
        let mut function = edited(self.function, Function::clear_blocks);
        let mut glue = Glue::new(Builder::in_new_block(&mut function), self.subtarget, Frame::Registers);
        if slice
            .iter()
            .any(|(&place, &is_replaced)| !is_replaced && is_input(self.function, self.insts[place]))
        {
            glue.next_word = self.first_free_word();
        }
        for (inst, is_replaced) in
            slice.iter().map(|(&place, &it)| (self.insts[place], it)).chain([(root, false)])
        {
            match is_replaced {
                true => self.replace(inst, &mut glue),
                false => glue.builder.function.insert(inst, glue.builder.position),
            }
        }
        glue.builder.keep(glue.exit, &[], &Vec::from_iter(self.function.defs(root)));
        tidied(function)
    }

    /// The function with inputs in place of the instructions of `chunk`, where that is possible.
    fn without(&self, chunk: Range<usize>) -> Function {
        let (old, mut function) = (self.function, self.function.clone());
        let is_cut =
            |&&inst: &&Inst| !is_input(old, inst) && !names_block(old, inst) && self.can_replace(inst);
        let cut: Vec<Inst> = self.insts[chunk].iter().filter(is_cut).copied().collect();
        cut.iter().for_each(|&inst| function.remove(inst));
        let position = function.start_of(function.blocks()[0]);
        let mut glue =
            Glue::new(Builder { function: &mut function, position }, self.subtarget, Frame::Registers);
        glue.next_word = self.first_free_word();
        cut.iter().for_each(|&inst| self.replace(inst, &mut glue));
        tidied(function)
    }

    /// Whether `inst` is an input that one of the convention's registers can hold as it is.
    fn is_plain_input(&self, inst: Inst) -> bool {
        let fits = |reg| self.subtarget.convention().register(0, self.function.ty(reg)).is_some();
        is_input(self.function, inst) && self.results(inst).all(fits)
    }

    fn can_replace(&self, inst: Inst) -> bool {
        self.results(inst).all(|reg| self.function.ty(reg).is_valid() && self.function.ty(reg).bits() > 0)
    }

    fn results(&self, inst: Inst) -> impl Iterator<Item = Reg> {
        self.function.defs(inst).filter(|&reg| !self.function.is_physical(reg))
    }

    /// Takes the results of `inst` from registers.
    fn replace(&self, inst: Inst, glue: &mut Glue) {
        for result in self.results(inst) {
            let input = glue.input(self.function.ty(result));
            let function = &mut *glue.builder.function;
            function.def(input).into_iter().for_each(|copy| function.set_operand(copy, 0, result));
        }
    }

    /// The first word of the convention's registers after all that the function reads.
    fn first_free_word(&self) -> u32 {
        const WORDS: u32 = 256;
        let (function, convention) = (self.function, self.subtarget.convention());
        let names = self
            .insts
            .iter()
            .flat_map(|&inst| function.source_regs(inst))
            .filter_map(|reg| function.reg_name(reg));
        let whole = |name: &'static str| {
            self.subtarget.table().convention().family(name).map_or(name, |it| it.0.as_str())
        };
        let units: FxHashSet<&str> = names.flat_map(|name| name.as_str().split('_')).map(whole).collect();
        let word = Type::scalar(convention.word_bits());
        let is_taken =
            |&first: &u32| convention.register(first, word).is_some_and(|name| units.contains(&*name));
        // A short list of registers starts again from its first.
        let end = (1..WORDS).find(|&first| convention.register(first, word) == convention.register(0, word));
        (0..end.unwrap_or(WORDS)).rfind(is_taken).map_or(0, |last| last + 1)
    }
}

/// `function` without the values that nothing uses, and with just the live-ins that it reads.
fn tidied(mut function: Function) -> Function {
    let is_unused = |function: &Function, inst| {
        function.num_defs(inst) > 0
            && function.defs(inst).all(|reg| !function.is_physical(reg) && function.num_uses(reg) == 0)
    };
    for inst in Vec::from_iter(function.insts()).into_iter().rev() {
        if is_unused(&function, inst) {
            function.remove(inst);
        }
    }
    let inputs = function
        .insts()
        .filter(|&inst| is_input(&function, inst))
        .flat_map(|inst| function.source_regs(inst));
    let live_ins = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(inputs.map(|reg| (reg, None))));
    function.block_mut(function.blocks()[0]).live_ins = live_ins;
    function
}
