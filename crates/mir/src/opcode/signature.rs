//! The operand list of an opcode.

use std::fmt;

const MAX_OPERANDS: usize = 14;
const NO_TYPE: u8 = u8::MAX;

/// The operands of an opcode, and the *type index* of each. Operands with one index share a type.
///
/// It is written as results, `=`, then sources. A digit is a register with that type index, `_` is
/// anything else, and a final `*` allows more operands. `G_SHL` is `0 = 0 1`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signature {
    indices: [u8; MAX_OPERANDS],
    /// The first operand of each type index.
    firsts: [u8; 10],
    len: u8,
    defs: u8,
    variadic: bool,
}

impl Signature {
    /// Any operands at all.
    pub const UNTYPED: Signature = Signature {
        indices: [NO_TYPE; MAX_OPERANDS],
        firsts: [NO_TYPE; 10],
        len: 0,
        defs: 0,
        variadic: true,
    };

    /// Reads the notation above. `None` if it is malformed or has more than 14 operands.
    pub const fn parse(text: &str) -> Option<Signature> {
        let mut signature = Signature { variadic: false, ..Signature::UNTYPED };
        let mut seen_equals = false;
        let mut rest = text.as_bytes();
        while let [byte, tail @ ..] = rest {
            match *byte {
                b' ' => {}
                _ if signature.variadic => return None,
                b'*' => signature.variadic = true,
                b'=' if !seen_equals => (signature.defs, seen_equals) = (signature.len, true),
                b'0'..=b'9' | b'_' if (signature.len as usize) < MAX_OPERANDS => {
                    if *byte != b'_' {
                        let index = *byte - b'0';
                        signature.indices[signature.len as usize] = index;
                        if signature.firsts[index as usize] == NO_TYPE {
                            signature.firsts[index as usize] = signature.len;
                        }
                    }
                    signature.len += 1;
                }
                _ => return None,
            }
            rest = tail;
        }
        Some(signature)
    }

    /// How many operands are listed, results included.
    #[inline]
    pub fn num_operands(&self) -> usize {
        self.len as usize
    }

    /// How many results are listed.
    #[inline]
    pub fn num_defs(&self) -> usize {
        self.defs as usize
    }

    /// Whether an instruction may have more operands than are listed.
    #[inline]
    pub fn is_variadic(&self) -> bool {
        self.variadic
    }

    /// The type index of a listed operand, if it has one.
    #[inline]
    pub fn type_index(&self, operand: usize) -> Option<usize> {
        self.indices.get(operand).filter(|&&index| index != NO_TYPE).map(|&index| index as usize)
    }

    /// The first operand that has the type index `index`.
    #[inline]
    pub fn first_operand(&self, index: usize) -> Option<usize> {
        self.firsts.get(index).filter(|&&first| first != NO_TYPE).map(|&first| first as usize)
    }

    /// How many types a legality query for this opcode holds.
    pub fn num_types(&self) -> usize {
        (0..self.num_operands()).filter_map(|operand| self.type_index(operand)).max().map_or(0, |i| i + 1)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words: Vec<String> = (0..self.num_operands())
            .map(|operand| self.type_index(operand).map_or("_".to_owned(), |index| index.to_string()))
            .collect();
        if self.defs > 0 {
            words.insert(self.num_defs(), "=".to_owned());
        }
        words.extend(self.variadic.then(|| "*".to_owned()));
        f.write_str(&words.join(" "))
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signature({self})")
    }
}
