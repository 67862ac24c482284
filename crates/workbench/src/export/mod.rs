//! Writes rules as C++ for LLVM.
//!
//! Each module uses only those before it. `catalog` sorts the declarations into LLVM's own and those to export, and
//! `edits` finds where the second change the first. `expression`, `template` and `table` translate them into pieces of
//! `cpp`, and `file` puts those in order.

mod catalog;
mod cpp;
mod edits;
mod error;
mod expression;
mod file;
mod table;
mod template;

use gisel_mir::Diagnostic;
use gisel_simulator::{Simulator, Subtarget};
use rustc_hash::FxHashMap;

use self::catalog::Catalog;
use self::cpp::layout::lay_out;
use self::cpp::syntax::{comment, enumeration};
use self::edits::Edits;
use self::error::Result;
use self::expression::Expressions;
use self::file::{File, Parts};
use self::table::{Groups, Home};
use self::template::Templates;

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
        let file = translate(
            &subtarget,
            &Catalog::new(subtarget.table(), &declarations, form == ExportForm::Class),
            form,
        )?;

        // The table of each generation may define a name in its own way. Processors that read the same files agree.
        let mut known = FxHashMap::<String, bool>::default();
        let mut fits = |cpu: &str| {
            let Ok(other) = simulator.clone().cpu(cpu).subtarget() else { return false };
            let declarations = other.table().declarations();
            let catalog = Catalog::new(other.table(), &declarations, form == ExportForm::Class);
            let routines = other.table().convention().own_routines.iter().map(|it| &*it.name);
            let files =
                enumeration(catalog.llvms_files.iter().chain(&catalog.files).copied().chain(routines));
            *known.entry(files).or_insert_with(|| {
                translate(&other, &catalog, form).is_ok_and(|other| other.code == file.code)
            })
        };
        let named = subtarget.table().processors().iter().filter(|it| !it.names.is_empty());
        let (fitting, others): (Vec<_>, Vec<_>) = named.partition(|it| fits(it.names[0]));
        let names = Vec::from_iter(fitting.iter().flat_map(|it| &it.names).copied());
        let processors = (!others.is_empty()).then_some(&names[..]);

        let limit = processors.map_or(String::new(), |names| {
            let others = Vec::from_iter(others.iter().flat_map(|it| &it.names).copied());
            let (limit, listed) = if others.len() < names.len() {
                ("not right for", &others[..])
            } else {
                ("right only for", names)
            };
            let text =
                format!("The tables of the processors differ, so it is {limit}: {}.", listed.join(", "));
            lay_out(&format!("//\n{}", comment("//", &text)))
        });
        let end = if form == ExportForm::Plugin { file::pass(processors) } else { String::new() };
        Ok(Export { heading: format!("{}{limit}{}", file.title, file.notes), file, end })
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
        let Export { file, heading, end } = self;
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
    let edits = Edits::new(catalog);
    let mut templates = Templates::new(Expressions::new(catalog, subtarget.hooks(), back_end), &edits);
    let table = table::translate(&mut templates, &home)?;
    let parts = Parts { subtarget, expressions: &templates.expressions, table: &table };
    match form {
        ExportForm::Patch => Ok(file::patch(&parts, &edits)),
        ExportForm::Plugin => file::plugin(&parts, &edits),
        ExportForm::Class => Ok(file::class(&parts, &edits)),
    }
}
