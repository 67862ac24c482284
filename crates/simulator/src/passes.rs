//! The GlobalISel passes of a real llc, as an interface and plain data.

use std::sync::Arc;

use gisel_mir::{Diagnostic, Module};

use crate::{Simulator, ir_text};

/// A build of llc whose passes are under test. It runs with the triple, processor and features of the simulator.
pub trait Build: Sync {
    /// The start of the command line that runs it on `ir`, or on MIR that embeds that.
    fn command(&self, simulator: &Simulator, ir: &str) -> Result<Vec<String>, Diagnostic>;

    /// The text that it is to get for the file `name`, which holds LLVM IR as text or as bitcode.
    fn read_ir(&self, simulator: &Simulator, name: &str, bytes: &[u8]) -> Result<String, Diagnostic>;

    /// Asks it which passes it would run on `ir`.
    fn pipeline(&self, simulator: &Simulator, ir: &str) -> Result<Pipeline, Diagnostic>;

    /// Runs the passes on `subject`, and shows the work of those at the `places` in the pipeline, which ascend.
    /// A function that it breaks down on costs only itself.
    fn steps(
        &self,
        simulator: &Simulator,
        pipeline: &Pipeline,
        subject: &Subject,
        places: &[usize],
    ) -> Result<Vec<Step>, Diagnostic>;
}

/// The passes of one llc for one target.
#[derive(Clone)]
pub struct Pipeline {
    /// Their names, from the IR translator to the last pass before instruction selection.
    pub passes: Vec<String>,
    /// A little MIR, which shows how that llc spells it.
    pub sample: Arc<Module>,
}

/// What llc starts from.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    /// A name for messages.
    pub name: String,
    /// LLVM IR. If there are `functions`, it is the document of their IR module, or nothing.
    pub ir: String,
    /// The name and the document of each function of MIR.
    pub functions: Vec<(String, String)>,
    /// The place of the first pass to run. It is 0 for LLVM IR, and only for that.
    pub first: usize,
    /// Whether the functions are so small that a hang shows early.
    pub is_small: bool,
}

/// What one pass did. The functions that llc has broken down on so far are empty on both sides.
pub struct Step {
    /// What the pass got. The IR translator gets no MIR.
    pub before: Arc<Module>,
    /// The same, with the functions that it breaks down on too.
    pub whole_input: Arc<Module>,
    /// What it made.
    pub after: Arc<Module>,
    /// The functions that it broke down on or gave up on.
    pub breakdowns: Vec<(String, Breakdown)>,
    /// Those that were lost since the last step: in reading them, or in a pass between.
    pub lost: Vec<(String, Breakdown)>,
}

/// Why a pass has no result for a function.
#[derive(Clone, Debug)]
pub struct Breakdown {
    /// What happened.
    pub kind: BreakdownKind,
    /// The details, in llc's own words where it gives any.
    pub cause: String,
}

/// How a pass can fail to give a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BreakdownKind {
    /// llc was ended by a signal.
    Crash,
    /// It used up its time.
    Hang,
    /// GlobalISel gave up, and would leave the function to SelectionDAG.
    Fallback,
    /// llc reported an error.
    Error,
}

impl Subject {
    /// The names of its functions.
    pub fn names(&self) -> Vec<String> {
        match self.first {
            0 => ir_text::definitions(&self.ir).into_iter().map(|it| it.name).collect(),
            _ => self.functions.iter().map(|it| it.0.clone()).collect(),
        }
    }
}

impl Pipeline {
    /// The option that makes llc run the passes from `first` up to `end`, which is left out, and then print MIR.
    pub fn option(&self, first: usize, end: usize) -> String {
        let passes = &self.passes[first..end];
        match passes.split_last() {
            None => "-run-pass=none".to_owned(),
            Some(_) if first > 0 => format!("-run-pass={}", passes.join(",")),
            Some((last, earlier)) => match earlier.iter().filter(|&name| name == last).count() {
                0 => format!("-stop-after={last}"),
                instance => format!("-stop-after={last},{instance}"),
            },
        }
    }
}
