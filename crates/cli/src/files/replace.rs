//! Replaces a file, whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use gisel_tools::cleanup::{Leftover, guarded};

use super::identity::resolved;

/// Large enough that a file takes few system calls.
pub const BUFFER_BYTES: usize = 1 << 16;

/// Refuses a path that is a folder or a read-only file. Renaming would replace the latter all the same.
pub fn check_writable(path: &Path) -> io::Result<()> {
    let outcome = match fs::metadata(path) {
        _ if path.to_string_lossy().ends_with(std::path::is_separator) => {
            Err(io::Error::other("it names a folder"))
        }
        Ok(old) if old.is_dir() => Err(io::Error::other("it is a folder")),
        Ok(old) if old.is_file() && old.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(old) if old.is_file() => File::options().write(true).open(path).map(drop),
        _ => Ok(()),
    };
    outcome.map_err(|cause| cannot_write(path, &cause))
}

/// Gives `path` these `parts`. Until all are written, the old contents stay.
pub fn replace(path: &Path, parts: &[&str]) -> io::Result<()> {
    check_writable(path)?;
    let fill = |file: &File| {
        let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, file);
        parts.iter().try_for_each(|part| buffered.write_all(part.as_bytes())).and_then(|()| buffered.flush())
    };
    let write = || {
        let old = fs::metadata(path).ok();
        // A device or a pipe cannot be replaced, and what the shell has opened is for the shell to truncate.
        let is_open = ["/dev/fd", "/dev/stderr", "/proc/self/fd"].iter().any(|it| path.starts_with(it));
        if is_open || old.as_ref().is_some_and(|old| !old.is_file()) {
            return fill(&File::options().append(true).open(path)?);
        }
        let path = resolved(path);
        let make = || {
            tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))
        };
        let (new, _guard) = guarded(make, |new| Leftover::Path(new.path().to_owned()))?;
        old.map_or(Ok(()), |old| new.as_file().set_permissions(old.permissions()))?;
        fill(new.as_file())?;
        new.persist(&path).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|cause| cannot_write(path, &cause))
}

fn cannot_write(path: &Path, cause: &io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot write {}: {cause}", path.display()))
}
