//! The YAML of a header, one top-level key at a time.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Marker, Parser, StrInput};

use crate::Diagnostic;
use crate::text::Source;

/// How deep lists and maps may nest.
const MAX_DEPTH: usize = 32;
/// The column at which llc starts a value, counted from its key.
const VALUE_COLUMN: usize = 17;

/// A YAML value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    Scalar(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// A top-level key and its value.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub key: String,
    pub value: Node,
    /// The lines as they came but for trailing spaces, until the value is edited.
    text: Option<String>,
}

/// The sections of a file by their text. Most repeat in every function, and are parsed only once.
#[derive(Default)]
pub(crate) struct SectionCache {
    sections: Mutex<FxHashMap<Box<str>, Arc<Section>>>,
    lines: Mutex<FxHashMap<Box<[u8]>, Arc<Node>>>,
}

impl SectionCache {
    pub fn section(&self, source: &Source, range: Range<usize>) -> Result<Arc<Section>, Diagnostic> {
        let text = &source.text[range.clone()];
        let known = || self.sections.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(section) = known().get(text) {
            return Ok(section.clone());
        }
        let section = Arc::new(Section::parse(source, range)?);
        known().insert(text.into(), section.clone());
        Ok(section)
    }

    /// The value of the first line that was asked for with this `likeness`, if it is YAML by itself.
    pub fn line(&self, source: &Source, range: Range<usize>, likeness: &[u8]) -> Option<Arc<Node>> {
        let mut known = self.lines.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(likeness) {
            known.insert(likeness.into(), Arc::new(Reader::read(source, range).ok()??));
        }
        known.get(likeness).cloned()
    }
}

impl Section {
    pub fn new(key: &str) -> Section {
        Section { key: key.to_owned(), value: Node::scalar(""), text: None }
    }

    pub fn edit(&mut self) -> &mut Node {
        self.text = None;
        &mut self.value
    }

    pub fn text(&self) -> Cow<'_, str> {
        self.text.as_deref().map_or_else(|| self.value.as_entry(&self.key).into(), Cow::from)
    }

    fn parse(source: &Source, range: Range<usize>) -> Result<Section, Diagnostic> {
        let text = &source.text[range.clone()];
        let root = Reader::read(source, range.clone())?;
        let entries = if let Some(Node::Map(entries)) = root { entries } else { Vec::new() };
        let Ok([(key, value)]) = <[_; 1]>::try_from(entries) else {
            return Err(source.error_in_line(range.start, "expected `key: value`"));
        };
        // The output has its keys at the margin, so an indented one is printed afresh.
        let trimmed = || text.lines().flat_map(|line| [line.trim_end_matches([' ', '\t']), "\n"]).collect();
        Ok(Section { key, value, text: (!text.starts_with([' ', '\t'])).then(trimmed) })
    }
}

struct Reader<'s> {
    events: Parser<'s, StrInput<'s>>,
    source: &'s Source,
    range: Range<usize>,
}

impl<'s> Reader<'s> {
    fn read(source: &'s Source, range: Range<usize>) -> Result<Option<Node>, Diagnostic> {
        let mut reader = Reader { events: Parser::new_from_str(&source.text[range.clone()]), source, range };
        let root = reader.node(0)?;
        while reader.next()?.0 != Event::StreamEnd {}
        Ok(root)
    }

    /// The next value, or `None` at the end of a list or map.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Diagnostic> {
        let (event, at) = self.next()?;
        if depth > MAX_DEPTH {
            return Err(self.too_deep(at));
        }
        Ok(Some(match event {
            Event::StreamStart | Event::DocumentStart(_) => return self.node(depth),
            Event::Scalar(text, ..) => Node::Scalar(text.into_owned()),
            Event::SequenceStart(..) => {
                Node::List(std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>()?)
            }
            Event::MappingStart(..) => {
                let mut entries = Vec::new();
                while let Some(key) = self.node(depth + 1)? {
                    let (Node::Scalar(key), Some(value)) = (key, self.node(depth + 1)?) else {
                        return Err(self.error(at, "a key of this map is not a plain name"));
                    };
                    entries.push((key, value));
                }
                Node::Map(entries)
            }
            Event::Alias(_) => return Err(self.error(at, "YAML aliases are not supported")),
            _ => return Ok(None),
        }))
    }

    fn next(&mut self) -> Result<(Event<'s>, Marker), Diagnostic> {
        match self.events.next() {
            Some(Ok((event, span))) => Ok((event, span.start)),
            // The scanner looks ahead, and so can meet its own limit first.
            Some(Err(error)) if error.info().contains("recursion limit") => {
                Err(self.too_deep(*error.marker()))
            }
            Some(Err(error)) => Err(self.error(*error.marker(), format!("bad YAML: {}", error.info()))),
            None => Ok((Event::StreamEnd, Marker::default())),
        }
    }

    fn too_deep(&self, at: Marker) -> Diagnostic {
        self.error(at, format!("YAML nests deeper than the limit of {MAX_DEPTH}"))
    }

    fn error(&self, at: Marker, message: impl Into<String>) -> Diagnostic {
        let mut characters = self.source.text[self.range.clone()].char_indices();
        let offset = characters.nth(at.index()).map_or(self.range.end - 1, |(i, _)| self.range.start + i);
        self.source.error(offset..offset + 1, message)
    }
}

