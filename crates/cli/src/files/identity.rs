//! Tells whether two paths lead to one file.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// As many links as an operating system follows in one path.
const MAX_LINKS: usize = 40;

/// What two paths share if they lead to one file, by whatever links. The file need not exist yet.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Identity {
    #[cfg(unix)]
    Inode(u64, u64),
    Path(PathBuf),
}

impl Identity {
    /// `None` for a device or a pipe, which has no contents to lose.
    pub fn of(path: &Path) -> Option<Identity> {
        match fs::metadata(path).or_else(|_| fs::metadata(resolved(path))) {
            Ok(found) if !found.is_file() && !found.is_dir() => None,
            #[cfg(unix)]
            Ok(found) => Some(Identity::Inode(
                std::os::unix::fs::MetadataExt::dev(&found),
                std::os::unix::fs::MetadataExt::ino(&found),
            )),
            _ => Some(Identity::Path(resolved(path))),
        }
    }
}

/// The absolute path without links that `path` has, or will have once it is made.
pub fn resolved(path: &Path) -> PathBuf {
    fn resolve(path: &Path, links: usize) -> PathBuf {
        let (Err(_), Some(parent), Some(last)) =
            (fs::canonicalize(path), path.parent(), path.components().next_back())
        else {
            return fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        };
        let mut resolved = resolve(parent, links);
        match (last, fs::read_link(resolved.join(last))) {
            (Component::ParentDir, _) => _ = resolved.pop(),
            (_, Ok(target)) if links > 0 => resolved = resolve(&resolved.join(target), links - 1),
            _ => resolved.push(last),
        }
        resolved
    }
    resolve(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), MAX_LINKS)
}
