//! Runs a legalizer in a child process, and survives its crashes and hangs.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Function;
use super::outcome::{self, Outcome};
use crate::Result;

const PASS: &str = "-run-pass=legalizer";
const FLAGS: [&str; 4] = ["-global-isel-abort=0", "-o", "-", "-"];
const MEMORY_KIB: u64 = 4_000_000;
/// Processor time, so that a busy machine changes no result.
const SECONDS_FOR_A_FILE: u64 = 60;
const SIGXCPU: i32 = 24;

pub struct Tool {
    command: Vec<String>,
    release: u32,
    /// Processor time for a batch of small functions.
    seconds: u64,
    /// Where its answers are kept, if they never change.
    cache: Option<PathBuf>,
}

/// A run that gave no output.
pub struct Breakdown {
    timed_out: bool,
    stderr: String,
}

impl Tool {
    pub fn llc(program: &str) -> Result<Tool> {
        let version = Command::new(program).arg("--version").output();
        let version = version
            .map_err(|error| format!("cannot run {program}: {error}; install LLVM 22 or use --llc"))?;
        let cache = crate::workspace::output_folder("diff-llc").join("cache").join(digest(&version.stdout));
        fs::create_dir_all(&cache)?;
        let command = [program, "--disable-symbolication", "-x", "mir", PASS].map(String::from).to_vec();
        let text = String::from_utf8_lossy(&version.stdout);
        let release =
            text.split_once("LLVM version ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        let release = release.ok_or_else(|| format!("{program} --version names no release of LLVM"))?;
        Ok(Tool { command, release, seconds: 1, cache: Some(cache) })
    }

    pub fn gisel(program: &Path, release: u32) -> Tool {
        let command = vec![program.display().to_string(), "legalize".into(), format!("--llvm={release}")];
        Tool { command, release, seconds: 20, cache: None }
    }

    /// Has llc run the pass of an exported plugin in the place of its own.
    pub fn load(&mut self, plugin: &Path) {
        self.command.retain(|word| word != PASS);
        self.command.extend([format!("-load={}", plugin.display()), "-run-pass=gisel-legalizer".into()]);
        self.cache = None;
    }

    /// Has gisel lay `rules` over its own.
    pub fn overlay(&mut self, rules: &str) {
        self.command.push(format!("--rules={rules}"));
    }

    /// The release of LLVM that it is, or simulates.
    pub fn release(&self) -> u32 {
        self.release
    }

    /// llc only warns about a processor that it does not know, and then uses another.
    pub fn check_flags(&self, flags: &[String]) -> Result<()> {
        let output = Command::new(&self.command[0]).args(flags).args(["-o", "-", "/dev/null"]).output()?;
        match String::from_utf8_lossy(&output.stderr).lines().next() {
            Some(complaint) => Err(format!("{}: {complaint}", self.command[0]).into()),
            None => Ok(()),
        }
    }

    /// Has gisel write `reference`'s output into `test` as its directives.
    pub fn bless(&self, test: &Path, reference: &Tool) -> Result<()> {
        let arguments = ["check", "--bless", "--llc", &reference.command[0]];
        let output = Command::new(&self.command[0]).args(arguments).arg(test).output()?;
        if !output.status.success() {
            eprintln!(
                "cannot bless the test:\n{}",
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
            );
        }
        Ok(())
    }

    /// Legalizes a whole file, whose functions are called `names`.
    pub fn legalize_file(&self, mir: &str, names: &[&str], flags: &[String]) -> Result<Vec<Outcome>> {
        self.cached((mir, flags), || {
            let result = self.run(mir, names, flags, SECONDS_FOR_A_FILE)?;
            Ok(result.unwrap_or_else(|breakdown| vec![breakdown.outcome(); names.len()]))
        })
    }

    /// Legalizes independent functions in as few processes as their faults allow.
    pub fn legalize_each(&self, functions: &[&Function], flags: &[String]) -> Result<Vec<Outcome>> {
        let texts: Vec<&str> = functions.iter().map(|function| function.text.as_str()).collect();
        self.cached((texts, flags), || self.isolate(functions, flags))
    }

    fn isolate(&self, functions: &[&Function], flags: &[String]) -> Result<Vec<Outcome>> {
        if functions.is_empty() {
            return Ok(Vec::new());
        }
        let mir = gisel_random::file(functions.iter().map(|function| function.text.as_str()));
        let names: Vec<&str> = functions.iter().map(|function| function.name.as_str()).collect();
        let breakdown = match self.run(&mir, &names, flags, self.seconds)? {
            Ok(outcomes) => return Ok(outcomes),
            Err(breakdown) => breakdown,
        };
        let (before, after) = match breakdown.suspect(functions) {
            // The functions before it may have used up the time, so it gets a turn in first place.
            Some(index) if breakdown.timed_out && index > 0 => (index, index),
            Some(index) => (index, index + 1),
            None if functions.len() == 1 => (0, 1),
            // A tool that fails on no input at all would fail on every half.
            None if self
                .run("", &[], flags, self.seconds)?
                .is_err_and(|other| other.stderr == breakdown.stderr) =>
            {
                (0, functions.len())
            }
            None => (functions.len() / 2, functions.len() / 2),
        };
        let mut outcomes = self.isolate(&functions[..before], flags)?;
        outcomes.resize(after, breakdown.outcome());
        outcomes.extend(self.isolate(&functions[after..], flags)?);
        Ok(outcomes)
    }

    fn run(
        &self,
        mir: &str,
        names: &[&str],
        flags: &[String],
        seconds: u64,
    ) -> Result<std::result::Result<Vec<Outcome>, Breakdown>> {
        let mut input = tempfile::tempfile()?;
        input.write_all(mir.as_bytes())?;
        input.rewind()?;
        // At the soft limit llc prints the function that it is working on; the hard one is a backstop.
        let limits =
            format!("ulimit -c 0; ulimit -v {MEMORY_KIB}; ulimit -t {}; ulimit -S -t {seconds}", seconds + 2);
        let output = Command::new("sh")
            .args(["-c", &format!("{limits}; exec \"$@\""), "sh"])
            .args(self.command.iter().chain(flags))
            .args(FLAGS)
            .stdin(input)
            .output()?;
        if !output.status.success() {
            let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
            return Ok(Err(Breakdown { timed_out: output.status.signal() == Some(SIGXCPU), stderr }));
        }
        let stdout = String::from_utf8_lossy(&output.stdout);
        let documents: std::collections::HashMap<&str, &str> = outcome::documents(&stdout).collect();
        let missing = || Outcome::Broke("missing from the output".into());
        Ok(Ok(names
            .iter()
            .map(|name| documents.get(name).map_or_else(missing, |text| outcome::read(text)))
            .collect()))
    }

    fn cached(&self, key: impl Hash, compute: impl FnOnce() -> Result<Vec<Outcome>>) -> Result<Vec<Outcome>> {
        let Some(folder) = &self.cache else { return compute() };
        let path = folder.join(digest(&key));
        if let Ok(json) = fs::read(&path) {
            let stored: Vec<(Option<String>, Option<String>)> = serde_json::from_slice(&json)?;
            let outcomes = stored.into_iter().map(|entry| match entry {
                (Some(body), _) => Outcome::Legalized(body),
                (None, Some(cause)) => Outcome::Broke(cause),
                (None, None) => Outcome::Unable,
            });
            return Ok(outcomes.collect());
        }
        let outcomes = compute()?;
        let stored = outcomes.iter().map(|outcome| match outcome {
            Outcome::Legalized(body) => (Some(body), None),
            Outcome::Unable => (None, None),
            Outcome::Broke(cause) => (None, Some(cause)),
        });
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec(&stored.collect::<Vec<_>>())?)?;
        file.persist(path)?;
        Ok(outcomes)
    }
}

