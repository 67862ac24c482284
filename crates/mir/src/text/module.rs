//! Splits a file into its YAML documents, and a document into its top-level keys.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rustc_hash::FxHashSet;

use super::{Source, parse, pasted};
use crate::header::{Node, Section, SectionCache};
use crate::{Diagnostic, Dialect, Function, Header, IrFunction, IrModule};

/// Parses and verifies every function of a file. `file` is only a name for diagnostics.
///
/// ```
/// use gisel_mir::{Dialect, parse_functions};
///
/// let text = "name: f\nbody: |\n  bb.0:\n    %0:_(s8) = G_CONSTANT i8 255\n";
/// let functions = parse_functions("f.mir", text, &Dialect::default())?;
/// assert_eq!(functions[0].display_body(), "  bb.0:\n    %0:_(s8) = G_CONSTANT i8 -1\n");
/// # Ok::<(), gisel_mir::Diagnostic>(())
/// ```
pub fn parse_functions(file: &str, text: &str, dialect: &Dialect) -> Result<Vec<Function>, Diagnostic> {
    Module::split(file, text)?.documents().iter().map(|document| document.parse(dialect)).collect()
}

/// A `.mir` file: an optional IR module, and a document for each function.
pub struct Module {
    ir: Arc<IrModule>,
    documents: Vec<Document>,
}

/// The text of one function. Documents can be parsed in any order, on any thread.
pub struct Document {
    name: String,
    pub(super) source: Arc<Source>,
    range: Range<usize>,
    ir: Arc<IrModule>,
    cache: Arc<SectionCache>,
}

/// A top-level key of a document, with all lines of its value.
pub(super) struct Entry<'s> {
    pub key: &'s str,
    /// From the start of the key's line.
    pub range: Range<usize>,
    /// Just after the colon.
    pub value: usize,
}

impl Module {
    /// Finds the documents of `text`, and parses none of them. `file` is only a name for diagnostics.
    /// Bare instructions are read as one function, and a Markdown fence or a uniform indent is disregarded.
    pub fn split(file: &str, text: impl Into<String>) -> Result<Module, Diagnostic> {
        const ADVICE: &str = "have llc stop before the legalizer, and use the MIR that it writes";
        Module::split_or_advise(file, text, ADVICE)
    }

    /// The functions, in the file's order.
    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    /// The embedded IR module; empty if there is none.
    pub fn ir(&self) -> &IrModule {
        &self.ir
    }
}

#[doc(hidden)]
impl Module {
    /// The largest file, in bytes.
    pub const MAX_BYTES: usize = 1 << 28;

    /// Splits `text`, with the caller's `advice` on how to get MIR if it is LLVM IR or one of llc's dumps.
    pub fn split_or_advise(file: &str, text: impl Into<String>, advice: &str) -> Result<Module, Diagnostic> {
        let text = text.into();
        if text.len() > Module::MAX_BYTES {
            let limit = Module::MAX_BYTES >> 20;
            return Err(Diagnostic::new(format!("{file} is larger than the limit of {limit} MiB")));
        }
        let source = pasted::without_markup(Source::new(file, text));
        refuse_other_formats(&source).map_err(|error| error.with_help(advice))?;
        let first = source.text.lines().find(|line| !is_filler(line) && !is_comment(line)).map(str::to_owned);
        let source = Arc::new(match first {
            Some(first) if pasted::starts_body(&first) => pasted::as_function(source, &first),
            _ => source,
        });
        let mut module = Module { ir: Arc::default(), documents: Vec::new() };
        let cache = Arc::<SectionCache>::default();
        for range in document_ranges(&source.text) {
            let Some(range) = content(&source, range) else { continue };
            let marker = source.text[range.clone()].strip_prefix("---");
            if marker.is_some_and(|rest| rest.trim_start_matches([' ', '\t']).starts_with('|')) {
                if !module.documents.is_empty() || !module.ir.is_empty() {
                    return Err(
                        source.error_in_line(range.start, "only the first document can be an IR module")
                    );
                }
                module.ir = Arc::new(IrModule::new(source.clone(), range));
                continue;
            }
            let (source, ir, cache) = (source.clone(), module.ir.clone(), cache.clone());
            let mut document = Document { name: String::new(), source, range, ir, cache };
            document.name = document.read_name()?;
            module.documents.push(document);
        }
        let mut names = FxHashSet::default();
        match module.documents.iter().find(|document| !names.insert(document.name())) {
            Some(twin) => Err(twin.error(format!("the function `{}` is defined twice", twin.name))),
            None => Ok(module),
        }
    }

    /// Says that llc has just made this MIR of a user's IR. It is valid then, so a function that cannot be read is
    /// [not simulated](Diagnostic::is_unsupported), and fails alone.
    pub fn mark_translated(&self) {
        self.ir.is_translated.store(true, Ordering::Relaxed);
    }

