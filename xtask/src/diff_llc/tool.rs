//! Runs a legalizer in a child process, and survives its crashes and hangs.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use gisel::Module;
use gisel::mir::Dialect;
use gisel_tools::process::Exit;
use gisel_tools::{Isolated, Reply, Version, isolate};

use super::outcome::Outcome;
use crate::{Result, workspace};

const PASS: &str = "-run-pass=legalizer";
const FLAGS: [&str; 4] = ["-global-isel-abort=0", "-o", "-", "-"];
const MEMORY_KIB: u64 = 4_000_000;
/// Processor time, so that a busy machine changes no result.
const SECONDS_FOR_A_FILE: u32 = 60;

/// A tool's output, and why each function that it lacks is not there.
type Answer = (String, HashMap<String, String>);

pub struct Tool {
    pub command: Vec<String>,
    /// The release of LLVM that it is, or simulates.
    pub release: u32,
    /// Processor time for a batch of small functions.
    seconds: u32,
    /// Where its answers are kept, if they never change.
    cache: Option<PathBuf>,
}

impl Tool {
    pub fn llc(program: &str) -> Result<Tool> {
        let version = Version::of(program)
            .map_err(|cause| format!("{program} {cause}; install LLVM 22 or use --llc"))?;
        let cache = workspace::output_folder("diff-llc").join("cache").join(digest(&version));
        fs::create_dir_all(&cache)?;
        let command = [program, "--disable-symbolication", "-x", "mir", PASS].map(String::from).to_vec();
        Ok(Tool { command, release: version.release, seconds: 1, cache: Some(cache) })
    }

    pub fn gisel(program: &Path, release: u32) -> Tool {
        let command = vec![program.display().to_string(), "legalize".into(), format!("--llvm={release}")];
        Tool { command, release, seconds: 20, cache: None }
    }

    /// Has llc run the pass of an exported plugin in the place of its own.
    pub fn load(&mut self, plugin: &str) {
        self.command.retain(|word| word != PASS);
        self.command.extend([format!("-load={plugin}"), "-run-pass=gisel-legalizer".into()]);
        self.cache = None;
    }

    /// llc only warns about a processor that it does not know, and then uses another.
    pub fn check_flags(&self, flags: &[String]) -> Result<()> {
        let ending = workspace::run(&[&self.command[..1], flags].concat(), "")?;
        ending
            .stderr
            .lines()
            .next()
            .map_or(Ok(()), |complaint| Err(format!("{}: {complaint}", self.command[0]).into()))
    }

    /// Legalizes a whole file, whose functions are called `names`.
    pub fn legalize_file(
        &self,
        mir: &str,
        names: &[&str],
        flags: &[String],
        dialect: &Dialect,
    ) -> Result<Vec<Outcome>> {
        let answer = self.cached((mir, flags), || {
            Ok(answer(self.run(mir, flags, SECONDS_FOR_A_FILE)?, names, HashMap::new()))
        })?;
        outcomes(answer, names, dialect)
    }

    /// Legalizes independent functions, each a name and a document, in as few processes as their faults allow.
    pub fn legalize_each(
        &self,
        functions: &[(&str, &str)],
        flags: &[String],
        dialect: &Dialect,
    ) -> Result<Vec<Outcome>> {
        let names: Vec<&str> = functions.iter().map(|it| it.0).collect();
        let run = |wanted: &[usize], times: u32| {
            // Both tools need some function to read.
            let texts = wanted
                .iter()
                .map(|&at| functions[at].1)
                .chain(wanted.is_empty().then_some("---\nname: empty\n...\n"));
            let reply = self.run(&gisel_random::file(texts), flags, times * self.seconds)?;
            let suspect = names.iter().position(|&name| Some(name) == reply.function_at_fault());
            Result::Ok((reply, suspect))
        };
        let answer = self.cached((functions, flags), || {
            let Isolated { rest, culprits } = isolate((0..functions.len()).collect(), run)?;
            Ok(answer(
                rest,
                &names,
                culprits.iter().map(|(at, reply)| (names[*at].to_owned(), cause(reply))).collect(),
            ))
        })?;
        outcomes(answer, &names, dialect)
    }

