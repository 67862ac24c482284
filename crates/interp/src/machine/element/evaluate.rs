//! Evaluates an operation on one element, and passes unknown bits through it.

use std::sync::Arc;

use gisel_mir::{Flags, FloatFormat};
use smallvec::SmallVec;

use super::{Context, Element};
use crate::columns::FloatCall;
use crate::semantics::{Body, Domain, ElementFn};
use crate::{Allowed, Bits, Formula, Nondeterminism, Operation, Spread, Value};

/// The flags under which an integer operation can give poison.
const PROMISES: Flags = Flags::NUW
    .union(Flags::NSW)
    .union(Flags::EXACT)
    .union(Flags::DISJOINT)
    .union(Flags::NUSW)
    .union(Flags::INBOUNDS);

impl Context {
    /// The format of a float of `width` bits in the first result, which is operand 0, or in an argument.
    #[inline]
    pub fn format(&self, operand: usize, width: u32) -> Option<FloatFormat> {
        let is_bfloat = self.bfloats.unbounded_shr(operand as u32) & 1 == 1;
        if is_bfloat { Some(FloatFormat::BFloat) } else { self.mode.format(width) }
    }

    /// The results of a float operation on terms. To a solver they are unknown functions.
    fn on_terms(&self, operation: &Operation, formula: &Formula, args: &[&Bits]) -> (Value, Option<Value>) {
        let approximation = operation.is_hardware_dependent.then_some(self.approximation);
        let mut name =
            format!("{} {:?} {:?} {} {approximation:?}", self.name, self.predicate, self.mode, self.bfloats);
        if formula.is_for_columns() {
            name += &format!(" {:?} {:?}", self.flags, self.nondeterminism);
        }
        // Where a flag frees the result is unknown too, but it is the same wherever that flag stands.
        let frees = |flag: Flags| formula.unknown(&format!("{name} {flag:?}"), args, 1);
        let poison = if self.flags.contains(Flags::NNEG) { args[0].sign() } else { false.into() };
        let poison = self.exploited_flags.iter().fold(poison, |poison, flag| poison.or(&frees(flag)));
        let result = |index: usize| {
            let call =
                || Arc::new(FloatCall { context: self.clone(), operation: operation.clone(), result: index });
            Value::from(formula.float(&format!("{name} {index}"), args, self.widths[index], call))
                .poison_if(&poison)
        };
        (result(0), (self.widths[1] > 0).then(|| result(1)))
    }

