//! Runs a legalizer in a child process, and survives its crashes and hangs.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gisel::{Module, Simulator, Subtarget};
use gisel_tools::process::Exit;
use gisel_tools::{Isolated, Reply, Version, isolate};

use super::Function;
use super::outcome::Outcome;
use crate::{Result, workspace};

const PASS: &str = "-run-pass=legalizer";
const FLAGS: [&str; 4] = ["-global-isel-abort=0", "-o", "-", "-"];
const SECONDS_FOR_A_FILE: u32 = 60;

/// Stands in for no function at all: gisel refuses an empty file, and llc crashes on a function with no block.
const NOTHING: &str = "---\nname: empty\nbody: |\n  bb.0:\n...\n";

/// A tool's output, and for each function the cause if the output lacks it.
type Answer = (String, Vec<String>);

pub struct Tool {
    pub command: Vec<String>,
    /// The release of LLVM that it is, or simulates.
    pub release: u32,
    /// Processor time for a batch of small functions.
    seconds: u32,
    /// Where its answers are kept, if they never change.
    cache: Option<PathBuf>,
    /// It reads what the tool prints.
    reader: Simulator,
}

impl Tool {
    pub fn llc(program: &str) -> Result<Tool> {
        let version = Version::of(program)
            .map_err(|cause| format!("{program} {cause}; install LLVM 22 or use --llc"))?;
        let cache = workspace::output_folder(&format!("diff-llc/cache/{}", digest(&version)))?;
        let command = [program, "--disable-symbolication", "-x", "mir", PASS];
        Ok(Tool { cache: Some(cache), ..Tool::new(&command, version.release, 1) })
    }

    pub fn gisel(program: &Path, release: u32) -> Tool {
        Tool::new(&[&program.to_string_lossy(), "legalize", &format!("--llvm={release}")], release, 20)
    }

    fn new(command: &[&str], release: u32, seconds: u32) -> Tool {
        let command = command.iter().map(|&word| word.to_owned()).collect();
        Tool { command, release, seconds, cache: None, reader: Simulator::by_triple().llvm(release) }
    }

    /// Has llc run the pass of an exported plugin in the place of its own.
    pub fn load(&mut self, plugin: &str) {
        self.command.push(format!("-load={plugin}"));
        self.cache = None;
    }

    /// llc only warns about a processor that it does not know, and then uses another.
    pub fn check_flags(&self, flags: &[String]) -> Result<()> {
        match workspace::run(&[&self.command[..1], flags].concat(), "")?.stderr.lines().next() {
            Some(complaint) => Err(format!("{}: {complaint}", self.command[0]).into()),
            None => Ok(()),
        }
    }

    /// A subtarget that can read the MIR of the architecture in `flags`, or else of that in `triple`.
    pub fn subtarget(&self, flags: &[String], triple: Option<&str>) -> Result<Arc<Subtarget>> {
        let given = flags.iter().find_map(|flag| flag.trim_start_matches('-').strip_prefix("mtriple="));
        Ok(self.reader.subtarget_on(given.or(triple).and_then(|triple| triple.split('-').next()))?)
    }

    /// Legalizes a whole file, which holds `functions`.
    pub fn legalize_file(&self, mir: &str, functions: &[Function], flags: &[String]) -> Result<Vec<Outcome>> {
        let run = || Ok(answer(self.run(mir, flags, SECONDS_FOR_A_FILE)?, &[], functions.len()));
        let subtarget = self.subtarget(flags, Module::split("the input", mir)?.ir().triple())?;
        outcomes(self.cached((mir, flags), run)?, functions, &subtarget)
    }

