//! The body: block labels, successors and live-ins.

use super::Parser;
use super::cursor::{Cursor, NAME, Parsed};
use crate::text::module::Entry;
use crate::{Block, BlockData};

impl Parser<'_> {
    pub(super) fn body(&mut self, entry: &Entry) -> Parsed<()> {
        self.cursor = Cursor::new(&self.document.source, entry.value..entry.range.end);
        self.cursor.skip_spaces();
        if !self.cursor.at_line_end() && !self.cursor.looks_at("''") {
            self.cursor.expect("|")?;
        }
        self.cursor.next_line();
        self.declare_blocks(entry.range.end)?;

        let mut current: Option<Block> = None;
        let mut has_successors = vec![false; self.blocks.len()];
        let mut labels_read = 0;
        while !self.cursor.is_done() {
            match (self.cursor.peek(), current) {
                (b'\n' | b';' | b'#', _) => {}
                (b'b', _) if self.cursor.looks_at("bb.") => {
                    current = Some(self.label(labels_read)?);
                    labels_read += 1;
                }
                (_, None) => return Err(self.cursor.expected("a block label such as `bb.0:`")),
                (b's', Some(block)) if self.cursor.eat_word("successors") => {
                    has_successors[labels_read - 1] = true;
                    self.successors(block)?;
                }
                (b'l', Some(block)) if self.cursor.eat_word("liveins") => self.live_ins(block)?,
                (_, Some(block)) => self.instruction(block)?,
            }
            self.cursor.next_line();
        }
        for (place, is_explicit) in has_successors.into_iter().enumerate() {
            if is_explicit {
                let block = self.function.blocks()[place];
                self.function.block_mut(block).normalize_probabilities();
            } else {
                self.function.infer_successors_at(place);
            }
        }
        Ok(())
    }

    /// Makes the blocks in the order of their labels, so that a branch can name a later one.
    fn declare_blocks(&mut self, end: usize) -> Parsed<()> {
        let (source, start) = (&self.document.source, self.cursor.at);
        for at in memchr::memmem::find_iter(&source.text.as_bytes()[start..end], "bb.").map(|at| start + at) {
            if at > start && !source.text[..at].trim_end_matches([' ', '\t']).ends_with('\n') {
                continue;
            }
            let mut cursor = Cursor::new(source, at + "bb.".len()..end);
            let number = cursor.digits().ok_or_else(|| cursor.expected("the block's number"))?;
            if self.blocks.insert(number, self.function.add_block()).is_some() {
                return Err(cursor.error_since(at, "an earlier block has this number"));
            }
        }
        Ok(())
    }

    /// Reads the label of the block at `place`.
    fn label(&mut self, place: usize) -> Parsed<Block> {
        let start = self.cursor.at;
        self.cursor.strip("bb.");
        let declared = self.cursor.digits().and_then(|number| self.blocks.get(&number).copied());
        let next = self.function.blocks().get(place).copied();
        let block = declared.filter(|_| declared == next);
        let block = block.ok_or_else(|| self.cursor.error_since(start, "a label must start its line"))?;
        let after_number = self.cursor.at;
        let mut name = if self.cursor.strip(".") { self.cursor.take(NAME) } else { "" };
        self.cursor.skip_spaces();
        let mut attributes = smallvec::SmallVec::<[&str; 2]>::new();
        if self.cursor.eat("(") {
            while self.cursor.peek() != b')' && !self.cursor.at_line_end() {
                match self.cursor.verbatim(b",")? {
                    "" => return Err(self.cursor.expected("an attribute of the block")),
                    text => match text.strip_prefix("%ir-block.") {
                        // A block that has a name in the IR goes by that name.
                        Some(ir) if !ir.starts_with(|c: char| c.is_ascii_digit() || c == '"') => name = ir,
                        _ => attributes.push(text),
                    },
                }
                self.cursor.eat(",");
            }
            self.cursor.expect(")")?;
        }
        let written = self.cursor.since(after_number).trim_end();
        self.function.block_mut(block).label = match (name, &attributes[..]) {
            ("", []) => None,
            (_, []) if written.len() == name.len() + ".".len() => Some(written.into()),
            ("", [only]) if written.starts_with(' ') && written.len() == only.len() + " ()".len() => {
                Some(written.into())
            }
            ("", _) => Some(format!(" ({})", attributes.join(", ")).into()),
            (_, []) => Some(format!(".{name}").into()),
            _ => Some(format!(".{name} ({})", attributes.join(", ")).into()),
        };
        self.cursor.expect(":")?;
        if self.cursor.at_line_end() { Ok(block) } else { Err(self.cursor.expected("the end of the line")) }
    }

    fn successors(&mut self, block: Block) -> Parsed<()> {
        self.block_list(block, |parser| {
            let successor = parser.block_reference()?;
            let mut weight = 0;
            if parser.cursor.eat("(") {
                weight = parser.cursor.number("a probability")?;
                parser.cursor.expect(")")?;
            }
            Ok(move |data: &mut BlockData| data.successors.push((successor, Some(weight))))
        })
    }

    fn live_ins(&mut self, block: Block) -> Parsed<()> {
        self.block_list(block, |parser| {
            if parser.cursor.peek() != b'$' {
                return Err(parser.cursor.expected("a physical register"));
            }
            let reg = parser.register()?;
            parser.cursor.skip_spaces();
            let mask = parser.cursor.eat(":").then(|| parser.cursor.number("a lane mask")).transpose()?;
            Ok(move |data: &mut BlockData| data.live_ins.push((reg, mask.filter(|&mask| mask != u64::MAX))))
        })
    }

    /// Reads `: item, item` up to the end of the line.
    fn block_list<Add: FnOnce(&mut BlockData)>(
        &mut self,
        block: Block,
        item: impl Fn(&mut Self) -> Parsed<Add>,
    ) -> Parsed<()> {
        if self.function.last_inst(block).is_some() {
            return Err(self.cursor.error_here("this list belongs before the block's first instruction"));
        }
        self.cursor.expect(":")?;
        while !self.cursor.at_line_end() {
            item(self)?(self.function.block_mut(block));
            if !self.cursor.at_line_end() {
                self.cursor.expect(",")?;
            }
        }
        Ok(())
    }
}
