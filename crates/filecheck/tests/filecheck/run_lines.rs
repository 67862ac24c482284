//! RUN lines against a host that has no file system.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;

use gisel_filecheck::{Error, Host, Output, Script, Source};

/// `echo` prints its input and then its arguments; `fail` complains; `crash` crashes.
#[derive(Default)]
struct Toy(RefCell<HashMap<String, Vec<u8>>>);

impl Host for Toy {
    fn run(&self, name: &str, args: &[String], stdin: &[u8]) -> io::Result<Output> {
        let stdout = [stdin, args.join(",").as_bytes()].concat();
        Ok(match name {
            "echo" => Output { status: Some(0), stdout, stderr: vec![] },
            "fail" => Output { status: Some(1), stdout: b"out".into(), stderr: b"err ".into() },
            _ => Output::default(),
        })
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.borrow().get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn write(&self, path: &str, contents: &[u8]) -> io::Result<()> {
        self.0.borrow_mut().insert(path.into(), contents.into());
        Ok(())
    }
}

fn run(text: &str) -> Result<(), Error> {
    let script = Script::parse(Source::new("my dir/a.mir", text), &["echo", "fail", "crash"], "tmp")?;
    let host = Toy::default();
    script.lines().iter().try_for_each(|line| line.run(&host))
}

#[test]
fn pipelines_pass() {
    for text in [
        "RUN: echo %s 'a | b' %S 5%% | FileCheck %s\nCHECK: my dir/a.mir,a | b,my dir,5%",
        "RUN: echo a|echo b \\\r\nRUN:  c | FileCheck -check-prefix X %s\r\nX: ab,c",
        "RUN: not fail 2>&1| FileCheck %s\nCHECK: err out",
        "RUN: not fail 2> %t.err >%t\nRUN: FileCheck %s < %t.err\nCHECK: err\nCHECK-NOT: out",
        "RUN: not fail 2>&1 >/dev/null | FileCheck %s\nCHECK: err\nCHECK-NOT: out",
        "RUN: echo a2>%t\nRUN: echo < %t | FileCheck %s\nCHECK: a2",
        "RUN: echo a | not FileCheck %s\nCHECK: b",
        "RUN: echo a | FileCheck %s\nCHECK: a\nCHECK-OLD-LABEL: b\nCHECK-OLD: b",
    ] {
        assert_eq!(run(text), Ok(()), "{text}");
    }
}

#[test]
fn faults_are_named() {
    for (text, cause) in [
        ("CHECK: a", "no RUN line"),
        ("RUN: fail | FileCheck %s\nCHECK: out", "exit status 1"),
        ("RUN: not echo", "`not` expects"),
        ("RUN: not crash", "crashed"),
        ("RUN: echo a | not FileCheck %s\nCHECK: a", "`not` expects"),
        ("RUN: echo a | not FileCheck %s", "checks nothing"),
        ("RUN: echo a | FileCheck %s --check-prefixes=A,B\nA: a", "`B` checks nothing"),
        ("RUN: echo a | FileCheck %s\nCHECK: a\nCHECK-NXET: b", "`CHECK-NXET` is no directive"),
        ("RUN: echo a | FileCheck %s --ignore-case", "`--ignore-case` is not supported"),
        ("RUN: echo a | FileCheck", "one file"),
        ("RUN: sed s/a/b/", "`sed` is not supported"),
        ("RUN: echo && echo", "`&&` is not supported"),
        ("RUN: echo > %s", "cannot go to `%s`"),
        ("RUN: echo < %t", "cannot read tmp"),
        ("RUN: echo |", "command is missing"),
        ("RUN: echo 'a", "quote"),
        ("RUN: echo \\", "continues"),
    ] {
        let error = run(text).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