impl Node {
    pub fn scalar(text: impl ToString) -> Node {
        Node::Scalar(text.to_string())
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Node::Scalar(text) = self { Some(text) } else { None }
    }

    /// The entries of a list. A key with no value counts as an empty one.
    pub fn as_list(&self) -> Option<&[Node]> {
        match self {
            Node::List(items) => Some(items),
            Node::Scalar(text) if text.is_empty() || text == "~" => Some(&[]),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        match self {
            Node::Map(entries) => entries.iter().find(|(name, _)| name == key).map(|(_, value)| value),
            Node::List(items) => items.get(key.parse::<usize>().ok()?),
            Node::Scalar(_) => None,
        }
    }

    pub fn number<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.get(key)?.as_str()?.parse().ok()
    }

    /// The keys of a map with their values. Anything else has none.
    pub fn entries(&self) -> &[(String, Node)] {
        if let Node::Map(entries) = self { entries } else { &[] }
    }

    /// The value of `key`, which is added if need be. Anything but a map becomes one.
    pub fn entry<'n>(&'n mut self, key: &str) -> &'n mut Node {
        let Node::Map(entries) = self else {
            *self = Node::Map(Vec::new());
            return self.entry(key);
        };
        let place = entries.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
            entries.push((key.to_owned(), Node::scalar("")));
            entries.len() - 1
        });
        &mut entries[place].1
    }

    pub fn for_each_scalar(&mut self, visit: &mut impl FnMut(&mut String)) {
        match self {
            Node::Scalar(text) => visit(text),
            Node::List(items) => items.iter_mut().for_each(|item| item.for_each_scalar(visit)),
            Node::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.for_each_scalar(visit)),
        }
    }

    /// Whether `text` needs no quotes.
    pub fn is_plain(text: &str) -> bool {
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
            && text.bytes().any(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }

    /// `key: self` in llc's layout.
    pub fn as_entry(&self, key: &str) -> String {
        let mut text = String::new();
        self.print_entry(key, 0, &mut text);
        text
    }

    fn print_entry(&self, key: &str, indent: usize, out: &mut String) {
        let pad = |count: usize, out: &mut String| out.extend(std::iter::repeat_n(' ', count));
        pad(indent, out);
        print_scalar(key, out);
        out.push(':');
        match self {
            Node::Map(entries) if !entries.is_empty() => {
                out.push('\n');
                entries.iter().for_each(|(key, value)| value.print_entry(key, indent + 2, out));
            }
            Node::List(items) if !items.is_empty() => {
                out.push('\n');
                for item in items {
                    pad(indent + 2, out);
                    out.push_str("- ");
                    item.print_flow(out);
                    out.push('\n');
                }
            }
            _ => {
                pad(VALUE_COLUMN.saturating_sub(key.len() + 1).max(1), out);
                self.print_flow(out);
                out.push('\n');
            }
        }
    }

    pub fn print_flow(&self, out: &mut String) {
        match self {
            Node::Scalar(text) => print_scalar(text, out),
            Node::List(items) => print_between(['[', ']'], items, out, Node::print_flow),
            Node::Map(entries) => print_between(['{', '}'], entries, out, |(key, value), out| {
                print_scalar(key, out);
                out.push_str(": ");
                value.print_flow(out);
            }),
        }
    }
}

fn print_between<T>(brackets: [char; 2], items: &[T], out: &mut String, print: impl Fn(&T, &mut String)) {
    out.push(brackets[0]);
    for (index, item) in items.iter().enumerate() {
        out.push_str(if index == 0 { " " } else { ", " });
        print(item, out);
    }
    out.extend((!items.is_empty()).then_some(' '));
    out.push(brackets[1]);
}

fn print_scalar(text: &str, out: &mut String) {
    if Node::is_plain(text) {
        out.push_str(text);
    } else if text.contains(char::is_control) {
        let escape = |c: char| match c {
            c if c.is_control() || c == '"' || c == '\\' => format!("\\x{:02X}", u32::from(c)),
            c => c.to_string(),
        };
        out.extend(["\"", &text.chars().map(escape).collect::<String>(), "\""]);
    } else {
        out.extend(["'", &text.replace('\'', "''"), "'"]);
    }
}
