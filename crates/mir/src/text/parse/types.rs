//! Low-level types.

use super::cursor::{Cursor, Parsed};
use crate::text::Source;
use crate::{Diagnostic, Dialect, ScalarKind, Type};

/// LLVM IR's names for types, and MIR's.
const IR_NAMES: [(&str, &str); 6] = [
    ("half", "f16"),
    ("bfloat", "bf16"),
    ("float", "f32"),
    ("double", "f64"),
    ("fp128", "f128"),
    ("ptr", "p0"),
];

/// Reads a type as people write it, in either letter case: as in MIR (`s32`, `p3`, `<4 x f16>`), in
/// LLVM's C++ (`V4S16`) or in LLVM IR (`<4 x half>`, `ptr addrspace(1)`). Where the dialect has no
/// [kinds](ScalarKind), `f16` and `half` are `s16`.
pub fn parse_type(text: &str, dialect: &Dialect) -> Result<Type, Diagnostic> {
    let mut with_kinds = dialect.clone();
    with_kinds.spelling_mut().typed_scalars = true;
    parse_mir_type(&as_in_mir(&text.trim().to_lowercase()), &with_kinds).map(|ty| dialect.spelling().ty(ty))
}

/// Whether `text` is a type that MIR has only in a release with kinds. `f16` and `<2 x i32>` are; `half`
/// and `v2i32` are no MIR at all, and so tell nothing about the release.
pub fn is_mir_type_with_kind(text: &str) -> bool {
    let mut with_kinds = Dialect::default();
    with_kinds.spelling_mut().typed_scalars = true;
    parse_mir_type(text, &with_kinds).is_ok_and(|ty| ty.kind() != ScalarKind::Any)
}

fn parse_mir_type(text: &str, dialect: &Dialect) -> Result<Type, Diagnostic> {
    let source = Source::new("<type>", text.trim().to_owned());
    let mut cursor = Cursor::new(&source, 0..source.text.len());
    let ty = cursor.ty(dialect)?;
    if cursor.at + 1 == source.text.len() { Ok(ty) } else { Err(cursor.expected("the end of the type")) }
}

/// MIR's spelling of the type in `text`. What is not recognized stays, for the parser to refuse.
fn as_in_mir(text: &str) -> String {
    let element = |text: &str| {
        let space = || text.strip_prefix("ptr")?.trim().strip_prefix("addrspace")?.trim().strip_prefix('(');
        match space().and_then(|rest| rest.strip_suffix(')')) {
            Some(space) => format!("p{}", space.trim()),
            None => IR_NAMES.iter().find(|names| names.0 == text).map_or(text, |names| names.1).to_owned(),
        }
    };
    let bracketed = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    let inside = bracketed.or(text.strip_prefix('v')).unwrap_or(text).trim();
    let (lanes, rest) = inside.split_at(inside.bytes().take_while(u8::is_ascii_digit).count());
    match rest.trim().strip_prefix('x').or(text.starts_with('v').then_some(rest)) {
        Some(rest) if !lanes.is_empty() && !rest.is_empty() => {
            format!("<{lanes} x {}>", element(rest.trim()))
        }
        _ => element(text),
    }
}

impl Cursor<'_> {
    #[inline]
    pub fn ty(&mut self, dialect: &Dialect) -> Parsed<Type> {
        if self.peek() == b'<' { self.vector(dialect) } else { self.element(dialect) }
    }

    fn vector(&mut self, dialect: &Dialect) -> Parsed<Type> {
        if let Some(refusal) = dialect.vector_refusal().filter(|_| !dialect.is_open()) {
            return Err(self.error_here(refusal).into_unsupported());
        }
        let start = self.at;
        self.expect("<")?;
        let Some(lanes) = self.digits() else {
            return Err(match self.peek_word() {
                "vscale" => self.error_here("scalable vectors are not supported").into_unsupported(),
                _ => self.expected("a number of lanes"),
            });
        };
        self.skip_spaces();
        self.expect("x")?;
        let element = self.element(dialect)?;
        self.expect(">")?;
        let problem = match lanes {
            0 | 1 => return Err(self.error_since(start, "a vector has at least 2 lanes")),
            _ if lanes > Type::MAX_LANES.into() => {
                format!("more lanes than the limit of {}", Type::MAX_LANES)
            }
            _ if lanes * u64::from(element.bits()) > Type::MAX_BITS.into() => too_wide(),
            _ => return Ok(Type::vector(lanes as u32, element)),
        };
        Err(self.error_since(start, problem).into_unsupported())
    }

    #[inline]
    fn element(&mut self, dialect: &Dialect) -> Parsed<Type> {
        let before = *self;
        self.at += self.rest().iter().take(2).take_while(|byte| byte.is_ascii_lowercase()).count();
        let (letters, number) = (self.since(before.at), self.digits());
        let number = number.map(|number| u32::try_from(number).unwrap_or(u32::MAX));
        let is_spelled = |kind| kind == ScalarKind::Any || dialect.spelling().typed_scalars;
        let ty = match (ScalarKind::from_name(letters), number) {
            (Some(kind), Some(bits @ ..=Type::MAX_BITS)) if kind.has_size(bits) && is_spelled(kind) => {
                Type::scalar(bits).with_kind(kind)
            }
            (None, Some(space @ ..=Type::MAX_ADDRESS_SPACE)) if letters == "p" => dialect.pointer(space),
            _ => return Err(before.bad_element(letters, number, dialect)),
        };
        self.skip_spaces();
        Ok(ty)
    }

    #[cold]
    fn bad_element(&self, letters: &str, number: Option<u32>, dialect: &Dialect) -> Diagnostic {
        let word = self.peek_word();
        match (ScalarKind::from_name(letters), number) {
            (Some(_), Some(0)) => self.error_here("a scalar has at least 1 bit"),
            (Some(_), Some(bits)) if bits > Type::MAX_BITS => self.error_here(too_wide()),
            (Some(kind), Some(bits)) if kind.has_size(bits) => {
                let error = self.error_here(format!("`{word}` is a type of a later release of LLVM"));
                let error = error.with_help(format!("in this release, write `s{bits}`"));
                dialect.spelling().later_release_advice.iter().fold(error, Diagnostic::with_help)
            }
            (Some(_), Some(_)) => self
                .error_here(format!("there is no float type `{word}`"))
                .with_help("the float types are bf16, f16, f32, f64 and f128"),
            (None, Some(_)) if letters == "p" => {
                self.error_here(format!("the highest address space is {}", Type::MAX_ADDRESS_SPACE))
            }
            _ => self.expected("a type such as `s32`, `p1` or `<2 x s16>`"),
        }
    }
}

pub fn too_wide() -> String {
    format!("this type is wider than the limit of {} bits", Type::MAX_BITS)
}
