//! Loops that make a divergent operand uniform.
//!
//! The head of such a loop reads the first active lane's value, and switches on the lanes that have the same.
//! Those run the body and drop out. So each lane runs the body once, and with its own value, provided that the
//! head compares every word that it reads.

use gisel_interp::{Meaning, Operation};
use gisel_mir::op::*;
use gisel_mir::{Block, Function, Inst, Predicate, Reg};

use super::banks::is_exec;
use super::hardware::name_of;

/// A register, and the number of one of its 32-bit words.
type Word = (Reg, u32);

/// What `inst` means if it is part of the machinery of such a loop.
pub(super) fn meaning(function: &Function, inst: Inst) -> Option<Meaning> {
    let name = name_of(function, inst);
    let steers = matches!(name, "SI_WATERFALL_LOOP" | "llvm.amdgcn.ballot")
        || name.starts_with("S_AND_SAVEEXEC")
        || name.starts_with("S_") && name.ends_with("_term");
    let reads = matches!(name, "llvm.amdgcn.readfirstlane" | "V_READFIRSTLANE_B32");
    if !steers && !reads {
        return None;
    }
    let found = function.insts().filter_map(|it| Waterfall::ending_in(function, it));
    let mut found =
        found.filter(|it| it.machinery.contains(&inst) || function.block_of(inst) == Some(it.head));
    let waterfall = found.next()?;
    Some(match () {
        _ if !reads => return waterfall.machinery.contains(&inst).then_some(Meaning::Nothing),
        _ if waterfall.compares(function, inst) => Meaning::Operation(Operation::generic(COPY)?),
        _ => Meaning::Operation(Operation::generic(G_IMPLICIT_DEF)?),
    })
}

struct Waterfall {
    head: Block,
    /// Whether a lane has the value that was read.
    matches: Reg,
    /// The instructions that only steer the execution mask.
    machinery: [Inst; 5],
}

impl Waterfall {
    /// `None` unless `jump` closes a loop that drops the lanes which it has served, and then restores the mask.
    fn ending_in(function: &Function, jump: Inst) -> Option<Waterfall> {
        (function.opcode(jump).name() == "SI_WATERFALL_LOOP").then_some(())?;
        let find = |block: Block, start: &str| {
            function.block_insts(block).find(|&it| function.opcode(it).name().starts_with(start))
        };
        let source = |inst: Inst, index: usize| function.source_regs(inst).nth(index);
        let writes_exec = |inst: &Inst| function.results(*inst).iter().any(|it| is_exec(function, it));
        let reads_exec =
            |inst: &Inst| function.sources(*inst).first().is_some_and(|it| is_exec(function, it));

        let (head, body) = (function.sources(jump).first()?.as_block()?, function.block_of(jump)?);
        let narrow = find(head, "S_AND_SAVEEXEC")?;
        let ballot = function.def(source(narrow, 0)?)?;
        let drop = find(body, "S_XOR_").filter(writes_exec).filter(reads_exec)?;
        let (exit, _) = *function.block(body).successors.iter().find(|(block, _)| *block != head)?;
        let restore = find(exit, "S_MOV_").filter(writes_exec)?;
        let save = function.def(source(restore, 0)?).filter(reads_exec)?;
        let is_whole = name_of(function, ballot) == "llvm.amdgcn.ballot"
            && function.def(source(drop, 1)?) == Some(narrow)
            && name_of(function, save).starts_with("S_MOV_")
            && ![head, body].map(Some).contains(&function.block_of(save));
        let machinery = [ballot, narrow, drop, jump, restore];
        is_whole.then_some(Waterfall { head, matches: source(ballot, 0)?, machinery })
    }

    /// Whether a lane is switched on only if it has all that `read` gives.
    fn compares(&self, function: &Function, read: Inst) -> bool {
        let (mut conditions, mut equal) = (vec![self.matches], Vec::new());
        while let Some(condition) = conditions.pop() {
            let Some(inst) = function.def(condition) else { continue };
            match (function.opcode(inst), &Vec::from_iter(function.source_regs(inst))[..]) {
                (G_AND | COPY, sources) => conditions.extend(sources),
                (G_ICMP, &[a, b]) if function.predicate(inst) == Some(Predicate::Eq) => {
                    equal.extend(words(function, a).zip(words(function, b)));
                }
                _ => {}
            }
        }
        let Some((result, source)) = function.defs(read).zip(function.source_regs(read)).next() else {
            return false;
        };
        let mut pairs = words(function, result).zip(words(function, source));
        pairs.all(|(a, b)| equal.contains(&(a, b)) || equal.contains(&(b, a)))
    }
}

/// Where each word of `reg` is first defined.
fn words(function: &Function, reg: Reg) -> impl Iterator<Item = Word> {
    let earlier = |&word: &Word| moved_from(function, word);
    (0..function.ty(reg).bits().div_ceil(32))
        .filter_map(move |index| std::iter::successors(Some((reg, index)), earlier).last())
}

fn moved_from(function: &Function, (reg, index): Word) -> Option<Word> {
    let inst = function.def(reg).filter(|_| !function.is_physical(reg))?;
    let size =
        |reg: Reg| Some(function.ty(reg).bits()).filter(|it| it % 32 == 0 && *it > 0).map(|it| it / 32);
    let first = function.source_regs(inst).next().filter(|&it| !function.is_physical(it))?;
    match function.opcode(inst) {
        COPY | G_BITCAST | G_PTRTOINT | G_INTTOPTR => Some((first, index)),
        G_UNMERGE_VALUES => {
            Some((first, function.defs(inst).position(|it| it == reg)? as u32 * size(reg)? + index))
        }
        G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => {
            Some((function.source_regs(inst).nth((index / size(first)?) as usize)?, index % size(first)?))
        }
        _ => None,
    }
}
