//! One call of an intrinsic, as a recipe reads it: operands by name, and settings.

use std::ops::Range;
use std::sync::Arc;

use gisel_mir::{Function, Inst, Opcode, Operand, Symbol, counted};
use smallvec::SmallVec;

use super::Description;
use crate::Table;
use crate::eval::{Evaluator, Subject};
use crate::expr::Value;
use crate::syntax::{Count, Group, GroupKind};

/// An instruction that calls an intrinsic, and fits the operands that the rules list for it.
///
/// The errors are causes, in a user's words.
pub struct IntrinsicCall<'t> {
    table: &'t Table,
    description: Arc<Description>,
    groups: SmallVec<[(Symbol, Range<usize>); 12]>,
}

type Result<T> = std::result::Result<T, String>;

#[doc(hidden)]
impl Table {
    /// Reads `inst` by the `intrinsic` lines that cover it. If none lists operands, any will do.
    pub fn intrinsic_call(&self, function: &Function, inst: Inst) -> Result<IntrinsicCall<'_>> {
        let name = function.intrinsic(inst).ok_or("the instruction calls no intrinsic")?;
        let results = function.num_defs(inst);
        let sources = function.explicit_operands(inst).len().saturating_sub(results + 1);
        let fits = |kind, index: usize| match (kind, function.operands(inst)[index]) {
            (GroupKind::Register(_), Operand::Reg(reg)) => function.ty(reg).element_bits() > 0,
            (GroupKind::Immediate(_), Operand::Imm(_)) | (GroupKind::Any, _) => true,
            _ => false,
        };
        let description = self.catalog.describe(name).ok_or_else(|| format!("unknown intrinsic `{name}`"))?;
        let list = description.listed_on.map(|line| self.catalog.operands_on(line));
        let mut call = IntrinsicCall { table: self, description, groups: SmallVec::new() };
        if let Some(list) = list {
            let (of_results, of_sources) = list.groups.split_at(list.results);
            call.bind(of_results, 0..results, "result", &fits)?;
            call.bind(of_sources, results + 1..results + 1 + sources, "operand", &fits)?;
        }
        Ok(call)
    }
}

impl IntrinsicCall<'_> {
    /// The indices of the operands called `name`, among all of the instruction's. Empty if there is none.
    pub fn operands(&self, name: &str) -> Range<usize> {
        let group = self.groups.iter().find(|(own, _)| own.as_str() == name);
        group.map_or(0..0, |(_, indices)| indices.clone())
    }

    /// The opcode that the setting `name` gives, if the lines have that setting.
    pub fn opcode(&self, name: &str) -> Result<Option<Opcode>> {
        self.setting(name, "an opcode", |value| if let Value::Opcode(it) = *value { Some(it) } else { None })
    }

    /// The number that the setting `name` gives, if the lines have that setting.
    pub fn number(&self, name: &str) -> Result<Option<u32>> {
        self.setting(name, "an unsigned 32-bit integer", |value| value.int().ok()?.try_into().ok())
    }

    fn setting<T>(&self, name: &str, what: &str, convert: fn(&Value) -> Option<T>) -> Result<Option<T>> {
        let Some(setting) = self.description.settings.iter().rfind(|it| it.name.as_str() == name) else {
            return Ok(None);
        };
        let value = Evaluator::new(self.table, Subject::Subtarget).eval(setting.value, &[]);
        let value =
            value.map_err(|error| format!("the setting `{name}` has no value: {}", error.message()))?;
        convert(&value).map(Some).ok_or_else(|| format!("the setting `{name}` is {value}, not {what}"))
    }

    /// Shares the operands at `indices` out among `groups`. `fits` tells whether the one at an index is of a kind.
    fn bind(
        &mut self,
        groups: &[Group],
        indices: Range<usize>,
        noun: &str,
        fits: &impl Fn(GroupKind, usize) -> bool,
    ) -> Result<()> {
        let name = self.description.name;
        let bounds = groups.iter().map(|group| self.bounds(group.count));
        let bounds: SmallVec<[(usize, usize); 12]> = bounds.collect::<Result<_>>()?;
        let least: usize = bounds.iter().map(|&(least, _)| least).sum();
        let most = bounds.iter().fold(least, |most, &(_, more)| most.saturating_add(more));
        if !(least..=most).contains(&indices.len()) {
            let wanted = match most {
                usize::MAX => format!("at least {}", counted(least, noun)),
                _ if most == least => counted(least, noun),
                _ => format!("{least} to {most} {noun}s"),
            };
            return Err(format!("{name} needs {wanted}, not {}", indices.len()));
        }
        let (mut start, mut spare) = (indices.start, indices.len() - least);
        for (group, (least, more)) in groups.iter().zip(bounds) {
            let own = start..start + least + more.min(spare);
            (start, spare) = (own.end, spare.saturating_sub(more));
            let (label, what) = match group.kind {
                GroupKind::Any => continue,
                GroupKind::Register(label) => (label, "a register with a type"),
                GroupKind::Immediate(label) => (label, "a plain number"),
            };
            if let Some(misfit) = own.clone().find(|&index| !fits(group.kind, index)) {
                let place = misfit - indices.start + 1;
                return Err(format!("{name} needs {what} as {noun} {place}, `{label}`"));
            }
            self.groups.push((label, own));
        }
        Ok(())
    }

    /// How many operands a group has at least, and how many more it may have.
    fn bounds(&self, count: Count) -> Result<(usize, usize)> {
        Ok(match count {
            Count::Fixed(count) => (count, 0),
            Count::Setting(name) => (self.number(name.symbol.as_str())?.unwrap_or(0) as usize, 0),
            Count::UpTo(more) => (0, more),
        })
    }
}
