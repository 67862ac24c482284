//! Operations that work element by element, and how unknown bits pass through them.

use std::sync::Arc;

use gisel_mir::{Flags, FloatFormat, Opcode, Predicate, ScalarKind, Type};
use smallvec::SmallVec;

use super::fast_math::{self, FAST_MATH};
use crate::columns::FloatCall;
use crate::semantics::{Body, Domain, ElementFn};
use crate::{
    Bits, Choices, Encoding, Estimates, Execution, FloatMode, Formula, Freedom, Leeway, Operation, Spread,
    Stop, Value, generic,
};

/// One element of an instruction: its arguments, and the means to describe its results.
///
/// A request that the instruction cannot meet, such as for a missing argument or a float of 24 bits,
/// is answered with zero, and stops the run afterwards.
pub struct Element<'e> {
    args: &'e [&'e Bits],
    context: &'e Context,
    second: Option<Bits>,
    poison: Bits,
    /// For each result, whether any value is allowed.
    is_free: [bool; 2],
    /// Whether that is so because of `afn`.
    is_relaxed: bool,
    /// Whether other arguments might make the results poison.
    may_be_poison: bool,
    leeway: Option<Leeway>,
    is_malformed: bool,
}

/// What is the same for all elements.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    name: &'static str,
    flags: Flags,
    pub predicate: Option<Predicate>,
    pub widths: [u32; 2],
    /// Which operands are of `bf16`, a bit each: the first result, then the arguments.
    bfloats: u32,
    pub mode: FloatMode,
    choices: Choices,
    pub estimates: Estimates,
    /// Those of the flags that are taken at their word.
    liberties: Flags,
}

/// Integers.
impl<'e> Element<'e> {
    /// The first `N` arguments.
    #[inline]
    pub fn args<const N: usize>(&mut self) -> [Bits; N] {
        std::array::from_fn(|index| self.arg(index))
    }

    /// Argument `index`.
    #[inline]
    pub fn arg(&mut self, index: usize) -> Bits {
        self.is_malformed |= index >= self.args.len();
        self.args.get(index).map_or_else(|| Bits::zero(self.width()), |&bits| bits.clone())
    }

    /// The first arguments, which must have these widths.
    pub fn sized<const N: usize>(&mut self, widths: [u32; N]) -> [Bits; N] {
        std::array::from_fn(|index| {
            let arg = self.arg(index);
            self.is_malformed |= arg.width() != widths[index];
            arg.zext(widths[index])
        })
    }

    /// Argument `index` as a signed number, saturated to 32 bits. It must not be a term.
    pub fn number(&mut self, index: usize) -> i32 {
        let arg = self.arg(index);
        self.is_malformed |= arg.formula().is_some();
        let limit = if arg.sign().is_zero() { i32::MAX } else { i32::MIN };
        arg.to_int().and_then(|value| value.to_i64()?.try_into().ok()).unwrap_or(limit)
    }

    /// The width of the first result.
    #[inline]
    pub fn width(&self) -> u32 {
        self.context.widths[0]
    }

    /// Whether the instruction has any of `flags`.
    #[inline]
    pub fn has(&self, flags: Flags) -> bool {
        self.context.flags.intersects(flags)
    }

    /// The condition of a comparison.
    pub fn predicate(&mut self) -> Predicate {
        self.is_malformed |= self.context.predicate.is_none();
        self.context.predicate.unwrap_or(Predicate::Eq)
    }

    /// Sets the second result. A single bit is zero-extended, and anything else sign-extended.
    pub fn set_second(&mut self, bits: Bits) {
        let width = self.context.widths[1];
        self.second = Some(if bits.width() == 1 { bits.zext(width) } else { bits.sext(width) });
    }

    /// Makes the results poison if `condition` holds.
    #[inline]
    pub fn poison_if(&mut self, condition: Bits) {
        self.poison = self.poison.or(&condition);
        self.may_be_poison = true;
    }

