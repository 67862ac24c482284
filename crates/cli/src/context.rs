//! What every command starts from: its simulators and its inputs, as the options choose them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ArgMatches;
use clap::parser::ValueSource;
use gisel_legalizer::LegalizerOptions;
use gisel_mir::{Diagnostic, Function};
use gisel_rules::unknown_name;
use gisel_simulator::{Input, Simulator, Subtarget};
use gisel_tools::Llc;
use gisel_workbench::Footprints;

use crate::files::Files;
use crate::io::{Error, Io, Result, Status, refuse};
use crate::options::{InputArgs, SubtargetArgs};
use crate::sides::{self, Side};
use crate::targets::{Targets, with_rules};

pub struct Context<'a> {
    pub targets: &'a Targets,
    pub matches: &'a ArgMatches,
    pub files: &'a Files,
    /// What earlier runs under `--watch` have learnt.
    pub footprints: Option<&'a Footprints>,
    /// Whether a RUN line has called this command by the name of llc.
    pub as_llc: bool,
    /// The whole command line, for the commands that describe or run the others.
    pub definition: fn(&Targets) -> clap::Command,
    pub dispatch: fn(&Targets, Vec<OsString>, Io, bool) -> u8,
}

/// One file of a command, on one of its sides.
pub struct Turn<'a> {
    pub path: &'a Path,
    pub side: &'a Side,
    pub input: Input,
    /// What tells it from the others, such as `k.ll on gfx900`. It is empty if there are none.
    pub title: String,
}

