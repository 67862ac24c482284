//! Reads text up to a limit, and replaces files whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use gisel_mir::Diagnostic;

/// Large enough that a file takes few system calls.
pub const BUFFER_BYTES: usize = 1 << 16;

/// The text of a file of at most `limit` bytes.
pub fn read_file(path: &Path, limit: usize) -> Result<String, Diagnostic> {
    let name = path.display().to_string();
    let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (size, file) = opened.map_err(|cause| unreadable(&name, &cause))?;
    read_stream(&name, file, size, limit)
}

/// The given paths, with each folder replaced by the `.mir` files in it and below it, in order.
pub fn mir_files(paths: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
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
                || entry.path().extension().is_some_and(|extension| extension == "mir")
            {
                inside.push(entry.path());
            }
        }
        inside.sort();
        found.extend(mir_files(&inside)?);
    }
    Ok(found)
}

/// The text of a stream of at most `limit` bytes, of which `known_size` are sure to come.
pub fn read_stream(
    name: &str,
    stream: impl Read,
    known_size: u64,
    limit: usize,
) -> Result<String, Diagnostic> {
    let too_large = || Diagnostic::new(format!("{name} is larger than the limit of {} MiB", limit >> 20));
    if known_size > limit as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(known_size as usize + 1);
    stream.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(name, &cause))?;
    if bytes.len() > limit {
        return Err(too_large());
    }
    String::from_utf8(bytes).map_err(|error| {
        let at = error.utf8_error().valid_up_to();
        Diagnostic::at(
            name,
            &String::from_utf8_lossy(&error.as_bytes()[..at]),
            at..at,
            "this is not UTF-8 text",
        )
    })
}

fn unreadable(name: &str, cause: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot read {name}: {cause}"))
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
