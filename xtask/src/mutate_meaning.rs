//! The part of `cargo xtask mutate` that plants faults in flags, effects and float expansions.
//!
//! No solver can tell which of these differ. So the faults are of kinds that are wrong by construction,
//! and all must be caught.

use gisel::verification::{Verdict, Verifier};
use gisel::{Simulator, Subtarget};
use gisel_mir::{AtomicOrdering, Flags, Function, Inst, MemFlags, Operand, Properties, op, parse_functions};
use rayon::prelude::*;

use crate::Result;

const INPUTS: &str = "%x:_(s32) = COPY $vgpr0; %y:_(s32) = COPY $vgpr1; %p:_(p1) = COPY $vgpr2_vgpr3";
const ARITHMETIC: [&str; 4] = ["G_FADD %x, %y", "G_FSUB %x, %y", "G_FMUL %x, %y", "G_FMA %x, %y, %x"];
const EXPANDED: [&str; 5] =
    ["G_FDIV %x, %y", "G_FSQRT %x", "G_FEXP2 %x", "G_FLOG2 %x", "G_INTRINSIC_ROUND %x"];
const EFFECTS: [&str; 6] = [
    "G_FENCE 7, 1; %r:_(s32) = COPY %x",
    "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.s.barrier); %r:_(s32) = COPY %x",
    "%v:_(s64) = G_LOAD %p :: (volatile load (s64), addrspace 1); %r:_(s32) = COPY %x",
    "G_STORE %y, %p :: (volatile store (s24), align 1, addrspace 1); %r:_(s32) = COPY %x",
    "G_STORE %y, %p :: (store release (s32), addrspace 1); %r:_(s32) = COPY %x",
    "%r:_(s32) = G_ATOMIC_CMPXCHG %p, %x, %y :: (load store seq_cst seq_cst (s32), addrspace 1)",
];

/// All the ways to break one instruction of a legal function.
type Mutation = fn(&Function, Inst) -> Vec<Function>;

/// Prints how many faults of each kind are caught, and tells whether all are.
pub fn run(cpus: &[&str]) -> Result<bool> {
    let results =
        |operations: &[&str]| operations.iter().map(|it| format!("%r:_(s32) = {it}")).collect::<Vec<_>>();
    let kinds: [(&str, Vec<String>, Mutation); 3] = [
        ("an added flag", results(&ARITHMETIC), add_flag),
        ("a lost or weakened effect", EFFECTS.map(str::to_owned).to_vec(), weaken_effect),
        ("a skipped step of a float expansion", results(&EXPANDED), skip_step),
    ];
    let mut is_sensitive = true;
    for (kind, bodies, mutation) in kinds {
        let mut caught = Vec::new();
        for cpu in cpus {
            let subtarget = Simulator::amdgpu(cpu).subtarget()?;
            for body in &bodies {
                caught.extend(try_mutants(body, mutation, &subtarget)?);
            }
        }
        let count = caught.iter().filter(|&&it| it).count();
        println!("{:6} with {kind}, of which testing refutes {count}", caught.len());
        is_sensitive &= count > 0 && count == caught.len();
    }
    Ok(is_sensitive)
}

fn try_mutants(body: &str, mutation: Mutation, subtarget: &Subtarget) -> Result<Vec<bool>> {
    let verifier = Verifier::new(subtarget.simulator().target());
    let text = format!("{INPUTS}; {body}; $vgpr0 = COPY %r").replace("; ", "\n");
    let original = parse_functions("mutant", &text, subtarget.dialect())?.remove(0);
    let mut legal = original.clone();
    subtarget.legalize(&mut legal)?;
    let mutants: Vec<_> =
        legal.insts().flat_map(|inst| mutation(&legal, inst).into_iter().map(move |it| (inst, it))).collect();
    let is_caught = |(inst, mutant): &(Inst, Function)| {
        let is_caught = matches!(verifier.compare_on(&original, mutant, subtarget), Verdict::Refuted(_));
        if !is_caught {
            println!("missed: in `{body}`, a change of `{}`", legal.display_inst(*inst));
        }
        is_caught
    };
    Ok(mutants.par_iter().map(is_caught).collect())
}

fn changed(legal: &Function, change: impl FnOnce(&mut Function)) -> Function {
    let mut function = legal.clone();
    change(&mut function);
    function
}

fn add_flag(legal: &Function, inst: Inst) -> Vec<Function> {
    let flags =
        [Flags::NNAN, Flags::NINF, Flags::NSZ].into_iter().filter(|_| legal.is(inst, Properties::GENERIC));
    flags.map(|flag| changed(legal, |it| it.set_flags(inst, flag))).collect()
}

fn weaken_effect(legal: &Function, inst: Inst) -> Vec<Function> {
    let is_removable =
        legal.num_defs(inst) == 0 && legal.is(inst, Properties::SIDE_EFFECTS | Properties::STORE);
    let weakened = legal.memory(inst).iter().map(|&(mut access)| {
        access.flags -= MemFlags::VOLATILE;
        access.ordering = access.ordering.min(AtomicOrdering::Monotonic);
        changed(legal, |it| it.set_memory(inst, &[access]))
    });
    weakened.chain(is_removable.then(|| changed(legal, |it| it.remove(inst)))).collect()
}

/// Makes a select always take its first choice, and a sign operation or a subtraction do nothing.
fn skip_step(legal: &Function, inst: Inst) -> Vec<Function> {
    let source = match legal.opcode(inst) {
        op::G_SELECT => 2,
        op::G_FNEG | op::G_FABS | op::G_FSUB => 1,
        _ => return Vec::new(),
    };
    let operands: [Operand; 2] = [0, source].map(|index| legal.operands(inst)[index]);
    vec![changed(legal, |it| {
        it.set_opcode(inst, op::COPY);
        it.set_operands(inst, 1, &operands);
    })]
}
