//! Rule files as an editor has them, which the disk may not.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gisel_mir::Diagnostic;
use gisel_rules::{RuleFiles, reachable_files};

use super::Simulator;

#[doc(hidden)]
impl Simulator {
    /// This simulator with all its rule files as `files` has them, and each path that loading them can ask for.
    pub fn reread_from(
        self,
        files: impl RuleFiles + 'static,
    ) -> Result<(Simulator, Vec<PathBuf>), Diagnostic> {
        let (mut this, mut paths) = (self.read_rules_from(files), Vec::new());
        let overlays = this.overlays.iter_mut().filter(|it| it.is_file).map(|it| (&*it.name, &mut it.text));
        for (name, text) in Arc::make_mut(&mut this.target).root_file().into_iter().chain(overlays) {
            if let Some(edited) = this.rule_files.read(Path::new(name))? {
                *text = edited;
            }
            paths.extend(reachable_files(Path::new(name), &*this.rule_files));
        }
        Ok((this, paths))
    }
}
