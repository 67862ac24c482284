//! Runs the `console` blocks of the README and the docs from the repository's root, and compares
//! what they print. With `GISEL_BLESS=1` it rewrites the output that differs instead.
//!
//! A command follows `$ `. It is `cat FILE`, or `gisel` commands with `|` between; one that needs any
//! other program is not run. In its output, a line of `...` stands for any lines. The width of blanks
//! and of rules, and the line numbers in built-in tables, may differ.
//!
//! Commands that name a `.ll` file or machine code need llc-22, and those that prove need z3. They have a test of their own, which CI runs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use regex_lite::Regex;
use walkdir::WalkDir;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[test]
fn commands_print_what_the_pages_show() {
    compare_transcripts(false);
}

#[test]
#[ignore = "needs llc-22"]
fn commands_that_need_llc_print_what_the_pages_show() {
    compare_transcripts(true);
}

fn needs_llc(command: &str) -> bool {
    let is_sign = |word: &str| word.ends_with(".ll") || ["asm", "--asm"].contains(&word);
    let proves = command.contains("gisel verify") && !command.contains("--no-prove");
    proves || command.contains("gisel") && command.split_whitespace().any(is_sign)
}

fn compare_transcripts(with_llc: bool) {
    let docs = WalkDir::new(root().join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let pages = docs.chain([root().join("README.md")]);
    let (mut compared, mut faults) = (0, Vec::new());
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        let mut blessed = text.clone();
        for (shown, command, expected) in transcripts(&text) {
            let Some(actual) = (needs_llc(&command) == with_llc).then(|| run(&command)).flatten() else {
                continue;
            };
            compared += 1;
            if !agrees(&lines(expected), &lines(&actual)) {
                blessed = blessed.replace(&format!("{shown}{expected}"), &format!("{shown}{actual}"));
                faults.push(format!("{}: {command}\nshows:\n{expected}prints:\n{actual}", page.display()));
            }
        }
        if env::var_os("GISEL_BLESS").is_some() && blessed != text {
            fs::write(&page, blessed).unwrap();
        }
    }
    assert!(faults.is_empty(), "{}\nGISEL_BLESS=1 rewrites the pages", faults.join("\n"));
    assert!(compared >= if with_llc { 5 } else { 10 });
}

#[test]
fn the_comparison_notices_a_difference() {
    let same = |shown, printed| agrees(&lines(shown), &lines(printed));
    assert!(same("a  b\n...\nbase/x.rules:1\n", "a b\nc\nd\nbase/x.rules:20\n"));
    assert!(
        !same("a\n...\nb\n", "a\nc\n") && !same("a\n", "a\nb\n") && !same("docs/x.rules:1", "docs/x.rules:2")
    );
}

/// Each command as it is shown, the same on one line, and its output.
fn transcripts(page: &str) -> Vec<(&str, String, &str)> {
    let prompt = Regex::new(r"(?m)^\$ ((?:.*\\\n)*.*)\n").unwrap();
    let mut transcripts = Vec::new();
    for block in page.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0) {
        for (command, output) in prompt.captures_iter(block).zip(prompt.split(block).skip(1)) {
            transcripts.push((command.get(0).unwrap().as_str(), command[1].replace("\\\n", " "), output));
        }
    }
    transcripts
}

/// The output of a pipeline, then its errors.
fn run(pipeline: &str) -> Option<String> {
    let words = shlex::split(pipeline).unwrap();
    let commands: Vec<&[String]> = words.split(|word| word == "|").collect();
    if commands.iter().any(|command| !["cat", "gisel"].contains(&&*command[0])) {
        return None;
    }
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    for command in commands {
        if command[0] == "cat" {
            output = fs::read(root().join(&command[1])).unwrap();
            continue;
        }
        let mut gisel = Command::new(env!("CARGO_BIN_EXE_gisel"));
        gisel.args(&command[1..]).current_dir(root());
        let mut child =
            gisel.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&output).unwrap();
        let ended = child.wait_with_output().unwrap();
        output = ended.stdout;
        errors.extend(ended.stderr);
    }
    Some(String::from_utf8([output, errors].concat()).unwrap())
}

fn lines(text: &str) -> Vec<String> {
    let place = Regex::new(r"(\S+\.rules):\d+").unwrap();
    let is_own_file = |name: &str| name.starts_with("docs/");
    let text = place.replace_all(text, |found: &regex_lite::Captures| {
        found[usize::from(!is_own_file(&found[1]))].to_owned()
    });
    let words = |line: &str| line.replace('─', " ").split_whitespace().collect::<Vec<_>>().join(" ");
    text.lines().map(words).filter(|line| !line.is_empty()).collect()
}

fn agrees(shown: &[String], printed: &[String]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((gap, rest)) if gap == "..." => {
            (0..=printed.len()).any(|skipped| agrees(rest, &printed[skipped..]))
        }
        Some((line, rest)) => printed.first() == Some(line) && agrees(rest, &printed[1..]),
    }
}
