//! Loads the rules while a large file is still being read.
//!
//! Which rules a file needs is known only from its IR, and loading them takes as long as reading
//! and splitting two megabytes. So another thread skims the file for the lines that decide.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use gisel_mir::Module;
use memchr::memmem::find;

use super::heap;
use crate::files::BUFFER_BYTES;
use crate::{Simulator, threads};

/// A smaller file is read before a thread has started.
const MIN_BYTES: u64 = 256 << 10;
/// How far the IR is skimmed.
const MAX_BYTES: u64 = 16 << 20;

/// Runs `read`, which reads `path`. Meanwhile `simulator` loads the subtarget of the first function
/// there. That only fills its cache, so a failure or a wrong guess costs nothing but time.
pub fn during<T>(simulator: &Simulator, path: &Path, read: impl FnOnce() -> T) -> T {
    let is_large = path
        .metadata()
        .is_ok_and(|file| file.is_file() && (MIN_BYTES..=Module::MAX_BYTES as u64).contains(&file.len()));
    if !is_large || simulator.threads() == 1 {
        return read();
    }
    let load = || {
        // The first worker thread inherits this heap.
        heap::make_room();
        let outline = outline(File::open(path).ok()?)?;
        Module::split("", outline).ok().inspect(|module| simulator.preload(module))
    };
    threads::alongside(read, 1, load).0
}

/// The file up to its first function's name, with only the lines that choose that function's
/// subtarget where llc wrote them.
fn outline(file: impl Read) -> Option<String> {
    let mut reader = BufReader::new(file.take(MAX_BYTES));
    let (mut outline, mut chunk) = (String::new(), Vec::with_capacity(2 * BUFFER_BYTES));
    let mut has_function = false;
    loop {
        chunk.clear();
        if reader.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut chunk).ok()? == 0 {
            return None;
        }
        reader.read_until(b'\n', &mut chunk).ok()?;
        // Most of the IR is the bodies of other functions.
        if has_function
            && ["attributes #", "name:", "---"].iter().all(|word| find(&chunk, word.as_bytes()).is_none())
        {
            continue;
        }
        for line in str::from_utf8(&chunk).ok()?.split_inclusive('\n') {
            if line.starts_with("name:") {
                return Some(outline + line);
            } else if ["---", "  target ", "  attributes "].iter().any(|start| line.starts_with(start)) {
                outline.push_str(line);
            } else if line.starts_with("  define ") && !std::mem::replace(&mut has_function, true) {
                outline.extend([line, "  }\n"]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outline_keeps_what_chooses_the_first_subtarget_wherever_chunks_end() {
        let (start, function) = ("--- |\n  target triple = \"t\"\n", "  define void @f() #0 {\n");
        let end = "  attributes #0 = { \"target-cpu\"=\"p\" }\n---\nname: f\n";
        let other = |padding| format!("  define void @g() {{\n    ; {}\n  }}\n", "x".repeat(padding));
        for padding in (0..200).step_by(3) {
            let others = other(BUFFER_BYTES)
                + &other(BUFFER_BYTES)
                + &other(BUFFER_BYTES - 1)
                + &other(BUFFER_BYTES - padding);
            let file = format!("{start}{function}    ret void\n  }}\n{others}{end}body: |\n---\nname: g\n");
            assert_eq!(outline(file.as_bytes()), Some(format!("{start}{function}  }}\n{end}")));
        }
        assert_eq!(outline(start.as_bytes()), None);
    }
}
