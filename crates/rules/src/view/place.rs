//! Where a part of a declaration stands.

use gisel_mir::Diagnostic;

use crate::Table;
use crate::source::{Role, Span};
use crate::syntax::Item;

/// A stretch of a rule file.
#[derive(Clone, Copy)]
pub struct Place<'a>(pub(super) &'a Table, pub(super) Span);

impl<'a> Place<'a> {
    /// The name of its file.
    pub fn file(self) -> &'a str {
        &self.0.sources.source(self.1).name
    }

    /// Whether both are in one reading of one file.
    pub fn shares_file_with(self, other: Place<'_>) -> bool {
        self.1.file == other.1.file
    }

    /// Whether its file is one of the target's own tables, not an overlay.
    pub fn is_built_in(self) -> bool {
        self.0.sources.source(self.1).role != Role::Overlay
    }

    /// Whether its file is one of LLVM's generic lowerings.
    pub fn is_in_prelude(self) -> bool {
        self.0.sources.source(self.1).role == Role::Prelude
    }

    /// The line on which it starts, without its comment.
    pub fn line(self) -> &'a str {
        let text = &self.0.sources.source(self.1).text;
        let start = text[..self.1.start as usize].rfind('\n').map_or(0, |end| end + 1);
        text[start..].split(['\n', '#']).next().unwrap_or_default().trim_start_matches('\u{feff}').trim()
    }

    /// The lines of comment just above its line, without their `#`.
    pub fn comment(self) -> Vec<&'a str> {
        self.0.sources.source(self.1).comment(self.1)
    }

    /// An error whose caret points here.
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        self.0.sources.error(self.1, message)
    }
}

/// What a declaration without a view of its own is, and where it starts. `None` if it changes no code.
pub(super) fn describe(item: &Item) -> Option<(&'static str, Span)> {
    Some(match item {
        Item::Include(_) | Item::Release(..) | Item::RefuseRelease(..) => return None,
        Item::Let(_) | Item::If(..) | Item::Rules(..) | Item::Expand(_) => return None,
        Item::Lower(..) | Item::Custom(..) | Item::Intrinsic(_) | Item::Variants(..) => return None,
        Item::Feature(name, ..) => ("a feature", name.span),
        Item::Features(names) | Item::Ignore(names) | Item::Fix(names) | Item::Keep(names) => {
            ("a feature", names.first()?.span)
        }
        Item::Processor(processor) => ("a processor", processor.names.first()?.span),
        Item::Refuse(names, _) => ("a processor", names.first()?.span),
        Item::Architecture(names, ..) => ("a triple", names.first()?.span),
        Item::Os(names, _) => ("a triple", names.first()?.span),
        Item::Abi(names, _) => ("an ABI", names.first()?.span),
        Item::Convention(span, _) => ("a calling convention", *span),
        Item::RefuseVectors(reason) => ("a refusal of vectors", reason.span),
        Item::AddressSpace { span, .. } => ("an address space", *span),
        Item::Opcodes(names, ..) => ("an opcode", names.first()?.span),
        Item::Rename(name, _) => ("an opcode", name.span),
        Item::Meaning(..) => return None,
        Item::Combine(names, _) => ("a switch of a combine", names.first()?.span),
        Item::Spelling(names, _) | Item::Keys(names, _) => ("a spelling", names.first()?.span),
    })
}
