//! `cargo xtask diff-llc`: gisel against llc, function by function.

mod files;
mod isa;
mod outcome;
mod plugin;
mod shrink;
mod summary;
mod tool;

use std::path::PathBuf;

use gisel_random::{Generator, Program};
use rayon::prelude::*;

use self::outcome::Outcome;
use self::plugin::Form;
use self::tool::Tool;
use crate::{Result, workspace};

/// How many random programs share a process, and with it a triple and an optimization level.
const BATCH: u64 = 50;
const TRIPLES: [&str; 4] = ["amdgcn-amd-amdhsa", "amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d", "amdgcn--"];
const GENERATIONS: [&str; 9] =
    ["tahiti", "hawaii", "fiji", "gfx900", "gfx942", "gfx1010", "gfx1100", "gfx1200", "gfx1250"];

#[derive(clap::Parser)]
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
    /// Count those as a failure
    #[arg(long)]
    strict: bool,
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
    /// A target for gisel, which llc gets as an exported class
    #[arg(long, value_name = "FILE")]
    target: Option<String>,
    /// Give llc the overlay as a patch that is applied to its groups of opcodes, not as a plugin
    #[arg(long, requires = "rules", conflicts_with = "target")]
    patch: bool,
    #[command(flatten)]
    gisel: workspace::Gisel,
}

/// A function to compare.
#[derive(Clone, Hash)]
struct Function {
    name: String,
    /// Its YAML document.
    text: String,
    /// What the summary files it under: its operations, or its file.
    groups: Vec<String>,
}

impl From<Program> for Function {
    fn from(Program { name, text, operations }: Program) -> Function {
        Function { name, text, groups: operations.into_iter().map(String::from).collect() }
    }
}

/// What both tools made of a function.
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
}

impl Tools {
    /// Compares functions that stand alone. gisel is spared those on which llc breaks.
    fn compare(&self, functions: &[Function], flags: &[String]) -> Result<Vec<Comparison>> {
        let references = functions.iter().cloned().zip(self.llc.legalize_each(functions, flags)?);
        let answered = references.clone().filter(|(_, llc)| !matches!(llc, Outcome::Broke(_)));
        let mut ours = self.gisel.legalize_each(&Vec::from_iter(answered.map(|it| it.0)), flags)?.into_iter();
        let comparisons = references.map(|(function, llc)| {
            let gisel = if matches!(llc, Outcome::Broke(_)) { None } else { ours.next() };
            let gisel = gisel.unwrap_or_else(|| Outcome::Broke("not run".into()));
            Comparison { function, flags: flags.to_vec(), llc, gisel }
        });
        Ok(comparisons.collect())
    }
}

pub fn run(args: &Args) -> Result<bool> {
    let generator = Generator::new(args.seed).only(&args.opcodes)?.max_length(args.length);
    if args.print {
        let generator =
            isa::adapt(generator.typed(args.llvm > 22), args.cpus.first().map_or("", String::as_str));
        print!("{}", (0..args.count).map(|index| generator.program(index).text).collect::<String>());
        return Ok(true);
    }
    let llc = Tool::llc(&args.llc.clone().unwrap_or_else(|| format!("llc-{}", args.llvm)))?;
    let mut tools = Tools { gisel: Tool::gisel(&args.gisel.build()?, llc.release), llc };
    let own = [("rules", &args.rules), ("target", &args.target)]
        .map(|(name, it)| Some(format!("--{name}={}", it.as_ref()?)));
    let own = Vec::from_iter(own.into_iter().flatten());
    if !own.is_empty() {
        let form = if args.target.is_some() {
            Form::Class
        } else if args.patch {
            Form::Patch
        } else {
            Form::Plugin
        };
        let subtarget = args.cpus.first().map_or(Vec::new(), |cpu| flags(cpu));
        let options = [&[format!("--llvm={}", tools.llc.release)], &subtarget[..], &own].concat();
        tools.llc.load(&plugin::build(&tools.gisel.command[0], &options, form, tools.llc.release)?);
        tools.gisel.command.extend(own);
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
    let is_complete = !args.strict || !comparisons.iter().any(Comparison::is_skipped);
    Ok(summary::show_totals(&comparisons).is_some_and(|share| share >= args.at_least) && is_complete)
}

/// The first `count` random programs, less those that `llc` cannot legalize with `flags`, as one file.
pub fn legalizable_programs(llc: &str, count: u64, flags: &[String]) -> Result<String> {
    let (llc, generator) = (Tool::llc(llc)?, Generator::new(1));
    let functions: Vec<Function> = (0..count).map(|index| generator.program(index).into()).collect();
    let mut file = String::new();
    for batch in functions.chunks(BATCH as usize) {
        let outcomes = batch.iter().zip(llc.legalize_each(batch, flags)?);
        file.extend(outcomes.filter(|it| matches!(it.1, Outcome::Legalized(_))).map(|it| &*it.0.text));
    }
    Ok(file)
}

/// The flags that choose `cpu`. If that is a GPU, its triple is the usual one.
pub fn flags(cpu: &str) -> Vec<String> {
    isa::flags(TRIPLES[0], cpu)
}

fn compare_random(tools: &Tools, generator: &Generator, args: &Args) -> Result<Vec<Comparison>> {
    let cpus = if args.cpus.is_empty() { GENERATIONS.map(String::from).to_vec() } else { args.cpus.clone() };
    cpus.iter().try_for_each(|cpu| tools.llc.check_flags(&flags(cpu)))?;
    let cpus_of = |batch: u64| match args.cpus.is_empty() {
        true => std::slice::from_ref(&cpus[batch as usize % cpus.len()]),
        false => &cpus[..],
    };
    let jobs: Vec<(u64, &String)> = (0..args.count.div_ceil(BATCH))
        .flat_map(|batch| cpus_of(batch).iter().map(move |cpu| (batch, cpu)))
        .collect();
    let results = jobs.par_iter().map(|&(batch, cpu)| {
        let generator = isa::adapt(generator.clone().with_ir(batch % 5 >= 3), cpu);
        let indices = batch * BATCH..args.count.min((batch + 1) * BATCH);
        let triples = TRIPLES.len() as u64;
        let mut flags = isa::flags(TRIPLES[(batch % triples) as usize], cpu);
        flags.extend(((batch + batch / triples) % 2 == 1).then(|| "-O0".into()));
        tools.compare(&Vec::from_iter(indices.map(|index| generator.program(index).into())), &flags)
    });
    Ok(results.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
