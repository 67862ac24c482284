//! What a probe is built from: a query, and all that the query leaves open.

use std::fmt;

use gisel_mir::op::*;
use gisel_mir::{ApInt, Flags, Opcode, Predicate, Properties, Symbol, Type};
use gisel_rules::Query;
use gisel_simulator::FunctionMode;

use crate::Frame;
use crate::shapes::has_floats;
use crate::source::Source;

/// How many bytes a probed `G_MEMCPY` or `G_MEMSET` covers.
const BLOCK_BYTES: u128 = 16;
/// A value whose parts all differ.
pub(crate) const NOISE: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

/// One form of an instruction: its query, with its flags, its immediates and what is known of its operands.
/// [`Probe::of`](crate::Probe::of) builds it. It displays as a title, such as `nsw G_ADD s32 with source 1 = 7`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// What the rules are asked.
    pub query: Query,
    pub(crate) call: Option<Call>,
    pub(crate) frame: Frame,
    pub(crate) flags: Flags,
    /// The source operands that are not the typical ones, by their places.
    pub(crate) sources: Vec<(usize, Source)>,
    pub(crate) is_volatile: bool,
    /// Whether a `G_BR` follows the `G_BRCOND`.
    pub(crate) has_jump: bool,
    /// Whether the function ends with the results as they are, so that no combine takes them.
    pub(crate) keeps_results: bool,
    pub(crate) mode: Option<&'static FunctionMode>,
}

/// A guess at how an intrinsic is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub name: Symbol,
    /// The type of each result and register.
    pub ty: Type,
    pub results: usize,
    pub registers: usize,
    /// How many of them follow the registers.
    pub immediates: usize,
}

/// One source operand: the type of its register, if it is one, and its typical value.
pub(crate) type Slot = (Option<Type>, Source);

impl Variant {
    /// The plain form of `query`: no flags, and operands of which nothing is known.
    pub fn new(query: Query, frame: Frame) -> Variant {
        let (call, flags, sources, is_volatile, has_jump, keeps_results, mode) = Default::default();
        Variant { query, call, frame, flags, sources, is_volatile, has_jump, keeps_results, mode }
    }

    pub(crate) fn of_call(call: Call) -> Variant {
        let opcode = if call.results == 0 { G_INTRINSIC_W_SIDE_EFFECTS } else { G_INTRINSIC };
        Variant { call: Some(call), ..Variant::new(Query::new(opcode, &[]), Frame::Registers) }
    }

    /// Whether the query alone gives it.
    pub fn is_plain(&self) -> bool {
        *self == Variant::new(self.query, self.frame)
    }

    pub(crate) fn with_source(&self, place: usize, source: Source) -> Variant {
        let mut variant = self.clone();
        variant.sources.retain(|other| other.0 != place);
        variant.sources.push((place, source));
        variant.sources.sort_by_key(|other| other.0);
        variant
    }

    pub(crate) fn with_flags(&self, flags: Flags) -> Variant {
        Variant { flags: self.flags | flags, ..self.clone() }
    }

    /// The source at `place`, unless it is the typical one.
    pub(crate) fn source(&self, place: usize) -> Option<&Source> {
        self.sources.iter().find(|source| source.0 == place).map(|source| &source.1)
    }

    /// The types of the results.
    pub(crate) fn results(&self) -> Vec<Type> {
        let (Query { opcode, types, .. }, signature) = (self.query, self.query.opcode.signature());
        match (self.call, opcode) {
            (Some(call), _) => vec![call.ty; call.results],
            (_, G_UNMERGE_VALUES) => vec![types[0]; (types[1].bits() / types[0].bits()) as usize],
            _ => (0..signature.num_defs())
                .map(|it| signature.type_index(it).map_or(Type::S32, |it| types[it]))
                .collect(),
        }
    }

