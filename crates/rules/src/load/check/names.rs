//! What a global name stands for.
//!
//! The last definition wins. But a user's target may share a name with the prelude by accident, so
//! there the prelude keeps its own meaning of a name unless the new one fits in its place.

use gisel_mir::{ScalarKind, Symbol, Type};

use super::Checker;
use crate::eval::Builtin;
use crate::expr::Target;
use crate::source::Span;
use crate::{NameKind, Origin, Table};

impl Checker<'_> {
    /// What `name` means where it is written, at `span`.
    pub(super) fn resolve(&mut self, name: Symbol, span: Span) -> Target {
        let Some(&last) = self.table.definitions.get(&name) else { return self.table.undefined(name) };
        match (self.table.sources.is_lent(span), self.is_lent_definition(last)) {
            (true, false) => {
                let earlier = |&id: &u32| self.table.lets[id as usize].previous;
                let own = std::iter::successors(Some(last), earlier).find(|&id| self.is_lent_definition(id));
                match own {
                    Some(own) => Target::Let(if self.fits(last, own) { last } else { own }),
                    None => self.table.undefined(name).or(Target::Let(last)),
                }
            }
            (false, true) => self.table.undefined(name).or(Target::Let(last)),
            _ => Target::Let(last),
        }
    }

    /// The type that a name such as `i32` stands for, without its kind in a release that has none.
    /// These names are younger than the language, so in a user's file a `let` of that name comes first.
    pub(super) fn typed_scalar(&self, name: Symbol, span: Span) -> Option<Type> {
        let (letters, digits) = name.as_str().split_at(name.as_str().find(|c: char| c.is_ascii_digit())?);
        let (kind, bits) = (ScalarKind::from_name(letters)?, digits.parse().ok()?);
        let is_users = self.table.sources.source(span).origin == Origin::User;
        let is_taken = || {
            self.table.definitions.contains_key(&name)
                || !matches!(self.table.undefined(name), Target::Unresolved)
        };
        (kind.has_size(bits) && bits <= Type::MAX_BITS && !(is_users && is_taken()))
            .then(|| self.table.dialect.spelling().ty(Type::scalar(bits).with_kind(kind)))
    }

    fn is_lent_definition(&self, id: u32) -> bool {
        self.table.sources.is_lent(self.table.lets[id as usize].name.span)
    }

    /// Whether the definition `new` takes as many parameters as `old`, and gives the same kind.
    fn fits(&mut self, new: u32, old: u32) -> bool {
        let lets = &self.table.lets;
        if lets[new as usize].parameters != lets[old as usize].parameters {
            return false;
        }
        let kinds = self.definition(new).zip(self.definition(old));
        kinds.is_none_or(|(new, old)| new.kind == old.kind)
    }
}

impl Table {
    /// What `name` means if no `let` defines it.
    pub(crate) fn undefined(&self, name: Symbol) -> Target {
        let predicate = || self.predicates.iter().rposition(|predicate| predicate.0 == name);
        (Builtin::named(name.as_str()).map(Target::Builtin))
            .or_else(|| self.dialect.opcode(name.as_str()).map(Target::Opcode))
            .or_else(|| predicate().map(|index| Target::Predicate(index as u32)))
            .or_else(|| self.knows(NameKind::Fact, name).then_some(Target::Fact))
            .unwrap_or(Target::Unresolved)
    }
}

impl Target {
    fn or(self, other: Target) -> Target {
        if let Target::Unresolved = self { other } else { self }
    }
}
