//! `cargo xtask diff-llc`: gisel against llc, function by function.

mod files;
mod isa;
mod outcome;
mod plugin;
mod shrink;
mod summary;
mod tool;

use std::path::PathBuf;
use std::sync::Arc;

use gisel::{Simulator, Subtarget};
use gisel_random::Generator;
use rayon::prelude::*;

use self::isa::Isa;
use self::outcome::Outcome;
use self::tool::Tool;
use crate::{Result, workspace};

/// How many random programs share a process, and with it a triple and an optimization level.
const BATCH: u64 = 50;
const TRIPLES: [&str; 4] = ["amdgcn-amd-amdhsa", "amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d", "amdgcn--"];
const GENERATIONS: [&str; 9] =
    ["tahiti", "hawaii", "fiji", "gfx900", "gfx942", "gfx1010", "gfx1100", "gfx1200", "gfx1250"];

#[derive(clap::Args)]
pub struct Args {
    /// .mir files, or folders of them. With none, random programs are compared
    paths: Vec<PathBuf>,
    /// The processors, or RISC-V instruction sets such as rv32im and rv64gc_zbb [default: a file's RUN lines; for random programs, the generations take turns]
    #[arg(long, value_delimiter = ',')]
    cpus: Vec<String>,
    /// Generate only these opcodes and intrinsics, such as G_ADD,fsqrt,'atomicrmw_*'
    #[arg(long, value_delimiter = ',', conflicts_with = "paths")]
    opcodes: Vec<String>,
    /// Chooses the random programs
    #[arg(long, default_value_t = 1, conflicts_with = "paths")]
    seed: u64,
    /// How many random programs; each runs on every one of --cpus
    #[arg(long, default_value_t = 200, conflicts_with = "paths")]
    count: u64,
    /// The most operations in a random program
    #[arg(long, default_value_t = 6, conflicts_with = "paths")]
    length: usize,
    /// Print the random programs instead of comparing them
    #[arg(long, conflicts_with = "paths")]
    print: bool,
    /// How many differences to shrink, show and write to target/diff-llc/tests
    #[arg(long, default_value_t = 5)]
    show: usize,
    /// List the functions on which llc crashes, hangs or reports an error
    #[arg(long)]
    show_skipped: bool,
    /// The percentage of matches that counts as success
    #[arg(long, default_value_t = 100.0)]
    at_least: f64,
    /// The release of LLVM. From 23 on, random programs are typed
    #[arg(long, default_value_t = 22)]
    llvm: u32,
    /// The reference [default: llc-RELEASE]
    #[arg(long)]
    llc: Option<String>,
    /// An overlay for gisel, which llc gets as an exported plugin
    #[arg(long, value_name = "FILE|NAME")]
    rules: Option<String>,
    #[command(flatten)]
    gisel: workspace::Gisel,
}

/// A function to compare.
#[derive(Clone)]
struct Function {
    name: String,
    /// Its YAML document.
    text: String,
    /// What the summary files it under: its operations, or its file.
    groups: Vec<String>,
}

/// What both tools made of a function.
#[derive(Clone)]
struct Comparison {
    function: Function,
    flags: Vec<String>,
    llc: Outcome,
    gisel: Outcome,
}

impl Comparison {
    fn is_skipped(&self) -> bool {
        matches!(self.llc, Outcome::Broke(_))
    }

    fn differs(&self) -> bool {
        !self.is_skipped() && self.llc != self.gisel
    }
}

struct Tools {
    llc: Tool,
    gisel: Tool,
    /// It reads what both print.
    reader: Simulator,
}

impl Tools {
    /// A subtarget that can read the MIR of the architecture in `flags`.
    fn subtarget(&self, flags: &[String]) -> Result<Arc<Subtarget>> {
        let triple = flags.iter().find_map(|flag| flag.trim_start_matches('-').strip_prefix("mtriple="));
        Ok(self.reader.subtarget_on(triple.and_then(|triple| triple.split('-').next()))?)
    }

    /// Compares functions that stand alone. gisel is spared those on which llc breaks.
    fn compare(&self, functions: &[Function], flags: &[String]) -> Result<Vec<Comparison>> {
        let (subtarget, all) =
            (self.subtarget(flags)?, Vec::from_iter(functions.iter().map(|it| (&*it.name, &*it.text))));
        let references = self.llc.legalize_each(&all, flags, subtarget.dialect())?;
        let answered =
            all.iter().zip(&references).filter(|(_, llc)| !matches!(llc, Outcome::Broke(_))).map(|it| *it.0);
        let mut ours =
            self.gisel.legalize_each(&Vec::from_iter(answered), flags, subtarget.dialect())?.into_iter();
        let comparisons = functions.iter().zip(references).map(|(function, llc)| {
            let gisel = if matches!(llc, Outcome::Broke(_)) { None } else { ours.next() };
            let gisel = gisel.unwrap_or_else(|| Outcome::Broke("not run".into()));
            Comparison { function: function.clone(), flags: flags.to_vec(), llc, gisel }
        });
        Ok(comparisons.collect())
    }
}

