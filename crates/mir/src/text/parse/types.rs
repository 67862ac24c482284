//! Low-level types.

use super::cursor::{Cursor, Parsed};
use crate::text::Source;
use crate::{Diagnostic, Dialect, Type};

/// Reads a type such as `s32`, `p3` or `<4 x s16>`.
pub fn parse_type(text: &str, dialect: &Dialect) -> Result<Type, Diagnostic> {
    let source = Source::new("<type>", text.trim().to_owned());
    let mut cursor = Cursor::new(&source, 0..source.text.len());
    let ty = cursor.ty(dialect)?;
    if cursor.at + 1 == source.text.len() { Ok(ty) } else { Err(cursor.expected("the end of the type")) }
}

impl Cursor<'_> {
    #[inline]
    pub fn ty(&mut self, dialect: &Dialect) -> Parsed<Type> {
        if self.peek() == b'<' { self.vector(dialect) } else { self.element(dialect) }
    }

    fn vector(&mut self, dialect: &Dialect) -> Parsed<Type> {
        let start = self.at;
        self.expect("<")?;
        let Some(lanes) = self.digits() else {
            return Err(match self.peek_word() {
                "vscale" => self.error_here("scalable vectors are not supported"),
                _ => self.expected("a number of lanes"),
            });
        };
        self.skip_spaces();
        self.expect("x")?;
        let element = self.element(dialect)?;
        self.expect(">")?;
        let problem = match lanes {
            0 | 1 => "a vector has at least 2 lanes".to_owned(),
            _ if lanes > Type::MAX_LANES.into() => {
                format!("more lanes than the limit of {}", Type::MAX_LANES)
            }
            _ if lanes * u64::from(element.bits()) > Type::MAX_BITS.into() => too_wide(),
            _ => return Ok(Type::vector(lanes as u32, element)),
        };
        Err(self.error_since(start, problem))
    }

    #[inline]
    fn element(&mut self, dialect: &Dialect) -> Parsed<Type> {
        let (before, kind) = (*self, self.peek());
        self.at += usize::from(kind.is_ascii_lowercase());
        let ty = match (kind, self.digits()) {
            (b's', Some(bits @ 1..)) if bits <= Type::MAX_BITS.into() => Type::scalar(bits as u32),
            (b'p', Some(space)) if space <= Type::MAX_ADDRESS_SPACE.into() => dialect.pointer(space as u32),
            (_, number) => return Err(before.bad_element(kind, number)),
        };
        self.skip_spaces();
        Ok(ty)
    }

    #[cold]
    fn bad_element(&self, kind: u8, number: Option<u64>) -> Diagnostic {
        let word = self.peek_word();
        match (kind, number.or((word == "bf16").then_some(16))) {
            (b's', Some(0)) => self.error_here("a scalar has at least 1 bit"),
            (b's', Some(_)) => self.error_here(too_wide()),
            (b'p', Some(_)) => {
                self.error_here(format!("the highest address space is {}", Type::MAX_ADDRESS_SPACE))
            }
            (b'i' | b'f' | b'b', Some(bits)) => self
                .error_here(format!("`{word}` is a type of LLVM 23 or later, and this is LLVM 22's MIR"))
                .with_help(format!("write `s{bits}`, or make the file with llc 22 or earlier")),
            _ => self.expected("a type such as `s32`, `p1` or `<2 x s16>`"),
        }
    }
}

pub fn too_wide() -> String {
    format!("this type is wider than the limit of {} bits", Type::MAX_BITS)
}
