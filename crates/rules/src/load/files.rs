//! Reads files, and puts included ones in the place of their `include`.

use gisel_mir::Diagnostic;

use super::Loader;
use crate::source::{Role, Source};
use crate::syntax::{Item, Name, Syntax, parse_file};
use crate::{Origin, Result, Text, limits, unknown_name};

/// A file that the loader was given, for the root, the prelude or an `include` to name.
pub(super) struct Offered<'a> {
    pub name: &'a str,
    pub text: Text,
    /// `None` leaves it to [`Loader::tested`].
    pub origin: Option<Origin>,
    pub asks_resolver: bool,
}

pub(super) struct Reader<'a> {
    pub syntax: &'a mut Syntax,
    /// What the target's releases changed. It takes effect after the processor's file.
    pub release_layers: Vec<Item>,
    loader: &'a Loader<'a>,
    bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(loader: &'a Loader<'a>, syntax: &'a mut Syntax) -> Reader<'a> {
        // About one node for ten bytes. Growing step by step would copy them all several times.
        syntax.nodes.reserve(loader.files.iter().map(|file| file.text.len()).sum::<usize>() / 10);
        Reader { syntax, release_layers: Vec::new(), loader, bytes: 0 }
    }

    /// Reads the root or the prelude.
    pub fn start(&mut self, name: &str, role: Role) -> Result<Vec<Item>> {
        let source =
            self.offered(name, role).ok_or_else(|| unknown_name("rule file", name, self.offered_names()))?;
        let mut items = Vec::new();
        self.read(source, 0, &mut items).map(|()| items)
    }

    pub fn overlays(&mut self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for &(name, text) in &self.loader.overlays {
            self.read(users_file(name.to_owned(), text.to_owned(), Role::Overlay), 0, &mut items)?;
        }
        Ok(items)
    }

    /// Adds the declarations of `file` to `items`.
    pub fn include(&mut self, file: Name, depth: usize, items: &mut Vec<Item>) -> Result<()> {
        if depth > limits::INCLUDE_DEPTH {
            let message = format!("includes nest deeper than the limit of {} files", limits::INCLUDE_DEPTH);
            return Err(self
                .syntax
                .sources
                .error(file.span, message)
                .with_help("does a file include itself?"));
        }
        let source = self.find(file)?;
        // A root may name the prelude, so that it also loads without `Loader::prelude`.
        if source.role == Role::Target
            && source.origin == Origin::BuiltIn
            && self.loader.prelude == Some(&source.name)
        {
            return Ok(());
        }
        self.read(source, depth, items).map_err(|error| self.syntax.sources.locate(file.span, error))
    }

    fn find(&self, file: Name) -> Result<Source> {
        let (from, name) = (self.syntax.sources.source(file.span), file.symbol.as_str());
        if let Some(resolve) = self.loader.resolver.filter(|_| from.asks_resolver)
            && let Some((name, text)) =
                resolve(&from.name, name).map_err(|cause| from.error(file.span, cause))?
        {
            return Ok(users_file(name, text, from.role));
        }
        let beside = from
            .name
            .rsplit_once('/')
            .and_then(|(folder, _)| self.offered(&format!("{folder}/{name}"), from.role));
        beside
            .or_else(|| self.offered(name, from.role))
            .ok_or_else(|| from.unknown(file.span, "rule file", self.offered_names()))
    }

    /// Where a user's file and a built-in one share a name, the prelude means the built-in one and
    /// everybody else the user's.
    fn offered(&self, name: &str, role: Role) -> Option<Source> {
        let unstated = if self.loader.is_tested { Origin::BuiltIn } else { Origin::User };
        let preferred = if role == Role::Prelude { Origin::BuiltIn } else { Origin::User };
        let named = self.loader.files.iter().filter(|file| file.name == name);
        let (file, origin) = named
            .map(|file| (file, file.origin.unwrap_or(unstated)))
            .min_by_key(|&(_, origin)| origin != preferred)?;
        Some(Source {
            name: name.to_owned(),
            text: file.text.clone(),
            origin,
            role,
            asks_resolver: file.asks_resolver,
        })
    }

    fn offered_names(&self) -> impl Iterator<Item = &str> {
        self.loader.files.iter().map(|file| file.name)
    }

    fn read(&mut self, mut source: Source, depth: usize, spliced: &mut Vec<Item>) -> Result<()> {
        if source.text.contains('\r') {
            source.text = source.text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        self.bytes += source.text.len();
        if self.bytes > limits::TOTAL_BYTES || self.syntax.sources.0.len() == limits::FILES {
            let (name, bytes, files) = (source.name, limits::TOTAL_BYTES, limits::FILES);
            return Err(Diagnostic::new(format!(
                "with {name}, the rules exceed the limit of {bytes} bytes or {files} files"
            )));
        }
        let items = parse_file(self.syntax, source)?;
        self.splice(items, depth, spliced)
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

/// An overlay, or a file that the resolver found.
fn users_file(name: String, text: String, role: Role) -> Source {
    Source { name, text: text.into(), origin: Origin::User, role, asks_resolver: true }
}
