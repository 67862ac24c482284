//! The ways to define what an instruction does.

use std::sync::Arc;

use gisel_mir::FloatFormat;

use crate::element::{Domain, Elementwise, Ieee, Kernel};
use crate::{Bits, Element, Execution, Spread, Stop, Wave};

/// What an instruction does. Its *arguments* are its explicit sources that are registers or numbers.
#[derive(Clone)]
pub struct Operation {
    pub(crate) body: Body,
    pub(crate) whole_wave: Option<WholeWave>,
    /// Finds undefined behaviour, before the body runs.
    pub(crate) precondition: Option<Precondition>,
}

type Precondition = fn(&mut Execution) -> Result<(), Stop>;

type LaneFn = dyn Fn(&mut Execution) -> Result<(), Stop> + Send + Sync;
type WaveFn = dyn Fn(&mut Wave) -> Result<(), Stop> + Send + Sync;

#[derive(Clone)]
pub(crate) enum Body {
    Elements(Elementwise),
    Lane(Arc<LaneFn>),
    Wave(Arc<WaveFn>),
}

/// A boundary of a region that runs in whole-wave mode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WholeWave {
    Starts,
    Ends,
}

impl Operation {
    /// Computes each element of the result from the same elements of the arguments, with the
    /// operations of [`Bits`] alone, so that a solver can follow it.
    pub fn integer(spread: Spread, f: impl Fn(&mut Element) -> Bits + Send + Sync + 'static) -> Operation {
        Operation::elementwise(Domain::Integer(spread), f)
    }

    /// Computes each element from arguments that are numbers. To a solver it is an uninterpreted function.
    pub fn float(f: impl Fn(&mut Element) -> Bits + Send + Sync + 'static) -> Operation {
        Operation::elementwise(Domain::Float, f)
    }

    /// The float nearest to what `f` computes from `N` floats and the format of the result.
    pub fn rounded<const N: usize>(
        f: impl Fn([f64; N], FloatFormat) -> f64 + Copy + Send + Sync + 'static,
    ) -> Operation {
        let operation = Operation::float(move |e| {
            let (arguments, format) = (e.floats(), e.format());
            e.round(f(arguments, format))
        });
        operation.with_kernel(Kernel::rounding(f))
    }

    /// A function of one float that the hardware only approximates, such as a reciprocal. `f` gets the
    /// float, its format, and a bias that says which way to err: from -1 for the least magnitude that the
    /// hardware may give to 1 for the greatest, and 0 for the nearest float.
    pub fn estimate(f: impl Fn(f64, FloatFormat, f64) -> f64 + Copy + Send + Sync + 'static) -> Operation {
        let operation = Operation::float(move |e| {
            let ([x], format) = (e.floats(), e.format());
            e.round(f(x, format, e.bias()))
        });
        operation.with_kernel(Kernel::approximating(f)).hardware_dependent()
    }

    pub(crate) fn with_kernel(mut self, kernel: Kernel) -> Operation {
        if let Body::Elements(operation) = &mut self.body {
            operation.kernel = Some(kernel);
        }
        self
    }

    /// Tells a solver what this float operation computes.
    pub(crate) fn exactly(mut self, ieee: Option<Ieee>) -> Operation {
        if let Body::Elements(operation) = &mut self.body {
            operation.ieee = ieee;
        }
        self
    }

    /// Keeps this float operation from giving a signalling NaN.
    pub(crate) fn quiet(mut self) -> Operation {
        if let Body::Elements(operation) = &mut self.body {
            let define = operation.define.clone();
            operation.define = Arc::new(move |e| {
                let result = define(e);
                e.keep_quiet();
                result
            });
        }
        self
    }

    /// A side effect that both functions of a comparison must have alike, such as a call or a barrier.
    /// Its results are arbitrary, but the same in both.
    pub fn effect() -> Operation {
        Operation::lane(|step| step.run_opaque(true))
    }

    /// Works on whole values, memory or control flow, once for each active lane.
    pub fn lane(f: impl Fn(&mut Execution) -> Result<(), Stop> + Send + Sync + 'static) -> Operation {
        Operation { body: Body::Lane(Arc::new(f)), whole_wave: None, precondition: None }
    }

    /// Works across the lanes of a wave, once for all of them.
    pub fn wave(f: impl Fn(&mut Wave) -> Result<(), Stop> + Send + Sync + 'static) -> Operation {
        Operation { body: Body::Wave(Arc::new(f)), whole_wave: None, precondition: None }
    }

    pub(crate) fn requiring(self, precondition: Precondition) -> Operation {
        Operation { precondition: Some(precondition), ..self }
    }

    pub(crate) fn is_cross_lane(&self) -> bool {
        matches!(self.body, Body::Wave(_))
    }

    pub(crate) fn as_elementwise(&self) -> Option<&Elementwise> {
        if let Body::Elements(operation) = &self.body { Some(operation) } else { None }
    }

    fn elementwise(domain: Domain, f: impl Fn(&mut Element) -> Bits + Send + Sync + 'static) -> Operation {
        let operation = Elementwise {
            domain,
            define: Arc::new(f),
            kernel: None,
            is_hardware_dependent: false,
            ieee: None,
        };
        Operation { body: Body::Elements(operation), whole_wave: None, precondition: None }
    }
}

#[doc(hidden)]
impl Operation {
    /// Declares that this float operation reads the [bias](Element::bias), so that a check tries each.
    #[must_use]
    pub fn hardware_dependent(mut self) -> Operation {
        if let Body::Elements(operation) = &mut self.body {
            operation.is_hardware_dependent = true;
        }
        self
    }

    /// Applies this operation of one argument to each argument, and gives the results side by side. `None`
    /// unless it works element by element.
    pub fn packed(self) -> Option<Operation> {
        let each = self.as_elementwise()?.clone();
        Some(Operation::lane(move |step| step.run_packed(&each)))
    }

    /// Makes the instructions that compute this one's arguments run with every lane active, back to
    /// those that [start](Operation::starts_whole_wave) such a region.
    #[must_use]
    pub fn ends_whole_wave(self) -> Operation {
        Operation { whole_wave: Some(WholeWave::Ends), ..self }
    }

    /// Keeps this instruction, and what computes its arguments, under the execution mask. It must
    /// set its result in all lanes.
    #[must_use]
    pub fn starts_whole_wave(self) -> Operation {
        Operation { whole_wave: Some(WholeWave::Starts), ..self }
    }
}
