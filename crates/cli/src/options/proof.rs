//! The options that say whether to ask z3, and for how long.

use std::path::PathBuf;

use gisel_mir::Diagnostic;
use gisel_tools::Z3;

#[derive(clap::Args)]
pub struct ProofArgs {
    /// Spend more on proofs than the default's small budget, and fail if there is no z3
    #[arg(long)]
    prove: bool,
    /// Only test, even if z3 is installed
    #[arg(long, conflicts_with_all = ["prove", "z3"])]
    no_prove: bool,
    /// The z3 program [default: z3, if it is installed]
    #[arg(long, value_name = "PATH")]
    z3: Option<PathBuf>,
    /// How long z3 may take over one question of --prove
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=86_400), requires = "prove")]
    timeout: u32,
}

/// The solver that the options ask for.
pub enum Prover {
    Z3(Z3),
    NotWanted,
    NotInstalled,
}

impl ProofArgs {
    pub fn prover(&self) -> Result<Prover, Diagnostic> {
        let program = self.z3.clone().unwrap_or("z3".into());
        Ok(match () {
            _ if self.no_prove => Prover::NotWanted,
            _ if self.prove => Prover::Z3(Z3::new(program, self.timeout)?),
            _ if self.z3.is_some() => Prover::Z3(Z3::on_a_budget(program)?),
            _ => Z3::on_a_budget(program).map_or(Prover::NotInstalled, Prover::Z3),
        })
    }
}

impl Prover {
    pub fn solver(&self) -> Option<&Z3> {
        if let Prover::Z3(z3) = self { Some(z3) } else { None }
    }

    /// What the summary says first, with its line end.
    pub fn remark(&self) -> &'static str {
        if matches!(self, Prover::NotInstalled) {
            "nothing was proved, because z3 is not installed\n"
        } else {
            ""
        }
    }
}
