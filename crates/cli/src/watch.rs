//! `--watch`: runs a command again whenever one of its files is saved.

use std::thread;
use std::time::Duration;

use gisel_mir::counted;

use crate::files::Files;
use crate::io::{Io, Result, Status, refuse};

const INTERVAL: Duration = Duration::from_millis(20);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

/// Calls `once` on the files that `find` gives, now and after each change, until the user interrupts it.
pub fn run(
    find: impl Fn() -> Result<Files>,
    once: impl Fn(&Files, &mut Io) -> Result<Status>,
    io: &mut Io,
) -> Result<Status> {
    let mut files = find()?;
    if files.reads_standard_input() {
        return refuse("--watch cannot read standard input again; name a file");
    }
    if files.stamps().values().all(Option::is_none) {
        return refuse("--watch needs an input or a rule file to watch");
    }
    loop {
        let mut seen = files.stamps();
        if io.stdout_is_terminal {
            write!(io.stdout, "{CLEAR_SCREEN}")?;
        }
        let status = once(&files, io).unwrap_or_else(|error| io.report(error));
        seen.extend(files.written());
        io.stdout.flush()?;
        let count = counted(seen.values().flatten().count(), "file");
        writeln!(io.stderr, "exit status {}; watching {count}, until Ctrl-C", status as u8)?;
        // An editor may save in several steps, so the files must also have come to rest.
        let mut last = seen.clone();
        loop {
            thread::sleep(INTERVAL);
            let now = files.stamps();
            if now != seen && now == last {
                match find() {
                    Ok(found) => break files = found,
                    Err(error) => (_, seen) = (io.report(error), now.clone()),
                }
            }
            last = now;
        }
    }
}
