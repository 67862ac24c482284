//! Memory: a log of stores over the environment's bytes. It is little-endian.

use rustc_hash::FxHashMap;

use crate::{Bits, Environment, HiddenInput, Value};

/// What a run has stored.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    stores: Vec<Store>,
    /// For each byte, the last store to it and its place there. It is valid while no address is a term.
    latest: FxHashMap<(u32, u64), (usize, u32)>,
    has_terms: bool,
    stored_bytes: u64,
}

#[derive(Clone, Debug)]
struct Store {
    space: u32,
    address: Bits,
    /// The address, as a term and an offset.
    parts: [Bits; 2],
    value: Value,
    lane: usize,
}

/// What may be done with the accesses to one address space.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AddressSpace {
    /// The most bytes that one instruction can always access. A volatile access of more may be split.
    pub widest_access: u32,
    /// Whether no other thread sees it, so that an atomic access is like a plain one.
    pub is_private: bool,
    /// Whether its bytes never change.
    pub is_constant: bool,
}

/// A range of 2^32 flat addresses that lead into another address space.
#[derive(Clone, Debug)]
pub struct Aperture {
    /// The address space of flat pointers.
    pub flat: u32,
    /// The address space that they lead into.
    pub segment: u32,
    /// The register whose upper half is that of those addresses.
    pub input: HiddenInput,
    /// If the register only points near that word: its address space, and its offset.
    pub field: Option<(u32, u64)>,
}

impl Default for AddressSpace {
    fn default() -> AddressSpace {
        AddressSpace { widest_access: 4, is_private: false, is_constant: false }
    }
}

impl Memory {
    /// The address space, the address and the number of bytes of each store, in order.
    pub fn stores(&self) -> impl Iterator<Item = (u32, &Bits, u32)> {
        self.stores_from(0)
    }

    /// The number of stores.
    pub fn num_stores(&self) -> usize {
        self.stores.len()
    }

    /// How many stored bytes a load may have to choose from, because some address is a term.
    pub(crate) fn aliased_bytes(&self) -> u64 {
        if self.has_terms { self.stored_bytes } else { 0 }
    }

    /// Replays the stores of `later`, of which this is an earlier state, until it has `count` of them.
    pub fn advance(&mut self, later: &Memory, count: usize) {
        for Store { space, address, value, lane, .. } in
            later.stores.iter().take(count).skip(self.stores.len())
        {
            self.write(*space, address.clone(), value.clone(), *lane);
        }
    }

    /// The stores from number `first` on, as [`Memory::stores`] gives them.
    pub fn stores_from(&self, first: usize) -> impl Iterator<Item = (u32, &Bits, u32)> {
        let stores = self.stores.get(first..).unwrap_or_default().iter();
        stores.map(|store| (store.space, &store.address, store.value.width() / 8))
    }

    /// Whether any store covers one of the `size` bytes at `address`.
    pub fn is_written(&self, space: u32, address: &Bits, size: u32) -> Bits {
        self.is_written_since(0, space, address, size)
    }

    /// The same for the stores from number `first` on.
    pub(super) fn is_written_since(&self, first: usize, space: u32, address: &Bits, size: u32) -> Bits {
        if let Some(start) = address.zext(64).to_u64().filter(|_| !self.has_terms) {
            let has = |at: u32| {
                self.latest.get(&(space, start.wrapping_add(at.into()))).is_some_and(|it| it.0 >= first)
            };
            return (!self.stores.is_empty() && (0..size).any(has)).into();
        }
        let own = self.stores_from(first).filter(|store| store.0 == space);
        Bits::any_of(own.map(|(_, start, length)| Memory::overlap((address, size), (start, length))))
    }

    /// Whether two ranges, each of an address and a number of bytes, have a byte in common.
    pub fn overlap((a, a_size): (&Bits, u32), (b, b_size): (&Bits, u32)) -> Bits {
        let a = a.zext(b.width());
        let starts_within = a.sub(b).is_below(b_size.into());
        if a_size == 1 { starts_within } else { starts_within.or(&b.sub(&a).is_below(a_size.into())) }
    }

