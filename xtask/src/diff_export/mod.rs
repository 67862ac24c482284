//! `cargo xtask diff-export`: an overlay of random expressions and templates, in gisel and as a plugin for llc.
//!
//! The templates stand behind `G_FSHL`, whose amount picks one. The conditions of rules stand behind an opcode each.
//! All that they build is legal, so it shows in the output.

mod expressions;

use std::fmt::Write;
use std::fs;

use clap::Parser;
use fastrand::Rng;
use gisel::Simulator;

use self::expressions::{Draw, TYPES};
use crate::{Result, diff_llc, workspace};

const CPU: &str = "gfx900";

/// Each takes two values of its result's type.
#[rustfmt::skip]
const RULED: &[&str] = &[
    "G_FADD", "G_FSUB", "G_FMUL", "G_FDIV", "G_FREM", "G_FPOW", "G_FMINNUM", "G_FMAXNUM", "G_FMINIMUM", "G_FMAXIMUM",
    "G_SMIN", "G_SMAX", "G_UMIN", "G_UMAX", "G_SDIV", "G_UDIV", "G_SREM", "G_UREM", "G_UMULH", "G_SMULH",
    "G_UADDSAT", "G_SADDSAT", "G_USUBSAT", "G_SSUBSAT",
];

const COMMON: &str = "\
rules G_CONSTANT, G_FCONSTANT, G_IMPLICIT_DEF, G_BUILD_VECTOR, G_ADD, G_SUB, G_XOR, G_MUL, G_FPTOUI, G_UADDO { legal() }
rules G_FSHL { custom() with pick }
expand first(%dst, %a, %b) { %dst = G_CONSTANT 1 }
expand second(%dst, %a, %b) { %dst = G_CONSTANT 0 }
expand sized(%dst, %a, %b) { %dst = G_CONSTANT size(newType) + typeIndex }
";

#[derive(clap::Args)]
pub struct Args {
    /// Chooses the overlay and the functions
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many templates
    #[arg(long, default_value_t = 100)]
    count: usize,
    /// How many functions to try on each template and each rule
    #[arg(long, default_value_t = 12)]
    inputs: usize,
    #[command(flatten)]
    gisel: workspace::Gisel,
}

pub fn run(args: &Args) -> Result<bool> {
    let mut rng = Rng::with_seed(args.seed);
    let overlay = overlay(&mut Draw::new(rng.fork()), args.count)?;
    let subjects =
        (0..args.count).map(|pick| ("G_FSHL", Some(pick))).chain(RULED.iter().map(|&opcode| (opcode, None)));
    let subjects = subjects.flat_map(|subject| std::iter::repeat_n(subject, args.inputs));
    let functions =
        Vec::from_iter(subjects.enumerate().map(|(number, subject)| function(&mut rng, number, subject)));
    // An expression that has a fault, such as the logarithm of zero, need not agree.
    let simulator = Simulator::amdgpu(CPU).rules("random.rules", &*overlay);
    simulator.subtarget()?;
    let sound = Vec::from_iter(
        functions.iter().filter(|function| simulator.legalize(function).is_ok()).map(String::as_str),
    );
    println!("{} of {} functions meet no fault in an expression", sound.len(), functions.len());

    let folder = workspace::output_folder("diff-export")?;
    let [rules, mir] = ["random.rules", "random.mir"].map(|name| folder.join(name).display().to_string());
    fs::write(&rules, overlay)?;
    fs::write(&mir, sound.concat())?;
    let gisel = args.gisel.build()?.display().to_string();
    let words = [
        "diff-llc",
        &mir,
        "--rules",
        &rules,
        "--cpus",
        CPU,
        "--gisel",
        &gisel,
        "--show-skipped",
        "--show",
        "0",
        "--strict",
    ];
    Ok(diff_llc::run(&diff_llc::Args::try_parse_from(words)?)? && 2 * sound.len() > functions.len())
}

fn overlay(draw: &mut Draw, count: usize) -> Result<String> {
    let mut text = COMMON.to_owned();
    for _ in 0..count / 4 {
        text += &draw.definition();
    }
    for opcode in RULED {
        let [listed, custom, widened, size] =
            [draw.listed(), draw.condition(3), draw.condition(2), draw.bounded(1023)];
        writeln!(
            text,
            "rules {opcode} {{\n  customFor({listed}) with second\n  customIf({custom}) with first"
        )?;
        writeln!(text, "  widenScalarIf({widened}, changeTo(0, scalar({size} + 1))) with sized")?;
        writeln!(text, "  legalIf({})\n  custom() with second\n}}", draw.condition(3))?;
    }
    for number in 0..count {
        text += &draw.template(number);
    }
    Ok(text)
}

/// A function with one instruction of `opcode`, whose last operand is `pick` if there is one.
fn function(rng: &mut Rng, number: usize, (opcode, pick): (&str, Option<usize>)) -> String {
    let ty = TYPES[rng.usize(..TYPES.len())];
    let mut value = || match ty.strip_prefix('s').and_then(|bits| bits.parse::<u32>().ok()) {
        Some(bits) if rng.u8(..8) > 0 => {
            let edges = [0, 1, -1, 8, i64::MIN, i64::MAX, 1 << 31, 1 << 32, rng.i64(..), rng.i64(-200..200)];
            let spare = 64u32.saturating_sub(bits);
            format!("G_CONSTANT i{bits} {}", edges[rng.usize(..edges.len())] << spare >> spare)
        }
        _ => "G_IMPLICIT_DEF".to_owned(),
    };
    let (a, b, more) = (value(), value(), if pick.is_some() { ", %2" } else { "" });
    format!(
        "---\nname: f{number}\nbody: |\n  bb.0:\n    %0:_({ty}) = {a}\n    %1:_({ty}) = {b}\n    \
         %2:_(s32) = G_CONSTANT i32 {}\n    %3:_({ty}) = {opcode} %0, %1{more}\n    S_ENDPGM 0, implicit %3\n...\n",
        pick.unwrap_or_default()
    )
}
