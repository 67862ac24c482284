//! `intrinsic` lines, and the `variants` that their names share.

use std::sync::{Arc, OnceLock};

use gisel_mir::Symbol;
use smallvec::SmallVec;

use super::Item;
use super::cursor::Parser;
use crate::expr::{List, Name, NodeId};
use crate::source::{Source, Span};
use crate::{Result, RuleId, limits};

/// One `intrinsic` line. It lists operands, or decides what happens, or both.
pub(crate) struct Line {
    pub span: Span,
    pub patterns: Vec<Pattern>,
    pub operands: Option<OperandList>,
    pub decision: Option<Decision>,
    /// Those after the name of the recipe.
    pub settings: Settings,
}

#[derive(Clone, Copy)]
pub(crate) enum Decision {
    Rule(RuleId),
    /// The names do not exist, unless a line lists their operands.
    Unknown,
}

pub(crate) struct OperandList {
    /// The results, then the sources.
    pub groups: Vec<Group>,
    pub results: usize,
    /// Whether MIR may add types to the name, as in `llvm.fabs.f32`.
    pub is_overloaded: bool,
}

/// Adjacent operands with one name.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub kind: GroupKind,
    pub count: Count,
}

#[derive(Clone, Copy)]
pub(crate) enum GroupKind {
    Any,
    Register(Symbol),
    Immediate(Symbol),
}

#[derive(Clone, Copy)]
pub(crate) enum Count {
    Fixed(usize),
    /// As many as this setting says, and none without it.
    Setting(Name),
    /// What the other groups leave, up to this many.
    UpTo(usize),
}

/// Stands for many names, as in `llvm.{raw, struct}[.ptr].load`.
pub(crate) struct Pattern {
    pub source: Arc<Source>,
    pub span: Span,
    /// Not set if the pattern was skipped, which it is only if it has no settings and no variants.
    pub parsed: OnceLock<Vec<Piece>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Piece {
    Text(Span),
    /// A final `*`.
    Rest,
    /// The start of a choice.
    Open,
    Or,
    Close,
    Setting(Setting),
    /// `$Name`.
    Variants(Name),
}

/// `name: value`.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub name: Symbol,
    pub value: NodeId,
}

pub(crate) type Settings = SmallVec<[Setting; 2]>;

