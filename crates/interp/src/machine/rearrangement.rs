//! What `contract`, `reassoc` and `arcp` allow of instructions that feed one another.
//!
//! A run remembers how it computed each result that has such a flag, and knows it again by its magnitude. So
//! the result may reach its user through any moves, negations and extensions. A product may be fused into a sum.
//! Any other expression may be regrouped, and is then allowed the rounding error of every order.

use gisel_mir::op::*;
use gisel_mir::{Flags, FloatFormat, Opcode};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;
use rustc_hash::FxHashMap;

use crate::element::{Context, Elementwise};
use crate::float::{power_of_two, quad_from, quad_to_double};
use crate::{Encoding, Execution, REARRANGING, Stop, Tolerance, Value};

/// The expressions that a run has computed, by the encoding of their magnitude as a double.
#[derive(Default)]
pub(crate) struct Expressions(FxHashMap<u64, Vec<Expression>>);

#[derive(Clone, Copy, PartialEq)]
struct Expression {
    /// The last operation, and its flags. An instruction of the hardware that estimates a function counts as a root.
    opcode: Opcode,
    flags: Flags,
    /// The operands, if that is a product.
    factors: [f64; 2],
    /// The value with next to no rounding.
    value: Quad,
    /// The value if no sum had any cancellation, and the share of that which rounding may add or take away.
    size: f64,
    slack: f64,
    /// Bounds on the magnitude of the intermediate results that are not zero, in any order.
    least: f64,
    greatest: f64,
    /// Whether it allows more than fusing.
    is_regrouped: bool,
}

/// What two instructions may become, if one feeds the other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Fused,
    Regrouped,
}

/// One operand, and the expression behind it if that may be rewritten with its user.
struct Operand {
    nominal: f64,
    source: Option<(Link, Expression)>,
    /// Whether several such expressions have this value, or it has it only by overflow or underflow.
    is_ambiguous: bool,
}

impl Execution<'_, '_> {
    #[inline]
    pub(super) fn may_rearrange(&self, operation: &Elementwise) -> bool {
        !self.rewriting_flags().is_empty() && self.role(operation).is_some()
    }

    /// Runs an operation that [may be rearranged](Execution::may_rearrange). Where nondeterminism is tracked,
    /// the result allows every rewriting. Otherwise it is that of one rewriting.
    pub(super) fn run_rearranged(&mut self, operation: &Elementwise, context: &Context) -> Result<(), Stop> {
        let ty = self.result_type(0);
        let mut results = Vec::new();
        for lane in 0..ty.lanes() {
            let element = |index| Ok(self.arg(index)?.element(self.arg_type(index), lane));
            let args: Vec<Value> = (0..self.num_args()).map(element).collect::<Result<_, Stop>>()?;
            results.push(self.rearrange(operation, context, args).ok_or_else(|| self.malformed())?);
        }
        self.set(0, Value::join(&results))
    }

    #[inline]
    fn rewriting_flags(&self) -> Flags {
        let settings = &self.machine.settings;
        self.flags()
            & match self.machine.is_tracked() {
                true if settings.rearranges => REARRANGING | Flags::ARCP,
                true => Flags::empty(),
                false => settings.exploited_flags & REARRANGING,
            }
    }

    fn role(&self, operation: &Elementwise) -> Option<Opcode> {
        let (opcode, count) = match self.instruction.opcode {
            opcode @ (G_FADD | G_FSUB | G_FMUL | G_FDIV) => (opcode, 2),
            G_FMA | G_FMAD => (G_FMA, 3),
            opcode if opcode == G_FSQRT || operation.is_hardware_dependent => (G_FSQRT, 1),
            _ => return None,
        };
        let ty = self.result_type(0);
        let is_plain = self.num_args() == count && (0..count).all(|it| self.arg_type(it).bits() == ty.bits());
        (is_plain && self.machine.outcome.mode.format_of(ty).is_some()).then_some(opcode)
    }

