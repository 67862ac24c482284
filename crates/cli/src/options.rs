//! Options that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use gisel_legalizer::LegalizerOptions;
use gisel_mir::Diagnostic;
use gisel_simulator::{Simulator, threads};

use crate::target::TargetArg;

const DENORMAL_MODES: [&str; 4] = ["ieee", "preserve-sign", "positive-zero", "dynamic"];

// Which rules to run, and how. A doc comment here would replace the description of each command.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Subtarget")]
pub struct SubtargetArgs {
    /// A rule file that describes a target of your own, or a built-in target [default: by the triple, or else amdgpu]
    #[arg(long, value_name = "FILE|NAME")]
    pub target: Option<TargetArg>,
    /// The processor, such as gfx900, or a generation: si, ci, vi, gfx9, gfx10, gfx11, gfx12
    #[arg(long, value_name = "CPU")]
    pub mcpu: Option<String>,
    /// The triple, such as amdgcn-amd-amdhsa [default: the IR module's]
    #[arg(long, value_name = "TRIPLE")]
    pub mtriple: Option<String>,
    /// Features to switch, such as +unaligned-access-mode,-real-true16
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    pub mattr: Vec<String>,
    /// A rule file or a built-in overlay to lay over the rules; repeatable
    #[arg(long, value_name = "FILE|NAME")]
    pub rules: Vec<PathBuf>,
    /// The release of LLVM: 22 or 23 [default: 22, unless only 23 can read the input]
    #[arg(long, value_name = "RELEASE", value_delimiter = ',', action = clap::ArgAction::Set)]
    pub llvm: Vec<u32>,
    /// Disregard each function's own target-cpu and target-features, as a list of processors does
    #[arg(long)]
    pub ignore_attributes: bool,
    /// The llc that reads LLVM IR and makes machine code [default: llc-22 or llc-23, then llc]
    #[arg(long, value_name = "PROGRAM")]
    pub llc: Option<PathBuf>,
    /// How long llc may work without printing anything
    #[arg(long, value_name = "SECONDS", default_value_t = 60, hide_short_help = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=86_400))]
    pub llc_timeout: u32,
    /// The optimization level. At 0 only constants are shared, and known bits look less far
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = 0..=3)]
    pub level: i64,
    /// Whether new instructions are shared and folded
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true, hide_short_help = true)]
    pub enable_cse_in_legalizer: Option<bool>,
    /// Whether G_INSERT counts as an artifact
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true, hide_short_help = true)]
    pub allow_ginsert_as_artifact: Option<bool>,
    /// The code object version, unless the IR module has one
    #[arg(long, value_name = "N", value_parser = 4..=6, hide_short_help = true)]
    pub amdhsa_code_object_version: Option<i64>,
    /// The calling convention of library calls, if the target has several [default: the IR module's]
    #[arg(long, value_name = "ABI", hide_short_help = true)]
    pub target_abi: Option<String>,
    /// From how many words on an image's address stays in separate registers
    #[arg(long, value_name = "N", hide_short_help = true)]
    pub amdgpu_nsa_threshold: Option<u32>,
    /// What a function may assume about denormals, unless it says so itself
    #[arg(long, value_name = "MODE", value_parser = DENORMAL_MODES, hide_short_help = true)]
    pub denormal_fp_math: Option<String>,
    /// The same, for f32
    #[arg(long, value_name = "MODE", value_parser = DENORMAL_MODES, hide_short_help = true)]
    pub denormal_fp_math_f32: Option<String>,
}