    /// The source operands, without blocks and without an intrinsic's name.
    pub(crate) fn slots(&self) -> Vec<Slot> {
        let (Query { opcode, types, .. }, signature) = (self.query, self.query.opcode.signature());
        let ([first, second, third], input) = (types, |ty| (Some(ty), Source::Input));
        if let Some(call) = self.call {
            return [vec![input(call.ty); call.registers], vec![(None, Source::Imm(0)); call.immediates]]
                .concat();
        }
        match opcode {
            G_UNMERGE_VALUES => vec![input(second)],
            G_MERGE_VALUES | G_CONCAT_VECTORS => vec![input(second); (first.bits() / second.bits()) as usize],
            G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC => vec![input(second); first.lanes() as usize],
            G_PHI => vec![input(first); 2],
            G_BRCOND => vec![input(first)],
            G_BR => Vec::new(),
            _ if is_block_operation(opcode) => {
                let length = (Some(third), Source::Int(ApInt::new(third.bits(), BLOCK_BYTES)));
                let mut slots = vec![input(first), input(second), length];
                slots.resize(signature.num_operands(), (None, Source::Imm(0)));
                slots
            }
            _ => (signature.num_defs()..signature.num_operands())
                .map(|it| {
                    signature
                        .type_index(it)
                        .map_or_else(|| (None, typical(&self.query)), |it| input(types[it]))
                })
                .collect(),
        }
    }

    /// What every sweep tries besides this plain form: each flag that its opcode can have, each other predicate, a few
    /// other immediates, and a volatile access. Long vectors, which are split alike, get fewer.
    pub(crate) fn usual_others(&self) -> Vec<Variant> {
        let is_short = self.query.types.iter().all(|ty| ty.lanes() <= 2);
        let mut others = Vec::from_iter(flags(&self.query, is_short).iter().map(|&it| self.with_flags(it)));
        if is_short {
            others.extend(self.with_usual_immediates());
            others.extend(self.query.memory.map(|_| Variant { is_volatile: true, ..self.clone() }));
        }
        others.extend((self.query.opcode == G_BRCOND).then(|| Variant { has_jump: true, ..self.clone() }));
        others
    }

    /// It with each other predicate; or with the ends of its immediate's range, and a constant whose parts all differ.
    pub(crate) fn with_usual_immediates(&self) -> Vec<Variant> {
        let [first, second, _] = self.query.types;
        let bits = first.element_bits();
        let (place, sources) = match self.query.opcode {
            opcode @ (G_ICMP | G_FCMP) => {
                let all = Predicate::ALL.iter().filter(|it| it.is_float() == (opcode == G_FCMP));
                (0, all.map(|&it| Source::Predicate(it)).filter(|it| *it != typical(&self.query)).collect())
            }
            G_CONSTANT => (
                0,
                [ApInt::zero(bits), ApInt::low_ones(bits, bits - 1), ApInt::new(bits, NOISE)]
                    .map(Source::Int)
                    .into(),
            ),
            G_FCONSTANT if first.float_format().is_some() => {
                (0, [-0.0, 0.1, f64::INFINITY].map(Source::float).into())
            }
            G_SEXT_INREG if bits > 3 => (1, [1, i64::from(bits) - 1].map(Source::Imm).into()),
            G_EXTRACT if first.bits() != second.bits() => (1, vec![Source::Imm(0)]),
            G_INSERT if first.bits() != second.bits() => (2, vec![Source::Imm(0)]),
            G_IS_FPCLASS => (1, (0..10).map(|class| Source::Imm(1 << class)).collect()),
            _ => (0, Vec::new()),
        };
        sources.into_iter().map(|source| self.with_source(place, source)).collect()
    }
}

/// Whether `opcode` copies or fills as many bytes as its third source says.
pub(crate) fn is_block_operation(opcode: Opcode) -> bool {
    matches!(opcode, G_MEMCPY | G_MEMMOVE | G_MEMCPY_INLINE | G_MEMSET)
}

