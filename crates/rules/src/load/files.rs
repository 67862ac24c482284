//! Reads files, and puts included ones in the place of their `include`.

use std::path::Path;

use gisel_mir::Diagnostic;

use super::Loader;
use crate::errors::Errors;
use crate::expr::Name;
use crate::files::without_dots;
use crate::source::{Role, Source};
use crate::syntax::{Item, Syntax, parse_file};
use crate::{Origin, Result, limits, unknown_name};

/// About how many declarations a file has. Room that stays unused costs no memory.
const ITEMS_PER_FILE: usize = 16;

pub(super) struct Reader<'a> {
    pub syntax: Syntax,
    /// What the target's releases changed. It takes effect after the processor's file.
    pub release_layers: Vec<Item>,
    loader: &'a Loader<'a>,
    errors: &'a Errors,
    /// The files that are being read, by number, outermost first.
    open: Vec<usize>,
    bytes: usize,
    /// Whether the target's built-in files are only skimmed, from here on.
    defers: bool,
}

impl<'a> Reader<'a> {
    pub fn new(loader: &'a Loader<'a>, errors: &'a Errors, defers: bool) -> Reader<'a> {
        let mut syntax = Syntax::default();
        // About one node for ten bytes. Growing step by step would copy them all several times.
        syntax.code.nodes.reserve(loader.files.iter().map(|file| file.text.len()).sum::<usize>() / 10);
        Reader { syntax, release_layers: Vec::new(), loader, errors, open: Vec::new(), bytes: 0, defers }
    }

    /// Reads the prelude and the root. The list has room for all other files too.
    pub fn root(&mut self) -> Result<Vec<Item>> {
        let prelude = self.loader.prelude.map(|name| (name, Role::Prelude));
        let mut items = Vec::with_capacity(self.loader.files.len() * ITEMS_PER_FILE);
        for (name, role) in prelude.into_iter().chain([(self.loader.root, Role::Target)]) {
            let unknown = || unknown_name("rule file", name, self.offered_names());
            self.read(self.offered(name, role).ok_or_else(unknown)?, 0, &mut items)?;
        }
        Ok(items)
    }

    pub fn overlays(&mut self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for overlay in &self.loader.overlays {
            self.read(overlay.in_role(Role::Overlay), 0, &mut items)?;
        }
        Ok(items)
    }

    /// Adds the declarations of `file` to `items`.
    pub fn include(&mut self, file: Name, depth: usize, items: &mut Vec<Item>) -> Result<()> {
        let sources = &self.syntax.sources;
        if depth > limits::INCLUDE_DEPTH {
            let message = format!("includes nest deeper than the limit of {} files", limits::INCLUDE_DEPTH);
            return Err(sources.error(file.span, message));
        }
        let Some(source) = self.errors.attempt(file.span, || self.find(file)) else {
            self.errors.lose_file();
            return Ok(());
        };
        if source.origin == Origin::User {
            let path = without_dots(Path::new(&source.name));
            let is_same = |it: &Source| {
                (it.origin, it.has_path) == (source.origin, source.has_path)
                    && without_dots(Path::new(&it.name)) == path
            };
            if self.open.iter().any(|&open| is_same(&sources.0[open])) {
                self.errors.report(sources, file.span, format!("`{}` includes itself", file.symbol));
                return Ok(());
            }
            let from = sources.0[file.span.file as usize].clone();
            self.errors.note_include(sources.0.len() as u32, from, file.span);
        } else if source.role == Role::Target && self.loader.prelude == Some(&source.name) {
            // A root may name the prelude, so that it also loads without `Loader::prelude`.
            return Ok(());
        }
        self.read(source, depth, items).map_err(|error| self.syntax.sources.locate(file.span, error))
    }

    fn find(&self, file: Name) -> Result<Source> {
        let (from, name) = (self.syntax.sources.source(file.span), file.symbol.as_str());
        if let Some(files) = self.loader.rule_files.filter(|_| from.has_path) {
            let path = Path::new(&from.name).with_file_name(name);
            let unreadable = |error: Diagnostic| match error.location() {
                Some(_) => error.with_related(from.error(file.span, "the file is included here")),
                None => from.error(file.span, error.message()),
            };
            if let Some(text) = files.read(&path).map_err(unreadable)? {
                return Ok(Source {
                    role: from.role,
                    ..Source::new(&path.display().to_string(), text, Origin::User, true)
                });
            }
        }
        let beside = from.name.rsplit_once('/').map(|(folder, _)| format!("{folder}/{name}"));
        let found =
            beside.iter().map(String::as_str).chain([name]).find_map(|name| self.offered(name, from.role));
        found.ok_or_else(|| from.unknown(file.span, "rule file", self.offered_names()))
    }

    /// Where a user's file and a built-in one share a name, the prelude means the built-in one and
    /// everybody else the user's.
    fn offered(&self, name: &str, role: Role) -> Option<Source> {
        let preferred = if role == Role::Prelude { Origin::BuiltIn } else { Origin::User };
        let named = self.loader.files.iter().filter(|file| file.name == name);
        named.min_by_key(|file| file.origin != preferred).map(|file| file.in_role(role))
    }

    fn offered_names(&self) -> impl Iterator<Item = &str> {
        self.loader.files.iter().map(|file| &*file.name)
    }

    fn read(&mut self, mut source: Source, depth: usize, spliced: &mut Vec<Item>) -> Result<()> {
        if memchr::memchr(b'\r', source.text.as_bytes()).is_some() {
            source.text = source.text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        self.bytes += source.text.len();
        if self.bytes > limits::TOTAL_BYTES || self.syntax.sources.0.len() == limits::FILES {
            let (name, bytes, files) = (source.name, limits::TOTAL_BYTES, limits::FILES);
            return Err(Diagnostic::new(format!(
                "with {name}, the rules exceed the limit of {bytes} bytes or {files} files"
            )));
        }
        self.open.push(self.syntax.sources.0.len());
        let defers = self.defers && source.origin == Origin::BuiltIn && source.role != Role::Overlay;
        let items = parse_file(&mut self.syntax, self.errors, source, defers);
        self.splice(items, depth, spliced)?;
        self.open.pop();
        Ok(())
    }

    /// Blocks count as depth too, so that files and blocks together cannot nest without bound.
    fn splice(&mut self, items: Vec<Item>, depth: usize, spliced: &mut Vec<Item>) -> Result<()> {
        for item in items {
            match item {
                Item::Include(file) => self.include(file, depth + 1, spliced)?,
                Item::Release(number, Some(file)) if self.loader.release >= Some(number) => {
                    spliced.push(item);
                    let mut layer = Vec::new();
                    self.include(file, depth + 1, &mut layer)?;
                    match self.syntax.sources.source(file.span).role {
                        Role::Target => self.release_layers.extend(layer),
                        _ => spliced.extend(layer),
                    }
                }
                Item::If(condition, then, otherwise) => {
                    let (mut spliced_then, mut spliced_otherwise) = (Vec::new(), Vec::new());
                    // A branch that is not taken need not be sound, so it could not be read later.
                    let defers = std::mem::take(&mut self.defers);
                    self.splice(then, depth + 1, &mut spliced_then)?;
                    self.splice(otherwise, depth + 1, &mut spliced_otherwise)?;
                    self.defers = defers;
                    spliced.push(Item::If(condition, spliced_then, spliced_otherwise));
                }
                other => spliced.push(other),
            }
        }
        Ok(())
    }
}
