//! Walks the directives over the output.

use std::ops::Range;

use super::{Anchor, Check, Checks, Kind, nearest};
use crate::pattern::Variables;
use crate::{Error, Source};

/// Labels are found first, and cut the output into blocks that the other directives cannot leave.
pub(super) fn verify(checks: &Checks<'_>, output: &str) -> Result<(), Error> {
    let mut matcher = Matcher { source: checks.source, output, variables: Variables::default() };
    let mut start = 0;
    for block in checks.anchors.split_inclusive(|anchor| anchor.label().is_some()) {
        let end = match block.last().and_then(Anchor::label) {
            Some(label) => matcher.expect(label, start..output.len())?.end,
            None => output.len(),
        };
        if checks.options.enable_var_scope {
            matcher.variables.retain(|name, _| name.starts_with('$'));
        }
        block.iter().try_fold(start, |at, anchor| matcher.anchor(anchor, at..end))?;
        start = end;
    }
    Ok(())
}

impl Anchor {
    fn label(&self) -> Option<&Check> {
        self.check.as_ref().filter(|check| check.kind == Kind::Label)
    }
}

struct Matcher<'a> {
    source: Source<'a>,
    output: &'a str,
    variables: Variables<'a>,
}

impl<'a> Matcher<'a> {
    /// Matches an anchor and what stands before it. Returns where the match ends.
    fn anchor(&mut self, anchor: &'a Anchor, Range { mut start, end }: Range<usize>) -> Result<usize, Error> {
        let mut forbidden: &[Check] = &[];
        for group in anchor.before.chunk_by(|a, b| a.kind == b.kind) {
            if group[0].kind == Kind::Not {
                forbidden = group;
            } else {
                let covered = self.any_order(group, start..end)?;
                self.forbid(std::mem::take(&mut forbidden), start..covered.start)?;
                start = covered.end;
            }
        }
        let found = match &anchor.check {
            Some(check) => self.in_order(check, start..end)?,
            None => end..end,
        };
        self.forbid(forbidden, start..found.start)?;
        Ok(found.end)
    }

    fn in_order(&mut self, check: &'a Check, region: Range<usize>) -> Result<Range<usize>, Error> {
        let mut found = self.expect(check, region.clone())?;
        match check.kind {
            Kind::Count(count) => {
                for seen in 1..count {
                    let note =
                        |error: Error| error.with_note(format!("it matched {seen} times, not {count}"));
                    let end = self.expect(check, found.end..region.end).map_err(note)?.end;
                    if std::mem::replace(&mut found.end, end) == end {
                        break; // An empty match repeats for ever.
                    }
                }
            }
            // The line break that the pattern matched belongs to the gap.
            Kind::Empty => found.start += 1,
            _ => {}
        }
        let (breaks, wanted) = match check.kind {
            Kind::Next | Kind::Empty => (1, "next"),
            Kind::Same => (0, "same"),
            _ => return Ok(found),
        };
        if memchr::memchr_iter(b'\n', &self.output.as_bytes()[region.start..found.start]).count() == breaks {
            return Ok(found);
        }
        let error = self.source.failed(&check.span, format!("the match is not on the {wanted} line"));
        let error = self.show_expected_line(error, check, &region);
        Err(error.showing(self.output, found, "the match is here"))
    }

    /// Matches `-DAG` directives, no two on the same text. Returns the range that they span.
    fn any_order(&mut self, group: &'a [Check], region: Range<usize>) -> Result<Range<usize>, Error> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for check in group {
            let mut start = region.start;
            loop {
                let found = self.expect(check, start..region.end)?;
                let index = taken.partition_point(|other| other.end <= found.start);
                match taken.get(index) {
                    Some(other) if other.start < found.end => start = other.end,
                    _ => break taken.insert(index, found),
                }
            }
        }
        Ok(taken[0].start..taken[taken.len() - 1].end)
    }

    fn forbid(&mut self, checks: &'a [Check], region: Range<usize>) -> Result<(), Error> {
        for check in checks {
            if let Some(found) = self.find(check, region.clone())? {
                let error = self.source.failed(&check.span, "the output has text that is excluded");
                return Err(error.showing(self.output, found, "it is here"));
            }
        }
        Ok(())
    }

    fn expect(&mut self, check: &'a Check, region: Range<usize>) -> Result<Range<usize>, Error> {
        self.find(check, region.clone())?.ok_or_else(|| self.not_found(check, &region))
    }

    fn find(&mut self, check: &'a Check, region: Range<usize>) -> Result<Option<Range<usize>>, Error> {
        let found = check.pattern.find(&self.output.as_bytes()[region.clone()], &mut self.variables);
        let found = found.map_err(|cause| self.source.malformed(&check.span, cause))?;
        Ok(found.map(|span| region.start + span.start..region.start + span.end))
    }

    fn not_found(&self, check: &Check, region: &Range<usize>) -> Error {
        let error = self.source.failed(&check.span, "the output does not have the expected text");
        let mut error = self.show_expected_line(error, check, region);
        for name in check.pattern.used_variables() {
            let value = String::from_utf8_lossy(self.variables[name]);
            error = error.with_note(format!("[[{name}]] is `{value}`"));
        }
        error
    }

    /// Shows the line that `check` was most likely meant to match.
    fn show_expected_line(&self, error: Error, check: &Check, region: &Range<usize>) -> Error {
        let mut lines = nearest::lines(self.output.as_bytes(), region.clone());
        let (line, label) = match check.kind {
            Kind::Same => (lines.next(), "the rest of the line"),
            Kind::Next | Kind::Empty => (lines.nth(1), "the next line"),
            _ => {
                let example = check.pattern.example(&self.variables);
                (nearest::most_like(&example, self.output.as_bytes(), lines), "the nearest line")
            }
        };
        match line {
            Some(line) => error.showing(self.output, line, label),
            None => error.showing(self.output, region.start..region.start, "the search starts here"),
        }
    }
}
