//! The keys and attributes that not every release has.

use super::Parser;
use super::cursor::Parsed;
use crate::text::module::Entry;
use crate::{Diagnostic, KeyState, Spelling};

impl Parser<'_> {
    /// Refuses those of a later release, and leaves out those of an earlier one.
    pub(super) fn check_keys(&mut self, entries: &[Entry]) -> Parsed<()> {
        let (spelling, header) = (self.dialect.spelling(), &mut self.function.header);
        // Old releases print the two shrink-wrapping points as strings, and newer ones want lists. All
        // accept their absence.
        for path in ["frameInfo.savePoint", "frameInfo.restorePoint"] {
            if header.get(path) == Some("") {
                header.remove(path);
            }
        }
        for path in spelling.keys(KeyState::Dropped) {
            if header.contains(path) {
                header.remove(path);
            }
        }
        let is_present = |path: &&str| match path.strip_prefix(Spelling::ATTRIBUTES) {
            Some(key) => header.ir().is_some_and(|ir| ir.attribute(key).is_some()),
            None => header.contains(path),
        };
        let unknown = spelling.keys(KeyState::Unknown).find(is_present);
        let Some((name, key)) = unknown.and_then(|path| path.split_once('.')) else { return Ok(()) };
        let message = format!("`{key}` belongs to a later release of LLVM");
        let error = match entries.iter().find(|entry| entry.key == name) {
            Some(entry) => self.entry_error(entry, message),
            None => self.document.error(message),
        };
        Err(spelling.later_release_advice.iter().fold(error, Diagnostic::with_help))
    }
}
