//! What every command starts from: its simulators and its inputs, as the options choose them.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ArgMatches;
use clap::parser::ValueSource;
use gisel_legalizer::LegalizerOptions;
use gisel_mir::Diagnostic;
use gisel_rules::unknown_name;
use gisel_simulator::{BuiltInTarget, Input, LlcOption, Simulator, Target};
use gisel_tools::Llc;

use crate::files::Files;
use crate::io::{Error, Io, Result, Status, refuse};
use crate::options::{InputArgs, SubtargetArgs, items};

/// The targets that a command line offers.
#[derive(Clone)]
pub struct Targets {
    pub built_in: &'static [BuiltInTarget],
    /// What it means without `--target`, if not the one that the triple names.
    pub own: Option<Target>,
}

pub struct Context<'a> {
    pub targets: &'a Targets,
    pub matches: &'a ArgMatches,
    pub files: &'a Files,
    /// Whether a RUN line has called this command by the name of llc.
    pub as_llc: bool,
    /// The whole command line, for the commands that describe or run the others.
    pub definition: fn(&Targets) -> clap::Command,
    pub dispatch: fn(&Targets, Vec<OsString>, Io, bool) -> u8,
}

/// One processor of `--mcpu a,b`, under one release of `--llvm 22,23`.
#[derive(Clone)]
pub struct Side {
    pub name: String,
    pub simulator: Simulator,
}

/// One file of a command, on one of its sides.
pub struct Turn<'a> {
    pub path: &'a Path,
    pub side: &'a Side,
    pub input: Input,
    /// What tells it from the others, such as `k.ll on gfx900`. It is empty if there are none.
    pub title: String,
}

impl Targets {
    pub fn llc_options(&self) -> impl Iterator<Item = &'static LlcOption> {
        let options = self
            .own
            .iter()
            .flat_map(|own| own.info.llc_options)
            .chain(self.built_in.iter().flat_map(|it| it.llc_options));
        indexmap::IndexMap::<_, _>::from_iter(options.map(|option| (option.name, option))).into_values()
    }

    /// The programs that a RUN line can call. `llc-23` is the llc of that release.
    pub fn tools(&self) -> Vec<String> {
        let versioned = Simulator::among(self.built_in)
            .releases()
            .unwrap_or_default()
            .into_iter()
            .map(|release| format!("llc-{release}"));
        ["llc".to_owned()].into_iter().chain(versioned).chain(["gisel".to_owned()]).collect()
    }

    /// The simulator of `--target`: a built-in target if there is one of that name, or else a file.
    fn simulator(&self, path: Option<&Path>) -> Result<Simulator, Diagnostic> {
        let Some(path) = path else {
            return Ok(self.own.clone().map_or_else(|| Simulator::among(self.built_in), Simulator::new));
        };
        let name = path.to_string_lossy();
        match BuiltInTarget::find(self.built_in, &name) {
            Some(target) => Ok(Simulator::new(target)),
            None if is_file_name(path) => Target::from_path(path).map(Simulator::new),
            None => Err(unknown_name("target", &name, self.built_in.iter().flat_map(|it| it.names).copied())),
        }
    }
}

