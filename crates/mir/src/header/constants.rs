//! The constant pool: the list under `constants:`, whose entries `%const.N` names.

use super::{Header, Node};
use crate::text::float::{self, Format};
use crate::{ApInt, Function, Operand};

const KEY: &str = "constants";

#[doc(hidden)]
impl Function {
    /// The number of an entry of the constant pool that has the bits of `constant` and is aligned to its
    /// size. It is added if need be. `None` unless that is a float, or an integer of 2 to 128 bits.
    pub fn pool_constant(&mut self, constant: Operand) -> Option<u32> {
        let (bits, text) = match constant {
            Operand::Float(value) => (self.float_bits(constant)?, value.to_string()),
            Operand::WideFloat(format, bits) => {
                (self.int(bits), float::print(Format::Wide(format), self.int(bits).low_u128(), false))
            }
            Operand::Int(value) if (2..=128).contains(&value.width()) => {
                (self.int(value), format!("i{} {}", value.width(), self.int(value)))
            }
            _ => return None,
        };
        Some(self.header.pool_entry(bits, text))
    }
}

#[doc(hidden)]
impl Header {
    /// The number and the bits of each scalar in the constant pool.
    pub fn pooled_constants(&self) -> impl Iterator<Item = (u32, ApInt)> {
        self.pool().iter().filter_map(|entry| Some((entry.number("id")?, bits(entry)?)))
    }

    fn pool_entry(&mut self, wanted: ApInt, value: String) -> u32 {
        let (align, wanted) = (wanted.width().div_ceil(8).next_power_of_two(), Some(wanted));
        let mut pool = self.pool().to_vec();
        let place = pool.iter().position(|entry| bits(entry) == wanted).unwrap_or_else(|| {
            let last = pool.iter().filter_map(|entry| entry.number::<u32>("id")).max();
            let id = last.map_or(0, |last| last.saturating_add(1));
            pool.push(Node::Map(vec![
                ("id".into(), Node::scalar(id)),
                ("value".into(), Node::scalar(value)),
            ]));
            pool.len() - 1
        });
        let entry = &mut pool[place];
        *entry.entry("alignment") = Node::scalar(entry.number("alignment").unwrap_or(0).max(align));
        let id = entry.number("id").unwrap_or(0);

        *self.edit(KEY, self.sections.len()) = Node::List(pool);
        id
    }

    fn pool(&self) -> &[Node] {
        self.node(KEY).and_then(Node::as_list).unwrap_or_default()
    }
}

/// Reads a value such as `float 1.0` or `i32 7`.
fn bits(entry: &Node) -> Option<ApInt> {
    let (ty, literal) = entry.get("value")?.as_str()?.split_once(' ')?;
    match Format::named(ty) {
        Some(format) => Some(ApInt::new(format.bits(), float::parse(format, literal, true).ok()?)),
        None => {
            let width = ty.strip_prefix('i')?.parse().ok().filter(|width| (1..=128).contains(width))?;
            Some(ApInt::from_signed(width, literal.parse().ok()?))
        }
    }
}