    fn rearrange(
        &mut self,
        operation: &Elementwise,
        context: &Context,
        mut args: Vec<Value>,
    ) -> Option<Value> {
        let (opcode, flags) = (self.role(operation)?, self.rewriting_flags());
        let format = self.machine.outcome.mode.format_of(self.result_type(0))?;
        let operands: Option<Vec<Operand>> =
            args.iter_mut().enumerate().map(|(at, arg)| self.operand(at, arg, opcode, format)).collect();
        let has_choice = |arg: &Value| arg.tolerances().iter().any(Tolerance::has_choice);
        self.machine.outcome.uses_approximation |= args.iter().any(has_choice);
        let (plain, _) = operation.evaluate(context, &Vec::from_iter(&args))?;
        let is_open = plain.is_poison() || !plain.is_known() && plain.tolerances().is_empty();
        let (Some(operands), Some(nominal), false) = (operands, plain.bits().to_u64(), is_open) else {
            return Some(plain);
        };

        let nominal = format.decode(nominal);
        let expression = Expression::new(opcode, flags, &operands, nominal, format);
        let is_unbounded = operands.iter().any(|it| it.is_ambiguous) || !expression.is_bounded(format);
        let mut fusions = fusions(opcode, &operands, format);
        let result = if self.machine.is_tracked() {
            let written = plain.tolerances().first().copied().unwrap_or(Tolerance::new(format, nominal));
            let mut allowed = if expression.is_regrouped { expression.tolerance(format) } else { written };
            allowed.may_flush |= written.may_flush || self.machine.outcome.mode.flushing(format).outputs;
            allowed.any_zero |= self.flags().contains(Flags::NSZ);
            let is_listed = expression.is_regrouped || fusions.all(|fused| allowed.add(fused));
            self.approximately(plain, (is_listed && !is_unbounded).then_some(allowed))
        } else {
            let rewritten =
                if expression.is_regrouped { Some(quad_to_double(expression.value)) } else { fusions.next() };
            let rewritten =
                rewritten.filter(|it| !is_unbounded && format.round(*it).abs() >= format.min_normal());
            rewritten.map_or(plain.clone(), |it| plain.bits().like(format.encode(it)).into())
        };
        self.machine.expressions.remember(format.decode(result.bits().to_u64()?), expression);
        Some(result)
    }

    /// Argument `index`, if it is a number. One that is linked loses its tolerance, as its expression covers that.
    fn operand(&self, index: usize, arg: &mut Value, user: Opcode, format: FloatFormat) -> Option<Operand> {
        let nominal = format.decode(arg.bits().to_u64()?);
        let flags = self.rewriting_flags()
            & if self.machine.is_tracked() { Flags::all() } else { self.source_flags(index) };
        let known = self.machine.expressions.with_value(nominal);
        let mut sources = known.filter_map(|source| Some((source.link_to(user, flags)?, source)));
        let source = sources.next();
        let is_lost = source.is_some_and(|(link, it)| link == Link::Regrouped && !it.rounds_to(nominal));
        let is_ambiguous = is_lost || sources.next().is_some();
        match arg.tolerances() {
            [set] if source.is_some_and(|(link, _)| link == Link::Regrouped) && set.format == format => {
                *arg = arg.bits().clone().into();
            }
            [set] if set.is_pair() => {}
            _ if arg.is_known() => {}
            _ => return None,
        }
        Some(Operand { nominal, source, is_ambiguous })
    }

    /// The flags of what computes argument `index`. A rewriting is only made where a pass would see it.
    fn source_flags(&self, index: usize) -> Flags {
        let (function, inst) = self.source();
        let def = |inst, index| function.def(function.source_regs(inst).nth(index)?);
        let passes_on = |&inst: &_| matches!(function.opcode(inst), COPY | G_FNEG | G_FPEXT).then_some(inst);
        let chain = std::iter::successors(def(inst, index), |inst| def(passes_on(inst)?, 0));
        chain.take(MAX_MOVES).last().map_or(Flags::empty(), |source| function.flags(source))
    }
}

/// How many instructions a pass is taken to look through.
const MAX_MOVES: usize = 8;

/// The results of a sum into which one of its operands is fused.
fn fusions(opcode: Opcode, operands: &[Operand], format: FloatFormat) -> impl Iterator<Item = f64> {
    let signed = move |index: usize, value: f64| if opcode == G_FSUB && index == 1 { -value } else { value };
    operands.iter().enumerate().filter_map(move |(index, operand)| {
        let (_, Expression { factors: [a, b], .. }) = operand.source.filter(|it| it.0 == Link::Fused)?;
        Some(format.fused(signed(index, a), b, signed(1 - index, operands[1 - index].nominal)))
    })
}

impl Expressions {
    fn remember(&mut self, nominal: f64, expression: Expression) {
        let known = self.0.entry(nominal.abs().to_bits()).or_default();
        let expression = expression.with_sign_of(nominal);
        // Two of a kind are enough to know that a value is ambiguous.
        let alike = known.iter().filter(|it| (it.opcode, it.flags) == (expression.opcode, expression.flags));
        if !nominal.is_nan() && alike.count() < 2 && !known.contains(&expression) {
            known.push(expression);
        }
    }

    fn with_value(&self, nominal: f64) -> impl Iterator<Item = Expression> {
        self.0.get(&nominal.abs().to_bits()).into_iter().flatten().map(move |it| it.with_sign_of(nominal))
    }
}

