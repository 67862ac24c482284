//! The LLVM IR module at the top of a `.mir` file.
//!
//! It is carried through as text. Only the declarations that are asked for are read, and of a function's
//! body only the flags of its phis. What cannot be read counts as absent: checking IR is llc's job.

mod function;
mod global;
mod tokens;
mod types;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::text::Source;
use crate::{ApInt, Flags, Symbol};
use function::Attributes;
pub use function::IrFunction;
pub use global::IrGlobal;
pub use tokens::{Tokens, unquote};
pub use types::IrType;

/// What legalization needs to know of an IR module.
#[derive(Default)]
pub struct IrModule {
    source: Arc<Source>,
    range: Range<usize>,
    index: OnceLock<Index>,
    pub(crate) is_translated: AtomicBool,
}

/// Where each declaration starts.
#[derive(Default)]
struct Index {
    triple: Option<usize>,
    data_layout: Option<usize>,
    /// Of all globals, in order. One that lacks a closing bracket must not run on into the next.
    starts: Vec<usize>,
    globals: FxHashMap<Box<str>, Declaration>,
    types: FxHashMap<Box<str>, usize>,
    metadata: FxHashMap<Box<str>, usize>,
    groups: FxHashMap<Box<str>, Arc<Attributes>>,
}

struct Declaration {
    start: usize,
    global: OnceLock<Option<Box<IrGlobal>>>,
    function: OnceLock<Option<Box<IrFunction>>>,
}

impl IrModule {
    pub(crate) fn new(source: Arc<Source>, range: Range<usize>) -> IrModule {
        IrModule { source, range, ..IrModule::default() }
    }

    /// Whether the user gave this IR, and llc has just made the MIR of it. What llc then knows of a function
    /// but cannot write into MIR, such as a dynamic denormal mode, is to be read from the IR.
    pub fn is_translated(&self) -> bool {
        self.is_translated.load(Ordering::Relaxed)
    }

    /// Whether any function has a body.
    pub fn has_definitions(&self) -> bool {
        self.index().starts.iter().any(|&start| self.tokens(start).eat("define"))
    }

    /// Whether it declares any function or variable.
    pub fn has_globals(&self) -> bool {
        !self.index().starts.is_empty()
    }

    /// Whether the file has no IR module.
    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// The module's YAML document as it came, from `--- |` to the end of its last line; empty if
    /// there is none. Printed functions can follow it directly.
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// The `target triple`.
    pub fn triple(&self) -> Option<&str> {
        self.tokens(self.index().triple?).nth(3).map(|triple| triple.trim_matches('"'))
    }

    /// The `target datalayout`.
    pub fn data_layout(&self) -> Option<&str> {
        self.tokens(self.index().data_layout?).nth(3).map(|layout| layout.trim_matches('"'))
    }

    /// The integer value of an entry of `!llvm.module.flags`.
    pub fn module_flag(&self, name: &str) -> Option<i64> {
        integer(self.flag_value(name)?)?.to_i64()
    }

    /// The same for an entry that is a string.
    pub fn module_flag_text(&self, name: &str) -> Option<&str> {
        self.flag_value(name)?.strip_prefix("!\"")?.strip_suffix('"')
    }

    fn flag_value(&self, name: &str) -> Option<&str> {
        let mut flags = self.node_items("!llvm.module.flags")?.into_iter().filter_map(|f| self.node_items(f));
        let flag = flags.find(|flag| flag.get(1).is_some_and(|key| key.trim_matches(['!', '"']) == name))?;
        flag.get(2).copied()
    }

    /// The half-open intervals of a `!range` node, which is a name such as `!0` or is written in place.
    pub fn range(&self, node: Symbol) -> Option<Vec<(ApInt, ApInt)>> {
        let bounds = self.integers(node.as_str())?;
        let (intervals, rest) = bounds.as_chunks();
        let is_sound = rest.is_empty() && bounds.iter().all(|bound| bound.width() == bounds[0].width());
        (is_sound && !bounds.is_empty()).then(|| intervals.iter().map(|pair| pair.clone().into()).collect())
    }

    /// The string in a node such as `!0 = !{!"m0"}`, which is named or written in place.
    pub fn metadata_string(&self, node: Symbol) -> Option<&str> {
        self.node_items(node.as_str())?.first()?.strip_prefix("!\"")?.strip_suffix('"')
    }

    /// The variable, alias or function called `name`, which has no `@` and may be in quotes.
    pub fn global(&self, name: &str) -> Option<&IrGlobal> {
        let declaration = self.declaration(name)?;
        declaration.global.get_or_init(|| IrGlobal::read(self, declaration.start).map(Box::new)).as_deref()
    }

    /// The function called `name`, which has no `@` and may be in quotes.
    pub fn function(&self, name: &str) -> Option<&IrFunction> {
        let declaration = self.declaration(name)?;
        declaration
            .function
            .get_or_init(|| IrFunction::read(self, declaration.start).map(Box::new))
            .as_deref()
    }

