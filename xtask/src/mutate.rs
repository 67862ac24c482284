//! `cargo xtask mutate`: how many planted faults `gisel verify` finds by testing alone.
//!
//! A mutant is a legalized random program with one opcode, constant or operand changed. Many are as
//! right as before, so z3 says which ones differ.

use fastrand::Rng;
use gisel::{Simulator, Subtarget};
use gisel_mir::{ApInt, Function, Inst, Opcode, Operand, Predicate, Properties, op, parse_functions, verify};
use gisel_random::Generator;
use gisel_tools::Z3;
use gisel_workbench::verification::{Checker, Proof, TestOptions, Verdict};
use rayon::prelude::*;

use crate::Result;

const CPUS: [&str; 3] = ["tahiti", "fiji", "gfx900"];
/// z3 seldom answers for anything larger.
const MAX_INSTRUCTIONS: usize = 300;
const REQUIRED_PERCENT: usize = 95;

#[derive(clap::Args)]
pub struct Args {
    /// Plant the faults in the text of the built-in templates, and count those that `lint` and a sweep find
    #[arg(long, conflicts_with = "timeout")]
    rules: bool,
    /// With --rules, fail unless so many of the mutants are caught. Some of the rest are as right as before
    #[arg(long, value_name = "PERCENT", default_value_t = 0, requires = "rules")]
    at_least: usize,
    /// How many mutants to make
    #[arg(long, default_value_t = 1000)]
    count: usize,
    /// The seed of the programs and the mutations
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How long z3 may take over one mutant
    #[arg(long, value_name = "SECONDS", default_value_t = 2)]
    timeout: u32,
}

/// What z3 and testing each made of one mutant.
struct Mutant {
    proof: Proof,
    is_caught: bool,
    description: String,
}

pub fn run(args: &Args) -> Result<bool> {
    if args.rules {
        return crate::mutate_rules::run(args.count, args.seed, args.at_least);
    }
    let solver = Z3::new("z3", args.timeout)?;
    let simulators = CPUS.map(Simulator::amdgpu);
    let (mut mutants, mut next) = (Vec::new(), 0);
    while mutants.len() < args.count {
        let batch = next..next + (args.count - mutants.len()) as u64;
        next = batch.end;
        let make = |index| mutant(args.seed, index, &simulators[index as usize % CPUS.len()], &solver);
        mutants.extend(batch.into_par_iter().filter_map(make).collect::<Vec<_>>());
    }

    let those = |keep: fn(&Proof) -> bool| mutants.iter().filter(|it| keep(&it.proof)).collect::<Vec<_>>();
    let caught = |group: &[&Mutant]| group.iter().filter(|it| it.is_caught).count();
    let differing = those(|proof| matches!(proof, Proof::Fails(_)));
    let equal = those(|proof| matches!(proof, Proof::Holds));
    let unknown = those(|proof| matches!(proof, Proof::Unknown(_)));
    differing.iter().filter(|it| !it.is_caught).for_each(|it| println!("missed: {}", it.description));
    for mutant in equal.iter().filter(|it| it.is_caught) {
        println!("both proved and refuted: {}", mutant.description);
    }
    println!("{} mutants", mutants.len());
    for (name, group) in
        [("z3 shows to differ", &differing), ("z3 proves right", &equal), ("z3 cannot decide", &unknown)]
    {
        println!("{:6} that {name}, of which testing refutes {}", group.len(), caught(group));
    }
    let is_sensitive =
        !differing.is_empty() && 100 * caught(&differing) >= REQUIRED_PERCENT * differing.len();
    Ok(crate::mutate_meaning::run(&CPUS)? && is_sensitive && caught(&equal) == 0)
}

/// `None` unless the program is legalized, passes its tests, and has something to change.
fn mutant(seed: u64, index: u64, simulator: &Simulator, solver: &Z3) -> Option<Mutant> {
    let (subtarget, semantics) = (simulator.subtarget().ok()?, simulator.target().semantics());
    let program = Generator::new(seed).max_length(3).program(index);
    let original = parse_functions("random", &program.text, subtarget.dialect()).ok()?.pop()?;
    let mut legal = original.clone();
    subtarget.legalize(&mut legal).ok().filter(|()| legal.insts().count() <= MAX_INSTRUCTIONS)?;
    let options = TestOptions::default();
    let verdict = Checker::new(&original, &legal, semantics).test(&options);
    matches!(verdict, Verdict::Tested(evidence) if !evidence.is_vacuous).then_some(())?;

    let mut rng = Rng::with_seed(seed << 32 | index);
    let (mutated, inst) = (0..100).find_map(|_| mutate(&legal, &subtarget, &mut rng))?;
    let checker = Checker::new(&original, &mutated, semantics);
    let [old, new] = [&legal, &mutated].map(|function| function.display_inst(inst));
    Some(Mutant {
        proof: checker.prove(solver, &options),
        is_caught: matches!(checker.test(&options), Verdict::Refuted(_)),
        description: format!("{}: `{new}` for `{old}`", original.name),
    })
}

/// One attempt, which fails if the change makes no valid function.
fn mutate(legal: &Function, subtarget: &Subtarget, rng: &mut Rng) -> Option<(Function, Inst)> {
    let insts: Vec<Inst> = legal.insts().collect();
    let inst = *rng.choice(&insts)?;
    let (opcode, mut function) = (legal.opcode(inst), legal.clone());
    let index = legal.num_defs(inst) + rng.choice(0..legal.sources(inst).len())?;
    match legal.operands(inst)[index] {
        Operand::Int(value) => {
            let value = legal.int(value);
            let one = ApInt::new(value.width(), 1);
            let changed = [&value + &one, &value - &one, &value ^ &one.shl(rng.u32(..value.width()))];
            let operand = function.make_int(rng.choice(&changed)?);
            function.set_operand(inst, index, operand);
        }
        Operand::Imm(value) => function.set_operand(inst, index, value + if rng.bool() { 1 } else { -1 }),
        Operand::Predicate(_) => function.set_operand(inst, index, *rng.choice(Predicate::ALL)?),
        Operand::Reg(reg) if rng.bool() && !legal.is_physical(reg) && opcode != op::G_PHI => {
            let earlier = legal.block_insts(legal.block_of(inst)?).take_while(|&other| other != inst);
            let alike =
                earlier.flat_map(|other| legal.defs(other)).filter(|&other| legal.ty(other) == legal.ty(reg));
            function.set_operand(inst, index, rng.choice(alike.collect::<Vec<_>>())?);
        }
        _ => {
            let is_float =
                |opcode: Opcode| opcode.name().starts_with("G_F") && !opcode.name().starts_with("G_FSH");
            let is_alike = |other: &Opcode| {
                let (this, that) = (opcode.info(), other.info());
                (this.signature, this.properties, is_float(opcode))
                    == (that.signature, that.properties, is_float(*other))
            };
            let alike: Vec<Opcode> =
                Opcode::builtins().filter(|it| it.is(Properties::GENERIC)).filter(is_alike).collect();
            function.set_opcode(inst, rng.choice(alike)?);
        }
    }
    let is_changed = function.display_inst(inst) != legal.display_inst(inst);
    (is_changed && verify(&function, subtarget.dialect()).is_ok()).then_some((function, inst))
}