impl Expression {
    fn new(
        opcode: Opcode,
        flags: Flags,
        operands: &[Operand],
        nominal: f64,
        format: FloatFormat,
    ) -> Expression {
        let read =
            |it: &Operand| it.source.map_or_else(|| Expression::number(it.nominal), |(_, source)| source);
        let unit = format.ulp(1.0);
        let combined = match (opcode, &Vec::from_iter(operands.iter().map(read))[..]) {
            (G_FADD, &[a, b]) => a.plus(b),
            (G_FSUB, &[a, b]) => a.plus(b.with_sign_of(-1.0)),
            (G_FMUL, &[a, b]) => a.times(b),
            (G_FMA, &[a, b, c]) => a.times(b).plus(c),
            // A quotient or a root may be approximate, and an estimate of a double is only as good as a single.
            (G_FDIV, &[a, b]) => Expression { slack: 4.0 * unit, ..Expression::number(1.0) }.times(a).over(b),
            (_, &[a, ..]) => {
                let unit = if flags.contains(Flags::CONTRACT) { unit.max(power_of_two(-23)) } else { unit };
                let size = nominal.abs() * a.size / quad_to_double(a.value).abs();
                Expression { size, slack: a.slack + 4.0 * unit, ..Expression::number(nominal) }
            }
            _ => Expression::number(nominal),
        };
        let factors =
            [0, 1].map(|at| operands.get(at).filter(|_| opcode == G_FMUL).map_or(0.0, |it| it.nominal));
        let is_regrouped =
            operands.iter().any(|it| it.source.is_some_and(|(link, _)| link == Link::Regrouped));
        Expression { opcode, flags, factors, is_regrouped, slack: combined.slack + unit, ..combined }
    }

    fn number(value: f64) -> Expression {
        let (size, least) = (value.abs(), if value == 0.0 { 1.0 } else { value.abs() });
        let (opcode, flags, value) = (G_FCONSTANT, Flags::empty(), quad_from(value));
        Expression {
            opcode,
            flags,
            factors: [0.0; 2],
            value,
            size,
            slack: 0.0,
            least,
            greatest: size,
            is_regrouped: false,
        }
    }

    fn link_to(&self, user: Opcode, flags: Flags) -> Option<Link> {
        let has = |flag: Flags| (self.flags & flags).contains(flag);
        match (self.opcode, user) {
            _ if has(Flags::REASSOC) => Some(Link::Regrouped),
            (G_FDIV, G_FMUL | G_FDIV) if has(Flags::ARCP) => Some(Link::Regrouped),
            (G_FSQRT, G_FSQRT | G_FDIV) if has(Flags::CONTRACT) => Some(Link::Regrouped),
            (G_FMUL, G_FADD | G_FSUB) if has(Flags::CONTRACT) => {
                Some(if self.is_regrouped { Link::Regrouped } else { Link::Fused })
            }
            _ => None,
        }
    }

    /// `self`, negated if `sign` is negative.
    fn with_sign_of(self, sign: f64) -> Expression {
        let [a, b] = self.factors;
        if sign.is_sign_negative() {
            Expression { value: -self.value, factors: [-a, b], ..self }
        } else {
            self
        }
    }

    fn plus(self, other: Expression) -> Expression {
        let (size, greatest) = (self.size + other.size, self.greatest + other.greatest);
        let (slack, least) = (self.slack + other.slack, self.least.min(other.least));
        Expression { value: (self.value + other.value).value, size, slack, least, greatest, ..self }
    }

    fn times(self, other: Expression) -> Expression {
        let (size, greatest) = (self.size * other.size, self.greatest.max(1.0) * other.greatest.max(1.0));
        let (slack, least) = (self.slack + other.slack, self.least.min(1.0) * other.least.min(1.0));
        Expression { value: (self.value * other.value).value, size, slack, least, greatest, ..self }
    }

    fn over(self, other: Expression) -> Expression {
        let magnitude = quad_to_double(other.value).abs();
        let (least, greatest) = (other.greatest.recip(), other.least.min(magnitude).recip());
        // A divisor that its own error could make zero bounds nothing.
        let is_shaky = 4.0 * other.slack * other.size >= magnitude;
        let size = if is_shaky { f64::INFINITY } else { other.size / magnitude / magnitude };
        self.times(Expression { value: (quad_from(1.0) / other.value).value, size, least, greatest, ..other })
    }

    /// Whether rounding alone can have made `nominal` of it.
    fn rounds_to(&self, nominal: f64) -> bool {
        (quad_to_double(self.value) - nominal).abs() <= self.slack * self.size
    }

    /// Whether no regrouping can overflow or underflow.
    fn is_bounded(&self, format: FloatFormat) -> bool {
        let is_moderate = self.least >= format.min_normal() && self.greatest < format.min_normal().recip();
        !self.is_regrouped || is_moderate && self.size.is_finite() && self.value.is_finite()
    }

    fn tolerance(&self, format: FloatFormat) -> Tolerance {
        let mut tolerance = Tolerance::new(format, quad_to_double(self.value));
        (tolerance.ulps, tolerance.absolute, tolerance.any_zero) = (1.0, self.slack * self.size, true);
        tolerance
    }
}
