//! What an open file is laid over, or is a part of.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gisel_mir::Diagnostic;
use gisel_rules::{RuleFiles, reachable_files, without_dots};
use gisel_simulator::read::DiskFiles;
use gisel_simulator::{Simulator, Subtarget};
use gisel_workbench::{Remark, Review};

use crate::Choose;

/// What a comment starts with that gives a file its own options.
const OPTIONS_MARK: &str = "# gisel:";
/// What a line starts with that an overlay has little use for.
const SIGNS_OF_A_ROOT: [&str; 4] = ["convention", "architecture ", "addrspace default", "processor default"];

/// The text of each open file. Any other is read from the disk.
#[derive(Clone, Default)]
pub struct Buffers(pub BTreeMap<PathBuf, Arc<str>>);

impl RuleFiles for Buffers {
    fn read(&self, path: &Path) -> Result<Option<String>, Diagnostic> {
        match self.0.get(&without_dots(path)) {
            Some(text) => Ok(Some(text.to_string())),
            // Reading a pipe or a device might never end.
            None if path.is_file() => DiskFiles.read(path),
            None => Ok(None),
        }
    }
}

/// Simulators that read their rules from the editor.
#[derive(Default)]
pub struct Setup {
    pub simulators: Vec<Simulator>,
    /// The paths that loading them can ask for.
    reads: Vec<PathBuf>,
}

impl Setup {
    /// What the options in the file at `path` choose, or else those of the server. If those do not read the file,
    /// its [`family`] decides: by its options, or by looking like a target.
    pub fn around(path: &Path, text: &str, choose: Choose, buffers: &Buffers) -> Result<Setup, Diagnostic> {
        let folder = path.parent().unwrap_or(path);
        let chosen = |options: &[String]| Setup::new(choose(options, folder)?, buffers);
        if let Some(line) = line_starting(text, &[OPTIONS_MARK]) {
            let options = shlex::split(&line[OPTIONS_MARK.len()..]);
            let setup =
                options.ok_or_else(|| Diagnostic::new("a quote is never closed")).and_then(|it| chosen(&it));
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            return setup.map_err(|error| {
                let placed =
                    Diagnostic::at(&path.to_string_lossy(), text, start..start + line.len(), error.message());
                error.help().iter().fold(placed, Diagnostic::with_help)
            });
        }
        let usual = chosen(&[])?;
        if usual.name_of(path).is_some() {
            return Ok(usual);
        }
        let files = family(path, buffers);
        let text_with = |file: &Path, starts: &[&str]| {
            buffers.read(file).ok().flatten().filter(|text| line_starting(text, starts).is_some())
        };
        if let Some(text) = text_with(&files[0], &[OPTIONS_MARK]) {
            Setup::around(&files[0], &text, choose, buffers)
        } else if files.iter().any(|file| text_with(file, &SIGNS_OF_A_ROOT).is_some()) {
            chosen(&[format!("--target={}", files[0].display())])
        } else {
            Ok(usual)
        }
    }

    fn new(simulators: Vec<Simulator>, buffers: &Buffers) -> Result<Setup, Diagnostic> {
        let mut setup = Setup::default();
        for simulator in simulators {
            let (simulator, reads) = simulator.reread_from(buffers.clone())?;
            setup.simulators.push(simulator);
            setup.reads = reads;
        }
        Ok(setup)
    }

    /// This setup with the file at `path` in its last overlay, since a check looks at that one alone.
    pub fn with_file(&self, path: &Path, buffers: &Buffers) -> Result<Setup, Diagnostic> {
        let (mut simulators, mut reads) = (self.simulators.clone(), self.reads.clone());
        if self.name_of(path).is_none() {
            simulators = simulators.into_iter().map(|it| it.rules_file(path)).collect::<Result<_, _>>()?;
            reads.extend(reachable_files(path, buffers));
        } else if simulators.iter().any(|it| it.without_users_overlays().is_some()) {
            let earlier =
                Setup::new(simulators.iter().filter_map(Simulator::before_last_overlay).collect(), buffers)?;
            if earlier.name_of(path).is_some() {
                return earlier.with_file(path, buffers);
            }
        }
        Ok(Setup { simulators, reads })
    }

    /// The subtargets, or else the errors of their files.
    pub fn load(&self) -> Result<Vec<Arc<Subtarget>>, Vec<Remark>> {
        Review::load(&self.simulators)
    }

    /// What the tables call the file at `path`, if they read it.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        self.reads.iter().find(|read| without_dots(read) == path).map(|read| read.display().to_string())
    }
}

/// The outermost file that includes the one at `path`, from its folder or the one above, or else that file itself. It
/// comes first, before all that it reads.
fn family(path: &Path, buffers: &Buffers) -> Vec<PathBuf> {
    let entries = path.ancestors().skip(1).take(2).flat_map(fs::read_dir).flatten().flatten();
    let near = entries.map(|entry| entry.path()).filter(|it| it.extension() == Some("rules".as_ref()));
    let families = near.chain([path.to_owned()]).map(|root| reachable_files(&root, buffers));
    let own = families.filter(|files| files.iter().any(|file| without_dots(file) == path));
    own.max_by_key(|files| (files.len(), files[0].clone())).unwrap_or_else(|| vec![path.to_owned()])
}

fn line_starting<'t>(text: &'t str, starts: &[&str]) -> Option<&'t str> {
    text.trim_start_matches('\u{feff}')
        .lines()
        .find(|line| starts.iter().any(|start| line.starts_with(start)))
}