impl Context<'_> {
    /// Refuses the first of these options that is given, since it could have no effect in this `situation`.
    pub fn refuse_options(&self, ids: &[&str], situation: &str) -> Result<()> {
        let spelling =
            |id: &str| if id == "level" { "-O".to_owned() } else { format!("--{}", id.replace('_', "-")) };
        let given = ids.iter().find(|id| self.matches.value_source(id) == Some(ValueSource::CommandLine));
        given.map_or(Ok(()), |id| refuse(format!("{} has no effect {situation}", spelling(id))))
    }

    /// The same for the options that only a run of the legalizer reads.
    pub fn refuse_pass_options(&self, situation: &str) -> Result<()> {
        self.refuse_options(&["level", "enable_cse_in_legalizer", "allow_ginsert_as_artifact"], situation)
    }

    /// The llc of `args`. Unless the command `needs` one anyway, it is for LLVM IR, so some input must be that.
    pub fn llc(&self, args: &InputArgs, needs: bool) -> Result<Llc> {
        let may_be_ir = |path: &PathBuf| {
            self.files
                .read(path)
                .map_or(path.extension().is_some(), |(name, bytes)| Input::is_ir(&name, &bytes))
        };
        let refusal = self.refuse_options(
            &["llc", "llc_timeout"],
            "here: llc only translates LLVM IR and makes machine code",
        );
        if refusal.is_err() && !needs && !self.files.inputs()?.iter().any(may_be_ir) {
            refusal?;
        }
        Ok(Llc::new(args.llc.clone(), Duration::from_secs(args.llc_timeout.into())))
    }

    /// All that `args` choose but the processor and the release, with these `rules` in place of their own.
    pub fn simulator(
        &self,
        args: &SubtargetArgs,
        target: Option<&Path>,
        rules: &[PathBuf],
    ) -> Result<Simulator> {
        let mut options = LegalizerOptions::default();
        options.cse = args.enable_cse_in_legalizer.unwrap_or(options.cse);
        options.insert_is_artifact = args.allow_ginsert_as_artifact.unwrap_or(options.insert_is_artifact);
        let of_target = self
            .targets
            .llc_options()
            .map(|it| (it.name, self.matches.get_one::<i64>(it.name).map(i64::to_string)));
        let run_pass = self.matches.try_get_one::<String>("run_pass").ok().flatten().cloned();
        let general = [
            ("denormal-fp-math", args.denormal_fp_math.clone()),
            ("denormal-fp-math-f32", args.denormal_fp_math_f32.clone()),
            ("run-pass", run_pass),
        ];
        options
            .settings
            .extend(of_target.chain(general).filter_map(|(name, value)| Some((name.to_owned(), value?))));
        let mut simulator = (self.targets.simulator(target)?.options(options).level(args.level))
            .abi(args.target_abi.as_deref().unwrap_or_default())
            .triple(args.mtriple.as_deref().unwrap_or_default());
        simulator = args.mattr.iter().fold(simulator, |simulator, switches| simulator.features(switches));
        simulator = self
            .matches
            .try_get_one::<NonZeroUsize>("jobs")
            .ok()
            .flatten()
            .into_iter()
            .copied()
            .fold(simulator, Simulator::jobs);
        Ok(rules.iter().try_fold(simulator, with_rules)?)
    }

    /// The sides of a command that reads files. One `--mcpu` beats a function's own processor, and a list its features too.
    pub fn sides(&self, args: &SubtargetArgs, input: &InputArgs) -> Result<Vec<Side>> {
        Ok(sides_for_files(&self.simulator(args, args.target.as_deref(), &args.rules)?, args, input))
    }

    /// The sides of a command that asks queries. Without `--mcpu` they are the target's usual processors.
    pub fn sides_for_probes(&self, args: &SubtargetArgs) -> Result<Vec<Side>> {
        let simulator = self.simulator(args, args.target.as_deref(), &args.rules)?;
        let mut sides = sides(&simulator, args, simulator.target().info.default_processors);
        for side in sides.iter_mut().filter(|side| side.name.is_empty()) {
            side.name = side.simulator.subtarget()?.processor().to_owned();
        }
        Ok(sides)
    }

    /// The simulator of a command that takes no list and no file.
    pub fn one_simulator(&self, args: &SubtargetArgs) -> Result<Simulator> {
        only(sides(&self.simulator(args, args.target.as_deref(), &args.rules)?, args, &[]))
    }

    /// Reads one of the inputs for each of `sides`, which get one release unless they have chosen theirs.
    pub fn read(&self, path: &Path, sides: &[&Simulator], llc: &Llc) -> Result<Vec<Input>, Diagnostic> {
        let mut inputs: Vec<Input> = Vec::new();
        for (place, &side) in sides.iter().enumerate() {
            inputs.push(match inputs.last().filter(|_| sides[place - 1].choice() == side.choice()) {
                Some(earlier) => earlier.with_rules_of(side),
                None => {
                    self.files.read(path).and_then(|(name, bytes)| Input::read(side, &name, bytes, llc))?
                }
            });
        }
        Input::settle(&mut inputs).map(|()| inputs)
    }

    /// The input of a command that takes one file and one side.
    pub fn read_one(&self, simulator: &Simulator, llc: &Llc) -> Result<Input> {
        let [path] = self.files.inputs()? else { return refuse("this command takes one file") };
        Ok(self.read(path, &[simulator], llc)?.remove(0))
    }

    /// Does `work` for each input on each side, or for those that have `function`. A bad file does not stop the others.
    pub fn take_turns(
        &self,
        sides: &[Side],
        llc: &Llc,
        function: Option<&str>,
        io: &mut Io,
        mut work: impl FnMut(Turn, &mut Io) -> Result<Status>,
    ) -> Result<Status> {
        let (paths, mut names, mut faults) = (self.files.inputs()?, Vec::new(), Faults::default());
        let mut status = Status::Fine;
        for (side, path) in sides.iter().flat_map(|side| paths.iter().map(move |path| (side, path))) {
            let title = match (paths.len(), sides.len()) {
                (1, 1) => String::new(),
                (_, 1) => path.display().to_string(),
                _ => format!("{} on {}", path.display(), side.name),
            };
            let turn = |io: &mut Io| {
                let input = self
                    .files
                    .read(path)
                    .and_then(|(name, bytes)| Input::read(&side.simulator, &name, bytes, llc))?;
                match function {
                    Some(wanted) => {
                        names.extend(input.names().map(str::to_owned));
                        if input.names().all(|name| name != wanted) {
                            return Ok(Status::Fine);
                        }
                        input.function(function)?;
                    }
                    None => input
                        .left_out
                        .iter()
                        .filter(|it| it.failed_mir.is_none())
                        .for_each(|it| io.warn(it.warning(&input.name))),
                }
                work(Turn { path, side, input, title }, io)
            };
            status = status.max(match { turn }(io) {
                Err(Error::Input(fault)) => faults.report(fault, io),
                outcome => outcome?,
            });
        }
        match function.filter(|&wanted| {
            names.iter().all(|name| name != wanted) && (status == Status::Fine || !names.is_empty())
        }) {
            Some(wanted) => Err(unknown_name("function", wanted, names.iter().map(String::as_str)).into()),
            None => Ok(status),
        }
    }
}

