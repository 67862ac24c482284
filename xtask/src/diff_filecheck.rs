//! `cargo xtask diff-filecheck`: our FileCheck against LLVM's, on mutated checks and outputs.
//!
//! A case starts as a few lines of random MIR and directives made from them, most of which hold.
//! Then the directives, the output or both are damaged a little.

use std::fs;

use fastrand::Rng;
use gisel_filecheck::{CheckOptions, Checks, Source};
use gisel_random::Generator;
use gisel_tools::process::Exit;
use rayon::prelude::*;

use crate::{Result, workspace};

#[rustfmt::skip]
const REGEXES: &[&str] = &[
    ".*", ".+", "[^ ]+", "[^,]*", "[[:graph:]]+", "[%$a-zA-Z0-9_:(]+.?", "(%|%[0-9]+|.+)", "(.|..|...)+", ".{1,40}",
    "[^=]*=?[^=]*", "[[:space:]]*[^[:space:]]+", "(G_[A-Z]+|COPY)?[^ ]*", "^.*", ".*$", "\\%?.*", "[]a-z-]*.*",
];
const SPLINTERS: &[&str] = &[
    "{{", "}}", "[[", "]]", "[", "]", "(", ")", "{", "|", "*", "+", "?", "^", "$", "\\", ":", "-", "_", " ",
    "\t", "\n", "\r\n", "0", "1", "é", "-NOT", "-NEXT", "-DAG", "A:", "COM: ", "RUN: ", "[[V0]]", "{2}",
];
const SUFFIXES: &[&str] = &["", "-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL", "-EMPTY", "-COUNT-2"];
const FLAGS: &[&str] =
    &["--match-full-lines", "--enable-var-scope", "--allow-empty", "--implicit-check-not=G_TRUNC"];

#[derive(clap::Args)]
pub struct Args {
    /// Chooses the cases
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many cases
    #[arg(long, default_value_t = 5000)]
    count: u64,
    /// The reference
    #[arg(long, default_value = "FileCheck-22")]
    filecheck: String,
}

struct Case {
    flags: Vec<String>,
    checks: String,
    output: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Agreement {
    BothPass,
    BothFail,
    /// The case uses something that we refuse by name, and the reference passes it.
    Unsupported,
    /// The reference crashed or hung.
    NoReference,
    Differ,
}

pub fn run(args: &Args) -> Result<bool> {
    let generator = Generator::new(args.seed);
    let verdicts = (0..args.count).into_par_iter().map(|index| {
        let mut rng = Rng::with_seed(Rng::with_seed(args.seed).u64(..) ^ index).fork();
        Case::new(&mut rng, &generator.program(index).text).judge(&args.filecheck, index)
    });
    let verdicts = verdicts.collect::<Result<Vec<_>>>()?;
    let count = |verdict| verdicts.iter().filter(|&&other| other == verdict).count();
    let [pass, fail, differ] = [Agreement::BothPass, Agreement::BothFail, Agreement::Differ].map(count);
    let [unsupported, lost] = [Agreement::Unsupported, Agreement::NoReference].map(count);
    println!("{} cases: {pass} pass in both, {fail} fail in both, {differ} differ", args.count);
    println!("we refuse {unsupported} as unsupported, and the reference breaks down on {lost}");
    Ok(differ == 0 && pass > 0 && fail > 0)
}

impl Case {
    fn new(rng: &mut Rng, program: &str) -> Case {
        let lines: Vec<&str> = program.lines().skip(rng.usize(..6)).take(rng.usize(2..14)).collect();
        let mut flags = vec!["--check-prefixes=A,A-B".to_owned()];
        flags.extend(FLAGS.iter().filter(|_| rng.u32(..10) == 0).map(|&flag| flag.to_owned()));
        let mut case = Case { flags, checks: directives(rng, &lines), output: lines.join("\n") + "\n" };
        for _ in 0..rng.u32(..3) {
            mutate(if rng.bool() { &mut case.checks } else { &mut case.output }, rng);
        }
        // LLVM misreads a directive whose colon is the file's last byte. We do not follow it there.
        case.checks.extend(case.checks.ends_with(':').then_some('\n'));
        case
    }

