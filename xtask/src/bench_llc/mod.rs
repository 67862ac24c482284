//! `cargo xtask bench-llc`: gisel's cost against llc's, and how it grows.

mod measure;

use std::fs;
use std::path::PathBuf;

use self::measure::{Cost, Input, Tool};
use crate::diff_llc::{flags, legalizable_programs};
use crate::{Result, workspace};

const RANDOM_PROGRAMS: u64 = 2000;
/// The smaller size of each pair of inputs that shows growth. The larger is ten times that.
const CHAIN_LENGTH: usize = 5000;
const FUNCTIONS: usize = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// .mir files, or folders of them. With none, made-up inputs are timed
    paths: Vec<PathBuf>,
    /// The processor for files whose IR names no triple
    #[arg(long, default_value = "gfx900")]
    mcpu: String,
    /// How often each tool runs on each file. The median counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The reference
    #[arg(long, default_value = "llc-22")]
    llc: String,
    /// Run this gisel instead of building one with optimizations
    #[arg(long)]
    gisel: Option<PathBuf>,
}

struct Bench<'a> {
    llc: Tool<'a>,
    gisel: Tool<'a>,
    runs: u32,
}

pub fn run(args: &Args) -> Result<()> {
    let gisel = workspace::Gisel { release: true, gisel: args.gisel.clone() }.build()?;
    let bench = Bench { llc: Tool::Llc(&args.llc), gisel: Tool::Gisel(&gisel), runs: args.runs };
    if !args.paths.is_empty() {
        let files = workspace::mir_files(&args.paths)?.into_iter();
        let inputs: Vec<Input> = files.map(|path| given(path, &args.mcpu)).collect::<Result<_>>()?;
        return bench.compare(&format!("{} files", inputs.len()), &inputs);
    }
    let chains =
        |count, length| (0..count).map(move |i| gisel_random::chain(&format!("f{i}"), length)).collect();
    bench.compare("One small file", &[made("small", &args.mcpu, chains(1, 4))?])?;
    bench.growth(
        &format!("{CHAIN_LENGTH} instructions in one block on tahiti, and ten times as many"),
        &made("chain", "tahiti", chains(1, CHAIN_LENGTH))?,
        &made("chain-x10", "tahiti", chains(1, 10 * CHAIN_LENGTH))?,
    )?;
    bench.growth(
        &format!("{FUNCTIONS} functions on tahiti, and ten times as many"),
        &made("functions", "tahiti", chains(FUNCTIONS, 4))?,
        &made("functions-x10", "tahiti", chains(10 * FUNCTIONS, 4))?,
    )?;
    // A child's peak memory is never less than that of this process, which these programs make grow.
    let random = legalizable_programs(&args.llc, RANDOM_PROGRAMS, &flags(&args.mcpu))?;
    bench.compare("Random programs", &[made("random", &args.mcpu, random)?])
}

fn given(path: PathBuf, cpu: &str) -> Result<Input> {
    let names_triple = fs::read_to_string(&path)?.contains("target triple");
    Ok(Input { path, flags: if names_triple { Vec::new() } else { flags(cpu) } })
}

fn made(name: &str, cpu: &str, text: String) -> Result<Input> {
    let path = workspace::output_folder("bench-llc")?.join(format!("{name}.mir"));
    fs::write(&path, text)?;
    Ok(Input { path, flags: flags(cpu) })
}

/// The label of a row, how to read it from a cost, and its unit.
type Row = (&'static str, fn(&Cost) -> f64, &'static str);

const ROWS: [Row; 3] = [
    ("whole process", |cost| cost.seconds * 1e3, "ms"),
    ("processor time", |cost| cost.cpu_seconds * 1e3, "ms"),
    ("peak memory", |cost| cost.peak_bytes / 1e6, "MB"),
];

impl Bench<'_> {
    fn compare(&self, title: &str, inputs: &[Input]) -> Result<()> {
        let (mut totals, mut passes) = ([Cost::default(); 2], [0.0; 2]);
        for input in inputs {
            let tools = [&self.llc, &self.gisel];
            let costs = self.in_turn(|side| Ok(tools[side].run(input, &[])?.0))?;
            let seconds = self.in_turn(|side| tools[side].pass_seconds(input))?;
            for (side, total) in totals.iter_mut().enumerate() {
                let cost = median_cost(&costs[side]);
                total.seconds += cost.seconds;
                total.cpu_seconds += cost.cpu_seconds;
                total.peak_bytes = total.peak_bytes.max(cost.peak_bytes);
                passes[side] += median(seconds[side].iter().copied());
            }
        }
        print_table(title, ["llc", "gisel"], totals, |[llc, gisel]| llc / gisel);
        print_row("pass, one thread", passes.map(|seconds| seconds * 1e3), "ms", passes[0] / passes[1]);
        Ok(())
    }

    fn growth(&self, title: &str, small: &Input, large: &Input) -> Result<()> {
        let costs = self.in_turn(|side| Ok(self.gisel.run([small, large][side], &["--jobs=1"])?.0))?;
        print_table(title, ["x1", "x10"], costs.map(|it| median_cost(&it)), |[small, large]| large / small);
        Ok(())
    }

    /// Measures two things alternately, so that a change in the machine's load meets both.
    fn in_turn<T>(&self, measure: impl Fn(usize) -> Result<T>) -> Result<[Vec<T>; 2]> {
        let pairs = (0..self.runs).map(|_| Ok((measure(0)?, measure(1)?)));
        Ok(pairs.collect::<Result<(Vec<T>, Vec<T>)>>()?.into())
    }
}

fn median(samples: impl Iterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn median_cost(costs: &[Cost]) -> Cost {
    let of = |field: fn(&Cost) -> f64| median(costs.iter().map(field));
    Cost { seconds: of(|c| c.seconds), cpu_seconds: of(|c| c.cpu_seconds), peak_bytes: of(|c| c.peak_bytes) }
}

fn print_table(title: &str, [left, right]: [&str; 2], costs: [Cost; 2], ratio: fn([f64; 2]) -> f64) {
    println!("\n{title}\n{:18}{left:>13}{right:>13}{:>9}", "", "ratio");
    for (label, read, unit) in ROWS {
        let values = costs.each_ref().map(read);
        print_row(label, values, unit, ratio(values));
    }
}

fn print_row(label: &str, [left, right]: [f64; 2], unit: &str, ratio: f64) {
    println!("  {label:16}{left:10.2} {unit}{right:10.2} {unit}{ratio:9.1}");
}
