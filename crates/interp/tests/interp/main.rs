//! The interpreter against Rust's own arithmetic, and on small programs with reasoned results.

mod native;
mod programs;
mod terms;
mod wave;

use gisel_interp::{Inputs, Outcome, Program, Semantics, Settings};
use gisel_mir::{ApInt, Dialect, Function, parse_functions};

/// A function from the lines of its body, which `;` separates too.
fn function(body: &str) -> Function {
    let header = "name: f\ntracksRegLiveness: true\nstack:\n  - { id: 0, size: 4, alignment: 4 }";
    let lines: Vec<&str> = body.split([';', '\n']).map(str::trim).collect();
    let text = format!("{header}\nbody: |\n  bb.0:\n  {}", lines.join("\n  "));
    let parsed = parse_functions("test.mir", &text, &Dialect::default());
    parsed.unwrap_or_else(|error| panic!("{error}")).remove(0)
}

/// Inputs in which `$a`, `$b` and `$c` hold `values`.
fn inputs(values: &[u128]) -> Inputs {
    let mut inputs = Inputs::default();
    let lanes = values.iter().map(|&value| vec![ApInt::new(128, value)]);
    inputs.registers.extend(["a", "b", "c"].map(Into::into).into_iter().zip(lanes));
    inputs
}

/// The outputs of `body`, and why it stopped if it did.
fn run_with(body: &str, inputs: &Inputs, semantics: &dyn Semantics, settings: Settings) -> String {
    let Outcome { outputs, stop, .. } = Program::new(&function(body), semantics).run(inputs, settings);
    let outputs = outputs.iter().map(|output| output.value.display(output.ty));
    outputs.chain(stop.map(|stop| stop.to_string())).collect::<Vec<_>>().join(" ")
}
