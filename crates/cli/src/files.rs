//! Finds input files, and replaces output files whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use gisel_mir::{Diagnostic, Module};
use gisel_simulator::input;

/// Large enough that a file takes few system calls.
pub const BUFFER_BYTES: usize = 1 << 16;

/// The contents of a file.
#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Source, Diagnostic> {
        Ok(Source { name: path.display().to_string(), bytes: input::read_bytes(path, Module::MAX_BYTES)? })
    }
}

/// The given paths, with each folder replaced by its files of MIR and LLVM IR, of which it must have some.
pub fn inputs(paths: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let found = with_extensions(paths, &["mir", "ll", "bc"])?;
    match paths.first().filter(|_| found.is_empty()) {
        Some(folder) => Err(io::Error::other(format!("{} holds no .mir, .ll or .bc file", folder.display()))),
        None => Ok(found),
    }
}

/// The given paths, with each folder replaced by the files of these kinds in it and below it, in order.
pub fn with_extensions(paths: &[PathBuf], extensions: &[&str]) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let mut inside = Vec::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            if entry.file_type()?.is_dir()
                || entry.path().extension().is_some_and(|own| extensions.iter().any(|it| own == *it))
            {
                inside.push(entry.path());
            }
        }
        inside.sort();
        found.extend(with_extensions(&inside, extensions)?);
    }
    Ok(found)
}

/// Gives `path` what `write` writes. Until that has succeeded, the old contents stay.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, file);
        write(&mut buffered).and_then(|()| buffered.flush())
    };
    let replace = || {
        let old = fs::metadata(path).ok();
        // A device or a pipe cannot be replaced, and has no contents to lose.
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fill(&File::create(path)?);
        }
        let path = if old.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = path.parent().unwrap_or(&path);
        let new = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        old.map_or(Ok(()), |old| new.as_file().set_permissions(old.permissions()))?;
        fill(new.as_file())?;
        new.persist(&path).map(drop).map_err(|failed| failed.error)
    };
    replace()
        .map_err(|cause| io::Error::new(cause.kind(), format!("cannot write {}: {cause}", path.display())))
}
