//! One HTML page that shows what becomes of each opcode at each type.

mod likeness;
mod sheet;

use std::sync::Arc;

use gisel_mir::{Opcode, Type};
use gisel_simulator::Subtarget;
use indexmap::IndexSet;
use serde::Serialize;

use self::sheet::{Sheet, to_json};
use crate::{Frame, Progress, in_parallel};

/// What [`report`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// The page, which needs no other file.
    pub html: String,
    /// How many of its probes fail because of the user's own rules.
    pub broken: usize,
    /// Whether it has no probe at all.
    pub is_empty: bool,
}

/// What `page.js` draws.
#[derive(Serialize)]
struct PageData {
    /// The target and the release.
    title: String,
    subtargets: Vec<String>,
    /// Whether they come in pairs, without and with the overlays.
    overlaid: bool,
    frame: &'static str,
    types: Vec<String>,
    opcodes: Vec<Sheet>,
}

/// The page for `opcodes`, or with none for all, on some named subtargets. If they are `overlaid`, they come in pairs:
/// without and with the overlays.
pub fn report(
    subtargets: &[(String, Arc<Subtarget>)],
    overlaid: bool,
    opcodes: &[Opcode],
    frame: Frame,
    progress: Progress,
) -> Page {
    let (names, subtargets): (Vec<String>, Vec<Arc<Subtarget>>) = subtargets.iter().cloned().unzip();
    let mut opcodes: IndexSet<Opcode> = opcodes.iter().copied().collect();
    if opcodes.is_empty() {
        opcodes.extend(subtargets.iter().flat_map(|subtarget| subtarget.table().opcodes()));
        opcodes.sort_by_key(|opcode| opcode.index());
    }
    let mut sheets = in_parallel(&Vec::from_iter(opcodes), progress, |&opcode| {
        Sheet::new(opcode, &subtargets, overlaid, frame)
    });
    sheets.retain(|sheet| !sheet.types.is_empty());

    let mut types: IndexSet<Type> = sheets.iter().flat_map(|sheet| sheet.types.iter().copied()).collect();
    types.sort_by_key(|ty| ty.is_valid().then(|| column_order(*ty)));
    let types = types.into_iter().map(sheet::column_name).collect();
    let broken = sheets.iter().map(|it| it.broken).sum();
    let (title, frame) = (title(&subtargets), frame.name());
    let data = PageData { title, subtargets: names, overlaid, frame, types, opcodes: sheets };
    Page { html: page(&data), broken, is_empty: data.opcodes.is_empty() }
}

/// Such as `amdgcn, LLVM 22`.
fn title(subtargets: &[Arc<Subtarget>]) -> String {
    let targets = subtargets.iter().map(|it| it.simulator().target().architecture().to_owned());
    let releases = subtargets.iter().filter_map(|it| Some(format!("LLVM {}", it.table().release()?)));
    Vec::from_iter(IndexSet::<String>::from_iter(targets.chain(releases))).join(", ")
}

/// Scalars, vectors by element, then pointers.
fn column_order(ty: Type) -> impl Ord {
    let address_space = ty.has_pointers().then(|| ty.address_space());
    (ty.has_pointers(), ty.is_vector(), address_space, ty.element_bits(), ty.kind() as u8, ty.lanes())
}

fn page(data: &PageData) -> String {
    include_str!("page.html")
        .replace("/* page.css */", include_str!("page.css"))
        .replace("/* page.js */", include_str!("page.js"))
        // With no `<` in it, no text of the user's can end the script element.
        .replace("/* data */", &to_json(data).replace('<', "\\u003c"))
}
