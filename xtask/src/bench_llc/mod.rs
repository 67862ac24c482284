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
/// A run of a few milliseconds varies more, so it is repeated this many times as often.
const BRIEF_RUNS_EACH: u32 = 5;

#[derive(clap::Args)]
pub struct Args {
    /// .mir files, or folders of them. With none, random programs and the growth of the cost are timed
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

#[derive(Clone, Copy)]
struct Bench<'a> {
    llc: Tool<'a>,
    gisel: Tool<'a>,
    runs: u32,
}

pub fn run(args: &Args) -> Result<()> {
    let gisel = workspace::Gisel { release: true, gisel: args.gisel.clone() }.build()?;
    let bench = Bench { llc: Tool::Llc(&args.llc), gisel: Tool::Gisel(&gisel), runs: args.runs };
    let chains =
        |count, length| (0..count).map(move |i| gisel_random::chain(&format!("f{i}"), length)).collect();
    let brief = Bench { runs: BRIEF_RUNS_EACH * args.runs, ..bench };
    brief.compare("One small function", &[made("small", &args.mcpu, chains(1, 4))?])?;
    brief.compare("A short file of many types", &[made("types", &args.mcpu, many_types())?])?;
    if !args.paths.is_empty() {
        let files = workspace::mir_files(&args.paths)?.into_iter();
        let inputs: Vec<Input> = files.map(|path| given(path, &args.mcpu)).collect::<Result<_>>()?;
        return bench.compare(&format!("{} files", inputs.len()), &inputs);
    }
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

/// A function for each of many types, as in a test of one opcode. Each passes its values in whole registers.
fn many_types() -> String {
    let scalars = [1, 7, 8, 16, 24, 32, 48, 64, 96, 128, 256].map(|bits| (1, bits));
    let vectors = [8, 16, 32, 64].into_iter().flat_map(|bits| [2, 3, 4, 5, 8].map(|lanes| (lanes, bits)));
    let function = |(lanes, bits): (u32, u32)| {
        let words = (lanes * bits).div_ceil(32);
        let registers =
            |first| Vec::from_iter((first..first + words).map(|it| format!("vgpr{it}"))).join("_");
        let (whole, exact) = (format!("s{}", 32 * words), format!("s{}", lanes * bits));
        let ty = if lanes == 1 { exact.clone() } else { format!("<{lanes} x s{bits}>") };
        let [trunc, extend] = if whole == exact { ["COPY"; 2] } else { ["G_TRUNC", "G_ANYEXT"] };
        let cast = if lanes == 1 { "COPY" } else { "G_BITCAST" };
        let argument = |name: &str, registers: String| {
            format!(
                "    %{name}0:_({whole}) = COPY ${registers}\n    %{name}1:_({exact}) = {trunc} %{name}0\n    \
                 %{name}:_({ty}) = {cast} %{name}1\n"
            )
        };
        let (left, right, result) =
            (argument("x", registers(0)), argument("y", registers(words)), registers(0));
        format!(
            "---\nname: and_{lanes}_{bits}\nbody: |\n  bb.0:\n{left}{right}    %z:_({ty}) = G_AND %x, %y\n    \
             %z1:_({exact}) = {cast} %z\n    %z0:_({whole}) = {extend} %z1\n    ${result} = COPY %z0\n...\n"
        )
    };
    scalars.into_iter().chain(vectors).map(function).collect()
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
        let (mut totals, mut passes, mut on_one_thread) = ([Cost::default(); 2], [0.0; 2], 0.0);
        for input in inputs {
            let tools = [&self.llc, &self.gisel];
            let costs = self.in_turn(|side| Ok(tools[side].run(input, &[])?.0))?;
            let seconds = self.in_turn(|side| tools[side].pass_seconds(input))?;
            let alone = (0..self.runs).map(|_| Ok(self.gisel.run(input, &["--jobs=1"])?.0));
            on_one_thread += median_cost(&alone.collect::<Result<Vec<_>>>()?).cpu_seconds;
            for (side, total) in totals.iter_mut().enumerate() {
                let cost = median_cost(&costs[side]);
                total.seconds += cost.seconds;
                total.cpu_seconds += cost.cpu_seconds;
                total.peak_bytes = total.peak_bytes.max(cost.peak_bytes);
                passes[side] += median(seconds[side].iter().copied());
            }
        }
        print_table(title, ["llc", "gisel"], totals, |[llc, gisel]| llc / gisel);
        for (label, seconds) in
            [("CPU, one thread", [totals[0].cpu_seconds, on_one_thread]), ("pass, one thread", passes)]
        {
            print_row(label, seconds.map(|seconds| seconds * 1e3), "ms", seconds[0] / seconds[1]);
        }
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
