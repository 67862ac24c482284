//! Reads files, and puts included ones in the place of their `include`.

use gisel_mir::Diagnostic;

use super::Loader;
use crate::source::Source;
use crate::syntax::{Item, Name, Program, parse_file};
use crate::{Result, limits, unknown_name};

pub(super) struct Reader<'a> {
    pub program: &'a mut Program,
    /// Whether template clauses wait for their first use.
    pub skips_clauses: bool,
    loader: &'a Loader<'a>,
    bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(loader: &'a Loader<'a>, program: &'a mut Program) -> Reader<'a> {
        // About one node for ten bytes. Growing step by step would copy them all several times.
        program.code.nodes.reserve(loader.files.iter().map(|(_, text)| text.len()).sum::<usize>() / 10);
        Reader { program, skips_clauses: false, loader, bytes: 0 }
    }

    pub fn root(&mut self) -> Result<Vec<Item>> {
        let root = self.loader.root;
        let source =
            self.embedded(root).ok_or_else(|| unknown_name("rule file", root, self.embedded_names()))?;
        let mut items = Vec::new();
        self.read(source, 0, &mut items).map(|()| items)
    }

    pub fn overlays(&mut self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for &(name, text) in &self.loader.overlays {
            self.read(Source { name: name.to_owned(), text: text.to_owned().into() }, 0, &mut items)?;
        }
        Ok(items)
    }

    /// Adds the declarations of `file` to `items`.
    pub fn include(&mut self, file: Name, depth: usize, items: &mut Vec<Item>) -> Result<()> {
        if depth > limits::INCLUDE_DEPTH {
            let message = format!("includes nest deeper than the limit of {} files", limits::INCLUDE_DEPTH);
            return Err(self.program.error(file.span, message).with_help("does a file include itself?"));
        }
        let source = self.find(file)?;
        self.read(source, depth, items).map_err(|error| self.program.locate(file.span, error))
    }

    fn find(&self, file: Name) -> Result<Source> {
        let (from, name) = (self.program.source(file.span), file.symbol.as_str());
        if let Some(resolve) = self.loader.resolver.filter(|_| !from.is_embedded())
            && let Some((name, text)) =
                resolve(&from.name, name).map_err(|cause| from.error(file.span, cause))?
        {
            return Ok(Source { name, text: text.into() });
        }
        let beside =
            from.name.rsplit_once('/').and_then(|(folder, _)| self.embedded(&format!("{folder}/{name}")));
        beside
            .or_else(|| self.embedded(name))
            .ok_or_else(|| from.unknown(file.span, "rule file", self.embedded_names()))
    }

    fn embedded(&self, name: &str) -> Option<Source> {
        let &(_, text) = self.loader.files.iter().find(|file| file.0 == name)?;
        Some(Source { name: name.to_owned(), text: text.into() })
    }

    fn embedded_names(&self) -> impl Iterator<Item = &str> {
        self.loader.files.iter().map(|file| file.0)
    }

    fn read(&mut self, mut source: Source, depth: usize, spliced: &mut Vec<Item>) -> Result<()> {
        if source.text.contains('\r') {
            source.text = source.text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        self.bytes += source.text.len();
        if self.bytes > limits::TOTAL_BYTES || self.program.sources.len() == limits::FILES {
            let (name, bytes, files) = (source.name, limits::TOTAL_BYTES, limits::FILES);
            return Err(Diagnostic::new(format!(
                "with {name}, the rules exceed the limit of {bytes} bytes or {files} files"
            )));
        }
        let items = parse_file(self.program, source, self.skips_clauses)?;
        self.splice(items, depth, spliced)
    }

    /// Blocks count as depth too, so that files and blocks together cannot nest without bound.
    fn splice(&mut self, items: Vec<Item>, depth: usize, spliced: &mut Vec<Item>) -> Result<()> {
        for item in items {
            match item {
                Item::Include(file) => self.include(file, depth + 1, spliced)?,
                Item::If(condition, then, otherwise) => {
                    let (mut spliced_then, mut spliced_otherwise) = (Vec::new(), Vec::new());
                    self.splice(then, depth + 1, &mut spliced_then)?;
                    self.splice(otherwise, depth + 1, &mut spliced_otherwise)?;
                    spliced.push(Item::If(condition, spliced_then, spliced_otherwise));
                }
                other => spliced.push(other),
            }
        }
        Ok(())
    }
}
