//! Writes rules as C++ for LLVM.
//!
//! Each module uses only those before it. `catalog` sorts the declarations into LLVM's own and those to export, and
//! `edits` finds where the second change the first. `expression`, `template` and `table` translate them into pieces of
//! `cpp`, and `file` puts those in order. `test` writes the lit test, for some of the `processors`.

mod catalog;
mod cpp;
mod edits;
mod error;
mod expression;
mod file;
mod processors;
mod table;
mod template;
mod test;

use std::sync::Arc;

use gisel_mir::Diagnostic;
use gisel_simulator::{Simulator, Subtarget};

use self::catalog::Catalog;
use self::edits::Edits;
use self::error::Result;
use self::expression::Expressions;
use self::file::{File, Parts};
use self::processors::Processors;
use self::table::{Groups, Home};
use self::template::Templates;
use crate::Progress;

/// What an [`Export`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportForm {
    /// The overlays, as functions to paste into a target's `LegalizerInfo` and into `LegalizerHelper`.
    Patch,
    /// The overlays, as a plugin for `llc -load` that takes the legalizer's place.
    Plugin,
    /// The target with its overlays, as the `LegalizerInfo` of a new back end.
    Class,
}

/// Rules as C++ for their release of LLVM. It displays as one file.
pub struct Export {
    subtarget: Arc<Subtarget>,
    processors: Processors,
    file: File,
    /// The comments at its top, and what a plugin has at its end.
    heading: String,
    end: String,
}

/// The text of an [`Export`], which also names what it leaves out.
///
/// ```
/// use gisel::workbench::{ExportForm, export};
///
/// let overlay = "rules G_FSQRT {\n  legalFor(<2 x s16>)\n  inherited\n}";
/// let code = export(&gisel::Simulator::amdgpu("gfx900").rules("my.rules", overlay), ExportForm::Patch)?;
/// assert!(code.contains(".legalFor({V2S16})"));
/// # Ok::<(), gisel::Diagnostic>(())
/// ```
pub fn export(simulator: &Simulator, form: ExportForm) -> Result<String> {
    Export::new(simulator, form).map(|export| export.to_string())
}

impl Export {
    /// Translates the rules of `simulator`. What C++ cannot say is refused by name and line.
    pub fn new(simulator: &Simulator, form: ExportForm) -> Result<Export> {
        let subtarget = simulator.subtarget()?;
        let declarations = subtarget.table().declarations();
        let is_whole = form == ExportForm::Class;
        let file = translate(&subtarget, &Catalog::new(subtarget.table(), &declarations, is_whole), form)?;
        let processors = Processors::new(&subtarget, is_whole, |other, catalog| {
            translate(other, catalog, form).is_ok_and(|other| other.code == file.code)
        });
        let heading = format!("{}{}{}", file.title, processors.note(), file.notes);
        let end = if form == ExportForm::Plugin {
            file::pass(processors.limit().as_deref())
        } else {
            String::new()
        };
        Ok(Export { subtarget: subtarget.clone(), processors, file, heading, end })
    }

    /// The lit test of the overlays: a function for each query that they change and for each of their branches, and a
    /// RUN line for each processor that gets other code.
    pub fn test(&self, progress: Progress) -> Result<String> {
        let accessors = self.subtarget.simulator().target().info.back_end.map_or(&[][..], |it| it.accessors);
        let is_tested = |name: &&str| {
            let has_accessor =
                |it: &(&str, &str)| it.0 == *name && self.file.code.contains(&format!("ST.{}()", it.1));
            accessors.iter().any(has_accessor) || self.file.code.contains(&format!("\"+{name}\""))
        };
        let tested =
            Vec::from_iter(self.subtarget.table().features().iter().map(|it| it.name).filter(is_tested));
        test::write(&self.processors.candidates(&self.subtarget, &tested), &self.file.title, progress)
    }

    /// What the rules say and the C++ does not, such as a switch of the engine.
    pub fn omissions(&self) -> &[Diagnostic] {
        &self.file.omissions
    }

    /// A class as two files: its header, which is called `name`, and its source. Other forms have no header.
    pub fn with_header(&self, name: &str) -> Option<[String; 2]> {
        let Export { file, heading, .. } = self;
        let include = cpp::names::quoted(name);
        let header = format!("{}\n{}", file.title, file.header.as_ref()?);
        Some([header, format!("{heading}\n#include {include}\n{}\n{}", file.includes, file.code)])
    }
}

impl std::fmt::Display for Export {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Export { file, heading, end, .. } = self;
        let header = file.header.as_ref().map_or(String::new(), |header| format!("{header}\n"));
        write!(f, "{heading}\n{header}{}\n{}{end}", file.includes, file.code)
    }
}

fn translate(subtarget: &Subtarget, catalog: &Catalog<'_>, form: ExportForm) -> Result<File> {
    if catalog.files.is_empty() && form != ExportForm::Class {
        return Err(Diagnostic::new("there is nothing to export").with_help("name an overlay with --rules"));
    }
    let target = subtarget.simulator().target();
    let back_end = target.info.back_end.filter(|_| form == ExportForm::Patch);
    let prefixes = Vec::from_iter(file::intrinsic_headers(target).into_iter().map(|it| it.0 + "_"));
    let is_its_own = |name: &str| {
        name == "ST"
            || back_end.is_some_and(|it| it.name == name)
            || prefixes.iter().any(|prefix| name.starts_with(prefix))
    };
    let home = match form {
        ExportForm::Patch => {
            let groups =
                back_end.and_then(|it| it.groups.iter().find(|it| Some(it.0) == subtarget.table().release()));
            Home::BackEnd { groups: Groups::new(groups.map(|it| it.1)), is_its_own: &is_its_own }
        }
        ExportForm::Plugin => Home::Plugin,
        ExportForm::Class => Home::Class,
    };
    let (edits, support) = (Edits::new(catalog), target.info.back_end.map_or("", |it| it.support));
    let mut templates =
        Templates::new(Expressions::new(catalog, subtarget.hooks(), back_end, support), &edits);
    let table = table::translate(&mut templates, &home)?;
    let parts = Parts { subtarget, expressions: &templates.expressions, table: &table };
    match form {
        ExportForm::Patch => Ok(file::patch(&parts, &edits)),
        ExportForm::Plugin => file::plugin(&parts, &edits),
        ExportForm::Class => Ok(file::class(&parts, &edits)),
    }
}
