//! Prints functions as llc does. The common cases append bytes with no formatting machinery.

mod document;
mod inst;
mod memory;

use std::fmt;
use std::io::Write;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::{Block, Function, Inst, Reg, Symbol, Type};

/// How much of what a reader could infer is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// All successors, with their probabilities.
    #[default]
    Full,
    /// As with llc's `-simplify-mir`: no successors or probabilities that can be inferred.
    Simplified,
    /// As a person would write it: simplified, and without the list of registers.
    Brief,
}

/// The digits of each number below a thousand, with leading zeros. The first is the lowest byte.
static THREE_DIGITS: [u32; 1000] = {
    let (mut table, mut n) = ([0; 1000], 0);
    while n < table.len() {
        table[n] = u32::from_le_bytes([
            b'0' + (n / 100) as u8,
            b'0' + (n / 10 % 10) as u8,
            b'0' + (n % 10) as u8,
            0,
        ]);
        n += 1;
    }
    table
};

struct Printer<'a> {
    function: &'a Function,
    out: Vec<u8>,
    /// Whether each register shows its class, as in llc's messages.
    verbose: bool,
    /// Whether each result shows its type. llc leaves some out, and then cannot read its own text.
    types_each_result: bool,
    /// If registers and metadata are renumbered: the new number for each sigil and old number.
    numbers: Option<FxHashMap<(char, u64), u64>>,
    /// Most functions have few types.
    recent_types: [SpelledType; RECENT_TYPES],
}

const RECENT_TYPES: usize = 8;

#[derive(Clone, Copy, Default)]
struct SpelledType {
    ty: Type,
    /// The longest is `(<65535 x p16777215>)`.
    text: [u8; 24],
    len: usize,
}

impl Function {
    /// The function as a whole document, from `---` to `...`, that llc can load.
    /// [`Display`](fmt::Display) gives the same in the full style.
    pub fn print(&self, style: Style) -> String {
        self.printed(false, |printer| printer.document(style))
    }

    /// The lines under `body:`.
    pub fn display_body(&self) -> String {
        self.printed(false, |printer| printer.body(Style::Full))
    }

    /// One instruction as it stands in a body. It may have been removed.
    pub fn display_inst(&self, inst: Inst) -> String {
        self.printed(false, |printer| printer.inst(inst))
    }

    fn printed(&self, verbose: bool, print: impl FnOnce(&mut Printer)) -> String {
        let mut printer = Printer {
            function: self,
            out: Vec::new(),
            verbose,
            types_each_result: false,
            numbers: None,
            recent_types: Default::default(),
        };
        print(&mut printer);
        String::from_utf8(printer.out).expect("only text is printed")
    }
}

#[doc(hidden)]
impl Function {
    /// The body with virtual registers and metadata numbered as they appear, so that equal code gives equal text.
    pub fn display_renumbered(&self) -> String {
        self.printed(false, |printer| {
            printer.numbers = Some(FxHashMap::default());
            printer.body(Style::Full);
        })
    }

    /// One instruction as it stands in llc's messages: `%1:_(s32) = G_FTAN %0:_`.
    pub fn display_inst_verbose(&self, inst: Inst) -> String {
        self.printed(true, |printer| printer.inst(inst))
    }

    /// The name of a register: `%7`, `%sum` or `$r0`. It does not change while the function is edited.
    pub fn display_reg(&self, reg: Reg) -> String {
        self.printed(false, |printer| printer.reg(reg))
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.print(Style::Full))
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Printer<'_> {
    #[inline]
    fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    #[inline]
    fn texts<const N: usize>(&mut self, texts: [&str; N]) {
        texts.into_iter().for_each(|text| self.text(text));
    }

    #[inline]
    fn keywords(&mut self, keywords: impl Iterator<Item = &'static str>) {
        keywords.for_each(|keyword| self.texts([keyword, " "]));
    }

    /// Lets the YAML of the header print itself.
    fn yaml(&mut self, value: &crate::header::Node) {
        let mut text = String::new();
        value.print_flow(&mut text);
        self.text(&text);
    }