impl Parser<'_> {
    /// What follows the word `intrinsic`, which stands at `start`.
    pub(super) fn intrinsic_line(&mut self, start: usize) -> Result<Item> {
        let patterns = self.commas(&["(", "with", "legal", "unsupported", "unknown"], |parser| {
            parser.eat(b'@');
            parser.pattern()
        })?;
        let operands = (self.peek() == b'(').then(|| self.operand_list()).transpose()?;
        let mut settings = Settings::new();
        let (action, with) = match (self.with()?, self.peek_word()) {
            (Some(with), _) => (Some("custom"), Some(with)),
            (None, word @ ("legal" | "unsupported")) => (Some(self.advance(word.len())), None),
            _ => (None, None),
        };
        if with.is_some() && self.peek() == b'(' {
            self.settings(|setting| settings.push(setting))?;
        }
        let decision = match action {
            Some(action) => {
                let form = Name { symbol: Symbol::new(action), span: self.span_from(start) };
                Some(Decision::Rule(self.finish_rule(start, form, List::default(), with)?))
            }
            None if operands.is_some() => None,
            None if self.eat_word("unknown") => Some(Decision::Unknown),
            None => {
                return Err(self.expected("`with`, `legal`, `unsupported`, `unknown` or a list of operands"));
            }
        };
        let span = self.span_from(start);
        Ok(Item::Intrinsic(Arc::new(Line { span, patterns, operands, decision, settings })))
    }

    /// What follows the word `variants`.
    pub(super) fn variants(&mut self) -> Result<Item> {
        let name = self.name("a name")?;
        self.expect(b'=')?;
        self.skip_lines();
        let pattern = self.pattern()?;
        if let Some(inner) = pattern.references().next() {
            return Err(self.source.error(inner.span, "variants cannot use other variants"));
        }
        Ok(Item::Variants(name, Arc::new(pattern)))
    }

    fn pattern(&mut self) -> Result<Pattern> {
        let start = self.at;
        let parsed = if self.skip_plain_pattern() { OnceLock::new() } else { self.whole_pattern()?.into() };
        Ok(Pattern { source: self.source.clone(), span: self.span_from(start), parsed })
    }

    pub(super) fn whole_pattern(&mut self) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        self.pieces(&mut pieces)?;
        if let Some(&Piece::Text(mut last)) = pieces.last()
            && self.source.text(last).ends_with('*')
        {
            last.end -= 1;
            pieces.pop();
            pieces.extend([Piece::Text(last), Piece::Rest]);
        }
        Ok(pieces)
    }

    /// Text, choices and variants with no blank between them.
    fn pieces(&mut self, pieces: &mut Vec<Piece>) -> Result<()> {
        let first = self.at;
        loop {
            let start = self.at;
            match (self.peek(), self.peek_label()) {
                (b'{', _) => self.nested(|parser| parser.choice(b'}', pieces))?,
                (b'[', _) => self.nested(|parser| parser.choice(b']', pieces))?,
                (b'$', _) => {
                    self.advance(1);
                    pieces.push(Piece::Variants(self.name("the name of variants")?));
                }
                (_, "") if start == first => return Err(self.expected("an intrinsic's name")),
                (_, "") => return Ok(()),
                (_, text) => {
                    self.advance(text.len());
                    pieces.push(Piece::Text(self.span_from(start)));
                }
            }
            if self.span_from(start).range().end != self.at {
                return Ok(());
            }
        }
    }

    /// `{a, b}` is one of them, and `[a, b]` one or none.
    fn choice(&mut self, close: u8, pieces: &mut Vec<Piece>) -> Result<()> {
        let (start, open) = (self.at, pieces.len());
        pieces.push(Piece::Open);
        self.bracketed(close, |parser| {
            parser.pieces(pieces)?;
            if parser.peek() == b'(' {
                parser.settings(|setting| pieces.push(Piece::Setting(setting)))?;
            }
            pieces.push(Piece::Or);
            Ok(())
        })?;
        if pieces.len() == open + 1 {
            return Err(self.error_from(start, "there is nothing to choose from"));
        }
        if close == b'}' {
            pieces.pop();
        }
        pieces.push(Piece::Close);
        Ok(())
    }

    fn settings(&mut self, mut add: impl FnMut(Setting)) -> Result<()> {
        self.parenthesized(|parser| {
            let name = parser.name("the name of a setting")?.symbol;
            parser.expect(b':')?;
            add(Setting { name, value: parser.expression()? });
            Ok(())
        })
    }

    /// `(results = sources)` or `(sources)`, and perhaps `overloaded`.
    fn operand_list(&mut self) -> Result<OperandList> {
        let (mut groups, mut results) = (Vec::new(), 0);
        self.parenthesized(|parser| {
            groups.push(parser.operand_group()?);
            if results == 0 && parser.eat(b'=') {
                results = groups.len();
                if parser.peek() != b')' {
                    groups.push(parser.operand_group()?);
                }
            }
            Ok(())
        })?;
        Ok(OperandList { groups, results, is_overloaded: self.eat_continuation("overloaded") })
    }

    fn operand_group(&mut self) -> Result<Group> {
        let kind = match self.eat(b'%') {
            true => GroupKind::Register(self.name("an operand's name")?.symbol),
            false if self.eat_word("_") => GroupKind::Any,
            false => GroupKind::Immediate(self.name("`%register`, `immediate` or `_`")?.symbol),
        };
        let count = match self.peek() {
            b'?' => self.counted_by("?", Count::UpTo(1)),
            b'.' if self.peek_label() == "..." => self.counted_by("...", Count::UpTo(usize::MAX)),
            b'[' => {
                self.advance(1);
                let count = match self.peek() {
                    b'0'..=b'9' => Count::Fixed(self.bounded("a count", 0..=limits::LOCALS as u32)? as usize),
                    _ => Count::Setting(self.name("a count or the name of a setting")?),
                };
                self.expect(b']').map(|()| count)?
            }
            _ => Count::Fixed(1),
        };
        Ok(Group { kind, count })
    }

    fn counted_by(&mut self, mark: &str, count: Count) -> Count {
        self.advance(mark.len());
        count
    }
}