    /// The `size` bytes at `address`.
    pub fn read(&self, environment: &dyn Environment, space: u32, address: &Bits, size: u32) -> Value {
        let mut pieces = Vec::new();
        let mut done = 0;
        while done < size {
            let at = address.add(&address.like(done.into()));
            let piece = match at.zext(64).to_u64().filter(|_| !self.has_terms) {
                Some(start) => self.stored_run(space, start, size - done),
                None => Some(self.search(environment, space, &at)),
            };
            let piece = piece.unwrap_or_else(|| environment.byte(space, &at).into());
            done += piece.width() / 8;
            pieces.push(piece);
        }
        Value::join(&pieces)
    }

    /// Whether `address` lies in the range that is set aside for stack objects.
    pub fn is_stack(address: &Bits) -> Bits {
        let base = Memory::stack_base(address.width());
        address.sub(&base).ult(&base)
    }

    /// The start of the stack in every address space, and also its size. It lies low, because targets
    /// know that the high bits of a stack address are zero.
    pub(crate) fn stack_base(width: u32) -> Bits {
        Bits::new(width, 1 << width.saturating_sub(2).min(16))
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.stores.iter_mut().map(|store| &mut store.value)
    }

    /// Whether another lane has made a different store to any of the bytes that this one would cover.
    pub(crate) fn is_race(&self, space: u32, address: &Bits, value: &Value, lane: usize) -> bool {
        let Some(start) = address.zext(64).to_u64() else { return false };
        let earlier =
            (0..value.width() / 8).filter_map(|at| self.latest.get(&(space, start.wrapping_add(at.into()))));
        earlier
            .map(|&(store, _)| &self.stores[store])
            .any(|it| it.lane != lane && (&it.address, &it.value) != (address, value))
    }

    pub(crate) fn write(&mut self, space: u32, address: Bits, value: Value, lane: usize) {
        match address.zext(64).to_u64() {
            Some(start) => self.latest.extend(
                (0..value.width() / 8)
                    .map(|at| ((space, start.wrapping_add(at.into())), (self.stores.len(), at))),
            ),
            None => self.has_terms = true,
        }
        self.stored_bytes += u64::from(value.width() / 8);
        self.stores.push(Store { space, parts: address.base_and_offset(), address, value, lane });
    }

    /// The bytes from `start` on that one store left. Taking them together keeps a float's tolerance.
    fn stored_run(&self, space: u32, start: u64, most: u32) -> Option<Value> {
        let latest = |at: u32| self.latest.get(&(space, start.wrapping_add(at.into()))).copied();
        let (store, first) = latest(0)?;
        let size = (1..most).find(|&at| latest(at) != Some((store, first + at))).unwrap_or(most);
        Some(self.stores[store].value.extract(first * 8, size * 8))
    }

    /// The byte at `address`, where that or the address of a store is a term.
    fn search(&self, environment: &dyn Environment, space: u32, address: &Bits) -> Value {
        let ([base, own_offset], mut maybe, mut certain) = (address.base_and_offset(), Vec::new(), None);
        for store in self.stores.iter().rev().filter(|store| store.space == space) {
            let offset = match &store.parts {
                [its_base, its_offset] if *its_base == base => own_offset.sub(its_offset),
                _ => address.zext(store.address.width()).sub(&store.address),
            };
            match offset.to_u64() {
                Some(at) if at >= u64::from(store.value.width() / 8) => {}
                Some(at) => {
                    certain = Some(store.value.extract(8 * at as u32, 8));
                    break;
                }
                None => maybe.push((offset, &store.value)),
            }
        }
        let mut byte = certain.unwrap_or_else(|| environment.byte(space, address).into());
        for (offset, value) in maybe.into_iter().rev() {
            for at in 0..value.width() / 8 {
                let is_here = Value::from(offset.equals(&offset.like(at.into())));
                byte = is_here.select(&value.extract(8 * at, 8), &byte);
            }
        }
        byte
    }
}
