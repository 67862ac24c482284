//! How rule files that have a path are read. This crate itself never touches a disk.

use std::path::{Component, Path, PathBuf};

use gisel_mir::Diagnostic;
use rustc_hash::FxHashSet;

use crate::limits;
use crate::syntax::named_files;

/// Gives rule files by path: from a disk, from an editor's buffers, or from a browser's memory.
/// A closure with the signature of [`read`](RuleFiles::read) is one.
pub trait RuleFiles: Send + Sync {
    /// The text of the file at `path`, `None` if there is no such file, or why it cannot be read.
    fn read(&self, path: &Path) -> Result<Option<String>, Diagnostic>;
}

impl<F: Fn(&Path) -> Result<Option<String>, Diagnostic> + Send + Sync> RuleFiles for F {
    fn read(&self, path: &Path) -> Result<Option<String>, Diagnostic> {
        self(path)
    }
}

/// `root`, and then every path that loading it can ask `files` for, whatever the processor and the release.
///
/// The files may have errors and cycles. A file that does not exist is listed too, even if a built-in one
/// stands in for it, since creating it would change the rules.
pub fn reachable_files(root: &Path, files: &dyn RuleFiles) -> Vec<PathBuf> {
    let (mut paths, mut seen) = (vec![root.to_owned()], FxHashSet::from_iter([without_dots(root)]));
    // Through a link to a folder, a cycle may never come back to the same path.
    let (mut next, mut texts) = (0, 0);
    while let Some(path) = paths.get(next).filter(|_| texts < limits::FILES).cloned() {
        next += 1;
        let Ok(Some(text)) = files.read(&path) else { continue };
        texts += 1;
        let named = named_files(&text).into_iter().map(|name| path.with_file_name(name));
        paths.extend(named.filter(|path| seen.insert(without_dots(path))));
    }
    paths
}

/// `path` without its `.` and `folder/..`, to tell whether two paths are the same.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    plain
}