/// `simulator` on each processor of `--mcpu`, or else on each of `usual`, under each release of `--llvm`.
pub fn sides(simulator: &Simulator, args: &SubtargetArgs, usual: &[&str]) -> Vec<Side> {
    let cpus = [items(&args.mcpu), usual.to_vec(), vec![""]]
        .into_iter()
        .find(|cpus| !cpus.is_empty())
        .unwrap_or_default();
    let releases =
        args.llvm.as_ref().map_or(vec![None], |releases| releases.iter().copied().map(Some).collect());
    let side = |cpu: &str, release: Option<u32>| Side {
        name: release
            .filter(|_| releases.len() > 1)
            .map_or(cpu.to_owned(), |it| format!("{cpu} LLVM {it}").trim().to_owned()),
        simulator: release.into_iter().fold(simulator.clone().cpu(cpu), Simulator::llvm),
    };
    releases.iter().flat_map(|&release| cpus.iter().map(move |cpu| side(cpu, release))).collect()
}

/// See [`Context::sides`].
pub fn sides_for_files(simulator: &Simulator, args: &SubtargetArgs, input: &InputArgs) -> Vec<Side> {
    let simulator = match items(&args.mcpu).len() {
        count if count > 1 || input.ignore_attributes => simulator.clone().ignoring_attributes(),
        1 => simulator.clone().overriding_attributes(),
        _ => simulator.clone(),
    };
    let mut sides = sides(&simulator, args, &[]);
    let mut simulators = Vec::from_iter(sides.iter().map(|side| side.simulator.clone()));
    Simulator::on_one_release(&mut simulators);
    sides.iter_mut().zip(simulators).for_each(|(side, simulator)| side.simulator = simulator);
    sides
}

/// The simulator of a command that takes no list.
pub fn only(mut sides: Vec<Side>) -> Result<Simulator> {
    if sides.len() > 1 {
        refuse("this command takes one processor and one release, not a list")
    } else {
        Ok(sides.remove(0).simulator)
    }
}

/// Adds what one `--rules` names: a built-in overlay if there is one of that name, or else a file.
fn with_rules(simulator: Simulator, rules: &PathBuf) -> Result<Simulator, Diagnostic> {
    let name = rules.to_string_lossy();
    let is_built_in = simulator.target().overlay_names().any(|known| known == name);
    if is_built_in || !is_file_name(rules) {
        simulator.builtin_rules(&name)
    } else {
        simulator.rules_file(rules)
    }
}

fn is_file_name(word: &Path) -> bool {
    word.to_string_lossy().contains(['.', '/']) || word.exists()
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
