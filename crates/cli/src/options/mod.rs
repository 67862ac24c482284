//! Options that several commands share, and how people spell them.

pub mod proof;
pub mod query;
pub mod values;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use gisel_mir::Diagnostic;
use gisel_simulator::{LlcOption, threads};

const DENORMAL_MODES: [&str; 4] = ["ieee", "preserve-sign", "positive-zero", "dynamic"];

// Which rules to run, and how. A doc comment here would replace the description of each command.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Subtarget")]
pub struct SubtargetArgs {
    /// A rule file that describes a target of your own, or a built-in target [default: by the triple, or else amdgpu]
    #[arg(long, value_name = "FILE|NAME")]
    pub target: Option<PathBuf>,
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
    #[arg(long, value_name = "RELEASE", value_parser = |text: &str| each(text, release))]
    pub llvm: Option<List<u32>>,
    /// The optimization level. At 0, CSE is for constants only, and known bits look less far
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(0..=3))]
    pub level: u8,
    /// Whether new instructions go through CSE and constant folding
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true, hide_short_help = true)]
    pub enable_cse_in_legalizer: Option<bool>,
    /// Whether G_INSERT counts as an artifact
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true, hide_short_help = true)]
    pub allow_ginsert_as_artifact: Option<bool>,
    /// The calling convention of library calls, if the target has several [default: the IR module's]
    #[arg(long, value_name = "ABI", hide_short_help = true)]
    pub target_abi: Option<String>,
    /// What a function may assume about denormals, unless it says so itself
    #[arg(long, value_name = "MODE", value_parser = DENORMAL_MODES, hide_short_help = true)]
    pub denormal_fp_math: Option<String>,
    /// The same, for f32
    #[arg(long, value_name = "MODE", value_parser = DENORMAL_MODES, hide_short_help = true)]
    pub denormal_fp_math_f32: Option<String>,
}

// How files are read.
#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Disregard each function's own target-cpu and target-features, as a list of processors does
    #[arg(long)]
    pub ignore_attributes: bool,
    /// The llc that reads LLVM IR and makes machine code [default: llc-22 or llc-23, then llc]
    #[arg(long, value_name = "PROGRAM")]
    pub llc: Option<PathBuf>,
    /// How long llc may work on one function
    #[arg(long, value_name = "SECONDS", default_value_t = 60, hide_short_help = true)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=86_400))]
    pub llc_timeout: u32,
}

// How many threads to use.
#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = None)]
pub struct Jobs {
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl Jobs {
    /// Runs `work`, whose parallel iterators get this number of threads.
    pub fn install<T: Send>(self, work: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
        Ok(threads::pool(threads::count(self.jobs))?.install(work))
    }
}

/// The value of an option that takes a list in one word.
pub type List<T> = Vec<T>;

/// The items of lists such as `a,b` and `a, b,`.
pub fn items<'a>(words: impl IntoIterator<Item = &'a (impl AsRef<str> + ?Sized + 'a)>) -> Vec<&'a str> {
    words
        .into_iter()
        .flat_map(|word| word.as_ref().split(','))
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .collect()
}

/// Reads each item of a list, which must have one.
pub fn each<T>(text: &str, read: impl Fn(&str) -> Result<T, String>) -> Result<List<T>, String> {
    let list: List<T> = items([text]).into_iter().map(read).collect::<Result<_, _>>()?;
    if list.is_empty() { Err("the list is empty".to_owned()) } else { Ok(list) }
}

/// Reads `22`, `22.1.8` or `llvm-22`.
fn release(text: &str) -> Result<u32, String> {
    let lower = text.to_ascii_lowercase();
    let version = lower.trim_start_matches("llvm").trim_start_matches("llc").trim_start_matches(['-', ' ']);
    let major = version.split('.').next().unwrap_or_default();
    major.parse().map_err(|_| "expected a release such as 22 or 22.1.8".to_owned())
}

/// The definition of an option that only a target knows.
pub fn of_target(option: &LlcOption) -> clap::Arg {
    let arg =
        clap::Arg::new(option.name).long(option.name).value_name("N").value_parser(option.values.clone());
    arg.help(option.help).help_heading("Subtarget").hide_short_help(true)
}

/// Turns llc's `-mcpu=x` into `--mcpu=x`. What follows a bare `-mattr` or `--function` is a value, such as `-dpp`.
pub fn with_long_dashes(args: Vec<OsString>) -> impl Iterator<Item = OsString> {
    let (mut is_value, mut options_ended) = (false, false);
    args.into_iter().map(move |arg| {
        let is_long = matches!(arg.as_encoded_bytes(), [b'-', b'a'..=b'z', b'a'..=b'z', ..]);
        let mut spelled = OsString::from(if is_long && !is_value && !options_ended { "-" } else { "" });
        spelled.push(arg);
        is_value = !is_value && ["--mattr", "--function", "-f"].iter().any(|option| spelled == *option);
        options_ended |= spelled == "--";
        spelled
    })
}
