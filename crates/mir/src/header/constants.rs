//! The constant pool: the list under `constants:`, whose entries `%const.N` names.

use std::sync::Arc;

use super::{Header, Node, Section};
use crate::text::float::{self, Format};
use crate::{ApInt, Float, WideFormat};

const KEY: &str = "constants";

impl Header {
    /// The number and the bits of each scalar in the constant pool.
    pub fn pooled_constants(&self) -> impl Iterator<Item = (u32, ApInt)> {
        self.pool().iter().filter_map(|entry| Some((number(entry, "id")?, bits(entry)?)))
    }

    /// The number of an entry of the constant pool that has the bits of `value` and is aligned to its
    /// size. It is added if need be.
    pub fn pool_constant(&mut self, value: Float) -> u32 {
        self.pool_entry(ApInt::new(value.format().bits(), value.to_bits().into()), value.to_string())
    }

    /// The same for an integer of up to 128 bits.
    pub fn pool_integer(&mut self, value: &ApInt) -> u32 {
        self.pool_entry(value.clone(), format!("i{} {value}", value.width()))
    }

    /// The same for a float of more than 64 bits.
    pub fn pool_wide_float(&mut self, format: WideFormat, bits: u128) -> u32 {
        let format = Format::Wide(format);
        self.pool_entry(ApInt::new(format.bits(), bits), float::print(format, bits, false))
    }

    fn pool_entry(&mut self, wanted: ApInt, value: String) -> u32 {
        let (align, wanted) = (wanted.width().div_ceil(8).next_power_of_two(), Some(wanted));
        let mut pool = self.pool().to_vec();
        let place = pool.iter().position(|entry| bits(entry) == wanted).unwrap_or_else(|| {
            let last = pool.iter().filter_map(|entry| number(entry, "id")).max();
            let id = last.map_or(0, |last| last.saturating_add(1));
            pool.push(Node::Map(vec![
                ("id".into(), Node::scalar(id)),
                ("value".into(), Node::scalar(value)),
            ]));
            pool.len() - 1
        });
        let entry = &mut pool[place];
        *entry.entry("alignment") = Node::scalar(number(entry, "alignment").unwrap_or(0).max(align));
        let id = number(entry, "id").unwrap_or(0);

        let place = self.sections.iter().position(|section| section.key == KEY).unwrap_or_else(|| {
            self.sections.push(Arc::new(Section::new(KEY)));
            self.sections.len() - 1
        });
        *Arc::make_mut(&mut self.sections[place]).edit() = Node::List(pool);
        id
    }

    fn pool(&self) -> &[Node] {
        self.node(KEY).and_then(Node::as_list).unwrap_or_default()
    }
}

fn number(entry: &Node, key: &str) -> Option<u32> {
    entry.get(key)?.as_str()?.parse().ok()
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