    #[inline]
    fn call<'e>(&'e self, f: &ElementFn, args: &'e [&'e Bits]) -> Option<(Bits, Element<'e>)> {
        let mut element = Element {
            args,
            context: self,
            second: None,
            poison: false.into(),
            is_free: [false; 2],
            is_relaxed: false,
            may_be_poison: false,
            tolerance: None,
            is_malformed: false,
        };
        let bits = f(&mut element);
        (!element.is_malformed).then_some((bits, element))
    }

    /// The nominal value of one result of a float operation on numbers, and what else it may be. It spares
    /// [`Context::evaluate`]'s care for unknown bits.
    #[inline]
    pub fn on_numbers(
        &self,
        operation: &Operation,
        args: &[&Bits],
        result: usize,
    ) -> Option<(Bits, Allowed)> {
        let Body::Elements(_, f) = &operation.body else { return None };
        let (first, element) = self.call(&**f, args)?;
        let allowed = match element.tolerance {
            _ if !element.poison.is_zero() => Allowed::Poison,
            _ if self.nondeterminism != Nondeterminism::Tracked => Allowed::Exact,
            _ if element.is_free[result] => Allowed::Unspecified,
            Some(tolerance) if result == 0 => Allowed::Within(tolerance),
            _ => Allowed::Exact,
        };
        Some((if result == 0 { element.exploit_flags(first) } else { element.second? }, allowed))
    }

    /// The results of one element; `None` if the operands do not suit the operation.
    #[inline]
    pub fn evaluate(&self, operation: &Operation, args: &[&Value]) -> Option<(Value, Option<Value>)> {
        let Body::Elements(domain, f) = &operation.body else { return None };
        let (domain, f) = (*domain, &**f);
        let bits: SmallVec<[&Bits; 4]> = args.iter().map(|arg| arg.bits()).collect();
        let mut may_be_poison = true;
        let (mut first, mut second) = match (domain, bits.iter().find_map(|bits| bits.formula())) {
            (Domain::Float, Some(formula)) => self.on_terms(operation, formula, &bits),
            _ => {
                let (first, element) = self.call(f, &bits)?;
                let is_tracked = self.nondeterminism == Nondeterminism::Tracked;
                may_be_poison = element.may_be_poison;
                let finish = |value: Value, index: usize| {
                    value
                        .unknown_if(&(is_tracked && element.is_free[index]).into(), false)
                        .poison_if(&element.poison)
                };
                let first = match element.tolerance {
                    Some(tolerance) if is_tracked => Value::with_tolerance(first, tolerance),
                    _ => element.exploit_flags(first).into(),
                };
                (finish(first, 0), element.second.clone().map(|second| finish(second.into(), 1)))
            }
        };
        // Which NaN an argument is does not matter to a floating-point operation.
        let is_nan =
            |arg: &Value| matches!(arg.tolerances(), [l] if l.is_nan() && l.format.bits() == arg.width());
        let matters = |arg: &&&Value| !(arg.is_known() || matches!(domain, Domain::Float) && is_nan(arg));
        if args.iter().any(|arg| matters(&arg)) {
            let is_poison = args.iter().any(|arg| arg.is_poison()) || first.is_poison();
            let any =
                args.iter().filter(matters).fold(Bits::from(false), |any, arg| any.or(&arg.unknown().any()));
            // A function promises nothing of an element that poison reaches. But legalization packs
            // elements with shifts and masks, so in its code poison is followed bit by bit.
            let is_total = self.flags.intersects(PROMISES)
                || is_poison && self.nondeterminism == Nondeterminism::Tracked;
            let spread = match domain {
                Domain::Integer(spread) if !is_total => self.spread(spread, f, args),
                _ => None,
            };
            let unknown = spread.unwrap_or_else(|| any.fill(first.width())).or(first.unknown());
            // Other values of the unknown bits might give poison, unless they are only moved.
            let is_steered = match domain {
                Domain::Integer(Spread::Moved(count)) if !is_total => {
                    args.iter().skip(count).any(|arg| !arg.is_known())
                }
                _ => true,
            };
            let is_poison = is_poison || may_be_poison && is_steered;
            first = Value::new(first.bits().clone(), unknown, is_poison);
            second = second.map(|second| second.unknown_if(&any, is_poison));
        }
        Some((first, second))
    }

    fn spread(&self, spread: Spread, f: &ElementFn, args: &[&Value]) -> Option<Bits> {
        let either = || {
            args.iter().fold(Bits::zero(self.widths[0]), |all, arg| all.or(&arg.unknown().zext(all.width())))
        };
        match (spread, args) {
            (Spread::Upward, _) => Some(either().or(&either().neg())),
            (Spread::Bitwise, [a, b]) => {
                let extremes = |v: &Value| [v.bits().and(&v.unknown().not()), v.bits().or(v.unknown())];
                let ([a_low, a_high], [b_low, b_high]) = (extremes(a), extremes(b));
                let corner = |a: &Bits, b: &Bits| self.call(f, &[a, b]).map(|(bits, _)| bits);
                let low = corner(&a_low, &b_low)?;
                Some(low.xor(&corner(&a_high, &b_high)?).or(&low.xor(&corner(&a_high, &b_low)?)))
            }
            (Spread::Moved(count), _) => {
                let (moved, steering) = args.split_at_checked(count)?;
                let masks =
                    moved.iter().map(|arg| arg.unknown()).chain(steering.iter().map(|arg| arg.bits()));
                let (unknown, _) = self.call(f, &masks.collect::<Vec<_>>())?;
                Some(steering.iter().fold(unknown, |all, arg| all.or(&arg.unknown().any().fill(all.width()))))
            }
            _ => None,
        }
    }
}
