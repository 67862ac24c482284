//! Files and positions, as the protocol and as gisel name them.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gisel_mir::{Diagnostic, Location};
use gisel_rules::{Origin, without_dots};
use gisel_simulator::Subtarget;
use gisel_tools::cleanup::{Guard, Leftover, guarded};
use lsp_types::{Position, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tempfile::TempDir;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The path of `uri`. A file that has never been saved goes by its whole URI.
pub fn path(uri: &Uri) -> PathBuf {
    let path = uri.0.strip_prefix("file://").unwrap_or(&uri.0);
    without_dots(Path::new(&*percent_decode_str(path).decode_utf8_lossy()))
}

pub fn uri(path: &Path) -> Uri {
    format!("file://{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED)).into()
}

/// The offset of `position`, whose column counts UTF-16 units. Past the end of a line or of the text, it is that end.
pub fn offset(text: &str, position: Position) -> usize {
    let start: usize = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
    let (line, mut units) = (text[start..].lines().next().unwrap_or_default(), 0);
    let is_before = |c: &char| {
        units += c.len_utf16();
        units <= position.character as usize
    };
    start + line.chars().take_while(is_before).map(char::len_utf8).sum::<usize>()
}

pub fn range(text: &str, offsets: Range<usize>) -> lsp_types::Range {
    marked_range(text, &Diagnostic::at("", text, offsets, "")).unwrap_or_default()
}

/// What `marked` points at in `text`.
pub fn marked_range(text: &str, marked: &Diagnostic) -> Option<lsp_types::Range> {
    let position = |place: &Location| {
        let before = text.lines().nth(place.line - 1).unwrap_or_default().chars().take(place.column - 1);
        Position { line: place.line as u32 - 1, character: before.map(char::len_utf16).sum::<usize>() as u32 }
    };
    Some(lsp_types::Range { start: position(marked.location()?), end: position(marked.end()?) })
}

/// Copies of the built-in tables, which an editor can open. They last as long as the server.
pub struct BuiltInFiles {
    folder: TempDir,
    _guard: Guard,
}

impl BuiltInFiles {
    pub fn new() -> std::io::Result<BuiltInFiles> {
        let make = || tempfile::Builder::new().prefix("gisel-tables-").tempdir();
        let (folder, _guard) = guarded(make, |folder| Leftover::Path(folder.path().to_owned()))?;
        Ok(BuiltInFiles { folder, _guard })
    }

    /// The target's architecture and the file's own name, if `path` is one of the copies.
    pub fn origin_of<'p>(&self, path: &'p Path) -> Option<(&'p str, &'p str)> {
        path.strip_prefix(self.folder.path()).ok()?.to_str()?.split_once('/')
    }

    /// Where an editor finds what `marked` points at, in a file of `subtargets` or on the disk.
    pub fn locate(&self, marked: &Diagnostic, subtargets: &[Arc<Subtarget>]) -> Option<lsp_types::Location> {
        let name = &marked.location()?.file;
        let read =
            subtargets.iter().find_map(|it| Some((it, it.table().files().find(|file| file.0 == name)?)));
        let range = marked_range(read.map_or("", |(_, (_, text, _))| text), marked)?;
        let path = match read {
            Some((subtarget, (_, text, origin)))
                if origin == Origin::BuiltIn || Path::new(name).is_relative() =>
            {
                self.copy(&Path::new(subtarget.simulator().target().architecture()).join(name), text).ok()?
            }
            _ => Some(without_dots(Path::new(name))).filter(|path| path.is_absolute())?,
        };
        Some(lsp_types::Location { uri: uri(&path), range })
    }

    fn copy(&self, name: &Path, text: &str) -> std::io::Result<PathBuf> {
        let path = self.folder.path().join(name);
        if !path.exists() {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(&path, text)?;
            let mut permissions = fs::metadata(&path)?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(&path, permissions)?;
        }
        Ok(path)
    }
}