    /// The fast-math flags of each `phi` of the function called `name`, in order.
    #[doc(hidden)]
    pub fn phi_flags(&self, name: &str) -> Vec<Flags> {
        let Some(mut tokens) = self.declaration(name).map(|it| self.tokens(it.start)) else {
            return Vec::new();
        };
        let flag = |word| match word {
            "fast" => Some(Flags::NNAN | Flags::NINF | Flags::NSZ),
            _ => Flags::from_keyword(word),
        };
        let mut all = Vec::new();
        while let Some(token) = tokens.next() {
            if token == "=" && tokens.eat("phi") {
                all.push(tokens.by_ref().map_while(flag).collect());
            }
        }
        all
    }

    fn declaration(&self, name: &str) -> Option<&Declaration> {
        self.index().globals.get(&*unquote(name))
    }

    fn tokens(&self, start: usize) -> Tokens<'_> {
        let starts = &self.index().starts;
        let next = starts.get(starts.partition_point(|&other| other <= start));
        Tokens::new(&self.source.text[start..*next.unwrap_or(&self.range.end)])
    }

    /// The items of the node `!{...}` that `node` is or names.
    fn node_items<'a>(&'a self, node: &'a str) -> Option<Vec<&'a str>> {
        let mut tokens = match self.index().metadata.get(node) {
            Some(&start) => self.tokens(start),
            None => Tokens::new(node),
        };
        tokens.by_ref().take(5).find(|&token| token == "{")?;
        Some(tokens.list())
    }

    fn integers(&self, node: &str) -> Option<Vec<ApInt>> {
        self.node_items(node)?.into_iter().map(integer).collect()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            let mut next = self.range.start;
            while let Some((start, line)) = self.source.lines(next..self.range.end).next() {
                index.add(line.trim_ascii_start(), start);
                next = start + line.len() + 1;
                if line.ends_with('{') && line.trim_ascii_start().starts_with("define") {
                    next = self.past_instructions(next);
                }
            }
            index
        })
    }

    /// Skips to a `}` that is the last token on its line. A body that starts at `start` ends there or later.
    fn past_instructions(&self, start: usize) -> usize {
        let mut braces = memchr::memchr_iter(b'}', &self.source.text.as_bytes()[start..self.range.end])
            .map(|at| start + at);
        braces.find(|&at| Tokens::new(&self.source.text[at + 1..]).at_line_end()).unwrap_or(self.range.end)
    }
}

impl Index {
    #[inline]
    fn add(&mut self, line: &str, start: usize) {
        let mut tokens = Tokens::new(line);
        match line.as_bytes() {
            [b'@', ..] | [b'd', b'e', b'f', b'i', b'n', b'e', ..] | [b'd', b'e', b'c', b'l', ..] => {
                if let Some(name) = line.find('@').and_then(|at| Tokens::new(&line[at..]).next()) {
                    let declaration =
                        Declaration { start, global: OnceLock::new(), function: OnceLock::new() };
                    self.starts.push(start);
                    self.globals.insert(unquote(&name[1..]).into(), declaration);
                }
            }
            [b'%', rest @ ..] if rest.first() == Some(&b'"') || defines_type(rest) => {
                if let (Some(name), Some("type")) = (tokens.next(), tokens.nth(1)) {
                    self.types.insert(name.into(), start);
                }
            }
            [b'!', ..] => self.metadata.extend(tokens.next().map(|name| (name.into(), start))),
            [b'a', ..] if tokens.eat("attributes") => {
                if let (Some(name), Some("{")) = (tokens.next(), tokens.nth(1)) {
                    self.groups.insert(name.into(), Arc::new(Attributes::read_group(tokens)));
                }
            }
            [b't', b'a', b'r', ..] if tokens.eat("target") => match tokens.next() {
                Some("triple") => self.triple = Some(start),
                Some("datalayout") => self.data_layout = Some(start),
                _ => {}
            },
            _ => {}
        }
    }
}

/// A quick test that tells `%name = type` from the instructions that most lines hold.
fn defines_type(line: &[u8]) -> bool {
    line.iter()
        .position(|&byte| byte == b'=')
        .is_some_and(|at| line[at + 1..].trim_ascii_start().starts_with(b"type"))
}

/// Reads `i32 7`.
fn integer(item: &str) -> Option<ApInt> {
    let (ty, value) = item.split_once(char::is_whitespace)?;
    let width =
        ty.strip_prefix('i')?.parse().ok().filter(|width| (1..=crate::Type::MAX_BITS).contains(width))?;
    match value.trim() {
        "true" => Some(ApInt::new(width, 1)),
        "false" => Some(ApInt::zero(width)),
        digits if digits.len() > crate::Type::MAX_BITS as usize => None,
        digits => ApInt::parse(width, digits, 10),
    }
}

impl std::fmt::Debug for IrModule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("IrModule").field("bytes", &self.range.len()).finish()
    }
}
