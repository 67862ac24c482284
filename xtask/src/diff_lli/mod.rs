//! `cargo xtask diff-lli`: compares the interpreter with LLVM's `lli` on equivalent IR.
//!
//! Only inputs on which the interpreter finds the result defined are passed on. lli must then give
//! the same bits, or a float within the result's tolerance.

mod operations;

use std::fmt::Write;

use fastrand::Rng;
use gisel::mir::{ApInt, Dialect, FloatFormat, parse_functions};
use gisel_interp::{Generic, Inputs, Program, Settings, Stop, Value};
use operations::{Class, Operation};
use rayon::prelude::*;
use regex::{Captures, Regex};

use crate::Result;

const OPERANDS: [&str; 3] = ["a", "b", "c"];
const INTEGER_WIDTHS: [u32; 8] = [7, 8, 16, 32, 33, 64, 128, 200];
const FLOAT_WIDTHS: [u32; 3] = [16, 32, 64];

/// Calls `@f` on each row of `@inputs`, and prints the result as 256 bits.
const DRIVER: &str = r#"
@format = constant [26 x i8] c"%016lx%016lx%016lx%016lx\0A\00"
declare i32 @printf(ptr, ...)
define void @each(ptr %f, ptr %inputs, i64 %count) {
entry:
  %result = alloca i256
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %row = getelementptr [3 x i256], ptr %inputs, i64 %i
  call void %f(ptr %row, ptr %result)
  %words = load [4 x i64], ptr %result
  %w0 = extractvalue [4 x i64] %words, 0
  %w1 = extractvalue [4 x i64] %words, 1
  %w2 = extractvalue [4 x i64] %words, 2
  %w3 = extractvalue [4 x i64] %words, 3
  call i32 (ptr, ...) @printf(ptr @format, i64 %w3, i64 %w2, i64 %w1, i64 %w0)
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
"#;

#[derive(clap::Args)]
pub struct Args {
    /// The lli to run
    #[arg(long, default_value = "lli-22")]
    lli: String,
    /// How many inputs to draw for each operation and type
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(50..))]
    count: u32,
    /// The seed of the inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// One operation on one type, with the inputs and our results.
struct Test {
    title: String,
    ir: String,
    rows: Vec<([ApInt; 3], Value)>,
}

pub fn run(args: &Args) -> Result<bool> {
    let operations = operations::all();
    let groups =
        INTEGER_WIDTHS.map(|width| (false, width)).into_iter().chain(FLOAT_WIDTHS.map(|width| (true, width)));
    let compare_group = |(is_float, width): (bool, u32)| {
        let applies = |it: &&Operation| match it.class {
            // Beyond 128 bits, lli cannot compile a funnel shift, and does not overflow to infinity.
            _ if width > 128 && (it.ir.contains("@llvm.fsh") || it.ir.contains("to float")) => false,
            Class::Swappable => !is_float && width.is_multiple_of(16),
            class => (class == Class::Float) == is_float,
        };
        let mut rng = Rng::with_seed(args.seed << 16 | u64::from(width));
        let tests =
            operations.iter().filter(applies).map(|operation| test(operation, width, args.count, &mut rng));
        compare(&tests.collect::<Result<Vec<Test>>>()?, args)
    };
    let counts: Vec<[usize; 3]> =
        groups.collect::<Vec<_>>().into_par_iter().map(compare_group).collect::<Result<_>>()?;
    let [tests, results, differences] =
        [0, 1, 2].map(|column| counts.iter().map(|row| row[column]).sum::<usize>());
    println!("{differences} differences in {results} results of {tests} operations and types");
    Ok(differences == 0)
}

