//! Memory operands.

use smallvec::SmallVec;

use super::Parser;
use super::cursor::Parsed;
use super::types::too_wide;
use crate::{AtomicOrdering, Inst, MemBase, MemFlags, MemOperand, Symbol, Type};

/// In the order in which llc prints them.
const ALIAS_METADATA: [&str; 4] = ["tbaa", "alias.scope", "noalias", "noalias.addrspace"];

impl Parser<'_> {
    /// Reads the memory operand number `index` of `inst`.
    pub(super) fn memory_operand(&mut self, inst: Inst, index: usize) -> Parsed<MemOperand> {
        self.cursor.expect("(")?;
        let mut access = self.access()?;
        if self.cursor.eat_word(access.flags.preposition()) {
            access.base = self.base()?;
            access.offset = self.cursor.offset()?;
        }
        match self.details(&mut access)? {
            Some(space) => access.address_space = space,
            None if access.base != MemBase::Unknown => self.without_space.push((inst, index)),
            None => {}
        }
        self.cursor.expect(")")?;
        Ok(access)
    }

    /// Everything before the address.
    fn access(&mut self) -> Parsed<MemOperand> {
        let cursor = &mut self.cursor;
        let mut access = MemOperand::new(MemFlags::empty(), Type::NONE, 1, 0);
        let mut target_flags: SmallVec<[&str; 2]> = SmallVec::new();
        let qualifier =
            |word: &str| MemFlags::from_keyword(word).filter(|&it| !MemFlags::DIRECTIONS.contains(it));
        loop {
            match cursor.keyword(qualifier) {
                Some(qualifier) => access.flags |= qualifier,
                None if cursor.peek() == b'"' => target_flags.push(cursor.quotable_name()?),
                None => break,
            }
        }
        access.target_flags = (!target_flags.is_empty()).then(|| Symbol::new(&target_flags.join(" ")));
        access.flags.set(MemFlags::LOAD, cursor.eat_word("load"));
        access.flags.set(MemFlags::STORE, cursor.eat_word("store"));
        if !access.flags.intersects(MemFlags::DIRECTIONS) {
            return Err(cursor.expected("`load` or `store`"));
        }
        if cursor.eat_word("syncscope") {
            cursor.expect("(")?;
            access.sync_scope =
                Some(cursor.quotable_name()?).filter(|&scope| scope != "\"\"").map(Symbol::new);
            cursor.expect(")")?;
        }
        let ordering =
            |word: &str| AtomicOrdering::from_name(word).filter(|&it| it != AtomicOrdering::NotAtomic);
        access.ordering = cursor.keyword(ordering).unwrap_or_default();
        access.failure_ordering = cursor.keyword(ordering).unwrap_or_default();
        access.ty = self.memory_type()?;
        access.base_align = access.ty.bytes().next_power_of_two().into();
        Ok(access)
    }

    fn memory_type(&mut self) -> Parsed<Type> {
        let start = self.cursor.at;
        if self.cursor.eat("(") {
            let ty = self.cursor.ty(self.dialect)?;
            self.cursor.expect(")")?;
            return Ok(ty);
        }
        if self.cursor.eat_word("unknown-size") {
            return Ok(Type::NONE);
        }
        match self.cursor.number::<u32>("a type in parentheses, such as `(s32)`")? {
            bytes if bytes <= Type::MAX_BITS / 8 => Ok(Type::scalar(8 * bytes)),
            _ => Err(self.cursor.error_since(start, too_wide()).into_unsupported()),
        }
    }

    fn base(&mut self) -> Parsed<MemBase> {
        let start = self.cursor.at;
        if self.cursor.looks_at("%stack.") {
            return self.stack_reference().map(MemBase::Stack);
        }
        if self.cursor.looks_at("%fixed-stack.") {
            return self.fixed_stack_reference().map(MemBase::Pseudo);
        }
        let kind = if self.cursor.strip("%ir.") || self.cursor.strip("@") {
            self.cursor.quotable_name()?;
            MemBase::Value
        } else if self.cursor.peek() == b'`' {
            self.cursor.skip_quoted()?;
            MemBase::Value
        } else {
            match self.cursor.word() {
                "unknown-address" => return Ok(MemBase::Unknown),
                "stack" | "got" | "jump-table" | "constant-pool" => {}
                "call-entry" | "custom" => drop(self.cursor.verbatim(b",+")?),
                _ => {
                    self.cursor.at = start;
                    return Err(self.cursor.expected("an address such as `%ir.name` or `unknown-address`"));
                }
            }
            MemBase::Pseudo
        };
        let base = kind(Symbol::new(self.cursor.since(start).trim_end()));
        self.cursor.skip_spaces();
        Ok(base)
    }

    /// Everything after the address. Gives the address space, if one is written.
    fn details(&mut self, access: &mut MemOperand) -> Parsed<Option<u32>> {
        let cursor = &mut self.cursor;
        let mut space = None;
        let mut metadata = [None; ALIAS_METADATA.len()];
        while cursor.eat(",") {
            let start = cursor.at;
            match (cursor.strip("!"), cursor.word()) {
                (false, key @ ("align" | "basealign")) => {
                    access.base_align = cursor.number("an alignment")?;
                    if !access.base_align.is_power_of_two() {
                        return Err(cursor.error_since(start, "an alignment is a power of two"));
                    }
                    if key == "align" && access.align() != access.base_align {
                        return Err(
                            cursor.error_since(start, "the offset is not a multiple of this alignment")
                        );
                    }
                }
                (false, "addrspace") => space = Some(cursor.number("an address space")?),
                (true, "range") => access.range = Some(Symbol::new(cursor.verbatim(b",")?)),
                (true, key) if let Some(place) = ALIAS_METADATA.iter().position(|&known| known == key) => {
                    cursor.verbatim(b",")?;
                    metadata[place] = Some(cursor.since(start).trim_end());
                }
                _ => {
                    cursor.at = start;
                    return Err(
                        cursor.expected("`align`, `basealign`, `addrspace` or metadata such as `!range`")
                    );
                }
            }
        }
        access.alias_metadata = match metadata.into_iter().flatten().collect::<SmallVec<[&str; 4]>>()[..] {
            [] => None,
            [only] => Some(Symbol::new(only)),
            ref several => Some(Symbol::new(&several.join(", "))),
        };
        Ok(space)
    }

    /// This waits for the end of the body, because a pointer may get its type below its use.
    pub(super) fn infer_address_spaces(&mut self) {
        for &(inst, index) in &self.without_space {
            let space = self.implied_space(self.function.memory(inst)[index].base, inst, index);
            self.function.memory_mut(inst)[index].address_space = space;
        }
    }

    /// llc takes the address space from the base. Where the IR does not tell it, the instruction's
    /// own pointer does.
    fn implied_space(&self, base: MemBase, inst: Inst, index: usize) -> u32 {
        let function = &self.function;
        let pointers = function.source_regs(inst).map(|reg| function.ty(reg));
        let stored = usize::from(function.opcode(inst) == crate::op::G_STORE);
        let pointer = pointers.skip(stored).filter(|ty| ty.is_pointer()).nth(index);
        match (base, pointer.map_or(0, Type::address_space)) {
            (_, 0) => 0,
            (MemBase::Value(name), space) => self.space_of_value(name.as_str()).unwrap_or(space),
            (_, space) => space,
        }
    }

    fn space_of_value(&self, name: &str) -> Option<u32> {
        let header = &self.function.header;
        match name.strip_prefix("%ir.") {
            Some(name) => header.ir()?.argument(name)?.address_space(),
            None => Some(header.module().global(name.strip_prefix('@')?)?.address_space),
        }
    }
}
