//! The types that sweeps cover.

use gisel_mir::op::*;
use gisel_mir::{AtomicOrdering, Opcode, Properties, ScalarKind, Type};
use gisel_rules::{Action, MemDesc, Query, Table};
use gisel_simulator::Subtarget;
use indexmap::IndexSet;

use crate::Probe;
use crate::shapes::{Role, roles};

const SCALARS: &[u32] = &[1, 7, 8, 16, 24, 32, 33, 48, 64, 65, 96, 128, 256];
/// Sizes of elements, each with its lane counts.
const VECTORS: &[(u32, &[u32])] = &[
    (1, &[2, 3]),
    (8, &[2, 3, 4, 8]),
    (16, &[2, 3, 4, 5, 8, 16, 32]),
    (24, &[2]),
    (32, &[2, 3, 4, 5, 8, 13, 16, 32]),
    (64, &[2, 3, 4, 8, 16]),
    (128, &[2]),
];
const FURTHER_VECTORS: &[(u32, &[u32])] = &[(8, &[6, 16]), (16, &[6, 7]), (32, &[6, 7, 12, 17]), (64, &[5])];
const FURTHER_AMOUNTS: &[u32] = &[16, 64];
const FLOATS: &[u32] = &[16, 32, 64];
/// In bytes.
const ALIGNMENTS: &[u64] = &[1, 2, 4, 8, 16];

/// The queries that `lint`, `diff`, `report` and `verify --sweep` ask of a subtarget.
///
/// It holds odd and even scalars from `s1` to `s256`, vectors of 2 to 32 lanes, and pointers into each
/// address space that the rules know. An opcode also gets each type that its own rules spell out,
/// and each kind of scalar that they tell apart.
pub struct Universe<'s> {
    subtarget: &'s Subtarget,
    types: Vec<Type>,
    /// Whether floats may have any size.
    is_wide: bool,
    /// The sizes that an amount or a count may have besides the usual ones.
    amounts: &'static [u32],
}