/// Whether a probe can hold `opcode`. Others name something in an IR module, or jump to an address.
pub(crate) fn has_probes(opcode: Opcode) -> bool {
    let names_something = matches!(
        opcode,
        G_GLOBAL_VALUE
            | G_CONSTANT_POOL
            | G_BLOCK_ADDR
            | G_JUMP_TABLE
            | G_PTRAUTH_GLOBAL_VALUE
            | G_READ_REGISTER
            | G_WRITE_REGISTER
    );
    let jumps =
        opcode.is(Properties::TERMINATOR) && !matches!(opcode, G_BRCOND | G_BR | G_INVOKE_REGION_START);
    opcode.is(Properties::GENERIC) && !(names_something || jumps || opcode.is_intrinsic())
}

/// A typical value for the operand that has no type index.
fn typical(query: &Query) -> Source {
    let [first, second, _] = query.types;
    match query.opcode {
        G_CONSTANT | G_STEP_VECTOR | G_VSCALE => Source::Int(ApInt::from_signed(first.element_bits(), -3)),
        G_FCONSTANT => Source::float(1.5),
        G_ICMP => Source::Predicate(Predicate::Slt),
        G_FCMP => Source::Predicate(Predicate::FOlt),
        G_FRAME_INDEX => Source::Stack,
        G_SHUFFLE_VECTOR => Source::ShuffleMask(
            (0..first.lanes()).map(|lane| Some((3 * lane + 1) % (2 * second.lanes()))).collect(),
        ),
        G_SEXT_INREG => Source::Imm((first.element_bits() / 2).into()),
        // The topmost field.
        G_EXTRACT | G_INSERT => Source::Imm(first.bits().abs_diff(second.bits()).into()),
        // Infinite or NaN.
        G_IS_FPCLASS => Source::Imm(0x207),
        G_DYN_STACKALLOC | G_FENCE | G_VAARG => Source::Imm(4),
        _ => Source::Imm(0),
    }
}

/// The sets of flags that are worth trying on `query`.
pub(crate) fn flags(query: &Query, is_short: bool) -> &'static [Flags] {
    const FINITE: Flags = Flags::NNAN.union(Flags::NINF);
    const FAST: Flags = gisel_interp::FAST_MATH.union(Flags::CONTRACT).union(Flags::REASSOC);
    const OF_FLOATS: &[Flags] = &[
        FAST,
        FINITE,
        Flags::AFN,
        Flags::NNAN,
        Flags::NINF,
        Flags::NSZ,
        Flags::ARCP,
        Flags::CONTRACT,
        Flags::REASSOC,
    ];
    let opcode = query.opcode;
    match opcode {
        G_ADD | G_SUB | G_MUL | G_SHL | G_TRUNC => &[Flags::NUW, Flags::NSW],
        G_UDIV | G_SDIV | G_LSHR | G_ASHR => &[Flags::EXACT],
        G_PTR_ADD => &[Flags::NUW, Flags::NUSW, Flags::INBOUNDS],
        G_OR => &[Flags::DISJOINT],
        G_ZEXT | G_UITOFP => &[Flags::NNEG],
        G_ICMP => &[Flags::SAMESIGN],
        G_SELECT if is_short && query.types[0].float_format().is_some() => &[FAST],
        _ if has_floats(opcode) && is_short => OF_FLOATS,
        _ if has_floats(opcode) => &[Flags::AFN, FINITE],
        _ => &[],
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut prefixes = self.is_volatile.then_some("volatile").into_iter().chain(self.flags.keywords());
        prefixes.try_for_each(|prefix| write!(f, "{prefix} "))?;
        match self.call {
            Some(Call { name, ty, .. }) => write!(f, "{name} on {ty}"),
            None => write!(f, "{}", self.query),
        }?;
        let (slots, mut word) = (self.slots(), " with");
        for (place, source) in &self.sources {
            match (source, slots[*place].0) {
                (Source::Predicate(_), _) => write!(f, " {source}"),
                (_, None) => write!(f, "{} {source}", std::mem::replace(&mut word, ",")),
                (_, Some(_)) => write!(f, "{} source {place} = {source}", std::mem::replace(&mut word, ",")),
            }?;
        }
        if self.has_jump {
            f.write_str(" and G_BR")?;
        }
        self.mode.map_or(Ok(()), |mode| write!(f, " ({})", mode.title))
    }
}