    fn run(&self, mir: &str, flags: &[String], seconds: u32) -> Result<Reply> {
        // At the soft limit llc prints the function that it is working on; the hard one is a backstop.
        let script = format!(
            "ulimit -c 0; ulimit -v {MEMORY_KIB}; ulimit -t {}; ulimit -S -t {seconds}; exec \"$@\"",
            seconds + 2
        );
        let words = ["sh", "-c", &script, "sh"]
            .into_iter()
            .chain(self.command.iter().chain(flags).map(String::as_str))
            .chain(FLAGS);
        workspace::run(&Vec::from_iter(words), mir).map(Reply::from)
    }

    fn cached(&self, key: impl Hash, compute: impl FnOnce() -> Result<Answer>) -> Result<Answer> {
        let Some(folder) = &self.cache else { return compute() };
        let path = folder.join(digest(&key));
        if let Ok(json) = fs::read(&path) {
            return Ok(serde_json::from_slice(&json)?);
        }
        let (answer, mut file) = (compute()?, tempfile::NamedTempFile::new_in(folder)?);
        file.write_all(&serde_json::to_vec(&answer)?)?;
        Ok(file.persist(path).map(|_| answer)?)
    }
}

/// If the `last` run failed too, that is the cause for all of `names` that have none.
fn answer(last: Reply, names: &[&str], mut causes: HashMap<String, String>) -> Answer {
    if last.is_fine() {
        return (last.output, causes);
    }
    names.iter().for_each(|&name| _ = causes.entry(name.to_owned()).or_insert_with(|| cause(&last)));
    (String::new(), causes)
}

fn cause(reply: &Reply) -> String {
    if reply.exit == Exit::Hung {
        "out of time".to_owned()
    } else {
        reply.cause().trim_start_matches("llc ").to_owned()
    }
}

fn outcomes((output, causes): Answer, names: &[&str], dialect: &Dialect) -> Result<Vec<Outcome>> {
    let module = Module::split("the output", output)?;
    let documents: HashMap<&str, _> = module.documents().iter().map(|it| (it.name(), it)).collect();
    let missing = |name: &str| {
        Outcome::Broke(causes.get(name).map_or("missing from the output", String::as_str).to_owned())
    };
    Ok(names
        .iter()
        .map(|name| documents.get(name).map_or_else(|| missing(name), |it| Outcome::of(it, dialect)))
        .collect())
}

fn digest(key: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

#[test]
fn a_breakdown_costs_only_the_function_that_caused_it() {
    /// Prints its input, unless one of three words in it makes it break down.
    const FRAGILE: &str = r#"input=$(cat); case $input in
        *NAMED*) echo "Running pass 'P' on function '@f1'" >&2; kill -SEGV $$;;
        *SILENT*) exit 1;;
        *ENDLESS*) while :; do :; done;;
        esac; echo "$input""#;
    let tool = Tool {
        command: ["sh", "-c", FRAGILE].map(String::from).to_vec(),
        release: 22,
        seconds: 1,
        cache: None,
    };
    let function = |(index, code)| {
        (format!("f{index}"), format!("---\nname: f{index}\nbody: |\n  bb.0:\n    {code}\n...\n"))
    };
    let functions =
        Vec::from_iter(["A", "NAMED", "SILENT", "B", "ENDLESS"].into_iter().enumerate().map(function));
    let outcomes = tool.legalize_each(
        &Vec::from_iter(functions.iter().map(|it| (&*it.0, &*it.1))),
        &[],
        &Dialect::default(),
    );
    let printed = Vec::from_iter(
        outcomes.unwrap().iter().map(|it| it.to_string().replace("bb.0:", "").trim().to_owned()),
    );
    assert_eq!(printed, ["A", "<crashes in the pass `P`>", "<refuses it>", "B", "<out of time>"]);
}
