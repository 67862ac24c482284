//! Operations that work element by element, and how unknown bits pass through them.

use gisel_mir::{Flags, FloatFormat, Opcode, Predicate, Type};
use smallvec::SmallVec;

use crate::semantics::{Body, Domain, ElementFn};
use crate::{Bits, Choices, Encoding, Execution, FloatMode, Leeway, Spread, Stop, Value, generic};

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
    leeway: Option<Leeway>,
    is_malformed: bool,
}

/// What is the same for all elements.
struct Context {
    name: &'static str,
    flags: Flags,
    predicate: Option<Predicate>,
    widths: [u32; 2],
    mode: FloatMode,
    choices: Choices,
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
        let format = self.context.mode.format(width);
        self.is_malformed |= format.is_none();
        format.unwrap_or(FloatFormat::Single)
    }

    /// The format of the first result.
    pub fn format(&mut self) -> FloatFormat {
        self.format_of(self.width())
    }

    /// The format and the encoding of argument `index`.
    pub fn encoding(&mut self, index: usize) -> (FloatFormat, u64) {
        let arg = self.arg(index);
        (self.format_of(arg.width()), arg.to_u64().unwrap_or(0))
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

    /// The same, for the second result alone.
    pub fn second_unspecified_if(&mut self, condition: bool) {
        self.is_free[1] |= condition;
    }

    fn may_flush(&self, format: FloatFormat) -> bool {
        let flushing = self.context.mode.flushing(format);
        flushing.inputs || flushing.outputs || flushing.tolerated || self.has(Flags::AFN)
    }

    fn checked(&mut self, value: f64) -> f64 {
        self.unspecified_if(
            value.is_nan() && self.has(Flags::NNAN) || value.is_infinite() && self.has(Flags::NINF),
        );
        value
    }
}

/// The flags under which an integer operation can give poison.
const PROMISES: Flags = Flags::NUW.union(Flags::NSW).union(Flags::EXACT).union(Flags::DISJOINT);

impl Context {
    #[inline]
    fn call<'e>(&'e self, f: &ElementFn, args: &'e [&'e Bits]) -> Option<(Bits, Element<'e>)> {
        let mut element = Element {
            args,
            context: self,
            second: None,
            poison: false.into(),
            is_free: [false; 2],
            leeway: None,
            is_malformed: false,
        };
        let bits = f(&mut element);
        (!element.is_malformed).then_some((bits, element))
    }

    /// The results of one element; `None` if the operands do not suit the operation.
    #[inline]
    fn evaluate(&self, domain: Domain, f: &ElementFn, args: &[&Value]) -> Option<(Value, Option<Value>)> {
        let bits: SmallVec<[&Bits; 4]> = args.iter().map(|arg| arg.bits()).collect();
        let (mut first, mut second) = match (domain, bits.iter().find_map(|bits| bits.formula())) {
            (Domain::Float, Some(formula)) => {
                let name = format!("{} {:?} {:?}", self.name, self.predicate, self.mode);
                let poison = if self.flags.contains(Flags::NNEG) { bits[0].sign() } else { false.into() };
                let result = |index: usize| {
                    Value::from(formula.unknown(&format!("{name} {index}"), &bits, self.widths[index]))
                        .poison_if(&poison)
                };
                (result(0), (self.widths[1] > 0).then(|| result(1)))
            }
            _ => {
                let (first, element) = self.call(f, &bits)?;
                let is_open = self.choices == Choices::Open;
                let finish = |value: Value, index: usize| {
                    value
                        .unknown_if(&(is_open && element.is_free[index]).into(), false)
                        .poison_if(&element.poison)
                };
                let first = match element.leeway {
                    Some(leeway) if is_open => Value::with_leeway(first, leeway),
                    _ => first.into(),
                };
                (finish(first, 0), element.second.clone().map(|second| finish(second.into(), 1)))
            }
        };
        // Which NaN an argument is does not matter to a floating-point operation.
        let is_nan =
            |arg: &Value| matches!(arg.leeways(), [l] if l.exact.is_nan() && l.format.bits() == arg.width());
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

impl Execution<'_, '_> {
    /// The result of a generic opcode that works element by element, such as `G_FADD`, on
    /// arguments of type `ty`. It gets this instruction's flags.
    pub fn apply(&self, opcode: Opcode, ty: Type, args: &[&Value]) -> Result<Value, Stop> {
        let Some(Body::Elements(domain, f)) = generic::operation(opcode).map(|operation| operation.body)
        else {
            return Err(self.unsupported(&format!("as {opcode}")));
        };
        if args.iter().any(|arg| arg.width() != ty.bits()) {
            return Err(self.malformed());
        }
        let context = self.context(opcode.name(), [ty.element_bits(), 0]);
        Ok(self.each_element(&context, domain, &*f, ty.lanes(), args, |_| ty)?.0)
    }

    #[inline]
    pub(super) fn run_elements(&mut self, domain: Domain, f: &ElementFn) -> Result<(), Stop> {
        let (machine, ty) = (&*self.machine, self.result_type(0));
        let name = if matches!(domain, Domain::Float) { machine.name(self.instruction) } else { "" };
        let context = self.context(name, [ty.element_bits(), self.result_type(1).element_bits()]);
        let args: SmallVec<[&Value; 4]> =
            self.instruction.args.iter().map(|&slot| &machine.slots[machine.at(slot, self.lane)]).collect();
        let (first, second) =
            self.each_element(&context, domain, f, ty.lanes(), &args, |index| self.arg_type(index))?;
        let lost_accuracy =
            args.iter().any(|arg| arg.leeways().iter().any(|l| l.is_approximate() && l.exact.is_finite()));
        drop(args);
        self.machine.outcome.lost_accuracy |= lost_accuracy;
        self.set(0, first)?;
        second.map_or(Ok(()), |second| self.set(1, second))
    }

    #[inline]
    fn context(&self, name: &'static str, widths: [u32; 2]) -> Context {
        let (mode, choices) = (self.machine.mode, self.machine.settings.choices);
        Context { name, flags: self.flags(), predicate: self.instruction.predicate, widths, mode, choices }
    }

    #[inline]
    fn each_element(
        &self,
        context: &Context,
        domain: Domain,
        f: &ElementFn,
        count: u32,
        args: &[&Value],
        arg_type: impl Fn(usize) -> Type,
    ) -> Result<(Value, Option<Value>), Stop> {
        let evaluate = |args: &[&Value]| context.evaluate(domain, f, args).ok_or_else(|| self.malformed());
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
