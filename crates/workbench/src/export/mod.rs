//! Writes overlays as C++ for LLVM.
//!
//! `catalog` finds what the overlays declare. `rules`, `template` and `expression` translate it into
//! pieces of `code`, and collect the functions that these call. `file` puts it all in order.

mod catalog;
mod code;
mod collection;
mod definition;
mod expression;
mod file;
mod functions;
mod instruction;
mod names;
mod operators;
mod rule;
mod rules;
mod template;

use gisel_mir::Diagnostic;
use gisel_rules::Table;
use gisel_simulator::{Simulator, Subtarget};
use rustc_hash::FxHashMap;

use catalog::Catalog;
use names::Names;

type Result<T> = std::result::Result<T, Diagnostic>;

/// What [`export`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportForm {
    /// Functions to paste into a target's `LegalizerInfo`.
    Patch,
    /// A plugin for `llc -load`. Its pass `gisel-legalizer` stands in for `legalizer`.
    Plugin,
}

/// The overlays of `simulator` as C++ for its release of LLVM. What C++ cannot say is refused by name
/// and line.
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
    let subtarget = simulator.subtarget()?;
    let code = translate(&subtarget, form)?;
    // An overlay may use a built-in name that each generation's table defines in its own way.
    let fits = |cpu: &str| {
        let other = simulator.clone().cpu(cpu).subtarget();
        other.and_then(|other| translate(&other, form)).is_ok_and(|other| other == code)
    };
    let named = subtarget.table().processors().iter().filter(|it| !it.names.is_empty());
    let (fitting, others): (Vec<_>, Vec<_>) = named.partition(|it| fits(it.names[0]));
    let names: Vec<&str> = fitting.iter().flat_map(|it| &it.names).copied().collect();
    let processors = (!others.is_empty()).then_some(&names[..]);
    Ok(file::assemble(&code, &subtarget, form, processors))
}

/// The C++ of some overlays, without what every export has.
#[derive(PartialEq)]
struct Translation {
    files: Vec<String>,
    functions: String,
}

fn translate(subtarget: &Subtarget, form: ExportForm) -> Result<Translation> {
    let declarations = subtarget.table().declarations();
    let catalog = Catalog::new(&declarations, subtarget.hooks())?;
    let mut exporter = Exporter {
        table: subtarget.table(),
        catalog: &catalog,
        form,
        names: Names::default(),
        functions: Vec::new(),
        lets: FxHashMap::default(),
        templates: FxHashMap::default(),
        depth: 0,
        steps: 0,
    };
    exporter.rules()?;
    let files = catalog.files.iter().map(|&file| file.to_owned()).collect();
    Ok(Translation { files, functions: exporter.functions.join("\n") })
}

struct Exporter<'a> {
    table: &'a Table,
    catalog: &'a Catalog<'a>,
    form: ExportForm,
    names: Names,
    /// Each stands after those that it calls.
    functions: Vec<String>,
    lets: FxHashMap<definition::Instance, definition::Function>,
    templates: FxHashMap<template::Instance, template::Function>,
    /// How deeply the present expression nests, and how many have been translated.
    depth: u32,
    steps: u32,
}

impl Exporter<'_> {
    /// Whether scalars have kinds in this release.
    fn has_kinds(&self) -> bool {
        self.table.dialect().spelling().typed_scalars
    }
}

/// The error that `what` has no counterpart in C++.
fn refusal(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot export {what}"))
}

/// Points an error that has no place yet at `place`.
fn locate(place: gisel_rules::view::Place<'_>) -> impl Fn(Diagnostic) -> Diagnostic {
    move |error| if error.location().is_some() { error } else { place.error(error.message()) }
}
