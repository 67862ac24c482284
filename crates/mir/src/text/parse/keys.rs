//! The keys and attributes that not every release has.

use std::sync::Arc;

use super::Parser;
use super::cursor::Parsed;
use crate::header::Node;
use crate::text::module::Entry;
use crate::{Diagnostic, KeyState, Spelling};

impl Parser<'_> {
    /// Refuses those of a later release, and leaves out those of an earlier one.
    pub(super) fn check_keys(&mut self, entries: &[Entry]) -> Parsed<()> {
        let (spelling, header) = (self.dialect.spelling(), &mut self.function.header);
        for (name, key) in spelling.keys(KeyState::Dropped) {
            if let Some(section) = header.sections.iter_mut().find(|section| section.key == name)
                && section.value.get(key).is_some()
                && let Node::Map(keys) = Arc::make_mut(section).edit()
            {
                keys.retain(|(other, _)| other != key);
            }
        }
        let is_present = |&(name, key): &(&str, &str)| match name {
            Spelling::ATTRIBUTES => header.ir().is_some_and(|ir| ir.attribute(key).is_some()),
            _ => {
                header.sections.iter().any(|section| section.key == name && section.value.get(key).is_some())
            }
        };
        let Some((name, key)) = spelling.keys(KeyState::Unknown).find(is_present) else { return Ok(()) };
        let message = format!("`{key}` belongs to a later release of LLVM");
        let error = match entries.iter().find(|entry| entry.key == name) {
            Some(entry) => self.entry_error(entry, message),
            None => self.document.error(message),
        };
        Err(spelling.later_release_advice.iter().fold(error, Diagnostic::with_help))
    }
}
