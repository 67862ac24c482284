//! A user's file as MIR, whether it was that or LLVM IR.

use std::path::Path;
use std::sync::Arc;

use gisel_mir::{Diagnostic, Document, Module};
use gisel_rules::unknown_name;

use crate::{Compiler, Simulator, Subtarget, read};

/// The functions of a file, and the simulator that they are for.
#[derive(Clone)]
pub struct Input {
    /// The file's name.
    pub name: String,
    /// Its MIR.
    pub module: Arc<Module>,
    /// For LLVM IR, it has the release whose llc translated the file.
    pub simulator: Simulator,
    /// The functions of LLVM IR that `module` lacks.
    pub left_out: Vec<LeftOut>,
}

/// A function of LLVM IR that does not reach the legalizer.
#[derive(Clone, Debug)]
pub struct LeftOut {
    /// The function's name.
    pub name: String,
    /// Why, as a sentence about llc.
    pub cause: String,
    /// If llc fails on it, its document, which is marked `failedISel`. Otherwise llc drops it on purpose.
    pub failed_mir: Option<String>,
    /// Whether llc drops it only because nothing needs it.
    pub is_unused: bool,
}

impl Input {
    /// Reads the file `name`, which holds `bytes`. LLVM IR goes through `compiler`. An empty file is an error.
    pub fn read(
        simulator: &Simulator,
        name: &str,
        bytes: Vec<u8>,
        compiler: &dyn Compiler,
    ) -> Result<Input, Diagnostic> {
        let input = if Input::is_ir(name, &bytes) {
            compiler.translate(simulator, name, &bytes)?
        } else {
            let module = read::module(name, read::text(name, bytes)?)?.into();
            Input { name: name.to_owned(), module, simulator: simulator.clone(), left_out: Vec::new() }
        };
        // IR may define only data. MIR that stops after its IR module is what a failed llc leaves behind.
        let (ir, has_functions) =
            (input.module.ir(), !input.module.documents().is_empty() || !input.left_out.is_empty());
        if has_functions || ir.has_globals() && (ir.is_translated() || !ir.has_definitions()) {
            return Ok(input);
        }
        Err(Diagnostic::new(format!("{name} holds no function")))
    }

    /// The subtarget of the function `name`, or of any that has no attributes.
    pub fn subtarget(&self, name: &str) -> Result<Arc<Subtarget>, Diagnostic> {
        self.simulator.subtarget_named(&self.module, name)
    }

    /// The names of all functions, those that are left out too.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.module.documents().iter().map(Document::name).chain(self.left_out.iter().map(|it| &*it.name))
    }

    /// The function called `name`, or with no name the only one.
    pub fn function(&self, name: Option<&str>) -> Result<&Document, Diagnostic> {
        let documents = self.module.documents();
        let left_out =
            self.left_out.iter().find(|it| name.map_or(documents.is_empty(), |name| it.name == name));
        match (name, documents, left_out) {
            (.., Some(LeftOut { name, cause, .. })) => {
                Err(Diagnostic::new(format!("`{name}` has no MIR, because {cause}")).into_unsupported())
            }
            (Some(name), ..) => documents
                .iter()
                .find(|it| it.name() == name)
                .ok_or_else(|| unknown_name("function", name, self.names())),
            (None, [only], _) => Ok(only),
            (None, [], _) => Err(Diagnostic::new(format!("{} holds no function", self.name))),
            (None, [first, ..], _) => {
                Err(Diagnostic::new(format!("the file has {} functions", documents.len()))
                    .with_help(format!("choose one, as with `--function {}`", first.name())))
            }
        }
    }
}

// What the tools of gisel need besides.
#[doc(hidden)]
impl Input {
    /// Whether a file is LLVM IR, by its name or by how it starts.
    pub fn is_ir(name: &str, bytes: &[u8]) -> bool {
        let extension = Path::new(name).extension().unwrap_or_default();
        ["ll", "bc"].iter().any(|it| extension.eq_ignore_ascii_case(it))
            || Input::is_bitcode(bytes)
            || Module::is_llvm_ir(bytes)
    }

    /// Whether `bytes` are LLVM bitcode, bare or wrapped.
    pub fn is_bitcode(bytes: &[u8]) -> bool {
        bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
    }

    /// The same file for a `simulator` that differs from its own only in the rules, so that llc need not run again.
    #[must_use]
    pub fn with_rules_of(&self, simulator: &Simulator) -> Input {
        let mut simulator = simulator.clone().llvm(self.simulator.choice().release);
        if self.module.ir().is_translated() {
            simulator = simulator.following_attributes();
        }
        Input { simulator, ..self.clone() }
    }

    /// Chooses the target and the release that the file needs, the same for all `sides` that have no choice yet.
    pub fn settle(sides: &mut [Input]) -> Result<(), Diagnostic> {
        let mut simulators: Vec<_> = sides.iter().map(|side| side.simulator.reading(&side.module)).collect();
        Simulator::on_one_release(&mut simulators);
        for (side, simulator) in sides.iter_mut().zip(simulators) {
            simulator.check_choice(&side.module)?;
            side.simulator = simulator;
        }
        Ok(())
    }

    /// The functions that llc fails on before the legalizer.
    pub fn untranslated(&self) -> impl Iterator<Item = &LeftOut> {
        self.left_out.iter().filter(|it| it.failed_mir.is_some())
    }
}

impl LeftOut {
    /// Says so, of the file `file`.
    pub fn warning(&self, file: &str) -> Diagnostic {
        Diagnostic::new(format!("{file}: `{}` is left out, because {}", self.name, self.cause)).into_warning()
    }
}