// How many threads to use.
#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = None)]
pub struct Jobs {
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl SubtargetArgs {
    /// The simulator that these options describe.
    pub fn simulator(&self) -> Result<Simulator, Diagnostic> {
        let mut simulator = self
            .target
            .as_ref()
            .map_or(Ok(Simulator::by_triple()), TargetArg::simulator)?
            .abi(self.target_abi.as_deref().unwrap_or_default())
            .cpu(self.mcpu.as_deref().unwrap_or_default())
            .triple(self.mtriple.as_deref().unwrap_or_default())
            .options(self.options());
        simulator = match self.llvm[..] {
            [] => simulator,
            [release] => simulator.llvm(release),
            _ => return Err(Diagnostic::new("this command takes one release of LLVM, not a list")),
        };
        simulator = if self.ignore_attributes { simulator.ignoring_attributes() } else { simulator };
        simulator = self.mattr.iter().fold(simulator, |simulator, switches| simulator.features(switches));
        self.rules.iter().try_fold(simulator, |simulator, rules| with_rules(simulator, rules))
    }

    /// A name and a simulator for each processor of `--mcpu a,b`, or of `default` without that option.
    /// Each comes once for each release of `--llvm 22,23`. The functions' own processors are disregarded.
    pub fn simulators(&self, default: &str) -> Result<Vec<(String, Simulator)>, Diagnostic> {
        // `default` names AMDGPU's processors. Any other target shows its own default.
        if self.mcpu.is_none() && self.llvm.len() < 2 && self.simulator()?.target().architecture() != "amdgcn"
        {
            let simulator = self.simulator()?.ignoring_attributes();
            let subtarget = simulator.subtarget()?;
            let name = subtarget.table().processor().unwrap_or(simulator.target().architecture()).to_owned();
            return Ok(vec![(name, simulator)]);
        }
        let mcpu = Some(self.mcpu.as_deref().unwrap_or(default).to_owned());
        let each = SubtargetArgs { mcpu, ignore_attributes: true, ..self.clone() }.each_subtarget();
        each.into_iter().map(|(name, args)| Ok((name, args.simulator()?))).collect()
    }

    /// A name and these options for each processor of `--mcpu a,b` and each release of `--llvm 22,23`.
    pub fn each_subtarget(&self) -> Vec<(String, SubtargetArgs)> {
        let cpus: Vec<&str> = self.mcpu.as_deref().unwrap_or_default().split(',').map(str::trim).collect();
        let releases = if self.llvm.len() > 1 {
            self.each_release().collect()
        } else {
            vec![(String::new(), self.clone())]
        };
        let ignore_attributes = self.ignore_attributes || cpus.len() > 1;
        let one = |cpu: &str, (release, args): &(String, SubtargetArgs)| {
            let mcpu = args.mcpu.as_ref().map(|_| cpu.to_owned());
            (
                format!("{cpu} {release}").trim().to_owned(),
                SubtargetArgs { mcpu, ignore_attributes, ..args.clone() },
            )
        };
        releases.iter().flat_map(|release| cpus.iter().map(move |cpu| one(cpu, release))).collect()
    }

    /// These options without the last `--rules`: what `--changed` compares with.
    pub fn before_last_rules(&self) -> SubtargetArgs {
        SubtargetArgs { rules: self.rules[..self.rules.len().saturating_sub(1)].to_vec(), ..self.clone() }
    }

    /// What llc must be told of these options, but for the processor.
    pub fn llc_flags(&self) -> Vec<String> {
        let named = self.mtriple.iter().map(|triple| ("mtriple", triple.clone())).chain(self.settings());
        (named.chain(self.mattr.iter().map(|switches| ("mattr", switches.clone()))))
            .map(|(name, value)| format!("-{name}={value}"))
            .chain((self.level != 2).then(|| format!("-O{}", self.level)))
            .collect()
    }

    /// A name and these options for each release of `--llvm`.
    pub fn each_release(&self) -> impl Iterator<Item = (String, SubtargetArgs)> {
        self.llvm.iter().map(|&it| (format!("LLVM {it}"), SubtargetArgs { llvm: vec![it], ..self.clone() }))
    }

    /// The words that give these options again.
    pub fn words(&self) -> Vec<String> {
        let single = [
            ("target", self.target.as_ref().and_then(TargetArg::spelling)),
            ("target-abi", self.target_abi.clone()),
            ("mcpu", self.mcpu.clone()),
            ("mtriple", self.mtriple.clone()),
            ("llc", self.llc.as_ref().map(|it| it.display().to_string())),
            ("enable-cse-in-legalizer", self.enable_cse_in_legalizer.map(|it| it.to_string())),
            ("allow-ginsert-as-artifact", self.allow_ginsert_as_artifact.map(|it| it.to_string())),
        ];
        (single.into_iter().filter_map(|(name, value)| Some((name, value?))))
            .chain(self.settings())
            .map(|(name, value)| format!("--{name}={value}"))
            .chain(self.llvm.iter().map(|release| format!("--llvm={release}")))
            .chain(self.mattr.iter().map(|switches| format!("--mattr={switches}")))
            .chain(self.rules.iter().map(|rules| format!("--rules={}", rules.display())))
            .chain(self.ignore_attributes.then(|| "--ignore-attributes".to_owned()))
            .chain((self.level != 2).then(|| format!("-O{}", self.level)))
            .collect()
    }

    /// The legalizer's switches.
    pub fn options(&self) -> LegalizerOptions {
        let mut options = LegalizerOptions::default();
        options.optimize = self.level > 0;
        options.cse = self.enable_cse_in_legalizer.unwrap_or(options.cse);
        options.insert_is_artifact = self.allow_ginsert_as_artifact.unwrap_or(options.insert_is_artifact);
        options.settings.extend(self.settings().map(|(name, value)| (name.to_owned(), value)));
        options
    }

    /// The options of llc's that are passed on by name.
    fn settings(&self) -> impl Iterator<Item = (&'static str, String)> {
        let all = [
            ("amdhsa-code-object-version", self.amdhsa_code_object_version.map(|it| it.to_string())),
            ("amdgpu-nsa-threshold", self.amdgpu_nsa_threshold.map(|it| it.to_string())),
            ("denormal-fp-math", self.denormal_fp_math.clone()),
            ("denormal-fp-math-f32", self.denormal_fp_math_f32.clone()),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}

/// Adds what one `--rules` names: a built-in overlay if there is one of that name, or else a file.
pub fn with_rules(simulator: Simulator, rules: &std::path::Path) -> Result<Simulator, Diagnostic> {
    let name = rules.to_string_lossy();
    let is_builtin = simulator.target().overlay_names().any(|known| known == name);
    if is_builtin || !(name.contains(['.', '/']) || rules.exists()) {
        simulator.builtin_rules(&name)
    } else {
        simulator.rules_file(rules)
    }
}

impl Jobs {
    /// Gives `simulator` this number of threads.
    pub fn limit(self, simulator: Simulator) -> Simulator {
        self.jobs.into_iter().fold(simulator, Simulator::jobs)
    }

    /// Runs `work`, whose parallel iterators get this number of threads.
    pub fn install<T: Send>(self, work: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
        Ok(threads::pool(threads::count(self.jobs))?.install(work))
    }
}
