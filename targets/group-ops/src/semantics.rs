//! The plain definition of each group operation.

use gisel_interp::{Bits, Encoding, Execution, Operation, Semantics, Stop, Value, Wave};
use gisel_mir::Opcode;
use gisel_mir::op::*;

/// What the `G_GROUP_*` opcodes compute.
#[derive(Clone, Copy, Debug)]
pub struct GroupSemantics;

impl Semantics for GroupSemantics {
    fn operation(&self, name: &str) -> Option<Operation> {
        let group = Group::named(name)?;
        Some(Operation::wave(move |wave| group.run(wave)))
    }
}

/// Whose values a lane's result covers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Those of all lanes.
    Reduce,
    /// Its own, and those of the lanes below.
    Inclusive,
    /// The identity in place of its own, and those of the lanes below.
    Exclusive,
}

#[derive(Clone, Copy)]
struct Group {
    kind: Kind,
    /// What combines two values.
    step: Opcode,
    needs_all_lanes: bool,
}

impl Group {
    fn named(name: &str) -> Option<Group> {
        let (kind, rest) = name.strip_prefix("G_GROUP_")?.split_once('_')?;
        let kind = match kind {
            "REDUCE" => Kind::Reduce,
            "INCLUSIVE" => Kind::Inclusive,
            "EXCLUSIVE" => Kind::Exclusive,
            _ => return None,
        };
        let non_uniform = rest.strip_suffix("_NON_UNIFORM");
        let step = match non_uniform.unwrap_or(rest) {
            "IADD" => G_ADD,
            "SMIN" => G_SMIN,
            "SMAX" => G_SMAX,
            "UMIN" => G_UMIN,
            "UMAX" => G_UMAX,
            "FADD" => G_FADD,
            "FMIN" => G_FMINIMUMNUM,
            "FMAX" => G_FMAXIMUMNUM,
            _ => return None,
        };
        Some(Group { kind, step, needs_all_lanes: non_uniform.is_none() })
    }

    fn run(self, wave: &mut Wave) -> Result<(), Stop> {
        let active: Vec<usize> = (0..wave.lanes()).filter(|&lane| wave.is_active(lane)).collect();
        let results = if self.needs_all_lanes && active.len() < wave.lanes() {
            vec![Value::poison(wave.lane(0).result_type(0).bits()); active.len()]
        } else if self.step == G_FADD {
            self.sum_in_pairs(wave, &active)?
        } else {
            self.fold(wave, &active)?
        };
        active.into_iter().zip(results).try_for_each(|(lane, result)| wave.lane(lane).set(0, result))
    }

    /// The results of the `active` lanes, for the operations whose order does not matter.
    fn fold(self, wave: &mut Wave, active: &[usize]) -> Result<Vec<Value>, Stop> {
        let mut running = match self.kind {
            Kind::Exclusive => vec![self.identity(&mut wave.lane(0))?],
            _ => Vec::new(),
        };
        for &lane in active {
            let lane = wave.lane(lane);
            let (ty, value) = (lane.arg_type(0), lane.arg(0)?);
            running.push(match running.last() {
                Some(so_far) => lane.apply(self.step, ty, &[so_far, value])?,
                None if self.step == G_ADD => value.clone(),
                // The minimum or maximum of a single value. For a NaN, that may be another NaN.
                None => lane.apply(self.step, ty, &[value, value])?,
            });
        }
        Ok(match running.last() {
            Some(total) if self.kind == Kind::Reduce => vec![total.clone(); active.len()],
            _ => running,
        })
    }

    /// The results of the `active` lanes for a sum of floats, in which an inactive lane holds -0.0.
    fn sum_in_pairs(self, wave: &mut Wave, active: &[usize]) -> Result<Vec<Value>, Stop> {
        let mut terms = vec![float(&mut wave.lane(0), -0.0)?; wave.lanes()];
        for &lane in active {
            terms[lane] = wave.lane(lane).arg(0)?.clone();
        }
        let step = &mut wave.lane(0);
        let identity = self.identity(step)?;
        match self.kind {
            Kind::Reduce => Ok(vec![pairwise_sum(step, &terms)?; active.len()]),
            Kind::Inclusive => active.iter().map(|&lane| pairwise_sum(step, &terms[..=lane])).collect(),
            Kind::Exclusive => (active.iter())
                .map(|&lane| pairwise_sum(step, &[&terms[..lane], std::slice::from_ref(&identity)].concat()))
                .collect(),
        }
    }

    fn identity(self, step: &mut Execution) -> Result<Value, Stop> {
        let width = step.result_type(0).element_bits();
        match self.step {
            G_FADD => float(step, 0.0),
            G_FMINIMUMNUM => float(step, f64::INFINITY),
            G_FMAXIMUMNUM => float(step, f64::NEG_INFINITY),
            G_SMIN => Ok(splat(step, Bits::sign_bit(width).not())),
            G_SMAX => Ok(splat(step, Bits::sign_bit(width))),
            G_UMIN => Ok(splat(step, Bits::ones(width))),
            _ => Ok(splat(step, Bits::zero(width))),
        }
    }
}

/// Adds the first 2^k terms, for the largest k that leaves some, to the rest.
fn pairwise_sum(step: &Execution, terms: &[Value]) -> Result<Value, Stop> {
    if let [only] = terms {
        return Ok(only.clone());
    }
    let (low, high) = terms.split_at(terms.len().next_power_of_two() / 2);
    step.apply(G_FADD, step.result_type(0), &[&pairwise_sum(step, low)?, &pairwise_sum(step, high)?])
}

fn float(step: &mut Execution, value: f64) -> Result<Value, Stop> {
    let width = step.result_type(0).element_bits();
    let format = step.result_type(0).float_format().ok_or_else(|| step.malformed())?;
    Ok(splat(step, Bits::new(width, format.encode(value))))
}

fn splat(step: &Execution, element: Bits) -> Value {
    Value::join(&vec![element.into(); step.result_type(0).lanes() as usize])
}
