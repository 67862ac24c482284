//! `gisel run`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use gisel_interp::{
    Approximation, Bits, FloatMode, Inputs, Nondeterminism, Outcome, Program, Semantics, Settings, Stop,
};
use gisel_mir::{ApInt, Diagnostic, Flags};
use gisel_simulator::Unlegalized;
use gisel_workbench::verification::{Model, Overlaps};

use crate::context::Context;
use crate::io::{Io, Result, Status, refuse};
use crate::options::values::{self, Notation};
use crate::options::{InputArgs, List, SubtargetArgs, each};

/// How many bytes of memory, or lanes of a wave, stand in one line.
const BYTES_IN_A_LINE: usize = 16;
const LANES_IN_A_LINE: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "Registers and memory that are not given hold zero.")]
pub struct Args {
    /// A file of MIR or LLVM IR, or - for standard input
    #[arg(value_name = "FILE")]
    paths: PathBuf,
    /// The function to run, if the file has several
    #[arg(short, long, value_name = "NAME", allow_hyphen_values = true)]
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
    #[arg(long, value_name = "BITS", value_parser = |text: &str| each(text, values::undef_bits), allow_hyphen_values = true)]
    undef: Vec<List<ApInt>>,
    /// Which result the hardware's approximate instructions give: nearest, low, high, or a seed that mixes them
    #[arg(long, value_name = "WHICH", default_value = "nearest", value_parser = values::estimates)]
    estimates: Approximation,
    /// Exploit these fast-math flags, as a later pass may
    #[arg(long, value_name = "FLAGS", value_parser = |text: &str| each(text, values::flag), requires = "undef")]
    exploit: Vec<List<Flags>>,
    /// Give calls and other unknown functions results from this seed, in place of zero
    #[arg(long, value_name = "SEED")]
    opaque_seed: Option<u64>,
    /// The result of one call or other unknown function, under the key that a refutation gives it
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::opaque_result)]
    opaque_result: Vec<(u64, ApInt)>,
    /// Which denormals a dynamic mode flushes: f32-operands, f32-results, other-operands, other-results
    #[arg(long, value_name = "WHICH", value_parser = |text: &str| each(text, values::flush))]
    flush: Vec<List<u8>>,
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
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    if !args.legalize {
        cx.refuse_pass_options("without --legalize")?;
    }
    let sides = if args.legalize { Context::sides } else { Context::open_sides };
    let input = cx.read_one_on(sides(cx, &args.subtarget, &args.input)?, &cx.llc(&args.input, false)?)?;
    input.left_out.iter().filter(|_| args.function.is_none()).for_each(|it| io.warn(it.warning(&input.name)));
    let document = input.function(args.function.as_deref())?;
    let subtarget = input.subtarget(document.name())?;
    let mut function = document.parse(subtarget.dialect())?;
    let original = function.clone();
    if args.legalize
        && let Err(failure) = subtarget.legalize(&mut function)
    {
        writeln!(io.stderr, "error: {}", Unlegalized::new(&failure, &function, subtarget.table()))?;
        return Ok(Status::Found);
    }
    let model = Model::new(input.simulator.target().semantics(), &subtarget);
    let (semantics, function) = (model.semantics(), model.prepare(&function).map_err(Diagnostic::new)?);
    let given = Vec::from_iter(args.reg.iter().map(|text| register_name(text)));
    let overlaps = Overlaps::new(subtarget.table().convention(), &[&function], &given);
    let function = overlaps.rename(&function);
    let [_, mut program] = Program::pair([&original, &function], semantics);
    program.mode_mut().bfloat = args.bfloat;
    let inputs = inputs(args, &program, semantics, &overlaps, subtarget.dialect(), io)?;

    let is_wave = program.is_cross_lane() || inputs.registers.values().any(|lanes| lanes.len() > 1);
    let mut settings = Settings::default();
    settings.nondeterminism =
        if args.undef.is_empty() { Nondeterminism::Tracked } else { Nondeterminism::Resolved };
    settings.mask = args.mask.or(is_wave.then_some(u64::MAX));
    settings.step_limit = args.steps;
    settings.flushes = args.flush.concat().into_iter().fold(0, |all, bit| all | bit);
    settings.approximation = args.estimates;
    settings.exploited_flags = args.exploit.concat().into_iter().collect();
    if settings.mask.is_some_and(|mask| mask.trailing_zeros() as usize >= program.wave_lanes()) {
        return refuse("--mask leaves no lane active");
    }
    let mut outcome = program.run(&inputs, settings);
    if !args.undef.is_empty() {
        outcome.resolve_undef();
    }
    let wave_lanes = settings.mask.map(|_| program.wave_lanes());
    print_outputs(&outcome, wave_lanes, args.notation, *program.mode_mut(), io)?;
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

fn inputs(
    args: &Args,
    program: &Program,
    semantics: &dyn Semantics,
    overlaps: &Overlaps,
    dialect: &gisel_mir::Dialect,
    io: &mut Io,
) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    for text in &args.reg {
        let renamed = text.replacen(register_name(text), overlaps.name(register_name(text)), 1);
        let units = values::set_register(&mut inputs, &renamed, program, semantics)
            .map_err(|cause| Diagnostic::new(format!("in `--reg {text}`: {cause}")))?;
        if !program.units().any(|unit| units.contains(&unit)) {
            writeln!(io.stderr, "warning: the function does not use the register of `--reg {text}`")?;
        }
    }
    for &(space, start, ref bytes) in &args.memory {
        let width = dialect.pointer(space).bits().min(64);
        if start.checked_add(bytes.len() as u64 - 1).is_none_or(|last| last.unbounded_shr(width) != 0) {
            return refuse(format!("addresses in space {space} have only {width} bits"));
        }
        let alias = semantics.alias(program.function(), space, &Bits::new(width, start));
        let (space, start) =
            alias.and_then(|(space, start)| Some((space, start.to_u64()?))).unwrap_or((space, start));
        inputs
            .memory
            .extend(bytes.iter().zip(0..).map(|(&byte, at)| ((space, start.wrapping_add(at)), byte)));
    }
    inputs.undef_bits = args.undef.concat();
    inputs.opaque_seed = args.opaque_seed;
    inputs.opaque_results.extend(args.opaque_result.iter().cloned());
    Ok(inputs)
}

/// The register that the value `text` of `--reg` is for.
fn register_name(text: &str) -> &str {
    text.split('=').next().unwrap_or_default().trim().trim_start_matches('$')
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
