//! `gisel run`.

pub(super) mod values;

use std::collections::BTreeSet;
use std::path::PathBuf;

use gisel_interp::{
    Approximation, Bits, FloatMode, Inputs, Nondeterminism, Outcome, Program, Semantics, Settings, Stop,
};
use gisel_mir::{ApInt, Diagnostic, Document, Flags, Module};
use gisel_rules::unknown_name;
use gisel_simulator::Unlegalized;
use gisel_workbench::verification::Model;
use values::Notation;

use crate::input::{Input, Reader};
use crate::io::{Io, Result, Status};
use crate::options::SubtargetArgs;

/// How many bytes of memory, or lanes of a wave, stand in one line.
const BYTES_IN_A_LINE: usize = 16;
const LANES_IN_A_LINE: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "Registers and memory that are not given hold zero.")]
pub struct Args {
    /// A file of MIR or LLVM IR, or - for standard input
    file: PathBuf,
    /// The function to run, if the file has several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// A register's value: 5, -1, 0xff, a float such as 1.5, or a half such as 1.5h. For a wave, a list
    /// that repeats over the lanes, or `lane` for each lane's number
    #[arg(long, value_name = "NAME=VALUE")]
    reg: Vec<String>,
    /// Bytes in memory, lowest address first, such as 1:0x100=ff007f
    #[arg(long, value_name = "SPACE:ADDRESS=BYTES", value_parser = values::memory)]
    memory: Vec<(u32, u64, Vec<u8>)>,
    /// Run a wave, with these lanes active [default: all, if lanes differ or interact]
    #[arg(long, value_name = "BITS", value_parser = values::word, allow_negative_numbers = true)]
    mask: Option<u64>,
    /// Give undefined values these bits in turn, in place of showing them as unknown
    #[arg(long, value_name = "BITS", value_parser = values::garbage, value_delimiter = ',', allow_negative_numbers = true)]
    undef: Vec<ApInt>,
    /// Which answer the hardware gives where it only estimates: nearest, low, high, or a seed that mixes them
    #[arg(long, value_name = "WHICH", default_value = "nearest", value_parser = values::estimates)]
    estimates: Approximation,
    /// Take these fast-math flags at their word, as a later pass may
    #[arg(long, value_name = "FLAGS", value_parser = values::flag, value_delimiter = ',', requires = "undef")]
    exploit: Vec<Flags>,
    /// Give calls and other unknown functions results from this seed, in place of zero
    #[arg(long, value_name = "SEED")]
    opaque_seed: Option<u64>,
    /// Legalize the function first
    #[arg(long)]
    legalize: bool,
    /// How to print results
    #[arg(long = "as", value_name = "NOTATION", default_value = "hex")]
    notation: Notation,
    /// Take 16-bit floats to be bfloat, not half
    #[arg(long)]
    bfloat: bool,
    /// How many instructions loops may execute
    #[arg(long, value_name = "N", default_value_t = Settings::default().step_limit)]
    steps: u64,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let reader = Reader::new(&args.subtarget, args.subtarget.simulator()?);
    let Input { simulator, module, .. } = reader.open(&args.file, io)?;
    let document = choose(&module, args.function.as_deref())?;
    let simulator = simulator.reading(&module);
    let subtarget = simulator.subtarget_for(&module, document)?;
    let mut function = document.parse(subtarget.dialect())?;
    if args.legalize
        && let Err(failure) = subtarget.legalize(&mut function)
    {
        writeln!(io.stderr, "error: {}", Unlegalized::new(&failure, &function, subtarget.table()))?;
        return Ok(Status::Found);
    }
    let model = Model::new(simulator.target().semantics(), &subtarget);
    let (semantics, function) = (model.semantics(), model.prepare(&function).map_err(Diagnostic::new)?);
    let mut program = Program::new(&function, semantics);
    program.mode_mut().bfloat = args.bfloat;
    let inputs = inputs(&args, &program, semantics, subtarget.dialect(), io)?;

    let is_wave = program.is_cross_lane() || inputs.registers.values().any(|lanes| lanes.len() > 1);
    let mut settings = Settings::default();
    settings.nondeterminism =
        if args.undef.is_empty() { Nondeterminism::Tracked } else { Nondeterminism::Resolved };
    settings.mask = args.mask.or(is_wave.then_some(u64::MAX));
    settings.step_limit = args.steps;
    (settings.approximation, settings.exploited_flags) =
        (args.estimates, args.exploit.iter().copied().collect());
    if settings.mask.is_some_and(|mask| mask.trailing_zeros() as usize >= program.wave_lanes()) {
        return Err(Diagnostic::new("--mask leaves no lane active").into());
    }
    let outcome = program.run(&inputs, settings);
    print_outputs(
        &outcome,
        settings.mask.map(|_| program.wave_lanes()),
        args.notation,
        *program.mode_mut(),
        io,
    )?;
    print_memory(&outcome, &inputs, io)?;
    let first_lane = outcome.effects.first().map(|effect| effect.lane);
    for effect in outcome.effects.iter().filter(|effect| Some(effect.lane) == first_lane) {
        writeln!(io.stdout, "effect: {effect}")?;
    }
    match &outcome.stop {
        None => return Ok(Status::Fine),
        Some(stop @ Stop::Undefined(inst, _)) => {
            writeln!(io.stdout, "stopped by {stop}\n  at {}", function.display_inst(*inst))?
        }
        Some(stop) => writeln!(io.stdout, "stopped: {stop}")?,
    }
    Ok(Status::Found)
}

