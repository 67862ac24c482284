//! FileCheck: a file's directives, and whether a text satisfies them.

mod directive;
mod matcher;
mod nearest;
mod options;

use std::ops::Range;

pub use self::directive::is_directive;
use self::directive::{Directive, Kind};
pub(crate) use self::directive::{idle_directives, refuse_misspellings};
pub use self::options::CheckOptions;
use crate::pattern::Pattern;
use crate::{Error, Source};

/// The directives that a file holds for some prefixes.
#[derive(Debug)]
pub struct Checks<'a> {
    source: Source<'a>,
    options: CheckOptions,
    /// The last one stands for the end of the text.
    anchors: Vec<Anchor>,
}

/// A directive that matches in order, and the `-DAG` and `-NOT` directives just before it.
#[derive(Debug)]
struct Anchor {
    before: Vec<Check>,
    check: Option<Check>,
}

#[derive(Clone, Debug)]
struct Check {
    kind: Kind,
    pattern: Pattern,
    /// The directive and its pattern, in the test.
    span: Range<usize>,
}

impl<'a> Checks<'a> {
    /// Reads the directives of `source`. It is an error if one of the prefixes has none.
    pub fn parse(source: Source<'a>, options: &CheckOptions) -> Result<Checks<'a>, Error> {
        Checks::parse_for(source, options, &(0..0))
    }

    /// Like [`Checks::parse`]; faults of the options are reported at `command`.
    pub(crate) fn parse_for(
        source: Source<'a>,
        options: &CheckOptions,
        command: &Range<usize>,
    ) -> Result<Checks<'a>, Error> {
        options.validate().map_err(|cause| source.malformed(command, cause))?;
        let implicit =
            options.implicit_check_not.iter().map(|text| Check::new(source, Kind::Not, text, command));
        let implicit = implicit.collect::<Result<Vec<_>, _>>()?;

        let mut unused = options.prefixes();
        let mut anchors = Vec::new();
        let mut before = implicit.clone();
        for Directive { prefix, kind, pattern, span } in directive::scan(source, &options.prefixes())? {
            unused.retain(|&other| other != prefix);
            let mut check = Check::new(source, kind, pattern, &span)?;
            if options.match_full_lines && !matches!(kind, Kind::Not | Kind::Empty) {
                check.pattern.cover_whole_line();
            }
            match kind {
                Kind::Dag | Kind::Not => before.push(check),
                Kind::Next | Kind::Same | Kind::Empty if anchors.is_empty() => {
                    return Err(
                        source.malformed(&span, "no earlier directive gives this one a line to follow")
                    );
                }
                _ => {
                    let before = std::mem::replace(&mut before, implicit.clone());
                    anchors.push(Anchor { before, check: Some(check) });
                }
            }
        }
        // `--implicit-check-not` alone is a complete test.
        let needs_directives = implicit.is_empty() || !options.check_prefixes.is_empty();
        if let Some(prefix) = unused.first().filter(|_| needs_directives) {
            return Err(source.malformed(command, format!("the prefix `{prefix}` checks nothing")));
        }
        anchors.push(Anchor { before, check: None });
        Ok(Checks { source, options: options.clone(), anchors })
    }

    /// Checks `output`, and reports the first directive that it does not satisfy.
    pub fn verify(&self, output: &str) -> Result<(), Error> {
        if output.is_empty() && !self.options.allow_empty {
            let first = &self.anchors[0];
            let span =
                first.before.iter().chain(&first.check).next().map_or(0..0, |check| check.span.clone());
            return Err(self.source.failed(&span, "there is no output to check"));
        }
        matcher::verify(self, &squeeze_spaces(output))
    }
}

impl Check {
    fn new(source: Source<'_>, kind: Kind, text: &str, span: &Range<usize>) -> Result<Check, Error> {
        let malformed = |cause: &str| source.malformed(span, cause);
        let pattern = match (kind, text.trim_matches([' ', '\t'])) {
            (Kind::Empty, "") => Pattern::empty_line(),
            (Kind::Empty, _) => return Err(malformed("an -EMPTY directive takes no pattern")),
            (_, "") => return Err(malformed("this directive has no pattern")),
            (_, text) => Pattern::parse(squeeze_spaces(text)).map_err(|cause| malformed(&cause))?,
        };
        if kind == Kind::Label && pattern.has_variables() {
            return Err(malformed("a -LABEL directive cannot define or use a variable"));
        }
        Ok(Check { kind, pattern, span: span.clone() })
    }
}

/// Makes each run of spaces and tabs one space, and each CRLF a line feed.
fn squeeze_spaces(text: &str) -> String {
    let mut squeezed = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        match (byte, tail) {
            (b' ' | b'\t', [b' ' | b'\t', ..]) | (b'\r', [b'\n', ..]) => {}
            (b'\t', _) => squeezed.push(b' '),
            _ => squeezed.push(*byte),
        }
        rest = tail;
    }
    String::from_utf8(squeezed).expect("only ASCII bytes were changed")
}
