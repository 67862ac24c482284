//! The files that the RUN lines of a test read and write.

use std::path::{Path, PathBuf};

use gisel_filecheck::{Script, Source};
use gisel_mir::Module;
use gisel_simulator::read::read_file;

/// What `%t` stands for here. Temporary files are the test's own.
const TEMPORARY: &str = "\0";

/// The paths that a test names.
#[derive(Default)]
pub struct Named {
    pub rules: Vec<PathBuf>,
    pub inputs: Vec<PathBuf>,
    pub outputs: Vec<PathBuf>,
}

impl Named {
    /// Adds those of the file `test`. The options of a real llc are unknown, so any word that names a file counts as an
    /// input. A test that cannot be read is reported when it runs.
    pub fn add(&mut self, test: &Path, tools: &[&str]) {
        let (name, text) =
            (test.display().to_string(), read_file(test, Module::MAX_BYTES).unwrap_or_default());
        let Ok(script) = Script::parse(Source::new(&name, &text), tools, TEMPORARY) else { return };
        for line in script.lines() {
            self.inputs.extend(line.files().filter(|file| !file.contains(TEMPORARY)).map(PathBuf::from));
            let mut option = "";
            for word in line.tools().flat_map(|(_, args)| args) {
                let (key, value) =
                    word.split_once('=').filter(|_| word.starts_with('-')).unwrap_or((option, word));
                match key.trim_start_matches('-') {
                    _ if value.contains(TEMPORARY) || value == "-" => {}
                    "o" | "output" => self.outputs.push(value.into()),
                    "rules" | "base-rules" | "target" => self.rules.push(value.into()),
                    _ if Path::new(value).is_file() => self.inputs.push(value.into()),
                    _ => {}
                }
                option = if word.starts_with('-') && !word.contains('=') { word } else { "" };
            }
        }
    }
}
