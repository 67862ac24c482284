//! From legal MIR to machine code. A function that llc cannot finish costs only itself.

use std::collections::HashMap;

use gisel_mir::{Diagnostic, Function, Style};
use gisel_simulator::{Assembly, Compiled, Fault, Legalized, Simulator, Stage, Unit, ir_text};

use super::{GOES_ON, Isolated, Llc, Reply, isolate, listing};

/// Lets llc finish the functions of `unit`. They all share one run, unless some fail.
pub(super) fn unit(llc: &Llc, simulator: &Simulator, unit: &Unit) -> Result<Assembly, Diagnostic> {
    let mut batch = Batch::new(simulator, unit);
    let command = llc.command(simulator, &unit.ir)?;
    let options = [&GOES_ON[..], &["-x", "mir", "-start-after=legalizer"]].concat();
    let ready = (0..unit.functions.len()).filter(|&at| unit.functions[at].mir.is_ok()).collect();
    let Isolated { rest, culprits } = isolate(ready, |wanted, patience| {
        loop {
            let (file, first_lines) = batch.file(wanted);
            let reply = llc.run(&command, &options, file.as_bytes(), patience)?;
            if !batch.mark_refused(&reply, &first_lines) {
                let suspect = reply.function_at_fault().and_then(|name| batch.places.get(name)).copied();
                return Ok::<_, Diagnostic>((reply, suspect));
            }
        }
    })?;
    if !rest.is_fine() {
        return Err(Diagnostic::new(rest.cause()).into_unsupported());
    }
    for (place, reply) in culprits {
        batch.fail(place, Stage::Llc, reply.cause());
    }
    let columns = simulator.subtarget_on(ir_text::triple(&unit.ir))?.simulator().target().info.cost_columns;
    let mut listed = listing::functions(&rest.output, columns);
    let missing = || Fault { stage: Stage::Llc, cause: "llc prints no code for it".to_owned() };
    let compiled = |Legalized { name, mir }| Compiled {
        code: mir.and_then(|_| listed.remove(name.trim_start_matches('\u{1}')).ok_or_else(missing)),
        name,
    };
    let functions = batch.functions.into_iter().take(unit.functions.len()).map(compiled).collect();
    Ok(Assembly { text: rest.output, functions })
}

/// The functions of one file, of which more and more turn out to fail.
struct Batch {
    ir: String,
    functions: Vec<Legalized>,
    places: HashMap<String, usize>,
}

impl Batch {
    fn new(simulator: &Simulator, unit: &Unit) -> Batch {
        let (ir, mut functions) =
            (ir_text::with_chosen_processor(&unit.ir, simulator), unit.functions.clone());
        let mut places: HashMap<String, usize> =
            functions.iter().map(|it| it.name.clone()).zip(0..).collect();
        let definitions = ir_text::definitions(&ir);
        for definition in &definitions {
            // llc crashes on a definition that has no MIR, and itself prints none for an unused one.
            places.entry(definition.name.clone()).or_insert_with(|| {
                functions.push(Legalized::failed(&definition.name, Stage::Translate, "it has no MIR"));
                functions.len() - 1
            });
        }
        // From IR, llc compiles callees first, so that their callers know their registers, and prints the MIR in that
        // order. From MIR it goes by the order of the IR module.
        let mut sorted = Vec::from_iter(&definitions);
        sorted.sort_by_key(|it| places[&it.name]);
        let texts = sorted.iter().map(|it| ir[it.range.clone()].to_owned());
        let edits = definitions.iter().map(|it| it.range.clone()).zip(texts);
        Batch { ir: ir_text::edited(&ir, edits), functions, places }
    }

    /// The file for llc, and the line on which each function starts. Those that have failed or are not `wanted` are empty.
    fn file(&self, wanted: &[usize]) -> (String, Vec<usize>) {
        let (mut file, mut first_lines) = (self.ir.clone(), Vec::new());
        let mut line = 1 + self.ir.lines().count();
        for (place, Legalized { name, mir }) in self.functions.iter().enumerate() {
            let text = match mir {
                Ok(text) if wanted.binary_search(&place).is_ok() => text.clone(),
                _ => empty(name, "legalized"),
            };
            first_lines.push(line);
            line += text.lines().count();
            file += &text;
        }
        (file, first_lines)
    }

    /// Marks the functions that llc gives up on or refuses with a reason, and tells whether any was new.
    fn mark_refused(&mut self, reply: &Reply, first_lines: &[usize]) -> bool {
        let mut named = Vec::new();
        for name in &reply.fallbacks {
            let cause = match reply.remark(name) {
                remark if remark.starts_with("cannot select") => format!("llc {remark}"),
                remark => format!("llc cannot select it: {remark}"),
            };
            named.extend(self.places.get(name).map(|&place| (place, Stage::Select, cause)));
        }
        for error in reply.errors.iter().filter(|_| !reply.is_fine()) {
            let by_line = || error.part_among(first_lines);
            let place =
                error.function.as_ref().and_then(|name| self.places.get(name).copied()).or_else(by_line);
            named.extend(place.map(|place| (place, Stage::Llc, format!("llc refuses it: {}", error.text))));
        }
        named.into_iter().filter(|(place, stage, cause)| self.fail(*place, *stage, cause.clone())).count() > 0
    }

    /// Tells whether this is its first fault.
    fn fail(&mut self, place: usize, stage: Stage, cause: String) -> bool {
        let mir = &mut self.functions[place].mir;
        mir.is_ok().then(|| *mir = Err(Fault { stage, cause })).is_some()
    }
}

/// A function with no instructions, and with this `property`.
pub(super) fn empty(name: &str, property: &str) -> String {
    let mut function = Function::new(name);
    function.add_block();
    [property, "tracksRegLiveness"].into_iter().for_each(|key| function.header.set(key, "true"));
    function.print(Style::Full)
}