impl Breakdown {
    /// The function that the tool's messages name last, or in which they give a line.
    fn suspect(&self, functions: &[&Function]) -> Option<usize> {
        let position = |word| functions.iter().position(|function| function.name == word);
        let fatal = self.stderr.lines().filter(|line| !line.starts_with("warning"));
        let words = fatal.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words.rev().find_map(position).or_else(|| {
            let (_, place) = self.stderr.split_once("<stdin>:")?;
            let line: usize = place.split(':').next()?.parse().ok()?;
            let file = gisel_random::file(functions.iter().map(|function| function.text.as_str()));
            let own: usize = functions.iter().map(|function| function.text.lines().count()).sum();
            let mut end = file.lines().count() - own;
            functions.iter().position(|function| {
                end += function.text.lines().count();
                line <= end
            })
        })
    }

    fn outcome(&self) -> Outcome {
        let lines = self.stderr.lines().filter(|line| !line.is_empty() && !line.starts_with("warning"));
        let telling = |line: &&str| ["***", "error", "ERROR"].iter().any(|word| line.contains(word));
        Outcome::Broke(match lines.clone().find(telling) {
            _ if self.timed_out => "out of time".into(),
            Some(line) => line.into(),
            None if self.stderr.contains("Stack dump") => "crash".into(),
            None => format!("crash: {}", lines.take(2).collect::<Vec<_>>().join(" ")),
        })
    }
}

fn digest(key: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Prints its input, unless one of three words in it makes it break down.
    const FRAGILE: &str = r#"input=$(cat); case $input in
        *named*) echo "crash in function '@f1'" >&2; kill -SEGV $$;;
        *silent*) exit 1;;
        *endless*) while :; do :; done;;
        esac; echo "$input""#;

    #[test]
    fn a_breakdown_costs_only_the_function_that_caused_it() {
        let tool = Tool {
            command: ["sh", "-c", FRAGILE].map(String::from).to_vec(),
            release: 22,
            seconds: 1,
            cache: None,
        };
        let bodies = ["a", "named", "b", "c", "silent", "endless"];
        let functions = bodies.iter().enumerate().map(|(index, body)| Function {
            name: format!("f{index}"),
            text: format!("---\nname: f{index}\nbody: |\n  {body}\n...\n"),
            groups: Vec::new(),
        });
        let functions: Vec<Function> = functions.collect();
        let outcomes = tool.legalize_each(&Vec::from_iter(&functions), &[]).unwrap();
        let printed: String = outcomes.iter().map(Outcome::to_string).collect();
        assert_eq!(printed, "a\n<crash: crash in function '@f1'>\nb\nc\n<crash: >\n<out of time>\n");
    }
}