pub fn run(args: &Args) -> Result<bool> {
    let generator = Generator::new(args.seed).only(&args.opcodes)?.max_length(args.length);
    if args.print {
        let isa = args.cpus.first().and_then(|cpu| Isa::named(cpu));
        let generator =
            isa.into_iter().fold(generator.typed(args.llvm > 22), |it, isa| it.for_machine(isa.machine));
        print!("{}", (0..args.count).map(|index| generator.program(index).text).collect::<String>());
        return Ok(true);
    }
    let llc = Tool::llc(&args.llc.clone().unwrap_or_else(|| format!("llc-{}", args.llvm)))?;
    let (gisel, reader) =
        (Tool::gisel(&args.gisel.build()?, llc.release), Simulator::by_triple().llvm(llc.release));
    let mut tools = Tools { llc, gisel, reader };
    if let Some(rules) = &args.rules {
        tools.llc.load(&plugin::build(&tools.gisel.command[0], rules, args.cpus.first(), tools.llc.release)?);
        tools.gisel.command.push(format!("--rules={rules}"));
    }
    let comparisons = if args.paths.is_empty() {
        compare_random(&tools, &generator.typed(tools.llc.release > 22), args)?
    } else {
        files::compare(&tools, &args.paths, &args.cpus)?
    };
    summary::show_differences(&tools, &comparisons, args.show)?;
    if args.show_skipped {
        summary::show_skipped(&comparisons);
    }
    Ok(summary::show_totals(&comparisons).is_some_and(|share| share >= args.at_least))
}

/// The first `count` random programs, less those that `llc` cannot legalize with `flags`, as one file.
pub fn legalizable_programs(llc: &str, count: u64, flags: &[String]) -> Result<String> {
    let (llc, generator) = (Tool::llc(llc)?, Generator::new(1));
    let (programs, mut file) =
        (Vec::from_iter((0..count).map(|index| generator.program(index))), String::new());
    for batch in Vec::from_iter(programs.iter().map(|it| (&*it.name, &*it.text))).chunks(BATCH as usize) {
        let outcomes = llc.legalize_each(batch, flags, &gisel::mir::Dialect::default())?;
        file.extend(
            batch
                .iter()
                .zip(outcomes)
                .filter(|(_, llc)| matches!(llc, Outcome::Legalized(_)))
                .map(|(it, _)| it.1),
        );
    }
    Ok(file)
}

fn compare_random(tools: &Tools, generator: &Generator, args: &Args) -> Result<Vec<Comparison>> {
    let cpus = if args.cpus.is_empty() { GENERATIONS.map(String::from).to_vec() } else { args.cpus.clone() };
    for cpu in &cpus {
        let amdgpu = || vec![format!("-mtriple={}", TRIPLES[0]), format!("-mcpu={cpu}")];
        tools.llc.check_flags(&Isa::named(cpu).map_or_else(amdgpu, |isa| isa.flags))?;
    }
    let cpus_of = |batch: u64| match args.cpus.is_empty() {
        true => std::slice::from_ref(&cpus[batch as usize % cpus.len()]),
        false => &cpus[..],
    };
    let jobs: Vec<(u64, &String)> = (0..args.count.div_ceil(BATCH))
        .flat_map(|batch| cpus_of(batch).iter().map(move |cpu| (batch, cpu)))
        .collect();
    let results = jobs.par_iter().map(|&(batch, cpu)| {
        let isa = Isa::named(cpu);
        let generator = match &isa {
            Some(isa) => generator.clone().for_machine(isa.machine.clone()),
            None => generator.clone().with_ir(batch % 5 >= 3),
        };
        let programs =
            (batch * BATCH..args.count.min((batch + 1) * BATCH)).map(|index| generator.program(index));
        let functions = programs.map(|program| Function {
            groups: program.operations.iter().map(|&name| name.into()).collect(),
            name: program.name,
            text: program.text,
        });
        let triples = TRIPLES.len() as u64;
        let mut flags =
            vec![format!("-mtriple={}", TRIPLES[(batch % triples) as usize]), format!("-mcpu={cpu}")];
        flags = isa.map_or(flags, |isa| isa.flags);
        flags.extend(((batch + batch / triples) % 2 == 1).then(|| "-O0".into()));
        tools.compare(&functions.collect::<Vec<_>>(), &flags)
    });
    Ok(results.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