    /// For what is too rare to need a fast path.
    #[inline(never)]
    fn formatted(&mut self, value: impl fmt::Display) {
        write!(self.out, "{value}").expect("memory takes any text");
    }

    /// The first `len` of `bytes`. A copy of a fixed length is a single store, and needs no call.
    #[inline]
    fn first_of<const N: usize>(&mut self, bytes: &[u8; N], len: usize) {
        let end = self.out.len() + len;
        self.out.extend_from_slice(bytes);
        self.out.truncate(end);
    }

    #[inline]
    fn unsigned(&mut self, value: u64) {
        if value >= 1000 {
            return self.thousands(value);
        }
        let zeros = usize::from(value < 100) + usize::from(value < 10);
        self.first_of(&(THREE_DIGITS[value as usize] >> (8 * zeros)).to_le_bytes(), 3 - zeros);
    }

    fn thousands(&mut self, value: u64) {
        self.unsigned(value / 1000);
        self.first_of(&THREE_DIGITS[(value % 1000) as usize].to_le_bytes(), 3);
    }

    #[inline]
    fn number_after(&mut self, prefix: &str, value: u64) {
        self.text(prefix);
        self.unsigned(value);
    }

    fn signed(&mut self, value: i64) {
        if value < 0 {
            self.text("-");
        }
        self.unsigned(value.unsigned_abs());
    }

    fn hex(&mut self, value: u64, digits: u32) {
        self.text("0x");
        let digit = |place: u32| b"0123456789abcdef"[(value >> (4 * place)) as usize % 16];
        self.out.extend((0..digits).rev().map(digit));
    }

    fn offset(&mut self, offset: i64) {
        if offset != 0 {
            self.text(if offset < 0 { " - " } else { " + " });
            self.unsigned(offset.unsigned_abs());
        }
    }

    #[inline(always)]
    fn reg(&mut self, reg: Reg) {
        match self.function.reg_name(reg) {
            None if self.numbers.is_some() => self.renumbered('%', self.function.reg_number(reg).into()),
            None => self.number_after("%", self.function.reg_number(reg).into()),
            Some(name) => {
                self.text(if self.function.is_physical(reg) { "$" } else { "%" });
                self.text(name.as_str());
            }
        }
    }

    #[cold]
    fn renumbered(&mut self, sigil: char, old: u64) {
        let numbers = self.numbers.get_or_insert_default();
        let next = numbers.len() as u64;
        let new = *numbers.entry((sigil, old)).or_insert(next);
        self.formatted(format_args!("{sigil}{new}"));
    }

    /// Text that is kept as it was written, and may name metadata.
    fn verbatim(&mut self, text: Symbol) {
        let mut rest = text.as_str();
        while let Some((before, after)) = self.numbers.as_ref().and_then(|_| rest.split_once('!')) {
            let (digits, tail) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
            self.text(before);
            match digits.parse() {
                Ok(number) => self.renumbered('!', number),
                Err(_) => self.texts(["!", digits]),
            }
            rest = tail;
        }
        self.text(rest);
    }

    fn block_name(&mut self, block: Block) {
        self.number_after("%bb.", block.index() as u64);
    }

    /// A valid type in parentheses.
    #[inline]
    fn ty(&mut self, ty: Type) {
        match self.recent_types.iter().find(|recent| recent.ty == ty) {
            Some(&SpelledType { text, len, .. }) => self.first_of(&text, len),
            None => self.new_ty(ty),
        }
    }

    #[inline(never)]
    fn new_ty(&mut self, ty: Type) {
        let start = self.out.len();
        self.text("(");
        ty.spell(|text, number| {
            self.text(text);
            number.into_iter().for_each(|number| self.unsigned(number.into()));
        });
        self.text(")");
        let mut recent = SpelledType { ty, len: self.out.len() - start, ..SpelledType::default() };
        recent.text[..recent.len].copy_from_slice(&self.out[start..]);
        self.recent_types.copy_within(..RECENT_TYPES - 1, 1);
        self.recent_types[0] = recent;
    }
}
