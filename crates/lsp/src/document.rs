//! A rule file that is open in the editor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gisel_mir::Diagnostic;
use gisel_simulator::Subtarget;
use gisel_workbench::{Assistant, Check, Remark, Review};
use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Uri};

use crate::Choose;
use crate::places::{self, BuiltInFiles};
use crate::setup::{Buffers, Setup};

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub text: Arc<str>,
    path: PathBuf,
    /// Its name in the tables.
    name: String,
    /// The built-in target that it is a table of, if it is one.
    table_of: Option<String>,
    /// Whether it, or a file that it reads, has changed since it was loaded.
    pub is_stale: bool,
    setup: Setup,
    /// Those of the last version that loaded, or else those without this file.
    subtargets: Vec<Arc<Subtarget>>,
    /// The same, while they are those of this version and their check has not ended.
    pub checking: Option<Arc<[Arc<Subtarget>]>>,
    /// Why this version does not load.
    errors: Vec<Remark>,
    /// What each check has found so far.
    pub reviews: BTreeMap<Check, Review>,
}

impl Document {
    pub fn new(uri: Uri, built_in: &BuiltInFiles) -> Document {
        let path = places::path(&uri);
        let origin = built_in.origin_of(&path);
        Document {
            uri,
            version: 0,
            text: "".into(),
            name: origin.map_or_else(|| path.display().to_string(), |(_, name)| name.to_owned()),
            table_of: origin.map(|(target, _)| target.to_owned()),
            is_stale: true,
            setup: Setup::default(),
            subtargets: Vec::new(),
            checking: None,
            errors: Vec::new(),
            reviews: BTreeMap::new(),
            path,
        }
    }

    pub fn assistant(&self) -> Assistant<'_> {
        Assistant { file: &self.name, text: &self.text, subtargets: &self.subtargets }
    }

    pub fn reads(&self, path: &Path) -> bool {
        self.setup.name_of(path).is_some()
    }

    /// Loads the present text. If it has no error, it is left [`checking`](Self::checking).
    pub fn load(&mut self, choose: Choose, buffers: &Buffers) {
        (self.is_stale, self.checking, self.errors, self.reviews) =
            (false, None, Vec::new(), BTreeMap::new());
        let subtargets = |options: &[String]| Review::load(&choose(options, &self.path).ok()?).ok();
        if let Some(target) = &self.table_of {
            self.subtargets = subtargets(&[format!("--target={target}")]).unwrap_or_default();
            return;
        }
        let around = Setup::around(&self.path, &self.text, choose, buffers);
        let setup = around.as_ref().map_err(Clone::clone).and_then(|it| it.with_file(&self.path, buffers));
        let loaded = setup.map_err(|error| vec![error.into()]).and_then(|setup| {
            self.name = setup.name_of(&self.path).unwrap_or_default();
            self.setup = setup;
            self.setup.load()
        });
        match loaded {
            Ok(loaded) => (self.checking, self.subtargets) = (Some(loaded[..].into()), loaded),
            Err(errors) => self.errors = errors,
        }
        if self.subtargets.is_empty() {
            let without = around.ok().and_then(|around| around.load().ok());
            self.subtargets = without.or_else(|| subtargets(&[])).unwrap_or_default();
        }
    }

    /// The remarks, for the editor. One that lies in another file stands where this one leads there, or else at the top.
    pub fn diagnostics(&self, built_in: &BuiltInFiles) -> Vec<lsp_types::Diagnostic> {
        let convert = |(source, remark): (&str, &Remark)| {
            let (fault, related) = (&remark.diagnostic, remark.diagnostic.related());
            let is_here = |it: &&Diagnostic| it.location().is_some_and(|place| place.file == self.name);
            let shown = [fault].into_iter().chain(related).find(is_here);
            let others = [fault].into_iter().chain(related).filter(|&it| Some(it) != shown);
            let link = |it: &Diagnostic| {
                Some(DiagnosticRelatedInformation {
                    location: self.locate(it, built_in)?,
                    message: it.message().to_owned(),
                })
            };
            let elsewhere =
                fault.location().filter(|_| shown != Some(fault)).map(|place| format!("{place}: "));
            lsp_types::Diagnostic {
                range: shown.and_then(|it| places::marked_range(&self.text, it)).unwrap_or_default(),
                severity: Some(if fault.is_warning() {
                    DiagnosticSeverity::Warning
                } else {
                    DiagnosticSeverity::Error
                }),
                source: Some(source.to_owned()),
                message: (elsewhere.unwrap_or_default() + &remark.text()).into(),
                related_information: Some(others.filter_map(link).collect()),
                ..lsp_types::Diagnostic::default()
            }
        };
        self.remarks().into_iter().map(convert).collect()
    }

    /// Each with what has found it.
    fn remarks(&self) -> Vec<(&str, &Remark)> {
        let mut all = Vec::from_iter(self.errors.iter().map(|error| ("gisel", error)));
        for (check, review) in &self.reviews {
            for remark in &review.remarks {
                // Both checks tell of a branch that no probe reaches.
                if all.iter().all(|(_, known)| known.diagnostic != remark.diagnostic) {
                    all.push((check.name(), remark));
                }
            }
        }
        all
    }

    /// How much each check has covered, in one line.
    pub fn summary(&self) -> String {
        Vec::from_iter(self.reviews.iter().map(|(check, it)| format!("{check}: {}", it.summary))).join("; ")
    }

    /// Where an editor finds what `marked` points at.
    pub fn locate(&self, marked: &Diagnostic, built_in: &BuiltInFiles) -> Option<lsp_types::Location> {
        match marked.location()?.file == self.name {
            true => Some(lsp_types::Location {
                uri: self.uri.clone(),
                range: places::marked_range(&self.text, marked)?,
            }),
            false => built_in.locate(marked, &self.subtargets),
        }
    }
}
