//! The processors and releases that a command runs on, as `--mcpu a,b` and `--llvm 22,23` list them.

use gisel_simulator::Simulator;

use crate::io::{Result, refuse};
use crate::options::{InputArgs, SubtargetArgs, items};

/// One processor under one release.
#[derive(Clone)]
pub struct Side {
    pub name: String,
    pub simulator: Simulator,
}

/// `simulator` on each processor of `--mcpu`, or else on each of `usual`, under each release of `--llvm`.
/// Without that, all get one release.
pub fn listed(simulator: &Simulator, args: &SubtargetArgs, usual: &[&str]) -> Vec<Side> {
    let choices = [items(&args.mcpu), usual.to_vec()];
    let cpus = choices.into_iter().find(|cpus| !cpus.is_empty()).unwrap_or(vec![""]);
    let releases = args.llvm.as_ref().map_or(vec![None], |all| all.iter().copied().map(Some).collect());
    let side = |cpu: &str, release: Option<u32>| Side {
        name: match release {
            Some(release) if releases.len() > 1 => format!("{cpu} LLVM {release}").trim().to_owned(),
            _ => cpu.to_owned(),
        },
        simulator: simulator.clone().cpu(cpu).llvm(release),
    };
    let mut sides = Vec::from_iter(releases.iter().flat_map(|&it| cpus.iter().map(move |cpu| side(cpu, it))));
    let mut simulators = Vec::from_iter(sides.iter().map(|side| side.simulator.clone()));
    Simulator::on_one_release(&mut simulators);
    sides.iter_mut().zip(simulators).for_each(|(side, simulator)| side.simulator = simulator);
    sides
}

/// The sides of a command that reads files. One `--mcpu` beats a function's own processor, and a list its features too.
pub fn for_files(simulator: &Simulator, args: &SubtargetArgs, input: &InputArgs) -> Vec<Side> {
    let simulator = match items(&args.mcpu).len() {
        count if count > 1 || input.ignore_attributes => simulator.clone().ignoring_attributes(),
        1 => simulator.clone().overriding_attributes(),
        _ => simulator.clone(),
    };
    listed(&simulator, args, &[])
}

/// The simulator of a command that takes no list.
pub fn only(sides: Vec<Side>) -> Result<Simulator> {
    match <[Side; 1]>::try_from(sides) {
        Ok([side]) => Ok(side.simulator),
        Err(_) => refuse("this command takes one processor and one release, not a list"),
    }
}
