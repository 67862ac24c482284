//! Loads the rules while a large file is still being read.
//!
//! Which rules a file needs is known only from its IR, and loading them takes as long as reading
//! and splitting two megabytes. So another thread skims the file for the lines that decide.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use gisel_mir::Module;

use super::heap;
use super::io::Io;
use crate::files::BUFFER_BYTES;
use crate::{Simulator, threads};

/// A smaller file is read before a thread has started.
const MIN_BYTES: u64 = 256 << 10;
/// How far the IR is skimmed.
const MAX_BYTES: u64 = 16 << 20;

/// Runs `read`, which reads `path`. Meanwhile `simulator` loads the subtarget of the first function
/// there. That only fills its cache, so a failure or a wrong guess costs nothing but time.
pub fn during<T>(simulator: &Simulator, path: &Path, io: &mut Io, read: impl FnOnce(&mut Io) -> T) -> T {
    let is_large = path
        .metadata()
        .is_ok_and(|file| file.is_file() && (MIN_BYTES..=Module::MAX_BYTES as u64).contains(&file.len()));
    if !is_large || simulator.threads() == 1 {
        return read(io);
    }
    let is_process = io.is_process;
    let load = || {
        if is_process {
            // The first worker thread inherits this heap.
            heap::use_huge_pages();
        }
        let module = Module::split("", outline(File::open(path).ok()?)?).ok()?;
        simulator.subtarget_for(&module, module.documents().first()?).ok()
    };
    threads::alongside(|| read(io), 1, load).0
}

/// The file up to its first function's name, with only the lines that choose that function's
/// subtarget where llc wrote them.
fn outline(file: impl Read) -> Option<String> {
    let mut reader = BufReader::new(file.take(MAX_BYTES));
    let (mut outline, mut chunk, mut has_function) = (String::new(), Vec::new(), false);
    loop {
        chunk.clear();
        reader
            .by_ref()
            .take(BUFFER_BYTES as u64)
            .read_to_end(&mut chunk)
            .ok()
            .filter(|&length| length > 0)?;
        reader.read_until(b'\n', &mut chunk).ok()?;
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &chunk) {
            let line = &chunk[std::mem::replace(&mut start, end + 1)..=end];
            let is_name = line.starts_with(b"name:");
            let is_function = line.starts_with(b"  define ") && !std::mem::replace(&mut has_function, true);
            if is_name
                || is_function
                || line.starts_with(b"---")
                || line.starts_with(b"  target ")
                || line.starts_with(b"  attributes ")
            {
                outline.extend([str::from_utf8(line).ok()?, if is_function { "  }\n" } else { "" }]);
            }
            if is_name {
                return Some(outline);
            }
        }
    }
}