    /// Makes the results poison if the instruction has `flag` and `is_broken` holds.
    #[inline]
    pub fn promise(&mut self, flag: Flags, is_broken: impl FnOnce() -> Bits) {
        if self.has(flag) {
            self.poison_if(is_broken());
        }
    }
}

/// Floats.
impl Element<'_> {
    /// The format of the floats of `width` bits.
    pub fn format_of(&mut self, width: u32) -> FloatFormat {
        self.required(self.context.mode.format(width))
    }

    /// The format of the first result.
    pub fn format(&mut self) -> FloatFormat {
        self.required(self.context.format(0, self.width()))
    }

    /// The format and the encoding of argument `index`.
    pub fn encoding(&mut self, index: usize) -> (FloatFormat, u64) {
        let (width, bits) = self.args.get(index).map_or((0, None), |arg| (arg.width(), arg.to_u64()));
        (self.required(self.context.format(index + 1, width)), bits.unwrap_or(0))
    }

    /// Which of its allowed answers the hardware gives for these arguments: from -1 for the least in
    /// magnitude to 1 for the greatest, and 0 for the best. The operation must be [varying](Operation::varying).
    pub fn lean(&self) -> f64 {
        self.context.estimates.lean(self.args.first().and_then(|arg| arg.to_u64()).unwrap_or(0))
    }

    /// The treatment of the denormals of `format`.
    pub fn flushing(&self, format: FloatFormat) -> crate::Flushing {
        self.context.mode.flushing(format)
    }

    fn required(&mut self, format: Option<FloatFormat>) -> FloatFormat {
        self.is_malformed |= format.is_none();
        format.unwrap_or(FloatFormat::Single)
    }

    /// The first `N` arguments as floats, flushed if the mode says so.
    pub fn floats<const N: usize>(&mut self) -> [f64; N] {
        std::array::from_fn(|index| {
            let (format, bits) = self.encoding(index);
            let value = self.checked(format.decode(bits));
            self.unspecified_if(self.may_flush(format) && format.is_denormal(value));
            if self.context.mode.flushing(format).inputs { format.flush(value) } else { value }
        })
    }

    /// Rounds an intermediate result, and flushes it if the mode says so.
    pub fn intermediate(&mut self, exact: f64) -> f64 {
        let format = self.format();
        let value = format.round(exact);
        self.unspecified_if(self.may_flush(format) && format.is_denormal(value));
        if self.context.mode.flushing(format).outputs { format.flush(value) } else { value }
    }

    /// The float nearest to `exact`, as the first result.
    pub fn round(&mut self, exact: f64) -> Bits {
        let format = self.format();
        let (any_zero, may_flush) = (self.has(Flags::NSZ), self.may_flush(format));
        self.leeway = Some(Leeway { any_zero, may_flush, ..Leeway::new(format, exact) });
        let value = self.checked(format.round(exact));
        let flushes = self.context.mode.flushing(format).outputs;
        Bits::new(self.width(), format.encode(if flushes { format.flush(value) } else { value }))
    }

    /// Widens the leeway of the result that was last [rounded](Element::round).
    pub fn allow(&mut self, widen: impl FnOnce(&mut Leeway)) {
        self.leeway.as_mut().map(widen);
    }

    /// Says that for these arguments any results are allowed, of which this gives one.
    pub fn unspecified_if(&mut self, condition: bool) {
        self.is_free = self.is_free.map(|is_free| is_free || condition);
    }

    /// The same, where it is a fast-math flag that allows them.
    pub(crate) fn relaxed_if(&mut self, condition: bool) {
        self.is_relaxed |= condition;
        self.unspecified_if(condition);
    }

    /// Says that for these arguments a function promises poison, although its code gives some number.
    pub(crate) fn out_of_range_if(&mut self, condition: bool) {
        self.poison_if((condition && self.context.choices == Choices::Open).into());
    }

    /// Says that for these arguments any second result is allowed.
    pub fn second_unspecified_if(&mut self, condition: bool) {
        self.is_free[1] |= condition;
    }

    fn may_flush(&self, format: FloatFormat) -> bool {
        let flushing = self.context.mode.flushing(format);
        flushing.inputs || flushing.outputs || flushing.tolerated || self.has(Flags::AFN)
    }

    pub(crate) fn checked(&mut self, value: f64) -> f64 {
        let Context { flags, liberties, choices, .. } = *self.context;
        let binding = if choices == Choices::Open { flags } else { liberties };
        if binding.intersects(Flags::NNAN | Flags::NINF) {
            let flag = if value.is_nan() { Flags::NNAN } else { Flags::NINF };
            self.poison_if((!value.is_finite() && binding.contains(flag)).into());
        }
        value
    }

    /// What the first result becomes where the instruction takes its liberties.
    fn with_liberties(&self, nominal: Bits) -> Bits {
        let liberties = self.context.liberties;
        match (nominal.to_u64(), &self.leeway) {
            _ if liberties.is_empty() || self.context.choices == Choices::Open => nominal,
            _ if self.is_relaxed && liberties.contains(Flags::AFN) => nominal.not(),
            (Some(bits), Some(leeway)) => nominal.like(fast_math::farthest(bits, leeway, liberties)),
            _ => nominal,
        }
    }
}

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
        let estimates = operation.varies.then_some(self.estimates);
        let mut name =
            format!("{} {:?} {:?} {} {estimates:?}", self.name, self.predicate, self.mode, self.bfloats);
        if formula.is_for_columns() {
            name += &format!(" {:?} {:?}", self.flags, self.choices);
        }
        // Where a flag frees the result is unknown too, but it is the same wherever that flag stands.
        let frees = |flag: Flags| formula.unknown(&format!("{name} {flag:?}"), args, 1);
        let poison = if self.flags.contains(Flags::NNEG) { args[0].sign() } else { false.into() };
        let poison = self.liberties.iter().fold(poison, |poison, flag| poison.or(&frees(flag)));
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
            leeway: None,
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
    ) -> Option<(Bits, Freedom)> {
        let Body::Elements(_, f) = &operation.body else { return None };
        let (first, element) = self.call(&**f, args)?;
        let freedom = match element.leeway {
            _ if !element.poison.is_zero() => Freedom::Poison,
            _ if self.choices != Choices::Open => Freedom::Exact,
            _ if element.is_free[result] => Freedom::Unspecified,
            Some(leeway) if result == 0 => Freedom::Within(leeway),
            _ => Freedom::Exact,
        };
        Some((if result == 0 { element.with_liberties(first) } else { element.second? }, freedom))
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
                let is_open = self.choices == Choices::Open;
                may_be_poison = element.may_be_poison;
                let finish = |value: Value, index: usize| {
                    value
                        .unknown_if(&(is_open && element.is_free[index]).into(), false)
                        .poison_if(&element.poison)
                };
                let first = match element.leeway {
                    Some(leeway) if is_open => Value::with_leeway(first, leeway),
                    _ => element.with_liberties(first).into(),
                };
                (finish(first, 0), element.second.clone().map(|second| finish(second.into(), 1)))
            }
        };
        // Which NaN an argument is does not matter to a floating-point operation.
        let is_nan =
            |arg: &Value| matches!(arg.leeways(), [l] if l.is_nan() && l.format.bits() == arg.width());
        let matters = |arg: &&&Value| !(arg.is_known() || matches!(domain, Domain::Float) && is_nan(arg));
        if args.iter().any(|arg| matters(&arg)) {
            let is_poison = args.iter().any(|arg| arg.is_poison()) || first.is_poison();
            let any =
                args.iter().filter(matters).fold(Bits::from(false), |any, arg| any.or(&arg.unknown().any()));
            // A function promises nothing of an element that poison reaches. But legalization packs
            // elements with shifts and masks, so in its code poison is followed bit by bit.
            let is_total = self.flags.intersects(PROMISES) || is_poison && self.choices == Choices::Open;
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

fn bfloats(types: impl DoubleEndedIterator<Item = Type>) -> u32 {
    types.rfold(0, |bits, ty| bits << 1 | u32::from(ty.kind() == ScalarKind::BFloat))
}

impl Execution<'_, '_> {
    /// The result of a generic opcode that works element by element, such as `G_FADD`, on
    /// arguments of type `ty`. It gets this instruction's flags.
    pub fn apply(&self, opcode: Opcode, ty: Type, args: &[&Value]) -> Result<Value, Stop> {
        self.apply_between(opcode, ty, ty, args)
    }

    /// The same for an opcode such as `G_FPEXT`, from the type `from` to the type `to`.
    pub(crate) fn apply_between(
        &self,
        opcode: Opcode,
        from: Type,
        to: Type,
        args: &[&Value],
    ) -> Result<Value, Stop> {
        let operation = generic::operation(opcode).filter(|it| matches!(it.body, Body::Elements(..)));
        let operation = operation.ok_or_else(|| self.unsupported(&format!("as {opcode}")))?;
        if args.iter().any(|arg| arg.width() != from.bits()) {
            return Err(self.malformed());
        }
        let bfloats = bfloats([to].into_iter().chain(args.iter().map(|_| from)));
        let context = self.context(opcode.name(), [to.element_bits(), 0], bfloats);
        Ok(self.each_element(&context, &operation, to.lanes(), args, |_| from)?.0)
    }

    #[inline]
    pub(super) fn run_elements(&mut self, operation: &Operation) -> Result<(), Stop> {
        let (machine, ty) = (&*self.machine, self.result_type(0));
        let (mut name, mut kinds) = ("", 0);
        if matches!(operation.body, Body::Elements(Domain::Float, _)) {
            kinds = bfloats([ty].into_iter().chain(self.instruction.args.iter().map(|slot| slot.ty)));
            name = machine.program.name(self.instruction);
        }
        let context = self.context(name, [ty.element_bits(), self.result_type(1).element_bits()], kinds);
        let args: SmallVec<[&Value; 4]> =
            self.instruction.args.iter().map(|&slot| &machine.slots[machine.at(slot, self.lane)]).collect();
        let (first, second) =
            self.each_element(&context, operation, ty.lanes(), &args, |index| self.arg_type(index))?;
        let lost_accuracy =
            args.iter().any(|arg| arg.leeways().iter().any(|l| l.is_approximate() && l.exact.is_finite()));
        drop(args);
        self.machine.outcome.lost_accuracy |= lost_accuracy;
        self.set(0, first)?;
        second.map_or(Ok(()), |second| self.set(1, second))
    }

    #[inline]
    fn context(&self, name: &'static str, widths: [u32; 2], bfloats: u32) -> Context {
        let (machine, flags, predicate) = (&*self.machine, self.flags(), self.instruction.predicate);
        let (mode, choices, estimates) = (machine.mode, machine.settings.choices, machine.estimates);
        let liberties = flags & machine.liberties & FAST_MATH;
        Context { name, flags, predicate, widths, bfloats, mode, choices, estimates, liberties }
    }

    #[inline]
    fn each_element(
        &self,
        context: &Context,
        operation: &Operation,
        count: u32,
        args: &[&Value],
        arg_type: impl Fn(usize) -> Type,
    ) -> Result<(Value, Option<Value>), Stop> {
        let evaluate = |args: &[&Value]| context.evaluate(operation, args).ok_or_else(|| self.malformed());
        if context.widths[0] == 0
            || count > 1 && (0..args.len()).any(|i| ![1, count].contains(&arg_type(i).lanes()))
        {
            return Err(self.malformed());
        }
        if count == 1 {
            return evaluate(args);
        }
        let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
        for index in 0..count {
            let elements: Vec<Value> =
                args.iter().enumerate().map(|(i, arg)| arg.element(arg_type(i), index)).collect();
            let (first, second) = evaluate(&elements.iter().collect::<SmallVec<[&Value; 4]>>())?;
            firsts.push(first);
            seconds.extend(second);
        }
        Ok((Value::join(&firsts), (!seconds.is_empty()).then(|| Value::join(&seconds))))
    }
}
