//! `--watch`: runs a command again whenever one of its files is saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use clap::ArgMatches;
use gisel_mir::Diagnostic;

use crate::files;
use crate::io::{Io, Result, Status};
use crate::show::counted;

const INTERVAL: Duration = Duration::from_millis(200);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

/// When each file was last written, and its size. A file that is missing may yet appear.
type Snapshot = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

/// Calls `once` now and after each change, until the user interrupts it. `matches` are the command's arguments.
pub fn run(matches: &ArgMatches, io: &mut Io, once: impl Fn(&mut Io) -> Result<Status>) -> Result<Status> {
    let inputs = matches.ids().filter(|id| *id != "output");
    let paths = inputs.filter_map(|id| matches.try_get_many::<PathBuf>(id.as_str()).ok().flatten());
    let paths: Vec<PathBuf> = paths.flatten().cloned().collect();
    let output = matches.try_get_one::<PathBuf>("output").ok().flatten();
    if paths.iter().any(|path| path == Path::new("-")) {
        return Err(Diagnostic::new("--watch cannot read standard input again; name a file").into());
    }
    if !paths.iter().any(|path| path.exists()) {
        return Err(Diagnostic::new("--watch needs an input or a rule file to watch").into());
    }
    loop {
        let seen = snapshot(&paths, output);
        if io.stdout_is_terminal {
            write!(io.stdout, "{CLEAR_SCREEN}")?;
        }
        let status = once(io).unwrap_or_else(|error| io.report(error));
        io.stdout.flush()?;
        let files = counted(seen.values().flatten().count(), "file");
        writeln!(io.stderr, "exit status {}; watching {files}, until Ctrl-C", status as u8)?;
        // An editor may save in several steps, so the files must also have come to rest.
        let mut last = seen.clone();
        loop {
            thread::sleep(INTERVAL);
            let now = snapshot(&paths, output);
            if now != seen && now == last {
                break;
            }
            last = now;
        }
    }
}

fn snapshot(paths: &[PathBuf], output: Option<&PathBuf>) -> Snapshot {
    let mut pending = files::with_extensions(paths, &["mir", "ll", "bc"]).unwrap_or_else(|_| paths.to_vec());
    pending.retain(|path| paths.contains(path) || output.is_none_or(|output| !path.starts_with(output)));
    let mut snapshot = Snapshot::new();
    while let Some(path) = pending.pop() {
        let path = fs::canonicalize(&path).unwrap_or(path);
        let state = fs::metadata(&path).and_then(|it| Ok((it.modified()?, it.len()))).ok();
        if snapshot.insert(path.clone(), state).is_none() && path.extension().is_some_and(|it| it == "rules")
        {
            pending.extend(mentioned(&path));
        }
    }
    snapshot
}

/// The files that a rule file names in quotes. The loader cannot say which it includes while one has an error.
fn mentioned(rules: &Path) -> Vec<PathBuf> {
    let text = gisel_simulator::input::read_file(rules, gisel_rules::limits::TOTAL_BYTES).unwrap_or_default();
    let quoted = text.lines().flat_map(|line| line.split('"').skip(1).step_by(2));
    quoted.map(|name| rules.with_file_name(name)).filter(|path| path.is_file()).collect()
}