impl Context<'_> {
    /// Refuses the first of these options that is given, since it could have no effect in this `situation`.
    pub fn refuse_options(&self, ids: &[&str], situation: &str) -> Result<()> {
        let spelling =
            |id: &str| if id == "level" { "-O".to_owned() } else { format!("--{}", id.replace('_', "-")) };
        let given = ids.iter().find(|id| self.matches.value_source(id) == Some(ValueSource::CommandLine));
        given.map_or(Ok(()), |id| refuse(format!("{} has no effect {situation}", spelling(id))))
    }

    /// The same for the options that only a run of the legalizer reads. llc also translates IR at the level of `-O`.
    pub fn refuse_pass_options(&self, situation: &str) -> Result<()> {
        self.refuse_options(&["enable_cse_in_legalizer", "allow_ginsert_as_artifact"], situation)?;
        self.refuse_unless_ir(&["level"], situation)
    }

    fn refuse_unless_ir(&self, ids: &[&str], situation: &str) -> Result<()> {
        let may_be_ir = |path: &PathBuf| match self.files.read(path) {
            Ok((name, bytes)) => Input::is_ir(&name, &bytes),
            Err(_) => path.extension().is_some(),
        };
        match self.refuse_options(ids, situation) {
            Err(refusal) if !self.files.inputs()?.iter().any(may_be_ir) => Err(refusal),
            _ => Ok(()),
        }
    }

    /// The llc of `args`. Unless the command `needs` one anyway, it is for LLVM IR, so some input must be that.
    pub fn llc(&self, args: &InputArgs, needs: bool) -> Result<Llc> {
        if !needs {
            let situation = "here: llc only translates LLVM IR and makes machine code";
            self.refuse_unless_ir(&["llc", "llc_timeout"], situation)?;
        }
        Ok(Llc::new(args.llc.clone(), Duration::from_secs(args.llc_timeout.into())))
    }

    /// The value of an option that only some commands have.
    fn option<T: Clone + Send + Sync + 'static>(&self, id: &str) -> Option<T> {
        self.matches.try_get_one(id).ok().flatten().cloned()
    }

    /// All that `args` choose but the processor and the release.
    pub fn simulator(&self, args: &SubtargetArgs) -> Result<Simulator> {
        let mut options = LegalizerOptions::default();
        options.cse = args.enable_cse_in_legalizer.unwrap_or(options.cse);
        options.insert_is_artifact = args.allow_ginsert_as_artifact.unwrap_or(options.insert_is_artifact);
        let number = |name| (name, self.option::<i64>(name).map(|value| value.to_string()));
        let settings = self.targets.llc_options().map(|it| number(it.name)).chain([
            ("denormal-fp-math", args.denormal_fp_math.clone()),
            ("denormal-fp-math-f32", args.denormal_fp_math_f32.clone()),
            ("run-pass", self.option("run_pass")),
        ]);
        options.settings.extend(settings.filter_map(|(name, value)| Some((name.to_owned(), value?))));
        let mut simulator =
            (self.targets.simulator(args.target.as_deref())?.options(options).level(args.level))
                .abi(args.target_abi.as_deref().unwrap_or_default())
                .triple(args.mtriple.as_deref().unwrap_or_default());
        simulator = args.mattr.iter().fold(simulator, |simulator, switches| simulator.features(switches));
        simulator = self.option("jobs").into_iter().fold(simulator, Simulator::jobs);
        Ok(args.rules.iter().try_fold(simulator, with_rules)?)
    }

    /// The sides of a command that reads files.
    pub fn sides(&self, args: &SubtargetArgs, input: &InputArgs) -> Result<Vec<Side>> {
        Ok(sides::for_files(&self.simulator(args)?, args, input))
    }

    /// The same for a command that only runs and checks code, and so takes any machine and release.
    pub fn open_sides(&self, args: &SubtargetArgs, input: &InputArgs) -> Result<Vec<Side>> {
        Ok(sides::for_files(&self.simulator(args)?.open(), args, input))
    }

    /// The sides of a command that asks queries. Without `--mcpu` they are the target's usual processors.
    pub fn sides_for_probes(&self, args: &SubtargetArgs) -> Result<Vec<Side>> {
        let simulator = self.simulator(args)?;
        let mut sides = sides::listed(&simulator, args, simulator.target().info.default_processors);
        for side in sides.iter_mut().filter(|side| side.name.is_empty()) {
            side.name = side.simulator.subtarget()?.processor().to_owned();
        }
        Ok(sides)
    }

    /// The simulator of a command that only reads the rules. It refuses a list, and the options of a run.
    pub fn one_simulator(&self, args: &SubtargetArgs) -> Result<Simulator> {
        self.refuse_pass_options("on the rules themselves")?;
        self.refuse_options(&["denormal_fp_math", "denormal_fp_math_f32"], "on the rules themselves")?;
        sides::only(sides::listed(&self.simulator(args)?, args, &[]))
    }

    fn input(&self, path: &Path, simulator: &Simulator, llc: &Llc) -> Result<Input, Diagnostic> {
        let (name, bytes) = self.files.read(path)?;
        Input::read(simulator, &name, bytes, llc)
    }

    /// Reads one of the inputs for each of `sides`, which get one release unless they have chosen theirs.
    pub fn read(&self, path: &Path, sides: &[&Simulator], llc: &Llc) -> Result<Vec<Input>, Diagnostic> {
        let mut inputs: Vec<Input> = Vec::new();
        for (place, &side) in sides.iter().enumerate() {
            inputs.push(match inputs.last().filter(|_| sides[place - 1].choice() == side.choice()) {
                Some(earlier) => earlier.with_rules_of(side),
                None => self.input(path, side, llc)?,
            });
        }
        Input::settle(&mut inputs).map(|()| inputs)
    }

    /// The input of a command that takes one file and one side.
    pub fn read_one(&self, args: &SubtargetArgs, input: &InputArgs, llc: &Llc) -> Result<Input> {
        self.read_one_on(self.sides(args, input)?, llc)
    }

    /// The same on the only one of `sides`.
    pub fn read_one_on(&self, sides: Vec<Side>, llc: &Llc) -> Result<Input> {
        Ok(self.read(self.only_input()?, &[&sides::only(sides)?], llc)?.remove(0))
    }

    /// The path of the input of a command that takes one file.
    pub fn only_input(&self) -> Result<&Path> {
        let [path] = self.files.inputs()? else { return refuse("this command takes one file") };
        Ok(path)
    }

    /// The functions of `paths`, for a sweep on `subtarget` whatever their attributes say.
    pub fn functions<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p PathBuf>,
        subtarget: &Subtarget,
        llc: &Llc,
        io: &mut Io,
    ) -> Result<Vec<Function>> {
        let (simulator, mut functions) = (subtarget.simulator().clone().ignoring_attributes(), Vec::new());
        for path in paths {
            let input = self.input(path, &simulator, llc)?;
            input.left_out.iter().for_each(|it| io.warn(it.warning(&input.name)));
            for document in input.module.documents() {
                functions.push(document.parse(subtarget.dialect())?);
            }
        }
        Ok(functions)
    }

    /// Does `work` for each input on each side, or for those that have the function of `--function`. A bad file does
    /// not stop the others.
    pub fn take_turns(
        &self,
        sides: &[Side],
        llc: &Llc,
        io: &mut Io,
        mut work: impl FnMut(Turn, &mut Io) -> Result<Status>,
    ) -> Result<Status> {
        let (paths, function) = (self.files.inputs()?, self.option::<String>("function"));
        let mut names = Vec::new();
        let mut turn = |side: &Side, path: &Path, title, io: &mut Io| {
            let input = self.input(path, &side.simulator, llc)?;
            if let Some(wanted) = &function {
                names.extend(input.names().map(str::to_owned));
                if input.names().all(|name| name != wanted) {
                    return Ok(Status::Fine);
                }
                input.function(Some(wanted))?;
            } else {
                input
                    .left_out
                    .iter()
                    .filter(|it| it.failed_mir.is_none())
                    .for_each(|it| io.warn(it.warning(&input.name)));
            }
            work(Turn { path, side, input, title }, io)
        };
        let (mut status, mut faults) = (Status::Fine, Faults::default());
        for (side, path) in sides.iter().flat_map(|side| paths.iter().map(move |path| (side, path))) {
            let title = match (paths.len(), sides.len()) {
                (1, 1) => String::new(),
                (_, 1) => path.display().to_string(),
                _ => format!("{} on {}", path.display(), side.name),
            };
            status = status.max(match turn(side, path, title, io) {
                Err(Error::Input(fault)) => faults.report(fault, io),
                outcome => outcome?,
            });
        }
        match function {
            Some(wanted) if !names.contains(&wanted) && (status == Status::Fine || !names.is_empty()) => {
                Err(unknown_name("function", &wanted, names.iter().map(String::as_str)).into())
            }
            _ => Ok(status),
        }
    }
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