impl<'s> Universe<'s> {
    /// The universe of `subtarget`.
    pub fn new(subtarget: &'s Subtarget) -> Universe<'s> {
        let (table, dialect) = (subtarget.table(), subtarget.dialect());
        let named =
            table.types_named(table.opcodes().into_iter().flat_map(|opcode| table.rules(opcode)).copied());
        let spaces = named.iter().filter(|ty| ty.has_pointers()).map(|ty| ty.address_space());
        let mut pointers: Vec<Type> =
            spaces.chain(dialect.address_spaces()).chain([0]).map(|it| dialect.pointer(it)).collect();
        pointers.sort_unstable();
        pointers.dedup();
        let mut types: Vec<Type> = SCALARS.iter().map(|&bits| Type::scalar(bits)).collect();
        for &(bits, counts) in VECTORS {
            types.extend(counts.iter().map(|&lanes| Type::vector(lanes, Type::scalar(bits))));
        }
        // One vector for each size of pointer, up to 64 bits.
        let is_first =
            |pointer: &&Type| pointers.iter().find(|other| other.bits() == pointer.bits()) == Some(pointer);
        types.extend(
            pointers.iter().copied().chain(
                pointers.iter().filter(is_first).filter(|it| it.bits() <= 64).map(|it| it.with_lanes(2)),
            ),
        );
        Universe { subtarget, types, is_wide: false, amounts: &[] }
    }

    /// A universe about ten times as large, for questions that need no legalization.
    pub(crate) fn wide(subtarget: &'s Subtarget) -> Universe<'s> {
        let mut types = Universe::new(subtarget).types;
        let pointers: Vec<Type> = types.iter().copied().filter(|ty| ty.is_pointer()).collect();
        let large = [80, 112, 127, 129, 160, 192, 224, 288, 384, 416, 512, 513, 544, 1024, 1025, 1056, 2048];
        types.extend((1..=72).chain(large).map(Type::scalar));
        for element in [1, 4, 7, 8, 12, 16, 24, 32, 33, 48, 64, 96, 128, 256, 1024].map(Type::scalar) {
            types.extend(
                [2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16, 17, 32, 33, 64, 66]
                    .map(|lanes| element.with_lanes(lanes)),
            );
        }
        types.extend(
            pointers.iter().flat_map(|pointer| [2, 3, 4, 16, 33].map(|lanes| pointer.with_lanes(lanes))),
        );
        Universe { subtarget, types, is_wide: true, amounts: &[] }
    }

    /// The universe with more lengths of vector, and with amounts of other sizes than their values.
    pub(crate) fn broad(subtarget: &'s Subtarget) -> Universe<'s> {
        let mut types = Universe::new(subtarget).types;
        for &(bits, counts) in FURTHER_VECTORS {
            types.extend(counts.iter().map(|&lanes| Type::vector(lanes, Type::scalar(bits))));
        }
        Universe { subtarget, types, is_wide: false, amounts: FURTHER_AMOUNTS }
    }

    /// The opcodes that have rules.
    pub fn opcodes(&self) -> Vec<Opcode> {
        self.subtarget.table().opcodes()
    }

    /// The type index of the value that `opcode` works on: the operands of a compare, the result of a load.
    pub(crate) fn value_index(opcode: Opcode) -> usize {
        let is_count = matches!(opcode, G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP);
        let index = match roles(opcode) {
            _ if is_count || matches!(opcode, G_UNMERGE_VALUES | G_EXTRACT) => 1,
            [Role::Lanes(_), ..] | [_, Role::Alike(_), _] => 1,
            [_, _, Role::Alike(_)] => 2,
            _ => 0,
        };
        if index < opcode.signature().num_types() { index } else { 0 }
    }

    /// The queries about `opcode` for which a [`Probe`] can be built, in a fixed order.
    pub fn queries(&self, opcode: Opcode) -> Vec<Query> {
        self.probes(opcode).map(|(query, _)| query).collect()
    }

    /// The same, each with its probe.
    pub(crate) fn probes(&self, opcode: Opcode) -> impl Iterator<Item = (Query, Probe)> {
        let candidates = self.candidates(opcode).into_iter();
        candidates.filter_map(|query| Some((query, Probe::new(self.subtarget, &query).ok()?)))
    }

    /// The queries about `opcode`, before the verifier has had its say.
    pub(crate) fn candidates(&self, opcode: Opcode) -> Vec<Query> {
        let table = self.subtarget.table();
        let named = table.types_named(table.rules(opcode).iter().copied());
        let pool: IndexSet<Type> = self.types.iter().chain(&named).copied().collect();
        // Each with the type that it has only because a rule spells it out, if any.
        let mut queries = vec![(Query::new(opcode, &[]), None)];
        let unusual = if self.is_wide { Vec::from_iter(pool.iter().copied()) } else { named };
        for (index, role) in roles(opcode).into_iter().enumerate().take(opcode.signature().num_types()) {
            let extend = |(query, guest): (Query, Option<Type>)| {
                let usual = self.types_for(role, query.types[0], &pool);
                let is_open = matches!(role, Role::Scalar(_) | Role::Lanes(_) | Role::Condition);
                let suits = |ty: &&Type| {
                    !ty.has_pointers()
                        && !usual.contains(*ty)
                        && usual.iter().any(|it| it.lanes() == ty.lanes())
                };
                let guests = unusual.iter().filter(|ty| is_open && suits(ty)).map(|&ty| (ty, Some(ty)));
                let types: Vec<_> = usual.iter().map(|&ty| (ty, guest)).chain(guests).collect();
                types.into_iter().map(move |(ty, guest)| (with_type(query, index, ty), guest))
            };
            queries = queries.into_iter().flat_map(extend).collect();
        }
        queries.retain(|(query, guest)| self.is_wide || guest.is_none_or(|ty| is_invited(table, query, ty)));
        let queries = queries.into_iter().flat_map(|(query, _)| with_accesses(query));
        queries.flat_map(|query| [query].into_iter().chain(self.distinguished_kinds(query))).collect()
    }

    /// `query` with each kind of value for which another rule decides.
    fn distinguished_kinds(&self, query: Query) -> IndexSet<Query> {
        if self.is_wide || !self.subtarget.dialect().spelling().typed_scalars {
            return IndexSet::new();
        }
        let (table, kinds) =
            (self.subtarget.table(), [ScalarKind::Integer, ScalarKind::Float, ScalarKind::BFloat]);
        let usual = table.answer(&query).rule;
        kinds
            .into_iter()
            .map(|kind| with_kinds(query, kind))
            .filter(|it| table.answer(it).rule != usual)
            .collect()
    }

    /// Whether each type that stands for floats has a floating-point format.
    pub(crate) fn is_meaningful(&self, query: &Query) -> bool {
        roles(query.opcode)
            .into_iter()
            .zip(query.types)
            .all(|(role, ty)| !role.is_float() || self.is_of(Role::Float, ty))
    }

    /// `first` is the type of index 0, or none while that is being chosen.
    fn types_for(&self, role: Role, first: Type, pool: &IndexSet<Type>) -> IndexSet<Type> {
        let those = |keep: &dyn Fn(Type) -> bool| pool.iter().copied().filter(|&ty| keep(ty)).collect();
        let is_multiple = |whole: Type, part: Type| {
            let is_plain =
                !part.is_vector() && !(whole.is_vector() && (whole.has_pointers() || part.has_pointers()));
            let is_alike = is_plain || whole.element() == part.element();
            is_alike
                && whole.bits().is_multiple_of(part.bits())
                && (2..=if self.is_wide { 64 } else { 32 }).contains(&(whole.bits() / part.bits()))
        };
        match role {
            Role::Integer | Role::Float | Role::Value | Role::Pointer | Role::Pointers => {
                those(&|ty| self.is_of(role, ty))
            }
            Role::Scalar(sizes) => sizes.iter().map(|&bits| Type::scalar(bits)).collect(),
            Role::Lanes(sizes) => {
                let counts = if first.is_valid() { vec![first.lanes()] } else { vec![1, 2, 3, 4, 8, 32] };
                let element = |&bits: &u32| Type::scalar(if bits == 0 { first.element_bits() } else { bits });
                let further = if sizes.contains(&0) && first.lanes() <= 2 { self.amounts } else { &[] };
                counts
                    .into_iter()
                    .flat_map(|lanes| {
                        sizes.iter().chain(further).map(move |bits| element(bits).with_lanes(lanes))
                    })
                    .collect()
            }
            Role::LanesOf(&class) => those(&|ty| self.is_of(class, ty) && ty.lanes() == first.lanes()),
            Role::Condition => IndexSet::from([Type::S1, first.with_element(Type::S1)]),
            Role::Element => IndexSet::from([first.element()]),
            Role::Alike(&class) => those(&|ty| self.is_of(class, ty) && ty.element() == first.element()),
            Role::SameSize => those(&|ty| ty.bits() == first.bits()),
            Role::Multiple => those(&|ty| is_multiple(first, ty) || is_multiple(ty, first)),
        }
    }

    fn is_of(&self, class: Role, ty: Type) -> bool {
        match class {
            Role::Integer => !ty.has_pointers(),
            Role::Float => !ty.has_pointers() && (self.is_wide || FLOATS.contains(&ty.element_bits())),
            Role::Pointer => ty.is_pointer(),
            Role::Pointers => ty.has_pointers(),
            _ => true,
        }
    }
}

fn with_type(mut query: Query, index: usize, ty: Type) -> Query {
    query.types[index] = ty;
    query
}

/// `query` with a kind for each type that lacks one: `wanted`, where that suits the type and its role.
fn with_kinds(mut query: Query, wanted: ScalarKind) -> Query {
    for (role, ty) in roles(query.opcode).into_iter().zip(&mut query.types) {
        if ty.is_valid() && !ty.has_pointers() && ty.kind() == ScalarKind::Any {
            let is_float = role.is_float() || role.is_any_value() && wanted != ScalarKind::Integer;
            *ty = ty.with_kind(match ty.element_bits() {
                16 if is_float && wanted == ScalarKind::BFloat => ScalarKind::BFloat,
                bits if is_float && FLOATS.contains(&bits) => ScalarKind::Float,
                _ => ScalarKind::Integer,
            });
        }
    }
    query
}

/// Whether a rule that spells out `ty` takes the query as it is.
fn is_invited(table: &Table, query: &Query, ty: Type) -> bool {
    let answer = table.answer(query);
    matches!(answer.action, Action::Legal | Action::Lower | Action::Custom)
        && table.types_named(answer.rule).contains(&ty)
}

/// The query with each size and alignment of memory that suits its opcode.
fn with_accesses(query: Query) -> Vec<Query> {
    let value = query.types[0];
    let access =
        |ty: Type, bytes: u64, ordering| query.with_memory(MemDesc { ty, align_bits: 8 * bytes, ordering });
    let natural = |ty: Type| u64::from(ty.bytes().next_power_of_two());
    let sizes = match query.opcode {
        G_LOAD | G_STORE | G_SEXTLOAD | G_ZEXTLOAD => {
            let extends = value.is_scalar() && matches!(value.bits(), 16 | 32 | 64);
            let narrow = [1, 8, 16, 24, 32]
                .map(Type::scalar)
                .into_iter()
                .filter(|ty| extends && ty.bits() < value.bits());
            let halved = (matches!(value.lanes(), 2 | 4)
                && [Type::S16, Type::S32].contains(&value.element()))
            .then(|| value.with_element_bits(value.element_bits() / 2));
            narrow.chain(halved).chain([value]).collect::<Vec<_>>()
        }
        G_MEMCPY | G_MEMMOVE | G_MEMCPY_INLINE | G_MEMSET | G_BZERO => {
            return vec![access(Type::S8, 4, AtomicOrdering::NotAtomic)];
        }
        opcode if opcode.is(Properties::LOAD | Properties::STORE) => {
            return vec![access(value, natural(value), AtomicOrdering::Monotonic)];
        }
        _ => return vec![query],
    };
    let mut queries = Vec::new();
    for ty in sizes {
        let alignments = ALIGNMENTS.iter().filter(|&&bytes| bytes <= natural(ty).max(4));
        queries.extend(alignments.map(|&bytes| access(ty, bytes, AtomicOrdering::NotAtomic)));
        if matches!(ty.bits(), 8 | 16 | 32 | 64) && !ty.is_vector() {
            queries.push(access(ty, natural(ty), AtomicOrdering::Monotonic));
        }
    }
    queries
}