fn test(operation: &Operation, width: u32, count: u32, rng: &mut Rng) -> Result<Test> {
    let placeholder = Regex::new(r"\b[TIWN]\b")?;
    let title = placeholder.replace_all(&operation.mir, format!("s{width}")).into_owned();
    let copies = OPERANDS.map(|name| format!("%{name}:_(s{width}) = COPY ${name}; ")).concat();
    let body = format!("{copies}{title}; RET implicit %r").replace("; ", "\n");
    let function = parse_functions("test", &body, &Dialect::default())?.remove(0);
    let (program, mut rows) = (Program::new(&function, &Generic), Vec::new());
    for _ in 0..count {
        let operands = OPERANDS.map(|_| draw(rng, width));
        let mut inputs = Inputs::default();
        inputs
            .registers
            .extend(OPERANDS.map(Into::into).into_iter().zip(operands.clone().map(|it| vec![it])));
        let mut outcome = program.run(&inputs, Settings::default());
        if matches!(outcome.stop, Some(Stop::Undefined(..))) {
            continue;
        }
        let result = outcome.outputs.pop().ok_or_else(|| format!("cannot run {title}"))?.value;
        if result.is_known() || !result.tolerances().is_empty() {
            rows.push((operands, result));
        }
    }
    let result_width = rows.first().ok_or_else(|| format!("{title} is never defined"))?.1.width();

    let mut ir = String::new();
    for (index, name) in OPERANDS.iter().enumerate() {
        write!(ir, "%at.{name} = getelementptr i256, ptr %row, i64 {index}; ")?;
        write!(ir, "%wide.{name} = load i256, ptr %at.{name}; ")?;
        write!(ir, "%raw.{name} = trunc i256 %wide.{name} to I; %{name} = bitcast I %raw.{name} to T; ")?;
    }
    let widen = if result_width == 256 { "bitcast" } else { "zext" };
    write!(ir, "{}; %out = {widen} i{result_width} %r to i256; ", operation.ir)?;
    ir += "store i256 %out, ptr %result; ret void";
    let float = FloatFormat::of_size(width).filter(|_| operation.class == Class::Float);
    let ir = placeholder.replace_all(&ir, |found: &Captures| match (&found[0], float) {
        ("T", Some(format)) => format.name().to_owned(),
        ("W", _) => format!("i{}", 2 * width),
        ("N", _) => width.to_string(),
        _ => format!("i{width}"),
    });
    Ok(Test { title, ir: ir.replace("; ", "\n  "), rows })
}

/// Mixes small numbers, the ends of the ranges, and noise. As floats, these are denormals, zeros,
/// infinities, NaNs and numbers near 1.
fn draw(rng: &mut Rng, width: u32) -> ApInt {
    let noise =
        (0..4).fold(ApInt::zero(width), |noise, _| &noise.shl(64) | &ApInt::new(width, rng.u64(..).into()));
    let place = rng.u32(..width);
    let magnitude = match rng.u32(..8) {
        0 => ApInt::new(width, rng.u128(..3)),
        1 => ApInt::new(width, place.into()),
        2 => ApInt::high_ones(width, [place, 6, 9, 12][rng.usize(..4)]),
        3 => noise.lshr(place),
        4 | 5 => &ApInt::high_ones(width, 1).lshr(1) + &noise.ashr(5).ashr(place % 4),
        _ => noise,
    };
    if rng.bool() { magnitude } else { &magnitude ^ &ApInt::high_ones(width, 1) }
}

/// Prints the differences, and counts the tests, the results and the differences.
fn compare(tests: &[Test], args: &Args) -> Result<[usize; 3]> {
    let (mut module, mut main) = (DRIVER.to_owned(), String::new());
    for (index, Test { ir, rows, .. }) in tests.iter().enumerate() {
        let numbers: Vec<String> =
            rows.iter().flat_map(|(row, _)| row).map(|it| format!("i256 {}", it.zext(256))).collect();
        writeln!(module, "@inputs{index} = constant [{} x i256] [{}]", numbers.len(), numbers.join(", "))?;
        writeln!(module, "define void @f{index}(ptr %row, ptr %result) {{\n  {ir}\n}}")?;
        writeln!(main, "  call void @each(ptr @f{index}, ptr @inputs{index}, i64 {})", rows.len())?;
    }
    let program = format!("{module}define i32 @main() {{\n{main}  ret i32 0\n}}\n");
    let text = crate::workspace::output(&[&args.lli, "-O0", "--disable-symbolication"], &program)?;
    let rows: Vec<_> = tests.iter().flat_map(|test| test.rows.iter().map(move |row| (test, row))).collect();
    if text.lines().count() != rows.len() {
        return Err("lli left out some results".into());
    }
    let mut differences = 0;
    for ((test, (operands, ours)), line) in rows.iter().zip(text.lines()) {
        let theirs = ApInt::parse(ours.width(), line, 16).ok_or("lli printed no number")?;
        let agrees = match ours.tolerances() {
            [tolerance] => tolerance.allows(theirs.low_u64()),
            _ => *ours.bits() == theirs.clone().into(),
        };
        if !agrees {
            differences += 1;
            println!("{} on {operands:?}: {ours}, but lli gives {theirs:#x}", test.title);
        }
    }
    Ok([tests.len(), rows.len(), differences])
}