    fn judge(&self, reference: &str, index: u64) -> Result<Agreement> {
        let parent = workspace::output_folder("diff-filecheck")?;
        let mut folder = tempfile::Builder::new().prefix(&format!("{index}-")).tempdir_in(parent)?;
        let checks = folder.path().join("checks");
        fs::write(&checks, &self.checks)?;
        fs::write(folder.path().join("output"), &self.output)?;
        let command = [reference, &checks.to_string_lossy(), "--dump-input=never"].map(String::from);
        let theirs = workspace::run_limited(&[&command, &self.flags[..]].concat(), &self.output, 2)?.exit;
        if theirs == Exit::Status(127) {
            return Err(format!("cannot run {reference}").into());
        }
        let (options, _) = CheckOptions::from_args(&self.flags)?;
        let ours =
            Checks::parse(Source::new("checks", &self.checks), &options).and_then(|c| c.verify(&self.output));
        Ok(match (ours, theirs == Exit::Status(0)) {
            _ if !matches!(theirs, Exit::Status(_)) => Agreement::NoReference,
            (Ok(()), true) => Agreement::BothPass,
            (Err(_), false) => Agreement::BothFail,
            (Err(error), true) if error.message().contains("not supported") => Agreement::Unsupported,
            (ours, _) => {
                folder.disable_cleanup(true);
                let ours = ours.map_or_else(|error| error.to_string(), |()| "passes".into());
                println!("{} {}", folder.path().display(), self.flags.join(" "));
                println!("{reference}: {theirs:?}\nours: {ours}");
                Agreement::Differ
            }
        })
    }
}

/// Directives of every kind that describe `lines`.
fn directives(rng: &mut Rng, lines: &[&str]) -> String {
    let mut found: Vec<String> = Vec::new();
    let mut registers = Vec::new();
    let mut follows = false;
    for line in lines {
        let words: Vec<&str> = line.split_whitespace().collect();
        let mut add = |suffix: &str, pattern: String| {
            let prefix = if found.len().is_multiple_of(2) { "A" } else { "A-B" };
            found.push(format!("; {prefix}{suffix}: {pattern}"));
        };
        let (kind, next) = (rng.u32(..12), if follows { "-NEXT" } else { "" });
        follows = !words.is_empty() && kind > 2;
        match kind {
            _ if words.is_empty() => add("-EMPTY", String::new()),
            0 => add("-NOT", pattern(rng, &["G_ADD", "%1,"], &mut registers)),
            1 | 2 => {
                let (first, second) = words.split_at(words.len() / 2);
                for part in [second, first].into_iter().filter(|part| !part.is_empty()) {
                    add("-DAG", pattern(rng, part, &mut registers));
                }
            }
            3 => add("-LABEL", words.join(" ")),
            4 if words.len() > 1 => {
                let (first, second) = words.split_at(rng.usize(1..words.len()));
                add(next, pattern(rng, first, &mut registers));
                add("-SAME", pattern(rng, second, &mut registers));
            }
            5 => add(&format!("-COUNT-{}", line.matches('%').count().max(1)), "{{%|[a-z.-]{3}.*$}}".into()),
            6 => add("", pattern(rng, &words, &mut registers)),
            _ => add(next, pattern(rng, &words, &mut registers)),
        }
    }
    found.join("\n") + "\n"
}

/// The words, with variables for registers and a regex here and there.
fn pattern(rng: &mut Rng, words: &[&str], registers: &mut Vec<String>) -> String {
    let parts = words.iter().map(|&word| {
        let digits =
            word.strip_prefix('%').map_or(0, |rest| rest.bytes().take_while(u8::is_ascii_digit).count());
        let regex = REGEXES[rng.usize(..REGEXES.len())];
        match rng.u32(..12) {
            0 => format!("{{{{{regex}}}}}"),
            1 => format!("[[$W:{regex}]]"),
            _ if digits == 0 => word.to_owned(),
            _ => {
                let (register, rest) = word.split_at(digits + 1);
                if let Some(index) = registers.iter().position(|known| known == register) {
                    return format!("[[V{index}]]{rest}");
                }
                registers.push(register.to_owned());
                format!("[[V{}:%[0-9]+]]{rest}", registers.len() - 1)
            }
        }
    });
    parts.collect::<Vec<_>>().join(" ")
}

fn mutate(text: &mut String, rng: &mut Rng) {
    let mut lines: Vec<String> = text.split('\n').map(String::from).collect();
    let (index, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    let line = &mut lines[index];
    let at = line.floor_char_boundary(rng.usize(..=line.len()));
    let suffix = SUFFIXES[rng.usize(..SUFFIXES.len())];
    match rng.u32(..9) {
        0 => drop(lines.remove(index)),
        1 => lines.swap(index, other),
        2 => lines.insert(other, lines[index].clone()),
        3 => line.truncate(at),
        4 => line.replace_range(at..line.ceil_char_boundary(at + 1), ""),
        5 => *line = format!("; A{suffix}:{}", line.split_once(':').unwrap_or_default().1),
        _ => line.insert_str(at, SPLINTERS[rng.usize(..SPLINTERS.len())]),
    }
    *text = lines.join("\n");
}