    /// Whether `text` starts as LLVM IR does. MIR never does.
    pub fn is_llvm_ir(text: &[u8]) -> bool {
        let lines = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).split(|&byte| byte == b'\n');
        let mut lines = lines.map(String::from_utf8_lossy).filter(|line| !is_filler(line)).peekable();
        lines.peek().is_some_and(|line| opens_ir(line))
            && !lines.find(|line| !is_comment(line)).is_some_and(|line| pasted::starts_body(&line))
    }
}

/// One module serves both sides of a comparison.
impl<'m> From<&'m Module> for [&'m Module; 2] {
    fn from(module: &'m Module) -> Self {
        [module; 2]
    }
}

impl Document {
    /// The function's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Parses and verifies the function.
    pub fn parse(&self, dialect: &Dialect) -> Result<Function, Diagnostic> {
        let mut function = Function::new("");
        self.parse_into(&mut function, dialect).map(|()| function)
    }
}

#[doc(hidden)]
impl Document {
    /// The size of the text in bytes.
    pub fn size(&self) -> usize {
        self.range.len()
    }

    /// The IR function of the same name. Its attributes tell which subtarget to parse for.
    pub fn ir(&self) -> Option<&IrFunction> {
        self.ir.function(&self.name)
    }

    /// Parses into the memory of a function that is no longer needed. An error leaves that half read.
    pub fn parse_into(&self, function: &mut Function, dialect: &Dialect) -> Result<(), Diagnostic> {
        let parsed = parse::function(self, dialect, function, true);
        parsed.map_err(|error| if self.ir.is_translated() { error.into_unsupported() } else { error })
    }

    /// Parses a function that may well be ill-typed, such as the output of a pass under test.
    pub fn parse_unverified(&self, dialect: &Dialect) -> Result<Function, Diagnostic> {
        let mut function = Function::new("");
        parse::function(self, dialect, &mut function, false).map(|()| function)
    }

    /// The lines under `body:` as they were written, and the offset in the file at which they start.
    pub fn body(&self) -> Option<(usize, &str)> {
        let entry = self.entry("body")?;
        let (_, lines) = self.source.text[entry.range.clone()].split_once('\n')?;
        Some((entry.range.end - lines.len(), lines))
    }

    /// Whether it is marked `failedISel`.
    pub fn has_failed(&self) -> bool {
        self.has_property("failedISel")
    }

    /// Whether the top-level `key`, such as `legalized`, is true.
    pub fn has_property(&self, key: &str) -> bool {
        self.entry(key).is_some_and(|entry| self.value(&entry) == "true")
    }

    /// The whole document as it was written, between its markers.
    pub fn print(&self) -> String {
        format!("---\n{}...\n", &self.source.text[self.range.clone()])
    }

    /// The text as it came, marked as llc marks a function that it gave up on.
    pub fn print_as_failed(&self) -> String {
        let entries: Vec<Entry> =
            self.entries().flatten().filter(|entry| entry.key != "failedISel").collect();
        let lines = |entry: &Entry| self.source.text[entry.range.clone()].trim_end().to_owned() + "\n";
        let margin = entries.first().map_or(0, |first| indentation(&lines(first)));
        format!(
            "---\n{:margin$}failedISel:      true\n{}...\n",
            "",
            entries.iter().map(lines).collect::<String>()
        )
    }

