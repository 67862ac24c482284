//! Reads the input of a command: MIR, or LLVM IR that llc translates.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gisel_mir::{Diagnostic, Module};
use gisel_simulator::{Simulator, input};

use crate::files::{self, Source};
use crate::io::{Error, Io, Result, Status};
use crate::llc::{Llc, Untranslated, is_bitcode};
use crate::options::SubtargetArgs;
use crate::show::Paint;

/// A file as MIR.
pub struct Input {
    pub module: Arc<Module>,
    /// For LLVM IR, it has the release whose llc translated it.
    pub simulator: Simulator,
    /// The functions of LLVM IR that `module` lacks.
    pub untranslated: Vec<Untranslated>,
    /// The place among the reader's releases of the one that translated it.
    translator: Option<usize>,
}

/// Reads files for one subtarget. It looks for llc only once that is needed.
pub struct Reader {
    args: SubtargetArgs,
    simulator: Simulator,
    releases: OnceLock<Vec<Release>>,
}

/// A release that the options allow.
struct Release {
    number: Option<u32>,
    simulator: Simulator,
    llc: OnceLock<std::result::Result<Llc, Diagnostic>>,
}

impl Reader {
    /// `simulator` is the one that `args` describe.
    pub fn new(args: &SubtargetArgs, simulator: Simulator) -> Reader {
        Reader { args: args.clone(), simulator, releases: OnceLock::new() }
    }

    pub fn simulator(&self) -> &Simulator {
        &self.simulator
    }

    /// Reads a file, or standard input for `-`, and warns of the functions that llc cannot translate.
    pub fn open(&self, path: &Path, io: &mut Io) -> Result<Input> {
        let source = io.read_source(path)?;
        let (name, input) = (source.name.clone(), self.read(source)?);
        input.untranslated.iter().for_each(|function| io.warn(function.warning(&name)));
        Ok(input)
    }

    /// Like MIR, IR belongs to the oldest release that can read it.
    pub fn read(&self, source: Source) -> std::result::Result<Input, Diagnostic> {
        let is_named_ir = [".ll", ".bc"].iter().any(|extension| source.name.ends_with(extension));
        if !(is_named_ir || is_bitcode(&source.bytes) || Module::is_llvm_ir(&source.bytes)) {
            let module = input::module(&source.name, input::text(&source.name, source.bytes)?)?.into();
            return Ok(Input {
                module,
                simulator: self.simulator.clone(),
                untranslated: Vec::new(),
                translator: None,
            });
        }
        let mut first_error = None;
        for (place, release) in self.releases().iter().enumerate() {
            match release.llc(&self.args).and_then(|llc| llc.translate(&source.name, &source.bytes)) {
                Ok((module, untranslated)) => {
                    let simulator = release.simulator.clone();
                    return Ok(Input {
                        module: module.into(),
                        simulator,
                        untranslated,
                        translator: Some(place),
                    });
                }
                Err(error) => {
                    let lacks_llc = release.simulator.subtarget().is_ok() && release.llc(&self.args).is_err();
                    let is_final = lacks_llc || error.is_unsupported();
                    first_error.get_or_insert(error);
                    if is_final {
                        break;
                    }
                }
            }
        }
        Err(first_error.expect("there is a release"))
    }

    /// The input of a reader that [reads like](Self::reads_like) this one, with this one's rules.
    pub fn adopt(&self, input: &Input) -> Input {
        let simulator =
            input.translator.map_or(&self.simulator, |place| &self.releases()[place].simulator).clone();
        Input { module: input.module.clone(), simulator, untranslated: input.untranslated.clone(), ..*input }
    }

    /// Whether the two differ in nothing but their rules, so that llc treats them alike.
    pub fn reads_like(&self, other: &Reader) -> bool {
        let choice = |args: &SubtargetArgs| SubtargetArgs { rules: Vec::new(), ..args.clone() }.words();
        choice(&self.args) == choice(&other.args)
    }

    /// The llc of a release, as [`Table::release`](gisel_rules::Table::release) gives it.
    pub fn llc(&self, release: Option<u32>) -> std::result::Result<&Llc, Diagnostic> {
        self.releases().iter().find(|it| it.number == release).unwrap_or(&self.releases()[0]).llc(&self.args)
    }

    fn releases(&self) -> &[Release] {
        self.releases.get_or_init(|| {
            let numbers = match self.args.llvm[..] {
                [] => self.simulator.releases().unwrap_or_default(),
                _ => self.args.llvm.clone(),
            };
            let release = |number: Option<u32>| Release {
                number,
                simulator: number.into_iter().fold(self.simulator.clone(), Simulator::llvm),
                llc: OnceLock::new(),
            };
            if numbers.is_empty() {
                vec![release(None)]
            } else {
                numbers.into_iter().map(Some).map(release).collect()
            }
        })
    }
}

impl Release {
    fn llc(&self, args: &SubtargetArgs) -> std::result::Result<&Llc, Diagnostic> {
        self.llc.get_or_init(|| Llc::find(args, &self.simulator)).as_ref().map_err(Diagnostic::clone)
    }
}

/// One file of a command, on one of its subtargets.
pub struct Turn<'a> {
    pub path: &'a Path,
    pub args: &'a SubtargetArgs,
    pub reader: &'a Reader,
    /// What tells it from the others, such as `k.ll on gfx900`. It is empty if there are none.
    pub title: String,
}

impl Turn<'_> {
    /// Prints the title, if there is one.
    pub fn announce(&self, io: &mut Io) -> Result<()> {
        if !self.title.is_empty() {
            writeln!(io.stdout, "{}", Paint::of(io).bold(format!("== {}", self.title)))?;
        }
        Ok(())
    }
}

/// Does `work` for each file of `paths` on each subtarget of `args`. A bad file does not stop the others.
pub fn take_turns(
    paths: &[PathBuf],
    args: &SubtargetArgs,
    simulator: impl Fn(&SubtargetArgs) -> std::result::Result<Simulator, Diagnostic>,
    io: &mut Io,
    mut work: impl FnMut(Turn, &mut Io) -> Result<Status>,
) -> Result<Status> {
    let (files, subtargets) = (files::inputs(paths)?, args.each_subtarget());
    if subtargets.len() > 1 && files.iter().any(|path| path == Path::new("-")) {
        return Err(Diagnostic::new("standard input can be read for only one processor and release").into());
    }
    let (mut status, mut faults) = (Status::Fine, Faults::default());
    for (name, args) in &subtargets {
        let reader = Reader::new(args, simulator(args)?);
        for path in &files {
            let title = match (files.len(), subtargets.len()) {
                (1, 1) => String::new(),
                (_, 1) => path.display().to_string(),
                _ => format!("{} on {name}", path.display()),
            };
            status = status.max(match work(Turn { path, args, reader: &reader, title }, io) {
                Err(Error::Input(fault)) => faults.report(fault, io),
                outcome => outcome?,
            });
        }
    }
    Ok(status)
}

/// Reports each fault once, since one in the rules or in llc recurs for every file.
#[derive(Default)]
pub struct Faults(Vec<Diagnostic>);

impl Faults {
    pub fn report(&mut self, fault: Diagnostic, io: &mut Io) -> Status {
        if self.0.contains(&fault) {
            return Status::Found;
        }
        self.0.push(fault.clone());
        io.report_unread(fault)
    }
}
