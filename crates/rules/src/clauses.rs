//! The clauses that a user's overlays give to templates, so that a check can tell which it has run.

use gisel_mir::Diagnostic;

use crate::source::{Role, Span};
use crate::syntax::{Body, Expand};
use crate::{Origin, Table};

/// One `expand` clause of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClauseId(Span);

#[doc(hidden)]
impl Table {
    /// Each clause of a user's overlay that does more than defer to the inherited ones, in the order of the files.
    pub fn user_clauses(&self) -> Vec<ClauseId> {
        let layers = self.templates.values().flat_map(|top| {
            std::iter::successors(Some(top), |template| {
                let inherits = template.clauses.iter().any(|it| matches!(it.clause.body, Body::Inherited));
                template.previous.as_deref().filter(|_| inherits)
            })
        });
        let mut clauses: Vec<ClauseId> =
            layers.flat_map(|template| &template.clauses).filter_map(|it| self.user_clause(it)).collect();
        clauses.sort_by_key(|&ClauseId(span)| span);
        clauses
    }

    /// The name of the template that `clause` belongs to.
    pub fn clause_name(&self, ClauseId(span): ClauseId) -> &str {
        self.sources.text(span)
    }

    /// A warning that points at `clause`.
    pub fn clause_warning(&self, ClauseId(span): ClauseId, message: impl Into<String>) -> Diagnostic {
        self.sources.error(span, message).into_warning()
    }

    pub(crate) fn user_clause(&self, expand: &Expand) -> Option<ClauseId> {
        let source = self.sources.source(expand.name.span);
        let is_users = source.origin == Origin::User && source.role == Role::Overlay;
        (is_users && !matches!(expand.clause.body, Body::Inherited)).then_some(ClauseId(expand.name.span))
    }
}
