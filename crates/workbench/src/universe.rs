//! The types that sweeps cover.

use gisel_mir::op::*;
use gisel_mir::{Opcode, ScalarKind, Type};
use gisel_rules::{Action, Query, Survey, Table};
use gisel_simulator::Subtarget;
use rustc_hash::FxBuildHasher;

use crate::Probe;
use crate::accesses::with_accesses;
use crate::shapes::{Role, roles};

type IndexSet<T> = indexmap::IndexSet<T, FxBuildHasher>;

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
const FLOATS: &[u32] = &[16, 32, 64];

/// The most bits of a type that a number in a rule gives rise to.
const MOST_BITS: u32 = 8192;
/// How many of the numbers in a rule are taken for sizes.
const MOST_THRESHOLDS: usize = 24;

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
    /// The sizes at which a user's rules change their mind, if this universe is for those.
    thresholds: Option<Vec<u32>>,
    /// Whether floats of 16 bits get both their kinds, whatever the rules say.
    pub(crate) all_halves: bool,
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
        Universe { subtarget, types, is_wide: false, thresholds: None, all_halves: false }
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
        Universe { subtarget, types, is_wide: true, thresholds: None, all_halves: false }
    }

    /// This universe with every ordering and kind, and with types at and beside what the conditions of `survey`
    /// mention. Also gives those types.
    pub(crate) fn around(mut self, survey: &Survey) -> (Universe<'s>, IndexSet<Type>) {
        let numbers = survey.numbers.iter().filter_map(|&it| u32::try_from(it).ok());
        let numbers = Vec::from_iter(numbers.filter(|it| (2..=MOST_BITS).contains(it)).take(MOST_THRESHOLDS));
        let beside = |number: u32| [number, number + 1, number.saturating_sub(1)];
        let mut elements = IndexSet::<Type>::from_iter([32, 16, 8, 64, 1].map(Type::scalar));
        elements.extend(survey.types.iter().map(|ty| ty.element().without_kind()));
        let mut shapes = Vec::new();
        for ty in survey.types.iter().map(|ty| ty.without_kind()) {
            shapes.extend(beside(ty.lanes()).map(|lanes| (lanes, ty.element())));
            let sizes = beside(ty.element_bits()).into_iter().filter(|&bits| bits > 0 && !ty.has_pointers());
            shapes.extend(sizes.map(|bits| (ty.lanes(), Type::scalar(bits))));
        }
        for &number in &numbers {
            shapes.extend(
                beside(number).into_iter().flat_map(|it| [1, 2].map(|lanes| (lanes, Type::scalar(it)))),
            );
            for &element in &elements {
                let filling = number / element.bits();
                let counts = beside(number).into_iter().chain(beside(filling)).chain([2 * filling]);
                shapes.extend(counts.map(|lanes| (lanes, element)));
            }
        }
        let fits = |&(lanes, element): &(u32, Type)| {
            (1..=Type::MAX_LANES).contains(&lanes) && lanes * element.bits() <= MOST_BITS
        };
        let mut types = IndexSet::from_iter(shapes.into_iter().filter(fits).map(|it| it.1.with_lanes(it.0)));
        // A number may be an address space.
        types.extend(
            numbers
                .iter()
                .map(|&space| self.subtarget.dialect().pointer(space))
                .filter(|_| survey.asks_for_spaces),
        );
        self.types.extend(&types);
        (Universe { thresholds: Some(numbers), ..self }, types)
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
        self.candidates(opcode)
            .into_iter()
            .filter(|query| Probe::new(self.subtarget, query).is_ok())
            .collect()
    }

    /// The queries about `opcode`, before the verifier has had its say.
    pub(crate) fn candidates(&self, opcode: Opcode) -> Vec<Query> {
        self.candidates_and_guests(opcode).into_iter().map(|(query, _)| query).collect()
    }

    /// The same, each with its *guest*, if any: a type that is not usual for its index, such as an amount of 7 bits.
    pub(crate) fn candidates_and_guests(&self, opcode: Opcode) -> Vec<(Query, Option<Type>)> {
        let table = self.subtarget.table();
        let named = table.types_named(table.rules(opcode).iter().copied());
        let mut pool: IndexSet<Type> = self.types.iter().chain(&named).copied().collect();
        if self.thresholds.is_some() && roles(opcode).contains(&Role::SameSize) {
            pool.extend(Vec::from_iter(pool.iter().flat_map(|&ty| of_same_size(ty))));
        }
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
        let mut all = Vec::with_capacity(queries.len());
        for (query, guest) in queries {
            for query in with_accesses(query, self.thresholds.as_deref()) {
                all.extend([query].into_iter().chain(self.other_kinds(query)).map(|query| (query, guest)));
            }
        }
        all
    }

    /// `query` with each kind of value for which another rule decides, or for a user's rules with each.
    fn other_kinds(&self, query: Query) -> IndexSet<Query> {
        let takes_all = self.thresholds.is_some();
        if self.is_wide && !takes_all || !self.subtarget.dialect().spelling().typed_scalars {
            return IndexSet::default();
        }
        let (table, kinds) =
            (self.subtarget.table(), [ScalarKind::Integer, ScalarKind::Float, ScalarKind::BFloat]);
        let usual = (!takes_all).then(|| table.answer(&query).rule);
        let is_half = |(role, ty): (Role, Type)| {
            role.is_float() && ty.is_valid() && ty.element_bits() == 16 && self.all_halves
        };
        let has_halves = roles(query.opcode).into_iter().zip(query.types).any(is_half);
        let is_wanted = |it: &Query| {
            *it != query && (has_halves || usual.is_none_or(|rule| table.answer(it).rule != rule))
        };
        kinds.into_iter().map(|kind| with_kinds(query, kind)).filter(is_wanted).collect()
    }

    /// Whether each type that stands for floats has a floating-point format.
    pub(crate) fn is_meaningful(query: &Query) -> bool {
        roles(query.opcode)
            .into_iter()
            .zip(query.types)
            .all(|(role, ty)| !role.is_float() || FLOATS.contains(&ty.element_bits()))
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
                let counts: IndexSet<u32> = match self.thresholds {
                    _ if first.is_valid() => [first.lanes()].into_iter().collect(),
                    Some(_) => pool.iter().map(|ty| ty.lanes()).collect(),
                    None => [1, 2, 3, 4, 8, 32].into_iter().collect(),
                };
                let element = |&bits: &u32| Type::scalar(if bits == 0 { first.element_bits() } else { bits });
                let of_length = |lanes| sizes.iter().map(move |bits| element(bits).with_lanes(lanes));
                counts.into_iter().flat_map(of_length).collect()
            }
            Role::LanesOf(&class) => those(&|ty| self.is_of(class, ty) && ty.lanes() == first.lanes()),
            Role::Condition => IndexSet::from_iter([Type::S1, first.with_element(Type::S1)]),
            Role::Element => IndexSet::from_iter([first.element()]),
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

/// The scalar and the vectors of words and halves that are as large as `ty`.
fn of_same_size(ty: Type) -> impl Iterator<Item = Type> {
    let fits = move |&bits: &u32| ty.bits().is_multiple_of(bits) && ty.bits() / bits <= Type::MAX_LANES;
    let sizes = [ty.bits(), 32, 16].into_iter().filter(move |bits| ty.bits() <= MOST_BITS && fits(bits));
    sizes.map(move |bits| Type::scalar(bits).with_lanes(ty.bits() / bits))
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
