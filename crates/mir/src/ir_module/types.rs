//! IR types, as far as their layout in memory goes.

use super::IrModule;
use super::tokens::Tokens;
use crate::Dialect;

/// How deep a type may nest, and how many parts it may have, before it counts as unreadable.
const MAX_DEPTH: usize = 64;
const MAX_PARTS: usize = 1 << 16;
/// No integer or float is aligned to more bytes than this.
const MAX_SCALAR_ALIGN: u64 = 8;

/// The type of an IR global or argument. Its layout is the natural one: scalars, pointers and vectors
/// are aligned to their size, rounded up to a power of two.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IrType {
    /// An integer or a float of this many bits.
    Scalar(u32),
    /// A pointer into this address space.
    Pointer(u32),
    /// `<4 x float>`
    Vector(u64, Box<IrType>),
    /// `[4 x float]`
    Array(u64, Box<IrType>),
    /// `{ i8, float }`, or the packed `<{ i8, float }>`.
    Struct {
        /// The fields in order.
        fields: Vec<IrType>,
        /// Whether there is no padding.
        packed: bool,
    },
    /// A type of no known size, such as `target("name")`, with that name.
    Opaque(String),
}

impl IrType {
    /// The address space, if this is a pointer.
    pub fn address_space(&self) -> Option<u32> {
        if let IrType::Pointer(space) = *self { Some(space) } else { None }
    }

    /// The bytes that a value takes in memory, padding included.
    pub fn size(&self, dialect: &Dialect) -> u64 {
        self.layout(dialect).0
    }

    /// The alignment in bytes.
    pub fn align(&self, dialect: &Dialect) -> u64 {
        self.layout(dialect).1
    }

    fn layout(&self, dialect: &Dialect) -> (u64, u64) {
        let round_up = |size: u64, align: u64| size.div_ceil(align).saturating_mul(align);
        let (size, align) = match self {
            IrType::Array(count, element) => {
                let (size, align) = element.layout(dialect);
                (size.saturating_mul(*count), align)
            }
            IrType::Struct { fields, packed } => fields.iter().fold((0, 1), |(end, most), field| {
                let (size, align) = field.layout(dialect);
                let align = if *packed { 1 } else { align };
                (round_up(end, align).saturating_add(size), align.max(most))
            }),
            _ => {
                let size = self.bits(dialect).div_ceil(8);
                let limit = if matches!(self, IrType::Scalar(_)) { MAX_SCALAR_ALIGN } else { u64::MAX };
                (size, size.next_power_of_two().min(limit))
            }
        };
        (round_up(size, align), align)
    }

    fn bits(&self, dialect: &Dialect) -> u64 {
        match self {
            IrType::Scalar(bits) => (*bits).into(),
            IrType::Pointer(space) => dialect.pointer(*space).bits().into(),
            IrType::Vector(lanes, element) => element.bits(dialect).saturating_mul(*lanes),
            _ => 0,
        }
    }

    pub(super) fn read(module: &IrModule, tokens: &mut Tokens) -> Option<IrType> {
        Reader { module, parts: 0 }.ty(tokens, 0)
    }
}

struct Reader<'m> {
    module: &'m IrModule,
    parts: usize,
}

impl Reader<'_> {
    fn ty(&mut self, tokens: &mut Tokens, depth: usize) -> Option<IrType> {
        self.parts += 1;
        if depth > MAX_DEPTH || self.parts > MAX_PARTS {
            return None;
        }
        Some(match tokens.next()? {
            "half" | "bfloat" => IrType::Scalar(16),
            "float" => IrType::Scalar(32),
            "double" => IrType::Scalar(64),
            "fp128" => IrType::Scalar(128),
            "ptr" if tokens.eat("addrspace") => IrType::Pointer(tokens.number_in_parentheses()?),
            "ptr" => IrType::Pointer(0),
            "{" => self.fields(tokens, false, depth)?,
            "<" if tokens.eat("{") => self.fields(tokens, true, depth).filter(|_| tokens.eat(">"))?,
            bracket @ ("<" | "[") => {
                let count = tokens.number().filter(|_| tokens.eat("x"))?;
                let element = Box::new(self.ty(tokens, depth + 1)?);
                tokens.next();
                if bracket == "<" { IrType::Vector(count, element) } else { IrType::Array(count, element) }
            }
            "target" if tokens.eat("(") => {
                IrType::Opaque(tokens.list().first()?.trim_matches('"').to_owned())
            }
            name if let Some(&start) = self.module.index().types.get(name) => {
                let mut definition = self.module.tokens(start);
                definition.nth(2);
                self.ty(&mut definition, depth + 1)?
            }
            word => match word.strip_prefix('i').and_then(|bits| bits.parse().ok()) {
                Some(bits) => IrType::Scalar(bits),
                None => IrType::Opaque(word.to_owned()),
            },
        })
    }

    fn fields(&mut self, tokens: &mut Tokens, packed: bool, depth: usize) -> Option<IrType> {
        let mut fields = Vec::new();
        while !tokens.eat("}") {
            fields.push(self.ty(tokens, depth + 1)?);
            tokens.eat(",");
        }
        Some(IrType::Struct { fields, packed })
    }
}
