//! Checks the functions of a file.

use gisel_mir::{Diagnostic, Document, Module};
use gisel_simulator::{Input, Simulator};
use rayon::prelude::*;

use super::{Checked, Invalid, NotLegalized, Verdict, Verifier};
use crate::changed::runs_users_rules;

impl Verifier<'_> {
    /// Checks each function of `input`, or only the one called `name`. With `against`, which is another tool's
    /// output, the function of the same name there takes the place of gisel's own result.
    pub fn verify_file(
        &self,
        input: &Input,
        name: Option<&str>,
        against: Option<&Module>,
    ) -> Result<Vec<Checked>, Diagnostic> {
        let simulator =
            if against.is_some() { input.simulator.clone().open() } else { input.simulator.clone() };
        let simulator = against.iter().fold(simulator.reading(&input.module), |it, after| it.reading(after));
        let verifier = Verifier { semantics: simulator.target().semantics(), ..*self };
        let is_wanted = |own: &str| name.is_none_or(|name| name == own);
        let documents = input.module.documents().par_iter().filter(|it| is_wanted(it.name()));
        let checked: Vec<_> =
            documents.map(|it| verifier.check(&simulator, &input.module, it, against)).collect();
        let untranslated = input.left_out.iter().filter(|it| !it.is_unused && is_wanted(&it.name));
        let untranslated = untranslated.map(|it| {
            Ok(Checked::new(&it.name, Err(NotLegalized::Untranslated(it.cause.clone())), || false))
        });
        checked.into_iter().chain(untranslated).collect()
    }

    fn check(
        &self,
        simulator: &Simulator,
        module: &Module,
        document: &Document,
        against: Option<&Module>,
    ) -> Result<Checked, Diagnostic> {
        let (name, subtarget) = (document.name(), simulator.subtarget_for(module, document)?);
        let unread = |error: Diagnostic| match error.is_unsupported() {
            true => Ok(Checked::new(name, Err(NotLegalized::Unsupported(error)), || false)),
            false => Err(error),
        };
        let function = match document.parse(subtarget.dialect()) {
            Ok(function) => function,
            Err(error) => return unread(error),
        };
        let Some(against) = against else {
            let outcome = self.verify(&function, &subtarget).map_err(NotLegalized::Failed);
            return Ok(Checked::new(name, outcome, || runs_users_rules(&function, &subtarget)));
        };
        let after = against.documents().iter().find(|after| after.name() == name);
        let after =
            after.ok_or_else(|| document.error("the file after --against has no function of this name"))?;
        // Code that is read but ill-typed is the other tool's fault. Text that cannot be read is bad input.
        let outcome = match after.parse(subtarget.dialect()) {
            _ if after.has_failed() => Err(NotLegalized::MarkedFailed),
            Ok(after) => Ok(self.compare_on(&function, &after, &subtarget).into()),
            Err(error) if after.parse_unverified(subtarget.dialect()).is_err() => return unread(error),
            Err(error) => Ok(Verdict::invalid(Invalid::IllFormedInFile(error)).into()),
        };
        Ok(Checked::new(name, outcome, || false))
    }
}
