//! The addresses of stack objects, globals and pooled constants.

use std::hash::BuildHasher;

use gisel_mir::{Function, Operand, StackObject, StackSlot};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Bits, Execution, Memory, Stop};

/// Where the stack objects of a function lie.
#[derive(Clone, Default)]
pub(crate) struct Frame {
    offsets: FxHashMap<StackSlot, u64>,
    /// The start of each object, and its size rounded up to its alignment.
    extents: Vec<(u64, u64)>,
    /// Where the last object ends.
    end: u64,
}

impl Frame {
    pub fn new(function: &Function) -> Frame {
        let mut frame = Frame::default();
        function.stack.iter().for_each(|(slot, object)| frame.push(slot, object.size, object.align));
        frame
    }

    /// Layouts in which an object that both functions have lies at one place, whatever its number.
    pub fn shared(original: &Function, candidate: &Function) -> [Frame; 2] {
        let (mut first, mut second) = (Frame::default(), Frame::default());
        let mut unmatched: Vec<(StackSlot, &StackObject)> = candidate.stack.iter().collect();
        for (slot, object) in &original.stack {
            let twin = unmatched.iter().position(|(_, it)| (it.name, it.size) == (object.name, object.size));
            let twin = twin.map(|at| unmatched.remove(at));
            first.push(slot, object.size, object.align.max(twin.map_or(1, |(_, it)| it.align)));
            second.offsets.extend(twin.map(|(twin, _)| (twin, first.offsets[&slot])));
        }
        (second.end, second.extents) = (first.end, first.extents.clone());
        unmatched.into_iter().for_each(|(slot, object)| second.push(slot, object.size, object.align));
        [first, second]
    }

    fn push(&mut self, slot: StackSlot, size: u64, align: u64) {
        let start = self.end.checked_next_multiple_of(align).unwrap_or(self.end);
        self.offsets.insert(slot, start);
        let size = size.checked_next_multiple_of(align).unwrap_or(size);
        self.extents.push((start, size));
        self.end = start.saturating_add(size);
    }

    /// Whether the `size` bytes at `offset` lie within one object.
    pub fn contains(&self, offset: &Bits, size: u32) -> Bits {
        let rooms = self
            .extents
            .iter()
            .filter_map(|&(start, extent)| Some((start, extent.checked_sub(size.into())?)));
        Bits::any_of(
            rooms.map(|(start, room)| offset.sub(&offset.like(start)).is_below(room.saturating_add(1))),
        )
    }
}

impl Execution<'_, '_> {
    /// The address that a global, a stack object or another symbolic operand stands for.
    /// A symbol's address is a hash of its name.
    #[doc(hidden)]
    pub fn address_of(&self, operand: Operand, width: u32) -> Result<Bits, Stop> {
        let scatter = |name: &str| symbol_address(FxBuildHasher.hash_one(name), width);
        let plus = |base: Bits, offset: i64| base.add(&Bits::new(64, offset as u64).sext(width));
        match operand {
            Operand::Stack(slot) => {
                let offset = self.machine.frame.offsets.get(&slot).ok_or_else(|| self.malformed())?;
                Ok(plus(Memory::stack_base(width), *offset as i64))
            }
            Operand::Global(name, offset) => Ok(plus(scatter(name.as_str()), offset)),
            Operand::Verbatim(text) => Ok(match text.as_str().split_once('.') {
                Some(("%const", id)) if let Ok(id) = id.parse() => pool_address(id, width),
                // Its number changes each time that llc reads it.
                Some(("%fixed-stack", id)) => {
                    let offset = self.machine.function.header.get(&format!("fixedStack.{id}.offset"));
                    plus(scatter("fixedStack"), offset.and_then(|it| it.parse().ok()).unwrap_or(0))
                }
                _ => scatter(text.as_str()),
            }),
            _ => Err(self.malformed()),
        }
    }

    /// The `size` bytes at `address`, if they lie within a scalar of the constant pool.
    pub(super) fn pooled_bytes(&self, address: &Bits, size: u32) -> Option<Bits> {
        self.machine.function.header.pooled_constants().find_map(|(id, value)| {
            let offset = address.sub(&pool_address(id, address.width())).to_u64()?;
            let value = Bits::from(value);
            let fits = offset.checked_add(size.into())? <= (value.width() / 8).into();
            fits.then(|| value.extract(offset as u32 * 8, size * 8))
        })
    }
}

/// Symbols lie 64 KiB apart. A space that is too small for that is cut into 1,024 parts, and they get the upper half.
fn symbol_address(hash: u64, width: u32) -> Bits {
    Bits::new(
        width,
        if width < 32 { (512 + hash % 448) << width.saturating_sub(10) } else { (hash % 0x3ffe + 2) << 16 },
    )
}

/// The entries of the constant pool lie in order above the addresses of the symbols.
fn pool_address(id: u32, width: u32) -> Bits {
    let id = u64::from(id);
    Bits::new(width, if width < 32 { (960 + id) << width.saturating_sub(10) } else { (0x4000 + id) << 16 })
}