    /// An error about the whole function, which points at its name.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error_in_line(self.entry("name").map_or(self.range.start, |entry| entry.value), message)
    }

    fn entry(&self, key: &str) -> Option<Entry<'_>> {
        self.entries().flatten().find(|entry| entry.key == key)
    }

    fn value(&self, entry: &Entry) -> &str {
        self.source.text[entry.value..entry.range.end].trim()
    }

    pub(super) fn empty_header(&self) -> Header {
        Header::new(self.ir.clone(), &self.name)
    }

    pub(super) fn section(&self, entry: &Entry) -> Result<Arc<Section>, Diagnostic> {
        self.cache.section(&self.source, entry.range.clone())
    }

    /// The YAML of one line of a list, or of an earlier line with the same `likeness`.
    pub(super) fn list_line(&self, range: Range<usize>, likeness: &[u8]) -> Option<Arc<Node>> {
        self.cache.line(&self.source, range, likeness)
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = Result<Entry<'_>, Diagnostic>> {
        let mut start = self.range.start;
        std::iter::from_fn(move || {
            let (line_start, line) =
                self.source.lines(start..self.range.end).find(|(_, line)| !is_filler(line))?;
            start = self.end_of_entry(line_start + line.len(), indentation(line));
            let Range { start, end } = content(&self.source, line_start..start)?;
            let is_apart = |value: &str| value.is_empty() || value.starts_with([' ', '\t']);
            // With a dot it is a block's label that lacks its indentation.
            let is_key = |key: &str| Node::is_plain(key.trim_matches([' ', '\t'])) && !key.contains('.');
            Some(match line.split_once(':').filter(|(key, value)| is_key(key) && is_apart(value)) {
                Some((key, _)) => {
                    Ok(Entry { key: key.trim(), range: start..end, value: start + key.len() + 1 })
                }
                None => Err(self
                    .source
                    .error_in_line(start, "expected `key: value`")
                    .with_help("the lines of a body are indented under `body: |`")),
            })
        })
    }

    /// Where the next key starts, from the line end `at` of a key that is indented by `depth`.
    fn end_of_entry(&self, mut at: usize, depth: usize) -> usize {
        loop {
            at = if depth == 0 {
                next_unindented(&self.source.text.as_bytes()[..self.range.end], at)
            } else {
                at + 1
            };
            let Some((_, line)) = self.source.lines(at..self.range.end).next() else { return self.range.end };
            // A list may stand at the depth of its key.
            let is_item = || line.split([' ', '\t']).find(|word| !word.is_empty()) == Some("-");
            if !(is_filler(line) || indentation(line) > depth || is_item()) {
                return at;
            }
            at += line.len();
        }
    }

    fn read_name(&self) -> Result<String, Diagnostic> {
        for entry in self.entries() {
            let entry = entry?;
            if entry.key != "name" {
                continue;
            }
            let written = self.value(&entry);
            if Node::is_plain(written) {
                return Ok(written.to_owned());
            }
            if let Some(name) = self.section(&entry)?.value.as_str().filter(|name| !name.is_empty()) {
                return Ok(name.to_owned());
            }
        }
        Err(self.error("this function has no `name:`"))
    }
}

fn indentation(line: &str) -> usize {
    line.bytes().take_while(|&byte| byte == b' ' || byte == b'\t').count()
}

/// The start of the first line after `from` that does not start with a space, or the end of `text`.
fn next_unindented(text: &[u8], mut from: usize) -> usize {
    const STRIDE: usize = 64;
    let is_start = |before: u8, byte: u8| (before == b'\n') & (byte != b' ');
    // With no early exit, the test of one stride compiles to a few vector instructions.
    while let Some(stride) = text[from..].first_chunk::<{ STRIDE + 1 }>()
        && stride.iter().zip(&stride[1..]).fold(0, |found, (&a, &b)| found | u8::from(is_start(a, b))) == 0
    {
        from += STRIDE;
    }
    text[from..].windows(2).position(|pair| is_start(pair[0], pair[1])).map_or(text.len(), |at| from + at + 1)
}

/// Whether `line` is blank, a YAML comment, or a bare document marker.
fn is_filler(line: &str) -> bool {
    let rest = line.strip_prefix("---").or_else(|| line.strip_prefix("...")).unwrap_or(line);
    matches!(rest.trim_ascii_start().as_bytes(), [] | [b'#', ..])
}

/// Whether `line` is a comment of LLVM IR or of a body.
fn is_comment(line: &str) -> bool {
    line.trim_ascii_start().starts_with(';')
}

fn document_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let markers = memchr::memmem::find_iter(text.as_bytes(), "\n---").map(|at| at + 1);
    let markers = markers.filter(|&at| text.as_bytes()[at + 3].is_ascii_whitespace());
    let mut start = 0;
    markers.chain([text.len()]).map(move |end| std::mem::replace(&mut start, end)..end)
}

/// `range` without the filler at both ends, if anything else is in it.
fn content(source: &Source, range: Range<usize>) -> Option<Range<usize>> {
    let (start, _) = source.lines(range.clone()).find(|&(_, line)| !is_filler(line))?;
    let trailing = source.text[start..range.end].split_inclusive('\n').rev();
    Some(start..range.end - trailing.take_while(|line| is_filler(line)).map(str::len).sum::<usize>())
}

fn opens_ir(line: &str) -> bool {
    let keywords = ["define", "declare", "target", "source_filename", "attributes", "module"];
    let first = line.split([' ', '\t', '=']).find(|word| !word.is_empty()).unwrap_or_default();
    let is_ir = first.starts_with([';', '@', '%', '!', '$']) || keywords.contains(&first.trim_end());
    is_ir && !pasted::starts_body(line)
}

fn refuse_other_formats(source: &Source) -> Result<(), Diagnostic> {
    let first = source.lines(0..source.text.len()).find(|&(_, line)| !is_filler(line));
    let (start, message) = match (pasted::dump_heading(source), first) {
        (Some(start), _) => (start, "this is a debugging dump of llc, not MIR"),
        (_, Some((start, _))) if Module::is_llvm_ir(source.text.as_bytes()) => {
            (start, "this is LLVM IR, not MIR")
        }
        _ => return Ok(()),
    };
    Err(source.error_in_line(start, message))
}
