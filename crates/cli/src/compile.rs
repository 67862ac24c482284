//! Takes a file or a list of queries through the legalizer, and on through llc.

use gisel_mir::{Diagnostic, Function};
use gisel_rules::Query;
use gisel_simulator::{Job, Subtarget};
use gisel_workbench::{Frame, Probe};

use crate::input::{Input, Reader};
use crate::llc::{Assembly, Legalized};

/// Functions after legalization, which llc can take in one run.
#[derive(PartialEq, Eq)]
pub struct Unit {
    /// The document of their IR module, or nothing.
    pub ir: String,
    pub functions: Vec<Legalized>,
    pub release: Option<u32>,
}

impl Unit {
    /// Legalizes each function of a file. One that fails, or holds what is not simulated, fails alone.
    pub fn of_file(input: &Input) -> Result<Unit, Diagnostic> {
        let legalize = |mut job: Job| {
            let function = match job.legalize() {
                Err(failure) => Legalized::failed(job.document.name(), "legalize", failure),
                Ok(()) if job.function.header.flag("failedISel") == Some(true) => {
                    Legalized::failed(job.document.name(), "translate", "it is marked failedISel")
                }
                Ok(()) => Legalized::new(job.function),
            };
            (function, job.subtarget.table().release())
        };
        let results = input.simulator.map_each_function(&input.module, legalize)?;
        let (mut functions, mut release) = (Vec::new(), None);
        for (document, result) in input.module.documents().iter().zip(results) {
            functions.push(match result {
                Ok((function, own)) => {
                    release = own;
                    function
                }
                Err(error) if error.is_unsupported() => {
                    Legalized::failed(document.name(), "legalize", error.message())
                }
                Err(error) => return Err(error),
            });
        }
        functions
            .extend(input.untranslated.iter().map(|it| Legalized::failed(&it.name, "translate", &it.cause)));
        Ok(Unit { ir: input.module.ir().text().to_owned(), functions, release })
    }

    /// Legalizes the probe of each query.
    pub fn of_queries(subtarget: &Subtarget, queries: &[Query], frame: Frame) -> Unit {
        let probes = queries.iter().map(|query| Ok(Probe::in_frame(subtarget, query, frame)?.function));
        Unit::of_functions(subtarget, probes)
    }

    /// Legalizes functions that need no IR module. They are named after their places.
    pub fn of_functions(
        subtarget: &Subtarget,
        functions: impl Iterator<Item = Result<Function, Diagnostic>>,
    ) -> Unit {
        let legalize = |(place, function): (usize, Result<Function, Diagnostic>)| {
            let name = format!("probe{place}");
            let mut function = match function {
                Ok(function) => function,
                Err(error) => return Legalized::failed(&name, "legalize", error.message()),
            };
            function.name.clone_from(&name);
            match subtarget.legalize(&mut function) {
                Ok(()) => Legalized::new(&function),
                Err(failure) => Legalized::failed(&name, "legalize", failure),
            }
        };
        let functions = functions.enumerate().map(legalize).collect();
        Unit { ir: String::new(), functions, release: subtarget.table().release() }
    }

    /// Lets the llc of `reader` finish the functions.
    pub fn assemble(&self, reader: &Reader) -> Result<Assembly, Diagnostic> {
        reader.llc(self.release)?.assemble(&self.ir, &self.functions)
    }
}

/// A fault of llc on a whole file, with the name of that file.
pub fn in_file(name: &str, error: Diagnostic) -> Diagnostic {
    match error.is_unsupported() && error.location().is_none() {
        true => Diagnostic::new(format!("cannot compile {name}: {}", error.message())).into_unsupported(),
        false => error,
    }
}