/// The function called `name`, or with no name the only one.
pub(super) fn choose<'m>(module: &'m Module, name: Option<&str>) -> Result<&'m Document> {
    let (documents, names) = (module.documents(), || module.documents().iter().map(Document::name));
    Ok(match (name, documents) {
        (_, []) => Err(Diagnostic::new("the file has no function")),
        (Some(name), _) => documents
            .iter()
            .find(|it| it.name() == name)
            .ok_or_else(|| unknown_name("function", name, names())),
        (None, [only]) => Ok(only),
        (None, _) => Err(Diagnostic::new(format!("the file has {} functions", documents.len()))
            .with_help(format!("choose one, as with `--function {}`", documents[0].name()))),
    }?)
}

fn inputs(
    args: &Args,
    program: &Program,
    semantics: &dyn Semantics,
    dialect: &gisel_mir::Dialect,
    io: &mut Io,
) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    for text in &args.reg {
        let units = values::set_register(&mut inputs, text, program, semantics)
            .map_err(|cause| Diagnostic::new(format!("in `--reg {text}`: {cause}")))?;
        if !program.units().any(|unit| units.contains(&unit)) {
            writeln!(io.stderr, "warning: the function does not use the register of `--reg {text}`")?;
        }
    }
    for &(space, start, ref bytes) in &args.memory {
        let width = dialect.pointer(space).bits().min(64);
        if start.checked_add(bytes.len() as u64 - 1).is_none_or(|last| last.unbounded_shr(width) != 0) {
            return Err(Diagnostic::new(format!("addresses in space {space} have only {width} bits")).into());
        }
        let alias = semantics.alias(program.function(), space, &Bits::new(width, start));
        let (space, start) =
            alias.and_then(|(space, start)| Some((space, start.to_u64()?))).unwrap_or((space, start));
        inputs
            .memory
            .extend(bytes.iter().zip(0..).map(|(&byte, at)| ((space, start.wrapping_add(at)), byte)));
    }
    inputs.undef_bits.clone_from(&args.undef);
    inputs.opaque_seed = args.opaque_seed;
    Ok(inputs)
}

fn print_outputs(
    outcome: &Outcome,
    wave_lanes: Option<usize>,
    notation: Notation,
    mode: FloatMode,
    io: &mut Io,
) -> Result<()> {
    let show = |output: &gisel_interp::Output| values::display(&output.value, output.ty, notation, mode);
    let Some(wave_lanes) = wave_lanes else {
        return (outcome.outputs.iter())
            .try_for_each(|output| Ok(writeln!(io.stdout, "{} = {}", output.place, show(output))?));
    };
    // The lanes of one instruction come in order, each with all of that instruction's outputs.
    let mut tables: Vec<(gisel_interp::Place, Vec<Option<String>>)> = Vec::new();
    for output in &outcome.outputs {
        let last = tables.iter().rposition(|(place, _)| *place == output.place);
        let at = last.filter(|&at| tables[at].1[output.lane].is_none()).unwrap_or_else(|| {
            tables.push((output.place, vec![None; wave_lanes]));
            tables.len() - 1
        });
        tables[at].1[output.lane] = Some(show(output));
    }
    for (place, lanes) in tables {
        writeln!(io.stdout, "{place} =")?;
        let width = lanes.iter().flatten().map(String::len).max().unwrap_or(1);
        for (row, cells) in lanes.chunks(LANES_IN_A_LINE).enumerate() {
            let cells: String =
                cells.iter().map(|cell| format!(" {:>width$}", cell.as_deref().unwrap_or("-"))).collect();
            writeln!(io.stdout, "  lane {:2}:{cells}", row * LANES_IN_A_LINE)?;
        }
    }
    Ok(())
}

fn print_memory(outcome: &Outcome, inputs: &Inputs, io: &mut Io) -> Result<()> {
    let stores = outcome
        .memory
        .stores()
        .filter_map(|(space, start, size)| Some((space, start.zext(64).to_u64()?, size)));
    let places: BTreeSet<(u32, u64)> = stores
        .flat_map(|(space, start, size)| (0..size).map(move |at| (space, start.wrapping_add(at.into()))))
        .collect();
    let places: Vec<(u32, u64)> = places.into_iter().collect();
    for line in
        places.chunk_by(|a, b| (a.0, a.1.wrapping_add(1)) == *b).flat_map(|run| run.chunks(BYTES_IN_A_LINE))
    {
        let (space, start) = line[0];
        let bytes = outcome.memory.read(inputs, space, &Bits::new(64, start), line.len() as u32);
        writeln!(io.stdout, "memory {space}:{start:#x} = {}", bytes.display_bytes())?;
    }
    Ok(())
}
