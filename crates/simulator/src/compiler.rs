//! What a real llc does before and after the legalizer, as an interface and plain data.

use std::fmt;

use gisel_mir::{Diagnostic, Function, Style};

use crate::{CostColumn, Input, Simulator};

/// An installed llc. It runs with the triple, processor, features and release of the simulator.
pub trait Compiler: Sync {
    /// The MIR that the legalizer gets for `bytes`, which are LLVM IR as text or as bitcode.
    fn translate(&self, simulator: &Simulator, name: &str, bytes: &[u8]) -> Result<Input, Diagnostic>;

    /// The machine code of legal functions. One that llc cannot finish fails alone.
    fn assemble(&self, simulator: &Simulator, unit: &Unit) -> Result<Assembly, Diagnostic>;
}

/// Functions after legalization, which llc can take in one run. Their names differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    /// The document of their IR module, or nothing.
    pub ir: String,
    /// The functions.
    pub functions: Vec<Legalized>,
}

/// A function that is ready for llc, or why it is not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Legalized {
    /// The function's name.
    pub name: String,
    /// Its document.
    pub mir: Result<String, Fault>,
}

/// Why a function has no machine code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// How far it got.
    pub stage: Stage,
    /// The reason, in llc's own words where it gives one.
    pub cause: String,
}

/// A part of the way from IR to machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// All before the legalizer.
    Translate,
    /// The legalizer.
    Legalize,
    /// The rest of GlobalISel.
    Select,
    /// Any later pass, or a crash.
    Llc,
}

/// What llc made of a [`Unit`].
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// llc's output, in which a function that failed is empty.
    pub text: String,
    /// The functions, in the order in which they were given.
    pub functions: Vec<Compiled>,
}

/// A function after llc.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The function's name.
    pub name: String,
    /// Its code, or why it has none.
    pub code: Result<MachineCode, Fault>,
}

/// One function of the assembly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MachineCode {
    /// Its instructions and the labels of its blocks, without comments.
    pub lines: Vec<String>,
    /// What it takes.
    pub cost: Cost,
}

/// What a function takes. Registers and scratch include those of the functions that it calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// The number of its instructions.
    pub instructions: u64,
    /// A figure for each of the target's columns that the processor has.
    pub figures: Vec<Figure>,
}

/// A column and its number, unless llc leaves that to the linker.
pub type Figure = (&'static CostColumn, Option<u64>);

impl Legalized {
    /// A function that has been legalized.
    pub fn new(function: &Function) -> Legalized {
        Legalized { name: function.name.clone(), mir: Ok(function.print(Style::Full)) }
    }

    /// A function that llc will not get.
    pub fn failed(name: &str, stage: Stage, cause: impl fmt::Display) -> Legalized {
        Legalized { name: name.to_owned(), mir: Err(Fault { stage, cause: cause.to_string() }) }
    }
}

impl Cost {
    /// The figure in `column`. A processor that lacks the resource takes none of it.
    pub fn figure(&self, column: &CostColumn) -> Option<u64> {
        self.figures.iter().find(|it| it.0 == column).map_or(column.is_optional.then_some(0), |it| it.1)
    }

    /// The sum of each figure, over the functions for which it is known.
    pub fn total<'a>(costs: impl IntoIterator<Item = &'a Cost>) -> Cost {
        let mut total = Cost::default();
        for cost in costs {
            total.instructions += cost.instructions;
            for (place, &(column, figure)) in cost.figures.iter().enumerate() {
                match total.figures.iter_mut().find(|it| it.0 == column) {
                    Some((_, sum)) => *sum = sum.iter().copied().chain(figure).reduce(u64::saturating_add),
                    None => total.figures.insert(place, (column, figure)),
                }
            }
        }
        total
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}
