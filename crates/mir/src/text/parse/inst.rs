//! Instructions.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Parser;
use super::cursor::Parsed;
use crate::{Block, Dst, Flags, Inst, MemOperand, Opcode, Operand, Position, Symbol};

/// The words that start what follows the operands.
const TRAILERS: [&str; 9] = [
    "debug-location",
    "debug-instr-number",
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
];

impl Parser<'_> {
    /// Reads `results = flags OPCODE operands, trailer :: memory`, and appends it to `block`.
    pub(super) fn instruction(&mut self, block: Block) -> Parsed<()> {
        self.offsets.push(self.cursor.at as u32);
        self.operands.clear();
        self.results()?;
        let num_defs = self.operands.len();
        let mut flags = Flags::empty();
        while self.cursor.peek().is_ascii_lowercase()
            && let Some(flag) = self.cursor.keyword(Flags::from_keyword)
        {
            flags |= flag;
        }
        let opcode = self.opcode()?;
        let trailer = self.sources(opcode)?;
        if num_defs > 1 {
            self.share_result_types(opcode, num_defs);
        }

        let inst = self.append(block, opcode, num_defs, flags);
        if trailer.is_some() {
            self.function.set_trailer(inst, trailer);
        }
        if self.cursor.eat("::") {
            let mut memory: SmallVec<[MemOperand; 2]> = SmallVec::new();
            while memory.is_empty() || self.cursor.eat(",") {
                memory.push(self.memory_operand(inst, memory.len())?);
            }
            self.function.set_memory(inst, &memory);
        }
        match self.cursor.peek() {
            b'\n' | b';' => Ok(()),
            b'{' => Err(self.cursor.error_here("bundles are not supported")),
            _ => Err(self.cursor.expected("`,` or the end of the line")),
        }
    }

    /// Makes an instruction of the operands that were read.
    #[inline(always)]
    fn append(&mut self, block: Block, opcode: Opcode, num_defs: usize, flags: Flags) -> Inst {
        if self.attrs.is_empty() {
            let (results, sources) = self.operands.split_at(num_defs);
            let results = results.iter().filter_map(|result| result.as_reg()).map(Dst::Reg);
            return self.function.insert_new(Position::End(block), opcode, results, sources, flags);
        }
        // A decoration can turn a source into a definition, so they come before the insertion.
        let inst = self.function.create_inst(opcode, num_defs, self.operands.iter().copied());
        self.function.set_flags(inst, flags);
        while let Some((index, attrs)) = self.attrs.pop() {
            self.function.set_operand_attrs(inst, index, attrs);
        }
        self.function.insert(inst, Position::End(block));
        inst
    }

    /// Adds the operands before the `=`, if there is one.
    #[inline]
    fn results(&mut self) -> Parsed<()> {
        while self.eat_register_operand()? {
            if !self.cursor.eat(",") {
                return self.cursor.expect("=");
            }
        }
        if self.operands.is_empty() { Ok(()) } else { Err(self.cursor.expected("a register")) }
    }

    /// llc prints `%1:_(s32), %2:_ = G_SDIVREM`, although it cannot read that itself.
    fn share_result_types(&mut self, opcode: Opcode, num_defs: usize) {
        let (signature, results) = (opcode.signature(), &self.operands[..num_defs]);
        for (index, result) in results.iter().enumerate() {
            let first =
                signature.type_index(index).and_then(|shared| results.get(signature.first_operand(shared)?));
            if let (Some(&Operand::Reg(first)), &Operand::Reg(reg)) = (first, result)
                && !self.function.ty(reg).is_valid()
                && !self.function.is_physical(reg)
                && !signature.is_variadic()
            {
                self.function.set_type(reg, self.function.ty(first));
            }
        }
    }

    /// Adds the operands after the opcode, and gives the trailer.
    #[inline]
    fn sources(&mut self, opcode: Opcode) -> Parsed<Option<Symbol>> {
        while !matches!(self.cursor.peek(), b'\n' | b';' | b':' | b'{') {
            if !self.eat_register_operand()? {
                if matches!(self.cursor.peek(), b'c' | b'd' | b'h' | b'm' | b'p')
                    && TRAILERS.contains(&self.cursor.peek_word())
                {
                    return Ok(Some(Symbol::new(self.cursor.verbatim(b"{")?)));
                }
                self.other_operand(opcode)?;
            }
            if !self.cursor.eat(",") {
                break;
            }
        }
        Ok(None)
    }

    #[inline]
    fn opcode(&mut self) -> Parsed<Opcode> {
        if let Some((opcode, rest)) = split_short_opcode(self.cursor.rest()) {
            self.cursor.skip_to(rest);
            self.cursor.skip_spaces();
            return Ok(opcode);
        }
        let start = self.cursor.at;
        let name = self.cursor.word();
        self.dialect.opcode(name).map_or_else(|| self.unlisted_opcode(name, start), Ok)
    }

    /// Any other name in capitals is a machine instruction, unless it looks like a slip.
    fn unlisted_opcode(&mut self, name: &str, start: usize) -> Parsed<Opcode> {
        if name.starts_with(|c: char| c.is_ascii_uppercase())
            && !name.starts_with("G_")
            && self.dialect.opcode(&format!("G_{name}")).is_none()
        {
            return Ok(Opcode::machine(name));
        }
        if name.is_empty() {
            return Err(self.cursor.expected("an opcode"));
        }
        let known = self.dialect.opcodes().into_iter().map(Opcode::name).chain(Flags::all().keywords());
        Err(self
            .cursor
            .error_since(start, format!("unknown opcode `{name:.60}`"))
            .with_suggestions(name, known))
    }
}

/// The built-in opcode that `text` starts with, if a space follows within 16 bytes. As one number,
/// such a name is found with no loop over its letters.
#[inline(always)]
fn split_short_opcode(text: &[u8]) -> Option<(Opcode, &[u8])> {
    static BY_NAME: LazyLock<FxHashMap<u128, Opcode>> = LazyLock::new(|| {
        let number = |name: &str| name.bytes().rfold(1, |number, byte| number << 8 | u128::from(byte));
        let short = Opcode::builtins().filter(|opcode| opcode.name().len() < 16);
        short.map(|opcode| (number(opcode.name()), opcode)).collect()
    });
    const ONES: u128 = u128::MAX / 0xff;
    let bytes = u128::from_le_bytes(*text.first_chunk()?);
    let zero_at_spaces = bytes ^ (ONES * u128::from(b' '));
    let spaces = zero_at_spaces.wrapping_sub(ONES) & !zero_at_spaces & ONES << 7;
    // A one stands in the place of the first space, so that the number tells the length too.
    let end = (spaces & spaces.wrapping_neg()) >> 7;
    let opcode = *BY_NAME.get(&(bytes & end.checked_sub(1)? | end))?;
    Some((opcode, &text[end.trailing_zeros() as usize / 8..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_finds_exactly_the_short_opcodes() {
        let rest = " %0, %1, %2, %3, %4";
        for opcode in Opcode::builtins() {
            let name = opcode.name();
            let expected = (name.len() < 16).then_some((opcode, rest.as_bytes()));
            assert_eq!(split_short_opcode(format!("{name}{rest}").as_bytes()), expected);
            for letter in ['\0', '\u{1}', '!', 'é'] {
                assert_eq!(split_short_opcode(format!("{name}{letter}{rest}").as_bytes()), None);
            }
        }
    }
}
