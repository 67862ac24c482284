//! How undef and poison bits of an operation's arguments reach its results.

use gisel_mir::Flags;
use smallvec::SmallVec;

use super::{Context, Domain, Elementwise, Packing, Spread};
use crate::{Bits, Value};

/// The poison-generating flags of integer operations.
pub const POISON_FLAGS: Flags = Flags::NUW
    .union(Flags::NSW)
    .union(Flags::EXACT)
    .union(Flags::DISJOINT)
    .union(Flags::NNEG)
    .union(Flags::NUSW)
    .union(Flags::INBOUNDS)
    .union(Flags::SAMESIGN);

type Results = (Value, Option<Value>);

impl Elementwise {
    /// Marks the bits of `results` that the unknown bits of `args` reach. If the operation `may_be_poison`,
    /// some value of an undef argument might make it so.
    pub(super) fn propagate(
        &self,
        context: &Context,
        args: &[&Value],
        results: Results,
        may_be_poison: bool,
    ) -> Results {
        let spread = match self.domain {
            Domain::Integer(spread) if !context.flags.intersects(POISON_FLAGS) => spread,
            _ => Spread::All,
        };
        // A float operation has already followed each member of a small set.
        let open_bits = |arg: &&Value| match self.set_of(arg).is_some() {
            true => arg.bits().like(0),
            false => arg.unknown().xor(arg.poison_bits()),
        };
        let open: SmallVec<[Bits; 4]> = args.iter().map(open_bits).collect();
        let poisoned: SmallVec<[Bits; 4]> = args.iter().map(|arg| arg.poison_bits().clone()).collect();
        let only_moved = if let Spread::Moved(count) = spread { count.min(args.len()) } else { 0 };
        let risks_poison = if may_be_poison { any(&open[only_moved..]) } else { false.into() };

        let reach = |masks: &[Bits]| {
            let reached =
                if masks.iter().all(Bits::is_zero) { None } else { self.reach(context, spread, args, masks) };
            reached.unwrap_or_else(|| any(masks).fill(context.widths[0]))
        };
        let poison = match (context.packing, spread, &poisoned[..]) {
            (Packing::None, ..) => any(&poisoned).fill(context.widths[0]),
            (Packing::Lanes, Spread::Bitwise, [a, b]) => a.or(b),
            (Packing::Masked, Spread::Bitwise, [a, b]) => {
                // No lane is left of `and poison, 0`, so that mask packs nothing.
                let (left, is_whole) = (reach(&poisoned), a.or(b).not().any().not());
                left.or(&is_whole.and(&left.any().not()).fill(left.width()))
            }
            _ => reach(&poisoned),
        };
        let (first, second) = results;
        let first = first.unknown_in(&reach(&open)).poison_in(&poison);
        let second = second.map(|it| it.unknown_if(&any(&open), false).poison_if(&any(&poisoned)));
        let finish = |result: Value| result.poison_if(&risks_poison).derived_from(args);
        (finish(first), second.map(finish))
    }

    /// The bits of the first result that depend on the bits of `args` in `masks`; `None` for all of them.
    fn reach(&self, context: &Context, spread: Spread, args: &[&Value], masks: &[Bits]) -> Option<Bits> {
        let call = |args: &[&Bits]| self.call(context, args).map(|(bits, _)| bits);
        let either =
            || masks.iter().fold(Bits::zero(context.widths[0]), |all, it| all.or(&it.zext(all.width())));
        match (spread, args) {
            (Spread::Bitwise | Spread::Carried, [a, b]) => {
                // An operand decides nothing by a bit that is unknown for the other reason.
                let extremes = |v: &Value| [v.bits().and(&v.unknown().not()), v.bits().or(v.unknown())];
                let ([a_low, a_high], [b_low, b_high]) = (extremes(a), extremes(b));
                let low = call(&[&a_low, &b_low])?;
                let differs = |a: &Bits, b: &Bits| Some(low.xor(&call(&[a, b])?));
                let varying =
                    differs(&a_high, &b_high)?.or(&differs(&a_high, &b_low)?).or(&differs(&a_low, &b_high)?);
                let (either, upward) = (either(), either().or(&either().neg()));
                Some(if spread == Spread::Bitwise {
                    varying.and(&either)
                } else {
                    varying.and(&upward).or(&either)
                })
            }
            (Spread::Upward | Spread::Carried, _) => Some(either().or(&either().neg())),
            (Spread::Moved(count), _) => {
                let (moved, of_amounts) = masks.split_at_checked(count)?;
                let operands = moved.iter().chain(args[count..].iter().map(|arg| arg.bits()));
                let moved = call(&operands.collect::<SmallVec<[&Bits; 4]>>())?;
                Some(moved.or(&any(of_amounts).fill(moved.width())))
            }
            _ => None,
        }
    }
}

fn any(masks: &[Bits]) -> Bits {
    Bits::any_of(masks.iter().map(Bits::any))
}
