//! Instructions.

use smallvec::SmallVec;

use super::Parser;
use super::cursor::Parsed;
use crate::{
    Block, Dst, Flags, Inst, MemOperand, Opcode, OpcodeInfo, Operand, Position, Properties, Signature, Symbol,
};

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

impl<'s> Parser<'s> {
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
        let start = self.cursor.at;
        let opcode = self.opcode(num_defs)?;
        // Only code for scalable vectors asks for their length.
        if let (crate::op::G_VSCALE, Some(refusal)) =
            (opcode, self.dialect.vector_refusal().filter(|_| !self.dialect.is_open()))
        {
            return Err(self.cursor.error_since(start, refusal).into_unsupported());
        }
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
                let access = self.memory_operand(inst, memory.len());
                memory.push(access.map_err(|error| self.perhaps_later(error))?);
            }
            self.function.set_memory(inst, &memory);
        }
        match self.cursor.peek() {
            b'\n' | b';' => Ok(()),
            b'{' => Err(self.cursor.error_here("bundles are not supported").into_unsupported()),
            _ => Err(self.cursor.expected("`,` or the end of the line")),
        }
    }

    /// Makes an instruction of the operands that were read.
    #[inline]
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
    fn opcode(&mut self, num_defs: usize) -> Parsed<Opcode> {
        let start = self.cursor.at;
        let name = self.cursor.word();
        self.dialect.opcode(name).map_or_else(|| self.unlisted_opcode(name, start, num_defs), Ok)
    }

    /// An unknown flag may change what an opcode means, so the two together are one unknown operation.
    fn unknown_operation(&mut self, mut name: &'s str, start: usize, num_defs: usize) -> Option<Opcode> {
        let (mut cursor, has_flags) = (self.cursor, name.starts_with(|c: char| c.is_ascii_lowercase()));
        while name.starts_with(|c: char| c.is_ascii_lowercase()) {
            name = cursor.word();
        }
        let is_generic = name.starts_with("G_");
        (is_generic || has_flags && name.starts_with(|c: char| c.is_ascii_uppercase())).then_some(())?;
        self.cursor = cursor;
        let has_effects = self.dialect.opcode(name).map_or(!is_generic, |it| it.is(Properties::SIDE_EFFECTS));
        let properties =
            if has_effects || num_defs == 0 { Properties::SIDE_EFFECTS } else { Properties::empty() };
        Some(Opcode::intern(OpcodeInfo::new(cursor.since(start).trim_end(), Signature::UNTYPED, properties)))
    }

    /// Any other name in capitals is a machine instruction, unless it looks like a misspelled opcode.
    fn unlisted_opcode(&mut self, name: &'s str, start: usize, num_defs: usize) -> Parsed<Opcode> {
        if self.dialect.is_open()
            && let Some(opcode) = self.unknown_operation(name, start, num_defs)
        {
            return Ok(opcode);
        }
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
