//! What happens to calls of intrinsics.

use gisel_rules::Action;
use indexmap::IndexSet;

use super::{Translation, Users};
use crate::export::cpp::names;
use crate::export::edits::Name;
use crate::export::error::{Result, locate};
use crate::export::template::{Exit, Route, Shape, Templates};

/// A name that only a line about all intrinsics covers.
const ANY_OTHER: &str = "llvm.*";

/// Adds the cases for the intrinsics that are no longer treated as LLVM does.
pub fn add_cases(templates: &mut Templates<'_>, translation: &mut Translation) -> Result<()> {
    let mut names = IndexSet::new();
    for line in &templates.expressions.catalog.intrinsics {
        let Some((_, with)) = line.it.decision() else { continue };
        if (!line.is_llvms || templates.edits.touch(with.map(Name::Template))) && !line.it.covers(ANY_OTHER) {
            names.extend(line.it.names());
        }
    }
    translation.other_intrinsics = statements(templates, ANY_OTHER, &mut translation.users)?;
    for name in names {
        let text = statements(templates, &name, &mut translation.users)?;
        if text != translation.other_intrinsics {
            translation.intrinsics.entry(text).or_default().push(names::intrinsic(&name));
        }
    }
    Ok(())
}

/// The statements for a call of `name`. The last line that covers it wins.
fn statements(templates: &mut Templates<'_>, name: &str, users: &mut Users) -> Result<String> {
    let (catalog, shape) = (templates.expressions.catalog, Shape::Custom);
    let untouched =
        shape.statement(if catalog.is_whole { Exit::Unchanged } else { Exit::Defer(Action::Custom) });
    let (mut text, mut own) = (untouched.clone(), None);
    for line in &catalog.intrinsics {
        let Some((action, with)) = line.it.decision().filter(|_| line.it.covers(name)) else { continue };
        if line.is_llvms && !catalog.is_whole {
            own = with.map(|with| (with, Action::Custom));
        }
        let run = match with {
            Some(with) => {
                for edit in templates.edits.behind([Name::Template(with)]) {
                    users.entry(edit).or_default().insert(name.to_owned());
                }
                let route = Route { shape, own: Vec::from_iter(own), is_literal: false };
                templates.run(None, with, &route).map_err(locate(line.place))?
            }
            None if line.is_llvms => untouched.clone(),
            None => shape.statement(if action == Action::Legal { Exit::Unchanged } else { Exit::Fail }),
        };
        templates.expressions.unit.locate(locate(line.place));
        text = templates.expressions.all_hold(&line.conditions)?.guard(run, text);
    }
    Ok(text)
}
