//! From legal MIR to machine code. A function that llc cannot finish costs only itself.

use std::fmt;

use gisel_mir::{Diagnostic, Function, Style};

use super::definitions::{definitions, unquoted};
use super::listing::{self, MachineCode};
use super::process::{Ending, Exit};
use super::{GOES_ON, Llc};

/// A function that is ready for llc, or why it is not.
#[derive(Clone, PartialEq, Eq)]
pub struct Legalized {
    pub name: String,
    /// Its document.
    pub mir: Result<String, Fault>,
}

/// Why a function has no machine code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// `translate`, `legalize`, `select` or `llc`.
    pub stage: &'static str,
    pub cause: String,
}

/// A function after llc.
#[derive(Clone)]
pub struct Compiled {
    pub name: String,
    pub code: Result<MachineCode, Fault>,
}

/// What llc made of a file.
#[derive(Clone, Default)]
pub struct Assembly {
    /// llc's output, in which a function that failed is empty.
    pub text: String,
    /// In the order in which they were given.
    pub functions: Vec<Compiled>,
}

impl Legalized {
    /// A function that has been legalized.
    pub fn new(function: &Function) -> Legalized {
        Legalized { name: function.name.clone(), mir: Ok(function.print(Style::Full)) }
    }

    pub fn failed(name: &str, stage: &'static str, cause: impl fmt::Display) -> Legalized {
        Legalized { name: name.to_owned(), mir: Err(Fault { stage, cause: cause.to_string() }) }
    }
}

impl Llc {
    /// Lets llc finish `functions`, which have different names. `ir` is the document of their IR
    /// module, and is empty for functions such as probes. They all share one run, unless some fail.
    pub fn assemble(&self, ir: &str, functions: &[Legalized]) -> Result<Assembly, Diagnostic> {
        let mut batch = Batch::new(self, ir, functions);
        let text = loop {
            let ending = batch.run(0..functions.len())?;
            if batch.blame(&ending) {
                continue;
            }
            if ending.exit == Exit::Fine {
                break ending.stdout;
            }
            batch.bisect(ending)?;
        };
        let mut listed = listing::functions(&text);
        let missing = || Fault { stage: "llc", cause: "llc prints no code for it".to_owned() };
        let compiled = |Legalized { name, mir }| Compiled {
            code: mir.and_then(|_| listed.remove(name.trim_start_matches('\u{1}')).ok_or_else(missing)),
            name,
        };
        let functions = batch.functions.into_iter().take(functions.len()).map(compiled).collect();
        Ok(Assembly { text, functions })
    }
}

/// The functions of one file, of which more and more turn out to fail.
struct Batch<'a> {
    llc: &'a Llc,
    ir: String,
    functions: Vec<Legalized>,
    /// The line on which each function started in the last run.
    first_lines: Vec<usize>,
}

impl<'a> Batch<'a> {
    fn new(llc: &'a Llc, ir: &str, functions: &[Legalized]) -> Batch<'a> {
        // llc crashes on a definition that has no MIR, and itself prints none for an unused one.
        let given: std::collections::HashSet<&str> = functions.iter().map(|it| it.name.as_str()).collect();
        let defined = definitions(ir).into_iter().map(|(name, _)| name);
        let lacking = defined.filter(|name| !given.contains(name.as_str()));
        let lacking = lacking.map(|name| Legalized::failed(&name, "translate", "it has no MIR"));
        let functions = functions.iter().cloned().chain(lacking).collect();
        Batch { llc, ir: llc.prepared(ir).into_owned(), functions, first_lines: Vec::new() }
    }

    /// Runs llc with an empty body for each function that has failed or is not in `wanted`.
    fn run(&mut self, wanted: std::ops::Range<usize>) -> Result<Ending, Diagnostic> {
        let (mut file, mut line) = (self.ir.clone(), 1 + self.ir.lines().count());
        self.first_lines.clear();
        for (place, Legalized { name, mir }) in self.functions.iter().enumerate() {
            let empty = || {
                let name = serde_json::Value::from(name.as_str());
                format!(
                    "---\nname: {name}\nlegalized: true\ntracksRegLiveness: true\nbody: |\n  bb.0:\n...\n"
                )
            };
            let text = mir.as_ref().ok().filter(|_| wanted.contains(&place)).cloned().unwrap_or_else(empty);
            self.first_lines.push(line);
            line += text.lines().count();
            file += &text;
        }
        let options = [&GOES_ON[..], &["-x", "mir", "-start-after=legalizer"]].concat();
        self.llc.run(&self.llc.command(&self.ir), &options, file.as_bytes())
    }

    /// Marks the functions that llc's messages name as failed, and tells whether there were any.
    fn blame(&mut self, ending: &Ending) -> bool {
        let mut named: Vec<(String, &str, String)> = Vec::new();
        for name in ending.stderr.lines().filter_map(|line| line.split(" used fallback path for ").nth(1)) {
            let cause = match ending.remark(name) {
                Some(remark) if remark.starts_with("cannot select") => format!("llc {remark}"),
                remark => format!("llc cannot select it: {}", remark.unwrap_or("it gives no reason")),
            };
            named.push((name.to_owned(), "select", cause));
        }
        if ending.exit != Exit::Fine {
            for error in ending.errors() {
                let is_about = |it: &&Legalized| error.contains(&format!("in function {} ", it.name));
                let function = self.functions.iter().find(is_about).or_else(|| self.at_line_of(error));
                named.extend(function.map(|it| (it.name.clone(), "llc", format!("llc refuses it: {error}"))));
            }
            let verified = ending.stderr.lines().find_map(|line| line.strip_prefix("- function:"));
            let last =
                verified.map(|name| name.trim().to_owned()).or(ending.last_pass().map(|it| unquoted(it.1)));
            named.extend(last.map(|name| (name, "llc", ending.cause())));
        }
        let mut found = false;
        for (name, stage, cause) in named {
            if let Some(function) = self.functions.iter_mut().find(|it| it.name == name && it.mir.is_ok()) {
                (function.mir, found) = (Err(Fault { stage, cause }), true);
            }
        }
        found
    }

    /// The function that an error of the form `<stdin>:LINE:COLUMN: ...` points into.
    fn at_line_of(&self, error: &str) -> Option<&Legalized> {
        let line: usize = error.strip_prefix("<stdin>:")?.split(':').next()?.parse().ok()?;
        self.functions.get(self.first_lines.iter().rposition(|&first| first <= line)?)
    }

    /// Marks the first function with which llc fails, when its messages name none.
    fn bisect(&mut self, mut failure: Ending) -> Result<(), Diagnostic> {
        let bare = self.run(0..0)?;
        if bare.exit != Exit::Fine || self.functions.iter().all(|it| it.mir.is_err()) {
            return Err(Diagnostic::new(bare.cause()).into_unsupported());
        }
        let (mut passes, mut fails) = (0, self.functions.len());
        while fails - passes > 1 {
            let middle = passes.midpoint(fails);
            match self.run(0..middle)? {
                ending if ending.exit == Exit::Fine => passes = middle,
                ending => (fails, failure) = (middle, ending),
            }
        }
        let culprit = &mut self.functions[passes].mir;
        if culprit.is_err() {
            return Err(
                Diagnostic::new(format!("{}, but not every time", failure.cause())).into_unsupported()
            );
        }
        *culprit = Err(Fault { stage: "llc", cause: failure.cause() });
        Ok(())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}
