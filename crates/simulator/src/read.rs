//! Reads files, up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use gisel_mir::{Diagnostic, Module};
use gisel_rules::{RuleFiles, limits};

/// Reads rule files from the disk.
#[derive(Clone, Copy, Debug)]
pub struct DiskFiles;

impl RuleFiles for DiskFiles {
    fn read(&self, path: &Path) -> Result<Option<String>, Diagnostic> {
        path.exists().then(|| read_file(path, limits::TOTAL_BYTES)).transpose()
    }
}

/// [`Module::split`], with llc's options in the advice for text that is no MIR.
pub fn module(name: &str, text: impl Into<String>) -> Result<Module, Diagnostic> {
    let advice =
        "get MIR with `llc -global-isel -mtriple=TRIPLE -mcpu=CPU -stop-before=legalizer in.ll -o in.mir`";
    Module::split_or_advise(name, text, advice)
}

/// The text of a file of at most `limit` bytes.
pub fn read_file(path: &Path, limit: usize) -> Result<String, Diagnostic> {
    text(&path.display().to_string(), read_bytes(path, limit)?)
}

/// The contents of a file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>, Diagnostic> {
    let name = path.display().to_string();
    let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (size, file) = opened.map_err(|cause| unreadable(&name, &cause))?;
    read_stream_bytes(&name, file, size, limit)
}

/// The contents of a stream of at most `limit` bytes, of which `known_size` are sure to come.
pub fn read_stream_bytes(
    name: &str,
    stream: impl Read,
    known_size: u64,
    limit: usize,
) -> Result<Vec<u8>, Diagnostic> {
    let too_large = || Diagnostic::new(format!("{name} is larger than the limit of {} MiB", limit >> 20));
    if known_size > limit as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(known_size as usize + 1);
    stream.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(name, &cause))?;
    if bytes.len() > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

/// The contents of the file `name` as text.
pub fn text(name: &str, bytes: Vec<u8>) -> Result<String, Diagnostic> {
    String::from_utf8(bytes).map_err(|error| {
        let at = error.utf8_error().valid_up_to();
        let start = String::from_utf8_lossy(&error.as_bytes()[..at]);
        Diagnostic::at(name, &start, at..at, "this is not UTF-8 text")
    })
}

fn unreadable(name: &str, cause: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot read {name}: {cause}"))
}