    /// Legalizes independent functions in as few processes as their faults allow.
    pub fn legalize_each(&self, functions: &[Function], flags: &[String]) -> Result<Vec<Outcome>> {
        let run = |wanted: &[usize], times: u32| {
            let mir = gisel_random::file(wanted.iter().map(|&at| &*functions[at].text));
            let reply =
                self.run(if wanted.is_empty() { NOTHING } else { &mir }, flags, times * self.seconds)?;
            let suspect = functions.iter().position(|it| Some(&*it.name) == reply.function_at_fault());
            Result::Ok((reply, suspect))
        };
        let answer = self.cached((functions, flags), || {
            let Isolated { rest, culprits } = isolate((0..functions.len()).collect(), run)?;
            Ok(answer(rest, &culprits, functions.len()))
        })?;
        outcomes(answer, functions, &*self.subtarget(flags, None)?)
    }

    fn run(&self, mir: &str, flags: &[String], seconds: u32) -> Result<Reply> {
        let words = [&self.command, flags, &FLAGS.map(String::from)].concat();
        workspace::run_limited(&words, mir, seconds).map(Reply::from)
    }

    fn cached(&self, key: impl Hash, compute: impl FnOnce() -> Result<Answer>) -> Result<Answer> {
        let Some(folder) = &self.cache else { return compute() };
        let path = folder.join(digest(&key) + ".json");
        if let Ok(json) = fs::read(&path) {
            return Ok(serde_json::from_slice(&json)?);
        }
        let (answer, mut file) = (compute()?, tempfile::NamedTempFile::new_in(folder)?);
        file.write_all(&serde_json::to_vec(&answer)?)?;
        Ok(file.persist(path).map(|_| answer)?)
    }
}

/// If the `last` run failed too, that is the cause for all of the `count` functions but the `culprits`.
fn answer(last: Reply, culprits: &[(usize, Reply)], count: usize) -> Answer {
    let cause = |reply: &Reply| match reply.exit {
        Exit::Status(0) => "missing from the output".to_owned(),
        Exit::Hung => "out of time".to_owned(),
        _ => reply.cause().trim_start_matches("llc ").to_owned(),
    };
    let mut causes = vec![cause(&last); count];
    culprits.iter().for_each(|(at, reply)| causes[*at] = cause(reply));
    (if last.is_fine() { last.output } else { String::new() }, causes)
}

fn outcomes((output, causes): Answer, functions: &[Function], reader: &Subtarget) -> Result<Vec<Outcome>> {
    let module = Module::split("the output", output)?;
    let documents: HashMap<&str, _> = module.documents().iter().map(|it| (it.name(), it)).collect();
    let outcome = |(function, cause): (&Function, String)| {
        documents.get(&*function.name).map_or(Outcome::Broke(cause), |it| Outcome::of(it, reader.dialect()))
    };
    Ok(functions.iter().zip(causes).map(outcome).collect())
}

fn digest(key: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

#[test]
fn a_breakdown_costs_only_the_function_that_caused_it() {
    /// Prints its input, unless one of three words in it makes it break down. Like llc, it needs a block.
    const FRAGILE: &str = r#"input=$(cat); case $input in
        *NAMED*) echo "Running pass 'P' on function '@f1'" >&2; kill -SEGV $$;;
        *SILENT*) exit 1;;
        *ENDLESS*) while :; do :; done;;
        *bb.0:*) echo "$input";;
        *) exit 1;;
        esac"#;
    let function = |(index, code)| Function {
        name: format!("f{index}"),
        text: format!("---\nname: f{index}\nbody: |\n  bb.0:\n    {code}\n...\n"),
        groups: Vec::new(),
    };
    let functions = Vec::from_iter((0..).zip(["A", "NAMED", "SILENT", "B", "ENDLESS"]).map(function));
    let outcomes = Tool::new(&["sh", "-c", FRAGILE], 22, 1).legalize_each(&functions, &[]).unwrap();
    let printed =
        Vec::from_iter(outcomes.iter().map(|it| it.to_string().replace("bb.0:", "").trim().to_owned()));
    assert_eq!(printed, ["A", "<crashes in the pass `P`>", "<refuses it>", "B", "<out of time>"]);
}
